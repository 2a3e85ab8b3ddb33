//! The plots of measured and predicted figures, and of a case's causes.

use std::collections::BTreeMap;

use crate::model::Metric;
use crate::report::answer::Part;
use crate::report::plot::{
    Axis, BarSeries, Bars, Dot, DotSeries, Figure, HeatMap, Labels, Lines, Point, Scatter, Series,
    Timeline,
};
use crate::study::validate::reproduce::{CurveResult, Reproduction};
use crate::study::validate::{Pair, Row, kernel, live};
use crate::units::Time;

const THROUGHPUT: &str = "Throughput (Gbit/s)";
const TIMELINE_LENGTH: Time = Time::from_micros(5);

/// Predicted against measured, with a series for each name. A missed target is labelled.
fn agreement<'a>(
    rows: impl Iterator<Item = (&'a str, &'a Row)>,
    title: &str,
    axis: impl Fn(&str) -> Axis,
) -> Scatter {
    let mut all: BTreeMap<&str, Vec<Dot>> = BTreeMap::new();
    for (name, row) in rows {
        let label = if row.matches() == Some(false) { row.what.clone() } else { String::new() };
        all.entry(name).or_default().extend(row.pair().map(|(x, y)| Dot {
            x,
            y,
            error: 0.0,
            label,
        }));
    }
    Scatter {
        title: title.into(),
        x: axis("Measured"),
        y: axis("Predicted"),
        series: all.into_iter().map(|(name, dots)| DotSeries { name: name.into(), dots }).collect(),
        diagonal: Some("exact".into()),
    }
}

pub fn throughputs<'a>(rows: impl Iterator<Item = (&'a str, &'a Row)>) -> Scatter {
    let rows = rows.filter(|(_, row)| row.error_pct().is_some());
    agreement(rows, "Throughput at each point", |side| Axis::log(format!("{side} (Gbit/s)")))
}

pub fn against_memory(points: &[kernel::Point]) -> Lines {
    let rings = kernel::series(points, kernel::Group::Picture);
    let series = |who: &str, value: fn(&kernel::Point) -> (f64, f64)| {
        let at = |point: &&kernel::Point| {
            let (y, error) = value(point);
            Point { x: point.memory.0 as f64, y, error }
        };
        let one = |members: &Vec<&kernel::Point>| Series {
            name: format!("{who}, ring {}", members[0].ring),
            points: members.iter().map(at).collect(),
        };
        rings.iter().map(one).collect()
    };
    let sizes = rings.iter().take(1).flatten().map(|point| point.memory);
    let ticks = sizes.filter(|size| size.0.is_power_of_two());
    Lines {
        title: "devmem with mlx5's rules on Linux 7.3, data held for 1 ms".into(),
        x: Axis::log("udmabuf size")
            .with_ticks(ticks.map(|size| (size.0 as f64, size.to_string()))),
        y: Axis::from_zero(THROUGHPUT),
        series: series("rxsim", |point| (point.row.predicted.unwrap_or(f64::NAN), 0.0)),
        measured: series("kernel", |kernel::Point { kernel, .. }| {
            (kernel.gbps, (kernel.gbps_max - kernel.gbps_min) / 2.0)
        }),
        ..Lines::default()
    }
}

/// The throughputs of a case, if it has points.
pub fn of_points(result @ Reproduction { case, .. }: &Reproduction) -> Option<Part<'_>> {
    let rows = || result.rows.iter().filter(|row| row.is(Metric::Throughput));
    let bars = |name, value: &dyn Fn(&Row) -> Option<f64>| {
        BarSeries::new(name, rows().map(|row| value(row).unwrap_or(f64::NAN)))
    };
    let left_out = |row: &Row| result.left_out.iter().find(|one| one.point == row.point)?.predicted;
    let errors = rows().filter_map(|row| row.ci95).collect();
    let mut series = vec![
        BarSeries { errors, ..bars("simulated", &|row| row.predicted) },
        bars("measured", &|row| row.measured),
        bars("simulated with this run left out of the fit", &left_out),
    ];
    series.retain(|series| series.values.iter().any(|value| value.is_finite()));
    let figure = Bars {
        title: case.title.clone(),
        axis: THROUGHPUT.into(),
        categories: rows().map(|row| row.point.clone()).collect(),
        series,
        horizontal: true,
        ..Bars::default()
    };
    let caption = "Error bars are 95% intervals over the replications.";
    rows().next().map(|_| Part::plot(&format!("{}-throughput", case.name), figure, caption))
}

/// Those of a case's functions, losses and curves that it has.
pub fn of_causes(result @ Reproduction { case, .. }: &Reproduction) -> Vec<Part<'_>> {
    let stem = |part: &str| format!("{}-{part}", case.name);
    let mut plots = Vec::new();
    if result.functions.len() > 1 {
        let axis = |side: &str| Axis::from_zero(format!("{side} (cycles a page)"));
        let rows = result.functions.iter().map(|row| ("", row));
        let figure = agreement(rows, "Cycles a page by function", axis);
        plots.push(Part::plot(&stem("functions"), figure, "Each dot is one function in one run."));
    }
    if !result.losses.is_empty() {
        let caption = "Each part is the loss that goes away when it is switched off.";
        plots.push(Part::plot(&stem("losses"), losses(result), caption));
    }
    for one in &result.curves {
        let name = stem(one.key.field()) + if one.losses.is_empty() { "" } else { "-loss" };
        plots.push(Part::plot(&name, curve(one), "No measurement varies this setting."));
    }
    plots
}

/// The map and the timeline of a case, if it has them.
pub fn of_mechanism(result @ Reproduction { case, .. }: &Reproduction) -> Vec<Part<'_>> {
    let mut plots = Vec::new();
    if let (Some(trace), Some(title)) = (&result.trace, case.timeline.clone()) {
        let window = Timeline::busiest_window(trace, TIMELINE_LENGTH);
        let caption = "The most contended moments of two simulated milliseconds.";
        plots.push(Part::plot(
            &format!("{}-timeline", case.name),
            Timeline { title, trace, window },
            caption,
        ));
    }
    if let (Some(found), Some(map)) = (&result.map, &case.map) {
        let [x, y] = [0, 1].map(|at| Labels {
            title: map.axes[at][0].clone(),
            labels: found.axes[at].1.iter().map(ToString::to_string).collect(),
        });
        let cells = found.ratios.iter().map(|row| row.iter().copied().map(Ok).collect()).collect();
        let figure =
            HeatMap { title: map.title.clone(), x, y, value: "Ratio of throughputs".into(), cells };
        plots.push(Part::plot(&format!("{}-map", case.name), figure, &map.caption));
    }
    plots
}

pub fn ratios(points: &[live::Point]) -> Scatter {
    let row = |pair: Pair| Row {
        measured: Some(pair.measured),
        predicted: Some(pair.predicted()),
        standing: pair.standing(),
        ..Row::default()
    };
    let rows = Vec::from_iter(live::pairs(points).map(row));
    let named = rows.iter().map(|row| (row.standing.name(), row));
    agreement(named, "HW GRO over software GRO", |side| Axis::log(format!("{side} ratio")))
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
