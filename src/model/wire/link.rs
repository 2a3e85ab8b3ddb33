//! The link, which takes from each ready flow in turn, and the senders' CPUs.
//!
//! Packets wait in their sender's host, as far as TCP small queues lets them, so nothing is lost
//! before the NIC. PCIe, the IOMMU and memory slow the link as pause frames would.

use super::sender::{Ack, Sender, SenderStats};
use super::{Burst, Segments};
use crate::engine::{Stream, Timers};
use crate::model::geometry::Geometry;
use crate::model::ids::{FlowId, Id, PerFlow};
use crate::model::jiffies::Jiffies;
use crate::model::sched::{prices, time_of};
use crate::model::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::SenderApi;
use crate::scenario::costs::Op;
use crate::units::{PAGE_SIZE, Time};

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
}

#[derive(Clone, Debug)]
pub struct Link {
    peers: PerFlow<Peer>,
    /// When each flow next asks for the link.
    ready: Timers,
    free_at: Time,
    /// The time that one segment takes.
    spacing: Time,
    /// The same with the pause that the host asks for after each burst.
    pace: Time,
    rtt: Time,
    jitter: Time,
    /// The most segments in one turn.
    turn: u64,
    /// The sender's picoseconds for a TSO packet, a segment and an ACK.
    costs: (f64, f64, f64),
}

impl Link {
    pub fn new(settings: &Settings, geometry: &Geometry, initial_window: u64, seed: Seed) -> Self {
        let flows = settings.traffic.flows as usize;
        let (rtt, mss) = (settings.link.rtt, geometry.mss);
        let jiffies = Jiffies::new(settings, seed);
        let peer = |flow| {
            let random = seed.stream(Role::Source, flow);
            Peer {
                tcp: Sender::new(settings, geometry, initial_window, jiffies, random),
                push: false,
                unsent: Segments::default(),
                cpu_free_at: Time::ZERO,
                cpu_owed: 0.0,
                cpu_busy: Time::ZERO,
                jitter: seed.stream(Role::Jitter, flow),
            }
        };
        let mut ready: Timers = Timers::new(flows);
        (0..flows).for_each(|flow| ready.set(flow, Time::ZERO));

        let prices = prices(settings);
        let price = |op: Op| prices[op as usize].all;
        let per_byte = match settings.sender.api {
            SenderApi::Copy => price(Op::SendCopy),
            SenderApi::Devmem => price(Op::SendDevmem) / PAGE_SIZE.0 as f64,
            SenderApi::IoUring => price(Op::SendUring) / PAGE_SIZE.0 as f64,
        };
        Self {
            peers: (0..flows).map(peer).collect(),
            ready,
            free_at: Time::ZERO,
            spacing: geometry.spacing,
            pace: geometry.spacing,
            rtt,
            jitter: settings.link.jitter,
            turn: settings.link.interleave.map_or(u64::MAX, |size| (size.0 / mss.0).max(1)),
            costs: (price(Op::SendPacket), per_byte * mss.0 as f64, price(Op::SendAck)),
        }
    }

    /// Whether a host that needs `dma_time` for a segment keeps the link at its present pace.
    pub fn suits(&self, dma_time: Time) -> bool {
        self.pace == self.spacing.max(dma_time)
    }

    pub fn set_pace(&mut self, dma_time: Time) {
        self.pace = self.spacing.max(dma_time);
    }

    /// When the next packet could start.
    #[inline]
    pub fn next_start(&self) -> Time {
        self.ready.first().0.max(self.free_at)
    }

    /// A packet cannot arrive sooner than a round trip after it starts, so the link may lag that much.
    #[inline]
    pub fn next_arrival(&self) -> Time {
        self.next_start() + self.rtt
    }

    /// The next packet that started by `now`.
    #[inline]
    pub fn next_burst(&mut self, now: Time) -> Option<Burst> {
        loop {
            let (ready, flow) = self.ready.first();
            let start = ready.max(self.free_at);
            if start > now {
                return None;
            }
            let flow = FlowId::new(flow);
            let peer = &mut self.peers[flow];
            if peer.unsent.count == 0 {
                let Some((packet, push)) = peer.tcp.dequeue(start) else {
                    self.ready.set(flow.index(), peer.tcp.next_write());
                    continue;
                };
                let owed = std::mem::take(&mut peer.cpu_owed);
                let work = time_of(owed + self.costs.0 + self.costs.1 * packet.count as i64 as f64);
                peer.cpu_busy += work;
                peer.cpu_free_at = start + work;
                (peer.unsent, peer.push) = (packet, push);
            }
            let segments = peer.unsent.split_front(self.turn.min(peer.unsent.count));
            let is_last = peer.unsent.count == 0;
            self.free_at = start + self.pace * segments.count;
            self.ready.set(
                flow.index(),
                if is_last { self.free_at.max(peer.cpu_free_at) } else { self.free_at },
            );
            let push = is_last && peer.push;
            return Some(Burst { flow, segments, arrival: start + self.rtt + self.spacing, push });
        }
    }

    /// Every packet that started by `now` must have been fetched.
    #[inline]
    pub fn on_ack(&mut self, flow: FlowId, ack: Ack, now: Time) {
        let peer = &mut self.peers[flow];
        peer.tcp.on_ack(ack, now);
        peer.cpu_owed += self.costs.2;
        self.rouse(flow, now);
    }

    /// Runs the flow's timers, and returns when to run them again.
    pub fn on_timer(&mut self, flow: FlowId, now: Time) -> Time {
        if self.peers[flow].tcp.deadline() <= now {
            self.peers[flow].tcp.on_deadline(now);
            self.rouse(flow, now);
        }
        let tcp = &self.peers[flow].tcp;
        tcp.deadline().min(now + tcp.timer_min())
    }

    pub fn on_drop(&mut self, flow: FlowId, segments: Segments) {
        self.peers[flow].tcp.on_drop(segments);
    }

    pub fn sender(&self, flow: FlowId) -> &Sender {
        &self.peers[flow].tcp
    }

    pub fn stats(&self, now: Time) -> PerFlow<SenderStats> {
        self.peers.map(|_, peer| SenderStats {
            cpu_busy: peer.cpu_busy,
            offered: peer.tcp.offered(now),
            ..peer.tcp.stats(now)
        })
    }

    #[cfg(test)]
    pub fn pretend_sent(&mut self, count: u64) {
        self.peers.iter_mut().for_each(|peer| peer.tcp.pretend_sent(count));
        self.free_at = Time::from_secs(1000);
    }

    #[cfg(test)]
    pub fn audit(&self, flow: FlowId) -> (u64, Vec<Segments>) {
        let peer = &self.peers[flow];
        let (snd_nxt, dropped) = peer.tcp.audit();
        (snd_nxt, dropped.chain(Some(peer.unsent).filter(|unsent| unsent.count > 0)).collect())
    }

    #[cfg(test)]
    pub fn waits_for_ack(&self, flow: FlowId) -> bool {
        let (peer, after_any_run) = (&self.peers[flow], Time::from_secs(1000));
        peer.tcp.has_data()
            && self.ready.due(flow.index()).is_none()
            && peer.cpu_free_at <= after_any_run
    }

    #[inline]
    fn rouse(&mut self, flow: FlowId, now: Time) {
        let peer = &mut self.peers[flow];
        if peer.tcp.stops_waiting(now) {
            self.ready.set_by(
                flow.index(),
                (now + peer.jitter.exponential(self.jitter)).max(peer.cpu_free_at),
            );
        }
    }
}
