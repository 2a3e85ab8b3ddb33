use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::units::{Bytes, Rate};

/// Every metric is 100 ± 5.
struct Sample;

impl Subject for Sample {
    fn value(&self, key: &Key) -> &Value {
        match key.name {
            "memory.size" => &Value::Size(Bytes(64 << 20)),
            "link.rate" => &Value::Rate(Rate(200e9)),
            "nic.gro" => &Value::Word("hw"),
            "pool.size" => &Value::Word("auto"),
            _ => &Value::Count(2048),
        }
    }

    fn estimate(&self, _: Metric) -> (f64, f64) {
        (100.0, 5.0)
    }

    fn is_limited_by(&self, bottleneck: Bottleneck) -> bool {
        bottleneck == Bottleneck::AppCpu
    }
}

fn holds(text: &str, reading: Reading) -> bool {
    Expr::parse(text).unwrap().holds(&Sample, reading)
}

#[test]
fn comparisons_take_units_and_words() {
    for (text, expected) in [
        ("throughput_gbps>=100", true),
        ("throughput_gbps > 100", false),
        ("throughput_gbps < 101 Gbit/s", true),
        ("latency.p99_us <= 0.1ms", true),
        ("memory.peak_bytes < 1KiB", true),
        ("cpu.app_pct < 99%", false),
        ("retransmits < 1k", true),
        ("memory.size == 64M", true),
        ("link.rate >= 200 Gbit/s and nic.rx_ring > 0", true),
        ("nic.gro = 'hw'", true),
        ("pool.size >= 1", false),
        ("pool.size != 512", true),
        ("Bottleneck == APP_CPU", true),
        ("bottleneck != app_cpu", false),
    ] {
        assert_eq!(holds(text, Reading::Mean), expected, "{text}");
    }
}

#[test]
fn and_binds_tighter_than_or() {
    let (yes, no) = ("nic.gro == hw", "nic.gro == sw");
    assert!(holds(&format!("{yes} or {no} and {no}"), Reading::Mean));
    assert!(!holds(&format!("({yes}||{no})&&{no}"), Reading::Mean));
}

#[test]
fn the_pessimistic_reading_takes_the_worse_end() {
    for (comparison, expected) in [
        (">= 95", true),
        (">= 96", false),
        ("<= 105", true),
        ("< 105", false),
        ("== 100", false),
        ("!= 103", false),
        ("!= 106", true),
    ] {
        let text = format!("throughput_gbps {comparison}");
        assert_eq!(holds(&text, Reading::Pessimistic), expected, "{text}");
    }
}

#[test]
fn the_shortfall_is_relative_to_the_threshold() {
    let expr = Expr::parse("throughput_gbps >= 125 or throughput_gbps >= 200").unwrap();
    assert_eq!(expr.shortfall(&Sample, Reading::Mean), 0.2);
    assert_eq!(expr.metrics(), [Metric::Throughput]);
    assert!(!expr.is_about_keys());
}

#[test]
fn refusals_name_their_cause() {
    for (text, cause) in [
        ("throughput >= 100", "did you mean `throughput_gbps`"),
        ("nic.rx_rnig >= 100", "did you mean `nic.rx_ring`"),
        ("throughput_gbps", "in quotes"),
        ("throughput_gbps >=", "missing"),
        ("throughput_gbps >= NaN", "not a number"),
        ("throughput_gbps >= 1 and", "starts with a metric"),
        ("bottleneck == cpu", "softirq_cpu"),
        ("nic.gro > sw", "== or !="),
        ("(retransmits == 0", "not closed"),
        ("retransmits == 0)", "found `)`"),
        ("", "starts with a metric"),
        (&"(".repeat(100), "limit of 32"),
        (&"x".repeat(5000), "limit of 4096"),
    ] {
        let message = Expr::parse(text).unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_holds_at_the_worse_end_holds_at_the_mean(
        text in "\\(?(power_w|é) ?([<>=!]=|<|≥) ?(9[0-9]|10[0-9]|µ)( and power_w < 1[01]4| or)?\\)?",
    ) {
        if let Ok(expr) = Expr::parse(&text) {
            let sure = expr.holds(&Sample, Reading::Pessimistic);
            prop_assert!(!sure || expr.holds(&Sample, Reading::Mean));
        }
    }
}
