//! Hosts with two states, and more of something that gives less.

use crate::site::{Site, assert_has, number, warns};

/// Pages overflow the pool's ring into gen_pool, in some replications and not in others.
const TRAPPED: &str = "talk/devmem-2cpu-hwgro --no-range --set app.hold=1ms";
/// It runs at the link's rate, with no page to spare for a reader that pauses.
const BRITTLE: &str = "bench/unlimited --no-range --set link.rate=50Gbps --set nic.rx_ring=512 \
    --set run.warmup=20ms --set run.duration=20ms --set run.jolt=2ms";

#[test]
fn a_run_names_both_states_the_loop_and_a_change_that_leaves_one() {
    let site = Site::new();
    let run = site.json(&format!("run {TRAPPED}"), 0);
    let trap = &run["trap"];
    assert!(warns(&run, "trapped") && trap["kind"] == "provider", "{trap}");
    assert!(number(&trap["healthy_gbps"]) > 110.0 && number(&trap["slow_gbps"]) < 70.0, "{trap}");
    assert_has(trap["loop"].as_str().unwrap(), "overflow the pool's ring");
    let remedy = trap["remedy"]["settings"][0].as_str().unwrap();
    let cured = site.json(&format!("run {TRAPPED} --set {remedy}"), 0);
    assert!(cured["trap"].is_null() && number(&cured["metrics"]["throughput_gbps"]) > 110.0);
}

#[test]
fn a_host_that_only_a_jolt_stalls_is_marked_missed_and_never_planned() {
    let site = Site::new();
    let (sizes, target) = ("memory.size=2MiB,64MiB", "throughput_gbps>=45");
    let calm = format!("sweep {BRITTLE} --set run.jolt=off --vary {sizes} --check '{target}'");
    site.run(&calm, 0);
    let jolted = format!("sweep {BRITTLE} --vary {sizes} --check '{target}' --out jolted");
    assert_has(&site.run(&jolted, 1).out, "memory.size=2MiB: trapped: it runs at");
    let statuses = Vec::from_iter(site.rows("jolted").iter().map(|row| row["status"].clone()));
    assert_eq!(statuses, ["trapped", "ok"]);
    let plan = site.json(&format!("plan {BRITTLE} --target '{target}' --minimize {sizes}"), 0);
    assert_eq!(plan["settings"]["memory.size"], 64 << 20);
}

#[test]
fn an_mtu_just_past_a_page_is_explained_by_run_compare_and_sweep() {
    let site = Site::new();
    for driver in ["idpf", "fbnic"] {
        let host = format!("host.toml --no-range --set nic.driver={driver}");
        let run = |mtu| site.json(&format!("run {host} --set link.mtu={mtu}"), 0);
        assert!(warns(&run(4200), "buffer_wasted") && !warns(&run(4148), "buffer_wasted"));
        let compared = site.json(&format!("compare {host} --with link.mtu=4200"), 0);
        assert_has(compared["sides"][1]["why_slower"].as_str().unwrap(), "as many frags");
        assert!(compared["sides"][0]["why_slower"].is_null());
        let swept = site.json(&format!("sweep {host} --vary link.mtu=4200,4148,4096 --replace"), 0);
        let [reversal] = swept["reversals"].as_array().unwrap().as_slice() else {
            panic!("{}", swept["reversals"])
        };
        assert_has(reversal.as_str().unwrap(), "link.mtu=4200 has");
        assert_has(reversal.as_str().unwrap(), "with 4148, since the same bytes come in 2.0 times");
    }
}

/// `host` is a scenario's name and then its settings.
fn why_slower(host: &str, change: &str) -> Option<String> {
    let (name, settings) = host.split_once(' ').unwrap();
    let all =
        format!("run.warmup=50ms run.duration=50ms run.replications=3 nic.queues=1 {settings}");
    let sets = String::from_iter(all.split_whitespace().map(|one| format!(" --set {one}")));
    let line = format!("compare {name} --no-range{sets} --with {change}");
    let compared = Site::new().json(&line, 0);
    let new = &compared["points"][0]["metrics"]["throughput_gbps"][1];
    assert!(number(&new["change_pct"]) < -10.0, "{change}: {new}");
    compared["sides"][1]["why_slower"].as_str().map(str::to_owned)
}

#[test]
fn a_receive_buffer_that_stops_growing_is_a_reason_and_a_slow_reader_is_not_taken_for_it() {
    let host = "hosts/spr-idpf host.clock=2251MHz link.rate=200Gbps link.mtu=4065 link.rtt=20us nic.gro=hw \
        nic.rx_usecs=50us app.api=copy app.placement=separate app.read_size=16KiB kernel.version=7.3 \
        nic.rx_ring=4096 kernel.tcp_rmem_max=64MiB";
    assert_has(&why_slower(host, "link.mtu=4148").unwrap(), "receive buffer stays at");
    let slow = why_slower(host, "app.work_per_byte=4").unwrap_or_default();
    assert!(!slow.contains("receive buffer"), "{slow}");
}

#[test]
fn a_small_receive_buffer_is_a_reason_though_another_flow_keeps_its_core_busy() {
    let host = "hosts/skx-mlx5 host.clock=2454MHz link.rate=100Gbps link.mtu=9000 link.rtt=100us \
        nic.queues=2 nic.rx_ring=1024 nic.gro=sw nic.steering=round-robin traffic.flows=2 \
        app.api=zcrx app.placement=separate app.read_size=16KiB app.work_per_byte=0 app.hold=300us \
        app.release_batch=1 kernel.version=7.3 kernel.tcp_rmem_max=16MiB sender.send_buffer=16MiB \
        memory.size=121078KiB run.warmup=100ms run.duration=150ms run.replications=4";
    assert_has(&why_slower(host, "link.rate=200Gbps").unwrap(), "receive buffer stays at");
}

#[test]
fn a_provider_that_already_takes_most_cycles_is_a_reason_when_it_gets_dearer() {
    let host = "hosts/skx-mlx5 host.clock=3668MHz link.rate=200Gbps link.mtu=9000 link.rtt=200us \
        driver.patched=true nic.queues=4 nic.rx_ring=1024 nic.gro=hw nic.steering=round-robin \
        traffic.flows=8 app.api=devmem app.placement=separate app.read_size=1MiB app.hold=100us \
        app.release_batch=64 kernel.version=6.14 sender.send_buffer=16MiB memory.size=183MiB \
        run.warmup=100ms run.duration=150ms run.replications=4";
    assert_has(&why_slower(host, "nic.rx_ring=2048").unwrap(), "times as many cycles for a page");
}

#[test]
fn connections_that_fall_into_step_are_a_reason_and_a_longer_path_is_not_taken_for_it() {
    let host = "hosts/spr-idpf host.clock=2830MHz link.rtt=200us nic.rx_usecs=51us traffic.flows=4 app.api=copy \
        app.placement=separate traffic.pattern=requests traffic.requests_per_s=20000 app.workers=1 \
        app.service_time=2us";
    assert_has(&why_slower(host, "nic.rx_usecs=50us").unwrap(), "fall into step");
    for change in ["link.rtt=400us", "link.jitter=1ms"] {
        assert_eq!(why_slower(host, change), None, "{change}");
    }
}

#[test]
fn with_adaptive_moderation_cpu_follows_the_load_and_not_the_memory() {
    let site = Site::new();
    let cpu = |question: &str| {
        let host = "hosts/gpu-400g --no-range --set run.warmup=30ms --set run.duration=60ms \
            --set run.replications=2 --metric cpu.total_pct --replace";
        let points = site.json(&format!("sweep {host} {question}"), 0)["points"].take();
        let points = points.as_array().unwrap().iter();
        Vec::from_iter(points.map(|point| number(&point["metrics"]["cpu.total_pct"])))
    };
    let by_load = cpu("--set traffic.pattern=paced --vary traffic.offered=100G,200G,300G,340G");
    assert!(by_load.is_sorted(), "{by_load:?}");
    let by_memory = cpu("--set app.hold=3ms --vary memory.size=256MiB,288MiB");
    assert!((by_memory[0] / by_memory[1] - 1.0).abs() < 0.1, "{by_memory:?}");
}
