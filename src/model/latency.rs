//! The distribution of a delay.

use hdrhistogram::Histogram;

use crate::units::Time;

const NANO: u64 = Time::from_nanos(1).0;

#[derive(Clone, Debug)]
pub struct Latency {
    /// Segments or requests by nanoseconds, to two digits.
    histogram: Histogram<u64>,
    max: Time,
    /// Those that end up to this time are left out.
    start: Time,
}

impl Latency {
    pub fn new(start: Time) -> Self {
        let histogram = Histogram::new(2).expect("two digits are a valid precision");
        Self { histogram, max: Time::ZERO, start }
    }

    /// Records `segments` that arrived at about `typical`, and none of them before `first`.
    #[inline]
    pub fn record(&mut self, segments: u64, typical: Time, first: Time, now: Time) {
        if now > self.start {
            // The histogram grows as needed, and no time in nanoseconds is beyond it.
            let _ = self.histogram.record_n((now - typical).0 / NANO, segments);
            self.max = self.max.max(now - first);
        }
    }

    pub fn joined(mut self, other: Self) -> Self {
        // The histogram grows as needed.
        let _ = self.histogram.add(other.histogram);
        Self { max: self.max.max(other.max), ..self }
    }

    pub fn max(&self) -> Time {
        self.max
    }

    pub fn quantile(&self, quantile: f64) -> Time {
        Time::from_nanos(self.histogram.value_at_quantile(quantile)).min(self.max)
    }
}
