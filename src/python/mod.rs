//! The native half of the Python module. `python/rxsim/` gives it its signatures and its words.

mod call;
mod found;
mod sweep;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::import::{self, Evidence, Options};
use crate::scenario::{Key, Scenario, Value, builtin, find_key};
use crate::study::compare::{Comparison, Side};
use crate::study::explain::Survey;
use crate::study::plan::Question;
use crate::study::validate::case::Case;
use crate::study::validate::reproduce as cases;
use crate::study::{diagnose as diagnosis, prediction};
use call::Call;
use found::{Found, Study};

pyo3::create_exception!(
    rxsim,
    RxsimError,
    PyValueError,
    "Bad input, with the message that the program gives."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        RxsimError::new_err(error.to_string())
    }
}

fn texts(all: &[String]) -> Vec<&str> {
    all.iter().map(String::as_str).collect()
}

fn changes(settings: &[(String, String)]) -> Result<Vec<(&'static Key, Value)>> {
    let change = |(name, text): &(String, String)| {
        let key = find_key(name)?;
        Ok((key, key.parse(text).map_err(Error::new)?))
    };
    settings.iter().map(change).collect()
}

#[pyclass(frozen, module = "rxsim._rxsim")]
struct Host(Scenario);

#[pymethods]
impl Host {
    #[staticmethod]
    fn load(name: &str) -> PyResult<Self> {
        Ok(Self(Scenario::load(name)?))
    }

    #[staticmethod]
    fn from_toml(text: &str) -> PyResult<Self> {
        Ok(Self(Scenario::from_toml(text)?))
    }

    fn set(&self, settings: Vec<(String, String)>) -> PyResult<Self> {
        Ok(Self(self.0.with_values(&changes(&settings)?)?))
    }

    fn uncertain(&self, key: &str, range: &str) -> PyResult<Self> {
        Ok(Self(self.0.with_uncertain(key, range)?))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    /// As JSON.
    fn value(&self, key: &str) -> PyResult<String> {
        Ok(self.0.value(find_key(key)?).to_json().to_string())
    }

    fn toml(&self) -> String {
        self.0.to_toml()
    }
}

#[pyclass(frozen, module = "rxsim._rxsim")]
struct Read(Evidence);

#[pymethods]
impl Read {
    /// `text` is read if there are no `files`.
    #[new]
    fn new(
        py: Python<'_>,
        files: Vec<PathBuf>,
        text: &str,
        interface: Option<String>,
        interval: Option<&str>,
    ) -> PyResult<Self> {
        let interval = interval.map(import::interval).transpose();
        let options = Options {
            interface,
            interval: interval.map_err(|cause| Error::new(format!("interval: {cause}")))?,
        };
        let read = || match files.is_empty() {
            true => import::read_bytes("the text", text.as_bytes(), &options),
            false => import::read_files(&files, &options),
        };
        Ok(Self(py.detach(read)?))
    }

    fn json(&self) -> PyResult<String> {
        Ok(self.0.to_json()?)
    }

    fn toml(&self) -> String {
        self.0.to_toml()
    }
}

fn found(
    py: Python<'_>,
    call: Call,
    work: impl FnOnce(&call::Progress) -> Result<Study> + Send + 'static,
) -> PyResult<Found> {
    call.run(py, |progress| work(progress).map(Box::new)).map(Found)
}

#[pyfunction]
fn predict(py: Python<'_>, call: Call, host: &Host, ranges: bool) -> PyResult<Found> {
    let scenario = host.0.clone();
    found(py, call, move |_| {
        let prediction = prediction::predict(&scenario).tested();
        // Its runs belong in the call, where they can be stopped.
        prediction.way_out();
        Ok(Study::Run(if ranges { prediction.with_range() } else { prediction }))
    })
}

#[pyfunction]
fn plan(
    py: Python<'_>,
    call: Call,
    host: &Host,
    question: (Vec<String>, Vec<String>),
    headroom_pct: f64,
    ranges: bool,
) -> PyResult<Found> {
    let asked = Question::new(host.0.clone(), &texts(&question.0), &texts(&question.1))?;
    let question = Question { has_ranges: ranges, headroom_pct, ..asked };
    found(py, call, move |progress| {
        progress.expect(question.candidates());
        question.answer(&|| progress.step()).map(|plan| Study::Plan(plan.into()))
    })
}

#[pyfunction]
fn compare(
    py: Python<'_>,
    call: Call,
    hosts: Vec<PyRef<'_, Host>>,
    ranges: bool,
) -> PyResult<Found> {
    let scenarios = Vec::from_iter(hosts.iter().map(|host| host.0.clone()));
    found(py, call, move |progress| {
        progress.expect(scenarios.len());
        let side = |one: &Scenario| {
            let side =
                Side::predicted(&one.arguments().join(" "), prediction::predict(one).tested());
            progress.step();
            side
        };
        let mut sides = Vec::from_iter(scenarios.iter().map(side));
        if ranges {
            Side::add_ranges(&mut sides);
        }
        Comparison::new(sides).map(Study::Compare)
    })
}

#[pyfunction]
fn explain(py: Python<'_>, call: Call, host: &Host) -> PyResult<Found> {
    let scenario = host.0.clone();
    found(py, call, move |progress| {
        let survey = Survey::new(&scenario, false)?;
        progress.expect(survey.changes.len());
        Ok(Study::Explain(survey.rank(&|| progress.step())))
    })
}

#[pyfunction]
fn diagnose(
    py: Python<'_>,
    call: Call,
    read: &Read,
    settings: Vec<(String, String)>,
) -> PyResult<Found> {
    let (evidence, given) = (read.0.clone(), changes(&settings)?);
    found(py, call, move |progress| {
        diagnosis::diagnose(&evidence, &given, Some(&|| progress.step())).map(Study::Diagnose)
    })
}

#[pyfunction]
fn reproduce(py: Python<'_>, call: Call, name: &str) -> PyResult<Found> {
    let case = Case::load(name)?;
    found(py, call, move |progress| {
        progress.expect(cases::steps(&case));
        Ok(Study::Reproduce(vec![cases::reproduce(case, &[], &|| progress.step())?]))
    })
}

#[pyfunction]
fn scenarios() -> Vec<&'static str> {
    builtin::scenarios().to_vec()
}

/// Runs the program, and returns its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::main_as(arguments))
}

#[pymodule(name = "_rxsim")]
mod module {
    #[pymodule_export]
    use super::{
        Found, Host, Read, RxsimError, compare, diagnose, explain, main, plan, predict, reproduce,
        scenarios, sweep::sweep,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
