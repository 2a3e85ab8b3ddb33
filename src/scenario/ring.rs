//! How many pages a driver posts, and the size of the pool that it makes for them.

use super::Settings;
use super::choices::RingEntry;
use crate::units::PAGE_SIZE;

pub const ETHERNET_HEADER: u64 = 14;
/// `NET_SKB_PAD`.
const HEADROOM: u64 = 64;

impl Settings {
    /// What a buffer gives up to serve as an skb's head: headroom and `skb_shared_info`.
    pub fn head_overhead(&self) -> u64 {
        HEADROOM + (48 + 16 * self.kernel.max_skb_frags).next_multiple_of(64)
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
                (self.link.mtu + ETHERNET_HEADER + self.head_overhead()).next_power_of_two()
            }
        };
        self.posted_entries() * entry / self.nic.rx_buf_len.max(PAGE_SIZE).0
    }

    /// The slots in the ring of a payload pool that serves this many posted pages.
    pub fn payload_pool_slots(&self, posted_pages: u64) -> u64 {
        self.pool.size.unwrap_or(((posted_pages as f64 * self.driver.pool_per_page) as u64).max(1))
    }
}
