//! A read takes a reference to each frag, and misses on the count if another CPU received it.
//!
//! The CPU starts on the next frag's miss while it waits for this one, unless the instructions
//! between the two outgrow its window. The kernel's own loop fits, and work that `[extra]` adds does not.
//! Pages in order save a miss only where they share a cache line.

use super::read::Piece;
use crate::model::memory::Memory;
use crate::model::sched::Scheduler;
use crate::scenario::Settings;
use crate::scenario::costs::Op;

/// The extra cycles from which no miss overlaps. On the live bench, the least that were tried did that.
const WORK_MAX: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub struct Misses {
    frag: Op,
    /// What a miss costs on top if it overlaps with no other, and the share of misses that do not.
    alone: Option<(Op, f64)>,
    /// The share of a line that a page has in common with its neighbour in memory.
    shared: f64,
}

impl Misses {
    pub fn new(settings: &Settings, frag: Op, alone: Option<Op>) -> Self {
        let share = (settings.extra_cycles(frag).0 / WORK_MAX).min(1.0);
        let alone = alone.filter(|_| share > 0.0).map(|op| (op, share));
        Self { frag, alone, shared: 1.0 - settings.linux().net_iov_lines }
    }

    #[inline]
    pub fn charge(self, piece: &Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        sched.charge(self.frag, piece.frags);
        let distance = piece.route.distance;
        if distance == 0 {
            return;
        }
        let in_order = piece.frags - memory.scattered(piece.route.queue, piece.frags);
        let saved = if in_order == 0 { 0 } else { (in_order as f64 * self.shared + 0.5) as u64 };
        let lines = piece.frags - saved;
        sched.surcharge(self.frag, lines * u64::from(distance));
        if let Some((op, share)) = self.alone {
            sched.charge_from(op, (lines as f64 * share + 0.5) as u64, distance);
        }
    }
}
