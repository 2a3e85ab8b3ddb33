//! The operations that the model counts, and the kernel functions that each of them runs.
//!
//! The cycles themselves are data, in the `[costs]` table of a host's scenario.

use crate::units::Cycles;

macro_rules! operations {
    ($($(#[doc = $doc:literal])+ $op:ident),* $(,)?) => {
        /// Something that the model does and counts. It pays every cost that names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($(#[doc = $doc])+ $op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op),*];
            pub const COUNT: usize = Self::ALL.len();

            /// As `[extra]` names it, such as `rx_packet`.
            pub fn name(self) -> String {
                let word_start = |(at, c): (usize, char)| (at > 0 && c.is_uppercase()).then_some('_').into_iter().chain([c.to_ascii_lowercase()]);
                [$(stringify!($op)),*][self as usize].char_indices().flat_map(word_start).collect()
            }

            /// When it happens, as the manual says it.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$op => concat!($($doc),+).trim_ascii(),)*
                }
            }
        }
    };
}

operations! {
    /// an interrupt, from the NIC, a timer or another CPU
    Interrupt,
    /// a core leaving idle
    IdleExit,
    /// a task being woken; remote if data wakes a reader on another CPU
    Wake,
    /// the interrupt that tells another CPU of that, wherever it is
    Ipi,
    /// a task getting the CPU
    Switch,
    /// a pass of the receive softirq
    SoftirqPass,
    /// a NAPI poll
    Poll,
    /// a payload frag in the driver; remote if another CPU returned its page
    RxFrag,
    /// a packet's first zero-copy frag in the driver, whose miss overlaps with no other; remote if another CPU reads it
    RxFirstFrag,
    /// a wire packet that hardware GRO merged
    RxSegment,
    /// a packet or aggregate in the driver; remote if another CPU reads its skb
    RxPacket,
    /// a packet or aggregate whose completion and header DMA did not leave in the core's last-level cache
    RxMiss,
    /// a packet offered to software GRO
    GroReceive,
    /// a packet merged by software GRO
    GroMerge,
    /// a fragment cut from a pool's page
    FragmentAlloc,
    /// an unused header slot returned
    HeaderDummy,
    /// the header slot of a segment that hardware GRO merged, returned
    HeaderMerged,
    /// a header copied into an skb
    HeaderCopy,
    /// a small packet copied whole into an skb
    Copybreak,
    /// a header's reference dropped; remote if another CPU allocated it
    HeaderPut,
    /// a page moved from a pool's ring to its cache
    PoolRefill,
    /// a page recycled after its last reference
    PoolPut,
    /// a producer lock taken; remote if another CPU held it last, again for a waiter, and again for one behind another
    PoolLock,
    /// a page put in a pool's ring, under the lock
    PoolProduce,
    /// an ordinary page allocated and mapped
    PageAlloc,
    /// an ordinary page unmapped and freed
    PageFree,
    /// an ordinary page entered in the IOMMU's tables
    IommuMap,
    /// an ordinary page removed from them
    IommuUnmap,
    /// a wait for the IOTLB to forget a page, under `host.iommu = "strict"`
    IotlbSync,
    /// a gen_pool chunk visited by an allocation
    GenPoolAlloc,
    /// a gen_pool chunk visited by a free
    GenPoolFree,
    /// a page taken from or put on a provider's freelist
    Freelist,
    /// an skb carried from GRO to its socket; remote if another CPU wrote the socket last
    SkbDeliver,
    /// an skb processed by TCP; remote if another CPU wrote the socket or the skb last
    TcpReceive,
    /// a cache line of a socket that has left the core's own cache
    SocketMiss,
    /// an skb coalesced into another
    Coalesce,
    /// an ACK sent and completed; remote if another CPU completes it
    Ack,
    /// an skb read; remote if another CPU built it
    SkbRead,
    /// an skb taken off its socket's account; remote if another CPU wrote the socket last
    SkbUncharge,
    /// an skb handed back to the CPU that built it
    SkbDefer,
    /// an skb freed; remote if another CPU read it
    SkbFree,
    /// a frag's reference dropped by its skb; remote if another CPU changed the count last
    FragPut,
    /// a read call, with the application's loop around it
    ReadCall,
    /// a call that waits for data
    WaitCall,
    /// a socket put on an epoll list and reported from it; remote if another CPU put it there
    EpollEvent,
    /// a call that sends a response
    WriteCall,
    /// a byte of a response copied from the application
    WriteByte,
    /// a TSO packet of a response sent
    TxPacket,
    /// its transmit completion
    TxComplete,
    /// a packet of a response acknowledged and freed
    TxAcked,
    /// a client's ACK that carries no request
    AckReceive,
    /// a byte copied to the application; remote if another CPU received it
    CopyByte,
    /// a copied byte that has left the cache
    CopyMiss,
    /// a byte copied from another NUMA node
    CopyFar,
    /// a frag copied from
    CopyFrag,
    /// a frag read by devmem; remote if another CPU received it, and its count was not prefetched
    DevmemFrag,
    /// a token that the application takes from its control messages, once the read has released the socket
    TokenTaken,
    /// a frag read by devmem, when extra work keeps its miss from overlapping with the next; always remote
    DevmemFragAlone,
    /// a frag's reference count prefetched; remote if another CPU received it
    DevmemPrefetch,
    /// a token stored in the xarray
    XarrayAlloc,
    /// a token erased from the xarray
    XarrayErase,
    /// a token stored in or erased from the array
    ArrayToken,
    /// a `SO_DEVMEM_DONTNEED` call
    ReleaseCall,
    /// a token's reference dropped; remote if another CPU changed the count last
    TokenPut,
    /// a token's reference dropped by the bulk call; remote if another CPU changed the count last
    TokenPutBulk,
    /// an `io_uring_enter` call
    UringEnter,
    /// a frag posted to the CQ and reaped; remote if another CPU received it
    ZcrxFrag,
    /// a frag posted to the CQ, when extra work keeps its miss from overlapping with the next; always remote
    ZcrxFragAlone,
    /// a refill ring entry consumed; remote if another CPU wrote it
    ZcrxRefill,
    /// a packet taken from a veth pair; always remote
    VethReceive,
    /// a copied byte that the pair's sender wrote; always remote
    VethByte,
    /// an ACK or a TSO packet of a response handed to the pair; always remote
    VethTransmit,
    /// a further segment of that packet, cut in software; always remote
    VethSegment,
    /// a TSO packet of a response freed, after the pair's sender has read it; always remote
    VethAcked,
    /// the NAPI thread of the pair's sender being woken; always remote
    VethWakeup,
    /// the receiver's own NAPI thread being woken on a busy core; always remote
    VethTurn,
    /// a TSO packet that the pair's sender writes; always remote
    PeerPacket,
    /// a segment that it cuts from that; always remote
    PeerSegment,
    /// a byte that it writes or reads; always remote
    PeerByte,
    /// a run of its pacing timers; always remote
    PeerTimer,
    /// a packet that it receives; always remote
    PeerReceive,
    /// an ACK or a response that its TCP takes in; always remote
    PeerSkb,
    /// a response that it reads; always remote
    PeerRead,
    /// a segment that it finds lost and sends again; always remote
    PeerRetransmit,
    /// its waking the receiver's NAPI thread; always remote
    PeerWakeup,
    /// its own NAPI thread having its turn; always remote
    PeerTurn,
    /// a TSO packet sent
    SendPacket,
    /// an ACK processed by the sender
    SendAck,
    /// a byte sent by copying
    SendCopy,
    /// a page sent from a dmabuf
    SendDevmem,
    /// a page sent by io_uring without copying
    SendUring,
}

impl Op {
    /// Whether only an end of a veth pair does it.
    pub fn is_veths(self) -> bool {
        (Self::VethReceive as usize..=Self::PeerTurn as usize).contains(&(self as usize))
    }
}

/// One entry of the `[costs]` table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// The key under `costs`: the kernel function, with a suffix where it does several things.
    pub name: &'static str,
    /// Its name in a profile. `DRIVER_POLL` stands for `driver.poll_symbol`.
    pub symbol: &'static str,
    /// What one of it is paid for.
    pub unit: &'static str,
    /// The operations that pay it. One that stands twice pays twice.
    pub ops: &'static [Op],
}

/// The symbol of the costs that belong to the driver's poll function.
pub const DRIVER_POLL: &str = "(driver poll)";
/// The symbol of what else a devmem release does.
pub const RELEASE_REST: &str = "[rest of the devmem release]";

impl Cost {
    /// Whether a driver's file may set it.
    pub fn is_drivers(&self) -> bool {
        self.name.starts_with("driver_")
    }

    pub fn is_senders(&self) -> bool {
        self.name.starts_with("sender_")
    }

    /// Its name in a profile of the driver with this poll function.
    pub fn symbol_on<'a>(&self, poll_symbol: &'a str) -> &'a str {
        if self.symbol == DRIVER_POLL { poll_symbol } else { self.symbol }
    }
}

macro_rules! costs {
    ($($name:ident $(as $symbol:expr)?, $unit:ident: $($op:ident)+;)*) => {
        /// Every cost. A symbol in brackets is a remainder: functions too small for a profile's top.
        pub const COSTS: &[Cost] = &[$(Cost {
            name: stringify!($name),
            symbol: costs!(@symbol $name $($symbol)?),
            unit: stringify!($unit),
            ops: &[$(Op::$op),+],
        }),*];
    };
    (@symbol $name:ident) => { stringify!($name) };
    (@symbol $name:ident $symbol:expr) => { $symbol };
}

costs! {
    common_interrupt, call: Interrupt;
    intel_idle, call: IdleExit;
    try_to_wake_up, call: Wake;
    send_call_function_single_ipi, call: Ipi;
    schedule as "__schedule", call: Switch;
    net_rx_action, call: SoftirqPass;
    napi_poll as "__napi_poll", call: Poll;
    driver_frag as DRIVER_POLL, frag: RxFrag;
    first_frag_miss as DRIVER_POLL, packet: RxFirstFrag;
    driver_segment as DRIVER_POLL, packet: RxSegment;
    driver_packet as DRIVER_POLL, packet: RxPacket;
    driver_header as DRIVER_POLL, packet: HeaderMerged;
    completion_miss as DRIVER_POLL, packet: RxMiss;
    napi_build_skb, packet: RxPacket;
    napi_build_skb_inner as "__napi_build_skb", packet: RxPacket;
    eth_type_trans, packet: RxPacket;
    dev_gro_receive, packet: GroReceive;
    inet_gro_receive, packet: GroReceive;
    tcp_gro_receive, packet: GroReceive;
    skb_gro_receive, packet: GroMerge;
    page_pool_alloc_frag_netmem, call: FragmentAlloc;
    libeth_rx_recycle_slow, call: HeaderDummy;
    header_copy as "memcpy", packet: HeaderCopy;
    rx_copybreak as "memcpy", packet: Copybreak;
    napi_pp_put_page_header as "napi_pp_put_page", call: HeaderPut;
    napi_pp_put_page_frag as "napi_pp_put_page", frag: FragPut;
    napi_pp_put_page_token as "napi_pp_put_page", frag: TokenPut;
    page_pool_put_netmem_bulk, frag: TokenPutBulk;
    page_pool_refill_alloc_cache, page: PoolRefill;
    page_pool_put_unrefed_netmem, page: PoolPut;
    producer_lock as "_raw_spin_lock_bh", call: PoolLock;
    page_pool_recycle_in_ring, page: PoolProduce;
    page_pool_alloc_pages_slow as "__page_pool_alloc_pages_slow", page: PageAlloc;
    page_pool_return_page, page: PageFree;
    iommu_map as "iommu_dma_map_page", page: IommuMap;
    iommu_unmap as "iommu_dma_unmap_page", page: IommuUnmap;
    iotlb_sync as "qi_submit_sync", page: IotlbSync;
    gen_pool_alloc_algo_owner, chunk: GenPoolAlloc;
    gen_pool_has_addr, chunk: GenPoolFree;
    gen_pool_free_owner, chunk: GenPoolFree;
    provider_freelist as "[provider freelist]", page: Freelist;
    tcp_v4_rcv, skb: SkbDeliver AckReceive;
    inet_lookup_established as "__inet_lookup_established", skb: SkbDeliver AckReceive;
    tcp_v4_do_rcv, skb: TcpReceive;
    tcp_rcv_established, skb: TcpReceive AckReceive;
    skb_try_coalesce, skb: Coalesce;
    tcp_send_ack as "__tcp_transmit_skb", call: Ack;
    tcp_recvmsg_locked, skb: SkbRead;
    tcp_rcv_space_adjust, skb: SkbUncharge;
    sock_rfree, skb: SkbUncharge;
    skb_attempt_defer_free, skb: SkbDefer;
    skb_release_data, skb: SkbFree;
    recvmsg as "do_syscall_64", call: ReadCall;
    epoll_wait as "do_epoll_wait", call: WaitCall;
    ep_poll_callback, call: EpollEvent;
    tcp_sendmsg, call: WriteCall;
    copy_from_iter as "_copy_from_iter", byte: WriteByte;
    tcp_write_xmit, skb: TxPacket;
    napi_consume_skb, skb: TxComplete;
    tcp_clean_rtx_queue, skb: TxAcked;
    copy_to_iter as "_copy_to_iter", byte: CopyByte;
    copy_to_iter_miss as "_copy_to_iter", byte: CopyMiss;
    copy_to_iter_far as "_copy_to_iter", byte: CopyFar;
    skb_datagram_iter as "__skb_datagram_iter", frag: CopyFrag;
    tcp_recvmsg_dmabuf, frag: DevmemFrag;
    tcp_recvmsg_dmabuf_alone as "tcp_recvmsg_dmabuf", frag: DevmemFragAlone;
    tcp_recvmsg_dmabuf_prefetch as "tcp_recvmsg_dmabuf", frag: DevmemPrefetch;
    put_cmsg, frag: DevmemFrag;
    net_is_devmem_iov, frag: DevmemFrag;
    xas_store, call: XarrayAlloc XarrayAlloc XarrayErase;
    xas_load, call: XarrayAlloc XarrayErase;
    xas_start, call: XarrayAlloc XarrayErase;
    xas_find_marked, frag: XarrayAlloc;
    xas_clear_mark, frag: XarrayAlloc;
    xas_create, frag: XarrayAlloc;
    xa_alloc as "__xa_alloc", frag: XarrayAlloc;
    xa_cmpxchg as "__xa_cmpxchg", frag: XarrayAlloc;
    xas_set_mark, frag: XarrayErase;
    token_array as "[token array]", call: ArrayToken;
    sock_devmem_dontneed, call: ReleaseCall;
    io_uring_enter as "__do_sys_io_uring_enter", call: UringEnter;
    io_zcrx_recv_skb, frag: ZcrxFrag;
    io_zcrx_recv_skb_alone as "io_zcrx_recv_skb", frag: ZcrxFragAlone;
    io_pp_zc_alloc_netmems, frag: ZcrxRefill;
    rest_frag as "[rest of the driver, per frag]", frag: RxFrag;
    rest_packet as "[rest of the driver, per packet]", packet: RxPacket;
    rest_skb as "[rest of IP]", skb: SkbDeliver AckReceive;
    rest_tcp as "[rest of TCP]", skb: TcpReceive;
    rest_socket_miss as "[rest of TCP, cache misses]", line: SocketMiss;
    rest_devmem_read as "[rest of the devmem read]", frag: TokenTaken;
    rest_devmem_release as RELEASE_REST, frag: TokenPut TokenPutBulk;
    rest_zcrx as "[rest of the zcrx read]", frag: ZcrxFrag;
    veth_poll, packet: VethReceive;
    veth_copy as "_copy_to_iter", byte: VethByte;
    veth_xmit, call: VethTransmit;
    veth_segment as "skb_segment", packet: VethSegment;
    veth_acked as "skb_release_data", skb: VethAcked;
    veth_wakeup as "__napi_schedule", call: VethWakeup;
    veth_turn as "napi_threaded_poll", call: VethTurn;
    sender_veth_packet as "tcp_sendmsg", skb: PeerPacket;
    sender_veth_segment as "skb_segment", packet: PeerSegment;
    sender_veth_copy as "_copy_from_iter", byte: PeerByte;
    sender_veth_timer as "tcp_pace_kick", call: PeerTimer;
    sender_veth_receive as "veth_poll", packet: PeerReceive;
    sender_veth_skb as "tcp_v4_rcv", skb: PeerSkb;
    sender_veth_read as "do_syscall_64", call: PeerRead;
    sender_veth_retransmit as "tcp_retransmit_skb", packet: PeerRetransmit;
    sender_veth_wakeup as "__napi_schedule", call: PeerWakeup;
    sender_veth_turn as "napi_threaded_poll", call: PeerTurn;
    sender_packet as "tcp_write_xmit", skb: SendPacket;
    sender_ack as "tcp_ack", call: SendAck;
    sender_copy as "_copy_from_iter", byte: SendCopy;
    sender_devmem as "zerocopy_fill_skb_from_devmem", page: SendDevmem;
    sender_io_uring as "io_sg_from_iter", page: SendUring;
}

/// What a cost or an operation takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub cycles: Cycles,
    /// Paid on top when the data comes from another CPU, and several times if that is far away.
    pub remote: Cycles,
}

/// A host's amount for each entry of `COSTS`.
#[derive(Clone, Debug, PartialEq)]
pub struct Costs(pub [Amount; COSTS.len()]);

impl Amount {
    pub fn scaled(self, [local, remote]: [f64; 2]) -> Self {
        Self { cycles: Cycles(self.cycles.0 * local), remote: Cycles(self.remote.0 * remote) }
    }
}
