use proptest::prelude::*;

use super::*;
use crate::scenario::{all_keys, find_key};
use crate::study::stats;

fn talk() -> Scenario {
    Scenario::load("talk/devmem-2cpu-swgro").unwrap()
}

fn defaults(base: &Scenario, names: &[&str]) -> Vec<Vec<String>> {
    let wishes: Vec<_> = names.iter().map(|name| (find_key(name).unwrap(), None)).collect();
    let axes = candidates::axes(base, &wishes).unwrap();
    axes.iter().map(|axis| axis.values.iter().map(Value::to_string).collect()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// Two tight clusters are the worst case, so the noise is kept small.
    #[test]
    fn the_first_replications_lie_inside_the_whole_interval(
        noise in prop::collection::vec(-1.0..1.0, 2..40),
        scale in 0.0..1.0f64,
        gap in -100.0..100.0f64,
    ) {
        let first = trial::enough_to_miss(noise.len() as u64) as usize;
        let value = |(at, noise): (usize, &f64)| noise * scale + if at < first { gap } else { 0.0 };
        let values: Vec<f64> = noise.iter().enumerate().map(value).collect();
        let distance = (stats::mean(&values[..first]) - stats::mean(&values)).abs();
        prop_assert!(distance <= stats::ci95(&values));
    }
}

#[test]
fn few_replications_prove_a_miss() {
    assert_eq!([1, 2, 3, 4, 5, 10].map(trial::enough_to_miss), [1, 1, 1, 1, 2, 7]);
}

#[test]
fn every_quantity_has_a_bounded_rising_ladder_with_its_present_value() {
    // Without the timeout, deferring interrupts has no effect, and so no candidates.
    let base = talk().with("kernel.gro_flush_timeout", "20us").unwrap();
    let others =
        "host.numa_nodes=2 traffic.pattern=requests traffic.flows=8 kernel.napi_defer_hard_irqs=2";
    let base = base.with_words(others).unwrap().with("driver.takes_copybreak", "true").unwrap();
    let quantities = all_keys().filter(|key| key.kind.bounds().is_some() && key.section() != "run");
    for key in quantities.filter(|key| key.section() != "costs" || key.name.contains("put_cmsg")) {
        let steps = || base.with("traffic.pattern", "collective").unwrap();
        let base = if key.name == "traffic.compute_time" { steps() } else { base.clone() };
        let values = candidates::axes(&base, &[(key, None)]).unwrap().remove(0).values;
        assert!((2..=400).contains(&values.len()), "{}: {}", key.name, values.len());
        assert!(values.is_sorted_by(|a, b| a.number() < b.number()), "{}", key.name);
        let present = base.value(key);
        assert!(present.number().is_none() || values.contains(present), "{}", key.name);
    }
}

#[test]
fn default_candidates_are_round_and_fit_the_driver() {
    let [memory] = &defaults(&talk(), &["memory.size"])[..] else { panic!() };
    assert!(memory.join(" ").starts_with("1MiB 1088KiB 1152KiB"));
    assert!(memory.join(" ").contains("32MiB 34MiB 36MiB"));
    assert_eq!(memory.last().unwrap(), "4GiB");
    let rings = ["64", "128", "256", "512", "1024", "2048", "4096", "8128"];
    assert_eq!(defaults(&talk(), &["nic.rx_ring"]), [rings]);
}

#[test]
fn a_long_hold_extends_the_memory_candidates() {
    let memory = defaults(&talk().with("app.hold", "1s").unwrap(), &["memory.size"]).remove(0);
    assert_eq!(memory.last().unwrap(), "92GiB");
}

#[test]
fn several_keys_are_thinned_and_the_first_least() {
    let axes = defaults(&talk(), &["memory.size", "kernel.tcp_rmem_max"]);
    assert!(axes[0].len() * axes[1].len() <= 400);
    assert!(axes[0].len() > 2 * axes[1].len() && axes[1].len() >= 4, "{axes:?}");
}

#[test]
fn the_rule_of_thumb_adds_its_three_parts() {
    let scenario = talk().with("app.hold", "2ms").unwrap().with("link.rtt", "100us").unwrap();
    let rule = RuleOfThumb::new(scenario.settings(), 80.0).unwrap();
    let batch = scenario.settings().app.release_batch as f64 * 4096.0;
    assert_eq!((rule.window, rule.ring, rule.held), (2e6, 4096.0 * 4096.0, 2e7 + batch));
    assert_eq!(RuleOfThumb::new(talk().with("app.api", "copy").unwrap().settings(), 80.0), None);
}
