//! The words and tables that the terminal, the page and the CI summaries share.

use crate::model::{Bottleneck, Metric};
use crate::report::format::{Grid, capital, number, plain};
use crate::report::judge::{estimate, objection};
use crate::report::range;
use crate::report::run::UNMEASURED;
use crate::report::words;
use crate::study::sweep::{Design, Forecast, Miss, Row, Status, Summary, Sweep, Tally};

/// A sweep with more points than this shows only its best and its worst.
const ROWS_MAX: usize = 64;
const BEST_ROWS: usize = 10;
const WORST_ROWS: usize = 5;
/// How many missed points, or changed keys, a reader is shown.
const LISTED_MAX: usize = 10;

/// A count with its noun, as in `1 point` and `2 points`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn limit(row: &Row) -> String {
    let first = row.bottleneck.map_or(row.status.name(), |bottleneck| bottleneck.name());
    row.second_bottleneck.map_or(first.to_owned(), |second| format!("{first} + {}", second.name()))
}

/// The same with a word on a point that has figures and does not work.
fn standing(row: &Row) -> String {
    match row.status {
        Status::Overloaded | Status::Impossible | Status::Trapped => {
            format!("{} ({})", limit(row), row.status.name())
        }
        _ => limit(row),
    }
}

/// The range of metric number `at` of a point.
fn likely(summary: &Summary, row: &Row, at: usize) -> Option<String> {
    let cliff = if row.cliff().is_some() { "(cliff) " } else { "" };
    Some(format!("{cliff}{}", range::ends(summary.metrics[at], *row.likely()?.get(at)?)))
}

/// A sentence for each of the unknowns that widen the ranges most.
pub(super) fn unknowns(design: &Design, summary: &Summary) -> Vec<String> {
    let sentence = |(effect, point)| match design.axes.is_empty() {
        true => format!("Unknown: {}", range::sentence(&effect)),
        false => format!("Unknown at {}: {}", design.label(point), range::sentence(&effect)),
    };
    summary.widest().into_iter().map(sentence).collect()
}

/// A sentence for each axis on which more of something gives less.
pub(super) fn reversals(design: &Design, summary: &Summary) -> Vec<String> {
    let gbps = |row: &Row| number(row.estimates()[0].0);
    let sentences = summary.reversals(design).into_iter().map(|one| {
        format!(
            "More gives less: {} has {} Gbit/s, against {} with {}, since {}.",
            design.label(one.more.point),
            gbps(one.more),
            gbps(one.less),
            design.axes[one.axis].label(design.step(one.less.point, one.axis)),
            one.cause
        )
    });
    sentences.collect()
}

/// The table of points, and a sentence to go above it if it leaves some out.
pub(super) fn table(design: &Design, summary: &Summary) -> (Grid, Option<String>) {
    let shown = summary.featured();
    let names = shown.iter().map(|&at| summary.metrics[at].name());
    let names = design.keys().map(|key| key.name).chain(names);
    let has_ranges = summary.rows.iter().any(|row| likely(summary, row, shown[0]).is_some());
    let ranged = if shown[0] == 0 { "Gbit/s" } else { "p99" };
    let mut grid = Grid::new(names.map(|name| format!(">{name}")));
    grid.headings.extend(has_ranges.then(|| format!(">likely {ranged}")));
    grid.headings.push("bottleneck".to_owned());
    let mut add = |row: &Row| {
        let values = design.values(row.point).map(|(_, value)| value.to_string());
        let estimates = shown.iter().map(|&at| {
            let metric = summary.metrics[at];
            row.estimates().get(at).map_or_else(|| "-".to_owned(), |&one| estimate(metric, one))
        });
        let likely =
            has_ranges.then(|| likely(summary, row, shown[0]).unwrap_or_else(|| "-".to_owned()));
        grid.row(values.chain(estimates).chain(likely).chain([standing(row)]));
    };
    if summary.rows.len() <= ROWS_MAX {
        summary.rows.iter().for_each(add);
        return (grid, None);
    }
    let mut ranked = summary.ranked();
    ranked.extend(summary.rows.iter().filter(|row| !row.status.ran()));
    ranked[..BEST_ROWS].iter().chain(&ranked[ranked.len() - WORST_ROWS..]).for_each(|row| add(row));
    grid.rows.insert(BEST_ROWS, vec!["...".to_owned(); grid.headings.len()]);
    let note = format!(
        "The best {BEST_ROWS} and the worst {WORST_ROWS} of {} points; results.csv has them all.",
        summary.rows.len()
    );
    (grid, Some(note))
}

/// A sentence that names the table's metrics which rest on no measurement, if it has any.
pub(super) fn unmeasured(summary: &Summary) -> Option<String> {
    let shown = summary.metrics[..summary.shown].iter().filter(|one| UNMEASURED.contains(one));
    let names: Vec<&str> = shown.map(|metric| metric.name()).collect();
    (!names.is_empty()).then(|| format!("No measurement backs {}.", names.join(" or ")))
}

/// What a point gives, in the units of its traffic.
pub(super) fn gives(summary: &Summary, row: &Row) -> String {
    let of = |metric| {
        let at = summary.metrics.iter().position(|one| *one == metric)?;
        let (mean, _) = row.estimates()[at];
        (mean.is_finite() && mean > 0.0).then(|| words::amount(metric, mean))
    };
    let gbps = words::amount(Metric::Throughput, row.estimates()[0].0);
    let tail = of(Metric::LatencyP99).map(|p99| format!("a p99 of {p99}"));
    match (of(Metric::StepP99), of(Metric::Requests), tail) {
        (Some(step), ..) => format!("a step's p99 of {step}"),
        (_, Some(rate), tail) => format!(
            "{} and {} of CPU a request, for {rate}",
            tail.unwrap_or("no p99".to_owned()),
            of(Metric::CpuPerRequest).unwrap_or("an unknown amount".to_owned())
        ),
        (.., Some(tail)) if row.bottleneck == Some(Bottleneck::OfferedLoad) => {
            format!("{gbps} with {tail}")
        }
        _ => gbps,
    }
}

/// What limits a point, as a sentence.
pub(super) fn limited(row: &Row) -> String {
    let limit = words::limits(row.bottleneck.into_iter().chain(row.second_bottleneck));
    match (row.status, row.bottleneck) {
        (Status::Overloaded, _) => format!("It is overloaded, and limited by {limit}."),
        (Status::Impossible, _) => "That host cannot exist.".to_owned(),
        (Status::Trapped, _) => "It has a second, slow state.".to_owned(),
        (_, Some(Bottleneck::OfferedLoad)) => "It keeps up with its load.".to_owned(),
        _ => format!("It is limited by {limit}."),
    }
}

/// The best point, and where it is.
pub(super) fn best(design: &Design, summary: &Summary) -> String {
    let Some(row) = summary.best() else {
        return "No point gave a throughput.".to_owned();
    };
    let (gives, limited) = (gives(summary, row), limited(row));
    match design.axes.is_empty() {
        true => format!("{}. {limited}", capital(&gives)),
        false => format!("Best: {gives}, at {}. {limited}", design.label(row.point)),
    }
}

/// How many points each bottleneck rules, and how many are invalid.
pub(super) fn census(summary: &Summary) -> String {
    let counts = summary.bottlenecks().into_iter();
    let parts = Vec::from_iter(counts.map(|(one, count)| {
        format!("{} at {}", words::limit(one), counted(count as u64, "point"))
    }));
    let troubles = [
        (Status::Overloaded, "The host is overloaded"),
        (Status::Trapped, "It can fall into a second, slow state"),
        (Status::Invalid, "The values do not go together"),
        (Status::Impossible, "No such host can exist"),
    ];
    let troubles = troubles.map(|(status, words)| match summary.count(status) {
        0 => String::new(),
        count => format!(" {words} at {}.", counted(count as u64, "point")),
    });
    let limits = match parts.join(", ") {
        none if none.is_empty() => none,
        some => format!("The limit is {some}."),
    };
    (limits + &troubles.concat()).trim_start().to_owned()
}

/// `passed at 12 points`, or what went wrong.
pub(super) fn outcome(tally: &Tally) -> String {
    let covered = counted(tally.covered as u64, "point");
    match (tally.covered, tally.missed, tally.undecided) {
        (0, ..) => "matches no point".to_owned(),
        (_, 0, 0) => format!("passed at {covered}"),
        (_, 0, open) => format!("inconclusive at {open} of {covered}"),
        (_, missed, 0) => format!("MISSED at {missed} of {covered}"),
        (_, missed, open) => format!("MISSED at {missed} of {covered}, and inconclusive at {open}"),
    }
}

fn miss(design: &Design, Miss { point, why }: &Miss) -> String {
    format!("{}: {}", design.label(*point), objection(why))
}

/// A line for each of the worst `limit` points that missed, and one that counts the rest.
pub(super) fn misses_up_to(design: &Design, tally: &Tally, limit: usize) -> Vec<String> {
    let doubts = tally.doubts.iter().map(|one| format!("inconclusive: {}", miss(design, one)));
    let lines = tally.misses.iter().map(|one| miss(design, one)).chain(doubts);
    with_rest(lines.take(limit).collect(), tally.missed + tally.undecided)
}

pub(super) fn misses(design: &Design, tally: &Tally) -> Vec<String> {
    misses_up_to(design, tally, LISTED_MAX)
}

/// The keys that differ from the baseline's, which are the suspects when it is missed.
pub(super) fn changes(summary: &Summary) -> Vec<String> {
    let changes = summary.changes.iter().take(LISTED_MAX);
    let lines = changes.map(|[key, then, now]| format!("{key} was {then} and is {now}"));
    with_rest(lines.collect(), summary.changes.len())
}

fn with_rest(mut lines: Vec<String>, total: usize) -> Vec<String> {
    if total > lines.len() {
        lines.push(format!("and {} more", total - lines.len()));
    }
    lines
}

/// How the checks and the baseline came out, in a few words. `None` if there were none.
pub(super) fn gate(summary: &Summary) -> Option<String> {
    let open = summary.tallies.iter().filter(|tally| tally.is_inconclusive()).count();
    let failed = summary.tallies.iter().filter(|one| !one.passed() && !one.is_inconclusive());
    let all = counted(summary.tallies.len() as u64, "check");
    let text = match (failed.count(), open) {
        (0, 0) => format!("{all} passed"),
        (0, open) => format!("{open} of {all} inconclusive"),
        (failed, _) => format!("{failed} of {all} missed"),
    };
    (!summary.tallies.is_empty()).then_some(text)
}

/// What `--dry-run` prints.
pub fn dry_run(sweep: &Sweep, estimate: &Forecast) -> String {
    let mut lines = vec![format!("{}: {}", sweep.name, counted(estimate.points as u64, "point"))];
    for axis in &sweep.design.axes {
        let (count, first, last) = (axis.len(), axis.label(0), axis.label(axis.len() - 1));
        lines.push(format!(
            "  {}: {}, {first} to {last}",
            axis.name(),
            counted(count as u64, "value")
        ));
    }
    let time = match estimate.seconds {
        ..1.0 => "under a second".to_owned(),
        seconds @ ..120.0 => format!("about {seconds:.0} s"),
        seconds @ ..7200.0 => format!("about {:.0} min", seconds / 60.0),
        seconds => format!("about {:.0} h", seconds / 3600.0),
    };
    lines.push(format!(
        "{}{}, of which {} stored already",
        counted(estimate.replications, "replication"),
        if sweep.precision.is_some() { " at the least" } else { "" },
        estimate.stored
    ));
    lines.push(format!("Estimated time: {time} on {}", counted(estimate.threads as u64, "thread")));
    lines.iter().map(|line| plain(line) + "\n").collect()
}
