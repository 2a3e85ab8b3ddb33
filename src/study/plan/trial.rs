//! One candidate, simulated only as often as it takes to judge it.

use super::Question;
use crate::error::Result;
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::{Key, Scenario, Value};
use crate::study::expr::{Expr, Reading, Subject};
use crate::study::prediction::{Prediction, outcomes};
use crate::study::record::{Basis, Record};
use crate::study::stats;

/// A candidate that was tried.
#[derive(Clone, Debug)]
pub struct Trial {
    pub candidate: usize,
    /// An error if its values do not go together.
    pub finding: Result<Finding>,
    /// Why it will not do, though its estimate meets the targets.
    pub objection: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub means: Metrics,
    /// `None` if the first replications proved a miss, and the others were not run.
    pub ci95: Option<Metrics>,
    pub records: Vec<Record>,
    pub bottleneck: Bottleneck,
    /// The position of the first target that it is known to miss.
    pub missed: Option<usize>,
    /// 0 if it meets the targets, and infinite for a stall. Without `ci95` it is a lower bound.
    pub(super) shortfall: f64,
}

impl Trial {
    /// Stops at a miss that the remaining replications could not turn into a pass.
    pub(super) fn quick(question: &Question, candidate: usize) -> Self {
        Self::run(question, candidate, enough_to_miss)
    }

    pub(super) fn whole(question: &Question, candidate: usize) -> Self {
        Self::run(question, candidate, |all| all)
    }

    fn run(question: &Question, candidate: usize, first: fn(u64) -> u64) -> Self {
        let finding = question.scenario(candidate).map(|scenario| {
            let all = scenario.settings().run.replications;
            let simulate = |replications| outcomes(&question.runs, &scenario, replications);
            let mut prediction = Prediction::new(&scenario, simulate(0..first(all)));
            if first(all) < all {
                let bound = shortfall_at_least(&question.targets, &prediction);
                if bound > 0.0 {
                    let finding = Finding::new(question, prediction, Reading::Mean);
                    return Finding { ci95: None, shortfall: bound, ..finding };
                }
                prediction.outcomes.extend(simulate(first(all)..all));
                prediction = Prediction::new(&scenario, prediction.outcomes);
            }
            if question.targets.iter().any(Expr::names_bottleneck) {
                prediction = prediction.tested();
            }
            Finding::new(question, prediction, Reading::Pessimistic)
        });
        Self { candidate, finding, objection: None }
    }

    pub fn meets(&self) -> bool {
        self.sound().is_some() && self.objection.is_none()
    }

    /// The finding, if the estimate meets the targets.
    pub(super) fn sound(&self) -> Option<&Finding> {
        self.finding.as_ref().ok().filter(|finding| finding.shortfall == 0.0)
    }

    pub(super) fn shortfall(&self) -> f64 {
        self.finding.as_ref().map_or(f64::INFINITY, |finding| finding.shortfall)
    }
}

impl Finding {
    pub(super) fn basis<'a>(
        &'a self,
        question: &'a Question,
        scenario: &'a Scenario,
    ) -> Option<Basis<'a>> {
        Some(Basis {
            runs: &question.runs,
            scenario,
            records: &self.records,
            means: &self.means,
            ci95: self.ci95.as_ref()?,
        })
    }

    fn new(question: &Question, prediction: Prediction, reading: Reading) -> Self {
        Self {
            missed: question.targets.iter().position(|one| !one.holds(&prediction, reading)),
            shortfall: shortfall(&question.targets, &prediction, reading),
            bottleneck: prediction.bottleneck(),
            records: prediction.records,
            means: prediction.means,
            ci95: Some(prediction.ci95),
        }
    }
}

/// The least k for which the mean of any k of `all` values lies inside the 95% interval of them all.
///
/// If k of n values are on average d from the mean, the squares about it sum to at least
/// d² k n / (n - k). The half-width is then at least d t √(k / ((n - k)(n - 1))). So when the mean
/// of the first k misses a target, so will one end of the interval. For five replications k is two.
pub(super) fn enough_to_miss(all: u64) -> u64 {
    let t95 = stats::t95(all as usize);
    (1..all).find(|k| t95 * t95 * *k as f64 > ((all - k) * (all - 1)) as f64).unwrap_or(all)
}

pub(super) fn shortfall(targets: &[Expr], subject: &impl Subject, reading: Reading) -> f64 {
    match subject.verdict() {
        Bottleneck::Stall => f64::INFINITY,
        _ => targets.iter().map(|target| target.shortfall(subject, reading)).sum(),
    }
}

/// What the first replications prove. Later ones may change any bottleneck but a stall.
fn shortfall_at_least(targets: &[Expr], first: &Prediction) -> f64 {
    if first.bottleneck() == Bottleneck::Stall {
        return f64::INFINITY;
    }
    let under = |verdict| {
        let subject =
            Supposed { scenario: &first.scenario, means: &first.means, ci95: &first.ci95, verdict };
        shortfall(targets, &subject, Reading::Mean)
    };
    Bottleneck::ALL.into_iter().map(under).fold(f64::INFINITY, f64::min)
}

/// Where `target` tips as `metric` grows, if it holds at one extreme and not at the other.
pub(super) fn threshold(target: &Expr, at: &Prediction, metric: Metric) -> Option<f64> {
    let holds = |bits: u64| {
        let mut means = at.means.clone();
        means[metric] = f64::from_bits(bits);
        let subject = Supposed {
            scenario: &at.scenario,
            means: &means,
            ci95: &at.ci95,
            verdict: at.bottleneck(),
        };
        target.holds(&subject, Reading::Mean)
    };
    // Positive floats are ordered as their bits are, so this ends on the constant as it was typed.
    let (mut low, mut high) = (1e-12f64.to_bits(), 1e18f64.to_bits());
    let below = Some(holds(low)).filter(|below| *below != holds(high))?;
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if holds(middle) == below { &mut low } else { &mut high }) = middle;
    }
    Some(f64::from_bits(if below { low } else { high }))
}

/// A result that was not simulated as it stands.
pub(super) struct Supposed<'a> {
    pub scenario: &'a Scenario,
    pub means: &'a Metrics,
    pub ci95: &'a Metrics,
    pub verdict: Bottleneck,
}

impl Subject for Supposed<'_> {
    fn value(&self, key: &Key) -> &Value {
        self.scenario.value(key)
    }

    fn estimate(&self, metric: Metric) -> (f64, f64) {
        (self.means[metric], self.ci95[metric])
    }

    fn verdict(&self) -> Bottleneck {
        self.verdict
    }
}
