//! One prediction, as a screen, as JSON, as a page and in other tools' formats.
//!
//! Other reports reuse `Diagram`, `sections` and `tables`.

mod answer;
pub mod chrome;
mod details;
mod diagram;
mod history;
pub mod json;
pub mod profile;
pub mod sections;
pub mod steps;
pub mod tables;
#[cfg(test)]
mod tests;

pub use answer::answer;
pub use diagram::Diagram;

use super::format::{capital, number};
use super::words;
use crate::model::{Bottleneck, Metric, Outcome, Probe, Window};
use crate::scenario::choices::Pattern;
use crate::study::lab;
use crate::study::prediction::Prediction;
use crate::study::record::{self, Status};
use crate::study::stats::three_digits;
use crate::units::Time;

const RESULT: &str = "result.json";
const FOLDED: &str = "profile.folded";
const PERF_REPORT: &str = "perf-report.txt";
pub const TRACE: &str = "trace.json";
/// What every run writes beside its page and plots.
pub const FILES: [&str; 3] = [RESULT, FOLDED, PERF_REPORT];

/// The metrics that rest on no measurement.
pub(super) const UNMEASURED: [Metric; 3] = [Metric::SenderCpu, Metric::Power, Metric::RoiPower];

/// Less than this percentage of the offered traffic may just be on its way when a run ends.
const UNSENT_PCT: f64 = 1.0;

/// The replication that per-core, per-queue and per-flow figures come from.
pub fn typical(prediction: &Prediction) -> &Outcome {
    &prediction.outcomes[prediction.typical]
}

/// Runs the typical replication again, to record its course over time and the `trace` window.
pub fn record(prediction: &Prediction, trace: Option<(Time, Time)>) -> Outcome {
    let probe = Probe { series: true, trace };
    let (settings, window) = (prediction.scenario().settings(), prediction.window());
    // A run that stopped halfway goes on to the trace.
    let is_cut = trace.is_some_and(|(_, end)| end > window.end());
    let window = if is_cut { Window::first(settings) } else { window };
    lab::probe(&window.imposed_on(settings), prediction.typical as u64, probe)
}

/// Throughput with its interval, as in `111.95 ± 0.31 Gbit/s`.
pub fn throughput(prediction: &Prediction) -> String {
    let (mean, ci95) = (prediction.throughput_gbps(), prediction.estimate.ci95[Metric::Throughput]);
    let decimals = if mean > 0.0 && mean < 1.0 { 4 } else { 2 };
    match prediction.outcomes.len() {
        1 => format!("{mean:.decimals$} Gbit/s"),
        _ => format!("{mean:.decimals$} ± {ci95:.decimals$} Gbit/s"),
    }
}

pub fn has_requests(prediction: &Prediction) -> bool {
    prediction.scenario().settings().traffic.pattern == Pattern::Requests
}

const NO_LATENCY: &str = "None is given, since the traffic does not arrive.";

/// As in `a p99 of 127 us`.
fn tail(prediction: &Prediction) -> String {
    match prediction.is_overloaded() {
        true => "no p99".to_owned(),
        false => {
            format!("a p99 of {}", tables::micros(prediction.estimate.means[Metric::LatencyP99]))
        }
    }
}

/// The sentence for an overload that is no stall.
fn overload(prediction: &Prediction) -> Option<String> {
    let (status, cause) = record::trouble(&prediction.estimate.records)?;
    (status == Status::Overloaded).then(|| format!("It has no latency, since {cause}."))
}

/// The sentences for a host with two states.
fn trap(prediction: &Prediction) -> Option<String> {
    let trap = prediction.estimate.trap()?;
    let way = match prediction.way_out() {
        Some(way) => {
            format!("With {} it has one state, of {} Gbit/s.", way.change.name(), number(way.gbps))
        }
        None => "No single change that was tried removes it.".to_owned(),
    };
    Some(format!("{}. {} {way}", capital(&trap.summary()), trap.cycle))
}

/// What the interval of `throughput` rests on.
fn basis(prediction: &Prediction) -> String {
    let each = || prediction.estimate.records.iter().map(|one| one.window.duration);
    let [least, most] = [each().min(), each().max()]
        .map(|time| Time((three_digits(time.unwrap_or_default().secs()) * 1e12).round() as u64));
    let duration = if least < most { format!("{least} to {most}") } else { most.to_string() };
    match prediction.outcomes.len() {
        1 => format!("one simulated run of {duration}"),
        count => format!("the mean of {count} simulated runs of {duration}"),
    }
}

/// What the latencies say nothing of, if anything.
fn latency_gap(prediction: &Prediction) -> Option<String> {
    let (means, settings) = (&prediction.estimate.means, prediction.scenario().settings());
    if let Some((status, cause)) = record::trouble(&prediction.estimate.records) {
        return Some(format!("is not given, since the host is {}: {cause}", status.name()));
    }
    let dropped = means.drops();
    let lost = (dropped > 0.0 && !has_requests(prediction))
        .then(|| format!("{} dropped packets a second", number(dropped)));
    let unsent = 100.0 - means[Metric::Delivered];
    let unsent = (settings.offered().is_some() && unsent >= UNSENT_PCT)
        .then(|| format!("the {}% of offered traffic that did not arrive", number(unsent)));
    let gaps = Vec::from_iter(lost.into_iter().chain(unsent));
    (!gaps.is_empty()).then(|| format!("leaves out {}", gaps.join(" and ")))
}

/// Its name, with its evidence.
pub fn bottleneck(prediction: &Prediction) -> String {
    let what = match prediction.bottleneck() {
        Bottleneck::OfferedLoad => "None".to_owned(),
        _ => capital(&limit(prediction)),
    };
    format!("{what} ({}). {}", prediction.limit(), prediction.reason())
}

/// What follows "limited by".
pub fn limit(prediction: &Prediction) -> String {
    words::limits(prediction.limit().both())
}

/// Busy polls that found nothing are left out, since they fill whatever time is left.
fn cycles_per_request(prediction: &Prediction) -> Option<f64> {
    let means = &prediction.estimate.means;
    let cores = (means[Metric::CpuTotal] - means[Metric::CpuBusyLoop]) / 100.0;
    let clock = prediction.scenario().settings().host.clock.0;
    (means[Metric::Requests] > 0.0).then(|| cores * clock / means[Metric::Requests])
}
