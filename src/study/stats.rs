//! Means and Student's t intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// 0 for no values.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let middle = sorted.len().saturating_sub(1) / 2..=sorted.len() / 2;
    sorted.get(middle).map_or(0.0, mean)
}

/// The least value that `share` of them do not exceed; 0 for no values.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (share * sorted.len() as f64).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0.0)
}

/// The sample standard deviation; 0 for fewer than two values.
pub fn stddev(values: &[f64]) -> f64 {
    if values.windows(2).all(|pair| pair[0] == pair[1]) {
        return 0.0;
    }
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (values.len() - 1) as f64).sqrt()
}

pub fn t95(count: usize) -> f64 {
    t(0.95, count)
}

/// The t value of a two-sided interval for the mean of `count` values; 0 for fewer than two.
pub fn t(confidence: f64, count: usize) -> f64 {
    let curve = StudentsT::new(0.0, 1.0, count as f64 - 1.0);
    let exact = curve.map_or(0.0, |t| t.inverse_cdf(0.5 + confidence / 2.0));
    // Rounded, because the last digits depend on the platform's maths library.
    (exact * 1e6).round() / 1e6
}

/// The half-width of the 95% interval of the mean, given `t95` for that many values.
pub fn half_width(values: &[f64], t95: f64) -> f64 {
    t95 * stddev(values) / (values.len().max(1) as f64).sqrt()
}

/// The half-width of the 95% interval of the mean.
pub fn ci95(values: &[f64]) -> f64 {
    half_width(values, t95(values.len()))
}

/// Rounded to three significant digits.
pub fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
