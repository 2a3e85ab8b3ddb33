//! Fits one set of costs for each CPU family and driver, and again without each study.
//!
//! Simulations give the counts, and between them the figures are taken to follow from those. An error
//! weighs about as its size and not as its square, since a guessed set-up can be far off.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use super::linear::Linear;
use super::{Corpus, LEFT_OUT_FILE, Published, Scores, predict_each};
use crate::error::Result;
use crate::scenario::{Key, Scenario, Value, builtin, find_key};
use crate::study::reproduce::refit::Refit;
use crate::study::reproduce::rewrite::Rewrite;
use crate::study::stats::three_digits;

/// Simulations of the whole corpus, each with the costs that the one before gave.
const ROUNDS: usize = 3;
/// The relative error that counts as one deviation.
const ERROR: f64 = 0.1;
/// The first step of the search in the logarithm of a factor, and how often it is halved.
const STEP: f64 = 0.25;
const HALVINGS: i32 = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec {
    files: Vec<String>,
    start: BTreeMap<String, f64>,
    #[serde(rename = "group")]
    groups: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    meaning: String,
    costs: Vec<String>,
    files: Option<Vec<String>>,
    shared: Option<f64>,
    own: Option<f64>,
}

/// The logarithm of a factor on a group's prices, in one file or in all of the group's.
struct Unknown<'a> {
    group: usize,
    file: Option<&'a str>,
    spread: f64,
}

struct Problem<'a> {
    spec: &'a Spec,
    /// For each group, its keys with their starting prices.
    starts: Vec<Vec<(&'static Key, f64)>>,
    unknowns: Vec<Unknown<'a>>,
}

struct Observation<'a> {
    point: &'a Published,
    linear: Linear,
    /// For each group, the unknowns that scale it here, and their sum in the simulation.
    terms: Vec<(Vec<usize>, f64)>,
    /// A study's points share their doubts, so each counts for less where there are more.
    weight: f64,
}

fn sum(terms: &[usize], values: &[f64]) -> f64 {
    terms.iter().map(|&index| values[index]).sum()
}

impl<'a> Problem<'a> {
    fn new(spec: &'a Spec) -> Result<Self> {
        let root = Scenario::load(builtin::ROOT)?;
        let start = |name: &String| {
            let key = find_key(&format!("costs.{name}"))?;
            Ok((key, spec.start.get(name).copied().or(root.value(key).number()).unwrap_or(0.0)))
        };
        let starts = spec.groups.iter().map(|group| group.costs.iter().map(start).collect());
        let mut problem =
            Self { spec, starts: starts.collect::<Result<_>>()?, unknowns: Vec::new() };
        for (group, Group { shared, own, .. }) in spec.groups.iter().enumerate() {
            let files = problem.files(group).iter().map(|file| (Some(file.as_str()), *own));
            for (file, spread) in files.chain([(None, *shared)]) {
                problem.unknowns.extend(spread.map(|spread| Unknown { group, file, spread }));
            }
        }
        Ok(problem)
    }

    fn files(&self, group: usize) -> &'a [String] {
        self.spec.groups[group].files.as_ref().unwrap_or(&self.spec.files)
    }

    /// The file that gives `scenario` the prices of a group, if the group is fitted there.
    fn file_for(&self, group: usize, scenario: &Scenario) -> Option<&'a String> {
        let driver = format!("{}{}", builtin::DRIVERS, scenario.settings().nic.driver);
        self.files(group).iter().find(|file| *file == scenario.name() || **file == driver)
    }

    fn terms(&self, group: usize, file: &str) -> Vec<usize> {
        let applies = |one: &Unknown| one.group == group && one.file.is_none_or(|own| own == file);
        (0..self.unknowns.len()).filter(|&index| applies(&self.unknowns[index])).collect()
    }

    fn prices(&self, group: usize, file: &str, values: &[f64]) -> Vec<(&'static Key, Value)> {
        let factor = libm::exp(sum(&self.terms(group, file), values));
        let price = |&(key, start): &(_, f64)| (key, Value::Number(three_digits(start * factor)));
        self.starts[group].iter().map(price).collect()
    }

    fn changes(&self, scenario: &Scenario, values: &[f64]) -> Vec<(&'static Key, Value)> {
        let of_group = |group| Some(self.prices(group, self.file_for(group, scenario)?, values));
        (0..self.starts.len()).filter_map(of_group).flatten().collect()
    }

    fn observe<'c>(&self, corpus: &'c Corpus, values: &[f64]) -> Result<Vec<Observation<'c>>> {
        let predictions = predict_each(corpus, |point| {
            let scenario = point.scenario()?;
            scenario.with_values(&self.changes(&scenario, values))
        })?;
        let keys: Vec<Vec<_>> =
            self.starts.iter().map(|group| group.iter().map(|(key, _)| *key).collect()).collect();
        let mut observations = Vec::new();
        for (point, prediction) in corpus.expressed().zip(&predictions) {
            let terms = |group| {
                let file = self.file_for(group, &prediction.scenario);
                let terms = file.map(|file| self.terms(group, file)).unwrap_or_default();
                let simulated = sum(&terms, values);
                (terms, simulated)
            };
            let peers = corpus.expressed().filter(|other| other.study == point.study).count();
            observations.push(Observation {
                point,
                linear: Linear::of(point, prediction, &keys)?,
                terms: (0..keys.len()).map(terms).collect(),
                weight: 1.0 / (peers as f64).sqrt(),
            });
        }
        Ok(observations)
    }

    /// Each point counts as it is, and as a change from the first of its series.
    fn misfit(&self, observations: &[&Observation], values: &[f64]) -> f64 {
        let size = |error: f64| (1.0 + (error / ERROR).powi(2)).sqrt();
        let error = |one: &Observation| {
            let factor =
                |(terms, simulated): &(Vec<_>, f64)| libm::exp(sum(terms, values) - simulated);
            libm::log(one.linear.at(one.terms.iter().map(factor)) / one.point.value)
        };
        let pulls = self.unknowns.iter().zip(values).map(|(one, value)| value / one.spread);
        let mut total: f64 = pulls.map(|pull| pull * pull / 2.0).sum();
        for series in observations.chunk_by(|a, b| a.point.shares_series(b.point)) {
            let first = error(series[0]);
            for (one, error) in series.iter().map(|one| (one, error(one))) {
                total += one.weight * (size(error) + size(error - first));
            }
        }
        total
    }

    /// A compass search, which starts from the starting prices so that no other fit leaks into it.
    fn solve(&self, observations: &[Observation], without: Option<&str>) -> Vec<f64> {
        let kept: Vec<&Observation> =
            observations.iter().filter(|one| Some(one.point.study.as_str()) != without).collect();
        let mut values = vec![0.0; self.unknowns.len()];
        let mut least = self.misfit(&kept, &values);
        for step in (0..HALVINGS).map(|halvings| STEP * 0.5f64.powi(halvings)) {
            let mut has_moved = true;
            while std::mem::take(&mut has_moved) {
                for (index, step) in (0..values.len()).flat_map(|at| [(at, step), (at, -step)]) {
                    values[index] += step;
                    match self.misfit(&kept, &values) {
                        misfit if misfit < least => (least, has_moved) = (misfit, true),
                        _ => values[index] -= step,
                    }
                }
            }
        }
        values
    }
}

/// Fits the hosts and drivers in `folder`. `on_fit` hears of each round before it starts.
pub fn refit(corpus: &Corpus, folder: &Path, on_fit: impl Fn(&str)) -> Result<Refit> {
    let spec: Spec = builtin::read_toml("cases/corpus/fit.toml")?;
    let problem = Problem::new(&spec)?;
    let mut rewrite =
        Rewrite::open(folder, (0..spec.groups.len()).flat_map(|at| problem.files(at)))?;

    let (mut values, mut observations) = (vec![0.0; problem.unknowns.len()], Vec::new());
    for round in 1..=ROUNDS {
        on_fit(&format!("all studies, round {round} of {ROUNDS}"));
        observations = problem.observe(corpus, &values)?;
        values = problem.solve(&observations, None);
    }
    for (group, Group { meaning, .. }) in spec.groups.iter().enumerate() {
        for file in problem.files(group) {
            for (key, value) in problem.prices(group, file, &values) {
                rewrite.set(file, key, &value, Some(&format!("fitted to the corpus: {meaning}")));
            }
        }
    }

    on_fit("without each study");
    let mut firsts: Vec<&Published> = corpus.expressed().collect();
    firsts.dedup_by_key(|point| &point.study);
    // All points of a study share a host and a driver.
    let without = |point: &&Published| {
        let values = problem.solve(&observations, Some(&point.study));
        Ok((point.study.clone(), problem.changes(&point.scenario()?, &values)))
    };
    let fits: BTreeMap<_, _> = firsts.par_iter().map(without).collect::<Result<_>>()?;

    on_fit("the costs' ranges");
    let left_out =
        predict_each(corpus, |point| point.scenario()?.with_values(&fits[&point.study]))?;
    for unknown in Scores::new(corpus.expressed().zip(&left_out)).best(None).unknowns() {
        rewrite.set_range(builtin::ROOT, &unknown);
    }
    let in_order = firsts.iter().map(|point| (point.study.clone(), fits[&point.study].clone()));
    rewrite.set_left_out(LEFT_OUT_FILE, in_order.collect())?;
    Ok(Refit { values: Vec::new(), files: rewrite.into_texts() })
}
