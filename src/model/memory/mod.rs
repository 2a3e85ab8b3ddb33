//! Each queue's page pools, the providers behind them, and the ledger of where every page is.

mod cache;
mod fragments;
mod gen_pool;
mod headers;
mod ledger;
mod page_pool;
mod payload;
mod provider;
#[cfg(test)]
mod tests;
mod tokens;

pub use headers::Heads;
pub use ledger::Ledger;
pub use page_pool::{PagePool, PoolStats};
pub use payload::Payload;
pub use tokens::{ShareId, TokenQueue, Tokens};

use super::geometry::{Geometry, PageSize};
use super::ids::{CpuId, Id, LockId, PerQueue, QueueId};
use super::outcome::PoolKind;
use super::sched::Scheduler;
use super::topology::{Route, Topology};
use super::{Role, Seed};
use crate::linux::PP_ALLOC_CACHE_REFILL;
use crate::scenario::Settings;
use crate::scenario::choices::{DevmemAllocator, DummyRecycle};
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Pages, Time};
use cache::Cache;
use headers::Headers;
use page_pool::Recycled;
use provider::Provider;
use tokens::Shares;

/// Where a receive API has its payload land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    /// The page allocator.
    Pages,
    /// One dmabuf for all queues.
    Dmabuf,
    /// An area for each queue.
    Areas,
}

#[derive(Clone, Debug)]
struct Pool {
    pages: PagePool,
    lock: LockId,
}

/// One queue's memory.
#[derive(Clone, Debug)]
struct Pools {
    /// The CPU that polls the queue.
    napi_cpu: CpuId,
    /// `napi->list_owner`: set while the queue is on a CPU's poll list.
    list_owner: Option<CpuId>,
    has_flows: bool,
    /// Whether any other CPU returns pages.
    shared: bool,
    /// Indexed by `PoolKind`.
    pools: [Pool; 2],
    /// `None` without a header pool.
    headers: Option<Headers>,
    /// Its place in `Memory::providers`.
    provider: usize,
    /// Freed space that does not yet add up to a page. Buffers that share one are taken to be freed in order.
    freed: Bytes,
    /// Pages in the payload pool's ring that another CPU put there.
    foreign: Pages,
    /// Pages posted for packets that never come.
    spare: Pages,
    refill_ring: TokenQueue,
}

impl Pools {
    #[inline]
    fn pool(&mut self, kind: PoolKind) -> &mut PagePool {
        &mut self.pools[kind as usize].pages
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    queues: PerQueue<Pools>,
    providers: Vec<Provider>,
    shares: Shares,
    ledger: Ledger,
    cache: Cache,
    page: PageSize,
    buffer: Bytes,
    dummies_are_direct: bool,
}

impl Memory {
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        topology: &Topology,
        backing: Backing,
        seed: Seed,
        sched: &mut Scheduler,
    ) -> Self {
        let providers = providers(settings, geometry.page, backing, seed);
        let queues = topology.napi_cpus.map(|queue, &napi_cpu| {
            let shared = topology.routes_through(queue).any(Route::is_remote);
            let pool = |slots| Pool {
                pages: PagePool::new(slots),
                lock: sched.add_lock(&settings.pool.lock, shared),
            };
            Pools {
                napi_cpu,
                list_owner: None,
                has_flows: topology.routes_through(queue).next().is_some(),
                shared,
                pools: [geometry.header_pool_slots, geometry.payload_pool_slots].map(pool),
                headers: geometry.headers_per_page.map(Headers::new),
                provider: queue.index().min(providers.len() - 1),
                freed: Bytes::ZERO,
                foreign: Pages::ZERO,
                spare: Pages::ZERO,
                refill_ring: TokenQueue::default(),
            }
        });
        Self {
            queues,
            providers,
            shares: Shares::default(),
            ledger: Ledger::default(),
            cache: Cache::new(settings),
            page: geometry.page,
            buffer: settings.nic.rx_buf_len,
            dummies_are_direct: settings.nic.dummy_recycle == DummyRecycle::Direct,
        }
    }

    #[inline]
    pub fn set_list_owner(&mut self, queue: QueueId, owner: Option<CpuId>) {
        self.queues[queue].list_owner = owner;
    }

    /// `page_pool_napi_local`, for a caller that has bottom halves off.
    #[inline]
    fn is_napi_local(&self, queue: QueueId, sched: &Scheduler) -> bool {
        self.queues[queue].list_owner == Some(sched.cpu())
    }

    /// Returns pages that have lost their last reference, one at a time.
    #[inline]
    fn recycle(
        &mut self,
        queue: QueueId,
        kind: PoolKind,
        pages: Pages,
        direct: bool,
        sched: &mut Scheduler,
    ) {
        if pages > Pages::ZERO {
            sched.charge(Op::PoolPut, pages.0);
            let recycled = self.queues[queue].pool(kind).put(pages, direct);
            if recycled.acquisitions > 0 {
                self.settle(queue, kind, recycled, sched);
            }
        }
    }

    /// Takes the lock for what went to the ring, and hands the provider what the ring refused.
    /// It stands apart so that a direct recycle pays nothing for it.
    #[inline(never)]
    fn settle(
        &mut self,
        queue: QueueId,
        kind: PoolKind,
        recycled: Recycled,
        sched: &mut Scheduler,
    ) {
        let state = &mut self.queues[queue];
        sched.take_lock(
            state.pools[kind as usize].lock,
            recycled.acquisitions,
            recycled.produced.0,
        );
        if kind == PoolKind::Payload && state.napi_cpu != sched.cpu() {
            state.foreign += recycled.produced;
        }
        if recycled.overflow > Pages::ZERO {
            let provider = match kind {
                PoolKind::Header => &mut { Provider::PAGES },
                PoolKind::Payload => &mut self.providers[state.provider],
            };
            provider.release(recycled.overflow, sched);
        }
    }

    /// The share of `bytes` that have left the last-level cache since they `arrived`, as they are copied.
    #[inline]
    pub fn copy_miss(&mut self, bytes: Bytes, arrived: Time, now: Time) -> f64 {
        if self.cache.is_stale(now) {
            self.cache.update(self.working_set(), now);
        }
        self.cache.miss(bytes, now - arrived)
    }

    /// The payload pages that go round between the pools, the rings and the sockets.
    fn working_set(&self) -> Bytes {
        let used = self.queues.entries().filter(|(_, state)| state.has_flows);
        self.page.space_of(used.map(|(id, _)| self.pool(id, PoolKind::Payload).inflight()).sum())
    }

    #[inline]
    pub fn pool(&self, queue: QueueId, kind: PoolKind) -> &PagePool {
        &self.queues[queue].pools[kind as usize].pages
    }

    pub fn lock(&self, queue: QueueId, kind: PoolKind) -> LockId {
        self.queues[queue].pools[kind as usize].lock
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// What is posted for packets that never come.
    pub fn spare(&self) -> Bytes {
        self.page.space_of(self.queues.iter().map(|state| state.spare).sum())
    }

    /// All payload memory: a provider's whole size, or what the pools have from the page allocator.
    pub fn total(&self) -> Bytes {
        let free: Pages = self.providers.iter().filter_map(Provider::free).sum();
        let inflight = self.queues.ids().map(|id| self.pool(id, PoolKind::Payload).inflight());
        self.page.space_of(free + inflight.sum()) + self.spare()
    }

    /// Whether a refill would find no page anywhere.
    pub fn is_exhausted(&self, queue: QueueId) -> bool {
        let (state, pool) = (&self.queues[queue], self.pool(queue, PoolKind::Payload));
        self.providers[state.provider].free() == Some(Pages::ZERO)
            && pool.cache() + pool.ring() + self.page.pages_in(state.freed) == Pages::ZERO
            && state.refill_ring.len() == 0
    }
}

fn providers(settings: &Settings, page: PageSize, backing: Backing, seed: Seed) -> Vec<Provider> {
    let Settings { memory, nic, kernel, .. } = settings;
    let pages = page.pages_in(memory.size);
    match (backing, &kernel.devmem_allocator) {
        (Backing::Pages, _) if nic.rx_buf_len > PAGE_SIZE => {
            vec![Provider::Ordinary { batch: Pages(1) }]
        }
        (Backing::Pages, _) => vec![Provider::PAGES],
        (Backing::Dmabuf, DevmemAllocator::Freelist) => {
            vec![Provider::Freelist { free: pages, batch: Pages(1) }]
        }
        (Backing::Dmabuf, DevmemAllocator::GenPool) => {
            let per_chunk = page.pages_in(settings.segment_size()).max(Pages(1));
            vec![Provider::gen_pool(pages, per_chunk, seed.stream(Role::GenPool, 0))]
        }
        (Backing::Areas, _) => {
            let free = Pages(pages.0 / nic.queues);
            vec![Provider::Freelist { free, batch: PP_ALLOC_CACHE_REFILL }; nic.queues as usize]
        }
    }
}
