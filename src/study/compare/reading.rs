//! A figure with its noise, and the difference between two of them.

use crate::model::Metric;
use crate::study::prediction::Prediction;
use crate::study::stats;

/// Two means that differ by less than this share are equal but for rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub mean: f64,
    /// Over the replications. `None` for a single one, and for a measurement.
    pub stddev: Option<f64>,
    count: usize,
    /// `run.seed` and each replication's value, where they are known.
    series: Option<(u64, Vec<f64>)>,
}

/// One reading less another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    /// The half-width of its 95% interval, if the noise of both sides is known.
    pub ci95: Option<f64>,
    /// Whether the interval comes from the differences between runs with the same random streams.
    pub paired: bool,
    base: f64,
}

impl Reading {
    pub fn single(value: f64) -> Self {
        Self { mean: value, stddev: None, count: 1, series: None }
    }

    pub fn of(prediction: &Prediction, metric: Metric) -> Self {
        let values = prediction.outcomes.iter().map(|one| one.metrics[metric]).collect();
        Self::of_replications(values, Some(prediction.scenario().settings().run.seed))
    }

    /// `values` are in the order of their replications.
    pub fn of_replications(values: Vec<f64>, seed: Option<u64>) -> Self {
        Self {
            mean: stats::mean(&values),
            stddev: (values.len() > 1).then(|| stats::stddev(&values)),
            count: values.len(),
            series: seed.map(|seed| (seed, values)),
        }
    }

    /// From a result that kept only the interval over its `count` replications.
    pub fn of_interval(mean: f64, ci95: f64, count: u64) -> Self {
        let count = count.min(1 << 20) as usize;
        let stddev = (count > 1).then(|| ci95.abs() * (count as f64).sqrt() / stats::t95(count));
        Self { mean, stddev, count, series: None }
    }

    /// The half-width of the mean's 95% interval.
    pub fn ci95(&self) -> Option<f64> {
        Some(self.variance()?.sqrt() * stats::t95(self.count))
    }

    pub fn stddev_pct(&self) -> Option<f64> {
        percent(self.stddev?, self.mean)
    }

    /// The variance of the mean.
    fn variance(&self) -> Option<f64> {
        Some(self.stddev?.powi(2) / self.count as f64)
    }

    pub fn minus(&self, base: &Self) -> Difference {
        let paired = match (&self.series, &base.series) {
            (Some((seed, new)), Some((base_seed, old)))
                if seed == base_seed && new.len() == old.len() && new.len() > 1 =>
            {
                let each: Vec<f64> = new.iter().zip(old).map(|(new, old)| new - old).collect();
                Some(stats::ci95(&each))
            }
            _ => None,
        };
        Difference {
            mean: self.mean - base.mean,
            ci95: paired.or_else(|| self.welch(base)),
            paired: paired.is_some(),
            base: base.mean,
        }
    }

    /// Welch's interval, for samples that are not paired and may differ in their noise.
    fn welch(&self, other: &Self) -> Option<f64> {
        let (ours, theirs) = (self.variance()?, other.variance()?);
        let sum = ours + theirs;
        if sum == 0.0 {
            return Some(0.0);
        }
        let weight = |variance: f64, count: usize| (variance / sum).powi(2) / (count - 1) as f64;
        let freedom = 1.0 / (weight(ours, self.count) + weight(theirs, other.count));
        Some(stats::t95((freedom + ROUNDING).max(1.0) as usize + 1) * sum.sqrt())
    }
}

impl Difference {
    /// The same as a saving: positive if the figure fell.
    pub fn negated(self) -> Self {
        Self { mean: 0.0 - self.mean, ..self }
    }

    /// `None` if the base is 0.
    pub fn percent(&self) -> Option<f64> {
        if self.mean == 0.0 { Some(0.0) } else { percent(self.mean, self.base) }
    }

    pub fn ci95_pct(&self) -> Option<f64> {
        percent(self.ci95?, self.base)
    }

    /// Whether its interval leaves out zero. With no interval, any difference counts.
    pub fn is_significant(&self) -> bool {
        self.mean.abs() > self.ci95.unwrap_or(0.0).max(ROUNDING * self.base.abs())
    }

    /// Whether it is significant, and at least this percentage of the base.
    pub fn exceeds(&self, floor_pct: f64) -> bool {
        self.is_significant() && self.percent().is_none_or(|percent| percent.abs() >= floor_pct)
    }
}

fn percent(part: f64, whole: f64) -> Option<f64> {
    Some(100.0 * part / whole.abs()).filter(|percent| percent.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(values: [f64; 3], seed: u64) -> Reading {
        Reading::of_replications(values.to_vec(), Some(seed))
    }

    #[test]
    fn pairing_finds_a_shift_that_the_spread_hides() {
        let base = runs([90.0, 100.0, 110.0], 1);
        let paired = runs([92.0, 102.1, 111.9], 1).minus(&base);
        assert!(paired.paired && paired.exceeds(1.0) && !paired.exceeds(3.0));
        let unpaired = runs([92.0, 102.1, 111.9], 2).minus(&base);
        assert!(!unpaired.paired && !unpaired.is_significant());
    }

    #[test]
    fn welch_matches_the_textbook() {
        // Equal spreads of 10 in samples of three: t(4) = 2.776445 times sqrt(200 / 3).
        let difference = runs([0.0, 10.0, 20.0], 2).minus(&runs([90.0, 100.0, 110.0], 1));
        assert!((difference.ci95.unwrap() - 22.6696).abs() < 1e-3, "{difference:?}");
    }

    #[test]
    fn an_interval_gives_back_its_spread() {
        let whole = runs([90.0, 100.0, 110.0], 1);
        let summed = Reading::of_interval(whole.mean, whole.ci95().unwrap(), 3);
        assert!((summed.stddev.unwrap() - 10.0).abs() < 1e-9);
    }

    #[test]
    fn a_base_of_zero_has_no_percentage() {
        let difference = Reading::single(5.0).minus(&Reading::single(0.0));
        assert_eq!((difference.percent(), difference.ci95), (None, None));
        assert!(difference.exceeds(1.0));
    }
}
