//! The answer of `rxsim run`.

use super::{basis, bottleneck, chrome, json, profile, sections, steps, tables, throughput};
use crate::model::{Bottleneck, Metric, Outcome};
use crate::report::answer::{Answer, Part, Place};
use crate::report::format::{number, size};
use crate::report::html::Page;
use crate::report::{next, range};
use crate::study::prediction::Prediction;

/// Without `details` its screen fits a terminal of 24 lines. The page needs what `record` gave.
pub fn answer<'a>(
    prediction: &'a Prediction,
    recording: Option<&'a Outcome>,
    is_traced: bool,
    details: bool,
) -> Answer<'a> {
    let scenario = prediction.scenario();
    let mut answer = Answer::about(scenario, scenario.name().to_owned(), &prediction.warnings);
    let (rate, tail) = (number(prediction.mean(Metric::Requests)), super::tail(prediction));
    let cpu = number(prediction.mean(Metric::CpuPerRequest));
    let requests = (super::has_requests(prediction))
        .then(|| format!("{rate}/s, with {tail} and {cpu} us of CPU each"));
    let mean = match prediction.states() {
        Some((healthy, slow)) => format!("{} or {} Gbit/s", number(healthy), number(slow)),
        None => format!("{} ({})", throughput(prediction), basis(prediction)),
    };
    if steps::has_steps(prediction) {
        answer
            .say(Place::Top, "Step", [steps::times(prediction)])
            .say(Place::Lead, "Tail", [steps::tail(prediction)])
            .say(Place::Summary, "Burst", [steps::burst(prediction)]);
    }
    answer
        .say(Place::Top, "Requests", requests)
        .say(Place::Summary, "Throughput", [mean])
        .say(Place::Summary, "NICs", tables::nic_summary(prediction))
        .say(Place::Lead, "Overloaded", super::overload(prediction))
        .say(Place::Lead, "Two states", super::trap(prediction));
    let unknowns = if details { 2 } else { 1 };
    range::tell(&mut answer, prediction.range.as_ref(), unknowns);
    let others = prediction.range.iter().flat_map(|range| &range.widest).skip(unknowns);
    answer
        .on_page(|page| others.for_each(|one| _ = page.labelled("Unknown", &range::sentence(one))));
    answer.say(Place::Lead, "Bottleneck", [bottleneck(prediction)]);
    (answer.headline, answer.next) = (headline(prediction), next::after(prediction));
    answer.tell_hosts([(scenario, prediction.bottleneck().is_cpu())]);
    answer.parts.extend(details.then(|| Part::OnScreen(super::details::details(prediction))));
    if let Some(recording) = recording {
        answer.on_page(move |page| fill(page, prediction, recording, is_traced));
    }
    answer
}

fn headline(prediction: &Prediction) -> String {
    let means = &prediction.estimate.means;
    let (gbps, limit) = (number(prediction.throughput_gbps()), super::limit(prediction));
    let served =
        format!("{} requests/s with {}", number(means[Metric::Requests]), super::tail(prediction));
    let headline = match prediction.bottleneck() {
        Bottleneck::Stall if prediction.throughput_gbps() == 0.0 => "Stalled".to_owned(),
        Bottleneck::Stall => format!("Stalled, with {gbps} Gbit/s on average"),
        _ if let Some((healthy, slow)) = prediction.states() => {
            format!("Two states: {} and {} Gbit/s", number(healthy), number(slow))
        }
        _ if steps::has_steps(prediction) => {
            format!("A step takes {}, limited by {limit}", steps::times(prediction))
        }
        Bottleneck::OfferedLoad => {
            let load = if super::has_requests(prediction) { served } else { gbps + " Gbit/s" };
            match means.drops() {
                _ if prediction.is_overloaded() => load,
                0.0 => format!("It keeps up: {load}"),
                drops => format!("It carries {load}, but drops {} packets a second", number(drops)),
            }
        }
        _ if super::has_requests(prediction) => format!("{served}, limited by {limit}"),
        _ => format!("{gbps} Gbit/s, limited by {limit}"),
    };
    super::overload(prediction).map_or("", |_| "Overloaded: ").to_owned() + &headline
}

fn fill(page: &mut Page, prediction: &Prediction, recording: &Outcome, is_traced: bool) {
    let means = &prediction.estimate.means;
    let cost = match super::cycles_per_request(prediction) {
        Some(cycles) => ("Cycles per request", cycles),
        None => ("Cycles per 4 KiB", means[Metric::CyclesPerPage]),
    };
    page.figures(&[
        ("Receiver CPU", tables::cpu(means[Metric::CpuTotal])),
        (cost.0, number(cost.1)),
        ("Peak memory", size(means[Metric::MemoryPeak])),
        ("Drops", format!("{}/s", number(means.drops()))),
        ("Latency, p99", tables::micros(means[Metric::LatencyP99])),
    ]);
    if prediction.throughput_gbps() == 0.0 {
        page.note("Nothing was read after the warm-up. The plots over time show what came before.");
    }
    sections::path(page, prediction);
    page.note("The typical replication is the one nearest the mean.");
    sections::history(page, prediction, recording);
    sections::cpu(page, prediction);
    sections::queues_and_flows(page, prediction);
    sections::locks(page, prediction);
    if is_traced {
        page.attach(super::TRACE, chrome::trace(&recording.trace));
        sections::timeline(page, &recording.trace);
    }
    sections::latency(page, prediction);
    sections::metrics(page, prediction);
    sections::settings(page, prediction.scenario());
    page.attach_json(super::RESULT, &json::saved(prediction))
        .attach(super::FOLDED, profile::folded(prediction))
        .attach(super::PERF_REPORT, profile::perf_report(prediction));
}
