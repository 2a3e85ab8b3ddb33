//! How many pages a driver posts, and the size of the pool that it makes for them.

use super::Settings;
use super::choices::{Ip, KernelVersion, RingEntry};
use crate::linux::*;
use crate::units::{Bytes, PAGE_SIZE};

impl Settings {
    pub fn linux(&self) -> &'static Linux {
        match self.kernel.version {
            KernelVersion::V6_12 => &LINUX_6_12,
            KernelVersion::V6_14 => &LINUX_6_14,
            KernelVersion::V7_3 => &LINUX_7_3,
        }
    }

    /// The IP and TCP headers of a segment.
    pub fn header_len(&self) -> u64 {
        TCP_HEADER_LEN + if self.link.ip == Ip::V4 { IPV4_HEADER_LEN } else { IPV6_HEADER_LEN }
    }

    /// The payload of a full segment.
    pub fn mss(&self) -> Bytes {
        Bytes(self.link.mtu - self.header_len())
    }

    /// What a buffer gives up to serve as an skb's head: headroom and `skb_shared_info`.
    pub fn head_overhead(&self) -> u64 {
        NET_SKB_PAD + (48 + 16 * self.kernel.max_skb_frags).next_multiple_of(64)
    }

    /// The buffers, or packets' worth of them, in a full ring.
    pub fn posted_entries(&self) -> u64 {
        ((self.nic.rx_ring as f64 * self.driver.posted_per_entry) as u64).max(1)
    }

    /// The payload pool's pages in a full ring.
    pub fn posted_pages(&self) -> u64 {
        let entry = match self.driver.ring_entry {
            RingEntry::Buffer => self.nic.rx_buf_len.0,
            RingEntry::Packet => {
                (self.link.mtu + ETH_HLEN + self.head_overhead()).next_power_of_two()
            }
        };
        self.posted_entries() * entry / self.nic.rx_buf_len.max(PAGE_SIZE).0
    }

    /// The memory in all rings when they are full.
    pub fn rings_memory(&self) -> Bytes {
        let posted = self.nic.rx_buf_len.max(PAGE_SIZE) * self.posted_pages();
        (posted + self.driver.spare_per_entry * self.nic.rx_ring) * self.nic.queues
    }

    /// The slots in the ring of a payload pool that serves this many posted pages.
    pub fn payload_pool_slots(&self, posted_pages: u64) -> u64 {
        self.pool.size.unwrap_or(((posted_pages as f64 * self.driver.pool_per_page) as u64).max(1))
    }
}
