//! A reproduction's tables, which the screen, the page and the manual share.

use crate::model::Metric;
use crate::report::format::{Grid, number};
use crate::study::reproduce::{Comparison, Finding, Found, Reproduction};

/// Every table that has rows, with its title.
pub fn all(result: &Reproduction) -> Vec<(&'static str, Grid)> {
    let mut tables = vec![
        ("Throughput in Gbit/s", throughput(result)),
        ("Other measurements", others(result)),
        ("Side by side; counts are per second", columns(result)),
        ("Functions above 50 cycles a page, summed over threads", functions(result)),
        (
            "Gbit/s lost, by switching each cause off in turn; a negative figure is a gain",
            losses(result),
        ),
        ("Findings", findings(result)),
    ];
    tables.retain(|(_, grid)| !grid.rows.is_empty());
    tables
}

fn verdict(met: Option<bool>) -> &'static str {
    met.map_or("", |met| if met { "met" } else { "MISSED" })
}

fn error(comparison: &Comparison) -> String {
    let is_percentage = Metric::from_name(&comparison.what).is_some_and(|one| one.unit() == "%");
    // A target is relative, so its error stays so.
    if is_percentage && comparison.within.is_none() {
        return format!("{:+.1} points", comparison.predicted - comparison.measured);
    }
    comparison.error_pct().map_or_else(String::new, |error| format!("{error:+.1}%"))
}

fn target(comparison: &Comparison) -> String {
    comparison
        .within
        .map_or_else(String::new, |within| format!("{within}% {}", verdict(comparison.matches())))
}

pub fn is_throughput(comparison: &&Comparison) -> bool {
    comparison.what == Metric::Throughput.name()
}

/// Drops the columns in which no row has anything.
fn trimmed(mut grid: Grid) -> Grid {
    for column in (0..grid.headings.len()).rev() {
        if grid.rows.iter().all(|row| row[column].is_empty()) {
            grid.headings.remove(column);
            grid.rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
    }
    grid
}

pub fn throughput(result: &Reproduction) -> Grid {
    let mut grid = Grid::new([
        "run",
        ">measured",
        ">predicted",
        ">error",
        "target",
        "basis",
        ">left out",
        ">error",
        "bottleneck",
    ]);
    for (point, prediction) in result.case.points.iter().zip(&result.predictions) {
        let about = |all: &[Comparison]| {
            all.iter().filter(is_throughput).find(|one| one.point == point.name).cloned()
        };
        let (measured, blind) = (about(&result.comparisons), about(&result.left_out));
        let cell = |of: &Option<Comparison>, text: fn(&Comparison) -> String| {
            of.as_ref().map(text).unwrap_or_default()
        };
        let basis = measured
            .as_ref()
            .map_or("unchecked", |one| if one.fitted { "fitted" } else { "predicted" });
        grid.row([
            point.name.clone(),
            cell(&measured, |one| format!("{:.1}", one.measured)),
            format!(
                "{:.1} ±{:.1}",
                prediction.throughput_gbps(),
                prediction.ci95[Metric::Throughput]
            ),
            cell(&measured, error),
            cell(&measured, target),
            basis.to_owned(),
            cell(&blind, |one| format!("{:.1}", one.predicted)),
            cell(&blind, error),
            prediction.bottleneck().name().to_owned(),
        ]);
    }
    trimmed(grid)
}

fn comparisons<'a>(what: &str, rows: impl Iterator<Item = &'a Comparison>) -> Grid {
    let mut grid = Grid::new(["run", what, ">measured", ">predicted", ">error", "target", "basis"]);
    for one in rows {
        grid.row([
            one.point.clone(),
            one.what.clone(),
            number(one.measured),
            number(one.predicted),
            error(one),
            target(one),
            if one.fitted { "fitted" } else { "predicted" }.to_owned(),
        ]);
    }
    trimmed(grid)
}

fn others(result: &Reproduction) -> Grid {
    comparisons("metric", result.comparisons.iter().filter(|one| !is_throughput(one)))
}

fn functions(result: &Reproduction) -> Grid {
    comparisons("function", result.functions.iter())
}

fn columns(result: &Reproduction) -> Grid {
    let metrics: Vec<Metric> =
        result.case.columns.iter().filter_map(|name| Metric::from_name(name)).collect();
    // Columns of one family share its name, which would otherwise make the table too wide.
    let family = |metric: &Metric| metric.name().split_once('.').map(|(family, _)| family);
    let shared = metrics
        .first()
        .and_then(family)
        .filter(|first| metrics.iter().all(|metric| family(metric) == Some(first)));
    let heading = |metric: &Metric| {
        format!(">{}", &metric.name()[shared.map_or(0, |family| family.len() + 1)..])
    };
    let mut grid = Grid::new(
        [shared.unwrap_or("run").to_owned(), ">Gbit/s".to_owned()]
            .into_iter()
            .chain(metrics.iter().map(heading)),
    );
    for (point, prediction) in
        result.case.points.iter().zip(&result.predictions).filter(|_| !metrics.is_empty())
    {
        let values = metrics.iter().map(|&metric| number(prediction.means[metric]));
        grid.row(
            [point.name.clone(), format!("{:.1}", prediction.throughput_gbps())]
                .into_iter()
                .chain(values),
        );
    }
    grid
}

fn losses(result: &Reproduction) -> Grid {
    let names = result
        .losses
        .iter()
        .take(1)
        .flat_map(|loss| &loss.parts)
        .map(|(name, _)| format!(">{name}"));
    let mut grid = Grid::new(["version".to_owned(), ">in all".to_owned()].into_iter().chain(names));
    for loss in &result.losses {
        let figures = [loss.total].into_iter().chain(loss.parts.iter().map(|(_, part)| *part));
        // Adding 0 turns a negative zero into a plain one.
        grid.row(
            [loss.title.clone()]
                .into_iter()
                .chain(figures.map(|gbps| format!("{:.2}", (gbps * 100.0).round() / 100.0 + 0.0))),
        );
    }
    grid
}

fn findings(result: &Reproduction) -> Grid {
    let mut grid = Grid::new(["", ">measured", ">predicted", "target", ""]);
    for Finding { claim, predicted, holds } in &result.findings {
        let (value, show): (f64, fn(f64) -> String) = match *predicted {
            Found::Change(value) => (value, |value| format!("{value:+.1}%")),
            Found::Share(value) => (value, |value| format!("{value:.1}%")),
            Found::Value(value) => (value, number),
            Found::Text(_) => continue,
        };
        let target = match (claim.min.map(show), claim.max.map(show)) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, Some(max)) => format!("at most {max}"),
            (None, None) => String::new(),
        };
        grid.row([
            claim.says.clone(),
            claim.measured.map(show).unwrap_or_default(),
            show(value),
            target,
            verdict(*holds).to_owned(),
        ]);
    }
    trimmed(grid)
}

/// The findings that are a sentence and not a figure.
pub fn worded_findings(result: &Reproduction) -> Vec<String> {
    let sentence = |finding: &Finding| match &finding.predicted {
        Found::Text(text) => {
            Some(format!("{} ({}): {text}", finding.claim.says, verdict(finding.holds)))
        }
        _ => None,
    };
    result.findings.iter().filter_map(sentence).collect()
}
