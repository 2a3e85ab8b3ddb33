//! A plan's bill for the host, as a table and as JSON.

use serde_json::{Value, json};

use super::text::{figure, status};
use crate::model::Metric;
use crate::report::format::{Grid, number, size};
use crate::report::run::typical;
use crate::scenario::keys;
use crate::study::plan::{Plan, Slack, Trial};

/// A NUMA node, the cores that it gives to receiving, those that it has, and the load of the busiest.
fn nodes(plan: &Plan) -> impl Iterator<Item = (u64, usize, usize, f64)> {
    let (settings, cores) =
        (plan.prediction.scenario().settings(), &typical(&plan.prediction).cores);
    settings.cores_in_use().into_iter().map(move |(node, used)| {
        let own = cores.iter().filter(|core| settings.node_of(core.core) == node);
        (
            node,
            used.len(),
            settings.cores_of(node).len(),
            own.map(|it| it.burst_pct).fold(0.0, f64::max),
        )
    })
}

/// What a smaller value gives, to follow it in a sentence.
fn outcome(plan: &Plan, trial: &Trial) -> String {
    let Ok(finding) = &trial.finding else { return format!("is {}", status(trial)) };
    let target = &plan.question.targets[finding.missed.unwrap_or(0)];
    match (finding.estimate.trouble(), target.metrics().first()) {
        (Some((status, _)), _) => format!("is {}", status.name()),
        (None, Some(&metric)) => {
            format!("gives {} {}", metric.name(), figure(metric, finding.estimate.means[metric]))
        }
        (None, None) => "misses".to_owned(),
    }
}

fn margin(plan: &Plan, Slack { key, value, least, miss }: &Slack<'_>) -> String {
    let lasts = (*key == keys::nic::rx_ring)
        .then(|| format!("it lasts {} us", number(plan.prediction.mean(Metric::RingCover))));
    let spare = (least != value).then(|| format!("{least} would do with no margin"));
    let miss = miss.map(|(value, trial)| format!("{value} {}", outcome(plan, trial)));
    let parts = Vec::from_iter(lasts.into_iter().chain(spare).chain(miss));
    if parts.is_empty() { "nothing smaller was tried".to_owned() } else { parts.join("; ") }
}

pub(super) fn table(plan: &Plan) -> Grid {
    let (settings, slacks) = (plan.prediction.scenario().settings(), plan.slacks());
    let mut grid = Grid::new(["Bill", ">Order", "Margin"]);
    for (node, used, all, busiest) in nodes(plan) {
        let margin = format!("of {all}; the busiest is {busiest:.0}% busy in a burst");
        grid.row([format!("Cores on node {node}"), used.to_string(), margin]);
    }
    let (memory, others): (Vec<_>, Vec<_>) =
        slacks.iter().partition(|one| one.key == keys::memory::size);
    if settings.app.api.is_zero_copy() {
        let peak = format!("it uses {}", size(plan.prediction.mean(Metric::MemoryPeak)));
        let parts =
            Vec::from_iter([peak].into_iter().chain(memory.iter().map(|it| margin(plan, it))));
        grid.row([
            "Memory for each NIC".to_owned(),
            settings.memory.size.to_string(),
            parts.join("; "),
        ]);
    }
    for one in others {
        grid.row([one.key.to_string(), one.value.to_string(), margin(plan, one)]);
    }
    grid
}

pub(super) fn json(plan: &Plan) -> Value {
    let settings = plan.prediction.scenario().settings();
    let nodes = nodes(plan).map(|(node, cores, of, busiest)| {
        json!({ "node": node, "cores": cores, "of": of, "busiest_pct": busiest })
    });
    let keys = plan.slacks().into_iter().map(|one| {
        json!({
            "key": one.key.name,
            "value": one.value.to_json(),
            "least": one.least.to_json(),
            "miss": one.miss.map(|(value, _)| value.to_json()),
            "margin": margin(plan, &one),
        })
    });
    json!({
        "nics": settings.nic.count,
        "nodes": Value::from_iter(nodes),
        "memory_per_nic_bytes": settings.app.api.is_zero_copy().then_some(settings.memory.size.0),
        "settings": Value::from_iter(keys),
    })
}
