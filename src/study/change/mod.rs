//! A change to a host: its keys, its words, what it needs, and the commands that make it.
//!
//! Bottlenecks, `explain`, `diagnose`, `plan` and each answer's "Next" all speak of changes through this.

mod buffer;
pub mod catalog;
mod commands;
pub mod host;
mod relief;
#[cfg(test)]
mod tests;

pub use commands::{channels, gaps, setup};

use crate::model::Bottleneck;
use crate::scenario::choices::KernelVersion;
use crate::scenario::{Key, Scenario, Value, keys};

/// What it takes to make a change, the easiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// ethtool, sysctl or affinity.
    Host,
    Application,
    /// Another receive API.
    Rewrite,
    /// Another release or build of the kernel.
    Kernel,
    /// A patch that has been proposed, and is in no release.
    Patch,
    /// A function made twice as fast, by whatever means.
    Cost,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["host", "application", "rewrite", "kernel", "patch", "cost"][self as usize]
    }
}

pub type Values = Vec<(&'static Key, Value)>;

#[derive(Clone, Debug)]
pub struct Change {
    pub kind: Kind,
    pub settings: Values,
    /// The function, for a cost that is halved.
    pub symbol: Option<String>,
    /// What the settings do not say themselves. It may be empty.
    pub note: String,
    /// The base with the change made.
    pub scenario: Scenario,
}

/// `None` if a text is no value of its key.
pub fn parse(texts: &[(&'static Key, String)]) -> Option<Values> {
    texts.iter().map(|(key, text)| Some((*key, key.parse(text).ok()?))).collect()
}

impl Change {
    /// `None` if the values do not go with the base's. Defaults that follow from them move too.
    pub fn new(base: &Scenario, kind: Kind, settings: Values, note: &str) -> Option<Self> {
        let scenario = base.with_values(&settings).ok()?;
        Some(Self { kind, settings, symbol: None, note: note.to_owned(), scenario })
    }

    /// The same with the newest kernel, if a real host needs that for it. `None` if none takes it.
    pub fn made_real(self, base: &Scenario) -> Option<Self> {
        if host::accepts(base, &self.scenario) {
            return Some(self);
        }
        let newest = keys::kernel::version.parse(KernelVersion::NEWEST).ok()?;
        let note = format!("{}; needs Linux {}", self.note, KernelVersion::NEWEST);
        let kind = if self.kind <= Kind::Application { Kind::Kernel } else { self.kind };
        let settings = [self.settings, vec![(keys::kernel::version, newest)]].concat();
        // On a host that cannot exist as it is, the kernel would get the credit for every change.
        Self::new(base, kind, settings, note.trim_start_matches("; "))
            .filter(|it| base.obstacles().is_empty() && host::accepts(base, &it.scenario))
    }

    /// As `--set` takes it, or the function that is halved.
    pub fn name(&self) -> String {
        match &self.symbol {
            Some(symbol) => format!("halve {symbol}"),
            None => self.assignments().join(" "),
        }
    }

    pub fn assignments(&self) -> Vec<String> {
        self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect()
    }

    pub fn sets(&self, key: &Key) -> bool {
        self.settings.iter().any(|(own, _)| *own == key)
    }

    pub fn relieves(&self, resource: Bottleneck) -> bool {
        relief::keys_of(resource).iter().any(|key| self.sets(key))
    }

    /// Whether somebody could set to work on it. A remainder of many small functions is nobody's task.
    pub fn is_actionable(&self) -> bool {
        self.symbol.as_deref().is_none_or(|symbol| !crate::model::is_remainder(symbol))
    }

    /// The lines for a shell, in which `$DEV` is the interface.
    pub fn commands(&self) -> Vec<String> {
        commands::commands(self.scenario.settings(), |key| self.sets(key))
    }
}
