//! Each queue's page pools, the providers behind them, and the ledger of where every page is.

mod bus;
mod cache;
mod fragments;
mod gen_pool;
mod headers;
mod ledger;
mod locality;
mod order;
mod page_pool;
mod payload;
mod provider;
#[cfg(test)]
mod tests;
mod tokens;

pub use bus::{BusStats, DmaTime};
pub use headers::Heads;
pub use ledger::Ledger;
pub use locality::Writer;
pub use page_pool::{PagePool, PoolStats};
pub use payload::{PageStats, Payload};
pub use tokens::{ShareId, TokenQueue, Tokens};

use super::geometry::{Geometry, PageSize};
use super::ids::{CpuId, Id, LockId, NicId, PerCpu, PerNic, PerQueue, QueueId};
use super::outcome::PoolKind;
use super::sched::Scheduler;
use super::topology::Topology;
use super::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::{DevmemAllocator, DummyRecycle, HeaderSlot, Recycle};
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Pages, Time};
use bus::Bus;
use cache::Cache;
use headers::Headers;
use order::Order;
use page_pool::Recycled;
use provider::Provider;
use tokens::Shares;

/// Where a receive API has its payload land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    /// The page allocator.
    Pages,
    /// One dmabuf for all queues of a NIC.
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
    nic: NicId,
    /// The node whose last-level cache takes its DMA writes, if any does.
    ddio_node: Option<u64>,
    /// The CPU that polls the queue.
    napi_cpu: CpuId,
    /// `napi->list_owner`: set while the queue is on a CPU's poll list.
    list_owner: Option<CpuId>,
    has_flows: bool,
    /// To the farthest CPU that returns pages; 0 if no other does.
    distance: u32,
    /// The NUMA node of its payload pages.
    node: u64,
    /// Indexed by `PoolKind`.
    pools: [Pool; 2],
    /// `None` without a header pool.
    headers: Option<Headers>,
    /// Its place in `Memory::providers`.
    provider: usize,
    /// Freed space that does not yet add up to a page. Buffers that share one are taken to be freed in order.
    freed: Bytes,
    /// How much more can be freed before it comes to pages that the ring still refers to.
    unpinned: Bytes,
    /// Pages in the payload pool's ring that another CPU put there.
    foreign: Pages,
    order: Order,
    /// Pages posted for packets that never come.
    spare: Pages,
    refill_ring: TokenQueue,
}

impl Pools {
    #[inline]
    fn pool(&mut self, kind: PoolKind) -> &mut PagePool {
        &mut self.pools[kind as usize].pages
    }

    /// The whole pages to which nothing refers any more.
    #[inline]
    fn unreferenced(&self, page: PageSize) -> Pages {
        page.pages_in(self.freed.min(self.unpinned))
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    queues: PerQueue<Pools>,
    providers: Vec<Provider>,
    /// The pages that each provider started with, and the fewest that any has had left.
    /// `None` for the page allocator.
    stock: Option<(Pages, Pages)>,
    shares: Shares,
    ledgers: PerNic<Ledger>,
    page_stats: PageStats,
    header_pages: Provider,
    /// By node.
    caches: Vec<Cache>,
    buses: PerNic<Bus>,
    /// When those two were brought up to date.
    updated_at: Time,
    /// All that has gone through each core's own cache.
    passed: PerCpu<Bytes>,
    l2_size: Bytes,
    nodes: PerCpu<u64>,
    nic_nodes: PerNic<u64>,
    page: PageSize,
    refill_batch: Pages,
    buffer: Bytes,
    dummies_are_direct: bool,
    /// Returning a header slot that no skb needs.
    dummy_op: Op,
    recycles_payload: bool,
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
        let batch = Pages(settings.pool.refill_batch);
        let nodes = topology.cores.map(|_, &core| settings.node_of(core));
        let queues = topology.napi_cpus.map(|queue, &napi_cpu| {
            let nic = topology.nics[queue];
            let distance = topology.routes_through(queue).map(|route| route.distance).max();
            let node = settings.memory.numa_node.unwrap_or(nodes[napi_cpu]);
            let mut pools =
                [geometry.header_pool_slots, geometry.payload_pool_slots].map(|slots| Pool {
                    pages: PagePool::new(slots, Pages(settings.pool.cache_size), batch),
                    lock: sched.add_lock(&settings.pool.lock, distance.unwrap_or(0)),
                });
            // A provider's pages belong to no node.
            if backing == Backing::Pages && node != nodes[napi_cpu] {
                pools[PoolKind::Payload as usize].pages.waive_all();
            }
            Pools {
                nic,
                ddio_node: (settings.host.ddio_size > Bytes::ZERO)
                    .then_some(topology.nic_nodes[nic]),
                napi_cpu,
                list_owner: None,
                has_flows: distance.is_some(),
                distance: distance.unwrap_or(0),
                node,
                pools,
                headers: geometry.headers_per_page.map(Headers::new),
                provider: queue.index() * providers.len() / topology.nics.len(),
                freed: Bytes::ZERO,
                unpinned: Bytes(if settings.posts_blocks() { 0 } else { u64::MAX }),
                foreign: Pages::ZERO,
                order: Order::new(&settings.pool.start_order),
                spare: Pages::ZERO,
                refill_ring: TokenQueue::default(),
            }
        });
        let nics_on = |node: u64| topology.nic_nodes.iter().filter(|it| **it == node).count();
        let crossings = locality::crossings(settings, topology, &queues);
        let all_crossings: f64 = crossings.iter().sum();
        let buses = topology.nic_nodes.map(|nic, &node| {
            let crossings = if crossings[nic] > 0.0 { all_crossings } else { 0.0 };
            Bus::new(settings, geometry, nics_on(node), crossings)
        });
        let cache = |node| Cache::new(settings, nics_on(node).max(1));
        Self {
            queues,
            stock: providers[0].free().map(|pages| (pages, pages)),
            providers,
            shares: Shares::default(),
            ledgers: topology.nic_nodes.map(|_, _| Ledger::default()),
            page_stats: PageStats::default(),
            header_pages: Provider::ordinary(batch, settings),
            refill_batch: batch,
            caches: (0..settings.host.numa_nodes).map(cache).collect(),
            buses,
            updated_at: Time::ZERO,
            passed: nodes.map(|_, _| Bytes::ZERO),
            l2_size: settings.host.l2_size,
            nodes,
            nic_nodes: topology.nic_nodes.clone(),
            page: geometry.page,
            buffer: settings.nic.rx_buf_len,
            dummies_are_direct: settings.nic.dummy_recycle == DummyRecycle::Direct,
            dummy_op: match settings.driver.header_slot {
                HeaderSlot::Segment => Op::HeaderMerged,
                HeaderSlot::Buffer | HeaderSlot::Packet => Op::HeaderDummy,
            },
            recycles_payload: settings.pool.recycle != Recycle::Never,
        }
    }

    #[inline]
    pub fn set_list_owner(&mut self, queue: QueueId, owner: Option<CpuId>) {
        self.queues[queue].list_owner = owner;
    }

    /// A poll of the queue begins on `cpu`.
    #[inline]
    pub fn set_poller(&mut self, queue: QueueId, cpu: CpuId) {
        self.queues[queue].napi_cpu = cpu;
    }

    /// `page_pool_napi_local`, for a caller that has bottom halves off.
    #[inline]
    fn is_napi_local(&self, queue: QueueId, sched: &Scheduler) -> bool {
        self.queues[queue].list_owner == Some(sched.cpu())
    }

    /// Returns pages that have lost their last reference, one at a time.
    #[inline(always)]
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
            let pool = self.queues[queue].pool(kind);
            if kind == PoolKind::Payload && !self.recycles_payload {
                pool.forget(pages);
                return self.release(queue, kind, pages, sched);
            }
            let recycled = pool.put(pages, direct);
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
            self.release(queue, kind, recycled.overflow, sched);
        }
    }

    /// `page_pool_return_page`.
    #[inline(never)]
    fn release(&mut self, queue: QueueId, kind: PoolKind, pages: Pages, sched: &mut Scheduler) {
        let provider = match kind {
            PoolKind::Header => &mut self.header_pages,
            PoolKind::Payload => &mut self.providers[self.queues[queue].provider],
        };
        provider.release(pages, sched);
        if provider.free().is_none() {
            self.buses[self.queues[queue].nic].count_unmap();
        }
    }

    #[inline]
    pub fn pool(&self, queue: QueueId, kind: PoolKind) -> &PagePool {
        &self.queues[queue].pools[kind as usize].pages
    }

    pub fn lock(&self, queue: QueueId, kind: PoolKind) -> LockId {
        self.queues[queue].pools[kind as usize].lock
    }

    pub fn page_stats(&self) -> PageStats {
        self.page_stats
    }

    pub fn ledgers(&self) -> &PerNic<Ledger> {
        &self.ledgers
    }

    /// The whole host's.
    pub fn ledger(&self) -> Ledger {
        self.ledgers.iter().fold(Ledger::default(), Ledger::and)
    }

    #[inline]
    fn ledger_of(&mut self, queue: QueueId) -> &mut Ledger {
        &mut self.ledgers[self.queues[queue].nic]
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

    /// The least `memory.size` that would never have run out so far. `None` if this one has.
    pub fn size_needed(&self) -> Option<Bytes> {
        let Some((all, least)) = self.stock else { return Some(Bytes::ZERO) };
        let each = all - least + Pages(1);
        let providers = self.providers.len() / self.ledgers.len();
        (least > Pages::ZERO).then(|| self.page.space_of(each * providers as u64))
    }

    /// Whether a refill would find fewer pages than it needs.
    pub fn is_exhausted(&self, queue: QueueId, needed: Pages) -> bool {
        let (state, pool) = (&self.queues[queue], self.pool(queue, PoolKind::Payload));
        let idle = pool.cache() + pool.ring() + state.unreferenced(self.page);
        self.providers[state.provider].free().is_some_and(|free| free + idle < needed)
            && state.refill_ring.len() == 0
    }
}

fn providers(settings: &Settings, page: PageSize, backing: Backing, seed: Seed) -> Vec<Provider> {
    let Settings { memory, nic, kernel, .. } = settings;
    let (pages, batch) = (page.pages_in(memory.size), Pages(settings.pool.refill_batch));
    match (backing, &kernel.devmem_allocator) {
        // Only pages of order 0 come in bulk.
        (Backing::Pages, _) if nic.rx_buf_len > PAGE_SIZE => {
            vec![Provider::ordinary(Pages(1), settings)]
        }
        (Backing::Pages, _) => vec![Provider::ordinary(batch, settings)],
        (Backing::Dmabuf, DevmemAllocator::Freelist) => {
            vec![Provider::Freelist { free: pages, batch: Pages(1) }; nic.count as usize]
        }
        (Backing::Dmabuf, DevmemAllocator::GenPool) => {
            let per_chunk = page.pages_in(settings.segment_size()).max(Pages(1));
            let random = |nic| seed.stream(Role::GenPool, nic);
            (0..nic.count as usize)
                .map(|nic| Provider::gen_pool(pages, per_chunk, random(nic)))
                .collect()
        }
        (Backing::Areas, _) => {
            let free = Pages(pages.0 / nic.queues);
            vec![Provider::Freelist { free, batch }; settings.queues() as usize]
        }
    }
}
