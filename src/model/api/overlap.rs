//! A read takes a reference to each frag, and misses on the count if another CPU received it.
//!
//! The CPU starts on the next frag's miss while it waits for this one, unless the instructions
//! between the two outgrow its window. The kernel's own loop fits, and work that `[extra]` adds does not.

use super::read::Piece;
use crate::model::memory::Memory;
use crate::model::sched::Scheduler;
use crate::scenario::Settings;
use crate::scenario::costs::Op;

/// The extra cycles from which no miss overlaps. On the live bench, the least that were tried did that.
const WORK_MAX: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    /// The share of misses that are left alone.
    lost: f64,
    alone: Op,
}

impl Overlap {
    pub fn new(settings: &Settings, frag: Op, alone: Op) -> Self {
        Self { lost: (settings.extra_cycles(frag).0 / WORK_MAX).min(1.0), alone }
    }

    /// Charges for the misses that nothing hides. A prefetcher hides those of pages in order.
    #[inline]
    pub fn charge(self, piece: &Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        if self.lost > 0.0 && piece.route.distance > 0 {
            let frags = memory.scattered(piece.route.queue, piece.frags) as f64 * self.lost;
            sched.charge_from(self.alone, frags.round() as u64, piece.route.distance);
        }
    }
}
