//! How far the built-in costs are likely to be off on a host that they were not fitted to.
//!
//! The widths are those with the best interval score on the throughputs that were predicted without
//! their own study. That score rewards a narrow range, and charges for each point by how far outside
//! it lies, so that widening everything does not pay. Only plain streams count: the others are off
//! mostly for their guessed round trips, which no width of the costs can make up for.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Published;
use super::linear::Linear;
use crate::model::Metric;
use crate::scenario::cost_keys;
use crate::scenario::uncertain::{Family, Span, Subject, Unknown};
use crate::study::prediction::Prediction;
use crate::study::uncertainty::{factor, shares};

/// The share of points that may lie outside.
const OUTSIDE: f64 = 0.2;
/// The percentages that are tried, as their step and their number of steps.
const STEP: f64 = 5.0;
const STEPS: [u32; 3] = [12, 20, 20];

/// All costs together, and each family.
const DIALS: usize = 1 + Family::PARTS.len();

/// In percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Widths {
    /// Of all costs together.
    fall: f64,
    rise: f64,
    /// Of each family alone, which may fall by the same factor.
    family_rise: f64,
}

impl Widths {
    fn spans(self) -> impl Iterator<Item = (Family, (f64, f64))> {
        let apart = ((1e4 / (100.0 + self.family_rise)).round() - 100.0, self.family_rise);
        let parts = Family::PARTS.into_iter().map(move |family| (family, apart));
        [(Family::All, (-self.fall, self.rise))].into_iter().chain(parts)
    }

    pub fn unknowns(self) -> Vec<Unknown> {
        let unknown = |(family, (low, high))| Unknown {
            subject: Subject::Costs(family),
            span: Span::Percent(low, high),
            origin: "the fit".to_owned(),
        };
        self.spans().map(unknown).collect()
    }

    /// The throughput with each dial turned by its amount.
    fn at(self, linear: &Linear, amounts: &[f64]) -> f64 {
        let factors: Vec<f64> =
            self.spans().zip(amounts).map(|((_, span), amount)| factor(span, *amount)).collect();
        linear.at(factors[1..].iter().map(|part| factors[0] * part))
    }

    /// The logarithm of what each dial alone does at this end.
    fn moves(self, linear: &Linear, end: f64) -> [f64; DIALS] {
        let alone =
            |dial| std::array::from_fn::<_, DIALS, _>(|one| if one == dial { end } else { 0.0 });
        let unturned = self.at(linear, &[0.0; DIALS]);
        std::array::from_fn(|dial| libm::log(self.at(linear, &alone(dial)) / unturned))
    }

    /// Each point counts as it is, and as a change from the first of its series, as in the fit.
    fn score(self, series: &[(&Published, Linear)]) -> f64 {
        let error = |(point, linear): &(&Published, Linear)| {
            libm::log(self.at(linear, &[0.0; DIALS]) / point.value)
        };
        let of_first = [1.0, -1.0].map(|end| self.moves(&series[0].1, end));
        let each = series.iter().map(|one @ (point, linear)| {
            let moves = [1.0, -1.0].map(|end| self.moves(linear, end));
            // As `Cases` finds a range, and as `ratio` finds that of a change.
            let [low, high] = [(1.0, moves[0]), (-1.0, moves[1])].map(|(end, moves)| {
                let amounts = Vec::from_iter(
                    shares(&moves.map(|one| -end * one)).iter().map(|share| end * share),
                );
                libm::log(self.at(linear, &amounts) / point.value)
            });
            let [down, up] = [f64::min, f64::max].map(|further| {
                let reach = |dial: usize| {
                    [0, 1]
                        .map(|end| moves[end][dial] - of_first[end][dial])
                        .into_iter()
                        .fold(0.0, further)
                };
                (0..DIALS).map(|dial| reach(dial).powi(2)).sum::<f64>().sqrt()
            });
            let change = error(one) - error(&series[0]);
            interval_score(low, high) + interval_score(change - down, change + up)
        });
        each.sum()
    }
}

/// For a range that should hold 0.
fn interval_score(low: f64, high: f64) -> f64 {
    high - low + 2.0 / OUTSIDE * (low.max(0.0) - high.min(0.0))
}

/// The score that each study gives to each choice of widths.
pub struct Scores(Vec<(Widths, BTreeMap<String, f64>)>);

impl Scores {
    /// Each prediction must have been made without its point's study.
    pub fn new<'a>(points: impl Iterator<Item = (&'a Published, &'a Prediction)>) -> Self {
        let groups = Family::PARTS.map(|family| {
            let prices = cost_keys().flat_map(|(cost, keys)| {
                [false, true]
                    .into_iter()
                    .zip(keys)
                    .filter(move |(remote, _)| family.has(cost, *remote))
            });
            prices.map(|(_, key)| key).collect()
        });
        let points: Vec<(&Published, Linear)> = points
            .filter(|(point, _)| {
                point.is_plain() && point.metric().is_ok_and(|one| one == Metric::Throughput)
            })
            .filter_map(|(point, prediction)| {
                Some((point, Linear::of(point, prediction, &groups).ok()?))
            })
            .collect();
        let [falls, rises, families] =
            STEPS.map(|steps| (0..=steps).map(|step| STEP * f64::from(step)));
        let mut all = Vec::new();
        for (fall, rise) in falls.flat_map(|fall| rises.clone().map(move |rise| (fall, rise))) {
            all.extend(families.clone().map(|family_rise| Widths { fall, rise, family_rise }));
        }
        let by_study = |widths: Widths| {
            let studies = points.chunk_by(|a, b| a.0.study == b.0.study).map(|study| {
                let sum: f64 = study
                    .chunk_by(|a, b| a.0.shares_series(b.0))
                    .map(|one| widths.score(one))
                    .sum();
                // As in the fit of the costs, a study's points share their doubts.
                (study[0].0.study.clone(), sum / (study.len() as f64).sqrt())
            });
            (widths, studies.collect())
        };
        Self(all.into_par_iter().map(by_study).collect())
    }

    pub fn best(&self, without: Option<&str>) -> Widths {
        let total = |scores: &BTreeMap<String, f64>| -> f64 {
            scores
                .iter()
                .filter(|(study, _)| Some(study.as_str()) != without)
                .map(|one| one.1)
                .sum()
        };
        let better =
            |best: (Widths, f64), next: (Widths, f64)| if next.1 < best.1 { next } else { best };
        let totals = self.0.iter().map(|(widths, scores)| (*widths, total(scores)));
        totals.fold((self.0[0].0, f64::MAX), better).0
    }
}
