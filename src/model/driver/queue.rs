//! One RX queue as its driver sees it: the poll takes packets from the ring, and then refills it.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::napi::{Napi, Raise};
use super::nic::{RingStats, RxRing};
use super::refill::Refill;
use crate::model::counters::counters;
use crate::model::geometry::{Footprint, Geometry};
use crate::model::ids::{CpuId, Id, QueueId};
use crate::model::sched::{Event, Scheduler};
use crate::model::stack::{Env, Packets, Stack};
use crate::model::wire::{Burst, Wire};
use crate::model::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::Gro;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

counters! {
    QueueStats {
        ring: RingStats,
        interrupts: u64,
        /// Segments that the driver has taken.
        segments: u64,
    }
}

/// A poll that has ended.
pub(super) struct Polled {
    pub packets: u64,
    /// Whether it wants another turn.
    pub again: bool,
}

#[derive(Clone, Debug)]
pub struct RxQueue {
    id: QueueId,
    /// The CPU that takes its interrupt.
    cpu: CpuId,
    /// NAPI's timer is pinned to the CPU that set it. `None` if a thread polls wherever it fires.
    timer_cpu: Option<CpuId>,
    /// Whether this poll has ended an open aggregate, for want of further completions.
    has_caught_up: bool,
    ring: RxRing,
    napi: Napi,
    refill: Refill,
    /// When a transmit completion interrupts a queue that is short of buffers.
    tx_due: Time,
    /// Transmit completions before this time have been dealt with.
    last_poll: Time,
    segments: u64,
    geometry: Geometry,
    tx_completion: Option<Time>,
    offers_to_gro: bool,
}

impl RxQueue {
    pub(super) fn open(
        settings: &Settings,
        geometry: &Geometry,
        id: QueueId,
        cpu: CpuId,
        seed: Seed,
        env: &mut Env<'_>,
    ) -> Self {
        Self {
            id,
            cpu,
            timer_cpu: (!settings.kernel.threaded_napi).then_some(cpu),
            has_caught_up: false,
            ring: RxRing::new(settings, geometry.spacing),
            napi: Napi::new(settings, seed.stream(Role::Dim, id.index())),
            refill: Refill::open(settings, geometry, id, env.memory, env.sched),
            tx_due: Time::NEVER,
            last_poll: Time::ZERO,
            segments: 0,
            geometry: geometry.clone(),
            tx_completion: settings.driver.tx_completion,
            offers_to_gro: settings.nic.gro != Gro::Off,
        }
    }

    /// Lets the NIC use the ring.
    pub(super) fn start(&mut self, env: &mut Env<'_>) {
        self.ring_doorbell(Time::ZERO, env.wire);
        // A ring that could not be filled may never get the packet that would prompt a poll.
        self.napi.set_timer(self.retry().unwrap_or(Time::NEVER));
        self.watch(env.wire, env.sched);
    }

    pub fn refill(&self) -> &Refill {
        &self.refill
    }

    #[inline]
    pub(super) fn napi_mut(&mut self) -> &mut Napi {
        &mut self.napi
    }

    #[inline]
    pub(super) fn advance(&mut self, now: Time, wire: &mut Wire) {
        let (arrivals, on_drop) = wire.port(self.id);
        self.ring.advance(now, &self.geometry, arrivals, on_drop);
    }

    /// Sets an idle queue's timer for the first moment at which it may need a poll.
    #[inline]
    pub(super) fn watch(&mut self, wire: &Wire, sched: &mut Scheduler) {
        if self.napi.is_idle() {
            // Elsewhere a transmit completion only takes time, which is part of an ACK's cost.
            if self.ring.is_starved() {
                let done =
                    wire.last_tx(self.id).zip(self.tx_completion).map(|(sent, delay)| sent + delay);
                self.tx_due = self
                    .tx_due
                    .min(done.filter(|done| *done >= self.last_poll).unwrap_or(Time::NEVER));
            }
            let event = self.quiet_until(wire).min(self.tx_due);
            let mut due = self.napi.next_raise(event);
            if let Some((limit, end)) = self.napi.frame_limit().filter(|(_, end)| event < *end) {
                due = due.min(self.ring.frames_due(limit, end, wire.arrivals(self.id)));
            }
            sched.set_timer(Event::Queue(self.id), due);
        }
    }

    /// A time before which no packet and no response is complete.
    #[inline]
    fn quiet_until(&self, wire: &Wire) -> Time {
        let received = self.ring.quiet_until(wire.arrivals(self.id).front(), &self.geometry);
        received.min(self.reply_done(wire))
    }

    #[inline]
    fn reply_done(&self, wire: &Wire) -> Time {
        let sent = wire.first_transmitted(self.id).zip(self.tx_completion);
        sent.map_or(Time::NEVER, |(left, delay)| left + delay)
    }

    /// When a busy poll would next find something to do, as far as can be known now.
    pub(super) fn next_work(&mut self, now: Time, wire: &mut Wire) -> Time {
        wire.fetch_for(self.id, now);
        self.advance(now, wire);
        self.quiet_until(wire)
    }

    pub(super) fn is_starved(&self) -> bool {
        self.ring.is_starved()
    }

    /// Sets NAPI's timer, if nobody polls. The driver's own timer for a failed refill stays.
    pub(super) fn set_napi_timer(&mut self, delay: Time, env: &mut Env<'_>) {
        if self.napi.is_idle() {
            self.napi.set_timer(env.sched.now() + delay.min(self.retry().unwrap_or(delay)));
            self.timer_cpu = self.timer_cpu.and(Some(env.sched.cpu()));
            self.watch(env.wire, env.sched);
        }
    }

    /// The CPU to interrupt, if the queue needs a poll.
    #[inline]
    pub(super) fn on_timer(&mut self, wire: &mut Wire, sched: &mut Scheduler) -> Option<CpuId> {
        self.advance(sched.now(), wire);
        let has_sent = self.tx_due.min(self.reply_done(wire)) <= sched.now();
        let has_work = self.ring.has_completions() || self.ring.shows_aggregate() || has_sent;
        let limit = self.napi.frame_limit().filter(|(_, end)| sched.now() < *end);
        if limit.is_some_and(|(limit, _)| self.ring.frames_missing(limit) == 0) {
            self.napi.unmask();
        }
        let Some(raise) = self.napi.try_raise(has_work, sched.now()) else {
            self.watch(wire, sched);
            return None;
        };
        sched.set_timer(Event::Queue(self.id), Time::NEVER);
        wire.on_raise(self.id);
        Some(self.timer_cpu.filter(|_| raise == Raise::Timer).unwrap_or(self.cpu))
    }

    /// Delivers what the step before built, and takes the next packets or ends the poll.
    #[inline]
    pub(super) fn poll_step(&mut self, stack: &mut Stack, env: &mut Env<'_>) -> Option<Polled> {
        let Some(budget) = self.napi.budget() else { return Some(self.end_poll(stack, env)) };
        if stack.gro_has_batch(self.id) {
            stack.deliver(self.id, env);
        }
        if budget > 0 && !self.ring.has_completions() && !self.has_caught_up {
            self.advance(env.sched.now(), env.wire);
            if !self.ring.has_completions() && self.ring.shows_aggregate() {
                self.ring.close_aggregates();
                self.has_caught_up = true;
            }
        }
        if budget > 0 && self.ring.has_completions() {
            self.receive_packets(budget, stack, env);
        } else {
            self.refill.after_poll(env.memory, env.sched);
            (self.last_poll, self.tx_due) = (env.sched.now() + Time(1), Time::NEVER);
            self.has_caught_up = false;
            self.napi.stop_taking();
        }
        None
    }

    /// Takes packets from the first completion until an skb is ready, or drops one that it cannot replace.
    #[inline]
    fn receive_packets(&mut self, budget: u64, stack: &mut Stack, env: &mut Env<'_>) {
        let first = self.ring.first_completion();
        let (flow, short) = (first.flow, first.segments.short);
        if let Some(kept) =
            self.geometry.copybreak(first.segments.short).filter(|_| first.per_packet == 1)
        {
            return self.copy_packet(kept, stack, env);
        }
        let (packets, per_packet, footprint) = self.ring.complete_with(|run| {
            let footprint = self.geometry.footprint(run.per_packet, run.segments.short);
            let budget = self.refill.admit(run, footprint.space, budget, env.memory, env.sched);
            (stack.gro_receive(run, footprint, budget, env), run.per_packet, footprint)
        });
        if packets == 0 {
            return self.discard_packet(env);
        }
        let segments = packets * per_packet;
        self.refill.take(footprint.space * packets);
        env.memory.deal(self.id, flow, packets, env.sched);
        self.segments += segments;
        self.count(self.ring.frames(packets, segments), segments, short);

        env.sched.charge_all([
            (Op::RxFrag, packets * footprint.frags),
            (Op::RxPacket, packets),
            (Op::RxMiss, packets * u64::from(env.memory.misses_headers(self.id))),
            (Op::RxSegment, segments - packets),
            (Op::GroReceive, packets * u64::from(self.offers_to_gro)),
            (Op::HeaderCopy, packets * u64::from(self.geometry.copies_headers)),
        ]);
        if self.geometry.is_veth {
            env.sched.charge_from(Op::VethReceive, packets, 1);
        }
    }

    #[inline]
    fn count(&mut self, work: u64, segments: u64, short: Bytes) {
        self.napi.count(work, segments, self.geometry.packet * segments - short);
    }

    /// Takes a packet whose buffer goes straight back to the NIC: a copied one, or a bare ACK.
    fn copy_packet(&mut self, kept: Footprint, stack: &mut Stack, env: &mut Env<'_>) {
        let short = self.ring.complete_with(|run| {
            let short = run.segments.short;
            if run.segments.is_bare_ack() {
                run.segments.split_front(1);
                stack.socket_mut(run.flow).receive_ack(env);
            } else {
                env.sched.charge(Op::Copybreak, 1);
                stack.gro_receive(run, kept, 1, env);
            }
            short
        });
        self.refill.reuse(self.geometry.footprint(1, short).space);
        self.segments += 1;
        self.count(1, 1, short);
        env.sched.charge(Op::RxPacket, 1);
        env.sched.charge(Op::GroReceive, u64::from(self.offers_to_gro));
        env.sched.charge(Op::RxMiss, env.memory.misses_headers(self.id).into());
        if self.geometry.is_veth {
            env.sched.charge_from(Op::VethReceive, 1, 1);
        }
    }

    /// Drops the first packet, and gives its buffers back to the NIC.
    #[cold]
    fn discard_packet(&mut self, env: &mut Env<'_>) {
        let (flow, segments) =
            self.ring.complete_with(|run| (run.flow, run.segments.split_front(run.per_packet)));
        self.ring.count_oom_discards(segments.count);
        self.refill.reuse(self.geometry.footprint(segments.count, segments.short).space);
        self.count(1, segments.count, segments.short);
        env.sched.charge(Op::RxPacket, 1);
        env.wire.on_drop(flow, segments);
    }

    /// Tells the NIC of the new buffers.
    #[inline]
    fn ring_doorbell(&mut self, now: Time, wire: &mut Wire) {
        self.advance(now, wire);
        self.ring.post(self.refill.announce(), self.refill.is_short());
        wire.report_tx(self.id, self.ring.is_starved() && self.tx_completion.is_some());
        debug_assert!(self.ring.posted() <= self.geometry.ring_space);
    }

    /// How soon the driver polls again for its refill alone.
    #[inline]
    fn retry(&self) -> Option<Time> {
        self.refill.retry(self.ring.posted())
    }

    fn end_poll(&mut self, stack: &mut Stack, env: &mut Env<'_>) -> Polled {
        let now = env.sched.now();
        self.ring_doorbell(now, env.wire);
        if let Some(times) = env.memory.dma_times(now) {
            env.wire.set_dma_times(&times, now);
        }
        if self.napi.fire_in_vain(now) {
            env.sched.interrupt(self.cpu);
        }
        let end = self.napi.end_poll(stack.gro_holds_any(self.id), now);
        stack.gro_flush(self.id, end.gro_cutoff);
        stack.deliver(self.id, env);
        self.napi.complete(end, self.retry(), now);
        if !end.again {
            self.timer_cpu = self.timer_cpu.and(Some(env.sched.cpu()));
            env.memory.set_list_owner(self.id, None);
            self.watch(env.wire, env.sched);
        }
        Polled { packets: end.packets, again: end.again }
    }

    /// The ring's buffers and counters as they are at `now`. The model works that out only when the driver looks.
    fn ring_at(&self, now: Time, wire: &Wire) -> Cow<'_, RxRing> {
        let arrived = wire.arrivals(self.id).iter().take_while(|burst| burst.arrival <= now);
        let mut arrived: VecDeque<Burst> = arrived.copied().collect();
        if arrived.is_empty() {
            return Cow::Borrowed(&self.ring);
        }
        let mut ring = self.ring.clone();
        ring.advance(now, &self.geometry, &mut arrived, |_, _| ());
        Cow::Owned(ring)
    }

    /// The counters at `now`, and the space in the ring that is not yet filled.
    pub fn reading(&self, now: Time, wire: &Wire) -> (QueueStats, Bytes) {
        let ring = self.ring_at(now, wire);
        let (interrupts, segments) = (self.napi.interrupts(), self.segments);
        (
            QueueStats { ring: ring.stats(), interrupts, segments },
            ring.posted() + self.refill.unposted(),
        )
    }

    /// What is in the NIC's buffers and not yet with the driver.
    pub fn filled(&self) -> impl Iterator<Item = &Packets> {
        self.ring.filled()
    }

    /// Whether no packet can reach the stack until more is allocated.
    pub fn is_dry(&self) -> bool {
        let packet = self.geometry.footprints[1].space;
        self.is_empty() && !self.refill.can_announce() || self.refill.lacks_replacement(packet)
    }

    fn is_empty(&self) -> bool {
        self.ring.posted() < self.geometry.footprints[1].space && self.filled().next().is_none()
    }

    /// Whether the ring is empty and nothing but a new ACK can poll the queue again.
    pub fn is_forgotten(&self, wire: &Wire) -> bool {
        self.is_empty()
            && self.reply_done(wire) == Time::NEVER
            && self.napi.is_idle()
            && !self.napi.has_timer()
            && self.tx_due == Time::NEVER
    }

    /// The space that is posted or staged, and the space that is filled.
    #[cfg(test)]
    pub fn space(&self) -> (Bytes, Bytes) {
        let space = |run: &Packets| {
            self.geometry.footprint(run.per_packet, run.segments.short).space
                * (run.segments.count / run.per_packet)
        };
        (self.ring.posted() + self.refill.unposted(), self.filled().map(space).sum())
    }

    #[cfg(test)]
    pub(super) fn audit(&self, stack: &Stack, wire: &Wire, sched: &Scheduler) {
        let (posted, filled) = self.space();
        self.refill.audit(posted + filled);
        let needs_poll = filled > Bytes::ZERO
            || !wire.arrivals(self.id).is_empty() && !self.ring.is_blocked()
            || stack.gro_holds_any(self.id)
            || self.reply_done(wire) != Time::NEVER
            || self.retry().is_some();
        if self.napi.is_idle() && needs_poll {
            assert!(sched.due(Event::Queue(self.id)).is_some(), "{:?} sleeps", self.id);
        }
    }
}
