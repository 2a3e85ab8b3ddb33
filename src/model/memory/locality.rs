//! Where data is when a CPU wants it: in its own cache, another core's, the last level, or memory.

use super::bus::{BusStats, DmaTime};
use super::cache::Spill;
use super::{Memory, Pools};
use crate::model::ids::{CpuId, PerNic, PerQueue, QueueId};
use crate::model::outcome::PoolKind;
use crate::model::sched::Scheduler;
use crate::model::topology::{Route, Topology};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// How often the cache and the bus are brought up to date.
const UPDATE_INTERVAL: Time = Time::from_micros(250);
/// A `tcp_sock` is about 2.3 KiB, and its route, file and hash bucket add a few cache lines.
const SOCKET_LINES: u64 = 40;
/// What the stack touches of an skb, and of each segment's completion, header and page.
const SKB_BYTES: Bytes = Bytes::kib(1);
const SEGMENT_BYTES: Bytes = Bytes(192);

/// The CPU that wrote a socket last, and how much had passed through its cache by then.
#[derive(Clone, Copy, Debug)]
pub struct Writer {
    cpu: CpuId,
    passed: Bytes,
}

impl Writer {
    pub fn new(cpu: CpuId) -> Self {
        Self { cpu, passed: Bytes::ZERO }
    }
}

/// How often a byte of each NIC crosses between the sockets, by DMA or in a copy.
pub(super) fn crossings(
    settings: &Settings,
    topology: &Topology,
    queues: &PerQueue<Pools>,
) -> PerNic<f64> {
    let mut crossings = topology.nic_nodes.map(|_, _| 0.0);
    for route in topology.routes.iter().filter(|_| !settings.receives_into_gpu()) {
        let Pools { nic, node, .. } = queues[route.queue];
        let reader = settings.node_of(topology.cores[route.app_cpu]);
        let by_copy = !settings.app.api.is_zero_copy() && reader != node;
        let count = u8::from(topology.nic_nodes[nic] != node) + u8::from(by_copy);
        crossings[nic] += f64::from(count) / settings.traffic.flows as f64;
    }
    crossings
}

impl Memory {
    /// Makes this CPU the socket's last writer, and returns the distance to the one before.
    #[inline]
    pub fn write_socket(&self, last: &mut Writer, route: Route, sched: &mut Scheduler) -> u32 {
        let cpu = sched.cpu();
        let passed = self.passed[cpu];
        let before = std::mem::replace(last, Writer { cpu, passed });
        if before.cpu != cpu {
            return route.distance;
        }
        // Under random replacement, this is near enough the share of its lines that others displaced.
        let since = passed - before.passed;
        if since * SOCKET_LINES > self.l2_size {
            sched.charge(Op::SocketMiss, SOCKET_LINES * since.0 / (since + self.l2_size).0);
        }
        0
    }

    /// An skb of `segments` has come from the NIC through this CPU's cache.
    #[inline]
    pub fn note_skb(&mut self, queue: QueueId, segments: u64, short: Bytes, sched: &Scheduler) {
        self.passed[sched.cpu()] += SKB_BYTES + SEGMENT_BYTES * segments;
        self.buses[self.queues[queue].nic].count_segments(segments, short);
    }

    /// Whether the driver must fetch each packet's header from memory.
    #[inline]
    pub fn misses_headers(&self, queue: QueueId) -> bool {
        self.queues[queue].ddio_node != Some(self.nodes[self.queues[queue].napi_cpu])
    }

    #[inline]
    pub fn note_ack(&mut self, queue: QueueId) {
        self.buses[self.queues[queue].nic].count_ack();
    }

    /// A response's `bytes` have gone through this CPU's cache.
    #[inline]
    pub fn note_reply(&mut self, bytes: Bytes, sched: &Scheduler) {
        self.passed[sched.cpu()] += SKB_BYTES + bytes;
    }

    /// Charges for fetching `bytes` that `arrived` in a queue's pages, as they are copied.
    #[inline]
    pub fn fetch(&mut self, queue: QueueId, bytes: Bytes, arrived: Time, sched: &mut Scheduler) {
        let (cpu, Pools { nic, ddio_node, node: home, .. }) = (sched.cpu(), &self.queues[queue]);
        let (home, cache) = (*home, &mut self.caches[self.nic_nodes[*nic] as usize]);
        self.passed[cpu] += bytes;
        let is_near = self.nodes[cpu] == home;
        let age = (is_near && *ddio_node == Some(home)).then(|| sched.now() - arrived);
        sched.charge(Op::CopyMiss, (bytes.0 as f64 * cache.miss(bytes, age)) as u64);
        if !is_near {
            sched.charge(Op::CopyFar, bytes.0);
        }
    }

    /// The least time that each NIC's DMA takes for a segment, whenever that has been worked out anew.
    #[inline]
    pub fn dma_times(&mut self, now: Time) -> Option<PerNic<DmaTime>> {
        (now >= self.updated_at + UPDATE_INTERVAL).then(|| self.update(now))
    }

    fn update(&mut self, now: Time) -> PerNic<DmaTime> {
        // The payload pages that go round between the pools, the rings and the sockets.
        let mut circling = self.nic_nodes.map(|_, _| (Bytes::ZERO, Bytes::ZERO));
        for (queue, state) in self.queues.entries().filter(|(_, state)| state.has_flows) {
            let space = self.page.space_of(self.pool(queue, PoolKind::Payload).inflight());
            let (all, cached) = &mut circling[state.nic];
            *all += space;
            if state.ddio_node == Some(state.node) {
                *cached += space;
            }
        }
        let elapsed = now - std::mem::replace(&mut self.updated_at, now);
        let spills = Vec::from_iter((0..).zip(&mut self.caches).map(|(node, cache)| {
            let own = circling.entries().filter(|(nic, _)| self.nic_nodes[*nic] == node);
            cache.update(own.map(|(_, (_, cached))| *cached).sum(), elapsed)
        }));
        circling.map(|nic, &(all, cached)| {
            let spill = spills[self.nic_nodes[nic] as usize];
            let kept = (1.0 - spill.written) * cached.0 as f64 / all.0.max(1) as f64;
            self.buses[nic].update(all, Spill { written: 1.0 - kept, ..spill })
        })
    }

    pub fn bus_stats(&self) -> PerNic<BusStats> {
        self.buses.map(|_, bus| bus.stats())
    }
}
