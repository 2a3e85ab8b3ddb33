//! The pool and its fragments against a reference in which every page and ring slot exists.

use std::collections::VecDeque;

use crate::engine::Stream;
use crate::model::memory::fragments::Fragments;
use crate::model::memory::page_pool::{PagePool, PoolStats, Supply};
use crate::units::Pages;

/// A `ptr_ring` whose consumer leaves slots set until it has a batch to clear.
struct Slots {
    slots: Vec<Option<usize>>,
    producer: usize,
    consumer: usize,
    cleared: usize,
}

impl Slots {
    fn produce(&mut self, page: usize) -> bool {
        let has_room = self.slots[self.producer].is_none();
        if has_room {
            self.slots[self.producer] = Some(page);
            self.producer = (self.producer + 1) % self.slots.len();
        }
        has_room
    }

    fn consume(&mut self) -> Option<usize> {
        let page = self.slots[self.consumer]?;
        self.consumer += 1;
        let batch = if self.slots.len() < 32 { 1 } else { 16 };
        if self.consumer - self.cleared == batch || self.consumer == self.slots.len() {
            self.slots[self.cleared..self.consumer].fill(None);
            self.consumer %= self.slots.len();
            self.cleared = self.consumer;
        }
        Some(page)
    }
}

struct Reference {
    cache: Vec<usize>,
    ring: Slots,
    /// The live fragments of every page that was ever allocated.
    live: Vec<u64>,
    /// The page being cut, and how many fragments it has given.
    current: Option<(usize, u64)>,
    per_page: u64,
    inflight: u64,
    stats: PoolStats,
}

impl Reference {
    fn alloc_page(&mut self) -> usize {
        if !self.cache.is_empty() {
            self.stats.alloc_fast += 1;
        } else {
            self.cache.extend(std::iter::from_fn(|| self.ring.consume()).take(64));
            self.stats.alloc_refill += u64::from(!self.cache.is_empty());
        }
        if self.cache.is_empty() {
            self.stats.alloc_empty += 1;
            self.stats.alloc_slow += 1;
            self.inflight += 64;
            self.cache.extend(self.live.len()..self.live.len() + 64);
            self.live.resize(self.live.len() + 64, 0);
        }
        self.cache.pop().unwrap()
    }

    fn alloc(&mut self) -> usize {
        let (page, cut) = match self.current {
            Some((page, cut)) if cut < self.per_page => (page, cut),
            Some((page, _)) if self.live[page] == 0 => {
                self.stats.recycle_cached += 1;
                self.stats.alloc_fast += 1;
                (page, 0)
            }
            _ => (self.alloc_page(), 0),
        };
        self.current = (self.per_page > 1).then_some((page, cut + 1));
        self.live[page] += 1;
        page
    }

    fn put(&mut self, page: usize, direct: bool) {
        self.live[page] -= 1;
        if self.live[page] > 0 || self.current.is_some_and(|(current, _)| current == page) {
            return;
        }
        if direct && self.cache.len() < 128 {
            self.stats.recycle_cached += 1;
            return self.cache.push(page);
        }
        self.stats.recycle_cache_full += u64::from(direct);
        self.stats.acquisitions += 1;
        if self.ring.produce(page) {
            self.stats.recycle_ring += 1;
        } else {
            self.stats.recycle_ring_full += 1;
            self.inflight -= 1;
        }
    }
}

#[test]
fn counts_agree_with_real_pages_freed_in_any_order() {
    for seed in 0..60 {
        let mut random = Stream::new(&[seed]);
        let slots = [1, 24, 32, 33, 100, 512][seed as usize % 6];
        let per_page = [1, 2, 4, 8, 64][seed as usize % 5];
        let mut plain = Reference {
            cache: Vec::new(),
            ring: Slots { slots: vec![None; slots], producer: 0, consumer: 0, cleared: 0 },
            live: Vec::new(),
            current: None,
            per_page,
            inflight: 0,
            stats: PoolStats::default(),
        };
        let (mut pool, mut fragments) =
            (PagePool::new(slots as u64, Pages(128), Pages(64)), Fragments::new(per_page));
        let (mut posted, mut kept, mut acquisitions) = (VecDeque::new(), Vec::new(), 0);
        for step in 0..600 {
            let (scale, direct) = (1 << random.below(10), random.below(2) == 0);
            let count = random.below(scale + 1);
            let usable = count.min(posted.len() as u64);
            let mut freed = Pages::ZERO;
            match random.below(7) {
                0 | 1 => {
                    posted.extend((0..count).map(|_| plain.alloc()));
                    fragments.cut(count, &mut pool, || Supply::Allocated(Pages(64)));
                }
                2 | 3 => {
                    posted.drain(..usable as usize).for_each(|page| plain.put(page, direct));
                    freed = fragments.discard(usable);
                }
                4 => kept
                    .extend(posted.drain(..usable as usize).map(|page| (page, fragments.keep()))),
                _ => {
                    for _ in 0..count.min(kept.len() as u64) {
                        let (page, fragment) =
                            kept.swap_remove(random.below(kept.len() as u64) as usize);
                        plain.put(page, direct);
                        freed += Pages(fragments.put(fragment).into());
                    }
                }
            }
            acquisitions += pool.put(freed, direct).acquisitions;
            assert_eq!(
                (pool.stats(), pool.inflight().0, pool.cache().0, acquisitions),
                (plain.stats, plain.inflight, plain.cache.len() as u64, plain.stats.acquisitions),
                "seed {seed}, step {step}"
            );
        }
    }
}
