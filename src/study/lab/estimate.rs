//! A scenario's replications, with their means and intervals.

use super::Lab;
use crate::model::Metrics;
use crate::scenario::Scenario;
use crate::study::record::{self, Basis, Record, Trouble};

#[derive(Clone, Debug)]
pub struct Estimate {
    pub scenario: Scenario,
    /// In order, and never empty.
    pub records: Vec<Record>,
    pub means: Metrics,
    /// The half-widths of the 95% intervals.
    pub ci95: Metrics,
}

impl Estimate {
    pub fn new(scenario: &Scenario, records: Vec<Record>) -> Self {
        let (means, ci95) = record::summarize(&records);
        Self { scenario: scenario.clone(), records, means, ci95 }
    }

    pub fn count(&self) -> usize {
        self.records.len()
    }

    /// A stall or an overload in any replication.
    pub fn trouble(&self) -> Option<Trouble> {
        record::trouble(&self.records)
    }

    pub fn basis<'a>(&'a self, lab: &'a Lab) -> Basis<'a> {
        let Self { scenario, records, means, ci95 } = self;
        Basis { scenario, records, means, ci95, lab }
    }
}
