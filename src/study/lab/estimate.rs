//! A scenario's replications, with their means and intervals.

use super::Lab;
use crate::model::{Bottleneck, Metric, Metrics, StepCounts, Trap};
use crate::scenario::Scenario;
use crate::study::record::{self, Record, Status, Trouble};
use crate::study::{stats, trap};
use crate::warning::{WarningCode, Warnings};

/// Runs whose tails differ by this factor say little about the tail.
const TAILS_APART: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Estimate {
    pub scenario: Scenario,
    /// In order, and never empty.
    pub records: Vec<Record>,
    pub means: Metrics,
    /// The half-widths of the 95% intervals.
    pub ci95: Metrics,
    /// Where further runs about it are made.
    pub lab: Lab,
}

impl Estimate {
    pub fn new(lab: &Lab, scenario: &Scenario, records: Vec<Record>) -> Self {
        let (means, ci95) = record::summarize(&records);
        Self { scenario: scenario.clone(), records, means, ci95, lab: lab.clone() }
    }

    pub fn count(&self) -> usize {
        self.records.len()
    }

    /// Adds replications until there are `count`.
    pub fn extend(&mut self, count: usize) {
        if self.count() < count {
            self.records
                .extend(self.lab.records(&self.scenario, self.count() as u64..count as u64));
            (self.means, self.ci95) = record::summarize(&self.records);
        }
    }

    /// The mean of a metric, and its half-width.
    pub fn of(&self, metric: Metric) -> (f64, f64) {
        (self.means[metric], self.ci95[metric])
    }

    /// A stall or an overload in any replication, or else a second state.
    pub fn trouble(&self) -> Option<Trouble> {
        let trapped = || self.trap().map(|trap| (Status::Trapped, trap.summary()));
        record::trouble(&self.records).or_else(trapped)
    }

    /// A host that fails without a jolt has no healthy state to lose.
    pub fn trap(&self) -> Option<Trap> {
        trap::find(self.scenario.settings(), &self.records)
            .filter(|_| record::trouble(&self.records).is_none())
    }

    /// The bottleneck that the counters suggest.
    pub fn evidence(&self) -> Bottleneck {
        record::evidence(&self.records)
    }

    /// Whether the NIC dropped anything in any replication.
    pub fn has_dropped(&self) -> bool {
        self.records.iter().any(|one| one.dropped)
    }

    pub fn throughput(&self) -> f64 {
        self.means[Metric::Throughput]
    }

    pub fn stalls(&self) -> usize {
        self.records.iter().filter(|one| one.stall.is_some()).count()
    }

    /// Why the result has not settled, if it has not.
    pub fn unsettled(&self) -> Option<String> {
        let (settings, window) = (self.scenario.settings(), self.records[0].window);
        let drifts: Vec<f64> = self.records.iter().map(|one| one.drift).collect();
        let drift = stats::mean(&drifts);
        let agree = drift.abs() > stats::ci95(&drifts).max(0.03 * self.throughput());
        let moving = self.records.iter().filter(|one| !one.settled).count();
        let tails = record::column(&self.records, Metric::StepP99);
        let [least, most] = [0.0, 1.0].map(|share| stats::quantile(&tails, share));
        if self.stalls() > 0 {
            None
        } else if let Some(what) = window.lacks(settings) {
            Some(format!("its {} do not hold {what}", window.duration))
        } else if let Some((_, cause)) = record::trouble(&self.records) {
            Some(cause)
        } else if most > TAILS_APART * least {
            Some(format!("a step's 99th percentile is from {least:.0} to {most:.0} us in its runs"))
        } else {
            // One timeout moves a half of a collective's run, and the steps say more.
            let can_tell = self.records.iter().all(|one| one.metrics[Metric::StepTimeouts] == 0.0);
            let largest = drifts.iter().fold(0.0, |most: f64, one| most.max(one.abs()));
            (can_tell && (agree || 2 * moving > drifts.len())).then(|| {
                format!("throughput moved by up to {largest:.3} Gbit/s between its halves")
            })
        }
    }

    /// Adds what these replications cannot show.
    pub fn doubt(&self, warnings: &mut Warnings) {
        let lacks = self.records[0].window.lacks(self.scenario.settings()).is_some();
        let overload = self.trouble().filter(|(status, _)| *status == Status::Overloaded);
        if let Some((_, cause)) = &overload {
            warnings.add(WarningCode::Overloaded, format!("overloaded: {cause}"));
        }
        if let Some(trap) = self.trap() {
            warnings.add(WarningCode::Trapped, format!("trapped: {}", trap.summary()));
        }
        // No longer run mends an overload, though it may well end a silence.
        let may_help = overload.is_none() || lacks || self.throughput() == 0.0;
        if let Some(cause) = self.unsettled().filter(|_| may_help) {
            let keys = match self.scenario.settings().run.extensions {
                _ if StepCounts::of(self.scenario.settings()).is_some() => "run.steps",
                Some(_) => "run.extensions",
                None => "run.warmup or run.duration",
            };
            let text = format!("the run has not settled: {cause}; raise {keys}");
            warnings.add(WarningCode::Unsettled, text);
        }
        if self.records.len() == 1 {
            let text = "one replication gives no interval, so every ci95 is 0";
            warnings.add(WarningCode::NoInterval, text);
        }
    }
}
