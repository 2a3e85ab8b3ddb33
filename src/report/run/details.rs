//! What `rxsim run --details` adds to the screen.

use super::{has_requests, latency_gap, tables, typical};
use crate::model::{CoreUse, Metric};
use crate::report::answer::entry;
use crate::report::format::number;
use crate::study::prediction::Prediction;

const CORES_MAX: usize = 4;
const PROFILE_ROWS: usize = 8;

pub(super) fn details(prediction: &Prediction) -> String {
    let outcome = typical(prediction);
    let mean = |metric| number(prediction.mean(metric));

    let mut cores = tables::cores(prediction, CORES_MAX).to_string();
    if outcome.nics.len() > 1 {
        cores = format!("{}\n{cores}", tables::nics(prediction));
    }
    if outcome.cores.len() > CORES_MAX {
        let busy = tables::spread(outcome.cores.iter().map(CoreUse::total_pct));
        cores += &format!(
            "  The busiest {CORES_MAX} of {} cores. Over all: {busy}\n",
            outcome.cores.len()
        );
    }

    let efficiency = match super::cycles_per_request(prediction) {
        Some(cycles) => format!("{} cycles/request", number(cycles)),
        None => {
            format!("{} cycles/page; roi.cpu {}", mean(Metric::CyclesPerPage), mean(Metric::RoiCpu))
        }
    };
    let cpu = format!(
        "{} of a core (app {}, softirq {}); {efficiency}",
        tables::cpu(prediction.mean(Metric::CpuTotal)),
        tables::cpu(prediction.mean(Metric::CpuApp)),
        tables::cpu(prediction.mean(Metric::CpuSoftirq)),
    );
    let mut facts = match prediction.mean(Metric::CpuBusyLoop) {
        0.0 => entry("CPU", &cpu),
        empty => entry("CPU", &format!("{cpu}; {} in empty busy polls", tables::cpu(empty))),
    };
    if has_requests(prediction) {
        facts += &entry("Responses", &tables::request_summary(prediction));
    }
    if outcome.queues.len() > 1 {
        facts += &entry("Queues", &tables::queue_summary(prediction));
    }
    if outcome.flows.len() > 1 {
        facts += &entry("Flows", &tables::flow_summary(prediction));
    }
    facts += &entry("Pages", &tables::page_summary(prediction));
    facts += &entry("Drops", &tables::drop_summary(prediction));
    let [median, p99, max] = [Metric::LatencyP50, Metric::LatencyP99, Metric::LatencyMax]
        .map(|metric| tables::micros(prediction.mean(metric)));
    let gap = latency_gap(prediction).map(|gap| format!("; {gap}")).unwrap_or_default();
    let way = if has_requests(prediction) { "request due to response" } else { "wire to app" };
    facts += &match prediction.is_overloaded() {
        true => entry("Latency", super::NO_LATENCY),
        false => entry("Latency", &format!("p50 {median}, p99 {p99}, max {max} ({way}{gap})")),
    };
    let unmeasured = tables::unmeasured_summary(prediction);
    facts += &entry("Unmeasured", &format!("{unmeasured} (no measurement backs these)"));

    let mut blocks = vec![
        facts,
        cores,
        tables::pools(prediction).to_string(),
        tables::locks(prediction).to_string(),
    ];
    if !prediction.profile.is_empty() {
        blocks.push(tables::profile(prediction, PROFILE_ROWS).to_string());
    }
    blocks.join("\n")
}
