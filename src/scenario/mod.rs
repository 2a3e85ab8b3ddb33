//! Scenario files and overrides, resolved into one checked value.

mod base;
pub mod builtin;
mod catalog;
pub mod choices;
mod conflicts;
pub mod costs;
mod derived;
mod document;
mod driver;
mod extra;
pub mod histogram;
mod key;
mod kind;
mod layer;
mod layout;
mod locate;
mod machine;
mod obstacles;
mod settings;
mod sizes;
mod source;
mod stack;
pub mod suggest;
mod sweep;
pub mod uncertain;
mod value;
mod warnings;
mod write;

#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use catalog::{COST_KIND, all_keys, cost_keys, find_key, sections};
pub use driver::DriverFile;
pub use key::{HOST, Key};
pub use layout::Layout;
pub use settings::{KEYS, Settings, keys};
pub use stack::Origin;
pub use sweep::{AxisSpec, CheckSpec, SweepSpec};
pub use value::{Kind, Value};

use crate::error::{Error, Result};
use crate::warning::{WarningCode, Warnings};
use base::Base;
use costs::{COSTS, Cost};
use stack::Stack;
use uncertain::{Span, Subject, Unknown};

/// The `version` of the scenario files that this release reads and writes.
pub const FORMAT_VERSION: u32 = 1;

/// A host, its traffic and its application, with every key resolved and checked.
///
/// A clone shares its contents with the original.
///
/// ```
/// let scenario = rxsim::Scenario::load("talk/devmem-2cpu-hwgro")?;
/// let larger = scenario.with("memory.size", "256MiB")?;
/// assert_eq!(larger.name(), "talk/devmem-2cpu-hwgro");
/// # Ok::<(), rxsim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenario {
    stack: Arc<Stack>,
    settings: Arc<Settings>,
    /// As the value of `HOST`.
    name: Value,
}

impl Scenario {
    /// Loads a built-in scenario by its name, or else the file at that path.
    pub fn load(name: &str) -> Result<Self> {
        Self::resolve(Stack::new(Base::load(name)?)?)
    }

    /// Reads the text of a scenario file. Paths in it are relative to the working folder.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::from_text(text, "scenario")
    }

    /// As `from_toml`. `label` stands for the file in messages, and is the default name.
    pub(crate) fn from_text(text: &str, label: &str) -> Result<Self> {
        Self::resolve(Stack::new(Base::from_text(text, label)?)?)
    }

    fn resolve(mut stack: Stack) -> Result<Self> {
        let name = Value::Text(stack.base.name.clone());
        Ok(Self { settings: Arc::new(stack.settings()?), stack: Arc::new(stack), name })
    }

    /// A copy with one key changed, as `--set KEY=VALUE` does.
    pub fn with(&self, key: &str, value: &str) -> Result<Self> {
        self.with_text(find_key(key)?, value)
    }

    /// A copy in which a key or a family of costs has a range, as `--uncertain KEY=RANGE` gives it.
    pub fn with_uncertain(&self, key: &str, range: &str) -> Result<Self> {
        Ok(self.with_unknowns(&[Unknown::parse(key, range, "--uncertain").map_err(Error::new)?]))
    }

    pub(crate) fn with_unknowns(&self, unknowns: &[Unknown]) -> Self {
        let mut stack = Stack::clone(&self.stack);
        stack.unknowns.0.extend_from_slice(unknowns);
        Self { stack: Arc::new(stack), ..self.clone() }
    }

    pub(crate) fn with_text(&self, key: &'static Key, value: &str) -> Result<Self> {
        self.with_values(&[(key, key.parse(value).map_err(Error::new)?)])
    }

    /// A copy with the changes in `words`, each a `KEY=VALUE`.
    pub(crate) fn with_words(&self, words: &str) -> Result<Self> {
        let change = |word: &str| {
            let (name, text) = word.split_once('=').unwrap_or((word, ""));
            let key = find_key(name)?;
            Ok((key, key.parse(text).map_err(Error::new)?))
        };
        self.with_values(&words.split_whitespace().map(change).collect::<Result<Vec<_>>>()?)
    }

    /// A copy with several keys changed, checked once they all are.
    pub(crate) fn with_values(&self, changes: &[(&'static Key, Value)]) -> Result<Self> {
        let mut stack = Stack::clone(&self.stack);
        changes.iter().try_for_each(|(key, value)| stack.set(key, value))?;
        Self::resolve(stack)
    }

    /// The keys that differ from the scenario's at these costs.
    pub(crate) fn changes_to(&self, costs: &costs::Costs) -> Vec<(&'static Key, Value)> {
        let pairs = cost_keys().zip(costs.0.iter().zip(&self.settings.costs.0));
        let each = pairs.flat_map(|((_, keys), (new, old))| {
            keys.iter().zip([(new.cycles, old.cycles), (new.remote, old.remote)])
        });
        let changed = each.filter(|(_, (new, old))| new != old);
        changed.map(|(key, (new, _))| (key, Value::Number(new.0))).collect()
    }

    /// The file's `name`, or else the built-in name or the file's name without folder and ending.
    pub fn name(&self) -> &str {
        &self.stack.base.name
    }

    /// The file's own `description`.
    pub fn description(&self) -> &str {
        &self.stack.base.description
    }

    /// Every key with its value, costs included.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'static Key, &Value)> {
        all_keys().enumerate().map(|(position, key)| (key, self.stack.get(position).0))
    }

    /// The same without the `[extra]` keys that nothing sets.
    pub(crate) fn entries_shown(&self) -> impl Iterator<Item = (&'static Key, &Value)> {
        let is_set = |key: &Key| self.value(key) != &catalog::DEFAULTS[catalog::position(key)];
        self.entries().filter(move |(key, _)| key.section() != "extra" || is_set(key))
    }

    pub(crate) fn value(&self, key: &Key) -> &Value {
        if key.name == HOST.name {
            return &self.name;
        }
        self.stack.get(catalog::position(key)).0
    }

    pub(crate) fn origin(&self, key: &Key) -> Origin<'_> {
        self.stack.get(catalog::position(key)).1
    }

    /// Whether the user or their files set this key, and not a default or a built-in scenario.
    pub(crate) fn is_given(&self, key: &Key) -> bool {
        match self.origin(key) {
            Origin::Override => true,
            Origin::File(place) => place.source.home != source::Home::Builtin,
            Origin::Default | Origin::Driver(_) | Origin::Derived(_) => false,
        }
    }

    /// Whether the user set it, and no command of rxsim's did on their behalf.
    pub(crate) fn is_users_own(&self, key: &Key) -> bool {
        match self.origin(key) {
            Origin::Override => true,
            Origin::File(place) | Origin::Driver(place) => {
                // A saved scenario spells out every cost, and has no source for one that was set.
                let cost = catalog::cost_at(catalog::position(key));
                let is_saved = cost.is_some_and(|at| {
                    self.stack.base.hides_driver() && self.cost_source(&COSTS[at]).is_some()
                });
                place.source.home != source::Home::Builtin && !place.source.is_sealed && !is_saved
            }
            Origin::Default | Origin::Derived(_) => false,
        }
    }

    pub(crate) fn is_measured(&self) -> bool {
        self.settings.host.costs_from != choices::CostsFrom::OtherHosts
    }

    /// Whether the value comes with rxsim, so that another release may have another.
    pub(crate) fn is_built_in(&self, key: &Key) -> bool {
        match self.origin(key) {
            Origin::Driver(place) => place.source.home == source::Home::Builtin,
            _ => !self.is_given(key),
        }
    }

    /// The built-in scenarios that it is or extends, the nearest first.
    pub(crate) fn lineage(&self) -> &[String] {
        &self.stack.base.lineage
    }

    /// The keys that follow other keys here, each with its value where nothing derives one.
    pub(crate) fn followers(&self) -> Vec<(&'static Key, Value)> {
        let follows = |key: &&Key| !matches!(self.origin(key), Origin::File(_) | Origin::Override);
        let underived = |key| (key, self.stack.underived(catalog::position(key)).0.clone());
        derived::KEYS.into_iter().filter(follows).map(underived).collect()
    }

    /// A scenario that was read from `to_toml`, with its `followers` following again.
    pub(crate) fn with_followers(&self, followers: Vec<(&'static Key, Value)>) -> Result<Self> {
        let soft = followers.into_iter().map(|(key, value)| (catalog::position(key), value));
        let mut stack = Stack::clone(&self.stack);
        stack.soft = Arc::new(soft.collect());
        Self::resolve(stack)
    }

    /// The keys that were changed after the files were read.
    pub(crate) fn overridden(&self) -> Vec<&'static Key> {
        all_keys().filter(|key| matches!(self.origin(key), Origin::Override)).collect()
    }

    /// The arguments that give it again: its name or path, and each `--set`.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let name = self.stack.base.argument.as_deref().unwrap_or(self.name());
        let name = if name.starts_with('-') { format!("./{name}") } else { name.to_owned() };
        let set = |key: &Key| ["--set".to_owned(), format!("{key}={}", self.value(key))];
        [name].into_iter().chain(self.overridden().into_iter().flat_map(set)).collect()
    }

    /// The same with each `--uncertain`.
    pub(crate) fn arguments_with_ranges(&self) -> Vec<String> {
        let range = |one: &Unknown| {
            ["--uncertain".to_owned(), format!("{}={}", one.subject.name(), one.span)]
        };
        self.arguments().into_iter().chain(self.stack.unknowns.0.iter().flat_map(range)).collect()
    }

    /// Where a cost's numbers come from, if whatever set them last says so.
    pub(crate) fn cost_source(&self, cost: &Cost) -> Option<&str> {
        let index = COSTS.iter().position(|known| known.name == cost.name)?;
        let overridden = |position| self.stack.overrides.contains_key(position);
        if catalog::cost_positions(index).iter().any(overridden) {
            return None;
        }
        let sources = match self.stack.get(catalog::cost_positions(index)[0]).1 {
            Origin::Driver(_) => &self.stack.driver.cost_sources,
            _ => &self.stack.base.cost_sources,
        };
        sources.get(&index).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The `[uncertain]` table that the layers make together.
    pub(crate) fn unknowns(&self) -> Vec<Unknown> {
        self.stack.all_unknowns()
    }

    /// How far `subject` is likely to be off, if its range is in percent.
    pub(crate) fn likely_error(&self, subject: Subject) -> Option<(f64, f64)> {
        match self.unknowns().into_iter().find(|one| one.subject == subject)?.span {
            Span::Percent(low, high) => Some((low, high)),
            _ => None,
        }
    }

    pub(crate) fn sweep(&self) -> &SweepSpec {
        &self.stack.base.sweep
    }

    /// Why no real host can be like this. Empty if one can.
    pub(crate) fn obstacles(&self) -> Warnings {
        obstacles::find(&self.settings)
    }

    /// The obstacles, and then what may not be as meant.
    pub(crate) fn warnings(&self) -> Warnings {
        let Stack { base, driver, overrides, .. } = &*self.stack;
        let mut found = self.obstacles();
        found.extend(base.warnings.entries().chain(driver.warnings.entries()));
        let key = keys::nic::driver;
        if overrides.contains_key(&catalog::position(key)) && base.hides_driver() {
            found.add(
                WarningCode::DriverHidden,
                format!(
                    "{key} has no effect, because the scenario sets every nic and driver key itself"
                ),
            );
        }
        for Unknown { subject, span, .. } in self.unknowns() {
            if let (Subject::Key(key), Span::Bounds(low, high)) = (subject, &span)
                && let value = self.value(key)
                && value.number().is_some()
                && !(low.number()..=high.number()).contains(&value.number())
            {
                let text =
                    format!("the estimate is for {key}={value}, outside its range of {span}");
                found.add(WarningCode::OutsideRange, text);
            }
        }
        for (shape, mean) in derived::MEANS {
            if let Value::Histogram(histogram) = self.value(shape)
                && let (own, set) = (histogram.mean_value(), self.value(mean))
                && own != *set
            {
                let text = format!(
                    "the histogram of {shape} has a mean of {own}, and is scaled to the {set} of {mean}"
                );
                found.add(WarningCode::HistogramScaled, text);
            }
        }
        warnings::find(&self.settings, &mut found);
        found
    }
}
