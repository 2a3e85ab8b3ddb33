//! What the files said, before any of it becomes a setting or a metric.
//!
//! The field names are those of `import --json`. What was not said is `None`, and is not printed.

mod device;
mod load;
mod sockets;
mod tracing;

use serde::Serialize;

use super::signs::Reading;

pub use device::*;
pub use load::*;
pub use sockets::*;
pub use tracing::*;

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
    pub tasks: Vec<Task>,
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sockets: Vec<SocketDump>,
    /// The chosen interface's and the host's counters of loss, and of what leads to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signs: Vec<Reading>,
    /// The losses of other interfaces, hosts and listings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signs_elsewhere: Vec<Reading>,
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
        self.tasks.extend(other.tasks);
        self.profiles.extend(other.profiles);
        self.perf_stat.extend(other.perf_stat);
        self.syscalls.extend(other.syscalls);
        self.lock_contention.extend(other.lock_contention);
        self.ftrace.extend(other.ftrace);
        self.sockets.extend(other.sockets);
    }

    /// The sockets that `is_wanted` picks, from the last dump that has any.
    pub fn last_sockets(&self, is_wanted: fn(&Socket) -> bool) -> Option<(&str, Vec<&Socket>)> {
        self.sockets.iter().rev().find_map(|dump| {
            let wanted: Vec<&Socket> = dump.sockets.iter().filter(|one| is_wanted(one)).collect();
            (!wanted.is_empty()).then_some((dump.file.as_str(), wanted))
        })
    }
}
