//! What a real host accepts.

use crate::scenario::Scenario;
use crate::warning::WarningCode;

/// Whether a real host would refuse or ignore nothing in `changed` that it does not in `base`.
pub fn accepts(base: &Scenario, changed: &Scenario) -> bool {
    let known = base.warnings();
    // A command lifts udmabuf's limit, and the simulation judges a ring that is not full.
    let passes = |code| matches!(code, WarningCode::UdmabufLimit | WarningCode::RingsUnfilled);
    let is_known = |warning| known.entries().any(|other| other == warning);
    changed.warnings().entries().all(|warning| passes(warning.0) || is_known(warning))
}
