//! Whether received data is still in the last-level cache when the application copies it.
//!
//! A DMA write to a line that is in the cache updates it in place. Any other write allocates in the
//! few ways that DDIO may use, and evicts data that arrived earlier. So data is lost when the
//! buffers in circulation outgrow the cache *and* it waits while much more arrives. Both parts
//! assume random replacement. Pages fall on the cache's sets at random, so some sets overflow well
//! before the cache is full. Other work's traffic takes its share of the cache, and evicts too.

use std::sync::LazyLock;

use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// The time over which the arrival rate is averaged.
const RATE_WINDOW: Time = Time::from_millis(1);
/// Lines in a set. The Xeons from Skylake to Sapphire Rapids have 11 to 15.
const WAYS: f64 = 12.0;
/// Beyond this many times the cache, every set overflows and their differences no longer matter.
const UNEVEN_LOAD_MAX: f64 = 8.0;

#[derive(Clone, Debug)]
pub struct Cache {
    /// The bytes that receive buffers can hold against other work.
    size: f64,
    ddio_size: Bytes,
    /// The chance that other work evicts a given line in a picosecond.
    other_eviction_rate: f64,
    /// What has been copied since the last update, which stands for what has arrived.
    copied: Bytes,
    /// The part of that which came from memory.
    missed: f64,
    /// Bytes of DMA in a picosecond, lately.
    dma_rate: f64,
    /// The chance that a given line is evicted in a picosecond.
    eviction_rate: f64,
    /// Where nothing writes the payload, the share of pages that have left the cache since their last turn.
    lap_miss: Option<f64>,
}

/// The shares of the payload that are written to memory, and read from there.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    pub written: f64,
    pub read: f64,
}

impl Cache {
    /// That of a node with so many NICs.
    pub fn new(Settings { host, link, nic, .. }: &Settings, nics: usize) -> Self {
        let rate = link.rate.0 * nics as f64;
        let (size, other) = (host.llc_size.0 as f64, host.other_memory_traffic.unwrap_or_default());
        Self {
            size: size * rate / (rate + other.0),
            ddio_size: host.ddio_size,
            other_eviction_rate: other.0 / 8e12 / size,
            copied: Bytes::ZERO,
            missed: 0.0,
            dma_rate: 0.0,
            eviction_rate: 0.0,
            lap_miss: (!nic.writes_payload).then_some(0.0),
        }
    }

    /// Takes in what has arrived in the `elapsed` time, into buffers that add up to `working_set`.
    pub fn update(&mut self, working_set: Bytes, elapsed: Time) -> Spill {
        let (elapsed, copied) = (elapsed.0 as f64, std::mem::take(&mut self.copied).0 as f64);
        let weight = (elapsed / RATE_WINDOW.0 as f64).min(1.0);
        self.dma_rate += weight * (copied / elapsed - self.dma_rate);
        let allocating = scattered_miss(working_set.0 as f64 / self.size);
        self.lap_miss = self.lap_miss.and(Some(allocating));
        self.eviction_rate =
            allocating * self.dma_rate / self.ddio_size.0.max(1) as f64 + self.other_eviction_rate;
        Spill { written: allocating, read: std::mem::take(&mut self.missed) / copied.max(1.0) }
    }

    /// The share of `bytes` that is not in the cache when they are copied. They have an `age` there,
    /// unless DMA could not put them in the reader's cache.
    pub fn miss(&mut self, bytes: Bytes, age: Option<Time>) -> f64 {
        let share = match (age, self.lap_miss) {
            (None, _) => 1.0,
            (_, Some(share)) => share,
            _ if self.eviction_rate == 0.0 => 0.0,
            (Some(age), None) => 1.0 - libm::exp(-self.eviction_rate * age.0 as f64),
        };
        self.copied += bytes;
        self.missed += share * bytes.0 as f64;
        share
    }
}

/// The miss rate of a loop over `load` times the cache, in which a line shares its set with a
/// Poisson number of others.
fn scattered_miss(load: f64) -> f64 {
    static BY_OTHERS: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let lines_max = (2.0 * UNEVEN_LOAD_MAX * WAYS) as u32;
        (1..=lines_max).map(|lines| reuse_miss(f64::from(lines) / WAYS)).collect()
    });
    if load > UNEVEN_LOAD_MAX {
        return reuse_miss(load);
    }
    let mean = load * WAYS;
    let (mut chance, mut sum) = (libm::exp(-mean), 0.0);
    for (miss, next) in BY_OTHERS.iter().zip(1..) {
        // Past the mean the terms only shrink, so once one is lost in rounding, all the rest are.
        if f64::from(next) > mean && sum + chance == sum {
            break;
        }
        sum += chance * miss;
        chance *= mean / f64::from(next);
    }
    sum
}

/// The miss rate `m` of a loop over `load` times the cache: the root of `m = 1 - exp(-m * load)`.
fn reuse_miss(load: f64) -> f64 {
    if load <= 1.0 {
        return 0.0;
    }
    (0..12).fold(1.0, |miss, _| {
        let hit = libm::exp(-miss * load);
        miss - (miss - 1.0 + hit) / (1.0 - load * hit)
    })
}

#[cfg(test)]
mod tests {
    use super::{UNEVEN_LOAD_MAX, reuse_miss, scattered_miss};

    #[test]
    fn misses_start_where_the_working_set_outgrows_the_cache() {
        assert_eq!(reuse_miss(0.9), 0.0);
        assert!(reuse_miss(1.0001) < 0.01);
        assert!((reuse_miss(2.0) - 0.7968).abs() < 1e-4);
        assert!(reuse_miss(50.0) > 0.999);
    }

    #[test]
    fn crowded_sets_miss_before_the_cache_is_full() {
        assert_eq!(scattered_miss(0.0), 0.0);
        assert!(scattered_miss(0.2) < 1e-4);
        assert!((0.05..0.1).contains(&scattered_miss(0.8)));
        assert!((scattered_miss(UNEVEN_LOAD_MAX) - reuse_miss(UNEVEN_LOAD_MAX)).abs() < 1e-3);
        let misses: Vec<f64> =
            (0..100).map(|step| scattered_miss(f64::from(step) / 10.0)).collect();
        assert!(misses.is_sorted());
    }
}
