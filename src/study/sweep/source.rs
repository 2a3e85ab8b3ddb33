//! Results from a sweep's journals, or simulated and added to them.

use std::ops;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::journal::Identity;
use crate::error::Result;
use crate::scenario::Scenario;
use crate::study::limit::Limit;
use crate::study::record::{Basis, Record};
use crate::study::runs::Runs;
use crate::study::uncertainty::Range;

/// With more points than this for each thread, a point's replications are not run side by side.
const FEW_POINTS: usize = 32;

/// What further runs say of a point.
#[derive(Serialize, Deserialize)]
pub struct Appraisal {
    pub limit: Limit,
    pub range: Option<Range>,
}

pub struct Source<'a> {
    folder: &'a Folder,
    /// A thread that waits for a run starts another point on the same stack, so that nesting is
    /// kept to the sweeps that need it to fill the cores.
    has_few_points: bool,
    pub runs: Runs,
    /// How many replications were asked for, and how many of them the journal lacked.
    pub used: AtomicU64,
    pub simulated: AtomicU64,
}

impl<'a> Source<'a> {
    pub fn new(folder: &'a Folder, points: usize) -> Self {
        let has_few_points = points <= FEW_POINTS * rayon::current_num_threads();
        Self { folder, has_few_points, runs: Runs::default(), used: 0.into(), simulated: 0.into() }
    }

    pub fn has(&self, scenario: &Scenario, replications: ops::Range<usize>) -> bool {
        let identity = Identity::new(scenario);
        replications.into_iter().all(|one| self.folder.journal.has(identity.of(one as u64)))
    }

    /// Adds to `records` until there are `count`.
    pub fn extend(
        &self,
        records: &mut Vec<Record>,
        scenario: &Scenario,
        count: usize,
    ) -> Result<()> {
        let (journal, identity) = (&self.folder.journal, Identity::new(scenario));
        let fetch = |replication: usize| {
            let id = identity.of(replication as u64);
            self.used.fetch_add(1, Ordering::Relaxed);
            journal.get_or_add(id, || {
                self.simulated.fetch_add(1, Ordering::Relaxed);
                self.runs.record(scenario.settings(), replication as u64)
            })
        };
        let wanted = (records.len()..count).into_par_iter();
        let wanted = wanted.with_min_len(if self.has_few_points { 1 } else { count.max(1) });
        records.extend(wanted.map(fetch).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    pub fn appraise(&self, basis: Basis<'_>, with_range: bool) -> Result<Appraisal> {
        let unknowns = with_range.then(|| super::manifest::unknowns(basis.scenario));
        let id =
            Identity::new(basis.scenario).named(&format!("{} {unknowns:?}", basis.records.len()));
        self.folder.appraisals.get_or_add(id, || Appraisal {
            limit: Limit::test(basis),
            range: with_range.then(|| Range::of(basis)),
        })
    }
}
