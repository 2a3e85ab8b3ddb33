//! The senders, and the link to each NIC that they share.
//!
//! The senders' clock runs half a round trip ahead of the receiver's. An ACK therefore takes no time
//! and data takes the whole round trip, which is the same loop without an event for each ACK.

mod link;
mod port;
mod replies;
mod sender;

pub use link::LinkStats;
pub use sender::{Ack, Limit, Sender, SenderStats};

use std::collections::VecDeque;

use super::Seed;
use super::geometry::Geometry;
use super::ids::{FlowId, Id, NicId, PerFlow, PerNic, PerQueue, QueueId};
use super::latency::Latency;
use super::memory::DmaTime;
use super::sched::{Event, Scheduler};
use super::topology::Topology;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};
use link::Link;

const BARE_ACK: u64 = 1 << 63;

/// Consecutive segments of one flow. Sequence numbers count segments, as the congestion window does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segments {
    pub seq: u64,
    pub count: u64,
    /// How many segments the flow had sent, retransmissions included, once the last of these was.
    pub sent: u64,
    /// The bytes that they lack of being full. Until a socket coalesces them, only the last lacks any.
    pub short: Bytes,
}

impl Segments {
    /// A client's ACK with no data, which is in no place of the sequence.
    pub fn bare_ack(mss: Bytes) -> Self {
        Self { seq: BARE_ACK, count: 1, sent: 1, short: mss }
    }

    #[inline]
    pub fn is_bare_ack(&self) -> bool {
        self.seq >= BARE_ACK
    }

    #[inline]
    pub fn length(&self, mss: Bytes) -> Bytes {
        mss * self.count - self.short
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.seq + self.count
    }

    /// Removes and returns the first `count`.
    #[inline]
    pub fn split_front(&mut self, count: u64) -> Self {
        let short = if count == self.count { std::mem::take(&mut self.short) } else { Bytes::ZERO };
        let front = Self { seq: self.seq, count, sent: self.sent - (self.count - count), short };
        self.seq += count;
        self.count -= count;
        front
    }

    /// Adds the segments that follow these.
    #[inline]
    pub fn append(&mut self, next: Self) {
        self.count += next.count;
        self.short += next.short;
        self.sent = self.sent.max(next.sent);
    }
}

/// A TSO packet on the wire, or a piece of one, back to back. A short segment is a burst of its own.
#[derive(Clone, Copy, Debug)]
pub struct Burst {
    pub flow: FlowId,
    pub segments: Segments,
    /// When the first segment has reached the NIC.
    pub arrival: Time,
    /// Whether it ends its TSO packet, whose last segment has PSH set.
    pub push: bool,
}

/// A flow's queue and NIC, and its number on that NIC's link.
#[derive(Clone, Copy, Debug)]
struct Home {
    queue: QueueId,
    nic: NicId,
    own: FlowId,
}

#[derive(Clone, Debug)]
pub struct Wire {
    links: PerNic<Link>,
    /// A bit for each link that may have flows whose timers must be set.
    touched: u64,
    flows_each: usize,
    homes: PerFlow<Home>,
    nics: PerQueue<NicId>,
    /// On their way to each queue, in the order of arrival.
    arrivals: PerQueue<VecDeque<Burst>>,
    /// When each queue last sent an ACK.
    last_tx: PerQueue<Option<Time>>,
    /// Whether the queue has asked to hear of its ACKs.
    reports_tx: PerQueue<bool>,
    /// When each of a queue's responses leaves the NIC, until a poll completes it.
    transmitted: PerQueue<VecDeque<Time>>,
    /// Queues that have something new to wait for: a first packet, or a transmit completion.
    expectant: Vec<QueueId>,
}

impl Wire {
    /// `window` is the receive window of the handshake.
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        topology: &Topology,
        window: Bytes,
        seed: Seed,
        sched: &mut Scheduler,
    ) -> Self {
        let flows_each = settings.traffic.flows as usize;
        let links = topology.nic_nodes.map(|nic, _| {
            sched.set_timer(Event::Link(nic), Time::ZERO);
            Link::new(settings, geometry, window, nic, seed)
        });
        let homes = topology.routes.map(|flow, route| Home {
            queue: route.queue,
            nic: topology.nics[route.queue],
            own: FlowId::new(flow.index() % flows_each),
        });
        Self {
            links,
            touched: 0,
            flows_each,
            homes,
            nics: topology.nics.clone(),
            arrivals: topology.napi_cpus.map(|_, _| VecDeque::new()),
            last_tx: topology.napi_cpus.map(|_, _| None),
            reports_tx: topology.napi_cpus.map(|_, _| false),
            transmitted: topology.napi_cpus.map(|_, _| VecDeque::new()),
            expectant: Vec::new(),
        }
    }

    #[inline]
    fn link(&mut self, nic: NicId) -> &mut Link {
        self.touched |= 1 << nic.index();
        &mut self.links[nic]
    }

    /// Puts on the wire to this queue's NIC all that its senders have started by now.
    #[inline]
    pub fn fetch_for(&mut self, queue: QueueId, now: Time) {
        self.fetch_bursts(self.nics[queue], now);
    }

    #[inline(never)]
    fn fetch_bursts(&mut self, nic: NicId, now: Time) {
        self.touched |= 1 << nic.index();
        let (link, first) = (&mut self.links[nic], nic.index() * self.flows_each);
        while let Some(mut burst) = link.next_burst(now) {
            burst.flow = FlowId::new(first + burst.flow.index());
            let queue = self.homes[burst.flow].queue;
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

    /// Starts the timers of the flows that have begun to send.
    #[inline]
    pub fn watch_senders(&mut self, sched: &mut Scheduler) {
        while self.touched != 0 {
            let nic = self.touched.trailing_zeros() as usize;
            self.touched &= self.touched - 1;
            while let Some((own, time)) = self.links[NicId::new(nic)].next_to_watch() {
                let flow = FlowId::new(nic * self.flows_each + own.index());
                sched.set_timer_by(Event::Tcp(flow), time.max(sched.now()));
            }
        }
    }

    /// When the first response that has not been completed leaves the NIC.
    #[inline]
    pub fn first_transmitted(&self, queue: QueueId) -> Option<Time> {
        self.transmitted[queue].front().copied()
    }

    /// Completes the packets of responses that have left by `now`, and returns how many.
    #[inline]
    pub fn complete_tx(&mut self, queue: QueueId, now: Time) -> u64 {
        let sent = &mut self.transmitted[queue];
        std::iter::from_fn(|| sent.pop_front_if(|left| *left <= now)).count() as u64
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
        let Self { arrivals, links, homes, .. } = self;
        (&mut arrivals[queue], |flow, segments| {
            links[homes[flow].nic].on_drop(homes[flow].own, segments)
        })
    }

    /// From now on each NIC passes segments on no faster than this.
    pub fn set_dma_times(&mut self, times: &PerNic<DmaTime>, now: Time) {
        for (nic, time) in times.entries() {
            self.fetch_bursts(nic, now);
            self.links[nic].set_dma_time(*time);
        }
    }

    /// The next segments to leave their senders are lost, on every link.
    pub fn lose(&mut self, segments: u64, now: Time) {
        for nic in self.links.ids() {
            self.fetch_bursts(nic, now);
            self.links[nic].lose(segments);
        }
    }

    /// Notes a drop behind the NIC.
    pub fn on_drop(&mut self, flow: FlowId, segments: Segments) {
        let Home { nic, own, .. } = self.homes[flow];
        self.links[nic].on_drop(own, segments);
    }

    /// Returns how many segments the sender had sent before this ACK, which do not echo it.
    #[inline]
    pub fn send_ack(&mut self, flow: FlowId, ack: Ack, sched: &mut Scheduler) -> u64 {
        let (now, Home { queue, nic, own }) = (sched.now(), self.homes[flow]);
        if self.links[nic].next_start() <= now {
            self.fetch_bursts(nic, now);
        }
        self.last_tx[queue] = Some(now);
        if self.reports_tx[queue] {
            self.expectant.push(queue);
        }
        let link = self.link(nic);
        let sent_before = link.sender(own).sent();
        if let Some(is_woken) = link.on_ack(own, ack, now, sched.spent()) {
            sched.charge_from(Op::VethTransmit, 1, 1);
            sched.charge_from(Op::VethWakeup, is_woken.into(), 1);
        }
        sched.set_timer_by(Event::Link(nic), link.next_arrival());
        let sender = link.sender(own);
        if sender.waits_for_reordering() {
            sched.set_timer_by(Event::Tcp(flow), sender.deadline().max(now));
        }
        sent_before
    }

    /// A packet has found its queue's NAPI asleep. On a veth pair it is the sender that wakes it.
    #[inline]
    pub fn on_raise(&mut self, queue: QueueId) {
        self.links[self.nics[queue]].charge_peer(Op::PeerWakeup, 1);
    }

    /// The flow's sender learns that a step has begun, and writes its message.
    pub fn write(&mut self, flow: FlowId, bytes: Bytes, sched: &mut Scheduler) {
        let Home { nic, own, .. } = self.homes[flow];
        self.fetch_bursts(nic, sched.now());
        self.links[nic].write(own, bytes, sched.now());
        self.watch_link(nic, sched);
    }

    /// The size of the response to the flow's next request, if that ends within the `read` bytes.
    #[inline]
    pub fn take_request(&mut self, flow: FlowId, read: Bytes) -> Option<Bytes> {
        let Home { nic, own, .. } = self.homes[flow];
        self.links[nic].take_request(own, read)
    }

    /// Sends a TSO packet of a response, once the step has got this far.
    #[inline]
    pub fn send_reply(&mut self, flow: FlowId, bytes: Bytes, is_last: bool, sched: &mut Scheduler) {
        let Home { queue, nic, own } = self.homes[flow];
        let left = self.links[nic].send_reply(own, bytes, is_last, sched.now() + sched.spent());
        if self.transmitted[queue].is_empty() {
            self.expectant.push(queue);
        }
        self.transmitted[queue].push_back(left);
        self.watch_link(nic, sched);
    }

    pub fn set_costs(&mut self, settings: &Settings) {
        self.links.iter_mut().for_each(|link| link.set_costs(settings));
    }

    pub fn restart_latency(&mut self, now: Time) {
        self.links.iter_mut().for_each(|link| link.restart_latency(now));
    }

    /// From when each request was due to the end of its response.
    pub fn request_latency(&self, now: Time) -> Latency {
        let each = self.links.ids().map(|nic| self.link_at(nic, now).request_latency(now));
        each.fold(Latency::new(now), Latency::joined)
    }

    #[inline]
    fn watch_link(&self, nic: NicId, sched: &mut Scheduler) {
        sched.set_timer_by(Event::Link(nic), self.links[nic].next_arrival());
    }

    pub fn on_link_timer(&mut self, nic: NicId, sched: &mut Scheduler) {
        sched.set_timer(Event::Link(nic), Time::NEVER);
        self.fetch_bursts(nic, sched.now());
        self.watch_link(nic, sched);
    }

    /// The sender's probe and timeout. The NIC must have reported every drop up to the present.
    pub fn on_tcp_timer(&mut self, flow: FlowId, sched: &mut Scheduler) {
        let Home { nic, own, .. } = self.homes[flow];
        let next = self.link(nic).on_timer(own, sched.now());
        sched.set_timer(Event::Tcp(flow), next);
        self.watch_link(nic, sched);
    }

    /// In segments.
    pub fn sender(&self, flow: FlowId) -> &Sender {
        let Home { nic, own, .. } = self.homes[flow];
        self.links[nic].sender(own)
    }

    /// Everything up to `now`, with the packets that have started and are not yet fetched.
    pub fn stats(&self, now: Time) -> (PerFlow<SenderStats>, PerNic<LinkStats>) {
        let each = self.links.map(|nic, _| self.link_at(nic, now).stats(now));
        let senders = each.iter().flat_map(|(senders, _)| senders.iter().copied()).collect();
        (senders, each.map(|_, (_, link)| link.clone()))
    }

    fn link_at(&self, nic: NicId, now: Time) -> Link {
        let mut link = self.links[nic].clone();
        while link.next_burst(now).is_some() {}
        link
    }

    /// Packets lost before the ring, as far as they have been fetched.
    pub fn drops(&self) -> u64 {
        self.links.iter().map(Link::drops).sum()
    }

    /// Lets a test hand the receiver the first `count` segments of each flow.
    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        self.links.iter_mut().for_each(|link| link.pretend_sent(count));
    }

    /// The flow's next new segment and byte, and the segments before it that have not reached the NIC.
    #[cfg(test)]
    pub fn audit(&self, flow: FlowId) -> ((u64, Bytes), Vec<Segments>) {
        let Home { queue, nic, own } = self.homes[flow];
        let (snd_nxt, mut missing) = self.links[nic].audit(own);
        let bursts = self.arrivals[queue].iter();
        missing.extend(bursts.filter(|burst| burst.flow == flow).map(|burst| burst.segments));
        (snd_nxt, missing)
    }

    /// Whether the flow has data, and will not ask for the link without another ACK.
    #[cfg(test)]
    pub fn waits_for_ack(&self, flow: FlowId) -> bool {
        self.links[self.homes[flow].nic].waits_for_ack(self.homes[flow].own)
    }
}
