//! Freeing skbs, and returning their pages to the pools.

use super::Host;
use super::tokens::ShareId;
use crate::model::outcome::{Context, PoolKind};
use crate::model::pool::{Fragment, Provider, Recycled};
use crate::model::socket::{Heads, Skb};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages};

/// Who else refers to a spent skb's payload.
#[derive(Clone, Copy, Debug)]
pub enum Payload {
    /// Nobody, so all this space is freed with the skb.
    Own(Bytes),
    Shared(ShareId),
}

/// An skb that only waits to be freed.
#[derive(Clone, Copy, Debug)]
pub struct SpentSkb {
    pub flow: usize,
    pub heads: Heads,
    pub frags: u64,
    pub payload: Payload,
}

impl SpentSkb {
    #[inline]
    pub fn new(flow: usize, skb: &Skb, share: Option<ShareId>) -> Self {
        Self {
            flow,
            heads: skb.heads,
            frags: skb.frags,
            payload: share.map_or(Payload::Own(skb.space), Payload::Shared),
        }
    }
}

impl Host<'_> {
    /// `page_pool_napi_local`, for a caller that has bottom halves off.
    #[inline]
    pub(super) fn is_napi_local(&self, queue: usize) -> bool {
        let state = &self.queues[queue];
        state.cpu == self.step.cpu
            && state.napi.is_scheduled()
            && !self.settings.kernel.threaded_napi
    }

    /// Returns pages that have lost their last reference, one at a time.
    #[inline]
    pub(super) fn recycle(&mut self, queue: usize, pool: PoolKind, pages: Pages, direct: bool) {
        if pages > Pages::ZERO {
            self.meter.charge(Op::PoolPut, pages.0);
            let recycled = self.queues[queue].pool_mut(pool).pages.put(pages, direct);
            self.settle(queue, pool, recycled);
        }
    }

    /// Takes the lock for what went to the ring, and hands the provider what the ring refused.
    #[inline]
    pub(super) fn settle(&mut self, queue: usize, pool: PoolKind, recycled: Recycled) {
        if recycled.acquisitions > 0 {
            self.settle_locked(queue, pool, recycled);
        }
    }

    /// Apart, so that a direct recycle pays nothing for it.
    #[inline(never)]
    fn settle_locked(&mut self, queue: usize, pool: PoolKind, recycled: Recycled) {
        self.take_lock(queue, pool, recycled);
        let state = &mut self.queues[queue];
        if pool == PoolKind::Payload && state.cpu != self.step.cpu {
            state.foreign += recycled.produced;
        }
        if recycled.overflow > Pages::ZERO {
            match pool {
                PoolKind::Header => { Provider::PAGES }.release(recycled.overflow, &mut self.meter),
                PoolKind::Payload => {
                    self.memory.provider(queue).release(recycled.overflow, &mut self.meter)
                }
            }
        }
    }

    /// Frees payload space, and returns the pages that this completes.
    #[inline]
    pub(super) fn free_space(&mut self, queue: usize, space: Bytes) -> Pages {
        let freed = &mut self.queues[queue].freed;
        *freed += space;
        let pages = self.geometry.pages_in(*freed);
        *freed -= self.geometry.space_of(pages);
        self.memory.in_use -= self.geometry.space_of(pages);
        pages
    }

    #[inline]
    fn put_header(&mut self, queue: usize, header: Fragment, direct: bool) {
        let state = &mut self.queues[queue];
        let last = state.headers.as_mut().is_some_and(|headers| headers.put(header));
        self.meter.charge_from(Op::HeaderPut, 1, state.cpu != self.step.cpu);
        if last {
            self.recycle(queue, PoolKind::Header, Pages(1), direct);
        }
    }

    /// `kfree_skb_partial`, for an skb whose frags another has taken.
    #[inline]
    pub(super) fn free_head(&mut self, queue: usize, heads: Heads) {
        if let Some(header) = heads.first {
            // The application drains the backlog with bottom halves on.
            let direct =
                self.cpus[self.step.cpu].context != Context::App && self.is_napi_local(queue);
            self.put_header(queue, header, direct);
        }
    }

    #[inline]
    pub(super) fn free_skb(&mut self, skb: SpentSkb) {
        let cpu = self.step.cpu;
        let flow = &self.flows[skb.flow];
        let (queue, remote, read_elsewhere) = (flow.queue, flow.remote, flow.cpu != cpu);
        // An application on another CPU frees it with bottom halves on, but is not local anyway.
        let direct = self.is_napi_local(queue);
        self.meter.charge_from(Op::SkbFree, 1 + u64::from(skb.heads.chained), remote);
        if let Some(header) = skb.heads.first {
            self.put_header(queue, header, direct);
        }
        let mut more = skb.heads.more;
        while let Some(index) = more {
            let (header, before) = self.queues[queue].chained_headers.remove(index as usize);
            self.put_header(queue, header, direct);
            more = before;
        }
        // A zero-copy read writes each frag's count. A copy leaves it with the driver's CPU.
        let (space, counts_are_remote) = match skb.payload {
            Payload::Own(space) => (space, self.queues[queue].cpu != cpu),
            Payload::Shared(share) => (self.memory.shares.put_skb(share, cpu), read_elsewhere),
        };
        self.meter.charge_from(Op::FragPut, skb.frags, counts_are_remote);
        let pages = self.free_space(queue, space);
        self.recycle(queue, PoolKind::Payload, pages, direct);
    }

    /// `skb_attempt_defer_free`: hands the skb back to the CPU that built it, if its list has room.
    #[inline]
    pub(super) fn defer_free(&mut self, skb: SpentSkb) {
        let home = self.queues[self.flows[skb.flow].queue].cpu;
        let limit = self.settings.kernel.skb_defer_max as usize;
        let softirq = &mut self.cpus[home].softirq;
        if home == self.step.cpu || softirq.deferred.len() >= limit {
            return self.free_skb(skb);
        }
        self.meter.charge(Op::SkbDefer, 1);
        softirq.deferred.push(skb);
        if softirq.deferred.len() == limit / 2 + 1 {
            softirq.pending = true;
            self.interrupt(home);
        }
    }
}
