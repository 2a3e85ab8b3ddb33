//! What perf and ftrace saw.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::import::number::ratio;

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
