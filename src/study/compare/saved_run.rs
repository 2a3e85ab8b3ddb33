//! Reading a `result.json` of any release. What is unknown is kept, and what is missing is left out.

use serde_json::Value;

use super::Reading;
use super::side::{Figures, Kind, Profile, Sample, Side, sane};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::keys;
use crate::scenario::{self, find_key};
use crate::units::Bytes;

/// The `version` that `run` writes.
const VERSION: u64 = 1;
/// More than a run can have, of replications and of metrics or functions.
const COUNT_MAX: usize = 1000;

pub(super) fn read(name: &str, result: &Value) -> Result<Side> {
    let refuse = |cause: &str| Error::new(format!("{name} {cause}"));
    if let Some(version) = whole(&result["version"]).filter(|version| *version > VERSION) {
        return Err(refuse(&format!("has version {version}, and this rxsim reads {VERSION}")));
    }
    let replications = result["replications"].as_array().map_or(&[][..], Vec::as_slice);
    let means = result["metrics"].as_object().filter(|means| !means.is_empty());
    let means =
        means.ok_or_else(|| refuse("has no `metrics`, so it is not the result of a run"))?;
    if replications.len().max(means.len()) > COUNT_MAX {
        return Err(refuse(&format!("has more than {COUNT_MAX} replications or metrics")));
    }

    let seed = whole(&result["scenario"][keys::run::seed.name]);
    let count = whole(&result["scenario"][keys::run::replications.name]).unwrap_or(1);
    let estimate = |metric: &String| {
        let mean = number(&means[metric])?;
        let each = replications.iter().map(|one| number(&one["metrics"][metric]));
        Some(match (each.collect::<Option<Vec<f64>>>(), number(&result["ci95"][metric])) {
            (Some(each), _) if !each.is_empty() => Reading::of_replications(each, seed),
            (_, Some(ci95)) => Reading::of_interval(mean, ci95, count),
            (_, None) => Reading::single(mean),
        })
    };
    let figure = |(metric, mean): (&String, &Value)| match estimate(metric) {
        Some(estimate) => Ok((metric.clone(), estimate)),
        None => Err(refuse(&format!("has {mean} for {metric}, which is not a usable number"))),
    };
    // An overloaded host has no latency.
    let is_absent = |name: &str, mean: &Value| {
        mean.is_null() && Metric::from_name(name).is_some_and(Metric::is_latency)
    };
    let given = means.iter().filter(|(name, mean)| !is_absent(name, mean));
    let metrics: Figures = given.map(figure).collect::<Result<_>>()?;

    let each: Option<Vec<_>> = replications.iter().map(|one| rows(&one["profile"])).collect();
    let profile = match each.filter(|each| !each.is_empty()) {
        Some(each) => Some(Profile::simulated(&each, seed)),
        None => rows(&result["profile"]).map(|means| Profile::simulated(&[means], None)),
    };
    let bottleneck = result["bottleneck"].as_str().map(str::to_owned);
    let sample = Sample { bottleneck, metrics, profile, ..Sample::default() };
    let settings = result["scenario"].as_object().into_iter().flatten();
    let settings = settings.map(|(key, value)| (key.clone(), text(key, value))).collect();
    let side = Side::new(name, Kind::Run, settings, vec![sample]);
    Ok(Side { model_version: whole(&result["model_version"]), ..side })
}

/// Tools that save JSON again may turn 1 into 1.0 or "1".
fn number(value: &Value) -> Option<f64> {
    sane(value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?)
}

fn whole(value: &Value) -> Option<u64> {
    let exact = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
    value.as_u64().or_else(|| number(value).filter(exact).map(|number| number as u64))
}

fn rows(profile: &Value) -> Option<Vec<(&str, f64, f64)>> {
    let rows = profile.as_array()?.iter().take(COUNT_MAX).filter_map(|row| {
        let cycles = number(&row["cycles_per_page"]).unwrap_or(0.0);
        Some((row["symbol"].as_str()?, number(&row["percent"])?, cycles))
    });
    Some(rows.collect())
}

/// A key's value as a scenario would display it.
fn text(key: &str, value: &Value) -> String {
    let bare = |value: &Value| match (whole(value), value) {
        (Some(count), _) => count.to_string(),
        (None, Value::String(text)) => text.clone(),
        (None, other) => other.to_string(),
    };
    let Ok(key) = find_key(key) else { return bare(value) };
    let text = match (value, whole(value)) {
        (Value::Array(items), _) => items.iter().map(bare).collect::<Vec<_>>().join(","),
        (_, Some(count)) if matches!(key.kind, scenario::Kind::Size(..)) => {
            Bytes(count).to_string()
        }
        _ => bare(value),
    };
    key.parse(&text).map_or(text, |value| value.to_string())
}
