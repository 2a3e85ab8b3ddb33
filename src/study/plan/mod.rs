//! The smallest values of some keys that meet every target.
//!
//! Throughput is not monotonic in any size, so nothing is bisected. Candidates are tried in order,
//! and every one before the answer is shown to miss, by its own run or as `hopeless`.

mod bill;
mod candidates;
mod hopeless;
mod margin;
mod memory;
mod ring;
mod search;
mod stress;
#[cfg(test)]
mod tests;
mod trial;

pub use bill::Slack;
pub use candidates::Axis;
pub use margin::Edge;
pub use memory::RuleOfThumb;
pub use trial::Trial;

use std::collections::BTreeSet;

use super::change;
use super::expr::Expr;
use super::judge::{self, Figures, Judge, Objection, Ruling};
use super::lab::Lab;
use super::prediction::{Prediction, predict_among};
use super::range;
use super::uncertainty::Range;
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::choices::Api;
use crate::scenario::{Key, Scenario, Value, find_key, keys};
use crate::warning::{WarningCode, Warnings};
use search::{Found, Terms};
use stress::Stress;

/// What is asked: targets to meet, and keys to keep small.
pub struct Question {
    pub base: Scenario,
    pub targets: Vec<Expr>,
    /// The first matters most, and each later one only settles ties.
    pub axes: Vec<Axis>,
    /// Whether the answer is to withstand the likely errors, as far as a candidate can.
    pub has_ranges: bool,
    /// By how many percent the answer is to exceed the smallest that would do.
    pub headroom_pct: f64,
    pub judge: Judge,
    pub lab: Lab,
}

/// The answer to a question, or the nearest miss.
pub struct Plan {
    pub question: Question,
    /// Whether the answer is all that was asked for.
    pub met: bool,
    /// Whether a candidate meets the targets, if need be without headroom and likely errors.
    pub has_candidate: bool,
    /// On each target, for the chosen candidate.
    pub rulings: Vec<Ruling>,
    /// The number of the candidate that is the answer, or that comes nearest.
    pub chosen: usize,
    /// The same before headroom.
    pub smallest: usize,
    /// The cases of its unknowns in which the chosen candidate misses a target, the worst first.
    pub failures: Vec<String>,
    /// The worst of those, as clauses that follow "if".
    pub risks: Vec<String>,
    pub prediction: Prediction,
    /// Every candidate that was tried, in order.
    pub trials: Vec<Trial>,
    pub warnings: Warnings,
}

/// A key to minimize, with its candidates unless it takes the default ones.
type Wish = (&'static Key, Option<Vec<Value>>);

/// Reads `KEY` or `KEY=VALUES`.
fn wish(text: &str) -> Result<Wish> {
    let (name, values) = text.split_once('=').map_or((text, None), |(key, all)| (key, Some(all)));
    let key = find_key(name.trim())?;
    Ok((key, values.map(|values| range::parse(key, values)).transpose().map_err(Error::new)?))
}

/// What an `option` was `given`, or else what the file has, each with its place.
fn read<T>(
    option: &str,
    given: &[&str],
    own: &[(String, String)],
    parse: impl Fn(&str) -> Result<T>,
) -> Result<Vec<T>> {
    let own = own
        .iter()
        .filter(|_| given.is_empty())
        .map(|(text, place)| (text.as_str(), format!("{place}: {text}")));
    let all =
        Vec::from_iter(given.iter().map(|text| (*text, format!("{option} {text}"))).chain(own));
    if all.is_empty() {
        let key = option.trim_start_matches('-');
        return Err(Error::new(format!(
            "a plan needs {option}, or `{key}` in the scenario's [plan]"
        )));
    }
    let each = |(text, place): (&str, String)| {
        parse(text).map_err(|cause| Error::new(format!("{place}: {cause}")))
    };
    all.into_iter().map(each).collect()
}

impl Question {
    /// Either list takes the place of the one in the scenario's `[plan]`, unless it is empty.
    pub fn new(base: Scenario, targets: &[&str], wishes: &[&str]) -> Result<Self> {
        let own = &base.sweep().plan;
        let targets =
            read("--target", targets, &own.targets, |text| Expr::parse(text).map_err(Error::new))?;
        let wishes = read("--minimize", wishes, &own.minimize, wish)?;
        let has_steps = base.settings().step_period().is_some()
            || wishes.iter().any(|(key, _)| *key == keys::traffic::pattern);
        if let Some(metric) =
            targets.iter().flat_map(Expr::metrics).find(|it| it.is_of_steps() && !has_steps)
        {
            return Err(Error::new(format!("{} needs traffic.pattern collective", metric.name())));
        }
        Ok(Self {
            axes: candidates::axes(&base, &wishes)?,
            base,
            targets,
            has_ranges: true,
            headroom_pct: 0.0,
            judge: Judge::default(),
            lab: Lab::default(),
        })
    }

    /// The axis that headroom and the distance to a cliff are about: memory, or else the first.
    pub fn sized_axis(&self) -> usize {
        self.axes.iter().position(|axis| axis.key == keys::memory::size).unwrap_or(0)
    }

    /// A candidate's value on that axis.
    pub fn sized_value(&self, candidate: usize) -> &Value {
        let axis = self.sized_axis();
        &self.axes[axis].values[self.position(candidate, axis)]
    }

    fn size(&self, candidate: usize) -> Option<f64> {
        self.sized_value(candidate).number()
    }

    /// The size that headroom makes of a candidate's, if that is more.
    fn with_headroom(&self, candidate: usize) -> Option<f64> {
        let size = self.size(candidate)?;
        // Rounding must not push a value that is just enough to the next.
        Some(size * (1.0 + self.headroom_pct / 100.0 - 1e-12)).filter(|wanted| *wanted > size)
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

    /// Gives a key its fine steps again around an answer, and keeps the keys before it as they are there.
    ///
    /// Returns the candidate to go on from, and the trials, numbered anew.
    fn refine(&mut self, axis: usize, found: &Found) -> Option<(usize, Vec<Trial>, Terms)> {
        let [from, to] = [found.smallest, found.chosen].map(|one| self.position(one, axis));
        let fine = self.axes[axis].refined(from, to);
        if !found.met || fine == self.axes[axis] {
            return None;
        }
        let values = Vec::from_iter(found.trials.iter().map(|one| self.values(one.candidate)));
        let block = found.smallest / self.stride(axis) / self.axes[axis].values.len();
        self.axes[axis] = fine;
        let start = (block * self.axes[axis].values.len() + from) * self.stride(axis);
        let again = |(trial, values): (&Trial, Vec<(&Key, Value)>)| {
            let steps =
                self.axes.iter().zip(&values).enumerate().map(|(at, (axis, (_, value)))| {
                    Some(axis.values.iter().position(|one| one == value)? * self.stride(at))
                });
            Some(Trial { candidate: steps.sum::<Option<usize>>()?, ..trial.clone() })
        };
        let known = found.trials.iter().zip(values).map(again).collect::<Option<_>>()?;
        Some((start, known, found.terms.clone()))
    }

    /// Searches on rayon's current pool, whose size does not change the result.
    ///
    /// `tick` is called for each candidate tried. It is an error if no candidate can run.
    pub fn answer(mut self, tick: &(dyn Fn() + Sync)) -> Result<Plan> {
        let sized = &self.axes[self.sized_axis()];
        if self.headroom_pct > 0.0 && sized.values.iter().any(|value| value.number().is_none()) {
            return Err(Error::new(format!(
                "{} has no headroom, since a candidate is no number",
                sized.key
            )));
        }
        let mut found = search::run(&self, (0, Vec::new(), Terms::new(&self)), tick);
        for axis in 0..self.axes.len() {
            if let Some(known) = self.refine(axis, &found) {
                found = search::run(&self, known, tick);
            }
        }
        let Found { met: has_candidate, smallest, chosen, trials, .. } =
            search::surround(&self, found, tick);
        let finding = trials.iter().find(|one| one.candidate == chosen).map(|one| &one.finding);
        let mut scenario = self.scenario(chosen)?;
        let mut rulings = match finding {
            Some(Ok(finding)) => finding.rulings.clone(),
            _ => Vec::from_iter(
                judge::impossibility(&scenario).map(Objection::of).map(Ruling::Missed),
            ),
        };
        rulings.resize(self.targets.len(), Ruling::worst(&rulings));
        let finding = finding.and_then(|one| one.as_ref().ok());
        // The figures that are shown are those that were judged.
        let count = finding.map_or(0, |one| one.estimate.count() as u64);
        if count > scenario.settings().run.replications {
            scenario = scenario.with_values(&[(keys::run::replications, Value::Count(count))])?;
        }
        let mut prediction = predict_among(&self.lab, &scenario).tested();
        let mut failures =
            Vec::from_iter(rulings.iter().filter_map(|one| one.objection()?.case.clone()));
        let mut risks = Vec::new();
        if let Some(finding) = finding.filter(|_| self.has_ranges) {
            let stress = Stress::of(&self, finding, &BTreeSet::new());
            for (target, ruling) in self.targets.iter().zip(&mut rulings) {
                self.judge.across(target, &finding.estimate, &finding.limit, &stress.cases, ruling);
            }
            let range = Range::spanning(&prediction.estimate, &stress.cases);
            prediction = prediction.spanning(range);
            risks = stress.risks();
            failures.extend(stress.failures);
        }
        failures.dedup();
        let met = has_candidate && rulings.iter().all(|one| one.passes(self.judge));
        let mut plan = Plan {
            question: self,
            met,
            has_candidate,
            rulings,
            chosen,
            smallest,
            failures,
            risks,
            prediction,
            trials,
            warnings: Warnings::default(),
        };
        plan.met &= !plan.lacks_headroom();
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
            .filter(|one| one.finding.is_ok() && one.sound().is_none())
    }

    /// The value of `metric` at which the targets tip, with all else as in the chosen candidate.
    pub fn threshold(&self, metric: Metric) -> Option<f64> {
        let mut naming = self.question.targets.iter().filter(|one| one.metrics().contains(&metric));
        let figures = Figures::of(&self.prediction.estimate, self.prediction.limit());
        naming.find_map(|target| trial::threshold(target, &figures, metric))
    }

    /// At the throughput that a target asks for, or else at the one that is reached.
    pub fn rule_of_thumb(&self) -> Option<RuleOfThumb> {
        let gbps =
            self.threshold(Metric::Throughput).unwrap_or(self.prediction.mean(Metric::BurstRate));
        RuleOfThumb::new(self.prediction.scenario().settings(), gbps)
    }

    /// `None` if the unknowns were not tried.
    pub fn holds_across_ranges(&self) -> Option<bool> {
        self.question.has_ranges.then_some(self.met && self.failures.is_empty())
    }

    /// When the chosen candidate misses a target, as in `if your CPU is 11% slower`.
    pub fn risk(&self) -> String {
        match self.risks.as_slice() {
            [] => format!("with {}", self.failures.join(", and with ")),
            risks => format!("if {}", risks.join(", or if ")),
        }
    }

    pub fn lacks_headroom(&self) -> bool {
        self.has_candidate
            && self.question.with_headroom(self.smallest) > self.question.size(self.chosen)
    }

    fn doubt_answer(&self, doubts: &mut Warnings) {
        let (question, scenario) = (&self.question, &self.prediction.scenario());
        if !self.failures.is_empty() {
            let text = format!(
                "a target is missed {}, and no candidate makes up for that; measure it, or lower the target",
                self.risk()
            );
            doubts.add(WarningCode::RangeMissed, text);
        }
        if let Some(fault) = ring::fault(&self.prediction.estimate) {
            let delay = scenario.settings().host.softirq_delay;
            let text = format!(
                "a softirq that is {delay} late (host.softirq_delay) drops packets: {fault}"
            );
            doubts.add(WarningCode::RingTooShort, text);
        }
        if self.lacks_headroom() {
            let (percent, least) = (question.headroom_pct, question.sized_value(self.smallest));
            let text = format!(
                "no candidate that meets the targets is {percent}% above {least}; list larger ones"
            );
            doubts.add(WarningCode::HeadroomMissed, text);
        }
        doubts.extend(change::gaps(scenario).entries());
    }

    fn doubts(&self) -> Warnings {
        let scenario = &self.prediction.scenario();
        // Only an answer comes with the command that lifts this limit.
        let stands = |code| !(self.met && code == WarningCode::UdmabufLimit);
        let mut doubts: Warnings =
            self.prediction.warnings.entries().filter(|(code, _)| stands(*code)).collect();
        if self.has_candidate {
            self.doubt_answer(&mut doubts);
        }
        if let Ruling::Open(why) = Ruling::worst(&self.rulings) {
            doubts.add(
                WarningCode::Inconclusive,
                format!("a target is inconclusive: {}", why.message),
            );
        }
        let mut invalid = self.trials.iter().filter_map(|trial| trial.finding.as_ref().err());
        if let Some((_, first)) = invalid.next() {
            let count = 1 + invalid.count();
            doubts.add(
                WarningCode::InvalidPoint,
                format!("{count} of the candidates cannot run or cannot exist; the first: {first}"),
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
