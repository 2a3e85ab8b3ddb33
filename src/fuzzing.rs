//! What the targets under `fuzz/` call. Each panics if a parser breaks a promise.

use std::path::Path;

use crate::import::{Options, read_bytes};
use crate::model::Metric;
use crate::scenario::{KEYS, Key, Scenario, keys};
use crate::study::diagnose::diagnose;
use crate::study::expr::Expr;
use crate::study::range;
use crate::study::sweep::{self, saved};

/// A key chosen by the first byte, and the rest as text.
fn key_and_text(bytes: &[u8]) -> Option<(&'static Key, &str)> {
    let (first, rest) = bytes.split_first()?;
    Some((&KEYS[usize::from(*first) % KEYS.len()], str::from_utf8(rest).ok()?))
}

/// A scenario that loads is written back as one that loads to the same values.
pub fn scenario(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    // `extends` and `nic.driver` open files, so no path may lead out of the fuzzer's own folder.
    let outside_builtins = text.replace("\"talk/", "").replace("\"hosts/", "");
    if outside_builtins.contains(['/', '\\']) {
        return;
    }
    if let Ok(scenario) = Scenario::from_toml(text) {
        let _ = scenario.warnings();
        let again = Scenario::from_toml(&scenario.to_toml()).expect("a written scenario loads");
        assert_eq!(again.settings(), scenario.settings());
    }
}

/// A value that is accepted is printed as text that reads back the same.
pub fn unit(bytes: &[u8]) {
    if let Some((key, text)) = key_and_text(bytes)
        && let Ok(value) = key.parse(text)
    {
        assert_eq!(key.parse(&value.to_string()), Ok(value));
    }
}

/// A range that is accepted has values, all of them finite.
pub fn range(bytes: &[u8]) {
    let Some((key, text)) = key_and_text(bytes) else { return };
    for values in [range::parse(key, text), range::parse_sampled(key, text)].into_iter().flatten() {
        assert!(!values.is_empty());
        assert!(values.iter().filter_map(|value| value.number()).all(f64::is_finite));
    }
}

/// An expression is accepted or refused, without a panic.
pub fn expression(bytes: &[u8]) {
    if let Ok(Ok(expression)) = str::from_utf8(bytes).map(Expr::parse) {
        let _ = expression.metrics();
    }
}

/// What is imported is valid JSON, and a scenario that loads and can be diagnosed.
pub fn import(bytes: &[u8]) {
    if let Ok((json, toml)) = crate::import::fuzz(bytes) {
        serde_json::from_str::<serde_json::Value>(&json).expect("the JSON is valid");
        toml.parse::<toml::Table>().expect("the scenario is valid TOML");
        let evidence = read_bytes("input", bytes, &Options::default()).expect("it was read before");
        diagnose(&evidence, &[], None).expect("what is imported can be diagnosed");
    }
}

fn as_file(bytes: &[u8], read: impl FnOnce(&Path)) {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for it");
    read(file.path());
}

/// A histogram that is accepted is printed as text that reads back the same.
pub fn histogram(bytes: &[u8]) {
    as_file(bytes, |path| {
        for key in [keys::traffic::request_distribution, keys::app::hold_distribution] {
            if let Ok(value) = key.parse(&path.to_string_lossy()) {
                let text = value.to_string();
                assert_eq!(key.parse(&text).map(|again| again.to_string()), Ok(text));
            }
        }
    });
}

/// A `results.csv` that is accepted has points, and finite figures.
pub fn results(bytes: &[u8]) {
    as_file(bytes, |path| {
        if let Ok(saved) = saved::read(path, &[Metric::Throughput, Metric::CpuTotal]) {
            let mut figures = saved.points.iter().flat_map(|point| &point.estimates);
            assert!(!saved.points.is_empty());
            assert!(figures.all(|(mean, ci95)| mean.is_finite() && ci95.is_finite()));
        }
    });
}

/// A journal is read or refused, without a panic.
pub fn journal(bytes: &[u8]) {
    as_file(bytes, sweep::fuzz_journal);
}
