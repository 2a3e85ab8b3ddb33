//! From a host's counters to the likely cause of its trouble, and the change to try first.
//!
//! ```text
//! Evidence -> symptoms -> causes -> remedy -> effect
//!                 '-> account  '-> question
//! ```
//!
//! Causes are ranked from the counters alone. The simulator only says what the remedy would do.

mod account;
mod causes;
mod effect;
mod guesses;
mod question;
mod remedy;
mod symptoms;

pub use account::{Account, Verdict};
pub use causes::Cause;
pub use effect::{Effect, Shift};
pub use question::Question;
pub use remedy::Remedy;

use crate::error::Result;
use crate::import::Evidence;
use crate::scenario::{Key, Scenario, Value, builtin, keys};
use crate::warning::{WarningCode, Warnings};
use symptoms::Symptoms;

pub struct Diagnosis {
    pub account: Account,
    /// The likeliest first.
    pub causes: Vec<Cause>,
    /// For the first cause, with its effect or the reason why none is predicted.
    pub remedy: Option<(Remedy, Result<Effect, String>)>,
    pub question: Question,
    pub warnings: Warnings,
}

/// `given` says what the files do not, and wins over them. Hosts are simulated only if there is a
/// `progress`, which is called for each.
pub fn diagnose(
    evidence: &Evidence,
    given: &[(&'static Key, Value)],
    progress: Option<&(dyn Fn() + Sync)>,
) -> Result<Diagnosis> {
    let evidence = &evidence.of_the_loss(given)?;
    let mut scenario = Scenario::from_toml(&evidence.to_toml())?;
    // The names of its counters give a driver away.
    let driver = evidence
        .driver
        .filter(|name| builtin::drivers().contains(name) && !scenario.is_given(keys::nic::driver));
    if let Some(known) = driver.and_then(|name| scenario.with_text(keys::nic::driver, name).ok()) {
        scenario = known;
    }
    let scenario = scenario.with_values(given)?;
    let symptoms = Symptoms::new(evidence, &scenario);
    let causes = causes::rank(&symptoms);
    let remedy = causes.first().and_then(|cause| {
        let remedy = remedy::of(cause.kind, &symptoms)?;
        let effect = match progress {
            Some(tick) => effect::predict(cause.kind, &remedy, &symptoms, tick),
            None => Err("nothing was simulated".to_owned()),
        };
        Some((remedy, effect))
    });
    let account = Account::of(&symptoms);
    // The diagnosis itself names the losses.
    let is_repeated = |text: &str| account.losses.iter().any(|one| text.starts_with(&one.quote()));
    let warnings = evidence.warnings.entries();
    let warnings = warnings
        .filter(|(code, text)| *code != WarningCode::PacketsLost && !is_repeated(text))
        .collect();
    Ok(Diagnosis {
        question: question::first(&causes, &symptoms),
        account,
        causes,
        remedy,
        warnings,
    })
}
