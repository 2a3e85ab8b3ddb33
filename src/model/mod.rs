//! The receive path, from the sender to the application.
//!
//! ```text
//! wire: sender -> link -> nic: ring -> host: NAPI, GRO -> socket -> host: application
//!          ^                    ^                            |               |
//!          +------- ACKs -------|----------------------------+               |
//!                               +-- pool: provider, cache, ring, lock <------+
//! ```
//!
//! A run is a pure function of its settings and replication: no I/O, wall clock or hash order.

mod bottleneck;
mod cache;
mod diagnosis;
mod geometry;
mod host;
mod latency;
mod measure;
mod meter;
mod metric;
mod monitor;
mod nic;
mod outcome;
mod pool;
mod profile;
mod socket;
#[cfg(test)]
mod tests;
mod topology;
mod wire;

pub use bottleneck::Bottleneck;
pub use diagnosis::diagnose;
pub use metric::{Metric, Metrics};
pub use outcome::*;
pub use profile::{SPIN_SYMBOL, USER_SYMBOL};

use crate::engine::Stream;
use crate::scenario::Settings;

/// Rises whenever a change to the model or the built-in costs moves results.
pub const MODEL_VERSION: u32 = 1;

/// Simulates one replication. The same arguments always give the same outcome.
pub fn run(settings: &Settings, replication: u64, probe: Probe) -> Outcome {
    monitor::watch(host::Host::new(settings, Seed { seed: settings.run.seed, replication }), probe)
}

/// Who owns a random stream. With one each, points of a sweep share their randomness.
#[derive(Clone, Copy, Debug)]
enum Role {
    Rss,
    Source,
    Jitter,
    App,
    GenPool,
}

#[derive(Clone, Copy, Debug)]
struct Seed {
    seed: u64,
    replication: u64,
}

impl Seed {
    fn stream(self, role: Role, index: usize) -> Stream {
        Stream::new(&[self.seed, self.replication, role as u64, index as u64])
    }
}
