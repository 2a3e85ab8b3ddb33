//! A thread's loop: wait, read, work, answer, and return what it no longer needs.

use std::ops::ControlFlow::{self, Break, Continue};

use super::epoll::{Epoll, Next};
use super::read::Read;
use super::{Reader, Receiver, Shared, Traits};
use crate::engine::Stream;
use crate::model::draw::Draw;
use crate::model::driver::Driver;
use crate::model::geometry::Geometry;
use crate::model::ids::{FlowId, PerFlow, ThreadId};
use crate::model::memory::Memory;
use crate::model::outcome::Context;
use crate::model::sched::{After, Call, Event, Postponed, Scheduler, Sleep, WORK_SLICE, time_of};
use crate::model::stack::{Env, Socket, Stack};
use crate::model::topology::ThreadPlace;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Hertz, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Asleep until data comes or until it can return buffers, or else about to read.
    Waiting,
    Paused,
    /// In a read, taking skbs from the receive queue.
    Reading,
    /// In a read, draining the backlog.
    Unlocking,
    /// With this much of its own work left, and then a response of this size.
    Working(Time, Option<Bytes>),
    /// With this much of a response left.
    Writing(Bytes),
    Releasing,
}

/// What follows the work on a read, or on a request.
const DONE: Phase = Phase::Working(Time::ZERO, None);

#[derive(Clone, Debug)]
pub struct Thread {
    id: ThreadId,
    /// Its connection or, with epoll, the one that it dealt with last.
    flow: Option<FlowId>,
    epoll: Option<Box<Epoll>>,
    phase: Phase,
    read: Read,
    /// `None` from the start of a pause until the thread has the CPU again.
    next_pause: Option<Time>,
    /// The end of a single pause that comes from outside.
    pub(super) paused_until: Time,
    postponed: Postponed,
    /// `None` unless there are requests.
    service: Option<(Draw, Stream)>,
    traits: Traits,
    tso_size: Bytes,
    clock: Hertz,
    work_per_byte: f64,
    pause: Time,
    pause_interval: Time,
}

impl Thread {
    pub(super) fn new(
        settings: &Settings,
        geometry: &Geometry,
        id: ThreadId,
        ThreadPlace { flow, serves, .. }: ThreadPlace,
        random: Stream,
        sched: &mut Scheduler,
    ) -> Self {
        let app = &settings.app;
        let traits = Receiver::traits(&app.api);
        let service = Draw::new(app.service_time.0, &app.service_distribution, app.service_sigma);
        sched.put_to_sleep(id, traits.sleep);
        Self {
            id,
            flow,
            epoll: flow.is_none().then(|| Box::new(Epoll::new(settings, id))),
            phase: Phase::Waiting,
            read: Read::default(),
            next_pause: Some(if app.pause > Time::ZERO { app.pause_interval } else { Time::NEVER }),
            paused_until: Time::ZERO,
            postponed: Postponed::default(),
            service: serves.then_some((service, random)),
            traits,
            tso_size: geometry.mss * geometry.gso_segments,
            clock: settings.host.clock,
            work_per_byte: app.work_per_byte,
            pause: app.pause,
            pause_interval: app.pause_interval,
        }
    }

    /// A long step, such as one that walks gen_pool, passes in slices with interrupts between them.
    #[inline]
    pub(super) fn step(
        &mut self,
        shared: &mut Shared,
        driver: &mut Driver,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> After {
        if self.postponed.left() > Time::ZERO {
            env.sched.resume(&mut self.postponed);
            return After::Kernel;
        }
        env.sched.enter(Context::App, "application");
        let after = loop {
            let next = match (self.phase, self.flow) {
                (Phase::Waiting | Phase::Paused, _) | (_, None) => {
                    self.find_work(&mut shared.readers, driver, stack, env)
                }
                (_, Some(flow)) => self.serve(flow, shared, stack, env),
            };
            match next {
                Continue(phase) => self.phase = phase,
                Break(after) => break after,
            }
        };
        env.sched.set_in_call(matches!(
            self.phase,
            Phase::Reading | Phase::Unlocking | Phase::Writing(_)
        ));
        if after == After::Kernel {
            self.postponed = env.sched.postpone_excess();
        }
        after
    }

    /// Starts a read or a release, or else busy polls or goes to sleep.
    #[inline]
    fn find_work(
        &mut self,
        readers: &mut PerFlow<Reader>,
        driver: &mut Driver,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> ControlFlow<After, Phase> {
        let now = env.sched.now();
        if let Some(epoll) = &mut self.epoll
            && let Some(flow) = self.flow.take()
        {
            epoll.leave(flow, &mut readers[flow], stack.socket_mut(flow), env.sched);
        }
        let is_polling = self.epoll.as_ref().is_some_and(|epoll| epoll.is_polling());
        if *self.next_pause.get_or_insert(now + self.pause_interval) <= now && !is_polling {
            (self.phase, self.next_pause) = (Phase::Paused, None);
            return self.sleep(Sleep::Paused, now + self.pause, env.sched);
        }
        if now < self.paused_until && !is_polling {
            self.phase = Phase::Paused;
            return self.sleep(Sleep::Paused, self.paused_until, env.sched);
        }
        self.phase = Phase::Waiting;
        let flow = match (&mut self.epoll, self.flow) {
            (Some(epoll), _) => {
                if !is_polling && let Some(flow) = epoll.due_release(readers, env.memory, now) {
                    self.flow = Some(flow);
                    return Continue(Phase::Releasing);
                }
                match epoll.next(driver, stack, env) {
                    Next::Read(flow) => flow,
                    Next::Polled => return Break(After::Kernel),
                    Next::Sleep => {
                        let until = epoll.next_release();
                        return self.sleep(self.traits.sleep, until, env.sched);
                    }
                }
            }
            (None, flow) => {
                let flow = flow.unwrap_or_default();
                let (reader, socket) = (&mut readers[flow], stack.socket_mut(flow));
                let has_failed = reader.failure().is_some();
                if has_failed || socket.front().is_none() {
                    reader.wait(env.sched);
                    socket.set_sleeper(!has_failed);
                    return self.sleep(self.traits.sleep, reader.next_release(now), env.sched);
                }
                flow
            }
        };
        (self.flow, self.read) = (Some(flow), readers[flow].start_read(env.sched));
        stack.socket_mut(flow).lock_sock();
        Continue(Phase::Reading)
    }

    #[inline]
    fn sleep(&self, sleep: Sleep, until: Time, sched: &mut Scheduler) -> ControlFlow<After, Phase> {
        sched.put_to_sleep(self.id, sleep);
        if until != Time::NEVER {
            sched.set_timer(Event::App(self.id), until);
        }
        Break(After::Sleep)
    }

    /// Goes on with a connection.
    #[inline]
    fn serve(
        &mut self,
        flow: FlowId,
        shared: &mut Shared,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> ControlFlow<After, Phase> {
        if self.phase == Phase::Reading {
            env.sched.set_call(Call::Read);
            if shared.read_step(flow, &mut self.read, self.traits, stack, env) {
                return Break(After::Kernel);
            }
        }
        let (reader, socket) = (&mut shared.readers[flow], stack.socket_mut(flow));
        let (phase, after) = match self.phase {
            Phase::Waiting | Phase::Paused => return Continue(Phase::Waiting),
            Phase::Reading => {
                socket.adjust_space(env.sched);
                socket.cleanup_rbuf(env);
                return Continue(Phase::Unlocking);
            }
            Phase::Unlocking => {
                env.sched.set_call(Call::Read);
                let is_free = socket.release_sock(env);
                let next =
                    if is_free { self.after_pass(reader, socket, env.sched) } else { self.phase };
                (next, After::Kernel)
            }
            DONE => return Continue(self.after_work(flow, reader, socket, env)),
            Phase::Working(Time::ZERO, Some(response)) => {
                env.sched.charge(Op::WriteCall, 1);
                return Continue(Phase::Writing(response));
            }
            Phase::Working(left, response) => {
                env.sched.work(left.min(WORK_SLICE));
                (Phase::Working(left.saturating_sub(WORK_SLICE), response), After::User)
            }
            Phase::Writing(left) => {
                env.sched.set_label("tcp_sendmsg");
                let is_last = left <= self.tso_size;
                socket.send_reply(left.min(self.tso_size), is_last, env);
                (if is_last { DONE } else { Phase::Writing(left - self.tso_size) }, After::Kernel)
            }
            Phase::Releasing => {
                let (is_done, after) = reader.release_step(env);
                (if is_done { Phase::Waiting } else { Phase::Releasing }, after)
            }
        };
        self.phase = phase;
        Break(after)
    }

    /// What follows a pass over the receive queue: another, or the work on what was read.
    #[inline]
    fn after_pass(
        &mut self,
        reader: &mut Reader,
        socket: &mut Socket,
        sched: &mut Scheduler,
    ) -> Phase {
        if reader.goes_on(&mut self.read, socket, sched) {
            socket.lock_sock();
            return Phase::Reading;
        }
        let cycles = self.read.bytes.0 as f64 * self.work_per_byte;
        Phase::Working(time_of(cycles * 1e12 / self.clock.0), None)
    }

    /// The next request that has been read whole, and after the last of them the release.
    #[inline]
    fn after_work(
        &mut self,
        flow: FlowId,
        reader: &mut Reader,
        socket: &Socket,
        env: &mut Env<'_>,
    ) -> Phase {
        if let Some((service, random)) = &mut self.service
            && let Some(response) = env.wire.take_request(flow, socket.stats().copied)
        {
            Phase::Working(service.time(random), Some(response))
        } else if reader.plan_release(env.memory, env.sched.now()) {
            Phase::Releasing
        } else {
            Phase::Waiting
        }
    }

    /// Ends a pause, or wakes the thread if it has buffers to return.
    pub(super) fn on_timer(
        &mut self,
        readers: &mut PerFlow<Reader>,
        stack: &mut Stack,
        memory: &Memory,
        sched: &mut Scheduler,
    ) {
        if !sched.is_asleep(self.id) {
            return;
        }
        let now = sched.now();
        if self.phase == Phase::Paused {
            self.phase = DONE;
            return sched.wake_thread(self.id);
        }
        let (due, next) = match (&mut self.epoll, self.flow) {
            (Some(epoll), _) => (epoll.due_release(readers, memory, now), epoll.next_release()),
            (None, flow) => {
                let due = flow.filter(|&flow| readers[flow].plan_release(memory, now));
                due.into_iter().for_each(|flow| stack.socket_mut(flow).set_sleeper(false));
                (due, flow.map_or(Time::NEVER, |flow| readers[flow].next_release(now)))
            }
        };
        if due.is_some() {
            (self.flow, self.phase) = (due, Phase::Releasing);
            sched.wake_thread(self.id);
        } else {
            sched.set_timer(Event::App(self.id), next);
        }
    }

    #[cfg(test)]
    pub(super) fn audit(&self, reader: &Reader, socket: &Socket, sched: &Scheduler) -> Time {
        let (id, is_paused) = (self.id, self.phase == Phase::Paused);
        if sched.is_asleep(id) {
            assert!(is_paused || self.phase == Phase::Waiting, "{id:?} is {:?}", self.phase);
            let may_read = !is_paused && reader.failure().is_none();
            assert!(!may_read || socket.front().is_none(), "{id:?} sleeps on data");
            let has_timer = sched.due(Event::App(id)).is_some();
            assert!(has_timer || !is_paused && !reader.will_release(), "{id:?} sleeps for good");
        }
        self.postponed.left()
    }
}
