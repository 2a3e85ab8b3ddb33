//! `handle_softirqs`: how long the receive softirq keeps a CPU, and the hand-over to ksoftirqd.

use super::{After, Scheduler, Task};
use crate::linux::{MAX_SOFTIRQ_RESTART, MAX_SOFTIRQ_TIME};
use crate::model::ids::CpuId;
use crate::model::outcome::Context;
use crate::scenario::costs::Op;
use crate::units::Time;

/// One call of `handle_softirqs`.
#[derive(Clone, Copy, Debug)]
struct Round {
    context: Context,
    start: Time,
    passes: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Softirq {
    pending: bool,
    round: Option<Round>,
    ksoftirqd_awake: bool,
}

impl Softirq {
    #[inline]
    pub(super) fn is_running(&self) -> bool {
        self.round.is_some()
    }

    #[inline]
    pub(super) fn is_pending(&self) -> bool {
        self.pending
    }
}

impl Scheduler {
    /// Marks the softirq as pending. It runs after the next interrupt, or when bottom halves come on.
    #[inline]
    pub fn raise_softirq(&mut self, cpu: CpuId) {
        self.cpus[cpu].softirq.pending = true;
    }

    #[inline]
    pub fn softirq_pending(&self) -> bool {
        self.cpus[self.cpu()].softirq.pending
    }

    /// The context of the softirq that is running on this CPU, if one is.
    #[inline]
    pub fn softirq_context(&self) -> Option<Context> {
        self.cpus[self.cpu()].softirq.round.map(|round| round.context)
    }

    /// Goes on with the softirq, or starts it in `context`. Returns whether a pass begins.
    #[inline]
    pub fn enter_softirq(&mut self, context: Context) -> bool {
        let running = self.softirq_context();
        self.enter(running.unwrap_or(context), "net_rx_action");
        if running.is_none() {
            self.start_pass(Round { context, start: self.now, passes: 0 });
        }
        running.is_none()
    }

    #[inline]
    fn start_pass(&mut self, round: Round) {
        self.charge(Op::SoftirqPass, 1);
        let softirq = &mut self.this_cpu().softirq;
        softirq.pending = false;
        softirq.round = Some(Round { passes: round.passes + 1, ..round });
    }

    /// After a pass: starts another, or ends the softirq and leaves what is pending to ksoftirqd.
    #[inline]
    pub fn restart_softirq(&mut self) -> bool {
        let now = self.now;
        let state = self.this_cpu();
        let Some(round) = state.softirq.round.take().filter(|_| state.softirq.pending) else {
            return false;
        };
        let goes_on = round.passes < MAX_SOFTIRQ_RESTART
            && now - round.start < MAX_SOFTIRQ_TIME
            && !state.need_resched(now);
        if goes_on {
            self.start_pass(round);
        } else if !std::mem::replace(&mut state.softirq.ksoftirqd_awake, true) {
            self.charge(Op::Wake, 1);
            self.wake(self.cpu(), Task::Ksoftirqd);
        }
        goes_on
    }

    /// The step of a ksoftirqd that finds nothing pending.
    pub fn park_ksoftirqd(&mut self) -> After {
        self.enter(Context::Ksoftirqd, "schedule");
        self.this_cpu().softirq.ksoftirqd_awake = false;
        After::Sleep
    }
}
