//! Every scenario key: its type, default, bounds and meaning.
//!
//! The bounds are rxsim's own limits. What a real driver or kernel would refuse is in `obstacles.rs`.

use super::choices::*;
use super::costs::Costs;
use super::extra::Extra;
use super::histogram::Measure;
use super::key::{Field, Key, keys};
use super::value::{Kind, Value};
use crate::units::{Bytes, Hertz, Rate, Time};

/// The highest core number.
const CORE_MAX: u64 = 1023;
pub(super) const QUEUES_MAX: u64 = 512;
const NODES_MAX: u64 = 64;
const NICS_MAX: u64 = 64;
const DISTANCE: Kind = Kind::Count(1, 32);
const ROUND_TRIP: Kind = Kind::Time(Time::from_nanos(40), Time::from_micros(5));
const BUS_RATE: Kind = Kind::Rate(Rate(1e8), Rate(1e14));
const RATE: Kind = Kind::Rate(Rate(1e6), Rate(3.2e12));
const SHORT_TIME: Kind = Kind::Time(Time::ZERO, Time::from_millis(100));
const LONG_TIME: Kind = Kind::Time(Time::ZERO, Time::from_secs(10));
const SOCKET_BUFFER: Kind = Kind::Size(Bytes::kib(4), Bytes::gib(2));
const PACKET_SIZE: Kind = Kind::Size(Bytes::kib(1), Bytes::mib(1));
const SEGMENT: Kind = Kind::Size(Bytes::kib(4), Bytes::gib(256));
const WRITE_SIZE: Kind = Kind::Size(Bytes(1), Bytes::gib(1));
const SIZES: Kind = Kind::Histogram(Measure::Size);
const TIMES: Kind = Kind::Histogram(Measure::Time);
const SIGMA: Kind = Kind::Number(0.0, 4.0);
pub(super) const FLOWS_MAX: u64 = 1 << 16;
const FRAMES: Kind = Kind::Count(1, 1 << 20);
const RING: Kind = Kind::Count(1, 1 << 20);

keys! {
    host: Host {
        /// The clock of every core, on the receiver and the sender.
        clock: Hertz = "3.73GHz", Kind::Clock(Hertz(1e8), Hertz(1e11));
        /// The receiver's cores, or with `host.smt` its hyperthreads. A scenario that uses more cannot exist.
        cores: u64 = "112", Kind::Count(1, CORE_MAX + 1);
        /// Whether each two of those are hyperthreads of one core.
        smt: bool = "false", Kind::Flag;
        /// How far apart the numbers of two such siblings are. `auto` is half of `host.cores`, as on most servers.
        /// Virtual machines mostly have 1.
        smt_offset: Option<u64> = "auto", Kind::Count(1, CORE_MAX / 2 + 1), or "auto";
        /// How many times longer work takes while its sibling is busy. The default is assumed: two do a quarter more than one.
        smt_slowdown: f64 = "1.6", Kind::Number(1.0, 3.0);
        /// What this host's costs rest on. `rxsim measure` and `rxsim calibrate` set it, and every answer says it.
        costs_from: CostsFrom = "other-hosts", Kind::Choice;
        /// The NUMA nodes among which those cores are divided, in order. With 1, everything is on the NIC's node.
        numa_nodes: u64 = "1", Kind::Count(1, NODES_MAX);
        /// How many times a cost's `remote` cycles are paid between two nodes.
        node_distance: u64 = "2", DISTANCE;
        /// Consecutive cores that share a last-level cache, as in an EPYC's core complex.
        complex_cores: Option<u64> = "all", Kind::Count(1, CORE_MAX + 1), or "all";
        /// How many times a cost's `remote` cycles are paid between two complexes.
        complex_distance: u64 = "4", DISTANCE;
        /// A cache line's way from the interrupt's core to the reader's and back, as a ping-pong test measures it.
        /// It scales every `remote` cost, in place of the two distances above. `auto` is `host.costs_round_trip`.
        core_round_trip: Option<Time> = "auto", ROUND_TRIP, or "auto";
        /// The round trip between the cores on which the `remote` costs were found. The default is assumed: twice
        /// the remote cost of `tcp_recvmsg_dmabuf`.
        costs_round_trip: Time = "137ns", ROUND_TRIP;
        /// Each core's own cache, which a socket leaves while the core serves others.
        l2_size: Bytes = "2MiB", Kind::Size(Bytes::kib(16), Bytes::gib(1));
        /// The last-level cache of a node that receive buffers can occupy.
        llc_size: Bytes = "105MiB", Kind::Size(Bytes::kib(64), Bytes::gib(64));
        /// The part of that cache in which DMA writes may allocate (DDIO); 0 sends them to memory.
        ddio_size: Bytes = "14MiB", Kind::Size(Bytes::ZERO, Bytes::gib(64));
        /// What the memory channels of a NIC's node sustain, reads and writes together. 100 GB/s is 800Gbps.
        memory_bandwidth: Option<Rate> = "1960Gbps", BUS_RATE, or "unlimited";
        /// The memory traffic that unrelated work asks for there. It pushes data out of the cache too.
        other_memory_traffic: Option<Rate> = "none", BUS_RATE, or "none";
        /// The payload that the link between the sockets carries, both ways together. DMA into another node's pages crosses it,
        /// and so does a copy from them.
        socket_bandwidth: Option<Rate> = "unlimited", BUS_RATE, or "unlimited";
        /// The payload rate of the NIC's PCIe slot. `auto` is the first x16 slot that is faster than the link,
        /// from PCIe 3 at 110Gbps to PCIe 6 at 880Gbps.
        pcie_rate: Option<Rate> = "auto", BUS_RATE, or "auto";
        /// The IOMMU's mode. `lazy` and `strict` translate: pages cost a mapping, DMA waits for IOTLB misses, and
        /// a dmabuf's pages merge into larger DMA segments. `strict` also waits for the IOTLB at each unmap.
        iommu: Iommu = "lazy", Kind::Choice;
        /// The pages whose translation the IOTLB holds.
        iotlb_entries: u64 = "128", RING;
        /// How long DMA waits for each read of a page table, once walks that overlap are allowed for.
        iotlb_miss: Time = "40ns", Kind::Time(Time::ZERO, Time::from_micros(100));
        /// How long an idle core takes to start on an interrupt or a task, beyond the cycles that this costs.
        wakeup_delay: Time = "0us", SHORT_TIME;
        /// How long the scheduler's tick stops a core that serves a queue, `kernel.hz` times a second.
        tick: Time = "0us", Kind::Time(Time::ZERO, Time::from_micros(200));
        /// How long a core must have been idle to be in a deep state: that state's `residency` in sysfs.
        deep_idle_after: Option<Time> = "never", SHORT_TIME, or "never";
        /// What a deep state adds to that delay: its `latency` in sysfs.
        deep_idle_exit: Time = "290us", SHORT_TIME;
        /// The percentage of each of `host.other_work_cores` that unrelated work asks for.
        other_work_pct: f64 = "0", Kind::Number(0.0, 99.0);
        /// The cores that carry that work; `app` is every core with an application.
        other_work_cores: Option<Vec<u64>> = "app", Kind::List(CORE_MAX), or "app";
        /// An ordinary delay before a core serves its queues, which `plan` makes a ring outlast. The default is
        /// the exit latency of C6 on Sapphire Rapids, as the kernel's `intel_idle` states it.
        softirq_delay: Time = "290us", SHORT_TIME;
        /// How often a run stops each core that serves a queue for that long.
        softirq_delay_interval: Option<Time> = "never", Kind::Time(Time::from_micros(100), Time::from_secs(1000)), or "never";
        /// Watts that the idle host draws.
        power_idle_w: f64 = "230", Kind::Number(1.0, 1e5);
        /// Watts that a busy core adds. No measurement backs the default.
        power_core_w: f64 = "6", Kind::Number(0.0, 1e3);
        /// Watts that each Gbit/s adds in the NIC, PCIe and memory. No measurement backs the default.
        power_gbps_w: f64 = "0.05", Kind::Number(0.0, 1e2);
    }
    link: Link {
        /// The line rate, framing included.
        rate: Rate = "200Gbps", RATE;
        /// The MTU. A segment carries this less the IP header and 32 B of TCP header.
        mtu: u64 = "4148", Kind::Count(576, 65535);
        /// The IP version, which sets the size of its header.
        ip: Ip = "ipv4", Kind::Choice;
        /// The round-trip time with nothing queued.
        rtt: Time = "100us", Kind::Time(Time::from_micros(1), Time::from_secs(1));
        /// The mean of an exponential delay before a waiting sender acts on an ACK.
        jitter: Time = "1us", SHORT_TIME;
        /// How much a flow sends while others wait for the link; `auto` is a TSO packet, as from one transmit queue.
        /// Several queues or hosts mix their segments, so that aggregates shrink. Less is slower to simulate.
        interleave: Option<Bytes> = "auto", Kind::Size(Bytes(1), Bytes::mib(1)), or "auto";
        /// The percentage of packets that are lost at random on their way to the NIC.
        loss_pct: f64 = "0", Kind::Number(0.0, 50.0);
        /// Whether the NIC pauses the link when PCIe, the IOMMU or memory fall behind it, as `ethtool -A`.
        /// If not, `nic.port_buffer` overflows. A full ring drops either way, unless `driver.waits_for_buffers`.
        pause_frames: bool = "true", Kind::Flag;
    }
    traffic: Traffic {
        /// TCP connections. Each has its own sender core.
        flows: u64 = "1", Kind::Count(1, FLOWS_MAX);
        /// When the senders have data: always, evenly, at random, all at once in bursts, as requests that get responses,
        /// or as the steps of a `collective`, in each of which every flow sends one message.
        pattern: Pattern = "bulk", Kind::Choice;
        /// The payload rate of all flows together, for `paced`, `poisson` and `bursts`.
        offered: Rate = "100Gbps", RATE;
        /// What a `paced`, `poisson` or `collective` sender writes at a time, on average.
        message_size: Bytes = "64KiB", WRITE_SIZE;
        /// How the size of each message is drawn.
        message_distribution: Distribution = "fixed", SIZES;
        /// The time from when the last message of a `collective` step is whole to the start of the next step.
        compute_time: Time = "0us", Kind::Time(Time::ZERO, Time::from_secs(5));
        /// What each flow writes in one of its `bursts`.
        burst_size: Bytes = "4MiB", WRITE_SIZE;
        /// The requests of all flows together, which come at random. In a `closed` loop each follows a response.
        requests_per_s: Option<f64> = "closed", Kind::Number(1.0, 1e9), or "closed";
        /// The requests that a connection may have unanswered. More wait at the client.
        depth: u64 = "1", Kind::Count(1, 1024);
        /// How long the client of a closed loop waits between a response and its next request.
        think_time: Time = "0us", LONG_TIME;
        /// The mean size of a request.
        request_size: Bytes = "128B", WRITE_SIZE;
        /// How the size of each request is drawn.
        request_distribution: Distribution = "fixed", SIZES;
        /// The mean size of a response.
        response_size: Bytes = "1KiB", WRITE_SIZE;
        /// How the size of each response is drawn.
        response_distribution: Distribution = "fixed", SIZES;
        /// The standard deviation of the logarithm of a `lognormal` size.
        size_sigma: f64 = "1", SIGMA;
        /// How many of the flows are `bulk` streams beside the `requests`, each with a thread of its own.
        bulk_flows: u64 = "0", Kind::Count(0, FLOWS_MAX);
    }
    sender: Sender {
        /// How the sender hands data to TCP, which sets its CPU cost.
        api: SenderApi = "devmem", Kind::Choice;
        /// The congestion control. `bbr` is its first version, which paces. Only a veth pair has checked it.
        congestion: Congestion = "cubic", Kind::Choice;
        /// The limit of a flow's send buffer (`tcp_wmem`'s maximum). A writer that fills it sleeps until a third is free.
        send_buffer: Bytes = "4MiB", SOCKET_BUFFER;
        /// What a stream's application writes at a time. Only a veth pair's sender tells writes apart. The default is iperf3's.
        write_size: Bytes = "128KiB", Kind::Size(Bytes::kib(1), Bytes::mib(64));
        /// The sender's largest TSO packet, each of which ends with PSH; `auto` follows `nic.gro_max_size`.
        gso_max_size: Option<Bytes> = "auto", PACKET_SIZE, or "auto";
    }
    nic: Nic {
        /// A built-in driver, or the path of a file that describes one. It sets the defaults of `nic` and `driver` keys.
        driver: String = "idpf", Kind::Text;
        /// NICs in the host. The keys of `link`, `traffic`, `sender`, `nic`, `driver`, `pool` and `memory` apply to each of them.
        count: u64 = "1", Kind::Count(1, NICS_MAX);
        /// The NUMA node of its PCIe slot, or a list with each NIC's that repeats. DDIO reaches no other node.
        /// `auto`, the default with several NICs, divides them among the nodes in order.
        numa_node: Option<Vec<u64>> = "0", Kind::Counts(NODES_MAX - 1), or "auto";
        /// The most cores of its node that a NIC's interrupts and readers get. A reader that finds none free runs with its
        /// queue's interrupt, and with fewer cores than queues those share too. `auto` gives each what `app.placement` asks for.
        cores: Option<u64> = "auto", Kind::Count(1, CORE_MAX + 1), or "auto";
        /// RX queues. Each has its own ring, NAPI instance and page pools.
        queues: u64 = "1", Kind::Count(1, QUEUES_MAX);
        /// How flows map to queues: by a hash that each replication draws anew, in turn, or by a list of queues that repeats.
        steering: Steering = "rss", Kind::List(QUEUES_MAX - 1);
        /// The core that takes each queue's interrupt, as a list that repeats and goes on from one NIC to the next.
        /// `auto` gives queue N core N or, with several NICs or `nic.cores`, a core of its NIC's node.
        irq_cores: Option<Vec<u64>> = "auto", Kind::List(CORE_MAX), or "auto";
        /// Entries in the RX ring. `ethtool -G rx` sets it.
        rx_ring: u64 = "512", RING;
        /// The size of a payload buffer.
        rx_buf_len: Bytes = "4KiB", Kind::Size(Bytes::kib(1), Bytes::mib(1));
        /// Whether headers go to buffers of their own, as `ethtool -G tcp-data-split`. Where `driver.split_rule` is
        /// `needs-hw-gro`, it is off by default unless HW GRO or zero copy is on.
        header_split: bool = "true", Kind::Flag;
        /// Where GRO merges segments. Hardware aggregates pass through software GRO too.
        gro: Gro = "sw", Kind::Choice;
        /// The most payload in a hardware aggregate. The default is what an IPv4 packet holds.
        hw_gro_max_size: Bytes = "65483B", PACKET_SIZE;
        /// How long after its first segment the NIC closes an aggregate.
        hw_gro_timeout: Time = "10us", SHORT_TIME;
        /// Aggregates that a queue can have open. One more evicts the oldest.
        hw_gro_max_flows: u64 = "64", Kind::Count(1, 4096);
        /// Whether an aggregate's segments in one buffer become one frag, and not a frag each.
        hw_gro_merge_frags: bool = "true", Kind::Flag;
        /// Software GRO's limit, headers included. Above 64KiB is BIG TCP.
        gro_max_size: Bytes = "64KiB", PACKET_SIZE;
        /// Where headers live: a page each, page fragments, 64 to a page, or copied out with no header pool.
        header_buffers: HeaderBuffers = "fragment", Kind::Choice;
        /// Whether an aggregate's unused headers may go to the pool's cache, or must take the producer lock.
        dummy_recycle: DummyRecycle = "direct", Kind::Choice;
        /// The least time between interrupts, as `ethtool -C rx-usecs`; `adaptive` lets DIM choose.
        rx_usecs: Option<Time> = "adaptive", SHORT_TIME, or "adaptive";
        /// With a fixed `nic.rx_usecs`, so many completions raise the interrupt early, as `ethtool -C rx-frames`.
        rx_frames: Option<u64> = "off", FRAMES, or "off";
        /// The standard deviation of the load from one of DIM's samples to the next. A real load is never as steady as a simulated
        /// one, and with 0 DIM may park for good at any delay. The default is assumed.
        dim_noise_pct: f64 = "10", Kind::Number(0.0, 30.0);
        /// A packet up to this size is copied into its skb, and its buffer stays in the ring. Zero copy turns it off, and so
        /// does header split unless `driver.has_hds_thresh`.
        rx_copybreak: Bytes = "0B", Kind::Size(Bytes::ZERO, Bytes::kib(4));
        /// Whether DMA writes the payload. The live bench has none, so a copy there finds a page in the cache
        /// unless the pages in circulation outgrow it.
        writes_payload: bool = "true", Kind::Flag;
        /// What the NIC holds between its port and PCIe, for all queues. The default is assumed.
        port_buffer: Bytes = "1MiB", Kind::Size(Bytes::kib(64), Bytes::gib(1));
    }
    driver: Driver {
        /// The driver's poll function, as profiles name it.
        poll_symbol: String = "idpf_vport_splitq_napi_poll", Kind::Text;
        /// What a ring entry stands for: buffers, 4 KiB pages however large the buffers are, or room for one packet of the MTU.
        ring_entry: RingEntry = "buffer", Kind::Choice;
        /// Payload buffers, or packets' worth of them, posted for each ring entry.
        posted_per_entry: f64 = "0.5", Kind::Number(0.01, 64.0);
        /// The least memory that a ring posts, however few its entries.
        posted_min: Bytes = "0B", Kind::Size(Bytes::ZERO, Bytes::mib(64));
        /// Memory for each ring entry that stays posted and never carries a full-size segment.
        spare_per_entry: Bytes = "1KiB", Kind::Size(Bytes::ZERO, Bytes::kib(64));
        /// Slots in the payload pool's ring for each posted page; `auto` follows `driver.pool_per_buffer`.
        pool_per_page: Option<f64> = "auto", Kind::Number(0.01, 64.0), or "auto";
        /// The same for each posted buffer, of which a page may hold several.
        pool_per_buffer: f64 = "1", Kind::Number(0.01, 64.0);
        /// The NIC learns of new buffers this many at a time. With `stride` packing it counts 4 KiB pages.
        refill_unit: u64 = "16", Kind::Count(1, 4096);
        /// The unit is at most this share of the ring.
        refill_share: f64 = "0.5", Kind::Number(0.001, 0.5);
        /// Whether a unit is a block, as in mlx5's striding queue. The ring posts one block less than it has, and from eight on
        /// it waits until two are missing. A block is allocated whole, and its pages are released when its slot is filled again.
        /// It has no effect where `driver.refill` is `replace`.
        posts_blocks: bool = "false", Kind::Flag;
        /// Whether packets wait in `nic.port_buffer` for a full ring, if pause frames are on or the NIC has one queue.
        waits_for_buffers: bool = "false", Kind::Flag;
        /// Whether buffers are replaced at the end of a poll, or before each packet, which is dropped if that fails.
        refill: Refill = "after-poll", Kind::Choice;
        /// How soon a timer polls a queue whose refill failed.
        refill_retry: Option<Time> = "never", Kind::Time(Time::from_micros(1), Time::from_secs(1)), or "never";
        /// That timer is set only when fewer buffers than this are posted.
        refill_retry_below: Option<u64> = "any", RING, or "any";
        /// How soon after a response its transmit completion asks for a poll. So does an ACK's, after a failed refill.
        tx_completion: Option<Time> = "5us", SHORT_TIME, or "off";
        /// Whether the interface stays down if memory cannot fill its rings, unless `driver.refill_retry` tries again.
        needs_full_ring: bool = "false", Kind::Flag;
        /// Whether a hardware aggregate counts once against NAPI's weight, or once for each segment.
        budget_unit: BudgetUnit = "aggregate", Kind::Choice;
        /// Whether the driver sees each segment of a hardware aggregate as it comes, and ends the aggregate with its poll.
        completes_segments: bool = "false", Kind::Flag;
        /// Whether a header slot is used by every buffer, by every packet or aggregate, or by every segment on the wire.
        header_slot: HeaderSlot = "buffer", Kind::Choice;
        /// The size of a header fragment; `auto` is 320 B and the shared info, up to a power of two.
        header_size: Option<Bytes> = "auto", Kind::Size(Bytes(64), Bytes::kib(4)), or "auto";
        /// What starts a fresh buffer: every segment, every aggregate, or nothing (packets follow in strides).
        packing: Packing = "aggregate", Kind::Choice;
        /// The size of those strides.
        stride: Bytes = "64B", Kind::Size(Bytes(16), Bytes::kib(1));
        /// Whether the driver recycles its pages. If not, `pool.recycle` is `never` by default.
        recycles_pages: bool = "true", Kind::Flag;
        /// The version of Linux from which `nic.rx_copybreak` is 0 by default.
        no_copybreak_since: Since = "never", Kind::Choice;
        /// The microseconds among which adaptive moderation chooses.
        dim_usecs: Vec<u64> = "2,8,32,0,0", Kind::List(100_000);
        /// The limit of frames that goes with each of those, as a list that repeats.
        dim_frames: Option<Vec<u64>> = "off", Kind::List(100_000), or "off";
        /// The place in those lists at which it starts, from 0.
        dim_start: u64 = "1", Kind::Count(0, 100);
        /// The most that `ethtool -C rx-frames` takes. With `none` the driver refuses the word.
        rx_frames_max: Option<u64> = "none", FRAMES, or "none";
        /// The smallest ring that the driver accepts.
        ring_min: u64 = "64", RING;
        /// The largest ring that the driver accepts.
        ring_max: u64 = "8128", RING;
        /// What a ring's size must be a multiple of.
        ring_multiple: Option<u64> = "1", RING, or "power-of-two";
        /// Whether the driver rounds another size up, or refuses it.
        rounds_ring: bool = "true", Kind::Flag;
        /// Whether the default buffer is the power of two that holds a packet of the MTU, up to a page.
        fits_buffers_to_mtu: bool = "false", Kind::Flag;
        /// Whether hardware GRO's header pages add to the size of the payload pool's ring.
        shares_pool_with_headers: bool = "false", Kind::Flag;
        /// The version of Linux from which `nic.header_buffers` is `copy` by default.
        header_copy_since: HeaderCopySince = "never", Kind::Choice;
        /// The largest DMA segment that the device takes. The default is PCI's.
        dma_segment_max: Bytes = "64KiB", SEGMENT;
        /// The largest payload buffer that the driver accepts.
        rx_buf_len_max: Bytes = "4KiB", Kind::Size(Bytes::kib(1), Bytes::mib(1));
        /// The largest hardware aggregate that the NIC can build.
        hw_gro_size_max: Bytes = "64KiB", PACKET_SIZE;
        /// Whether `ethtool -G` sizes the buffer queues apart from the ring, as `rx-mini` and `rx-jumbo`.
        has_buffer_queues: bool = "false", Kind::Flag;
        /// The kind of channel that `ethtool -L` must name.
        channels: Channels = "combined", Kind::Choice;
        /// The version of Linux from which `ethtool -G` takes `tcp-data-split`.
        split_since: Since = "6.12", Kind::Choice;
        /// Whether header split is set freely, only with HW GRO on, or to `auto` in place of `off`, or is always on.
        split_rule: SplitRule = "free", Kind::Choice;
        /// Whether short packets stay whole until `hds-thresh` is 0, as a memory provider needs it.
        has_hds_thresh: bool = "false", Kind::Flag;
        /// Whether `ethtool -A` sets pause frames.
        takes_pause: bool = "false", Kind::Flag;
        /// Whether `ethtool --set-tunable` takes `rx-copybreak`.
        takes_copybreak: bool = "false", Kind::Flag;
        /// The version from which `ethtool -G` takes `rx-buf-len`.
        rx_buf_len_since: Since = "never", Kind::Choice;
        /// The version from which hardware GRO is the feature `rx-gro-hw`. Before that it is `lro`, and with `never` the NIC has none.
        gro_hw_since: Since = "6.12", Kind::Choice;
        /// The version from which `ethtool -N` steers flows.
        ntuple_since: Since = "7.3", Kind::Choice;
        /// The version from which the upstream driver binds devmem or zcrx.
        zero_copy_since: Since = "never", Kind::Choice;
        /// Whether the driver is patched, so that it has zero copy, header split and large buffers in any kernel and GRO mode.
        /// Its limits on sizes still hold.
        patched: bool = "false", Kind::Flag;
        /// Whether this is a veth pair: there is no DMA, and one other core of the same host does all the sending.
        is_veth: bool = "false", Kind::Flag;
        /// The largest MTU that the driver accepts, as `ip -d link` shows it. The default is a common limit of switches.
        mtu_max: u64 = "9216", Kind::Count(576, 65535);
    }
    pool: Pool {
        /// Slots in each pool's ring; `auto` follows the driver.
        size: Option<u64> = "auto", RING, or "auto";
        /// Whether `SO_DEVMEM_DONTNEED` takes the producer lock for each page or for each 16. With `never`, as in drivers
        /// without a pool, each ordinary page is unmapped and freed after one use.
        recycle: Recycle = "per-page", Kind::Choice;
        /// To see what the producer lock costs: `no-wait` drops the waiting, and `free` the hand-off between CPUs too.
        lock: LockMode = "spin", Kind::Choice;
        /// Pages in each pool's cache, which needs no lock (`PP_ALLOC_CACHE_SIZE`).
        cache_size: u64 = "128", Kind::Count(1, 1 << 16);
        /// Pages that an empty cache takes at a time from the ring or the provider (`PP_ALLOC_CACHE_REFILL`).
        refill_batch: u64 = "64", Kind::Count(1, 1 << 16);
        /// Whether the payload pool's ring starts full, as an earlier burst leaves it. All its pages then circulate.
        starts_full: bool = "false", Kind::Flag;
        /// Whether payload pages start `sorted`, as after binding, or `shuffled`, as they mostly are some seconds later.
        /// The CPU fetches the metadata of neighbouring pages ahead, so sorted ones cost less until their order decays.
        start_order: PageOrder = "shuffled", Kind::Choice;
    }
    memory: Memory {
        /// Where zero-copy payload lands. GPU memory is behind `memory.pcie_rate`.
        kind: MemoryKind = "udmabuf", Kind::Choice;
        /// Zero-copy memory in total: one dmabuf for all queues, or zcrx areas divided among them.
        size: Bytes = "64MiB", Kind::Size(Bytes::kib(4), Bytes::gib(256));
        /// The size of a DMA segment of the dmabuf. gen_pool has one chunk for each. `auto` is a page for a udmabuf
        /// that `host.iommu` does not translate, and else `driver.dma_segment_max`.
        segment_size: Option<Bytes> = "auto", SEGMENT, or "auto";
        /// The node from which the page allocator gives ordinary pages; `auto` is that of the queue's core.
        /// A pool refuses to take pages of another node from its ring.
        numa_node: Option<u64> = "auto", Kind::Count(0, NODES_MAX - 1), or "auto";
        /// The payload rate that PCIe carries into GPU memory.
        pcie_rate: Rate = "100Gbps", RATE;
    }
    app: App {
        /// How the application receives: copying `recv`, devmem TCP or io_uring zcrx.
        api: Api = "copy", Kind::Choice;
        /// How a copying application asks for data: by `recv`, or by an io_uring request for each read.
        copy_call: CopyCall = "recv", Kind::Choice;
        /// The host's threads that share the connections through epoll. They are divided among the NICs in order.
        workers: Option<u64> = "per-flow", Kind::Count(1, CORE_MAX + 1), or "per-flow";
        /// How connections are dealt to workers: by their queue, as with `SO_INCOMING_NAPI_ID`, or in turn.
        /// `auto` goes by queue if one of the two counts is a multiple of the other.
        dispatch: Dispatch = "auto", Kind::Choice;
        /// Where each thread runs: on its queue's interrupt core, on another core, or on a list of cores that repeats.
        /// `separate` has a core for each worker or, without workers, for each queue.
        placement: Placement = "separate", Kind::List(CORE_MAX);
        /// How long `epoll_wait` polls the queue itself before it sleeps.
        busy_poll_usecs: Time = "0us", SHORT_TIME;
        /// Packets in one such poll.
        busy_poll_budget: u64 = "8", Kind::Count(1, 65535);
        /// Whether interrupts stay deferred after a busy poll. With this, `epoll_wait` polls at least once.
        prefer_busy_poll: bool = "false", Kind::Flag;
        /// The application's mean CPU time for a request, system calls aside. It does not follow `host.clock`.
        service_time: Time = "0us", LONG_TIME;
        /// How the service time of each request is drawn.
        service_distribution: Distribution = "fixed", TIMES;
        /// The standard deviation of the logarithm of a `lognormal` service time.
        service_sigma: f64 = "1", SIGMA;
        /// The most that one read returns.
        read_size: Bytes = "1MiB", Kind::Size(Bytes(64), Bytes::gib(4));
        /// devmem's control buffer, which holds a 40 B cmsg for each frag of a read.
        control_size: Bytes = "64KiB", Kind::Size(Bytes::ZERO, Bytes::gib(1));
        /// How many buffers the application gathers before it returns them. After a read it returns all that it may, once there are this many.
        release_batch: u64 = "1", Kind::Count(1, 1 << 30);
        /// Buffers in one release call.
        release_max: u64 = "1024", Kind::Count(1, 1 << 30);
        /// Whether a read's devmem tokens go back as one range or as a range each. A call takes 128 ranges.
        token_ranges: TokenRanges = "merged", Kind::Choice;
        /// How long, on average, zero-copy data is kept before it may be returned.
        hold: Time = "0us", LONG_TIME;
        /// How the hold time of each read is drawn.
        hold_distribution: Distribution = "fixed", TIMES;
        /// The standard deviation of the logarithm of a `lognormal` hold time.
        hold_sigma: f64 = "1", SIGMA;
        /// Cycles of the application's own work for each byte that it reads.
        work_per_byte: f64 = "0", Kind::Number(0.0, 1e4);
        /// How long the application stops at each pause, as for garbage collection.
        pause: Time = "0us", LONG_TIME;
        /// How long it runs between pauses.
        pause_interval: Time = "100ms", Kind::Time(Time::from_micros(10), Time::from_secs(1000));
        /// Entries in each thread's io_uring completion queue.
        cq_entries: u64 = "8192", RING;
        /// Entries in each queue's zcrx refill ring.
        refill_entries: u64 = "8192", RING;
        /// Whether the application submits its zcrx request again after a full CQ ends it with ENOSPC.
        rearm: bool = "true", Kind::Flag;
    }
    kernel: Kernel {
        /// The version of Linux on both hosts. It sets behaviour, and the defaults of other keys.
        version: KernelVersion = "6.14", Kind::Choice;
        /// A factor on the receiver's costs other than copies, for what a distribution's kernel adds to a tuned one:
        /// mitigations, netfilter with conntrack, security hooks and hardening.
        overhead: f64 = "1", Kind::Number(0.1, 10.0);
        /// This host's own congestion control, which is the default of a veth pair's sender.
        tcp_congestion_control: Congestion = "cubic", Kind::Choice;
        /// The limit of receive buffer autotuning (`tcp_rmem`'s maximum).
        tcp_rmem_max: Bytes = "6MiB", SOCKET_BUFFER;
        /// A fixed receive buffer, which turns autotuning off. It is `sk_rcvbuf`: twice what `SO_RCVBUF` asks for.
        rcvbuf: Option<Bytes> = "auto", SOCKET_BUFFER, or "auto";
        /// `CONFIG_MAX_SKB_FRAGS`.
        max_skb_frags: u64 = "17", Kind::Count(1, 255);
        /// How many skbs may wait for the CPU that allocated them to free them; 0 frees every skb on the application's CPU.
        skb_defer_max: u64 = "64", Kind::Count(0, 1 << 16);
        /// Where devmem keeps its tokens. `array` is a proposed patch: constant time and no lock.
        token_store: TokenStore = "xarray", Kind::Choice;
        /// Whether a devmem read prefetches the reference counts of an skb's frags, as `kernel-bench/patches/prefetch-refs.patch` does.
        prefetch_refs: bool = "false", Kind::Flag;
        /// What hands out a dmabuf's pages. `freelist` is Linux 7.3's.
        devmem_allocator: DevmemAllocator = "gen_pool", Kind::Choice;
        /// Packets in one NAPI poll. A hardware aggregate counts as one.
        napi_weight: u64 = "64", Kind::Count(1, 1 << 16);
        /// Packets in one pass of the receive softirq.
        netdev_budget: u64 = "300", Kind::Count(1, 1 << 20);
        /// The time limit of that pass.
        netdev_budget_usecs: Time = "2ms", LONG_TIME;
        /// How many empty polls leave the interrupt masked. It needs `kernel.gro_flush_timeout`.
        napi_defer_hard_irqs: u64 = "0", Kind::Count(0, 1 << 20);
        /// The timer that polls while the interrupt is deferred, and that flushes what GRO still holds.
        gro_flush_timeout: Time = "0us", SHORT_TIME;
        /// How long that timer is put off while `epoll_wait` keeps finding events. It turns `app.prefer_busy_poll` on by default.
        irq_suspend_timeout: Time = "0us", LONG_TIME;
        /// Whether each queue is polled by a kernel thread, and not in softirq.
        threaded_napi: bool = "false", Kind::Flag;
        /// `CONFIG_HZ`.
        hz: u64 = "1000", Kind::Count(100, 1000);
        /// How long a task runs before another on its core gets a turn.
        sched_slice: Time = "3ms", Kind::Time(Time::from_micros(10), Time::from_millis(100));
    }
    run: Run {
        /// Simulated time that is measured, after the warm-up.
        duration: Time = "1s", Kind::Time(Time::from_micros(10), Time::from_secs(600));
        /// Simulated time before the measurement starts.
        warmup: Time = "200ms", Kind::Time(Time::ZERO, Time::from_secs(300));
        /// How often a run that has not settled goes on: all so far becomes warm-up, and twice as long is measured.
        /// Slow traffic and long paths get more time from the start, and a calm run with memory to spare ends
        /// early. Setting `run.warmup` or `run.duration` turns all that `off`, unless this key is set with them.
        extensions: Option<u64> = "2", Kind::Count(0, 6), or "off";
        /// The steps of a `collective` that a run measures, in place of `run.duration`. `auto` is 100, or 25 if nothing is lost or random.
        /// It is more if they are very short, and as few as 10 if they are very long.
        /// With `link.loss_pct` it is 400 to 10,000, as far as 30 million segments go, and a third as many warm up. With `run.extensions` off, `auto` keeps to `run.duration`.
        steps: Option<u64> = "auto", Kind::Count(10, 1_000_000), or "auto";
        /// Where the counts show that a host may have a second, slow state, a run ends with jolts: a softirq that is this late,
        /// a reader that pauses for this long, and a burst of loss.
        jolt: Option<Time> = "290us", Kind::Time(Time::from_micros(1), Time::from_secs(1)), or "off";
        /// Runs with different random streams, from which the intervals come.
        replications: u64 = "5", Kind::Count(1, 1000);
        /// The seed of every random stream.
        seed: u64 = "1", Kind::Count(0, i64::MAX as u64);
    }
}
