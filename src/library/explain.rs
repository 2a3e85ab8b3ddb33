use super::{Difference, Setting, spelled};
use crate::error::Result;
use crate::study::explain::{Ranked, Survey, Verdict};
use crate::{Prediction, Scenario};

/// Simulates each plausible change, as `rxsim explain` does, and keeps those that help.
///
/// ```
/// let host = rxsim::Scenario::load("talk/devmem-2cpu-swgro")?
///     .with("kernel.rcvbuf", "128KiB")?
///     .with("run.warmup", "5ms")?
///     .with("run.duration", "5ms")?;
/// let explanation = rxsim::explain(&host)?;
/// let best = &explanation.suggestions()[0];
///
/// assert_eq!(best.settings()[0].0, "kernel.rcvbuf");
/// println!("{:+.1} in {}", best.gain().mean(), explanation.metric());
/// # Ok::<(), rxsim::Error>(())
/// ```
pub fn explain(scenario: &Scenario) -> Result<Explanation> {
    let found = Survey::new(scenario, false)?.rank(&|| ());
    let suggestion = |Ranked { change, gain, .. }: &Ranked| Suggestion {
        settings: spelled(change.settings.iter().map(|(key, value)| (*key, value))),
        kind: change.kind.name(),
        gain: Difference(*gain),
    };
    Ok(Explanation {
        suggestions: found.with(Verdict::Gain).map(suggestion).collect(),
        metric: found.goal.metric().name(),
        prediction: found.base,
    })
}

/// What [`explain`] found.
#[derive(Clone, Debug)]
pub struct Explanation {
    prediction: Prediction,
    metric: &'static str,
    suggestions: Vec<Suggestion>,
}

impl Explanation {
    /// What the scenario does unchanged.
    pub fn prediction(&self) -> &Prediction {
        &self.prediction
    }

    /// The metric of the gains: `throughput_gbps`, or `cpu.total_pct` if no more data can arrive.
    pub fn metric(&self) -> &'static str {
        self.metric
    }

    /// The changes that gain more than the noise, the best first.
    pub fn suggestions(&self) -> &[Suggestion] {
        &self.suggestions
    }
}

/// One change that helps.
#[derive(Clone, Debug)]
pub struct Suggestion {
    settings: Vec<Setting>,
    kind: &'static str,
    gain: Difference,
}

impl Suggestion {
    /// The keys to change together.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// What the change takes, such as `host`, `application`, `kernel` or `cost`.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// Throughput gained, or CPU saved.
    pub fn gain(&self) -> Difference {
        self.gain
    }
}
