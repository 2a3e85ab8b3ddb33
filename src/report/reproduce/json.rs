//! Reproductions as one JSON object.

use serde_json::{Value, json};

use crate::model::MODEL_VERSION;
use crate::report::run::json::metrics;
use crate::scenario::FORMAT_VERSION;
use crate::study::reproduce::{
    Comparison, CurveResult, Finding, Found, Loss, Reproduction, mean_error_pct,
};

pub fn json(results: &[Reproduction]) -> Value {
    json!({ "version": FORMAT_VERSION, "model_version": MODEL_VERSION, "cases": list(results, case) })
}

fn list<T>(items: &[T], convert: fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn case(result: &Reproduction) -> Value {
    let points = result.case.points.iter().zip(&result.predictions).map(|(point, prediction)| {
        json!({
            "name": point.name,
            "scenario": prediction.scenario.name(),
            "bottleneck": prediction.bottleneck().name(),
            "metrics": metrics(&prediction.means),
            "ci95": metrics(&prediction.ci95),
        })
    });
    let (met, targets) = result.score();
    json!({
        "name": result.case.name,
        "title": result.case.title,
        "citation": result.case.citation,
        "conclusion": result.case.conclusion.as_ref().map(|conclusion| conclusion.parts()),
        "targets": targets,
        "targets_met": met,
        "mean_error_pct": mean_error_pct(&result.comparisons),
        "left_out_mean_error_pct": mean_error_pct(&result.left_out),
        "points": points.collect::<Value>(),
        "comparisons": list(&result.comparisons, comparison),
        "left_out": list(&result.left_out, comparison),
        "functions": list(&result.functions, comparison),
        "findings": list(&result.findings, finding),
        "losses": list(&result.losses, loss),
        "curves": list(&result.curves, curve),
    })
}

fn comparison(one: &Comparison) -> Value {
    json!({
        "point": one.point,
        "what": one.what,
        "measured": one.measured,
        "predicted": one.predicted,
        "ci95": one.ci95,
        "error_pct": one.error_pct(),
        "within_pct": one.within,
        "met": one.matches(),
        "fitted": one.fitted,
    })
}

fn finding(Finding { claim, predicted, holds }: &Finding) -> Value {
    let predicted: Value = match predicted {
        Found::Change(value) | Found::Share(value) | Found::Value(value) => (*value).into(),
        Found::Text(text) => text.as_str().into(),
    };
    json!({ "says": claim.says, "measured": claim.measured, "predicted": predicted, "min": claim.min, "max": claim.max, "met": holds })
}

fn loss(loss: &Loss) -> Value {
    let parts: Value =
        loss.parts.iter().map(|(name, gbps)| json!({ "name": name, "gbps": gbps })).collect();
    json!({ "title": loss.title, "gbps": loss.total, "parts": parts })
}

fn curve(curve: &CurveResult) -> Value {
    let series = curve.series.iter().enumerate().map(|(index, (point, values))| {
        let (means, ci95): (Vec<f64>, Vec<f64>) = values.iter().copied().unzip();
        let losses = curve.losses.get(index).map(|losses| list(losses, |loss| loss.0.into()));
        json!({ "point": point, "throughput_gbps": means, "ci95": ci95, "loss_pct": losses })
    });
    json!({
        "title": curve.title,
        "key": curve.key.name,
        "values": list(&curve.values, crate::scenario::Value::to_json),
        "series": series.collect::<Value>(),
    })
}
