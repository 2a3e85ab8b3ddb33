//! A TCP socket on the receiver: its queues, and what its reader does to them.

use std::collections::VecDeque;

use super::acks::Acks;
use super::autotune::Autotune;
use super::reply::Resend;
use super::window::Window;
use super::{Env, Skb, SocketStats};
use crate::model::geometry::Geometry;
use crate::model::ids::{CpuId, FlowId};
use crate::model::jiffies::Jiffies;
use crate::model::memory::Writer;
use crate::model::topology::Route;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// Backlog skbs processed in one step.
const BACKLOG_STEP: usize = 4;

#[derive(Clone, Debug)]
pub struct Socket {
    pub(super) flow: FlowId,
    pub(super) route: Route,
    pub(super) mss: Bytes,
    pub(super) head_truesize: Bytes,
    pub(super) frags_max: u64,
    pub(super) is_veth: bool,
    pub(super) receive_queue: VecDeque<Skb>,
    /// In the order of sequence.
    pub(super) out_of_order: VecDeque<Skb>,
    /// What arrived while the application owned the socket. Its CPU runs TCP on these.
    pub(super) backlog: VecDeque<Skb>,
    pub(super) owned: bool,
    /// Whether the reader sleeps on the socket's wait queue or, with epoll, has yet to hear of data.
    pub(super) has_sleeper: bool,
    /// Whether data has been queued since the reader last locked the socket.
    pub(super) signalled: bool,
    /// The truesize of the two queues.
    pub(super) rmem: Bytes,
    /// The truesize of the backlog, which is reset only when all of it is done.
    pub(super) backlog_len: Bytes,
    pub(super) rcv_nxt: u64,
    /// The bytes before that segment.
    pub(super) received: Bytes,
    /// Packets of responses that the client has yet to acknowledge.
    pub(super) packets_out: u64,
    /// `None` with ordinary pages, where no ring runs empty for good.
    pub(super) resend: Option<Resend>,
    /// From the application to the CPU of the queue's interrupt.
    irq_distance: u32,
    /// The bytes that have been read from the first skb in the receive queue.
    pub(super) front_offset: Bytes,
    pub(super) window: Window,
    /// An ACK is owed once the backlog is drained.
    pub(super) ack_deferred: bool,
    pub(super) acks: Acks,
    pub(super) autotune: Autotune,
    pub(super) seen: u64,
    pub(super) stats: SocketStats,
    writer: Writer,
}

impl Socket {
    pub(super) fn new(
        settings: &Settings,
        geometry: &Geometry,
        flow: FlowId,
        route: Route,
        jiffies: Jiffies,
    ) -> Self {
        let window = Window::new(settings);
        Self {
            flow,
            route,
            mss: geometry.mss,
            head_truesize: geometry.head_truesize,
            frags_max: settings.kernel.max_skb_frags,
            is_veth: geometry.is_veth,
            receive_queue: VecDeque::new(),
            out_of_order: VecDeque::new(),
            backlog: VecDeque::new(),
            owned: false,
            has_sleeper: false,
            signalled: false,
            rmem: Bytes::ZERO,
            backlog_len: Bytes::ZERO,
            rcv_nxt: 0,
            received: Bytes::ZERO,
            packets_out: 0,
            resend: settings.app.api.is_zero_copy().then(|| Resend::new(settings.link.rtt)),
            irq_distance: route.distance,
            front_offset: Bytes::ZERO,
            autotune: Autotune::new(settings, &window, jiffies),
            window,
            ack_deferred: false,
            acks: Acks::new(settings, flow),
            seen: 0,
            stats: SocketStats::default(),
            writer: Writer::new(route.app_cpu),
        }
    }

    #[inline]
    pub fn route(&self) -> Route {
        self.route
    }

    /// Its route, now that `cpu` polls its queue. What is already queued is taken to be from there too.
    #[inline]
    pub(super) fn polled_on(&mut self, cpu: CpuId) -> Route {
        if cpu != self.route.napi_cpu {
            self.route.napi_cpu = cpu;
            self.route.distance =
                if cpu == self.route.app_cpu { 0 } else { self.irq_distance.max(1) };
        }
        self.route
    }

    /// Brings its cache lines to this CPU, and returns from what distance.
    #[inline]
    pub fn write(&mut self, env: &mut Env<'_>) -> u32 {
        env.memory.write_socket(&mut self.writer, self.route, env.sched)
    }

    pub fn stats(&self) -> SocketStats {
        self.stats
    }

    pub fn rcvbuf(&self) -> Bytes {
        self.window.rcvbuf()
    }

    /// The window in the last ACK.
    pub fn rcv_wnd(&self) -> Bytes {
        self.window.rcv_wnd()
    }

    pub fn out_of_order_frags(&self) -> u64 {
        self.out_of_order.iter().map(|skb| skb.frags).sum()
    }

    /// The first skb that can be read, and how much of it has been.
    #[inline]
    pub fn front(&self) -> Option<(&Skb, Bytes)> {
        self.receive_queue.front().map(|skb| (skb, self.front_offset))
    }

    #[inline]
    pub fn length_of(&self, skb: &Skb) -> Bytes {
        skb.segments.length(self.mss)
    }

    pub fn is_owned(&self) -> bool {
        self.owned
    }

    #[inline]
    pub fn was_signalled(&self) -> bool {
        self.signalled
    }

    /// Puts the reader on the wait queue, so that data wakes it, or takes it off.
    #[inline]
    pub fn set_sleeper(&mut self, sleeps: bool) {
        debug_assert!(!sleeps || self.receive_queue.is_empty(), "a reader sleeps on data");
        self.has_sleeper = sleeps;
    }

    #[inline]
    pub fn lock_sock(&mut self) {
        debug_assert!(!self.owned && self.backlog.is_empty());
        (self.owned, self.signalled) = (true, false);
    }

    /// Notes that `bytes` of the first skb were read.
    #[inline]
    pub fn consume(&mut self, bytes: Bytes) {
        debug_assert!(self.owned);
        self.front_offset += bytes;
        self.stats.copied += bytes;
    }

    /// `tcp_eat_recv_skb`. Held payload stops counting against the receive buffer here.
    #[inline]
    pub fn eat_front(&mut self) {
        if let Some(skb) = self.receive_queue.pop_front() {
            self.front_offset = Bytes::ZERO;
            self.rmem -= skb.truesize(self.head_truesize);
        }
    }

    /// `__tcp_cleanup_rbuf`: the ACK that may end a read.
    #[inline]
    pub fn cleanup_rbuf(&mut self, env: &mut Env<'_>) {
        let is_drained =
            self.rmem == Bytes::ZERO && self.window.unacked(self.received) > Bytes::ZERO;
        if self.window.has_two_unacked(self.received)
            || is_drained && self.acks.is_pushed()
            || self.window.can_double(self.received, self.used())
        {
            self.send_ack(env);
        }
    }

    /// One step of `release_sock`. Returns whether the socket is free again.
    #[inline]
    pub fn release_sock(&mut self, env: &mut Env<'_>) -> bool {
        debug_assert!(self.owned);
        for _ in 0..BACKLOG_STEP {
            let Some(skb) = self.backlog.pop_front() else {
                self.backlog_len = Bytes::ZERO;
                self.owned = false;
                if std::mem::take(&mut self.ack_deferred) {
                    self.send_ack(env);
                }
                return true;
            };
            env.sched.set_label("__release_sock");
            self.tcp_rcv_established(&skb, self.route.distance, env);
        }
        false
    }

    #[inline]
    pub(super) fn used(&self) -> Bytes {
        self.rmem + self.backlog_len
    }

    #[cfg(test)]
    pub(super) fn skbs(&self) -> impl Iterator<Item = &Skb> {
        self.backlog.iter().chain(&self.out_of_order).chain(&self.receive_queue)
    }

    /// When a timer sends something: a delayed ACK, or a response whose ACK was dropped.
    #[inline]
    pub(super) fn due(&self) -> Time {
        self.acks.due().min(self.resend.map_or(Time::NEVER, |resend| resend.due))
    }

    /// Whether an ACK will be sent though no more data comes.
    pub(super) fn owes_ack(&self) -> bool {
        self.owned || self.due() != Time::NEVER
    }

    /// Returns the first segment that has not been read to its end, and the bytes received in order.
    #[cfg(test)]
    pub fn audit(&self) -> (u64, Bytes) {
        let queued: Bytes =
            self.receive_queue.iter().map(|skb| skb.segments.length(self.mss)).sum();
        assert_eq!(self.stats.copied + queued, self.received + self.front_offset, "bytes");
        let charged = self.receive_queue.iter().chain(&self.out_of_order);
        assert_eq!(self.rmem, charged.map(|skb| skb.truesize(self.head_truesize)).sum(), "rmem");
        assert!(self.owned || self.backlog.is_empty());
        assert!(!self.has_sleeper || self.receive_queue.is_empty(), "a reader sleeps on data");
        (self.receive_queue.front().map_or(self.rcv_nxt, |skb| skb.segments.seq), self.received)
    }
}
