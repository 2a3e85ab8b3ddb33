//! Answers whose figures and words must bear each other out.

use serde_json::{Value, json};

use crate::site::{Site, assert_has, number, warns};

fn change<'a>(explanation: &'a Value, key: &str) -> &'a Value {
    let mut changes = explanation["changes"].as_array().unwrap().iter();
    changes.find(|one| !one["settings"][key].is_null()).unwrap_or_else(|| panic!("no {key}"))
}

/// The screen without its line breaks.
fn said(site: &Site, line: &str) -> String {
    site.run(line, 0).out.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_buffer_that_tuning_left_small_is_relieved_and_named() {
    let line = "run hosts/epyc-mlx5 --set link.mtu=9000 --set kernel.version=7.3 --set nic.gro=hw";
    let result = Site::new().json(&format!("{line} --no-range"), 0);
    let gain =
        number(&result["reliefs"]["tcp_window"]) / number(&result["metrics"]["throughput_gbps"]);
    assert!(gain > 1.15, "{}", result["reason"]);
    assert!(result["bottlenecks"].as_array().unwrap().contains(&json!("tcp_window")));
}

#[test]
fn a_pair_that_only_helps_together_has_its_figure() {
    let point = "--set nic.rx_ring=512 --set memory.size=16MiB --set app.release_batch=1";
    let result = Site::new().json(&format!("run capacity {point} --no-range"), 0);
    assert_eq!(result["bottlenecks"], json!(["rx_ring", "memory"]));
    let reason = result["reason"].as_str().unwrap();
    assert_has(reason, "Only both together help: twice the ring and twice the memory give ");
    assert_has(reason, "With twice the ring alone,");
}

#[test]
fn a_change_says_what_it_needs() {
    let site = Site::new();
    let explanation = site.json("explain hosts/icx-mlx5 --set run.replications=2", 0);
    assert_eq!(change(&explanation, "app.api")["settings"]["kernel.version"], "7.3");
    let big_tcp = change(&explanation, "nic.gro_max_size");
    assert_has(&big_tcp["commands"].to_string(), "# Run these on the sender");
    assert_eq!(big_tcp["settings"]["sender.gso_max_size"], big_tcp["settings"]["nic.gro_max_size"]);
}

#[test]
fn interrupts_on_one_core_are_spread() {
    let host = "hosts/icx-mlx5 --set link.rate=100Gbps --set nic.queues=4 --set traffic.flows=4";
    let line = format!(
        "explain {host} --set nic.irq_cores=0 --set nic.steering=round-robin --set run.duration=20ms"
    );
    let explanation = Site::new().json(&line, 0);
    let spread = change(&explanation, "nic.irq_cores");
    assert!(number(&spread["gain_pct"]) > 50.0, "{spread}");
    assert_has(&spread["commands"].to_string(), "smp_affinity_list");
}

#[test]
fn a_ranking_beside_a_cliff_says_so() {
    let host = "talk/devmem-2cpu-hwgro --set app.hold=1ms --set run.duration=50ms";
    let explanation = Site::new().json(&format!("explain {host} --set run.replications=2"), 0);
    assert!(warns(&explanation, "cliff"), "{}", explanation["warnings"]);
}

#[test]
fn a_comparison_makes_one_statement() {
    let site = Site::new();
    let saving = said(&site, "compare hosts/gpu-400g --with nic.rx_buf_len=32KiB --no-range");
    let percent = saving.split("% less CPU").next().unwrap().rsplit(' ').next().unwrap();
    assert!((30..60).contains(&percent.parse::<u32>().unwrap()), "{saving}");
    let open = said(&site, "compare hosts/epyc-mlx5 --set link.mtu=9000 --with kernel.version=7.3");
    assert_ne!(open.contains("cannot be told"), open.contains("% slower"), "{open}");
}

#[test]
fn the_next_step_is_for_the_server_that_answers_sooner() {
    let site = Site::new();
    let line = "compare servers/kv-cache --set app.workers=8 --with app.workers=4 --no-range";
    site.run(&format!("{line} --set run.duration=50ms --out it"), 0);
    let page = site.read("it/report.html");
    let command = page.split("rxsim explain").nth(1).unwrap().split('<').next().unwrap();
    assert!(!command.contains("app.workers=4"), "{command}");
}

#[test]
fn a_calm_host_ends_early_and_one_that_drops_does_not() {
    let site = Site::new();
    let run = |more: &str| site.json(&format!("run {more} --no-range --set run.replications=1"), 0);
    let calm = "talk/zcrx-2cpu-swgro";
    let (own, long) = (run(calm), run(&format!("{calm} --set run.duration=1s")));
    assert!(number(&own["window"]["duration_s"]) <= 0.1, "{}", own["window"]);
    let ratio =
        number(&own["metrics"]["throughput_gbps"]) / number(&long["metrics"]["throughput_gbps"]);
    assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
    let short_of_memory = run("talk/devmem-2cpu-swgro --set app.hold=2ms --set memory.size=34MiB");
    assert!(number(&short_of_memory["window"]["duration_s"]) >= 1.0);
}
