//! A socket's way out: responses, and the client's ACKs of them.
//!
//! Its own congestion window and send buffer are left out, so a write never waits. A response
//! that is sent again counts as an ACK. It matters because its completion polls a ring that ran empty.

use super::{Env, Socket};
use crate::linux::{TCP_RTO_MIN, TCP_TIMEOUT_MIN};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The retransmission timer of responses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resend {
    pub due: Time,
    /// What arrives from this time on acknowledges the last response.
    acked_from: Time,
    rtt: Time,
}

impl Resend {
    pub fn new(rtt: Time) -> Self {
        Self { due: Time::NEVER, acked_from: Time::ZERO, rtt }
    }

    /// A tail loss probe comes soon, unless a single packet may be waiting for a delayed ACK.
    fn on_reply(&mut self, now: Time) {
        let wait = if self.due == Time::NEVER { TCP_RTO_MIN } else { TCP_TIMEOUT_MIN };
        (self.due, self.acked_from) = (now + self.rtt * 2 + wait, now + self.rtt);
    }

    #[inline]
    pub fn on_arrival(&mut self, arrival: Time) {
        if arrival >= self.acked_from {
            self.due = Time::NEVER;
        }
    }

    pub fn on_timer(&mut self, now: Time) {
        if self.due <= now {
            self.due = now + TCP_RTO_MIN;
        }
    }
}

impl Socket {
    /// Copies one TSO packet of a response and sends it, which also acknowledges what has arrived.
    #[inline]
    pub fn send_reply(&mut self, bytes: Bytes, is_last: bool, env: &mut Env<'_>) {
        let distance = self.write(env);
        env.sched.charge(Op::WriteByte, bytes.0);
        env.sched.charge_from(Op::TxPacket, 1, distance);
        if self.is_veth {
            env.sched.charge_from(Op::VethSegment, bytes.0.saturating_sub(1) / self.mss.0, 1);
        }
        env.memory.note_reply(bytes, env.sched);
        self.packets_out += 1;
        self.acks.on_reply(env.sched.now());
        self.transmit(env);
        if let Some(resend) = &mut self.resend {
            resend.on_reply(env.sched.now());
            self.watch_ack(env.sched);
        }
        env.wire.send_reply(self.flow, bytes, is_last, env.sched);
    }

    /// Frees `acked` packets of responses.
    #[inline]
    pub(super) fn clean_rtx_queue(&mut self, acked: u64, env: &mut Env<'_>) {
        self.packets_out -= acked;
        env.sched.charge(Op::TxAcked, acked);
        if self.is_veth {
            env.sched.charge_from(Op::VethAcked, acked, 1);
        }
    }

    #[inline]
    pub fn receive_ack(&mut self, env: &mut Env<'_>) {
        self.polled_on(env.sched.cpu());
        let distance = self.write(env);
        env.sched.charge_from(Op::AckReceive, 1, distance);
        self.clean_rtx_queue(self.packets_out.min(1), env);
        self.resend.iter_mut().for_each(|resend| resend.on_arrival(env.sched.now()));
        env.sched.charge(Op::SkbFree, 1);
    }
}
