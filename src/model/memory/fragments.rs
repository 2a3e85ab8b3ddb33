//! Pages cut into equal fragments, as `page_pool_alloc_frag_netmem` cuts header buffers.
//!
//! The ring uses fragments in the order in which they were cut. Most are freed on the spot, so only
//! a page on which an skb keeps one gets a reference count.

use slab::Slab;

use super::page_pool::{PagePool, Supply};
use crate::units::Pages;

/// A reference to the page of a fragment that is still in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment(u32);

#[derive(Clone, Debug)]
pub struct Fragments {
    /// The base-2 logarithm of the fragments in a page.
    shift: u32,
    /// Fragments cut so far.
    cut: u64,
    /// Fragments that the ring has used so far.
    used: u64,
    /// Whether the pool still holds the newest page, to cut more from. A failed request retires it.
    has_current: bool,
    /// Pages that are used up and no longer the pool's current one.
    passed: u64,
    /// The count of page number `passed`, if one of its fragments was kept. It holds a reference.
    open: Option<Fragment>,
    references: Slab<u32>,
}

impl Fragments {
    /// `per_page` is a power of two.
    pub fn new(per_page: u64) -> Self {
        Self {
            shift: per_page.ilog2(),
            cut: 0,
            used: 0,
            has_current: false,
            passed: 0,
            open: None,
            references: Slab::new(),
        }
    }

    /// Whether a page is shared at all.
    fn is_shared(&self) -> bool {
        self.shift > 0
    }

    /// Fragments cut and not yet used.
    #[inline]
    pub fn posted(&self) -> u64 {
        self.cut - self.used
    }

    /// Cuts up to `count` more, and stops at the first for which there is no page. Returns how many
    /// it cut, and the pages that moved from the pool's ring to its cache on the way.
    #[inline]
    pub fn cut(
        &mut self,
        count: u64,
        pool: &mut PagePool,
        supply: impl FnMut() -> Supply,
    ) -> (u64, Pages) {
        let had = self.pages_under(self.cut);
        let mut wanted = self.pages_under(self.cut + count) - had;
        let mut pages = had;
        // `page_pool_drain_frag`: the current page is retired only when a request does not fit.
        if wanted > 0 && self.used >> self.shift > self.passed && self.pass_open_page() {
            pool.reuse_in_place();
            (wanted, pages) = (wanted - 1, pages + 1);
        }
        let got = pool.alloc(Pages(wanted), supply);
        let count = count.min(((pages + got.pages.0) << self.shift) - self.cut);
        self.cut += count;
        if pages + wanted > had {
            self.has_current = self.is_shared() && got.pages.0 == wanted;
        }
        (count, got.refilled)
    }

    /// Uses the next fragment and keeps it. One reference is left, so its page cannot come free.
    #[inline]
    pub fn keep(&mut self) -> Fragment {
        let references = &mut self.references;
        let page = *self.open.get_or_insert_with(|| Fragment(references.insert(1) as u32));
        references[page.0 as usize] += 1;
        self.discard(1);
        page
    }

    /// Uses the next `count` fragments and frees them at once. Returns the pages that this frees.
    #[inline]
    pub fn discard(&mut self, count: u64) -> Pages {
        self.used += count;
        let current = u64::from(self.has_current);
        let retired =
            (self.used >> self.shift).min(self.pages_under(self.cut).saturating_sub(current));
        if retired <= self.passed {
            return Pages::ZERO;
        }
        let untouched = retired - self.passed - 1;
        self.passed += untouched;
        Pages(untouched + u64::from(self.pass_open_page()))
    }

    /// Frees a kept fragment. Returns whether that frees its page.
    #[inline]
    pub fn put(&mut self, page: Fragment) -> bool {
        let count = &mut self.references[page.0 as usize];
        *count -= 1;
        let last = *count == 0;
        if last {
            self.references.remove(page.0 as usize);
        }
        last
    }

    /// Pages that have a fragment in use or still to be used. Checks the counts against `kept`.
    #[cfg(test)]
    pub fn audit(&self, kept: &[Fragment]) -> Pages {
        let mut counts = std::collections::BTreeMap::new();
        for page in kept.iter().chain(&self.open) {
            *counts.entry(page.0 as usize).or_insert(0) += 1;
        }
        assert!(self.references.iter().eq(counts.iter().map(|(page, count)| (*page, count))));
        let behind = self.references.len() as u64 - u64::from(self.open.is_some());
        Pages(behind + self.pages_under(self.cut) - self.passed)
    }

    #[inline]
    fn pass_open_page(&mut self) -> bool {
        self.passed += 1;
        self.open.take().is_none_or(|page| self.put(page))
    }

    #[inline]
    fn pages_under(&self, fragments: u64) -> u64 {
        (fragments + (1 << self.shift) - 1) >> self.shift
    }
}
