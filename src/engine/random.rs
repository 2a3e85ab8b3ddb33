//! Random streams that depend only on the seed, the replication and their owner.

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

use crate::units::Time;

/// No draw is longer, so that adding one to the clock cannot overflow.
const DRAW_MAX: Time = Time::from_secs(10_000);

/// One actor's random numbers. The generator is named, because `StdRng` may change.
#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// A stream that differs for every `path`, such as seed, replication, role and index.
    pub fn new(path: &[u64]) -> Self {
        let mix = |state: u64, part: &u64| SplitMix64::seed_from_u64(state ^ part).random();
        Self(Xoshiro256PlusPlus::seed_from_u64(path.iter().fold(0, mix)))
    }

    /// Uniform in `0..count`, where `count` is at least 1.
    pub fn below(&mut self, count: u64) -> u64 {
        self.0.random_range(0..count)
    }

    /// Uniform from 0 to below 1.
    #[inline]
    pub fn share(&mut self) -> f64 {
        self.0.random()
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    #[inline]
    pub fn exponential(&mut self, mean: Time) -> Time {
        scale(mean, self.0.sample(Exp1))
    }

    /// Uses `libm`, because the platform's `exp` differs between CPUs.
    pub fn lognormal(&mut self, mean: Time, sigma: f64) -> Time {
        scale(mean, libm::exp(sigma * self.normal() - sigma * sigma / 2.0))
    }
}

#[inline]
fn scale(time: Time, factor: f64) -> Time {
    Time((time.0 as f64 * factor) as u64).min(DRAW_MAX)
}
