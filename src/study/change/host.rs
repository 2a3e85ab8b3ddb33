//! What a real host accepts.

use super::commands::gaps;
use crate::scenario::Scenario;
use crate::warning::WarningCode;

/// Whether `changed` can exist, and a real host would ignore nothing in it that it does not in `base`.
pub fn accepts(base: &Scenario, changed: &Scenario) -> bool {
    changed.obstacles().is_empty() && adds_no_doubt(base, changed)
}

pub fn adds_no_doubt(base: &Scenario, changed: &Scenario) -> bool {
    let doubts = |scenario: &Scenario| {
        let mut doubts = scenario.warnings();
        doubts.extend(gaps(scenario).entries());
        doubts
    };
    let known = doubts(base);
    // A command lifts udmabuf's limit, and the simulation judges a ring that is not full.
    let passes = |code| matches!(code, WarningCode::UdmabufLimit | WarningCode::RingsUnfilled);
    let is_known = |warning| known.entries().any(|other| other == warning);
    doubts(changed).entries().all(|warning| passes(warning.0) || is_known(warning))
}
