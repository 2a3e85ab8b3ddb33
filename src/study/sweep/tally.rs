//! How a check or a baseline came out over all points.

use crate::study::judge::{Judge, Objection, Ruling};

/// How many of the points that missed are kept by name.
const NAMED_MAX: usize = 1000;

pub struct Tally {
    /// What was asked, in the user's words.
    pub name: String,
    pub covered: usize,
    pub missed: usize,
    /// The worst first.
    pub misses: Vec<Miss>,
    /// The points that may or may not have missed.
    pub undecided: usize,
    pub doubts: Vec<Miss>,
    judge: Judge,
    has_failed: bool,
}

pub struct Miss {
    pub point: usize,
    pub why: Objection,
}

impl Tally {
    pub(super) fn new(name: String, judge: Judge) -> Self {
        let (misses, doubts) = (Vec::new(), Vec::new());
        Self { name, covered: 0, missed: 0, misses, undecided: 0, doubts, judge, has_failed: false }
    }

    /// Counts a point that it covers.
    pub(super) fn count(&mut self, point: usize, ruling: Ruling) {
        self.covered += 1;
        self.has_failed |= !ruling.passes(self.judge);
        let (why, count, named) = match ruling {
            Ruling::Met => return,
            Ruling::Missed(why) => (why, &mut self.missed, &mut self.misses),
            Ruling::Open(why) => (why, &mut self.undecided, &mut self.doubts),
        };
        *count += 1;
        let place = named.partition_point(|other| other.why.shortfall >= why.shortfall);
        named.insert(place, Miss { point, why });
        named.truncate(NAMED_MAX);
    }

    /// As the exit code has it.
    pub fn passed(&self) -> bool {
        self.covered > 0 && !self.has_failed
    }

    pub fn is_inconclusive(&self) -> bool {
        self.missed == 0 && self.undecided > 0
    }
}
