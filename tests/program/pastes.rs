//! `rxsim diagnose` on text as people paste it.

use serde_json::{Value, json};

use crate::site::{Site, assert_has};

fn paste(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pastes");
    std::fs::read_to_string(format!("{folder}/{name}.txt")).unwrap()
}

fn answer(command: &str, text: &str) -> Value {
    let site = Site::new();
    site.write("paste.txt", text);
    site.json(&command.replace("{}", "paste.txt"), 0)
}

fn diagnosed(text: &str) -> Value {
    answer("diagnose {} --no-simulation", text)
}

/// The paste, the place and count of its first loss, and its first cause.
const LOSSES: [(&str, &str, u64, &str); 16] = [
    ("netstat-s", "listen", 733_120, "listen_queue"),
    ("overruns", "nic", 840_215, "rx_ring"),
    ("per-second", "ring", 640_000, "softirq_cpu"),
    ("unknown-counter", "ring", 61_744_209, "rx_ring"),
    ("two-greps", "ring", 9_120_477, "rx_ring"),
    ("other-port", "ring", 77_120_455, "rx_ring"),
    ("bad-and-good", "socket", 512_877, "slow_reader"),
    ("zeros-left-out", "port", 590_311, "port_buffer"),
    ("stuck-queue", "ring", 40, "stuck_queue"),
    ("pruned", "socket", 261_900, "tcp_memory"),
    ("node-exporter", "backlog", 1_204_417, "backlog"),
    ("sar", "nic", 2500, "rx_ring"),
    ("net-dev", "nic", 3_900_000_000, "softirq_cpu"),
    ("dmesg", "conntrack", 2, "conntrack"),
    ("dropwatch", "udp", 10_100, "udp_buffer"),
    ("snmp", "udp", 640_000, "udp_buffer"),
];

#[test]
fn a_loss_is_found_in_every_format_and_however_it_is_quoted() {
    for (name, place, count, cause) in LOSSES {
        let text = paste(name);
        let after =
            |start: &str| String::from_iter(text.lines().map(|it| format!("{start}{it}\r\n")));
        for text in
            [text.clone(), after("> "), after("node1: "), after("    Mar 02 09:15:02 db3 sh[71]: ")]
        {
            let result = diagnosed(&text);
            let (loss, first) = (&result["losses"][0], &result["causes"][0]["name"]);
            assert_eq!(
                json!([result["verdict"], loss["place"], loss["count"], first]),
                json!(["lost", place, count, cause]),
                "{text}"
            );
        }
    }
}

#[test]
fn a_sleep_or_a_loop_gives_the_rate() {
    for (name, rate) in [("nstat-sleep", 10_000.0), ("loop", 3000.0), ("sar", 2500.0)] {
        assert_eq!(diagnosed(&paste(name))["losses"][0]["per_second"], rate, "{name}");
    }
}

#[test]
fn a_remedy_is_one_that_can_work() {
    for (name, remedy) in [
        ("one-core", "a core of its own"),
        ("backlog-one-core", "a core of its own"),
        ("no-free-core", "moving a task would gain nothing"),
        ("stuck-queue", "no size of ring helps"),
        ("udp-starved", "it gets 0.2%"),
        ("gve-queues", "no more queues"),
        ("pruned", "memory.max"),
    ] {
        assert_has(diagnosed(&paste(name))["change"]["text"].as_str().unwrap(), remedy);
    }
    assert_eq!(diagnosed(&paste("top"))["causes"][0]["name"], "softirq_cpu");
    assert_eq!(diagnosed(&paste("dmesg-iommu"))["causes"][0]["name"], "iommu");
}

#[test]
fn nothing_is_lost_only_if_every_place_was_seen_and_no_line_is_in_doubt() {
    let healthy = include_str!("../fixtures/diagnose/ring.txt").replace("170400", "120400");
    let stack = "$ nstat -asz\n#kernel\nTcpInSegs 9000 0.0\nTcpExtListenDrops 0 0.0\nTcpExtTCPRcvQDrop 0 0.0\nUdpRcvbufErrors 0 0.0\n";
    assert_has(&diagnosed(&format!("{healthy}{stack}"))["unseen"].to_string(), "softnet_stat");
    let row = format!("00001000{}\n", " 00000000".repeat(12));
    let whole = format!("{healthy}{stack}$ cat /proc/net/softnet_stat\n{row}");
    assert_eq!(diagnosed(&whole)["verdict"], "nothing_lost");

    let doubtful =
        diagnosed(&format!("{whole}$ vendortool show\nPort 1 has discarded 4711 frames\n"));
    assert_eq!(doubtful["verdict"], "cannot_tell");
    assert_has(doubtful["may_tell_of_loss"]["example"].as_str().unwrap(), "4711");

    let grepped = diagnosed("$ ethtool -S eth0 | grep crc\n     rx_crc_errors: 0\n");
    assert_eq!(grepped["verdict"], "cannot_tell");
    assert_has(&grepped["unseen"].to_string(), "ethtool -S");
}

#[test]
fn a_counter_that_no_table_has_is_shown_by_its_name() {
    for name in ["port_rx_wqe_starved_drop", "q3_fifo_overflows", "RxNoDescMissed", "rx.nobuf"] {
        let result =
            diagnosed(&format!("NIC statistics:\n     rx_packets: 900000\n     {name}: 1234\n"));
        assert_eq!(result["losses"][0]["count"], 1234, "{name}");
    }
}

#[test]
fn an_effect_needs_no_link_rate_and_no_mtu() {
    let effect = &answer("diagnose {}", &paste("overruns"))["change"]["effect"];
    let [before, after] =
        ["before", "after"].map(|when| effect["loss_pct"][when].as_f64().unwrap());
    assert!(after < before, "{effect}");
}

#[test]
fn import_reads_them_too() {
    let imported = |text: &str| answer("import {}", text);
    assert_eq!(imported(&paste("equal-rows"))["settings"]["nic.queues"], 8);
    assert_eq!(imported(&paste("irq-names"))["settings"]["nic.irq_cores"], json!([0, 0, 0, 0]));
    assert_eq!(imported(&paste("iperf2"))["measured"]["throughput_gbps"], 6.2);
    assert_eq!(
        imported("node1: driver: mlx5_core\nnode1: version: 6.8.0\n")["settings"]["nic.driver"],
        "mlx5"
    );
}

#[test]
fn a_links_drops_that_the_backlog_explains_are_no_second_loss() {
    let scrape = |count| {
        format!(
            "node_network_receive_drop_total{{device=\"eth0\"}} {count}\n\
             node_network_receive_packets_total{{device=\"eth0\"}} {count}\n\
             node_softnet_dropped_total{{cpu=\"1\"}} {count}\n"
        )
    };
    let command = "$ for i in 1 2 3; do curl -s localhost:9100/metrics; sleep 2; done\n";
    let result = diagnosed(&(command.to_owned() + &[0, 200_000, 400_000].map(scrape).concat()));
    assert_eq!(result["causes"][0]["name"], "backlog");
    assert_eq!(result["losses"][0]["per_second"], 100_000.0);
}

#[test]
fn a_hosts_name_does_not_part_a_socket_from_its_next_line() {
    let socket = |drops| {
        format!(
            "db3: UNCONN 170496 0 0.0.0.0:9000 0.0.0.0:*\ndb3: skmem:(r211968,rb212992,t0,tb212992,f0,w0,o0,bl0,d{drops})\n"
        )
    };
    let result =
        diagnosed(&format!("$ ss -uamn; sleep 1; ss -uamn\n{}{}", socket(100), socket(9100)));
    assert_eq!(result["causes"][0]["name"], "udp_buffer");
}

#[test]
fn samples_that_perf_lost_are_no_packets() {
    let report = include_str!("../fixtures/import/perf-report.txt");
    let lossy = report.replace("Lost Samples: 0", "Lost Samples: 70");
    assert!(lossy != report && diagnosed(&lossy)["losses"] == json!([]));
}
