//! Scenarios whose throughput is known without a simulator.

use super::{all_costs, outcome};
use crate::model::Metric;

#[track_caller]
fn assert_throughput(settings: &str, expected: f64, tolerance: f64) {
    let throughput = outcome(settings).metrics[Metric::Throughput];
    let error = throughput / expected - 1.0;
    assert!(error.abs() < tolerance, "{throughput} and not {expected}");
}

fn free_cpus() -> String {
    all_costs(0.0) + "link.jitter=0us"
}

#[test]
fn free_cpus_give_the_goodput_of_the_link() {
    let free = free_cpus();
    for api in ["copy", "devmem", "zcrx"] {
        for gro in ["off", "sw", "hw"] {
            assert_throughput(&format!("{free} app.api={api} nic.gro={gro}"), 195.7, 0.002);
        }
    }
    let small = format!("{free} link.mtu=1500 link.ip=ipv6 link.rate=25Gbps traffic.flows=4");
    assert_throughput(&small, 25.0 * 1428.0 / 1538.0, 0.002);
}

#[test]
fn a_small_window_gives_the_window_each_round_trip() {
    let slow = free_cpus() + " link.rtt=2ms nic.rx_usecs=0us run.warmup=100ms run.duration=400ms";
    let gbps = |bytes: f64| bytes * 8.0 / 2e-3 / 1e9;
    // The writer wakes twice in a round trip, and each time writes a third of 252 segments in whole skbs.
    assert_throughput(&format!("{slow} sender.send_buffer=1MiB"), gbps(2.0 * 90.0 * 4096.0), 0.01);
    // So does one whose 855 segments divide into thirds of whole skbs.
    assert_throughput(&format!("{slow} sender.send_buffer=3472KiB"), gbps(600.0 * 4096.0), 0.01);
    // The window is payload's share of the buffer: a page, beside a header page and an sk_buff.
    let single = "kernel.rcvbuf=2MiB nic.header_buffers=page sender.gso_max_size=8KiB";
    let window = 2_097_152.0 * 4096.0 / (4096.0 + 4096.0 + 256.0);
    assert_throughput(&format!("{slow} {single}"), gbps(window), 0.02);
}

#[test]
fn autotuning_opens_the_window_at_any_round_trip_and_version() {
    let jumbo = free_cpus() + " link.mtu=9000 nic.gro=hw link.rate=10Gbps run.warmup=100ms";
    for version in ["6.12", "6.14", "7.3"] {
        for rtt in ["950us", "1ms", "2ms"] {
            let settings =
                format!("{jumbo} sender.send_buffer=8MiB kernel.version={version} link.rtt={rtt}");
            assert_throughput(&settings, 9.9, 0.01);
        }
    }
}

#[test]
fn a_long_hold_keeps_throughput_under_memory_over_hold() {
    let limit = (32 << 20) as f64 * 8.0 / 10e-3 / 1e9;
    for api in ["devmem", "zcrx"] {
        let settings = format!(
            "app.api={api} memory.size=32MiB app.hold=10ms driver.refill_retry=20us run.duration=1s"
        );
        let throughput = outcome(&settings).metrics[Metric::Throughput];
        assert!(throughput > 0.0 && throughput < limit, "{api}: {throughput}");
    }
}

#[test]
fn held_pages_follow_littles_law() {
    for distribution in ["fixed", "exponential", "lognormal"] {
        let metrics = outcome(&format!(
            "app.api=devmem traffic.pattern=paced traffic.offered=20Gbps app.hold=1ms \
             app.hold_distribution={distribution} run.duration=100ms"
        ))
        .metrics;
        let expected = 20e9 / 8.0 * 1e-3 / 4096.0;
        let held = metrics[Metric::PagesHeld];
        assert!((held / expected - 1.0).abs() < 0.06, "{distribution}: {held}");
    }
}

#[test]
fn an_offered_load_is_delivered() {
    for (pattern, tolerance) in [("paced", 0.005), ("poisson", 0.04), ("bursts", 0.04)] {
        let settings = format!(
            "traffic.pattern={pattern} traffic.offered=30Gbps traffic.flows=3 \
             traffic.burst_size=256KiB run.duration=100ms"
        );
        assert_throughput(&settings, 30.0, tolerance);
    }
}

#[test]
fn gpu_memory_takes_what_pcie_carries() {
    assert_throughput("app.api=devmem memory.kind=gpu memory.pcie_rate=50Gbps", 50.0, 0.005);
}

/// Each thread finds its turn over by the time that it has the core, unless turns start only then.
#[test]
fn threads_that_pause_often_still_share_a_core() {
    let pauses = "traffic.flows=40 app.pause=10us app.pause_interval=10us";
    let work = "app.work_per_byte=1 app.read_size=64KiB";
    assert_throughput(&format!("{} {pauses} {work}", free_cpus()), 24.0, 0.005);
}

#[test]
fn other_work_leaves_a_share_of_a_core_that_softirq_also_uses() {
    let shared = "app.placement=same nic.rx_ring=8192 kernel.rcvbuf=1MiB";
    let alone = outcome(shared).metrics[Metric::Throughput];
    // A little over half, since softirq preempts the other work too.
    assert_throughput(&format!("{shared} host.other_work_pct=50"), 0.55 * alone, 0.1);
}

#[test]
fn a_busy_core_gives_its_clock_over_the_cycles_of_a_byte() {
    let busy = free_cpus() + " app.work_per_byte=1 app.read_size=64KiB run.duration=100ms";
    assert_throughput(&busy, 24.0, 0.005);
    assert_throughput(&format!("{busy} host.other_work_pct=25"), 18.0, 0.005);
    assert_throughput(
        &format!("{busy} traffic.flows=2 nic.queues=2 nic.steering=round-robin"),
        48.0,
        0.005,
    );
}

#[test]
fn interleaved_flows_evict_each_others_aggregates() {
    let segments = |limit: u64| {
        let flows = "traffic.flows=4 link.interleave=8KiB link.rate=100Gbps link.rtt=10us app.api=zcrx kernel.rcvbuf=4MiB";
        let hw_gro = format!("nic.gro=hw nic.hw_gro_timeout=100us nic.hw_gro_max_flows={limit}");
        outcome(&format!("{} {flows} {hw_gro}", free_cpus())).metrics[Metric::Aggregate]
    };
    // With a place for each flow they fill. With fewer, each turn of two segments starts a new one.
    assert!(segments(4) > 14.9, "{}", segments(4));
    assert!(segments(3) < 2.5, "{}", segments(3));
}
