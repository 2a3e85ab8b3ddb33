//! The published points, and the studies that they come from.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::Scenario;
use crate::scenario::builtin::{read_csv, read_toml};

/// Short, since no point is short of memory or has a long path.
const RUN: &str = "run.warmup=100ms run.duration=200ms run.replications=3";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    pub name: String,
    pub credit: String,
    pub setup: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Published {
    pub study: String,
    /// The points of a series differ in one thing, and stand together.
    pub series: String,
    pub point: String,
    pub metric: String,
    pub value: f64,
    pub scenario: String,
    /// `KEY=VALUE` words on top of the scenario.
    pub settings: String,
    /// What the model lacks to express it; empty if nothing.
    pub needs: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    #[serde(rename = "study")]
    pub studies: Vec<Study>,
    #[serde(skip)]
    pub points: Vec<Published>,
}

impl Corpus {
    pub fn load() -> Result<Self> {
        Ok(Self {
            points: read_csv("cases/corpus/points.csv")?,
            ..read_toml("cases/corpus/studies.toml")?
        })
    }

    pub fn expressed(&self) -> impl Iterator<Item = &Published> {
        self.points.iter().filter(|point| point.needs.is_empty())
    }
}

/// A study, a scenario and its settings.
pub(super) type Run<'a> = (&'a str, &'a str, &'a str);

impl Published {
    pub fn scenario(&self) -> Result<Scenario> {
        Scenario::load(&self.scenario)?.with_words(&format!("{RUN} {}", self.settings))
    }

    pub fn metric(&self) -> Result<Metric> {
        match self.metric.as_str() {
            "throughput_gbps" => Ok(Metric::Throughput),
            "cpu_percent" => Ok(Metric::CpuTotal),
            "app_cpu_percent" => Ok(Metric::CpuApp),
            "p99_us" => Ok(Metric::LatencyP99),
            other => Err(Error::new(format!("the model has no metric for `{other}`"))),
        }
    }

    /// The same for points that are one simulation.
    pub(super) fn run(&self) -> Run<'_> {
        (&self.study, &self.scenario, &self.settings)
    }

    pub fn shares_series(&self, other: &Self) -> bool {
        (&self.study, &self.series) == (&other.study, &other.series)
    }
}
