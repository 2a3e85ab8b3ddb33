use super::{Setting, spelled};
use crate::error::Result;
use crate::study::plan::Question;
use crate::warning::Warnings;
use crate::{Prediction, Scenario, WarningCode};

/// Finds the smallest values of the keys in `minimize` that meet every target.
///
/// Both are written as for `rxsim plan`, and an empty one is taken from the scenario's `[plan]`.
/// The first key matters most, and later ones settle ties.
/// The targets must hold across the scenario's unknowns, and the plan's prediction has their range.
///
/// ```
/// let host = rxsim::Scenario::load("talk/devmem-2cpu-swgro")?
///     .with("run.warmup", "20ms")?
///     .with("run.duration", "10ms")?;
/// let plan = rxsim::plan(&host, &["throughput_gbps>=15"], &["link.rate=10Gbps..40Gbps:x2"])?;
/// assert!(plan.is_met());
/// assert_eq!(plan.settings(), [("link.rate", "20Gbps".to_owned())]);
/// # Ok::<(), rxsim::Error>(())
/// ```
pub fn plan(scenario: &Scenario, targets: &[&str], minimize: &[&str]) -> Result<Plan> {
    let question = Question::new(scenario.clone(), targets, minimize)?;
    let plan = question.answer(&|| ())?;
    Ok(Plan {
        is_met: plan.met,
        settings: spelled(plan.settings().iter().map(|(key, value)| (*key, value))),
        prediction: plan.prediction,
        warnings: plan.warnings,
    })
}

/// The answer of [`plan`], or the nearest miss.
#[derive(Clone, Debug)]
pub struct Plan {
    is_met: bool,
    settings: Vec<Setting>,
    prediction: Prediction,
    warnings: Warnings,
}

impl Plan {
    /// Whether every target is met: the host can exist, its traffic arrives, it holds within the
    /// scenario's bounds, and the replications decide that.
    pub fn is_met(&self) -> bool {
        self.is_met
    }

    /// The value of each key that was minimized.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// What the scenario does with those values.
    pub fn prediction(&self) -> &Prediction {
        &self.prediction
    }

    /// Doubts about the answer and about the search.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The code of each of those warnings, in the same order.
    pub fn warning_codes(&self) -> &[WarningCode] {
        self.warnings.codes()
    }
}
