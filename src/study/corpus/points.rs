//! The published points, and the studies that they come from.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::builtin::{read_csv, read_toml};
use crate::scenario::{Scenario, Settings};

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
            "throughput_gbps" | "gbps_per_core" | "rx_plus_tx_gbps" => Ok(Metric::Throughput),
            "requests_per_s" => Ok(Metric::Requests),
            "cpu_percent" | "cpu_percent_as_printed" => Ok(Metric::CpuTotal),
            "app_cpu_percent" => Ok(Metric::CpuApp),
            "p99_us" => Ok(Metric::LatencyP99),
            other => Err(Error::new(format!("the model has no metric for `{other}`"))),
        }
    }

    /// What turns that metric into the published figure.
    pub fn scale(&self, settings @ Settings { traffic, .. }: &Settings) -> f64 {
        match self.metric.as_str() {
            "rx_plus_tx_gbps" => {
                1.0 + traffic.response_size.0 as f64 / traffic.request_size.0 as f64
            }
            // It is the mean over the cores in use.
            "cpu_percent_as_printed" => 1.0 / settings.cores_needed() as f64,
            _ => 1.0,
        }
    }

    pub fn has_requests(&self) -> bool {
        self.settings.contains("traffic.pattern=requests")
    }

    pub fn has_wire_loss(&self) -> bool {
        self.settings.contains("link.loss_pct")
    }

    /// Whether it is a stream on a path that loses nothing.
    pub fn is_plain(&self) -> bool {
        !self.has_requests() && !self.has_wire_loss()
    }

    /// The same for points that are one simulation.
    pub(super) fn run(&self) -> Run<'_> {
        (&self.study, &self.scenario, &self.settings)
    }

    pub fn shares_series(&self, other: &Self) -> bool {
        (&self.study, &self.series) == (&other.study, &other.series)
    }
}
