//! `rxsim plan` as a user meets it, and against a sweep of every candidate.

use serde_json::{Value, json};

use crate::site::{Site, assert_has};

const THROUGHPUT: &str = "throughput_gbps";

/// A metric that must be at least, or at most, a share of the best that any candidate reaches.
#[derive(Clone, Copy)]
enum Target {
    AtLeast(&'static str, f64),
    AtMost(&'static str, f64),
}

impl Target {
    fn metric(self) -> &'static str {
        let (Self::AtLeast(metric, _) | Self::AtMost(metric, _)) = self;
        metric
    }

    /// The worse end of a point's interval, signed so that more is better.
    fn score(self, point: &Value) -> f64 {
        let [mean, ci95] = ["metrics", "ci95"].map(|of| point[of][self.metric()].as_f64().unwrap());
        if matches!(self, Self::AtLeast(..)) { mean - ci95 } else { -mean - ci95 }
    }

    /// The expression and the least score that meets it. Both follow the costs as they are.
    fn fix(self, points: &[&Value]) -> (String, f64) {
        let best = points.iter().map(|point| self.score(point)).fold(f64::MIN, f64::max);
        match self {
            Self::AtLeast(metric, share) => (format!("{metric}>={}", share * best), share * best),
            Self::AtMost(metric, share) => (format!("{metric}<={}", -share * best), share * best),
        }
    }
}

/// Asks `plan` and a sweep the same question, and returns the position of their answer.
fn agree(set: &str, axes: &[&str], targets: &[Target]) -> Option<usize> {
    let site = Site::new();
    let base = format!("host.toml --set run.replications=5 {set}");
    let each = |option: &str, values: &[&str]| -> String {
        values.iter().map(|value| format!(" {option} '{value}'")).collect()
    };
    let metrics: Vec<&str> = targets.iter().map(|target| target.metric()).collect();
    let (vary, metrics) = (each("--vary", axes), each("--metric", &metrics));
    let sweep = site.json(&format!("sweep {base} --no-range{vary}{metrics}"), 0);
    let points = sweep["points"].as_array().unwrap();
    let running: Vec<&Value> = points.iter().filter(|point| point["status"] == "ok").collect();
    let (texts, floors): (Vec<String>, Vec<f64>) =
        targets.iter().map(|target| target.fix(&running)).unzip();
    let meets = |point: &Value| {
        point["status"] == "ok"
            && targets.iter().zip(&floors).all(|(target, floor)| target.score(point) >= *floor)
    };
    let first = points.iter().position(meets);

    let wanted = each("--target", &texts.iter().map(String::as_str).collect::<Vec<_>>());
    let line = format!(
        "plan {base} --no-range --set host.softirq_delay=0{wanted}{}",
        each("--minimize", axes)
    );
    let plan = site.json(&line, i32::from(first.is_none()));
    let point = |settings: &Value| points.iter().find(|one| one["settings"] == *settings).unwrap();
    for trial in plan["tried"].as_array().unwrap() {
        assert_eq!(trial["status"] == "met", meets(point(&trial["settings"])), "{line}: {trial}");
    }
    let chosen = point(&plan["settings"]);
    assert_eq!(plan["metrics"][THROUGHPUT], chosen["metrics"][THROUGHPUT], "{line}");
    match first {
        Some(at) => assert_eq!(chosen, &points[at], "{line}"),
        None => {
            let best = running.iter().map(|one| targets[0].score(one)).fold(f64::MIN, f64::max);
            assert!(targets[0].score(chosen) >= 0.98 * best, "{line}: {chosen}");
        }
    }
    first
}

#[test]
fn it_agrees_with_a_sweep_on_memory_for_held_data() {
    let targets = [Target::AtLeast(THROUGHPUT, 0.9)];
    assert!(agree("--set app.hold=1ms", &["memory.size=4MiB..48MiB:4MiB"], &targets) > Some(0));
}

#[test]
fn it_agrees_with_a_sweep_on_the_ring_with_hardware_gro() {
    let targets = [Target::AtLeast(THROUGHPUT, 0.8)];
    assert!(agree("--set nic.gro=hw", &["nic.rx_ring=64..4096:x2"], &targets) > Some(0));
}

#[test]
fn it_agrees_with_a_sweep_on_two_keys() {
    let axes = ["memory.size=2MiB..32MiB:x2", "nic.rx_ring=128..2048:x4"];
    assert!(agree("", &axes, &[Target::AtLeast(THROUGHPUT, 0.95)]) > Some(2));
}

#[test]
fn it_agrees_with_a_sweep_on_the_window_for_a_copying_reader() {
    let targets = [Target::AtLeast(THROUGHPUT, 0.7), Target::AtMost("latency.p99_us", 1000.0)];
    let axes = ["kernel.rcvbuf=64KiB..16MiB:x2"];
    assert!(agree("--set app.api=copy", &axes, &targets) > Some(0));
}

#[test]
fn it_agrees_with_a_sweep_on_the_read_size_for_a_cost() {
    let targets = [Target::AtMost("cycles_per_page", 1.1)];
    assert!(agree("", &["app.read_size=4KiB..4MiB:x4"], &targets) > Some(0));
}

#[test]
fn it_agrees_with_a_sweep_that_a_target_is_out_of_reach() {
    let targets = [Target::AtLeast(THROUGHPUT, 1.05)];
    assert_eq!(agree("", &["nic.rx_ring=128..4096:x2"], &targets), None);
}

#[test]
fn an_answer_comes_with_its_memory_its_commands_and_a_report() {
    let site = Site::new();
    let line = "plan host.toml --target 'throughput_gbps>=40' --minimize nic.rx_ring --out plan";
    let screen = site.run(line, 0).out;
    let plan: Value = serde_json::from_str(&site.read("plan/plan.json")).unwrap();
    let ring = &plan["settings"]["nic.rx_ring"];
    assert_has(&screen, &format!("Answer      nic.rx_ring={ring} (entries in the RX ring)\n"));
    assert_has(&screen, &format!("ethtool -G $DEV rx {ring} "));
    for part in ["posted", "queued", "held", "idle", "Rule of thumb", "sysctl -w", "mtu 4148"] {
        assert_has(&screen, part);
    }
    assert!(screen.lines().all(|line| line.chars().count() < 100), "{screen}");

    let places = ["posted_bytes", "queued_bytes", "held_bytes", "idle_bytes"];
    let total: f64 = places.iter().map(|place| plan["memory"][place].as_f64().unwrap()).sum();
    assert!((total / plan["scenario"]["memory.size"].as_f64().unwrap() - 1.0).abs() < 1e-3);
    assert_eq!(plan["rule_of_thumb"]["throughput_gbps"], 40.0);
    assert_has(&site.read("plan/report.html"), &format!("nic.rx_ring={ring}"));
    assert_has(&site.read("plan/throughput_gbps-by-nic-rx_ring.svg"), "target 40");
}

#[test]
fn a_miss_exits_1_with_the_nearest_and_its_bottleneck() {
    let line = "plan host.toml --set link.rate=10G --target 'throughput_gbps>=20' \
                --minimize nic.rx_ring=512,1024";
    let screen = Site::new().run(line, 1).out;
    for part in ["No candidate meets", "Nearest     nic.rx_ring=512", "Bottleneck  The link (link)"]
    {
        assert_has(&screen, part);
    }
    assert!(!screen.contains("ethtool"), "{screen}");
}

#[test]
fn a_larger_value_that_misses_is_named_with_its_target() {
    let line = "plan host.toml --target 'throughput_gbps>0' --target 'memory.peak_bytes<8MiB' \
                --minimize nic.rx_ring=256,4096";
    let site = Site::new();
    assert_has(&site.run(line, 0).out, "nic.rx_ring=4096 (memory.peak_bytes<8MiB)");
    assert_eq!(site.json(line, 0)["larger_misses"], json!([{ "nic.rx_ring": 4096 }]));
}

#[test]
fn a_stall_meets_no_target() {
    let line = "plan host.toml --set run.duration=1s --set app.release_batch=100000 \
                --target 'cpu.total_pct<500' --minimize memory.size=16MiB,32MiB";
    assert_eq!(Site::new().json(line, 1)["bottleneck"], "stall");
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let site = Site::new();
    let line = "plan host.toml --target 'throughput_gbps>=40' --minimize nic.rx_ring --jobs";
    assert_eq!(site.json(&format!("{line} 1"), 0), site.json(&format!("{line} 7"), 0));
}

#[test]
fn a_bad_question_is_refused_at_once() {
    let site = Site::new();
    for (minimize, cause) in [
        ("nic.rx_ring=1..1000000", "limit of 10000"),
        ("nic.rx_ring=512..1024:0", "more than zero"),
        ("nic.rx_ring=1024..512", "backward"),
        ("nic.rx_ring --minimize nic.rx_ring", "named twice"),
        ("nic.gro", "no default candidates"),
        ("run.seed", "belongs to the simulation"),
        ("nic.rx_buf_len=3000", "power of two"),
    ] {
        let line = format!("plan host.toml --target 'throughput_gbps>1' --minimize {minimize}");
        site.refuses(&line, cause);
    }
    site.refuses(
        "plan host.toml --target 'throughput>1' --minimize nic.rx_ring",
        "throughput_gbps",
    );
}
