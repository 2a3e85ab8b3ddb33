//! What only the page of `rxsim compare` has.

use super::text;
use crate::model::Metric;
use crate::report::html::{Next, Page};
use crate::report::next;
use crate::report::plot::{BarSeries, Bars};
use crate::report::run::Diagram;
use crate::study::compare::{Comparison, Kind, Point, Row};
use crate::study::prediction::Prediction;

/// A plot shows at most this many functions or points.
const BARS_MAX: usize = 16;
/// The page has tables for at most this many points of a sweep.
const POINTS_MAX: usize = 200;

pub(super) fn fill(page: &mut Page, comparison: &Comparison, all: bool) {
    let sides = &comparison.sides;
    page.section("Metrics");
    throughput(page, comparison);
    page.note(&text::method(comparison));
    let points = text::points(comparison, all);
    for point in points.iter().take(POINTS_MAX) {
        if let Some(heading) = text::heading(point) {
            page.heading(&heading);
        }
        tables(page, comparison, &point.metrics, "metric", all);
    }
    let (shown, count) = (points.len().min(POINTS_MAX), comparison.points.len());
    if shown < count {
        page.note(&format!("These are {shown} of the {count} points. `compare.json` has all."));
    }
    if let [point] = comparison.points.as_slice() {
        profile(page, comparison, point, all);
    }

    if sides.iter().any(|side| side.prediction.is_some()) {
        page.section("The receive path");
    }
    for (at, side) in sides.iter().enumerate() {
        if let Some(prediction) = &side.prediction {
            let column = text::column(comparison, at);
            let plot = Diagram { prediction, title: format!("{column}: {}", side.name) };
            page.plot(&format!("path-{column}"), plot, prediction.reason());
        }
    }
}

pub(super) fn next(comparison: &Comparison) -> Next {
    let simulated = comparison.sides.iter().filter_map(|side| side.prediction.as_deref());
    // Servers that keep up carry the same traffic, and differ in how soon they answer.
    let merit = |side: &Prediction| match side.metric(Metric::Requests.name()) > Some(0.0) {
        true => -side.metric(Metric::LatencyP99.name()).unwrap_or(f64::INFINITY),
        false => side.throughput_gbps(),
    };
    let fastest = simulated.max_by(|a, b| merit(a).total_cmp(&merit(b)));
    if comparison.sides.iter().any(|side| side.kind == Kind::Measured) {
        Next {
            text: "Fit the costs to the measured run.".to_owned(),
            commands: vec!["rxsim calibrate --help".to_owned()],
        }
    } else if let Some(fastest) = fastest {
        next::explain(
            "See what else would help the fastest side that was simulated.",
            fastest.scenario(),
        )
    } else {
        let text = "Read what differs below. `rxsim sweep --baseline` fails a CI job on a loss.";
        Next { text: text.to_owned(), commands: Vec::new() }
    }
}

/// The rows that matter, and the whole table folded away.
fn tables(page: &mut Page, comparison: &Comparison, rows: &[Row], title: &str, all: bool) {
    let shown = text::table(comparison, rows, title, all);
    if !shown.rows.is_empty() {
        page.table(&shown);
    }
    if shown.rows.len() < rows.len() {
        page.folded("Every row, with those within the noise", |page| {
            page.table(&text::table(comparison, rows, title, true));
        });
    }
}

/// A group of bars for each named row, with a bar for each side.
fn bars(comparison: &Comparison, rows: &[(String, &Row)], title: &str, axis: &str) -> Bars {
    let series = (0..comparison.sides.len()).map(|side| {
        let values = || rows.iter().map(move |(_, row)| row.values[side].as_ref());
        BarSeries {
            name: text::label(comparison, side),
            values: values().map(|one| one.map_or(f64::NAN, |one| one.mean)).collect(),
            errors: values().map(|one| one.and_then(|one| one.ci95()).unwrap_or(0.0)).collect(),
        }
    });
    Bars {
        title: title.to_owned(),
        axis: axis.to_owned(),
        categories: rows.iter().map(|(name, _)| name.clone()).collect(),
        series: series.collect(),
        horizontal: true,
        ..Bars::default()
    }
}

fn throughput(page: &mut Page, comparison: &Comparison) {
    let rows =
        comparison.points.iter().filter_map(|one| Some((text::place(one), one.throughput()?)));
    let mut rows: Vec<(String, &Row)> = rows.collect();
    let mut caption = "Means, with their 95% intervals.".to_owned();
    if rows.len() > BARS_MAX {
        rows.sort_by(|a, b| b.1.largest_change().total_cmp(&a.1.largest_change()));
        rows.truncate(BARS_MAX);
        caption += &format!(" These are the {BARS_MAX} points that moved most.");
    }
    if !rows.is_empty() {
        let plot = bars(comparison, &rows, "Throughput", "Payload (Gbit/s)");
        page.plot("throughput", plot, &caption);
    }
}

fn profile(page: &mut Page, comparison: &Comparison, point: &Point, all: bool) {
    if point.profile.is_empty() {
        return;
    }
    page.section("Profile");
    let notable = point.profile.iter().filter(|row| row.notable).take(BARS_MAX);
    let rows: Vec<(String, &Row)> = notable.map(|row| (row.name.clone(), row)).collect();
    if rows.is_empty() {
        page.paragraph("No function's cost moved by enough to matter.");
    } else {
        let axis = match point.profile_unit {
            "percent" => "Cycles (%)",
            _ => "Cost (cycles per 4096 B of payload)",
        };
        page.plot("profile", bars(comparison, &rows, "Cost by function", axis), "");
    }
    tables(page, comparison, &point.profile, &text::profile_title(point), all);
}
