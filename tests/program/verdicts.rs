//! What a run says limits it, whether it has settled, and what became of its traffic.

use serde_json::json;

use crate::site::{Site, assert_has, number, warns};

#[test]
fn memory_is_named_where_a_full_core_only_searches_for_it() {
    let line = "run talk/devmem-2cpu-swgro --set app.hold=2ms --set memory.size=38MiB --no-range";
    let result = Site::new().json(&format!("{line} --set run.duration=100ms"), 0);
    assert!(number(&result["metrics"]["cpu.busiest_pct"]) > 85.0, "{}", result["metrics"]);
    assert_eq!(result["bottleneck"], "memory", "{}", result["reason"]);
    assert!(number(&result["reliefs"]["memory"]) > number(&result["metrics"]["throughput_gbps"]));
}

#[test]
fn two_that_limit_together_are_both_named() {
    let line = "run bench/unlimited --set run.duration=50ms --no-range --set link.rate=100Gbps";
    let result = Site::new().json(
        &format!(
            "{line} --set host.pcie_rate=400Gbps --set link.rtt=230us --set sender.send_buffer=4MiB"
        ),
        0,
    );
    let mut both = result["bottlenecks"].as_array().unwrap().clone();
    both.sort_by_key(ToString::to_string);
    assert_eq!(both, [json!("link"), json!("tcp_window")], "{}", result["reason"]);
}

#[test]
fn a_run_lasts_until_it_has_settled_unless_its_length_is_given() {
    let site = Site::new();
    let bursts =
        "run hosts/spr-idpf --set traffic.pattern=bursts --set traffic.offered=10M --no-range";
    let long = site.json(bursts, 0);
    assert!((number(&long["metrics"]["throughput_gbps"]) / 0.01 - 1.0).abs() < 0.01);
    assert_eq!(
        (&long["settled"], &long["metrics"]["delivered_pct"]),
        (&json!(true), &json!(100.0))
    );
    let given = site.json(&format!("{bursts} --set run.duration=1s"), 0);
    assert_eq!(given["window"], json!({"warmup_s": 0.2, "duration_s": 1.0}));
    assert!(given["settled"] == false && warns(&given, "unsettled"));

    let growing = "run hosts/spr-idpf --set link.rtt=200us --set run.warmup=0 --set run.duration=1ms --no-range";
    assert!(warns(&site.json(growing, 0), "unsettled"));
    let grown = site.json(&format!("{growing} --set run.extensions=6"), 0);
    assert!(grown["settled"] == true && number(&grown["window"]["warmup_s"]) > 0.0);
}

#[test]
fn traffic_that_never_arrives_shows_and_can_be_checked() {
    let site = Site::new();
    let over = "host.toml --set traffic.pattern=paced --set link.rate=10G --set traffic.offered=40G --set run.warmup=20ms";
    let result = site.json(&format!("run {over}"), 0);
    assert_eq!(result["bottleneck"], "link");
    assert!((23.0..26.0).contains(&number(&result["metrics"]["delivered_pct"])));
    assert_has(result["latency_note"].as_str().unwrap(), "does not arrive");
    site.run(&format!("sweep {over} --check 'delivered_pct >= 99'"), 1);
    site.run(&format!("sweep {over} --check 'flows.slowest_gbps > 9 and cpu.busiest_pct < 50'"), 1);
}

#[test]
fn explain_finds_what_works_only_together() {
    let site = Site::new();
    site.write("plain.toml", "extends = 'hosts/icx-mlx5'\nnic = { driver = 'bnxt', gro = 'sw', header_split = false }\nrun = { warmup = '20ms', duration = '10ms', replications = 3 }");
    let result = site.json("explain plain.toml", 0);
    let both = json!({"nic.gro": "hw", "nic.header_split": true});
    let found = result["changes"].as_array().unwrap().iter().find(|one| one["settings"] == both);
    assert_eq!(found.unwrap()["verdict"], "gain");
}
