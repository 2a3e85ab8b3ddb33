//! A page pool's cache, ring and counters, as in `net/core/page_pool.c`.
//!
//! Idle pages are interchangeable, so the pool holds counts. DMA syncs are left out.

use crate::linux::PTR_RING_BATCH;
use crate::model::counters::counters;
use crate::units::Pages;

counters! {
    /// The kernel's `rx_pp_*` counters, and the times that the producer lock was needed.
    #[derive(Copy, Default)]
    PoolStats {
        alloc_fast: u64,
        alloc_slow: u64,
        alloc_empty: u64,
        alloc_refill: u64,
        recycle_cached: u64,
        recycle_cache_full: u64,
        recycle_ring: u64,
        recycle_ring_full: u64,
        alloc_waive: u64,
        acquisitions: u64,
    }
}

impl PoolStats {
    /// The counters that both pools report, in the order of the metrics.
    pub fn to_array(self) -> [u64; 8] {
        [
            self.alloc_fast,
            self.alloc_slow,
            self.alloc_empty,
            self.alloc_refill,
            self.recycle_cached,
            self.recycle_cache_full,
            self.recycle_ring,
            self.recycle_ring_full,
        ]
    }
}

/// What an empty pool gets from behind it: at most `pool.refill_batch` pages, and none on failure.
#[derive(Clone, Copy, Debug)]
pub enum Supply {
    /// From the page allocator.
    Allocated(Pages),
    /// From a memory provider's free memory.
    Provided(Pages),
    /// The pool's own, back through zcrx's refill ring.
    Returned(Pages),
}

/// The result of an allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    pub pages: Pages,
    /// Moved from the ring to the cache on the way.
    pub refilled: Pages,
    /// Found in the ring and refused, and now the provider's.
    pub waived: Pages,
}

/// Where returned pages went, other than to the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recycled {
    /// Times that the producer lock must be taken.
    pub acquisitions: u64,
    pub produced: Pages,
    /// Refused by the ring, and now the provider's.
    pub overflow: Pages,
}

#[derive(Clone, Debug)]
pub struct PagePool {
    cache: Pages,
    ring: Pages,
    slots: u64,
    cache_size: Pages,
    refill_batch: Pages,
    /// The next slot to consume.
    consumer_head: u64,
    /// One less than the consumer's batch, which is a power of two.
    batch_mask: u64,
    /// Pages obtained and not handed back, the cache and the ring included.
    inflight: Pages,
    /// Whether its pages come from another NUMA node than its own.
    waives: bool,
    stats: PoolStats,
}

impl PagePool {
    pub fn new(slots: u64, cache_size: Pages, refill_batch: Pages) -> Self {
        Self {
            cache: Pages::ZERO,
            ring: Pages::ZERO,
            slots,
            cache_size,
            refill_batch,
            consumer_head: 0,
            batch_mask: if slots < 2 * PTR_RING_BATCH { 0 } else { PTR_RING_BATCH - 1 },
            inflight: Pages::ZERO,
            waives: false,
            stats: PoolStats::default(),
        }
    }

    pub fn waive_all(&mut self) {
        self.waives = true;
    }

    /// Gives up pages that it will never get back.
    pub fn forget(&mut self, pages: Pages) {
        self.inflight -= pages;
    }

    /// Calls `page_pool_alloc_netmems` until `wanted` pages are out or one call fails.
    #[inline]
    pub fn alloc(&mut self, wanted: Pages, mut supply: impl FnMut() -> Supply) -> Allocated {
        let mut done = Allocated::default();
        loop {
            let fast = self.cache.min(wanted - done.pages);
            self.cache -= fast;
            self.stats.alloc_fast += fast.0;
            done.pages += fast;
            if done.pages == wanted {
                return done;
            }
            let batch = if self.ring == Pages::ZERO {
                self.stats.alloc_empty += 1;
                self.accept(supply())
            } else if self.waives {
                // The first page of a wrong node ends the refill.
                let refused = self.consume(Pages(1));
                self.forget(refused);
                done.waived += refused;
                self.stats.alloc_waive += 1;
                self.accept(supply())
            } else {
                let batch = self.consume(self.refill_batch);
                done.refilled += batch;
                self.stats.alloc_refill += 1;
                batch
            };
            if batch == Pages::ZERO {
                return done;
            }
            // The page that the call itself returns does not count as fast.
            self.cache = batch - Pages(1);
            done.pages += Pages(1);
        }
    }

    /// Puts new pages in the ring while it has room for a batch, and there are any.
    pub fn fill(&mut self, mut supply: impl FnMut() -> Supply) {
        while self.room() >= self.refill_batch {
            match self.accept(supply()) {
                Pages::ZERO => return,
                pages => self.ring += pages,
            }
        }
    }

    /// `page_pool_refill_alloc_cache`.
    #[inline]
    fn consume(&mut self, most: Pages) -> Pages {
        let batch = self.ring.min(most);
        self.ring -= batch;
        self.consumer_head += batch.0;
        if self.consumer_head >= self.slots {
            self.consumer_head -= self.slots;
        }
        batch
    }

    fn accept(&mut self, supply: Supply) -> Pages {
        match supply {
            Supply::Allocated(pages) | Supply::Provided(pages) => {
                self.stats.alloc_slow += u64::from(matches!(supply, Supply::Allocated(_)));
                self.inflight += pages;
                pages
            }
            Supply::Returned(pages) => pages,
        }
    }

    /// Calls `page_pool_put_unrefed_netmem` for each of `pages`.
    #[inline]
    pub fn put(&mut self, mut pages: Pages, direct: bool) -> Recycled {
        if direct {
            let cached = pages.min(self.cache_size - self.cache);
            self.cache += cached;
            pages -= cached;
            self.stats.recycle_cached += cached.0;
            self.stats.recycle_cache_full += pages.0;
            if pages == Pages::ZERO {
                return Recycled::default();
            }
        }
        let recycled = self.recycle_in_ring(pages, pages.0);
        self.stats.recycle_ring_full += recycled.overflow.0;
        recycled
    }

    /// One call of `page_pool_put_netmem_bulk`, outside softirq, that frees `pages`.
    #[inline]
    pub fn put_bulk(&mut self, pages: Pages) -> Recycled {
        let recycled = self.recycle_in_ring(pages, pages.0.min(1));
        self.stats.recycle_ring_full += recycled.overflow.0.min(1);
        recycled
    }

    #[inline]
    fn recycle_in_ring(&mut self, pages: Pages, acquisitions: u64) -> Recycled {
        let produced = pages.min(self.room());
        self.ring += produced;
        self.stats.recycle_ring += produced.0;
        self.stats.acquisitions += acquisitions;
        self.inflight -= pages - produced;
        Recycled { acquisitions, produced, overflow: pages - produced }
    }

    /// Consumed slots are cleared 16 at a time, so the ring can refuse a page while it has room.
    #[inline]
    pub fn room(&self) -> Pages {
        Pages(self.slots - (self.consumer_head & self.batch_mask)) - self.ring
    }

    /// A fragmented page was wholly free when it was retired, and is used again as it is.
    pub fn reuse_in_place(&mut self) {
        self.stats.recycle_cached += 1;
        self.stats.alloc_fast += 1;
    }

    pub fn stats(&self) -> PoolStats {
        self.stats
    }

    pub fn cache(&self) -> Pages {
        self.cache
    }

    pub fn ring(&self) -> Pages {
        self.ring
    }

    pub fn inflight(&self) -> Pages {
        self.inflight
    }
}
