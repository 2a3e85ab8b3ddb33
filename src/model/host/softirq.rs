//! The receive softirq: `handle_softirqs`, `net_rx_action` and the hand-over to ksoftirqd.

use std::collections::VecDeque;

use super::Host;
use super::cpu::{After, Task};
use super::recycle::SpentSkb;
use crate::model::outcome::Context;
use crate::scenario::costs::Op;
use crate::units::Time;

/// `MAX_SOFTIRQ_RESTART`.
const PASSES_MAX: u32 = 10;
/// `MAX_SOFTIRQ_TIME`.
const TIME_MAX: Time = Time::from_millis(2);
/// Deferred skbs freed in one step.
const FLUSH_STEP: usize = 4;

/// One call of `handle_softirqs`.
#[derive(Clone, Copy, Debug)]
struct Round {
    context: Context,
    start: Time,
    passes: u32,
    pass_start: Time,
    /// Packets left in this pass of `net_rx_action`.
    budget: u64,
    /// Whether the deferred skbs have been taken since the last poll.
    flushed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Softirq {
    pub pending: bool,
    pub poll_list: VecDeque<usize>,
    /// Skbs that other CPUs have handed back.
    pub deferred: Vec<SpentSkb>,
    /// Those of them that are being freed.
    pub flushing: Vec<SpentSkb>,
    round: Option<Round>,
    ksoftirqd_awake: bool,
}

impl Softirq {
    #[inline]
    pub fn is_running(&self) -> bool {
        self.round.is_some()
    }

    /// The context of the softirq that is running, if one is.
    #[inline]
    pub fn context(&self) -> Option<Context> {
        self.round.map(|round| round.context)
    }

    /// `skb_defer_free_flush` takes the whole list at once.
    #[inline]
    pub fn take_deferred(&mut self) {
        self.flushing.append(&mut self.deferred);
    }
}

impl Host<'_> {
    /// Does the softirq's next step, starting it in `context` if need be. False if it ended with none.
    #[inline]
    pub(super) fn softirq_step(&mut self, cpu: usize, context: Context) -> bool {
        let now = self.now;
        let running = self.cpus[cpu].softirq.round;
        let mut round = running.unwrap_or(Round {
            context,
            start: now,
            passes: 0,
            pass_start: now,
            budget: 0,
            flushed: false,
        });
        self.enter(round.context, "net_rx_action");
        if running.is_none() {
            self.start_pass(cpu, &mut round);
        }
        loop {
            let softirq = &mut self.cpus[cpu].softirq;
            if !std::mem::replace(&mut round.flushed, true) {
                softirq.take_deferred();
            }
            softirq.round = Some(round);
            if self.flush_step(cpu) {
                return true;
            }
            if let Some(queue) = self.cpus[cpu].softirq.poll_list.pop_front() {
                self.start_poll(cpu, queue);
                return true;
            }
            if !self.restart(cpu, &mut round) {
                return self.meter.spent() > Time::ZERO;
            }
        }
    }

    #[inline]
    fn start_pass(&mut self, cpu: usize, round: &mut Round) {
        self.meter.charge(Op::SoftirqPass, 1);
        self.cpus[cpu].softirq.pending = false;
        *round = Round {
            passes: round.passes + 1,
            pass_start: self.now,
            budget: self.settings.kernel.netdev_budget,
            flushed: false,
            ..*round
        };
    }

    /// After a pass: starts another, or ends the softirq and leaves what is pending to ksoftirqd.
    #[inline]
    fn restart(&mut self, cpu: usize, round: &mut Round) -> bool {
        let state = &mut self.cpus[cpu];
        if state.softirq.pending {
            if round.passes < PASSES_MAX
                && self.now - round.start < TIME_MAX
                && !state.need_resched(self.now)
            {
                self.start_pass(cpu, round);
                return true;
            }
            if !std::mem::replace(&mut state.softirq.ksoftirqd_awake, true) {
                self.meter.charge(Op::Wake, 1);
                self.wake(cpu, Task::Ksoftirqd);
            }
        }
        self.cpus[cpu].softirq.round = None;
        false
    }

    /// A poll in softirq has done `packets`, and wants another turn if `again`.
    #[inline]
    pub(super) fn after_softirq_poll(
        &mut self,
        cpu: usize,
        queue: usize,
        packets: u64,
        again: bool,
    ) {
        let softirq = &mut self.cpus[cpu].softirq;
        let Some(mut round) = softirq.round else { return };
        if again {
            softirq.poll_list.push_back(queue);
        }
        round.budget = round.budget.saturating_sub(packets);
        round.flushed = false;
        if round.budget == 0
            || self.now - round.pass_start >= self.settings.kernel.netdev_budget_usecs
        {
            self.counters.time_squeeze += 1;
            softirq.pending |= !softirq.poll_list.is_empty();
            if !self.restart(cpu, &mut round) {
                return;
            }
        }
        self.cpus[cpu].softirq.round = Some(round);
    }

    /// Frees some of the deferred skbs that were taken. False if none is left.
    #[inline]
    pub(super) fn flush_step(&mut self, cpu: usize) -> bool {
        let count = self.cpus[cpu].softirq.flushing.len().min(FLUSH_STEP);
        for _ in 0..count {
            if let Some(skb) = self.cpus[cpu].softirq.flushing.pop() {
                self.step.label = "skb_defer_free_flush";
                self.free_skb(skb);
            }
        }
        count > 0
    }

    pub(super) fn ksoftirqd_step(&mut self, cpu: usize) -> After {
        if self.cpus[cpu].softirq.pending {
            self.softirq_step(cpu, Context::Ksoftirqd);
            return After::User;
        }
        self.enter(Context::Ksoftirqd, "schedule");
        self.cpus[cpu].softirq.ksoftirqd_awake = false;
        After::Sleep
    }
}
