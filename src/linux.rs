//! The kernel's constants, each once and under the kernel's name.
//!
//! Where the kernel writes a bare number, the comment names the function that holds it.

use std::ops::RangeInclusive;

use crate::units::{Bytes, Pages, Time};

// Headers and skbs

pub const ETH_HLEN: u64 = 14;
pub const NET_SKB_PAD: u64 = 64;
/// `struct tcphdr` with `TCPOLEN_TSTAMP_ALIGNED`.
pub const TCP_HEADER_LEN: u64 = 32;
/// `struct iphdr`.
pub const IPV4_HEADER_LEN: u64 = 20;
/// `struct ipv6hdr`.
pub const IPV6_HEADER_LEN: u64 = 40;
/// `struct sk_buff`, as truesize counts it.
pub const SK_BUFF_SIZE: u64 = 256;
pub const SKB_SMALL_HEAD_SIZE: u64 = 640;
/// What Kconfig accepts.
pub const CONFIG_MAX_SKB_FRAGS: RangeInclusive<u64> = 17..=45;

// NAPI and GRO

pub const MAX_SOFTIRQ_RESTART: u32 = 10;
pub const MAX_SOFTIRQ_TIME: Time = Time::from_millis(2);
/// Interrupts between two of `net_dim`'s decisions.
pub const DIM_NEVENTS: u64 = 64;
/// The sysctl's default: GRO hands skbs to the stack once they add up to this many segments.
pub const GRO_NORMAL_BATCH: u64 = 8;
pub const GRO_HASH_BUCKETS: usize = 8;
pub const MAX_GRO_SKBS: usize = 8;
pub const GRO_MAX_SIZE: Bytes = Bytes(524_280);

// page_pool

pub const PP_ALLOC_CACHE_SIZE: Pages = Pages(128);
pub const PP_ALLOC_CACHE_REFILL: Pages = Pages(64);
/// The most that callers hand to `page_pool_put_netmem_bulk` at once.
pub const XDP_BULK_QUEUE_SIZE: u64 = 16;
/// `__ptr_ring_set_size`: consumed slots are cleared a pair of cache lines at a time.
pub const PTR_RING_BATCH: u64 = 16;
/// The largest ring that `page_pool_init` accepts.
pub const PP_RING_MAX: u64 = 32768;

// devmem and zcrx

/// `struct dmabuf_cmsg` with its header.
pub const DMABUF_CMSG_SPACE: Bytes = Bytes(40);
pub const MAX_DONTNEED_TOKENS: u64 = 128;
pub const MAX_DONTNEED_FRAGS: u64 = 1024;
/// The default of udmabuf's `size_limit_mb`.
pub const UDMABUF_SIZE_LIMIT: Bytes = Bytes::mib(64);
pub const IO_SKBS_PER_CALL_LIMIT: u64 = 20;
pub const IO_RQ_MAX_ENTRIES: u64 = 32768;
pub const IORING_MAX_CQ_ENTRIES: u64 = 65536;

// TCP

/// `tcp_rmem[1]`: a new socket's receive buffer.
pub const TCP_RMEM_DEFAULT: Bytes = Bytes::kib(128);
pub const TCP_RMEM_TO_WIN_SCALE: u32 = 8;
pub const TCP_DELACK_MIN: Time = Time::from_millis(40);
pub const TCP_MAX_QUICKACKS: u64 = 16;
pub const TCP_RTO_MIN: Time = Time::from_millis(200);
/// What a tail loss probe waits beyond two round trips.
pub const TCP_TIMEOUT_MIN: Time = Time::from_millis(2);
/// The sysctl's default: a third of the window is worth sending at once.
pub const TCP_TSO_WIN_DIVISOR: u64 = 3;
