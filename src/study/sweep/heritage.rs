//! Which of a stored scenario's values came with its release, and are no choice of its user's.
//!
//! Built-in costs and defaults move between releases. A baseline that kept its old ones would show
//! rxsim's change as the host's.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::Sweep;
use super::manifest::Settings;
use crate::error::Result;
use crate::scenario::{Key, Scenario, Value, keys};

/// The built-in values of the releases that stored no heritage. A scenario has a row for each
/// value that differs from those of the one it extends, and a driver for each that it brings.
const FORMER: &str = include_str!("former.csv");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heritage {
    /// The built-in scenarios that it is or extends, the nearest first.
    extends: Vec<String>,
    /// The keys that the user's files and arguments set.
    given: BTreeSet<String>,
}

impl Heritage {
    pub fn of(scenario: &Scenario) -> Self {
        let given = scenario.entries().filter(|(key, _)| !scenario.is_built_in(key));
        Self {
            extends: scenario.lineage().to_vec(),
            given: given.map(|(key, _)| key.name.to_owned()).collect(),
        }
    }
}

/// The sweep `now`, with what its user has changed since `stored` changed back.
///
/// `known` has the keys that the stored release had.
pub(super) fn upgraded(stored: &Sweep, known: &Settings, now: &Sweep) -> Result<Sweep> {
    if now.hosts.is_empty() {
        return of_one(stored, &|key| known.contains_key(key.name), now);
    }
    let each = now.hosts.iter().map(|host| {
        let old = stored.members().iter().find(|old| old.name == host.name).unwrap_or(host);
        let knows = |key: &Key| known.contains_key(&(now.prefix(host) + key.name));
        Ok(Sweep { name: host.name.clone(), ..of_one(old, &knows, host)? })
    });
    Ok(Sweep { hosts: each.collect::<Result<_>>()?, ..now.clone() })
}

fn of_one(stored: &Sweep, knows: &dyn Fn(&Key) -> bool, now: &Sweep) -> Result<Sweep> {
    let mut former: HashMap<(&str, &str), Vec<&str>> = HashMap::new();
    let version = stored.model_version.to_string();
    for row in FORMER
        .lines()
        .filter_map(|line| <[&str; 4]>::try_from(Vec::from_iter(line.splitn(4, ','))).ok())
    {
        if let [model, scenario, key, value] = row
            && model == version
        {
            former.entry((scenario, key)).or_default().push(value);
        }
    }
    let lineage = now.heritage.as_ref().map_or(&[][..], |heritage| &heritage.extends);
    let is_given_now = |key: &Key| now.heritage.iter().any(|it| it.given.contains(key.name));
    let was_built_in = |old: &Scenario, key: &Key| match &stored.heritage {
        _ if !knows(key) => true,
        Some(Heritage { extends, given }) => {
            extends.first() == lineage.first() && !given.contains(key.name)
        }
        None => {
            let driver = format!("drivers/{}", old.value(keys::nic::driver));
            let nearest = lineage.iter().find_map(|name| former.get(&(name.as_str(), key.name)));
            let mut values =
                nearest.into_iter().chain(former.get(&(driver.as_str(), key.name))).flatten();
            let was_set = stored.arguments.iter().any(|word| word.starts_with(&format!("{key}=")));
            !was_set && values.any(|text| key.parse(text).as_ref() == Ok(old.value(key)))
        }
    };
    let restore = |old: &Scenario, new: &Scenario| {
        let is_users = |key: &Key| is_given_now(key) || !was_built_in(old, key);
        let changed =
            old.entries().filter(|(key, value)| new.value(key) != *value && is_users(key));
        let changed: Vec<(&Key, Value)> =
            changed.map(|(key, value)| (key, value.clone())).collect();
        // A driver's file may be gone. It acts only through other keys, and then all of those go back.
        new.with_values(&changed).or_else(|_| Ok(old.clone()))
    };
    let drivers = now.drivers.iter().map(|(name, new)| {
        let old =
            stored.drivers.iter().find(|(other, _)| other == name).map_or(new, |(_, old)| old);
        Ok((name.clone(), restore(old, new)?))
    });
    Ok(Sweep {
        drivers: drivers.collect::<Result<_>>()?,
        design: now.design.clone(),
        ..Sweep::new(restore(&stored.base, &now.base)?, &[], None, &[])?
    })
}
