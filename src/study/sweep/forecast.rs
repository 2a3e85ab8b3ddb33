//! How much work a sweep is, found without writing anything.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use super::folder::JOURNAL;
use super::journal::{self, Identity};
use super::point::Point;
use super::source::Appraisal;
use super::{Folder, Sweep, run};
use crate::error::Result;
use crate::model::Window;
use crate::scenario::Scenario;
use crate::study::lab::{self, Lab};
use crate::units::Time;

/// Points are timed for about this long, or for this share of the whole sweep if that is longer.
const TRIAL_SECONDS: f64 = 0.3;
const TRIAL_SHARE: f64 = 0.15;
const TRIAL_SECONDS_MAX: f64 = 10.0;
/// No longer run is made for an estimate, and no more replications of one point.
const RUN_MAX: Time = Time::from_secs(2);
const REPLICATIONS_TIMED: usize = 5;
/// Above this many points, the replications of a spread of them stand for all.
const COUNTED_MAX: usize = 20_000;

pub struct Forecast {
    pub points: usize,
    /// The least there will be, since a precision may call for more.
    pub replications: u64,
    /// Those of them that the folder has.
    pub stored: u64,
    /// Wall time for the rest, on `threads` threads.
    pub seconds: f64,
    pub threads: usize,
}

pub fn forecast(sweep: &Sweep, folder: &Path) -> Result<Forecast> {
    let journal = folder.join(JOURNAL);
    let reusable = journal.exists() && Folder::admits(folder, sweep).is_ok();
    let known = if reusable { journal::ids(&journal)? } else { HashSet::new() };
    let points: Vec<usize> = sweep.points().collect();

    let counted = spread(&points, points.len().min(COUNTED_MAX));
    let (replications, stored) = (counted.iter())
        .filter_map(|&point| sweep.scenario(point).ok())
        .map(|scenario| {
            let count = Point::replications_min(sweep, &scenario);
            let identity = reusable.then(|| Identity::new(&scenario));
            let has =
                |&replication: &u64| identity.iter().any(|it| known.contains(&it.of(replication)));
            (count, (0..count).filter(has).count() as u64)
        })
        .fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let scale = |count: u64| count * points.len() as u64 / counted.len().max(1) as u64;
    let (replications, stored) = (scale(replications), scale(stored));

    let (threads, left) = (lab::threads(), 1.0 - stored as f64 / replications.max(1) as f64);
    let seconds = lab::alone(|| time(sweep, &counted)) * points.len() as f64 * left;
    let side_by_side = (threads as u64).min(replications.max(1)) as f64;
    Ok(Forecast {
        points: points.len(),
        replications,
        stored,
        seconds: seconds / side_by_side,
        threads,
    })
}

/// So many of the items, from all over. Any start of them is spread too.
fn spread<T: Clone>(items: &[T], count: usize) -> Vec<T> {
    // Steps of the golden ratio keep in time with no axis, as even steps would.
    let place = |at: &usize| (*at as f64 * 0.618_033_988_749_895 + 0.5).fract();
    let mut order = Vec::from_iter(0..items.len());
    order.sort_by(|a, b| place(a).total_cmp(&place(b)));
    order.into_iter().take(count).map(|at| items[at].clone()).collect()
}

/// The seconds of one thread that a point takes. Points that share their runs are timed together.
fn time(sweep: &Sweep, points: &[usize]) -> f64 {
    let (tasks, lab, start) = (run::tasks(&sweep.design, points), Lab::default(), Instant::now());
    let (mut timed, mut seconds) = (0, 0.0);
    for task in spread(&tasks, tasks.len()) {
        for scenario in task.iter().filter_map(|&point| sweep.scenario(point).ok()) {
            let is_long = Window::first(scenario.settings()).end() > RUN_MAX;
            seconds +=
                if is_long { scaled(&scenario, &lab) } else { whole(sweep, &scenario, &lab) };
        }
        timed += task.len();
        let all = seconds * points.len() as f64 / timed as f64;
        if start.elapsed().as_secs_f64()
            > (TRIAL_SHARE * all).clamp(TRIAL_SECONDS, TRIAL_SECONDS_MAX)
        {
            break;
        }
    }
    seconds / timed.max(1) as f64
}

/// A point with its bottleneck and its range.
fn whole(sweep: &Sweep, scenario: &Scenario, lab: &Lab) -> f64 {
    let (start, count) = (Instant::now(), Point::replications_min(sweep, scenario) as usize);
    let estimate = lab.first(scenario, count.min(REPLICATIONS_TIMED));
    let rest = start.elapsed().as_secs_f64() * (count as f64 / estimate.count() as f64 - 1.0);
    std::hint::black_box(Appraisal::of(&estimate, sweep.has_ranges));
    start.elapsed().as_secs_f64() + rest
}

/// A run that is too long to wait for is timed by its start.
fn scaled(scenario: &Scenario, lab: &Lab) -> f64 {
    let (settings, start) = (scenario.settings(), Instant::now());
    let part = Window { warmup: Time::ZERO, duration: Time(RUN_MAX.0 / 10) };
    std::hint::black_box(lab.record(&part.imposed_on(settings), 0));
    let length = Window::first(settings).end().secs() * settings.run.replications as f64;
    start.elapsed().as_secs_f64() * length / part.duration.secs()
}
