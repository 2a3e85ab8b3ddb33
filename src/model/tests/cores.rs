//! Hyperthreads, idle states, ticks and a kernel's overhead, each against what it must come to.

use super::{assert_near, outcome, scenario};
use crate::model::Metric::{self, *};

/// Two cores that are both full.
const SLOW: &str = "host.clock=500MHz host.cores=4 app.api=copy";

fn metric(metric: Metric, settings: &str) -> f64 {
    outcome(settings).metrics[metric]
}

#[test]
fn a_hyperthread_is_slower_only_while_its_sibling_works() {
    let two = "nic.queues=2 nic.steering=0,1 traffic.flows=2 app.placement=same host.smt=true host.smt_slowdown=1.5";
    let on = |cores| metric(Throughput, &format!("{SLOW} {two} nic.irq_cores={cores}"));
    assert_near(on("0,1") / on("0,2"), 1.5, 0.05);
    let alone = |smt| metric(Throughput, &format!("{SLOW} app.placement=same host.smt={smt}"));
    assert_eq!(alone(true), alone(false));
}

#[test]
fn siblings_share_their_node_however_they_are_numbered() {
    for (offset, sibling, nodes) in [("auto", 5, [0, 0, 1, 1, 0]), ("1", 0, [0, 0, 0, 0, 1])] {
        let host = format!("host.cores=8 host.numa_nodes=2 host.smt=true host.smt_offset={offset}");
        let host = scenario(&host);
        assert_eq!(host.settings().sibling(1), Some(sibling));
        assert_eq!([0, 1, 2, 3, 4].map(|core| host.settings().node_of(core)), nodes);
    }
}

#[test]
fn only_a_long_sleep_pays_for_a_deep_state() {
    let wait = |interval_us: u32, more: &str| {
        let rate = 8 * 1000 / interval_us;
        let light = format!(
            "traffic.pattern=paced traffic.message_size=1000B traffic.offered={rate}Mbps \
             nic.rx_usecs=0us app.placement=same {more}"
        );
        metric(LatencyP50, &light)
    };
    let deep = "host.wakeup_delay=5us host.deep_idle_after=600us host.deep_idle_exit=100us";
    assert_near(wait(200, deep) - wait(200, ""), 5.0, 0.05);
    assert_near(wait(1000, deep) - wait(1000, ""), 105.0, 0.05);
}

#[test]
fn ticks_take_their_share_of_a_full_core() {
    let with = |tick| metric(Throughput, &format!("{SLOW} app.placement=same host.tick={tick}"));
    assert_near(with("100us") / with("0us"), 0.9, 0.02);
}

#[test]
fn a_kernels_overhead_spares_the_copy() {
    let cycles = |overhead| {
        let host = format!("link.rate=10Gbps app.api=copy kernel.overhead={overhead}");
        let profile = outcome(&host).profile;
        ["tcp_v4_rcv", "_copy_to_iter"].map(|symbol| {
            let rows = profile.iter().filter(|row| row.symbol == symbol);
            rows.map(|row| row.cycles_per_page).sum::<f64>()
        })
    };
    let ([code, copy], [more_code, more_copy]) = (cycles(1.0), cycles(1.5));
    assert_near(more_code / code, 1.5, 0.03);
    assert_near(more_copy / copy, 1.0, 0.01);
}

#[test]
fn flows_that_mix_on_the_link_make_smaller_aggregates() {
    let skbs = |flows, interleave| {
        let host = format!(
            "link.rate=25Gbps nic.queues={flows} traffic.flows={flows} nic.rx_usecs=5us \
             link.interleave={interleave} nic.rx_ring=512"
        );
        outcome(&host).operations[crate::scenario::costs::Op::SkbDeliver as usize].all
    };
    assert_eq!(skbs(1, "8KiB"), skbs(1, "auto"));
    assert!(skbs(8, "8KiB") > 1.5 * skbs(8, "auto"));
}

#[test]
fn queues_crowd_each_other_out_of_the_iotlb() {
    let rate = |queues| {
        let host = format!(
            "host.iommu=lazy host.iotlb_miss=500ns host.iotlb_entries=32 app.api=zcrx link.mtu=1500 \
             nic.rx_ring=256 memory.size=1GiB traffic.flows=32 nic.queues={queues}"
        );
        metric(Throughput, &host)
    };
    assert!(rate(32) < 0.7 * rate(1), "{} and {}", rate(32), rate(1));
}
