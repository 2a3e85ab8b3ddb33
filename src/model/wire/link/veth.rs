//! The sending end of a veth pair, where one core does all that a link's senders do.
//!
//! Its application writes to each socket that has room, and reads responses. Its NAPI thread takes in
//! ACKs and responses, and sends what a window had held back. So packets leave in groups.

use std::collections::VecDeque;

use super::Link;
use super::peer_core::PeerCore;
use crate::engine::ManyTimers;
use crate::model::ids::{FlowId, Id};
use crate::model::sched::Side;
use crate::model::wire::replies::Reply;
use crate::model::wire::{Ack, Burst};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

#[derive(Clone, Debug)]
pub struct Veth {
    pub core: PeerCore,
    /// What waits for the NAPI thread, beside the responses.
    acks: VecDeque<(Time, FlowId, Ack)>,
    /// What waits for the application.
    unread: VecDeque<Reply>,
    /// The flow whose packets the running task is sending.
    pushing: Option<FlowId>,
    /// Each flow's pacing timer, and when the last run of them began.
    paced: ManyTimers,
    timers_ran_at: Time,
    write_size: Bytes,
}

impl Veth {
    pub fn new(settings: &Settings) -> Self {
        let (acks, unread) = Default::default();
        let (core, paced) =
            (PeerCore::new(settings), ManyTimers::new(settings.traffic.flows as usize));
        Self {
            core,
            acks,
            unread,
            pushing: None,
            paced,
            timers_ran_at: Time::ZERO,
            write_size: settings.sender.write_size,
        }
    }

    /// An ACK has come. Returns whether the NAPI thread had to be woken.
    pub fn receive(&mut self, flow: FlowId, ack: Ack, at: Time) -> bool {
        let has_ended =
            self.core.is_running(Side::Napi) && self.pushing.is_none() && self.core.free_at() < at;
        let is_asleep = self.acks.is_empty() && (has_ended || !self.core.is_awake(Side::Napi));
        self.acks.push_back((at, flow, ack));
        is_asleep
    }

    fn first_ack(&self) -> Time {
        self.acks.front().map_or(Time::NEVER, |(arrival, ..)| *arrival)
    }

    fn first_unread(&self) -> Time {
        self.unread.front().map_or(Time::NEVER, |reply| reply.arrival)
    }

    #[cfg(test)]
    pub fn has_work(&self) -> bool {
        !self.acks.is_empty() || self.pushing.is_some() || self.paced.first().0 < Time::NEVER
    }
}

impl Link {
    /// By `Side`.
    fn has_work_since(&self, veth: &Veth) -> [Time; 2] {
        [
            veth.first_ack().min(self.replies.next_arrival()),
            veth.first_unread().min(self.ready.first().0),
        ]
    }

    pub(super) fn next_veth_step(&self, veth: &Veth) -> Time {
        let [napi, app] = self.has_work_since(veth);
        let sleeps = veth.core.is_idle() && veth.pushing.is_none();
        veth.core.free_at().max(if sleeps {
            napi.min(app).min(veth.paced.first().0)
        } else {
            Time::ZERO
        })
    }

    pub(super) fn veth_step(&mut self, veth: &mut Veth, now: Time) -> Option<Burst> {
        if let Some(flow) = veth.pushing {
            return self.push(veth, flow, now);
        }
        let (due, flow) = veth.paced.first();
        if due <= now {
            // The timers' softirq comes before either task, and one run takes all that are due.
            if due > veth.timers_ran_at {
                veth.timers_ran_at = now;
                veth.core.rouse(now);
                veth.core.charge(Op::PeerTimer, 1);
            }
            self.go_on_with(veth, FlowId::new(flow), now);
            return None;
        }
        let flow = match veth.core.pick(now, self.has_work_since(veth))? {
            Side::Napi if veth.first_ack() <= self.replies.next_arrival() => {
                let (_, flow, ack) = veth.acks.pop_front()?;
                veth.core.charge(Op::PeerReceive, 1);
                veth.core.charge(Op::PeerSkb, 1);
                self.peers[flow].tcp.on_ack(ack, now);
                self.watch_reordering(flow, now);
                flow
            }
            Side::Napi => {
                // Its first segment came as an ACK.
                let reply = self.replies.take_by(now)?;
                veth.core.charge(Op::PeerReceive, reply.bytes.0.saturating_sub(1) / self.mss.0);
                veth.unread.push_back(reply);
                return reply.is_large.then(|| {
                    veth.core.charge(Op::PeerSegment, 1);
                    self.bare_ack(reply.flow, veth.core.free_at())
                })?;
            }
            Side::Others if veth.first_unread() <= self.ready.first().0 => {
                let mut reply = veth.unread.pop_front()?;
                veth.core.charge(Op::PeerRead, 1);
                veth.core.charge(Op::PeerByte, reply.bytes.0);
                reply.arrival = now;
                let is_acked = self.on_reply(reply) && !reply.is_large;
                let ack = is_acked.then(|| self.bare_ack(reply.flow, now)).flatten();
                self.ready.set(reply.flow.index(), Time::NEVER);
                self.go_on_with(veth, reply.flow, now);
                return ack;
            }
            Side::Others => {
                let flow = FlowId::new(self.ready.first().1);
                self.ready.set(flow.index(), Time::NEVER);
                if self.peers[flow].tcp.write(veth.write_size, now) {
                    veth.core.charge(Op::PeerByte, veth.write_size.0);
                }
                flow
            }
        };
        self.go_on_with(veth, flow, now);
        None
    }

    /// Takes the flow's next packet, or else notes when the application has more for it.
    fn go_on_with(&mut self, veth: &mut Veth, flow: FlowId, now: Time) {
        let peer = &mut self.peers[flow];
        let packet = peer.tcp.dequeue(now);
        let paced = peer.tcp.paced_until().filter(|_| packet.is_none());
        // No timer is set for a time that has passed meanwhile.
        let goes_on = packet.is_some() || paced.is_some_and(|due| due <= veth.core.free_at());
        veth.pushing = goes_on.then_some(flow);
        veth.paced.set(flow.index(), paced.filter(|_| !goes_on).unwrap_or(Time::NEVER));
        match packet {
            Some(packet) => (peer.unsent, peer.push) = packet,
            None if peer.tcp.is_writable() => self.ready.set_by(flow.index(), now),
            None if paced.is_some() => {}
            None => self.ready.set(flow.index(), peer.tcp.next_write()),
        }
        self.watch(flow, now);
    }

    fn push(&mut self, veth: &mut Veth, flow: FlowId, now: Time) -> Option<Burst> {
        let (tcp, packet) = (&self.peers[flow].tcp, self.peers[flow].unsent);
        if packet.count == 0 {
            self.go_on_with(veth, flow, now);
            return None;
        }
        // A stream was copied when it was written.
        veth.core.charge(Op::PeerByte, if tcp.is_stream() { 0 } else { packet.length(self.mss).0 });
        veth.core.charge(Op::PeerSegment, packet.count);
        let start = veth.core.free_at().max(self.free_at);
        let burst = self.carry(flow, u64::MAX, start);
        if self.peers[flow].unsent.count == 0 {
            veth.core.charge(Op::PeerPacket, 1);
            self.go_on_with(veth, flow, now);
        }
        burst
    }
}
