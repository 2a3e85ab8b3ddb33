//! Sizes and times that are drawn from a distribution.

use crate::engine::Stream;
use crate::scenario::choices::Distribution;
use crate::units::{Bytes, Time};

/// No size is larger, so that sums of them cannot overflow.
const SIZE_MAX: Bytes = Bytes::gib(64);

#[derive(Clone, Debug)]
pub struct Draw {
    /// In bytes or picoseconds.
    mean: u64,
    shape: Distribution,
    sigma: f64,
}

impl Draw {
    pub fn new(mean: u64, shape: &Distribution, sigma: f64) -> Self {
        Self { mean, shape: shape.clone(), sigma }
    }

    #[inline]
    pub fn time(&self, random: &mut Stream) -> Time {
        let mean = Time(self.mean);
        match &self.shape {
            Distribution::Fixed => mean,
            Distribution::Exponential => random.exponential(mean),
            Distribution::Lognormal => random.lognormal(mean, self.sigma),
            Distribution::Histogram(histogram) => {
                let scale = self.mean as f64 / histogram.mean() as f64;
                super::sched::time_of(histogram.quantile(random.share()) * scale + 0.5)
            }
        }
    }

    #[inline]
    pub fn size(&self, random: &mut Stream) -> Bytes {
        Bytes(self.time(random).0).clamp(Bytes(1), SIZE_MAX)
    }
}
