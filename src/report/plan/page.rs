//! What only the page of `rxsim plan` has.

use super::text;
use crate::model::Metric;
use crate::report::format::{number, size};
use crate::report::html::Page;
use crate::report::plot::{Axis, BarSeries, Bars, Guide, Lines, Point, Series};
use crate::report::run::{self, sections};
use crate::study::plan::{Plan, Trial};

const MIB: f64 = (1 << 20) as f64;
/// The most labels along the axis of a key.
const TICKS_MAX: usize = 9;
/// The most metrics that are plotted against each key.
const PLOTTED_MAX: usize = 4;

pub(super) fn fill(page: &mut Page, plan: &Plan) {
    let prediction = &plan.prediction;
    let mut figures = vec![
        ("Throughput", run::throughput(prediction)),
        ("Limited by", run::limit(prediction)),
        ("Peak memory", size(prediction.mean(Metric::MemoryPeak))),
    ];
    figures.extend(plan.rule_of_thumb().map(|rule| ("Rule of thumb", size(rule.total()))));
    page.figures(&figures);
    if plan.larger_misses().next().is_some() {
        page.warnings(text::larger(plan).as_slice());
    }

    candidates(page, plan);
    page.section("Where the memory goes").plot(
        "memory",
        memory(plan),
        "Simulated figures are means over time, so the peak needs more than is posted, queued and held.",
    );
    page.table(&text::memory(plan));
    sections::path(page, prediction);
    sections::history(page, prediction, &run::record(prediction, None));
    sections::cpu(page, prediction);
    sections::queues_and_flows(page, prediction);
    sections::locks(page, prediction);
    sections::latency(page, prediction);
    sections::metrics(page, prediction);
    sections::settings(page, prediction.scenario());
}

fn candidates(page: &mut Page, plan: &Plan) {
    page.section("Candidates");
    for (at, axis) in plan.question.axes.iter().enumerate() {
        for metric in plan.question.metrics().into_iter().take(PLOTTED_MAX) {
            let stem = format!("{}-by-{}", metric.name(), axis.key.name);
            page.plot(&stem, curve(plan, at, metric), "");
        }
    }
    page.note(text::CUT_SHORT);
    page.folded("Every candidate that was tried", |page| {
        page.table(&text::trials(plan, &plan.trials.iter().collect::<Vec<_>>()));
    });
}

/// A metric against one key, with the other keys as chosen.
fn curve(plan: &Plan, at: usize, metric: Metric) -> Lines {
    let axis = &plan.question.axes[at];
    // Candidates are roughly geometric. Zero and words have no logarithm, so they go by position.
    let log = axis.values.iter().all(|value| value.number().is_some_and(|size| size > 0.0));
    let place = |position: usize| match axis.values[position].number() {
        Some(size) if log => size,
        _ => position as f64,
    };
    let label = |position: usize| (place(position), axis.values[position].to_string());
    let point = |trial: &Trial| {
        let finding = trial.finding.as_ref().ok()?;
        Some(Point {
            x: place(plan.question.position(trial.candidate, at)),
            y: finding.estimate.means[metric],
            error: finding.ci95().map_or(0.0, |ci95| ci95[metric]),
        })
    };
    let count = axis.values.len();
    let mut ticks: Vec<_> = (0..count).map(label).collect();
    let is_power_of_two = |size: f64| size.fract() == 0.0 && (size as u64).is_power_of_two();
    if log && count > TICKS_MAX && ticks.iter().filter(|tick| is_power_of_two(tick.0)).count() > 3 {
        ticks.retain(|tick| is_power_of_two(tick.0));
    }
    let step = ticks.len().div_ceil(TICKS_MAX);
    let (value, chosen) = label(plan.question.position(plan.chosen, at));
    let unit = Some(metric.unit()).filter(|unit| !unit.is_empty());
    Lines {
        title: format!("{} by {}", metric.name(), axis.key.name),
        x: Axis { log, ..Axis::linear(axis.key.name) }.with_ticks(ticks.into_iter().step_by(step)),
        y: Axis::from_zero(
            unit.map_or(metric.name().to_owned(), |unit| format!("{} ({unit})", metric.name())),
        ),
        series: vec![Series {
            name: String::new(),
            points: plan.along(at).into_iter().filter_map(point).collect(),
        }],
        target: (plan.threshold(metric))
            .map(|value| Guide { value, label: format!("target {}", number(value)) }),
        marks: vec![Guide { value, label: chosen }],
        ..Lines::default()
    }
}

fn memory(plan: &Plan) -> Bars {
    let rule = plan.rule_of_thumb().map(|rule| [rule.ring, rule.window, rule.held, 0.0]);
    let series = text::PLACES.iter().enumerate().map(|(at, &(name, place, _))| {
        let bytes = [text::bytes_in(plan, place)].into_iter().chain(rule.map(|parts| parts[at]));
        BarSeries::new(name, bytes.map(|bytes| bytes / MIB))
    });
    let categories = ["simulated"].into_iter().chain(rule.map(|_| "rule of thumb"));
    Bars {
        title: "Payload memory".to_owned(),
        axis: "Memory (MiB)".to_owned(),
        categories: categories.map(String::from).collect(),
        series: series.collect(),
        horizontal: true,
        stacked: true,
        target: None,
    }
}
