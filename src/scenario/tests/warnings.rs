//! Each warning starts just past its limit, and names it.

use super::*;

#[test]
fn each_limit_is_named_once_it_is_passed() {
    // The set-up, the key, a value without the warning, a value with it, and a part of its text.
    let devmem = "app.api = 'devmem'";
    let zcrx = "app.api = 'zcrx'";
    let big_tcp = "nic.gro = 'hw'\nnic.gro_max_size = '128KiB'";
    let mlx5 = "nic.driver = 'mlx5'\ndriver.ring_max = '16k'\nlink.mtu = 8192";
    let cases = [
        ("", "nic.rx_ring", "64", "32", "minimum of 64"),
        ("", "nic.rx_ring", "8128", "8129", "maximum of 8128"),
        ("", "nic.rx_buf_len", "4KiB", "8KiB", "maximum of 4KiB"),
        (big_tcp, "nic.hw_gro_max_size", "64KiB", "65KiB", "maximum of 64KiB"),
        ("nic.gro = 'hw'", "nic.hw_gro_max_size", "65535B", "64KiB", "aggregates of 65588 B"),
        ("nic.queues = 4\ntraffic.flows = 4", "host.cores", "8", "7", "run on 8 cores"),
        ("host.pcie_rate = '110G'", "link.rate", "110G", "111G", "PCIe slot"),
        ("", "link.rate", "800G", "1600G", "880Gbps"),
        ("nic.gro = 'hw'", "nic.header_split", "on", "off", "HW GRO"),
        ("", "nic.gro_max_size", "524280", "512KiB", "524280"),
        ("", "pool.size", "32768", "32769", "32768"),
        ("driver.ring_max = '1M'", "nic.rx_ring", "64k", "128k", "32768"),
        // A packet of this MTU takes four pages in mlx5's ring, and not the two that it fills.
        (mlx5, "nic.rx_ring", "8192", "16384", "65536 slots"),
        (
            "nic.driver = 'mlx5'\nlink.mtu = 9000\nnic.rx_ring = 8192",
            "nic.gro",
            "sw",
            "hw",
            "E2BIG",
        ),
        (
            "pool.size = 32769\nkernel.version = 7.3",
            "pool.size",
            "16384",
            "16385",
            "cut down to 16384",
        ),
        (
            "nic.driver = 'mlx5'\nlink.mtu = 9000\nnic.rx_ring = 8192\nnic.gro = 'hw'",
            "kernel.version",
            "6.12",
            "6.14",
            "E2BIG",
        ),
        ("", "nic.rx_ring", "1024", "1025", "rounded up to 1088"),
        ("nic.driver = 'mlx5'", "nic.rx_ring", "1024", "1025", "rounded up to 2048"),
        ("nic.driver = 'gve'", "nic.rx_ring", "1024", "1025", "refused by gve"),
        (zcrx, "kernel.version", "7.3", "6.12", "not in Linux 6.12"),
        (
            "app.api = 'devmem'\nmemory.size = '1GiB'",
            "kernel.version",
            "7.3",
            "6.14",
            "size_limit_mb",
        ),
        (devmem, "nic.header_split", "on", "off", "devmem needs nic.header_split"),
        (zcrx, "nic.header_split", "on", "off", "zcrx needs nic.header_split"),
        ("", "kernel.max_skb_frags", "17", "16", "17 to 45"),
        ("", "kernel.max_skb_frags", "45", "46", "17 to 45"),
        (devmem, "app.release_max", "1024", "1025", "the 1024 frags"),
        (zcrx, "app.refill_entries", "32768", "65536", "32768"),
        (zcrx, "app.refill_entries", "1024", "1000", "power of two"),
        (zcrx, "app.cq_entries", "65536", "131072", "65536"),
        ("memory.kind = 'gpu'", "app.api", "devmem", "copy", "ignored"),
        ("memory.kind = 'gpu'", "app.api", "devmem", "zcrx", "dmabuf areas"),
        (devmem, "memory.size", "64MiB", "65MiB", "size_limit_mb"),
        ("memory.size = '1GiB'", "app.api", "zcrx", "devmem", "size_limit_mb"),
        ("kernel.napi_defer_hard_irqs = 2", "kernel.gro_flush_timeout", "20us", "0", "no effect"),
        ("app.hold = '1ms'", "app.api", "zcrx", "copy", "no effect"),
        ("traffic.pattern = 'paced'", "traffic.offered", "200G", "201G", "link.rate 200Gbps"),
        ("traffic.offered = '400G'", "traffic.pattern", "bulk", "poisson", "link.rate 200Gbps"),
        ("app.api = 'zcrx'\nnic.rx_ring = 4096", "nic.queues", "5", "6", "take 72MiB"),
        ("", "link.mtu", "9216", "9217", "9216"),
    ];
    for (setup, key, fine, past, part) in cases {
        // What upstream drivers lack is tested below.
        let patched = scenario(setup).with("driver.patched", "true").unwrap();
        let warnings = |text| patched.with(key, text).unwrap().warnings();
        assert_eq!(*warnings(fine), [""; 0], "{key} = {fine}");
        let [warning] = warnings(past).to_vec().try_into().expect("one warning");
        assert_mentions(warning, &[part]);
    }
}

#[test]
fn a_segment_that_no_skb_can_hold_is_noted() {
    let noted = |mtu| {
        let warnings =
            scenario("nic.rx_buf_len = '1KiB'").with("link.mtu", mtu).unwrap().warnings();
        warnings.iter().any(|warning| warning.contains("needs 18 buffers"))
    };
    assert_eq!([noted("17460"), noted("17461")], [false, true]);
}

#[test]
fn a_host_exists_only_with_its_cores_and_what_its_driver_has_in_its_kernel() {
    let obstacles = |words: &str| scenario("").with_words(words).unwrap().obstacles().join("\n");
    let mlx5 = "nic.driver=mlx5 nic.gro=hw app.api=devmem";
    for (words, part) in [
        ("app.api=zcrx".to_owned(), "upstream idpf binds no devmem or zcrx; set driver.patched"),
        (format!("{mlx5} kernel.version=6.14"), "set kernel.version=7.3"),
        (format!("{mlx5} kernel.version=7.3 nic.gro=sw"), "only with hardware GRO"),
        (format!("{mlx5} driver.patched=true nic.rx_ring=16384"), "maximum of 8192"),
        ("nic.driver=mlx5 nic.header_split=on".to_owned(), "only with hardware GRO"),
        ("nic.driver=mlx5 nic.rx_buf_len=8KiB".to_owned(), "above a page"),
        ("nic.driver=bnxt nic.gro=hw nic.header_split=off".to_owned(), "splits headers for"),
        ("nic.driver=ice nic.header_split=on".to_owned(), "splits no headers in this kernel"),
        ("nic.driver=ena nic.header_split=on driver.patched=true".to_owned(), "no header split"),
        ("nic.driver=gve nic.rx_ring=1000".to_owned(), "is refused"),
        ("host.cores=4 app.placement=4".to_owned(), "app.placement names core 4"),
        ("host.cores=4 nic.irq_cores=7".to_owned(), "nic.irq_cores names core 7"),
    ] {
        assert_mentions(obstacles(&words), &[part]);
    }
    for words in [
        &format!("{mlx5} kernel.version=7.3 nic.rx_buf_len=32KiB"),
        "nic.driver=mlx5 nic.gro=hw kernel.version=6.12",
        "app.api=devmem driver.patched=true memory.size=1GiB nic.rx_ring=1000",
        "link.mtu=9600 driver.mtu_max=9978",
    ] {
        assert_eq!(obstacles(words), "", "{words}");
    }
}

#[test]
fn every_built_in_scenario_and_driver_can_exist() {
    use crate::scenario::{Scenario, builtin};
    for name in builtin::scenarios() {
        assert_eq!(*Scenario::load(name).unwrap().obstacles(), [""; 0], "{name}");
    }
    for name in builtin::drivers() {
        assert_eq!(*scenario("").with("nic.driver", name).unwrap().obstacles(), [""; 0], "{name}");
    }
}
