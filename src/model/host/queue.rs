//! All that belongs to one RX queue.

use slab::Slab;

use super::gro::Gro;
use super::napi::Napi;
use super::tokens::TokenQueue;
use crate::model::geometry::Geometry;
use crate::model::meter::{Meter, time_of};
use crate::model::nic::{Moderation, RxRing};
use crate::model::outcome::PoolKind;
use crate::model::pool::{Fragment, Fragments, PagePool, SpinLock};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages, Time};

#[derive(Clone, Debug)]
pub struct Pool {
    pub pages: PagePool,
    pub lock: SpinLock,
}

#[derive(Clone, Debug)]
pub struct Queue {
    /// The CPU that takes its interrupt.
    pub cpu: usize,
    pub flows: usize,
    /// Whether any other CPU returns pages to its pools.
    pub shared: bool,
    pub ring: RxRing,
    pub moderation: Moderation,
    pub napi: Napi,
    pub gro: Gro,
    /// Indexed by `PoolKind`.
    pub pools: [Pool; 2],
    /// `None` without a header pool.
    pub headers: Option<Fragments>,
    /// The headers of skbs on a `frag_list`, each with the one chained before it.
    pub chained_headers: Slab<(Fragment, Option<u32>)>,
    /// Ring space that the driver has taken and not yet replaced.
    pub owed: Bytes,
    /// Ring space that is replaced but not yet announced to the NIC.
    pub staged: Bytes,
    /// Freed space that does not yet add up to a page. Buffers that share one are taken to be freed in order.
    pub freed: Bytes,
    /// Pages in the payload pool's ring that another CPU put there.
    pub foreign: Pages,
    /// Pages posted for packets that never come.
    pub spare: Pages,
    pub refill_ring: TokenQueue,
    pub interrupts: u64,
}

impl Queue {
    pub fn new(
        settings: &Settings,
        geometry: &Geometry,
        meter: &Meter,
        spacing: Time,
        cpu: usize,
    ) -> Self {
        let lock = SpinLock::new(&settings.pool.lock, time_of(meter.price(Op::PoolLock).remote));
        let pool = |slots| Pool { pages: PagePool::new(slots), lock: lock.clone() };
        Self {
            cpu,
            flows: 0,
            shared: false,
            ring: RxRing::new(settings, spacing),
            moderation: Moderation::new(settings),
            napi: Napi::default(),
            gro: Gro::default(),
            pools: [pool(geometry.header_pool_slots), pool(geometry.payload_pool_slots)],
            headers: geometry.headers_per_page.map(Fragments::new),
            chained_headers: Slab::new(),
            owed: geometry.ring_space,
            staged: Bytes::ZERO,
            freed: Bytes::ZERO,
            foreign: Pages::ZERO,
            spare: Pages::ZERO,
            refill_ring: TokenQueue::default(),
            interrupts: 0,
        }
    }

    #[inline]
    pub fn pool(&self, kind: PoolKind) -> &Pool {
        &self.pools[kind as usize]
    }

    #[inline]
    pub fn pool_mut(&mut self, kind: PoolKind) -> &mut Pool {
        &mut self.pools[kind as usize]
    }
}
