//! Where each driver counts a lost packet, and the ways of giving two snapshots.

use serde_json::{Value, json};

use super::{assert_warns, fixture, read};
use crate::import::drivers::{BUILT_IN, COMMON, Driver, Model};

/// The signs that rose, with their rates.
fn risen(result: &Value) -> Vec<(String, f64)> {
    let signs = result["signs"].as_array().unwrap().iter().filter(|one| one["count"] != 0);
    signs
        .map(|one| (one["sign"].as_str().unwrap().to_owned(), one["per_second"].as_f64().unwrap()))
        .collect()
}

fn snapshots(driver: &str, counters: &[&str]) -> String {
    let rows =
        |value: u64| counters.iter().map(|name| format!("  {name}: {value}\n")).collect::<String>();
    let [before, after] = [rows(7), rows(107)];
    format!(
        "driver: {driver}\n$ ethtool -S e0; sleep 10; ethtool -S e0\nNIC statistics:\n{before}NIC statistics:\n{after}"
    )
}

#[test]
fn each_drivers_counters_have_their_place() {
    for (driver, counters, sign, rate) in [
        ("mlx5_core", "rx_out_of_buffer", "ring", 10.0),
        ("mlx5_core", "rx_discards_phy,rx_prio0_discards", "port", 10.0),
        ("mlx5_core", "rx0_buff_alloc_err,rx11_buff_alloc_err", "alloc_failed", 20.0),
        ("bnxt_en", "[0]: rx_discards,[1]: rx_discards", "ring", 20.0),
        ("bnxt_en", "[0]: rx_discards,rx_total_ring_discards", "ring", 10.0),
        ("bnxt_en", "rx_stat_discard", "port", 10.0),
        ("ice", "rx_dropped", "ring", 10.0),
        ("ice", "rx_dropped.nic", "port", 10.0),
        ("i40e", "rx_missed_errors", "ring", 10.0),
        ("i40e", "port.rx_discards", "port", 10.0),
        ("ixgbe", "rx_no_dma_resources", "ring", 10.0),
        ("ixgbe", "rx_missed_errors", "port", 10.0),
        ("igb", "rx_queue_0_drops", "ring", 10.0),
        ("gve", "rx_queue_drop_cnt[0],rx_no_buffers_posted[0]", "ring", 10.0),
        ("gve", "rx_skb_alloc_fail", "no_buffer", 10.0),
        ("ena", "pps_allowance_exceeded", "allowance", 10.0),
        ("virtio_net", "rx_queue_0_drops", "unplaced", 10.0),
        ("fbnic", "rde_0_pkt_bdq_drop", "ring", 10.0),
        ("tg3", "rx_missed_errors", "nic", 10.0),
        ("tg3", "rx_out_of_buffer,rx_overruns", "ring", 10.0),
    ] {
        let result = read(snapshots(driver, &Vec::from_iter(counters.split(','))));
        assert_eq!(risen(&result), [(sign.to_owned(), rate)], "{driver} {counters}");
    }
    let backed_up = read(snapshots("igb", &["rx_no_buffer_count", "rx_missed_errors"]));
    assert_eq!(backed_up["measured"], json!({ "drops.no_buffer": 10.0 }));
}

#[test]
fn the_built_in_tables_agree_with_each_other() {
    for driver in BUILT_IN.iter() {
        let is_own = |module: &String| Driver::of_module(module).unwrap().name == driver.name;
        assert!(driver.modules.iter().all(is_own), "{}", driver.name);
        // A container's veth passes on a NIC's traffic, so no recording is taken for the pair.
        let is_found = !driver.modules.is_empty() || driver.name == "veth";
        assert!(driver.model == Model::None || is_found, "{}", driver.name);
        assert!(
            driver.totals.keys().all(|total| COMMON.totals.contains_key(total)),
            "{}",
            driver.name
        );
    }
}

#[test]
fn ip_links_columns_count_once_and_by_the_driver() {
    let link = |dropped, missed| {
        format!("2: e0: <UP> mtu 1500\nRX: bytes packets dropped missed\n9 9 {dropped} {missed}\n")
    };
    let twice = |dropped, missed| {
        format!("$ ip -s link; sleep 10; ip -s link\n{}{}", link(0, 0), link(dropped, missed))
    };
    assert_eq!(risen(&read(format!("driver: idpf\n{}", twice(50, 0)))), [("ring".to_owned(), 5.0)]);
    assert_eq!(risen(&read(twice(50, 0))), [("unplaced".to_owned(), 5.0)]);
    let both = read(snapshots("mlx5_core", &["rx_out_of_buffer"]) + &twice(0, 101));
    assert_eq!(both["measured"]["drops.no_buffer"], 10.0);
}

#[test]
fn a_diff_in_any_style_gives_what_its_two_files_give() {
    let command = "$ ethtool -S e0 > a\n$ sleep 10\n$ ethtool -S e0 > b\n$ diff a b\n";
    let normal = "2,3c2,3\n<   rx_packets: 100\n<   [0]: rx_discards: 5\n---\n>   rx_packets: 900\n>   [0]: rx_discards: 55\n\
        9c9\n<   rx_stat_discard: 0\n---\n>   rx_stat_discard: 30\n";
    let unified = "@@ -1,4 +1,4 @@\n NIC statistics:\n-  rx_packets: 100\n-  [0]: rx_discards: 5\n+  rx_packets: 900\n\
        +  [0]: rx_discards: 55\n   rx_fcs_err_frames: 4\n@@ -9 +9 @@\n-  rx_stat_discard: 0\n+  rx_stat_discard: 30\n";
    let beside = "rx_packets: 100\t|\trx_packets: 900\n[0]: rx_discards: 5 | [0]: rx_discards: 55\n\
        rx_fcs_err_frames: 4  rx_fcs_err_frames: 4\nrx_stat_discard: 0 | rx_stat_discard: 30\n";
    let expected = [("ring".to_owned(), 5.0), ("port".to_owned(), 3.0)];
    for diff in [normal, unified, beside] {
        let paste = format!("{command}{diff}Any ideas?\n");
        let quoted: String = paste.lines().map(|line| format!("> {line}\r\n")).collect();
        for text in [&paste, &quoted, &paste.replace('<', "&lt;").replace('\n', "\n\n")] {
            assert_eq!(risen(&read(text)), expected, "{text}");
        }
    }
    let dated = format!(
        "--- a\t2026-03-01 10:00:00.0 +0100\n+++ b\t2026-03-01 10:00:10.0 +0100\n{unified}"
    );
    assert_eq!(risen(&read(dated)), expected);
    assert_warns(
        &read("1c1\n< rx_out_of_buffer: 9\n---\n> rx_out_of_buffer: 2\n"),
        "falls from 9 to 2",
    );
}

#[test]
fn a_counter_that_is_damaged_or_alone_is_named() {
    let whole = snapshots("mlx5_core", &["rx_packets", "rx_bytes", "rx_out_of_buffer"]);
    assert_warns(&read(whole.replace("buffer: 107", "buffer:")), "rx_out_of_buffer has no value");
    assert_warns(&read(whole.replace("buffer: 107", "buffer: l07")), "cannot read `l07`");
    assert_warns(
        &read(whole.replace("  rx_out_of_buffer: 7\n", "")),
        "in only one of the snapshots",
    );
}

#[test]
fn softnet_wraps_at_32_bits_and_has_had_several_widths() {
    let expected = [("backlog".to_owned(), 1000.0), ("time_squeeze".to_owned(), 10.0)];
    let result = read(fixture("softnet"));
    assert_eq!(risen(&result), expected);
    assert_eq!(result["deltas"][0]["values"]["processed[0]"], 32);
    assert_eq!(result["deltas"][0]["values"]["processed[2]"], 400);
    let old: Vec<&str> =
        fixture("softnet").lines().map(|line| line.get(..98).unwrap_or(line)).collect();
    assert_eq!(risen(&read([&old[..3], &["later"], &old[3..]].concat().join("\n"))), expected);
    assert_warns(&read(fixture("softnet").replace("00000384", "0000384")), "damaged");
}

#[test]
fn nstat_counts_from_boot_or_from_its_last_call() {
    let sockets = |text: &str| read(text)["measured"]["drops.socket"].clone();
    assert_eq!(sockets(fixture("nstat")), 110.0);
    assert_eq!(sockets(&fixture("nstat").replace(" -a", "")), 112.0);
    let json = "1800000000\n{\"kernel\":{\"TcpInSegs\":5}}\n1800000002\n{\"kernel\":{\"TcpInSegs\":9,\"TcpExtTCPRcvQDrop\":8}}\n";
    assert_eq!(sockets(json), 4.0);
}
