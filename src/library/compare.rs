use super::{Setting, spelled};
use crate::Prediction;
use crate::model::Metric;
use crate::study::compare::{self as study, Reading};

/// Tells a real change from noise.
///
/// With equal `run.seed` and `run.replications`, the replications are compared in pairs.
///
/// ```
/// let slow = rxsim::Scenario::load("talk/devmem-2cpu-swgro")?
///     .with("run.warmup", "20ms")?
///     .with("run.duration", "10ms")?
///     .with("link.rate", "10Gbps")?;
/// let fast = slow.with("link.rate", "20Gbps")?;
/// let comparison = rxsim::compare(&rxsim::predict(&slow), &rxsim::predict(&fast));
///
/// assert_eq!(comparison.settings(), [("link.rate", "20Gbps".to_owned())]);
/// let gain = comparison.difference("throughput_gbps").expect("a metric");
/// assert!(gain.is_significant() && gain.percent() > Some(95.0));
/// # Ok::<(), rxsim::Error>(())
/// ```
pub fn compare(base: &Prediction, other: &Prediction) -> Comparison {
    let changed =
        other.scenario().entries().filter(|(key, value)| base.scenario().value(key) != *value);
    let rise = |&metric| Difference(Reading::of(other, metric).minus(&Reading::of(base, metric)));
    Comparison { settings: spelled(changed), differences: Metric::ALL.iter().map(rise).collect() }
}

/// How one prediction differs from a base.
#[derive(Clone, Debug)]
pub struct Comparison {
    settings: Vec<Setting>,
    /// In the order of `Metric::ALL`.
    differences: Vec<Difference>,
}

impl Comparison {
    /// The keys whose values are not the base's.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// The metric with this name, less the base's.
    pub fn difference(&self, name: &str) -> Option<Difference> {
        Metric::from_name(name).map(|metric| self.differences[metric as usize])
    }
}

/// How far a metric moved.
#[derive(Clone, Copy, Debug)]
pub struct Difference(pub(super) study::Difference);

impl Difference {
    /// In the metric's unit.
    pub fn mean(&self) -> f64 {
        self.0.mean
    }

    /// As a percentage of the base, unless that is 0.
    pub fn percent(&self) -> Option<f64> {
        self.0.percent()
    }

    /// The half-width of the mean's 95% interval. One replication gives none.
    pub fn ci95(&self) -> Option<f64> {
        self.0.ci95
    }

    /// Whether that interval leaves out zero. With no interval, any difference counts.
    pub fn is_significant(&self) -> bool {
        self.0.is_significant()
    }
}
