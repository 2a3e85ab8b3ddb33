//! What the page's script is given: columns and not objects, since a name for every number would
//! triple the size.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::model::{Bottleneck, Metric};
use crate::report::format::plain;
use crate::report::plot::color::{self, Color};
use crate::report::sweep::placement::Placement;
use crate::report::sweep::{plots, rerun, text};
use crate::report::words;
use crate::study::judge::Envelope;
use crate::study::sweep::{Row, Status, Summary, Sweep};

#[derive(Serialize)]
pub struct Data<'a> {
    sampled: bool,
    best: usize,
    colors: Vec<String>,
    meanings: BTreeMap<&'static str, &'static str>,
    command: String,
    /// These six have an item for each point.
    endings: Vec<String>,
    limits: Vec<String>,
    evidence: Vec<&'a str>,
    /// Why a point meets no target.
    bars: Vec<Option<&'a str>>,
    cliffs: Vec<Option<&'a str>>,
    /// What a point that works may do within its likely range.
    dangers: Vec<Option<&'static str>>,
    axes: Vec<AxisData>,
    metrics: Vec<MetricData>,
}

#[derive(Serialize)]
struct AxisData {
    name: String,
    meaning: String,
    log: bool,
    ordered: bool,
    /// The axis with the least suits the horizontal best.
    suits: usize,
    /// Positions with their labels.
    ticks: Vec<(f64, String)>,
    values: Vec<(f64, String)>,
    sets: Vec<String>,
    /// Each point's place in `values` and `sets`.
    steps: Vec<usize>,
}

#[derive(Serialize)]
struct MetricData {
    name: &'static str,
    unit: &'static str,
    meaning: &'static str,
    more_is_better: bool,
    /// The span of its means from which its axis is logarithmic.
    log_from: Option<f64>,
    /// Whole, so that a point meets a target here exactly if it does in `results.csv`.
    means: Vec<Option<f64>>,
    ci95: Vec<Option<f64>>,
    ranges: Option<Vec<Option<[f64; 2]>>>,
    /// By point, the ends that the judge holds a target against, where they are not the interval's.
    judged: BTreeMap<usize, [f64; 2]>,
}

fn bar(row: &Row) -> Option<&str> {
    match (row.status, row.envelope()) {
        (Status::Ok, Some(Envelope::Barred(cause))) => Some(cause),
        (Status::Ok, _) => None,
        (status, _) => Some(status.name()),
    }
}

fn danger(summary: &Summary, row: &Row) -> Option<&'static str> {
    let likely = row.likely().filter(|_| row.status == Status::Ok)?;
    let mut waits =
        summary.metrics.iter().zip(likely).filter(|(one, _)| **one == Metric::LatencyP99);
    match likely[0].0 {
        0.0 => Some("stall"),
        _ => waits.any(|(_, ends)| ends.1.is_infinite()).then_some("fall behind"),
    }
}

fn hex(Color(red, green, blue): Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn rounded(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$e}").parse().unwrap_or(value)
}

impl<'a> Data<'a> {
    pub fn new(sweep: &Sweep, summary: &Summary, rows: &[&'a Row]) -> Self {
        let best = summary.best().map(|best| best.point);
        let metric = |at: usize| MetricData::new(summary.metrics[at], at, rows, sweep.has_ranges);
        let order = summary.featured().into_iter().chain(summary.shown..summary.metrics.len());
        Self {
            sampled: sweep.design.sample.is_some(),
            best: rows.iter().position(|row| Some(row.point) == best).unwrap_or(0),
            colors: (0..6).map(|index| hex(color::series(index))).collect(),
            meanings: Bottleneck::ALL.map(|one| (one.name(), words::meaning(one))).into(),
            command: rerun::stem(sweep),
            endings: rows.iter().map(|row| rerun::ending(sweep, row)).collect(),
            limits: rows.iter().map(|row| text::limit(row)).collect(),
            evidence: rows.iter().map(|row| row.evidence()).collect(),
            bars: rows.iter().map(|row| bar(row)).collect(),
            cliffs: rows.iter().map(|row| row.cliff()).collect(),
            dangers: rows.iter().map(|row| danger(summary, row)).collect(),
            axes: axes(sweep, rows),
            metrics: order.map(metric).collect(),
        }
    }
}

/// Those that have more than one value, in the sweep's order.
fn axes(sweep @ Sweep { design, .. }: &Sweep, rows: &[&Row]) -> Vec<AxisData> {
    let placements: Vec<Placement> = design.axes.iter().map(Placement::new).collect();
    let moving = plots::moving(design, &placements);
    let one = |index: usize| {
        let suits = moving.iter().position(|other| *other == index)?;
        let (axis, placement) = (&design.axes[index], &placements[index]);
        let steps = || rows.iter().map(|row| design.step(row.point, index));
        let used = Vec::from_iter(steps().collect::<BTreeSet<_>>());
        let tick = |step: usize| (placement.positions[step], plain(&axis.label(step)));
        Some(AxisData {
            name: axis.name(),
            meaning: Vec::from_iter(axis.keys.iter().map(|key| key.gist())).join("; "),
            log: placement.log,
            ordered: placement.ordered,
            suits,
            ticks: placement.ticks(axis).into_iter().map(tick).collect(),
            values: used.iter().copied().map(tick).collect(),
            sets: used.iter().map(|&step| rerun::sets(sweep, axis, step)).collect(),
            steps: steps().map(|step| used.partition_point(|&other| other < step)).collect(),
        })
    };
    (0..design.axes.len()).filter_map(one).collect()
}

impl MetricData {
    /// `at` is its place among the summary's metrics.
    fn new(metric: Metric, at: usize, rows: &[&Row], has_ranges: bool) -> Self {
        let estimates = || rows.iter().map(|row| row.estimates().get(at));
        let range = |row: &&Row| {
            let &(low, high) = row.likely()?.get(at)?;
            Some([rounded(low, 4), rounded(high, 4)])
        };
        Self {
            name: metric.name(),
            unit: metric.unit(),
            meaning: metric.meaning(),
            more_is_better: metric.more_is_better(),
            log_from: metric.is_latency().then_some(plots::LOG_FROM),
            means: estimates().map(|one| Some(one?.0)).collect(),
            ci95: estimates().map(|one| Some(rounded(one?.1, 4))).collect(),
            ranges: has_ranges.then(|| rows.iter().map(range).collect()),
            judged: (0..)
                .zip(rows)
                .filter_map(|(at, row)| Some((at, row.envelope()?.ends(metric)?.into())))
                .collect(),
        }
    }
}
