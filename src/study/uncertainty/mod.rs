//! How far a result may be off, given what its scenario does not know.

mod advice;
mod allowance;
mod cases;
mod dial;
#[cfg(test)]
mod tests;

use crate::study::lab::Estimate;
use serde::{Deserialize, Serialize};

pub use allowance::allowance_of;
pub use cases::{Case, Cases, Detail, shares};
pub use dial::{Dial, factor, turned};

use super::lab::ceiling;
use super::loss;
use super::stats::three_digits;
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::choices::Pattern;
use crate::scenario::keys;
use crate::warning::{WarningCode, Warnings};

/// Throughput falls off a cliff if it changes by this factor...
const CLIFF_FACTOR: f64 = 1.25;
/// ...and by this power of the change that caused it. A window or a core gives the power 1.
const CLIFF_POWER: f64 = 2.0;
/// An unknown that moves a figure by less than this share is not named.
const EFFECT_MIN: f64 = 0.02;

/// What each metric is likely to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub low: Metrics,
    pub high: Metrics,
    /// The one or two unknowns that widen it most.
    pub widest: Vec<Influence>,
    /// What falls off a cliff, if anything does.
    pub cliff: Option<String>,
    refusals: Vec<String>,
}

/// What one unknown does alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Influence {
    pub unknown: String,
    pub range: String,
    /// Throughput, the request rate or a step's time, or the CPU where nothing moves that.
    pub metric: String,
    pub low: f64,
    pub high: f64,
}

impl Influence {
    pub fn how_to_measure(&self) -> &'static str {
        advice::how_to_measure(&self.unknown)
    }
}

/// Whether going from one throughput to another is a cliff, when its cause changed by `factor`.
pub fn is_cliff(from: f64, to: f64, factor: f64) -> bool {
    let change = libm::log(to / from).abs();
    change > libm::log(CLIFF_FACTOR) && change > CLIFF_POWER * libm::log(factor).abs()
}

impl Range {
    pub fn of(base: &Estimate) -> Self {
        Self::spanning(base, &Cases::run(base, Detail::Affordable, |_| false))
    }

    /// The least and the most that the estimate and the cases give, with their noise.
    pub fn spanning(base: &Estimate, cases: &Cases) -> Self {
        let settings = base.scenario.settings();
        let seen = |metric: Metric| {
            let each = cases
                .all
                .iter()
                .map(move |case| (case.estimate.means[metric], case.estimate.ci95[metric]));
            each.chain([(base.means[metric], base.ci95[metric])])
        };
        let high = |metric| {
            let most = seen(metric).map(|(mean, _)| mean).fold(0.0, f64::max);
            let high = seen(metric).map(|(mean, ci95)| mean + ci95).fold(0.0, f64::max);
            high.min(ceiling(settings, metric, most)).max(most)
        };
        let low =
            |metric| seen(metric).map(|(mean, ci95)| mean - ci95).fold(f64::INFINITY, f64::min);
        let judged_by = match settings.traffic.pattern {
            Pattern::Collective => Metric::StepP50,
            Pattern::Requests => Metric::Requests,
            _ => Metric::Throughput,
        };
        let mut widest = effects(base, &cases.all, judged_by);
        if widest.is_empty() {
            widest = effects(base, &cases.all, Metric::CpuTotal);
        }
        Self {
            low: Metrics::from_fn(|metric| low(metric).max(0.0)),
            high: Metrics::from_fn(high),
            widest,
            cliff: cliff(base, &cases.all),
            refusals: cases.refusals.clone(),
        }
        .with_allowances(base)
    }

    pub fn ends(&self, metric: Metric) -> (f64, f64) {
        (self.low[metric], self.high[metric])
    }

    pub fn warnings(&self) -> Warnings {
        let cliff =
            self.cliff.iter().map(|text| (WarningCode::Cliff, format!("near a cliff: {text}")));
        let refusals = (self.refusals.iter()).map(|cause| {
            (WarningCode::InvalidPoint, format!("the range leaves out a case: {cause}"))
        });
        cliff.chain(refusals).collect()
    }
}

/// The unknowns that move `metric` most: one, and a second if it has a third of that effect.
fn effects(base: &Estimate, cases: &[Case], metric: Metric) -> Vec<Influence> {
    let mean = base.means[metric];
    let singles = cases
        .iter()
        .filter_map(|case| Some((&case.single.as_ref()?.0, case.estimate.means[metric])));
    let singles: Vec<_> = singles.filter(|one| one.1.is_finite()).collect();
    let mut effects: Vec<Influence> = (singles.chunk_by(|a, b| a.0.subject == b.0.subject))
        .map(|ends| Influence {
            unknown: ends[0].0.subject.name().to_owned(),
            range: ends[0].0.span.to_string(),
            metric: metric.name().to_owned(),
            low: ends.iter().map(|end| end.1).fold(mean, f64::min),
            high: ends.iter().map(|end| end.1).fold(mean, f64::max),
        })
        .collect();
    let width = |effect: &Influence| effect.high - effect.low;
    effects.sort_by(|a, b| width(b).total_cmp(&width(a)));
    let least = (EFFECT_MIN * mean).max(effects.first().map_or(0.0, width) / 3.0);
    effects.retain(|effect| width(effect) > least);
    // One measurement gives every cost, so a second family would tell the reader nothing.
    let mut kinds = std::collections::HashSet::new();
    effects.retain(|effect| {
        kinds.insert(effect.how_to_measure())
            || !effect.unknown.starts_with("costs.")
                && effect.unknown != keys::kernel::overhead.name
    });
    effects.truncate(2);
    effects
}

fn cliff(base: &Estimate, cases: &[Case]) -> Option<String> {
    let (now, count) = (base.throughput(), base.records.len());
    let gbps = |case: &Case| case.estimate.means[Metric::Throughput];
    let stalls = |case: &Case| case.estimate.evidence() == Bottleneck::Stall;
    let each = || base.records.iter().map(|one| one.metrics[Metric::Throughput]);
    let (least, most) = (each().fold(f64::MAX, f64::min), each().fold(0.0, f64::max));
    // One run of a case is no evidence where a replication gave the same.
    let is_new = |case: &&Case| gbps(case) < 0.9 * least || gbps(case) > 1.1 * most;
    let is_steep = |case: &&Case| {
        let reach = case.single.as_ref().and_then(|(dial, end)| dial.reach(&base.scenario, *end));
        stalls(case) != (base.stalls() > 0)
            || reach.is_some_and(|factor| is_cliff(now, gbps(case), factor))
    };
    let steepest = (cases.iter().filter(is_new).filter(is_steep))
        .max_by_key(|case| (case.single.is_some(), ((gbps(case) - now).abs() * 1e6) as u64));
    match steepest {
        Some(case) if stalls(case) => Some(format!("if {}, it stalls", case.condition)),
        Some(case) => {
            let cause = loss::of_runs(base, &case.estimate.records);
            Some(format!(
                "if {}, throughput goes from {} to {} Gbit/s{}",
                case.condition,
                three_digits(now),
                three_digits(gbps(case)),
                cause.map_or(String::new(), |clause| format!(", since {clause}"))
            ))
        }
        None => (least < 0.6 * most || (1..count).contains(&base.stalls())).then(|| {
            let [least, most] = [least, most].map(three_digits);
            format!("runs of the same settings give from {least} to {most} Gbit/s")
        }),
    }
}

/// The likely ratio of `metric` between two scenarios whose unknowns have the same errors.
///
/// `None` if the base gives 0 in any case. The noise of the replications is not in it.
pub fn ratio(
    base: (&Metrics, &Cases),
    other: (&Metrics, &Cases),
    metric: Metric,
) -> Option<(f64, f64)> {
    let turn =
        |case: &Case| case.single.as_ref().map(|(dial, end)| (dial.subject.name(), *end > 0.0));
    let under = |(means, cases): (&Metrics, &Cases), wanted| {
        let case = cases.all.iter().find(|case| turn(case) == Some(wanted));
        case.map_or(means[metric], |case| case.estimate.means[metric])
    };
    let mut singles: Vec<_> = base.1.all.iter().chain(&other.1.all).filter_map(turn).collect();
    singles.sort_unstable();
    let estimate = other.0[metric] / base.0[metric];
    let (mut down, mut up) = (0.0, 0.0);
    for ends in singles.chunk_by(|a, b| a.0 == b.0) {
        let moves = || ends.iter().map(|&end| under(other, end) / under(base, end) - estimate);
        down += moves().fold(0.0, f64::min).powi(2);
        up += moves().fold(0.0, f64::max).powi(2);
    }
    let ends = ((estimate - down.sqrt()).max(0.0), estimate + up.sqrt());
    (ends.1.is_finite() && base.0[metric].is_finite()).then_some(ends)
}
