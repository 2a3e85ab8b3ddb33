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

/// What a baseline holds unless told otherwise: the percentage, and whether for streams, servers and collectives.
const DEFAULTS: [(Metric, f64, [bool; 3]); 8] = [
    (Metric::Throughput, 2.0, [true, true, true]),
    (Metric::Requests, 2.0, [false, true, false]),
    (Metric::Delivered, 2.0, [true, true, true]),
    (Metric::LatencyP99, 25.0, [true, true, false]),
    (Metric::CpuPerGbps, 5.0, [true, false, true]),
    (Metric::CpuPerRequest, 5.0, [false, true, false]),
    (Metric::BurstRate, 2.0, [false, false, true]),
    (Metric::StepP99, 25.0, [false, false, true]),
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
    /// For the rates. The defaults for times are raised to match it.
    General(f64),
    /// `None` lets the metric go.
    Of(Metric, Option<f64>),
}

/// The mean rise of a metric from each replication of the baseline to that with the same seed.
///
/// For a time it is the geometric mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paired {
    pub pairs: usize,
    pub before: f64,
    pub rise: f64,
    /// The half-width of the rise's 99% interval.
    pub ci99: f64,
}

impl Paired {
    pub(super) fn new(
        Tolerance { metric, percent }: Tolerance,
        before: &Estimate,
        now: &Estimate,
    ) -> Self {
        let (old, new) = (column(&before.records, metric), column(&now.records, metric));
        let (pairs, before) = (old.len(), stats::mean(&old));
        let interval = |change: fn(f64, f64) -> f64| {
            let each = Vec::from_iter(old.iter().zip(&new).map(|(old, new)| change(*old, *new)));
            (stats::mean(&each), stats::half_width(&each, stats::t(CONFIDENCE_AGAIN, pairs)))
        };
        // A time can grow a hundredfold in one replication, which would drown the others in a sum.
        let is_time =
            metric.is_latency() || matches!(metric, Metric::CpuPerGbps | Metric::CpuPerRequest);
        if !is_time || old.iter().chain(&new).any(|value| *value <= 0.0) {
            let (rise, ci99) = interval(|old, new| new - old);
            return Self { pairs, before, rise, ci99 };
        }
        let (log, width) = interval(|old, new| libm::log(new / old));
        let toward_tolerance = width.copysign(libm::log1p(percent / 100.0) - log);
        let [rise, end] = [log, log + toward_tolerance].map(|log| before * libm::expm1(log));
        Self { pairs, before, rise, ci99: (end - rise).abs() }
    }
}

impl Tolerance {
    /// The defaults for a sweep that has `[streams, servers, collectives]`, as changed by what is `given`.
    pub fn all(has: [bool; 3], given: &[Allowance]) -> Vec<Self> {
        let general = given.iter().rev().find_map(|one| match one {
            Allowance::General(percent) => Some(*percent),
            Allowance::Of(..) => None,
        });
        let apply = DEFAULTS.iter().filter(|(.., kinds)| (0..3).any(|at| kinds[at] && has[at]));
        let mut all = Vec::from_iter(apply.filter_map(|&(metric, own, _)| {
            // A rate that falls by half takes twice the time, and one that may end has no limit.
            let as_time = |loss: f64| (100.0 * loss / (100.0 - loss).max(0.0)).round().max(own);
            let percent =
                general.map_or(own, |it| if metric.more_is_better() { it } else { as_time(it) });
            percent.is_finite().then_some(Self { metric, percent })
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

#[cfg(test)]
mod tests {
    use super::*;

    fn held([streams, servers]: [bool; 2], given: &str) -> Vec<Tolerance> {
        Tolerance::all(
            [streams, servers, false],
            &Vec::from_iter(given.split_whitespace().map(|one| one.parse().unwrap())),
        )
    }

    #[test]
    fn a_regression_is_beyond_both_the_tolerance_and_the_intervals() {
        let throughput = Tolerance { metric: Metric::Throughput, percent: 2.0 };
        assert_eq!(throughput.is_exceeded(100.0, -6.5, 5.0), None);
        assert_eq!(throughput.is_exceeded(100.0, 2.0, 5.0), None);
        assert_eq!(throughput.is_exceeded(100.0, -8.0, 5.0), Some(true));
        assert_eq!(throughput.is_exceeded(100.0, 3.0, 5.0), Some(false));
        assert_eq!(throughput.is_exceeded(100.0, -2.0, 0.0), Some(false));
        let latency = Tolerance { metric: Metric::LatencyP99, percent: 10.0 };
        assert_eq!(latency.is_exceeded(100.0, -50.0, 0.0), Some(false));
        assert_eq!(latency.is_exceeded(100.0, 50.0, 0.0), Some(true));
        assert!("0.05".parse::<Allowance>().unwrap_err().contains("2%"));
    }

    #[test]
    fn fewer_requests_are_a_loss_and_a_shorter_tail_is_none() {
        let loss = |metric| Tolerance { metric, percent: 1.0 }.loss(-1.0);
        let metrics = [Metric::Requests, Metric::ResponseThroughput, Metric::LatencyP99];
        assert_eq!(metrics.map(loss), [1.0, 1.0, -1.0]);
    }

    #[test]
    fn the_defaults_follow_the_traffic_and_yield_to_what_is_given() {
        let words = |has, given| {
            let word = |one: &Tolerance| format!("{}={}", one.metric.name(), one.percent);
            Vec::from_iter(held(has, given).iter().map(word)).join(" ")
        };
        assert_eq!(
            words([true, false], ""),
            "throughput_gbps=2 delivered_pct=2 latency.p99_us=25 cpu.per_gbps_pct=5"
        );
        assert_eq!(
            words([false, true], "10% delivered_pct=none requests_per_s=1% power_w=3%"),
            "throughput_gbps=10 requests_per_s=1 latency.p99_us=25 cpu.per_request_us=11 power_w=3"
        );
        assert_eq!(words([true, false], "100%"), "throughput_gbps=100 delivered_pct=100");
    }
}
