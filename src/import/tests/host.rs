//! What describes the host beside its NIC: processor, interrupts, sockets and CPU use.

use serde_json::json;

use super::{assert_warns, fixture, read};

#[test]
fn lscpu_gives_one_caches_size_in_every_version() {
    let expected = json!({
        "host.clock": "3.4GHz", "host.cores": 64, "host.smt": true, "host.numa_nodes": 1, "host.complex_cores": 8,
        "host.l2_size": 512 << 10, "host.llc_size": 32 << 20,
    });
    assert_eq!(read(fixture("lscpu"))["settings"], expected);
    assert_eq!(
        read(fixture("lscpu").replace(" cache:", ":").replace("00.0000", "00,0000"))["settings"],
        expected
    );
    let old =
        &read("CPU(s): 8\nNUMA node0 CPU(s): 0\nL2 cache: 1024K\nL3 cache: 36608K\n")["settings"];
    assert_eq!(
        old,
        &json!({ "host.cores": 8, "host.l2_size": 1 << 20, "host.llc_size": 36_608 << 10 })
    );
    let summed = read(fixture("lscpu").replace(" (32 instances)", ""));
    assert_eq!(summed["settings"]["host.l2_size"], 512 << 10);
    let json = r#"{"lscpu": [{"field": "CPU(s):", "data": "6", "children": [{"field": "NUMA node(s):", "data": "2"}]}]}"#;
    assert_eq!(read(json)["settings"], json!({ "host.cores": 6, "host.numa_nodes": 2 }));
}

#[test]
fn interrupts_give_each_queues_core_by_the_heading() {
    let once = fixture("interrupts");
    assert_eq!(read(once)["settings"], json!({ "nic.queues": 2, "nic.irq_cores": [1, 4] }));
    assert_warns(&read(format!("driver: ice\n{once}")), "no queue of this interface");
    assert_eq!(read(format!("driver: mlx5_core\n{once}"))["settings"]["nic.queues"], 2);
    let moved = once
        .replace("          5     700000", "       5005     700000")
        .replace("650000", "655000");
    let twice = read(format!("1800000000\n{once}1800000010\n{moved}"));
    assert_eq!(twice["settings"]["nic.irq_cores"], json!([0, 4]));
    assert_eq!(twice["measured"]["napi.interrupts"], 1000.0);
    assert_warns(
        &read(once.replace("          0     650000", "     650000")),
        "do not fit their heading",
    );
}

#[test]
fn only_sockets_that_carry_data_describe_the_path() {
    let result = read(fixture("ss"));
    assert_eq!(
        result["settings"],
        json!({ "link.mtu": 9000, "link.rtt": "250us", "traffic.flows": 1 })
    );
    assert_eq!(result["sockets"][0]["sockets"][1]["recv_q"], 3e6);
    let twice =
        format!("1800000000\n{}1800000002\n{}", fixture("ss"), fixture("ss").replace("d17", "d57"));
    assert_eq!(read(twice)["measured"]["drops.socket"], 20.0);
    assert_warns(&read(fixture("ss").replace("minrtt:0.25", "minrtt:O.25")), "ss's minrtt");
}

#[test]
fn mpstats_json_is_averaged_over_its_intervals() {
    let measured = &read(fixture("mpstat-json"))["measured"];
    assert_eq!(
        (&measured["cpu.softirq_pct"], &measured["cpu.app_pct"]),
        (&json!(60.0), &json!(32.0))
    );
}

#[test]
fn pause_frames_are_as_negotiated() {
    let pauses = |text: &str| read(text)["settings"]["link.pause_frames"].clone();
    let asked = "Pause parameters for e0:\nAutonegotiate:\ton\nRX:\t\toff\nTX:\t\ton\n";
    assert_eq!(pauses(asked), true);
    assert_eq!(pauses(&format!("{asked}RX negotiated: on\nTX negotiated: off\n")), false);
    assert_eq!(
        pauses(r#"[{"ifname": "e0", "autonegotiate": false, "rx": true, "tx": false}]"#),
        false
    );
}

#[test]
fn a_drivers_version_names_the_kernel_only_if_it_is_the_kernels() {
    let kernel = |version: &str| {
        read(format!("driver: ice\nversion: {version}\n"))["settings"]["kernel.version"].clone()
    };
    assert_eq!(
        [kernel("6.8.0-45-generic"), kernel("6.15.2"), kernel("7.3.0-rc1")],
        ["6.12", "6.14", "7.3"]
    );
    assert!(
        ["1.13.7", "5.19.6", "24.10-1.1.4", "5.8-1.0.1"]
            .into_iter()
            .all(|one| kernel(one).is_null())
    );
}
