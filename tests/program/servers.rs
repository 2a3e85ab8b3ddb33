//! The built-in servers, as a user would ask them.

use assert_cmd::Command;
use serde_json::Value;

fn json(words: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rxsim"));
    let output =
        command.args(words.split_whitespace()).args(["--json", "--no-range"]).assert().success();
    serde_json::from_slice(&output.get_output().stdout).unwrap()
}

#[test]
fn the_cache_needs_more_than_one_worker() {
    let plan =
        json("plan servers/kv-cache --target latency.p99_us<=1000 --minimize app.workers=1,4");
    assert_eq!(plan["scenario"]["app.workers"], 4);
    let rate = plan["metrics"]["requests_per_s"].as_f64().unwrap();
    assert!((rate / 400e3 - 1.0).abs() < 0.02, "{rate}");
}

#[test]
fn only_pause_frames_cure_the_gpu_hosts_drops() {
    let plan = json(
        "plan servers/gpu-incast --target drops.port==0 --set run.duration=30ms --set run.warmup=10ms \
         --minimize link.pause_frames=false,true --minimize nic.rx_ring=1024,2048",
    );
    assert_eq!(plan["scenario"]["link.pause_frames"], true);
    assert!(plan.to_string().contains("ethtool -A $DEV rx on tx on"));
}

#[test]
fn the_storage_node_holds_what_littles_law_says() {
    let metrics = &json("run servers/storage-zcrx")["metrics"];
    // 80,000 blocks of 32 pages a second, for a mean of 1.4875 ms.
    let held = metrics["pages.held"].as_f64().unwrap();
    assert!((held / (80e3 * 32.0 * 1.4875e-3) - 1.0).abs() < 0.05, "{held}");
}

#[test]
fn one_output_of_bpftrace_gives_sizes_and_times_that_are_saved_with_the_scenario() {
    let show = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rxsim"));
        let done = command.args(["show", "--toml"]).args(arguments).assert().success();
        String::from_utf8(done.get_output().stdout.clone()).unwrap()
    };
    let [sizes, times] = ["traffic.request_distribution", "app.hold_distribution"]
        .map(|key| format!("--set={key}=tests/fixtures/histograms/bpftrace.txt"));
    let saved = show(&["servers/kv-cache", &sizes, &times]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.toml");
    std::fs::write(&path, &saved).unwrap();
    for text in [saved, show(&[path.to_str().unwrap()])] {
        assert!(text.contains("\"1B:10 512B..1023B:60 2KiB..4095B:30\""), "{text}");
        assert!(text.contains("\"0us..50us:75 50us..100us:25\""), "{text}");
    }
}
