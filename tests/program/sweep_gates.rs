//! A baseline whose noise is larger than its tolerance.

use std::fs;

use crate::site::{Site, assert_has, number, warns};

/// RSS puts two flows on one queue or on two, so replications differ by a factor of nearly two.
const NOISY: &str = "sweep host.toml --no-range --set traffic.flows=2 --set nic.queues=2 \
    --set nic.steering=rss --set app.placement=same --set link.rate=400Gbps --set run.replications=4";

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
    site.run(
        &format!("{NOISY} --set host.clock=4.5GHz --baseline before --strict --out faster"),
        0,
    );
}

#[test]
fn no_change_passes_without_another_run() {
    let same = site().json(&format!("{NOISY} --baseline before --strict --out after"), 0);
    assert_eq!(
        (&same["checks"][0]["outcome"], &same["replications"]),
        (&"passed".into(), &4.into())
    );
}

#[test]
fn what_stays_open_is_inconclusive_and_fails_only_if_strict() {
    let site = site();
    fs::copy(site.path("before/results.csv"), site.path("lone.csv")).unwrap();
    for line in [
        format!("{NOISY} --set run.seed=5 --baseline before --max-replications 6 --out a"),
        format!("{NOISY} --set host.clock=3.5GHz --baseline lone.csv --out b"),
    ] {
        let result = site.json(&line, 0);
        assert!(result["checks"][0]["outcome"] == "inconclusive" && warns(&result, "inconclusive"));
        assert_has(&site.run(&format!("{line} --strict"), 1).out, "inconclusive at 1 of 1");
    }
    assert_has(&site.read("a/junit.xml"), "<failure");
    site.refuses("sweep host.toml --max-replications 9", "--precision or --baseline");
}
