//! The model against points that real kernels have run in virtual time.

mod points;
mod score;
pub mod servers;

use rayon::prelude::*;

pub use points::{Recorded, Split, load};
pub use score::{Errors, Score, knees};

use super::prediction::simulate;
use crate::error::Result;
use crate::model::Bottleneck;
use crate::scenario::{Key, Value};
use crate::units::Bytes;

/// What `rxsim reproduce` calls this comparison.
pub const NAME: &str = "kernel";
/// The share of a scenario's full rate from which a run counts as reaching it.
const FULL: f64 = 0.98;

/// A recorded point and its prediction.
#[derive(Clone, Debug)]
pub struct Point {
    pub kernel: Recorded,
    pub memory: Bytes,
    pub ring: u64,
    pub gbps: f64,
    pub bottleneck: Bottleneck,
    /// Whether every flow stopped in some replication, which is what the bench calls a stall.
    pub predicts_stall: bool,
}

/// What the kernel did at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regime {
    Full,
    /// Below full rate with nothing dropped: a window, or an application that pauses.
    Lossless,
    /// Below full rate, with packets dropped.
    Short,
    /// At least one seed stalled.
    Stall,
}

impl Point {
    pub fn regime(&self) -> Regime {
        match self.kernel.runs_stalled {
            0 if self.is_full_rate(self.kernel.gbps) => Regime::Full,
            0 if self.kernel.runs_with_loss == 0 => Regime::Lossless,
            0 => Regime::Short,
            _ => Regime::Stall,
        }
    }

    fn is_full_rate(&self, gbps: f64) -> bool {
        gbps >= FULL * self.kernel.full_rate_gbps
    }

    /// Whether the verdict is `stall` because some flows stop, while others go on.
    pub fn predicts_stopped_flows(&self) -> bool {
        self.bottleneck == Bottleneck::Stall && !self.predicts_stall
    }

    /// `None` where the kernel stalled, or read nothing while it was measured.
    pub fn error_pct(&self) -> Option<f64> {
        (self.regime() != Regime::Stall && self.kernel.gbps > 0.0)
            .then(|| 100.0 * (self.gbps / self.kernel.gbps - 1.0))
    }
}

/// Predicts each of `recorded` with `overrides` on top, and calls `on_point` after each.
pub fn compare(
    recorded: Vec<Recorded>,
    overrides: &[(&'static Key, Value)],
    on_point: impl Fn() + Sync,
) -> Result<Vec<Point>> {
    let point = |kernel: Recorded| {
        let prediction = simulate(&kernel.scenario()?.with_values(overrides)?);
        on_point();
        Ok(Point {
            kernel,
            memory: prediction.scenario.settings().memory.size,
            ring: prediction.scenario.settings().nic.rx_ring,
            gbps: prediction.throughput_gbps(),
            bottleneck: prediction.bottleneck(),
            predicts_stall: (prediction.outcomes.iter())
                .any(|one| one.stall.is_some() && one.tenths.last() == Some(&0.0)),
        })
    };
    recorded.into_par_iter().with_max_len(1).map(point).collect()
}

/// The series of a group, each by rising memory.
pub fn series<'a>(points: &'a [Point], group: &str) -> Vec<Vec<&'a Point>> {
    let mut members: Vec<&Point> = points.iter().filter(|one| one.kernel.group == group).collect();
    members.sort_by_key(|one| (&one.kernel.series, one.memory));
    members.chunk_by(|a, b| a.kernel.series == b.kernel.series).map(<[_]>::to_vec).collect()
}
