//! How far a set of predictions is from what was published.

use super::Point;
use crate::model::Metric;
use crate::study::stats::mean;

/// Two measurements that are nearer than this show no direction.
const MEASURED_CHANGE: f64 = 1.05;
/// Two predictions that are nearer than this show none.
const PREDICTED_CHANGE: f64 = 1.01;

/// What counts as a throughput.
const RATES: [Metric; 2] = [Metric::Throughput, Metric::Requests];

/// Mean absolute errors in percent, and `None` where there is no point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    pub points: usize,
    pub as_is: Option<f64>,
    /// With each series scaled so that its first point is right, on the other points.
    pub anchored: Option<f64>,
    /// The same for the guess that every point equals the first.
    pub nothing_changes: Option<f64>,
    pub ranges: Coverage,
}

/// How the ranges fare, in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coverage {
    pub held: Option<f64>,
    /// The mean, as a share of the estimate.
    pub half_width: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub all: Errors,
    pub throughput: Errors,
    pub cpu: Errors,
    /// The pairs of points in a series that differ.
    pub pairs: usize,
    /// The share of those whose predictions differ the same way.
    pub direction_pct: Option<f64>,
}

fn series<'a>(points: &'a [&Point]) -> impl Iterator<Item = &'a [&'a Point]> {
    points.chunk_by(|a, b| a.published.shares_series(&b.published))
}

fn mean_pct(shares: impl Iterator<Item = f64>) -> Option<f64> {
    let shares: Vec<f64> = shares.map(f64::abs).collect();
    (!shares.is_empty()).then(|| 100.0 * mean(&shares))
}

impl Errors {
    fn of(points: &[&Point], metrics: &[Metric]) -> Self {
        let counts =
            |point: &&Point| point.published.metric().is_ok_and(|own| metrics.contains(&own));
        let points: Vec<&Point> = points.iter().copied().filter(counts).collect();
        let anchored = |change: fn(&Point, &Point) -> f64| {
            mean_pct(series(&points).flat_map(|series| {
                series[1..].iter().map(move |point| {
                    series[0].published.value * change(series[0], point) / point.published.value
                        - 1.0
                })
            }))
        };
        let ranges = || points.iter().filter_map(|point| Some((point, point.range?)));
        let held =
            ranges().map(|(point, (low, high))| (low..=high).contains(&point.published.value));
        let halves = ranges().map(|(point, (low, high))| (high - low) / 2.0 / point.predicted);
        Self {
            ranges: Coverage { held: mean_pct(held.map(f64::from)), half_width: mean_pct(halves) },
            points: points.len(),
            as_is: mean_pct(points.iter().map(|point| point.error_pct() / 100.0)),
            anchored: anchored(|first, point| point.predicted / first.predicted),
            nothing_changes: anchored(|_, _| 1.0),
        }
    }
}

impl Score {
    pub fn of<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let points: Vec<&Point> = points.into_iter().collect();
        let mut verdicts = Vec::new();
        for series in series(&points) {
            for low in series {
                let higher =
                    |high: &&&Point| high.published.value > MEASURED_CHANGE * low.published.value;
                let is_right = |high: &&Point| high.predicted >= PREDICTED_CHANGE * low.predicted;
                verdicts.extend(series.iter().filter(higher).map(is_right));
            }
        }
        Self {
            all: Errors::of(&points, Metric::ALL),
            throughput: Errors::of(&points, &RATES),
            cpu: Errors::of(&points, &[Metric::CpuTotal, Metric::CpuApp]),
            pairs: verdicts.len(),
            direction_pct: mean_pct(verdicts.into_iter().map(f64::from)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Point, Score};
    use crate::model::Bottleneck;
    use crate::study::corpus::Published;

    #[test]
    fn the_scores_are_as_worked_out_on_paper() {
        let point = |(series, metric, value, predicted): (&str, &str, f64, f64)| Point {
            published: Published {
                series: series.into(),
                metric: metric.into(),
                value,
                ..Published::default()
            },
            predicted,
            bottleneck: Bottleneck::Link,
            range: Some((0.9 * predicted, 1.3 * predicted)),
        };
        let points = [
            ("a", "throughput_gbps", 100.0, 50.0),
            ("a", "throughput_gbps", 200.0, 100.0),
            ("a", "throughput_gbps", 50.0, 49.9),
            ("b", "cpu_percent", 100.0, 100.0),
            ("b", "cpu_percent", 104.0, 52.0),
        ];
        let score = Score::of(&points.map(point));
        let near = |value: Option<f64>, expected: f64| (value.unwrap() - expected).abs() < 0.01;
        assert!(near(score.throughput.as_is, 33.4), "{score:?}");
        assert!(near(score.throughput.anchored, 49.8), "{score:?}");
        assert!(near(score.throughput.nothing_changes, 75.0), "{score:?}");
        assert!(near(score.cpu.anchored, 50.0) && near(score.all.as_is, 30.04), "{score:?}");
        let ranges = score.throughput.ranges;
        assert!(near(ranges.held, 33.33) && near(ranges.half_width, 20.0), "{score:?}");
        // The CPUs are too near to count, and a predicted fall of 0.2% is no fall.
        assert!(score.pairs == 3 && near(score.direction_pct, 66.67), "{score:?}");
    }
}
