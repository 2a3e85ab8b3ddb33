//! The link, which takes from each ready flow in turn, and the senders' CPUs.
//!
//! Packets wait in their sender's host, as far as TCP small queues lets them, so no switch
//! queues or drops them. A link numbers its own flows from 0.

mod peer_core;
mod veth;

use super::port::{Port, PortStats};
use super::replies::{Replies, Reply, ReplyStats};
use super::sender::{Ack, Sender, SenderStats, Source};
use super::{Burst, Segments};
use crate::engine::{ManyTimers, Stream};
use crate::model::counters::counters;
use crate::model::geometry::Geometry;
use crate::model::ids::{FlowId, Id, NicId, PerFlow};
use crate::model::jiffies::Jiffies;
use crate::model::latency::Latency;
use crate::model::memory::DmaTime;
use crate::model::sched::{op_costs, time_of};
use crate::model::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::SenderApi;
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Time};
use veth::Veth;

/// A sender with its own core.
#[derive(Clone, Debug)]
struct Peer {
    tcp: Sender,
    /// What is left of its TSO packet for later turns.
    unsent: Segments,
    /// Whether that packet ends with PSH.
    push: bool,
    cpu_free_at: Time,
    /// Picoseconds of ACK processing that come before the next packet.
    cpu_owed: f64,
    cpu_busy: Time,
    jitter: Stream,
    /// When its timers are next looked at.
    watched_at: Time,
}

counters! {
    LinkStats {
        port: PortStats,
        replies: ReplyStats,
        /// The time of a veth pair's sender.
        peer: Time,
    }
}

#[derive(Clone, Debug)]
pub struct Link {
    peers: PerFlow<Peer>,
    /// When each flow next asks for the link.
    ready: ManyTimers,
    free_at: Time,
    port: Port,
    replies: Replies,
    /// Flows whose timers must be looked at sooner than they were to be.
    to_watch: Vec<FlowId>,
    mss: Bytes,
    rtt: Time,
    jitter: Time,
    /// The most segments in one turn.
    turn: u64,
    /// The sender's picoseconds for a TSO packet, a byte and an ACK.
    costs: (f64, f64, f64),
    /// On a veth pair, this stands for every sender's own core.
    veth: Option<Box<Veth>>,
}

/// Picoseconds for a packet, a byte and an ACK.
fn sender_costs(settings: &Settings) -> (f64, f64, f64) {
    let op_costs = op_costs(settings);
    let amount = |op: Op| op_costs[op as usize].all;
    let per_byte = match settings.sender.api {
        SenderApi::Copy => amount(Op::SendCopy),
        SenderApi::Devmem => amount(Op::SendDevmem) / PAGE_SIZE.0 as f64,
        SenderApi::IoUring => amount(Op::SendUring) / PAGE_SIZE.0 as f64,
    };
    (amount(Op::SendPacket), per_byte, amount(Op::SendAck))
}

impl Link {
    pub fn set_costs(&mut self, settings: &Settings) {
        self.costs = sender_costs(settings);
        self.veth.iter_mut().for_each(|veth| veth.core.set_costs(settings));
    }

    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        initial_window: Bytes,
        nic: NicId,
        seed: Seed,
    ) -> Self {
        let flows = settings.traffic.flows as usize;
        let (rtt, mss) = (settings.link.rtt, geometry.mss);
        let jiffies = Jiffies::new(settings, seed);
        let peer = |own: usize| {
            let flow = nic.index() * flows + own;
            let random = seed.stream(Role::Source, flow);
            let mut jitter = seed.stream(Role::Jitter, flow);
            // Moderation holds a SYN back as it does any packet.
            let handshake = rtt.max(settings.nic.rx_usecs.unwrap_or_default())
                + jitter.exponential(settings.link.jitter);
            Peer {
                tcp: Sender::new(
                    settings,
                    geometry,
                    initial_window,
                    jiffies,
                    Source::new(settings, flow, random),
                )
                .after_handshake(handshake),
                push: false,
                unsent: Segments::default(),
                cpu_free_at: Time::ZERO,
                cpu_owed: 0.0,
                cpu_busy: Time::ZERO,
                jitter,
                watched_at: Time::NEVER,
            }
        };
        let mut ready = ManyTimers::new(flows);
        (0..flows).for_each(|flow| ready.set(flow, Time::ZERO));

        Self {
            peers: (0..flows).map(peer).collect(),
            ready,
            free_at: Time::ZERO,
            port: Port::new(settings, geometry, seed.stream(Role::Loss, nic.index())),
            replies: Replies::new(settings),
            to_watch: Vec::new(),
            mss,
            rtt,
            jitter: settings.link.jitter,
            turn: settings.link.interleave.map_or(u64::MAX, |size| (size.0 / mss.0).max(1)),
            costs: sender_costs(settings),
            veth: settings.driver.is_veth.then(|| Box::new(Veth::new(settings))),
        }
    }

    pub fn set_dma_time(&mut self, time: DmaTime) {
        self.port.set_dma_time(time);
    }

    pub fn lose(&mut self, segments: u64) {
        self.port.lose(segments);
    }

    /// It does nothing but on a veth pair.
    #[inline]
    pub fn charge_peer(&mut self, op: Op, count: u64) {
        self.veth.iter_mut().for_each(|veth| veth.core.charge(op, count));
    }

    /// When the next packet could start.
    #[inline]
    pub fn next_start(&self) -> Time {
        match &self.veth {
            None => self.ready.first().0.max(self.free_at).min(self.replies.next_arrival()),
            Some(veth) => self.next_veth_step(veth),
        }
    }

    /// A packet cannot arrive sooner than a round trip after it starts, so the link may lag that much.
    #[inline]
    pub fn next_arrival(&self) -> Time {
        self.next_start() + self.rtt
    }

    /// The next packet that started by `now`.
    #[inline(always)]
    pub fn next_burst(&mut self, now: Time) -> Option<Burst> {
        loop {
            while let Some((piece, is_dropped)) = self.port.next_piece() {
                if !is_dropped {
                    return Some(piece);
                }
                self.on_drop(piece.flow, piece.segments);
            }
            let (ready, flow) = self.ready.first();
            let start = ready.max(self.free_at);
            let burst = if self.veth.is_some() {
                self.step_veth(now)?
            } else {
                match self.replies.take_by(start.min(now)) {
                    Some(reply) => self
                        .on_reply(reply)
                        .then(|| self.bare_ack(reply.flow, reply.arrival))
                        .flatten(),
                    None if start > now => return None,
                    None => self.take_turn(FlowId::new(flow), start),
                }
            };
            if burst.is_some() {
                return burst;
            }
        }
    }

    /// `None` if no step starts by `now`.
    #[inline(never)]
    fn step_veth(&mut self, now: Time) -> Option<Option<Burst>> {
        let start = Some(self.next_start()).filter(|start| *start <= now)?;
        let mut veth = self.veth.take()?;
        let burst = self.veth_step(&mut veth, start);
        self.veth = Some(veth);
        Some(burst)
    }

    #[inline(always)]
    fn take_turn(&mut self, flow: FlowId, start: Time) -> Option<Burst> {
        let peer = &mut self.peers[flow];
        if peer.unsent.count == 0 {
            let Some((packet, push)) = peer.tcp.dequeue(start) else {
                self.ready.set(flow.index(), peer.tcp.next_write());
                return None;
            };
            let (owed, bytes) = (std::mem::take(&mut peer.cpu_owed), packet.length(self.mss));
            let work = time_of(owed + self.costs.0 + self.costs.1 * bytes.0 as i64 as f64);
            peer.cpu_busy += work;
            peer.cpu_free_at = start + work;
            (peer.unsent, peer.push) = (packet, push);
        }
        let (mut turn, count) = (self.turn, peer.unsent.count);
        if turn < count {
            // With no other flow to let in, the packet stays whole.
            self.ready.set(flow.index(), Time::NEVER);
            if self.ready.first().0 >= start + self.port.time_of(count) {
                turn = u64::MAX;
            }
        }
        let burst = self.carry(flow, turn, start);
        let peer = &self.peers[flow];
        let next = match peer.unsent.count {
            0 => self.free_at.max(peer.cpu_free_at),
            // A short segment ends the turn of the full ones before it.
            1 if count - 1 < turn => Time::ZERO,
            _ => self.free_at,
        };
        self.ready.set(flow.index(), next);
        self.watch(flow, start);
        burst
    }

    /// Puts up to `turn` segments of the flow's packet on the link.
    #[inline(always)]
    fn carry(&mut self, flow: FlowId, turn: u64, start: Time) -> Option<Burst> {
        let peer = &mut self.peers[flow];
        let full = peer.unsent.count - u64::from(peer.unsent.short > Bytes::ZERO);
        let segments = peer.unsent.split_front(turn.min(full).max(1));
        let push = peer.unsent.count == 0 && peer.push;
        let (free_at, whole) = self.port.carry(Burst { flow, segments, arrival: start, push });
        self.free_at = free_at;
        whole
    }

    /// Gives a client a packet of its response, and says whether no request will carry its ACK.
    fn on_reply(&mut self, Reply { flow, arrival, is_large, is_last, .. }: Reply) -> bool {
        let Some(client) = self.peers[flow].tcp.client_mut() else { return false };
        if let Some(request) = is_last.then(|| client.on_response(arrival)).flatten() {
            self.replies.count_answer(request.due, request.written, arrival);
        }
        let acks = client.acks(is_large, arrival);
        if is_last {
            self.rouse(flow, arrival);
        }
        acks
    }

    fn bare_ack(&mut self, flow: FlowId, sent: Time) -> Option<Burst> {
        let (segments, arrival) = (Segments::bare_ack(self.mss), sent.max(self.free_at));
        let (free_at, whole) = self.port.carry(Burst { flow, segments, arrival, push: false });
        self.free_at = free_at;
        whole
    }

    /// Every packet that started by `now` must have been fetched.
    ///
    /// On a veth pair the ACK leaves once the step has `spent` its time, and this returns whether it woke the sender.
    #[inline]
    pub fn on_ack(&mut self, flow: FlowId, ack: Ack, now: Time, spent: Time) -> Option<bool> {
        if let Some(veth) = &mut self.veth {
            let delay = self.peers[flow].jitter.exponential(self.jitter);
            return Some(veth.receive(flow, ack, now + spent + delay));
        }
        let peer = &mut self.peers[flow];
        peer.tcp.on_ack(ack, now);
        peer.cpu_owed += self.costs.2;
        self.rouse(flow, now);
        self.watch(flow, now);
        None
    }

    /// RACK's wait is shorter than any that `watch` allows for.
    fn watch_reordering(&mut self, flow: FlowId, now: Time) {
        let peer = &mut self.peers[flow];
        if peer.tcp.waits_for_reordering() {
            peer.watched_at = peer.watched_at.min(peer.tcp.deadline().max(now));
            self.to_watch.push(flow);
        }
    }

    /// Sees to it that the flow's timers are looked at before any that starts now can be due.
    #[inline]
    fn watch(&mut self, flow: FlowId, now: Time) {
        let peer = &mut self.peers[flow];
        let soonest = peer.tcp.soonest_deadline(now);
        if soonest < peer.watched_at {
            peer.watched_at = soonest.min(peer.tcp.deadline());
            self.to_watch.push(flow);
        }
    }

    #[inline]
    pub fn next_to_watch(&mut self) -> Option<(FlowId, Time)> {
        self.to_watch.pop().map(|flow| (flow, self.peers[flow].watched_at))
    }

    /// Runs the flow's timers, and returns when to run them again.
    pub fn on_timer(&mut self, flow: FlowId, now: Time) -> Time {
        if self.peers[flow].tcp.deadline() <= now {
            self.peers[flow].tcp.on_deadline(now);
            self.rouse(flow, now);
        }
        let peer = &mut self.peers[flow];
        peer.watched_at = peer.tcp.deadline().min(peer.tcp.soonest_deadline(now));
        peer.watched_at
    }

    /// The flow's application hands it the message of a step.
    pub fn write(&mut self, flow: FlowId, bytes: Bytes, now: Time) {
        self.peers[flow].tcp.offer(bytes, now);
        self.rouse(flow, now);
    }

    pub fn on_drop(&mut self, flow: FlowId, segments: Segments) {
        if !segments.is_bare_ack() {
            self.peers[flow].tcp.on_drop(segments);
            // The pair's sender learns of a drop as it happens.
            self.charge_peer(Op::PeerRetransmit, segments.count);
        }
    }

    #[inline]
    pub fn take_request(&mut self, flow: FlowId, read: Bytes) -> Option<Bytes> {
        self.peers[flow].tcp.client_mut()?.take_request(read)
    }

    #[inline]
    pub fn send_reply(&mut self, flow: FlowId, bytes: Bytes, is_last: bool, ready: Time) -> Time {
        self.replies.send(flow, bytes, is_last, ready)
    }

    pub fn restart_latency(&mut self, now: Time) {
        self.replies.restart_latency(now);
    }

    /// A request that has waited for longer than any answered one counts with its age, so that a
    /// connection that hangs is seen.
    pub fn request_latency(mut self, now: Time) -> Latency {
        let mut latency = self.replies.latency().clone();
        let longest = latency.max();
        let oldest = self.peers.iter_mut().filter_map(|peer| peer.tcp.client_mut()?.oldest_due());
        for due in oldest.filter(|due| *due + longest < now) {
            latency.record(1, due, due, now);
        }
        latency
    }

    pub fn drops(&self) -> u64 {
        self.port.stats().lost + self.port.stats().discarded
    }

    pub fn sender(&self, flow: FlowId) -> &Sender {
        &self.peers[flow].tcp
    }

    pub fn stats(&self, now: Time) -> (PerFlow<SenderStats>, LinkStats) {
        let senders = self.peers.map(|_, peer| SenderStats {
            cpu_busy: peer.cpu_busy,
            offered: peer.tcp.offered(now),
            ..peer.tcp.stats(now)
        });
        let peer = self.veth.as_ref().map(|veth| veth.core.busy()).unwrap_or_default();
        (senders, LinkStats { port: self.port.stats(), replies: self.replies.stats(), peer })
    }

    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        self.peers.iter_mut().for_each(|peer| peer.tcp.pretend_sent(count));
        self.free_at = Time::from_secs(1000);
    }

    #[cfg(test)]
    pub fn audit(&self, flow: FlowId) -> ((u64, Bytes), Vec<Segments>) {
        let peer = &self.peers[flow];
        let (snd_nxt, dropped) = peer.tcp.audit();
        (snd_nxt, dropped.chain(Some(peer.unsent).filter(|unsent| unsent.count > 0)).collect())
    }

    #[cfg(test)]
    pub fn waits_for_ack(&self, flow: FlowId) -> bool {
        let (peer, after_any_run) = (&self.peers[flow], Time::from_secs(1000));
        peer.tcp.has_data()
            && !self.veth.as_ref().is_some_and(|veth| veth.has_work())
            && self.ready.due(flow.index()).is_none()
            && peer.cpu_free_at <= after_any_run
    }

    #[inline]
    fn rouse(&mut self, flow: FlowId, now: Time) {
        let peer = &mut self.peers[flow];
        let ready = peer.tcp.stops_waiting(now);
        if ready != Time::NEVER {
            let delayed = now + peer.jitter.exponential(self.jitter);
            self.ready.set_by(flow.index(), delayed.max(ready).max(peer.cpu_free_at));
        }
    }
}
