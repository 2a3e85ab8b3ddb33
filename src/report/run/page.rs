//! The report of `rxsim run`.

use super::{basis, sections, tables, throughput};
use crate::model::{Bottleneck, Metric, Outcome};
use crate::report::format::{number, size};
use crate::report::html::Page;
use crate::report::{next, range};
use crate::study::prediction::Prediction;

pub(super) fn page(prediction: &Prediction, recording: &Outcome, traced: bool) -> Page {
    let (scenario, means) = (&prediction.scenario, &prediction.means);
    let headline = match prediction.bottleneck() {
        Bottleneck::Stall if prediction.throughput_gbps() == 0.0 => "Stalled".to_owned(),
        Bottleneck::Stall => format!("Stalled, with {} on average", throughput(prediction)),
        _ if super::has_requests(prediction) => format!(
            "{} requests/s with {}, limited by `{}`",
            number(means[Metric::Requests]),
            super::tail(prediction),
            prediction.limit()
        ),
        _ => format!("{}, limited by `{}`", throughput(prediction), prediction.limit()),
    };
    let (headline, detail) = match super::overload(prediction) {
        Some(cause) => {
            (format!("Overloaded: {headline}"), format!("{cause} {}", prediction.reason()))
        }
        None => (headline, prediction.reason().to_owned()),
    };
    let cost = match super::cycles_per_request(prediction) {
        Some(cycles) => ("Cycles per request", cycles),
        None => ("Cycles per page", means[Metric::CyclesPerPage]),
    };
    let mut page = Page::new(
        scenario.name(),
        &range::certainty(prediction.range.as_ref()),
        next::after(prediction),
    );
    page.about(scenario)
        .answer(&headline, &detail)
        .figures(&[
            ("Receiver CPU", tables::cpu(means[Metric::CpuTotal])),
            (cost.0, number(cost.1)),
            ("Peak memory", size(means[Metric::MemoryPeak])),
            ("Drops", format!("{}/s", number(means.drops()))),
            ("Latency, p99", tables::micros(means[Metric::LatencyP99])),
        ])
        .warnings(&prediction.warnings);
    if prediction.throughput_gbps() == 0.0 {
        page.note("Nothing was read after the warm-up. The plots over time show what came before.");
    }
    sections::path(&mut page, prediction);
    page.note(&format!(
        "Throughput: {}. The typical replication is the one nearest the mean.",
        basis(prediction)
    ));
    range::section(&mut page, prediction.range.as_ref());
    sections::history(&mut page, prediction, recording);
    sections::cpu(&mut page, prediction);
    sections::queues_and_flows(&mut page, prediction);
    sections::locks(&mut page, prediction);
    if traced {
        sections::timeline(&mut page, &recording.trace);
    }
    sections::latency(&mut page, prediction);
    sections::metrics(&mut page, prediction);
    sections::settings(&mut page, scenario);
    page
}
