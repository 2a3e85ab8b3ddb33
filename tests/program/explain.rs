//! `rxsim explain`, on scenarios whose remedy is known.

use serde_json::Value;

use crate::site::{Site, assert_has};

fn changes(explanation: &Value) -> impl Iterator<Item = &Value> {
    explanation["changes"].as_array().unwrap().iter()
}

fn throughput(result: &Value) -> f64 {
    result["metrics"]["throughput_gbps"].as_f64().unwrap()
}

#[test]
fn a_small_window_is_the_first_thing_to_change() {
    let site = Site::new();
    let base = "host.toml --set kernel.tcp_rmem_max=256KiB --set run.replications=3";
    let screen = site.run(&format!("explain {base} --out why"), 0).out;
    assert_has(&screen, "First       kernel.tcp_rmem_max=1MiB");
    assert_has(&screen, "sysctl -w net.ipv4.tcp_rmem='4096 131072 1048576'");
    assert_has(&site.read("why/settings.svg"), "kernel.tcp_rmem_max=1MiB");

    let explanation: Value = serde_json::from_str(&site.read("why/explain.json")).unwrap();
    let gains = changes(&explanation).take_while(|change| change["verdict"] == "gain");
    let gains: Vec<f64> = gains.map(|change| change["gain"].as_f64().unwrap()).collect();
    assert!(!gains.is_empty() && gains.is_sorted_by(|a, b| a >= b), "{gains:?}");
}

#[test]
fn each_gain_is_what_a_run_with_that_change_gives() {
    let site = Site::new();
    let explanation = site.json("explain host.toml", 0);
    for kind in ["host", "application", "rewrite", "kernel", "patch", "cost"] {
        let change = changes(&explanation).find(|change| change["kind"] == kind).unwrap();
        let settings = change["settings"].as_object().unwrap().iter();
        let set: String = settings.map(|(key, value)| format!(" --set {key}={value}")).collect();
        let run = site.json(&format!("run host.toml{set}"), 0);
        let gain = throughput(&run) - throughput(&explanation);
        assert!((change["gain"].as_f64().unwrap() - gain).abs() < 1e-9, "{change}");
        assert_eq!(change["bottleneck"], run["bottleneck"]);
        assert!(change["gain_ci95"].is_f64());
    }
}

#[test]
fn all_halves_every_cost_that_the_run_pays() {
    let site = Site::new();
    let explanation = site.json("explain host.toml --all", 0);
    for row in site.json("run host.toml", 0)["profile"].as_array().unwrap() {
        // Waiting for a lock is an outcome, and has no price.
        if row["symbol"] != "native_queued_spin_lock_slowpath" {
            assert!(changes(&explanation).any(|one| one["symbol"] == row["symbol"]), "{row}");
        }
    }
    for change in changes(&explanation).filter(|change| change["kind"] == "cost") {
        for (key, value) in change["settings"].as_object().unwrap() {
            assert_eq!(explanation["scenario"][key], 2.0 * value.as_f64().unwrap(), "{key}");
        }
    }
}

#[test]
fn a_receiver_that_keeps_up_is_told_how_to_save_cpu() {
    let line = "explain host.toml --set link.rate=10G --set app.api=copy --set run.duration=20ms";
    let explanation = Site::new().json(line, 0);
    assert_eq!(explanation["goal"], "cpu");
    let zcrx = changes(&explanation).find(|one| one["settings"]["app.api"] == "zcrx").unwrap();
    let cpu = |result: &Value| result["metrics"]["cpu.total_pct"].as_f64().unwrap();
    assert!((zcrx["gain"].as_f64().unwrap() - (cpu(&explanation) - cpu(zcrx))).abs() < 1e-9);
}

#[test]
fn a_stall_gets_the_changes_that_end_it() {
    let line = "explain host.toml --set link.rate=10G --set memory.size=8MiB \
                --set nic.rx_ring=512 --set app.release_batch=100000 --set run.duration=1s";
    let explanation = Site::new().json(line, 0);
    assert_eq!(explanation["goal"], "end_stall");
    let small = changes(&explanation).find(|one| one["settings"]["app.release_batch"] == 1);
    assert_eq!(small.unwrap()["verdict"], "gain");
    assert!(changes(&explanation).any(|change| change["verdict"] == "stall"));
}
