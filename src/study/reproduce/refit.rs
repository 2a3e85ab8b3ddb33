//! Fits a host's values to its case again, and rewrites the files that hold them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item};

use super::case::{Case, FitSpec, FittedValue, Point, parse_changes, read_csv};
use crate::error::{Error, Result};
use crate::files;
use crate::scenario::{Key, Value, cost_keys, find_key};
use crate::study::fit::{Method, Observation, Problem, Unknown, fit};
use crate::units::Bytes;

/// No function costs more than this for one operation.
const READ_MAX: f64 = 10_000.0;
const READ_SOURCE: &str = "profile";

/// One value of the fit that was made without one point.
#[derive(Serialize, Deserialize)]
struct LeftOut {
    without: String,
    key: String,
    value: String,
}

fn left_out_file(case: &Case) -> String {
    format!("{}-left-out.csv", case.name)
}

/// The values that were fitted without `point`; none if the case has no such fits.
pub fn values_without(case: &Case, point: &Point) -> Result<Vec<(&'static Key, Value)>> {
    let rows: Vec<LeftOut> = read_csv(&left_out_file(case)).transpose()?.unwrap_or_default();
    parse_changes(
        rows.iter().filter(|row| row.without == point.name).map(|row| (&row.key, &row.value)),
    )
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
    let spec =
        case.fit.as_ref().ok_or_else(|| Error::new(format!("case {} fits nothing", case.name)))?;
    let path_of = |file: &str| folder.join(format!("{file}.toml"));
    let mut documents = BTreeMap::new();
    for file in spec.values.iter().filter_map(|value| value.file.as_ref()).chain([&spec.file]) {
        let path = path_of(file);
        let document = files::read_text(&path, Bytes::mib(1))?.parse::<DocumentMut>();
        documents.insert(
            file,
            document.map_err(|cause| Error::new(format!("{}: {cause}", path.display())))?,
        );
    }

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
        for (key, value) in unknown.changes(number) {
            documents.entry(file).and_modify(|document| store(document, key, &value, origin));
            values.extend(origin.map(|_| (key, value)));
        }
    }
    let mut files: BTreeMap<PathBuf, String> =
        documents.iter().map(|(file, document)| (path_of(file), document.to_string())).collect();
    if spec.leave_one_out {
        files.insert(
            folder.join("cases").join(left_out_file(case)),
            leave_each_out(&problem, &points, on_fit)?,
        );
    }
    Ok(Refit { values, files })
}

fn leave_each_out(problem: &Problem, points: &[&Point], on_fit: impl Fn(&str)) -> Result<String> {
    let fail = |cause: &dyn std::fmt::Display| {
        Error::new(format!("cannot write the fitted values: {cause}"))
    };
    let mut table = csv::Writer::from_writer(Vec::new());
    for (index, point) in points.iter().enumerate() {
        on_fit(&format!("all but {}", point.name));
        let mut others = problem.clone();
        others.observations.remove(index);
        for (key, value) in others.changes(&fit(&others)?.values) {
            let row = LeftOut {
                without: point.name.clone(),
                key: key.name.to_owned(),
                value: value.to_string(),
            };
            table.serialize(row).map_err(|cause| fail(&cause))?;
        }
    }
    Ok(String::from_utf8_lossy(&table.into_inner().map_err(|cause| fail(&cause))?).into_owned())
}

/// Sets one key in a scenario file, with its source, and leaves the rest of the file as it is.
fn store(document: &mut DocumentMut, key: &Key, value: &Value, origin: Option<&FittedValue>) {
    let source = origin.map_or(READ_SOURCE.to_owned(), |origin| {
        format!("fitted ({} to {}): {}", origin.min, origin.max, origin.meaning)
    });
    let mut item: toml_edit::Value = match *value {
        Value::Number(number) if number.fract() == 0.0 => (number as i64).into(),
        Value::Number(number) => number.into(),
        _ => value.to_string().into(),
    };
    let section = document.entry(key.section()).or_insert_with(toml_edit::table);
    let Some((cost, [local, _])) =
        cost_keys().find(|(_, keys)| keys.iter().any(|own| own.name == key.name))
    else {
        item.decor_mut().set_suffix(format!(" # {source}"));
        section[key.field()] = Item::Value(item);
        return;
    };
    let old = section.get(cost.name).and_then(Item::as_inline_table).cloned().unwrap_or_default();
    let field = if local.name == key.name { "cycles" } else { "remote" };
    let mut entry = InlineTable::from_iter([("per", cost.unit)]);
    for name in ["cycles", "remote"] {
        entry.extend(
            (name == field).then_some(&item).or(old.get(name)).map(|number| (name, number.clone())),
        );
    }
    // A cost has one source for both prices. A note on the price that is not read must stay.
    let stays = |old: &&str| {
        if origin.is_none() {
            old.starts_with(READ_SOURCE)
        } else {
            field == "remote" && old.starts_with("fitted")
        }
    };
    let kept = old.get("source").and_then(toml_edit::Value::as_str).filter(stays);
    entry.insert("source", kept.unwrap_or(&source).into());
    entry.fmt();
    section[cost.name] = Item::Value(entry.into());
}
