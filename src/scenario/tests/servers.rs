//! The keys of requests, workers, histograms and extra costs.

use super::*;

#[test]
fn settings_that_cannot_go_together_are_both_named() {
    let requests = "traffic.pattern=requests";
    let suspends = "kernel.irq_suspend_timeout=20ms";
    let defers = format!("{suspends} kernel.napi_defer_hard_irqs=9 kernel.gro_flush_timeout=20us");
    for (words, keys) in [
        ("traffic.requests_per_s=1000".to_owned(), ["traffic.requests_per_s", "traffic.pattern"]),
        ("traffic.depth=2".to_owned(), ["traffic.depth", "traffic.pattern"]),
        ("app.service_time=1us".to_owned(), ["app.service_time", "traffic.pattern"]),
        ("app.workers=2".to_owned(), ["app.workers", "traffic.flows"]),
        ("app.dispatch=queue".to_owned(), ["app.dispatch", "app.workers"]),
        ("pool.cache_size=32".to_owned(), ["pool.cache_size", "pool.refill_batch"]),
        (format!("{requests} traffic.bulk_flows=1"), ["traffic.bulk_flows", "traffic.flows"]),
        (
            format!("{requests} traffic.flows=9999 traffic.depth=999"),
            ["traffic.depth", "traffic.flows"],
        ),
        (
            format!("{requests} traffic.flows=9999 traffic.response_size=1GiB"),
            ["traffic.response_size", "traffic.flows"],
        ),
        (
            format!("{requests} traffic.requests_per_s=9 traffic.think_time=1ms"),
            ["traffic.think_time", "traffic.requests_per_s"],
        ),
        (suspends.to_owned(), ["kernel.irq_suspend_timeout", "kernel.napi_defer_hard_irqs"]),
        (format!("{defers} kernel.version=6.12"), ["kernel.irq_suspend_timeout", "kernel.version"]),
        (
            format!("{defers} app.prefer_busy_poll=off"),
            ["kernel.irq_suspend_timeout", "app.prefer_busy_poll"],
        ),
    ] {
        assert_mentions(scenario("").with_words(&words).unwrap_err(), &keys);
    }
}

#[test]
fn a_request_rate_counts_in_thousands() {
    for text in ["1.5M", "1500k", "1_500_000", "1.5e6/s"] {
        let changed = scenario("traffic.pattern = 'requests'").with("traffic.requests_per_s", text);
        assert_eq!(value(&changed.unwrap(), "traffic.requests_per_s"), "1500000");
    }
}

#[test]
fn a_histogram_is_found_beside_its_scenario_sets_the_mean_and_is_saved_with_it() {
    let folder = folder(&[
        ("base.toml", "app.hold = '9ms'\napp.api = 'devmem'\ndriver.patched = true"),
        ("mine/host.toml", "extends = '../base.toml'\napp.hold_distribution = 'holds.csv'"),
        ("mine/holds.csv", "\u{feff}hold_ms,count\n1,3\n5,1\n"),
    ]);
    let loaded = load(&folder, "mine/host.toml").unwrap();
    drop(folder);
    assert_eq!(value(&loaded, "app.hold"), "2ms");
    assert!(loaded.warnings().is_empty());
    assert_eq!(scenario(&loaded.to_toml()).settings(), loaded.settings());

    let other = loaded.with("app.hold_distribution", "3ms:1").unwrap();
    assert_eq!(value(&other.with("app.hold_distribution", "4ms:1").unwrap(), "app.hold"), "4ms");
    assert_mentions(
        &loaded.with("app.hold", "4ms").unwrap().warnings()[0],
        &["app.hold_distribution", "2ms", "4ms"],
    );
}

#[test]
fn a_mistyped_distribution_is_not_taken_for_a_file() {
    assert_mentions(
        scenario("").with("app.hold_distribution", "exponental").unwrap_err(),
        &["`exponential`"],
    );
}

#[test]
fn extra_costs_are_read_saved_and_checked() {
    let patched =
        scenario("[extra]\nack = 7\nrx_packet = { cycles = 50, remote = 9, name = 'my hook' }");
    let symbols = Vec::from_iter(patched.settings().extras.iter().map(|one| one.symbol.as_str()));
    assert_eq!(symbols, ["my hook", "extra.ack"]);
    assert_eq!(scenario(&patched.to_toml()).settings(), patched.settings());
    assert_mentions(Scenario::from_toml("extra.rx_paket = 5").unwrap_err(), &["`extra.rx_packet`"]);
    assert_mentions(
        Scenario::from_toml("extra.bpf = 5").unwrap_err(),
        &["the operations are", "gro_receive"],
    );
}
