//! Fits a host's values to its case again, and rewrites the files that hold them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::case::{Case, FOLDER, FitSpec, FittedValue, Point, parse_changes};
use super::rewrite::{LeftOut, Rewrite};
use crate::error::{Error, Result};
use crate::scenario::{Key, Value, builtin, find_key};
use crate::study::corpus::{self, Corpus};
use crate::study::fit::{Method, Observation, Problem, Unknown, fit};

/// No function costs more than this for one operation.
const READ_MAX: f64 = 10_000.0;

fn left_out_file(case: &Case) -> String {
    format!("{}-left-out.csv", case.name)
}

pub fn left_out_values(file: &str, without: &str) -> Result<Vec<(&'static Key, Value)>> {
    let rows: Vec<LeftOut> = builtin::read_csv(&format!("{FOLDER}/{file}"))?;
    parse_changes(
        rows.iter().filter(|row| row.without == without).map(|row| (&row.key, &row.value)),
    )
}

/// The values that were fitted without `point`; none if the case has no such fits.
pub fn values_without(case: &Case, point: &Point) -> Result<Vec<(&'static Key, Value)>> {
    match (&case.study, &case.fit) {
        (Some(study), _) => corpus::values_without(study),
        (_, Some(_)) => left_out_values(&left_out_file(case), &point.name),
        _ => Ok(Vec::new()),
    }
}

/// Every unknown starts from its bounds alone, so that no earlier fit leaks into this one.
fn unknowns(spec: &FitSpec) -> Result<Vec<Unknown>> {
    let read = spec.read.iter().map(|name| {
        let keys = vec![find_key(name)?];
        Ok(Unknown {
            keys,
            method: Method::Read,
            bounds: (0.0, READ_MAX),
            start: 0.0,
            spread: READ_MAX / 10.0,
            step: Some(1.0),
        })
    });
    read.chain(spec.values.iter().map(unknown)).collect()
}

fn unknown(value: &FittedValue) -> Result<Unknown> {
    let keys = value.keys.iter().map(|name| find_key(name)).collect::<Result<Vec<_>>>()?;
    let number = |text: &String| {
        let parsed = keys.first().and_then(|key| key.kind.parse(text).ok()?.number());
        parsed.ok_or_else(|| {
            Error::new(format!("`{text}` is no quantity for {}", value.keys.join(", ")))
        })
    };
    let (min, max) = (number(&value.min)?, number(&value.max)?);
    Ok(Unknown {
        method: value.method,
        bounds: (min, max),
        start: if value.method == Method::Search {
            (min * max).sqrt()
        } else {
            min + (max - min) / 4.0
        },
        spread: (max - min) / 2.0,
        step: value.step.as_ref().map(number).transpose()?,
        keys,
    })
}

/// The result of a refit, not yet written.
pub struct Refit {
    /// Every fitted key with its value, read costs aside.
    pub values: Vec<(&'static Key, Value)>,
    /// Each file's new text.
    pub files: BTreeMap<PathBuf, String>,
}

/// Fits `case` for the scenario files in `folder`. `on_fit` hears of each fit before it starts.
pub fn refit(case: &Case, folder: &Path, on_fit: impl Fn(&str)) -> Result<Refit> {
    if case.study.is_some() {
        return corpus::refit(&Corpus::load()?, folder, on_fit);
    }
    let spec =
        case.fit.as_ref().ok_or_else(|| Error::new(format!("case {} fits nothing", case.name)))?;
    let files = spec.values.iter().filter_map(|value| value.file.as_ref());
    let mut rewrite = Rewrite::open(folder, files.chain([&spec.file]))?;

    let points: Vec<&Point> = case.points.iter().filter(|point| point.fitted).collect();
    let observe = |point: &&Point| {
        Ok(Observation {
            scenario: case.scenario_of(point)?.with_values(&parse_changes(&point.set_for_fit)?)?,
            metrics: point.measurements()?,
            profile: case.profile_of(point)?,
        })
    };
    let problem = Problem {
        observations: points.iter().map(observe).collect::<Result<_>>()?,
        unknowns: unknowns(spec)?,
        seed: spec.seed,
    };
    on_fit("all points");
    let found = fit(&problem)?.values;

    let origins = spec.read.iter().map(|_| None).chain(spec.values.iter().map(Some));
    let mut values = Vec::new();
    for ((unknown, &number), origin) in problem.unknowns.iter().zip(&found).zip(origins) {
        let file = origin.and_then(|value| value.file.as_ref()).unwrap_or(&spec.file);
        let source = origin
            .map(|origin| format!("fitted ({} to {}): {}", origin.min, origin.max, origin.meaning));
        for (key, value) in unknown.changes(number) {
            rewrite.set(file, key, &value, source.as_deref());
            values.extend(origin.map(|_| (key, value)));
        }
    }
    let without = |(index, point): (usize, &&Point)| {
        on_fit(&format!("all but {}", point.name));
        let mut others = problem.clone();
        others.observations.remove(index);
        Ok((point.name.clone(), others.changes(&fit(&others)?.values)))
    };
    let fits = points.iter().enumerate().map(without).collect::<Result<_>>()?;
    rewrite.set_left_out(&left_out_file(case), fits)?;
    Ok(Refit { values, files: rewrite.into_texts() })
}
