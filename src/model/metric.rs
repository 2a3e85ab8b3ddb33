//! Every metric, declared once. It has the same name in JSON, CSV, checks and targets.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

macro_rules! metrics {
    ($($metric:ident $name:literal $unit:literal $meaning:literal;)*) => {
        /// A number that a run measures. Counts are per simulated second.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Metric {
            $($metric,)*
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$metric),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn unit(self) -> &'static str {
                [$($unit),*][self as usize]
            }

            pub fn meaning(self) -> &'static str {
                [$($meaning),*][self as usize]
            }
        }
    };
}

metrics! {
    Throughput "throughput_gbps" "Gbit/s" "Payload that the application read";
    WirePackets "wire_packets" "1/s" "Packets that reached the NIC";
    CpuApp "cpu.app_pct" "%" "Receiver CPU in the application and its system calls; 100 is one core";
    CpuSoftirq "cpu.softirq_pct" "%" "Receiver CPU in interrupts, softirq, ksoftirqd and NAPI threads";
    CpuTotal "cpu.total_pct" "%" "The sum of those two";
    CpuIowait "cpu.iowait_pct" "%" "Idle time that Linux shows as iowait, because a zcrx thread waits; it is not busy time";
    CyclesPerPage "cycles_per_page" "cycles" "Receiver cycles for each 4096 B of payload";
    DropsNoBuffer "drops.no_buffer" "1/s" "Packets that the NIC dropped because no buffer was posted";
    DropsNoMemory "drops.no_memory" "1/s" "Those of them that followed a refill for which the pool had no page";
    DropsSocket "drops.socket" "1/s" "Packets dropped at a full socket or backlog";
    Retransmits "retransmits" "1/s" "Segments sent again";
    Timeouts "tcp.timeouts" "1/s" "Retransmission timeouts";
    Acks "tcp.acks" "1/s" "ACKs sent with no response to carry them";
    Rcvbuf "tcp.rcvbuf_bytes" "B" "The mean receive buffer of a socket at the end";
    PayloadAllocFast "payload_pool.alloc_fast" "1/s" "Payload pages taken from the pool's cache";
    PayloadAllocSlow "payload_pool.alloc_slow" "1/s" "Calls to the page allocator that succeeded; never counted for a memory provider";
    PayloadAllocEmpty "payload_pool.alloc_empty" "1/s" "Times that both the cache and the ring were empty";
    PayloadAllocRefill "payload_pool.alloc_refill" "1/s" "Refills of the cache from the ring";
    PayloadRecycleCached "payload_pool.recycle_cached" "1/s" "Pages recycled into the cache, without the lock";
    PayloadRecycleCacheFull "payload_pool.recycle_cache_full" "1/s" "Direct recycles that found the cache full and went on to the ring";
    PayloadRecycleRing "payload_pool.recycle_ring" "1/s" "Pages recycled into the ring";
    PayloadRecycleRingFull "payload_pool.recycle_ring_full" "1/s" "Pages that the ring refused; the bulk call counts one for a batch";
    HeaderAllocFast "header_pool.alloc_fast" "1/s" "As for the payload pool";
    HeaderAllocSlow "header_pool.alloc_slow" "1/s" "As for the payload pool";
    HeaderAllocEmpty "header_pool.alloc_empty" "1/s" "As for the payload pool";
    HeaderAllocRefill "header_pool.alloc_refill" "1/s" "As for the payload pool";
    HeaderRecycleCached "header_pool.recycle_cached" "1/s" "As for the payload pool";
    HeaderRecycleCacheFull "header_pool.recycle_cache_full" "1/s" "As for the payload pool";
    HeaderRecycleRing "header_pool.recycle_ring" "1/s" "As for the payload pool";
    HeaderRecycleRingFull "header_pool.recycle_ring_full" "1/s" "As for the payload pool";
    PayloadLockAcquisitions "payload_lock.acquisitions" "1/s" "Times that a payload pool's producer lock was taken";
    PayloadLockContended "payload_lock.contended" "1/s" "Those that had to wait";
    PayloadLockHandoffs "payload_lock.handoffs" "1/s" "Those that followed another CPU's";
    PayloadLockWait "payload_lock.wait_pct" "%" "Time spent spinning on it; 100 is one core";
    HeaderLockAcquisitions "header_lock.acquisitions" "1/s" "Times that a header pool's producer lock was taken";
    HeaderLockContended "header_lock.contended" "1/s" "Those that had to wait";
    HeaderLockHandoffs "header_lock.handoffs" "1/s" "Those that followed another CPU's";
    HeaderLockWait "header_lock.wait_pct" "%" "Time spent spinning on it; 100 is one core";
    ProviderCycles "provider.cycles_pct" "%" "The share of receiver cycles in gen_pool, a freelist, or the page allocator and its IOMMU mappings";
    Interrupts "napi.interrupts" "1/s" "Interrupts from the NIC";
    Polls "napi.polls" "1/s" "NAPI polls";
    TimeSqueeze "napi.time_squeeze" "1/s" "Softirq passes that ran out of budget, as in softnet_stat";
    Aggregate "gro.hw_segments_mean" "segments" "Segments in a packet as the driver gets it";
    SkbSegments "gro.skb_segments_mean" "segments" "Segments in an skb as TCP gets it";
    ReadCalls "read.calls" "1/s" "Calls to recvmsg or io_uring_enter";
    ReadTime "read.time_pct" "%" "CPU time in them, without the softirqs that interrupt them; 100 is one core";
    ReadFrags "read.frags_mean" "frags" "Frags that such a call returns";
    ReleaseCalls "release.calls" "1/s" "Calls to SO_DEVMEM_DONTNEED";
    ReleaseTime "release.time_pct" "%" "CPU time in them, without the softirqs that interrupt them; 100 is one core";
    CqFull "zcrx.cq_full" "1/s" "Receive passes that a full completion queue cut short";
    Enospc "zcrx.enospc" "1/s" "Requests that ended with ENOSPC";
    CacheMiss "copy.cache_miss_pct" "%" "The share of copied bytes that had left the cache";
    PagesPosted "pages.posted" "pages" "Payload pages of 4 KiB in the RX rings, with `driver.spare_per_entry`: on average, or when a stall ended the run";
    PagesQueued "pages.queued" "pages" "Those filled and not yet read, or read and waiting for their skb to be freed";
    PagesHeld "pages.held" "pages" "Those that the application has and may not or does not yet return";
    PagesIdle "pages.idle" "pages" "Those in a pool, a refill ring or the provider";
    MemoryPeak "memory.peak_bytes" "B" "The most payload memory ever posted, queued and held at once, on the NIC where that is most";
    LatencyP50 "latency.p50_us" "us" "The median time from the wire to the application, without what was dropped or waited to be sent. With `requests`, from when one was due at its client to the end of its response";
    LatencyP99 "latency.p99_us" "us" "The 99th percentile of that time";
    LatencyMax "latency.max_us" "us" "The longest such time";
    LinkBusy "link.busy_pct" "%" "Time in which the link, or PCIe behind it, was carrying packets";
    SenderCpu "sender.cpu_pct" "%" "CPU of all senders; 100 is one core. No measurement backs it";
    SenderRwnd "sender.rwnd_limited_pct" "%" "Time in which a flow waited for the receive window";
    SenderCwnd "sender.cwnd_limited_pct" "%" "Time in which a flow waited for the congestion window or a timeout";
    SenderSndbuf "sender.sndbuf_limited_pct" "%" "Time in which a flow waited for its send buffer";
    SenderIdle "sender.idle_pct" "%" "Time in which a flow had nothing to send";
    Power "power_w" "W" "The receiver's power. Only the idle part is measured";
    RoiCpu "roi.cpu" "" "Throughput squared over cpu.total_pct";
    RoiPower "roi.power" "" "Throughput squared over power_w";
    PayloadAllocWaive "payload_pool.alloc_waive" "1/s" "Pages from the ring that the pool refused, because they are of another NUMA node";
    PcieBusy "pcie.busy_pct" "%" "Time in which PCIe was carrying payload";
    IommuBusy "iommu.busy_pct" "%" "Time in which DMA waited for the IOMMU to read page tables";
    MemoryTraffic "memory.traffic_gbps" "Gbit/s" "Payload written to memory by DMA or from the cache, and read back by a copy";
    ChannelsBusy "memory.bandwidth_pct" "%" "That traffic as a share of the memory bandwidth that other work leaves";
    Delivered "delivered_pct" "%" "The share of offered payload that the application read. For `bulk` and a closed loop, the share of packets that were not dropped";
    SlowestFlow "flows.slowest_gbps" "Gbit/s" "The throughput of the slowest flow";
    CpuBusiest "cpu.busiest_pct" "%" "The load of the busiest core, with other work and without empty busy polls";
    PagesBatched "pages.batched" "pages" "Held pages that the application is done with, and that wait for a release batch";
    RingCover "ring.cover_us" "us" "How long the posted buffers last at their queue's rate if nothing refills them, for the queue where that is shortest";
    DropsWire "drops.wire" "1/s" "Packets lost on the way to the NIC. No counter of the receiver shows them";
    DropsPort "drops.port" "1/s" "Packets that found the NIC's port buffer full, as mlx5's `rx_discards_phy`";
    LinkPaused "link.paused_pct" "%" "Time in which the NIC's pause frames held the link back";
    SkbTruesize "gro.skb_truesize_bytes" "B" "The truesize of an skb as TCP gets it";
    Copybreak "gro.copybreak" "1/s" "Packets that the driver copied whole";
    Requests "requests_per_s" "1/s" "Requests whose whole response reached the client";
    RequestPackets "requests.packets_mean" "packets" "Packets that reached the NIC for each of those, the clients' ACKs included";
    ClientWait "requests.client_wait_us" "us" "How long a request waited at its client for earlier ones, on average";
    ResponseThroughput "response_gbps" "Gbit/s" "The payload of responses";
    TxBusy "link.tx_busy_pct" "%" "Time in which the link was carrying responses";
    TxCompletions "napi.tx_completions" "1/s" "TSO packets of responses that polls completed";
    LatencyP999 "latency.p999_us" "us" "The 99.9th percentile of the time in `latency.p50_us`";
    LatencyReadP99 "latency.read_p99_us" "us" "The 99th percentile of the time from the wire to the application, with `requests` too";
    CpuBusyLoop "cpu.busy_loop_pct" "%" "The part of `cpu.app_pct` in busy polls that found nothing";
    CpuPerGbps "cpu.per_gbps_pct" "%" "Receiver CPU for each Gbit/s of payload";
    CpuPerRequest "cpu.per_request_us" "us" "Receiver CPU time for each request that was answered";
    PagesInOrder "pages.in_order_pct" "%" "The share of posted pages that follow their neighbour in memory";
    PagesFreedLate "pages.freed_late_pct" "%" "The share of pages whose last reference softirq dropped, as it freed an skb that another CPU had read";
    SocketsBusy "memory.socket_link_pct" "%" "Payload that crosses between the sockets, as a share of `host.socket_bandwidth`";
    StepP50 "step.p50_us" "us" "The median time from the start of a collective's step until its last message is whole. Computing is not part of it";
    StepP99 "step.p99_us" "us" "The 99th percentile of that time";
    StepSlowestP50 "step.slowest_p50_pct" "%" "The slowest flow's part in the median step: the share of it that passes after half of the messages are whole";
    StepSlowestP99 "step.slowest_p99_pct" "%" "The same for the step at the 99th percentile";
    StepTimeouts "step.timeout_pct" "%" "The share of steps in which a flow waits 200 ms or more for TCP's timer. That is a timeout, or the probe for a lost last segment";
    Steps "steps_per_s" "1/s" "Steps that were completed";
    BurstTime "burst.time_pct" "%" "The time in which a step's messages are under way. Any other traffic is one long burst";
    BurstRate "burst.gbps" "Gbit/s" "The throughput in that time";
    CpuBurst "cpu.burst_pct" "%" "Receiver CPU in that time, without the steps that have a timeout; 100 is one core";
    CpuBurstBusiest "cpu.burst_busiest_pct" "%" "The load of the busiest core in that time";
}

impl Metric {
    pub const COUNT: usize = Self::ALL.len();

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|metric| metric.name() == name)
    }
}

/// A value for every metric. Those of a run are finite, and a wait that has no end is infinite.
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics(pub [f64; Metric::COUNT]);

impl Metrics {
    pub fn from_fn(value: impl Fn(Metric) -> f64) -> Self {
        Self(std::array::from_fn(|index| value(Metric::ALL[index])))
    }

    /// Packets dropped in a second, wherever that was.
    pub fn drops(&self) -> f64 {
        use Metric::*;
        [DropsWire, DropsPort, DropsNoBuffer, DropsSocket].iter().map(|&one| self[one]).sum()
    }
}

impl Metrics {
    /// All but those of steps, where there are none.
    pub fn present(&self) -> impl Iterator<Item = Metric> {
        Metric::ALL.iter().copied().filter(|one| !one.is_of_steps() || self[*one].is_finite())
    }

    /// With the loads that there are while a step's messages are under way.
    pub fn in_bursts(&self) -> Self {
        use Metric::*;
        let (mut metrics, share) = (self.clone(), self[BurstTime] / 100.0);
        if self[Steps] > 0.0 {
            let loads = [LinkBusy, PcieBusy, ChannelsBusy, IommuBusy, SocketsBusy];
            for load in loads.into_iter().chain([SenderRwnd, SenderCwnd, SenderSndbuf]) {
                metrics[load] = (self[load] / share).min(100.0);
            }
            metrics[SenderCpu] /= share;
            metrics[MemoryTraffic] /= share;
            metrics[CpuBusiest] = self[CpuBurstBusiest];
        }
        metrics
    }
}

impl Default for Metrics {
    fn default() -> Self {
        Self([0.0; Metric::COUNT])
    }
}

impl Index<Metric> for Metrics {
    type Output = f64;

    fn index(&self, metric: Metric) -> &f64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Metrics {
    fn index_mut(&mut self, metric: Metric) -> &mut f64 {
        &mut self.0[metric as usize]
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0)
    }
}

impl<'a> Deserialize<'a> for Metrics {
    fn deserialize<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        // JSON holds an infinity as null.
        let values = Vec::<Option<f64>>::deserialize(from)?.into_iter();
        let values = Vec::from_iter(values.map(|one| one.unwrap_or(f64::INFINITY))).try_into();
        values.map(Self).map_err(|_| de::Error::custom("another number of metrics"))
    }
}

impl Metric {
    /// Whether it is a time that traffic waits, which means nothing unless the traffic arrives.
    pub fn is_latency(self) -> bool {
        use Metric::*;
        matches!(
            self,
            LatencyP50 | LatencyP99 | LatencyP999 | LatencyMax | LatencyReadP99 | ClientWait
        ) || self.is_of_steps()
    }

    /// Whether only a collective has it.
    pub fn is_of_steps(self) -> bool {
        use Metric::*;
        matches!(self, StepP50 | StepP99 | StepSlowestP50 | StepSlowestP99 | StepTimeouts)
    }

    /// Whether it tells of packets that were lost.
    pub fn is_loss(self) -> bool {
        use Metric::*;
        matches!(
            self,
            DropsNoBuffer
                | DropsNoMemory
                | DropsSocket
                | DropsPort
                | Retransmits
                | Timeouts
                | StepTimeouts
                | Delivered
        )
    }

    pub fn more_is_better(self) -> bool {
        matches!(
            self,
            Self::Throughput
                | Self::Requests
                | Self::ResponseThroughput
                | Self::WirePackets
                | Self::RoiCpu
                | Self::RoiPower
                | Self::Aggregate
                | Self::SkbSegments
                | Self::ReadFrags
                | Self::PagesIdle
                | Self::LinkBusy
                | Self::Delivered
                | Self::SlowestFlow
                | Self::RingCover
                | Self::Steps
                | Self::BurstRate
        )
    }
}
