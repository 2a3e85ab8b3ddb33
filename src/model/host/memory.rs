//! Payload memory: its providers, and the refill that takes it from the pools to the rings.

use super::Host;
use super::tokens::Shares;
use crate::model::geometry::Geometry;
use crate::model::outcome::{PageCensus, PoolKind};
use crate::model::pool::{Provider, REFILL_BATCH, Supply};
use crate::model::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::{Api, DevmemAllocator};
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Pages};

#[derive(Clone, Debug)]
pub struct Memory {
    /// One for all queues, or a zcrx area for each.
    pub providers: Vec<Provider>,
    pub shares: Shares,
    /// Space that is out of the pools, less what waits in refill rings.
    pub in_use: Bytes,
    pub peak: Bytes,
    /// Space that applications have read and not returned.
    pub held: Bytes,
}

impl Memory {
    pub fn new(settings: &Settings, geometry: &Geometry, seed: Seed) -> Self {
        let Settings { memory, nic, .. } = settings;
        let pages = geometry.pages_in(memory.size);
        let providers = match (&settings.app.api, &settings.kernel.devmem_allocator) {
            (Api::Copy, _) if nic.rx_buf_len > PAGE_SIZE => {
                vec![Provider::Ordinary { batch: Pages(1) }]
            }
            (Api::Copy, _) => vec![Provider::PAGES],
            (Api::Devmem, DevmemAllocator::Freelist) => {
                vec![Provider::Freelist { free: pages, batch: Pages(1) }]
            }
            (Api::Devmem, DevmemAllocator::GenPool) => {
                let per_chunk = geometry.pages_in(memory.segment_size).max(Pages(1));
                vec![Provider::gen_pool(pages, per_chunk, seed.stream(Role::GenPool, 0))]
            }
            (Api::Zcrx, _) => {
                vec![
                    Provider::Freelist { free: Pages(pages.0 / nic.queues), batch: REFILL_BATCH };
                    nic.queues as usize
                ]
            }
        };
        Self {
            providers,
            shares: Shares::default(),
            in_use: Bytes::ZERO,
            peak: Bytes::ZERO,
            held: Bytes::ZERO,
        }
    }

    #[inline]
    fn index_of(&self, queue: usize) -> usize {
        queue.min(self.providers.len() - 1)
    }

    #[inline]
    pub fn provider(&mut self, queue: usize) -> &mut Provider {
        let index = self.index_of(queue);
        &mut self.providers[index]
    }

    /// Free pages in the queue's provider; `None` where there is no limit.
    pub fn free_for(&self, queue: usize) -> Option<Pages> {
        self.providers[self.index_of(queue)].free()
    }

    pub fn free(&self) -> Pages {
        self.providers.iter().filter_map(Provider::free).sum()
    }
}

impl Host<'_> {
    /// Fills the rings one queue after another, as bringing the interface up does. It takes no time.
    pub(super) fn open_queues(&mut self) {
        for queue in 0..self.queues.len() {
            self.refill(queue);
            self.ring_doorbell(queue);
            self.retry_first_refill(queue);
            let spare = self.memory.provider(queue).reserve(self.geometry.spare_pages);
            self.queues[queue].spare = spare;
            self.memory.in_use += self.geometry.space_of(spare);
        }
        self.memory.peak = self.memory.in_use;
        self.meter.finish();
        self.meter.reset();
    }

    /// Replaces the buffers that the driver has taken, as far as the pool has pages.
    #[inline]
    pub(super) fn refill(&mut self, queue: usize) {
        self.step.label = "refill";
        let Self { queues, memory, meter, geometry, .. } = self;
        let index = memory.index_of(queue);
        let state = &mut queues[queue];
        let wanted = geometry.pages_in(state.owed);
        let got = state.pools[PoolKind::Payload as usize].pages.alloc(wanted, || {
            // `io_pp_zc_alloc_netmems` turns to the freelist only if the refill ring yields nothing.
            let mut entries = state.refill_ring.len().min(REFILL_BATCH.0);
            meter.charge_from(Op::ZcrxRefill, entries, state.shared);
            while let Some(tokens) = state.refill_ring.take(&mut entries) {
                memory.in_use += tokens.space;
                state.freed += memory.shares.put_tokens(tokens).freed;
            }
            let returned = geometry.pages_in(state.freed).min(REFILL_BATCH);
            state.freed -= geometry.space_of(returned);
            memory.in_use -= geometry.space_of(returned);
            if returned > Pages::ZERO {
                Supply::Returned(returned)
            } else {
                memory.providers[index].supply(meter)
            }
        });
        let space = geometry.space_of(got.pages);
        state.owed -= space;
        state.staged += space;
        memory.in_use += space;
        memory.peak = memory.peak.max(memory.in_use);

        let foreign = state.foreign.min(got.refilled);
        state.foreign -= foreign;
        meter.charge(Op::PoolRefill, got.refilled.0);
        meter.surcharge(Op::RxFrag, foreign.0);
        if self.settings.nic.rx_buf_len < PAGE_SIZE {
            meter.charge(Op::FragmentAlloc, space.0 / self.settings.nic.rx_buf_len.0);
        }
        if let Some(posted) = state.headers.as_ref().map(|headers| headers.posted()) {
            self.cut_headers(queue, self.geometry.header_slots.saturating_sub(posted));
        }
    }

    #[inline]
    pub(super) fn cut_headers(&mut self, queue: usize, count: u64) {
        let Self { queues, meter, .. } = self;
        let state = &mut queues[queue];
        let Some(headers) = &mut state.headers else { return };
        let pool = &mut state.pools[PoolKind::Header as usize].pages;
        let pages = headers.cut(count, pool);
        let got = pool.alloc(pages, || { Provider::PAGES }.supply(meter));
        meter.charge(Op::PoolRefill, got.refilled.0);
        meter.charge(Op::FragmentAlloc, count);
    }

    /// Tells the NIC of the new buffers, in whole units.
    #[inline]
    pub(super) fn ring_doorbell(&mut self, queue: usize) {
        self.advance_ring(queue);
        let state = &mut self.queues[queue];
        let unit = self.geometry.refill_unit;
        let space = unit * (state.staged.0 / unit.0);
        state.staged -= space;
        state.ring.posted += space;
        state.ring.starved = self.geometry.pages_in(state.owed) > Pages::ZERO;
    }

    /// The payload pages that go round between the pools, the rings and the sockets.
    pub fn working_set(&self) -> Bytes {
        self.geometry.space_of(
            self.queues
                .iter()
                .filter(|queue| queue.flows > 0)
                .map(|queue| queue.pool(PoolKind::Payload).pages.inflight())
                .sum(),
        )
    }

    pub fn census(&self) -> PageCensus {
        let space = |pages| self.geometry.space_of(pages);
        let mut posted = Bytes::ZERO;
        let mut total = space(self.memory.free());
        for queue in &self.queues {
            posted += queue.ring.posted + queue.staged + space(queue.spare);
            total += space(queue.pool(PoolKind::Payload).pages.inflight() + queue.spare);
        }
        let pages = |bytes: Bytes| bytes.0 as f64 / PAGE_SIZE.0 as f64;
        let Memory { in_use, held, .. } = self.memory;
        PageCensus {
            posted: pages(posted),
            queued: pages(in_use - posted - held),
            held: pages(held),
            idle: pages(total - in_use),
        }
    }
}
