//! The search for values that change the course of a run, and so must be simulated.
//!
//! Runs are noisy, so candidates race: all get a replication, and only the better ones get more.

use std::ops::Range;

use rayon::prelude::*;

use super::equations::{CPU_ERROR, Run, THROUGHPUT_ERROR};
use super::{Method, Observation, Problem, Unknown};
use crate::engine::Stream;
use crate::error::Result;
use crate::model::{Metric, Outcome};
use crate::study::prediction::Prediction;
use crate::study::stats::{mean, stddev};

/// Sampled candidates in a race, for each value that is searched.
const ENTRANTS_EACH: usize = 10;
/// The points from which those of the second race are picked.
const SCREENED_EACH: usize = 150;
/// The replications that survivors have after each stage. A third go on to the next.
const STAGES: [u64; 3] = [1, 5, 20];
/// The standard deviation of a refining step, as a share of the range.
const REFINE_STEP: f64 = 0.07;
/// One deviation in a searched symbol: this share of its cycles a page, or of `SYMBOL_MIN`.
const SYMBOL_ERROR: f64 = 0.25;
const SYMBOL_MIN: f64 = 50.0;
/// One deviation in any other percentage, in points.
const PERCENT_ERROR: f64 = 5.0;

fn searched(problem: &Problem) -> impl Iterator<Item = (usize, &Unknown)> {
    problem.unknowns.iter().enumerate().filter(|(_, unknown)| unknown.method == Method::Search)
}

/// `value` moved by `share` of the unknown's range, on a logarithmic scale.
fn shifted(unknown: &Unknown, value: f64, share: f64) -> f64 {
    unknown.round(value * libm::pow(unknown.bounds.1 / unknown.bounds.0, share))
}

/// `values` with the searched ones drawn anew, from their dimension and their present value.
fn redrawn(
    problem: &Problem,
    values: &[f64],
    mut draw: impl FnMut(usize, &Unknown, f64) -> f64,
) -> Vec<f64> {
    let mut drawn = values.to_vec();
    for (dimension, (index, unknown)) in searched(problem).enumerate() {
        drawn[index] = draw(dimension, unknown, values[index]);
    }
    drawn
}

/// A Sobol sample of the whole range, with `each` points for every searched value.
fn sample(problem: &Problem, values: &[f64], each: usize) -> Vec<Vec<f64>> {
    let point = |number: usize| {
        redrawn(problem, values, |dimension, unknown, _| {
            let share = sobol_burley::sample(number as u32, dimension as u32, problem.seed as u32);
            shifted(unknown, unknown.bounds.0, f64::from(share))
        })
    };
    (1..each * searched(problem).count()).map(point).collect()
}

/// The best of `values` and a small sample of the whole range.
pub fn explore(problem: &Problem, values: &[f64]) -> Result<Vec<f64>> {
    race(problem, values, sample(problem, values, ENTRANTS_EACH))
}

/// The best of `values`, some points near them, and the likeliest of a large sample.
///
/// A small change of costs can tip a run into another cycle, so the best need not be near.
pub fn refine(problem: &Problem, values: &[f64]) -> Result<Vec<f64>> {
    let count = ENTRANTS_EACH * searched(problem).count();
    let mut entrants = screen(problem, values, sample(problem, values, SCREENED_EACH))?;
    entrants.truncate(count);
    let mut random = Stream::new(&[problem.seed]);
    let mut step =
        |_, unknown: &Unknown, value| shifted(unknown, value, REFINE_STEP * random.normal());
    entrants.extend((0..count / 2).map(|_| redrawn(problem, values, &mut step)));
    race(problem, values, entrants)
}

/// Ranks `points` cheaply: by one replication of the observation that `values` fit worst.
fn screen(problem: &Problem, values: &[f64], points: Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>> {
    let predictions = problem.simulate(values, 0..2)?;
    let misfit_of = |index: &usize| {
        misfit(&problem.observations[*index], &Run { problem, prediction: &predictions[*index] })
    };
    let worst = (0..predictions.len()).max_by(|a, b| misfit_of(a).total_cmp(&misfit_of(b)));
    let observations = worst.iter().map(|&index| problem.observations[index].clone()).collect();
    let narrow = Problem { observations, ..problem.clone() };
    let mut field: Vec<Candidate> = points.into_iter().map(Candidate::new).collect();
    rank(&narrow, &mut field, 0..1)?;
    Ok(field.into_iter().map(|candidate| candidate.values).collect())
}

/// Gives each candidate these replications more, and sorts the best first.
fn rank(problem: &Problem, field: &mut [Candidate], replications: Range<u64>) -> Result<()> {
    field.par_iter_mut().try_for_each(|one| one.extend(problem, replications.clone()))?;
    field.sort_by(|a, b| a.score.total_cmp(&b.score));
    Ok(())
}

fn race(problem: &Problem, values: &[f64], entrants: Vec<Vec<f64>>) -> Result<Vec<f64>> {
    let mut field: Vec<_> =
        [values.to_vec()].into_iter().chain(entrants).map(Candidate::new).collect();
    let mut done = 0;
    for replications in STAGES {
        rank(problem, &mut field, done..replications)?;
        field.truncate(field.len().div_ceil(3));
        done = replications;
    }
    Ok(field.swap_remove(0).values)
}

struct Candidate {
    values: Vec<f64>,
    /// One for each observation, from all its replications so far.
    predictions: Vec<Prediction>,
    score: f64,
}

impl Candidate {
    fn new(values: Vec<f64>) -> Self {
        Self { values, predictions: Vec::new(), score: 0.0 }
    }

    fn extend(&mut self, problem: &Problem, replications: Range<u64>) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.predictions).into_iter();
        for more in problem.simulate(&self.values, replications)? {
            let outcomes = earlier
                .next()
                .into_iter()
                .flat_map(|earlier| earlier.outcomes)
                .chain(more.outcomes);
            self.predictions.push(Prediction::new(&more.scenario, outcomes.collect()));
        }
        let runs = problem.observations.iter().zip(&self.predictions);
        self.score = runs
            .map(|(observation, prediction)| misfit(observation, &Run { problem, prediction }))
            .sum();
        Ok(())
    }
}

/// The squared error, in deviations, to expect from the scenario's own number of replications.
fn misfit(observation: &Observation, run: &Run<'_>) -> f64 {
    let replications = observation.scenario.settings().run.replications as f64;
    let squared = |measured: f64, error: f64, of: &dyn Fn(&Outcome) -> f64| {
        let errors: Vec<f64> = run
            .prediction
            .outcomes
            .iter()
            .map(|outcome| (of(outcome) - measured) / error)
            .collect();
        let (bias, noise) = (mean(&errors), stddev(&errors));
        bias * bias + noise * noise / replications
    };
    let of_metrics = observation.metrics.iter().map(|&(metric, measured)| {
        let error = match metric {
            Metric::Throughput => THROUGHPUT_ERROR * measured,
            _ if metric.unit() == "%" => PERCENT_ERROR,
            _ => CPU_ERROR * measured.max(1.0),
        };
        squared(measured, error, &|outcome| outcome.metrics[metric])
    });
    let of_symbols = observation.profile.iter().flat_map(|profile| {
        run.symbols(Method::Search).into_iter().filter_map(|symbol| {
            let listed = profile.line(symbol).map(|line| line.cycles_per_page);
            let measured = listed.or(profile.floor.is_finite().then_some(0.0))?;
            Some(squared(measured, SYMBOL_ERROR * measured.max(SYMBOL_MIN), &|outcome| {
                outcome
                    .profile
                    .iter()
                    .filter(|row| row.symbol == symbol)
                    .map(|row| row.cycles_per_page)
                    .sum()
            }))
        })
    });
    of_metrics.chain(of_symbols).sum()
}
