//! The format in which a case or the corpus says what is fitted to it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Method, Observation, Parameter, Problem};
use crate::error::{Error, Result};
use crate::scenario::{Key, Scenario, builtin, find_key};

/// No function costs more than this for one operation.
const READ_MAX: f64 = 10_000.0;

/// No parameter starts from its fitted value, so that no earlier fit leaks into this one.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    rounds: usize,
    seed: Option<u64>,
    /// The scenario files that hold whatever names no others.
    files: Vec<String>,
    /// Cost keys that are read from the profiles.
    #[serde(default)]
    read: Vec<String>,
    #[serde(default, rename = "value")]
    values: Vec<Bounded>,
    #[serde(default, rename = "group")]
    groups: Vec<Group>,
    /// The costs that groups scale, where they are not those of the first host.
    #[serde(default)]
    start: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounded {
    keys: Vec<String>,
    meaning: String,
    files: Option<Vec<String>>,
    method: Method,
    min: String,
    max: String,
    step: Option<String>,
}

/// Costs that keep their proportions.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    costs: Vec<String>,
    meaning: String,
    files: Option<Vec<String>>,
    /// The spread of the factor that all files share, and of each file's own.
    shared: Option<f64>,
    own: Option<f64>,
}

impl Spec {
    pub fn problem(&self, observations: Vec<Observation>) -> Result<Problem> {
        let read = self.read.iter().map(|name| self.read(name));
        let bounded = self.values.iter().map(|value| self.bounded(value));
        let mut parameters: Vec<Parameter> = read.chain(bounded).collect::<Result<_>>()?;
        for group in &self.groups {
            parameters.extend(self.factors(group)?);
        }
        Ok(Problem { observations, parameters, rounds: self.rounds, seed: self.seed })
    }

    fn read(&self, name: &str) -> Result<Parameter> {
        Ok(Parameter {
            keys: vec![find_key(name)?],
            method: Method::Read,
            bounds: (0.0, READ_MAX),
            spread: READ_MAX / 10.0,
            step: Some(1.0),
            files: self.files.clone(),
            ..Parameter::default()
        })
    }

    fn bounded(&self, value: &Bounded) -> Result<Parameter> {
        let keys = value.keys.iter().map(|name| find_key(name)).collect::<Result<Vec<_>>>()?;
        let number = |text: &String| {
            let parsed = keys.first().and_then(|key| key.kind.parse(text).ok()?.number());
            parsed.ok_or_else(|| {
                Error::new(format!("`{text}` is no quantity for {}", value.keys.join(", ")))
            })
        };
        let (min, max) = (number(&value.min)?, number(&value.max)?);
        Ok(Parameter {
            method: value.method,
            bounds: (min, max),
            start: match value.method {
                Method::Search => (min * max).sqrt(),
                _ => min + (max - min) / 4.0,
            },
            spread: (max - min) / 2.0,
            step: value.step.as_ref().map(number).transpose()?,
            keys,
            unscaled: Vec::new(),
            files: value.files.as_ref().unwrap_or(&self.files).clone(),
            note: Some(format!("fitted ({} to {}): {}", value.min, value.max, value.meaning)),
        })
    }

    fn factors(&self, group: &Group) -> Result<Vec<Parameter>> {
        let root = Scenario::load(builtin::ROOT)?;
        let start = |name: &String| {
            let key = find_key(&format!("costs.{name}"))?;
            Ok((key, self.start.get(name).copied().or(root.value(key).number()).unwrap_or(0.0)))
        };
        let (keys, unscaled): (Vec<&Key>, Vec<f64>) =
            group.costs.iter().map(start).collect::<Result<_>>()?;
        let factor = |files: &[String], spread| Parameter {
            keys: keys.clone(),
            method: Method::Scale,
            bounds: (f64::MIN, f64::MAX),
            spread,
            unscaled: unscaled.clone(),
            files: files.to_vec(),
            note: Some(format!("fitted to the corpus: {}", group.meaning)),
            ..Parameter::default()
        };
        let files = group.files.as_ref().unwrap_or(&self.files);
        let own = files.chunks(1).filter_map(|file| Some(factor(file, group.own?)));
        Ok(own.chain(group.shared.map(|spread| factor(files, spread))).collect())
    }
}
