//! Finds the costs, and the settings nobody wrote down, under which runs match their measurements.
//!
//! A simulation counts how often each operation runs for a page of payload. Cycles are linear in
//! those counts, so most costs come from least squares, repeated until the counts settle. Only
//! values that change the course of a run are searched for, by simulating candidates.

mod equations;
mod problem;
mod response;
mod rewrite;
mod search;
mod solver;
mod spec;
#[cfg(test)]
mod tests;

use super::lab::{Step, simulate_each};
pub use equations::softened;
pub use problem::{MeasuredProfile, Method, Observation, Parameter, ProfileLine};
pub use response::Response;
pub use rewrite::{Rewrite, left_out_values};
pub use solver::Solver;
pub use spec::Spec;

use super::lab::each;
use super::prediction::Prediction;
use super::stats::three_digits;
use crate::error::Result;
use crate::scenario::{Key, Scenario, Value, keys};

/// The replications that give the counts, in a fit with a seed of its own.
const REPLICATIONS: u64 = 2;
/// The rounds of least squares between the two searches.
const ROUNDS_BETWEEN: usize = 2;

#[derive(Clone, Debug)]
pub struct Problem {
    pub observations: Vec<Observation>,
    pub parameters: Vec<Parameter>,
    /// Simulations of every observation, each with the costs that the one before gave.
    pub rounds: usize,
    /// Keeps the fit's runs apart from those that judge it. Without one, scenarios run as they are.
    pub seed: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Fit {
    /// One for each parameter.
    pub values: Vec<f64>,
    /// The values of the last simulations, and what those gave for each observation.
    simulated: Vec<f64>,
    predictions: Vec<Prediction>,
}

impl Problem {
    /// The same problem gives the same values on any number of threads.
    pub fn fit(&self, step: Step<'_>) -> Result<Fit> {
        let values = self.parameters.iter().map(|one| one.round(one.start)).collect();
        let mut fit = Fit { values, ..Fit::default() };
        self.settle(&mut fit, self.rounds, step)?;
        if self.has(Method::Search) {
            fit.values = search::explore(self, &fit.values)?;
            step();
            self.settle(&mut fit, ROUNDS_BETWEEN, step)?;
            fit.values = search::refine(self, &fit.values)?;
            step();
        }
        Ok(fit)
    }

    /// The most steps that `fit` takes.
    pub fn steps(&self) -> usize {
        let runs = self.observations.len();
        self.rounds * runs + if self.has(Method::Search) { ROUNDS_BETWEEN * runs + 2 } else { 0 }
    }

    /// The most steps that `fit` and then `leave_each_out` take.
    pub fn steps_with_left_out(&self) -> usize {
        let again = |first| if self.has(Method::Search) { self.without(first).steps() } else { 0 };
        self.steps() + self.sources().into_iter().map(|first| again(first) + 1).sum::<usize>()
    }

    /// Each source, with the keys of its scenario as the other sources alone give them.
    ///
    /// Only a search simulates again. Other fits take their counts from the runs of the `whole` one.
    pub fn leave_each_out(&self, whole: &Fit, step: Step<'_>) -> Result<Vec<rewrite::LeftOut>> {
        let fits = each(self.sources(), |first| {
            let others = self.without(first);
            let values = if self.has(Method::Search) {
                others.fit(step)?.values
            } else {
                let runs = self.observations.iter().zip(&whole.predictions);
                let kept = runs.filter(|(one, _)| one.source != first.source);
                let predictions = kept.map(|(_, prediction)| prediction.clone()).collect();
                let (values, simulated) = (whole.values.clone(), whole.simulated.clone());
                others.solve(&Fit { values, simulated, predictions })
            };
            step();
            Ok((first.source.clone(), self.changes(&first.scenario, &values)))
        });
        fits.into_iter().collect()
    }

    /// Whether the evidence, and not its start, decided each parameter.
    pub fn determined(&self, fit: &Fit) -> Vec<bool> {
        let mut determined = vec![true; self.parameters.len()];
        for method in self.solved_methods() {
            let solver = solver::Solver::new(self, fit, method);
            solver.undetermined(&fit.values).into_iter().for_each(|at| determined[at] = false);
        }
        determined
    }

    /// Each key that the `chosen` parameters set, with the first of them that does.
    fn assignments(
        &self,
        values: &[f64],
        chosen: impl Fn(&Parameter) -> bool,
    ) -> Vec<(&'static Key, Value, &Parameter)> {
        let chosen = || self.parameters.iter().zip(values).filter(|(one, _)| chosen(one));
        let mut all: Vec<(&Key, Value, &Parameter)> = Vec::new();
        for (parameter, &value) in chosen() {
            let alike = chosen().filter(|(other, _)| other.keys == parameter.keys);
            let factor = libm::exp(alike.map(|(_, value)| value).sum());
            for (at, &key) in parameter.keys.iter().enumerate() {
                let number = match parameter.method {
                    Method::Scale => three_digits(parameter.unscaled[at] * factor),
                    _ => value,
                };
                let is_new = all.iter().all(|(other, ..)| *other != key);
                let bounds = key.kind.bounds().filter(|_| is_new);
                all.extend(bounds.map(|(least, _)| (key, least.like(number), parameter)));
            }
        }
        all
    }

    fn changes(&self, scenario: &Scenario, values: &[f64]) -> Vec<(&'static Key, Value)> {
        let all = self.assignments(values, |one| one.applies_to(scenario));
        all.into_iter().map(|(key, value, _)| (key, value)).collect()
    }

    fn has(&self, method: Method) -> bool {
        self.parameters.iter().any(|one| one.method == method)
    }

    fn solved_methods(&self) -> impl Iterator<Item = Method> {
        [Method::Read, Method::Solve, Method::Scale].into_iter().filter(|&method| self.has(method))
    }

    /// The first observation of each.
    fn sources(&self) -> Vec<&Observation> {
        self.observations.chunk_by(|a, b| a.source == b.source).map(|all| &all[0]).collect()
    }

    fn without(&self, first: &Observation) -> Self {
        let mut others = self.clone();
        others.observations.retain(|one| one.source != first.source);
        others
    }

    fn simulate(
        &self,
        values: &[f64],
        replications: u64,
        step: Step<'_>,
    ) -> Result<Vec<Prediction>> {
        let scenario = |Observation { scenario, .. }: &Observation| {
            let own_runs = self.seed.into_iter().flat_map(|seed| {
                [
                    (keys::run::seed, Value::Count(seed)),
                    (keys::run::replications, Value::Count(replications)),
                    // A search meets many runs that never settle.
                    (keys::run::extensions, Value::Word("off")),
                ]
            });
            scenario.with_values(&Vec::from_iter(own_runs.chain(self.changes(scenario, values))))
        };
        let scenarios: Result<Vec<_>> = self.observations.iter().map(scenario).collect();
        Ok(simulate_each(&scenarios?, step))
    }

    /// Simulates and solves in turn, until the values stay or the rounds are over.
    fn settle(&self, fit: &mut Fit, rounds: usize, step: Step<'_>) -> Result<()> {
        for _ in 0..rounds {
            if fit.values != fit.simulated {
                fit.predictions = self.simulate(&fit.values, REPLICATIONS, step)?;
                fit.simulated = fit.values.clone();
                fit.values = self.solve(fit);
            }
        }
        Ok(())
    }

    /// The values that suit the counts of the fit's last simulations.
    fn solve(&self, fit: &Fit) -> Vec<f64> {
        let solve =
            |values: Vec<f64>, method| solver::Solver::new(self, fit, method).solve(&values);
        self.solved_methods().fold(fit.values.clone(), solve)
    }
}
