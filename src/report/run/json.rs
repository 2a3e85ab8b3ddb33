//! A prediction as JSON. Scripts depend on these names.

use serde_json::{Map, Value, json};

use super::{UNMEASURED, latency_gap, typical};
use crate::model::{Context, CoreUse, MODEL_VERSION, Metric, Metrics, ProfileRow};
use crate::report::format::plain;
use crate::report::range;
use crate::study::bottleneck::Limit;
use crate::study::prediction::Prediction;
use crate::study::record::summarize;

/// What `run --json` prints.
pub fn summary(prediction: &Prediction) -> Value {
    let (scenario, outcome) = (&prediction.scenario(), typical(prediction));
    let keys: Map<String, Value> =
        scenario.entries().map(|(key, value)| (key.name.to_owned(), value.to_json())).collect();
    let nics = outcome.nics.iter().enumerate().map(|(index, nic)| {
        json!({
            "nic": index,
            "numa_node": nic.node,
            "throughput_gbps": nic.throughput_gbps,
            "link_busy_pct": nic.link_busy_pct,
            "drops": nic.drops,
            "retransmits": nic.retransmits,
            "memory_peak_bytes": nic.memory_peak_bytes,
            "cores": nic.cores,
            "busiest_pct": nic.busiest_pct,
        })
    });
    let queues_each = outcome.queues.len() / outcome.nics.len();
    let queues = outcome.queues.iter().enumerate().map(|(index, queue)| {
        json!({
            "queue": index,
            "nic": index / queues_each,
            "core": queue.core,
            "flows": queue.flows,
            "throughput_gbps": queue.throughput_gbps,
            "drops": queue.drops,
            "interrupts": queue.interrupts,
        })
    });
    let flows = outcome.flows.iter().enumerate().map(|(index, flow)| {
        json!({
            "flow": index,
            "queue": flow.queue,
            "core": flow.core,
            "throughput_gbps": flow.throughput_gbps,
            "retransmits": flow.retransmits,
        })
    });
    let (window, reliefs) = (prediction.window(), &prediction.limit().reliefs);
    let mut object = json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "name": plain(scenario.name()),
        "description": plain(scenario.description()),
        "scenario": keys,
        "host_measured": scenario.is_measured(),
        "can_exist": prediction.can_exist(),
        "overloaded": prediction.is_overloaded(),
        "trap": prediction.estimate.trap().map(|trap| json!({
            "healthy_gbps": trap.healthy_gbps,
            "slow_gbps": trap.slow_gbps,
            "trigger": trap.trigger,
            "kind": trap.drag,
            "loop": trap.cycle,
            "remedy": prediction.way_out().map(|way| json!({
                "settings": way.change.assignments(),
                "throughput_gbps": way.gbps,
            })),
        })),
        "bottleneck": prediction.bottleneck().name(),
        "bottlenecks": bottlenecks(prediction.limit()),
        "reason": prediction.reason(),
        "reliefs": Value::from_iter(reliefs.iter().map(|one| (one.resource.name(), one.gbps))),
        "settled": &prediction.estimate.unsettled().is_none(),
        "window": { "warmup_s": window.warmup.secs(), "duration_s": window.duration.secs() },
        "latency_note": latency_gap(prediction),
        "metrics": metrics(&prediction.estimate.means),
        "ci95": metrics(&prediction.estimate.ci95),
        "unmeasured": UNMEASURED.map(Metric::name),
        "profile": profile(&prediction.profile),
        "cores": Value::from_iter(outcome.cores.iter().map(core)),
        "nics": Value::from_iter(nics),
        "queues": Value::from_iter(queues),
        "flows": Value::from_iter(flows),
        "warnings": *prediction.warnings,
        "warning_codes": prediction.warnings.code_names(),
    });
    range::add_to(&mut object, prediction.range.as_ref());
    object
}

/// The bottleneck, and any that limits together with it.
pub fn bottlenecks(limit: &Limit) -> Value {
    limit.both().map(|one| one.name()).collect()
}

/// What `result.json` holds: the summary and each replication, so that runs can be paired by seed.
pub fn saved(prediction: &Prediction) -> Value {
    let mut object = summary(prediction);
    object["replications"] = (prediction.outcomes.iter().zip(prediction.estimate.records.chunks(1)))
        .map(|(one, record)| {
            json!({ "metrics": metrics(&summarize(record).0), "profile": profile(&one.profile) })
        })
        .collect();
    object
}

/// Every metric by its name.
pub fn metrics(values: &Metrics) -> Value {
    values.present().map(|metric| (metric.name(), values[metric])).collect()
}

pub fn profile(rows: &[ProfileRow]) -> Value {
    rows.iter()
        .map(|row| {
            json!({
                "context": row.context.name(),
                "symbol": row.symbol,
                "percent": row.percent,
                "cycles_per_page": row.cycles_per_page,
            })
        })
        .collect()
}

fn core(core: &CoreUse) -> Value {
    let contexts = Context::ALL.into_iter().map(Context::name).zip(core.busy_pct);
    json!({
        "core": core.core,
        "queues": core.queues,
        "apps": core.apps,
        "busy_pct": core.total_pct(),
        "burst_pct": core.burst_pct,
        "iowait_pct": core.iowait_pct,
        "context_pct": Value::from_iter(contexts),
    })
}
