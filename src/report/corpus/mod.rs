//! The corpus beside its predictions, as text, JSON and a page.

mod json;
mod page;
mod tables;
#[cfg(test)]
mod tests;

use std::fmt::Write;

pub use json::json;
pub use page::save;

use super::format::paragraph;
use crate::study::corpus::{Corpus, Point, Score};
use tables::percent;

const TITLE: &str = "The model against other people's measurements";
const METHOD: &str = "Each CPU family and each driver has one set of costs. A point that is left out is \
    predicted with costs that were fitted without its whole study, and so were their ranges. \
    Anchored scales a series so that its \
    first point is right, as for a host that has been measured once. The figures are their authors', and \
    the scenarios that stand for them are model-labelled.";

/// Every point that can be expressed, under two sets of costs.
pub struct Comparison {
    pub corpus: Corpus,
    pub left_out: Vec<Point>,
    pub fitted: Vec<Point>,
}

fn verdict(left_out: &[Point]) -> String {
    let Score { all, throughput, cpu, direction_pct, .. } = Score::of(left_out);
    format!(
        "With its study left out of the fit, each of {} published figures is off by {} on average. Given \
         one measured point, a what-if is off by {} in throughput, where guessing that nothing changes is \
         off by {}, and by {} in CPU against {}. It has the right direction in {} of pairs. The likely ranges \
         hold {} of the throughputs, with a mean half-width of {}.",
        all.points,
        percent(all.as_is),
        percent(throughput.anchored),
        percent(throughput.nothing_changes),
        percent(cpu.anchored),
        percent(cpu.nothing_changes),
        percent(direction_pct),
        percent(throughput.ranges.held),
        percent(throughput.ranges.half_width)
    )
}

pub fn screen(result: &Comparison) -> String {
    let mut text = format!("{TITLE}\n{}", paragraph(METHOD));
    for study in &result.corpus.studies {
        let about = paragraph(&format!("{}: {}. {}.", study.name, study.credit, study.setup));
        let _ = write!(text, "\n{about}{}", tables::points(result, &study.name));
    }
    format!(
        "{text}\nLeft out, by study\n{}\n{}\n{}\n{}",
        tables::studies(&result.corpus, &result.left_out),
        tables::kinds(&result.left_out),
        tables::scores(&[("left out", &result.left_out), ("fitted", &result.fitted)]),
        paragraph(&verdict(&result.left_out))
    )
}
