//! Seeded random input.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::scenario::{KEYS, Key, Kind, Value};
use crate::units::{Bytes, Hertz, Rate, Time};

const SAMPLE: &str = include_str!("../../../tests/fixtures/scenario-v1.toml");

/// A value of `key` that `draw` picks, within its bounds.
fn pick(key: &Key, draw: u64) -> Value {
    let whole = |min: u64, max: u64| min + draw % (max - min + 1);
    let real = |min: f64, max: f64| min + (max - min) * (draw as f64 / u64::MAX as f64);
    match key.kind {
        Kind::Flag => Value::Flag(draw.is_multiple_of(2)),
        Kind::Count(min, max) => Value::Count(whole(min, max)),
        Kind::Counts(max) => Value::Count(whole(0, max)),
        Kind::Number(min, max) => Value::Number(real(min, max)),
        Kind::Size(min, max) => Value::Size(Bytes(whole(min.0, max.0))),
        Kind::Time(min, max) => Value::Time(Time(whole(min.0, max.0))),
        Kind::Rate(min, max) => Value::Rate(Rate(real(min.0, max.0))),
        Kind::Clock(min, max) => Value::Clock(Hertz(real(min.0, max.0))),
        Kind::Choice => Value::Word(key.words[draw as usize % key.words.len()]),
        Kind::Text => Value::Text(format!("'é\\\"{draw}")),
        Kind::Histogram(measure) => {
            let unit =
                if measure == crate::scenario::histogram::Measure::Size { "B" } else { "ns" };
            key.parse(&format!("1{unit}..{}{unit}:0.25 7{unit}:{}", whole(1, 1 << 30), draw >> 8))
                .unwrap()
        }
        Kind::List(max) => Value::List(vec![whole(0, max), 0]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn quantities_read_back_exactly(whole: u64, shift in 0..64u32) {
        let (whole, decimal) = (whole >> shift, (whole >> shift.max(20)) as f64);
        prop_assert_eq!(Time(whole).to_string().parse(), Ok(Time(whole)));
        prop_assert_eq!(Bytes(whole).to_string().parse(), Ok(Bytes(whole)));
        prop_assert_eq!(Rate(decimal).to_string().parse(), Ok(Rate(decimal)));
        prop_assert_eq!(Hertz(decimal).to_string().parse(), Ok(Hertz(decimal)));
    }

    #[test]
    fn any_scenario_is_saved_exactly(draws in prop::collection::vec(any::<(Index, u64)>(), 0..40)) {
        let mut original = scenario("");
        for (index, draw) in draws {
            let key = index.get(KEYS);
            original = original.with_values(&[(key, pick(key, draw))]).unwrap_or(original);
        }
        let saved = scenario(&original.to_toml());
        prop_assert_eq!(saved.settings(), original.settings());
        prop_assert_eq!(saved.warnings(), original.warnings());
    }

    #[test]
    fn any_text_is_refused_or_reads_back(text in "[-+0-9.,_eE ]{0,8}[kMGµ/Bbpsi% ]{0,4}|\\PC{0,8}") {
        for key in KEYS {
            match key.parse(&text) {
                Ok(value) => prop_assert_eq!(key.parse(&value.to_string()), Ok(value)),
                Err(message) => prop_assert!(message.contains(key.name)),
            }
        }
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_with_a_place(
        edits in prop::collection::vec((any::<Index>(), 0..9usize, "[\\]\\[\"'=.{}\r\n\t\u{0}µ漢#a1]{0,3}"), 1..4),
    ) {
        let mut text: Vec<char> = SAMPLE.chars().collect();
        for (at, removed, inserted) in edits {
            let start = at.index(text.len());
            text.splice(start..(start + removed).min(text.len()), inserted.chars());
        }
        match Scenario::from_text(&String::from_iter(text), "damaged") {
            Ok(read) => prop_assert_eq!(scenario(&read.to_toml()).to_toml(), read.to_toml()),
            Err(error) => prop_assert!(error.to_string().starts_with("damaged:"), "{}", error),
        }
    }
}
