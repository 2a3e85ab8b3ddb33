//! How far any set of rows is from what was measured. All figures are in percent.

use super::Row;
use crate::study::stats::{mean, median};

/// Two measurements that are nearer than this show no direction.
const MEASURED_CHANGE: f64 = 1.05;
/// Two predictions that are nearer than this show none.
const PREDICTED_CHANGE: f64 = 1.01;

/// Absolute errors, with no mean or median where there are none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    pub count: usize,
    pub mean: Option<f64>,
    pub median: Option<f64>,
}

impl Errors {
    pub fn of(percents: impl Iterator<Item = f64>) -> Self {
        let sizes: Vec<f64> = percents.map(f64::abs).collect();
        let [mean, median] = [mean, median].map(|of| (!sizes.is_empty()).then(|| of(&sizes)));
        Self { count: sizes.len(), mean, median }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    pub as_is: Errors,
    /// The rows that have a target, and those that meet it.
    pub targets: usize,
    pub met: usize,
    /// The mean error with each series scaled so that its first point is right, on the other points.
    pub anchored: Option<f64>,
    /// The same for the guess that every point equals the first.
    pub nothing_changes: Option<f64>,
    /// The pairs of points in a series that differ.
    pub pairs: usize,
    /// The share of those whose predictions differ the same way.
    pub direction: Option<f64>,
    /// The share of measurements within their range.
    pub held: Option<f64>,
    /// Half of the ranges, as a mean share of the prediction.
    pub half_width: Option<f64>,
}

fn mean_pct(shares: impl Iterator<Item = f64>) -> Option<f64> {
    Errors::of(shares.map(|share| 100.0 * share)).mean
}

impl Score {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let rows: Vec<&Row> = rows.into_iter().filter(|row| row.error_pct().is_some()).collect();
        let series = rows.chunk_by(|a, b| (&a.study, &a.series) == (&b.study, &b.series));
        let (mut anchored, mut unchanged, mut directions) = (Vec::new(), Vec::new(), Vec::new());
        for series in series {
            let pairs = Vec::from_iter(series.iter().filter_map(|row| row.pair()));
            let (first, first_predicted) = pairs[0];
            for (measured, predicted) in &pairs[1..] {
                anchored.push(first * predicted / first_predicted / measured - 1.0);
                unchanged.push(first / measured - 1.0);
            }
            for low in &pairs {
                let higher = pairs.iter().filter(|high| high.0 > MEASURED_CHANGE * low.0);
                directions.extend(higher.map(|high| high.1 >= PREDICTED_CHANGE * low.1));
            }
        }
        let ranges = || rows.iter().filter_map(|row| row.pair().zip(row.range));
        let held = ranges().map(|((measured, _), (low, high))| (low..=high).contains(&measured));
        let halves = ranges().map(|((_, predicted), (low, high))| (high - low) / 2.0 / predicted);
        let matches = || rows.iter().filter_map(|row| row.matches());
        Self {
            as_is: Errors::of(rows.iter().filter_map(|row| row.error_pct())),
            targets: matches().count(),
            met: matches().filter(|met| *met).count(),
            anchored: mean_pct(anchored.into_iter()),
            nothing_changes: mean_pct(unchanged.into_iter()),
            pairs: directions.len(),
            direction: mean_pct(directions.into_iter().map(f64::from)),
            held: mean_pct(held.map(f64::from)),
            half_width: mean_pct(halves),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Row, Score};

    #[test]
    fn the_scores_are_as_worked_out_on_paper() {
        let row = |(series, measured, predicted): (&str, f64, f64)| Row {
            series: series.into(),
            measured: Some(measured),
            predicted: Some(predicted),
            range: Some((0.9 * predicted, 1.3 * predicted)),
            ..Row::default()
        };
        let a = [("a", 100.0, 50.0), ("a", 200.0, 100.0), ("a", 50.0, 49.9)].map(row);
        let b = [("b", 100.0, 100.0), ("b", 104.0, 52.0)].map(row);
        let (all, a, b) = (Score::of(a.iter().chain(&b)), Score::of(&a), Score::of(&b));
        let near = |value: Option<f64>, expected: f64| (value.unwrap() - expected).abs() < 0.01;
        assert!(near(a.as_is.mean, 33.4) && near(a.anchored, 49.8), "{a:?}");
        assert!(near(a.nothing_changes, 75.0), "{a:?}");
        assert!(near(a.held, 33.33) && near(a.half_width, 20.0), "{a:?}");
        assert!(near(b.anchored, 50.0) && near(all.as_is.mean, 30.04), "{b:?} {all:?}");
        // The points of `b` are too near to count, and a predicted fall of 0.2% is no fall.
        assert!(all.pairs == 3 && near(all.direction, 66.67), "{all:?}");
    }
}
