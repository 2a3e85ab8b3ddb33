//! A plan as JSON. Scripts depend on these names.

use serde_json::{Value, json};

use super::text;
use crate::model::{MODEL_VERSION, Metric, Metrics};
use crate::report::format::plain;
use crate::report::judge::objection;
use crate::report::range;
use crate::report::run::json::{bottlenecks, metrics};
use crate::study::plan::{Edge, Plan, Trial};

/// What `plan --json` prints, and `plan.json` holds.
pub fn json(plan: &Plan) -> Value {
    let (question, prediction) = (&plan.question, &plan.prediction);
    let targets = question.targets.iter().zip(&plan.rulings).map(|(target, ruling)| {
        json!({
            "target": target.to_string(),
            "met": ruling.passes(question.judge),
            "outcome": ruling.name(),
            "message": ruling.objection().map(objection),
        })
    });
    let places = text::PLACES
        .map(|(name, place, _)| (format!("{name}_bytes"), text::bytes_in(plan, place).round()));
    let peak = ("peak_bytes".to_owned(), prediction.mean(Metric::MemoryPeak).round());
    let rule = plan.rule_of_thumb().map(|rule| {
        json!({
            "throughput_gbps": rule.gbps,
            "window_bytes": rule.window,
            "ring_bytes": rule.ring,
            "held_bytes": rule.held,
            "total_bytes": rule.total(),
        })
    });
    let candidates = question.axes.iter().map(|axis| {
        (axis.key.name, Value::from_iter(axis.values.iter().map(|value| value.to_json())))
    });
    let larger_misses = plan.larger_misses().map(|trial| settings(plan, trial.candidate));
    let scenario = prediction.scenario().entries().map(|(key, value)| (key.name, value.to_json()));
    let edge = |edge: Edge| {
        json!({
            "value": edge.value.to_json(),
            "below_pct": edge.below_pct,
            "throughput_gbps": edge.throughput_gbps,
        })
    };
    let margin = plan.margin().map(|one| {
        json!({ "key": one.key.name, "least": edge(one.least), "miss": one.miss.map(edge), "cliff": one.cliff.map(edge) })
    });
    let uses = text::uses(plan).map(|(name, bytes)| (format!("{name}_bytes"), bytes.round()));
    let mut object = json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "host_measured": plan.prediction.scenario().is_measured(),
        "name": plain(prediction.scenario().name()),
        "met": plan.met,
        "settings": settings(plan, plan.chosen),
        "headroom_pct": question.headroom_pct,
        "before_headroom": settings(plan, plan.smallest),
        "holds_across_ranges": plan.holds_across_ranges(),
        "missed_with": plan.failures,
        "margin": margin,
        "bill": plan.met.then(|| super::bill::json(plan)),
        "targets": Value::from_iter(targets),
        "bottleneck": prediction.bottleneck().name(),
        "bottlenecks": bottlenecks(prediction.limit()),
        "reason": prediction.reason(),
        "memory": Value::from_iter(places.into_iter().chain([peak])),
        "memory_use": Value::from_iter(uses),
        "rule_of_thumb": rule,
        "commands": text::commands(plan),
        "larger_misses": Value::from_iter(larger_misses),
        "metrics": metrics(&prediction.estimate.means),
        "ci95": metrics(&prediction.estimate.ci95),
        "scenario": Value::from_iter(scenario),
        "candidates": Value::from_iter(candidates),
        "tried": Value::from_iter(plan.trials.iter().map(|one| trial(plan, one))),
        "warnings": *plan.warnings,
        "warning_codes": plan.warnings.code_names(),
    });
    range::add_to(&mut object, prediction.range.as_ref());
    object
}

fn settings(plan: &Plan, candidate: usize) -> Value {
    plan.question.values(candidate).iter().map(|(key, value)| (key.name, value.to_json())).collect()
}

fn trial(plan: &Plan, trial: &Trial) -> Value {
    let named = |values: &Metrics| -> Value {
        plan.question.metrics().into_iter().map(|metric| (metric.name(), values[metric])).collect()
    };
    let finding = trial.finding.as_ref().ok();
    json!({
        "settings": settings(plan, trial.candidate),
        "status": text::status(trial),
        "objection": trial.objection,
        "bottleneck": finding.map(|one| one.bottleneck().name()),
        "replications": finding.map_or(0, |one| one.estimate.count()),
        "metrics": finding.map(|one| named(&one.estimate.means)),
        "ci95": finding.and_then(|one| one.ci95()).map(named),
    })
}
