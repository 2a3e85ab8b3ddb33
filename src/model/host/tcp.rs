//! TCP's receive path, which runs in softirq or, for the backlog, on the application's CPU.

use super::Host;
use super::recycle::SpentSkb;
use crate::model::socket::Skb;
use crate::scenario::costs::Op;
use crate::units::Bytes;

/// Backlog skbs processed in one step.
const BACKLOG_STEP: usize = 4;

impl Host<'_> {
    #[inline]
    pub(super) fn tcp_v4_rcv(&mut self, flow: usize, skb: Skb) {
        let state = &self.flows[flow];
        self.meter.charge_from(Op::SkbDeliver, 1, state.remote);
        if state.socket.owned {
            self.add_backlog(flow, skb)
        } else {
            self.tcp_rcv_established(flow, skb)
        }
    }

    #[inline]
    fn add_backlog(&mut self, flow: usize, skb: Skb) {
        let state = &mut self.flows[flow];
        let socket = &mut state.socket;
        if let Some(tail) = socket.backlog.back_mut() {
            self.meter.charge(Op::Coalesce, 1);
            if tail.try_coalesce(&skb, self.settings.kernel.max_skb_frags) {
                socket.backlog_len += skb.space;
                let queue = state.queue;
                return self.free_head(queue, skb.heads);
            }
        }
        if socket.backlog_is_full() {
            return self.drop_skb(flow, skb);
        }
        socket.backlog_len += skb.truesize(self.geometry.head_truesize);
        socket.backlog.push_back(skb);
    }

    #[inline]
    fn tcp_rcv_established(&mut self, flow: usize, skb: Skb) {
        let state = &mut self.flows[flow];
        self.meter.charge_from(Op::TcpReceive, 1, state.remote);
        let socket = &mut state.socket;
        if !socket.admits(&skb) {
            return self.drop_skb(flow, skb);
        }
        socket.note_received(&skb);
        let truesize = skb.truesize(self.geometry.head_truesize);
        socket.rmem += truesize;
        if skb.segments.seq != socket.rcv_nxt {
            let place =
                socket.out_of_order.partition_point(|other| other.segments.seq < skb.segments.seq);
            socket.out_of_order.insert(place, skb);
            return self.send_ack(flow);
        }

        let fills_hole = !socket.out_of_order.is_empty();
        let mut next = Some(skb);
        while let Some(skb) = next {
            self.queue_in_order(flow, skb);
            let socket = &mut self.flows[flow].socket;
            next = socket.out_of_order.pop_front_if(|next| next.segments.seq == socket.rcv_nxt);
        }
        let socket = &mut self.flows[flow].socket;
        socket.window.on_data(
            skb.segments.count,
            truesize,
            socket.rcv_nxt,
            socket.used(),
            self.now,
        );
        if socket.owned {
            socket.ack_deferred = socket.ack_deferred || fills_hole || socket.wants_ack(self.now);
        } else if fills_hole || socket.wants_ack(self.now) {
            self.send_ack(flow);
        }
        self.data_ready(flow);
    }

    /// `tcp_queue_rcv`, for an skb that is already charged to the socket.
    #[inline]
    fn queue_in_order(&mut self, flow: usize, skb: Skb) {
        let state = &mut self.flows[flow];
        let socket = &mut state.socket;
        socket.rcv_nxt = skb.segments.end();
        // A partly read skb is left alone, so that its frags stay where the reader counted them.
        let tail_is_whole = socket.receive_queue.len() > 1 || socket.front_offset == Bytes::ZERO;
        if let Some(tail) = socket.receive_queue.back_mut() {
            self.meter.charge_from(Op::Coalesce, 1, state.remote && socket.owned);
            if tail_is_whole && tail.try_coalesce(&skb, self.settings.kernel.max_skb_frags) {
                socket.rmem -= self.geometry.head_truesize;
                let queue = state.queue;
                return self.free_head(queue, skb.heads);
            }
        }
        socket.receive_queue.push_back(skb);
    }

    #[cold]
    fn drop_skb(&mut self, flow: usize, skb: Skb) {
        self.counters.socket_drops += skb.segments.count;
        self.link.peers[flow].tcp.on_drop(skb.segments);
        self.free_skb(SpentSkb::new(flow, &skb, None));
    }

    /// One step of `release_sock`. Returns whether the socket is free again.
    #[inline]
    pub(super) fn release_sock(&mut self, flow: usize) -> bool {
        for _ in 0..BACKLOG_STEP {
            let socket = &mut self.flows[flow].socket;
            let Some(skb) = socket.backlog.pop_front() else {
                socket.backlog_len = Bytes::ZERO;
                socket.owned = false;
                if std::mem::take(&mut socket.ack_deferred) {
                    self.send_ack(flow);
                }
                return true;
            };
            self.step.label = "__release_sock";
            self.tcp_rcv_established(flow, skb);
        }
        false
    }
}
