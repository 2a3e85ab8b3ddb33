//! What a benchmark achieved, and how busy the CPUs were.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::import::number::tidy;

/// A core counts as full from this percentage on.
pub const FULL_PCT: f64 = 90.0;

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
    /// The least that the tool sampled, which is under load too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_rtt_us: Option<f64>,
    /// The rate that each stream was held to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paced_bits_per_second: Option<f64>,
    /// What `SO_RCVBUF` and `SO_SNDBUF` gave, if they were set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket_buffer: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub congestion: Option<String>,
    /// What tells it from other processes that print to the same terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip)]
    pub is_servers: Option<bool>,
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
    /// Whether a core of the receiver was full, as far as the report tells.
    pub fn is_receiver_full(&self) -> bool {
        let cores = self.receiver_cpus.iter().filter_map(|cpu| cpu.busy);
        let process =
            self.receiver_cpu_pct.map(|pct| pct / self.streams.unwrap_or(1).max(1) as f64);
        cores.chain(process).any(|pct| pct >= FULL_PCT)
    }

    pub(in crate::import) fn set_rate(&mut self, bits_per_second: f64) {
        self.bits_per_second = Some(bits_per_second);
        self.throughput_gbps = Some(bits_per_second / 1e9);
    }
}

/// The CPUs of a host during one run of mpstat.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CpuTable {
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub host: Option<String>,
    /// The mean over CPUs, which is never added to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<CpuUse>,
    pub cpus: Vec<CpuUse>,
}

/// A busy process or thread in `top`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Task {
    #[serde(skip)]
    pub host: Option<String>,
    pub pid: u64,
    pub command: String,
    /// 100 is one core.
    pub cpu_pct: f64,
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
    pub(in crate::import) fn new(cpu: Option<u32>, percent: BTreeMap<&'static str, f64>) -> Self {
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
