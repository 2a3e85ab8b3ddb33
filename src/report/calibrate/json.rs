//! A calibration as JSON. Scripts depend on these names.

use serde_json::{Value, json};

use crate::model::MODEL_VERSION;
use crate::report::format::plain;
use crate::study::calibrate::{Calibration, CostBasis, Review};

/// How many of the functions that the table lacks are named.
const UNMAPPED_MAX: usize = 50;

/// What `calibrate --json` prints.
pub fn json(calibration: &Calibration) -> Value {
    let costs = &calibration.costs.all;
    let changed =
        costs.iter().filter(|one| one.after != one.before || one.basis == CostBasis::Given);
    let settings = calibration.settings.iter().map(|one| (one.key.name, one.value.to_json()));
    let settings = settings.chain(changed.map(|one| (one.key.name, one.after.into())));
    let listed = costs.iter().map(|one| {
        json!({
            "key": one.key.name,
            "per": one.cost.unit,
            "before": one.before,
            "after": one.after,
            "basis": one.basis.name(),
        })
    });
    let undetermined = costs.iter().filter(|one| one.basis.is_undetermined());
    json!({
        "version": 1,
        "model_version": MODEL_VERSION,
        "name": plain(calibration.base.name()),
        "settings": Value::from_iter(settings),
        "host_factor": calibration.costs.factor,
        "runs": Value::from_iter(calibration.runs.iter().map(run)),
        "costs": Value::from_iter(listed),
        "undetermined": Value::from_iter(undetermined.map(|one| one.key.name)),
        "warnings": *calibration.warnings,
        "warning_codes": calibration.warnings.code_names(),
    })
}

fn run(review: &Review) -> Value {
    let sample = &review.sample;
    let errors = review.residuals.iter().map(|one| {
        json!({
            "metric": one.metric.name(),
            "measured": one.measured,
            "before": one.before,
            "predicted": one.after,
            "error_pct": one.error_pct(),
            "fitted": one.fitted,
        })
    });
    let profile = sample.shares.as_ref().map(|shares| {
        let unmapped = shares.unmapped.iter().take(UNMAPPED_MAX);
        let lines =
            shares.lines.iter().map(|(symbol, share)| (symbol, share * sample.cycles_per_page));
        json!({
            "mapped_pct": 100.0 * shares.mapped,
            "unlisted_pct": 100.0 * shares.unlisted,
            "unmapped_pct": Value::from_iter(unmapped.map(|(name, share)| (name, 100.0 * share))),
            "samples_pct": {
                "receiver": 100.0 * shares.receiver,
                "idle": 100.0 * shares.idle,
                "sender": 100.0 * shares.sender,
                "other": 100.0 * shares.other,
            },
            "cycles_per_page": Value::from_iter(lines),
        })
    });
    let settings = sample.run.settings.iter().map(|one| (one.key.name, one.value.to_json()));
    json!({
        "name": sample.run.name,
        "settings": Value::from_iter(settings),
        "scale": sample.scale.name(),
        "held_back": sample.held_back,
        "bottleneck": review.bottleneck.name(),
        "errors": Value::from_iter(errors),
        "profile": profile,
    })
}
