//! What is run on the machine, and what is counted there. Times are in seconds.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Where the receiver's NAPI thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// NAPI shares the reader's core.
    Same,
    /// NAPI has a core of its own or, on a machine with two, shares the sender's.
    Separate,
}

/// One short run of real traffic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub layout: Layout,
    pub mtu: u32,
    pub gro_max_size: u32,
    pub flows: u32,
    pub read_size: u32,
    /// What the sender writes at a time, which with responses is a request.
    pub write_size: u32,
    /// 0 for a stream.
    pub response_size: u32,
    /// Writes a second, at random times. With 0, as many as are taken.
    pub rate: u32,
    /// Whether the reader goes on with a socket while its reads come back full.
    pub drains: bool,
    /// Whether the sender uses CUBIC, whatever the host's own congestion control is.
    pub is_cubic: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub warmup: Duration,
    pub measured: Duration,
}

macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// What one end did.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Counts {
            $($(#[$doc])* pub $field: f64,)*
        }

        impl Counts {
            pub fn all(&self) -> impl Iterator<Item = f64> {
                [$(self.$field),*].into_iter()
            }

            /// Applies `combine` to each field of the two.
            pub fn zip(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
                Self { $($field: combine(self.$field, other.$field),)* }
            }
        }
    };
}

counts! {
    seconds,
    /// CPU seconds of the application's thread and of the NAPI thread.
    app_time,
    napi_time,
    /// Times that each got the CPU.
    app_switches,
    napi_switches,
    bytes_read,
    reads,
    /// Calls of `epoll_wait`, and the sockets that they returned.
    waits,
    events,
    writes,
    packets_in,
    packets_out,
    /// Those that found the other end's ring full.
    packets_dropped,
    /// What IP received, after GRO.
    skbs,
    retransmits,
    /// Runs of the softirq in which TCP's pacing timers fire, on the application's core.
    timers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub receiver: Counts,
    pub sender: Counts,
    /// From when a request was due to the end of its response.
    pub p50: f64,
    pub p99: f64,
}

impl Counts {
    pub fn cpu_time(&self) -> f64 {
        self.app_time + self.napi_time
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Run {
    pub trial: Trial,
    /// Whether it is kept out of the fit, to check it.
    pub is_check: bool,
    /// A cache line's round trip before and after. A hypervisor may move the cores at any time.
    pub round_trips: [f64; 2],
    pub sample: Sample,
}

/// What it takes to wake a thread that sleeps on a pipe, on an idle core.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Wakeup {
    /// From the write to the end of the read.
    pub delay: f64,
    /// The CPU time of the write, and that of the sleeper's whole turn.
    pub waker: f64,
    pub sleeper: f64,
}

/// How long the sleeper's core has been idle before each kind of wake-up, in microseconds.
pub const IDLE_MICROS: [u64; 5] = [30, 100, 300, 1000, 3000];

/// Small loops that time one thing each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Probes {
    pub cycle: f64,
    pub round_trip: f64,
    /// A byte copied from the last-level cache, and one from memory.
    pub hot_copy: f64,
    pub cold_copy: f64,
    pub system_call: f64,
    /// One thread waking another on its own core, and going to sleep.
    pub handover: f64,
    /// The scheduler's tick on a busy core.
    pub tick: f64,
    pub wakeups: [Wakeup; IDLE_MICROS.len()],
}

/// A key's value, as the machine states it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub key: String,
    pub value: String,
    pub origin: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    /// The processor and the kernel's release.
    pub machine: String,
    /// Whether NAPI had a core of its own in the `separate` layout.
    pub has_third_core: bool,
    pub facts: Vec<Fact>,
    pub probes: Vec<Probes>,
    pub runs: Vec<Run>,
}
