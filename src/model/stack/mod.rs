//! The network stack, from software GRO to the sockets and the freeing of skbs.

mod acks;
mod autotune;
mod free;
mod gro;
mod reply;
mod skb;
mod socket;
mod tcp;
#[cfg(test)]
mod tests;
mod window;

pub use free::SpentSkb;
pub use gro::Packets;
pub use skb::Skb;
pub use socket::Socket;

use super::Seed;
use super::counters::counters;
use super::geometry::{Footprint, Geometry};
use super::ids::{FlowId, PerCpu, PerFlow, PerQueue, QueueId};
use super::jiffies::Jiffies;
use super::memory::Memory;
use super::sched::Scheduler;
use super::topology::Topology;
use super::wire::Wire;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};
use free::DeferList;
use gro::Gro;

/// The owners below the stack, which it is handed for each call.
pub struct Env<'a> {
    pub sched: &'a mut Scheduler,
    pub memory: &'a mut Memory,
    pub wire: &'a mut Wire,
}

counters! {
    #[derive(Copy, Default)]
    SocketStats {
        /// Bytes that the application has read.
        copied: Bytes,
        /// Segments that reached the socket.
        segments: u64,
        /// That of their skbs.
        truesize: Bytes,
        drops: u64,
    }
}

#[derive(Clone, Debug)]
pub struct Stack {
    gro: PerQueue<Gro>,
    sockets: PerFlow<Socket>,
    defer_lists: PerCpu<DeferList>,
    /// The flows whose delayed ACK is due.
    delayed_acks: PerCpu<Vec<FlowId>>,
    skb_defer_max: usize,
}

impl Stack {
    pub fn new(settings: &Settings, geometry: &Geometry, topology: &Topology, seed: Seed) -> Self {
        let jiffies = Jiffies::new(settings, seed);
        Self {
            gro: topology.napi_cpus.map(|_, _| Gro::new(settings, geometry)),
            sockets: (topology.routes)
                .map(|flow, &route| Socket::new(settings, geometry, flow, route, jiffies)),
            defer_lists: topology.cores.map(|_, _| DeferList::default()),
            delayed_acks: topology.cores.map(|_, _| Vec::new()),
            skb_defer_max: settings.kernel.skb_defer_max as usize,
        }
    }

    /// The window of the handshake.
    pub fn initial_window(&self) -> Bytes {
        self.sockets[FlowId::default()].rcv_wnd()
    }

    #[inline]
    pub fn sockets(&self) -> &PerFlow<Socket> {
        &self.sockets
    }

    #[inline]
    pub fn socket_mut(&mut self, flow: FlowId) -> &mut Socket {
        &mut self.sockets[flow]
    }

    /// `napi_gro_receive` for up to `budget` packets of `run`. Returns how many it took before a
    /// batch of skbs was ready.
    #[inline(always)]
    pub fn gro_receive(
        &mut self,
        run: &mut Packets,
        footprint: Footprint,
        budget: u64,
        env: &mut Env<'_>,
    ) -> u64 {
        let route = self.sockets[run.flow].polled_on(env.sched.cpu());
        self.gro[route.queue].receive(run, footprint, budget, route, env.memory, env.sched)
    }

    #[inline]
    pub fn gro_has_batch(&self, queue: QueueId) -> bool {
        self.gro[queue].has_batch()
    }

    /// Whether GRO has an skb that is not yet with its socket.
    #[inline]
    pub fn gro_holds_any(&self, queue: QueueId) -> bool {
        self.gro[queue].holds_any()
    }

    /// `napi_gro_flush`, of the skbs that were started before `cutoff`.
    #[inline]
    pub fn gro_flush(&mut self, queue: QueueId, cutoff: Time) {
        self.gro[queue].flush(cutoff);
    }

    /// `gro_normal_list`: hands the finished skbs to their sockets.
    #[inline]
    pub fn deliver(&mut self, queue: QueueId, env: &mut Env<'_>) {
        self.gro[queue].deliver(|flow, skb| self.sockets[flow].tcp_v4_rcv(skb, env));
    }

    /// Has the queue's CPU send the flow's delayed ACK, if that is due.
    pub fn on_tcp_timer(&mut self, flow: FlowId, sched: &mut Scheduler) {
        let socket = &mut self.sockets[flow];
        if socket.on_timer(sched) {
            let cpu = socket.route().napi_cpu;
            self.delayed_acks[cpu].push(flow);
            sched.interrupt(cpu);
        }
    }

    #[inline]
    pub fn on_interrupt(&mut self, env: &mut Env<'_>) {
        while let Some(flow) = self.delayed_acks[env.sched.cpu()].pop() {
            self.sockets[flow].send_ack(env);
        }
    }

    /// Whether an skb of the queue is in GRO, or waits to be freed.
    pub fn has_skbs_under_way(&self, queue: QueueId) -> bool {
        self.gro[queue].skbs().next().is_some()
            || self.spent_skbs().any(|skb| skb.route.queue == queue)
    }

    /// The flow's skbs in GRO and in its socket.
    #[cfg(test)]
    pub fn skbs(&self, flow: FlowId) -> impl Iterator<Item = &Skb> {
        let socket = &self.sockets[flow];
        let in_gro = self.gro[socket.route().queue].skbs().filter(move |(other, _)| *other == flow);
        in_gro.map(|(_, skb)| skb).chain(socket.skbs())
    }

    /// Whether the flow will send an ACK though no more data comes.
    pub fn owes_ack(&self, flow: FlowId) -> bool {
        self.sockets[flow].owes_ack() || self.delayed_acks.iter().any(|due| due.contains(&flow))
    }
}
