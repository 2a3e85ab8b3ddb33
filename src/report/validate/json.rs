//! Each comparison as one JSON object. Scripts depend on these names.

use serde_json::{Value, json};

use super::corpus::Scores;
use crate::model::{MODEL_VERSION, Metric};
use crate::report::run::json::metrics;
use crate::scenario::FORMAT_VERSION;
use crate::study::validate::corpus::{self, Corpus, Study};
use crate::study::validate::kernel::{self, Comparison, SPLITS, Tally, knees};
use crate::study::validate::live;
use crate::study::validate::reproduce::{CurveResult, Loss, MapResult, Reproduction};
use crate::study::validate::servers::Figure;
use crate::study::validate::{Errors, Finding, Found, Pair, Row, Score, Standing};

fn list<T>(items: impl IntoIterator<Item = T>, convert: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(convert).collect()
}

/// The fields of one object, and then those of another.
fn joined(first: Value, second: Value) -> Value {
    let fields = |object: Value| object.as_object().cloned().unwrap_or_default();
    fields(first).into_iter().chain(fields(second)).collect()
}

fn versioned(fields: Value) -> Value {
    joined(json!({ "version": FORMAT_VERSION, "model_version": MODEL_VERSION }), fields)
}

pub fn cases(results: &[Reproduction]) -> Value {
    versioned(json!({ "cases": list(results, case) }))
}

fn case(result: &Reproduction) -> Value {
    let points = result.case.points.iter().zip(&result.predictions).map(|(point, prediction)| {
        json!({
            "name": point.name,
            "scenario": prediction.scenario().name(),
            "bottleneck": prediction.bottleneck().name(),
            "metrics": metrics(&prediction.estimate.means),
            "ci95": metrics(&prediction.estimate.ci95),
        })
    });
    let (met, targets) = result.targets();
    json!({
        "name": result.case.name,
        "title": result.case.title,
        "citation": result.case.citation,
        "conclusion": result.case.conclusion.as_ref().map(|conclusion| conclusion.parts()),
        "targets": targets,
        "targets_met": met,
        "mean_error_pct": result.error_pct(&[Standing::Fitted, Standing::Predicted]),
        "left_out_mean_error_pct": result.error_pct(&[Standing::LeftOut]),
        "points": points.collect::<Value>(),
        "comparisons": list(result.rows.iter().filter(|row| row.measured.is_some()), comparison),
        "left_out": list(&result.left_out, comparison),
        "functions": list(&result.functions, comparison),
        "findings": list(&result.findings, finding),
        "losses": list(&result.losses, loss),
        "curves": list(&result.curves, curve),
        "map": result.map.as_ref().map(map),
        "pairs": list(result.pairs.iter().cloned(), pair),
    })
}

fn comparison(one: &Row) -> Value {
    json!({
        "point": one.point,
        "what": one.what,
        "measured": one.measured,
        "predicted": one.predicted,
        "ci95": one.ci95.unwrap_or(0.0),
        "error_pct": one.error_pct(),
        "within_pct": one.within,
        "met": one.matches(),
        "fitted": one.standing == Standing::Fitted,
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

pub fn corpus(corpus: &Corpus) -> Value {
    let study = |study: &Study| {
        let rows = corpus.left_out(|point| point.published.study == study.name);
        joined(json!(study), json!({ "left_out": scores(rows) }))
    };
    let point = |corpus::Point { published, left_out, fitted, .. }: &corpus::Point| {
        let predictions = json!({
            "left_out": left_out.predicted,
            "range": left_out.range,
            "fitted": fitted.predicted,
            "bottleneck": left_out.bottleneck.map(|one| one.name()),
        });
        joined(json!(published), predictions)
    };
    versioned(json!({
        "left_out": scores(corpus.left_out(|_| true)),
        "fitted": scores(corpus.fitted()),
        "studies": list(&corpus.studies, study),
        "points": list(&corpus.points, point),
        "unexpressed": corpus.unexpressed,
    }))
}

fn scores(rows: Vec<&Row>) -> Value {
    let Scores { all, rate, cpu } = Scores::of(rows);
    let score = |score: Score| {
        json!({
            "points": score.as_is.count,
            "as_is_pct": score.as_is.mean,
            "anchored_pct": score.anchored,
            "nothing_changes_pct": score.nothing_changes,
            "within_range_pct": score.held,
            "range_half_width_pct": score.half_width,
        })
    };
    json!({
        "all": score(all),
        "throughput": score(rate),
        "cpu": score(cpu),
        "pairs": all.pairs,
        "direction_pct": all.direction,
    })
}

pub fn kernel(Comparison { points, servers }: &Comparison) -> Value {
    let knee = |knee: Row| {
        json!({
            "series": knee.series,
            "split": knee.standing.name(),
            "kernel_bytes": knee.measured.map(|bytes| bytes as u64),
            "predicted_bytes": knee.predicted.map(|bytes| bytes as u64),
            "error_pct": knee.error_pct(),
        })
    };
    versioned(json!({
        "scores": list(SPLITS, |split| tally(&Tally::of(points, split))),
        "kinds": list(Tally::by_kind(points, SPLITS[0]), |(name, one)| {
            joined(json!({ "kind": name }), tally(&one))
        }),
        "knees": list(knees(points), knee),
        "points": list(points.iter().filter(|it| it.row.is(Metric::Throughput)), point),
        "servers": list(servers, figure),
    }))
}

fn errors(Errors { count, mean, median }: Errors) -> Value {
    json!({ "count": count, "mean_pct": mean.unwrap_or(0.0), "median_pct": median.unwrap_or(0.0) })
}

fn figure((figure, rows): &(&Figure, Vec<Row>)) -> Value {
    let scores = list(SPLITS, |split| {
        let score = Score::of(rows.iter().filter(|row| row.standing == split));
        let errors = joined(json!({ "split": split.name() }), errors(score.as_is));
        joined(errors, json!({ "within_target": score.met }))
    });
    let point =
        |row: &Row| json!({ "id": row.point, "kernel": row.measured, "predicted": row.predicted });
    json!({ "name": figure.name, "metric": figure.metric.name(), "scores": scores, "points": list(rows, point) })
}

fn tally(tally: &Tally) -> Value {
    json!({
        "split": tally.split.name(),
        "points": tally.points,
        "full_rate_error": errors(tally.full),
        "knee_error": errors(tally.knee),
        "knees_out_of_range": tally.knees_lost,
        "knee_too_small_pct": tally.knee_short,
        "trap_error": errors(tally.trap),
        "moderation_error": errors(tally.moderation),
        "lossless_error": errors(tally.lossless),
        "short_error": errors(tally.short),
        "kernel_spread": errors(tally.spread),
        "stalls": tally.stalls,
        "stalls_missed": tally.stalls_missed,
        "stalls_made_up": tally.stalls_made_up,
        "stopped_flows": tally.stopped_flows,
        "stopped_flows_confirmed": tally.stopped_flows_confirmed,
    })
}

fn point(kernel::Point { kernel, row, predicts_stall, .. }: &kernel::Point) -> Value {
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
        "predicted_gbps": row.predicted,
        "bottleneck": row.bottleneck.map(|one| one.name()),
        "predicts_stall": predicts_stall,
        "error_pct": row.error_pct(),
    })
}

fn map(MapResult { axes, ratios }: &MapResult) -> Value {
    let [x, y] = axes.each_ref().map(|(key, values)| json!({ "key": key.name, "values": list(values, crate::scenario::Value::to_json) }));
    json!({ "x": x, "y": y, "ratios": ratios })
}

pub fn live(points: &[live::Point]) -> Value {
    let tally = |split| {
        let tally = live::Tally::of(points, split);
        json!({
            "split": tally.split.name(),
            "throughput_error": errors(tally.throughput),
            "worst_error_pct": tally.worst_pct,
            "zero_copy_error": errors(tally.zero_copy),
            "copy_error": errors(tally.copy),
            "kernel_spread": errors(tally.spread),
            "pairs": tally.ratios.count,
            "pairs_within_target": tally.ratios_met,
            "dragons": tally.dragons,
            "dragons_found": tally.dragons_found,
            "dragons_made_up": tally.dragons_made_up,
        })
    };
    versioned(json!({
        "scores": list(live::SPLITS, tally),
        "pairs": list(live::pairs(points), pair),
        "points": list(points, live_point),
    }))
}

fn pair(pair: Pair) -> Value {
    json!({
        "name": pair.name,
        "basis": pair.standing().name(),
        "measured_gbps": list(&pair.rows, |row| row.measured.into()),
        "predicted_gbps": list(&pair.rows, |row| row.predicted.into()),
        "measured_ratio": pair.measured,
        "predicted_ratio": pair.predicted(),
    })
}

fn live_point(live::Point { kernel, row, counters }: &live::Point) -> Value {
    let [freed_late, handoffs, in_order] =
        counters.map(|(kernel, model)| json!({ "kernel": kernel, "predicted": model }));
    json!({
        "id": kernel.id,
        "split": row.standing.name(),
        "settings": kernel.settings,
        "knobs": kernel.knobs,
        "round_trip_ns": kernel.round_trip_ns,
        "kernel_gbps": row.measured,
        "predicted_gbps": row.predicted,
        "error_pct": row.error_pct(),
        "freed_late_pct": freed_late,
        "lock_handoff_pct": handoffs,
        "in_order_pct": in_order,
    })
}
