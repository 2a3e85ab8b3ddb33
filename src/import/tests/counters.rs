//! Totals, differences and rates of counters.

use serde_json::json;

use super::{assert_warns, fixture, read};

fn packets(count: u64) -> String {
    format!("NIC statistics:\n  rx_packets: {count}\n")
}

#[test]
fn two_snapshots_give_rates() {
    let result = read(fixture("ethtool-counters"));
    assert_eq!(
        result["measured"],
        json!({"wire_packets": 225_150.0, "drops.no_buffer": 100.0, "payload_pool.alloc_fast": 200e3,
            "payload_pool.alloc_slow": 0.0, "payload_pool.recycle_ring": 175e3,
            "payload_pool.recycle_ring_full": 25.0, "napi.polls": 7500.0, "drops.port": 50.0})
    );
    assert_eq!(result["deltas"][0]["totals"]["rx_packets"], 900_000);
    assert_warns(&result, "rx_discards_phy rose by 200");
    assert_warns(&result, "only with link.pause_frames=false");
}

#[test]
fn queues_are_summed_only_where_there_is_no_total() {
    for form in [
        "rxQ_bytes",
        "rx_queue_Q_bytes",
        "rx_bytes[Q]",
        "[Q]: rx_ucast_bytes",
        "qQ_rx_bytes",
        "queue_Q_rx_bytes",
        "rx-Q.bytes",
    ] {
        let [first, second] = ["0", "11"].map(|queue| form.replace('Q', queue));
        let parts = format!(
            "NIC statistics:\n{first}: 30\n{second}: 12\nrx_64_bytes: 5\nrx_bytes.nic: 9\n"
        );
        let snapshot = &read(&parts)["counters"][0];
        assert_eq!(snapshot["totals"], json!({"rx_bytes": 42}), "{form}");
        assert_eq!(snapshot["queues"]["11"]["rx_bytes"], 12);
        assert_eq!(
            read(parts + "rx_bytes: 50\n")["counters"][0]["totals"],
            json!({"rx_bytes": 50})
        );
    }
}

#[test]
fn the_interval_comes_from_whatever_gives_it() {
    let (first, second) = (packets(100), packets(700));
    let stamps = [
        ("1800000000", "1800000003"),
        ("Sat Feb 28 23:59:59 UTC 2026", "Sun Mar  1 00:00:02 UTC 2026"),
        ("Sun 01 Mar 2026 12:59:58 PM CET", "Sun 01 Mar 2026 01:00:01 PM CET"),
        ("2026-12-31T23:59:58+01:00", "2027-01-01T00:00:01+01:00"),
    ];
    let mut texts = vec![
        format!("$ ethtool -S e1; sleep 3; ethtool -S e1\n{first}{second}"),
        format!("{first}3.000000000 seconds time elapsed\n{second}"),
    ];
    for (start, end) in stamps {
        texts.push(format!("{start}\n{first}{end}\n{second}"));
        texts.push(format!("{first}{start}\n{second}{end}\n"));
    }
    for text in texts {
        assert_eq!(read(&text)["measured"], json!({"wire_packets": 200.0}), "{text}");
    }
    let with_run = read(format!("{first}{}{second}", fixture("iperf3-json")));
    assert_eq!(with_run["measured"]["wire_packets"], 75.0);
    assert_warns(&with_run, "8.00 s of iperf3");
}

#[test]
fn a_count_is_never_passed_off_as_a_rate() {
    assert_eq!(read(packets(100))["measured"], json!({}));
    let result = read(packets(100) + &packets(700));
    assert_eq!(result["measured"], json!({}));
    assert_eq!(result["deltas"][0]["totals"]["rx_packets"], 600);
    assert_warns(&result, "--interval");
}

#[test]
fn unrelated_snapshots_are_not_subtracted() {
    let falling = read(packets(700) + &packets(100));
    assert_warns(&falling, "falls from 700 to 100");
    let two_devices =
        read(format!("$ ethtool -S e1\n{}$ ethtool -S e2\n{}", packets(1), packets(2)));
    let table = read("rx_pp_alloc_fast 10 30\nrx_pp_alloc_waive 0 4\n");
    assert_eq!(table["counters"][1]["totals"], json!({"alloc_fast": 30, "alloc_waive": 4}));
    assert_warns(&table, "NUMA");
    let two_drivers = read(packets(1) + "rx_a: 1\n" + &packets(2) + "rx_b: 1\n");
    assert_warns(&two_drivers, "different counters");
    for result in [falling, two_devices, table, two_drivers] {
        assert_eq!(result.get("deltas"), None);
        assert_eq!(result["counters"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_queue_that_one_snapshot_lacks_does_not_count() {
    let result = read("rx0_packets: 10\nrx0_packets: 15\nrx1_packets: 900\n");
    assert_eq!(result["deltas"][0]["totals"], json!({"rx_packets": 5}));
}

#[test]
fn aggregates_are_not_wire_packets() {
    let text = format!("rx-gro-hw: on\n1800000000\n{}1800000001\n{}", packets(1), packets(9));
    assert_eq!(read(text)["measured"], json!({}));
}

#[test]
fn an_unused_pool_has_no_recycling_rate() {
    let text = |fast| {
        format!(
            "rx_pp_alloc_fast: {fast}\nrx_pp_alloc_slow: 0\nrx_pp_alloc_slow_ho: 0\n\
             rx_pp_alloc_refill: 0\nrx_pp_recycle_cached: 0\nrx_pp_recycle_ring: 0\n"
        )
    };
    assert_eq!(read(text(0))["counters"][0].get("recycled_pct"), None);
    assert_eq!(read(text(8))["counters"][0]["recycled_pct"], 0.0);
}

#[test]
fn page_pools_are_summed_by_role() {
    let text = fixture("ynl");
    let result = read(text);
    assert_eq!(result["settings"], json!({"nic.queues": 2, "app.api": "devmem"}));
    assert_eq!(
        result["measured"],
        json!({"payload_pool.alloc_fast": 5000.0, "payload_pool.recycle_ring": 4000.0,
            "payload_pool.alloc_waive": 0.0,
            "header_pool.alloc_fast": 400.0, "header_pool.recycle_ring": 200.0})
    );
    assert_eq!(read(text.replace('\'', "\"")), result);
    let without_roles = read(&text[text.find("1800000100").unwrap()..]);
    assert_eq!(without_roles["measured"], json!({}));
    assert_warns(&without_roles, "page-pool-get");
}

#[test]
fn a_dump_that_is_cut_off_gives_no_queue_count() {
    let result =
        read("[{'id': 3, 'inflight': 64, 'io-uring': {}, 'napi-id': 9},\n {'id': 4, 'infl");
    assert_eq!(result["settings"], json!({"app.api": "zcrx"}));
    let result = read("[{'info': {'id': 3}, 'alloc-fast': 120, 'alloc-slow': 34");
    assert_eq!(result["counters"][0]["totals"], json!({"alloc_fast": 120}));
    assert_warns(&result, "pool 3 are incomplete");
}
