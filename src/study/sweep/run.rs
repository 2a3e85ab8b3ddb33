//! One pass over a sweep's points, in batches so that its memory does not grow with their number.

use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;

use super::folder::{Folder, MANIFEST};
use super::manifest::Manifest;
use super::point::{Point, Source};
use super::results::{self, Writer};
use super::{Baseline, Shard, Summary, Sweep, Verdict};
use crate::error::Result;
use crate::model::Metric;

/// Enough points that threads seldom wait at the end of a batch.
const BATCH_PER_THREAD: usize = 256;
const BATCH_MAX: usize = 4096;

/// A sweep, where it goes and what it is held against.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub sweep: &'a Sweep,
    pub folder: &'a Folder,
    pub baseline: Option<&'a Baseline>,
    /// Metrics to show beside throughput and those that are checked.
    pub metrics: &'a [Metric],
}

/// Simulates what the folder lacks and writes `results.csv`. `progress` is called for each point.
pub fn run(plan: Plan, progress: &(dyn Fn() + Sync)) -> Result<Summary> {
    pass(plan, true, progress)
}

pub(super) fn pass(plan: Plan, simulate: bool, progress: &(dyn Fn() + Sync)) -> Result<Summary> {
    let Plan { sweep, folder, baseline, metrics } = plan;
    let design = &sweep.design;
    // A shard may hold none of the points that a check covers, so checks wait for the merge.
    let checks = if sweep.shard == Shard::WHOLE { sweep.checks.as_slice() } else { &[] };
    let asked = (metrics.iter().copied())
        .chain(checks.iter().flat_map(|check| check.expect.metrics()))
        .chain(baseline.into_iter().flat_map(Baseline::metrics));
    let points: Vec<usize> = sweep.points().collect();
    let mut summary = Summary::new(points.len(), asked);
    summary.verdicts.extend(checks.iter().map(|check| Verdict::new(check.to_string())));
    summary.warnings.clone_from(&folder.warnings);
    if let Some(baseline) = baseline {
        summary.verdicts.extend(baseline.verdicts());
        summary.changes.clone_from(&baseline.changes);
        summary.warnings.extend(baseline.warnings.entries());
    }

    let source = Source { journal: &folder.journal, simulate, simulated: AtomicUsize::new(0) };
    let mut writer = Writer::create(folder, design)?;
    for batch in points.chunks((BATCH_PER_THREAD * rayon::current_num_threads()).min(BATCH_MAX)) {
        let finished = batch.par_iter().with_max_len(1).map(|&index| {
            let point = Box::new(Point::evaluate(sweep, index, &source)?);
            progress();
            Ok((results::row(design, &point), point))
        });
        for (row, point) in finished.collect::<Result<Vec<_>>>()? {
            writer.write(&row)?;
            summary.add(&point);
            let (of_checks, of_baseline) = summary.verdicts.split_at_mut(checks.len());
            checks.iter().zip(of_checks).for_each(|(check, verdict)| check.judge(&point, verdict));
            if let Some(baseline) = baseline {
                baseline.judge(design, &point, of_baseline);
            }
        }
    }
    folder.journal.sync()?;
    writer.finish()?;
    Manifest::new(sweep).write(&folder.path.join(MANIFEST))?;
    summary.simulated = source.simulated.into_inner() as u64;
    summary.finish(design);
    Ok(summary)
}
