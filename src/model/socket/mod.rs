//! A TCP socket on the receiver: its queues and its window.

mod skb;
mod window;

pub use skb::{Heads, Skb};
pub use window::Window;

use std::collections::VecDeque;

use super::wire::Ack;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// `TCP_DELACK_MIN`.
const DELAYED_ACK: Time = Time::from_millis(40);
/// `TCP_MAX_QUICKACKS`.
const QUICK_ACKS: u64 = 16;
/// After this long without data the sender must have timed out, so ACKs are quick again.
const IDLE_FOR_QUICK_ACKS: Time = Time::from_millis(200);
/// What `tcp_add_backlog` allows beyond twice the receive buffer, with a default send buffer.
const BACKLOG_SLACK: Bytes = Bytes::kib(64 + 43);

#[derive(Clone, Debug)]
pub struct Socket {
    pub receive_queue: VecDeque<Skb>,
    /// In the order of sequence.
    pub out_of_order: VecDeque<Skb>,
    /// What arrived while the application owned the socket. Its CPU runs TCP on these.
    pub backlog: VecDeque<Skb>,
    pub owned: bool,
    /// The truesize of the two queues.
    pub rmem: Bytes,
    /// The truesize of the backlog, which is reset only when all of it is done.
    pub backlog_len: Bytes,
    pub rcv_nxt: u64,
    /// Bytes that the application has read.
    pub copied: Bytes,
    /// Those of them that came from the first skb in the receive queue.
    pub front_offset: Bytes,
    pub window: Window,
    /// An ACK is owed once the backlog is drained.
    pub ack_deferred: bool,
    /// When the delayed ACK is due.
    pub ack_due: Time,
    seen: u64,
    newest_arrival: Time,
    quick_acks: u64,
}

impl Socket {
    pub fn new(settings: &Settings, mss: Bytes) -> Self {
        Self {
            receive_queue: VecDeque::new(),
            out_of_order: VecDeque::new(),
            backlog: VecDeque::new(),
            owned: false,
            rmem: Bytes::ZERO,
            backlog_len: Bytes::ZERO,
            rcv_nxt: 0,
            copied: Bytes::ZERO,
            front_offset: Bytes::ZERO,
            window: Window::new(settings, mss),
            ack_deferred: false,
            ack_due: Time::NEVER,
            seen: 0,
            newest_arrival: Time::ZERO,
            quick_acks: QUICK_ACKS,
        }
    }

    #[inline]
    pub fn used(&self) -> Bytes {
        self.rmem + self.backlog_len
    }

    #[inline]
    pub fn backlog_is_full(&self) -> bool {
        self.used() > self.window.rcvbuf * 2 + BACKLOG_SLACK
    }

    /// `tcp_try_rmem_schedule`. Collapsing the queues to make room is left out.
    #[inline]
    pub fn admits(&mut self, skb: &Skb) -> bool {
        let unblocks_reader = self.receive_queue.is_empty() && skb.segments.seq == self.rcv_nxt;
        self.rmem <= self.window.rcvbuf || self.window.stretch(self.rmem) || unblocks_reader
    }

    /// Notes an skb that TCP accepts, for the next ACK.
    #[inline]
    pub fn note_received(&mut self, skb: &Skb) {
        if skb.arrived.0 > self.newest_arrival + IDLE_FOR_QUICK_ACKS {
            self.quick_acks = QUICK_ACKS;
        }
        self.seen = self.seen.max(skb.segments.sent);
        self.newest_arrival = skb.arrived.1;
    }

    /// `__tcp_ack_snd_check` for data in order. If it says no, the delayed ACK is started.
    #[inline]
    pub fn wants_ack(&mut self, now: Time) -> bool {
        let due = self.quick_acks > 0
            || self.window.unacked(self.rcv_nxt) > 1 && self.window.would_hold(self.used());
        if !due {
            self.ack_due = self.ack_due.min(now + DELAYED_ACK);
        }
        due
    }

    /// `__tcp_cleanup_rbuf`: whether a read ends with an ACK.
    #[inline]
    pub fn wants_ack_after_read(&self) -> bool {
        let unacked = self.window.unacked(self.rcv_nxt);
        unacked > 1
            || unacked == 1 && self.rmem == Bytes::ZERO
            || self.window.can_double(self.rcv_nxt, self.used())
    }

    #[inline]
    pub fn make_ack(&mut self) -> Ack {
        self.quick_acks = self.quick_acks.saturating_sub(1);
        self.ack_due = Time::NEVER;
        let window_end = self.window.advertise(self.rcv_nxt, self.used());
        Ack { rcv_nxt: self.rcv_nxt, window_end, seen: self.seen, arrival: self.newest_arrival }
    }
}
