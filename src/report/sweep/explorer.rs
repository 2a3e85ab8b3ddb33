//! The part of the page in which the reader picks a metric and the axes, and reads a point.

use std::collections::BTreeSet;

use maud::html;
use serde_json::{Value, json};

use super::placement::Placement;
use super::plots;
use crate::model::Metric;
use crate::report::format::plain;
use crate::report::html::Page;
use crate::report::plot::color::{self, Color};
use crate::study::sweep::{Design, Row, Summary};

/// With the limit on a summary's estimates, this keeps the page to a few megabytes.
const POINTS_MAX: usize = 20_000;

pub fn add(page: &mut Page, design: &Design, summary: &Summary) {
    let rows = thinned(design, summary);
    if rows.len() < summary.rows.len() || summary.metrics.len() < Metric::COUNT {
        page.note(&format!(
            "To stay small, this page holds {} of the {} points and {} of the {} metrics. \
             `results.csv` has them all, and `--metric` chooses which are here.",
            rows.len(),
            summary.rows.len(),
            summary.metrics.len(),
            Metric::COUNT
        ));
    }
    page.markup(html! { div #explorer { noscript { "This part needs JavaScript." } } })
        .data("sweep-data", &data(design, summary, &rows))
        .style(include_str!("explorer.css"))
        .script(include_str!("explorer.js"));
}

/// The start of a sample, or a coarser grid. The best point is always among them.
fn thinned<'a>(design: &Design, summary: &'a Summary) -> Vec<&'a Row> {
    let best = summary.best().map_or(0, |row| row.point);
    if design.sample.is_some() {
        return summary
            .rows
            .iter()
            .filter(|row| row.point < POINTS_MAX || row.point == best)
            .collect();
    }
    let mut strides = vec![1; design.axes.len()];
    let left = |strides: &[usize], axis: usize| design.axes[axis].len().div_ceil(strides[axis]);
    while (0..strides.len()).map(|axis| left(&strides, axis)).product::<usize>() > POINTS_MAX {
        let longest = (0..strides.len()).max_by_key(|&axis| left(&strides, axis)).unwrap_or(0);
        strides[longest] += 1;
    }
    let kept = |point| {
        let phase = |point, axis: usize| design.step(point, axis) % strides[axis];
        (0..strides.len()).all(|axis| phase(point, axis) == phase(best, axis))
    };
    summary.rows.iter().filter(|row| kept(row.point)).collect()
}

fn hex(Color(red, green, blue): Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$e}").parse().unwrap_or(value)
}

/// Columns and not objects, since a name for every number would triple the size.
fn data(design: &Design, summary: &Summary, rows: &[&Row]) -> Value {
    let placements: Vec<Placement> = design.axes.iter().map(Placement::new).collect();
    let axes = plots::moving(design, &placements).into_iter().map(|index| {
        let (axis, placement) = (&design.axes[index], &placements[index]);
        let step = |row: &&Row| design.step(row.point, index);
        let used: Vec<usize> = rows.iter().map(step).collect::<BTreeSet<_>>().into_iter().collect();
        let tick = |step: usize| json!([placement.positions[step], plain(&axis.label(step))]);
        json!({
            "name": axis.name(),
            "log": placement.log,
            "ordered": placement.ordered,
            "ticks": placement.ticks(axis).into_iter().map(tick).collect::<Vec<_>>(),
            "values": used.iter().copied().map(tick).collect::<Vec<_>>(),
            "steps": rows.iter().map(|row| used.partition_point(|&other| other < step(row))).collect::<Vec<_>>(),
        })
    });
    let metrics = summary.metrics.iter().enumerate().map(|(at, metric)| {
        let column = |pick: fn(&(f64, f64)) -> f64| -> Vec<Option<f64>> {
            rows.iter().map(|row| row.estimates.get(at).map(pick)).collect()
        };
        json!({
            "name": metric.name(),
            "unit": metric.unit(),
            "meaning": metric.meaning(),
            "means": column(|estimate| rounded(estimate.0, 4)),
            "ci95": column(|estimate| rounded(estimate.1, 1)),
        })
    });
    let present: Vec<_> = summary.bottlenecks().into_iter().map(|(one, _)| one).collect();
    let limit = |row: &&Row| present.iter().position(|&one| row.bottleneck == Some(one));
    let best = summary.best().and_then(|best| rows.iter().position(|row| row.point == best.point));
    json!({
        "sampled": design.sample.is_some(),
        "best": best.unwrap_or(0),
        "colors": (0..8).map(|index| hex(color::series(index))).collect::<Vec<_>>(),
        "bottlenecks": present.iter().map(|one| one.name()).collect::<Vec<_>>(),
        "limits": rows.iter().map(limit).collect::<Vec<_>>(),
        "axes": axes.collect::<Vec<_>>(),
        "metrics": metrics.collect::<Vec<_>>(),
    })
}
