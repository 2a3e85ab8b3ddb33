//! Where data is when a CPU wants it: in its own cache, another core's, the last level, or memory.

use super::Memory;
use super::bus::{BusStats, DmaTime};
use super::cache::Spill;
use crate::model::ids::{CpuId, QueueId};
use crate::model::outcome::PoolKind;
use crate::model::sched::Scheduler;
use crate::model::topology::Route;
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
    pub fn note_skb(&mut self, segments: u64, short: Bytes, sched: &Scheduler) {
        self.passed[sched.cpu()] += SKB_BYTES + SEGMENT_BYTES * segments;
        self.bus.count_segments(segments, short);
    }

    /// Whether the driver must fetch each packet's header from memory.
    #[inline]
    pub fn misses_headers(&self, queue: QueueId) -> bool {
        self.ddio_node != Some(self.nodes[self.queues[queue].napi_cpu])
    }

    #[inline]
    pub fn note_ack(&mut self) {
        self.bus.count_ack();
    }

    /// A response's `bytes` have gone through this CPU's cache.
    #[inline]
    pub fn note_reply(&mut self, bytes: Bytes, sched: &Scheduler) {
        self.passed[sched.cpu()] += SKB_BYTES + bytes;
    }

    /// Charges for fetching `bytes` that `arrived` in a queue's pages, as they are copied.
    #[inline]
    pub fn fetch(&mut self, queue: QueueId, bytes: Bytes, arrived: Time, sched: &mut Scheduler) {
        let (cpu, home) = (sched.cpu(), self.queues[queue].node);
        self.passed[cpu] += bytes;
        let is_near = self.nodes[cpu] == home;
        let age = (is_near && self.ddio_node == Some(home)).then(|| sched.now() - arrived);
        sched.charge(Op::CopyMiss, (bytes.0 as f64 * self.cache.miss(bytes, age)) as u64);
        if !is_near {
            sched.charge(Op::CopyFar, bytes.0);
        }
    }

    /// The least time that DMA takes for a segment, whenever that has been worked out anew.
    #[inline]
    pub fn dma_time(&mut self, now: Time) -> Option<DmaTime> {
        (now >= self.updated_at + UPDATE_INTERVAL).then(|| self.update(now))
    }

    fn update(&mut self, now: Time) -> DmaTime {
        // The payload pages that go round between the pools, the rings and the sockets.
        let (mut all, mut cached) = (Bytes::ZERO, Bytes::ZERO);
        for (queue, state) in self.queues.entries().filter(|(_, state)| state.has_flows) {
            let space = self.page.space_of(self.pool(queue, PoolKind::Payload).inflight());
            all += space;
            if self.ddio_node == Some(state.node) {
                cached += space;
            }
        }
        let spill = self.cache.update(cached, now - std::mem::replace(&mut self.updated_at, now));
        let kept = (1.0 - spill.written) * cached.0 as f64 / all.0.max(1) as f64;
        self.bus.update(all, Spill { written: 1.0 - kept, ..spill })
    }

    pub fn bus_stats(&self) -> BusStats {
        self.bus.stats()
    }
}
