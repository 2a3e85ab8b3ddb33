//! A sweep's `report.html`.

use super::{explorer, plots, rerun, text};
use crate::model::Metric;
use crate::report::format::Grid;
use crate::report::html::{Next, Page};
use crate::report::{judge, range};
use crate::study::sweep::{Row, Summary, Sweep};

pub fn build(sweep: &Sweep, summary: &Summary) -> Page {
    let design = &sweep.design;
    let mut page =
        Page::new(&format!("Sweep of {}", sweep.name), &certainty(summary), next(sweep, summary));
    page.subtitle(&sweep.description).warnings(&summary.warnings).of_model(sweep.model_version);
    let (best, tally) = (text::best(design, summary), text::census(summary));
    match (text::gate(summary), best.split_once(" at ")) {
        (Some(gate), _) => page.answer(&gate, &format!("{best} {tally}")),
        (None, Some((figure, place))) => page.answer(figure, &format!("At {place} {tally}")),
        (None, None) => page.answer(&best, ""),
    };

    if !summary.tallies.is_empty() {
        page.section("Checks");
        for tally in &summary.tallies {
            page.paragraph(&format!("`{}`: {}", tally.name, text::outcome(tally)));
            if tally.missed + tally.undecided > 0 {
                page.list(&text::misses(design, tally));
            }
        }
        if !summary.changes.is_empty() {
            page.heading("Changed since the baseline").list(&text::changes(summary));
        }
    }
    if let [row] = summary.rows.as_slice() {
        let mut grid = Grid::new(["Metric", ">Value", "Meaning"]);
        for (&metric, &estimate) in summary.metrics.iter().zip(&row.estimates) {
            grid.row([
                &plots::titled(metric),
                &judge::estimate(metric, estimate),
                metric.meaning(),
            ]);
        }
        page.section("Metrics").table(&grid);
    } else {
        explorer::add(&mut page, sweep, summary);
    }
    let unknowns = text::unknowns(design, summary);
    if !unknowns.is_empty() {
        page.section("What widens the ranges").list(&unknowns);
    }
    plots::add(&mut page, design, summary);
    page
}

fn certainty(summary: &Summary) -> String {
    let best = match summary.best().map(|row| &row.likely) {
        Some(Some(likely)) => format!(
            "On a real host, the best point is likely to give {} Gbit/s. {}",
            range::ends(Metric::Throughput, likely.ends[0]),
            range::record(summary.metrics[..summary.shown].contains(&Metric::Requests))
        ),
        Some(None) => range::NOISE_ONLY.to_owned(),
        None => "No point has a figure to be sure of.".to_owned(),
    };
    let is_steep =
        |row: &&Row| row.status.ran() && row.likely.as_ref().is_some_and(|one| one.cliff.is_some());
    match summary.rows.iter().filter(is_steep).count() {
        0 => best,
        steep => format!(
            "{best} Near a cliff, and so less sure: {}.",
            text::counted(steep as u64, "point")
        ),
    }
}

fn next(sweep: &Sweep, summary: &Summary) -> Next {
    let miss = summary.tallies.iter().flat_map(|tally| &tally.misses).next();
    let miss = miss.and_then(|miss| summary.rows.iter().find(|row| row.point == miss.point));
    let (text, row) = match (miss, summary.rows.as_slice()) {
        (Some(row), _) => ("Run the worst miss by itself, to see what limits it.", Some(row)),
        (None, [row]) => ("Run the point by itself, for its whole report.", Some(row)),
        (None, _) => ("Give a target below, to find the cheapest point that meets it.", None),
    };
    Next {
        text: text.to_owned(),
        commands: Vec::from_iter(row.map(|row| rerun::command(sweep, row))),
    }
}
