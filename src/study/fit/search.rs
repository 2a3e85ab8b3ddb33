//! The search for values that change the course of a run, and so must be simulated.
//!
//! Runs are noisy, so candidates race: all get a replication, and only the better ones get more.

use super::equations::{CPU_ERROR, THROUGHPUT_ERROR, symbols};
use super::response::Counts;
use super::{Method, Observation, Parameter, Problem, REPLICATIONS};
use crate::engine::Stream;
use crate::error::Result;
use crate::model::{Metric, Outcome};
use crate::study::lab::each;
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

fn searched(problem: &Problem) -> impl Iterator<Item = (usize, &Parameter)> {
    problem
        .parameters
        .iter()
        .enumerate()
        .filter(|(_, parameter)| parameter.method == Method::Search)
}

/// `value` moved by `share` of the parameter's range, on a logarithmic scale.
fn shifted(parameter: &Parameter, value: f64, share: f64) -> f64 {
    parameter.round(value * libm::pow(parameter.bounds.1 / parameter.bounds.0, share))
}

/// `values` with the searched ones drawn anew, from their dimension and their present value.
fn redrawn(
    problem: &Problem,
    values: &[f64],
    mut draw: impl FnMut(usize, &Parameter, f64) -> f64,
) -> Vec<f64> {
    let mut drawn = values.to_vec();
    for (dimension, (index, parameter)) in searched(problem).enumerate() {
        drawn[index] = draw(dimension, parameter, values[index]);
    }
    drawn
}

/// A Sobol sample of the whole range, with `count` points for every searched value.
fn sample(problem: &Problem, values: &[f64], count: usize) -> Vec<Vec<f64>> {
    let seed = problem.seed.unwrap_or(0) as u32;
    let point = |number: usize| {
        redrawn(problem, values, |dimension, parameter, _| {
            let share = sobol_burley::sample(number as u32, dimension as u32, seed);
            shifted(parameter, parameter.bounds.0, f64::from(share))
        })
    };
    (1..count * searched(problem).count()).map(point).collect()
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
    let mut random = Stream::new(&[problem.seed.unwrap_or(0)]);
    let mut step =
        |_, parameter: &Parameter, value| shifted(parameter, value, REFINE_STEP * random.normal());
    entrants.extend((0..count / 2).map(|_| redrawn(problem, values, &mut step)));
    race(problem, values, entrants)
}

/// Ranks `points` cheaply: by one replication of the observation that `values` fit worst.
fn screen(problem: &Problem, values: &[f64], points: Vec<Vec<f64>>) -> Result<Vec<Vec<f64>>> {
    let misfits = misfits(problem, values, REPLICATIONS)?;
    let worst = problem.observations.iter().zip(misfits).max_by(|a, b| a.1.total_cmp(&b.1));
    let observations = worst.into_iter().map(|(one, _)| one.clone()).collect();
    rank(&Problem { observations, ..problem.clone() }, points, 1)
}

fn race(problem: &Problem, values: &[f64], entrants: Vec<Vec<f64>>) -> Result<Vec<f64>> {
    let mut field = [vec![values.to_vec()], entrants].concat();
    for replications in STAGES {
        field = rank(problem, field, replications)?;
        field.truncate(field.len().div_ceil(3));
    }
    Ok(field.swap_remove(0))
}

/// The best first.
fn rank(problem: &Problem, field: Vec<Vec<f64>>, replications: u64) -> Result<Vec<Vec<f64>>> {
    let score =
        |values: Vec<f64>| Ok((misfits(problem, &values, replications)?.iter().sum(), values));
    let mut scored: Vec<(f64, _)> = each(field, score).into_iter().collect::<Result<_>>()?;
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(scored.into_iter().map(|(_, values)| values).collect())
}

/// One for each observation.
fn misfits(problem: &Problem, values: &[f64], replications: u64) -> Result<Vec<f64>> {
    let predictions = problem.simulate(values, replications, &|| ())?;
    let runs = problem.observations.iter().zip(&predictions);
    Ok(runs.map(|(observation, prediction)| misfit(problem, observation, prediction)).collect())
}

/// The squared error, in deviations, to expect from the scenario's own number of replications.
fn misfit(problem: &Problem, observation: &Observation, prediction: &Prediction) -> f64 {
    let replications = observation.scenario.settings().run.replications as f64;
    let squared = |measured: f64, error: f64, of: &dyn Fn(&Outcome) -> f64| {
        let errors: Vec<f64> =
            prediction.outcomes.iter().map(|outcome| (of(outcome) - measured) / error).collect();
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
        symbols(problem, Counts(prediction), Method::Search).into_iter().filter_map(|symbol| {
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
