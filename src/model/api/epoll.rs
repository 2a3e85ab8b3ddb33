//! A worker's `epoll_wait`, level-triggered: the sockets that it reports, and its busy polling.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::Reader;
use crate::model::driver::{BusyPoll, Driver};
use crate::model::ids::{FlowId, PerFlow, QueueId, ThreadId};
use crate::model::memory::Memory;
use crate::model::sched::Scheduler;
use crate::model::stack::{Env, Socket, Stack};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::Time;

pub enum Next {
    Read(FlowId),
    /// The step went to busy polling.
    Polled,
    Sleep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Call {
    Outside,
    Entered,
    Polling {
        until: Time,
    },
    /// Its busy loop has ended.
    Polled,
}

#[derive(Clone, Debug)]
pub struct Epoll {
    thread: ThreadId,
    /// What the last call reported and the worker has yet to read.
    events: VecDeque<FlowId>,
    /// The socket that it took from there last, until that is watched again.
    serving: Option<FlowId>,
    call: Call,
    /// The queue of the last socket with data.
    napi_id: Option<QueueId>,
    poller: BusyPoll,
    busy_poll: Option<Time>,
    /// When connections have buffers to return.
    releases: BinaryHeap<Reverse<(Time, FlowId)>>,
}

impl Epoll {
    pub fn new(settings: &Settings, thread: ThreadId) -> Self {
        Self {
            thread,
            events: VecDeque::new(),
            serving: None,
            call: Call::Entered,
            napi_id: None,
            poller: BusyPoll::new(settings),
            busy_poll: settings.busy_polls().then_some(settings.app.busy_poll_usecs),
            releases: BinaryHeap::new(),
        }
    }

    /// Whether the worker cannot turn to anything else.
    #[inline]
    pub fn is_polling(&self) -> bool {
        matches!(self.call, Call::Polling { .. })
    }

    #[inline]
    pub fn next(&mut self, driver: &mut Driver, stack: &mut Stack, env: &mut Env<'_>) -> Next {
        if self.events.is_empty() && self.epoll_wait(driver, stack, env) {
            return Next::Polled;
        }
        self.serving = self.events.pop_front();
        self.serving.map_or(Next::Sleep, |flow| {
            env.sched.charge_from(Op::EpollEvent, 1, stack.sockets()[flow].route().distance);
            Next::Read(flow)
        })
    }

    /// Fills `events` if it can. Returns whether the step went to busy polling instead.
    fn epoll_wait(&mut self, driver: &mut Driver, stack: &mut Stack, env: &mut Env<'_>) -> bool {
        let (now, has_events) = (env.sched.now(), env.sched.has_ready(self.thread));
        if self.call == Call::Outside {
            env.sched.charge(Op::WaitCall, 1);
            self.call = Call::Entered;
        }
        match (self.call, self.napi_id.zip(self.busy_poll)) {
            (Call::Polling { .. }, _) if stack.flush_step(env.memory, env.sched) => {}
            (Call::Polling { until }, Some((queue, _))) if has_events || now >= until => {
                self.call = Call::Polled;
                driver.stop_busy_poll(queue, &mut self.poller, stack, env);
            }
            (Call::Polling { .. }, Some((queue, _))) if env.sched.should_yield() => {
                driver.stop_busy_poll(queue, &mut self.poller, stack, env);
            }
            (Call::Polling { until }, Some((queue, _))) => {
                driver.busy_poll(queue, &mut self.poller, until, stack, env);
            }
            (Call::Entered, Some((queue, time))) if !has_events => {
                self.call = Call::Polling { until: now + time };
                driver.busy_poll(queue, &mut self.poller, now + time, stack, env);
            }
            (Call::Polled, _) if stack.flush_step(env.memory, env.sched) => {}
            _ => {
                self.report(driver, stack, env);
                return false;
            }
        }
        true
    }

    /// Ends the call if there are events. Either way, interrupt suspension hears of it.
    fn report(&mut self, driver: &mut Driver, stack: &Stack, env: &mut Env<'_>) {
        env.sched.take_ready(self.thread, &mut self.events);
        let newest = self.events.back().map(|&flow| stack.sockets()[flow].route().queue);
        if let Some(queue) = newest.or(self.napi_id) {
            driver.suspend_irqs(queue, &self.poller, newest.is_some(), env);
        }
        (self.napi_id, self.call) =
            (newest, if newest.is_some() { Call::Outside } else { Call::Entered });
    }

    /// The worker turns away from a connection. One that still has data is reported again.
    #[inline]
    pub fn leave(
        &mut self,
        flow: FlowId,
        reader: &mut Reader,
        socket: &mut Socket,
        sched: &mut Scheduler,
    ) {
        if self.serving.take().is_some() && reader.failure().is_none() {
            match socket.front() {
                Some(_) => sched.data_ready(self.thread, flow),
                None => socket.set_sleeper(true),
            }
        }
        self.watch(flow, reader, sched.now());
    }

    #[inline]
    fn watch(&mut self, flow: FlowId, reader: &mut Reader, now: Time) {
        let time = reader.next_release(now);
        if time < reader.watched_at {
            reader.watched_at = time;
            self.releases.push(Reverse((time, flow)));
        }
    }

    #[inline]
    pub fn next_release(&self) -> Time {
        self.releases.peek().map_or(Time::NEVER, |Reverse((time, _))| *time)
    }

    /// A connection that has decided to return buffers now.
    #[inline]
    pub fn due_release(
        &mut self,
        readers: &mut PerFlow<Reader>,
        memory: &Memory,
        now: Time,
    ) -> Option<FlowId> {
        while self.next_release() <= now
            && let Some(Reverse((time, flow))) = self.releases.pop()
        {
            let reader = &mut readers[flow];
            if reader.watched_at == time {
                reader.watched_at = Time::NEVER;
                if reader.plan_release(memory, now) {
                    return Some(flow);
                }
                self.watch(flow, reader, now);
            }
        }
        None
    }
}
