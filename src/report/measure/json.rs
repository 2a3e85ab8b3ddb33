//! A measurement as JSON. Scripts depend on these names.

use serde_json::{Value, json};

use crate::study::measure::{Check, Figure, Measurement, errors};

pub fn json(measurement: &Measurement) -> Value {
    let Measurement { recording, settings, ranges, checks, noise, warnings, .. } = measurement;
    let costs = super::costs(measurement).map(|(key, cycles, group)| {
        (key.name, json!({ "cycles": cycles, "basis": group.basis.name(), "from": group.meaning }))
    });
    let means = |of_streams| {
        Value::from_iter(
            Figure::ALL.map(|figure| (figure.name(), errors(checks, figure, of_streams).mean)),
        )
    };
    let check = |one: &Check| {
        let figures = Figure::ALL
            .into_iter()
            .zip(one.figures)
            .filter(|(figure, _)| one.error(*figure).is_some());
        let figures = figures.map(|(figure, (measured, predicted))| {
            (figure.name(), json!({ "measured": measured, "predicted": predicted }))
        });
        json!({ "trial": one.point.run.trial, "round_trip": one.point.round_trip, "figures": Value::from_iter(figures) })
    };
    json!({
        "version": 1,
        "model_version": crate::model::MODEL_VERSION,
        "settings": Value::from_iter(settings.iter().map(|one| (one.key.name, one.value.to_json()))),
        "costs": Value::from_iter(costs),
        "uncertain": Value::from_iter(ranges.iter().map(|one| (one.subject.name(), one.span.to_string()))),
        "error_pct": { "streams": means(true), "requests": means(false) },
        "noise_pct": 100.0 * noise,
        "checks": Value::from_iter(checks.iter().map(check)),
        "warnings": **warnings,
        "warning_codes": warnings.code_names(),
        "recording": recording,
    })
}
