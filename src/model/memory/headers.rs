//! Header buffers: cut from the header pool, used up by packets, and kept by skbs.

use slab::Slab;

use super::Memory;
use super::fragments::{Fragment, Fragments};
use crate::model::ids::QueueId;
use crate::model::outcome::{Context, PoolKind};
use crate::model::sched::Scheduler;
use crate::scenario::costs::Op;
use crate::units::Pages;

/// The heads of an skb and of its `frag_list`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heads {
    /// The skb's own header, if it is in a pool's page.
    first: Option<Fragment>,
    /// The newest entry for this skb in its queue's list of `frag_list` headers.
    more: Option<u32>,
    chained: u32,
}

impl Heads {
    /// How many skbs are on the `frag_list`.
    #[inline]
    pub fn chained(&self) -> u64 {
        self.chained.into()
    }

    #[inline]
    pub fn chain(&mut self) {
        self.chained += 1;
    }
}

#[derive(Clone, Debug)]
pub(super) struct Headers {
    fragments: Fragments,
    /// The headers of skbs on a `frag_list`, each with the one chained before it.
    chained: Slab<(Fragment, Option<u32>)>,
}

impl Headers {
    pub(super) fn new(per_page: u64) -> Self {
        Self { fragments: Fragments::new(per_page), chained: Slab::new() }
    }
}

impl Memory {
    /// Cuts headers until `slots` are posted.
    #[inline]
    pub fn post_headers(&mut self, queue: QueueId, slots: u64, sched: &mut Scheduler) {
        let state = &mut self.queues[queue];
        let Some(Headers { fragments, .. }) = &mut state.headers else { return };
        let count = slots.saturating_sub(fragments.posted());
        if count > 0 {
            let pool = &mut state.pools[PoolKind::Header as usize].pages;
            let (_, refilled) = fragments.cut(count, pool, || self.header_pages.supply(sched));
            sched.charge(Op::PoolRefill, refilled.0);
            sched.charge(Op::FragmentAlloc, count);
        }
    }

    /// Uses the header slots of `packets`. An skb that is the `keeper` gets the first one's header.
    #[inline]
    pub fn use_headers(
        &mut self,
        queue: QueueId,
        keeper: Option<&mut Heads>,
        packets: u64,
        slots_each: u64,
        sched: &mut Scheduler,
    ) {
        let Some(headers) = &self.queues[queue].headers else { return };
        if headers.fragments.posted() < packets * slots_each {
            self.post_headers(queue, packets * slots_each, sched);
        }
        let Some(Headers { fragments, chained }) = &mut self.queues[queue].headers else { return };
        let merged = packets - u64::from(keeper.is_some());
        if let Some(heads) = keeper {
            let header = fragments.keep();
            match heads.first {
                None => heads.first = Some(header),
                Some(_) => heads.more = Some(chained.insert((header, heads.more)) as u32),
            }
        }
        let dummies = packets * (slots_each - 1);
        let mut discard = |count| if count > 0 { fragments.discard(count) } else { Pages::ZERO };
        let (after_merges, after_dummies) = (discard(merged), discard(dummies));
        if merged > 0 {
            sched.charge(Op::HeaderPut, merged);
            let direct = self.is_napi_local(queue, sched);
            self.recycle(queue, PoolKind::Header, after_merges, direct, sched);
        }
        if dummies > 0 {
            sched.charge(self.dummy_op, dummies);
            self.recycle(queue, PoolKind::Header, after_dummies, self.dummies_are_direct, sched);
        }
    }

    #[inline]
    fn put_header(
        &mut self,
        queue: QueueId,
        header: Fragment,
        direct: bool,
        sched: &mut Scheduler,
    ) {
        let state = &mut self.queues[queue];
        let last = state.headers.as_mut().is_some_and(|headers| headers.fragments.put(header));
        let distance = if state.napi_cpu == sched.cpu() { 0 } else { state.distance };
        sched.charge_from(Op::HeaderPut, 1, distance);
        if last {
            self.recycle(queue, PoolKind::Header, Pages(1), direct, sched);
        }
    }

    /// `kfree_skb_partial`, for an skb whose frags another has taken.
    #[inline]
    pub fn put_emptied_head(&mut self, queue: QueueId, heads: Heads, sched: &mut Scheduler) {
        debug_assert!(heads.more.is_none(), "an skb with a frag_list does not coalesce");
        if let Some(header) = heads.first {
            // The application drains the backlog with bottom halves on.
            let direct = sched.context() != Context::App && self.is_napi_local(queue, sched);
            self.put_header(queue, header, direct, sched);
        }
    }

    /// Frees all the heads of an skb, with bottom halves off.
    #[inline]
    pub fn put_heads(&mut self, queue: QueueId, heads: Heads, sched: &mut Scheduler) {
        let direct = self.is_napi_local(queue, sched);
        if let Some(header) = heads.first {
            self.put_header(queue, header, direct, sched);
        }
        let mut more = heads.more;
        while let (Some(index), Some(headers)) = (more, &mut self.queues[queue].headers) {
            let (header, before) = headers.chained.remove(index as usize);
            self.put_header(queue, header, direct, sched);
            more = before;
        }
    }

    /// Every header page is in the pool, posted, or referred to by one of `all` the queue's skbs.
    #[cfg(test)]
    pub fn audit_headers(&self, queue: QueueId, all: impl Iterator<Item = Heads>) {
        let pool = self.pool(queue, PoolKind::Header);
        let Some(headers) = &self.queues[queue].headers else {
            return assert_eq!(pool.inflight(), Pages::ZERO);
        };
        let (mut kept, mut chained) = (Vec::new(), 0);
        for Heads { first, mut more, .. } in all {
            kept.extend(first);
            while let Some(index) = more {
                let (header, before) = headers.chained[index as usize];
                kept.push(header);
                (more, chained) = (before, chained + 1);
            }
        }
        assert_eq!(chained, headers.chained.len(), "chained headers");
        let out = headers.fragments.audit(&kept);
        assert_eq!(out + pool.cache() + pool.ring(), pool.inflight(), "header pages");
    }
}
