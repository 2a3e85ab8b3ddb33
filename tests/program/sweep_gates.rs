//! A baseline whose noise is larger than its tolerance.

use std::fs;

use crate::site::{Site, assert_has, number, warns};

/// RSS puts two flows on one queue or on two, so replications differ by a factor of nearly two.
const NOISY: &str = "sweep host.toml --no-range --set traffic.flows=2 --set nic.queues=2 \
    --set nic.steering=rss --set app.placement=same --set link.rate=400Gbps --set run.replications=4 \
    --set memory.segment_size=2MiB";

fn site() -> Site {
    let site = Site::new();
    let point = site.json(&format!("{NOISY} --out before"), 0)["points"][0].clone();
    assert!(
        number(&point["ci95"]["throughput_gbps"])
            > 0.2 * number(&point["metrics"]["throughput_gbps"]),
        "{point}"
    );
    site
}

#[test]
fn pairs_find_a_loss_that_the_intervals_hide_and_the_results_stay_as_they_are() {
    let site = site();
    let slower = format!("{NOISY} --set host.clock=3GHz");
    let check = &site.json(&format!("{slower} --baseline before --out after"), 1)["checks"][0];
    assert_eq!(check["outcome"], "missed");
    assert!(number(&check["misses"][0]["paired"]["pairs"]) >= 5.0);
    site.run(&format!("{slower} --out alone"), 0);
    assert_eq!(site.results("after"), site.results("alone"));
    let faster = "--set host.clock=4.5GHz --tolerance latency.p99_us=none";
    site.run(&format!("{NOISY} {faster} --baseline before --out faster"), 0);
}

#[test]
fn no_change_passes_without_another_run() {
    let same = site().json(&format!("{NOISY} --baseline before --out after"), 0);
    assert_eq!(
        (&same["checks"][0]["outcome"], &same["replications"]),
        (&"passed".into(), &4.into())
    );
}

#[test]
fn other_seeds_are_no_change() {
    site().run(&format!("{NOISY} --set run.seed=5 --baseline before --strict --out after"), 0);
}

#[test]
fn what_stays_open_exits_1_unless_that_is_allowed() {
    let site = site();
    fs::copy(site.path("before/results.csv"), site.path("lone.csv")).unwrap();
    let mean = number(
        &site.json(&format!("{NOISY} --set run.replications=8 --out all"), 0)["best"]["metrics"]["throughput_gbps"],
    );
    for (line, remedy) in [
        (
            format!("{NOISY} --check 'throughput_gbps >= {}' --max-replications 8", mean - 5.0),
            "--max-replications ",
        ),
        (format!("{NOISY} --set run.seed=5 --baseline lone.csv --out b"), "give the folder"),
    ] {
        let result = site.json(&line, 1);
        assert!(result["checks"][0]["outcome"] == "inconclusive" && warns(&result, "inconclusive"));
        assert_has(result["checks"][0]["undecided"][0]["message"].as_str().unwrap(), remedy);
        assert_has(
            &site.run(&format!("{line} --allow-inconclusive"), 0).out,
            "inconclusive at 1 of 1",
        );
    }
    assert_has(&site.read("b/junit.xml"), "<skipped");
    site.refuses("sweep host.toml --max-replications 9", "--precision or --baseline");
}

#[test]
fn replications_are_added_until_a_check_is_decided() {
    let site = site();
    let result = site.json(&format!("{NOISY} --check 'throughput_gbps >= 100' --out after"), 0);
    assert!(number(&result["replications"]) > 4.0);
    assert_eq!(site.results("after"), site.results("before"));
}
