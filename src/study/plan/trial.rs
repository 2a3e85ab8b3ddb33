//! One candidate, simulated only as often as it takes to judge it.

use super::Question;
use crate::model::{Bottleneck, Metric, Metrics, StepCounts, Window};
use crate::study::bottleneck::Limit;
use crate::study::expr::{Expr, Reading};
use crate::study::judge::{self, Figures, Ruling};
use crate::study::lab::Estimate;
use crate::study::record::{Status, Trouble};
use crate::study::stats;
use crate::units::Time;

/// A glance measures for this part of a run's duration, if that is no shorter than the least.
const GLANCE_PART: u64 = 5;
const GLANCE_MIN: Time = Time::from_millis(20);
const GLANCE_STEPS: u64 = 10;
/// A candidate that misses by this share of its targets at a glance is out of contention.
const FAR_OFF: f64 = 0.1;
/// One that still meets them with each figure off by this share seems to do, as long as it lost
/// nothing, and by this share if it did.
const NOISE_LOSSLESS: f64 = 0.03;
const NOISE_LOSSY: f64 = 0.25;
/// An overloaded candidate is further off than any that works.
const OVERLOADED: f64 = 1e6;

/// A candidate that was tried.
#[derive(Clone, Debug)]
pub struct Trial {
    pub candidate: usize,
    /// An error if it cannot exist, or its values do not go together.
    pub finding: Result<Finding, Trouble>,
    /// Why it will not do, though its estimate meets the targets.
    pub objection: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub estimate: Estimate,
    pub limit: Limit,
    /// False if its first replications said enough, so that it was not judged.
    pub is_judged: bool,
    /// Whether it had only one run, and that with a shortened measurement.
    pub(super) is_glance: bool,
    /// The position of the first target that it does not meet.
    pub missed: Option<usize>,
    /// 0 if it meets the targets, and infinite for a stall. Unless judged it is a lower bound.
    pub(super) shortfall: f64,
    /// On each target: at its own values, and under the judge's conditions too once those have run.
    pub(super) rulings: Vec<Ruling>,
    has_conditions: bool,
}

impl Trial {
    /// Stops after one shortened run if that is far off, or meets the targets until it is confirmed.
    pub(super) fn raced(question: &Question, candidate: usize) -> Self {
        let glance = || {
            let scenario =
                question.scenario(candidate).ok().filter(|it| it.obstacles().is_empty())?;
            let (mut settings, own) =
                (scenario.settings().clone(), Window::first(scenario.settings()));
            if let Some(steps) = StepCounts::of(&settings) {
                settings.run.steps = Some(GLANCE_STEPS).filter(|few| 2 * few <= steps.measured);
                settings.run.steps?;
                // One timeout among so few steps would rule out a candidate whose tail has none.
                settings.link.loss_pct = 0.0;
            } else {
                let duration =
                    Some(Time(own.duration.0 / GLANCE_PART)).filter(|it| *it >= GLANCE_MIN)?;
                (settings.run.duration, settings.run.extensions) =
                    (duration, settings.run.extensions.and(Some(0)));
            }
            let estimate =
                Estimate::new(&question.lab, &scenario, vec![question.lab.record(&settings, 0)]);
            match Finding::early(question, &estimate) {
                Some(miss) => Some(miss).filter(|miss| miss.shortfall > FAR_OFF),
                None => Some(Finding::unjudged(estimate)),
            }
        };
        match glance() {
            Some(finding) => Self {
                candidate,
                finding: Ok(Finding { is_glance: true, ..finding }),
                objection: None,
            },
            None => Self::quick(question, candidate),
        }
    }

    /// Stops at a miss that the scenario's remaining replications could not turn into a pass.
    pub(super) fn quick(question: &Question, candidate: usize) -> Self {
        Self::run(question, candidate, true)
    }

    pub(super) fn whole(question: &Question, candidate: usize) -> Self {
        Self::run(question, candidate, false)
    }

    fn run(question: &Question, candidate: usize, may_stop: bool) -> Self {
        let scenario =
            question.scenario(candidate).map_err(|cause| (Status::Invalid, cause.to_string()));
        let finding = scenario.and_then(|scenario| {
            judge::impossibility(&scenario).map_or(Ok(()), Err)?;
            let all = scenario.settings().run.replications;
            let mut estimate = question.lab.first(&scenario, enough_to_miss(all) as usize);
            for count in [estimate.count(), all as usize] {
                estimate.extend(count);
                if may_stop && let Some(finding) = Finding::early(question, &estimate) {
                    return Ok(finding);
                }
            }
            Ok(Finding::judged(question, estimate))
        });
        Self { candidate, finding, objection: None }
    }

    pub(super) fn is_glance(&self) -> bool {
        self.finding.as_ref().is_ok_and(|finding| finding.is_glance)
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
    /// `None` unless the means miss a target, whatever bottleneck further runs may show.
    fn early(question: &Question, estimate: &Estimate) -> Option<Self> {
        let limit = Limit::untested(estimate.evidence());
        let figures = Figures::of(estimate, &limit);
        let gap = |target: &Expr| match target.names_bottleneck() {
            true => 0.0,
            false => target.shortfall(&figures, Reading::Mean),
        };
        let shortfall = trouble(estimate).unwrap_or_else(|| question.targets.iter().map(gap).sum());
        let missed = question.targets.iter().position(|target| gap(target) > 0.0);
        (shortfall > 0.0).then(|| Self { missed, shortfall, ..Self::unjudged(estimate.clone()) })
    }

    /// Whether a glance meets every target with room to spare, and the next run cannot stall.
    pub(super) fn is_clear(&self, question: &Question) -> bool {
        let Self { estimate, limit, .. } = self;
        let noise = match estimate.has_dropped() {
            true if estimate.scenario.settings().app.api.is_zero_copy() => return false,
            true => NOISE_LOSSY,
            false => NOISE_LOSSLESS,
        };
        let ci95 = Metrics::from_fn(|metric| noise * estimate.means[metric]);
        let figures = Figures { ci95, ..Figures::of(estimate, limit) };
        let holds =
            |one: &Expr| !one.names_bottleneck() && one.holds(&figures, Reading::Pessimistic);
        question.targets.iter().all(holds)
    }

    fn unjudged(estimate: Estimate) -> Self {
        Self {
            limit: Limit::untested(estimate.evidence()),
            estimate,
            missed: None,
            is_judged: false,
            is_glance: false,
            shortfall: 0.0,
            rulings: Vec::new(),
            has_conditions: false,
        }
    }

    fn judged(question: &Question, mut estimate: Estimate) -> Self {
        let (judge, targets) = (question.judge, Vec::from_iter(&question.targets));
        let limit = judge.limit_for(&targets, &estimate);
        let rulings = judge.as_given(&targets, &mut estimate, &limit);
        Self {
            missed: rulings.iter().position(|ruling| !ruling.passes(judge)),
            shortfall: trouble(&estimate).unwrap_or_else(|| shortfall(question, &rulings)),
            estimate,
            limit,
            is_judged: true,
            is_glance: false,
            rulings,
            has_conditions: false,
        }
    }

    /// Tries the bounds and a late softirq, and returns by how much it then misses.
    pub(super) fn under_conditions(&mut self, question: &Question) -> f64 {
        if !std::mem::replace(&mut self.has_conditions, true) {
            let targets = Vec::from_iter(&question.targets);
            question.judge.under_conditions(
                &targets,
                &self.estimate,
                &self.limit,
                &mut self.rulings,
            );
        }
        shortfall(question, &self.rulings)
    }

    /// `None` unless the scenario's own number of replications was run.
    pub fn ci95(&self) -> Option<&Metrics> {
        let Estimate { scenario, records, ci95, .. } = &self.estimate;
        (!self.is_glance && records.len() as u64 >= scenario.settings().run.replications)
            .then_some(ci95)
    }

    pub fn bottleneck(&self) -> Bottleneck {
        self.limit.first
    }
}

/// The shortfall of a host that stalls or is overloaded.
fn trouble(estimate: &Estimate) -> Option<f64> {
    let missing = 1.0 - estimate.means[Metric::Delivered] / 100.0;
    estimate
        .trouble()
        .map(|(status, _)| if status.ran() { OVERLOADED + missing } else { f64::INFINITY })
}

fn shortfall(question: &Question, rulings: &[Ruling]) -> f64 {
    let failed = rulings.iter().filter(|ruling| !ruling.passes(question.judge));
    failed.filter_map(Ruling::objection).map(|why| why.shortfall.max(f64::MIN_POSITIVE)).sum()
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

/// Where `target` tips as `metric` grows, if it holds at one extreme and not at the other.
pub(super) fn threshold(target: &Expr, at: &Figures, metric: Metric) -> Option<f64> {
    let holds = |bits: u64| {
        let mut figures = at.clone();
        figures.means[metric] = f64::from_bits(bits);
        target.holds(&figures, Reading::Mean)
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
