//! Reproductions as a page with plots.

use std::path::PathBuf;

use super::{tables, verdict};
use crate::error::Result;
use crate::files::Out;
use crate::model::{Metric, Trace};
use crate::report::html::{Next, Page};
use crate::report::next;
use crate::report::plot::{
    Axis, BarSeries, Bars, Dot, DotSeries, Figure, Lines, Point, Scatter, Series, Timeline,
};
use crate::study::reproduce::{Comparison, CurveResult, Reproduction};
use crate::units::Time;

const THROUGHPUT: &str = "Throughput (Gbit/s)";
const CERTAINTY: &str = "A figure marked `fitted` was tuned to its measurement, and proves little. \
    Judge the model by those marked `predicted` or `left out`.";
const TIMELINE_LENGTH: Time = Time::from_micros(3);

/// Writes the page, its plots and the JSON, and returns the page's path.
pub fn save(results: &[Reproduction], warnings: &[String], folder: &Out) -> Result<PathBuf> {
    let mut page = match results {
        [result] => match &result.case.conclusion {
            Some(own) => {
                let commands = own.command.clone().into_iter().collect();
                let next = Next { text: own.advice.clone(), commands };
                let mut page = Page::new(&result.case.title, &own.certainty, next);
                page.answer(&own.headline, &own.measured);
                page
            }
            None => {
                let mut page = Page::new(&result.case.title, CERTAINTY, next::calibrate());
                page.answer(&headline(results), &verdict(result));
                page
            }
        },
        _ => {
            let title = "Published measurements beside the predictions";
            let mut page = Page::new(title, CERTAINTY, next::calibrate());
            let line =
                |result: &Reproduction| format!("{}: {}", result.case.title, verdict(result));
            page.answer(&headline(results), "").list(&Vec::from_iter(results.iter().map(line)));
            page
        }
    };
    page.warnings(warnings);
    results.iter().for_each(|result| section(&mut page, result));
    page.attach_json("reproduce.json", &super::json(results)).save(folder)
}

fn headline(results: &[Reproduction]) -> String {
    let (met, targets) = (results.iter().map(Reproduction::score))
        .fold((0, 0), |sum, (met, targets)| (sum.0 + met, sum.1 + targets));
    format!("rxsim meets {met} of the {targets} targets that the measurements set")
}

fn section(page: &mut Page, result: &Reproduction) {
    let case = &result.case;
    let stem = |part: &str| format!("{}-{part}", case.name);
    page.section(&case.title);
    if let Some(conclusion) = &case.conclusion {
        conclusion.explanation.lines().for_each(|text| _ = page.paragraph(text));
        page.paragraph(&verdict(result));
    }
    page.paragraph(&case.about).note(&case.citation);
    if !case.points.is_empty() {
        page.plot(
            &stem("throughput"),
            throughput(result),
            "Error bars are 95% intervals over the replications.",
        );
    }
    for (title, grid) in tables::all(result) {
        page.heading(title).table(&grid);
    }
    page.list(&tables::worded_findings(result));
    if result.functions.len() > 1 {
        page.plot(
            &stem("functions"),
            functions(&result.functions),
            "Each dot is one function in one run.",
        );
    }
    if !result.losses.is_empty() {
        page.plot(
            &stem("losses"),
            losses(result),
            "Each part is the loss that goes away when it is switched off.",
        );
    }
    for result in &result.curves {
        let name = stem(result.key.field()) + if result.losses.is_empty() { "" } else { "-loss" };
        page.plot(&name, curve(result), "No measurement varies this setting.");
    }
    if let (Some(trace), Some(point)) = (&result.trace, &case.timeline) {
        page.plot(
            &stem("timeline"),
            timeline(trace, point),
            "The most contended moments of two simulated milliseconds.",
        );
    }
}

fn throughput(result: &Reproduction) -> impl Figure + use<> {
    let names: Vec<String> = result.case.points.iter().map(|point| point.name.clone()).collect();
    let series = |name: &str, of: &[Comparison], value: fn(&Comparison) -> f64| {
        let at = |point: &String| {
            of.iter()
                .filter(tables::is_throughput)
                .find(|one| one.point == *point)
                .map_or(f64::NAN, value)
        };
        BarSeries::new(name, names.iter().map(at))
    };
    let predicted = BarSeries {
        errors: result
            .predictions
            .iter()
            .map(|prediction| prediction.ci95[Metric::Throughput])
            .collect(),
        ..BarSeries::new(
            "simulated",
            result.predictions.iter().map(|prediction| prediction.throughput_gbps()),
        )
    };
    let mut series = vec![
        predicted,
        series("measured", &result.comparisons, |one| one.measured),
        series("simulated with this run left out of the fit", &result.left_out, |one| {
            one.predicted
        }),
    ];
    series.retain(|series| series.values.iter().any(|value| value.is_finite()));
    Bars {
        title: result.case.title.clone(),
        axis: THROUGHPUT.into(),
        categories: names,
        series,
        horizontal: true,
        ..Bars::default()
    }
}

fn functions(lines: &[Comparison]) -> impl Figure + use<> {
    let dot = |line: &Comparison| Dot {
        x: line.measured,
        y: line.predicted,
        error: 0.0,
        label: if line.matches() == Some(false) { line.what.clone() } else { String::new() },
    };
    Scatter {
        title: "Cycles a page by function".into(),
        x: Axis::from_zero("Measured (cycles a page)"),
        y: Axis::from_zero("Simulated (cycles a page)"),
        series: vec![DotSeries { name: String::new(), dots: lines.iter().map(dot).collect() }],
        diagonal: Some("exact".into()),
    }
}

fn losses(result: &Reproduction) -> impl Figure + use<> {
    let parts = result.losses.iter().take(1).flat_map(|loss| &loss.parts);
    Bars {
        title: "Where the lost throughput goes".into(),
        axis: "Lost (Gbit/s)".into(),
        categories: parts.map(|(name, _)| name.clone()).collect(),
        series: result
            .losses
            .iter()
            .map(|loss| BarSeries::new(&loss.title, loss.parts.iter().map(|(_, gbps)| *gbps)))
            .collect(),
        horizontal: true,
        ..Bars::default()
    }
}

fn curve(curve: &CurveResult) -> impl Figure + use<> {
    let ticks: Vec<(f64, String)> = curve
        .values
        .iter()
        .filter_map(|value| Some((value.number()?, value.to_string())))
        .collect();
    let series = |index: usize| {
        let (name, values) = &curve.series[index];
        let point = |(at, &(x, _)): (usize, &(f64, String))| {
            let (y, error) = curve.losses.get(index).map_or(values[at], |losses| losses[at]);
            Point { x, y, error }
        };
        Series { name: name.clone(), points: ticks.iter().enumerate().map(point).collect() }
    };
    Lines {
        title: curve.title.clone(),
        series: (0..curve.series.len()).map(series).collect(),
        x: Axis::log(curve.key.name).with_ticks(ticks),
        y: Axis::linear(if curve.losses.is_empty() { THROUGHPUT } else { "Throughput lost (%)" }),
        ..Lines::default()
    }
}

fn timeline<'a>(trace: &'a Trace, point: &str) -> Timeline<'a> {
    Timeline {
        title: point.to_owned(),
        trace,
        window: Timeline::busiest_window(trace, TIMELINE_LENGTH),
    }
}
