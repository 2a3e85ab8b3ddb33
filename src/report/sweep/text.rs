//! The words and tables that the terminal, the page and the CI summaries share.

use crate::model::Metric;
use crate::report::format::{self, Grid, plain};
use crate::report::range;
use crate::report::run::UNMEASURED;
use crate::report::screen::WIDTH;
use crate::study::sweep::{Design, Estimate, Miss, Row, Shard, Status, Summary, Sweep, Verdict};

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

pub(super) fn estimate(metric: Metric, (mean, ci95): (f64, f64)) -> String {
    match (metric.unit(), mean.abs()) {
        ("B", _) => format!("{} ± {}", format::size(mean), format::size(ci95)),
        (_, 10.0..1e4) => format!("{mean:.1} ± {ci95:.1}"),
        (_, 0.1..10.0) => format!("{mean:.2} ± {ci95:.2}"),
        _ => format!("{} ± {}", format::number(mean), format::number(ci95)),
    }
}

pub(super) fn limit(row: &Row) -> String {
    let first = row.bottleneck.map_or(row.status.name(), |bottleneck| bottleneck.name());
    row.second_bottleneck.map_or(first.to_owned(), |second| format!("{first} + {}", second.name()))
}

/// The range of a point's throughput.
fn likely(row: &Row) -> Option<String> {
    let likely = row.likely.as_ref()?;
    let cliff = if likely.cliff.is_some() { "(cliff) " } else { "" };
    Some(format!("{cliff}{}", range::ends(Metric::Throughput, likely.ends[0])))
}

/// A sentence for each of the unknowns that widen the ranges most.
pub(super) fn unknowns(design: &Design, summary: &Summary) -> Vec<String> {
    let sentence = |(effect, point)| match design.axes.is_empty() {
        true => format!("Unknown: {}", range::sentence(&effect)),
        false => format!("Unknown: at {}, {}", design.label(point), range::sentence(&effect)),
    };
    summary.widest().into_iter().map(sentence).collect()
}

/// The table of points, and a sentence to go above it if it leaves some out.
pub(super) fn table(design: &Design, summary: &Summary) -> (Grid, Option<String>) {
    let shown = &summary.metrics[..summary.shown];
    let names = design.keys().map(|key| key.name).chain(shown.iter().map(|metric| metric.name()));
    let has_ranges = summary.rows.iter().any(|row| row.likely.is_some());
    let mut grid = Grid::new(names.map(|name| format!(">{name}")));
    grid.headings.extend(has_ranges.then(|| ">likely Gbit/s".to_owned()));
    grid.headings.push("bottleneck".to_owned());
    let mut add = |row: &Row| {
        let values = design.values(row.point).map(|(_, value)| value.to_string());
        let estimates = (shown.iter().enumerate()).map(|(at, &metric)| {
            row.estimates.get(at).map_or_else(|| "-".to_owned(), |&one| estimate(metric, one))
        });
        let likely = has_ranges.then(|| likely(row).unwrap_or_else(|| "-".to_owned()));
        grid.row(values.chain(estimates).chain(likely).chain([limit(row)]));
    };
    if summary.rows.len() <= ROWS_MAX {
        summary.rows.iter().for_each(add);
        return (grid, None);
    }
    let mut ranked = summary.ranked();
    ranked.extend(summary.rows.iter().filter(|row| row.status != Status::Ok));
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

/// The highest throughput and where it is.
pub(super) fn best(design: &Design, summary: &Summary) -> String {
    let Some(row) = summary.best() else {
        return "No point gave a throughput.".to_owned();
    };
    let throughput = estimate(Metric::Throughput, row.estimates[0]);
    let limit = limit(row);
    if design.axes.is_empty() {
        return format!("{throughput} Gbit/s, limited by {limit}.");
    }
    format!("Best: {throughput} Gbit/s at {}, limited by {limit}.", design.label(row.point))
}

/// How many points each bottleneck rules, and how many are invalid.
pub(super) fn tally(summary: &Summary) -> String {
    let invalid = Some(("invalid", summary.count(Status::Invalid))).filter(|(_, count)| *count > 0);
    let counts = summary.bottlenecks().into_iter().map(|(one, count)| (one.name(), count));
    let parts: Vec<String> =
        counts.chain(invalid).map(|(name, count)| format!("{name} {count}")).collect();
    format!("Points by bottleneck: {}.", parts.join(", "))
}

/// `passed at 12 points`, or what went wrong.
pub(super) fn outcome(verdict: &Verdict) -> String {
    let covered = counted(verdict.covered as u64, "point");
    match (verdict.covered, verdict.missed, verdict.undecided) {
        (0, ..) => "matches no point".to_owned(),
        (_, 0, 0) => format!("passed at {covered}"),
        (_, 0, open) => format!("inconclusive at {open} of {covered}"),
        (_, missed, 0) => format!("MISSED at {missed} of {covered}"),
        (_, missed, open) => format!("MISSED at {missed} of {covered}, and inconclusive at {open}"),
    }
}

fn miss(design: &Design, miss: &Miss) -> String {
    let label = design.label(miss.point);
    if miss.status != Status::Ok {
        return format!("{label}: {}: {}", miss.status.name(), miss.message);
    }
    let found = miss.found.iter().map(|&(metric, now)| {
        let text = format!("{} is {}", metric.name(), estimate(metric, now));
        match miss.before {
            Some(before) if before.0 >= 1e-6 => {
                let change = (now.0 / before.0 - 1.0) * 100.0;
                format!("{text}, and was {} ({change:+.1}%)", estimate(metric, before))
            }
            Some(before) => format!("{text}, and was {}", estimate(metric, before)),
            None => text,
        }
    });
    let limit = miss.bottleneck.map(|bottleneck| format!("bottleneck {}", bottleneck.name()));
    let paired = miss.paired.map(|one| {
        let (scale, unit) = if one.before >= 1e-6 { (100.0 / one.before, "%") } else { (1.0, "") };
        let (rise, ci99) = (one.rise * scale, one.ci99 * scale);
        format!("{} pairs give {rise:+.1}{unit} ± {ci99:.1}{unit}", one.pairs)
    });
    format!("{label}: {}", found.chain(paired).chain(limit).collect::<Vec<_>>().join("; "))
}

/// A line for each of the worst `limit` points that missed, and one that counts the rest.
pub(super) fn misses_up_to(design: &Design, verdict: &Verdict, limit: usize) -> Vec<String> {
    let doubts = verdict.doubts.iter().map(|one| format!("inconclusive: {}", miss(design, one)));
    let lines = verdict.misses.iter().map(|one| miss(design, one)).chain(doubts);
    with_rest(lines.take(limit).collect(), verdict.missed + verdict.undecided)
}

pub(super) fn misses(design: &Design, verdict: &Verdict) -> Vec<String> {
    misses_up_to(design, verdict, LISTED_MAX)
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
    let open = summary.verdicts.iter().filter(|verdict| verdict.is_inconclusive()).count();
    let failed = summary.verdicts.iter().filter(|one| !one.passed() && !one.is_inconclusive());
    let all = counted(summary.verdicts.len() as u64, "check");
    let text = match (failed.count(), open) {
        (0, 0) => format!("{all} passed"),
        (0, open) => format!("{open} of {all} inconclusive"),
        (failed, _) => format!("{failed} of {all} missed"),
    };
    (!summary.verdicts.is_empty()).then_some(text)
}

/// All that goes to standard output.
pub fn terminal(sweep: &Sweep, summary: &Summary) -> String {
    let design = &sweep.design;
    let mut title = format!("{}: {}", sweep.name, counted(summary.rows.len() as u64, "point"));
    if sweep.shard != Shard::WHOLE {
        title += &format!(" of {}, as shard {}", design.len(), sweep.shard);
    }
    if summary.rows.is_empty() {
        return plain(&title) + "\n";
    }
    let (grid, note) = table(design, summary);
    let mut lines = vec![title];
    lines.extend(
        format::wrap(&sweep.description, WIDTH).into_iter().filter(|line| !line.is_empty()),
    );
    lines.extend(unmeasured(summary));
    lines.extend(note);
    lines.push(String::new());
    lines.extend(grid.to_string().lines().map(str::to_owned));
    if summary.rows.len() > 1 {
        lines.extend([String::new(), best(design, summary), tally(summary)]);
    }
    lines.extend(unknowns(design, summary).iter().flat_map(|text| format::wrap(text, WIDTH)));
    let mut list = |heading: String, items: Vec<String>| {
        lines.extend([String::new(), heading]);
        lines.extend(items.iter().map(|item| format!("  {item}")));
    };
    if !summary.changes.is_empty() {
        list("Changed since the baseline:".to_owned(), changes(summary));
    }
    for verdict in &summary.verdicts {
        list(format!("Check {}: {}", verdict.name, outcome(verdict)), misses(design, verdict));
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}

/// What `--dry-run` prints.
pub fn dry_run(sweep: &Sweep, estimate: &Estimate) -> String {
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
