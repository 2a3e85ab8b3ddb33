//! One point: its replications, taken from the journal or simulated, and summed up.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Sweep;
use super::journal::{Id, Identity, Journal, Record};
use crate::error::{Error, Result};
use crate::model::{self, Bottleneck, Metric, Metrics, Probe};
use crate::scenario::{Key, Scenario, Value};
use crate::study::expr::Subject;
use crate::study::prediction;
use crate::warning::{WarningCode, Warnings};

/// Two values can lie close together by chance too easily to stop at.
const PRECISION_START: u64 = 3;
/// With more points than this for each thread, a point's replications are not run side by side.
const FEW_POINTS: usize = 32;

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
    scenario: Option<Scenario>,
    /// `None` until it has been simulated.
    pub bottleneck: Option<Bottleneck>,
    pub means: Metrics,
    pub ci95: Metrics,
    pub replications: u64,
    /// Why it stalled or is invalid.
    pub message: String,
    pub warnings: Warnings,
}

/// Where replications come from.
pub struct Source<'a> {
    pub journal: &'a Journal,
    /// Whether one that the journal lacks is simulated, or is an error.
    pub simulate: bool,
    pub simulated: AtomicUsize,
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
            means: Metrics::default(),
            ci95: Metrics::default(),
            replications: 0,
            message,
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

    pub fn evaluate(sweep: &'a Sweep, index: usize, source: &Source) -> Result<Self> {
        let mut point = Self::new(sweep, index);
        let Some(scenario) = point.scenario.take() else { return Ok(point) };
        let identity = Identity::new(&scenario);
        let mut records: Vec<Record> = Vec::new();
        let mut wanted = Self::replications_min(sweep, &scenario);
        // A thread that waits for a replication starts another point on the same stack, so that
        // nesting is kept to the sweeps that need it to fill the cores.
        let few = sweep.points().len() <= FEW_POINTS * rayon::current_num_threads();
        while point.replications < wanted {
            let more: Result<Vec<Record>> = (point.replications as usize..wanted as usize)
                .into_par_iter()
                .with_min_len(if few { 1 } else { wanted as usize })
                .map(|replication| replication as u64)
                .map(|replication| {
                    point.fetch(source, &scenario, identity.of(replication), replication)
                })
                .collect();
            records.extend(more?);
            point.sum_up(&records);
            if let Some(precision) = point.unmet_precision() {
                // The steps depend on the results alone, so any run of the sweep stops at the same count.
                wanted = (wanted + wanted.div_ceil(2)).min(precision.replications_max.into());
            }
        }
        point.warnings = scenario.warnings();
        point.doubt(&records);
        point.scenario = Some(scenario);
        Ok(point)
    }

    fn fetch(
        &self,
        source: &Source,
        scenario: &Scenario,
        id: Id,
        replication: u64,
    ) -> Result<Record> {
        if let Some(record) = source.journal.get(id)? {
            return Ok(record);
        }
        if !source.simulate {
            return Err(Error::new(format!(
                "the parts lack a replication of {}; run the command of its shard again",
                self.sweep.design.label(self.index)
            )));
        }
        let outcome = model::run(scenario.settings(), replication, Probe::default());
        let (bottleneck, reason) = model::diagnose(scenario.settings(), &outcome);
        let record = Record {
            bottleneck,
            stall: (bottleneck == Bottleneck::Stall).then(|| one_line(&reason)),
            drift: prediction::drift(&outcome),
            metrics: outcome.metrics,
        };
        source.journal.put(id, &record)?;
        source.simulated.fetch_add(1, Ordering::Relaxed);
        Ok(record)
    }

    fn sum_up(&mut self, records: &[Record]) {
        let metrics: Vec<&Metrics> = records.iter().map(|record| &record.metrics).collect();
        let verdicts: Vec<Bottleneck> = records.iter().map(|record| record.bottleneck).collect();
        (self.means, self.ci95) = prediction::summarize(&metrics);
        self.bottleneck = Some(Bottleneck::overall(&verdicts));
        self.replications = records.len() as u64;
        self.message = records.iter().find_map(|record| record.stall.clone()).unwrap_or_default();
    }

    fn unmet_precision(&self) -> Option<Precision> {
        let (mean, ci95) = self.estimate(Metric::Throughput);
        let unmet = |precision: &Precision| ci95 > mean * precision.percent / 100.0;
        self.sweep.precision.filter(|precision| self.status() == Status::Ok && unmet(precision))
    }

    fn doubt(&mut self, records: &[Record]) {
        let drifts: Vec<f64> = records.iter().map(|record| record.drift).collect();
        let throughput = (self.status() == Status::Ok).then_some(self.means[Metric::Throughput]);
        prediction::doubt(&drifts, throughput, &mut self.warnings);
        if let Some(Precision { percent, .. }) = self.unmet_precision() {
            let text = format!(
                "{} replications did not reach a precision of {percent}%; \
                 raise --max-replications or run.duration",
                records.len()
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
