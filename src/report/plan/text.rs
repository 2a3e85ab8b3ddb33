//! A plan's sentences and tables, for the terminal and the page alike.

use crate::model::Metric;
use crate::report::format::{Grid, number, size};
use crate::report::html::Next;
use crate::report::{judge, next, words};
use crate::scenario::choices::Api;
use crate::scenario::keys;
use crate::scenario::{Key, Value};
use crate::study::change::setup;
use crate::study::expr::Expr;
use crate::study::judge::Ruling;
use crate::study::plan::{Edge, Plan, Trial};
use crate::study::record::Status;
use crate::units::PAGE_SIZE;

/// Where payload memory can be, and what that means.
pub(super) const PLACES: [(&str, Metric, &str); 4] = [
    ("posted", Metric::PagesPosted, "in the RX rings"),
    ("queued", Metric::PagesQueued, "filled and not yet read"),
    ("held", Metric::PagesHeld, "with the application"),
    ("idle", Metric::PagesIdle, "in a pool or the provider"),
];
/// A sentence names at most this many larger candidates that miss.
const MISSES_NAMED: usize = 4;

/// Why a candidate may have no interval.
pub(super) const CUT_SHORT: &str =
    "A figure without an interval comes from a first run, which left no doubt.";

/// As `--set` takes them.
pub fn assignments(values: &[(&Key, Value)]) -> String {
    let each: Vec<String> =
        values.iter().map(|(key, value)| format!("{}={value}", key.name)).collect();
    each.join(" ")
}

/// For each NIC.
pub(super) fn bytes_in(plan: &Plan, place: Metric) -> f64 {
    plan.prediction.mean(place) * PAGE_SIZE.0 as f64
        / plan.prediction.scenario().settings().nic.count as f64
}

pub(super) fn commands(plan: &Plan) -> Vec<String> {
    let keys: Vec<&Key> = plan.question.axes.iter().map(|axis| axis.key).collect();
    if plan.met { setup(plan.prediction.scenario(), &keys) } else { Vec::new() }
}

pub(super) fn next(plan: &Plan) -> Next {
    match plan.met {
        true => Next {
            text: match plan.prediction.scenario().settings().nic.count {
                1 => "Run this on the host, as root, with the interface's name in `DEV`.",
                _ => "Run this on the host, as root, with the interfaces' names in `DEVS`.",
            }
            .to_owned(),
            commands: commands(plan),
        },
        false => next::explain(
            "Rank what else to change at the nearest values.",
            plan.prediction.scenario(),
        ),
    }
}

/// What no candidate does, where there is no answer.
fn refusal(plan: &Plan) -> &'static str {
    match Ruling::worst(&plan.rulings) {
        Ruling::Missed(_) if plan.has_candidate => {
            "No candidate meets the targets across the likely errors"
        }
        Ruling::Missed(why) if why.status == Status::Impossible => "No candidate can exist",
        _ if plan.lacks_headroom() => "No candidate has the headroom",
        Ruling::Open(_) => "No candidate is shown to meet the targets",
        _ => "No candidate meets the targets",
    }
}

/// A metric's value with enough digits to lay beside a target.
pub(super) fn figure(metric: Metric, value: f64) -> String {
    match value.abs() {
        _ if metric.unit() == "B" => size(value),
        1.0..1e4 => format!("{value:.2}"),
        _ => number(value),
    }
}

fn estimate(metric: Metric, mean: f64, ci95: Option<f64>) -> String {
    match ci95 {
        _ if mean.is_infinite() => "-".to_owned(),
        Some(ci95) if metric.unit() != "B" && (1.0..1e4).contains(&mean) => {
            format!("{mean:.2} ± {ci95:.2}")
        }
        Some(ci95) => format!("{} ± {}", figure(metric, mean), figure(metric, ci95)),
        None => figure(metric, mean),
    }
}

/// What the chosen candidate gives for a metric, with its unit.
pub(super) fn reached(plan: &Plan, metric: Metric) -> String {
    let prediction = &plan.prediction;
    let ci95 = (prediction.outcomes.len() > 1).then(|| prediction.estimate.ci95[metric]);
    let text = estimate(metric, prediction.mean(metric), ci95);
    text + &words::unit(metric)
}

/// Whether each target is met, and by which figures.
pub(super) fn verdicts(plan: &Plan) -> impl Iterator<Item = String> {
    plan.question
        .targets
        .iter()
        .zip(&plan.rulings)
        .map(|(target, ruling)| verdict(plan, target, ruling))
}

fn verdict(plan: &Plan, target: &Expr, ruling: &Ruling) -> String {
    let metrics = target.metrics();
    let figures = metrics.iter().map(|&metric| match metrics.len() {
        1 => reached(plan, metric),
        _ => format!("{} {}", metric.name(), reached(plan, metric)),
    });
    let word = match ruling {
        Ruling::Met if plan.failures.is_empty() => "met",
        Ruling::Met => "met by the estimate",
        Ruling::Missed(why) if why.status == Status::Stalled && why.case.is_none() => {
            "missed by a stall"
        }
        Ruling::Missed(why) if why.status == Status::Ok && why.case.is_none() => "missed",
        Ruling::Missed(why) | Ruling::Open(why) => {
            return format!("{target}: {}, {}", ruling.name(), judge::objection(why));
        }
    };
    let figures = figures.filter(|_| !plan.prediction.is_overloaded());
    Vec::from_iter([format!("{target}: {word}")].into_iter().chain(figures)).join(", ")
}

/// What was searched.
pub(super) fn coverage(plan: &Plan) -> String {
    let ranges = plan.question.axes.iter().map(|axis| match axis.values.as_slice() {
        [first, .., last] => {
            format!("{} values of {} from {first} to {last}", axis.values.len(), axis.key.name)
        }
        _ => format!("one value of {}", axis.key.name),
    });
    let ranges = ranges.collect::<Vec<_>>().join(", then ");
    let answer = match plan.smallest == plan.chosen {
        true => "the answer".to_owned(),
        false => format!("{}", plan.question.sized_value(plan.smallest)),
    };
    let is_objected = |trial: &Trial| trial.candidate < plan.smallest && trial.objection.is_some();
    let how = if plan.trials.iter().any(is_objected) { ", or would on a worse host" } else { "" };
    match (plan.has_candidate, plan.smallest) {
        (false, _) => format!("Searched {ranges}. All miss."),
        (true, 0) => format!("Searched {ranges}. The very first meets the targets."),
        (true, 1) => format!("Searched {ranges}. The one before {answer} misses{how}."),
        (true, before) => format!("Searched {ranges}. All {before} before {answer} miss{how}."),
    }
}

/// Whether a real host will meet the targets, in a sentence or two.
pub(super) fn outlook(plan: &Plan) -> String {
    let straddles = |metric| {
        let ends = plan.prediction.range.as_ref().map(|range| range.ends(metric));
        ends.zip(plan.threshold(metric)).is_some_and(|((low, high), at)| low < at && at < high)
    };
    match (plan.met, plan.failures.is_empty()) {
        (false, false) if plan.has_candidate => {
            format!("{}. It misses {}.", refusal(plan), plan.risk())
        }
        (false, _) => format!("{}.", refusal(plan)),
        (true, false) => format!("Probably met. It misses {}.", plan.risk()),
        (true, true) if plan.question.metrics().into_iter().any(straddles) => {
            "Probably met. The model's own error could make it miss.".to_owned()
        }
        (true, true) if plan.prediction.range.is_some() => {
            "Met, with room for the likely errors.".to_owned()
        }
        (true, true) => "Met by the estimate, with no room for errors.".to_owned(),
    }
}

/// How far the answer is from a miss and from a cliff.
pub(super) fn margin(plan: &Plan) -> Option<String> {
    let (margin, question) = (plan.margin()?, &plan.question);
    let place = |edge: &Edge| {
        format!("{}={}, {:.0}% below the answer", margin.key, edge.value, edge.below_pct)
    };
    let headroom = (plan.smallest != plan.chosen)
        .then(|| format!("Without headroom, {} would do.", question.sized_value(plan.smallest)));
    let miss = margin.miss.as_ref().map(|Edge { value, .. }| match margin.least.below_pct {
        0.0 => format!("The estimate misses a target at the next smaller value, {value}."),
        _ => format!(
            "The estimate meets the targets down to {}, and misses at {value}.",
            place(&margin.least)
        ),
    });
    let cliff = match &margin.cliff {
        Some(edge) => {
            format!("The cliff is at {}: {} Gbit/s.", place(edge), number(edge.throughput_gbps))
        }
        None => format!("No smaller {} that was tried falls off a cliff.", margin.key),
    };
    Some(Vec::from_iter(headroom.into_iter().chain(miss).chain([cliff])).join(" "))
}

/// What the memory in use is spent on, in bytes.
pub(super) fn uses(plan: &Plan) -> [(&'static str, f64); 4] {
    let [ring, in_flight, held, batch] =
        [Metric::PagesPosted, Metric::PagesQueued, Metric::PagesHeld, Metric::PagesBatched]
            .map(|place| bytes_in(plan, place));
    [("ring", ring), ("in_flight", in_flight), ("held", (held - batch).max(0.0)), ("batch", batch)]
}

pub(super) fn spending(plan: &Plan) -> String {
    let [ring, in_flight, held, batch] = uses(plan).map(|(_, bytes)| size(bytes));
    format!("ring {ring}, in flight {in_flight}, held {held}, waiting for a batch {batch}")
}

/// Whether more than the answer is safe. `None` if nothing larger was tried.
pub(super) fn larger(plan: &Plan) -> Option<String> {
    let tried = plan.trials.iter().filter(|one| one.candidate > plan.chosen && one.finding.is_ok());
    let tried = Some(tried.count()).filter(|count| plan.met && *count > 0)?;
    let (answer, targets) = (plan.settings(), &plan.question.targets);
    let name = |trial: &Trial| {
        let mut values = plan.question.values(trial.candidate);
        values.retain(|value| !answer.contains(value));
        let cause = trial.finding.as_ref().map_or(String::new(), |one| match one.missed {
            // Among several targets, the bottleneck does not tell which one is missed.
            Some(at) if targets.len() > 1 => targets[at].to_string(),
            _ => one.bottleneck().name().to_owned(),
        });
        format!("{} ({cause})", assignments(&values))
    };
    let mut misses: Vec<String> = plan.larger_misses().map(name).collect();
    let count = misses.len();
    if count == 0 {
        return Some(format!("Every larger candidate that was tried ({tried}) meets them too."));
    }
    if count > MISSES_NAMED {
        misses.splice(MISSES_NAMED.., [format!("and {} more", count - MISSES_NAMED)]);
    }
    Some(format!(
        "Larger is not always safe. The targets are missed by {count} of the {tried} larger \
         candidates tried: {}.",
        misses.join(", ")
    ))
}

/// Where the memory goes, beside the rule of thumb's share for each place.
pub(super) fn memory(plan: &Plan) -> Grid {
    let settings = plan.prediction.scenario().settings();
    let rule = plan.rule_of_thumb();
    let mut grid = Grid::new(["Memory", "", ">Simulated"]);
    let mut rows: Vec<Vec<String>> = (PLACES.iter())
        .map(|&(name, place, meaning)| {
            vec![name.into(), meaning.into(), size(bytes_in(plan, place))]
        })
        .collect();
    let peak = size(plan.prediction.mean(Metric::MemoryPeak));
    rows.push(vec!["peak".into(), "the most in use at once".into(), peak]);
    if settings.app.api != Api::Copy {
        rows.push(vec![
            "total".into(),
            keys::memory::size.to_string(),
            size(settings.memory.size.0 as f64),
        ]);
    }
    if let Some(rule) = rule {
        grid.headings.extend([">Rule of thumb".to_owned(), String::new()]);
        let parts = [
            Some((rule.ring, "the ring".to_owned())),
            Some((rule.window, "twice the bandwidth-delay product".to_owned())),
            Some((rule.held, "hold time and release batch".to_owned())),
            None,
            None,
            Some((rule.total(), format!("at {} Gbit/s", number(rule.gbps)))),
        ];
        for (row, part) in rows.iter_mut().zip(parts) {
            row.extend(part.map_or_else(Default::default, |(bytes, why)| [size(bytes), why]));
        }
    }
    grid.rows = rows;
    grid
}

pub(super) fn status(trial: &Trial) -> &'static str {
    match &trial.finding {
        Err((status, _)) => status.name(),
        Ok(_) if trial.meets() => "met",
        Ok(_) => "missed",
    }
}

pub(super) fn trials(plan: &Plan, trials: &[&Trial]) -> Grid {
    let metrics = plan.question.metrics();
    let keys = plan.question.axes.iter().map(|axis| axis.key.name);
    let numbers = keys.chain(metrics.iter().map(|metric| metric.name()));
    let mut grid = Grid::new(numbers.map(|name| format!(">{name}")));
    grid.headings.extend(["bottleneck", "targets"].map(String::from));
    for trial in trials {
        let finding = trial.finding.as_ref().ok();
        let values = plan.question.values(trial.candidate);
        let figures = metrics.iter().map(|&metric| {
            finding.map_or("-".to_owned(), |one| {
                let ci95 = one.ci95().filter(|_| one.estimate.count() > 1);
                estimate(metric, one.estimate.means[metric], ci95.map(|ci95| ci95[metric]))
            })
        });
        let mark = match (trial.candidate == plan.chosen, plan.met) {
            (true, true) => " (the answer)",
            (true, false) => " (the nearest)",
            (false, _) => "",
        };
        let bottleneck = finding.map_or("-", |one| one.bottleneck().name());
        let trouble =
            finding.and_then(|one| one.estimate.trouble()).filter(|(status, _)| status.ran());
        let why = trial
            .objection
            .as_deref()
            .or(trouble.map(|(status, _)| status.name()))
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        let words = [bottleneck.to_owned(), format!("{}{why}{mark}", status(trial))];
        grid.row(values.iter().map(|(_, value)| value.to_string()).chain(figures).chain(words));
    }
    grid
}
