//! A device's parameters, counters and page pools.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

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
    Pause,
    Lscpu,
    Softnet,
    Nstat,
    Interrupts,
    Sockets,
    /// The columns of `/proc/net/dev`, whichever tool shows them.
    NetDev,
    /// Messages and states, each counted as often as it appears.
    Log,
    Dropwatch,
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
            Self::Pause => "ethtool -a",
            Self::Lscpu => "lscpu",
            Self::Softnet => "/proc/net/softnet_stat",
            Self::Nstat => "nstat",
            Self::Interrupts => "/proc/interrupts",
            Self::Sockets => "ss",
            Self::NetDev => "/proc/net/dev",
            Self::Log => "messages",
            Self::Dropwatch => "dropwatch",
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
    #[serde(skip)]
    pub host: Option<String>,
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
    /// By a prompt or a label, if the files have several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The values are for one second, and rounded up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_rate: bool,
}

impl Owner {
    pub(in crate::import) fn new(command: Command, interface: Option<String>) -> Self {
        Self {
            command,
            interface,
            ifindex: None,
            pool: None,
            column: None,
            host: None,
            is_rate: false,
        }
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
    /// It is one side of a diff, so a counter that it lacks did not move.
    #[serde(skip)]
    pub is_from_diff: bool,
    /// Whether it counts from the snapshot before it, if the command was seen.
    #[serde(skip)]
    pub is_increment: Option<bool>,
    /// The program that printed it, where several print the same counters.
    #[serde(skip)]
    pub tool: &'static str,
    #[serde(skip)]
    pub filter: Filter,
}

/// What was left out of a command's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Nothing,
    Zeros,
    /// Its command is not shown.
    #[default]
    Unknown,
    /// Whatever a `grep` did not match.
    Rows,
}

/// What the text around a snapshot says about its time, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct When {
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub slept: Option<Slept>,
}

/// What `sleep` commands took since the previous snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slept {
    pub seconds: f64,
    /// The commands were on lines of their own, so typing them took time too.
    pub is_loose: bool,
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
    /// Its snapshots count from the one before them, and not from boot.
    #[serde(skip)]
    pub is_of_increments: bool,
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
