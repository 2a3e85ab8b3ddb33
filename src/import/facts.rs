//! What the files said, before any of it becomes a setting or a metric.
//!
//! The field names are those of `import --json`. What was not said is `None`, and is not printed.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::number::{ratio, tidy};

/// Everything read, in the order of the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Facts {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameters>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<Snapshot>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deltas: Vec<Delta>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub page_pools: Vec<PoolDump>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cpu_use: Vec<CpuTable>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<Profile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub perf_stat: Vec<PerfStat>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub syscalls: Vec<Thread>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lock_contention: Vec<Contention>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ftrace: Vec<Trace>,
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn append(&mut self, other: Self) {
        self.parameters.extend(other.parameters);
        self.counters.extend(other.counters);
        self.deltas.extend(other.deltas);
        self.page_pools.extend(other.page_pools);
        self.runs.extend(other.runs);
        self.cpu_use.extend(other.cpu_use);
        self.profiles.extend(other.profiles);
        self.perf_stat.extend(other.perf_stat);
        self.syscalls.extend(other.syscalls);
        self.lock_contention.extend(other.lock_contention);
        self.ftrace.extend(other.ftrace);
    }
}

/// A command that prints parameters or counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Command {
    Ring,
    Channels,
    /// The two print the same labels, and nothing has told them apart yet.
    RingOrChannels,
    Features,
    Coalesce,
    Driver,
    Speed,
    Statistics,
    IpLink,
    /// Files under `/sys`.
    Sysfs,
    Sysctl,
    KernelConfig,
    PoolStatistics,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ring => "ethtool -g",
            Self::Channels => "ethtool -l",
            Self::RingOrChannels => "ethtool -g or -l",
            Self::Features => "ethtool -k",
            Self::Coalesce => "ethtool -c",
            Self::Driver => "ethtool -i",
            Self::Speed => "ethtool",
            Self::Statistics => "ethtool -S",
            Self::IpLink => "ip link",
            Self::Sysfs => "sysfs",
            Self::Sysctl => "sysctl",
            Self::KernelConfig => "kernel config",
            Self::PoolStatistics => "page-pool-stats-get",
        }
    }
}

impl Serialize for Command {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The output of one command that shows configuration.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parameters {
    #[serde(skip)]
    pub file: String,
    pub command: Command,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interface: Option<String>,
    /// Null stands for `n/a`: the line was there and the driver had no answer.
    #[serde(serialize_with = "without_nulls")]
    pub values: Map<String, Value>,
}

fn without_nulls<S: Serializer>(map: &Map<String, Value>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(map.iter().filter(|(_, value)| !value.is_null()))
}

pub type Counts = BTreeMap<String, u64>;
/// Counts under names that are the same for every driver.
pub type Totals = BTreeMap<&'static str, u64>;

/// Whose counters these are. Only snapshots of one owner are subtracted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Owner {
    pub command: Command,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interface: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ifindex: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<u64>,
    /// The column of a table that sets runs side by side, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}

impl Owner {
    pub(super) fn new(command: Command, interface: Option<String>) -> Self {
        Self { command, interface, ifindex: None, pool: None, column: None }
    }
}

/// Cumulative counters at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Snapshot {
    #[serde(skip)]
    pub file: String,
    #[serde(flatten)]
    pub owner: Owner,
    /// The text was cut off inside it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// Under the driver's names.
    pub values: Counts,
    pub totals: Totals,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub queues: BTreeMap<u32, Totals>,
    /// The share of allocated pages that came back to the pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recycled_pct: Option<f64>,
    #[serde(skip)]
    pub when: When,
}

/// What the text around a snapshot says about its time, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct When {
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// A `sleep` since the previous snapshot, on the same command line.
    pub slept: Option<f64>,
}

/// The last snapshot of an owner less the first.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Delta {
    #[serde(skip)]
    pub file: String,
    #[serde(flatten)]
    pub owner: Owner,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_from: Option<&'static str>,
    pub values: Counts,
    pub totals: Totals,
    /// The totals over `seconds`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub per_second: BTreeMap<&'static str, f64>,
}

/// The output of one `page-pool-get`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PoolDump {
    #[serde(skip)]
    pub file: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// The NAPI instances that the listed pools serve.
    pub queues: usize,
    pub pools: Vec<Pool>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pool {
    pub id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ifindex: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub napi_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inflight: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inflight_bytes: Option<u64>,
    /// `devmem` or `zcrx`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<PoolRole>,
    /// The driver has let go of it, and it waits for its pages.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub detached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PoolRole {
    Payload,
    Header,
}

/// One run of a benchmark.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Run {
    #[serde(skip)]
    pub file: String,
    pub tool: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput_gbps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub streams: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ip: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mss: Option<u64>,
    /// In the whole run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retransmits: Option<u64>,
    /// Under load, so with queueing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rtt_us: Option<f64>,
    /// Of the receiving process; 100 is one core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receiver_cpu_pct: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sender_cpu_pct: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub receiver_cpus: Vec<CpuUse>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sender_cpus: Vec<CpuUse>,
}

impl Run {
    pub(super) fn set_rate(&mut self, bits_per_second: f64) {
        self.bits_per_second = Some(bits_per_second);
        self.throughput_gbps = Some(bits_per_second / 1e9);
    }
}

/// The CPUs of a host during one run of mpstat.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CpuTable {
    #[serde(skip)]
    pub file: String,
    /// The mean over CPUs, which is never added to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<CpuUse>,
    pub cpus: Vec<CpuUse>,
}

/// One CPU's time in percent, under mpstat's names: `usr`, `sys`, `soft`, `idle` and so on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CpuUse {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<u32>,
    #[serde(flatten)]
    pub percent: BTreeMap<&'static str, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy: Option<f64>,
}

impl CpuUse {
    pub(super) fn new(cpu: Option<u32>, percent: BTreeMap<&'static str, f64>) -> Self {
        let mut row = Self { cpu, percent, busy: None };
        // A CPU in iowait is idle, which is how a waiting zcrx thread shows.
        let not_busy = row.sum(&["idle", "iowait"], &["steal"]);
        let busy = not_busy.map(|share| (100.0 - share).max(0.0));
        row.busy = busy.or_else(|| Some(row.app()? + row.softirq()?)).map(tidy);
        row
    }

    /// In tasks, their system calls included.
    pub fn app(&self) -> Option<f64> {
        self.sum(&["usr", "sys"], &["nice"])
    }

    /// In interrupts and softirq.
    pub fn softirq(&self) -> Option<f64> {
        self.sum(&["soft"], &["irq"])
    }

    fn sum(&self, needed: &[&str], minor: &[&str]) -> Option<f64> {
        let needed: f64 = needed.iter().map(|name| self.percent.get(name)).sum::<Option<_>>()?;
        Some(needed + minor.iter().filter_map(|name| self.percent.get(name)).sum::<f64>())
    }
}

/// One event's samples by symbol.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Profile {
    #[serde(skip)]
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<EventUnit>,
    /// The total of the event, in `unit`, of which the rows' percentages are shares.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_count: Option<u64>,
    /// perf rounds this down to thousands or millions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The sum of the rows' own shares. A paste of the top rows has less than 100.
    pub listed_pct: f64,
    pub rows: Vec<ProfileRow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EventUnit {
    Cycles,
    Nanoseconds,
    /// Neither, as with cache misses: such a profile says nothing about cost.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ProfileRow {
    /// As printed.
    pub symbol: String,
    /// As `function_name` gives it. Several rows may share one.
    pub function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<bool>,
    pub self_pct: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub children_pct: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u64>,
    /// Samples by what their stacks were doing, where the stacks were given.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub contexts: Vec<(Context, u64)>,
    /// The counts of the first stacks that `perf report -g folded` printed under the row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack_counts: Vec<u64>,
}

fn as_map<S: Serializer>(pairs: &[(Context, u64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().copied())
}

/// What a stack was doing. The innermost wins, so NAPI under a sender's `write` is softirq.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Context {
    Softirq,
    Receive,
    Send,
    Other,
}

/// The output of one `perf stat`, summed over its intervals and CPUs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PerfStat {
    #[serde(skip)]
    pub file: String,
    /// Whether it counted on every CPU and not in one command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_wide: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed_seconds: Option<f64>,
    /// Only a count that includes the kernel's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_clock_ms: Option<f64>,
    /// Known only when one command was counted, since idle CPUs stop counting cycles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_ghz: Option<f64>,
    pub events: BTreeMap<String, f64>,
}

impl PerfStat {
    pub fn per_second(&self, event: &str) -> Option<f64> {
        ratio(*self.events.get(event)?, self.elapsed_seconds?)
    }
}

/// One thread of `perf trace -s`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Thread {
    #[serde(skip)]
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<u64>,
    pub calls: BTreeMap<String, Syscall>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Syscall {
    pub calls: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors: Option<u64>,
    /// Wall-clock time, sleep included.
    pub total_ms: f64,
}

/// One row of `perf lock contention`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contention {
    #[serde(skip)]
    pub file: String,
    pub caller: String,
    pub function: String,
    pub kind: String,
    pub contended: u64,
    pub wait_total_us: f64,
    pub wait_max_us: f64,
    pub wait_mean_us: f64,
}

/// The function graphs of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Trace {
    #[serde(skip)]
    pub file: String,
    /// What the tracer adds to a call's own time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_inside_us: Option<f64>,
    /// What it adds to the caller's on top of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_outside_us: Option<f64>,
    pub functions: BTreeMap<String, Timing>,
    /// Functions with a call whose end was not seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub incomplete: Vec<String>,
}

/// Mean times per call.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Timing {
    pub calls: u64,
    /// As printed: with callees and the tracer.
    pub raw_us: f64,
    /// Without callees. Calls with lines left out of them do not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_raw_us: Option<f64>,
    /// Without callees or the tracer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_corrected_us: Option<f64>,
}
