//! Plans that hold across unknowns, with headroom, and against a late softirq.

use serde_json::Value;

use crate::site::{Site, number, warns};

const HOST: &str = "bench/unlimited --set run.warmup=50ms --set run.duration=30ms --set nic.driver=mlx5 \
    --set link.rate=50Gbps --set app.hold=1ms";
const MEMORY: &str = "--target 'throughput_gbps>=47' --minimize memory.size=4MiB..32MiB:1MiB";

fn mib(plan: &Value, field: &str) -> f64 {
    number(&plan[field]["memory.size"]) / f64::from(1 << 20)
}

#[test]
fn a_plan_holds_at_the_far_end_of_its_bounds_or_fails() {
    let site = Site::new();
    let plain = site.json(&format!("plan {HOST} {MEMORY} --no-range"), 0);
    let plan = site.json(&format!("plan {HOST} {MEMORY} --uncertain app.hold=500us..2ms"), 0);
    assert_eq!(
        (&plan["holds_across_ranges"], &plain["holds_across_ranges"]),
        (&true.into(), &Value::Null)
    );
    assert!(number(&plan["range"]["throughput_gbps"][0]) >= 47.0);
    let at_worst = |plan: &Value| {
        let line = format!(
            "run {HOST} --set app.hold=2ms --set memory.size={}MiB --no-range",
            mib(plan, "settings")
        );
        number(&site.json(&line, 0)["metrics"]["throughput_gbps"])
    };
    assert!(at_worst(&plan) >= 47.0 && at_worst(&plain) < 47.0);
    assert_eq!(
        site.json(&format!("plan {HOST} {MEMORY} --uncertain app.hold=1ms..8ms"), 1)["met"],
        false
    );
}

#[test]
fn a_likely_error_that_no_candidate_makes_up_for_is_said_and_fails_if_strict() {
    let site = Site::new();
    let line = format!("plan {HOST} {MEMORY} --uncertain link.rate=-10%..+0%");
    let plan = site.json(&line, 0);
    assert!(warns(&plan, "range_missed") && plan["holds_across_ranges"] == false);
    assert_eq!(plan["settings"], site.json(&format!("plan {HOST} {MEMORY}"), 0)["settings"]);
    site.run(&format!("{line} --strict"), 1);
}

#[test]
fn headroom_is_added_and_the_cliff_and_the_memory_are_accounted_for() {
    let site = Site::new();
    let plan =
        site.json(&format!("plan {HOST} {MEMORY} --set app.release_batch=128 --headroom 50%"), 0);
    let (least, size) = (mib(&plan, "before_headroom"), mib(&plan, "settings"));
    assert_eq!(size, (least * 1.5).ceil());
    let cliff = &plan["margin"]["cliff"];
    assert!(
        number(&cliff["below_pct"]) > 33.0 && number(&cliff["throughput_gbps"]) < 38.0,
        "{cliff}"
    );
    let part = |name: &str| number(&plan["memory_use"][format!("{name}_bytes")]);
    // A millisecond at 48.9 Gbit/s, and half a batch on average.
    assert!(
        (part("held") / 6.1e6 - 1.0).abs() < 0.1
            && (0.3..0.7).contains(&(part("batch") / (128.0 * 4096.0))),
        "{}",
        plan["memory_use"]
    );
    assert!(warns(
        &site.json(&format!("plan {HOST} {MEMORY} --headroom 900%"), 1),
        "headroom_missed"
    ));
    site.refuses(
        "plan host.toml --target 'throughput_gbps>1' --minimize nic.gro=sw,hw --headroom 5%",
        "no number",
    );
}

#[test]
fn a_planned_ring_drops_nothing_when_softirq_is_late() {
    let site = Site::new();
    let ring = |set: &str| {
        let line =
            format!("plan {HOST} {set} --target 'throughput_gbps>=47' --minimize nic.rx_ring");
        site.json(&line, 0)["settings"]["nic.rx_ring"].clone()
    };
    let drops = |ring: Value| {
        let line = format!(
            "run {HOST} --set nic.rx_ring={ring} --set host.softirq_delay_interval=3ms --no-range"
        );
        number(&site.json(&line, 0)["metrics"]["drops.no_buffer"])
    };
    assert_eq!(drops(ring("")), 0.0);
    assert!(drops(ring("--set host.softirq_delay=0")) > 0.0);
    let short = format!(
        "plan {HOST} --set host.softirq_delay=20ms --target 'throughput_gbps>=47' --minimize nic.rx_ring=512,1024"
    );
    let plan = site.json(&short, 0);
    assert!(warns(&plan, "ring_too_short") && plan["settings"]["nic.rx_ring"] == 1024);
}
