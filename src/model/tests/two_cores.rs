//! What the live bench shows of two cores: the collision at the payload pool, distance, order and misses.

use crate::model::{Metric, Outcome, Probe, run};
use crate::scenario::Scenario;

fn dragon(words: &str) -> Outcome {
    let words = format!("run.warmup=20ms run.duration=40ms {words}");
    run(
        Scenario::load("bench/dragon").unwrap().with_words(&words).unwrap().settings(),
        0,
        Probe::default(),
    )
}

fn cycles(outcome: &Outcome, symbol: &str) -> f64 {
    outcome.profile.iter().filter(|row| row.symbol == symbol).map(|row| row.cycles_per_page).sum()
}

fn hw_over_sw(words: &str) -> f64 {
    let gbps = |gro| dragon(&format!("{words} nic.gro={gro}")).metrics[Metric::Throughput];
    gbps("hw") / gbps("sw")
}

#[test]
fn hardware_gro_loses_to_late_frees_at_the_payload_lock() {
    let [software, hardware] = ["sw", "hw"].map(|gro| dragon(&format!("nic.gro={gro}")).metrics);
    assert!(software[Metric::PagesFreedLate] < 2.0 && hardware[Metric::PagesFreedLate] > 20.0);
    assert!(hardware[Metric::PayloadLockWait] > 5.0 && hardware[Metric::HeaderLockWait] == 0.0);
    // It does not hang on one value of what is assumed.
    for words in ["", "link.rtt=60us", "link.jitter=3us", "costs.producer_lock.remote=450"] {
        assert!((0.85..0.97).contains(&hw_over_sw(words)), "{words}: {}", hw_over_sw(words));
    }
    for cure in [
        "kernel.skb_defer_max=0",
        "pool.lock=free",
        "pool.recycle=bulk",
        "host.core_round_trip=105ns",
    ] {
        assert!(hw_over_sw(cure) > 0.985, "{cure}: {}", hw_over_sw(cure));
    }
}

#[test]
fn a_read_pays_for_the_distance_and_for_misses_that_do_not_overlap() {
    let costs = "costs.tcp_recvmsg_dmabuf=30 costs.tcp_recvmsg_dmabuf.remote=260 \
        costs.tcp_recvmsg_dmabuf_alone.remote=120 costs.tcp_recvmsg_dmabuf_prefetch=4 \
        costs.tcp_recvmsg_dmabuf_prefetch.remote=90";
    for (words, expected) in [
        ("", 410.0),
        ("extra.devmem_frag=0", 290.0),
        ("extra.devmem_frag=10", 350.0),
        ("kernel.prefetch_refs=true", 124.0),
        ("app.placement=same", 30.0),
        // Four neighbours have three cache lines in 6.14, and four in 7.3.
        ("pool.start_order=sorted kernel.skb_defer_max=0", 315.0),
        ("pool.start_order=sorted kernel.skb_defer_max=0 kernel.version=7.3", 410.0),
        // Half of the way, and a measured round trip replaces the distance between complexes.
        ("host.core_round_trip=245ns host.complex_cores=1", 220.0),
        ("host.complex_cores=1 host.complex_distance=2", 790.0),
    ] {
        let paid = cycles(&dragon(&format!("{costs} {words}")), "tcp_recvmsg_dmabuf");
        assert!((paid / expected - 1.0).abs() < 0.02, "{words}: {paid}");
    }
}

#[test]
fn sorted_pages_are_faster_until_flows_or_a_collision_scramble_them() {
    let sorted = |words: &str| dragon(&format!("pool.start_order=sorted {words}")).metrics;
    let (calm, shuffled) =
        (sorted("kernel.skb_defer_max=0"), dragon("kernel.skb_defer_max=0").metrics);
    assert!(calm[Metric::PagesInOrder] > 80.0 && shuffled[Metric::PagesInOrder] == 0.0);
    // With no deferred free, order saves only a quarter of the read's misses.
    assert!(calm[Metric::Throughput] > 1.07 * shuffled[Metric::Throughput]);
    let flows = "kernel.skb_defer_max=0 traffic.flows=8 sender.send_buffer=960KiB";
    for words in [flows, "nic.gro=hw link.rtt=50us"] {
        assert!(sorted(words)[Metric::PagesInOrder] < calm[Metric::PagesInOrder] - 20.0, "{words}");
    }
}

#[test]
fn a_pool_that_starts_full_keeps_more_pages_in_circulation() {
    let copy = "app.api=copy app.read_size=128KiB link.rate=25Gbps";
    let [empty, full] =
        [false, true].map(|full| dragon(&format!("{copy} pool.starts_full={full}")).metrics);
    assert!(full[Metric::CacheMiss] > empty[Metric::CacheMiss] + 5.0, "{full:?} {empty:?}");
    assert!((full[Metric::MemoryPeak] / empty[Metric::MemoryPeak] - 1.0).abs() < 0.1);
}
