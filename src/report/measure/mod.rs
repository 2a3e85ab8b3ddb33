//! What `rxsim measure` prints and writes.

mod answer;
mod json;
mod scenario_file;

pub use answer::answer;
pub use json::json;
pub use scenario_file::scenario_file;

use crate::scenario::Key;
use crate::study::measure::{Group, Measurement};

/// Each cost's key with its cycles and its group, but for those that are 0.
fn costs(measurement: &Measurement) -> impl Iterator<Item = (&'static Key, f64, &Group)> {
    let keys =
        measurement.groups.iter().flat_map(|group| group.keys.iter().map(move |&key| (key, group)));
    keys.filter_map(|(key, group)| {
        Some((key, measurement.host.value(key).number().filter(|cycles| *cycles > 0.0)?, group))
    })
}
