//! One pass over a sweep's points, in batches so that its memory does not grow with their number.

use rayon::prelude::*;

use super::folder::{Folder, MANIFEST};
use super::manifest::Manifest;
use super::point::Point;
use super::results::{self, Writer};
use super::source::Source;
use super::{Baseline, Shard, Summary, Sweep, Verdict};
use crate::error::Result;
use crate::model::Metric;
use crate::scenario::choices::Pattern;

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
    let serves = sweep.base.settings().traffic.pattern == Pattern::Requests;
    let asked = ([Metric::Requests, Metric::LatencyP99].into_iter().filter(|_| serves))
        .chain(metrics.iter().copied())
        .chain(checks.iter().flat_map(|check| check.expect.metrics()))
        .chain(baseline.into_iter().flat_map(Baseline::metrics));
    let points: Vec<usize> = sweep.points().collect();
    let mut summary = Summary::new(points.len(), asked);
    summary.verdicts.extend(checks.iter().map(|check| Verdict::new(check.to_string(), false)));
    summary.warnings.clone_from(&folder.warnings);
    if let Some(baseline) = baseline {
        summary.verdicts.extend(baseline.verdicts());
        summary.changes.clone_from(&baseline.changes);
        summary.warnings.extend(baseline.warnings.entries());
    }

    let source = Source::new(folder, points.len());
    let mut writer = Writer::create(folder, design)?;
    for batch in points.chunks((BATCH_PER_THREAD * rayon::current_num_threads()).min(BATCH_MAX)) {
        let finished = batch.par_iter().with_max_len(1).map(|&index| {
            let mut point = Box::new(Point::evaluate(sweep, index, &source, simulate)?);
            let rulings = baseline.map(|baseline| baseline.rule(design, &point, &source));
            let rulings = rulings.transpose()?.unwrap_or_default();
            let row = results::row(design, &point);
            // They may be many, and nothing else needs them.
            let replications = std::mem::take(&mut point.records).len();
            progress();
            Ok((row, point, replications, rulings))
        });
        for (row, point, replications, rulings) in finished.collect::<Result<Vec<_>>>()? {
            writer.write(&row)?;
            summary.add(&point, replications);
            let (of_checks, of_baseline) = summary.verdicts.split_at_mut(checks.len());
            checks.iter().zip(of_checks).for_each(|(check, verdict)| check.judge(&point, verdict));
            of_baseline.iter_mut().zip(rulings).for_each(|(verdict, ruling)| verdict.count(ruling));
        }
    }
    folder.journal.sync()?;
    writer.finish()?;
    Manifest::new(sweep).write(&folder.path.join(MANIFEST))?;
    summary.simulated = source.simulated.into_inner();
    summary.replications = source.used.into_inner();
    summary.finish(design);
    Ok(summary)
}
