//! The NIC and its driver: each queue's ring, refill and NAPI instance.

mod busy_poll;
mod moderation;
mod napi;
mod nic;
mod queue;
mod refill;
mod softnet;
#[cfg(test)]
mod tests;

pub use busy_poll::BusyPoll;
pub use queue::{QueueStats, RxQueue};

use super::Seed;
use super::geometry::Geometry;
use super::ids::{PerCpu, PerQueue, QueueId};
use super::outcome::Context;
use super::sched::{After, Scheduler, Task};
use super::stack::{Env, Stack};
use super::topology::Topology;
use super::wire::Wire;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::Time;
use queue::Polled;
use softnet::Softnet;

#[derive(Clone, Debug)]
pub struct Driver {
    queues: PerQueue<RxQueue>,
    softnet: PerCpu<Softnet>,
    threaded: bool,
    is_veth: bool,
}

impl Driver {
    /// Fills the rings one queue after another, as bringing the interface up does. It takes no time.
    pub fn open(
        settings: &Settings,
        geometry: &Geometry,
        topology: &Topology,
        seed: Seed,
        env: &mut Env<'_>,
    ) -> Self {
        let mut queues = topology
            .napi_cpus
            .map(|id, &cpu| RxQueue::open(settings, geometry, id, cpu, seed, env));
        if settings.pool.starts_full {
            queues.ids().for_each(|queue| env.memory.fill_pool(queue, env.sched));
        }
        if !queues.iter().any(|queue| queue.refill().has_failed()) {
            queues.iter_mut().for_each(|queue| queue.start(env));
        }
        env.sched.forget_charges();
        Self {
            queues,
            softnet: topology.cores.map(|_, _| Softnet::new(settings)),
            threaded: settings.kernel.threaded_napi,
            is_veth: geometry.is_veth,
        }
    }

    pub fn queues(&self) -> &PerQueue<RxQueue> {
        &self.queues
    }

    /// Softirq passes that ran out of budget.
    pub fn time_squeeze(&self) -> u64 {
        self.softnet.iter().map(Softnet::time_squeeze).sum()
    }

    /// Lets the NIC receive all that has reached the queue by `now`.
    pub fn advance(&mut self, queue: QueueId, now: Time, wire: &mut Wire) {
        self.queues[queue].advance(now, wire);
    }

    #[inline(never)]
    pub fn watch(&mut self, queue: QueueId, wire: &Wire, sched: &mut Scheduler) {
        self.queues[queue].watch(wire, sched);
    }

    pub fn on_timer(&mut self, queue: QueueId, wire: &mut Wire, sched: &mut Scheduler) {
        if let Some(cpu) = self.queues[queue].on_timer(wire, sched) {
            self.softnet[cpu].raise(queue);
            sched.interrupt(cpu);
        }
    }

    /// `napi_schedule` for each queue that has interrupted this CPU.
    #[inline]
    pub fn on_interrupt(&mut self, env: &mut Env<'_>) {
        let cpu = env.sched.cpu();
        let softnet = &mut self.softnet[cpu];
        env.sched.charge(Op::Interrupt, softnet.raised().max(1) as u64);
        while let Some(queue) = softnet.take_raised() {
            let napi = self.queues[queue].napi_mut();
            napi.schedule();
            if !self.threaded {
                softnet.add(queue);
                env.memory.set_list_owner(queue, Some(cpu));
                if env.sched.softirq_context().is_none() {
                    env.sched.raise_softirq(cpu);
                }
            } else if napi.wake_thread() {
                napi.note_disturbance(self.is_veth && !env.sched.follows_idle());
                env.sched.charge(Op::Wake, 1);
                env.sched.wake(cpu, Task::NapiThread(queue));
            }
        }
    }

    /// Does the softirq's next step, starting it in `context` if need be. False if it ended with none.
    #[inline]
    pub fn net_rx_action(
        &mut self,
        context: Context,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> bool {
        let cpu = env.sched.cpu();
        let softnet = &mut self.softnet[cpu];
        softnet.enter(context, env.sched);
        loop {
            if softnet.take_flush() {
                stack.take_deferred(cpu);
            }
            if stack.flush_step(env.memory, env.sched) {
                return true;
            }
            if let Some(queue) = softnet.next_poll() {
                self.start_poll(queue, stack, env);
                return true;
            }
            if !softnet.restart(env.sched) {
                return env.sched.has_work();
            }
        }
    }

    /// `napi_threaded_poll_loop`: polls, frees deferred skbs, and lets other tasks in between.
    pub fn napi_thread_step(
        &mut self,
        queue: QueueId,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> After {
        env.sched.enter(Context::NapiThread, "napi_threaded_poll");
        if !stack.flush_step(env.memory, env.sched) {
            if self.queues[queue].napi_mut().park_thread() {
                return After::Sleep;
            }
            if self.queues[queue].napi_mut().note_disturbance(false) {
                env.sched.charge_from(Op::VethTurn, 1, 1);
                env.sched.set_in_call(true);
                return After::Kernel;
            }
            self.start_poll(queue, stack, env);
        }
        After::Kernel
    }

    #[inline]
    fn start_poll(&mut self, queue: QueueId, stack: &mut Stack, env: &mut Env<'_>) {
        env.sched.charge(Op::Poll, 1);
        let completed = env.wire.complete_tx(queue, env.sched.now());
        if completed > 0 {
            env.sched.charge(Op::TxComplete, completed);
        }
        env.memory.set_poller(queue, env.sched.cpu());
        env.sched.set_polling(Some(queue));
        self.poll_step(queue, stack, env);
    }

    #[inline]
    pub fn poll_step(&mut self, queue: QueueId, stack: &mut Stack, env: &mut Env<'_>) {
        let is_busy = self.queues[queue].napi_mut().is_busy_polled();
        let task = if is_busy { Context::App } else { Context::NapiThread };
        env.sched.enter(env.sched.softirq_context().unwrap_or(task), "napi_poll");
        let Some(Polled { packets, again }) = self.queues[queue].poll_step(stack, env) else {
            return;
        };
        env.sched.set_polling(None);
        let cpu = env.sched.cpu();
        if self.threaded || is_busy {
            // A NAPI thread gives way only between two polls.
            env.sched.set_in_call(!again && !is_busy);
            stack.take_deferred(cpu);
        } else {
            self.softnet[cpu].after_poll(packets, again.then_some(queue), env.sched);
        }
    }

    /// No queue or poll list sleeps on work, and each ring's space adds up.
    #[cfg(test)]
    pub fn audit(&self, stack: &Stack, wire: &Wire, sched: &Scheduler) {
        self.queues.iter().for_each(|queue| queue.audit(stack, wire, sched));
        for (cpu, _) in self.softnet.entries().filter(|(_, softnet)| softnet.has_polls()) {
            let will_run = sched.due(super::sched::Event::Cpu(cpu)).is_some();
            assert!(will_run || sched.running(cpu).is_some(), "{cpu:?} sleeps on a poll");
        }
    }
}
