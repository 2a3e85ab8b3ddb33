//! Joins the link to the NIC's queues and to the sockets.

use super::Host;
use crate::scenario::costs::Op;
use crate::units::Time;

impl Host<'_> {
    pub(super) fn start_flows(&mut self) {
        self.timers.set(self.link_timer(), Time::ZERO);
        for flow in 0..self.flows.len() {
            self.set_tcp_timer(flow, self.link.peers[flow].tcp.timer_min());
        }
    }

    /// Puts on the wire all that the senders have started by now.
    #[inline]
    fn fetch_bursts(&mut self) {
        while let Some(burst) = self.link.next_burst(self.now) {
            let queue = self.flows[burst.flow].queue;
            let arrivals = &mut self.queues[queue].ring.arrivals;
            arrivals.push_back(burst);
            if arrivals.len() == 1 {
                self.watch_queue(queue);
            }
        }
    }

    /// A packet cannot arrive sooner than a round trip after it starts, so the link may lag that much.
    #[inline]
    fn watch_link(&mut self) {
        self.timers.set_by(self.link_timer(), self.link.next_start() + self.link.rtt);
    }

    pub(super) fn on_link_timer(&mut self) {
        self.timers.set(self.link_timer(), Time::NEVER);
        self.fetch_bursts();
        self.watch_link();
    }

    /// Lets the NIC receive all that has reached the queue by now.
    #[inline]
    pub(super) fn advance_ring(&mut self, queue: usize) {
        let peers = &mut self.link.peers;
        self.queues[queue]
            .ring
            .advance(self.now, &self.geometry, |flow, segments| peers[flow].tcp.on_drop(segments));
    }

    /// Brings the link and every ring up to the present, so that their counters can be read.
    pub fn catch_up(&mut self) {
        self.fetch_bursts();
        (0..self.queues.len()).for_each(|queue| self.advance_ring(queue));
    }

    #[inline]
    pub(super) fn send_ack(&mut self, flow: usize) {
        self.meter.charge(Op::Ack, 1);
        if self.link.next_start() <= self.now {
            self.fetch_bursts();
        }
        self.link.on_ack(flow, self.flows[flow].socket.make_ack(), self.now);
        self.watch_link();
    }

    /// The sender's probe and timeout, and the receiver's delayed ACK.
    pub(super) fn on_tcp_timer(&mut self, flow: usize) {
        let queue = self.flows[flow].queue;
        self.fetch_bursts();
        self.advance_ring(queue);
        let next = self.link.on_timer(flow, self.now);
        self.set_tcp_timer(flow, next);
        self.watch_link();

        let socket = &mut self.flows[flow].socket;
        if socket.ack_due <= self.now && !socket.owned {
            socket.ack_due = Time::NEVER;
            let cpu = self.queues[queue].cpu;
            self.cpus[cpu].delayed_acks.push(flow);
            self.interrupt(cpu);
        }
    }
}
