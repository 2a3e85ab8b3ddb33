//! One pass over a sweep's points, in batches so that its memory does not grow with their number.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;

use super::folder::{Folder, RESULTS};
use super::manifest::{self, Manifest};
use super::point::Point;
use super::results::{self, Writer};
use super::source::Source;
use super::{Baseline, Design, Shard, Summary, Sweep, Tally};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::keys;
use crate::study::judge::{Allowance, Judge, Objection, Ruling};
use crate::study::lab::{self, Estimate};
use crate::study::uncertainty::{Cases, Detail};

/// Enough points that threads seldom wait at the end of a batch.
const BATCH_PER_THREAD: usize = 128;
const BATCH_MAX: usize = 4096;

/// What a sweep is held against, and what it shows.
pub struct Gates {
    pub baseline: Option<Baseline>,
    pub judge: Judge,
    /// Metrics to show beside throughput and those that are checked.
    pub metrics: Vec<Metric>,
}

/// For each check and then each tolerance, the ruling on a point that it covers.
pub(super) type Rulings = Vec<Option<Ruling>>;

impl Gates {
    /// Reads the baseline, and makes sure that it and every check can cover some point.
    pub fn open(
        sweep: &Sweep,
        baseline: Option<(&Path, &[Allowance])>,
        out: Option<&Path>,
        judge: Judge,
        metrics: Vec<Metric>,
    ) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().ok();
        let own = baseline.and_then(|(path, _)| real(path));
        let holds = |out: &Path| [real(out), real(&out.join(RESULTS))].contains(&own);
        if own.is_some() && out.is_some_and(holds) {
            return Err(Error::new(
                "the results would overwrite their baseline; give another --out",
            ));
        }
        let baseline =
            baseline.map(|(path, given)| Baseline::read(path, given, sweep)).transpose()?;
        sweep.validate(baseline.as_ref())?;
        Ok(Self { baseline, judge, metrics })
    }

    /// A summary with no points yet, which has room for the metrics that are `known`.
    pub(super) fn summary(&self, sweep: &Sweep, known: &[Metric]) -> Summary {
        // A shard may hold none of the points that a check covers, so checks wait for the merge.
        let checks = if sweep.shard == Shard::WHOLE { sweep.checks.as_slice() } else { &[] };
        let held = self.baseline.iter().flat_map(|baseline| &baseline.tolerances);
        let asked = ([Metric::Requests, Metric::LatencyP99, Metric::CpuPerRequest]
            .into_iter()
            .filter(|_| sweep.traffic()[1]))
        .chain([Metric::StepP50, Metric::StepP99].into_iter().filter(|_| sweep.traffic()[2]))
        .chain(self.metrics.iter().copied())
        .chain(checks.iter().flat_map(|check| check.expect.metrics()))
        .chain(held.map(|tolerance| tolerance.metric));
        let mut summary = Summary::new(sweep.points().len(), asked, known);
        summary.lead = match sweep.traffic() {
            [false, true, false] => &[Metric::LatencyP99, Metric::CpuPerRequest, Metric::Requests],
            [false, false, true] => &[Metric::StepP99, Metric::StepP50],
            _ => &[],
        };
        let names = checks
            .iter()
            .map(ToString::to_string)
            .chain(self.baseline.iter().flat_map(Baseline::names));
        summary.tallies.extend(names.map(|name| Tally::new(name, self.judge)));
        if let Some(baseline) = &self.baseline {
            summary.changes.clone_from(&baseline.changes);
            summary.warnings.extend(baseline.warnings.entries());
        }
        summary
    }

    /// A shard judges too, so that its journal has the runs which the merge will ask for.
    fn rule(&self, sweep: &Sweep, point: &Point, estimate: Option<Estimate>) -> Rulings {
        let judge = self.judge;
        let covers = Vec::from_iter(sweep.checks.iter().map(|check| check.covers(point)));
        let targets = sweep.checks.iter().zip(&covers).filter(|(_, covers)| **covers);
        let targets = Vec::from_iter(targets.map(|(check, _)| &check.expect));
        let trouble = (point.status, point.message.clone());
        let mut found = match (&estimate, point.limit()) {
            _ if targets.is_empty() => Vec::new(),
            (Some(own), Some(limit)) => {
                let cases = || Cases::run(own, Detail::Affordable, |_| false);
                judge.rule(&targets, &mut own.clone(), limit, cases)
            }
            _ => vec![Ruling::Missed(Objection::of(trouble.clone())); targets.len()],
        }
        .into_iter();
        let now = estimate.as_ref().map(|estimate| (judge, estimate)).ok_or(Some(&trouble));
        let held =
            self.baseline.iter().flat_map(|baseline| baseline.rule(&sweep.design, point, now));
        covers
            .iter()
            .map(|&covers| covers.then(|| found.next()).flatten())
            .chain(held.map(Some))
            .collect()
    }
}

/// Simulates what the folder lacks and writes `results.csv`. Without a folder it writes nothing.
///
/// `progress` is called as each point is done, and `take` gets the points in their order.
pub fn run(
    sweep: &Sweep,
    folder: Option<&Folder>,
    gates: &Gates,
    progress: &(dyn Fn() + Sync),
    take: &mut dyn FnMut(&Point),
) -> Result<Summary> {
    pass(sweep, folder, gates, false, progress, take)
}

/// Points that differ only in their memory are often one run, so one thread takes them in turn,
/// unless that would leave others idle.
pub(super) fn tasks(design: &Design, batch: &[usize]) -> Vec<Vec<usize>> {
    let memory = design.axes.iter().position(|axis| axis.keys == [keys::memory::size]);
    let mut kin: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &point in batch {
        let first =
            memory.filter(|_| design.sample.is_none()).map(|axis| design.moved(point, axis, 0));
        kin.entry(first.unwrap_or(point)).or_default().push(point);
    }
    match kin.len() >= 2 * lab::threads() {
        true => kin.into_values().collect(),
        false => batch.iter().map(|&point| vec![point]).collect(),
    }
}

/// If `is_stored`, the journal must have each point's own replications.
pub(super) fn pass(
    sweep: &Sweep,
    folder: Option<&Folder>,
    gates: &Gates,
    is_stored: bool,
    progress: &(dyn Fn() + Sync),
    take: &mut dyn FnMut(&Point),
) -> Result<Summary> {
    let (design, points) = (&sweep.design, Vec::from_iter(sweep.points()));
    let mut summary = gates.summary(sweep, Metric::ALL);
    summary.warnings.extend(folder.iter().flat_map(|folder| folder.warnings.entries()));

    let source = Source::new(folder, points.len());
    let writer = folder.map(|folder| Writer::create(&folder.out, &results::header(design)));
    let mut writer = writer.transpose()?;
    for batch in points.chunks((BATCH_PER_THREAD * lab::threads()).min(BATCH_MAX)) {
        let evaluate = |index: usize| {
            source.check()?;
            let (point, estimate) = Point::evaluate(sweep, index, &source, is_stored)?;
            let rulings = gates.rule(sweep, &point, estimate);
            progress();
            Ok((folder.map(|_| results::row(design, &point)), Box::new(point), rulings))
        };
        let finished =
            lab::each(tasks(design, batch), |task| Vec::from_iter(task.into_iter().map(evaluate)));
        let mut finished = finished.into_iter().flatten().collect::<Result<Vec<_>>>()?;
        finished.sort_by_key(|(_, point, _)| point.index);
        for (row, point, rulings) in finished {
            if let Some((writer, row)) = writer.as_mut().zip(row) {
                writer.write(&row)?;
            }
            take(&point);
            summary.add(&point, rulings);
        }
    }
    source.check()?;
    if let Some((folder, writer)) = folder.zip(writer) {
        folder.journal.sync()?;
        writer.finish(&folder.out)?;
        manifest::write(&folder.out, &Manifest::new(sweep))?;
    }
    summary.simulated = source.store.simulated.load(Ordering::Relaxed);
    summary.replications = source.store.used.load(Ordering::Relaxed);
    summary.finish(design);
    Ok(summary)
}
