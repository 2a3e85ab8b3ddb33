//! Each limit is named as an engineer would name it.

use super::{outcome, scenario};
use crate::model::{Bottleneck, Probe, diagnose, run};
use crate::units::Time;

#[track_caller]
fn assert_named(expected: Bottleneck, settings: &str, evidence: &str) {
    let scenario = scenario(settings);
    let outcome = run(scenario.settings(), 0, Probe::default());
    let (bottleneck, reason) = diagnose(scenario.settings(), &outcome);
    assert!(bottleneck == expected && reason.contains(evidence), "{settings}: {reason}");
}

#[test]
fn limits_outside_the_receiver() {
    assert_named(Bottleneck::Link, "link.rate=25Gbps", "25Gbps");
    assert_named(
        Bottleneck::Pcie,
        "app.api=zcrx memory.kind=gpu memory.pcie_rate=40Gbps",
        "40Gbps",
    );
    assert_named(Bottleneck::Pcie, "host.pcie_rate=40Gbps", "PCIe slot");
    let channels = "host.ddio_size=0B host.memory_bandwidth=50Gbps";
    assert_named(Bottleneck::MemoryBandwidth, channels, "host.memory_bandwidth");
    assert_named(Bottleneck::Iommu, "host.iommu=lazy host.iotlb_miss=1us", "IOTLB");
    assert_named(Bottleneck::Sender, "sender.api=copy costs.sender_copy=1", "sender's core");
    assert_named(Bottleneck::OfferedLoad, "traffic.pattern=paced traffic.offered=10Gbps", "10Gbps");
}

#[test]
fn windows() {
    assert_named(Bottleneck::TcpWindow, "kernel.rcvbuf=128KiB", "receive window");
    assert_named(Bottleneck::TcpWindow, "sender.send_buffer=128KiB", "send buffer");
    let pauses = "app.pause=4ms app.pause_interval=1ms";
    assert_named(Bottleneck::TcpWindow, pauses, "app.pause");
}

#[test]
fn full_cores() {
    assert_named(Bottleneck::SoftirqCpu, "costs.driver_packet=3000", "Core 0");
    assert_named(Bottleneck::AppCpu, "costs.copy_to_iter=1", "_copy_to_iter");
    assert_named(Bottleneck::AppCpu, "host.other_work_pct=80", "other work");
    assert_named(Bottleneck::AppCpu, "app.work_per_byte=2", "own work");
    assert_named(Bottleneck::SharedCpu, "app.placement=same", "both");
    assert_named(Bottleneck::CompletionQueue, "app.api=zcrx app.cq_entries=2", "2 entries");
}

#[test]
fn a_small_ring() {
    for settings in [
        "nic.rx_ring=64 nic.rx_usecs=100us",
        "nic.rx_ring=64 app.api=zcrx nic.driver=mlx5 nic.rx_usecs=200us nic.rx_frames=off",
        "nic.rx_ring=16",
        "nic.rx_ring=128 traffic.pattern=bursts nic.rx_usecs=50us",
    ] {
        assert_named(Bottleneck::RxRing, &format!("{settings} run.duration=300ms"), "ring of");
    }
}

#[test]
fn small_memory() {
    for driver in ["idpf", "mlx5", "bnxt", "gve"] {
        for settings in [
            "app.api=devmem app.hold=5ms",
            "app.api=zcrx app.hold=5ms app.placement=same",
            "app.api=devmem app.hold=5ms traffic.flows=8",
        ] {
            let small =
                "memory.size=16MiB nic.rx_ring=512 driver.refill_retry=20us run.duration=300ms";
            let settings = format!("{settings} {small} nic.driver={driver}");
            assert_named(Bottleneck::Memory, &settings, "16MiB");
        }
    }
}

#[test]
fn a_core_that_is_full_of_failing_refills_is_short_of_memory() {
    let settings = "app.api=devmem nic.driver=mlx5 nic.rx_ring=8192 memory.size=32MiB \
        memory.segment_size=4KiB driver.refill_retry=2us app.hold=500ms run.duration=2s";
    assert!(outcome(settings).cores[0].total_pct() > 90.0);
    assert_named(Bottleneck::Memory, settings, "32MiB");
}

/// The measurement falls between two timeouts, so it sees no packet and no drop.
#[test]
fn a_sender_that_waits_for_its_timeout() {
    let between = "run.warmup=40ms run.duration=50ms";
    let memory =
        "app.api=zcrx memory.size=16MiB nic.rx_ring=512 driver.refill_retry=20us app.hold=20ms";
    assert_named(Bottleneck::Memory, &format!("{memory} {between}"), "timeout");
    assert_named(
        Bottleneck::RxRing,
        &format!("nic.rx_ring=4 driver.ring_multiple=1 nic.rx_usecs=100ms {between}"),
        "timeout",
    );
}

#[test]
fn stalls_end_the_run_at_once_with_their_cause() {
    for (settings, cause) in [
        ("app.api=devmem app.release_batch=100000", "app.release_batch"),
        ("app.api=zcrx app.release_batch=100000", "app.release_batch"),
        ("app.api=zcrx nic.driver=mlx5 memory.size=128KiB", "whole blocks of 256KiB"),
        ("app.api=devmem app.control_size=39B", "ETOOSMALL"),
        ("app.api=zcrx app.cq_entries=4 app.rearm=false", "ENOSPC"),
    ] {
        let settings = format!("{settings} run.duration=60s");
        assert_named(Bottleneck::Stall, &settings, cause);
        let probe = Probe { series: true, trace: None };
        let series = run(scenario(&settings).settings(), 0, probe).series;
        // The last buffers may be filled only after a timeout.
        assert!(series.last().unwrap().time < Time::from_millis(500), "{settings}");
    }
}

#[test]
fn a_queue_that_got_no_memory_stalls_its_flows_alone() {
    let settings = "app.api=devmem nic.queues=2 traffic.flows=2 nic.steering=round-robin \
        memory.size=12MiB driver.needs_full_ring=false link.rate=10Gbps";
    assert_named(Bottleneck::Stall, settings, "1 of 2 flows");
    assert_named(Bottleneck::Stall, settings, "2 rings alone ask for 24MiB");
}
