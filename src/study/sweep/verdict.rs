//! How a check or a baseline came out over all points.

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
            severity: if point.status() == Status::Ok { shortfall } else { f64::MAX },
        }
    }
}

impl Verdict {
    pub(super) fn new(name: String) -> Self {
        Self { name, covered: 0, missed: 0, misses: Vec::new() }
    }

    /// Counts a point that it covers.
    pub(super) fn count(&mut self, miss: Option<Miss>) {
        self.covered += 1;
        let Some(miss) = miss else { return };
        self.missed += 1;
        let place = self.misses.partition_point(|other| other.severity >= miss.severity);
        self.misses.insert(place, miss);
        self.misses.truncate(NAMED_MAX);
    }

    pub fn passed(&self) -> bool {
        self.covered > 0 && self.missed == 0
    }
}
