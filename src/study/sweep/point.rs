//! One point: its replications, taken from the journal or simulated, and summed up.

use serde::{Deserialize, Serialize};

use super::Sweep;
use super::source::{Appraisal, Source};
use crate::error::{Error, Result};
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::{Key, Scenario, Value};
use crate::study::expr::Subject;
use crate::study::record::{self, Basis, Record};
use crate::study::uncertainty::Range;
use crate::warning::{WarningCode, Warnings};

/// Two values can lie close together by chance too easily to stop at.
const PRECISION_START: u64 = 3;

/// Replicate until throughput's interval is this narrow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precision {
    /// The half-width, in percent of the mean.
    pub percent: f64,
    pub replications_max: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Stalled,
    /// The point's values do not go together, so it was not simulated.
    Invalid,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Ok, Self::Stalled, Self::Invalid];

    pub fn name(self) -> &'static str {
        ["ok", "stalled", "invalid"][self as usize]
    }
}

pub struct Point<'a> {
    pub index: usize,
    sweep: &'a Sweep,
    /// `None` if the point is invalid.
    pub scenario: Option<Scenario>,
    /// `None` until it has been simulated.
    pub bottleneck: Option<Bottleneck>,
    pub second_bottleneck: Option<Bottleneck>,
    pub means: Metrics,
    pub ci95: Metrics,
    pub range: Option<Range>,
    pub records: Vec<Record>,
    /// Why it stalled or is invalid.
    pub message: String,
    /// What relieving each suspect gave.
    pub trials: Option<String>,
    pub warnings: Warnings,
}

impl<'a> Point<'a> {
    /// The point with its keys, and no results yet.
    pub fn new(sweep: &'a Sweep, index: usize) -> Self {
        let (scenario, message) = match sweep.scenario(index) {
            Ok(scenario) => (Some(scenario), String::new()),
            Err(cause) => (None, one_line(&cause.to_string())),
        };
        Self {
            index,
            sweep,
            scenario,
            bottleneck: None,
            second_bottleneck: None,
            means: Metrics::default(),
            ci95: Metrics::default(),
            range: None,
            records: Vec::new(),
            message,
            trials: None,
            warnings: Warnings::default(),
        }
    }

    pub fn status(&self) -> Status {
        match self.bottleneck {
            None => Status::Invalid,
            Some(Bottleneck::Stall) => Status::Stalled,
            Some(_) => Status::Ok,
        }
    }

    /// How many replications it gets at the least.
    pub fn replications_min(sweep: &Sweep, scenario: &Scenario) -> u64 {
        let floor = if sweep.precision.is_some() { PRECISION_START } else { 1 };
        scenario.settings().run.replications.max(floor)
    }

    /// Without `may_simulate`, a replication that the journal lacks is an error.
    pub fn evaluate(
        sweep: &'a Sweep,
        index: usize,
        source: &Source,
        may_simulate: bool,
    ) -> Result<Self> {
        let mut point = Self::new(sweep, index);
        let Some(scenario) = point.scenario.clone() else { return Ok(point) };
        let mut wanted = Self::replications_min(sweep, &scenario) as usize;
        while point.records.len() < wanted {
            if !may_simulate && !source.has(&scenario, point.records.len()..wanted) {
                return Err(Error::new(format!(
                    "the parts lack a replication of {}; run the command of its shard again",
                    sweep.design.label(index)
                )));
            }
            source.extend(&mut point.records, &scenario, wanted)?;
            (point.means, point.ci95) = record::summarize(&point.records);
            point.bottleneck = Some(record::evidence(&point.records));
            if let Some(precision) = point.unmet_precision() {
                // The steps depend on the results alone, so any run of the sweep stops at the same count.
                wanted = (wanted + wanted.div_ceil(2)).min(precision.replications_max.into());
            }
        }
        let stall = point.records.iter().find_map(|record| record.stall.as_deref());
        point.message = stall.map(one_line).unwrap_or_default();
        point.warnings = scenario.warnings();
        point.doubt();

        let (records, means, ci95) = (&point.records, &point.means, &point.ci95);
        let basis = Basis { scenario: &scenario, records, means, ci95, runs: &source.runs };
        let Appraisal { limit, range } = source.appraise(basis, sweep.has_ranges)?;
        basis.doubt(&mut point.warnings);
        range.iter().for_each(|range| point.warnings.extend(range.warnings().entries()));
        Ok(Self {
            bottleneck: Some(limit.first),
            second_bottleneck: limit.second(),
            trials: limit.trials(),
            range,
            ..point
        })
    }

    fn unmet_precision(&self) -> Option<Precision> {
        let (mean, ci95) = self.estimate(Metric::Throughput);
        let unmet = |precision: &Precision| ci95 > mean * precision.percent / 100.0;
        self.sweep.precision.filter(|precision| self.status() == Status::Ok && unmet(precision))
    }

    fn doubt(&mut self) {
        if let Some(Precision { percent, .. }) = self.unmet_precision() {
            let text = format!(
                "{} replications did not reach a precision of {percent}%; \
                 raise --max-replications or run.duration",
                self.records.len()
            );
            self.warnings.add(WarningCode::PrecisionMissed, text);
        }
    }
}

impl Subject for Point<'_> {
    fn value(&self, key: &Key) -> &Value {
        match self.sweep.design.values(self.index).find(|(varied, _)| varied.name == key.name) {
            Some((_, value)) => value,
            None => self.scenario.as_ref().unwrap_or(&self.sweep.base).value(key),
        }
    }

    fn estimate(&self, metric: Metric) -> (f64, f64) {
        (self.means[metric], self.ci95[metric])
    }

    fn verdict(&self) -> Bottleneck {
        self.bottleneck.unwrap_or(Bottleneck::Stall)
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
