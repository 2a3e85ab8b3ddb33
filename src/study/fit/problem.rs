//! What was measured, and what is to be found.

use crate::model::Metric;
use crate::scenario::{Key, Scenario, builtin};
use crate::study::stats::three_digits;

/// One measured run, and the scenario that describes it.
#[derive(Clone, Debug)]
pub struct Observation {
    /// What is left out as a whole, such as a study.
    pub source: String,
    /// The observations of a source's series differ in one thing, and stand together.
    pub series: String,
    pub scenario: Scenario,
    pub metrics: Vec<(Metric, f64)>,
    pub profile: Option<MeasuredProfile>,
}

/// A profile in the model's symbols, summed over threads.
#[derive(Clone, Debug, Default)]
pub struct MeasuredProfile {
    pub lines: Vec<ProfileLine>,
    /// A symbol that is not listed took at most this many cycles a page. Infinite if unknown.
    pub floor: f64,
}

#[derive(Clone, Debug)]
pub struct ProfileLine {
    pub symbol: String,
    pub cycles_per_page: f64,
    /// Whether it was read with doubt, and so counts for less.
    pub uncertain: bool,
}

impl MeasuredProfile {
    pub fn line(&self, symbol: &str) -> Option<&ProfileLine> {
        self.lines.iter().find(|line| line.symbol == symbol)
    }
}

/// How a value is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// A cost, from the profile lines of its own symbol and nothing else.
    #[default]
    Read,
    /// A cost, from throughput and total CPU, once the read ones are known.
    Solve,
    /// The logarithm of a factor on costs, from series of runs whose set-up is partly guessed.
    #[serde(skip)]
    Scale,
    /// Any quantity, by simulating candidates. Its lower bound must be above 0.
    Search,
}

/// A value to find, in the base unit of its keys.
#[derive(Clone, Debug, Default)]
pub struct Parameter {
    /// They all get the same value, or the same factor.
    pub keys: Vec<&'static Key>,
    pub method: Method,
    pub bounds: (f64, f64),
    /// Where it starts, and where it stays if the evidence says nothing.
    pub start: f64,
    /// How far from `start` it may plausibly lie. Parameters that the evidence cannot tell apart
    /// share a change in this proportion.
    pub spread: f64,
    /// Results are multiples of this, or else have three significant digits.
    pub step: Option<f64>,
    /// For a factor, the cost of each key that it multiplies.
    pub unscaled: Vec<f64>,
    /// The built-in files that hold its keys. A factor applies only to their hosts and drivers.
    pub files: Vec<String>,
    /// What those files say of it.
    pub note: Option<String>,
}

impl Parameter {
    pub(super) fn round(&self, value: f64) -> f64 {
        let rounded = match self.step {
            _ if self.method == Method::Scale => value,
            Some(step) => {
                format!("{:.12e}", (value / step).round() * step).parse().unwrap_or(value)
            }
            None => three_digits(value),
        };
        rounded.clamp(self.bounds.0, self.bounds.1)
    }

    pub(super) fn applies_to(&self, scenario: &Scenario) -> bool {
        let driver = format!("{}{}", builtin::DRIVERS, scenario.settings().nic.driver);
        self.method != Method::Scale
            || self.files.iter().any(|file| file == scenario.name() || *file == driver)
    }
}
