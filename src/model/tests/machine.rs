//! NUMA, caches, the memory channels and the IOMMU, each against what it must come to.

use super::{outcome, scenario};
use crate::model::{Metric, Outcome, cycles_for_a_return};
use crate::scenario::costs::Op;
use crate::units::Cycles;

/// Cores 0 and 1 are on the NIC's node, and 2 and 3 on the other.
const TWO_NODES: &str = "host.cores=4 host.numa_nodes=2";
/// A link that no core of these tests is too slow for.
const SLOW: &str = "link.rate=25Gbps";

fn metric(metric: Metric, settings: &str) -> f64 {
    outcome(settings).metrics[metric]
}

/// For each page of payload.
fn count(outcome: &Outcome, op: Op) -> f64 {
    outcome.operations[op as usize].all
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() <= 0.03 * expected, "{value} is not {expected}");
}

#[test]
fn a_remote_cost_is_paid_once_for_each_step_of_distance() {
    let host = "host.cores=8 host.numa_nodes=2 host.complex_cores=2 host.complex_distance=3 \
        host.node_distance=5 app.api=devmem costs.tcp_recvmsg_dmabuf.remote=100";
    for (core, distance) in [(0, 0.0), (1, 1.0), (2, 3.0), (4, 5.0)] {
        let profile = outcome(&format!("{host} {SLOW} app.placement={core},{core}")).profile;
        let row = profile.iter().find(|row| row.symbol == "tcp_recvmsg_dmabuf").unwrap();
        assert_near(row.cycles_per_page, 400.0 + 100.0 * distance);
    }
}

#[test]
fn a_copy_on_another_node_fetches_every_byte_from_there() {
    let on =
        |core| outcome(&format!("{TWO_NODES} {SLOW} nic.rx_ring=256 app.placement={core},{core}"));
    let (near, far) = (on(1), on(2));
    assert_eq!(count(&near, Op::CopyFar), 0.0);
    assert!(count(&near, Op::CopyMiss) < 400.0);
    assert_near(count(&far, Op::CopyFar), 4096.0);
    assert_near(count(&far, Op::CopyMiss), 4096.0);
}

#[test]
fn ddio_reaches_only_the_node_of_the_nic() {
    let misses =
        |node| count(&outcome(&format!("{TWO_NODES} {SLOW} nic.numa_node={node}")), Op::RxMiss);
    assert_eq!(misses(0), 0.0);
    assert_near(misses(1), 1.0);
}

#[test]
fn a_pool_refuses_pages_of_another_node_from_its_ring() {
    let from = |node| {
        let ring = "kernel.skb_defer_max=0";
        outcome(&format!("{TWO_NODES} {SLOW} {ring} memory.numa_node={node}")).metrics
    };
    assert_eq!(from(0)[Metric::PayloadAllocWaive], 0.0);
    let far = from(1);
    assert!(far[Metric::PayloadAllocWaive] > 0.0);
    assert!(far[Metric::ProviderCycles] >= from(0)[Metric::ProviderCycles]);
}

#[test]
fn without_ddio_a_copied_byte_crosses_the_channels_twice_and_a_zero_copy_one_once() {
    for (api, passes) in [("copy", 2.0), ("zcrx", 1.0)] {
        let settings = format!("host.ddio_size=0B host.memory_bandwidth=60Gbps app.api={api}");
        let metrics = outcome(&settings).metrics;
        assert_near(metrics[Metric::MemoryTraffic], 60.0);
        assert_near(metrics[Metric::Throughput], 60.0 / passes);
    }
}

#[test]
fn a_rival_takes_its_share_of_the_channels_and_gpu_memory_needs_none() {
    let host = "host.ddio_size=0B host.memory_bandwidth=100Gbps link.rate=100Gbps app.api=zcrx";
    let with = |more: &str| metric(Metric::Throughput, &format!("{host} {more}"));
    // It asks for three times what the link does, and so gets three quarters.
    assert_near(with("host.other_memory_traffic=294Gbps"), 25.0);
    assert!(with("host.other_memory_traffic=294Gbps memory.kind=gpu") > 95.0);
}

#[test]
fn dma_waits_for_each_page_that_the_iotlb_lacks() {
    let host = "host.iotlb_miss=1us app.api=zcrx link.rate=100Gbps";
    let with = |more: &str| metric(Metric::Throughput, &format!("{host} {more}"));
    // A page a microsecond is 32.8 Gbit/s, and ACKs miss too.
    assert!((28.0..33.8).contains(&with("host.iommu=lazy")));
    assert!(with("host.iommu=strict") < 0.95 * with("host.iommu=lazy"));
    assert!(with("host.iommu=lazy host.iotlb_entries=65536") > 95.0);
    assert!(with("host.iommu=passthrough") > 95.0);
}

#[test]
fn only_pages_that_leave_the_pool_are_unmapped_and_only_strict_waits_for_that() {
    let with = |more: &str| outcome(&format!("{SLOW} app.placement=same {more}"));
    let (pooled, lazy, strict) = (
        with("host.iommu=strict"),
        with("host.iommu=lazy pool.recycle=never"),
        with("host.iommu=strict pool.recycle=never"),
    );
    assert!(count(&pooled, Op::IommuUnmap) < 0.2);
    assert!(count(&lazy, Op::IommuUnmap) > 0.97);
    assert_eq!(count(&lazy, Op::IotlbSync), 0.0);
    assert!(count(&strict, Op::IotlbSync) > 0.0);
    assert_eq!(count(&with("host.iommu=off pool.recycle=never"), Op::IommuMap), 0.0);
}

#[test]
fn sockets_go_cold_as_more_of_them_share_a_core() {
    let misses = |flows| {
        let settings = format!("{SLOW} app.placement=same nic.queues=1 traffic.flows={flows}");
        count(&outcome(&settings), Op::SocketMiss)
    };
    assert!(misses(64) > 3.0 * misses(1) && misses(64) > 0.0);
}

#[test]
fn a_lone_cpu_pays_for_no_moving_line_and_each_rival_adds_to_the_wait() {
    let scenario = scenario("");
    let cycles =
        [1, 2, 3, 4].map(|cpus| cycles_for_a_return(scenario.settings(), cpus, Cycles(60.0)).0);
    // Its own work, the lock and the ring.
    assert_near(cycles[0], 60.0 + 30.0 + 10.0);
    assert!(cycles[1] > cycles[0] + 200.0 && cycles.is_sorted(), "{cycles:?}");
}

#[test]
fn mlx5_makes_no_ring_of_less_than_four_blocks() {
    let pages = |ring| {
        let settings = format!("nic.driver=mlx5 link.mtu=1500 nic.rx_ring={ring}");
        scenario(&settings).settings().posted_pages()
    };
    assert_eq!([64, 512, 1024].map(pages), [256, 256, 512]);
}
