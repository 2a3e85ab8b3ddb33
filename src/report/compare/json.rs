//! A comparison as JSON. Scripts depend on these names.

use serde_json::{Value, json};

use crate::model::{MODEL_VERSION, Metric};
use crate::report::format::plain;
use crate::report::range;
use crate::study::compare::{Comparison, Point, Row};

/// What `compare --json` prints, and `compare.json` holds. Every list by side has the base first.
pub fn json(comparison: &Comparison) -> Value {
    let sides = comparison.sides.iter().enumerate().map(|(at, side)| {
        let mut object = json!({
            "name": plain(&side.name),
            "kind": side.kind.name(),
            "model_version": side.model_version,
            "host_measured": side.prediction.as_ref().map(|one| one.scenario().is_measured()),
        });
        object["why_slower"] = super::text::why_slower(comparison, at).into();
        range::add_to(&mut object, side.range());
        if at > 0 && side.range().and(comparison.sides[0].range()).is_some() {
            let change = |&metric: &Metric| Some((metric, comparison.change_range(at, metric)?));
            object["change_range_pct"] = range::by_name(Metric::ALL.iter().filter_map(change));
        }
        object
    });
    json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "sides": Value::from_iter(sides),
        "differences": Value::from_iter(comparison.settings.iter().cloned()),
        "points": Value::from_iter(comparison.points.iter().map(point)),
        "known_misses": comparison.known_misses(),
        "warnings": *comparison.warnings,
        "warning_codes": comparison.warnings.code_names(),
    })
}

fn point(point: &Point) -> Value {
    json!({
        "at": point.at,
        "bottleneck": point.bottlenecks,
        "metrics": Value::from_iter(point.metrics.iter().map(row)),
        "profile_unit": point.profile_unit,
        "profile": Value::from_iter(point.profile.iter().map(row)),
    })
}

fn row(row: &Row) -> (&str, Value) {
    let sides = row.values.iter().zip(&row.changes).map(|(value, change)| {
        let Some(value) = value else { return Value::Null };
        let mut object = json!({ "mean": value.mean, "stddev": value.stddev });
        if let Some(change) = change {
            object["change_pct"] = change.percent().into();
            object["change_ci95_pct"] = change.ci95_pct().into();
            object["paired"] = change.paired.into();
            object["significant"] = change.is_significant().into();
        }
        object
    });
    (&row.name, sides.collect())
}
