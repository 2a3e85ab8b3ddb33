//! Runs scenarios, as often as a question needs.

mod batch;
mod estimate;
mod gauge;
mod recent;
mod threads;
mod until;

use std::ops::Range;
use std::sync::Arc;

pub use batch::{Step, each_distinct, simulate_each};
pub use estimate::Estimate;
pub use gauge::{Gauge, ceiling};
#[cfg(feature = "python")]
pub use threads::start_apart;
pub use threads::{alone, each, once, start_threads, threads};
pub use until::Until;

use super::record::Record;
use crate::model::{self, Outcome, Probe};
use crate::scenario::{Scenario, Settings};
use recent::Recent;

/// Where replications outlast the process.
pub trait Store: Send + Sync {
    /// These replications of a scenario. It calls `simulate` for those that it lacks.
    fn records(
        &self,
        scenario: &Scenario,
        replications: Range<u64>,
        simulate: &(dyn Fn(u64) -> Record + Sync),
    ) -> Vec<Record>;
}

/// The runs behind one answer. What it remembers changes only the time that the answer takes.
///
/// A clone shares that memory.
#[derive(Clone, Default)]
pub struct Lab {
    recent: Arc<Recent>,
    store: Option<Arc<dyn Store>>,
}

impl std::fmt::Debug for Lab {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lab").finish_non_exhaustive()
    }
}

/// One run that records its course, and is not remembered.
pub fn probe(settings: &Settings, replication: u64, probe: Probe) -> Outcome {
    model::run(settings, replication, probe)
}

impl Lab {
    pub fn keeping(store: Arc<dyn Store>) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

    pub fn outcome(&self, settings: &Settings, replication: u64) -> Outcome {
        self.recent.outcome(settings, replication)
    }

    pub fn record(&self, settings: &Settings, replication: u64) -> Record {
        Record::of(settings, &self.outcome(settings, replication))
    }

    fn records(&self, scenario: &Scenario, replications: Range<u64>) -> Vec<Record> {
        let simulate = |replication| self.record(scenario.settings(), replication);
        match &self.store {
            Some(store) => store.records(scenario, replications, &simulate),
            None => each(replications, simulate),
        }
    }

    /// The scenario's own number of replications.
    pub fn estimate(&self, scenario: &Scenario) -> Estimate {
        self.first(scenario, scenario.settings().run.replications as usize)
    }

    /// The same, without a trace in the store.
    pub fn in_passing(&self, scenario: &Scenario) -> Estimate {
        Self { store: None, ..self.clone() }.estimate(scenario)
    }

    /// The first `count` replications, of which there must be one.
    pub fn first(&self, scenario: &Scenario, count: usize) -> Estimate {
        Estimate::new(self, scenario, self.records(scenario, 0..count as u64))
    }
}
