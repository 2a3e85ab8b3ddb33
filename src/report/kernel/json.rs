//! The comparison as one JSON object.

use serde_json::{Value, json};

use crate::model::MODEL_VERSION;
use crate::scenario::FORMAT_VERSION;
use crate::study::kernel::servers::{Compared, FIGURES, Figure};
use crate::study::kernel::{Errors, Point, Score, Split, knees};

pub fn json(points: &[Point], servers: &[Compared]) -> Value {
    let knees = knees(points).into_iter().map(|knee| {
        json!({
            "series": knee.series,
            "split": knee.split.name(),
            "kernel_bytes": knee.kernel.0,
            "predicted_bytes": knee.model.map(|size| size.0),
            "error_pct": knee.error_pct(),
        })
    });
    json!({
        "version": FORMAT_VERSION,
        "model_version": MODEL_VERSION,
        "scores": Split::ALL.map(|split| score(&Score::of(points, split))),
        "knees": knees.collect::<Value>(),
        "points": points.iter().map(point).collect::<Value>(),
        "servers": FIGURES.iter().map(|one| figure(one, servers)).collect::<Value>(),
    })
}

fn figure(figure: &Figure, servers: &[Compared]) -> Value {
    let scores = Split::ALL.map(|split| {
        let (Errors { count, mean, median }, within) = figure.score(servers, split);
        json!({"split": split.name(), "count": count, "mean_pct": mean, "median_pct": median, "within_target": within})
    });
    let points = servers.iter().filter_map(|(one, means)| {
        Some(json!({"id": one.id, "kernel": (figure.kernel)(one)?, "predicted": means[figure.metric]}))
    });
    json!({"name": figure.name, "metric": figure.metric.name(), "scores": scores, "points": points.collect::<Value>()})
}

fn score(score: &Score) -> Value {
    let errors = |Errors { count, mean, median }| json!({ "count": count, "mean_pct": mean, "median_pct": median });
    json!({
        "split": score.split.name(),
        "points": score.points,
        "full_rate_error": errors(score.full),
        "knee_error": errors(score.knee),
        "knees_out_of_range": score.knees_lost,
        "lossless_error": errors(score.lossless),
        "short_error": errors(score.short),
        "kernel_spread": errors(score.spread),
        "stalls": score.stalls,
        "stalls_missed": score.stalls_missed,
        "stalls_made_up": score.stalls_made_up,
        "stopped_flows": score.stopped_flows,
        "stopped_flows_confirmed": score.stopped_flows_confirmed,
    })
}

fn point(point @ Point { kernel, .. }: &Point) -> Value {
    json!({
        "id": kernel.id,
        "group": kernel.group,
        "split": kernel.split.name(),
        "scenario": kernel.scenario,
        "settings": kernel.settings,
        "full_rate_gbps": kernel.full_rate_gbps,
        "kernel": {
            "release": kernel.kernel,
            "gbps": kernel.gbps,
            "gbps_min": kernel.gbps_min,
            "gbps_max": kernel.gbps_max,
            "runs": kernel.runs,
            "runs_stalled": kernel.runs_stalled,
            "runs_with_loss": kernel.runs_with_loss,
            "flows_silent": kernel.flows_silent,
        },
        "predicted_gbps": point.gbps,
        "bottleneck": point.bottleneck.name(),
        "predicts_stall": point.predicts_stall,
        "error_pct": point.error_pct(),
    })
}
