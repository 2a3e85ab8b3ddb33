//! What each driver does with its ring, and when memory runs out.

use super::{assert_near, outcome, scenario};
use crate::model::Metric;
use crate::model::geometry::Geometry;
use crate::units::{Bytes, PAGE_SIZE};

const SHORT_OF_MEMORY: &str = "app.api=devmem app.hold=5ms memory.size=16MiB run.duration=500ms";

fn geometry(settings: &str) -> Geometry {
    Geometry::new(scenario(settings).settings())
}

#[test]
fn idpf_does_not_come_up_without_both_its_buffer_queues() {
    let run = |size: &str| outcome(&format!("app.api=devmem link.rate=10Gbps memory.size={size}"));
    assert!(run("12284KiB").stall.unwrap().contains("does not come up"));
    assert_eq!(run("12284KiB").metrics[Metric::Throughput], 0.0);
    assert!(run("12MiB").metrics[Metric::Throughput] > 9.0);
}

#[test]
fn an_empty_ring_stays_empty_unless_a_timer_polls_it() {
    for driver in ["idpf", "mlx5"] {
        let settings = format!("{SHORT_OF_MEMORY} nic.rx_ring=512 nic.driver={driver}");
        assert!(outcome(&settings).stall.unwrap().contains("driver.refill_retry"));
        assert_eq!(outcome(&format!("{settings} driver.refill_retry=20us")).stall, None);
    }
    let gve = outcome(&format!("{SHORT_OF_MEMORY} nic.rx_ring=512 nic.driver=gve"));
    assert!(gve.stall.is_none() && gve.metrics[Metric::Throughput] > 0.0);
}

/// One core, and a reader that is behind: the pages come back only after the poll has ended.
#[test]
fn the_completion_of_an_ack_refills_a_ring_that_ran_empty() {
    let settings = "app.api=devmem app.placement=same nic.rx_ring=512 memory.size=6MiB \
        kernel.rcvbuf=8MiB app.work_per_byte=2 app.read_size=256KiB run.duration=300ms";
    assert_eq!(outcome(settings).stall, None);
    assert!(outcome(&format!("{settings} driver.tx_completion=off")).stall.is_some());
}

#[test]
fn bnxt_keeps_its_ring_full_and_drops_what_it_cannot_replace() {
    let run = |ring: u64| outcome(&format!("{SHORT_OF_MEMORY} nic.driver=bnxt nic.rx_ring={ring}"));
    let metrics = run(511).metrics;
    assert!(metrics[Metric::DropsNoMemory] > 0.0);
    assert!(metrics[Metric::PagesPosted] > 0.95 * 2044.0);
    assert!(metrics[Metric::PagesHeld] < 4096.0 - 2044.0);
    assert!(run(1024).stall.unwrap().contains("replacement"));
}

#[test]
fn rings_and_pools_have_the_sizes_that_the_drivers_give_them() {
    let bnxt = geometry("nic.driver=bnxt nic.rx_ring=511 nic.rx_buf_len=32KiB");
    assert_eq!((bnxt.ring_space, bnxt.payload_pool_slots), (Bytes::kib(255 * 32), 31));
    assert_eq!(geometry("nic.rx_ring=500").ring_space, PAGE_SIZE * 256);
    assert_eq!(geometry("nic.driver=mlx5 nic.rx_ring=600").ring_space, Bytes::kib(8192 - 256));
    assert_eq!(scenario("link.mtu=1500").settings().rings_memory(), Bytes::mib(6));
    assert_eq!(scenario("link.mtu=1500 nic.rx_buf_len=4KiB").settings().nic.rx_buf_len, PAGE_SIZE);
    let slots = |version: &str| {
        let mlx5 = "nic.driver=mlx5 nic.rx_ring=8192 link.mtu=9000 nic.gro=hw";
        geometry(&format!("{mlx5} kernel.version={version}")).payload_pool_slots
    };
    assert_eq!(["6.12", "6.14", "7.3"].map(slots), [16384, 33792, 16384]);
}

#[test]
fn gen_pools_chunks_follow_the_iommu_the_driver_and_the_exporter() {
    for (settings, size) in [
        ("host.iommu=off", PAGE_SIZE),
        ("host.iommu=passthrough nic.driver=mlx5", PAGE_SIZE),
        ("host.iommu=strict", Bytes::kib(64)),
        ("host.iommu=lazy nic.driver=mlx5", Bytes::gib(2)),
        ("host.iommu=off memory.kind=gpu", Bytes::kib(64)),
        ("host.iommu=off memory.segment_size=2MiB", Bytes::mib(2)),
    ] {
        assert_eq!(scenario(settings).settings().segment_size(), size, "{settings}");
    }
}

#[test]
fn pools_follow_the_entries_and_enas_refill_follows_its_ring() {
    let slots = |words: &str| geometry(&format!("nic.rx_ring=1024 {words}")).payload_pool_slots;
    assert_eq!(slots("nic.driver=ice link.mtu=1500"), 1024);
    assert_eq!(slots("nic.driver=gve nic.rx_buf_len=2KiB"), 4096);
    assert_eq!(slots("nic.driver=gve nic.rx_buf_len=4KiB"), 4096);
    let ena = |ring: u64| format!("nic.driver=ena nic.rx_ring={ring} link.mtu=9000");
    let units = [256, 1024, 8192].map(|ring| geometry(&ena(ring)).refill_unit.0 / PAGE_SIZE.0);
    assert_eq!(units, [32, 128, 256]);
    let small = scenario(&format!("{} link.mtu=1500", ena(1024)));
    assert_eq!(small.settings().rings_memory(), PAGE_SIZE * 1024);
}

#[test]
fn fbnic_lets_packets_wait_for_a_buffer_where_another_driver_drops_them() {
    let late = "nic.driver=fbnic nic.rx_ring=256 nic.rx_usecs=200us link.rate=50Gbps";
    let drops = |more: &str| outcome(&format!("{late} {more}")).metrics[Metric::DropsNoBuffer];
    assert_eq!(drops(""), 0.0);
    assert_eq!(drops("link.pause_frames=false"), 0.0);
    assert!(drops("link.pause_frames=false nic.queues=2") > 0.0);
    assert!(drops("driver.waits_for_buffers=false") > 0.0);
}

#[test]
fn a_limit_of_frames_interrupts_before_the_delay_has_passed() {
    let paced = "traffic.pattern=paced traffic.offered=8Gbps traffic.message_size=4KiB nic.gro=sw";
    let run = |frames| outcome(&format!("{paced} nic.rx_usecs=500us nic.rx_frames={frames}"));
    let (limited, free) = (run("20").metrics, run("off").metrics);
    assert_near(limited[Metric::Interrupts], limited[Metric::WirePackets] / 20.0, 0.15);
    assert_near(free[Metric::Interrupts], 2000.0, 0.15);
}

#[test]
fn mlx5_ends_an_aggregate_with_its_poll_and_does_not_wait_for_the_timeout() {
    let light = "nic.driver=mlx5 nic.gro=hw nic.rx_usecs=0us link.rate=5Gbps traffic.pattern=paced \
        traffic.offered=1Gbps traffic.message_size=60KiB";
    let segments = |more: &str| outcome(&format!("{light} {more}")).metrics[Metric::Aggregate];
    assert!(segments("") < 2.0 && segments("driver.completes_segments=false") > 14.0);
}

#[test]
fn a_segment_whose_strides_fill_a_buffer_has_one_frag() {
    let frags = |mtu| geometry(&format!("nic.driver=fbnic link.mtu={mtu}")).footprints[1].frags;
    assert_eq!([4096, 4148, 4200].map(frags), [1, 1, 2]);
}
