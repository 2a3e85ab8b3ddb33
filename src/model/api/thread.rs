//! An application's loop: wait, read, work, and return what it no longer needs.

use super::holdings::Holdings;
use super::read::Read;
use super::{Latency, Receive, Receiver, Traits, dispatch};
use crate::model::counters::counters;
use crate::model::ids::FlowId;
use crate::model::memory::{Memory, ShareId};
use crate::model::outcome::Context;
use crate::model::sched::{After, Call, Event, Postponed, Scheduler, Sleep, WORK_SLICE, time_of};
use crate::model::stack::{Env, Socket, SpentSkb, Stack};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Hertz, Time};

/// The golden ratio in 16 bits, whose multiples spread evenly.
const SPREAD: u16 = 40503;

counters! {
    #[derive(Copy, Default)]
    AppStats {
        read_calls: u64,
        read_frags: u64,
        cq_full: u64,
        enospc: u64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Asleep until data comes or until it can return buffers, or else about to read.
    Polling,
    Paused,
    /// In a read, taking skbs from the receive queue.
    Reading,
    /// In a read, draining the backlog.
    Unlocking,
    /// With this much of its own work left.
    Working(Time),
    Releasing,
}

#[derive(Clone, Debug)]
pub struct Thread {
    flow: FlowId,
    receiver: Receiver,
    phase: Phase,
    read: Read,
    /// The references of the first skb in the receive queue, once some of it is lent.
    share: Option<ShareId>,
    /// Where in an skb the next latency sample is taken.
    sample_at: u16,
    last_read: Time,
    /// `None` from the start of a pause until the thread has the CPU again.
    next_pause: Option<Time>,
    postponed: Postponed,
    stats: AppStats,
    traits: Traits,
    mss: Bytes,
    clock: Hertz,
    work_per_byte: f64,
    pause: Time,
    pause_interval: Time,
}

impl Thread {
    pub(super) fn new(
        settings: &Settings,
        flow: FlowId,
        receiver: Receiver,
        socket: &mut Socket,
        sched: &mut Scheduler,
    ) -> Self {
        let app = &settings.app;
        let traits = Receiver::traits(&app.api);
        socket.set_sleeper(true);
        sched.put_to_sleep(flow, traits.sleep);
        Self {
            flow,
            receiver,
            phase: Phase::Polling,
            read: Read::default(),
            share: None,
            sample_at: 0,
            last_read: Time::ZERO,
            next_pause: Some(if app.pause > Time::ZERO { app.pause_interval } else { Time::NEVER }),
            postponed: Postponed::default(),
            stats: AppStats::default(),
            traits,
            mss: settings.mss(),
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
        latency: &mut Latency,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> After {
        if self.postponed.left() > Time::ZERO {
            env.sched.resume(&mut self.postponed);
            return After::Kernel;
        }
        env.sched.enter(Context::App, "application");
        let after = self.next_action(latency, stack, env);
        if after == After::Kernel {
            self.postponed = env.sched.postpone_excess();
        }
        after
    }

    #[inline]
    fn next_action(
        &mut self,
        latency: &mut Latency,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> After {
        loop {
            self.phase = match self.phase {
                Phase::Polling | Phase::Paused => {
                    if self.falls_asleep(stack.socket_mut(self.flow), env.sched) {
                        return After::Sleep;
                    }
                    self.read = dispatch!(&mut self.receiver, start_read(env.sched));
                    self.stats.read_calls += 1;
                    stack.socket_mut(self.flow).lock_sock();
                    Phase::Reading
                }
                Phase::Reading => {
                    env.sched.set_call(Call::Read);
                    if self.read_step(latency, stack, env) {
                        return After::Kernel;
                    }
                    let socket = stack.socket_mut(self.flow);
                    socket.adjust_space(env.sched);
                    socket.cleanup_rbuf(env);
                    Phase::Unlocking
                }
                Phase::Unlocking => {
                    env.sched.set_call(Call::Read);
                    let socket = stack.socket_mut(self.flow);
                    if socket.release_sock(env) {
                        self.phase = self.after_pass(socket, env.sched);
                    }
                    return After::Kernel;
                }
                Phase::Working(Time::ZERO) => {
                    let releases = self.plan_release(env.memory, env.sched.now());
                    if releases { Phase::Releasing } else { Phase::Polling }
                }
                Phase::Working(left) => {
                    env.sched.work(left.min(WORK_SLICE));
                    self.phase = Phase::Working(left.saturating_sub(WORK_SLICE));
                    return After::User;
                }
                Phase::Releasing => {
                    let (done, after) =
                        dispatch!(&mut self.receiver, release_step(env.memory, env.sched));
                    if done {
                        self.phase = Phase::Polling;
                    }
                    return after;
                }
            }
        }
    }

    /// Goes to sleep if a pause is due or there is nothing to read.
    #[inline]
    fn falls_asleep(&mut self, socket: &mut Socket, sched: &mut Scheduler) -> bool {
        let now = sched.now();
        if *self.next_pause.get_or_insert(now + self.pause_interval) <= now {
            (self.phase, self.next_pause) = (Phase::Paused, None);
            sched.set_timer(Event::App(self.flow), now + self.pause);
            sched.put_to_sleep(self.flow, Sleep::Plain);
            return true;
        }
        let has_failed = self.failure().is_some();
        let sleeps = has_failed || socket.front().is_none();
        if sleeps {
            dispatch!(&mut self.receiver, wait(sched));
            socket.set_sleeper(!has_failed);
            sched.put_to_sleep(self.flow, self.traits.sleep);
            self.watch_holdings(sched);
        }
        sleeps
    }

    /// Reads from the first skb. Returns false if the read can take no more.
    #[inline]
    fn read_step(&mut self, latency: &mut Latency, stack: &mut Stack, env: &mut Env<'_>) -> bool {
        let (socket, now) = (stack.socket_mut(self.flow), env.sched.now());
        let Some((&skb, offset)) = socket.front().filter(|_| self.read.has_room()) else {
            return false;
        };
        let (route, length) = (socket.route(), self.mss * skb.segments.count);
        let mut piece = self.read.cut(&skb, length, offset, &mut self.share);
        // A later visit finds the skb in the cache, and is part of the call's cost.
        if offset == Bytes::ZERO {
            env.sched.charge_from(Op::SkbRead, 1, route.distance);
        }
        socket.consume(piece.bytes);
        if self.traits.adjusts_per_skb {
            socket.adjust_space(env.sched);
        }
        self.last_read = now;
        self.stats.read_frags += piece.frags;
        dispatch!(&mut self.receiver, take(&mut piece, env.memory, env.sched));
        if offset + piece.bytes < length {
            return true;
        }

        let distance = socket.write(env);
        env.sched.charge_from(Op::SkbUncharge, 1, distance);
        socket.eat_front();
        self.read.skbs_left = self.read.skbs_left.saturating_sub(skb.members());
        // One segment stands for the skb, each time from another place in it.
        self.sample_at = self.sample_at.wrapping_add(SPREAD);
        let (first, last) = skb.arrived;
        let typical = first + Time(((last - first).0 >> 16) * u64::from(self.sample_at));
        latency.record(skb.segments.count, typical, first, now);
        stack.defer_free(SpentSkb::new(route, &skb, self.share.take()), env.memory, env.sched);
        true
    }

    /// What follows a pass over the receive queue: another, or the work on what was read.
    #[inline]
    fn after_pass(&mut self, socket: &mut Socket, sched: &mut Scheduler) -> Phase {
        if dispatch!(&mut self.receiver, goes_on(&mut self.read, socket, &mut self.stats, sched)) {
            socket.lock_sock();
            return Phase::Reading;
        }
        let cycles = self.read.bytes.0 as f64 * self.work_per_byte;
        Phase::Working(time_of(cycles * 1e12 / self.clock.0))
    }

    #[inline]
    fn plan_release(&mut self, memory: &Memory, now: Time) -> bool {
        dispatch!(&mut self.receiver, plan_release(memory, now))
    }

    /// Sets the timer of a thread that sleeps with buffers to return later.
    #[inline]
    fn watch_holdings(&self, sched: &mut Scheduler) {
        let time = dispatch!(&self.receiver, next_release(sched.now()));
        if time != Time::NEVER {
            sched.set_timer(Event::App(self.flow), time);
        }
    }

    pub(super) fn on_timer(&mut self, socket: &mut Socket, memory: &Memory, sched: &mut Scheduler) {
        if !sched.is_asleep(self.flow) {
            return;
        }
        self.phase = if self.phase == Phase::Paused {
            Phase::Working(Time::ZERO)
        } else if self.plan_release(memory, sched.now()) {
            Phase::Releasing
        } else {
            return self.watch_holdings(sched);
        };
        socket.set_sleeper(false);
        sched.wake_thread(self.flow);
    }

    pub fn stats(&self) -> AppStats {
        self.stats
    }

    pub fn last_read(&self) -> Time {
        self.last_read
    }

    /// Why it can never read again.
    #[inline]
    pub fn failure(&self) -> Option<&str> {
        dispatch!(&self.receiver, failure())
    }

    fn holdings(&self) -> Option<&Holdings> {
        dispatch!(&self.receiver, holdings())
    }

    /// The buffers that it has, whether or not they may be returned yet.
    pub fn held(&self) -> u64 {
        self.holdings().map_or(0, Holdings::len)
    }

    /// The part of what it has that it is done with, and has not returned yet.
    pub fn batched(&self) -> Bytes {
        let runs = self.holdings().into_iter().flat_map(|held| held.returnable().iter());
        runs.map(|tokens| tokens.space).sum()
    }

    /// Whether it will return buffers without reading more.
    pub fn will_release(&self) -> bool {
        self.holdings().is_some_and(Holdings::will_release)
    }

    /// Its tokens, the share of the skb that it is reading, and its time that has yet to pass.
    #[cfg(test)]
    pub fn audit(
        &self,
        socket: &Socket,
        sched: &Scheduler,
    ) -> (Vec<crate::model::memory::Tokens>, Option<ShareId>, Time) {
        let (flow, is_paused) = (self.flow, self.phase == Phase::Paused);
        if sched.is_asleep(flow) {
            assert!(is_paused || self.phase == Phase::Polling, "{flow:?} is {:?}", self.phase);
            let may_read = !is_paused && self.failure().is_none();
            assert!(!may_read || socket.front().is_none(), "{flow:?} sleeps on data");
            let has_timer = sched.due(Event::App(flow)).is_some();
            assert!(has_timer || !is_paused && !self.will_release(), "{flow:?} sleeps for good");
        }
        let tokens = self.holdings().into_iter().flat_map(Holdings::iter).copied().collect();
        (tokens, self.share, self.postponed.left())
    }
}
