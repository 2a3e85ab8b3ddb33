//! Ties `MODEL_VERSION` to the results: none of them may move while it stays.

use std::collections::BTreeMap;
use std::fmt::Write;

use sha2::{Digest, Sha256};

use super::apply;
use crate::model::{MODEL_VERSION, Probe, run};
use crate::scenario::Scenario;
use crate::units::Time;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/digests.txt");

/// The digest of all that a run returns. A line names a built-in scenario and then changes to it.
fn digest(line: &str) -> String {
    let (name, changes) = line.split_once(' ').unwrap_or((line, ""));
    let changes = format!("run.warmup=10ms run.duration=20ms {changes}");
    let scenario = apply(&Scenario::load(name).unwrap(), &changes).unwrap();
    let trace = Some((Time::from_micros(12_000), Time::from_micros(12_200)));
    let outcome = run(scenario.settings(), 0, Probe { series: true, trace });
    let bytes = Sha256::digest(format!("{outcome:?}"));
    bytes[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn results_move_only_with_the_model_version() {
    let stored = std::fs::read_to_string(FILE).unwrap();
    let (head, rows) = stored.split_once("\n\n").unwrap();
    let (comment, version) = head.rsplit_once("model_version ").unwrap();
    let mut fresh = format!("{comment}model_version {MODEL_VERSION}\n\n");
    let mut moved = BTreeMap::new();
    for (old, line) in rows.lines().map(|row| row.split_once(' ').unwrap()) {
        let new = digest(line);
        writeln!(fresh, "{new} {line}").unwrap();
        if old != new && old != "new" {
            moved.insert(line, new);
        }
    }
    assert!(rows.lines().count() >= 40);
    assert!(
        moved.is_empty() || version.parse::<u32>().unwrap() < MODEL_VERSION,
        "results moved, so raise MODEL_VERSION: {moved:#?}"
    );
    if std::env::var_os("RXSIM_BLESS").is_some() {
        std::fs::write(FILE, &fresh).unwrap();
    } else {
        assert!(fresh == stored, "{FILE} is stale; write it again with RXSIM_BLESS=1");
    }
}
