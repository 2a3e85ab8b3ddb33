//! The sending end of a veth pair: one core, which writes for all flows and takes in what comes back.
//!
//! While it is busy, its writer and its NAPI thread take turns. So packets leave in groups, and what
//! comes back waits to be taken in together.

use crate::model::sched::{IdleStates, op_costs, time_of};
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The TSO packets that go between two turns of the NAPI thread. `rxsim measure` counts three to four,
/// for streams and for requests.
const PACKETS_IN_TURN: u64 = 4;
/// A stream's writer is taken to write 128 KiB at a time, as iperf3 does.
const PACKETS_IN_WRITE: u64 = 2;
/// In the order of their declaration.
const OPS: [Op; 8] = [
    Op::PeerPacket,
    Op::PeerSegment,
    Op::PeerByte,
    Op::PeerReceive,
    Op::PeerRead,
    Op::PeerRetransmit,
    Op::PeerWakeup,
    Op::PeerTurn,
];

#[derive(Clone, Debug)]
pub struct PeerCore {
    free_at: Time,
    /// Until then its NAPI thread is running.
    polls_until: Time,
    /// Packets that wait for that thread.
    waiting: u64,
    /// Those that were sent since its last turn.
    sent: u64,
    /// A stream's writer copies ahead of what it sends.
    copies_ahead: bool,
    uncopied: Bytes,
    idle_states: IdleStates,
    picos: [f64; OPS.len()],
    busy: Time,
}

fn picos(settings: &Settings) -> [f64; OPS.len()] {
    let op_costs = op_costs(settings);
    OPS.map(|op| op_costs[op as usize].all + op_costs[op as usize].remote)
}

impl PeerCore {
    pub fn new(settings: &Settings) -> Self {
        Self {
            free_at: Time::ZERO,
            polls_until: Time::ZERO,
            idle_states: IdleStates::new(settings),
            picos: picos(settings),
            busy: Time::ZERO,
            waiting: 0,
            sent: 0,
            copies_ahead: settings.traffic.pattern == Pattern::Bulk,
            uncopied: Bytes::ZERO,
        }
    }

    pub fn set_costs(&mut self, settings: &Settings) {
        self.picos = picos(settings);
    }

    pub fn free_at(&self) -> Time {
        self.free_at
    }

    pub fn busy(&self) -> Time {
        self.busy
    }

    fn charge(&mut self, op: Op, count: u64) {
        let time = time_of(count as f64 * self.picos[op as usize - OPS[0] as usize]);
        // Far beyond any run, and short enough to add to.
        let end = Time::from_secs(1_000_000);
        (self.free_at, self.busy) = ((self.free_at + time).min(end), (self.busy + time).min(end));
    }

    fn copy(&mut self) {
        let bytes = std::mem::take(&mut self.uncopied);
        self.charge(Op::PeerByte, bytes.0);
    }

    /// Gives the NAPI thread its turn.
    fn poll(&mut self) {
        let packets = std::mem::take(&mut self.waiting);
        if packets > 0 {
            self.charge(Op::PeerTurn, (self.free_at > self.polls_until).into());
            self.charge(Op::PeerReceive, packets);
            self.polls_until = self.free_at;
        }
        self.sent = 0;
    }

    /// Does what was left for a free moment before `at`. Returns whether it then was idle.
    fn catch_up(&mut self, at: Time) -> bool {
        if at > self.free_at {
            self.poll();
        }
        if at > self.free_at {
            self.copy();
        }
        let is_idle = at > self.free_at;
        if is_idle {
            self.free_at = self.idle_states.start(self.free_at, at);
        }
        is_idle
    }

    /// Whether responses must wait for the writer, if that has more to send.
    pub fn is_writing(&self) -> bool {
        (1..PACKETS_IN_TURN).contains(&self.sent)
    }

    /// Writes a TSO packet.
    pub fn send(&mut self, segments: u64, bytes: Bytes, at: Time) {
        self.catch_up(at);
        if self.sent >= PACKETS_IN_TURN {
            self.copy();
            self.poll();
        }
        self.sent += 1;
        self.uncopied += bytes;
        if !self.copies_ahead || self.sent.is_multiple_of(PACKETS_IN_WRITE) {
            self.copy();
        }
        self.charge(Op::PeerPacket, 1);
        self.charge(Op::PeerSegment, segments);
    }

    pub fn retransmit(&mut self, segments: u64) {
        self.charge(Op::PeerRetransmit, segments);
    }

    pub fn wake_receiver(&mut self) {
        self.charge(Op::PeerWakeup, 1);
    }

    /// An ACK or a response has come. Returns whether the NAPI thread had to be woken.
    pub fn receive(&mut self, at: Time) -> bool {
        let is_idle = self.catch_up(at);
        let is_asleep = self.waiting == 0 && at >= self.polls_until;
        self.waiting += 1;
        if is_idle {
            self.poll();
        }
        is_asleep
    }

    /// Takes in a packet of a response, with its further `segments`, and reads it.
    pub fn read(&mut self, segments: u64, bytes: Bytes) {
        self.poll();
        self.charge(Op::PeerReceive, segments);
        self.charge(Op::PeerRead, 1);
        self.charge(Op::PeerByte, bytes.0);
    }
}
