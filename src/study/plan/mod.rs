//! The smallest values of some keys that meet every target.
//!
//! Throughput is not monotonic in any size, so nothing is bisected. Candidates are tried in order,
//! and every one before the answer is shown to miss.

mod candidates;
pub mod host;
mod memory;
mod search;
#[cfg(test)]
mod tests;
mod trial;

pub use candidates::Axis;
pub use memory::RuleOfThumb;
pub use trial::Trial;

use super::expr::Expr;
use super::prediction::{Prediction, predict};
use super::range;
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::choices::Api;
use crate::scenario::{Key, Scenario, Value, find_key};
use crate::warning::{WarningCode, Warnings};

/// What is asked: targets to meet, and keys to keep small.
pub struct Question {
    pub base: Scenario,
    pub targets: Vec<Expr>,
    /// The first matters most, and each later one only settles ties.
    pub axes: Vec<Axis>,
}

/// The answer to a question, or the nearest miss.
pub struct Plan {
    pub question: Question,
    pub met: bool,
    /// The number of the candidate that is the answer, or that comes nearest.
    pub chosen: usize,
    pub prediction: Prediction,
    /// Every candidate that was tried, in order.
    pub trials: Vec<Trial>,
    pub warnings: Warnings,
}

/// A key to minimize, with its candidates unless it takes the default ones.
pub type Wish = (&'static Key, Option<Vec<Value>>);

/// Reads `KEY` or `KEY=VALUES`.
pub fn wish(text: &str) -> Result<Wish> {
    let (name, values) = text.split_once('=').map_or((text, None), |(key, all)| (key, Some(all)));
    let key = find_key(name.trim())?;
    Ok((key, values.map(|values| range::parse(key, values)).transpose().map_err(Error::new)?))
}

impl Question {
    pub fn new(base: Scenario, targets: Vec<Expr>, wishes: &[Wish]) -> Result<Self> {
        Ok(Self { axes: candidates::axes(&base, wishes)?, base, targets })
    }

    /// How many combinations of values there are. They are numbered in the order of preference.
    pub fn candidates(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// How far a candidate's number moves for one step along `axis`.
    fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|later| later.values.len()).product()
    }

    /// Which of the values of `axis` a candidate has.
    pub fn position(&self, candidate: usize, axis: usize) -> usize {
        candidate / self.stride(axis) % self.axes[axis].values.len()
    }

    /// The candidates that differ from `candidate` at most in `axis`, in order.
    pub fn line(&self, candidate: usize, axis: usize) -> Vec<usize> {
        let stride = self.stride(axis);
        let first = candidate - self.position(candidate, axis) * stride;
        (0..self.axes[axis].values.len()).map(|step| first + step * stride).collect()
    }

    pub fn values(&self, candidate: usize) -> Vec<(&'static Key, Value)> {
        (self.axes.iter().enumerate())
            .map(|(at, axis)| (axis.key, axis.values[self.position(candidate, at)].clone()))
            .collect()
    }

    fn scenario(&self, candidate: usize) -> Result<Scenario> {
        self.base.with_values(&self.values(candidate))
    }

    /// The metrics that the targets name, and then throughput if they do not.
    pub fn metrics(&self) -> Vec<Metric> {
        let mut metrics = Vec::new();
        for metric in self.targets.iter().flat_map(Expr::metrics).chain([Metric::Throughput]) {
            if !metrics.contains(&metric) {
                metrics.push(metric);
            }
        }
        metrics
    }

    /// Searches on rayon's current pool, whose size does not change the result.
    ///
    /// `tick` is called for each candidate tried. It is an error if no candidate can run.
    pub fn answer(self, tick: &(dyn Fn() + Sync)) -> Result<Plan> {
        let (chosen, trials) = search::run(&self, tick);
        let prediction = predict(&self.scenario(chosen)?);
        let mut plan = Plan {
            met: trials.iter().any(Trial::meets),
            question: self,
            chosen,
            prediction,
            trials,
            warnings: Warnings::default(),
        };
        plan.warnings = plan.doubts();
        Ok(plan)
    }
}

impl Plan {
    pub fn settings(&self) -> Vec<(&'static Key, Value)> {
        self.question.values(self.chosen)
    }

    /// The trials that differ from the chosen one at most in `axis`, in order.
    pub fn along(&self, axis: usize) -> Vec<&Trial> {
        let find = |candidate| self.trials.binary_search_by_key(&candidate, |one| one.candidate);
        let line = self.question.line(self.chosen, axis);
        line.into_iter().filter_map(|one| Some(&self.trials[find(one).ok()?])).collect()
    }

    /// The candidates after the answer that were tried and miss a target.
    pub fn larger_misses(&self) -> impl Iterator<Item = &Trial> {
        (self.trials.iter())
            .filter(|one| self.met && one.candidate > self.chosen)
            .filter(|one| one.finding.is_ok() && !one.meets())
    }

    /// The value of `metric` at which the targets tip, with all else as in the chosen candidate.
    pub fn threshold(&self, metric: Metric) -> Option<f64> {
        let mut naming = self.question.targets.iter().filter(|one| one.metrics().contains(&metric));
        naming.find_map(|target| trial::threshold(target, &self.prediction, metric))
    }

    /// At the throughput that a target asks for, or else at the one that is reached.
    pub fn rule_of_thumb(&self) -> Option<RuleOfThumb> {
        let gbps = self.threshold(Metric::Throughput).unwrap_or(self.prediction.throughput_gbps());
        RuleOfThumb::new(self.prediction.scenario.settings(), gbps)
    }

    fn doubts(&self) -> Warnings {
        let scenario = &self.prediction.scenario;
        // Only an answer comes with the command that lifts this limit.
        let stands = |code| !(self.met && code == WarningCode::UdmabufLimit);
        let mut doubts: Warnings =
            self.prediction.warnings.entries().filter(|(code, _)| stands(*code)).collect();
        let mut invalid = self.trials.iter().filter_map(|trial| trial.finding.as_ref().err());
        if let Some(first) = invalid.next() {
            let count = 1 + invalid.count();
            doubts.add(
                WarningCode::InvalidPoint,
                format!("{count} of the candidates cannot run; the first: {first}"),
            );
        }
        for axis in &self.question.axes {
            if axis.key.section() == "memory" && scenario.settings().app.api == Api::Copy {
                doubts.add(
                    WarningCode::KeyIgnored,
                    format!(
                        "{} has no effect with app.api copy, which uses ordinary pages",
                        axis.key.name
                    ),
                );
            }
        }
        doubts
    }
}
