//! One point: its replications, taken from the journal or simulated, and summed up.

use serde::{Deserialize, Serialize};

use super::Sweep;
use super::source::{Appraisal, Source};
use crate::error::{Error, Result};
use crate::model::{Bottleneck, Metric};
use crate::scenario::{Key, Scenario, Value};
use crate::study::bottleneck::Limit;
use crate::study::expr::Subject;
use crate::study::judge::{self, Envelope, Figures};
use crate::study::lab::{Estimate, Until};
use crate::study::record::Status;
use crate::study::uncertainty::Range;
use crate::warning::{WarningCode, Warnings};

/// Replicate until throughput's interval is this narrow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precision {
    /// The half-width, in percent of the mean.
    pub percent: f64,
    pub replications_max: u16,
}

impl Precision {
    fn until(self) -> Until {
        Until::at_most(self.replications_max.into())
    }

    /// A point that stalls has no throughput to be precise about.
    fn is_reached(self, estimate: &Estimate) -> bool {
        let (mean, ci95) = estimate.of(Metric::Throughput);
        ci95 <= mean * self.percent / 100.0 || estimate.trouble().is_some_and(|it| !it.0.ran())
    }
}

pub struct Point<'a> {
    pub index: usize,
    sweep: &'a Sweep,
    /// `None` if the point is invalid.
    pub scenario: Option<Scenario>,
    pub status: Status,
    /// Why its status is not `Ok`.
    pub message: String,
    /// `None` until it has results.
    pub figures: Option<Figures>,
    pub range: Option<Range>,
    pub envelope: Option<Envelope>,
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
            status: Status::Invalid,
            message,
            figures: None,
            range: None,
            envelope: None,
            warnings: Warnings::default(),
        }
    }

    /// How many replications it gets at the least.
    pub fn replications_min(sweep: &Sweep, scenario: &Scenario) -> u64 {
        let floor = sweep.precision.map_or(1, |precision| precision.until().least as u64);
        scenario.settings().run.replications.max(floor)
    }

    /// The point with its results, and their replications unless it is invalid.
    ///
    /// If `is_stored`, it is an error that the journal lacks them.
    pub fn evaluate(
        sweep: &'a Sweep,
        index: usize,
        source: &Source,
        is_stored: bool,
    ) -> Result<(Self, Option<Estimate>)> {
        let point = Self::new(sweep, index);
        let Some(scenario) = &point.scenario else { return Ok((point, None)) };
        let least = Self::replications_min(sweep, scenario);
        if is_stored && !source.has(scenario, least) {
            return Err(Error::new(format!(
                "the parts lack a replication of {}; run the command of its shard again",
                sweep.design.label(index)
            )));
        }
        let (mut estimate, mut warnings) =
            (source.lab.first(scenario, least as usize), scenario.warnings());
        if let Some(precision @ Precision { percent, .. }) = sweep.precision {
            let is_reached = |[one]: [&Estimate; 1]| precision.is_reached(one).then_some(());
            if precision.until().decide([&mut estimate], is_reached).is_none() {
                let text = format!(
                    "{} replications did not reach a precision of {percent}%; \
                     raise --max-replications or run.duration",
                    estimate.count()
                );
                warnings.add(WarningCode::PrecisionMissed, text);
            }
        }
        source.check()?;
        let Appraisal { limit, range, envelope } = source.appraise(&estimate, sweep.has_ranges)?;
        estimate.doubt(&mut warnings);
        range.iter().for_each(|range| warnings.extend(range.warnings().entries()));
        // A stall comes first, since it leaves no figure to show.
        let trouble =
            estimate.trouble().filter(|it| !it.0.ran()).or_else(|| judge::trouble(&estimate));
        let (status, message) = trouble.unwrap_or((Status::Ok, String::new()));
        let point = Self {
            status,
            message: one_line(&message),
            figures: Some(Figures::of(&estimate, &limit)),
            range,
            envelope: Some(envelope),
            warnings,
            ..point
        };
        Ok((point, Some(estimate)))
    }

    pub fn limit(&self) -> Option<&Limit> {
        self.figures.as_ref().map(|figures| &figures.limit)
    }

    pub fn replications(&self) -> usize {
        self.figures.as_ref().map_or(0, |figures| figures.replications)
    }
}

impl Subject for Point<'_> {
    fn value(&self, key: &Key) -> &Value {
        match self.sweep.design.values(self.index).find(|(varied, _)| varied.name == key.name) {
            Some((_, value)) => value,
            None => {
                self.scenario.as_ref().unwrap_or(&self.sweep.member_at(self.index).base).value(key)
            }
        }
    }

    fn estimate(&self, metric: Metric) -> (f64, f64) {
        self.figures.as_ref().map_or((0.0, 0.0), |figures| figures.estimate(metric))
    }

    fn is_limited_by(&self, bottleneck: Bottleneck) -> bool {
        self.figures.as_ref().is_some_and(|figures| figures.is_limited_by(bottleneck))
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
