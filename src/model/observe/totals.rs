//! One reading of every owner's counters, and of where the pages are.

use crate::model::api::{AppStats, StepStats};
use crate::model::counters::counters;
use crate::model::driver::QueueStats;
use crate::model::host::View;
use crate::model::ids::{PerFlow, PerNic, PerQueue};
use crate::model::memory::{BusStats, PageStats, PoolStats};
use crate::model::outcome::{PageCensus, PoolKind};
use crate::model::sched::SchedStats;
use crate::model::stack::SocketStats;
use crate::model::wire::{LinkStats, SenderStats};
use crate::units::{Bytes, PAGE_SIZE};

counters! {
    Totals {
        sched: SchedStats,
        senders: PerFlow<SenderStats>,
        links: PerNic<LinkStats>,
        queues: PerQueue<QueueStats>,
        time_squeeze: u64,
        /// Indexed by `PoolKind`.
        pools: PerQueue<[PoolStats; 2]>,
        pages: PageStats,
        buses: PerNic<BusStats>,
        steps: StepStats,
        sockets: PerFlow<SocketStats>,
        apps: PerFlow<AppStats>,
    }
}

impl Totals {
    /// What overflowed the port's buffer, behind slow DMA or behind a full ring.
    pub fn port_drops(&self) -> u64 {
        self.links.iter().map(|link| link.port.discarded).sum::<u64>()
            + self.queues.iter().map(|it| it.ring.drops_port).sum::<u64>()
    }

    pub fn of(host: View<'_>) -> Self {
        let (now, queues) = (host.sched.now(), host.driver.queues());
        let (senders, links) = host.wire.stats(now);
        Self {
            sched: host.sched.stats(),
            senders,
            links,
            queues: queues.map(|_, queue| queue.reading(now, host.wire).0),
            time_squeeze: host.driver.time_squeeze(),
            pools: queues.map(|id, _| PoolKind::ALL.map(|kind| host.memory.pool(id, kind).stats())),
            pages: host.memory.page_stats(),
            buses: host.memory.bus_stats(),
            steps: host.apps.steps().map(|steps| steps.stats(host.sched)).unwrap_or_default(),
            sockets: host.stack.sockets().map(|_, socket| socket.stats()),
            apps: host.apps.readers().map(|_, reader| reader.stats()),
        }
    }
}

/// Where the pages are at one instant.
pub struct Census {
    pub pages: PageCensus,
    /// The space in each ring that is not yet filled.
    pub posted: PerQueue<Bytes>,
    /// Packets dropped so far, before the ring and at it.
    pub drops: u64,
}

impl Census {
    pub fn of(host: View<'_>) -> Self {
        let posted =
            host.driver.queues().map(|_, queue| queue.reading(host.sched.now(), host.wire));
        let drops = host.wire.drops()
            + posted.iter().map(|(stats, _)| stats.ring.drops + stats.ring.drops_port).sum::<u64>();
        let posted = posted.map(|_, (_, space)| *space);
        let in_rings = host.memory.spare() + posted.iter().copied().sum();
        let pages = |bytes: Bytes| bytes.0 as f64 / PAGE_SIZE.0 as f64;
        let ledger = host.memory.ledger();
        let pages = PageCensus {
            posted: pages(in_rings),
            queued: pages(ledger.in_use() - in_rings - ledger.held()),
            held: pages(ledger.held()),
            idle: pages(host.memory.total() - ledger.in_use()),
            batched: match ledger.held() {
                Bytes::ZERO => 0.0,
                _ => pages(host.apps.readers().iter().map(|reader| reader.batched()).sum()),
            },
        };
        Self { pages, posted, drops }
    }
}

/// The mean of several censuses.
#[derive(Clone, Debug, Default)]
pub struct CensusMean {
    pages: [f64; 5],
    posted: Vec<f64>,
    least_posted: Vec<f64>,
    weight: f64,
}

impl CensusMean {
    pub fn add(&mut self, census: &Census, weight: f64) {
        let PageCensus { posted, queued, held, idle, batched } = census.pages;
        self.posted.resize(census.posted.len(), 0.0);
        let pages = self.pages.iter_mut().zip([posted, queued, held, idle, batched]);
        let rings = self.posted.iter_mut().zip(census.posted.iter().map(|space| space.0 as f64));
        pages.chain(rings).for_each(|(sum, value)| *sum += value * weight);
        self.least_posted.resize(census.posted.len(), f64::MAX);
        for (least, space) in self.least_posted.iter_mut().zip(census.posted.iter()) {
            *least = least.min(space.0 as f64);
        }
        self.weight += weight;
    }

    pub fn pages(&self) -> PageCensus {
        let [posted, queued, held, idle, batched] = self.pages.map(|sum| sum / self.weight);
        PageCensus { posted, queued, held, idle, batched }
    }

    /// The least that any ring was seen to hold, as a share of its mean.
    pub fn least_posted_share(&self) -> f64 {
        self.least_posted
            .iter()
            .zip(self.posted())
            .map(|(least, mean)| least / mean)
            .fold(1.0, f64::min)
    }

    /// Bytes, by queue.
    pub fn posted(&self) -> impl Iterator<Item = f64> {
        self.posted.iter().map(|sum| sum / self.weight)
    }
}
