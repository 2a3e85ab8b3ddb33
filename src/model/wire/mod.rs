//! The senders and the link that they share.
//!
//! The senders' clock runs half a round trip ahead of the receiver's. An ACK therefore takes no time
//! and data takes the whole round trip, which is the same loop without an event for each ACK.

mod link;
mod sender;

pub use sender::{Ack, Limit, SenderStats};

use std::collections::VecDeque;

use super::Seed;
use super::geometry::Geometry;
use super::ids::{FlowId, PerFlow, PerQueue, QueueId};
use super::sched::{Event, Scheduler};
use super::topology::Topology;
use crate::scenario::Settings;
use crate::units::Time;
use link::Link;

/// Consecutive segments of one flow. Sequence numbers count segments, since all are full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segments {
    pub seq: u64,
    pub count: u64,
    /// How many segments the flow had sent, retransmissions included, once the last of these was.
    pub sent: u64,
}

impl Segments {
    #[inline]
    pub fn end(&self) -> u64 {
        self.seq + self.count
    }

    /// Removes and returns the first `count`.
    #[inline]
    pub fn split_front(&mut self, count: u64) -> Self {
        let front = Self { seq: self.seq, count, sent: self.sent - (self.count - count) };
        self.seq += count;
        self.count -= count;
        front
    }

    /// Adds the segments that follow these.
    #[inline]
    pub fn append(&mut self, next: Self) {
        self.count += next.count;
        self.sent = self.sent.max(next.sent);
    }
}

/// A TSO packet on the wire, or a piece of one, back to back.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    pub flow: FlowId,
    pub segments: Segments,
    /// When the first segment has reached the NIC.
    pub arrival: Time,
    /// Whether it ends its TSO packet, whose last segment has PSH set.
    pub push: bool,
}

#[derive(Clone, Debug)]
pub struct Wire {
    link: Link,
    queues: PerFlow<QueueId>,
    /// On their way to each queue, in the order of arrival.
    arrivals: PerQueue<VecDeque<Burst>>,
    /// When each queue last sent an ACK.
    last_tx: PerQueue<Option<Time>>,
    /// Whether the queue has asked to hear of its ACKs.
    reports_tx: PerQueue<bool>,
    /// Queues that have something new to wait for: a first packet, or a transmit completion.
    expectant: Vec<QueueId>,
}

impl Wire {
    /// `window` is the receive window of the handshake, in segments.
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        topology: &Topology,
        window: u64,
        seed: Seed,
        sched: &mut Scheduler,
    ) -> Self {
        let link = Link::new(settings, geometry, window, seed);
        sched.set_timer(Event::Link, Time::ZERO);
        for flow in topology.routes.ids() {
            sched.set_timer(Event::Tcp(flow), link.sender(flow).timer_min());
        }
        Self {
            link,
            queues: topology.routes.map(|_, route| route.queue),
            arrivals: topology.napi_cpus.map(|_, _| VecDeque::new()),
            last_tx: topology.napi_cpus.map(|_, _| None),
            reports_tx: topology.napi_cpus.map(|_, _| false),
            expectant: Vec::new(),
        }
    }

    /// Puts on the wire all that the senders have started by now.
    #[inline]
    pub fn fetch_bursts(&mut self, now: Time) {
        while let Some(burst) = self.link.next_burst(now) {
            let queue = self.queues[burst.flow];
            let arrivals = &mut self.arrivals[queue];
            debug_assert!(arrivals.back().is_none_or(|last| last.arrival < burst.arrival));
            if arrivals.is_empty() {
                self.expectant.push(queue);
            }
            arrivals.push_back(burst);
        }
    }

    #[inline]
    pub fn next_expectant_queue(&mut self) -> Option<QueueId> {
        self.expectant.pop()
    }

    #[inline]
    pub fn arrivals(&self, queue: QueueId) -> &VecDeque<Burst> {
        &self.arrivals[queue]
    }

    #[inline]
    pub fn last_tx(&self, queue: QueueId) -> Option<Time> {
        self.last_tx[queue]
    }

    #[inline]
    pub fn report_tx(&mut self, queue: QueueId, on: bool) {
        self.reports_tx[queue] = on;
    }

    /// The NIC's end: the bursts for it to take, and where it reports what it drops.
    #[inline]
    pub fn port(&mut self, queue: QueueId) -> (&mut VecDeque<Burst>, impl FnMut(FlowId, Segments)) {
        (&mut self.arrivals[queue], |flow, segments| self.link.on_drop(flow, segments))
    }

    /// Pauses the link from now on, so that it brings no more than a segment in each `time`.
    pub fn set_dma_time(&mut self, time: Time, now: Time) {
        if !self.link.suits(time) {
            self.fetch_bursts(now);
            self.link.set_pace(time);
        }
    }

    /// Notes a drop behind the NIC.
    pub fn on_drop(&mut self, flow: FlowId, segments: Segments) {
        self.link.on_drop(flow, segments);
    }

    /// Returns how many segments the sender had sent before this ACK, which do not echo it.
    #[inline]
    pub fn send_ack(&mut self, flow: FlowId, ack: Ack, sched: &mut Scheduler) -> u64 {
        let now = sched.now();
        if self.link.next_start() <= now {
            self.fetch_bursts(now);
        }
        let queue = self.queues[flow];
        self.last_tx[queue] = Some(now);
        if self.reports_tx[queue] {
            self.expectant.push(queue);
        }
        let sent_before = self.link.sender(flow).sent();
        self.link.on_ack(flow, ack, now);
        self.watch_link(sched);
        let sender = self.link.sender(flow);
        if sender.waits_for_reordering() {
            sched.set_timer_by(Event::Tcp(flow), sender.deadline().max(now));
        }
        sent_before
    }

    #[inline]
    fn watch_link(&self, sched: &mut Scheduler) {
        sched.set_timer_by(Event::Link, self.link.next_arrival());
    }

    pub fn on_link_timer(&mut self, sched: &mut Scheduler) {
        sched.set_timer(Event::Link, Time::NEVER);
        self.fetch_bursts(sched.now());
        self.watch_link(sched);
    }

    /// The sender's probe and timeout. The NIC must have reported every drop up to the present.
    pub fn on_tcp_timer(&mut self, flow: FlowId, sched: &mut Scheduler) {
        let next = self.link.on_timer(flow, sched.now());
        sched.set_timer(Event::Tcp(flow), next);
        self.watch_link(sched);
    }

    /// In segments.
    pub fn cwnd(&self, flow: FlowId) -> u64 {
        self.link.sender(flow).cwnd()
    }

    /// Everything up to `now`, with the packets that have started and are not yet fetched.
    pub fn stats(&self, now: Time) -> PerFlow<SenderStats> {
        let mut link = self.link.clone();
        while link.next_burst(now).is_some() {}
        link.stats(now)
    }

    /// Lets a test hand the receiver the first `count` segments of each flow.
    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        self.link.pretend_sent(count);
    }

    /// The flow's next new segment, and those before it that have not reached the NIC.
    #[cfg(test)]
    pub fn audit(&self, flow: FlowId) -> (u64, Vec<Segments>) {
        let (snd_nxt, mut missing) = self.link.audit(flow);
        let bursts = self.arrivals[self.queues[flow]].iter();
        missing.extend(bursts.filter(|burst| burst.flow == flow).map(|burst| burst.segments));
        (snd_nxt, missing)
    }

    /// Whether the flow has data, and will not ask for the link without another ACK.
    #[cfg(test)]
    pub fn waits_for_ack(&self, flow: FlowId) -> bool {
        self.link.waits_for_ack(flow)
    }
}
