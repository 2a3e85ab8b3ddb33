//! From a recording's runs to one typical run for each trial and each distance between the cores.

use crate::error::{Error, Result};
use crate::machine::{Recording, Run};
use crate::study::stats::median;
use crate::units::PAGE_SIZE;

/// Round trips that differ by more than this factor are those of different pairs of cores.
pub const OTHER_CORES: f64 = 1.6;
/// Far more than the longest experiment has.
const RUNS_MAX: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Point {
    /// The repeat with the median time for a page.
    pub run: Run,
    pub round_trip: f64,
    pub repeats: usize,
}

impl Run {
    pub fn pages(&self) -> f64 {
        self.sample.receiver.bytes_read / PAGE_SIZE.0 as f64
    }

    /// The receiver's CPU seconds for each 4 KiB.
    pub fn time_per_page(&self) -> f64 {
        self.sample.receiver.cpu_time() / self.pages()
    }

    pub fn round_trip(&self) -> f64 {
        self.round_trips[0].midpoint(self.round_trips[1])
    }

    /// Whether traffic flowed throughout, between cores that stayed where they were.
    fn is_usable(&self) -> bool {
        let ends = [self.sample.receiver, self.sample.sender];
        let is_counted = ends.iter().all(|end| {
            end.all().all(|count| (0.0..1e15).contains(&count))
                && end.seconds.min(end.napi_time) > 1e-6
                && end.packets_in.min(end.skbs) >= 1.0
        });
        is_counted && self.pages() > 1e-3 && are_alike(self.round_trips[0], self.round_trips[1])
    }
}

fn are_alike(one: f64, other: f64) -> bool {
    one > 0.0 && (1.0 / OTHER_CORES..=OTHER_CORES).contains(&(one / other))
}

/// The points, and the median share by which two repeats of one differ.
pub fn points(recording: &Recording) -> Result<(Vec<Point>, f64)> {
    if recording.runs.len() > RUNS_MAX {
        return Err(Error::new(format!(
            "the recording has more runs than the limit of {RUNS_MAX}"
        )));
    }
    let mut all: Vec<Vec<Run>> = Vec::new();
    for run in recording.runs.iter().filter(|run| run.is_usable()) {
        let is_repeat = |first: &Run| {
            first.trial == run.trial && are_alike(first.round_trip(), run.round_trip())
        };
        match all.iter_mut().find(|runs| is_repeat(&runs[0])) {
            Some(runs) => runs.push(*run),
            None => all.push(vec![*run]),
        }
    }
    let neighbours = all.iter().flat_map(|runs| runs.windows(2));
    let differences =
        neighbours.map(|two| libm::log(two[0].time_per_page() / two[1].time_per_page()).abs());
    let noise = libm::expm1(median(&Vec::from_iter(differences)));
    let point = |mut runs: Vec<Run>| {
        runs.sort_by(|a, b| a.time_per_page().total_cmp(&b.time_per_page()));
        let round_trip = median(&Vec::from_iter(runs.iter().map(Run::round_trip)));
        // Of two in the middle the faster is taken, since a disturbance only ever slows a run.
        Point { run: runs[(runs.len() - 1) / 2], round_trip, repeats: runs.len() }
    };
    Ok((all.into_iter().map(point).collect(), noise))
}
