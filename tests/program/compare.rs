//! `rxsim compare` on each kind of side.

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::site::{SCENARIO, Site, assert_has};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
/// A change that costs throughput and CPU under any fit of the costs.
const WORK: &str = "app.work_per_byte=0.5";
const SETTLED: &str = "--set run.warmup=100ms --set run.duration=50ms --set run.replications=4";

/// Each side's figure for a metric at the first point.
fn metric<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    &comparison["points"][0]["metrics"][name]
}

#[test]
fn it_prints_the_robots_table_and_hides_what_did_not_move() {
    let site = Site::new();
    let line = format!("compare host.toml --with {WORK} {SETTLED} --out both");
    let screen = site.run(&line, 0).out;
    for pattern in [
        r"app\.work_per_byte +0 +0\.5\n",
        r"base +%stddev +%change +new +%stddev +metric\n",
        r"[\d.]+ +± [\d.]+% +-[\d.]+% +[\d.]+ +± [\d.]+% +throughput_gbps\n",
        r" 0 +\+\d+ .*own work",
        "paired by seed",
    ] {
        assert!(Regex::new(pattern).unwrap().is_match(&screen), "/{pattern}/ is not in\n{screen}");
    }
    assert!(!screen.contains("zcrx.enospc"));
    assert_has(&site.run(&format!("{line} --all"), 0).out, "zcrx.enospc");
    assert_has(&site.read("both/report.html"), "slower");
    assert_has(&site.read("both/profile.svg"), "own work");
}

#[test]
fn a_saved_run_compares_as_its_scenario_does() {
    let site = Site::new();
    site.run("run host.toml --out saved", 0);
    site.write("changed.toml", format!("{WORK}\n{SCENARIO}"));
    let direct = site.json("compare host.toml changed.toml", 0);
    assert_eq!(metric(&direct, "throughput_gbps")[1]["paired"], true);
    assert_eq!(direct["differences"], json!({ "app.work_per_byte": ["0", "0.5"] }));

    let text = site.read("saved/result.json");
    let whole_numbers = Regex::new(r"(?m): (\d+)(,?)$").unwrap();
    site.write("floats.json", whole_numbers.replace_all(&text, ": $1.0$2").as_bytes());
    site.write("quoted.json", whole_numbers.replace_all(&text, ": \"$1\"$2").as_bytes());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    site.write("wide.json", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for saved in ["saved", "saved/result.json", "floats.json", "quoted.json", "wide.json"] {
        let comparison = site.json(&format!("compare {saved} changed.toml"), 0);
        assert_eq!(comparison["sides"][0]["kind"], "run");
        for part in ["differences", "points"] {
            assert_eq!(comparison[part], direct[part], "{saved}");
        }
    }
}

#[test]
fn other_seeds_are_not_paired() {
    let comparison = Site::new().json("compare host.toml --with run.seed=2", 0);
    assert_eq!(metric(&comparison, "throughput_gbps")[1]["paired"], false);
}

#[cfg(unix)]
#[test]
fn a_scenario_may_come_through_a_pipe() {
    let printed = Site::new().shell(r#"cat host.toml | "$0" compare /dev/stdin host.toml"#, 0);
    assert_has(&printed.out, "host.toml is within the noise of base");
}

#[test]
fn sweeps_are_matched_by_point_and_paired_by_seed() {
    let site = Site::new();
    site.run("sweep host.toml --vary nic.rx_ring=1024,2048,4096 --out old", 0);
    site.run(&format!("sweep host.toml --vary nic.rx_ring=4096,2048 --set {WORK} --out new"), 0);
    let comparison = site.json("compare old new/results.csv", 0);
    assert_eq!(comparison["points"][0]["at"], json!({ "nic.rx_ring": "2048" }));
    assert_has(&comparison["warnings"].to_string(), "1 of its 3 points have no match");
    let direct = site.json(&format!("compare host.toml --set nic.rx_ring=2048 --with {WORK}"), 0);
    assert_eq!(metric(&comparison, "throughput_gbps"), metric(&direct, "throughput_gbps"));

    // Means that the stored replications do not give are taken as they stand.
    let mean = &site.rows("new")[1]["throughput_gbps"];
    site.edit("new/results.csv", mean, "7.5");
    let edited = site.json("compare old new", 0);
    let new = &metric(&edited, "throughput_gbps")[1];
    assert_eq!((&new["mean"], &new["paired"]), (&json!(7.5), &json!(false)));

    let same = site.run("compare old old", 0).out;
    assert_has(&same, "faster at 0 of 3 points, slower at 0");
    assert!(!same.contains("nic.rx_ring="), "{same}");
}

#[test]
fn results_of_format_version_1_open() {
    let site = Site::new();
    let sweep = site.json(&format!("compare '{FIXTURES}/sweep-v1' host.toml"), 0);
    assert_eq!(sweep["sides"][0]["kind"], "sweep");
    assert_eq!(sweep["points"].as_array().unwrap().len(), 6);
    let run = site.json(&format!("compare '{FIXTURES}/result-v1.json' host.toml"), 0);
    assert_eq!(run["differences"]["link.rate"], json!(["100Gbps", "200Gbps"]));
    let throughput = metric(&run, "throughput_gbps")[0]["mean"].as_f64().unwrap();
    assert!((throughput - 49.556).abs() < 1e-3, "{throughput}");
}

#[test]
fn measured_counters_stand_beside_a_prediction() {
    let line = format!("compare '{FIXTURES}/import/ethtool-counters.txt' host.toml");
    let site = Site::new();
    let comparison = site.json(&line, 0);
    let [measured, predicted] =
        [0, 1].map(|at| &metric(&comparison, "payload_pool.alloc_fast")[at]);
    assert_eq!(measured["mean"], 200_000.0, "800,000 in 4 s");
    assert!(predicted["change_pct"].is_f64() && predicted["change_ci95_pct"].is_null());
    assert_has(&site.run(&line, 0).out, "payload_pool.alloc_fast");
}

#[test]
fn a_measured_profile_stands_beside_a_prediction() {
    let site = Site::new();
    site.run("run host.toml --out saved", 0);
    let point = &site.json("compare saved/perf-report.txt host.toml", 0)["points"][0];
    assert_eq!(point["profile_unit"], "percent");
    let share = |side: usize| point["profile"]["put_cmsg"][side]["mean"].as_f64().unwrap();
    assert!(share(0) > 0.0 && (share(0) - share(1)).abs() < 0.02, "{} {}", share(0), share(1));
}

#[test]
fn sides_with_only_settings_in_common_say_so() {
    let printed = Site::new().run(&format!("compare '{FIXTURES}/import/sysctl.txt' host.toml"), 0);
    assert_has(&printed.out, "kernel.tcp_rmem_max");
    assert_has(&printed.err, "have no figure in common");
}

#[test]
fn a_damaged_side_is_refused_with_its_cause() {
    let site = Site::new();
    let result = site.json("run host.toml", 0);
    let edited = |pointer: &str, value: Value| {
        let mut result = result.clone();
        *result.pointer_mut(pointer).unwrap() = value;
        result.to_string()
    };
    site.run("sweep host.toml --vary nic.rx_ring=512,1024 --out swept", 0);
    let table = site.results("swept");
    for (file, content, cause) in [
        ("cut.json", result.to_string()[..2000].to_owned(), "cut short"),
        ("later.json", edited("/version", json!(2)), "version 2"),
        ("null.json", edited("/metrics/throughput_gbps", Value::Null), "null for throughput_gbps"),
        ("cut.csv", table[..table.len() - 30].to_owned(), "cut short"),
        ("twice.csv", table.replace("\n1024,", "\n512,"), "two rows for [512]"),
        ("empty.txt", String::new(), "it is empty"),
        ("typo", "[nic]\nrx_rnig = 1\n".to_owned(), "rx_ring"),
    ] {
        site.write(file, content);
        site.refuses(&format!("compare {file} host.toml"), cause);
    }
    site.refuses("compare host.toml", "2 to 16 sides");
    site.refuses("compare host.toml --with nic.gro", "--with nic.gro: expected KEY=VALUE");
    site.refuses("compare swept swept --set nic.gro=hw", "need a side that is a scenario");
    site.refuses(&format!("compare swept '{FIXTURES}/sweep-v1'"), "matched by the same keys");
}
