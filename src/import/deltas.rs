//! Differences between snapshots of counters, and the time that they span.

use super::counters::{LEVELS, Names, add_totals};
use super::facts::{Command, Counts, Delta, Facts, Filter, Owner, Snapshot, Totals};
use super::names::tells_of_loss;
use super::number::ratio;
use super::series::Series;
use super::signs::is_sign;
use super::warnings::Warnings;
use crate::units::Time;
use crate::warning::WarningCode;

type Span = (f64, &'static str);

pub fn find(
    facts: &Facts,
    series: &Series,
    names: &Names,
    interval: Option<Time>,
    warnings: &mut Warnings,
) -> Vec<Delta> {
    let (mut found, mut rates) = (Vec::new(), Vec::new());
    for (owner, snapshots) in series {
        let (what, snapshots) = (snapshots[0].tool, Vec::from_iter(snapshots));
        let (first, last) = (snapshots[0], snapshots[snapshots.len() - 1]);
        if owner.is_rate && snapshots.len() == 1 {
            rates.push(delta(owner, (last, last.values.clone(), true), Some((1.0, what)), names));
        }
        if owner.is_rate
            || last.owner.column.is_some()
            || matches!(owner.command, Command::Log | Command::Dropwatch)
        {
            continue;
        }
        // nstat had been run before the `sleep`, and printed nothing.
        if let (Some(true), Some(slept), 1) = (last.is_increment, last.when.slept, snapshots.len())
            && owner.command == Command::Nstat
        {
            let span = interval.map_or((slept.seconds, "sleep"), |it| (it.secs(), "--interval"));
            found.push((owner, (last, last.values.clone(), true), Some(span)));
        }
        let steps = &snapshots[1..];
        if steps.is_empty() {
            continue;
        }
        let fall =
            snapshots.windows(2).find_map(|pair| fall(pair[0], pair[1])).or(fall(first, last));
        let given = interval.map(|time| (time.secs(), "--interval"));
        let span = given.or_else(|| timed(first, last, steps, warnings));
        let typed = last.is_increment.or(first.is_increment);
        let is_increment = owner.command == Command::Nstat
            && typed.unwrap_or(fall.is_some() && span.is_some())
            && (span.is_some() || fall.is_none() || last.is_increment.is_some());
        if owner.command == Command::Nstat && typed.is_none() {
            let since = if is_increment { "the one before" } else { "boot, as with -a" };
            let text =
                format!("nstat's command is not shown; each output is taken to count from {since}");
            warnings.add(WarningCode::Assumed, text);
        }
        if let Some(fall) = fall.filter(|_| !is_increment).or_else(|| mismatch(first, last)) {
            warnings.add(
                WarningCode::InputConflict,
                format!(
                    "{what}: {fall}, so these listings are of different hosts, devices or runs, or \
                     out of order; no difference is taken, and the one with the most loss is used"
                ),
            );
            continue;
        }
        let values = if is_increment { add(steps) } else { subtract(&snapshots, warnings) };
        found.push((owner, (last, values, is_increment), span));
    }
    let other = found.iter().find_map(|(_, (last, ..), span)| Some((span.as_ref()?.0, last.tool)));
    let mut deltas = Vec::new();
    for (owner, rise, span) in found {
        let span = span.or_else(|| borrowed(facts, other, warnings));
        if span.is_none() {
            warnings.add(WarningCode::InputIncomplete, format!(
                "{}: nothing says how far apart the snapshots are, or that they are of one host; give --interval to get rates",
                rise.0.tool
            ));
        }
        deltas.push(delta(owner, rise, span, names));
    }
    deltas.extend(rates);
    let has_ethtool = facts.counters.iter().any(|one| one.owner.command == Command::Statistics);
    if deltas.is_empty() && (interval.is_some() || (has_ethtool && facts.counters.len() == 1)) {
        warnings.add(
            WarningCode::InputIncomplete,
            "counters give rates only from two snapshots, taken before and after a run",
        );
    }
    deltas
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
        _ => is_sign(name) || tells_of_loss(name),
    };
    let falls = |name: &String, before: &u64| later.values.get(name).is_some_and(|it| it < before);
    let values = earlier.values.iter().filter(|(name, it)| falls(name, it) && only_rises(name));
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

/// Two drivers share a few names, and each has as many of its own.
fn mismatch(first: &Snapshot, last: &Snapshot) -> Option<String> {
    let common = first.values.keys().filter(|name| last.values.contains_key(*name)).count();
    let differs = |one: &Snapshot| {
        one.values.len() >= 2 * common && !matches!(one.filter, Filter::Zeros | Filter::Rows)
    };
    (last.owner.command == Command::Statistics && differs(first) && differs(last))
        .then(|| "the listings have different counters".to_owned())
}

fn subtract(snapshots: &[&Snapshot], warnings: &mut Warnings) -> Counts {
    let (first, last) = (snapshots[0], snapshots[snapshots.len() - 1]);
    let command = last.owner.command;
    // Two different greps leave out more than the zeros.
    let is_cut =
        [first, last].iter().any(|one| one.filter == Filter::Rows) && first.tool != last.tool;
    let omits_zeros = matches!(command, Command::Nstat | Command::Interrupts) && !is_cut
        || first.filter == Filter::Zeros;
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

fn delta(
    owner: &Owner,
    (last, values, is_of_increments): (&Snapshot, Counts, bool),
    span: Option<Span>,
    names: &Names,
) -> Delta {
    // Totals are made anew, since a queue that only one snapshot lists must not count.
    let mut difference = Snapshot { values, ..last.clone() };
    add_totals(&mut difference, names);
    let totals: Totals =
        difference.totals.into_iter().filter(|(name, _)| !LEVELS.contains(name)).collect();
    let rate = |(name, count): (&&'static str, &u64)| Some((*name, ratio(*count as f64, span?.0)?));
    Delta {
        file: last.file.clone(),
        owner: owner.clone(),
        is_of_increments,
        seconds: span.map(|(seconds, _)| seconds),
        seconds_from: span.map(|(_, from)| from),
        per_second: totals.iter().filter_map(rate).collect(),
        values: difference.values,
        totals,
    }
}
