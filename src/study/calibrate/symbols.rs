//! Looks kernel functions up in `symbols.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::scenario::costs::{COSTS, Cost};

static TABLE: LazyLock<Result<Table, toml::de::Error>> =
    LazyLock::new(|| toml::from_str(include_str!("symbols.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub idle: Patterns,
    pub asleep: Patterns,
    pub sender: Patterns,
    pub reader: Patterns,
    pub kernel_threads: Patterns,
    pub reads: Reads,
    /// The cost of a function that no rule names, and that starts as the driver's poll function does.
    of_driver: Named,
    remainders: Vec<Named>,
    rule: Vec<Rule>,
}

/// For each API, the costs of its read call and of the remainder for each frag that is read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reads {
    pub copy: [Named; 2],
    pub devmem: [Named; 2],
    pub zcrx: [Named; 2],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    costs: Vec<Named>,
    #[serde(default)]
    common: bool,
    functions: Patterns,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Named(pub &'static Cost);

impl TryFrom<String> for Named {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let cost = COSTS.iter().find(|cost| cost.name == name);
        cost.map(Self).ok_or(format!("there is no cost {name}"))
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Patterns(Vec<String>);

impl From<String> for Patterns {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Patterns {
    pub fn has(&self, name: &str) -> bool {
        self.closeness(name).is_some()
    }

    /// The length of the best pattern that matches. A whole name has the greatest.
    fn closeness(&self, name: &str) -> Option<usize> {
        let of_pattern = |pattern: &String| {
            let stem = pattern.trim_matches('*');
            match (pattern.starts_with('*'), pattern.ends_with('*')) {
                (false, false) => (name == stem).then_some(usize::MAX),
                (false, true) => name.starts_with(stem).then_some(stem.len()),
                (true, false) => name.ends_with(stem).then_some(stem.len()),
                (true, true) => name.contains(stem).then_some(stem.len()),
            }
        };
        self.0.iter().filter_map(of_pattern).max()
    }
}

/// Where a function's cycles go.
pub struct Entry {
    /// The first that a run pays gets them.
    pub costs: Vec<&'static Cost>,
    /// Whether other work calls the function too.
    pub common: bool,
}

impl Table {
    pub fn builtin() -> Result<&'static Self> {
        TABLE.as_ref().map_err(|cause| Error::new(format!("the table of symbols: {cause}")))
    }

    pub fn is_remainder(&self, cost: &Cost) -> bool {
        self.remainders.iter().any(|named| named.0 == cost)
    }

    /// `poll_symbol` is the driver's poll function.
    pub fn find(&self, function: &str, poll_symbol: &str) -> Option<Entry> {
        let matches =
            self.rule.iter().filter_map(|rule| Some((rule.functions.closeness(function)?, rule)));
        let best = matches.max_by_key(|(closeness, _)| *closeness);
        let own: Vec<&Cost> =
            COSTS.iter().filter(|cost| cost.symbol_on(poll_symbol) == function).collect();
        let common = best.is_some_and(|(_, rule)| rule.common);
        match best {
            Some((closeness, rule)) if own.is_empty() || closeness == usize::MAX => {
                Some(Entry { costs: rule.costs.iter().map(|named| named.0).collect(), common })
            }
            _ if own.is_empty() => {
                let (driver, _) = poll_symbol.split_once('_')?;
                let is_drivers = function.split_once('_').is_some_and(|(word, _)| word == driver);
                is_drivers.then(|| Entry { costs: vec![self.of_driver.0], common })
            }
            _ => Some(Entry { costs: own, common }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_that_the_table_lacks_is_known_by_its_poll_function() {
        let find = |function| Table::builtin().unwrap().find(function, "acme_poll");
        assert_eq!(find("acme_clean_rx").unwrap().costs[0].name, "driver_frag");
        assert!(find("other_clean_rx").is_none());
    }
}
