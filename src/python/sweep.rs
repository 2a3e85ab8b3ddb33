//! A sweep for Python, which reads its `results.csv` with pandas.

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
use crate::study::sweep::{self as study, Check, Folder, Gates, Sweep, axes};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Question {
    vary: Vec<String>,
    sample: Option<String>,
    checks: Vec<String>,
    baseline: Option<PathBuf>,
    tolerance: Vec<String>,
    ranges: bool,
    out: PathBuf,
    report: bool,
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

/// Returns JSON: what the program prints but for the points, each varied key's `columns`, and the `units`.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    call: Call,
    hosts: Vec<PyRef<'_, Host>>,
    question: Question,
) -> PyResult<String> {
    let hosts = hosts.iter().map(|host| host.0.clone()).collect();
    call.run(py, move |progress| {
        let Question { vary, sample, checks, baseline, tolerance, ranges, out, report, replace } =
            question;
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
        let gates = Gates::open(&sweep, baseline, &out, Judge::default(), Vec::new())?;
        let files = report::files(gates.baseline.is_some() || !sweep.checks.is_empty());
        let folder = Folder::claim(&out, &sweep, replace, &files)?;
        report::clear(&folder.out)?;
        progress.expect(sweep.design.len());
        let summary = study::run(&sweep, &folder, &gates, &|| progress.step())?;
        if report {
            report::save(&sweep, &summary, "", &folder.out)?;
        }
        summary.refuse_idle_checks()?;

        let (design, mut object) = (&sweep.design, report::json::head(&sweep, &summary, &out));
        let column = |(at, key): (usize, &'static crate::scenario::Key)| {
            let values = (0..design.len()).filter_map(|point| design.values(point).nth(at));
            (key.name, serde_json::Value::from_iter(values.map(|(key, it)| cell(key.kind, it))))
        };
        object["columns"] = design.keys().enumerate().map(column).collect();
        let of_keys = design.keys().map(|key| (key.name, unit(key.kind).0));
        let units = of_keys.chain(Metric::ALL.iter().map(|metric| (metric.name(), metric.unit())));
        object["units"] = units.map(|(name, unit)| (name, json!(unit))).collect();
        Ok(object.to_string())
    })
}
