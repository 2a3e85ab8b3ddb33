//! A comparison's sentences and tables, for the terminal and the page alike.

use crate::model::{Bottleneck, Metric};
use crate::report::format::{self, Grid, TENFOLD_PCT, number};
use crate::report::{range, words};
use crate::scenario::{Origin, find_key};
use crate::study::compare::{Comparison, Difference, Kind, Point, Reading, Row};

/// Figures that differ by less than this percentage are as good as equal.
const SAME_RATE_PCT: f64 = 1.0;
const TELLING_MAX: usize = 2;

/// The short name of a side.
pub(super) fn column(comparison: &Comparison, side: usize) -> String {
    match (side, comparison.sides.len()) {
        (0, _) => "base".to_owned(),
        (_, 2) => "new".to_owned(),
        _ => format!("new {side}"),
    }
}

/// The one or two settings that tell the sides apart, or none if there are more.
pub(super) fn telling(comparison: &Comparison) -> Vec<&(String, Vec<Option<String>>)> {
    let scenarios = || comparison.sides.iter().filter_map(|side| side.prediction.as_deref());
    // Other keys only follow from those that were set.
    let is_set = |name: &str| {
        find_key(name).is_ok_and(|key| {
            scenarios().count() < comparison.sides.len()
                || scenarios().any(|one| {
                    matches!(one.scenario().origin(key), Origin::Override | Origin::File(_))
                })
        })
    };
    let mut set = Vec::from_iter(comparison.settings.iter().filter(|(name, _)| is_set(name)));
    if set.len() > TELLING_MAX || set.iter().any(|(_, values)| values.contains(&None)) {
        set.clear();
    }
    set
}

/// A side by those settings, or else by its name.
pub(super) fn label(comparison: &Comparison, side: usize) -> String {
    let each = telling(comparison)
        .into_iter()
        .filter_map(|(key, values)| Some(format!("{key}={}", values[side].as_ref()?)));
    let label = Vec::from_iter(each).join(" ");
    if label.is_empty() { comparison.sides[side].name.clone() } else { label }
}

/// What a sentence calls a side.
fn subject(comparison: &Comparison, side: usize) -> String {
    let label = label(comparison, side);
    if label == self::label(comparison, 0) { column(comparison, side) } else { label }
}

/// What follows a side's name: where it comes from, and what limits it.
pub(super) fn about(comparison: &Comparison, side: usize) -> String {
    let kind = match comparison.sides[side].kind {
        Kind::Scenario => None,
        Kind::Run => Some("a saved run".to_owned()),
        Kind::Sweep => Some("a saved sweep".to_owned()),
        Kind::Measured => Some("measured".to_owned()),
    };
    let limit = match comparison.points.as_slice() {
        [point] => (comparison.sides[side].prediction.as_deref().map(crate::report::run::limit))
            .or_else(|| {
                Some(words::limit(Bottleneck::from_name(point.bottlenecks[side].as_ref()?)?).into())
            })
            .map(|limit| format!("limited by {limit}")),
        _ => None,
    };
    let parts: Vec<String> = kind.into_iter().chain(limit).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}

/// A percentage with its sign, or the plain difference if the base is 0.
pub(super) fn change(difference: &Difference) -> String {
    match difference.percent() {
        Some(percent) => format::change(percent),
        None => {
            format!("{}{}", if difference.mean > 0.0 { "+" } else { "" }, number(difference.mean))
        }
    }
}

fn value(estimate: &Reading) -> String {
    match estimate.mean.abs() {
        1.0..1e4 => format!("{:.2}", estimate.mean),
        _ => number(estimate.mean),
    }
}

/// How a side stands to the base. `None` if the throughput of either is unknown.
pub(super) fn headline(comparison: &Comparison, side: usize) -> Option<String> {
    let estimate = (steps(comparison, side).or_else(|| service(comparison, side)))
        .or_else(|| speed(comparison, side))?;
    Some(match likely_change(comparison, side) {
        Some((_, (low, high))) if low < 0.0 && high > 0.0 => {
            format!("It cannot be told which is faster on a real host. In the model, {estimate}")
        }
        _ => estimate + &cpu(comparison, side).unwrap_or_default(),
    })
}

/// Why a side is clearly slower than the base, if that can be shown.
pub(super) fn why_slower(comparison: &Comparison, side: usize) -> Option<String> {
    let clause = comparison.why_slower(side)?;
    Some(format!("With {}, {clause}.", label(comparison, side)))
}

/// What became of the CPU, if that moved and the rate did not.
fn cpu(comparison: &Comparison, side: usize) -> Option<String> {
    let [point] = comparison.points.as_slice() else { return None };
    point.throughput()?.changes[side].filter(|change| !change.exceeds(SAME_RATE_PCT))?;
    let row = point.row(Metric::CpuTotal)?;
    let percent = row.changes[side].filter(|change| change.exceeds(SAME_RATE_PCT))?.percent()?;
    let [old, new] = [0, side].map(|at| row.values[at].as_ref().map(|one| number(one.mean)));
    let way = match percent {
        ..0.0 => format!("{:.0}% less", -percent),
        ..TENFOLD_PCT => format!("{percent:.0}% more"),
        _ => "far more".to_owned(),
    };
    Some(format!(", with {way} CPU: {}% of a core against {}%", new?, old?))
}

/// The same with the likely range of the change.
pub(super) fn verdict(comparison: &Comparison, side: usize) -> Option<String> {
    let parts = [headline(comparison, side)?].into_iter().chain(likely(comparison, side));
    Some(Vec::from_iter(parts).join("; "))
}

/// A side's figure against the base's, if both have one.
fn pair(point: &Point, side: usize, metric: Metric, unit: &str) -> Option<String> {
    let row = point.row(metric)?;
    let (old, new) = (row.values[0].as_ref()?, row.values[side].as_ref()?);
    let moved = row.changes[side].filter(Difference::is_significant);
    let moved = moved.map_or("within the noise".to_owned(), |one| change(&one));
    let [new_mean, old_mean] = [new.mean, old.mean].map(number);
    (old.mean > 0.0).then(|| format!("{new_mean} against {old_mean} {unit} ({moved})"))
}

/// A collective is judged by its step, since the computing sets most of its throughput.
fn steps(comparison: &Comparison, side: usize) -> Option<String> {
    let [point] = comparison.points.as_slice() else { return None };
    let [median, tail] = [Metric::StepP50, Metric::StepP99].map(|it| pair(point, side, it, "us"));
    Some(format!(
        "{} has a median step of {}, and a p99 of {}",
        subject(comparison, side),
        median?,
        tail?
    ))
}

/// A server is judged by its tail first, which may move while its rate does not.
fn service(comparison: &Comparison, side: usize) -> Option<String> {
    let [point] = comparison.points.as_slice() else { return None };
    let pair = |metric, unit| pair(point, side, metric, unit);
    let (name, rate) = (subject(comparison, side), pair(Metric::Requests, "requests/s")?);
    let tails = point.row(Metric::LatencyP99);
    // A side that was simulated lacks a p99 only if it is overloaded.
    let tail = |at: usize| tails.and_then(|row| Some(number(row.values[at].as_ref()?.mean)));
    Some(match (tail(0), tail(side)) {
        (None, None) => format!("base and {name} are both overloaded, at {rate}"),
        (Some(old), None) => {
            format!("{name} is overloaded, where base has a p99 of {old} us, at {rate}")
        }
        (None, Some(new)) => {
            format!("{name} has a p99 of {new} us, where base is overloaded, at {rate}")
        }
        _ => format!("{name} has a p99 of {}, at {rate}", pair(Metric::LatencyP99, "us")?),
    })
}

/// The range of the change that `headline` leads with, if that is beyond the noise.
fn likely_change(comparison: &Comparison, side: usize) -> Option<(Metric, (f64, f64))> {
    let metric = (steps(comparison, side).map(|_| Metric::StepP99))
        .or_else(|| service(comparison, side).map(|_| Metric::LatencyP99))
        .unwrap_or(Metric::Throughput);
    let row = comparison.points.first()?.row(metric)?;
    row.changes[side].filter(Difference::is_significant)?;
    Some((metric, comparison.change_range(side, metric)?))
}

fn likely(comparison: &Comparison, side: usize) -> Option<String> {
    let (metric, (low, high)) = likely_change(comparison, side)?;
    let name = if metric == Metric::Throughput { "" } else { " in p99" };
    Some(format!("likely {}{name}", format::span(format::change(low), format::change(high))))
}

pub(super) fn certainty(comparison: &Comparison) -> String {
    let sides = || 1..comparison.sides.len();
    let range = |side| {
        let name = subject(comparison, side);
        Some(format!("On a real host, the change with {name} is {}.", likely(comparison, side)?))
    };
    let mut parts: Vec<String> = sides().filter_map(range).collect();
    if parts.is_empty() {
        parts.extend(ranges(comparison).iter().map(|range| format!("Likely for {range}.")));
    }
    if parts.is_empty() {
        parts.push(
            "The intervals cover only the noise of the runs, and not the model's error.".into(),
        );
    }
    parts.join(" ")
}

fn speed(comparison: &Comparison, side: usize) -> Option<String> {
    let name = subject(comparison, side);
    let [point] = comparison.points.as_slice() else { return sweep_verdict(comparison, side) };
    let row = point.throughput()?;
    let difference = row.changes[side]?;
    let (old, new) = (value(row.values[0].as_ref()?), value(row.values[side].as_ref()?));
    if comparison.sides[side].kind == Kind::Measured || comparison.sides[0].kind == Kind::Measured {
        // The gap between a prediction and a measurement is an error, and nothing got faster.
        return Some(format!("{name} has {new} Gbit/s against {old} ({})", change(&difference)));
    }
    if !difference.is_significant() {
        return Some(match cpu(comparison, side) {
            Some(_) => format!("{name} carries the same {new} Gbit/s"),
            None => format!("{name} is within the noise of base: {new} against {old} Gbit/s"),
        });
    }
    if likely_change(comparison, side).is_some_and(|(_, (low, high))| low < 0.0 && high > 0.0) {
        return Some(format!("{name} gives {new} against {old} Gbit/s"));
    }
    let direction = if difference.mean > 0.0 { "faster" } else { "slower" };
    let size = match (difference.percent(), difference.ci95_pct()) {
        (Some(percent @ TENFOLD_PCT..), _) => format!("{} ", format::change(percent)),
        (Some(percent), Some(ci95)) => format!("{}% ± {ci95:.2}% ", number(percent.abs())),
        (Some(percent), None) => format!("{}% ", number(percent.abs())),
        (None, _) => String::new(),
    };
    Some(format!("{name} is {size}{direction}: {new} against {old} Gbit/s"))
}

/// The range of each side that has one.
pub(super) fn ranges(comparison: &Comparison) -> Vec<String> {
    let line = |at: usize| {
        Some(format!(
            "{}: {}",
            column(comparison, at),
            range::headline(comparison.sides[at].range()?)
        ))
    };
    (0..comparison.sides.len()).filter_map(line).collect()
}

/// The unknowns that widen any side's range most, each once.
pub(super) fn unknowns(comparison: &Comparison) -> Vec<String> {
    let (mut seen, mut lines) = (std::collections::HashSet::new(), Vec::new());
    for (at, side) in comparison.sides.iter().enumerate() {
        let new = side.range().into_iter().flat_map(|range| &range.widest);
        let new = new.filter(|effect| seen.insert(effect.how_to_measure()));
        lines.extend(
            new.map(|one| format!("For {}: {}", column(comparison, at), range::sentence(one))),
        );
    }
    lines.truncate(2);
    lines
}

fn sweep_verdict(comparison: &Comparison, side: usize) -> Option<String> {
    let changes = comparison.points.iter().filter_map(|point| point.throughput()?.changes[side]);
    let changes: Vec<Difference> = changes.collect();
    let count = |sign: f64| {
        changes.iter().filter(|change| change.is_significant() && change.mean * sign > 0.0).count()
    };
    let (all, faster, slower) = (changes.len(), count(1.0), count(-1.0));
    (all > 0).then(|| {
        format!(
            "{} is faster at {faster} of {all} points, slower at {slower} and within the noise at {}",
            subject(comparison, side),
            all - faster - slower
        )
    })
}

/// The points to show. Of a sweep, those at which nothing moved are left out unless `all`.
pub(super) fn points(comparison: &Comparison, all: bool) -> Vec<&Point> {
    comparison.points.iter().filter(|one| all || one.at.is_empty() || one.is_notable()).collect()
}

/// The values of a sweep's varied keys.
pub(super) fn place(point: &Point) -> String {
    let each: Vec<String> = point.at.iter().map(|(key, value)| format!("{key}={value}")).collect();
    each.join(" ")
}

/// Names a point of a sweep, with its bottlenecks.
pub(super) fn heading(point: &Point) -> Option<String> {
    let mut limits: Vec<&str> = point.bottlenecks.iter().flatten().map(String::as_str).collect();
    if limits.windows(2).all(|pair| pair[0] == pair[1]) {
        limits.truncate(1);
    }
    (!point.at.is_empty()).then(|| format!("{} ({})", place(point), limits.join(" -> ")))
}

pub(super) fn settings(comparison: &Comparison) -> Grid {
    let sides = (0..comparison.sides.len()).map(|side| column(comparison, side));
    let mut grid = Grid::new(["setting".to_owned()].into_iter().chain(sides));
    for (key, values) in &comparison.settings {
        let values = values.iter().map(|value| value.as_deref().unwrap_or("-"));
        grid.row([key.as_str()].into_iter().chain(values));
    }
    grid
}

pub(super) fn profile_title(point: &Point) -> String {
    format!("function ({})", point.profile_unit)
}

/// The table of the kernel's 0-day robot: base, %stddev, then %change, new, %stddev, and the name.
pub(super) fn table(comparison: &Comparison, rows: &[Row], title: &str, all: bool) -> Grid {
    let mut grid = Grid::default();
    for side in 0..comparison.sides.len() {
        grid.headings.extend((side > 0).then(|| ">%change".to_owned()));
        grid.headings.extend([format!(">{}", column(comparison, side)), ">%stddev".to_owned()]);
    }
    grid.headings.push(title.to_owned());
    for row in rows.iter().filter(|row| all || row.notable) {
        let mut cells = Vec::new();
        for (side, (estimate, difference)) in row.values.iter().zip(&row.changes).enumerate() {
            let noise = |one: &Difference| if one.is_significant() { "" } else { "~ " };
            let moved = difference.as_ref().map(|one| format!("{}{}", noise(one), change(one)));
            cells.extend((side > 0).then(|| moved.unwrap_or_default()));
            cells.push(estimate.as_ref().map_or("-".to_owned(), value));
            let spread = estimate.as_ref().and_then(Reading::stddev_pct);
            cells.push(spread.map_or_else(String::new, |percent| format!("± {percent:.1}%")));
        }
        grid.row(cells.iter().chain([&row.name]));
    }
    grid
}

fn rows(comparison: &Comparison) -> impl Iterator<Item = &Row> {
    comparison.points.iter().flat_map(|point| point.metrics.iter().chain(&point.profile))
}

pub(super) fn hidden(comparison: &Comparison) -> usize {
    rows(comparison).filter(|row| !row.notable).count()
}

/// How changes were told from noise.
pub(super) fn method(comparison: &Comparison) -> String {
    let changes = || rows(comparison).flat_map(|row| row.changes.iter().flatten());
    let known = || changes().filter(|change| change.ci95.is_some());
    let (paired, unpaired) = (known().any(|one| one.paired), known().any(|one| !one.paired));
    let how = match (paired, unpaired) {
        (true, false) => "Runs are paired by seed",
        (true, true) => "Runs are paired by seed where both sides have the same replications",
        (false, true) => "Runs cannot be paired by seed, so the intervals are Welch's",
        (false, false) => return "A side has no spread, so no change has an interval.".to_owned(),
    };
    format!("{how}, and ~ marks a change within its 95% interval.")
}
