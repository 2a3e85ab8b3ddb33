//! A collective's steps, against what can be worked out by hand.

use super::{all_costs, assert_near, outcome};
use crate::model::Metric::*;
use crate::model::Outcome;

/// A step's 4 MiB take 686 us on the link.
const STEPS: &str = "traffic.pattern=collective traffic.flows=4 traffic.message_size=1MiB \
    traffic.compute_time=2ms link.rate=50Gbps app.api=devmem app.placement=separate \
    nic.rx_usecs=8us nic.rx_ring=1024 run.steps=30";

fn steps(settings: &str) -> Outcome {
    outcome(&format!("{STEPS} {} {settings}", all_costs(0.0)))
}

#[test]
fn a_step_takes_its_time_on_the_link_and_the_next_waits_for_the_computing() {
    let metrics = steps("").metrics;
    assert_near(metrics[StepP50], 686.0 + 50.0, 0.03);
    assert_near(metrics[Steps], 1e6 / (metrics[StepP50] + 2000.0), 0.02);
    assert_near(metrics[Throughput], metrics[Steps] * 8.0 * f64::from(4 << 20) / 1e9, 0.01);
    assert_eq!(metrics[StepTimeouts], 0.0);
}

#[test]
fn the_load_in_a_burst_is_the_mean_without_the_computing() {
    let metrics = steps("costs.driver_frag=300").metrics;
    assert_near(metrics[BurstTime], 100.0 * 736.0 / 2736.0, 0.05);
    assert_near(metrics[CpuBurst] * metrics[BurstTime] / 100.0, metrics[CpuTotal], 0.1);
}

#[test]
fn messages_are_held_until_they_are_whole_and_for_the_hold_after_that() {
    let peak = |settings: &str| steps(settings).metrics[MemoryPeak] / f64::from(4 << 20);
    let ring = peak("traffic.message_size=1KiB");
    assert_near(peak("app.hold=1ms") - ring, 1.0, 0.1);
    assert_near(peak("app.hold=4ms") - ring, 2.0, 0.1);
}

#[test]
fn the_slowest_nic_sets_the_step() {
    let two = "nic.count=2 host.cores=8 host.numa_nodes=2 host.socket_bandwidth=25Gbps";
    let [even, uneven] = ["", "memory.numa_node=0"].map(|it| steps(&format!("{two} {it}")).metrics);
    assert_near(uneven[StepP50], 2.0 * even[StepP50], 0.1);
    assert!(uneven[StepSlowestP50] > 40.0 && even[StepSlowestP50] < 20.0);
}

#[test]
fn a_timeout_ruins_its_step_and_is_counted() {
    let metrics = steps("link.loss_pct=5 traffic.message_size=16KiB run.steps=300").metrics;
    assert!((1.0..50.0).contains(&metrics[StepTimeouts]), "{}", metrics[StepTimeouts]);
    assert!(metrics[StepP99] > 200e3 && metrics[StepP50] < 10e3);
}

#[test]
fn a_lost_last_segment_waits_for_its_probe_and_counts_though_it_is_no_timeout() {
    // Each message is one segment, so every loss waits.
    let lossy = "link.loss_pct=1 traffic.flows=2 traffic.message_size=1KiB run.steps=5000";
    let metrics = steps(lossy).metrics;
    assert_near(metrics[StepTimeouts], 2.0, 0.25);
    assert!(metrics[Timeouts] < 0.1 * metrics[Retransmits], "{}", metrics[Timeouts]);
}

#[test]
fn rare_timeouts_leave_the_tail_and_the_load_in_a_burst_alone() {
    let small = "traffic.flows=4 traffic.message_size=64KiB run.steps=auto run.extensions=2";
    let with_costs = |more: &str| outcome(&format!("{STEPS} {small} {more}")).metrics;
    let clean = with_costs("");
    for seed in 1..=5 {
        let lossy = with_costs(&format!("link.loss_pct=0.1 run.seed={seed}"));
        assert!((0.2..0.7).contains(&lossy[StepTimeouts]), "{}", lossy[StepTimeouts]);
        assert!(lossy[StepP99] < 10e3, "{}", lossy[StepP99]);
        assert!(lossy[CpuBurst] > 0.6 * clean[CpuBurst], "{}", lossy[CpuBurst]);
    }
}

#[test]
fn memory_that_cannot_hold_a_step_is_a_named_stall() {
    let cause = steps("memory.size=3MiB nic.rx_ring=128 run.duration=1s").stall.unwrap();
    assert!(cause.contains("step") && cause.contains("memory.size"), "{cause}");
    assert_eq!(steps("memory.size=6MiB nic.rx_ring=256").stall, None);
}
