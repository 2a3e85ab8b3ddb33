//! Runs scenarios, as often as a question needs.

mod batch;
mod estimate;
mod gauge;
mod recent;
mod threads;
mod until;

use std::ops::Range;

pub use batch::{Step, each_distinct, simulate_each};
pub use estimate::Estimate;
pub use gauge::{Gauge, ceiling};
pub use threads::{alone, each, start_threads, threads};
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
#[derive(Default)]
pub struct Lab {
    recent: Recent,
    store: Option<std::sync::Arc<dyn Store>>,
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
    pub fn keeping(store: std::sync::Arc<dyn Store>) -> Self {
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
        let settings = scenario.settings();
        Estimate::new(
            scenario,
            each(0..settings.run.replications, |one| self.record(settings, one)),
        )
    }

    /// The first `count` replications, of which there must be one.
    pub fn first(&self, scenario: &Scenario, count: usize) -> Estimate {
        Estimate::new(scenario, self.records(scenario, 0..count as u64))
    }

    /// Adds replications until there are `count`.
    pub fn extend(&self, estimate: &mut Estimate, count: usize) {
        if estimate.count() < count {
            let more = self.records(&estimate.scenario, estimate.count() as u64..count as u64);
            let all = [std::mem::take(&mut estimate.records), more].concat();
            *estimate = Estimate::new(&estimate.scenario, all);
        }
    }

    /// Adds replications to all of `estimates` alike, until `answer` gives one or `until` gives up.
    pub fn decide<const N: usize, T>(
        &self,
        mut estimates: [&mut Estimate; N],
        until: Until,
        mut answer: impl FnMut([&Estimate; N]) -> Option<T>,
    ) -> Option<T> {
        let mut count = until.start(estimates.iter().map(|one| one.count()));
        loop {
            estimates.iter_mut().for_each(|one| self.extend(one, count));
            if let Some(answer) = answer(estimates.each_ref().map(|one| &**one)) {
                return Some(answer);
            }
            count = until.after(count)?;
        }
    }
}
