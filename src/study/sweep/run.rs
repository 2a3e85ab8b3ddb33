//! One pass over a sweep's points, in batches so that its memory does not grow with their number.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::folder::Folder;
use super::manifest::Manifest;
use super::point::Point;
use super::results::{self, Writer};
use super::source::Source;
use super::{Baseline, Design, Shard, Summary, Sweep, Verdict};
use crate::error::Result;
use crate::model::Metric;
use crate::scenario::choices::Pattern;
use crate::scenario::keys;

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

/// Points that differ only in their memory are often one run, so one thread takes them in turn,
/// unless that would leave others idle.
fn tasks(design: &Design, batch: &[usize]) -> Vec<Vec<usize>> {
    let memory = design.axes.iter().position(|axis| axis.keys == [keys::memory::size]);
    let mut kin: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &point in batch {
        let first =
            memory.filter(|_| design.sample.is_none()).map(|axis| design.moved(point, axis, 0));
        kin.entry(first.unwrap_or(point)).or_default().push(point);
    }
    match kin.len() >= 2 * rayon::current_num_threads() {
        true => kin.into_values().collect(),
        false => batch.iter().map(|&point| vec![point]).collect(),
    }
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
    let mut writer = Writer::create(&folder.out, &results::header(design))?;
    for batch in points.chunks((BATCH_PER_THREAD * rayon::current_num_threads()).min(BATCH_MAX)) {
        let evaluate = |index: usize| {
            let mut point = Box::new(Point::evaluate(sweep, index, &source, simulate)?);
            let rulings = baseline.map(|baseline| baseline.rule(design, &point, &source));
            let rulings = rulings.transpose()?.unwrap_or_default();
            let row = results::row(design, &point);
            // They may be many, and nothing else needs them.
            let replications = std::mem::take(&mut point.records).len();
            progress();
            Ok((row, point, replications, rulings))
        };
        let tasks = tasks(design, batch).into_par_iter().with_max_len(1);
        let mut finished = tasks
            .flat_map_iter(|task| task.into_iter().map(evaluate))
            .collect::<Result<Vec<_>>>()?;
        finished.sort_by_key(|(_, point, ..)| point.index);
        for (row, point, replications, rulings) in finished {
            writer.write(&row)?;
            summary.add(&point, replications);
            let (of_checks, of_baseline) = summary.verdicts.split_at_mut(checks.len());
            checks.iter().zip(of_checks).for_each(|(check, verdict)| check.judge(&point, verdict));
            of_baseline.iter_mut().zip(rulings).for_each(|(verdict, ruling)| verdict.count(ruling));
        }
    }
    folder.journal.sync()?;
    writer.finish(&folder.out)?;
    Manifest::new(sweep).write(&folder.out)?;
    summary.simulated = source.simulated.into_inner();
    summary.replications = source.used.into_inner();
    summary.finish(design);
    Ok(summary)
}
