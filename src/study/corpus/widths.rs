//! How far the built-in costs are likely to be off on a host that they were not fitted to.
//!
//! The widths are those with the best interval score on the throughputs that were predicted without
//! their own study. That score rewards a narrow range, and charges for each point by how far outside
//! it lies, so that widening everything does not pay.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Published;
use super::linear::Linear;
use crate::model::Metric;
use crate::scenario::cost_keys;
use crate::scenario::uncertain::{Family, Span, Subject, Unknown};
use crate::study::prediction::Prediction;
use crate::study::uncertainty::{factor, shares};

/// The share of points that may lie outside. Part of every miss is not the costs' doing.
const OUTSIDE: f64 = 0.1;
/// The percentages that are tried, as their step and their number of steps.
const STEP: f64 = 5.0;
const STEPS: [u32; 3] = [12, 20, 20];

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

    /// The lowest throughput if `end` is 1, and the highest if -1, as `Cases` would find them.
    fn reach(self, linear: &Linear, end: f64) -> f64 {
        let spans: Vec<(f64, f64)> = self.spans().map(|(_, span)| span).collect();
        let at = |amounts: &[f64]| {
            let turned = |at: usize| factor(spans[at], end * amounts[at]);
            linear.at((1..spans.len()).map(|part| turned(0) * turned(part)))
        };
        let alone = |dial| at(&Vec::from_iter((0..spans.len()).map(|one| f64::from(one == dial))));
        let now = at(&vec![0.0; spans.len()]);
        let moves: Vec<f64> = (0..spans.len()).map(|dial| end * (now - alone(dial))).collect();
        now - end * moves.iter().fold(end * (now - at(&shares(&moves))), |a, b| a.max(*b))
    }

    fn score(self, linear: &Linear, measured: f64) -> f64 {
        let [low, high] = [1.0, -1.0].map(|end| libm::log(self.reach(linear, end) / measured));
        high - low + 2.0 / OUTSIDE * (low.max(0.0) - high.min(0.0))
    }
}

/// The score that each study gives to each choice of widths.
pub struct Scores(Vec<(Widths, BTreeMap<String, f64>)>);

impl Scores {
    /// Each prediction must have been made without its point's study.
    pub fn new<'a>(points: impl Iterator<Item = (&'a Published, &'a Prediction)>) -> Self {
        let groups = Family::PARTS.map(|family| {
            let prices = cost_keys().flat_map(|(cost, keys)| {
                [false, true].into_iter().zip(keys).filter(move |(remote, _)| family.has(cost, *remote))
            });
            prices.map(|(_, key)| key).collect()
        });
        let points: Vec<(&Published, Linear)> = points
            .filter(|(point, _)| point.metric().is_ok_and(|metric| metric == Metric::Throughput))
            .map(|(point, prediction)| (point, Linear::new(prediction, Metric::Throughput, &groups)))
            .collect();
        let [falls, rises, families] = STEPS.map(|steps| (0..=steps).map(|step| STEP * f64::from(step)));
        let mut all = Vec::new();
        for (fall, rise) in falls.flat_map(|fall| rises.clone().map(move |rise| (fall, rise))) {
            all.extend(families.clone().map(|family_rise| Widths { fall, rise, family_rise }));
        }
        let by_study = |widths: Widths| {
            let studies = points.chunk_by(|a, b| a.0.study == b.0.study).map(|study| {
                let sum: f64 = study.iter().map(|(point, one)| widths.score(one, point.value)).sum();
                // As in the fit of the costs, a study's points share their doubts.
                (study[0].0.study.clone(), sum / (study.len() as f64).sqrt())
            });
            (widths, studies.collect())
        };
        Self(all.into_par_iter().map(by_study).collect())
    }

    pub fn best(&self, without: Option<&str>) -> Widths {
        let total = |scores: &BTreeMap<String, f64>| -> f64 {
            scores.iter().filter(|(study, _)| Some(study.as_str()) != without).map(|one| one.1).sum()
        };
        let better = |best: (Widths, f64), next: (Widths, f64)| if next.1 < best.1 { next } else { best };
        let totals = self.0.iter().map(|(widths, scores)| (*widths, total(scores)));
        totals.fold((self.0[0].0, f64::MAX), better).0
    }
}
