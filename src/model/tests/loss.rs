//! Loss before the ring, and how it differs from a full ring.

use super::{assert_near, outcome, scenario};
use crate::model::{Bottleneck, Metric, Probe, diagnose, run};

#[test]
fn random_loss_holds_reno_to_the_square_root_law() {
    for percent in [0.01, 0.1] {
        let metrics = outcome(&format!(
            "link.loss_pct={percent} sender.congestion=reno link.rtt=1ms nic.rx_usecs=0us run.warmup=1s run.duration=20s"
        ))
        .metrics;
        let (lost, arrived) = (metrics[Metric::DropsWire], metrics[Metric::WirePackets]);
        assert_near(100.0 * lost / (lost + arrived), percent, 0.15);
        assert_near(metrics[Metric::Retransmits], lost, 0.02);
        // Mathis et al., with the constant for random loss.
        assert_near(arrived * 1e-3, 1.31 / (percent / 100.0_f64).sqrt(), 0.15);
        assert_eq!(metrics[Metric::DropsNoBuffer] + metrics[Metric::DropsPort], 0.0);
    }
}

/// Each burst of 2 MiB comes twice as fast as PCIe takes it.
const BURSTS: &str = "traffic.pattern=bursts traffic.flows=64 traffic.burst_size=32KiB traffic.offered=10Gbps \
    host.pcie_rate=100Gbps";

#[test]
fn a_port_overflows_unless_its_buffer_or_pause_frames_take_the_burst() {
    let with = |more: &str| outcome(&format!("{BURSTS} {more}")).metrics;
    let small = "nic.port_buffer=512KiB link.pause_frames=false";
    for metrics in [with(small), with(&format!("{small} nic.rx_ring=8128"))] {
        assert!(metrics[Metric::DropsPort] > 1000.0);
        assert_eq!(metrics[Metric::DropsNoBuffer] + metrics[Metric::LinkPaused], 0.0);
    }
    assert_eq!(with("nic.port_buffer=1100KiB link.pause_frames=false").drops(), 0.0);
    assert!(with("nic.port_buffer=950KiB link.pause_frames=false")[Metric::DropsPort] > 0.0);

    let paused = with("nic.port_buffer=512KiB");
    assert_eq!(paused.drops(), 0.0);
    assert!(paused[Metric::LinkPaused] > 1.0);
    assert_eq!(with("nic.port_buffer=1100KiB")[Metric::LinkPaused], 0.0);
}

#[test]
fn pause_frames_take_up_what_pcie_lacks() {
    let metrics = outcome("host.pcie_rate=50Gbps traffic.flows=2").metrics;
    assert_near(metrics[Metric::LinkPaused], 100.0 * (1.0 - 50.0 / 195.7), 0.01);
}

#[test]
fn each_kind_of_loss_has_its_own_verdict() {
    for (expected, settings) in [
        (Bottleneck::WireLoss, "link.loss_pct=1"),
        (
            Bottleneck::PortBuffer,
            "link.pause_frames=false nic.port_buffer=64KiB host.pcie_rate=50Gbps link.rtt=500us",
        ),
        (
            Bottleneck::RxRing,
            "link.pause_frames=false nic.rx_ring=128 traffic.pattern=bursts nic.rx_usecs=50us",
        ),
    ] {
        let scenario = scenario(&format!("run.duration=200ms {settings}"));
        let outcome = run(scenario.settings(), 0, Probe::default());
        assert_eq!(diagnose(scenario.settings(), &outcome).0, expected, "{settings}");
    }
}

#[test]
fn lost_requests_are_measured_for_long_enough_to_be_sent_again() {
    let metrics = outcome(
        "traffic.pattern=requests traffic.flows=100 traffic.requests_per_s=20000 link.loss_pct=1 run.extensions=0",
    )
    .metrics;
    assert!(metrics[Metric::Retransmits] > 100.0, "{}", metrics[Metric::Retransmits]);
    assert!(metrics[Metric::LatencyP99] > 100_000.0, "{}", metrics[Metric::LatencyP99]);
}
