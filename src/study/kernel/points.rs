//! The points that `kernel-bench/record` has run on real kernels.

use serde::Deserialize;

use crate::error::Result;
use crate::scenario::{Scenario, builtin};

const FILE: &str = "kernel/points.csv";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    /// Set aside before it was run, and never looked at while the model was written.
    HeldOut,
    Train,
}

impl Split {
    pub const ALL: [Self; 2] = [Self::HeldOut, Self::Train];

    pub fn name(self) -> &'static str {
        match self {
            Self::HeldOut => "held-out",
            Self::Train => "train",
        }
    }
}

/// One scenario, and what the kernel gave over several seeds.
#[derive(Clone, Debug, Deserialize)]
pub struct Recorded {
    pub id: String,
    pub group: String,
    /// Points of a series differ only in `memory.size`.
    pub series: String,
    pub split: Split,
    pub kernel: String,
    /// What the scenario carries with memory to spare.
    pub full_rate_gbps: f64,
    pub runs: u64,
    pub gbps: f64,
    pub gbps_min: f64,
    pub gbps_max: f64,
    pub runs_stalled: u64,
    pub runs_with_loss: u64,
    /// Flows that read nothing while they were measured, as a mean over the runs.
    pub flows_silent: f64,
    pub scenario: String,
    /// `KEY=VALUE` words on top of the scenario.
    pub settings: String,
}

pub fn load() -> Result<Vec<Recorded>> {
    builtin::read_csv(FILE)
}

impl Recorded {
    pub fn scenario(&self) -> Result<Scenario> {
        Scenario::load(&self.scenario)?.with_words(&self.settings)
    }
}
