//! How much wider than its unknowns make it a range must be, to hold for a host that nobody measured.
//!
//! The model's mechanisms were chosen with the corpus in view, and ranges that held four fifths of it
//! held half of other studies. So each end is set for nine tenths of it, with every study counting alike.

use super::corpus::Point;
use crate::scenario::uncertain::{Allowance, Span, Subject, Unknown};
use crate::study::prediction::Prediction;
use crate::study::uncertainty::{Range, allowance_of};

/// The share of the weight that may lie beyond each end.
const BEYOND: f64 = 0.05;
/// In percent. A range that is wider still says nothing.
const WIDEST: [f64; 2] = [-90.0, 900.0];

/// What one point needs, as logarithms: more room below, and more above.
struct Need<'a> {
    study: &'a str,
    allowance: Allowance,
    room: [f64; 2],
}

pub struct Needs<'a>(Vec<Need<'a>>);

/// No allowance at all.
pub fn none() -> [Unknown; 4] {
    Allowance::ALL.map(|one| unknown(one, Span::Known))
}

fn unknown(allowance: Allowance, span: Span) -> Unknown {
    Unknown { subject: Subject::Model(allowance), span, origin: "the fit".to_owned() }
}

impl<'a> Needs<'a> {
    /// Each prediction must have been made without its study, and each range without allowances.
    pub fn of(points: &'a [Point], predictions: &[Prediction], ranges: &[Range]) -> Self {
        let need = |((point, prediction), range): ((&'a Point, &Prediction), &Range)| {
            let mean = Some(prediction.mean(point.metric)).filter(|mean| mean.is_normal())?;
            let error = libm::log(point.measured(prediction.scenario()) / mean);
            let lacks = |end: f64| (error.powi(2) - libm::log(end / mean).powi(2)).max(0.0).sqrt();
            let (low, high) = range.ends(point.metric);
            Some(Need {
                study: &point.published.study,
                allowance: allowance_of(prediction.scenario().settings(), point.metric)?,
                room: if error < 0.0 { [lacks(low), 0.0] } else { [0.0, lacks(high)] },
            })
        };
        Self(points.iter().zip(predictions).zip(ranges).filter_map(need).collect())
    }

    pub fn allowances(&self, without: Option<&str>) -> [Unknown; 4] {
        Allowance::ALL.map(|allowance| {
            let counts = |need: &&Need| need.allowance == allowance && Some(need.study) != without;
            let needs = Vec::from_iter(self.0.iter().filter(counts));
            let studies = Vec::from_iter(needs.chunk_by(|a, b| a.study == b.study));
            let end = |side: usize, sign: f64| {
                let each = studies.iter().flat_map(|study| {
                    study
                        .iter()
                        .map(|need| (need.room[side], 1.0 / (study.len() * studies.len()) as f64))
                });
                let mut rooms = Vec::from_iter(each);
                rooms.sort_by(|a, b| b.0.total_cmp(&a.0));
                let mut beyond = 0.0;
                let first_held = rooms.iter().find(|(_, weight)| {
                    beyond += weight;
                    beyond > BEYOND
                });
                let percent = 100.0 * libm::expm1(sign * first_held.map_or(0.0, |(room, _)| *room));
                (sign * percent.abs().ceil()).clamp(WIDEST[0], WIDEST[1])
            };
            unknown(allowance, Span::Percent(end(0, -1.0), end(1, 1.0)))
        })
    }
}
