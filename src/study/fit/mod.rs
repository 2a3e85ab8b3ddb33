//! Finds the costs, and the settings nobody wrote down, under which runs match their measurements.
//!
//! A simulation counts how often each operation runs for a page of payload. Cycles are linear in
//! those counts, so most costs come from least squares, repeated until the counts settle. Only
//! values that change the course of a run are searched for, by simulating candidates.

mod equations;
mod least_squares;
mod search;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use super::prediction::Prediction;
use crate::error::Result;
use crate::model::{self, Metric, Probe};
use crate::scenario::{Key, Scenario, Value};

/// Rounds of least squares from the first guess.
const ROUNDS: usize = 4;

/// One measured run, and the scenario that describes it.
#[derive(Clone, Debug)]
pub struct Observation {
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// A cost, from the profile lines of its own symbol and nothing else.
    Read,
    /// A cost, from throughput and total CPU, once the read ones are known.
    Solve,
    /// Any quantity, by simulating candidates. Its lower bound must be above 0.
    Search,
}

/// A value to find, in the base unit of its keys.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// They all get the same value.
    pub keys: Vec<&'static Key>,
    pub method: Method,
    pub bounds: (f64, f64),
    /// Where it starts, and where it stays if the evidence says nothing.
    pub start: f64,
    /// How far from `start` it may plausibly lie. Unknowns that the evidence cannot tell apart
    /// share a change in this proportion.
    pub spread: f64,
    /// Results are multiples of this, or else have three significant digits.
    pub step: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub observations: Vec<Observation>,
    pub unknowns: Vec<Unknown>,
    /// Seeds the search and its simulations. Keep it apart from the seed that judges the result.
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Fit {
    /// One for each unknown.
    pub values: Vec<f64>,
    /// Whether the evidence, and not the starting point, decided each.
    pub determined: Vec<bool>,
}

impl Unknown {
    fn round(&self, value: f64) -> f64 {
        let stepped = self.step.map_or(value, |step| (value / step).round() * step);
        let digits = if self.step.is_some() { 12 } else { 2 };
        format!("{stepped:.digits$e}")
            .parse()
            .unwrap_or(stepped)
            .clamp(self.bounds.0, self.bounds.1)
    }

    /// The keys with `number` as their value.
    pub fn changes(&self, number: f64) -> impl Iterator<Item = (&'static Key, Value)> {
        let value = move |key: &Key| key.kind.bounds().map(|(least, _)| least.like(number));
        self.keys.iter().filter_map(move |&key| Some((key, value(key)?)))
    }
}

impl Problem {
    /// Every key that `values` sets.
    pub fn changes(&self, values: &[f64]) -> Vec<(&'static Key, Value)> {
        self.unknowns
            .iter()
            .zip(values)
            .flat_map(|(unknown, &value)| unknown.changes(value))
            .collect()
    }

    /// Predicts every observation under `values`, from the given replications of the fit's own seed.
    fn simulate(
        &self,
        values: &[f64],
        replications: std::ops::Range<u64>,
    ) -> Result<Vec<Prediction>> {
        let changes = self.changes(values);
        let predict = |observation: &Observation| {
            let scenario = observation.scenario.with_values(&changes)?;
            let mut settings = scenario.settings().clone();
            settings.run.seed = self.seed;
            // A search meets many runs that never settle.
            settings.run.extensions = None;
            let outcomes = replications
                .clone()
                .into_par_iter()
                .map(|index| model::run(&settings, index, Probe::default()));
            Ok(Prediction::new(&scenario, outcomes.collect()))
        };
        self.observations.par_iter().map(predict).collect()
    }

    /// One round of least squares, on the operation counts that `fit`'s values give.
    fn solve(&self, fit: &mut Fit) -> Result<()> {
        let predictions = self.simulate(&fit.values, 0..2)?;
        let simulated = fit.values.clone();
        for method in [Method::Read, Method::Solve] {
            let rows = equations::build(self, &predictions, &simulated, method);
            least_squares::solve(&rows, &self.unknowns, method, fit);
        }
        Ok(())
    }
}

/// Solves `problem`. The same problem gives the same values on any number of threads.
pub fn fit(problem: &Problem) -> Result<Fit> {
    let unknowns = &problem.unknowns;
    let mut fit = Fit {
        values: unknowns.iter().map(|unknown| unknown.round(unknown.start)).collect(),
        determined: unknowns.iter().map(|unknown| unknown.method == Method::Search).collect(),
    };
    for _ in 0..ROUNDS {
        problem.solve(&mut fit)?;
    }
    if unknowns.iter().any(|unknown| unknown.method == Method::Search) {
        fit.values = search::explore(problem, &fit.values)?;
        problem.solve(&mut fit)?;
        problem.solve(&mut fit)?;
        fit.values = search::refine(problem, &fit.values)?;
    }
    Ok(fit)
}
