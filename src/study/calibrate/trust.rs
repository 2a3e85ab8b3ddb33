//! How far to follow runs that have no profile.
//!
//! One total mixes the host's speed with the model's own error at that point, and with the time for
//! which a core that seemed full was idle. Costs that match it exactly carry both to every other point.

use crate::scenario::Scenario;
use crate::scenario::uncertain::{Family, Subject};

/// The deviation of the logarithm of the factor that one throughput suggests. It is the scatter over
/// real runs on a veth pair.
pub const RUN_ERROR: f64 = 0.2;
/// A likely range holds 80%, which is this many deviations each way.
const DEVIATIONS: f64 = 1.28;

/// The share of `factor`, in logarithms, that is the host's after so many `runs`.
pub fn share(base: &Scenario, factor: f64, runs: usize) -> f64 {
    let deviation = |family| {
        let (low, high) = base.likely_error(Subject::Costs(family)).unwrap_or_default();
        (libm::log1p(high / 100.0) - libm::log1p(low / 100.0)) / 2.0 / DEVIATIONS
    };
    // A run is taken to spend its cycles on two families, half on each.
    let families: f64 = Family::PARTS.iter().map(|&family| deviation(family).powi(2)).sum();
    let doubt = deviation(Family::All).powi(2) + families / (2 * Family::PARTS.len()) as f64;
    let error = RUN_ERROR / (runs as f64).sqrt();
    // Where the given costs are plainly wrong, no more than one deviation is left unexplained.
    (doubt / (doubt + error * error)).max(1.0 - error / libm::log(factor).abs())
}
