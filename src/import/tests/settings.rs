//! Parameters become the right keys, and only when they were really given.

use serde_json::json;

use super::{assert_warns, fixture, read, refusal};
use crate::import::{Options, read_bytes};

fn ring(interface: &str, size: u64) -> String {
    format!(
        "Ring parameters for {interface}:\nPre-set maximums:\nRX: 8192\n\
         Current hardware settings:\nRX: {size}\nRX Buf Len: n/a\nTCP data split: n/a\n"
    )
}

#[test]
fn ethtool_text() {
    let result = read(fixture("ethtool"));
    assert_eq!(
        result["settings"],
        json!({"link.rate": "100Gbps", "nic.driver": "mlx5", "nic.queues": 6, "nic.rx_ring": 1536,
            "nic.rx_buf_len": 8192, "nic.header_split": true, "nic.gro": "hw", "nic.rx_usecs": "24us",
            "nic.rx_frames": 96, "kernel.version": "6.12"})
    );
    assert_eq!(result["parameters"][1]["values"]["rx_max"], 8192);
}

#[test]
fn ethtool_json() {
    let result = read(fixture("ethtool-json"));
    assert_eq!(
        result["settings"],
        json!({"nic.queues": 3, "nic.rx_ring": 511, "nic.header_split": false, "nic.gro": "sw",
            "nic.rx_usecs": "adaptive"})
    );
    assert_warns(&result, "rx-usecs 6 is only nominal");
}

#[test]
fn sysctl_and_its_kin() {
    assert_eq!(
        read(fixture("sysctl"))["settings"],
        json!({"host.llc_size": 48 << 20, "kernel.tcp_rmem_max": 64 << 20, "kernel.max_skb_frags": 45,
            "kernel.skb_defer_max": 128, "kernel.netdev_budget": 450, "kernel.netdev_budget_usecs": "4ms",
            "kernel.napi_defer_hard_irqs": 2, "kernel.gro_flush_timeout": "20us",
            "kernel.threaded_napi": false, "kernel.hz": 250})
    );
    let fixed =
        read("net.ipv4.tcp_moderate_rcvbuf=0\n/proc/sys/net/ipv4/tcp_rmem:4096 65536 999999");
    assert_eq!(fixed["settings"]["kernel.rcvbuf"], 65536);
    assert!(refusal("net.ipv4.tcp_rmem = 4096 131072").contains("three numbers"));
}

#[test]
fn ip_link_passes_over_loopback() {
    let result = read(fixture("ip-link"));
    assert_eq!(result["settings"], json!({"link.mtu": 9000, "nic.gro_max_size": 196608}));
    assert_eq!(result["counters"][0]["totals"]["rx_missed"], 17);
    let as_json = r#"[{"ifname":"e1","flags":["UP"],"mtu":9000,"gro_max_size":196608}]"#;
    assert_eq!(read(as_json)["settings"], result["settings"]);
}

#[test]
fn gros_limit_follows_the_ip_version() {
    let link = "2: e1: <UP> mtu 1500 gro_max_size 185000 gro_ipv4_max_size 65536\n";
    assert_eq!(read(link)["settings"]["nic.gro_max_size"], 65536);
    assert_warns(&read(link), "185000 for IPv6");
    assert_eq!(
        read(format!("{link}{}", fixture("iperf3-json")))["settings"]["nic.gro_max_size"],
        185000
    );
}

#[test]
fn absent_is_not_off() {
    assert_eq!(read(ring("e1", 256))["settings"], json!({"nic.rx_ring": 256}));
    for (text, missing) in
        [("generic-receive-offload: on", "rx-gro-hw"), ("rx-usecs: 50", "Adaptive RX")]
    {
        assert_eq!(read(text)["settings"], json!({}));
        assert_warns(&read(text), missing);
    }
    assert_eq!(
        read("Adaptive RX: n/a TX: n/a\nrx-usecs: 0")["settings"],
        json!({"nic.rx_usecs": "0us"})
    );
}

#[test]
fn a_maximum_is_never_the_current_value() {
    for cut in ["RX: 8192\n", "RX: 8192\n...\nRX: 256\n"] {
        let text = format!("Ring parameters for e1:\nPre-set maximums:\n{cut}");
        assert_eq!(read(text)["settings"], json!({}));
    }
    assert!(
        refusal("$ ethtool -g e1 | grep RX:\nRX: 8192\nRX: 256\n").contains("may be a maximum")
    );
}

#[test]
fn channels_are_never_a_ring() {
    let text = "Pre-set maximums:\nRX: 64\nCurrent hardware settings:\nRX: 8\n";
    assert_eq!(read(text)["settings"], json!({}));
    assert_warns(&read(text), "cannot tell");
    assert_eq!(read(format!("{text}Combined: 2\n"))["settings"], json!({"nic.queues": 10}));
    assert_eq!(read(format!("# ethtool -g e1\n{text}"))["settings"], json!({"nic.rx_ring": 8}));
}

#[test]
fn a_command_that_a_driver_may_refuse_is_named_and_sets_nothing() {
    let text = "2: e1: <UP> mtu 1500 qdisc mq\n# ip link set e1 gro_max_size 185000\n\
        # ethtool -G e1 rx 4096\n";
    assert_eq!(read(text)["settings"], json!({"link.mtu": 1500}));
    assert_warns(&read(text), "`ethtool -G` is not used");
    assert_warns(&read(text), "`ip link set` is not used");
}

#[test]
fn the_later_value_wins_with_a_warning() {
    let result = read(ring("e1", 256) + &ring("e1", 2048));
    assert_eq!(result["settings"]["nic.rx_ring"], 2048);
    assert_warns(&result, "conflict");
}

#[test]
fn several_interfaces_are_not_mixed() {
    let text = ring("e1", 256)
        + &ring("e2", 2048)
        + "Settings for e1:\nSpeed: 1000Mb/s\n"
        + "Features for e2:\ngeneric-receive-offload: on\nrx-gro-hw: off\n";
    assert_eq!(read(&text)["settings"], json!({"link.rate": "1Gbps", "nic.rx_ring": 256}));
    assert_warns(&read(&text), "(e1, e2); using e1");
    let choose = |name: &str| {
        read_bytes(
            "paste",
            text.as_bytes(),
            &Options { interface: Some(name.into()), interval: None },
        )
    };
    let values: Vec<_> =
        choose("e2").unwrap().settings.iter().map(|one| one.value.to_string()).collect();
    assert_eq!(values, ["2048", "sw"]);
    assert!(choose("e3").unwrap_err().to_string().contains("describe e1, e2"));
}

#[test]
fn drivers_get_rxsims_names() {
    assert_eq!(read("driver: bnxt_en\n")["settings"], json!({"nic.driver": "bnxt"}));
    let other = read("driver: igb\n");
    assert_eq!(other["settings"], json!({}));
    assert_warns(&other, "no model of the driver igb");
    assert!(refusal("driver: fix a leak\n").contains("known format"));
}

#[test]
fn a_value_that_would_not_load_is_left_out() {
    let result = read(ring("e1", 0).replace("Len: n/a", "Len: 3000"));
    assert_eq!(result["settings"], json!({}));
    assert_warns(&result, "nic.rx_ring = 0 is left out");
    assert_warns(&result, "power of two");
}

#[test]
fn a_nominal_speed_is_no_link_rate() {
    let speed = |name: &str| format!("Settings for {name}:\nSpeed: 10000Mb/s\n");
    let iperf3 = "[  5]   0.00-10.00  sec  29.1 GBytes  25.0 Gbits/sec                  receiver\n";
    for (text, cause) in [
        (speed("eth0") + "driver: virtio_net\nversion: 1.0.0\n", "virtio_net is a virtual device"),
        (speed("veth1a2b"), "veth1a2b is a virtual device"),
        (speed("eth0") + iperf3, "iperf3 measured more"),
    ] {
        let result = read(&text);
        assert!(result["settings"]["link.rate"].is_null(), "{text}");
        assert_warns(&result, cause);
    }
}
