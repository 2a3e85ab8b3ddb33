//! Results from a sweep's journals, or simulated and added to them.

use std::ops;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Folder;
use super::journal::{Identity, Journal};
use crate::error::{Error, Result};
use crate::scenario::Scenario;
use crate::study::bottleneck::Limit;
use crate::study::judge::Envelope;
use crate::study::lab::{self, Estimate, Lab, Store};
use crate::study::record::Record;
use crate::study::uncertainty::Range;

/// With more points than this for each thread, a point's replications are not run side by side.
const FEW_POINTS: usize = 32;

/// What further runs say of a point.
#[derive(Serialize, Deserialize)]
pub struct Appraisal {
    pub limit: Limit,
    pub range: Option<Range>,
    pub envelope: Envelope,
}

impl Appraisal {
    pub fn of(estimate: &Estimate, with_range: bool) -> Self {
        let range = with_range.then(|| Range::of(estimate));
        Self { limit: Limit::test(estimate), range, envelope: Envelope::of(estimate) }
    }
}

pub struct Source<'a> {
    folder: Option<&'a Folder>,
    pub lab: Lab,
    pub store: Arc<Journaled>,
}

pub struct Journaled {
    journal: Option<Arc<Journal<Record>>>,
    /// A thread that waits for a run starts another point on the same stack, so that nesting is
    /// kept to the sweeps that need it to fill the cores.
    has_few_points: bool,
    /// How many replications were asked for, and how many of them the journal lacked.
    pub used: AtomicU64,
    pub simulated: AtomicU64,
    failure: OnceLock<Error>,
}

impl Store for Journaled {
    fn records(
        &self,
        scenario: &Scenario,
        replications: ops::Range<u64>,
        simulate: &(dyn Fn(u64) -> Record + Sync),
    ) -> Vec<Record> {
        let kept = self.journal.as_ref().map(|journal| (journal, Identity::new(scenario)));
        let fetch = |replication: u64| {
            self.used.fetch_add(1, Ordering::Relaxed);
            let fresh = || {
                self.simulated.fetch_add(1, Ordering::Relaxed);
                simulate(replication)
            };
            let Some((journal, identity)) = &kept else { return fresh() };
            let (id, note) = (identity.of(replication), |cause| drop(self.failure.set(cause)));
            journal.get(id).map_err(note).ok().flatten().unwrap_or_else(|| {
                let record = fresh();
                journal.put(id, &record).unwrap_or_else(note);
                record
            })
        };
        if self.has_few_points {
            lab::each(replications, fetch)
        } else {
            replications.map(fetch).collect()
        }
    }
}

impl<'a> Source<'a> {
    pub fn new(folder: Option<&'a Folder>, points: usize) -> Self {
        let store = Arc::new(Journaled {
            journal: folder.map(|folder| Arc::clone(&folder.journal)),
            has_few_points: points <= FEW_POINTS * lab::threads(),
            used: 0.into(),
            simulated: 0.into(),
            failure: OnceLock::new(),
        });
        Self { folder, lab: Lab::keeping(store.clone()), store }
    }

    /// An error once the journal could not be read or written.
    pub fn check(&self) -> Result<()> {
        self.store.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn has(&self, scenario: &Scenario, count: u64) -> bool {
        let identity = Identity::new(scenario);
        self.folder.is_some_and(|folder| (0..count).all(|one| folder.journal.has(identity.of(one))))
    }

    pub fn appraise(&self, estimate: &Estimate, with_range: bool) -> Result<Appraisal> {
        let Some(folder) = self.folder else { return Ok(Appraisal::of(estimate, with_range)) };
        let unknowns = super::manifest::unknowns(&estimate.scenario);
        let name = format!("{} {with_range} {unknowns:?}", estimate.count());
        let id = Identity::new(&estimate.scenario).named(&name);
        folder.appraisals.get_or_add(id, || Appraisal::of(estimate, with_range))
    }
}
