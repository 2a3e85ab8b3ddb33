//! Which points a sweep has: a grid over its axes, or a sample of that grid.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::scenario::{self, AxisSpec, HOST, Key, Value};
use crate::study::range::{self, VALUES_MAX};

const KEYS_MAX: usize = 32;
/// The length of the Sobol sequence that `sobol_burley` gives.
const SOBOL_MAX: usize = 1 << 16;

/// One key, or several that move together.
#[derive(Clone)]
pub struct Axis {
    pub keys: Vec<&'static Key>,
    /// The values of each key. All are of one length, which is never zero.
    columns: Vec<Vec<Value>>,
    pub(super) spec: AxisSpec,
}

impl Axis {
    fn new(spec: &AxisSpec, sampled: bool) -> Result<Self, String> {
        let names: Vec<&str> = spec.keys.split(',').take(KEYS_MAX + 1).collect();
        let keys = names.iter().map(|name| scenario::find_key(name.trim()));
        let keys = keys.collect::<Result<Vec<_>>>().map_err(|cause| cause.to_string())?;
        let whole =
            |item: &String| if item.contains(',') { format!("[{item}]") } else { item.clone() };
        let text = match spec.values.as_slice() {
            [text] => text.clone(),
            items => items.iter().map(whole).collect::<Vec<_>>().join(","),
        };
        let lists: Vec<&str> = if keys.len() > 1 { text.split(';').collect() } else { vec![&text] };
        if lists.len() != 1 && lists.len() != keys.len() {
            return Err(format!(
                "{} keys take one list for all, or a list each with `;` between them",
                keys.len()
            ));
        }
        let parse = if sampled { range::parse_sampled } else { range::parse };
        let columns = (keys.iter().zip(lists.iter().cycle()))
            .map(|(key, list)| parse(key, list))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(odd) = columns.iter().position(|column| column.len() != columns[0].len()) {
            return Err(format!(
                "keys that move together need as many values each, but {} has {} and {} has {}",
                keys[0].name,
                columns[0].len(),
                keys[odd].name,
                columns[odd].len()
            ));
        }
        let axis = Self { keys, columns, spec: spec.clone() };
        let mut seen = HashSet::new();
        match (0..axis.len()).find(|&step| !seen.insert(axis.label(step))) {
            Some(step) => Err(format!("{} is there twice", axis.label(step))),
            None => Ok(axis),
        }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    pub fn name(&self) -> String {
        self.keys.iter().map(|key| key.name).collect::<Vec<_>>().join(" / ")
    }

    /// Each key with its value at one step.
    pub fn at(&self, step: usize) -> impl Iterator<Item = (&'static Key, &Value)> {
        self.keys.iter().zip(&self.columns).map(move |(key, column)| (*key, &column[step]))
    }

    /// The values at one step, as a user would type them.
    pub fn label(&self, step: usize) -> String {
        self.columns.iter().map(|column| column[step].to_string()).collect::<Vec<_>>().join(" / ")
    }

    /// The first key's value at each step.
    pub fn values(&self) -> &[Value] {
        &self.columns[0]
    }
}

/// How to draw points from a grid that is too large to run whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sample {
    Sobol(usize),
    Lhs(usize),
}

impl FromStr for Sample {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (method, count) = text.split_once(':').unwrap_or((text, ""));
        let (sample, limit): (fn(usize) -> Self, _) = match method.trim().to_lowercase().as_str() {
            "sobol" => (Self::Sobol, SOBOL_MAX),
            "lhs" => (Self::Lhs, VALUES_MAX),
            _ => return Err("expected sobol:N or lhs:N".to_owned()),
        };
        let count = count.trim().parse().ok().filter(|count| (1..=limit).contains(count));
        count.map(sample).ok_or_else(|| format!("expected {method}:N, with N from 1 to {limit}"))
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sobol(count) => write!(f, "sobol:{count}"),
            Self::Lhs(count) => write!(f, "lhs:{count}"),
        }
    }
}

impl Sample {
    /// The step on each axis of each point. A point that is drawn again is dropped.
    fn draw(self, axes: &[Axis], seed: u64) -> Vec<Vec<u32>> {
        let (Self::Sobol(count) | Self::Lhs(count)) = self;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut points = vec![Vec::with_capacity(axes.len()); count];
        for (dimension, axis) in (0..).zip(axes) {
            let mut strata: Vec<u32> = (0..count as u32).collect();
            if matches!(self, Self::Lhs(_)) {
                strata.shuffle(&mut random);
            }
            for (point, stratum) in points.iter_mut().zip(strata) {
                let share = match self {
                    Self::Sobol(_) => sobol_burley::sample(stratum, dimension, seed as u32).into(),
                    Self::Lhs(_) => (f64::from(stratum) + 0.5) / count as f64,
                };
                point.push(((share * axis.len() as f64) as u32).min(axis.len() as u32 - 1));
            }
        }
        let mut seen = HashSet::new();
        points.retain(|point| seen.insert(point.clone()));
        points
    }
}

/// Part `index` of `count`, which has every `count`th point so that the parts take equally long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    pub const COUNT_MAX: usize = 10_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if index < count && count <= Self::COUNT_MAX => {
                Ok(Self { index, count })
            }
            _ => Err(format!("expected I/N, with I from 0 to N-1 and N up to {}", Self::COUNT_MAX)),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The points of a sweep, numbered from 0. In a grid the last axis moves fastest.
#[derive(Clone)]
pub struct Design {
    pub axes: Vec<Axis>,
    pub sample: Option<Sample>,
    drawn: Vec<Vec<u32>>,
    len: usize,
}

impl Design {
    pub(super) fn new(specs: &[AxisSpec], sample: Option<Sample>, seed: u64) -> Result<Self> {
        let mut design = Self { axes: Vec::new(), sample, drawn: Vec::new(), len: 1 };
        for spec in specs {
            let fail = |cause| Error::new(format!("{}: {cause}", spec.place));
            design.add(Axis::new(spec, sample.is_some()).map_err(fail)?).map_err(fail)?;
        }
        if let Some(sample) = sample {
            if specs.is_empty() {
                return Err(Error::new("--sample needs axes to draw from; give some with --vary"));
            }
            design.drawn = sample.draw(&design.axes, seed);
            design.len = design.drawn.len();
        }
        Ok(design)
    }

    /// The same points for each of these hosts.
    pub(super) fn for_each_of(&self, hosts: &[String]) -> Result<Self> {
        let len = self.len * hosts.len();
        if len > VALUES_MAX {
            let count = hosts.len();
            return Err(Error::new(format!(
                "{count} hosts make {len} points, over the limit of {VALUES_MAX}"
            )));
        }
        let spec =
            AxisSpec { keys: HOST.name.to_owned(), values: hosts.to_vec(), place: String::new() };
        let columns = vec![hosts.iter().cloned().map(Value::Text).collect()];
        let axes = [vec![Axis { keys: vec![HOST], columns, spec }], self.axes.clone()].concat();
        let drawn = (0..hosts.len() as u32)
            .flat_map(|host| self.drawn.iter().map(move |steps| [&[host], &steps[..]].concat()));
        Ok(Self { axes, sample: self.sample, drawn: drawn.collect(), len })
    }

    /// The name and the values of each axis.
    pub(super) fn outline(&self) -> Vec<(String, &[Vec<Value>])> {
        self.axes.iter().map(|axis| (axis.name(), &axis.columns[..])).collect()
    }

    fn add(&mut self, axis: Axis) -> Result<(), String> {
        self.len = self.len.saturating_mul(axis.len());
        self.axes.push(axis);
        let mut seen = HashSet::new();
        if let Some(key) = self.keys().find(|key| !seen.insert(key.name)) {
            Err(format!("{} is varied twice", key.name))
        } else if seen.len() > KEYS_MAX {
            Err(format!("more keys are varied than the limit of {KEYS_MAX}"))
        } else if self.sample.is_none() && self.len > VALUES_MAX {
            Err(format!(
                "this axis brings the grid to {} points, over the limit of {VALUES_MAX}; \
                 take longer steps, or draw some of them with --sample",
                self.len
            ))
        } else {
            Ok(())
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static Key> {
        self.axes.iter().flat_map(|axis| axis.keys.iter().copied())
    }

    /// Where a point lies on an axis.
    pub fn step(&self, point: usize, axis: usize) -> usize {
        match self.drawn.get(point) {
            Some(steps) => steps[axis] as usize,
            None => point / self.stride(axis) % self.axes[axis].len(),
        }
    }

    /// The point of a grid that is at `step` on `axis`, and otherwise like `point`.
    pub fn moved(&self, point: usize, axis: usize, step: usize) -> usize {
        point - self.step(point, axis) * self.stride(axis) + step * self.stride(axis)
    }

    fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(Axis::len).product()
    }

    /// Each varied key with its value at a point.
    pub fn values(&self, point: usize) -> impl Iterator<Item = (&'static Key, &Value)> {
        self.axes.iter().enumerate().flat_map(move |(index, axis)| axis.at(self.step(point, index)))
    }

    /// Every value that the key with this name takes.
    pub(super) fn values_of(&self, name: &str) -> impl Iterator<Item = (&'static Key, &Value)> {
        (self.axes.iter().flat_map(|axis| axis.keys.iter().zip(&axis.columns)))
            .filter(move |(key, _)| key.name == name)
            .flat_map(|(key, column)| column.iter().map(|value| (*key, value)))
    }

    /// A point's name in messages, as in `nic.rx_ring=512 memory.size=16MiB`.
    pub fn label(&self, point: usize) -> String {
        let pairs: Vec<String> =
            self.values(point).map(|(key, value)| format!("{}={value}", key.name)).collect();
        if pairs.is_empty() { "the only point".to_owned() } else { pairs.join(" ") }
    }
}
