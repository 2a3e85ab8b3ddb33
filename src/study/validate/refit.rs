//! Fits the built-in values to a case or to the corpus again, and once more without each source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::allowances::Needs;
use super::case::{Case, Point, parse_changes};
use super::corpus::{self, Corpus};
use super::live;
use crate::error::{Error, Result};
use crate::scenario::{Key, Value, builtin};
use crate::study::fit::{Observation, Problem, Rewrite, Spec};
use crate::study::lab::Step;

pub struct Refit {
    problem: Problem,
    /// Without one, other measurements judge the fit.
    left_out_file: Option<String>,
    /// It also gives the ranges of the costs.
    corpus: Option<Corpus>,
}

/// The result of a refit, not yet written.
pub struct Refitted {
    /// The values that were solved or searched for.
    pub values: Vec<(&'static Key, Value)>,
    /// Each file's new text.
    pub files: BTreeMap<PathBuf, String>,
}

impl Refit {
    pub fn of_corpus(corpus: Corpus) -> Result<Self> {
        let spec: Spec = builtin::read_toml("cases/corpus/fit.toml")?;
        let problem =
            spec.problem(corpus.points.iter().map(corpus::Point::observation).collect())?;
        Ok(Self {
            problem,
            left_out_file: Some(corpus::LEFT_OUT_FILE.to_owned()),
            corpus: Some(corpus),
        })
    }

    pub fn of_live(bench: &live::Bench) -> Result<Self> {
        Ok(Self { problem: bench.problem()?, left_out_file: None, corpus: None })
    }

    pub fn of_case(case: &Case) -> Result<Self> {
        if case.study.is_some() {
            return Self::of_corpus(Corpus::load()?);
        }
        let spec = (case.fit.as_ref())
            .ok_or_else(|| Error::new(format!("case {} fits nothing", case.name)))?;
        let observe = |point: &Point| {
            Ok(Observation {
                source: point.name.clone(),
                series: String::new(),
                scenario: case
                    .scenario_of(point)?
                    .with_values(&parse_changes(&point.set_for_fit)?)?,
                metrics: point.measurements()?,
                profile: case.profile_of(point)?,
            })
        };
        let observations = case.points.iter().filter(|point| point.fitted).map(observe);
        let problem = spec.problem(observations.collect::<Result<_>>()?)?;
        Ok(Self { problem, left_out_file: Some(case.left_out_file()), corpus: None })
    }

    pub fn steps(&self) -> usize {
        let fits = if self.left_out_file.is_some() {
            self.problem.steps_with_left_out()
        } else {
            self.problem.steps()
        };
        fits + self.corpus.as_ref().map_or(0, |one| 2 * one.points.len())
    }

    /// Fits the scenario files in `folder`.
    pub fn run(&self, folder: &Path, step: Step<'_>) -> Result<Refitted> {
        let mut rewrite = Rewrite::open(folder, &self.problem)?;
        let fit = self.problem.fit(step)?;
        let values = rewrite.set(&self.problem, &fit);
        let mut left_out = Vec::new();
        if let Some(file) = &self.left_out_file {
            left_out = self.problem.leave_each_out(&fit, step)?;
            rewrite.set_left_out(file, &left_out)?;
        }
        if let Some(corpus) = &self.corpus {
            let costs = BTreeMap::from_iter(left_out);
            let predictions = corpus.simulate(|study| costs[study].clone(), step)?;
            let (widths, ranges) = corpus.ranges(&predictions, step);
            let allowances = Needs::of(&corpus.points, &predictions, &ranges).allowances(None);
            for unknown in widths.best(None).unknowns().into_iter().chain(allowances) {
                rewrite.set_range(builtin::ROOT, &unknown);
            }
        }
        Ok(Refitted { values, files: rewrite.into_texts() })
    }
}
