//! A scenario that a command writes for a host, with a comment or a source for each value.

use super::format::plain;
use crate::files::sealed;
use crate::import::Setting;
use crate::scenario::costs::Cost;
use crate::scenario::uncertain::Unknown;
use crate::scenario::{FORMAT_VERSION, Value};

/// The local and the remote part of a cost, each with its cycles and any source.
pub type Parts = [Option<(f64, Option<String>)>; 2];

pub struct ScenarioFile(Vec<String>);

impl ScenarioFile {
    pub fn new(remarks: impl IntoIterator<Item = String>, extends: &str) -> Self {
        let head =
            [format!("version = {FORMAT_VERSION}"), format!("extends = {}", string(extends))];
        Self(remarks.into_iter().map(|text| comment(&text)).chain(head).collect())
    }

    pub fn describe(&mut self, text: &str) {
        self.0.push(format!("description = {}", string(&plain(text))));
    }

    pub fn settings(&mut self, all: &[Setting]) {
        for settings in all.chunk_by(|a, b| a.key.section() == b.key.section()) {
            self.0.push(format!("\n[{}]", settings[0].key.section()));
            self.0.extend(settings.iter().map(|one| {
                let assignment = format!("{} = {}", one.key.field(), one.value.to_toml());
                format!("{assignment:<30} {}", comment(&one.origin))
            }));
        }
    }

    pub fn ranges(&mut self, ranges: &[Unknown]) {
        self.0.push("\n[uncertain]".to_owned());
        self.0.extend(
            ranges.iter().map(|one| format!("{:<35} {}", one.to_toml(), comment(&one.origin))),
        );
    }

    pub fn costs(&mut self, costs: impl Iterator<Item = (&'static Cost, Parts)>) {
        self.0.push("\n[costs]".to_owned());
        for (cost, parts) in costs.filter(|(_, parts)| parts.iter().any(Option::is_some)) {
            let numbers =
                ["cycles", "remote"].into_iter().zip(&parts).filter_map(|(field, part)| {
                    Some(format!(", {field} = {}", Value::Number(part.as_ref()?.0).to_toml()))
                });
            let mut sources =
                Vec::from_iter(parts.iter().flatten().filter_map(|part| part.1.clone()));
            sources.dedup();
            let source = (!sources.is_empty())
                .then(|| format!(", source = {}", string(&sources.join("; remote cost "))));
            let fields: String = numbers.chain(source).collect();
            self.0.push(format!("{} = {{ per = \"{}\"{fields} }}", cost.name, cost.unit));
        }
    }

    pub fn finish(self) -> String {
        sealed(&(self.0.join("\n") + "\n"))
    }
}

/// A user's text cannot end the line that it is on.
fn comment(text: &str) -> String {
    format!("# {}", plain(text))
}

fn string(text: &str) -> String {
    Value::Text(text.to_owned()).to_toml()
}
