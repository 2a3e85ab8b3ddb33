//! TCP's receive path, which runs in softirq or, for the backlog, on the application's CPU.

use super::{Env, Skb, Socket, SpentSkb};
use crate::linux::TCP_SACK_BLOCKS_EXPECTED;
use crate::model::sched::{Event, Scheduler};
use crate::model::wire::Ack;
use crate::scenario::costs::Op;
use crate::units::Bytes;

/// What `tcp_add_backlog` allows beyond twice the receive buffer, with a default send buffer.
const BACKLOG_SLACK: Bytes = Bytes::kib(64 + 43);

impl Socket {
    #[inline]
    pub(super) fn tcp_v4_rcv(&mut self, skb: &Skb, env: &mut Env<'_>) {
        env.memory.note_skb(self.route().queue, skb.segments.count, skb.segments.short, env.sched);
        let distance = self.write(env);
        env.sched.charge_from(Op::SkbDeliver, 1, distance);
        self.stats.segments += skb.segments.count;
        self.stats.truesize += skb.truesize(self.head_truesize);
        if self.owned {
            self.add_backlog(skb, env);
        } else {
            self.tcp_rcv_established(skb, distance, env);
        }
    }

    #[inline]
    fn add_backlog(&mut self, skb: &Skb, env: &mut Env<'_>) {
        if let Some(tail) = self.backlog.back_mut() {
            env.sched.charge(Op::Coalesce, 1);
            if tail.try_coalesce(skb, self.frags_max) {
                self.backlog_len += skb.space + skb.larger_heads;
                return env.memory.put_emptied_head(self.route.queue, skb.heads, env.sched);
            }
        }
        if self.used() > self.window.rcvbuf() * 2 + BACKLOG_SLACK {
            return self.drop_skb(skb, env);
        }
        self.backlog_len += skb.truesize(self.head_truesize);
        self.backlog.push_back(*skb);
    }

    /// `distance` is to the CPU that wrote the socket last or, for the backlog, the skb.
    #[inline]
    pub(super) fn tcp_rcv_established(&mut self, skb: &Skb, distance: u32, env: &mut Env<'_>) {
        env.sched.charge_from(Op::TcpReceive, 1, distance);
        if !self.admits(skb) {
            return self.drop_skb(skb, env);
        }
        if self.packets_out > 0 {
            self.clean_rtx_queue(self.packets_out, env);
        }
        self.resend.iter_mut().for_each(|resend| resend.on_arrival(skb.arrived.1));
        let now = env.sched.now();
        self.autotune.measure_echo(skb.segments.sent, !self.receive_queue.is_empty(), now);
        if skb.segments.seq != self.rcv_nxt {
            return self.queue_out_of_order(skb, env);
        }

        self.seen = self.seen.max(skb.segments.sent);
        self.rmem += skb.truesize(self.head_truesize);
        self.queue_in_order(skb, env);
        self.autotune.measure_window(self.received, self.window.rcv_wnd(), now);
        self.acks.on_data_in_order(|| self.window.rcv_wnd().0 / self.mss.0, now);
        self.grow_window(skb);
        let had_hole = !self.out_of_order.is_empty();
        while let Some(next) =
            self.out_of_order.pop_front_if(|next| next.segments.seq == self.rcv_nxt)
        {
            self.queue_in_order(&next, env);
        }
        self.ack_snd_check(had_hole && self.out_of_order.is_empty(), env);

        // `sk_data_ready`.
        self.signalled = true;
        if std::mem::take(&mut self.has_sleeper) {
            let distance: u64 = self.route.fetch(self.route.app_cpu, env.sched.cpu()).into();
            env.sched.surcharge(Op::Wake, distance);
            env.sched.charge(Op::Ipi, distance.min(1));
            env.sched.data_ready(self.route.thread, self.flow);
        }
    }

    /// `tcp_try_rmem_schedule`. Collapsing the queues to make room is left out.
    #[inline]
    fn admits(&mut self, skb: &Skb) -> bool {
        let unblocks_reader = self.receive_queue.is_empty() && skb.segments.seq == self.rcv_nxt;
        self.rmem <= self.window.rcvbuf() || self.window.stretch(self.rmem) || unblocks_reader
    }

    #[inline]
    fn grow_window(&mut self, skb: &Skb) {
        let (length, truesize) = (skb.segments.length(self.mss), skb.truesize(self.head_truesize));
        let segment = match skb.segments.count {
            1 => length,
            _ if skb.segments.short < self.mss => self.mss,
            count => Bytes(length.0 / count),
        };
        self.acks.on_segment(self.window.measure_rcv_mss(segment, length, truesize), skb.push);
        if self.window.on_data(length, self.used()) {
            self.acks.on_window_growth();
        }
    }

    /// `tcp_queue_rcv`, for an skb that is already charged to the socket.
    #[inline]
    fn queue_in_order(&mut self, skb: &Skb, env: &mut Env<'_>) {
        self.rcv_nxt = skb.segments.end();
        self.received += skb.segments.length(self.mss);
        // A partly read skb is left alone, so that its frags stay where the reader counted them.
        let tail_is_whole = self.receive_queue.len() > 1 || self.front_offset == Bytes::ZERO;
        if let Some(tail) = self.receive_queue.back_mut() {
            let distance = self.route.fetch(self.route.napi_cpu, env.sched.cpu());
            env.sched.charge_from(Op::Coalesce, 1, distance);
            if tail_is_whole && tail.try_coalesce(skb, self.frags_max) {
                self.rmem -= self.head_truesize;
                return env.memory.put_emptied_head(self.route.queue, skb.heads, env.sched);
            }
        }
        self.receive_queue.push_back(*skb);
    }

    /// `tcp_data_queue_ofo`. These pages cannot be read or freed until the hole before them is filled.
    #[cold]
    fn queue_out_of_order(&mut self, skb: &Skb, env: &mut Env<'_>) {
        let seq = skb.segments.seq;
        debug_assert!(seq > self.rcv_nxt, "a segment came twice");
        let place = self.out_of_order.partition_point(|other| other.segments.seq < seq);
        let before = place.checked_sub(1).filter(|&at| self.out_of_order[at].segments.end() == seq);
        // An ACK has room for few SACK blocks, so those that were held back go before a new one.
        if before.is_none() && self.acks.has_compressed() && self.has_many_sack_blocks() {
            self.send_ack(env);
        }

        self.seen = self.seen.max(skb.segments.sent);
        self.rmem += skb.truesize(self.head_truesize);
        env.sched.charge(Op::Coalesce, u64::from(before.is_some()));
        if before.is_some_and(|at| self.out_of_order[at].try_coalesce(skb, self.frags_max)) {
            self.rmem -= self.head_truesize;
            env.memory.put_emptied_head(self.route.queue, skb.heads, env.sched);
        } else {
            self.out_of_order.insert(place, *skb);
        }
        self.grow_window(skb);
        if let Some(window) = self.autotune.on_hole(self.out_of_order_span()) {
            self.window.make_room_for(window);
        }
        self.ack_snd_check(false, env);
    }

    fn has_many_sack_blocks(&self) -> bool {
        let pairs = self.out_of_order.iter().zip(self.out_of_order.iter().skip(1));
        let mut gaps = pairs.filter(|(one, next)| one.segments.end() < next.segments.seq);
        gaps.nth(TCP_SACK_BLOCKS_EXPECTED - 2).is_some()
    }

    fn out_of_order_span(&self) -> Bytes {
        self.mss * self.out_of_order.back().map_or(0, |last| last.segments.end() - self.rcv_nxt)
    }

    #[cold]
    fn drop_skb(&mut self, skb: &Skb, env: &mut Env<'_>) {
        self.stats.drops += skb.segments.count;
        env.wire.on_drop(self.flow, skb.segments);
        SpentSkb::new(self.route, skb, None).free(env.memory, env.sched);
    }

    /// `__tcp_ack_snd_check`: sends an ACK, or notes when one is due.
    #[inline]
    fn ack_snd_check(&mut self, is_urgent: bool, env: &mut Env<'_>) {
        let (used, now) = (self.used(), env.sched.now());
        let has_two = self.window.has_two_unacked(self.received);
        if has_two && self.window.is_half_full(used) {
            self.acks.stop_quick();
        }
        if is_urgent || self.acks.is_quick() || has_two && self.window.would_hold(used) {
            if self.owned { self.ack_deferred = true } else { self.send_ack(env) }
        } else if self.out_of_order.is_empty() {
            if self.acks.delay(now) {
                self.watch_ack(env.sched);
            }
        } else if self.acks.compress(self.rcv_nxt, self.autotune.rtt(), now) {
            self.watch_ack(env.sched);
        } else {
            self.send_ack(env);
        }
    }

    #[inline]
    pub(super) fn watch_ack(&self, sched: &mut Scheduler) {
        sched.set_timer_by(Event::Tcp(self.flow), self.due());
    }

    /// Whether an ACK is due that the caller must send. One that finds the socket owned is left
    /// to the owner.
    pub(super) fn on_timer(&mut self, sched: &mut Scheduler) -> bool {
        if self.due() > sched.now() {
            self.watch_ack(sched);
            return false;
        }
        self.acks.clear_due();
        self.resend.iter_mut().for_each(|resend| resend.on_timer(sched.now()));
        self.watch_ack(sched);
        self.ack_deferred |= self.owned;
        !self.owned
    }

    #[inline]
    pub(super) fn send_ack(&mut self, env: &mut Env<'_>) {
        let distance = self.route.fetch(self.route.napi_cpu, env.sched.cpu());
        env.sched.charge_from(Op::Ack, 1, distance);
        self.transmit(env);
    }

    /// What any packet tells the sender.
    #[inline]
    pub(super) fn transmit(&mut self, env: &mut Env<'_>) {
        env.memory.note_ack(self.route().queue);
        if self.window.is_half_full(self.used()) {
            self.acks.stop_quick();
        }
        self.acks.on_ack_sent();
        let window_end = self.window.advertise(self.received, self.used());
        let ack = Ack { rcv_nxt: self.rcv_nxt, window_end, seen: self.seen };
        let sent_before = env.wire.send_ack(self.flow, ack, env.sched);
        self.autotune.on_ack(sent_before, env.sched.now());
    }

    /// `tcp_rcv_space_adjust`, after a read.
    #[inline]
    pub fn adjust_space(&mut self, sched: &Scheduler) {
        let copied = self.stats.copied;
        let unread = self.received - copied;
        if let Some(window) = self.autotune.on_read(copied, unread, sched.now()) {
            let holes = self.autotune.on_hole(self.out_of_order_span());
            self.window.make_room_for(window.max(holes.unwrap_or_default()));
        }
    }
}
