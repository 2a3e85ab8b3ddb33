//! Other people's measurements, each predicted with costs that were fitted without its study.

mod fit;
mod linear;
mod points;
mod score;
mod widths;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use fit::refit;
pub use points::{Corpus, Published, Study};
pub use score::{Errors, Score};

use super::prediction::{Prediction, simulate};
use super::record::{self, Basis};
use super::reproduce::refit::left_out_values;
use super::uncertainty::Range;
use crate::error::Result;
use crate::model::Bottleneck;
use crate::scenario::{Key, Scenario, Value};
use points::Run;
use widths::Scores;

/// What `rxsim reproduce` calls this comparison.
pub const NAME: &str = "corpus";
const LEFT_OUT_FILE: &str = "corpus/left-out.csv";

/// A published point and its prediction.
#[derive(Clone, Debug)]
pub struct Point {
    pub published: Published,
    pub predicted: f64,
    pub bottleneck: Bottleneck,
    /// Only where the study is left out, of the costs and of their ranges alike.
    pub range: Option<(f64, f64)>,
}

impl Point {
    pub fn error_pct(&self) -> f64 {
        100.0 * (self.predicted / self.published.value - 1.0)
    }
}

/// Which costs a prediction uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Costs {
    /// Those that were fitted without the point's study.
    LeftOut,
    /// The built-in ones, which were fitted to all.
    Fitted,
}

/// The costs of a study's host and driver, as the other studies alone give them.
pub fn values_without(study: &str) -> Result<Vec<(&'static Key, Value)>> {
    left_out_values(LEFT_OUT_FILE, study)
}

/// Predicts every point that can be expressed, with `overrides` on top.
pub fn compare(
    corpus: &Corpus,
    costs: Costs,
    overrides: &[(&'static Key, Value)],
) -> Result<Vec<Point>> {
    let predictions = predict_each(corpus, |point| {
        let mut changes = match costs {
            Costs::LeftOut => values_without(&point.study)?,
            Costs::Fitted => Vec::new(),
        };
        changes.extend_from_slice(overrides);
        point.scenario()?.with_values(&changes)
    })?;
    let ranges = (costs == Costs::LeftOut).then(|| ranges(corpus, &predictions));
    let point = |(published, prediction): (&Published, &Prediction)| {
        let (metric, scale) =
            (published.metric()?, published.scale(prediction.scenario.settings()));
        let range = ranges.as_ref().map(|ranges| ranges[&published.run()].ends(metric));
        Ok(Point {
            published: published.clone(),
            predicted: scale * record::raw_means(&prediction.records)[metric],
            bottleneck: prediction.bottleneck(),
            range: range.map(|(low, high)| (scale * low, scale * high)),
        })
    };
    corpus.expressed().zip(&predictions).map(point).collect()
}

/// The range of each run, as `rxsim run` finds it, with the widths that the other studies give.
fn ranges<'a>(corpus: &'a Corpus, left_out: &[Prediction]) -> BTreeMap<Run<'a>, Range> {
    let scores = Scores::new(corpus.expressed().zip(left_out));
    let runs: BTreeMap<_, _> = corpus.expressed().map(Published::run).zip(left_out).collect();
    let range = |(run @ (study, ..), prediction): (Run<'a>, &Prediction)| {
        let scenario = prediction.scenario.with_unknowns(&scores.best(Some(study)).unknowns());
        (run, Range::of(Basis { scenario: &scenario, ..prediction.basis() }))
    };
    Vec::from_iter(runs).into_par_iter().with_max_len(1).map(range).collect()
}

/// One for each expressed point. A run that stands in several series is simulated once.
fn predict_each(
    corpus: &Corpus,
    scenario: impl Fn(&Published) -> Result<Scenario> + Sync,
) -> Result<Vec<Prediction>> {
    let runs: BTreeMap<_, _> = corpus.expressed().map(|point| (point.run(), point)).collect();
    let runs: Vec<_> = runs.into_iter().collect();
    let predictions: BTreeMap<_, _> = (runs.into_par_iter().with_max_len(1))
        .map(|(run, point)| Ok((run, simulate(&scenario(point)?))))
        .collect::<Result<_>>()?;
    Ok(corpus.expressed().map(|point| predictions[&point.run()].clone()).collect())
}
