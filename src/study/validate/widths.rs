//! How far the built-in costs are likely to be off on a host that they were not fitted to.
//!
//! The widths are those with the best interval score on the throughputs that were predicted without
//! their own study. That score rewards a narrow range, and charges for each point by how far outside
//! it lies, so that widening everything does not pay. Only plain streams count: the others are off
//! mostly for their guessed round trips, which no width of the costs can make up for.

use std::array::from_fn;

use super::corpus::{Point, Traffic};
use crate::model::Metric;
use crate::scenario::cost_keys;
use crate::scenario::uncertain::{Family, Span, Subject, Unknown};
use crate::study::fit::Response;
use crate::study::lab::each;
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

    /// What each study makes of each choice. Each prediction must have been made without its study.
    pub fn choices(points: &[Point], predictions: &[Prediction]) -> Choices {
        let families = Family::PARTS.map(|family| {
            let keys = cost_keys()
                .flat_map(|(cost, keys)| [(cost, false, &keys[0]), (cost, true, &keys[1])]);
            Vec::from_iter(
                keys.filter(|(cost, remote, _)| family.has(cost, *remote)).map(|one| one.2),
            )
        });
        let families = families.each_ref().map(Vec::as_slice);
        let runs = (points.iter().zip(predictions))
            .filter(|(one, _)| one.traffic == Traffic::Stream && one.metric == Metric::Throughput);
        let streams = Vec::from_iter(runs.map(|(point, prediction)| Stream {
            series: &point.published.series,
            study: &point.published.study,
            measured: point.measured(prediction.scenario()),
            response: Response::new(prediction, point.metric, &families),
        }));
        let studies = Vec::from_iter(streams.chunk_by(|a, b| a.study == b.study));
        let [falls, rises, families] =
            STEPS.map(|steps| (0..=steps).map(|step| STEP * f64::from(step)));
        let mut all = Vec::new();
        for (fall, rise) in falls.flat_map(|fall| rises.clone().map(move |rise| (fall, rise))) {
            all.extend(families.clone().map(|family_rise| Self { fall, rise, family_rise }));
        }
        let by_study = |widths: Self| {
            let spans = Vec::from_iter(widths.spans().map(|(_, span)| span));
            let score = |study: &&[Stream]| {
                let all = study.chunk_by(|a, b| a.series == b.series).map(|one| score(&spans, one));
                // As in the fit of the costs, a study's points share their doubts.
                all.sum::<f64>() / (study.len() as f64).sqrt()
            };
            (widths, studies.iter().map(score).collect())
        };
        let names = studies.iter().map(|study| study[0].study.to_owned()).collect();
        Choices { studies: names, scores: each(all, by_study) }
    }
}

struct Stream<'a> {
    study: &'a str,
    series: &'a str,
    measured: f64,
    response: Response,
}

impl Stream<'_> {
    /// The logarithm of its throughput over the measured one, with a factor on each dial.
    fn error(&self, factors: [f64; DIALS]) -> f64 {
        let of_families = factors[1..].iter().map(|part| factors[0] * part);
        libm::log(self.response.at(of_families) / self.measured)
    }
}

/// Each point counts as it is, and as a change from the first of its series, as in the fit.
fn score(spans: &[(f64, f64)], series: &[Stream]) -> f64 {
    const ENDS: [f64; 2] = [1.0, -1.0];
    let at_ends = ENDS.map(|end| from_fn::<_, DIALS, _>(|dial| factor(spans[dial], end)));
    // A point's error, and what each dial alone adds to it at each end.
    let moves = |stream: &Stream| {
        let error = stream.error([1.0; DIALS]);
        let alone = |factors: [f64; DIALS], dial| {
            stream.error(from_fn(|one| if one == dial { factors[dial] } else { 1.0 })) - error
        };
        (error, at_ends.map(|factors| from_fn::<_, DIALS, _>(|dial| alone(factors, dial))))
    };
    let (first_error, of_first) = moves(&series[0]);
    let of_stream = |stream: &Stream| {
        let (error, moves) = moves(stream);
        // As `Cases` finds a range, and as `ratio` finds that of a change.
        let [low, high] = from_fn(|at| {
            let shares = shares(&moves[at].map(|one| -ENDS[at] * one));
            stream.error(from_fn(|dial| factor(spans[dial], ENDS[at] * shares[dial])))
        });
        let [down, up] = [f64::min, f64::max].map(|further| {
            let reach = |dial: usize| {
                (0..2).map(|at| moves[at][dial] - of_first[at][dial]).fold(0.0, further)
            };
            (0..DIALS).map(|dial| reach(dial).powi(2)).sum::<f64>().sqrt()
        });
        let change = error - first_error;
        interval_score(low, high) + interval_score(change - down, change + up)
    };
    series.iter().map(of_stream).sum()
}

/// For a range that should hold 0.
fn interval_score(low: f64, high: f64) -> f64 {
    high - low + 2.0 / OUTSIDE * (low.max(0.0) - high.min(0.0))
}

pub struct Choices {
    studies: Vec<String>,
    /// Each choice, with its score in each study.
    scores: Vec<(Widths, Vec<f64>)>,
}

impl Choices {
    pub fn best(&self, without: Option<&str>) -> Widths {
        let left_out = self.studies.iter().position(|study| Some(study.as_str()) == without);
        let totals = self.scores.iter().map(|(widths, scores)| {
            let kept = scores.iter().enumerate().filter(|(at, _)| Some(*at) != left_out);
            (*widths, kept.map(|(_, score)| score).sum())
        });
        let better =
            |best: (Widths, f64), next: (Widths, f64)| if next.1 < best.1 { next } else { best };
        totals.fold((self.scores[0].0, f64::MAX), better).0
    }
}
