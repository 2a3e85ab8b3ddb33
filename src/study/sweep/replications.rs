//! The single replications behind a saved sweep's means, by which runs are paired.

use std::collections::HashMap;
use std::path::Path;

use super::Sweep;
use super::folder::{JOURNAL, MANIFEST};
use super::journal::{self, Header, Identity};
use super::manifest::Manifest;
use super::saved::Saved;
use crate::study::judge::ROUNDING;
use crate::study::stats;

/// The most numbers that are kept in memory.
const NUMBERS_MAX: u64 = 4_000_000;

/// One point's replications.
pub struct Series {
    pub seed: u64,
    /// For each of `Saved::metrics`, the values in the order of the replications.
    pub values: Vec<Vec<f64>>,
}

fn folder(path: &Path) -> Option<&Path> {
    if path.is_dir() { Some(path) } else { path.parent() }
}

/// The sweep that left results with this many rows at `path`.
pub(super) fn origin(path: &Path, rows: usize) -> Option<Sweep> {
    let manifest = folder(path)?.join(MANIFEST);
    let stored = Manifest::read(&manifest).ok()?;
    let sweep = Sweep { shard: stored.shard, ..stored.sweep(&manifest).ok()? };
    (sweep.points().len() == rows).then_some(sweep)
}

/// One for each of `saved`'s points. `path` is what it was read from.
///
/// `None` unless a journal beside it gives the very means that `saved` has. The means serve without it.
pub fn read(path: &Path, saved: &Saved) -> Option<Vec<Series>> {
    let journal = folder(path)?.join(JOURNAL);
    let count = saved.points.iter().map(|point| point.replications).fold(0, u64::saturating_add);
    let fits = count <= NUMBERS_MAX / (saved.metrics.len() as u64 + 4);
    if !fits || !journal.is_file() || Header::read(&journal).ok()?.obsolete().is_some() {
        return None;
    }
    let sweep = origin(path, saved.points.len())?;

    let (mut places, mut all) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (at, (index, point)) in sweep.points().zip(&saved.points).enumerate() {
        let mut series = Series { seed: 0, values: Vec::new() };
        if let Ok(scenario) = sweep.scenario(index) {
            let identity = Identity::new(&scenario);
            for one in 0..point.replications {
                places.entry(identity.of(one)).or_default().push((at, one as usize));
            }
            series.seed = scenario.settings().run.seed;
            series.values = vec![vec![f64::NAN; point.replications as usize]; saved.metrics.len()];
        }
        all.push(series);
    }
    journal::records(&journal, |id, record| {
        for &(at, one) in places.get(&id).into_iter().flatten() {
            for (values, &metric) in all[at].values.iter_mut().zip(&saved.metrics) {
                values[one] = record.metrics[metric];
            }
        }
    })
    .ok()?;

    let mut pairs = all
        .iter()
        .zip(&saved.points)
        .flat_map(|(one, point)| one.values.iter().zip(&point.estimates));
    let agree = pairs.all(|(values, (mean, _))| {
        mean.is_infinite() || (stats::mean(values) - mean).abs() <= ROUNDING * mean.abs()
    });
    agree.then_some(all)
}
