//! EEVDF between a core's NAPI threads and its other tasks.
//!
//! A task that wakes takes the CPU at once only if it is owed time. Otherwise it waits for the end of
//! the other's slice, which is long enough for a ring to overflow.

use super::Task;
use crate::units::Time;

#[derive(Clone, Debug)]
pub(super) struct Fairness {
    /// Picoseconds that NAPI is owed, or with a minus sign owes.
    lag: i64,
    lag_max: i64,
    updated_at: Time,
    /// `sched_delayed`: the side that sleeps was in debt, and so still counts as waiting.
    is_delayed: bool,
    /// Whether a woken task is to have the CPU at the next chance.
    preempts: bool,
}

fn is_napi(task: &Task) -> bool {
    matches!(task, Task::NapiThread(_))
}

impl Fairness {
    pub fn new(slice: Time) -> Self {
        let lag_max = 2 * slice.0 as i64;
        Self { lag: 0, lag_max, updated_at: Time::ZERO, is_delayed: false, preempts: false }
    }

    fn is_owed(&self, task: &Task) -> bool {
        if is_napi(task) { self.lag > 0 } else { self.lag < 0 }
    }

    /// Books the time for which `current` has run, while others may have been `waiting`.
    pub fn update<'a>(
        &mut self,
        current: Option<Task>,
        mut waiting: impl Iterator<Item = &'a Task>,
        now: Time,
    ) {
        let ran = (now - std::mem::replace(&mut self.updated_at, now)).0 as i64;
        let Some(current) = current else { return };
        if self.is_delayed || waiting.any(|other| is_napi(other) != is_napi(&current)) {
            // `rq_clock_skip_update`: from a wake-up that preempts, the time counts for the woken task.
            let lag = self.lag + if is_napi(&current) != self.preempts { -ran } else { ran };
            self.lag = lag.clamp(-self.lag_max, self.lag_max);
        }
    }

    pub fn on_wake(&mut self, task: Task, current: Option<Task>) {
        self.is_delayed = false;
        self.preempts |=
            self.is_owed(&task) && current.is_some_and(|other| is_napi(&other) != is_napi(&task));
    }

    pub fn on_sleep(&mut self, task: Task, others_wait: bool) {
        self.is_delayed = others_wait && !self.is_owed(&task);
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
