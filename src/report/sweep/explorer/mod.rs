//! The part of the page in which the reader gives a target, and sorts, filters and reads the points.

use std::collections::BTreeSet;

use maud::html;
use serde_json::{Value, json};

use super::placement::Placement;
use super::{plots, text};
use crate::model::{Bottleneck, Metric};
use crate::report::format::{plain, shell};
use crate::report::html::Page;
use crate::report::next;
use crate::report::plot::color::{self, Color};
use crate::scenario::keys;
use crate::study::sweep::{Axis, Design, Row, Summary, Sweep};

/// With the limit on a summary's estimates, this keeps the page to a few megabytes.
const POINTS_MAX: usize = 20_000;
/// The files share one scope, and the last starts them.
const SCRIPT: &str = concat!(
    "'use strict';{\n",
    include_str!("data.js"),
    include_str!("view.js"),
    include_str!("target.js"),
    include_str!("point.js"),
    include_str!("chart.js"),
    include_str!("table.js"),
    include_str!("main.js"),
    "}"
);

pub fn add(page: &mut Page, sweep: &Sweep, summary: &Summary) {
    let rows = thinned(&sweep.design, summary);
    page.section("Which points meet a target");
    if rows.len() < summary.rows.len() || summary.metrics.len() < Metric::COUNT {
        page.note(&format!(
            "To stay small, this page holds and searches {} of the {} points and {} of the {} \
             metrics. `results.csv` has them all, and `--metric` chooses which are here.",
            rows.len(),
            summary.rows.len(),
            summary.metrics.len(),
            Metric::COUNT
        ));
    }
    page.markup(html! {
        noscript { "This part needs JavaScript. results.csv has every point." }
        div #target {}
        div #point tabindex="-1" {}
    });
    page.section("Chart").markup(html! { div #chart {} });
    page.section("Points")
        .markup(html! { div #points {} })
        .data("sweep-data", &data(sweep, summary, &rows))
        .style(include_str!("style.css"))
        .script(SCRIPT);
}

/// The `--set` of each key of an axis, at one of its steps.
fn sets(axis: &Axis, step: usize) -> String {
    let set = |(key, value)| ["--set".to_owned(), format!("{key}={value}")];
    shell(&Vec::from_iter(axis.at(step).flat_map(set)))
}

/// The start of the command that runs one point.
fn stem(sweep: &Sweep) -> String {
    let fixed = sweep.design.axes.iter().filter(|axis| axis.len() == 1).map(|axis| sets(axis, 0));
    let parts = [next::command("run", &sweep.arguments)].into_iter().chain(fixed);
    Vec::from_iter(parts.chain((!sweep.has_ranges).then(|| "--no-range".to_owned()))).join(" ")
}

/// What `--precision` made of a point's replications, to follow its command.
fn ending(sweep: &Sweep, row: &Row) -> String {
    match sweep.precision {
        Some(_) if row.replications > 0 => {
            format!(" --set {}={}", keys::run::replications, row.replications)
        }
        _ => String::new(),
    }
}

pub fn rerun(sweep: &Sweep, row: &Row) -> String {
    let moving = sweep.design.axes.iter().enumerate().filter(|(_, axis)| axis.len() > 1);
    let sets =
        moving.map(|(at, axis)| format!(" {}", sets(axis, sweep.design.step(row.point, at))));
    stem(sweep) + &sets.collect::<String>() + &ending(sweep, row)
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
fn data(sweep: &Sweep, summary: &Summary, rows: &[&Row]) -> Value {
    let design = &sweep.design;
    let placements: Vec<Placement> = design.axes.iter().map(Placement::new).collect();
    let moving = plots::moving(design, &placements);
    let mut in_order = moving.clone();
    in_order.sort_unstable();
    let axes = in_order.iter().map(|&index| {
        let (axis, placement) = (&design.axes[index], &placements[index]);
        let step = |row: &&Row| design.step(row.point, index);
        let used: Vec<usize> = rows.iter().map(step).collect::<BTreeSet<_>>().into_iter().collect();
        let tick = |step: usize| json!([placement.positions[step], plain(&axis.label(step))]);
        json!({
            "name": axis.name(),
            "log": placement.log,
            "ordered": placement.ordered,
            "suits": moving.iter().position(|one| *one == index),
            "ticks": Value::from_iter(placement.ticks(axis).into_iter().map(tick)),
            "values": Value::from_iter(used.iter().copied().map(tick)),
            "sets": Value::from_iter(used.iter().map(|&step| sets(axis, step))),
            "steps": Value::from_iter(rows.iter().map(|row| used.partition_point(|&other| other < step(row)))),
        })
    });
    let column = |pick: &dyn Fn(&Row) -> Value| Value::from_iter(rows.iter().map(|row| pick(row)));
    let metrics = summary.metrics.iter().enumerate().map(|(at, metric)| {
        let ends = |row: &Row| row.likely.as_ref().map(|likely| likely.ends[at]);
        json!({
            "name": metric.name(),
            "unit": metric.unit(),
            "meaning": metric.meaning(),
            "more_is_better": metric.more_is_better(),
            // Whole, so that a point meets a target here exactly if it does in results.csv.
            "means": column(&|row| json!(row.estimates.get(at).map(|one| one.0))),
            "ci95": column(&|row| json!(row.estimates.get(at).map(|one| rounded(one.1, 1)))),
            "ranges": sweep.has_ranges.then(|| {
                column(&|row| json!(ends(row).map(|(low, high)| [rounded(low, 4), rounded(high, 4)])))
            }),
        })
    });
    let best = summary.best().and_then(|best| rows.iter().position(|row| row.point == best.point));
    let cliff = |row: &Row| row.likely.as_ref().and_then(|one| one.cliff.as_deref()).map(plain);
    json!({
        "sampled": design.sample.is_some(),
        "best": best.unwrap_or(0),
        "colors": Value::from_iter((0..6).map(|index| hex(color::series(index)))),
        "meanings": Value::from_iter(Bottleneck::ALL.map(|one| (one.name(), next::meaning(one)))),
        "command": stem(sweep),
        "endings": column(&|row| json!(ending(sweep, row))),
        "limits": column(&|row| json!(text::limit(row))),
        "evidence": column(&|row| json!(plain(&row.evidence))),
        "cliffs": column(&|row| json!(cliff(row))),
        "axes": Value::from_iter(axes),
        "metrics": Value::from_iter(metrics),
    })
}
