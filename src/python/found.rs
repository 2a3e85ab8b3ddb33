//! The result of a study, which Python asks for in the program's own forms.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::files::Out;
use crate::report::answer::Answer;
use crate::report::html::PAGE;
use crate::report::{compare, diagnose, explain, plan, run, validate};
use crate::study::compare::Comparison;
use crate::study::diagnose::Diagnosis;
use crate::study::explain::Explanation;
use crate::study::plan::Plan;
use crate::study::prediction::Prediction;
use crate::study::validate::reproduce::Reproduction;

pub(super) enum Study {
    Run(Prediction),
    Plan(Box<Plan>),
    Compare(Comparison),
    Explain(Explanation),
    Diagnose(Diagnosis),
    Reproduce(Vec<Reproduction>),
}

impl Study {
    fn answer(&self) -> Answer<'_> {
        match self {
            Self::Run(one) => run::answer(one, None, false, false),
            Self::Plan(one) => plan::answer(one),
            Self::Compare(one) => compare::answer(one, false),
            Self::Explain(one) => explain::answer(one, false),
            Self::Diagnose(one) => diagnose::answer(one),
            Self::Reproduce(all) => validate::of_cases(all),
        }
    }
}

#[pyclass(frozen, module = "rxsim._rxsim")]
pub(super) struct Found(pub(super) Box<Study>);

#[pymethods]
impl Found {
    fn json(&self) -> String {
        let object = match &*self.0 {
            Study::Run(one) => run::json::summary(one),
            Study::Plan(one) => plan::json(one),
            Study::Compare(one) => compare::json(one),
            Study::Explain(one) => explain::json(one),
            Study::Diagnose(one) => diagnose::json(one),
            Study::Reproduce(all) => validate::json::cases(all),
        };
        object.to_string()
    }

    fn screen(&self) -> String {
        self.0.answer().screen()
    }

    fn html(&self) -> String {
        self.0.answer().fragment()
    }

    fn save(&self, py: Python<'_>, folder: PathBuf) -> PyResult<PathBuf> {
        let save = || {
            let out = Out::open(&folder, false, &[PAGE])?;
            match &*self.0 {
                Study::Run(one) => {
                    run::answer(one, Some(&run::record(one, None)), false, false).page().save(&out)
                }
                other => other.answer().page().save(&out),
            }
        };
        Ok(py.detach(save)?)
    }
}
