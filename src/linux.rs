//! The kernel's constants, each once and under the kernel's name.
//!
//! Where the kernel writes a bare number, the comment names the function that holds it.

use std::ops::RangeInclusive;

use crate::units::Bytes;

// Headers and skbs

pub const ETH_HLEN: u64 = 14;
pub const NET_SKB_PAD: u64 = 64;
/// `struct tcphdr` with `TCPOLEN_TSTAMP_ALIGNED`.
pub const TCP_HEADER_LEN: u64 = 32;
/// `struct iphdr`.
pub const IPV4_HEADER_LEN: u64 = 20;
/// `struct ipv6hdr`.
pub const IPV6_HEADER_LEN: u64 = 40;
/// What Kconfig accepts.
pub const CONFIG_MAX_SKB_FRAGS: RangeInclusive<u64> = 17..=45;

// NAPI and GRO

pub const GRO_MAX_SIZE: Bytes = Bytes(524_280);

// page_pool

/// The largest ring that `page_pool_init` accepts.
pub const PP_RING_MAX: u64 = 32768;

// devmem and zcrx

pub const MAX_DONTNEED_FRAGS: u64 = 1024;
/// The default of udmabuf's `size_limit_mb`.
pub const UDMABUF_SIZE_LIMIT: Bytes = Bytes::mib(64);
pub const IO_RQ_MAX_ENTRIES: u64 = 32768;
pub const IORING_MAX_CQ_ENTRIES: u64 = 65536;

// TCP

/// `tcp_rmem[1]`: a new socket's receive buffer.
pub const TCP_RMEM_DEFAULT: Bytes = Bytes::kib(128);
