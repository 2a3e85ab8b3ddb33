//! A payload page's way from the pool to the ring, and back from an skb or an application.

use super::page_pool::Supply;
use super::provider::Provider;
use super::tokens::{ShareId, TokenQueue, Tokens};
use super::{Memory, Pool};
use crate::linux::XDP_BULK_QUEUE_SIZE;
use crate::model::counters::counters;
use crate::model::ids::{FlowId, QueueId};
use crate::model::outcome::{Context, PoolKind};
use crate::model::sched::Scheduler;
use crate::model::topology::Route;
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Pages};

/// Who else refers to an skb's payload.
#[derive(Clone, Copy, Debug)]
pub enum Payload {
    /// Nobody, so all this space is freed with the skb.
    Own(Bytes),
    Shared(ShareId),
}

counters! {
    /// What became of payload pages.
    #[derive(Copy, Default)]
    PageStats {
        allocated: u64,
        /// Those that followed their neighbour in memory.
        in_order: u64,
        freed: u64,
        /// Those whose last reference was an skb's that another CPU had read.
        freed_deferred: u64,
    }
}

fn note_stock(stock: &mut Option<(Pages, Pages)>, provider: &Provider) {
    if let Some(((_, least), free)) = stock.as_mut().zip(provider.free()) {
        *least = free.min(*least);
    }
}

impl Memory {
    /// Allocates the whole pages in `space`, as far as the pool has them, and returns their space.
    #[inline]
    pub fn alloc(&mut self, queue: QueueId, space: Bytes, sched: &mut Scheduler) -> Bytes {
        let Self {
            queues, providers, stock, shares, ledgers, page_stats, page, refill_batch, ..
        } = self;
        let state = &mut queues[queue];
        let ledger = &mut ledgers[state.nic];
        let before = state.pool(PoolKind::Payload).inflight();
        let got = state.pools[PoolKind::Payload as usize].pages.alloc(page.pages_in(space), || {
            // `io_pp_zc_alloc_netmems` turns to the freelist only if the refill ring yields nothing.
            let mut entries = state.refill_ring.len().min(refill_batch.0);
            let distance = if sched.context() == Context::App { 0 } else { state.distance };
            sched.charge(Op::ZcrxRefill, entries);
            sched.surcharge(Op::ZcrxRefill, state.order.scattered(entries) * u64::from(distance));
            while let Some(tokens) = state.refill_ring.take(&mut entries) {
                ledger.unpark(tokens.space);
                state.freed += shares.put_tokens(tokens).freed;
            }
            let returned = page.pages_in(state.freed.min(state.unpinned)).min(*refill_batch);
            state.freed -= page.space_of(returned);
            state.unpinned -= page.space_of(returned);
            ledger.free(page.space_of(returned));
            page_stats.freed += returned.0;
            if returned > Pages::ZERO {
                Supply::Returned(returned)
            } else {
                let supply = providers[state.provider].supply(sched);
                note_stock(stock, &providers[state.provider]);
                supply
            }
        });
        let space = page.space_of(got.pages);
        ledger.allocate(space);

        let foreign = state.foreign.min(got.refilled + got.waived);
        state.foreign -= foreign;
        sched.charge(Op::PoolRefill, got.refilled.0);
        sched.surcharge(Op::RxFrag, state.order.scattered(foreign.0) * u64::from(state.distance));
        if !state.order.is_lost() {
            let Pool { pages, lock } = &state.pools[PoolKind::Payload as usize];
            let (refills, now) = (got.refilled.0.div_ceil(refill_batch.0), pages.inflight());
            state.order.refill(got.pages, refills, now > before, sched.handoffs(*lock), now);
        }
        page_stats.allocated += got.pages.0;
        page_stats.in_order += got.pages.0 - state.order.scattered(got.pages.0);
        if got.waived > Pages::ZERO {
            self.release(queue, PoolKind::Payload, got.waived, sched);
        }
        if self.buffer < PAGE_SIZE {
            sched.charge(Op::FragmentAlloc, space.0 / self.buffer.0);
        }
        space
    }

    /// Allocates all of `space`, or puts back what it got.
    pub fn alloc_whole(&mut self, queue: QueueId, space: Bytes, sched: &mut Scheduler) -> bool {
        let got = self.alloc(queue, space, sched);
        if got < space {
            self.ledger_of(queue).free(got);
            self.page_stats.freed += self.page.pages_in(got).0;
            self.recycle(queue, PoolKind::Payload, self.page.pages_in(got), true, sched);
        }
        got == space
    }

    /// The ring drops its references to the oldest `space` that packets have taken.
    pub fn unpin(&mut self, queue: QueueId, space: Bytes, sched: &mut Scheduler) {
        self.queues[queue].unpinned += space;
        let pages = self.free_space(queue, Bytes::ZERO);
        self.recycle(queue, PoolKind::Payload, pages, true, sched);
    }

    /// The driver has given the next buffers to `packets` of a flow.
    #[inline]
    pub fn deal(&mut self, queue: QueueId, flow: FlowId, packets: u64, sched: &mut Scheduler) {
        let state = &mut self.queues[queue];
        state.order.deal_to(flow, state.pools[PoolKind::Payload as usize].pages.inflight());
        // Only a zero-copy reader writes to a page's metadata.
        if state.distance > 0 && self.stock.is_some() {
            sched.charge_from(Op::RxFirstFrag, state.order.scattered(packets), state.distance);
        }
    }

    /// How many of a queue's next `frags` do not follow their neighbour in memory.
    #[inline]
    pub fn scattered(&mut self, queue: QueueId, frags: u64) -> u64 {
        self.queues[queue].order.scattered(frags)
    }

    /// Fills the payload pool's ring, as far as the provider has pages.
    pub fn fill_pool(&mut self, queue: QueueId, sched: &mut Scheduler) {
        let state = &mut self.queues[queue];
        let provider = &mut self.providers[state.provider];
        state.pool(PoolKind::Payload).fill(|| provider.supply(sched));
        note_stock(&mut self.stock, provider);
    }

    /// Takes up to `wanted` pages for good, for a buffer queue that no packet uses.
    pub fn reserve(&mut self, queue: QueueId, wanted: Pages) -> Pages {
        let state = &mut self.queues[queue];
        state.spare = self.providers[state.provider].reserve(wanted);
        note_stock(&mut self.stock, &self.providers[state.provider]);
        self.ledgers[state.nic].allocate(self.page.space_of(state.spare));
        state.spare
    }

    /// Frees payload space, and returns the pages that this completes.
    #[inline]
    fn free_space(&mut self, queue: QueueId, space: Bytes) -> Pages {
        let state = &mut self.queues[queue];
        state.freed += space;
        let pages = state.unreferenced(self.page);
        state.freed -= self.page.space_of(pages);
        state.unpinned -= self.page.space_of(pages);
        self.ledgers[state.nic].free(self.page.space_of(pages));
        self.page_stats.freed += pages.0;
        pages
    }

    /// Drops an skb's references to its `frags`, with bottom halves off.
    #[inline]
    pub fn put_frags(&mut self, route: Route, payload: Payload, frags: u64, sched: &mut Scheduler) {
        let cpu = sched.cpu();
        // A zero-copy read writes each frag's count. A copy leaves it with the driver's CPU.
        let (space, last_writer) = match payload {
            Payload::Own(space) => (space, route.napi_cpu),
            Payload::Shared(share) => (self.shares.put_skb(share, cpu), route.app_cpu),
        };
        sched.charge_from(Op::FragPut, frags, route.fetch(last_writer, cpu));
        let pages = self.free_space(route.queue, space);
        if cpu != route.app_cpu && pages > Pages::ZERO {
            self.page_stats.freed_deferred += pages.0;
            // The list of deferred skbs is freed from its newest on.
            let circulate = self.pool(route.queue, PoolKind::Payload).inflight();
            self.queues[route.queue].order.cut(1, circulate);
        }
        let direct = self.is_napi_local(route.queue, sched);
        self.recycle(route.queue, PoolKind::Payload, pages, direct, sched);
    }

    /// Gives an application references of its own to `frags` of an skb, whose `share` this opens.
    #[inline]
    pub fn lend(
        &mut self,
        queue: QueueId,
        share: &mut Option<ShareId>,
        frags: u64,
        space: Bytes,
    ) -> ShareId {
        let share = *share.get_or_insert_with(|| self.shares.open());
        self.shares.get_tokens(share, frags);
        self.ledger_of(queue).lend(space);
        share
    }

    /// Drops the references of the next `count` tokens one by one. Bottom halves are on, so no page
    /// goes back directly.
    #[inline]
    pub fn put_tokens(
        &mut self,
        queue: QueueId,
        tokens: &mut TokenQueue,
        count: u64,
        sched: &mut Scheduler,
    ) {
        let pages = self.unref_tokens(queue, tokens, count, Op::TokenPut, sched);
        self.recycle(queue, PoolKind::Payload, pages, false, sched);
    }

    /// The same through `page_pool_put_netmem_bulk`.
    #[inline]
    pub fn put_tokens_bulk(
        &mut self,
        queue: QueueId,
        tokens: &mut TokenQueue,
        count: u64,
        sched: &mut Scheduler,
    ) {
        for done in (0..count).step_by(XDP_BULK_QUEUE_SIZE as usize) {
            let batch = XDP_BULK_QUEUE_SIZE.min(count - done);
            let pages = self.unref_tokens(queue, tokens, batch, Op::TokenPutBulk, sched);
            let recycled = self.queues[queue].pool(PoolKind::Payload).put_bulk(pages);
            if recycled.acquisitions > 0 {
                self.settle(queue, PoolKind::Payload, recycled, sched);
            }
        }
    }

    /// Returns the pages that lose their last reference.
    #[inline]
    fn unref_tokens(
        &mut self,
        queue: QueueId,
        tokens: &mut TokenQueue,
        mut count: u64,
        op: Op,
        sched: &mut Scheduler,
    ) -> Pages {
        sched.charge(op, count);
        let (mut freed, mut remote) = (Bytes::ZERO, 0);
        while let Some(run) = tokens.take(&mut count) {
            let put = self.shares.put_tokens(run);
            self.ledger_of(queue).take_back(run.space);
            freed += put.freed;
            if put.skb_freed_on.is_some_and(|cpu| cpu != sched.cpu()) {
                remote += run.count;
            }
        }
        debug_assert_eq!(count, 0, "more tokens were returned than held");
        let state = &mut self.queues[queue];
        sched.surcharge(op, state.order.scattered(remote) * u64::from(state.distance));
        self.free_space(queue, freed)
    }

    /// The entries that wait in the queue's zcrx refill ring.
    #[inline]
    pub fn refill_entries(&self, queue: QueueId) -> u64 {
        self.queues[queue].refill_ring.len()
    }

    #[inline]
    pub fn write_refill_entries(&mut self, queue: QueueId, tokens: Tokens) {
        self.ledger_of(queue).park(tokens.space);
        self.queues[queue].refill_ring.push(tokens);
    }

    /// Every payload page is in one place. Returns what is idle, and what only skbs or a page's
    /// other buffers pin. `skbs` are those that share their payload, and `held` all tokens.
    #[cfg(test)]
    pub fn audit_payload(&self, skbs: &[ShareId], held: &[Tokens]) -> (Bytes, Bytes) {
        let parked = || self.queues.iter().flat_map(|state| state.refill_ring.iter());
        let tokens: Vec<Tokens> = held.iter().chain(parked()).copied().collect();
        let partial: Bytes = self.queues.iter().map(|state| state.freed).sum();
        let pools = self.queues.ids().map(|queue| self.pool(queue, PoolKind::Payload));
        let in_pools: Pages = pools.map(|pool| pool.cache() + pool.ring()).sum();
        let free: Pages = self.providers.iter().map(Provider::audit).sum();
        let idle = self.page.space_of(in_pools + free) + parked().map(|run| run.space).sum();
        (idle, partial + self.shares.audit(skbs, &tokens))
    }
}
