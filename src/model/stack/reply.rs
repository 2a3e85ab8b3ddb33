//! A socket's way out: responses, and the client's ACKs of them.
//!
//! Its own congestion window and send buffer are left out, so a write never waits.

use super::{Env, Socket};
use crate::scenario::costs::Op;
use crate::units::Bytes;

impl Socket {
    /// Copies one TSO packet of a response and sends it, which also acknowledges what has arrived.
    #[inline]
    pub fn send_reply(&mut self, bytes: Bytes, is_last: bool, env: &mut Env<'_>) {
        let distance = self.write(env);
        env.sched.charge(Op::WriteByte, bytes.0);
        env.sched.charge_from(Op::TxPacket, 1, distance);
        env.memory.note_reply(bytes, env.sched);
        self.packets_out += 1;
        self.acks.on_reply(env.sched.now());
        self.transmit(env);
        env.wire.send_reply(self.flow, bytes, is_last, env.sched);
    }

    #[inline]
    pub fn receive_ack(&mut self, env: &mut Env<'_>) {
        self.polled_on(env.sched.cpu());
        let (distance, acked) = (self.write(env), self.packets_out.min(1));
        self.packets_out -= acked;
        env.sched.charge_from(Op::AckReceive, 1, distance);
        env.sched.charge(Op::TxAcked, acked);
        env.sched.charge(Op::SkbFree, 1);
    }
}
