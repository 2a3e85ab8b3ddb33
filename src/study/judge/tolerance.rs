//! Whether a metric is worse than before by more than its tolerance: yes, no, or not yet known.

use std::fmt;
use std::str::FromStr;

use super::figures::CONFIDENCE_AGAIN;
use crate::model::Metric;
use crate::study::lab::Estimate;
use crate::study::record::column;
use crate::study::{expr, stats};

/// A spreadsheet keeps 15 digits, and what it rounds away is no regression.
pub const ROUNDING: f64 = 1e-9;

/// What a baseline holds unless told otherwise: the percentage, and whether for streams and for servers.
const DEFAULTS: [(Metric, f64, [bool; 2]); 6] = [
    (Metric::Throughput, 2.0, [true, true]),
    (Metric::Requests, 2.0, [false, true]),
    (Metric::Delivered, 2.0, [true, true]),
    (Metric::LatencyP99, 25.0, [true, true]),
    (Metric::CpuPerGbps, 5.0, [true, false]),
    (Metric::CpuPerRequest, 5.0, [false, true]),
];

/// How much worse than the baseline a metric may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub metric: Metric,
    pub percent: f64,
}

/// What one `--tolerance` says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    /// For the rates. The other defaults are raised to it.
    General(f64),
    /// `None` lets the metric go.
    Of(Metric, Option<f64>),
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
    pub(super) fn new(metric: Metric, before: &Estimate, now: &Estimate) -> Self {
        let (old, new) = (column(&before.records, metric), column(&now.records, metric));
        let rises = Vec::from_iter(old.iter().zip(new).map(|(old, new)| new - old));
        let ci99 = stats::half_width(&rises, stats::t(CONFIDENCE_AGAIN, rises.len()));
        Self { pairs: rises.len(), before: stats::mean(&old), rise: stats::mean(&rises), ci99 }
    }
}

impl Tolerance {
    /// The defaults for a sweep that has `[streams, servers]`, as changed by what is `given`.
    pub fn all(has: [bool; 2], given: &[Allowance]) -> Vec<Self> {
        let general = given.iter().rev().find_map(|one| match one {
            Allowance::General(percent) => Some(*percent),
            Allowance::Of(..) => None,
        });
        let apply = DEFAULTS.iter().filter(|(.., kinds)| kinds[0] && has[0] || kinds[1] && has[1]);
        let mut all = Vec::from_iter(apply.map(|&(metric, own, _)| {
            let least = if metric.more_is_better() { 0.0 } else { own };
            Self { metric, percent: general.map_or(own, |general| general.max(least)) }
        }));
        for one in given {
            let Allowance::Of(metric, percent) = *one else { continue };
            let at = all.iter().position(|other| other.metric == metric).unwrap_or(all.len());
            all.splice(at..all.len().min(at + 1), percent.map(|percent| Self { metric, percent }));
        }
        all
    }

    /// How much worse a `rise` makes the metric.
    pub(super) fn loss(self, rise: f64) -> f64 {
        if self.metric.more_is_better() { -rise } else { rise }
    }

    /// How far the loss is beyond the tolerance.
    pub(super) fn excess(self, before: f64, rise: f64) -> f64 {
        self.loss(rise) - before.abs() * (self.percent / 100.0 + ROUNDING)
    }

    /// `None` if the `noise` of the rise reaches to both sides of the tolerance.
    pub(super) fn is_exceeded(self, before: f64, rise: f64, noise: f64) -> Option<bool> {
        let excess = self.excess(before, rise);
        (excess > noise || excess <= -noise).then_some(excess > noise)
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, percent)) = text.split_once('=') else {
            return expr::percentage(text).map(Self::General);
        };
        let is_held = !percent.trim().eq_ignore_ascii_case("none");
        Ok(Self::Of(
            expr::find_metric(name)?,
            is_held.then(|| expr::percentage(percent)).transpose()?,
        ))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::General(percent) => write!(f, "{percent}%"),
            Self::Of(metric, Some(percent)) => write!(f, "{}={percent}%", metric.name()),
            Self::Of(metric, None) => write!(f, "{}=none", metric.name()),
        }
    }
}
