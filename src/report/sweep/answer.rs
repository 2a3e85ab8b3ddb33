//! The answer of a sweep.

use super::{explorer, plots, rerun, text};
use crate::model::{Bottleneck, Metric};
use crate::report::answer::{Answer, Part, overrides};
use crate::report::format::{Grid, paragraph};
use crate::report::html::{Next, Page};
use crate::report::{judge, range, words};
use crate::study::sweep::{Row, Shard, Summary, Sweep};

pub fn answer<'a>(sweep: &'a Sweep, summary: &'a Summary) -> Answer<'a> {
    let (design, count) = (&sweep.design, summary.rows.len());
    let mut name = format!("{}: {}", sweep.name, text::counted(count as u64, "point"));
    if sweep.shard != Shard::WHOLE {
        name += &format!(" of {}, as shard {}", design.len(), sweep.shard);
    }
    if !sweep.can_simulate() {
        name += &format!(", as model version {} stored them", sweep.model_version);
    }
    let mut answer = Answer { caption: vec![name], ..Answer::default() };
    if count == 0 {
        return answer;
    }
    let ((grid, note), best) = (text::table(design, summary), text::best(design, summary));
    let description = Some(sweep.description.clone()).filter(|text| !text.is_empty());
    answer.caption.extend([description, text::unmeasured(summary), note].into_iter().flatten());
    answer.parts.push(Part::OnScreen(grid.to_string()));
    let census = text::census(summary);
    if count > 1 {
        answer.parts.push(Part::OnScreen(paragraph(&best) + &paragraph(&census)));
    }
    let (headline, lead) = match (text::gate(summary), summary.best()) {
        (Some(gate), _) => (gate, best),
        (None, Some(row)) if count > 1 => {
            let each = design.values(row.point).map(|(key, value)| words::setting(key, value));
            let (place, limited) = (Vec::from_iter(each).join(", "), text::limited(row));
            (format!("Best: {}", text::gives(summary, row)), format!("At {place}. {limited}"))
        }
        _ => (best, String::new()),
    };
    (answer.title, answer.headline) = (format!("Sweep of {}", sweep.name), headline);
    (answer.certainty, answer.next) = (certainty(summary), next(sweep, summary));
    let is_cpu = summary.best().and_then(|row| row.bottleneck).is_some_and(Bottleneck::is_cpu);
    answer.tell_hosts(sweep.members().iter().map(|one| (&one.base, is_cpu)));
    answer.warnings = summary.warnings.to_vec();
    let reversals = text::reversals(design, summary);
    let remarks = [reversals.clone(), text::unknowns(design, summary)].concat();
    answer.parts.push(Part::OnScreen(remarks.iter().map(|it| paragraph(it)).collect()));
    answer.on_page(move |page| {
        page.subtitle(&sweep.description).of_model(sweep.model_version).detail(&lead);
        page.lead("All points", if count > 1 { &census } else { "" });
        page.overrides(sweep.members().first().map_or(Vec::new(), |one| overrides(&one.base)));
        for sentence in &reversals {
            page.detail(sentence);
        }
        if !summary.tallies.is_empty() {
            page.section("Checks");
        }
    });
    if !summary.changes.is_empty() {
        answer.parts.push(Part::List("Changed since the baseline:".into(), text::changes(summary)));
    }
    answer.parts.extend(summary.tallies.iter().map(|tally| {
        let heading = format!("Check {}: {}", tally.name, text::outcome(tally));
        Part::List(heading, text::misses(design, tally))
    }));
    answer.on_page(|page| fill(page, sweep, summary));
    answer
}

fn fill(page: &mut Page, sweep: &Sweep, summary: &Summary) {
    let design = &sweep.design;
    if let [row] = summary.rows.as_slice() {
        let mut grid = Grid::new(["Metric", ">Value", "Meaning"]);
        for (&metric, &estimate) in summary.metrics.iter().zip(row.estimates()) {
            grid.row([
                &plots::titled(metric),
                &judge::estimate(metric, estimate),
                metric.meaning(),
            ]);
        }
        page.section("Metrics").table(&grid);
    } else {
        explorer::add(page, sweep, summary);
    }
    let unknowns = text::unknowns(design, summary);
    if !unknowns.is_empty() {
        page.section("What widens the ranges").list(&unknowns);
    }
    plots::add(page, design, summary);
}

fn certainty(summary: &Summary) -> String {
    let (at, serves) =
        (summary.featured()[0], summary.metrics[..summary.shown].contains(&Metric::Requests));
    let best = match summary.best().map(|row| row.likely()?.get(at).copied()) {
        Some(Some((low, f64::INFINITY))) => format!(
            "On a real host, the best point may have a p99 from {}, or may not keep up. {}",
            words::amount(summary.metrics[at], low),
            range::record(serves)
        ),
        Some(Some(likely)) => format!(
            "On a real host, the best point is likely to give {}{}{}. {}",
            if at == 0 { "" } else { "a p99 of " },
            range::ends(summary.metrics[at], likely),
            words::unit(summary.metrics[at]),
            range::record(serves)
        ),
        Some(None) => range::NOISE_ONLY.to_owned(),
        None => "No point has a figure to be sure of.".to_owned(),
    };
    let is_steep = |row: &&Row| row.status.ran() && row.cliff().is_some();
    match summary.rows.iter().filter(is_steep).count() {
        0 => best,
        steep => format!(
            "{best} At {}, a small error in an input changes the result a lot.",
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
        (None, _) => ("Type a target on the page, to find the cheapest point that meets it.", None),
    };
    Next {
        text: text.to_owned(),
        commands: Vec::from_iter(row.map(|row| rerun::command(sweep, row))),
    }
}
