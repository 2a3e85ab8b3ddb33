//! No damage to a fixture makes a reader panic or hang, or gives output that does not load.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::fixtures;
use crate::import::fuzz;
use crate::scenario::Scenario;

const SCRAPS: &[&str] = &[
    "\n",
    " ",
    "...",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "'",
    ":",
    ";",
    ",",
    "%",
    "|",
    "#",
    "\\",
    "-",
    "0",
    "é",
    "\u{2028}",
    "\x1b[",
    "\x7f",
    "1e999",
    "NaN",
    "18446744073709551615",
    "0.000000000",
    "99999999999999999999999999",
    "\n[nic]\nqueues = 0\n",
    "() {",
    "=>",
    "[k]",
    "n/a",
];

#[derive(Clone, Debug)]
enum Edit {
    Insert(Index, &'static str),
    ReplaceWord(Index, &'static str),
    Delete(Index, usize),
    Copy(Index, Index, usize),
    Byte(Index, u8),
    Truncate(Index),
}

fn edit() -> impl Strategy<Value = Edit> {
    let at = any::<Index>;
    prop_oneof![
        4 => (at(), select(SCRAPS)).prop_map(|(at, scrap)| Edit::Insert(at, scrap)),
        6 => (at(), select(SCRAPS)).prop_map(|(at, scrap)| Edit::ReplaceWord(at, scrap)),
        4 => (at(), 1..120usize).prop_map(|(at, length)| Edit::Delete(at, length)),
        4 => (at(), at(), 1..400usize).prop_map(|(from, to, length)| Edit::Copy(from, to, length)),
        2 => (at(), 1..=255u8).prop_map(|(at, byte)| Edit::Byte(at, byte)),
        1 => at().prop_map(Edit::Truncate),
    ]
}

fn apply(bytes: &mut Vec<u8>, edit: &Edit) {
    let size = bytes.len();
    let span =
        |at: &Index, length: usize| at.index(size + 1)..(at.index(size + 1) + length).min(size);
    let (range, new) = match edit {
        Edit::Insert(at, scrap) => (span(at, 0), scrap.as_bytes().to_vec()),
        Edit::ReplaceWord(at, scrap) => {
            let (before, after) = bytes.split_at(at.index(size + 1));
            let back = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            let on = after.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            (before.len() - back..before.len() + on, scrap.as_bytes().to_vec())
        }
        Edit::Delete(at, length) => (span(at, *length), Vec::new()),
        Edit::Copy(from, to, length) => (span(to, 0), bytes[span(from, *length)].to_vec()),
        Edit::Byte(at, byte) => (span(at, 1), vec![*byte]),
        Edit::Truncate(at) => (span(at, size), Vec::new()),
    };
    bytes.splice(range, new);
}

/// serde_json writes NaN and infinity as null.
fn has_null(value: &serde_json::Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(|items| items.iter().any(has_null))
        || value.as_object().is_some_and(|fields| fields.values().any(has_null))
}

fn check(bytes: &[u8]) {
    match fuzz(bytes) {
        Ok((json, scenario)) => {
            assert!(!has_null(&serde_json::from_str(&json).unwrap()), "{json}");
            Scenario::from_toml(&scenario).unwrap();
        }
        Err(refusal) => assert!(refusal.to_string().contains("input"), "{refusal}"),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: Config::default().cases.max(3000),
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn damaged_fixtures_are_read_or_refused(
        texts in prop::collection::vec(select(fixtures().map(|(_, text)| text).collect::<Vec<_>>()), 1..3),
        edits in prop::collection::vec(edit(), 1..12),
    ) {
        let mut bytes = texts.concat().into_bytes();
        edits.iter().for_each(|edit| apply(&mut bytes, edit));
        check(&bytes);
    }
}

/// A reader that looked far ahead at every word, or recursed, would not get through these.
#[test]
fn long_repetitions_end() {
    for piece in [
        "[",
        "{\"a\":",
        "\"",
        "1% ",
        "a;",
        "1) | f() { ",
        "CPU %usr ",
        "ethtool -S ",
        "> ",
        "1 ",
        "\x1b[",
    ] {
        check(piece.repeat(200_000 / piece.len()).as_bytes());
    }
}
