//! `napi_busy_loop`: a thread that waits in epoll polls the queue itself.

use super::Driver;
use crate::model::ids::QueueId;
use crate::model::sched::Event;
use crate::model::stack::{Env, Stack};
use crate::scenario::Settings;
use crate::units::Time;

/// Empty polls pass in stretches of at most this, after which the thread looks at its list again.
const SPIN_MAX: Time = Time::from_micros(2);
/// How often it tries for a queue that someone else polls.
const CLAIM_RETRY: Time = Time::from_nanos(500);

/// One thread's busy polling.
#[derive(Clone, Debug)]
pub struct BusyPoll {
    owns: bool,
    /// Whether its last step was an empty stretch.
    has_spun: bool,
    budget: u64,
    prefers: bool,
    gro_flush_timeout: Time,
    irq_suspend_timeout: Time,
    spin_max: Time,
}

impl BusyPoll {
    pub fn new(Settings { link, app, kernel, .. }: &Settings) -> Self {
        Self {
            owns: false,
            has_spun: false,
            budget: app.busy_poll_budget,
            prefers: app.prefer_busy_poll,
            gro_flush_timeout: kernel.gro_flush_timeout,
            irq_suspend_timeout: kernel.irq_suspend_timeout,
            // What is sent from now on cannot arrive within a round trip.
            spin_max: SPIN_MAX.min(link.rtt),
        }
    }
}

impl Driver {
    /// One turn of the loop: a poll, or as many empty ones as there would be, up to `until`.
    pub fn busy_poll(
        &mut self,
        id: QueueId,
        poller: &mut BusyPoll,
        until: Time,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) {
        let (queue, now) = (&mut self.queues[id], env.sched.now());
        let has_spun = std::mem::take(&mut poller.has_spun);
        if poller.owns {
            let next = queue.next_work(now, env.wire).min(until).min(now + poller.spin_max);
            if next > now && !(has_spun && queue.is_starved()) {
                poller.has_spun = true;
                return env.sched.busy_loop(next - now);
            }
        } else if queue.napi_mut().claim(poller.budget, poller.prefers) {
            poller.owns = true;
            env.sched.set_timer(Event::Queue(id), Time::NEVER);
            env.sched.set_preemption(false);
        } else {
            return env.sched.busy_loop(CLAIM_RETRY.min(until.saturating_sub(now)));
        }
        self.start_poll(id, stack, env);
    }

    /// Hands the queue back to its timer or its interrupt.
    pub fn stop_busy_poll(
        &mut self,
        id: QueueId,
        poller: &mut BusyPoll,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) {
        if !std::mem::take(&mut poller.owns) {
            return;
        }
        env.sched.set_preemption(true);
        match self.queues[id].napi_mut().stop_busy_poll(poller.prefers, env.sched.now()) {
            None => self.start_poll(id, stack, env),
            Some(cutoff) => {
                stack.gro_flush(id, cutoff);
                stack.deliver(id, env);
                self.queues[id].set_napi_timer(poller.gro_flush_timeout, env);
            }
        }
    }

    /// `napi_suspend_irqs` if epoll has found events, and else `napi_resume_irqs`.
    #[inline]
    pub fn suspend_irqs(
        &mut self,
        id: QueueId,
        poller: &BusyPoll,
        has_events: bool,
        env: &mut Env<'_>,
    ) {
        if poller.irq_suspend_timeout > Time::ZERO {
            let delay = if has_events { poller.irq_suspend_timeout } else { Time::ZERO };
            self.queues[id].set_napi_timer(delay, env);
        }
    }
}
