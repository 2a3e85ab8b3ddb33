//! No check, target or baseline passes a broken host.

use serde_json::Value;

use crate::site::{Site, assert_has, number, warns};

const GPU: &str = "hosts/gpu-400g --set run.warmup=10ms --set run.duration=20ms --no-range";
const CACHE: &str = "servers/kv-cache --no-range";
const FLOOD: &str = "host.toml --set traffic.pattern=poisson --set traffic.offered=190G --no-range";

/// A sweep's check and a plan's target must agree. Returns what the two print.
#[track_caller]
fn both(site: &Site, host: &str, expect: &str, code: i32) -> [String; 2] {
    let sweep = format!("sweep {host} --check '{expect}' --replace");
    let plan = format!("plan {host} --target '{expect}' --minimize host.power_idle_w=200");
    [sweep, plan].map(|line| Vec::from_iter(site.run(&line, code).out.split_whitespace()).join(" "))
}

#[test]
fn a_host_that_cannot_exist_meets_nothing_and_run_says_so_first() {
    let site = Site::new();
    both(&site, GPU, "throughput_gbps>=300", 0);
    for (change, cause) in [
        ("host.cores=4", "run on 16 cores"),
        ("kernel.version=6.12", "binds no devmem"),
        ("nic.rx_ring=16384 --set memory.size=4GiB", "maximum of 8192"),
    ] {
        let host = format!("{GPU} --set {change}");
        both(&site, &host, "throughput_gbps>=300", 1)
            .iter()
            .for_each(|text| assert_has(text, cause));
        assert!(site.run(&format!("run {host}"), 0).out.starts_with("This host cannot exist: "));
    }
    let patched = format!("{GPU} --set kernel.version=6.14 --set driver.patched=true");
    both(&site, &patched, "throughput_gbps>=300", 0);
}

#[test]
fn plan_and_explain_offer_only_hosts_that_can_exist() {
    let site = Site::new();
    let plan = site.json(
        &format!("plan {GPU} --target 'throughput_gbps>1' --minimize host.cores=4,8,16,32"),
        0,
    );
    assert_eq!(
        (&plan["settings"]["host.cores"], &plan["tried"][0]["status"]),
        (&16.into(), &"impossible".into())
    );
    let host = "hosts/icx-mlx5 --set host.cores=2 --set traffic.flows=2 --set run.warmup=2ms --set run.duration=3ms";
    for change in site.json(&format!("explain {host}"), 0)["changes"].as_array().unwrap() {
        let settings = &change["settings"];
        assert!(settings["nic.queues"].is_null(), "{settings}");
        assert!(settings["app.api"].is_null() || settings["kernel.version"] == "7.3", "{settings}");
    }
}

#[test]
fn a_host_that_loses_load_is_overloaded_and_has_no_latency() {
    let site = Site::new();
    for expect in ["latency.p99_us<1s", "cpu.total_pct<1000"] {
        both(&site, FLOOD, expect, 1).iter().for_each(|text| assert_has(text, "overloaded"));
    }
    let run = site.json(&format!("run {FLOOD} --out run"), 0);
    assert!(run["overloaded"] == true && run["settled"] == false && warns(&run, "overloaded"));
    assert_eq!(run["metrics"]["latency.p99_us"], Value::Null);
    let row = &site.rows("output/sweep-host")[0];
    assert_eq!((&*row["status"], &*row["latency.p99_us"]), ("overloaded", ""));
    site.run("compare run output/sweep-host", 0);
}

#[test]
fn a_queue_that_grows_slowly_is_overloaded_and_a_busy_server_is_not() {
    let site = Site::new();
    let run = |time: &str| site.json(&format!("run {CACHE} --set app.service_time={time}"), 0);
    let (busy, over) = (run("25us"), run("33us"));
    assert!(number(&busy["metrics"]["cpu.busiest_pct"]) > 80.0 && busy["overloaded"] == false);
    assert!(number(&over["metrics"]["delivered_pct"]) > 97.0 && over["overloaded"] == true);
    assert_ne!(over["bottleneck"], "offered_load");
}

#[test]
fn a_latency_is_not_met_by_silence_a_stall_or_the_packets_that_survive() {
    let site = Site::new();
    let stalls = "host.toml --no-range --set app.release_batch=100000 --set memory.size=16MiB";
    assert_eq!(site.json(&format!("run {stalls}"), 0)["metrics"]["latency.p50_us"], Value::Null);
    let silent = "host.toml --no-range --set link.rtt=100ms";
    let lossy = "host.toml --no-range --set link.loss_pct=3 --set traffic.flows=16";
    for host in [stalls, silent, lossy] {
        both(&site, host, "latency.p99_us<1s", 1);
    }
}

#[test]
fn a_target_must_hold_within_the_bounds_even_without_ranges() {
    let site = Site::new();
    let host = |bounds: &str| {
        format!("{GPU} --set app.hold=1ms --set memory.size=224MiB --uncertain app.hold={bounds}")
    };
    both(&site, &host("0ms..1ms"), "throughput_gbps>=300", 0);
    let printed = both(&site, &host("1ms..5ms"), "throughput_gbps>=300", 1);
    printed.iter().for_each(|text| assert_has(text, "with app.hold=5ms"));
}

#[test]
fn drops_must_stay_away_when_softirq_is_late() {
    let site = Site::new();
    let small = format!(
        "{GPU} --set nic.rx_ring=128 --set app.hold=2ms --set traffic.flows=16 --set run.warmup=30ms"
    );
    both(&site, &format!("{small} --set host.softirq_delay=0"), "drops.no_buffer==0", 0);
    for expect in ["drops.no_buffer==0", "retransmits<1 and throughput_gbps>1"] {
        both(&site, &small, expect, 1).iter().for_each(|text| assert_has(text, "290us late"));
    }
    both(&site, GPU, "drops.no_buffer==0", 0);
}

#[test]
fn strict_adds_the_likely_errors() {
    let site = Site::new();
    let mean = number(&site.json("run host.toml --no-range", 0)["metrics"]["throughput_gbps"]);
    let expect = |share: f64| format!("throughput_gbps>={}", share * mean);
    both(&site, "host.toml", &expect(0.95), 0);
    both(&site, "host.toml --strict", &expect(0.95), 1);
    both(&site, "host.toml --strict", &expect(0.6), 0);
}

#[test]
fn a_check_sees_both_of_two_bottlenecks() {
    let site = Site::new();
    let limits = site.json("run host.toml --no-range", 0)["bottlenecks"].clone();
    let second = limits[1].as_str().unwrap();
    both(&site, "host.toml --no-range", &format!("bottleneck != {second}"), 1);
    both(&site, "host.toml --no-range", &format!("bottleneck == {second}"), 0);
}

#[test]
fn a_baseline_holds_the_tail_and_the_cpu_of_a_server() {
    let site = Site::new();
    site.run(&format!("sweep {CACHE} --out before"), 0);
    let missed = |change: &str| {
        let result =
            site.json(&format!("sweep {CACHE} --set {change} --baseline before --replace"), 1);
        let checks =
            result["checks"].as_array().unwrap().iter().filter(|one| one["outcome"] == "missed");
        Vec::from_iter(
            checks.map(|one| one["name"].as_str().unwrap().split(' ').next().unwrap().to_owned()),
        )
    };
    assert_eq!(missed("link.rtt=200us"), ["latency.p99_us"]);
    assert_eq!(missed("app.service_time=4us"), ["cpu.per_request_us"]);
}

#[test]
fn a_baseline_shows_nothing_of_a_point_that_stalls_on_both_sides() {
    let site = Site::new();
    let sweep =
        "sweep host.toml --no-range --set memory.size=16MiB --vary app.release_batch=1,100000";
    site.run(&format!("{sweep} --out before"), 0);
    assert_has(
        &site.run(&format!("{sweep} --baseline before"), 1).out,
        "the baseline is stalled too",
    );
    site.run(&format!("{sweep} --baseline before --allow-inconclusive"), 0);
}

#[test]
fn a_baseline_holds_within_the_bounds() {
    let site = Site::new();
    let sweep = format!("sweep {GPU} --set app.hold=1ms --uncertain app.hold=1ms..3ms");
    site.run(&format!("{sweep} --out before"), 0);
    let less = format!("{sweep} --set memory.size=144MiB --baseline before");
    assert_has(&site.run(&less, 1).out, "with app.hold=3ms");
}
