//! What one run returns.

use super::metric::Metrics;
use super::observe::{Trap, Window};
use super::reuse::Course;
use crate::scenario::costs::Op;
use crate::units::Time;

/// The result of one replication.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub metrics: Metrics,
    /// Who waits for what, if a flow stopped for good.
    pub stall: Option<String>,
    /// Why the traffic did not arrive, if it did not.
    pub overload: Option<String>,
    /// The slow state that a jolt left it in, if one did.
    pub trap: Option<Trap>,
    /// What was measured, after any extensions.
    pub window: Window,
    pub course: Course,
    /// Throughput in Gbit/s in each tenth of the measurement, to see whether it had settled.
    pub tenths: [f64; 10],
    /// Packets that the NIC dropped in the warm-up, from which TCP may not have recovered.
    pub warmup_drops: u64,
    /// Those of them that followed a refill for which the pool had no page.
    pub warmup_drops_starved: u64,
    /// Those that the port dropped, which are not among them.
    pub warmup_drops_port: u64,
    /// The cores that have an interrupt or an application, by number.
    pub cores: Vec<CoreUse>,
    pub nics: Vec<NicUse>,
    pub queues: Vec<QueueUse>,
    pub flows: Vec<FlowUse>,
    /// Receiver cycles by context and symbol, summed over cores, in no particular order.
    pub profile: Vec<ProfileRow>,
    /// How often the receiver did each operation, indexed by `Op`.
    pub operations: Vec<OpRate>,
    /// Filled when `Probe::series` asks for it.
    pub series: Vec<Sample>,
    /// Filled when `Probe::trace` asks for it.
    pub trace: Trace,
}

/// What a CPU is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Context {
    Irq,
    Softirq,
    Ksoftirqd,
    NapiThread,
    App,
    /// The work of `host.other_work_pct` and `host.softirq_delay`, which no metric counts as the receiver's.
    Other,
}

impl Context {
    pub const ALL: [Self; 6] =
        [Self::Irq, Self::Softirq, Self::Ksoftirqd, Self::NapiThread, Self::App, Self::Other];

    pub fn name(self) -> &'static str {
        ["irq", "softirq", "ksoftirqd", "napi", "app", "other"][self as usize]
    }
}

/// How one core spent its time, in percent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoreUse {
    pub core: u64,
    /// How many queues interrupt it.
    pub queues: usize,
    /// How many application threads it runs.
    pub apps: usize,
    /// Indexed by `Context`.
    pub busy_pct: [f64; Context::ALL.len()],
    /// Idle, but shown as iowait.
    pub iowait_pct: f64,
    /// The part of the application's time in busy polls that found nothing.
    pub busy_loop_pct: f64,
    /// Its load while a step's messages are under way.
    pub burst_pct: f64,
}

impl CoreUse {
    pub fn total_pct(&self) -> f64 {
        self.busy_pct.iter().sum()
    }

    /// The time that more work could not have.
    pub fn load_pct(&self) -> f64 {
        self.total_pct() - self.busy_loop_pct
    }
}

/// One NIC's share. Counts are per second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NicUse {
    pub node: u64,
    pub throughput_gbps: f64,
    pub link_busy_pct: f64,
    /// Wherever they were lost.
    pub drops: f64,
    pub retransmits: f64,
    pub memory_peak_bytes: f64,
    /// The cores of its interrupts and readers, and the load of the busiest in a burst.
    pub cores: usize,
    pub busiest_pct: f64,
}

/// One RX queue's share. Counts are per second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueUse {
    pub core: u64,
    pub flows: usize,
    pub throughput_gbps: f64,
    pub drops: f64,
    pub interrupts: f64,
}

/// One flow's share. Counts are per second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlowUse {
    pub queue: usize,
    pub core: u64,
    pub throughput_gbps: f64,
    pub retransmits: f64,
}

/// One line of a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct ProfileRow {
    pub context: Context,
    pub symbol: String,
    /// Of all receiver cycles.
    pub percent: f64,
    pub cycles_per_page: f64,
}

/// How often an operation ran for each 4096 B of payload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpRate {
    pub op: Op,
    pub all: f64,
    /// How often it paid its remote cost.
    pub remote: f64,
}

/// What to record beside the metrics. Recording never changes them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Probe {
    /// Keep about a thousand samples over the warm-up and the measurement.
    pub series: bool,
    /// Record every step and lock between these two instants, counted from the start of the warm-up.
    pub trace: Option<(Time, Time)>,
}

/// The state at one instant, with rates over the time since the sample before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// Counted from the start of the warm-up.
    pub time: Time,
    pub throughput_gbps: f64,
    /// Packets lost per second, wherever that was.
    pub drops: f64,
    /// In bytes, summed over flows.
    pub cwnd: f64,
    /// The advertised window in bytes, summed over flows.
    pub rwnd: f64,
    pub pages: PageCensus,
}

/// Where the payload memory is, in pages of 4 KiB, as the `pages.*` metrics count it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PageCensus {
    pub posted: f64,
    pub queued: f64,
    pub held: f64,
    pub idle: f64,
    /// A part of `held`.
    pub batched: f64,
}

/// Everything that happened in a short window.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub steps: Vec<StepSpan>,
    pub locks: Vec<LockSpan>,
    pub levels: Vec<PoolLevel>,
    /// Whether the window held more events than are kept, so that its end is missing.
    pub truncated: bool,
}

/// A stretch of work on one core, lock waits included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StepSpan {
    pub core: u64,
    pub context: Context,
    /// The kernel function that the work is under.
    pub label: &'static str,
    pub start: Time,
    pub end: Time,
}

/// Which of a queue's two page pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PoolKind {
    Header,
    Payload,
}

impl PoolKind {
    pub const ALL: [Self; 2] = [Self::Header, Self::Payload];
}

/// One acquisition of a producer lock. The CPU spins from `requested` to `granted`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LockSpan {
    pub queue: usize,
    pub pool: PoolKind,
    pub core: u64,
    pub requested: Time,
    pub granted: Time,
    pub released: Time,
    /// Whether another CPU held it last.
    pub handoff: bool,
}

/// A pool's idle pages after they changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoolLevel {
    pub time: Time,
    pub queue: usize,
    pub pool: PoolKind,
    pub cache: u64,
    pub ring: u64,
}
