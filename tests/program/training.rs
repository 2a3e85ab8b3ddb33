//! A host with several NICs and a collective, from a run to the bill.

use crate::site::{Site, assert_has, number};

const SMALL: &str = "training --no-range --set nic.count=2 --set traffic.message_size=1MiB \
    --set run.steps=10 --set run.replications=2";

#[test]
fn a_run_gives_the_step_the_burst_and_each_nic() {
    let site = Site::new();
    let screen = site.run(&format!("run {SMALL} --details"), 0).out;
    ["Step ", "Burst ", "NIC"].iter().for_each(|part| assert_has(&screen, part));
    let run = site.json(&format!("run {SMALL}"), 0);
    let nics = run["nics"].as_array().unwrap();
    assert_eq!(Vec::from_iter(nics.iter().map(|nic| number(&nic["numa_node"]))), [0.0, 1.0]);
    let sum: f64 = nics.iter().map(|nic| number(&nic["throughput_gbps"])).sum();
    assert!((sum / number(&run["metrics"]["throughput_gbps"]) - 1.0).abs() < 0.05);
}

#[test]
fn a_stalled_collective_has_no_step_time_and_meets_no_target() {
    let (site, short) = (Site::new(), format!("{SMALL} --set memory.size=6MiB"));
    assert!(site.json(&format!("run {short}"), 0)["metrics"]["step.p99_us"].is_null());
    site.run(&format!("sweep {short} --check 'step.p99_us < 1e9'"), 1);
}

#[test]
fn the_bill_meets_the_target_and_a_core_less_does_not() {
    let (site, target) = (Site::new(), "'step.p99_us <= 500'");
    let line =
        format!("plan {SMALL} --target {target} --minimize nic.cores --minimize memory.size");
    let plan = site.json(&line, 0);
    let (cores, bill) = (number(&plan["settings"]["nic.cores"]), &plan["bill"]);
    assert!(bill["nodes"].as_array().unwrap().iter().all(|node| number(&node["cores"]) == cores));
    assert_eq!(bill["memory_per_nic_bytes"], plan["settings"]["memory.size"]);
    assert_has(&plan["commands"].to_string(), "$DEVS");
    let check = |cores: f64, code| {
        let memory = &plan["settings"]["memory.size"];
        let host = format!("{SMALL} --set nic.cores={cores} --set memory.size={memory}");
        site.run(&format!("sweep {host} --check {target} --replace"), code);
    };
    check(cores, 0);
    check(cores - 1.0, 1);
}

#[test]
fn a_step_time_of_other_traffic_is_refused() {
    let line = "plan host.toml --target 'step.p99_us < 500' --minimize memory.size";
    Site::new().refuses(line, "collective");
}

#[test]
fn skipping_hopeless_candidates_changes_no_answer_and_threads_change_nothing() {
    let site = Site::new();
    let host = format!("{SMALL} --set nic.count=1 --set host.softirq_delay=0");
    let axes = ["nic.cores=2,4,8", "nic.rx_ring=128,256,512", "memory.size=8MiB,24MiB,64MiB"];
    let each = |option| axes.map(|axis| format!("--{option} {axis}")).join(" ");
    let line = format!("plan {host} --target 'step.p99_us <= 375' {}", each("minimize"));
    let plan = site.json(&format!("{line} --jobs 1"), 0);
    assert_eq!(plan, site.json(&format!("{line} --jobs 5"), 0));
    let swept = site.json(&format!("sweep {host} --metric step.p99_us {}", each("vary")), 0);
    let points = swept["points"].as_array().unwrap();
    let meets = |point: &serde_json::Value| {
        point["status"] == "ok" && number(&point["metrics"]["step.p99_us"]) <= 375.0
    };
    let first = points.iter().position(meets).unwrap();
    assert_eq!(plan["settings"], points[first]["settings"]);
    let slowest =
        plan["tried"].as_array().unwrap().iter().filter(|it| it["settings"]["nic.cores"] == 2);
    assert!(first >= 9 && slowest.count() < 5, "{first}");
}

#[test]
fn an_error_that_cores_and_queues_together_make_up_for_is_planned_for() {
    let host = SMALL.replace("--no-range", "--set nic.count=1").replace("--set nic.count=2", "");
    let keys = "--minimize nic.cores=4,6,8 --minimize nic.queues=4,6,8";
    let plan = Site::new().json(&format!("plan {host} --target 'step.p99_us <= 440' {keys}"), 0);
    assert_eq!(plan["holds_across_ranges"], true, "{}", plan["missed_with"]);
    assert!(number(&plan["settings"]["nic.queues"]) > 4.0, "{}", plan["settings"]);
}
