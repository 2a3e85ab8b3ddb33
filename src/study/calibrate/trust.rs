//! How far to follow runs that have no profile.
//!
//! One total mixes the host's speed with the model's own error at that point, and with the time for
//! which a core that seemed full was idle. Costs that match it exactly carry both to every other point.

use super::costs::{CostBasis, HostCosts};
use super::sample::Sample;
use crate::model::Bottleneck;
use crate::scenario::Scenario;
use crate::scenario::uncertain::{Family, Subject};
use crate::study::prediction::Prediction;
use crate::study::stats::three_digits;

/// The scatter of the logarithm of the factor that one throughput suggests, over real runs on a veth
/// pair. A few of those are several times off, so it is that of Student's t with `FREEDOM` degrees.
pub const RUN_ERROR: f64 = 0.2;
const FREEDOM: f64 = 3.0;
const REWEIGHINGS: usize = 20;
/// Assumed: how far a host's speed has moved since it was measured.
const DRIFT: f64 = 0.05;
/// A likely range holds 80%, which is this many deviations each way.
const DEVIATIONS: f64 = 1.28;

/// Takes the fitted `costs` only a share of their way, in logarithms, and returns that share.
pub fn hold_back(
    costs: &mut HostCosts,
    base: &Scenario,
    samples: &[Sample],
    before: &[Prediction],
) -> f64 {
    if let ([sample], [before]) = (samples, before) {
        // The model's own core need not be full where it and a sender take turns.
        let limit = before.bottleneck();
        if !sample.scale.is_measured() && (limit.is_cpu() || limit == Bottleneck::Sender) {
            costs.factor = before.throughput_gbps() / sample.run.throughput();
        }
    }
    let share = share(base, costs.factor, samples.len());
    let is_fitted = |basis| matches!(basis, CostBasis::Totals | CostBasis::Shared);
    for one in costs
        .all
        .iter_mut()
        .filter(|one| is_fitted(one.basis) && !one.cost.is_senders() && one.before > 0.0)
    {
        // One run cannot tell the costs apart, so they keep their proportions.
        let factor = if samples.len() == 1 { costs.factor } else { one.after / one.before };
        one.after = three_digits(one.before * libm::pow(factor, share));
    }
    costs.factor = three_digits(libm::pow(costs.factor, share));
    share
}

/// The share of `factor` that is the host's after so many `runs`.
fn share(base: &Scenario, factor: f64, runs: usize) -> f64 {
    let deviation = |family| {
        let (low, high) = base.likely_error(Subject::Costs(family)).unwrap_or_default();
        (libm::log1p(high / 100.0) - libm::log1p(low / 100.0)) / 2.0 / DEVIATIONS
    };
    // A run is taken to spend its cycles on two families, half on each.
    let families: f64 = Family::PARTS.iter().map(|&family| deviation(family).powi(2)).sum();
    let doubt = deviation(Family::All).powi(2) + families / (2 * Family::PARTS.len()) as f64;
    // The ranges of a measured host are mostly the model's own error, which no factor mends.
    let doubt = if base.is_measured() { DRIFT * DRIFT } else { doubt };
    // The more of a miss is left unexplained, the likelier it is that something else slowed the runs.
    (0..REWEIGHINGS).fold(0.0, |share, _| {
        let left = (1.0 - share) * libm::log(factor);
        let variance = (FREEDOM * RUN_ERROR * RUN_ERROR + left * left) / (FREEDOM + 1.0);
        doubt / (doubt + variance / runs as f64)
    })
}
