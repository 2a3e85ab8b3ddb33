//! The points with requests, small messages and random loss.

use rayon::prelude::*;
use serde::Deserialize;

use super::{Errors, Split};
use crate::error::Result;
use crate::model::{Metric, Metrics};
use crate::scenario::{Key, Scenario, Value, builtin};
use crate::study::prediction::simulate;
use crate::study::record::raw_means;

/// One scenario, and the means of what the kernel gave.
#[derive(Clone, Debug, Deserialize)]
pub struct Served {
    pub id: String,
    group: String,
    pub split: Split,
    gbps: f64,
    full_rate_gbps: f64,
    segments_per_s: f64,
    packets_per_request: f64,
    packet_segments: f64,
    skb_segments: f64,
    pages_held: f64,
    acks_per_s: f64,
    latency_p50_us: f64,
    latency_p99_us: f64,
    pub scenario: String,
    pub settings: String,
}

/// Something that both sides measure.
pub struct Figure {
    pub name: &'static str,
    pub metric: Metric,
    /// Whether it is held to `TARGET_PCT`.
    pub has_target: bool,
    /// The kernel's value, at the points where it says anything.
    pub kernel: fn(&Served) -> Option<f64>,
}

pub const TARGET_PCT: f64 = 15.0;

const fn figure(
    name: &'static str,
    metric: Metric,
    has_target: bool,
    kernel: fn(&Served) -> Option<f64>,
) -> Figure {
    Figure { name, metric, has_target, kernel }
}

pub const FIGURES: [Figure; 10] = [
    figure("Packets for each request", Metric::RequestPackets, true, |one| {
        one.of("requests", one.packets_per_request)
    }),
    figure("Packets a second, of messages", Metric::WirePackets, true, |one| {
        one.of("messages", one.segments_per_s)
    }),
    figure("Segments in a hardware aggregate", Metric::Aggregate, true, |one| {
        one.settings.contains("nic.gro=hw").then_some(one.packet_segments)
    }),
    figure("Segments in an skb", Metric::SkbSegments, true, |one| Some(one.skb_segments)),
    figure("Memory held", Metric::PagesHeld, true, |one| {
        Some(one.pages_held).filter(|pages| *pages > 0.0)
    }),
    // Any model is right where the link is full.
    figure("Throughput that random loss limits", Metric::Throughput, true, |one| {
        one.of("loss", one.gbps).filter(|gbps| *gbps < 0.9 * one.full_rate_gbps)
    }),
    figure("Throughput of requests", Metric::Throughput, false, |one| one.of("requests", one.gbps)),
    figure("Their median latency", Metric::LatencyP50, false, |one| {
        one.of("requests", one.latency_p50_us)
    }),
    figure("Their 99th percentile", Metric::LatencyP99, false, |one| {
        one.of("requests", one.latency_p99_us)
    }),
    figure("ACKs sent", Metric::Acks, false, |one| Some(one.acks_per_s).filter(|acks| *acks > 0.0)),
];

impl Served {
    pub fn load() -> Result<Vec<Self>> {
        builtin::read_csv("kernel/servers.csv")
    }

    fn of(&self, group: &str, value: f64) -> Option<f64> {
        (self.group == group).then_some(value)
    }
}

/// A recorded point and its prediction.
pub type Compared = (Served, Metrics);

pub fn compare(
    recorded: Vec<Served>,
    overrides: &[(&'static Key, Value)],
    on_point: impl Fn() + Sync,
) -> Result<Vec<Compared>> {
    let point = |one: Served| {
        let scenario = Scenario::load(&one.scenario)?.with_words(&one.settings)?;
        let means = raw_means(&simulate(&scenario.with_values(overrides)?).records);
        on_point();
        Ok((one, means))
    };
    recorded.into_par_iter().with_max_len(1).map(point).collect()
}

impl Figure {
    /// The errors, and how many of them are within the target.
    pub fn score(&self, points: &[Compared], split: Split) -> (Errors, usize) {
        let error = |(one, means): &Compared| {
            Some(100.0 * (means[self.metric] / (self.kernel)(one)? - 1.0))
        };
        let errors = || points.iter().filter(|(one, _)| one.split == split).filter_map(error);
        (Errors::of(errors()), errors().filter(|error| error.abs() <= TARGET_PCT).count())
    }
}
