//! The kernel's constants, each once and under the kernel's name.
//!
//! Where the kernel writes a bare number, the comment names the function that holds it.

use std::ops::RangeInclusive;

use crate::units::{Bytes, Time};

// Headers and skbs

pub const IP_MAX_MTU: u64 = 65535;
pub const ETH_HLEN: u64 = 14;
pub const ETH_DATA_LEN: u64 = 1500;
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
/// `struct skb_shared_info` with 17 frags.
pub const SKB_SHARED_INFO_SIZE: u64 = 320;
pub const MAX_TCP_HEADER: u64 = 320;
/// What Kconfig accepts.
pub const CONFIG_MAX_SKB_FRAGS: RangeInclusive<u64> = 17..=45;

// The timer wheel

pub const LVL_SIZE: u64 = 64;
pub const LVL_CLK_SHIFT: u32 = 3;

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
/// Task work that `io_uring_enter` runs before it waits.
pub const IO_LOCAL_TW_DEFAULT_MAX: u64 = 20;
pub const IO_RQ_MAX_ENTRIES: u64 = 32768;
pub const IORING_MAX_CQ_ENTRIES: u64 = 65536;

// TCP

/// `tcp_rmem[1]`: a new socket's receive buffer.
pub const TCP_RMEM_DEFAULT: Bytes = Bytes::kib(128);
pub const TCP_RMEM_TO_WIN_SCALE: u32 = 8;
pub const TCP_DELACK_MIN: Time = Time::from_millis(40);
pub const TCP_MSS_DEFAULT: Bytes = Bytes(536);
pub const TCP_MAX_QUICKACKS: u64 = 16;
pub const TCP_RTO_MIN: Time = Time::from_millis(200);
/// What a tail loss probe waits beyond two round trips.
pub const TCP_TIMEOUT_MIN: Time = Time::from_millis(2);
/// The sysctl's default: a third of the window is worth sending at once.
pub const TCP_TSO_WIN_DIVISOR: u64 = 3;
pub const TCP_INIT_CWND: u64 = 10;
pub const TCP_RTO_MAX: Time = Time::from_secs(120);
pub const TCP_FASTRETRANS_THRESH: u64 = 3;
pub const TCP_MAX_WSCALE: u32 = 14;
pub const TCP_SACK_BLOCKS_EXPECTED: usize = 2;

// The defaults of TCP's sysctls

pub const TCP_MIN_TSO_SEGS: u64 = 2;
/// `tcp_tso_rtt_log` as a time: each of these in the round trip halves a TSO packet's allowance.
pub const TCP_TSO_RTT: Time = Time::from_micros(512);
pub const TCP_PACING_SS_RATIO: f64 = 2.0;
pub const TCP_PACING_CA_RATIO: f64 = 1.2;
pub const TCP_COMP_SACK_NR: u64 = 44;
pub const TCP_COMP_SACK_DELAY: Time = Time::from_millis(1);
pub const TCP_RCVBUF_LOW_RTT: Time = Time::from_millis(1);

// CUBIC

pub const BICTCP_BETA: u64 = 717;
pub const BICTCP_BETA_SCALE: u64 = 1024;
/// `bic_scale`, as segments a second cubed.
pub const BICTCP_C: f64 = 410.0 / 1024.0;
pub const HYSTART_LOW_WINDOW: u64 = 16;
pub const HYSTART_MIN_SAMPLES: u32 = 8;
pub const HYSTART_ACK_DELTA: Time = Time::from_millis(2);
pub const HYSTART_DELAY_MIN: Time = Time::from_millis(4);
pub const HYSTART_DELAY_MAX: Time = Time::from_millis(16);

// What differs between versions, beside the defaults of scenario keys

/// The rules of `tcp_rcv_space_adjust` and of the receiver's estimate of the round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Autotuning {
    /// Counts all that is read, over a round trip that timestamps pull towards a millisecond.
    Eager,
    /// Subtracts unread bytes, and believes a shorter round trip at once.
    Corrected,
    /// As that, with little overshoot below `tcp_rcvbuf_low_rtt`, and room for out-of-order data.
    Gentle,
}

#[derive(Clone, Copy, Debug)]
pub struct Linux {
    pub autotuning: Autotuning,
    pub tcp_limit_output_bytes: Bytes,
    pub tcp_comp_sack_rtt_percent: u64,
    pub tcp_comp_sack_slack: Time,
    /// What `page_pool_init` cuts a ring down to. Without this, one above `PP_RING_MAX` is E2BIG.
    pub pp_ring_clamp: Option<u64>,
    pub limits_udmabuf: bool,
    /// Whether a zcrx request that stops at a full completion queue is queued again, and can run
    /// again in the same call.
    pub requeues_zcrx: bool,
    /// Whether `busy_poll_stop` polls once more even when the timer takes over.
    pub polls_before_timer: bool,
    /// The cache lines of a `net_iov`, which had 48 B before it grew to 64.
    pub net_iov_lines: f64,
}

pub const LINUX_6_14: Linux = Linux {
    autotuning: Autotuning::Eager,
    tcp_limit_output_bytes: Bytes::mib(1),
    tcp_comp_sack_rtt_percent: 5,
    tcp_comp_sack_slack: Time::from_micros(100),
    pp_ring_clamp: None,
    limits_udmabuf: true,
    requeues_zcrx: false,
    polls_before_timer: true,
    net_iov_lines: 0.75,
};

/// The long-term series as it is today, with fixes that 6.14 never got.
pub const LINUX_6_12: Linux =
    Linux { autotuning: Autotuning::Corrected, pp_ring_clamp: Some(16384), ..LINUX_6_14 };

/// `tcp_rmem[2]`.
pub const TCP_RMEM_MAX_7_3: Bytes = Bytes::mib(32);
pub const SKB_DEFER_MAX_7_3: u64 = 128;

pub const LINUX_7_3: Linux = Linux {
    autotuning: Autotuning::Gentle,
    tcp_limit_output_bytes: Bytes::mib(4),
    tcp_comp_sack_rtt_percent: 33,
    tcp_comp_sack_slack: Time::from_micros(10),
    limits_udmabuf: false,
    requeues_zcrx: true,
    polls_before_timer: false,
    net_iov_lines: 1.0,
    ..LINUX_6_12
};
