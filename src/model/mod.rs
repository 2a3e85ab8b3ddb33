//! The receive path, from the sender to the application.

mod bottleneck;
mod metric;
mod outcome;

pub use bottleneck::{Bottleneck, diagnose};
pub use metric::{Metric, Metrics};
pub use outcome::*;

use crate::scenario::Settings;

/// Rises whenever a change to the model or the built-in costs moves results.
pub const MODEL_VERSION: u32 = 1;

/// Simulates one replication. The same arguments always give the same outcome.
pub fn run(_settings: &Settings, _replication: u64, _probe: Probe) -> Outcome {
    Outcome::default()
}
