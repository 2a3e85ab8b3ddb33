//! `rxsim diagnose`.

use serde_json::{Value, json};

use crate::site::{Site, assert_has, number};

const RING: &str = include_str!("../fixtures/diagnose/ring.txt");

fn counters_alone(paste: &str) -> Value {
    let site = Site::new();
    site.write("paste.txt", paste);
    site.json("diagnose paste.txt --no-simulation", 0)
}

fn first(paste: &str) -> Value {
    counters_alone(paste)["causes"][0]["name"].clone()
}

#[test]
fn it_says_where_why_what_to_try_and_what_it_cannot_tell() {
    let site = Site::new();
    site.write("paste.txt", RING);
    let screen = site.run("diagnose paste.txt", 0).out;
    for part in [
        "ring: rx_out_of_buffer rose by 50000 (5000 a second)",
        "Cause 1     The ring is too small",
        "  against",
        "ethtool -G eth0 rx 1024",
        "likely",
        "Cannot tell",
    ] {
        assert_has(&screen, part);
    }
    let effect = &site.json("diagnose paste.txt", 0)["change"]["effect"];
    let (drops, gbps) = (&effect["drops_per_second"], &effect["throughput_gbps"]);
    assert!(number(&drops["after"]) < number(&drops["before"]) / 2.0, "{effect}");
    assert!(
        (number(&gbps["range"][0])..=number(&gbps["range"][1])).contains(&number(&gbps["after"]))
    );
    assert!((15.0..24.0).contains(&number(&gbps["before"])), "{effect}");
}

#[test]
fn one_counter_has_another_cause_beside_other_evidence() {
    let core = |tasks_and_softirq: &str| {
        RING.replace("0.10    0.00   1.00  44.00  54.90", tasks_and_softirq)
    };
    assert_eq!(first(&core("0.10 0.00 1.00 98.00 0.90")), "softirq_cpu");
    assert_eq!(first(&core("50.00 0.00 1.00 48.00 1.00")), "shared_cpu");
    let (before, after) = RING.rsplit_once("rx_buff_alloc_err: 0").unwrap();
    assert_eq!(first(&format!("{before}rx_buff_alloc_err: 900{after}")), "memory");

    let unsure = counters_alone(RING.split("$ mpstat").next().unwrap());
    assert_eq!(unsure["cannot_tell"]["command"], "mpstat -P ALL 10 1");
    assert_eq!(unsure["causes"][1]["name"], "softirq_cpu");
}

#[test]
fn old_losses_do_not_hide_new_ones_and_ask_for_a_second_snapshot() {
    let old = "rx_packets: 9000000\nrx_out_of_buffer: 700000\n";
    let alone = counters_alone(old);
    assert_eq!(
        (&alone["losses"][0]["since_reset"], &alone["losses"][0]["per_second"]),
        (&json!(true), &json!(null))
    );
    assert_has(alone["cannot_tell"]["command"].as_str().unwrap(), "; sleep 10; ethtool -S");
    assert_eq!(
        first(&format!("{old}{}", include_str!("../fixtures/import/softnet.txt"))),
        "backlog"
    );
}

#[test]
fn duplicates_that_an_empty_socket_drops_do_not_blame_its_reader() {
    let before = include_str!("../fixtures/import/ss.txt");
    let after = before.replace("d17", "d57").replace("minrtt:0.25", "minrtt:0.25 rcv_ooopack:900");
    let paste = format!("1800000000\n{before}1800000002\n{after}");
    assert_eq!(first(&paste), "slow_reader");
    assert_eq!(first(&paste.replace("ESTAB 3000000", "ESTAB 0")), "path_loss");
}

#[test]
fn shares_are_of_all_that_arrived_and_pauses_are_not_advised_twice() {
    let paste = "rx_packets: 100\nrx_out_of_buffer: 100\nrx_discards_phy: 800\n";
    let result = counters_alone(paste);
    let shares = [0, 1].map(|at| number(&result["losses"][at]["share_pct"]).round());
    assert_eq!(shares, [80.0, 10.0]);
    assert_eq!(result["change"]["commands"], json!(["ethtool -A $DEV rx on tx on"]));
    let pausing = counters_alone(&format!("{paste}tx_pause_ctrl_phy: 5\n"));
    assert_has(pausing["change"]["text"].as_str().unwrap(), "the switch honours");
}

#[test]
fn a_cause_outside_the_model_is_called_so_and_gets_no_prediction() {
    let site = Site::new();
    site.write("before", "bw_in_allowance_exceeded: 5\n");
    site.write("after", "bw_in_allowance_exceeded: 905\n");
    let result = site.json("diagnose before after --interval 3s", 0);
    assert_eq!(result["losses"][0]["per_second"], 300.0);
    assert_eq!(
        (&result["causes"][0]["name"], &result["causes"][0]["in_model"]),
        (&json!("allowance"), &json!(false))
    );
    assert_has(result["change"]["not_predicted"].as_str().unwrap(), "outside the model");
}

#[test]
fn a_healthy_host_gets_no_cause_and_bad_input_an_error() {
    let healthy = counters_alone(&RING.replace("170400", "120400"));
    assert_eq!(
        (&healthy["losses"], &healthy["causes"], &healthy["change"]),
        (&json!([]), &json!([]), &json!(null))
    );
    let site = Site::new();
    site.write("prose.txt", "It drops packets.\n");
    site.refuses("diagnose prose.txt", "known format");
    site.write("paste.txt", RING);
    site.refuses("diagnose paste.txt --set nic.rx_rnig=5", "nic.rx_ring");
}

#[test]
fn a_long_path_is_limited_by_its_window_and_fits_no_costs() {
    let site = Site::new();
    site.write("long.json", include_str!("../fixtures/faults/iperf3-long-path.json"));
    site.run("import long.json --out long.toml", 0);
    // The file does not give the ring, so the range must reach what the largest one gives.
    let unknown = site.json("run long.toml", 0);
    assert!(number(&unknown["range"]["throughput_gbps"][1]) > 0.5, "{}", unknown["range"]);
    let run = site.json("run long.toml --no-range --set nic.rx_ring=8128", 0);
    assert_eq!(run["bottleneck"], "tcp_window");
    assert!((0.5..0.7).contains(&number(&run["metrics"]["throughput_gbps"])));
    site.refuses("calibrate long.toml long.json", "the receiver was not the limit");
    let diagnosis = site.json("diagnose long.json", 0);
    assert_eq!(diagnosis["causes"][0]["name"], "tcp_window");
    assert!(
        number(&diagnosis["change"]["effect"]["throughput_gbps"]["after"]) > 1.0,
        "{diagnosis}"
    );

    let failed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/faults/failed-run");
    site.refuses(&format!("calibrate hosts/spr-idpf '{failed}'"), "Connection refused");
}
