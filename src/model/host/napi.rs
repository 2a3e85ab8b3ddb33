//! A queue's NAPI instance: its interrupt, its poll and its completion.

use super::Host;
use super::cpu::{After, Task};
use crate::model::outcome::Context;
use crate::scenario::costs::Op;
use crate::units::Time;

/// `gro_normal_batch`: GRO hands skbs to the stack once they add up to this many segments.
pub const DELIVERY_BATCH: u64 = 8;
/// No timer fires sooner than this after it is set.
const TIMER_MIN: Time = Time::from_micros(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Idle,
    /// The interrupt has fired and its CPU has yet to take it.
    Raised,
    /// Waiting for a poll, or taking packets in one.
    Scheduled,
    /// The poll has refilled the ring and is about to end.
    Ending,
}

#[derive(Clone, Debug)]
pub struct Napi {
    state: State,
    /// Packets in this poll, as they count against its weight.
    packets: u64,
    /// The earliest interrupt that moderation or deferral allows.
    unmasked_at: Time,
    /// When a timer polls without an interrupt.
    poll_at: Time,
    defers_left: u64,
    /// Whether its thread runs or waits for the CPU.
    thread_awake: bool,
}

impl Default for Napi {
    fn default() -> Self {
        Self {
            state: State::Idle,
            packets: 0,
            unmasked_at: Time::ZERO,
            poll_at: Time::NEVER,
            defers_left: 0,
            thread_awake: false,
        }
    }
}

impl Napi {
    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    /// Whether `list_owner` would be set, were it not threaded.
    #[inline]
    pub fn is_scheduled(&self) -> bool {
        matches!(self.state, State::Scheduled | State::Ending)
    }
}

impl Host<'_> {
    /// Sets an idle queue's timer for the first moment at which it may need a poll.
    #[inline]
    pub(super) fn watch_queue(&mut self, queue: usize) {
        let state = &self.queues[queue];
        if state.napi.state == State::Idle {
            let interrupt = state.ring.quiet_until(&self.geometry).max(state.napi.unmasked_at);
            self.timers
                .set(self.queue_timer(queue), interrupt.min(state.napi.poll_at).max(self.now));
        }
    }

    /// A ring that could not be filled may never get the packet that would prompt a poll.
    pub(super) fn retry_first_refill(&mut self, queue: usize) {
        if self.queues[queue].ring.starved {
            self.queues[queue].napi.poll_at = self.settings.driver.refill_retry;
            self.watch_queue(queue);
        }
    }

    pub(super) fn on_queue_timer(&mut self, queue: usize) {
        self.advance_ring(queue);
        let state = &mut self.queues[queue];
        let interrupts = !state.ring.completions.is_empty() && state.napi.unmasked_at <= self.now;
        if !interrupts && state.napi.poll_at > self.now {
            return self.watch_queue(queue);
        }
        state.interrupts += u64::from(interrupts);
        state.napi.state = State::Raised;
        let cpu = state.cpu;
        self.timers.set(self.queue_timer(queue), Time::NEVER);
        self.cpus[cpu].raised.push(queue);
        self.interrupt(cpu);
    }

    pub(super) fn napi_schedule(&mut self, cpu: usize, queue: usize) {
        self.queues[queue].napi.state = State::Scheduled;
        if self.settings.kernel.threaded_napi {
            if !std::mem::replace(&mut self.queues[queue].napi.thread_awake, true) {
                self.meter.charge(Op::Wake, 1);
                self.wake(cpu, Task::NapiThread(queue));
            }
        } else {
            let softirq = &mut self.cpus[cpu].softirq;
            softirq.poll_list.push_back(queue);
            softirq.pending |= !softirq.is_running();
        }
    }

    /// `napi_threaded_poll_loop`: polls, frees deferred skbs, and lets other tasks in between.
    pub(super) fn napi_thread_step(&mut self, cpu: usize, queue: usize) -> After {
        self.enter(Context::NapiThread, "napi_threaded_poll");
        if !self.flush_step(cpu) {
            if !self.queues[queue].napi.is_scheduled() {
                self.queues[queue].napi.thread_awake = false;
                return After::Sleep;
            }
            self.start_poll(cpu, queue);
        }
        After::Kernel
    }

    #[inline]
    pub(super) fn start_poll(&mut self, cpu: usize, queue: usize) {
        self.meter.charge(Op::Poll, 1);
        self.queues[queue].napi.packets = 0;
        self.cpus[cpu].polling = Some(queue);
        self.poll_step(cpu, queue);
    }

    /// Delivers what the step before built, and takes the next packets or ends the poll.
    #[inline]
    pub(super) fn poll_step(&mut self, cpu: usize, queue: usize) {
        self.enter(self.cpus[cpu].softirq.context().unwrap_or(Context::NapiThread), "napi_poll");
        let state = &self.queues[queue];
        if state.napi.state == State::Ending {
            return self.end_poll(cpu, queue);
        }
        let budget = self.settings.kernel.napi_weight.saturating_sub(state.napi.packets);
        if state.gro.ready_segments >= DELIVERY_BATCH {
            self.deliver(queue);
        }
        if budget > 0 && self.queues[queue].ring.completions.is_empty() {
            self.advance_ring(queue);
        }
        if budget > 0 && !self.queues[queue].ring.completions.is_empty() {
            self.queues[queue].napi.packets += self.receive_packets(queue, budget);
        } else {
            self.refill(queue);
            self.queues[queue].napi.state = State::Ending;
        }
    }

    /// The rest of `__napi_poll`, and `napi_complete_done` if the poll left some of its weight.
    fn end_poll(&mut self, cpu: usize, queue: usize) {
        self.ring_doorbell(queue);
        let kernel = &self.settings.kernel;
        let state = &mut self.queues[queue];
        let packets = state.napi.packets;
        let again = packets >= kernel.napi_weight;
        let has_timer = kernel.gro_flush_timeout > Time::ZERO;
        if packets > 0 {
            state.napi.defers_left = if has_timer { kernel.napi_defer_hard_irqs } else { 0 };
        }
        let defers = !again && state.napi.defers_left > 0;
        let sets_timer = defers || has_timer && packets > 0 && state.gro.holds_any();
        let keeps_fresh = if again { kernel.hz >= 1000 } else { sets_timer };
        state.gro.flush(keeps_fresh.then(|| Time(Time::from_secs(1).0 / kernel.hz)), self.now);
        self.deliver(queue);

        let state = &mut self.queues[queue];
        state.napi.state = if again { State::Scheduled } else { State::Idle };
        if !again {
            let timer = sets_timer.then_some(kernel.gro_flush_timeout.max(TIMER_MIN));
            let retry = state.ring.starved.then_some(self.settings.driver.refill_retry);
            state.napi.poll_at =
                timer.into_iter().chain(retry).min().map_or(Time::NEVER, |delay| self.now + delay);
            state.napi.defers_left -= u64::from(defers);
            state.napi.unmasked_at =
                if defers { Time::NEVER } else { state.moderation.rearm(self.now) };
            self.watch_queue(queue);
        }
        self.cpus[cpu].polling = None;
        if kernel.threaded_napi {
            self.cpus[cpu].softirq.take_deferred();
        } else {
            self.after_softirq_poll(cpu, queue, packets, again);
        }
    }
}
