//! One RX queue as its driver sees it: the poll takes packets from the ring, and then refills it.

use std::collections::VecDeque;

use super::napi::Napi;
use super::nic::{RingStats, RxRing};
use crate::model::counters::counters;
use crate::model::geometry::Geometry;
use crate::model::ids::{CpuId, QueueId};
use crate::model::sched::{Event, Scheduler};
use crate::model::stack::{Env, Packets, Stack};
use crate::model::wire::{Burst, Wire};
use crate::scenario::Settings;
use crate::scenario::choices::{BudgetUnit, Gro};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages, Time};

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
    ring: RxRing,
    napi: Napi,
    /// Ring space that the driver has taken and not yet replaced.
    owed: Bytes,
    /// Ring space that is replaced but not yet announced to the NIC.
    staged: Bytes,
    segments: u64,
    geometry: Geometry,
    refill_retry: Time,
    budget_counts_segments: bool,
    offers_to_gro: bool,
}

impl RxQueue {
    pub(super) fn open(
        settings: &Settings,
        geometry: &Geometry,
        id: QueueId,
        cpu: CpuId,
        env: &mut Env<'_>,
    ) -> Self {
        let mut queue = Self {
            id,
            cpu,
            ring: RxRing::new(settings, geometry.spacing),
            napi: Napi::new(settings, Time::NEVER),
            owed: geometry.ring_space,
            staged: Bytes::ZERO,
            segments: 0,
            geometry: geometry.clone(),
            refill_retry: settings.driver.refill_retry,
            budget_counts_segments: settings.driver.budget_unit == BudgetUnit::Segment,
            offers_to_gro: settings.nic.gro != Gro::Off,
        };
        queue.refill(env);
        queue.ring_doorbell(Time::ZERO, env.wire);
        env.memory.reserve(id, geometry.spare_pages);
        // A ring that could not be filled may never get the packet that would prompt a poll.
        if let Some(retry) = queue.retry() {
            queue.napi = Napi::new(settings, retry);
            queue.watch(env.wire, env.sched);
        }
        queue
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
    pub(super) fn watch(&self, wire: &Wire, sched: &mut Scheduler) {
        if self.napi.is_idle() {
            let event = self.ring.quiet_until(wire.arrivals(self.id).front(), &self.geometry);
            sched.set_timer(Event::Queue(self.id), self.napi.next_raise(event));
        }
    }

    /// The CPU to interrupt, if the queue needs a poll.
    #[inline]
    pub(super) fn on_timer(&mut self, wire: &mut Wire, sched: &mut Scheduler) -> Option<CpuId> {
        self.advance(sched.now(), wire);
        if !self.napi.try_raise(self.ring.has_completions(), sched.now()) {
            self.watch(wire, sched);
            return None;
        }
        sched.set_timer(Event::Queue(self.id), Time::NEVER);
        Some(self.cpu)
    }

    /// Delivers what the step before built, and takes the next packets or ends the poll.
    #[inline]
    pub(super) fn poll_step(&mut self, stack: &mut Stack, env: &mut Env<'_>) -> Option<Polled> {
        let Some(budget) = self.napi.budget() else { return Some(self.end_poll(stack, env)) };
        if stack.gro_has_batch(self.id) {
            stack.deliver(self.id, env);
        }
        if budget > 0 && !self.ring.has_completions() {
            self.advance(env.sched.now(), env.wire);
        }
        if budget > 0 && self.ring.has_completions() {
            self.receive_packets(budget, stack, env);
        } else {
            self.refill(env);
            self.napi.stop_taking();
        }
        None
    }

    /// Takes packets from the first completion until an skb is ready.
    #[inline]
    fn receive_packets(&mut self, budget: u64, stack: &mut Stack, env: &mut Env<'_>) {
        let (packets, per_packet, footprint) = self.ring.complete_with(|run| {
            let footprint = self.geometry.footprints[run.per_packet as usize];
            (stack.gro_receive(run, footprint, budget, env), run.per_packet, footprint)
        });
        let segments = packets * per_packet;
        self.owed += footprint.space * packets;
        self.segments += segments;
        self.napi.count(if self.budget_counts_segments { segments } else { packets }, segments);

        let sched = &mut *env.sched;
        sched.charge(Op::RxFrag, packets * footprint.frags);
        sched.charge(Op::RxPacket, packets);
        if per_packet > 1 {
            sched.charge(Op::RxSegment, segments - packets);
        }
        if self.offers_to_gro {
            sched.charge(Op::GroReceive, packets);
        }
        if self.geometry.copies_headers {
            sched.charge(Op::HeaderCopy, packets);
        }
    }

    /// Replaces the buffers that the driver has taken, as far as the pool has pages.
    #[inline]
    fn refill(&mut self, env: &mut Env<'_>) {
        env.sched.set_label("refill");
        let space = env.memory.alloc(self.id, self.owed, env.sched);
        self.owed -= space;
        self.staged += space;
        env.memory.post_headers(self.id, self.geometry.header_slots, env.sched);
    }

    /// Tells the NIC of the new buffers, in whole units.
    #[inline]
    fn ring_doorbell(&mut self, now: Time, wire: &mut Wire) {
        self.advance(now, wire);
        let unit = self.geometry.refill_unit;
        let space = unit * (self.staged.0 / unit.0);
        self.staged -= space;
        self.ring.post(space, self.geometry.page.pages_in(self.owed) > Pages::ZERO);
        debug_assert!(self.ring.posted() + self.staged + self.owed <= self.geometry.ring_space);
    }

    /// How soon the driver polls again for its refill alone.
    #[inline]
    fn retry(&self) -> Option<Time> {
        self.ring.is_starved().then_some(self.refill_retry)
    }

    fn end_poll(&mut self, stack: &mut Stack, env: &mut Env<'_>) -> Polled {
        let now = env.sched.now();
        self.ring_doorbell(now, env.wire);
        let end = self.napi.end_poll(stack.gro_holds_any(self.id), now);
        stack.gro_flush(self.id, end.gro_cutoff);
        stack.deliver(self.id, env);
        self.napi.complete(end, self.retry(), now);
        if !end.again {
            env.memory.set_list_owner(self.id, None);
            self.watch(env.wire, env.sched);
        }
        Polled { packets: end.packets, again: end.again }
    }

    /// The ring as it is at `now`. The model works that out only when the driver looks.
    fn ring_at(&self, now: Time, wire: &Wire) -> RxRing {
        let arrived = wire.arrivals(self.id).iter().take_while(|burst| burst.arrival <= now);
        let mut arrived: VecDeque<Burst> = arrived.copied().collect();
        let mut ring = self.ring.clone();
        ring.advance(now, &self.geometry, &mut arrived, |_, _| ());
        ring
    }

    /// The counters at `now`, and the space in the ring that is not yet filled.
    pub fn reading(&self, now: Time, wire: &Wire) -> (QueueStats, Bytes) {
        let ring = self.ring_at(now, wire);
        let (interrupts, segments) = (self.napi.interrupts(), self.segments);
        (QueueStats { ring: ring.stats(), interrupts, segments }, ring.posted() + self.staged)
    }

    /// Buffers that the driver has, and that do not make up a refill unit.
    pub fn staged(&self) -> Bytes {
        self.staged
    }

    /// What is in the NIC's buffers and not yet with the driver.
    pub fn filled(&self) -> impl Iterator<Item = &Packets> {
        self.ring.filled()
    }

    /// Whether the ring holds no packet, and can take none until more is allocated.
    pub fn is_dry(&self) -> bool {
        self.ring.posted() < self.geometry.footprints[1].space
            && self.staged < self.geometry.refill_unit
            && self.filled().next().is_none()
    }

    /// The space that is posted or staged, and the space that is filled.
    #[cfg(test)]
    pub fn space(&self) -> (Bytes, Bytes) {
        let space = |run: &Packets| {
            self.geometry.footprints[run.per_packet as usize].space
                * (run.segments.count / run.per_packet)
        };
        (self.ring.posted() + self.staged, self.filled().map(space).sum())
    }

    #[cfg(test)]
    pub(super) fn audit(&self, stack: &Stack, wire: &Wire, sched: &Scheduler) {
        let (posted, filled) = self.space();
        assert_eq!(posted + filled + self.owed, self.geometry.ring_space, "ring space");
        let needs_poll = filled > Bytes::ZERO
            || !wire.arrivals(self.id).is_empty()
            || stack.gro_holds_any(self.id)
            || self.retry().is_some();
        if self.napi.is_idle() && needs_poll {
            assert!(sched.due(Event::Queue(self.id)).is_some(), "{:?} sleeps", self.id);
        }
    }
}
