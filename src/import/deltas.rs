//! Differences between snapshots of counters, and the time that they span.

use std::collections::BTreeMap;

use super::counters::LEVELS;
use super::facts::{Command, Counts, Delta, Facts, Owner, Snapshot, Totals};
use super::number::ratio;
use super::warnings::Warnings;
use crate::units::Time;
use crate::warning::WarningCode;

type Span = (f64, &'static str);

pub fn find(facts: &Facts, interval: Option<Time>, warnings: &mut Warnings) -> Vec<Delta> {
    let mut series: BTreeMap<&Owner, Vec<&Snapshot>> = BTreeMap::new();
    for snapshot in &facts.counters {
        series.entry(&snapshot.owner).or_default().push(snapshot);
    }
    let mut deltas = Vec::new();
    for (owner, snapshots) in series.into_iter().filter(|(owner, _)| owner.column.is_none()) {
        let what = owner.command.name();
        let Some((first, last, steps)) = ends(&snapshots) else {
            if snapshots.len() > 1 {
                warnings.add(
                    WarningCode::InputConflict,
                    format!(
                        "{what}: the snapshots list different counters; no difference is taken"
                    ),
                );
            }
            continue;
        };
        if let Some(fall) =
            snapshots.windows(2).find_map(|pair| fall(pair[0], pair[1])).or(fall(first, last))
        {
            warnings.add(
                WarningCode::InputConflict,
                format!(
                    "{what}: {fall}, so these snapshots are out of order, of different devices or \
                 from both sides of a reset; no difference is taken"
                ),
            );
            continue;
        }
        let given = interval.map(|time| (time.secs(), "--interval"));
        let span =
            given.or_else(|| timed(first, last, steps)).or_else(|| borrowed(facts, warnings));
        let delta = subtract(first, last, span);
        if span.is_none() {
            warnings.add(WarningCode::InputIncomplete, format!(
                "{what}: nothing says how far apart the snapshots are; give --interval to get rates"
            ));
        }
        deltas.push(delta);
    }
    let has_ethtool = facts.counters.iter().any(|one| one.owner.command == Command::Statistics);
    if deltas.is_empty() && (interval.is_some() || (has_ethtool && facts.counters.len() == 1)) {
        warnings.add(
            WarningCode::InputIncomplete,
            "counters give rates only from two snapshots, taken before and after a run",
        );
    }
    deltas
}

/// The first and the last snapshot that have most counters in common, and those after the first.
///
/// Outputs of different drivers or of different `grep`s do not, and are not a series.
fn ends<'a, 'b>(
    all: &'b [&'a Snapshot],
) -> Option<(&'a Snapshot, &'a Snapshot, &'b [&'a Snapshot])> {
    let shares = |a: &Snapshot, b: &Snapshot| {
        let common = b.values.keys().filter(|name| a.values.contains_key(*name)).count();
        2 * common > a.values.len().min(b.values.len())
    };
    (0..all.len().min(8)).find_map(|start| {
        let end = (start + 1..all.len()).rev().find(|end| shares(all[start], all[*end]))?;
        Some((all[start], all[end], &all[start + 1..=end]))
    })
}

/// A counter that can only rise, and did not.
fn fall(earlier: &Snapshot, later: &Snapshot) -> Option<String> {
    earlier.totals.iter().filter(|(name, _)| !LEVELS.contains(name)).find_map(|(name, before)| {
        let after = later.totals.get(name).filter(|after| *after < before)?;
        Some(format!("{name} falls from {before} to {after}"))
    })
}

/// The span by the timestamps or the `sleep` around the snapshots.
fn timed(first: &Snapshot, last: &Snapshot, steps: &[&Snapshot]) -> Option<Span> {
    let (a, b) = (first.when, last.when);
    let pairs =
        [(a.before, b.before), (a.after, b.after), (a.after, b.before), (a.before, b.after)];
    let stamped = pairs.into_iter().find_map(|(a, b)| Some(b? - a?).filter(|span| *span > 0.0));
    // A time since 1970 is exact to about a microsecond.
    let stamped = stamped.map(|span| ((span * 1e6).round() / 1e6, "timestamps"));
    let slept = steps.iter().map(|step| step.when.slept).sum::<Option<f64>>();
    stamped.or(slept.map(|span| (span, "sleep"))).filter(|(span, _)| *span > 0.0)
}

/// The length of the one run or `perf stat` in the files, which the snapshots should enclose.
fn borrowed(facts: &Facts, warnings: &mut Warnings) -> Option<Span> {
    let runs = facts.runs.iter().filter_map(|run| Some((run.seconds?, run.tool)));
    let stats =
        facts.perf_stat.iter().filter_map(|stat| Some((stat.elapsed_seconds?, "perf stat")));
    let only = |spans: Vec<Span>| {
        let first = *spans.first()?;
        spans.iter().all(|(span, _)| (span - first.0).abs() <= 0.01 * first.0).then_some(first)
    };
    let (seconds, tool) = only(runs.collect()).or_else(|| only(stats.collect()))?;
    warnings.add(
        WarningCode::Assumed,
        format!(
            "rates assume that the snapshots enclose just the {seconds:.2} s of {tool}; \
         --interval says otherwise"
        ),
    );
    Some((seconds, tool))
}

fn subtract(first: &Snapshot, last: &Snapshot, span: Option<Span>) -> Delta {
    // A driver's other values may be levels, and are left out if they fall.
    let values: Counts = (last.values.iter())
        .filter_map(|(name, after)| {
            Some((name.clone(), after.checked_sub(*first.values.get(name)?)?))
        })
        .collect();
    // Totals are made anew, since a queue that only one snapshot lists must not count.
    let mut difference = Snapshot { values, ..last.clone() };
    super::counters::add_totals(&mut difference);
    let totals: Totals =
        difference.totals.into_iter().filter(|(name, _)| !LEVELS.contains(name)).collect();
    let rate = |(name, count): (&&'static str, &u64)| Some((*name, ratio(*count as f64, span?.0)?));
    Delta {
        file: last.file.clone(),
        owner: difference.owner,
        seconds: span.map(|(seconds, _)| seconds),
        seconds_from: span.map(|(_, from)| from),
        per_second: totals.iter().filter_map(rate).collect(),
        values: difference.values,
        totals,
    }
}
