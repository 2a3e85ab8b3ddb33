//! EEVDF between a core's NAPI threads and its other tasks.
//!
//! A task that wakes takes the CPU at once only if it is owed time. Otherwise it waits for the end of
//! the other's slice, which is long enough for a ring to overflow.

use crate::units::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Napi,
    Others,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Napi { Self::Others } else { Self::Napi }
    }
}

#[derive(Clone, Debug)]
pub struct Fairness {
    /// Picoseconds that NAPI is owed, or with a minus sign owes.
    lag: i64,
    lag_max: i64,
    updated_at: Time,
    /// `sched_delayed`: the side that sleeps was in debt, and so still counts as waiting.
    is_delayed: bool,
    /// Whether a woken task is to have the CPU at the next chance.
    preempts: bool,
}

impl Fairness {
    pub fn new(slice: Time) -> Self {
        let lag_max = 2 * slice.0 as i64;
        Self { lag: 0, lag_max, updated_at: Time::ZERO, is_delayed: false, preempts: false }
    }

    fn is_owed(&self, side: Side) -> bool {
        if side == Side::Napi { self.lag > 0 } else { self.lag < 0 }
    }

    /// Books the time for which `current` has run.
    pub fn update(&mut self, current: Option<Side>, other_waits: bool, now: Time) {
        let ran = now.saturating_sub(self.updated_at).0 as i64;
        self.updated_at = self.updated_at.max(now);
        if let Some(current) = current.filter(|_| self.is_delayed || other_waits) {
            // `rq_clock_skip_update`: from a wake-up that preempts, the time counts for the woken task.
            let lag = self.lag + if (current == Side::Napi) != self.preempts { -ran } else { ran };
            self.lag = lag.clamp(-self.lag_max, self.lag_max);
        }
    }

    pub fn on_wake(&mut self, side: Side, current: Option<Side>) {
        self.is_delayed = false;
        self.preempts |= self.is_owed(side) && current == Some(side.other());
    }

    pub fn on_sleep(&mut self, side: Side, others_wait: bool) {
        self.is_delayed = others_wait && !self.is_owed(side);
        self.preempts = false;
    }

    /// A delayed task leaves the run queue when it would have been picked.
    pub fn on_new_slice(&mut self) {
        self.is_delayed = false;
    }

    pub fn take_preemption(&mut self) -> bool {
        std::mem::take(&mut self.preempts)
    }
}
