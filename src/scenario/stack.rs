//! The layers of a scenario, and which of them gives each key its value.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::base::Base;
use super::catalog::{DEFAULTS, cost_positions, extra_positions, lookup, position};
use super::costs::{Amount, Costs, Op};
use super::derived::{self, Derived};
use super::driver::{self, DriverFile};
use super::extra::Extra;
use super::source::{Home, Place};
use super::uncertain::{Unknown, Unknowns};
use super::{Key, Settings, Value, builtin, conflicts, keys};
use crate::error::{Error, Result};
use crate::units::Cycles;

/// Where a value comes from, the weakest first.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    Default,
    Driver(&'a Place),
    /// A default that follows from this other key.
    Derived(&'static Key),
    File(&'a Place),
    Override,
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Driver(place) => write!(f, "{place} (driver)"),
            Self::Derived(key) => write!(f, "default for this {key}"),
            Self::File(place) => place.fmt(f),
            Self::Override => f.write_str("--set"),
        }
    }
}

/// Only the overrides are its own, so that the points of a sweep stay small.
#[derive(Clone, Debug)]
pub(super) struct Stack {
    pub base: Arc<Base>,
    pub driver: Arc<DriverFile>,
    pub overrides: BTreeMap<usize, Value>,
    /// Those that were given after the files were read.
    pub unknowns: Unknowns,
    /// Keys that the files spell out though they are only defaults, each with its value if not derived.
    pub soft: Arc<BTreeMap<usize, Value>>,
    derived: BTreeMap<usize, (Value, &'static Key)>,
}

impl Stack {
    pub fn new(base: Base) -> Result<Self> {
        let driver = Arc::new(base.driver()?);
        Ok(Self {
            base: Arc::new(base),
            driver,
            overrides: BTreeMap::new(),
            unknowns: Unknowns::default(),
            soft: Arc::default(),
            derived: BTreeMap::new(),
        })
    }

    /// The value of the key at `position`.
    pub fn get(&self, position: usize) -> (&Value, Origin<'_>) {
        // The root's driver costs are idpf's, and stand only for a driver that gives none.
        let yields = |place: &Place| {
            self.driver.values.contains_key(&position)
                && place.source.home == Home::Builtin
                && place.source.label == builtin::ROOT
        };
        let in_file = self
            .base
            .values
            .get(&position)
            .filter(|(_, place)| !yields(place) && !self.soft.contains_key(&position));
        if let Some(value) = self.overrides.get(&position) {
            (value, Origin::Override)
        } else if let Some((value, place)) = in_file {
            (value, Origin::File(place))
        } else if let Some((value, source)) = self.derived.get(&position) {
            (value, Origin::Derived(source))
        } else {
            self.underived(position)
        }
    }

    /// What the key is if nothing sets it or derives it.
    pub fn underived(&self, position: usize) -> (&Value, Origin<'_>) {
        if let Some(value) = self.soft.get(&position) {
            (value, Origin::Default)
        } else if let Some((value, place)) = self.driver.values.get(&position) {
            (value, Origin::Driver(place))
        } else {
            (&DEFAULTS[position], Origin::Default)
        }
    }

    pub fn set(&mut self, key: &Key, value: &Value) -> Result<()> {
        let (position, key) =
            lookup(key.name).ok_or_else(|| Error::new(super::catalog::unknown_key(key.name)))?;
        let mut value = key.admit(value).map_err(Error::new)?;
        if key == keys::nic::driver {
            driver::normalise(&mut value);
            // The same path again is the same file, though a file's paths start at its folder.
            if value != *self.get(position).0 {
                self.driver = self.base.other_driver(&value.to_string())?;
            }
        }
        let implied = derived::implied_by(position, &value);
        let before = self.overrides.insert(position, value);
        self.unknowns.settle(|other| other == position);
        // What the value before implied goes with it.
        if let Some((other, value)) =
            before.and_then(|before| derived::implied_by(position, &before))
            && self.overrides.get(&other) == Some(&value)
        {
            self.overrides.remove(&other);
        }
        if let Some((other, value)) = implied {
            self.overrides.entry(other).or_insert(value);
        }
        Ok(())
    }

    pub fn all_unknowns(&self) -> Vec<Unknown> {
        let mut all = self.driver.unknowns.clone();
        all.settle(|position| self.base.values.contains_key(&position));
        all.0.extend_from_slice(&self.base.unknowns.0);
        all.settle(|position| self.overrides.contains_key(&position));
        all.0.extend_from_slice(&self.unknowns.0);
        all.strongest()
    }

    /// The values as typed fields, if they agree with each other.
    pub fn settings(&mut self) -> Result<Settings> {
        self.derived.clear();
        let mut settings = self.typed()?;
        for Derived { key, value, source } in derived::defaults(&settings) {
            self.derived.insert(position(key), (value, source));
        }
        if !self.derived.is_empty() {
            settings = self.typed()?;
        }
        if settings.driver.is_veth {
            settings.forget_dma();
        }
        match conflicts::find(&settings) {
            Some(conflict) => Err(self.blame(conflict.keys, conflict.message)),
            None => Ok(settings),
        }
    }

    fn typed(&self) -> Result<Settings> {
        let costs = Costs(std::array::from_fn(|cost| {
            let [cycles, remote] = cost_positions(cost)
                .map(|position| Cycles(self.get(position).0.number().unwrap_or(0.0)));
            Amount { cycles, remote }
        }));
        let values = (0..DEFAULTS.len()).map(|position| self.get(position).0);
        let extra = |&op: &Op| Extra::new(op, extra_positions(op).map(|at| self.get(at).0));
        Settings::from_values(values, costs, Op::ALL.iter().filter_map(extra).collect())
            .ok_or_else(|| Error::new("a key is declared with a default of the wrong kind"))
    }

    /// Points at the line that sets one of `keys`, unless an override has a part in it.
    fn blame(&self, keys: &[&Key], message: String) -> Error {
        let origins: Vec<_> = keys.iter().map(|key| self.get(position(key)).1).collect();
        let place = origins.iter().find_map(|origin| match origin {
            Origin::File(place) | Origin::Driver(place) => Some(place),
            Origin::Default | Origin::Derived(_) | Origin::Override => None,
        });
        match place {
            Some(place) if !origins.iter().any(|origin| matches!(origin, Origin::Override)) => {
                place.error(message)
            }
            _ => Error::new(message),
        }
    }
}
