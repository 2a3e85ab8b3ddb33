//! What a host must withstand beside its own values: the ends of its bounds, and a late softirq.

use super::Ruling;
use crate::model::Window;
use crate::scenario::uncertain::{Span, Subject};
use crate::scenario::{Key, Scenario, Value, keys};
use crate::study::record::{Status, Trouble};
use crate::units::Time;

/// Each further bound doubles the runs.
const BOUNDS_MAX: usize = 8;
/// Delays this far apart let a host recover, and meet the ring at every stage of its refill.
const INTERVAL_MIN: Time = Time::from_millis(10);
const DELAYS_APART: u64 = 30;

pub(super) struct Condition {
    pub name: String,
    pub scenario: Result<Scenario, Trouble>,
}

/// Some bounded keys, each with one of its ends and whether that is the high one.
pub(super) struct Corner(Vec<(&'static Key, Value, bool)>);

fn bounds(scenario: &Scenario) -> Vec<(&'static Key, [Value; 2])> {
    let each = scenario.unknowns().into_iter().filter_map(|one| match (one.subject, one.span) {
        (Subject::Key(key), Span::Bounds(low, high)) => Some((key, [low, high])),
        _ => None,
    });
    each.collect()
}

pub(super) fn has_bounds(scenario: &Scenario) -> bool {
    !bounds(scenario).is_empty()
}

pub(super) fn have_same_bounds(one: &Scenario, other: &Scenario) -> bool {
    bounds(one) == bounds(other)
}

/// Each bound alone at either end, and then all in every combination. `None` if there are too many.
pub(super) fn corners(scenario: &Scenario) -> Option<Vec<Corner>> {
    let bounds = Some(bounds(scenario)).filter(|all| all.len() <= BOUNDS_MAX)?;
    let end = |at: usize, is_high: bool| {
        (bounds[at].0, bounds[at].1[usize::from(is_high)].clone(), is_high)
    };
    let each = || 0..bounds.len();
    let singles = each().flat_map(|at| [true, false].map(|is_high| Corner(vec![end(at, is_high)])));
    let combined = (0..1 << bounds.len()).rev().filter(|_| bounds.len() > 1);
    let combined =
        combined.map(|bits: usize| Corner(each().map(|at| end(at, bits >> at & 1 == 1)).collect()));
    Some(singles.chain(combined).collect())
}

pub(super) fn too_many() -> Ruling {
    Ruling::open(format!(
        "over {BOUNDS_MAX} keys have bounds, which is too many to combine; set some to their worse end"
    ))
}

impl Corner {
    /// A scenario that has bounds of its own for a key goes to the same end of those.
    pub fn of(&self, scenario: &Scenario) -> Condition {
        let own = bounds(scenario);
        let value = |(key, value, is_high): &(&'static Key, Value, bool)| {
            let own = own.iter().find(|(other, _)| other == key);
            (*key, own.map_or(value, |(_, ends)| &ends[usize::from(*is_high)]).clone())
        };
        let values = Vec::from_iter(self.0.iter().map(value));
        let names = Vec::from_iter(values.iter().map(|(key, value)| format!("{key}={value}")));
        let scenario =
            scenario.with_values(&values).map_err(|cause| (Status::Invalid, cause.to_string()));
        Condition { name: names.join(" and "), scenario }
    }
}

/// The scenario with `host.softirq_delay` happening, and words for that. `None` if nothing would change.
pub fn late(scenario: &Scenario) -> Option<(String, Scenario)> {
    let settings = scenario.settings();
    let delay = settings.host.softirq_delay;
    if delay == Time::ZERO || settings.host.softirq_delay_interval.is_some() {
        return None;
    }
    let interval = INTERVAL_MIN.max(delay * DELAYS_APART);
    let mut changes = vec![(keys::host::softirq_delay_interval, Value::Time(interval))];
    if Window::first(settings).duration < interval * 2 {
        changes.push((keys::run::duration, Value::Time(interval * 2)));
    }
    let name = format!("a softirq that is {delay} late (host.softirq_delay)");
    Some((name, scenario.with_values(&changes).ok()?))
}
