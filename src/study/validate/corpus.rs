//! Other people's measurements, each predicted with costs that were fitted without its study.

use crate::study::lab::Estimate;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::allowances::{self, Needs};
use super::widths::{Choices, Widths};
use super::{Row, Standing};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::builtin::{read_csv, read_toml};
use crate::scenario::choices::Pattern;
use crate::scenario::{Key, Scenario, Settings, Value};
use crate::study::fit::{Observation, left_out_values};
use crate::study::lab::{Step, each_distinct, simulate_each};
use crate::study::prediction::Prediction;
use crate::study::uncertainty::Range;

/// What `rxsim reproduce` calls this comparison.
pub const NAME: &str = "corpus";
pub const LEFT_OUT_FILE: &str = "cases/corpus/left-out.csv";
/// Short, since no point is short of memory or has a long path.
const RUN: &str = "run.warmup=100ms run.duration=200ms run.replications=3";
/// The corpus's kernels are the yardstick for the overhead of others.
pub(super) const TUNED: &str = "kernel.overhead=1";

/// A published figure's name, its metric, and what turns that metric into the figure.
type Measure = (&'static str, Metric, fn(&Settings) -> f64);
const MEASURES: [Measure; 8] = [
    ("throughput_gbps", Metric::Throughput, |_| 1.0),
    ("gbps_per_core", Metric::Throughput, |_| 1.0),
    ("rx_plus_tx_gbps", Metric::Throughput, |Settings { traffic, .. }| {
        1.0 + traffic.response_size.0 as f64 / traffic.request_size.0 as f64
    }),
    ("requests_per_s", Metric::Requests, |_| 1.0),
    ("cpu_percent", Metric::CpuTotal, |_| 1.0),
    // It is the mean over the cores in use.
    ("cpu_percent_as_printed", Metric::CpuTotal, |settings| 1.0 / settings.cores_needed() as f64),
    ("app_cpu_percent", Metric::CpuApp, |_| 1.0),
    ("p99_us", Metric::LatencyP99, |_| 1.0),
];

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    pub name: String,
    pub credit: String,
    pub setup: String,
}

/// Scripts depend on the names under which this is written.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Published {
    pub study: String,
    pub series: String,
    pub point: String,
    pub metric: String,
    #[serde(rename(serialize = "measured"))]
    pub value: f64,
    pub scenario: String,
    /// `KEY=VALUE` words on top of the scenario.
    pub settings: String,
    /// What the model lacks to express it; empty if nothing.
    pub needs: String,
}

/// A point's traffic, and for requests what was measured of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// On a path that loses nothing.
    Stream,
    LossyStream,
    RequestRate,
    RequestCpu,
    RequestTail,
}

/// A published point that the model can express.
#[derive(Clone, Debug)]
pub struct Point {
    pub published: Published,
    pub traffic: Traffic,
    pub scenario: Scenario,
    pub metric: Metric,
    scale: fn(&Settings) -> f64,
    /// Its study is left out of the costs and of their ranges alike.
    pub left_out: Row,
    pub fitted: Row,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    #[serde(rename = "study")]
    pub studies: Vec<Study>,
    #[serde(skip)]
    pub points: Vec<Point>,
    #[serde(skip)]
    pub unexpressed: Vec<Published>,
}

impl Point {
    fn new(published: Published) -> Result<Self> {
        let Published { study, series, point, metric: name, value, .. } = published.clone();
        let &(_, metric, scale) = (MEASURES.iter().find(|measure| measure.0 == name))
            .ok_or_else(|| Error::new(format!("the model has no metric for `{name}`")))?;
        let words = format!("{RUN} {TUNED} {}", published.settings);
        let scenario = Scenario::load(&published.scenario)?.with_words(&words)?;
        let traffic = match metric {
            _ if scenario.settings().link.loss_pct > 0.0 => Traffic::LossyStream,
            _ if scenario.settings().traffic.pattern != Pattern::Requests => Traffic::Stream,
            Metric::LatencyP99 => Traffic::RequestTail,
            Metric::CpuTotal => Traffic::RequestCpu,
            _ => Traffic::RequestRate,
        };
        let row = Row::new(&point, metric, Some(value), Standing::Fitted);
        let fitted = Row { study, series, what: name, ..row };
        let left_out = Row { standing: Standing::LeftOut, ..fitted.clone() };
        Ok(Self { published, traffic, scenario, metric, scale, left_out, fitted })
    }

    /// The published figure in the unit of its metric.
    pub(super) fn measured(&self, scenario: &Scenario) -> f64 {
        self.published.value / (self.scale)(scenario.settings())
    }

    pub(super) fn observation(&self) -> Observation {
        Observation {
            source: self.published.study.clone(),
            series: self.published.series.clone(),
            scenario: self.scenario.clone(),
            metrics: vec![(self.metric, self.measured(&self.scenario))],
            profile: None,
        }
    }

    fn filled(&self, row: &Row, prediction: &Prediction, range: Option<&Range>) -> Row {
        let scale = (self.scale)(prediction.scenario().settings());
        let row = row.clone().predicted_by(prediction);
        let range = range.map(|range| range.ends(self.metric));
        Row {
            predicted: row.predicted.map(|value| scale * value),
            range: range.map(|(low, high)| (scale * low, scale * high)),
            ..row
        }
    }
}

type Changes = [(&'static Key, Value)];

impl Corpus {
    /// With no predictions yet.
    pub fn load() -> Result<Self> {
        let all: Vec<Published> = read_csv("cases/corpus/points.csv")?;
        let (expressed, unexpressed): (Vec<_>, _) =
            all.into_iter().partition(|one| one.needs.is_empty());
        let points = expressed.into_iter().map(Point::new).collect::<Result<_>>()?;
        Ok(Self { points, unexpressed, ..read_toml("cases/corpus/studies.toml")? })
    }

    /// Those of `predict_left_out` and `predict_fitted` together.
    pub fn steps(&self) -> usize {
        3 * self.points.len()
    }

    pub fn predict_fitted(&mut self, overrides: &Changes, step: Step<'_>) -> Result<()> {
        let predictions = self.simulate(|_| overrides.to_vec(), step)?;
        for (point, prediction) in self.points.iter_mut().zip(&predictions) {
            point.fitted = point.filled(&point.fitted, prediction, None);
        }
        Ok(())
    }

    /// A range is found as `rxsim run` finds it, with the widths that the other studies give.
    pub fn predict_left_out(&mut self, overrides: &Changes, step: Step<'_>) -> Result<()> {
        let mut costs = BTreeMap::new();
        for Study { name, .. } in &self.studies {
            costs.insert(name.as_str(), left_out_values(LEFT_OUT_FILE, name)?);
        }
        let predictions = self.simulate(|study| [&costs[study], overrides].concat(), step)?;
        let (_, ranges) = self.ranges(&predictions, step);
        let needs = Needs::of(&self.points, &predictions, &ranges);
        let row = |((point, prediction), range): ((&Point, &Prediction), Range)| {
            let scenario = prediction
                .scenario()
                .with_unknowns(&needs.allowances(Some(&point.published.study)));
            let range =
                range.with_allowances(&Estimate { scenario, ..prediction.estimate.clone() });
            point.filled(&point.left_out, prediction, Some(&range))
        };
        let rows = Vec::from_iter(self.points.iter().zip(&predictions).zip(ranges).map(row));
        self.points.iter_mut().zip(rows).for_each(|(point, row)| point.left_out = row);
        Ok(())
    }

    /// The widths of the costs, and each left-out prediction's range with those that the other studies give.
    pub(super) fn ranges(
        &self,
        predictions: &[Prediction],
        step: Step<'_>,
    ) -> (Choices, Vec<Range>) {
        let widths = Widths::choices(&self.points, predictions);
        let runs = Vec::from_iter(self.points.iter().zip(predictions));
        let range = |(point, prediction): &(&Point, &Prediction)| {
            let unknowns = widths.best(Some(&point.published.study)).unknowns();
            let scenario =
                prediction.scenario().with_unknowns(&unknowns).with_unknowns(&allowances::none());
            Range::of(&Estimate { scenario, ..prediction.estimate.clone() })
        };
        let ranges = each_distinct(&runs, |(_, prediction)| prediction.scenario(), range, step);
        (widths, ranges)
    }

    /// Each point, with the `changes` of its study.
    pub(super) fn simulate(
        &self,
        changes: impl Fn(&str) -> Vec<(&'static Key, Value)>,
        step: Step<'_>,
    ) -> Result<Vec<Prediction>> {
        let scenario = |point: &Point| point.scenario.with_values(&changes(&point.published.study));
        Ok(simulate_each(&self.points.iter().map(scenario).collect::<Result<Vec<_>>>()?, step))
    }

    /// The left-out rows of the points that pass `test`.
    pub fn left_out(&self, test: impl Fn(&Point) -> bool) -> Vec<&Row> {
        self.points.iter().filter(|point| test(point)).map(|point| &point.left_out).collect()
    }

    pub fn fitted(&self) -> Vec<&Row> {
        self.points.iter().map(|point| &point.fitted).collect()
    }
}
