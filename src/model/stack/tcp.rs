//! TCP's receive path, which runs in softirq or, for the backlog, on the application's CPU.

use super::{Env, Skb, Socket, SpentSkb};
use crate::linux::{TCP_DELACK_MIN, TCP_MAX_QUICKACKS, TCP_RTO_MIN};
use crate::model::wire::Ack;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// What `tcp_add_backlog` allows beyond twice the receive buffer, with a default send buffer.
const BACKLOG_SLACK: Bytes = Bytes::kib(64 + 43);

impl Socket {
    #[inline]
    pub(super) fn tcp_v4_rcv(&mut self, skb: Skb, env: &mut Env<'_>) {
        env.sched.charge_from(Op::SkbDeliver, 1, self.route.is_remote());
        self.stats.segments += skb.segments.count;
        if self.owned { self.add_backlog(skb, env) } else { self.tcp_rcv_established(skb, env) }
    }

    #[inline]
    fn add_backlog(&mut self, skb: Skb, env: &mut Env<'_>) {
        if let Some(tail) = self.backlog.back_mut() {
            env.sched.charge(Op::Coalesce, 1);
            if tail.try_coalesce(&skb, self.frags_max) {
                self.backlog_len += skb.space;
                return env.memory.put_emptied_head(self.route.queue, skb.heads, env.sched);
            }
        }
        if self.used() > self.window.rcvbuf() * 2 + BACKLOG_SLACK {
            return self.drop_skb(skb, env);
        }
        self.backlog_len += skb.truesize(self.head_truesize);
        self.backlog.push_back(skb);
    }

    #[inline]
    pub(super) fn tcp_rcv_established(&mut self, skb: Skb, env: &mut Env<'_>) {
        env.sched.charge_from(Op::TcpReceive, 1, self.route.is_remote());
        if !self.admits(&skb) {
            return self.drop_skb(skb, env);
        }
        self.note_received(&skb);
        let truesize = skb.truesize(self.head_truesize);
        self.rmem += truesize;
        if skb.segments.seq != self.rcv_nxt {
            debug_assert!(skb.segments.seq > self.rcv_nxt, "a segment came twice");
            let place =
                self.out_of_order.partition_point(|other| other.segments.seq < skb.segments.seq);
            self.out_of_order.insert(place, skb);
            return self.send_ack(env);
        }

        let fills_hole = !self.out_of_order.is_empty();
        let mut next = Some(skb);
        while let Some(skb) = next {
            self.queue_in_order(skb, env);
            next = self.out_of_order.pop_front_if(|next| next.segments.seq == self.rcv_nxt);
        }
        let now = env.sched.now();
        self.window.on_data(skb.segments.count, truesize, self.rcv_nxt, self.used(), now);
        if self.owned {
            self.ack_deferred = self.ack_deferred || fills_hole || self.wants_ack(now);
        } else if fills_hole || self.wants_ack(now) {
            self.send_ack(env);
        }

        // `sk_data_ready`.
        self.signalled = true;
        if std::mem::take(&mut self.has_sleeper) {
            env.sched.charge(Op::Wake, 1);
            env.sched.wake_thread(self.flow);
        }
    }

    /// `tcp_try_rmem_schedule`. Collapsing the queues to make room is left out.
    #[inline]
    fn admits(&mut self, skb: &Skb) -> bool {
        let unblocks_reader = self.receive_queue.is_empty() && skb.segments.seq == self.rcv_nxt;
        self.rmem <= self.window.rcvbuf() || self.window.stretch(self.rmem) || unblocks_reader
    }

    /// Notes an skb that TCP accepts, for the next ACK.
    #[inline]
    fn note_received(&mut self, skb: &Skb) {
        // After this long without data the sender must have timed out, so ACKs are quick again.
        if skb.arrived.0 > self.newest_arrival + TCP_RTO_MIN {
            self.quick_acks = TCP_MAX_QUICKACKS;
        }
        self.seen = self.seen.max(skb.segments.sent);
        self.newest_arrival = skb.arrived.1;
    }

    /// `tcp_queue_rcv`, for an skb that is already charged to the socket.
    #[inline]
    fn queue_in_order(&mut self, skb: Skb, env: &mut Env<'_>) {
        self.rcv_nxt = skb.segments.end();
        // A partly read skb is left alone, so that its frags stay where the reader counted them.
        let tail_is_whole = self.receive_queue.len() > 1 || self.front_offset == Bytes::ZERO;
        if let Some(tail) = self.receive_queue.back_mut() {
            env.sched.charge_from(Op::Coalesce, 1, self.route.is_remote() && self.owned);
            if tail_is_whole && tail.try_coalesce(&skb, self.frags_max) {
                self.rmem -= self.head_truesize;
                return env.memory.put_emptied_head(self.route.queue, skb.heads, env.sched);
            }
        }
        self.receive_queue.push_back(skb);
    }

    #[cold]
    fn drop_skb(&mut self, skb: Skb, env: &mut Env<'_>) {
        self.stats.drops += skb.segments.count;
        env.wire.on_drop(self.flow, skb.segments);
        SpentSkb::new(self.route, &skb, None).free(env.memory, env.sched);
    }

    /// `__tcp_ack_snd_check` for data in order. If it says no, the delayed ACK is started.
    #[inline]
    fn wants_ack(&mut self, now: Time) -> bool {
        let due = self.quick_acks > 0
            || self.window.unacked(self.rcv_nxt) > 1 && self.window.would_hold(self.used());
        if !due {
            self.ack_due = self.ack_due.min(now + TCP_DELACK_MIN);
        }
        due
    }

    /// Whether the delayed ACK is due, which the caller must then send.
    pub(super) fn take_delayed_ack(&mut self, now: Time) -> bool {
        let due = self.ack_due <= now && !self.owned;
        if due {
            self.ack_due = Time::NEVER;
        }
        due
    }

    #[inline]
    pub(super) fn send_ack(&mut self, env: &mut Env<'_>) {
        env.sched.charge(Op::Ack, 1);
        self.quick_acks = self.quick_acks.saturating_sub(1);
        self.ack_due = Time::NEVER;
        let window_end = self.window.advertise(self.rcv_nxt, self.used());
        let ack = Ack {
            rcv_nxt: self.rcv_nxt,
            window_end,
            seen: self.seen,
            arrival: self.newest_arrival,
        };
        env.wire.send_ack(self.flow, ack, env.sched);
    }
}
