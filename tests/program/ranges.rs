//! Unknowns and the ranges that they give, in every command.

use serde_json::Value;

use crate::site::{Site, assert_has, number, warns};

/// The link is the limit, so its rate's range is that of throughput.
const SLOW: &str = "host.toml --set link.rate=20Gbps --set run.warmup=20ms";
const RATE: &str = "--uncertain link.rate=10Gbps..30Gbps";

fn ends(object: &Value) -> [f64; 2] {
    [0, 1].map(|end| number(&object["range"]["throughput_gbps"][end]).round())
}

#[test]
fn a_run_names_its_range_and_how_to_narrow_it() {
    let site = Site::new();
    let result = site.json(&format!("run {SLOW} {RATE}"), 0);
    assert_eq!(ends(&result), [10.0, 29.0]);
    assert_eq!(result["unknowns"][0]["name"], "link.rate");
    for (metric, mean) in result["metrics"].as_object().unwrap() {
        let range = &result["range"][metric];
        assert!((number(&range[0])..=number(&range[1])).contains(&number(mean)), "{metric}");
    }
    assert_has(&site.run(&format!("run {SLOW} {RATE}"), 0).out, "iperf3");

    let bare = site.json(&format!("run {SLOW} {RATE} --no-range"), 0);
    assert_eq!(
        (&bare["metrics"], &bare["ci95"], bare.get("range")),
        (&result["metrics"], &result["ci95"], None)
    );
}

#[test]
fn a_table_says_what_the_option_does_and_is_inherited_and_shown() {
    let site = Site::new();
    site.write("a.toml", "extends = 'host.toml'\nlink.rate = '20G'\nrun.warmup = '20ms'\n[uncertain]\nlink.rate = '10G .. 30G'\n");
    site.write("b.toml", "extends = 'a.toml'");
    site.write("whole.toml", site.run("show b.toml --toml", 0).out);
    let expected = site.json(&format!("run {SLOW} {RATE}"), 0);
    for file in ["b.toml", "whole.toml"] {
        assert_eq!(site.json(&format!("run {file}"), 0)["range"], expected["range"], "{file}");
    }
    let [low, high] = ends(&site.json("run b.toml --uncertain link.rate=none", 0));
    assert!(high - low <= 1.0, "{low} {high}");
    assert!(warns(
        &site.json(&format!("run {SLOW} --uncertain link.rate=1G..2G"), 0),
        "outside_range"
    ));
}

#[test]
fn a_range_that_cannot_be_is_refused() {
    let site = Site::new();
    for (range, cause) in [
        ("link.rtt", "expected KEY=LOW..HIGH"),
        ("link.rtt=2ms..1ms", "backward"),
        ("link.rtt=1ms", "no range"),
        ("link.rtt=1ms...2ms", "three dots"),
        ("link.rtt=-100%..+5%", "under 100%"),
        ("link.rt=1ms..2ms", "link.rtt"),
        ("nic.gro=sw..hw", "no quantity"),
        ("run.seed=1..2", "simulation"),
        ("costs.all=1..2", "no range"),
    ] {
        site.refuses(&format!("run host.toml --uncertain {range}"), cause);
    }
    site.refuses(&format!("sweep host.toml --vary link.rate=1G,2G {RATE}"), "is varied");
    site.write("bad.toml", "\n[uncertain]\nlink.rtt = '2ms..1ms'");
    site.refuses("run bad.toml", "bad.toml:3");
}

#[test]
fn a_sweep_has_the_ranges_of_its_runs_after_a_merge_and_a_change_of_unknowns() {
    let site = Site::new();
    let sweep = format!("sweep {SLOW} --vary nic.gro=sw,hw");
    assert_eq!(ends(&site.json(&format!("{sweep} --out whole"), 0)["points"][0]), [19.0, 20.0]);
    let wide = site.json(&format!("{sweep} {RATE} --out whole"), 0);
    assert_eq!((ends(&wide["points"][1]), &wide["simulated"]), ([10.0, 29.0], &0.into()));
    let run = site.json(&format!("run {SLOW} {RATE}"), 0);
    assert_eq!(
        site.rows("whole")[0]["throughput_gbps_low"],
        run["range"]["throughput_gbps"][0].to_string()
    );

    site.run(&format!("{sweep} {RATE} --shard 0/2 --out a"), 0);
    site.run(&format!("{sweep} --no-range --shard 1/2 --out b"), 0);
    assert_eq!(site.rows("b")[0]["throughput_gbps_low"], "");
    site.refuses("merge a b --out merged", "--no-range");
    site.run(&format!("{sweep} {RATE} --shard 1/2 --out b"), 0);
    site.run("merge a b --out merged", 0);
    assert_eq!(site.results("merged"), site.results("whole"));
}

#[test]
fn a_comparison_cancels_what_both_sides_share_and_doubts_what_could_turn_it() {
    let site = Site::new();
    let mtu = site.json(&format!("compare {SLOW} --set run.duration=50ms --set link.mtu=1500 --with link.mtu=4148 --uncertain link.rate=-50%..+0%"), 0);
    assert_eq!(ends(&mtu["sides"][1]), [10.0, 20.0]);
    let change = &mtu["sides"][1]["change_range_pct"]["throughput_gbps"];
    assert!(number(&change[0]) > 2.5 && number(&change[1]) < 5.5, "{change}");

    site.write(
        "fast.toml",
        "extends = 'host.toml'\nlink.rate = '22G'\n[uncertain]\nlink.rate = '-30%..+0%'",
    );
    site.write("slow.toml", "extends = 'host.toml'\nlink.rate = '20G'");
    let open = site.run("compare slow.toml fast.toml --set run.warmup=20ms", 0).out;
    assert_has(&open, "It cannot be told which is faster");
    assert!(!open.contains("% faster"), "{open}");
}
