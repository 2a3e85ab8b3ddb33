//! Means with their intervals, held against a target.

use super::{Objection, Ruling, conditions};
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::{Key, Scenario, Value};
use crate::study::bottleneck::Limit;
use crate::study::expr::{Expr, Reading, Subject};
use crate::study::lab::Estimate;
use crate::study::record::Status;
use crate::study::stats;

/// Replications that are looked at again and again must each time be surer than 95%.
pub(super) const CONFIDENCE_AGAIN: f64 = 0.99;
/// The most that `--max-replications` takes.
const REPLICATIONS_MAX: f64 = 1000.0;
/// The percentage of packets beyond the 99th percentile.
const TAIL_PCT: f64 = 1.0;

/// What is left of an `Estimate` without its replications, as in a row of a sweep.
#[derive(Clone, Debug)]
pub struct Figures {
    pub scenario: Scenario,
    pub means: Metrics,
    pub ci95: Metrics,
    pub replications: usize,
    pub limit: Limit,
}

impl Subject for Figures {
    fn value(&self, key: &Key) -> &Value {
        self.scenario.value(key)
    }

    fn estimate(&self, metric: Metric) -> (f64, f64) {
        (self.means[metric], self.ci95[metric])
    }

    fn is_limited_by(&self, bottleneck: Bottleneck) -> bool {
        self.limit.both().any(|one| one == bottleneck)
    }
}

/// What would settle a question that `count` replications leave open, and an interval of `share`
/// times the width would not.
pub(super) fn remedy(count: usize, share: Option<f64>) -> String {
    let needed = share.map(|share| (count as f64 / (share * share)).ceil());
    match needed.filter(|needed| *needed <= REPLICATIONS_MAX) {
        Some(needed) => format!(
            "{count} replications leave it open; --max-replications {needed} or a longer run.duration should settle it"
        ),
        None => format!(
            "{count} replications leave it open, and it is too close for more to settle; leave more room"
        ),
    }
}

impl Figures {
    pub fn of(estimate: &Estimate, limit: &Limit) -> Self {
        Self {
            scenario: estimate.scenario.clone(),
            means: estimate.means.clone(),
            ci95: estimate.ci95.clone(),
            replications: estimate.count(),
            limit: limit.clone(),
        }
    }

    pub(super) fn with_losses_of(mut self, other: &Estimate) -> Self {
        for &metric in Metric::ALL.iter().filter(|metric| metric.is_loss()) {
            (self.means[metric], self.ci95[metric]) = (other.means[metric], other.ci95[metric]);
        }
        Self { replications: other.count(), ..self }
    }

    pub(super) fn looked_at_again(self) -> Self {
        self.widened(stats::t(CONFIDENCE_AGAIN, self.replications) / stats::t95(self.replications))
    }

    fn widened(&self, factor: f64) -> Self {
        Self { ci95: Metrics::from_fn(|metric| self.ci95[metric] * factor), ..self.clone() }
    }

    pub(super) fn objection(&self, target: &Expr) -> Objection {
        Objection {
            bottleneck: Some(self.limit.first),
            found: target.metrics().into_iter().map(|one| (one, self.estimate(one))).collect(),
            shortfall: target.shortfall(self, Reading::Pessimistic),
            ..Objection::of((Status::Ok, String::new()))
        }
    }

    /// Why a stream's latency says nothing of its tail, if it does not. It leaves out what is dropped.
    pub(super) fn latency_gap(&self) -> Option<String> {
        let share = 100.0 * self.means.drops()
            / (self.means[Metric::WirePackets] + self.means[Metric::DropsWire]);
        (self.means[Metric::Requests] + self.means[Metric::Steps] == 0.0 && share > TAIL_PCT)
            .then(|| format!("the latency leaves out the {share:.1}% of packets that are dropped"))
    }

    /// Met if all of the interval meets the target, and missed if none of it does.
    pub(super) fn weigh(&self, target: &Expr) -> Ruling {
        let names_latency = target.metrics().iter().any(|metric| metric.is_latency());
        if let Some(gap) = self.latency_gap().filter(|_| names_latency) {
            return Ruling::Missed(Objection::of((Status::Overloaded, gap)));
        }
        let lacks = |metric: &Metric| metric.is_of_steps() && self.means[*metric].is_infinite();
        if let Some(metric) = target.metrics().into_iter().find(lacks) {
            let cause = format!("{} needs traffic.pattern collective", metric.name());
            return Ruling::Missed(Objection::of((Status::Invalid, cause)));
        }
        let is_decided = |figures: &Self| {
            target.holds(figures, Reading::Pessimistic)
                || !target.holds(figures, Reading::Optimistic)
        };
        if !is_decided(self) {
            let mut shares = (1..50).map(|step| 0.9f64.powi(step));
            let message =
                remedy(self.replications, shares.find(|it| is_decided(&self.widened(*it))));
            Ruling::Open(Objection { message, ..self.objection(target) })
        } else if target.holds(self, Reading::Mean) {
            Ruling::Met
        } else {
            Ruling::Missed(self.objection(target))
        }
    }

    /// The ruling on results that another model stored, to which no run can be added.
    pub fn rule_as_stored(&self, target: &Expr, is_strict: bool) -> Ruling {
        const AGAIN: &str = "only further runs could decide it, so run the sweep with this release";
        let names_loss = target.metrics().iter().any(|metric| metric.is_loss());
        let needs_runs = is_strict
            || self.replications < 2
            || names_loss && conditions::late(&self.scenario).is_some()
            || conditions::has_bounds(&self.scenario);
        match self.weigh(target) {
            Ruling::Open(objection) => {
                Ruling::Open(Objection { message: AGAIN.to_owned(), ..objection })
            }
            Ruling::Met if needs_runs => Ruling::open(AGAIN),
            decided => decided,
        }
    }
}
