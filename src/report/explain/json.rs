//! A ranking as JSON. Scripts depend on these names.

use serde_json::{Value, json};

use crate::model::MODEL_VERSION;
use crate::report::format::plain;
use crate::report::run::json::metrics;
use crate::study::explain::{Explanation, Ranked};

/// What `explain --json` prints, and `explain.json` holds.
pub fn json(explanation: &Explanation) -> Value {
    let base = &explanation.base;
    let scenario = base.scenario().entries().map(|(key, value)| (key.name, value.to_json()));
    json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "host_measured": explanation.base.scenario().is_measured(),
        "name": plain(base.scenario().name()),
        "bottleneck": base.bottleneck().name(),
        "reason": base.reason(),
        "goal": explanation.goal.name(),
        "changes": Value::from_iter(explanation.effects.iter().map(effect)),
        "metrics": metrics(&base.estimate.means),
        "ci95": metrics(&base.estimate.ci95),
        "scenario": Value::from_iter(scenario),
        "warnings": *explanation.warnings,
        "warning_codes": explanation.warnings.code_names(),
    })
}

fn effect(effect: &Ranked) -> Value {
    let change = &effect.change;
    let settings = change.settings.iter().map(|(key, value)| (key.name, value.to_json()));
    json!({
        "kind": change.kind.name(),
        "settings": Value::from_iter(settings),
        "symbol": change.symbol,
        "note": Some(&change.note).filter(|note| !note.is_empty()),
        "verdict": effect.verdict.name(),
        "replications": effect.replications,
        "gain": effect.gain.mean,
        "gain_ci95": effect.gain.ci95,
        "gain_pct": effect.gain.percent(),
        "metrics": { "throughput_gbps": effect.throughput_gbps, "cpu.total_pct": effect.cpu_pct, "latency.p99_us": effect.latency_p99_us },
        "bottleneck": effect.bottleneck.name(),
        "commands": effect.change.commands(),
    })
}
