//! The program's questions as functions. Their types hide the studies' own, which may change.

mod compare;
mod diagnose;
mod explain;
mod import;
mod plan;
mod sweep;

pub use compare::{Comparison, Difference, compare};
pub use diagnose::{Cause, Diagnosis, diagnose};
pub use explain::{Explanation, Suggestion, explain};
pub use import::{ImportOptions, Imported, import};
pub use plan::{Plan, plan};
pub use sweep::{Sweep, SweepPoint, sweep, sweep_fleet};

use crate::scenario::{Key, Value};

/// A key's name and its value, as [`Scenario::with`](crate::Scenario::with) takes them.
pub type Setting = (&'static str, String);

fn spelled<'a>(values: impl IntoIterator<Item = (&'static Key, &'a Value)>) -> Vec<Setting> {
    values.into_iter().map(|(key, value)| (key.name, value.to_string())).collect()
}
