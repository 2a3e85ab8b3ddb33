//! One reading of every owner's counters, and of where the pages are.

use crate::model::api::AppStats;
use crate::model::counters::counters;
use crate::model::driver::QueueStats;
use crate::model::host::View;
use crate::model::ids::{PerFlow, PerQueue};
use crate::model::memory::{BusStats, PoolStats};
use crate::model::outcome::{PageCensus, PoolKind};
use crate::model::sched::SchedStats;
use crate::model::stack::SocketStats;
use crate::model::wire::SenderStats;
use crate::units::{Bytes, PAGE_SIZE};

counters! {
    Totals {
        sched: SchedStats,
        senders: PerFlow<SenderStats>,
        queues: PerQueue<QueueStats>,
        time_squeeze: u64,
        /// Indexed by `PoolKind`.
        pools: PerQueue<[PoolStats; 2]>,
        bus: BusStats,
        sockets: PerFlow<SocketStats>,
        apps: PerFlow<AppStats>,
    }
}

impl Totals {
    pub fn of(host: View<'_>) -> Self {
        let (now, queues) = (host.sched.now(), host.driver.queues());
        Self {
            sched: host.sched.stats(),
            senders: host.wire.stats(now),
            queues: queues.map(|_, queue| queue.reading(now, host.wire).0),
            time_squeeze: host.driver.time_squeeze(),
            pools: queues.map(|id, _| PoolKind::ALL.map(|kind| host.memory.pool(id, kind).stats())),
            bus: host.memory.bus_stats(),
            sockets: host.stack.sockets().map(|_, socket| socket.stats()),
            apps: host.apps.threads().map(|_, thread| thread.stats()),
        }
    }
}

/// All bytes that applications have read.
pub fn copied(host: View<'_>) -> Bytes {
    host.stack.sockets().iter().map(|socket| socket.stats().copied).sum()
}

/// Where the pages are, and the packets dropped so far at the NIC and at sockets.
pub fn census(host: View<'_>) -> (PageCensus, u64) {
    let mut posted = host.memory.spare();
    let mut drops = host.stack.sockets().iter().map(|socket| socket.stats().drops).sum();
    for queue in host.driver.queues().iter() {
        let (stats, space) = queue.reading(host.sched.now(), host.wire);
        posted += space;
        drops += stats.ring.drops;
    }
    let pages = |bytes: Bytes| bytes.0 as f64 / PAGE_SIZE.0 as f64;
    let ledger = host.memory.ledger();
    let census = PageCensus {
        posted: pages(posted),
        queued: pages(ledger.in_use() - posted - ledger.held()),
        held: pages(ledger.held()),
        idle: pages(host.memory.total() - ledger.in_use()),
    };
    (census, drops)
}
