//! How much work a sweep is, found without writing anything.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use rayon::prelude::*;

use super::folder::JOURNAL;
use super::journal::{self, Identity};
use super::point::Point;
use super::{Folder, Sweep};
use crate::error::Result;
use crate::model::{self, Probe, Window};
use crate::scenario::Scenario;
use crate::units::Time;

/// How many points are timed, and for how much simulated time at most.
const TRIALS: usize = 6;
const TRIAL_LENGTH: Time = Time::from_millis(30);
/// Above this many points, the replications of a spread of them stand for all.
const COUNTED_MAX: usize = 20_000;
/// About what a point takes with its range, over what its replications take.
const WITH_RANGES: f64 = 1.5;

pub struct Estimate {
    pub points: usize,
    /// The least there will be, since a precision may call for more.
    pub replications: u64,
    /// Those of them that the folder has.
    pub stored: u64,
    /// Wall time for the rest, on `threads` threads.
    pub seconds: f64,
    pub threads: usize,
}

pub fn estimate(sweep: &Sweep, folder: &Path) -> Result<Estimate> {
    let journal = folder.join(JOURNAL);
    let reusable = journal.exists() && Folder::admits(folder, sweep).is_ok();
    let known = if reusable { journal::ids(&journal)? } else { HashSet::new() };
    let points: Vec<usize> = sweep.points().collect();

    let counted = spread(&points, COUNTED_MAX);
    let (replications, stored) = (counted.par_iter())
        .filter_map(|&point| sweep.scenario(point).ok())
        .map(|scenario| {
            let count = Point::replications_min(sweep, &scenario);
            let identity = reusable.then(|| Identity::new(&scenario));
            let has =
                |&replication: &u64| identity.iter().any(|it| known.contains(&it.of(replication)));
            (count, (0..count).filter(has).count() as u64)
        })
        .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let scale = |count: u64| count * points.len() as u64 / counted.len().max(1) as u64;
    let (replications, stored) = (scale(replications), scale(stored));

    let trials = spread(&points, TRIALS).into_iter().filter_map(|point| sweep.scenario(point).ok());
    let each = crate::study::stats::mean(&trials.map(|one| time(&one)).collect::<Vec<_>>());
    let threads = rayon::current_num_threads();
    let further = if sweep.has_ranges { WITH_RANGES } else { 1.0 };
    let rounds = (replications - stored).div_ceil(threads as u64);
    Ok(Estimate {
        points: points.len(),
        replications,
        stored,
        seconds: each * further * rounds as f64,
        threads,
    })
}

/// At most `count` of the points, from all over the sweep.
fn spread(points: &[usize], count: usize) -> Vec<usize> {
    if points.len() <= count {
        return points.to_vec();
    }
    // Steps of the golden ratio keep in time with no axis, as even steps would.
    let share = |index: usize| (index as f64 * 0.618_033_988_749_895 + 0.5).fract();
    (0..count).map(|index| points[(share(index) * points.len() as f64) as usize]).collect()
}

/// The seconds that one replication takes, from a short one.
fn time(scenario: &Scenario) -> f64 {
    let length = Window::first(scenario.settings()).end();
    let trial = Window { warmup: Time::ZERO, duration: length.min(TRIAL_LENGTH) };
    let settings = trial.imposed_on(scenario.settings());
    let start = Instant::now();
    std::hint::black_box(model::run(&settings, 0, Probe::default()));
    start.elapsed().as_secs_f64() * length.secs() / settings.run.duration.secs()
}
