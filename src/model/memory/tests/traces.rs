//! Replays what the kernel's own functions did.

use std::collections::VecDeque;

use crate::engine::Stream;
use crate::linux::XDP_BULK_QUEUE_SIZE;
use crate::model::memory::fragments::{Fragment, Fragments};
use crate::model::memory::page_pool::{PagePool, Recycled};
use crate::model::memory::provider::Provider;
use crate::model::sched::Scheduler;
use crate::model::tests::Rig;
use crate::units::{PAGE_SIZE, Pages};

const COLUMNS: &str = "op,count,alloc_fast,alloc_slow,alloc_empty,alloc_refill,recycle_cached,\
    recycle_cache_full,recycle_ring,recycle_ring_full,lock_acquisitions,alloc_failures,\
    inflight_pages,buffers_out";

struct Replay {
    pool: PagePool,
    provider: Provider,
    fragments: Fragments,
    sched: Scheduler,
    out: VecDeque<Fragment>,
    acquisitions: u64,
    failures: u64,
}

impl Replay {
    fn alloc(&mut self, count: u64) {
        let Self { pool, provider, fragments, sched, .. } = self;
        let got = fragments.cut(count, pool, || provider.supply(sched)).0;
        self.failures += u64::from(got < count);
        self.out.extend((0..got).map(|_| fragments.keep()));
    }

    fn put(&mut self, count: u64, recycle: impl Fn(&mut PagePool, Pages) -> Recycled) {
        let freed = self.out.drain(..count as usize).filter(|&buffer| self.fragments.put(buffer));
        let recycled = recycle(&mut self.pool, Pages(freed.count() as u64));
        self.acquisitions += recycled.acquisitions;
        self.provider.release(recycled.overflow, &mut self.sched);
    }

    fn apply(&mut self, op: &str, count: u64) {
        match op {
            "alloc" => self.alloc(count),
            "put" => self.put(count, |pool, pages| pool.put(pages, false)),
            "put_direct" => self.put(count, |pool, pages| pool.put(pages, true)),
            "put_bulk" => (0..count).step_by(XDP_BULK_QUEUE_SIZE as usize).for_each(|done| {
                self.put(XDP_BULK_QUEUE_SIZE.min(count - done), PagePool::put_bulk)
            }),
            _ => panic!("unknown op {op}"),
        }
    }

    fn totals(&self) -> Vec<u64> {
        let rest =
            [self.acquisitions, self.failures, self.pool.inflight().0, self.out.len() as u64];
        self.pool.stats().to_array().into_iter().chain(rest).collect()
    }
}

#[test]
fn every_row_of_every_trace_matches() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/page-pool-traces");
    let traces = [
        (24, 4096, 0),
        (256, 1024, 0),
        (511, 4096, 1500),
        (512, 2048, 900),
        (1024, 4096, 0),
        (2048, 2048, 0),
        (2048, 4096, 6000),
    ];
    for (slots, buffer, capacity) in traces {
        let name = format!("ring{slots}-buf{buffer}-provider{capacity}.csv");
        let text = std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
        let mut replay = Replay {
            pool: PagePool::new(slots, Pages(128), Pages(64)),
            provider: match capacity {
                0 => Provider::ordinary(Pages(64), crate::model::tests::scenario("").settings()),
                _ => Provider::gen_pool(Pages(capacity), Pages(16), Stream::new(&[])),
            },
            fragments: Fragments::new(PAGE_SIZE.0 / buffer),
            sched: Rig::new("").sched,
            out: VecDeque::new(),
            acquisitions: 0,
            failures: 0,
        };
        let mut rows = text.lines();
        assert_eq!(rows.next(), Some(COLUMNS));
        assert!(rows.clone().count() > 100);
        for (row, line) in rows.zip(2..) {
            let (op, numbers) = row.split_once(',').unwrap();
            let numbers: Vec<u64> = numbers.split(',').map(|cell| cell.parse().unwrap()).collect();
            replay.apply(op, numbers[0]);
            assert_eq!(replay.totals(), numbers[1..], "{name}:{line}");
        }
    }
}
