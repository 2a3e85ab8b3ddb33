//! The receive path, from the sender to the application.
//!
//! Six owners hold the state. Each keeps its fields private, and is handed only those below it:
//!
//! ```text
//!                api: threads that read by copy, devmem or zcrx, and answer requests
//!                driver: NIC, refill, NAPI
//!                stack: GRO, sockets, deferred free
//! wire: senders, link              memory: pools, providers, ledger
//!                sched: clock, CPUs, steps, locks
//! ```
//!
//! A run is a pure function of its settings and replication: no I/O, wall clock or hash order.

mod api;
mod bottleneck;
mod buffers;
mod counters;
mod diagnosis;
mod drag;
mod draw;
mod driver;
mod geometry;
mod host;
mod ids;
mod jiffies;
mod latency;
mod memory;
mod metric;
mod observe;
mod outcome;
mod reuse;
mod sched;
mod stack;
#[cfg(test)]
mod tests;
mod topology;
mod wire;

pub use bottleneck::Bottleneck;
pub use diagnosis::{CORE_FULL, PROVIDER_NOTABLE, core_limit, diagnose, is_remainder};
pub use drag::Drag;
pub use metric::{Metric, Metrics};
pub use observe::{
    DELIVERED_MIN, SPIN_SYMBOL, StepCounts, Trap, USER_SYMBOL, Window, drift, has_settled,
};
pub use outcome::*;
pub use reuse::kin;
pub use sched::cycles_for_a_return;

use crate::engine::Stream;
use crate::scenario::Settings;
use crate::units::Time;

/// Rises whenever a change to the model or the built-in costs moves results.
pub const MODEL_VERSION: u32 = 14;

/// Simulates one replication. The same arguments always give the same outcome.
pub fn run(settings: &Settings, replication: u64, probe: Probe) -> Outcome {
    observe::watch(host::Host::new(settings, Seed { seed: settings.run.seed, replication }), probe)
}

/// A replication part of the way through its warm-up, from which runs with other costs can go on.
pub struct Warm<'a>(host::Host<'a>);

impl<'a> Warm<'a> {
    pub fn new(settings: &'a Settings, replication: u64, until: Time) -> Self {
        let mut host = host::Host::new(settings, Seed { seed: settings.run.seed, replication });
        host.run_until(until, None);
        Self(host)
    }

    /// The rest of the run. `None` if `settings` differ in more than their costs and their length.
    pub fn run(&self, settings: &Settings) -> Option<Outcome> {
        let own = Settings { costs: settings.costs.clone(), ..self.0.settings().clone() };
        (Window::first(settings).imposed_on(&own) == *settings)
            .then(|| observe::watch(self.0.with_costs_of(settings), Probe::default()))
    }
}

/// Who owns a random stream. With one each, points of a sweep share their randomness.
#[derive(Clone, Copy, Debug)]
enum Role {
    Rss,
    Source,
    Jitter,
    App,
    GenPool,
    Uptime,
    Loss,
    Service,
    Dim,
    Step,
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
