//! Pastes that are easy to misread, each with others of its kind.

use serde_json::{Value, json};

use super::{assert_warns, read, refusal};

fn text(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/faults/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn fault(name: &str) -> Value {
    read(text(name))
}

#[test]
fn kperf_lists_all_connections_under_one_heading() {
    let two = fault("kperf-two-flows.txt");
    assert_eq!(
        (&two["measured"]["throughput_gbps"], &two["settings"]["traffic.flows"]),
        (&json!(110.0), &json!(2))
    );
    assert_eq!(two["measured"]["cpu.softirq_pct"], 102.0);
    let resent = text("kperf-two-flows.txt").replacen("   0     0  71", "  50     0  71", 1);
    assert_eq!(read(resent)["runs"][0]["retransmits"], 50);
    assert_warns(&read(text("kperf-two-flows.txt").replacen("0  71", "?  71", 1)), "TCP rows");
    let cut: String = text("kperf-two-flows.txt")
        .lines()
        .filter(|line| !line.contains("x 50."))
        .collect::<Vec<_>>()
        .join("\n");
    assert!(refusal(cut).contains("cut off"));
    assert_eq!(fault("kperf-no-pin-off.txt")["measured"]["cpu.total_pct"], 81.0);
}

#[test]
fn iperf3s_path_and_limits_become_settings() {
    let long = fault("iperf3-long-path.json");
    assert_eq!(long["settings"]["link.rtt"], "40ms");
    assert_eq!(long["settings"].get("nic.rx_ring"), None);
    let paced = &fault("iperf3-paced.json")["settings"];
    assert_eq!(
        (&paced["traffic.pattern"], &paced["traffic.offered"]),
        (&json!("paced"), &json!("10Gbps"))
    );
    let full = fault("iperf3-mss1448.json");
    assert_eq!(full["settings"]["link.mtu"], 1500);
    assert_warns(&full, "RTT of 80 us is not used");

    let jumbo = read(format!("2: e0: <UP> mtu 9000\n{}", text("iperf3-mss1448.json")));
    assert_eq!(jumbo["settings"]["link.mtu"], 1500);
    assert_warns(&jumbo, "on the path");
    let fixed =
        text("iperf3-long-path.json").replace("\"sock_bufsize\": 0", "\"sock_bufsize\": 65536.0");
    assert_eq!(read(fixed)["settings"]["kernel.rcvbuf"], 131_072);
}

#[test]
fn iperf3s_text_gives_its_streams_and_its_command() {
    let rows = text("iperf3-P2.txt");
    assert_eq!(read(&rows)["settings"]["traffic.flows"], 2);
    let typed =
        read(format!("$ iperf3 -c rx -ZP2 -b 8.6G -w4M -M 1460 -l 1M --congestion=vegas\n{rows}"));
    let expected = json!({
        "link.mtu": 1500, "traffic.flows": 2, "traffic.pattern": "paced", "traffic.offered": "17.2Gbps",
        "sender.send_buffer": 8 << 20, "app.read_size": 1 << 20, "kernel.rcvbuf": 8 << 20,
    });
    assert_eq!(typed["settings"], expected);
    assert_warns(&typed, "vegas, is outside the model");
    let cut =
        read(rows.lines().filter(|line| !line.starts_with("[  7]")).collect::<Vec<_>>().join("\n"));
    assert_eq!(cut["settings"], json!({}));
    assert_warns(&cut, "more streams than are shown");
    assert!(
        refusal("[  5] 0.00-1.00 sec 1.1 GBytes 9.4 Gbits/sec 0 2 MBytes\n")
            .contains("no `receiver` row")
    );
    assert!(refusal(text("iperf3-bidir.txt")).contains("both ways"));
    assert!(refusal(text("iperf3-udp.txt")).contains("UDP"));
}

#[test]
fn processes_that_share_a_terminal_stay_apart() {
    let lines = text("iperf3-two-processes.txt");
    let lines: Vec<&str> = lines.lines().collect();
    for order in [[0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 2, 5]] {
        let both = read(order.map(|at| lines[at]).join("\n"));
        let rates = [0, 1].map(|at| both["runs"][at]["throughput_gbps"].clone());
        assert_eq!((rates, &both["measured"]), ([json!(23.5), json!(23.4)], &json!({})));
        assert_warns(&both, "46.90 Gbit/s");
    }
}

#[test]
fn small_coalescing_values_select_a_mode_on_intels_older_drivers() {
    let with = |driver: &str, usecs: &str| {
        read(text("coalesce-ixgbe.txt").replace("ixgbe", driver).replace("usecs: 1", usecs))["settings"]["nic.rx_usecs"].clone()
    };
    assert_eq!(
        [with("ixgbe", "usecs: 1"), with("igb", "usecs: 3"), with("e1000e", "usecs: 4")],
        ["adaptive"; 3]
    );
    assert_eq!([with("ixgbe", "usecs: 3"), with("mlx5_core", "usecs: 3")], ["3us"; 2]);
}

#[test]
fn a_second_profile_is_known_by_its_shares_rising_again() {
    let plain = text("two-profiles-a.txt");
    for paste in
        [plain.clone(), plain.replace("  30.00%", "  31.00%  [kernel]  [k] only_new\n  30.00%")]
    {
        let copy = |profile: &Value| {
            let mut rows = profile["rows"].as_array().unwrap().iter();
            rows.find(|row| row["symbol"] == "_copy_to_iter").unwrap()["self_pct"].clone()
        };
        let profiles = &read(paste)["profiles"];
        assert_eq!([copy(&profiles[0]), copy(&profiles[1])], [20.0, 30.0]);
        assert_eq!(profiles[0]["listed_pct"], 37.0);
    }
}

#[test]
fn a_list_of_pools_without_its_start_gives_no_queues() {
    let cut = fault("ynl-tail.txt");
    assert_eq!(cut["settings"], json!({}));
    assert_warns(&cut, "is cut");
    assert_eq!(read(text("ynl-tail.txt").replace(" {'id'", "[{'id'"))["settings"]["nic.queues"], 1);
}

#[test]
fn sysctls_count_unless_they_are_commented_out_or_fail() {
    assert_eq!(fault("sysctl.conf")["settings"], json!({ "kernel.tcp_rmem_max": 16 << 20 }));
    assert!(
        refusal("# Tuning\n# net.core.netdev_budget = 600\n#net.core.skb_defer_max=0\n")
            .contains("known format")
    );
    let trailing = read("net.core.netdev_budget = 500 # net.core.skb_defer_max = 0\n");
    assert_eq!(trailing["settings"], json!({ "kernel.netdev_budget": 500 }));
    let both = json!({ "kernel.tcp_rmem_max": 32 << 20, "kernel.netdev_budget": 600 });
    assert_eq!(fault("sysctl-w.txt")["settings"], both);
    let echoed = "# echo 600 > /proc/sys/net/core/netdev_budget\n# sysctl -w 'net.ipv4.tcp_rmem=1 2 33554432'\nok\n";
    assert_eq!(read(echoed)["settings"], both);
    let denied = text("sysctl-w.txt") + "sysctl: permission denied on key \"net.ipv4.tcp_rmem\"\n";
    assert_eq!(read(denied)["settings"], json!({ "kernel.netdev_budget": 600 }));
}

#[test]
fn drops_are_reported_whatever_the_counter_is_called() {
    assert_eq!(fault("missed-igb.txt")["measured"]["drops.port"], 40_000.0);
    assert_eq!(fault("drops-bnxt.txt")["measured"]["drops.no_buffer"], 9000.0);
    assert_eq!(fault("diff-mlx5.txt")["measured"]["drops.no_buffer"], 5000.0);
}
