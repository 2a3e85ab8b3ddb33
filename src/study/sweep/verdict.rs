//! How a check or a baseline came out over all points.

use super::gate::Paired;
use super::point::{Point, Status};
use crate::model::{Bottleneck, Metric};

/// How many of the points that missed are kept by name.
const NAMED_MAX: usize = 1000;

pub struct Verdict {
    /// What was asked, in the user's words.
    pub name: String,
    pub covered: usize,
    pub missed: usize,
    /// The worst first.
    pub misses: Vec<Miss>,
    /// The points that may or may not have missed.
    pub undecided: usize,
    pub doubts: Vec<Miss>,
    /// Whether those fail it.
    is_strict: bool,
}

/// How one point came out.
pub enum Ruling {
    Passed,
    Missed(Miss),
    Undecided(Miss),
}

pub struct Miss {
    pub point: usize,
    pub status: Status,
    pub bottleneck: Option<Bottleneck>,
    /// Why it stalled or is invalid.
    pub message: String,
    /// The metrics in question, each with its mean and half-width.
    pub found: Vec<(Metric, (f64, f64))>,
    /// The baseline's mean and half-width of the one metric in question.
    pub before: Option<(f64, f64)>,
    /// The change that pairs of replications show, if they were needed.
    pub paired: Option<Paired>,
    severity: f64,
}

impl Miss {
    /// `shortfall` orders the misses. A point that did not run is worse than any other.
    pub(super) fn new(point: &Point, metrics: &[Metric], shortfall: f64) -> Self {
        let found =
            metrics.iter().map(|&metric| (metric, (point.means[metric], point.ci95[metric])));
        Self {
            point: point.index,
            status: point.status(),
            bottleneck: point.bottleneck,
            message: point.message.clone(),
            found: found.collect(),
            before: None,
            paired: None,
            severity: if point.status() == Status::Ok { shortfall } else { f64::MAX },
        }
    }
}

impl Verdict {
    pub(super) fn new(name: String, is_strict: bool) -> Self {
        let (misses, doubts) = (Vec::new(), Vec::new());
        Self { name, covered: 0, missed: 0, misses, undecided: 0, doubts, is_strict }
    }

    /// Counts a point that it covers.
    pub(super) fn count(&mut self, ruling: Ruling) {
        self.covered += 1;
        let (miss, count, named) = match ruling {
            Ruling::Passed => return,
            Ruling::Missed(miss) => (miss, &mut self.missed, &mut self.misses),
            Ruling::Undecided(miss) => (miss, &mut self.undecided, &mut self.doubts),
        };
        *count += 1;
        named.insert(named.partition_point(|other| other.severity >= miss.severity), miss);
        named.truncate(NAMED_MAX);
    }

    /// As the exit code has it.
    pub fn passed(&self) -> bool {
        self.covered > 0 && self.missed == 0 && !(self.is_strict && self.undecided > 0)
    }

    pub fn is_inconclusive(&self) -> bool {
        self.missed == 0 && self.undecided > 0
    }
}
