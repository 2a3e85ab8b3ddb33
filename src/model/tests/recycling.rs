//! Who frees what, and how buffers go back.

use super::outcome;
use crate::model::{Metric, Outcome};
use crate::scenario::costs::Op;

fn per_page(outcome: &Outcome, op: Op) -> f64 {
    outcome.operations[op as usize].all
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
fn deferred_freeing_keeps_a_copying_reader_off_the_lock() {
    let [deferred, at_once, same_core] =
        ["kernel.skb_defer_max=64", "kernel.skb_defer_max=0", "app.placement=same"].map(outcome);
    assert!(per_page(&deferred, Op::SkbDefer) > 0.95 * per_page(&deferred, Op::SkbFree));
    assert_eq!(per_page(&at_once, Op::SkbDefer) + per_page(&same_core, Op::SkbDefer), 0.0);
    assert!(deferred.metrics[Metric::PayloadRecycleCached] > 0.0);
    assert_eq!(at_once.metrics[Metric::PayloadRecycleCached], 0.0);
    assert!(per_page(&deferred, Op::PoolLock) < 0.7 * per_page(&at_once, Op::PoolLock));
}
