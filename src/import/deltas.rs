//! Differences between snapshots of counters, and the time that they span.

use std::collections::BTreeMap;

use super::counters::{LEVELS, Names, add_totals};
use super::facts::{Command, Counts, Delta, Facts, Owner, Snapshot, Totals};
use super::number::ratio;
use super::signs::is_sign;
use super::warnings::Warnings;
use crate::units::Time;
use crate::warning::WarningCode;

type Span = (f64, &'static str);

pub fn find(
    facts: &Facts,
    names: &Names,
    interval: Option<Time>,
    warnings: &mut Warnings,
) -> Vec<Delta> {
    let mut series: BTreeMap<&Owner, Vec<&Snapshot>> = BTreeMap::new();
    for snapshot in &facts.counters {
        series.entry(&snapshot.owner).or_default().push(snapshot);
    }
    let mut found = Vec::new();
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
        let fall =
            snapshots.windows(2).find_map(|pair| fall(pair[0], pair[1])).or(fall(first, last));
        let is_increment =
            owner.command == Command::Nstat && last.is_increment.unwrap_or(fall.is_some());
        if owner.command == Command::Nstat && last.is_increment.is_none() {
            let since = if is_increment { "the one before" } else { "boot, as with -a" };
            let text =
                format!("nstat's command is not shown; each output is taken to count from {since}");
            warnings.add(WarningCode::Assumed, text);
        }
        if let Some(fall) = fall.filter(|_| !is_increment) {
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
        let span = given.or_else(|| timed(first, last, steps, warnings));
        let values = if is_increment { add(steps) } else { subtract(first, last, warnings) };
        found.push((last, values, span));
    }
    let other = found
        .iter()
        .find_map(|(last, _, span)| Some((span.as_ref()?.0, last.owner.command.name())));
    let mut deltas = Vec::new();
    for (last, values, span) in found {
        let span = span.or_else(|| borrowed(facts, other, warnings));
        if span.is_none() {
            warnings.add(WarningCode::InputIncomplete, format!(
                "{}: nothing says how far apart the snapshots are; give --interval to get rates",
                last.owner.command.name()
            ));
        }
        deltas.push(delta(last, values, span, names));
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
        2 * common > a.values.len().min(b.values.len()) || a.owner.command == Command::Nstat
    };
    (0..all.len().min(8)).find_map(|start| {
        let end = (start + 1..all.len()).rev().find(|end| shares(all[start], all[*end]))?;
        Some((all[start], all[end], &all[start + 1..=end]))
    })
}

/// The rise from one value of a counter to the next. Some have 32 bits, and wrap within days.
fn rise(command: Command, before: u64, after: u64) -> Option<u64> {
    let wraps = matches!(command, Command::Softnet | Command::Interrupts)
        && before >> 31 == 1
        && after >> 31 == 0;
    (after + (u64::from(wraps) << 32)).checked_sub(before)
}

/// A counter that can only rise, and did not.
fn fall(earlier: &Snapshot, later: &Snapshot) -> Option<String> {
    let command = earlier.owner.command;
    let totals = earlier.totals.iter().filter(|(name, _)| !LEVELS.contains(name));
    let totals = totals.map(|(name, before)| (*name, before, later.totals.get(name)));
    let only_rises = |name: &str| match command {
        Command::Nstat | Command::Softnet | Command::Interrupts => true,
        // A port may be used again by another connection.
        Command::Sockets => false,
        _ => is_sign(name),
    };
    let values = earlier.values.iter().filter(|(name, _)| only_rises(name));
    let values = values.map(|(name, before)| (name.as_str(), before, later.values.get(name)));
    totals.chain(values).find_map(|(name, before, after)| {
        let after = after.filter(|after| rise(command, *before, **after).is_none())?;
        Some(format!("{name} falls from {before} to {after}"))
    })
}

/// The span by the timestamps or the `sleep` around the snapshots.
fn timed(
    first: &Snapshot,
    last: &Snapshot,
    steps: &[&Snapshot],
    warnings: &mut Warnings,
) -> Option<Span> {
    let (a, b) = (first.when, last.when);
    let pairs =
        [(a.before, b.before), (a.after, b.after), (a.after, b.before), (a.before, b.after)];
    let stamped = pairs.into_iter().find_map(|(a, b)| Some(b? - a?).filter(|span| *span > 0.0));
    // A time since 1970 is exact to about a microsecond.
    let stamped = stamped.map(|span| ((span * 1e6).round() / 1e6, "timestamps"));
    let slept = steps.iter().map(|step| Some(step.when.slept?.seconds)).sum::<Option<f64>>();
    let is_loose = steps.iter().any(|step| step.when.slept.is_some_and(|slept| slept.is_loose));
    if let (None, Some(seconds), true) = (stamped, slept, is_loose) {
        warnings.add(WarningCode::Assumed, format!(
            "rates assume that only the {seconds} s of `sleep` lay between the commands; --interval says otherwise"
        ));
    }
    stamped.or(slept.map(|span| (span, "sleep"))).filter(|(span, _)| *span > 0.0)
}

/// The span of `other` snapshots, or the length of the one run or `perf stat` in the files.
fn borrowed(facts: &Facts, other: Option<Span>, warnings: &mut Warnings) -> Option<Span> {
    let runs = facts.runs.iter().filter_map(|run| Some((run.seconds?, run.tool)));
    let stats =
        facts.perf_stat.iter().filter_map(|stat| Some((stat.elapsed_seconds?, "perf stat")));
    let only = |spans: Vec<Span>| {
        let first = *spans.first()?;
        spans.iter().all(|(span, _)| (span - first.0).abs() <= 0.01 * first.0).then_some(first)
    };
    let (seconds, tool) =
        other.or_else(|| only(runs.collect())).or_else(|| only(stats.collect()))?;
    warnings.add(
        WarningCode::Assumed,
        format!(
            "rates assume that the snapshots enclose just the {seconds:.2} s of {tool}; \
         --interval says otherwise"
        ),
    );
    Some((seconds, tool))
}

fn subtract(first: &Snapshot, last: &Snapshot, warnings: &mut Warnings) -> Counts {
    let command = last.owner.command;
    let omits_zeros = matches!(command, Command::Nstat | Command::Interrupts);
    let is_lone =
        |name: &&String| first.values.contains_key(*name) != last.values.contains_key(*name);
    let mut lone = first.values.keys().chain(last.values.keys()).filter(is_lone);
    if let Some(name) =
        lone.find(|name| !omits_zeros && command != Command::Sockets && is_sign(name))
    {
        let text =
            format!("{}: {name} is in only one of the snapshots, and is left out", command.name());
        warnings.add(WarningCode::InputIncomplete, text);
    }
    // A driver's other values may be levels, and are left out if they fall.
    (last.values.iter())
        .filter_map(|(name, after)| {
            let before = first.values.get(name).copied().or(omits_zeros.then_some(0))?;
            Some((name.clone(), rise(command, before, *after)?))
        })
        .collect()
}

fn add(increments: &[&Snapshot]) -> Counts {
    let mut sums = Counts::new();
    for (name, value) in increments.iter().flat_map(|one| &one.values) {
        let sum = sums.entry(name.clone()).or_default();
        *sum = sum.saturating_add(*value);
    }
    sums
}

fn delta(last: &Snapshot, values: Counts, span: Option<Span>, names: &Names) -> Delta {
    // Totals are made anew, since a queue that only one snapshot lists must not count.
    let mut difference = Snapshot { values, ..last.clone() };
    add_totals(&mut difference, names);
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
