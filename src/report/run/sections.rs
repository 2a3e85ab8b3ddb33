//! The sections that describe one prediction, for any page to add.

use std::collections::BTreeMap;

use super::history::History;
use super::{Diagram, tables, typical};
use crate::model::{Context, CoreUse, Metric, Outcome, Trace};
use crate::report::format::Grid;
use crate::report::html::Page;
use crate::report::plot::{BarSeries, Bars, Timeline};
use crate::scenario::{Origin, Scenario};
use crate::study::prediction::Prediction;
use crate::units::{PAGE_SIZE, Time};

/// A plot shows at most this many cores, queues or functions.
const BARS_MAX: usize = 16;
/// A table shows at most this many cores, queues or flows.
const ROWS_MAX: usize = 256;
/// What the timeline shows of a trace.
const TIMELINE_LENGTH: Time = Time::from_micros(8);
/// Short enough to show a wait of ten nanoseconds.
const CLOSE_UP_LENGTH: Time = Time::from_nanos(500);

pub fn path(page: &mut Page, prediction: &Prediction) {
    page.section("The receive path").plot(
        "path",
        Diagram { prediction, title: "Where pages wait, and where packets are lost".to_owned() },
        "Means over the replications. A bar is a place's share of all pages, red marks trouble, and ✕ a loss. \
         100% of CPU is one core. The arrows at the page pools are \
         for payload, and a fetch is an empty pool going to its provider for more.",
    );
}

/// Pages, throughput, windows and drops over time. `recording` comes from `record`.
pub fn history(page: &mut Page, prediction: &Prediction, recording: &Outcome) {
    let warmup = recording.window.warmup;
    let history = History { samples: &recording.series, warmup };
    page.section("Pages")
        .paragraph(&format!("{}.", tables::page_summary(prediction)))
        .plot(
            "pages",
            history.pages(),
            "The typical replication. Idle pages are in a pool, a refill ring or the provider. \
             When zero-copy memory has none left, the ring cannot be refilled.",
        )
        .table(&tables::pools(prediction));

    page.section("Throughput, window and drops")
        .paragraph(&format!("Drops after the warm-up: {}.", tables::drop_summary(prediction)))
        .plot("throughput", history.throughput(), "")
        .plot("windows", history.windows(), "")
        .plot("drops", history.drops(), "All three plots show the typical replication.");
}

/// CPU by core and by function.
pub fn cpu(page: &mut Page, prediction: &Prediction) {
    let all = &typical(prediction).cores;
    let cores = tables::heaviest(all, BARS_MAX, CoreUse::total_pct);
    let share = |context: Context| {
        BarSeries::new(
            context.name(),
            cores.iter().map(|(_, core)| core.busy_pct[context as usize]),
        )
    };
    let by_core = Bars {
        title: "CPU by core".to_owned(),
        axis: "Busy (% of the core)".to_owned(),
        categories: cores.iter().map(|(_, core)| format!("core {}", core.core)).collect(),
        series: CONTEXTS.map(share).into_iter().map(named_if_used).collect(),
        horizontal: true,
        stacked: true,
        target: None,
    };
    let caption = format!(
        "{}The typical replication. iowait is idle time, so it is only in the table.",
        shown_of(cores.len(), all.len(), "busiest", "cores")
    );
    page.section("CPU").plot("cpu-cores", by_core, &caption);
    long_table(page, "Cores", &tables::cores(prediction, ROWS_MAX));

    page.plot(
        "cpu-functions",
        by_function(prediction),
        "A name in brackets is a remainder: functions too small for the top of a real profile.",
    );
    page.folded("The whole profile", |page| {
        page.table(&tables::profile(prediction, usize::MAX));
    });
}

/// In the order that gives the two commonest the first colours, the same in every plot.
const CONTEXTS: [Context; 6] = [
    Context::App,
    Context::Softirq,
    Context::Ksoftirqd,
    Context::Irq,
    Context::NapiThread,
    Context::Other,
];

/// Keeps an empty series out of the legend, and the others' colours as they are.
fn named_if_used(series: BarSeries) -> BarSeries {
    if series.values.iter().any(|value| *value > 0.0) { series } else { BarSeries::default() }
}

fn by_function(prediction: &Prediction) -> Bars {
    // With no payload there is no page to divide by.
    let per_page = prediction.mean(Metric::CyclesPerPage) > 0.0;
    let pages = prediction.throughput_gbps() * 1e9 / 8.0 / PAGE_SIZE.0 as f64;
    let (scale, axis) = match prediction.mean(Metric::Requests) {
        _ if !per_page => (1.0, "Cycles (%)"),
        0.0 => (1.0, "Cost (cycles per 4096 B of payload)"),
        requests => (pages / requests, "Cost (cycles per request)"),
    };
    let mut sums: BTreeMap<&str, [f64; Context::ALL.len()]> = BTreeMap::new();
    for row in &prediction.profile {
        sums.entry(&row.symbol).or_default()[row.context as usize] +=
            if per_page { scale * row.cycles_per_page } else { row.percent };
    }
    let mut symbols: Vec<_> = sums.into_iter().collect();
    symbols.sort_by(|a, b| b.1.iter().sum::<f64>().total_cmp(&a.1.iter().sum()));
    symbols.truncate(BARS_MAX);
    let share = |context: Context| {
        BarSeries::new(context.name(), symbols.iter().map(|(_, sums)| sums[context as usize]))
    };
    Bars {
        title: "The most costly functions".to_owned(),
        axis: axis.to_owned(),
        categories: symbols.iter().map(|(symbol, _)| (*symbol).to_owned()).collect(),
        series: CONTEXTS.map(share).into_iter().map(named_if_used).collect(),
        horizontal: true,
        stacked: true,
        target: None,
    }
}

/// Adds nothing for one flow on one queue.
pub fn queues_and_flows(page: &mut Page, prediction: &Prediction) {
    let outcome = typical(prediction);
    if outcome.queues.len() <= 1 && outcome.flows.len() <= 1 {
        return;
    }
    if outcome.nics.len() > 1 {
        page.section("NICs").table(&tables::nics(prediction));
    }
    page.section("Queues and flows");
    if outcome.queues.len() > 1 {
        let queues = tables::heaviest(&outcome.queues, BARS_MAX, |queue| queue.throughput_gbps);
        let bars = Bars {
            title: "Throughput by queue".to_owned(),
            axis: "Payload (Gbit/s)".to_owned(),
            categories: (queues.iter())
                .map(|(index, one)| format!("queue {index}, {}", tables::count(one.flows, "flow")))
                .collect(),
            series: vec![BarSeries::new("", queues.iter().map(|(_, one)| one.throughput_gbps))],
            horizontal: true,
            ..Bars::default()
        };
        let shown = shown_of(queues.len(), outcome.queues.len(), "busiest", "queues");
        page.paragraph(&format!("Queues: {}.", tables::queue_summary(prediction)));
        page.plot("queues", bars, &format!("{shown}The typical replication."));
        long_table(page, "Queues", &tables::queues(prediction, ROWS_MAX));
    }
    if outcome.flows.len() > 1 {
        let shown = shown_of(ROWS_MAX, outcome.flows.len(), "slowest", "flows");
        page.paragraph(&format!("Flows: {}. {shown}", tables::flow_summary(prediction)));
        long_table(page, "Flows", &tables::flows(prediction, ROWS_MAX));
    }
}

pub fn locks(page: &mut Page, prediction: &Prediction) {
    let payload = [
        Metric::PayloadLockAcquisitions,
        Metric::PayloadLockHandoffs,
        Metric::PayloadLockContended,
    ];
    let header =
        [Metric::HeaderLockAcquisitions, Metric::HeaderLockHandoffs, Metric::HeaderLockContended];
    let bars = Bars {
        title: "The page pools' producer locks".to_owned(),
        axis: "Rate (1/s)".to_owned(),
        categories: ["acquisitions", "hand-offs", "contended"].map(String::from).to_vec(),
        series: vec![
            with_errors(prediction, "payload pool", &payload),
            with_errors(prediction, "header pool", &header),
        ],
        horizontal: true,
        ..Bars::default()
    };
    let caption = "A hand-off follows another CPU's acquisition, and moves the lock's cache line. \
                   A contended acquisition has to spin.";
    page.section("Locks").plot("locks", bars, caption).table(&tables::locks(prediction));
}

/// The most contended few microseconds of `trace`.
pub fn timeline(page: &mut Page, trace: &Trace) {
    let window = Timeline::busiest_window(trace, TIMELINE_LENGTH);
    let title = format!("The CPUs and the locks for {} µs", TIMELINE_LENGTH.micros());
    page.section("Timeline").plot(
        "timeline",
        Timeline { title, trace, window },
        "The stretch of the trace with the most contention. Open `trace.json` in Perfetto for all of it.",
    );
    if trace.locks.iter().any(|lock| lock.granted > lock.requested) {
        let window = Timeline::busiest_window(trace, CLOSE_UP_LENGTH);
        let title = "Waiting for a lock, close up".to_owned();
        page.plot("timeline-close-up", Timeline { title, trace, window }, "");
    }
}

pub fn latency(page: &mut Page, prediction: &Prediction) {
    if prediction.is_overloaded() {
        page.section("Latency").paragraph(super::NO_LATENCY);
        return;
    }
    let metrics = [Metric::LatencyP50, Metric::LatencyP99, Metric::LatencyMax];
    let bars = Bars {
        title: match super::has_requests(prediction) {
            true => "From when a request is due to its response".to_owned(),
            false => "From the wire to the application".to_owned(),
        },
        axis: "Latency (µs)".to_owned(),
        categories: ["median", "99th percentile", "longest"].map(String::from).to_vec(),
        series: vec![with_errors(prediction, "", &metrics)],
        horizontal: true,
        ..Bars::default()
    };
    let gap =
        super::latency_gap(prediction).map(|gap| format!(" Latency {gap}.")).unwrap_or_default();
    let caption = format!("Means over the replications, with their 95% intervals.{gap}");
    page.section("Latency").plot("latency", bars, &caption);
}

pub fn metrics(page: &mut Page, prediction: &Prediction) {
    let unmeasured = tables::unmeasured_summary(prediction);
    page.section("Metrics").paragraph(&format!("No measurement backs these: {unmeasured}."));
    page.folded("Every metric", |page| {
        page.table(&tables::metrics(prediction));
    });
}

pub fn settings(page: &mut Page, scenario: &Scenario) {
    let [mut chosen, mut others, mut costs] = [(); 3].map(|()| Grid::new(["Key", "Value", "From"]));
    for (key, value) in scenario.entries_shown() {
        let origin = scenario.origin(key);
        let grid = match origin {
            Origin::Override => &mut chosen,
            _ if key.name.starts_with("costs.") => &mut costs,
            Origin::File(_) => &mut chosen,
            Origin::Default | Origin::Derived(_) | Origin::Driver(_) => &mut others,
        };
        grid.row([key.name, &value.to_string(), &origin.to_string()]);
    }
    page.section("Settings");
    if !chosen.rows.is_empty() {
        page.table(&chosen);
    }
    for (summary, grid) in [("Defaults and the driver's keys", others), ("Costs in cycles", costs)]
    {
        page.folded(summary, |page| {
            page.table(&grid);
        });
    }
}

fn with_errors(prediction: &Prediction, name: &str, metrics: &[Metric]) -> BarSeries {
    BarSeries {
        errors: metrics.iter().map(|&metric| prediction.estimate.ci95[metric]).collect(),
        ..BarSeries::new(name, metrics.iter().map(|&metric| prediction.mean(metric)))
    }
}

/// A sentence that says what was left out, if anything was.
fn shown_of(shown: usize, all: usize, which: &str, noun: &str) -> String {
    if shown < all {
        format!("The {which} {shown} of {all} {noun} are shown. ")
    } else {
        String::new()
    }
}

/// Adds a table, folded away if it is long.
fn long_table(page: &mut Page, summary: &str, grid: &Grid) {
    if grid.rows.len() <= 8 {
        page.table(grid);
    } else {
        page.folded(&format!("{summary} one by one"), |page| {
            page.table(grid);
        });
    }
}
