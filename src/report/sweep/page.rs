//! A sweep's `report.html`.

use super::{explorer, plots, text};
use crate::model::Metric;
use crate::report::format::Grid;
use crate::report::html::Page;
use crate::report::range;
use crate::study::sweep::{Summary, Sweep};

pub fn build(sweep: &Sweep, summary: &Summary) -> Page {
    let design = &sweep.design;
    let mut page = Page::new(&format!("Sweep of {}", sweep.name));
    page.subtitle(&sweep.description).warnings(&summary.warnings);
    let (best, tally) = (text::best(design, summary), text::tally(summary));
    match (text::gate(summary), best.split_once(" at ")) {
        (Some(gate), _) => page.answer(&gate, &format!("{best} {tally}")),
        (None, Some((figure, place))) => page.answer(figure, &format!("At {place} {tally}")),
        (None, None) => page.answer(&best, ""),
    };
    page.figures(&[
        ("Points", summary.rows.len().to_string()),
        ("Replications", summary.replications.to_string()),
        ("Design", design.sample.map_or_else(|| "grid".to_owned(), |sample| sample.to_string())),
    ]);

    if !summary.verdicts.is_empty() {
        page.section("Checks");
        for verdict in &summary.verdicts {
            page.paragraph(&format!("`{}`: {}", verdict.name, text::outcome(verdict)));
            if verdict.missed + verdict.undecided > 0 {
                page.list(&text::misses(design, verdict));
            }
        }
        if !summary.changes.is_empty() {
            page.heading("Changed since the baseline").list(&text::changes(summary));
        }
    }
    if let Some(likely) = summary.best().and_then(|row| row.likely.as_ref()) {
        let ends = range::ends(Metric::Throughput, likely.ends[0]);
        page.section("How far to trust it")
            .paragraph(&format!("The best point is likely to give {ends} Gbit/s."));
        text::unknowns(design, summary).iter().for_each(|text| _ = page.paragraph(text));
    }
    plots::add(&mut page, design, summary);
    if let [row] = summary.rows.as_slice() {
        let mut grid = Grid::new(["Metric", ">Value", "Meaning"]);
        for (&metric, &estimate) in summary.metrics.iter().zip(&row.estimates) {
            grid.row([&plots::titled(metric), &text::estimate(metric, estimate), metric.meaning()]);
        }
        page.section("Metrics").table(&grid);
    } else {
        explorer::add(page.section("Explore"), design, summary);
        let (grid, note) = text::table(design, summary);
        page.section("Points");
        if let Some(note) = note {
            page.note(&note);
        }
        page.table(&grid);
    }
    page
}
