//! Who frees what, and how buffers go back.

use std::collections::VecDeque;

use super::Host;
use super::recycle::{Payload, SpentSkb};
use super::release::Holdings;
use super::tokens::{Shares, TokenQueue, Tokens};
use crate::engine::Stream;
use crate::model::socket::Heads;
use crate::model::tests::{SEED, outcome, scenario};
use crate::model::{Context, Metric, Outcome};
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Time};

fn per_page(outcome: &Outcome, op: Op) -> f64 {
    outcome.operations[op as usize].all
}

#[test]
fn shares_free_each_page_with_its_last_reference() {
    let mut random = Stream::new(&[1]);
    let mut shares = Shares::default();
    let mut references: Vec<u32> = Vec::new();
    // Each holder refers to pages of the reference, and is either an skb or a queue of tokens.
    let mut skbs = Vec::new();
    let mut readers: [(TokenQueue, VecDeque<usize>); 3] = Default::default();
    for _ in 0..20_000 {
        let mut put = |pages: &mut dyn Iterator<Item = usize>| {
            let last = pages.filter(|&page| {
                references[page] -= 1;
                references[page] == 0
            });
            PAGE_SIZE * last.count() as u64
        };
        match random.below(4) {
            0 if !skbs.is_empty() => {
                let (share, mut pages) = skbs.swap_remove(random.below(skbs.len() as u64) as usize);
                assert_eq!(shares.put_skb(share, 0), put(&mut pages));
            }
            1 => {
                let (share, first) = (shares.open(), references.len());
                for _ in 0..=random.below(3) {
                    let count = 1 + random.below(8);
                    let (queue, pages) = &mut readers[random.below(3) as usize];
                    shares.get_tokens(share, count);
                    queue.push(Tokens {
                        share,
                        starts_range: true,
                        count,
                        space: PAGE_SIZE * count,
                    });
                    pages.extend(references.len()..references.len() + count as usize);
                    references.resize(references.len() + count as usize, 2);
                }
                skbs.push((share, first..references.len()));
            }
            _ => {
                let (queue, pages) = &mut readers[random.below(3) as usize];
                let mut quota = random.below(12);
                while let Some(tokens) = queue.take(&mut quota) {
                    let expected = put(&mut pages.drain(..tokens.count as usize));
                    assert_eq!(shares.put_tokens(tokens).freed, expected);
                }
            }
        }
    }
    assert!(references.iter().filter(|count| **count == 0).count() > 10_000);
}

/// The size of the first `SO_DEVMEM_DONTNEED` call, with 4096 tokens from reads of `per_read`.
fn call_size(settings: &str, per_read: u64) -> u64 {
    let mut holdings = Holdings::new(Stream::new(&[]));
    let share = Shares::default().open();
    for index in 0..4096 {
        let starts_range = index % per_read == 0;
        holdings.add(Tokens { share, starts_range, count: 1, space: PAGE_SIZE }, Time::ZERO);
    }
    holdings.to_return = 4096;
    holdings.call_size(scenario(settings).settings())
}

#[test]
fn dontneed_takes_1024_tokens_in_128_ranges() {
    assert_eq!(call_size("app.release_max=4096", 64), 1024);
    assert_eq!(call_size("app.release_max=4096", 4), 512);
    assert_eq!(call_size("app.release_max=4096", 1), 128);
    assert_eq!(call_size("app.token_ranges=single", 64), 128);
    assert_eq!(call_size("app.release_max=200", 64), 200);
}

#[test]
fn dontneed_locks_for_each_page_even_on_the_napi_cpu_and_bulk_for_16() {
    let locks_per_page = |recycle: &str| {
        let run = outcome(&format!(
            "app.api=devmem app.placement=same app.read_size=64MiB app.release_batch=512 \
             pool.recycle={recycle}"
        ));
        assert_eq!(run.metrics[Metric::PayloadRecycleCached], 0.0);
        run.metrics[Metric::PayloadLockAcquisitions] / run.metrics[Metric::PayloadRecycleRing]
    };
    assert_eq!(locks_per_page("per-page"), 1.0);
    assert!((1.0..1.05).contains(&(16.0 * locks_per_page("bulk"))));
}

#[test]
fn zcrx_returns_pages_without_a_call_or_a_lock() {
    let run = outcome("app.api=zcrx app.placement=same");
    let metrics = &run.metrics;
    assert!((per_page(&run, Op::ZcrxRefill) - 1.0).abs() < 0.02);
    assert_eq!(metrics[Metric::ReleaseCalls], 0.0);
    assert_eq!(metrics[Metric::PayloadLockAcquisitions], 0.0);
    assert_eq!(metrics[Metric::PayloadAllocSlow], 0.0);
    let per_batch = 1.0 + metrics[Metric::PayloadAllocFast] / metrics[Metric::PayloadAllocEmpty];
    assert!((8.0..64.5).contains(&per_batch), "{per_batch}");
}

#[test]
fn a_full_refill_ring_leaves_buffers_with_the_application() {
    let held = |entries: u64| {
        let settings = format!("app.api=zcrx app.release_batch=1024 app.refill_entries={entries}");
        outcome(&settings).metrics[Metric::PagesHeld]
    };
    assert!(held(4) > 2.0 * held(8192));
}

#[test]
fn a_full_cq_leaves_data_in_the_socket_and_drops_nothing() {
    let metrics = outcome("app.api=zcrx app.cq_entries=4").metrics;
    assert!(metrics[Metric::ReadFrags] > 3.5 && metrics[Metric::ReadFrags] < 4.01);
    assert!(metrics[Metric::CqFull] > 0.5 * metrics[Metric::ReadCalls]);
    assert_eq!(metrics[Metric::Retransmits], 0.0);
}

#[test]
fn the_33rd_deferred_skb_interrupts_and_the_65th_is_freed_on_the_spot() {
    let scenario = scenario("app.placement=separate kernel.skb_defer_max=64");
    let mut host = Host::new(scenario.settings(), SEED);
    host.step.cpu = 1;
    host.enter(Context::App, "");
    let payload = Payload::Own(Bytes::ZERO);
    for count in 1..=66_u64 {
        host.defer_free(SpentSkb { flow: 0, heads: Heads::default(), frags: 0, payload });
        let freed = host.meter.tally(1, Context::App).counts[Op::SkbFree as usize].all;
        let home = &host.cpus[0].softirq;
        assert_eq!(
            (home.deferred.len() as u64, home.pending, freed),
            (count.min(64), count >= 33, count.saturating_sub(64))
        );
    }
}

#[test]
fn deferred_freeing_keeps_a_copying_reader_off_the_lock() {
    let [deferred, at_once, same_core] =
        ["kernel.skb_defer_max=64", "kernel.skb_defer_max=0", "app.placement=same"].map(outcome);
    assert!(per_page(&deferred, Op::SkbDefer) > 0.95 * per_page(&deferred, Op::SkbFree));
    assert_eq!(per_page(&at_once, Op::SkbDefer) + per_page(&same_core, Op::SkbDefer), 0.0);
    assert!(deferred.metrics[Metric::PayloadRecycleCached] > 0.0);
    assert_eq!(at_once.metrics[Metric::PayloadRecycleCached], 0.0);
    assert!(per_page(&deferred, Op::PoolLock) < 0.7 * per_page(&at_once, Op::PoolLock));
}
