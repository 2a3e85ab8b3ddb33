//! A sweep for Python, whose table has the columns of `results.csv`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;

use super::call::Call;
use super::{Host, texts};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::report::sweep as report;
use crate::scenario::{Kind, Value};
use crate::study::judge::Judge;
use crate::study::sweep::{self as study, Cell, Check, Folder, Gates, Sweep, axes};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Question {
    vary: Vec<String>,
    sample: Option<String>,
    checks: Vec<String>,
    baseline: Option<PathBuf>,
    tolerance: Vec<String>,
    ranges: bool,
    out: Option<PathBuf>,
    replace: bool,
}

/// The unit of a key's column, which is that of the metrics of its kind, and how many base units make one.
fn unit(kind: Kind) -> (&'static str, f64) {
    match kind {
        Kind::Size(..) => ("B", 1.0),
        Kind::Time(..) => ("us", 1e-6),
        Kind::Rate(..) => ("Gbit/s", 1e9),
        Kind::Clock(..) => ("GHz", 1e9),
        _ => ("", 1.0),
    }
}

fn cell(kind: Kind, value: &Value) -> serde_json::Value {
    match value {
        Value::Time(time) => time.micros().into(),
        Value::Rate(_) | Value::Clock(_) => value.number().map(|it| it / unit(kind).1).into(),
        Value::List(_) => value.to_string().into(),
        _ => value.to_json(),
    }
}

/// The columns after the keys'.
#[derive(Default)]
struct Table {
    /// Row by row, as numpy holds them. As Python's objects they would take four times the memory.
    numbers: Vec<u8>,
    /// The other columns, by their places.
    others: BTreeMap<usize, Vec<serde_json::Value>>,
}

impl Table {
    fn add(&mut self, row: impl Iterator<Item = Cell>) {
        for (at, cell) in row.enumerate() {
            let other = match cell {
                Cell::Number(number) => {
                    self.numbers.extend(number.unwrap_or(f64::NAN).to_ne_bytes());
                    continue;
                }
                Cell::Count(count) => json!(count),
                Cell::Flag(flag) => json!(flag),
                Cell::Text(text) => json!(Some(text).filter(|text| !text.is_empty())),
            };
            self.others.entry(at).or_default().push(other);
        }
    }
}

/// Returns JSON and the table's numbers. The JSON is what the program prints but for the points,
/// with the `units` and the `columns`. A column that is among the numbers is null there.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    call: Call,
    hosts: Vec<PyRef<'_, Host>>,
    question: Question,
) -> PyResult<(String, Vec<u8>)> {
    let hosts = hosts.iter().map(|host| host.0.clone()).collect();
    call.run(py, move |progress| {
        let Question { vary, sample, checks, baseline, tolerance, ranges, out, replace } = question;
        let vary = vary.iter().map(|text| axes::parse(text, format!("--vary {text}")));
        let sample = sample.map(|text| text.parse()).transpose().map_err(Error::new)?;
        let mut sweep = Sweep::of(hosts, &vary.collect::<Result<Vec<_>>>()?, sample)?;
        sweep
            .checks
            .extend(texts(&checks).into_iter().map(Check::parse).collect::<Result<Vec<_>>>()?);
        sweep.has_ranges = ranges;
        let tolerance = tolerance.iter().map(|text| text.parse().map_err(Error::new));
        let tolerance = tolerance.collect::<Result<Vec<_>>>()?;
        let baseline = baseline.as_deref().map(|path| (path, &tolerance[..]));
        let gates = Gates::open(&sweep, baseline, out.as_deref(), Judge::default(), Vec::new())?;
        let files = report::files(gates.baseline.is_some() || !sweep.checks.is_empty());
        let folder = out.as_ref().map(|out| Folder::claim(out, &sweep, replace, &files));
        let (folder, mut table) = (folder.transpose()?, Table::default());
        folder.iter().try_for_each(|folder| report::clear(&folder.out))?;
        progress.expect(sweep.design.len());
        let summary =
            study::run(&sweep, folder.as_ref(), &gates, &|| progress.step(), &mut |point| {
                table.add(study::cells(point));
            })?;
        if let Some(folder) = &folder {
            report::save(&sweep, &summary, "", &folder.out)?;
        }
        summary.refuse_idle_checks()?;

        let mut object = report::json::head(&sweep, &summary, &out.unwrap_or_default());
        let (design, header) = (&sweep.design, study::header(&sweep.design));
        let column = |(at, key): (usize, &'static crate::scenario::Key)| {
            let values = (0..design.len()).filter_map(|point| design.values(point).nth(at));
            (key.name, serde_json::Value::from_iter(values.map(|(key, it)| cell(key.kind, it))))
        };
        let rest = header.iter().skip(design.keys().count()).enumerate();
        let rest = rest.map(|(at, name)| (name, table.others.remove(&at).into()));
        object["columns"] = design.keys().enumerate().map(column).chain(rest).collect();
        let of_keys = design.keys().map(|key| (key.name, unit(key.kind).0));
        let units = of_keys.chain(Metric::ALL.iter().map(|metric| (metric.name(), metric.unit())));
        object["units"] = units.map(|(name, unit)| (name, json!(unit))).collect();
        Ok((object.to_string(), table.numbers))
    })
}
