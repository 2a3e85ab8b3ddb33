//! The distribution of the time from the wire to the application.

use hdrhistogram::Histogram;

use crate::units::Time;

const NANO: u64 = Time::from_nanos(1).0;

#[derive(Clone, Debug)]
pub struct Latency {
    /// Segments by nanoseconds, to two digits.
    histogram: Histogram<u64>,
    pub max: Time,
}

impl Latency {
    pub fn new() -> Self {
        Self {
            histogram: Histogram::new(2).expect("two digits are a valid precision"),
            max: Time::ZERO,
        }
    }

    /// Records `segments` that took about `typical`, the slowest of them `longest`.
    #[inline]
    pub fn record(&mut self, typical: Time, segments: u64, longest: Time) {
        // The histogram grows as needed, and no time in nanoseconds is beyond it.
        let _ = self.histogram.record_n(typical.0 / NANO, segments);
        self.max = self.max.max(longest);
    }

    pub fn quantile(&self, quantile: f64) -> Time {
        Time::from_nanos(self.histogram.value_at_quantile(quantile)).min(self.max)
    }
}
