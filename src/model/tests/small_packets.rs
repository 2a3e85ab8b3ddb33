//! A message that does not fill its segment.

use super::{assert_near, outcome};
use crate::model::{Metric, Metrics};

fn paced(size: u64, settings: &str) -> Metrics {
    let offered = size * 8 * 100_000;
    let traffic =
        format!("traffic.pattern=paced traffic.message_size={size}B traffic.offered={offered}bps");
    outcome(&format!("{traffic} {settings}")).metrics
}

#[test]
fn each_message_is_its_own_packets_and_ends_its_skb() {
    for (size, packets) in [(128, 1.0), (512, 1.0), (4096, 1.0), (4097, 2.0), (10_000, 3.0)] {
        // HyStart could leave a window so small that TSO defers, and messages then share packets.
        for gro in ["sw", "hw"] {
            let metrics =
                paced(size, &format!("nic.gro={gro} nic.rx_usecs=100us sender.congestion=reno"));
            assert_near(metrics[Metric::WirePackets], 1e5 * packets, 0.01);
            assert_near(metrics[Metric::Throughput], size as f64 * 8e-4, 0.01);
            // The NIC waits for more after a full segment, whether or not it has PSH.
            if size != 4096 || gro == "sw" {
                assert_near(metrics[Metric::SkbSegments], packets, 0.02);
            }
        }
    }
}

#[test]
fn the_same_rate_costs_more_in_smaller_messages() {
    let cpu = |size: &str| {
        let settings = format!(
            "traffic.pattern=paced traffic.offered=100Mbps traffic.message_size={size} nic.rx_usecs=0us"
        );
        outcome(&settings).metrics[Metric::CpuTotal]
    };
    assert!(cpu("128B") > 2.0 * cpu("512B") && cpu("512B") > 2.0 * cpu("4KiB"));
}

#[test]
fn truesize_follows_the_buffer_and_not_the_message() {
    for (settings, truesize, copied) in [
        // The skb, a header fragment and a whole buffer.
        ("nic.driver=idpf", 256 + 1024 + 4096, 0.0),
        ("nic.driver=mlx5 nic.header_split=true run.duration=100ms", 256 + 512 + 128, 0.0),
        ("nic.driver=mlx5 link.mtu=1500 nic.header_split=false", 256 + 2048, 0.0),
        ("nic.driver=ice link.mtu=1500", 256 + 2048, 0.0),
        ("nic.driver=ena link.mtu=1500", 256 + 640, 1e5),
        ("nic.driver=ena link.mtu=1500 nic.rx_copybreak=165B", 256 + 2048, 0.0),
        ("nic.driver=gve nic.header_split=false link.mtu=1500", 256 + 640, 1e5),
        ("nic.driver=gve", 256 + 640 + 2048, 0.0),
        ("nic.driver=gve app.api=devmem", 256 + 640 + 2048, 0.0),
    ] {
        let metrics = paced(100, &format!("nic.rx_ring=1024 {settings}"));
        assert_eq!(metrics[Metric::SkbTruesize], f64::from(truesize), "{settings}");
        assert_near(metrics[Metric::Copybreak], copied, 0.01);
        assert_eq!(metrics[Metric::PayloadAllocFast] == 0.0, copied > 0.0, "{settings}");
    }
}

#[test]
fn a_small_message_pins_a_whole_buffer_unless_the_nic_packs_them() {
    let held = |driver: &str| {
        paced(128, &format!("app.api=devmem app.hold=2ms nic.driver={driver}"))[Metric::PagesHeld]
    };
    assert_near(held("idpf"), 200.0, 0.02);
    assert_near(held("mlx5"), 200.0 / 32.0, 0.02);
}
