//! A veth pair, whose one sending core does all that a link's senders would.

use super::{assert_near, outcome};
use crate::model::Metric::*;
use crate::model::Outcome;
use crate::scenario::costs::Op;

const PAIR: &str = "nic.driver=veth nic.rx_ring=256 link.rate=800Gbps link.rtt=1us app.placement=same \
    app.workers=1 kernel.version=7.3";

fn pair(settings: &str) -> Outcome {
    outcome(&format!("{PAIR} {settings}"))
}

#[test]
fn one_core_copies_for_all_flows() {
    for flows in [1, 8] {
        let run = pair(&format!("traffic.flows={flows} costs.sender_veth_copy=3"));
        // A byte a nanosecond.
        assert_near(run.metrics[Throughput], 8.0, 0.05);
        assert_near(run.metrics[SenderCpu], 100.0, 0.01);
    }
}

#[test]
fn a_request_waits_for_both_cores_to_wake() {
    let rate = |delay| {
        pair(&format!("traffic.pattern=requests link.jitter=0us host.wakeup_delay={delay}")).metrics
            [Requests]
    };
    assert_near(1e6 / rate("10us") - 1e6 / rate("0us"), 20.0, 0.03);
}

#[test]
fn the_sender_has_the_hosts_congestion_control_and_bbr_pays_for_timers() {
    let rate = |more: &str| {
        let costs = "costs.sender_veth_copy=0.5 costs.sender_veth_timer=60000 traffic.flows=32";
        pair(&format!("{costs} {more}")).metrics[Throughput]
    };
    let bbr = "kernel.tcp_congestion_control=bbr";
    assert!(rate(bbr) < 0.9 * rate(""));
    assert_eq!(rate(&format!("{bbr} sender.congestion=cubic")), rate(""));
}

#[test]
fn a_pair_has_no_dma() {
    let run = pair("host.iommu=strict host.iotlb_miss=10us host.memory_bandwidth=1Gbps");
    assert_eq!(run.operations[Op::IommuMap as usize].all, 0.0);
    assert_eq!(run.metrics[Throughput], pair("").metrics[Throughput]);
}
