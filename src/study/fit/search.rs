//! The search for values that change the course of a run, and so must be simulated.
//!
//! Runs are noisy, so candidates race: all get a replication, and only the better ones get more.

use rayon::prelude::*;

use super::equations::{CPU_ERROR, Run, THROUGHPUT_ERROR};
use super::{Method, Observation, Problem, Unknown};
use crate::engine::Stream;
use crate::error::Result;
use crate::model::{Metric, Outcome};
use crate::study::prediction::Prediction;
use crate::study::stats::{mean, stddev};

/// Candidates in a race for each value that is searched.
const CANDIDATES_EACH: usize = 10;
/// The replications that survivors have after each stage. A third go on to the next.
const STAGES: [u64; 3] = [1, 3, 8];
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

/// The best of a Sobol sample of the whole range.
pub fn explore(problem: &Problem, values: &[f64]) -> Result<Vec<f64>> {
    race(problem, values, |candidate, dimension, unknown, _| {
        let share = sobol_burley::sample(candidate as u32, dimension as u32, problem.seed as u32);
        shifted(unknown, unknown.bounds.0, f64::from(share))
    })
}

/// The best of `values` and some points near them.
pub fn refine(problem: &Problem, values: &[f64]) -> Result<Vec<f64>> {
    let mut random = Stream::new(&[problem.seed]);
    race(problem, values, |_, _, unknown, value| {
        shifted(unknown, value, REFINE_STEP * random.normal())
    })
}

struct Candidate {
    values: Vec<f64>,
    /// One for each observation, from all its replications so far.
    predictions: Vec<Prediction>,
    score: f64,
}

/// `draw` gives a value from the candidate's number, the dimension, the unknown and its present value.
fn race(
    problem: &Problem,
    values: &[f64],
    mut draw: impl FnMut(usize, usize, &Unknown, f64) -> f64,
) -> Result<Vec<f64>> {
    let entrant = |values| Candidate { values, predictions: Vec::new(), score: 0.0 };
    let mut field = vec![entrant(values.to_vec())];
    for candidate in 1..CANDIDATES_EACH * searched(problem).count() {
        let mut drawn = values.to_vec();
        for (dimension, (index, unknown)) in searched(problem).enumerate() {
            drawn[index] = draw(candidate, dimension, unknown, values[index]);
        }
        field.push(entrant(drawn));
    }

    let mut done = 0;
    for replications in STAGES {
        field
            .par_iter_mut()
            .try_for_each(|candidate| candidate.extend(problem, done..replications))?;
        field.sort_by(|a, b| a.score.total_cmp(&b.score));
        field.truncate(field.len().div_ceil(3));
        done = replications;
    }
    Ok(field.swap_remove(0).values)
}

impl Candidate {
    fn extend(&mut self, problem: &Problem, replications: std::ops::Range<u64>) -> Result<()> {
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
