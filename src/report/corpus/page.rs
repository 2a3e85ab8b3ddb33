//! The comparison as a page with a plot.

use std::path::PathBuf;

use super::{Comparison, METHOD, TITLE, tables, verdict};
use crate::error::Result;
use crate::files::Out;
use crate::model::Metric;
use crate::report::html::Page;
use crate::report::next;
use crate::report::plot::{Axis, Dot, DotSeries, Figure, Scatter};
use crate::study::corpus::{Point, Score};

const CERTAINTY: &str = "These scores flatter the model, since its mechanisms were chosen with the \
    same studies in view.";

/// Writes the page, its plot and the JSON, and returns the page's path.
pub fn save(result: &Comparison, warnings: &[String], folder: &Out) -> Result<PathBuf> {
    let Comparison { corpus, left_out, fitted } = result;
    let error = tables::percent(Score::of(left_out).all.as_is);
    let mut page = Page::new(TITLE, CERTAINTY, next::calibrate());
    page.answer(
        &format!("On a study that it was not fitted to, rxsim is {error} off"),
        &verdict(left_out),
    );
    page.warnings(warnings).paragraph(METHOD);
    page.table(&tables::scores(&[("left out", left_out), ("fitted", fitted)]));
    page.plot("corpus-points", agreement(left_out), "Each study is left out of its own fit.");
    page.heading("Left out, by study").table(&tables::studies(corpus, left_out));
    for study in &corpus.studies {
        page.section(&study.name).paragraph(&study.setup).note(&study.credit);
        page.table(&tables::points(result, &study.name));
    }
    page.attach_json("reproduce.json", &super::json(result)).save(folder)
}

fn agreement(points: &[Point]) -> impl Figure + use<> {
    let mut hosts: Vec<&String> = points.iter().map(|point| &point.published.scenario).collect();
    hosts.sort_unstable();
    hosts.dedup();
    let series = |host: &String| DotSeries {
        name: host.clone(),
        dots: (points.iter().filter(|point| point.published.scenario == *host))
            .filter(|point| point.published.metric().is_ok_and(|own| own == Metric::Throughput))
            .map(|point| Dot { x: point.published.value, y: point.predicted, ..Dot::default() })
            .collect(),
    };
    Scatter {
        title: "Throughput at each point".into(),
        x: Axis::log("Measured (Gbit/s)"),
        y: Axis::log("Predicted (Gbit/s)"),
        series: hosts.into_iter().map(series).collect(),
        diagonal: Some("exact".into()),
    }
}
