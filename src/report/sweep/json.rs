//! What `--json` prints.

use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::model::Metric;
use crate::report::range;
use crate::study::sweep::{Design, Forecast, Miss, RESULTS, Row, Summary, Sweep, Tally};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Object<'a> {
    #[serde(flatten)]
    head: Value,
    points: Points<'a>,
}

/// Made into JSON one at a time, because a tree of all of them takes a kilobyte for each.
struct Points<'a>(&'a Design, &'a Summary);

impl Serialize for Points<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(design, summary) = self;
        serializer.collect_seq(summary.rows.iter().map(|row| point(design, summary, row)))
    }
}

fn settings(design: &Design, point: usize) -> Map<String, Value> {
    design.values(point).map(|(key, value)| (key.name.to_owned(), value.to_json())).collect()
}

/// The `metrics` and `ci95` of a point.
fn estimates(
    found: impl Iterator<Item = (Metric, (f64, f64))>,
) -> (Map<String, Value>, Map<String, Value>) {
    let entry = |metric: Metric, number: f64| (metric.name().to_owned(), number.into());
    found.map(|(metric, (mean, ci95))| (entry(metric, mean), entry(metric, ci95))).unzip()
}

fn point(design: &Design, summary: &Summary, row: &Row) -> Value {
    let shown = summary.metrics[..summary.shown].iter().copied();
    let (metrics, ci95) = estimates(shown.clone().zip(row.estimates().iter().copied()));
    let limits = row.bottleneck.iter().chain(&row.second_bottleneck).map(|one| one.name());
    let mut object = json!({
        "settings": settings(design, row.point),
        "status": row.status.name(),
        "bottleneck": row.bottleneck.map(|bottleneck| bottleneck.name()),
        "bottlenecks": Value::from_iter(limits),
        "metrics": metrics,
        "ci95": ci95,
    });
    if let Some(ends) = row.likely() {
        object["range"] = range::by_name(shown.zip(ends.iter().copied()));
        object["unknowns"] = range::unknowns(&summary.widest_at(row));
        object["cliff"] = json!(row.cliff());
    }
    object
}

fn check(design: &Design, tally: &Tally) -> Value {
    let miss = |Miss { point, why: miss }: &Miss| {
        let (metrics, ci95) = estimates(miss.found.iter().copied());
        json!({
            "settings": settings(design, *point),
            "with": miss.case,
            "message": miss.message,
            "status": miss.status.name(),
            "metrics": metrics,
            "ci95": ci95,
            "baseline": miss.before.map(|(mean, ci95)| json!({"mean": mean, "ci95": ci95})),
            "paired": miss.paired.map(|one| {
                json!({"pairs": one.pairs, "baseline": one.before, "change": one.rise, "ci99": one.ci99})
            }),
        })
    };
    json!({
        "name": tally.name,
        "passed": tally.passed(),
        "covered": tally.covered,
        "missed": tally.missed,
        "misses": tally.misses.iter().map(miss).collect::<Vec<_>>(),
        "outcome": match tally.passed() {
            _ if tally.is_inconclusive() => "inconclusive",
            true => "passed",
            false => "missed",
        },
        "undecided": tally.doubts.iter().map(miss).collect::<Vec<_>>(),
    })
}

pub fn finished(sweep: &Sweep, summary: &Summary, folder: &Path) -> serde_json::Result<String> {
    let (head, points) = (head(sweep, summary, folder), Points(&sweep.design, summary));
    serde_json::to_string_pretty(&Object { head, points })
}

/// All but the points.
pub fn head(sweep: &Sweep, summary: &Summary, folder: &Path) -> Value {
    let design = &sweep.design;
    json!({
        "version": VERSION,
        "model_version": sweep.model_version,
        "host_measured": sweep.members().iter().all(|one| one.base.is_measured()),
        "name": sweep.name,
        "shard": sweep.shard,
        "results": folder.join(RESULTS).to_string_lossy(),
        "replications": summary.replications,
        "simulated": summary.simulated,
        "passed": summary.passed(),
        "checks": summary.tallies.iter().map(|one| check(design, one)).collect::<Vec<_>>(),
        "best": summary.best().map(|row| point(design, summary, row)),
        "reversals": super::text::reversals(design, summary),
        "warnings": *summary.warnings,
        "warning_codes": summary.warnings.code_names(),
    })
}

pub fn dry_run(sweep: &Sweep, estimate: &Forecast) -> Value {
    json!({
        "version": VERSION,
        "name": sweep.name,
        "point_count": estimate.points,
        "replications": estimate.replications,
        "stored": estimate.stored,
        "seconds": estimate.seconds,
        "threads": estimate.threads,
    })
}

/// The script for Slurm, with the numbers of its two jobs if it was submitted.
pub fn slurm(script: &str, jobs: Option<(&str, &str)>) -> Value {
    let (array, merge) = jobs.unzip();
    json!({"version": VERSION, "script": script, "array_job": array, "merge_job": merge})
}
