//! Scenarios and values as TOML.

use super::catalog::{cost_keys, sections};
use super::uncertain::Unknown;
use super::{FORMAT_VERSION, Scenario, Value};

impl Value {
    /// The value as it stands after the `=` in a scenario file.
    pub fn to_toml(&self) -> String {
        match self {
            Self::Flag(_) | Self::Count(_) => self.to_string(),
            // `Debug` gives a tiny number an exponent, where `Display` gives it 300 zeros.
            Self::Number(number) if number.fract() > 0.0 => format!("{number:?}"),
            Self::Number(_) => self.to_string(),
            Self::List(_) => format!("[{}]", self.to_string().replace(',', ", ")),
            _ => string(&self.to_string()),
        }
    }
}

impl Unknown {
    /// Its line in an `[uncertain]` table.
    pub fn to_toml(&self) -> String {
        format!("{} = {}", string(self.subject.name()), string(&self.span.to_string()))
    }
}

impl Scenario {
    /// A scenario file that gives these same values and depends on no other file.
    pub(crate) fn to_toml(&self) -> String {
        let mut lines =
            vec![format!("version = {FORMAT_VERSION}"), format!("name = {}", string(self.name()))];
        if !self.description().is_empty() {
            lines.push(format!("description = {}", string(self.description())));
        }
        for (section, keys) in sections() {
            lines.push(format!("\n[{section}]"));
            lines.extend(
                keys.iter().map(|key| format!("{} = {}", key.field(), self.value(key).to_toml())),
            );
        }
        lines.push("\n[uncertain]".to_owned());
        lines.extend(self.unknowns().iter().map(Unknown::to_toml));
        let mut extras =
            self.entries_shown().filter(|(key, _)| key.section() == "extra").peekable();
        lines.extend(extras.peek().map(|_| "\n[extra]".to_owned()));
        lines.extend(extras.map(|(key, value)| format!("{} = {}", key.field(), value.to_toml())));
        lines.push("\n[costs]".to_owned());
        for (cost, keys) in cost_keys() {
            let [cycles, remote] = keys.each_ref().map(|key| self.value(key).to_toml());
            let source = self.cost_source(cost).map(|text| format!(", source = {}", string(text)));
            lines.push(format!(
                "{} = {{ per = \"{}\", cycles = {cycles}, remote = {remote}{} }}",
                cost.name,
                cost.unit,
                source.unwrap_or_default()
            ));
        }
        lines.join("\n") + "\n"
    }
}

fn string(text: &str) -> String {
    toml::Value::from(text).to_string()
}
