//! Whether a metric is worse than before by more than its tolerance: yes, no, or not yet known.

use std::str::FromStr;

use crate::model::Metric;
use crate::study::record::Record;
use crate::study::{expr, stats};

/// A spreadsheet keeps 15 digits, and what it rounds away is no regression.
pub(super) const ROUNDING: f64 = 1e-9;
/// The pairs are looked at several times, so each look asks for more than 95%.
const CONFIDENCE: f64 = 0.99;

/// How a sweep is held against its baseline.
#[derive(Clone, Debug)]
pub struct Gate {
    pub tolerances: Vec<Tolerance>,
    pub pairs_max: usize,
    /// Whether an inconclusive point fails.
    pub is_strict: bool,
}

/// How much worse than the baseline a metric may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub metric: Metric,
    pub percent: f64,
}

/// The mean rise of a metric from each replication of the baseline to that with the same seed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paired {
    pub pairs: usize,
    pub before: f64,
    pub rise: f64,
    /// The half-width of the rise's 99% interval.
    pub ci99: f64,
}

impl Paired {
    pub(super) fn new(metric: Metric, before: &[Record], now: &[Record]) -> Self {
        let each =
            before.iter().zip(now).map(|(old, new)| (old.metrics[metric], new.metrics[metric]));
        let (before, rises): (Vec<f64>, Vec<f64>) = each.map(|(old, new)| (old, new - old)).unzip();
        let ci99 = stats::half_width(&rises, stats::t(CONFIDENCE, rises.len()));
        Self { pairs: rises.len(), before: stats::mean(&before), rise: stats::mean(&rises), ci99 }
    }
}

impl Tolerance {
    /// It applies unless another tolerance names throughput.
    pub(super) const DEFAULT: Self = Self { metric: Metric::Throughput, percent: 2.0 };

    /// How much worse a `rise` makes the metric.
    pub(super) fn loss(self, rise: f64) -> f64 {
        if self.metric.more_is_better() { -rise } else { rise }
    }

    /// `None` if the `noise` of the rise reaches to both sides of the tolerance.
    pub(super) fn is_exceeded(self, before: f64, rise: f64, noise: f64) -> Option<bool> {
        let excess = self.loss(rise) - before.abs() * (self.percent / 100.0 + ROUNDING);
        (excess > noise || excess <= -noise).then_some(excess > noise)
    }
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (metric, percent) = match text.split_once('=') {
            Some((name, percent)) => (expr::find_metric(name)?, percent),
            None => (Metric::Throughput, text),
        };
        Ok(Self { metric, percent: expr::percentage(percent)? })
    }
}
