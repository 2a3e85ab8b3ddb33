//! The part of the page in which the reader gives a target, and sorts, filters and reads the points.

mod data;

use maud::html;

use super::text;
use crate::model::Metric;
use crate::report::html::Page;
use crate::study::sweep::{Design, Row, Summary, Sweep};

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
        .without_script(|page| _ = page.table(&text::table(&sweep.design, summary).0))
        .markup(html! { div #points {} })
        .data("sweep-data", &data::Data::new(sweep, summary, &rows))
        .style(include_str!("style.css"))
        .script(SCRIPT);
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
