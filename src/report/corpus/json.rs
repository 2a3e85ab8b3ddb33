//! The comparison as one JSON object.

use serde_json::{Value, json};

use super::Comparison;
use crate::model::MODEL_VERSION;
use crate::scenario::FORMAT_VERSION;
use crate::study::corpus::{Errors, Point, Published, Score, Study};

pub fn json(result: &Comparison) -> Value {
    let study = |study: &Study| {
        let own = result.left_out.iter().filter(|point| point.published.study == study.name);
        json!({
            "name": study.name,
            "credit": study.credit,
            "setup": study.setup,
            "left_out": score(Score::of(own)),
        })
    };
    let point = |(left_out, fitted): (&Point, &Point)| {
        let mut fields = published(&left_out.published);
        fields["left_out"] = left_out.predicted.into();
        fields["range"] = json!(left_out.range);
        fields["fitted"] = fitted.predicted.into();
        fields["bottleneck"] = left_out.bottleneck.name().into();
        fields
    };
    let unexpressed = result.corpus.points.iter().filter(|point| !point.needs.is_empty());
    json!({
        "version": FORMAT_VERSION,
        "model_version": MODEL_VERSION,
        "left_out": score(Score::of(&result.left_out)),
        "fitted": score(Score::of(&result.fitted)),
        "studies": Value::from_iter(result.corpus.studies.iter().map(study)),
        "points": Value::from_iter(result.left_out.iter().zip(&result.fitted).map(point)),
        "unexpressed": Value::from_iter(unexpressed.map(published)),
    })
}

fn score(score: Score) -> Value {
    let errors = |errors: Errors| {
        json!({
            "points": errors.points,
            "as_is_pct": errors.as_is,
            "anchored_pct": errors.anchored,
            "nothing_changes_pct": errors.nothing_changes,
            "within_range_pct": errors.ranges.held,
            "range_half_width_pct": errors.ranges.half_width,
        })
    };
    json!({
        "all": errors(score.all),
        "throughput": errors(score.throughput),
        "cpu": errors(score.cpu),
        "pairs": score.pairs,
        "direction_pct": score.direction_pct,
    })
}

fn published(point: &Published) -> Value {
    json!({
        "study": point.study,
        "series": point.series,
        "point": point.point,
        "metric": point.metric,
        "measured": point.value,
        "scenario": point.scenario,
        "settings": point.settings,
        "needs": point.needs,
    })
}
