//! The kernel's points with requests, small messages, steps and random loss.

use serde::Deserialize;

use super::{Row, Standing};
use crate::model::Metric;
use crate::scenario::choices::Gro;
use crate::scenario::{Key, Settings, Value, keys};
use crate::study::prediction::Prediction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Group {
    Requests,
    Messages,
    Loss,
    /// Collectives. Those recorded as `tails` all have random loss.
    #[serde(alias = "tails")]
    Steps,
}

/// One scenario, and the means of what the kernel gave.
#[derive(Clone, Debug, Deserialize)]
pub struct Served {
    id: String,
    group: Group,
    pub split: Standing,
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
    step_timeout_pct: Option<f64>,
    peak_bytes: Option<f64>,
    pub scenario: String,
    settings: String,
}

/// Something that both sides measure.
pub struct Figure {
    pub name: &'static str,
    pub metric: Metric,
    /// Whether it is held to `TARGET_PCT`.
    pub has_target: bool,
    /// The kernel's value, at the points where it says anything.
    kernel: fn(&Served, &Settings) -> Option<f64>,
}

pub const TARGET_PCT: f64 = 15.0;
/// Of rarer timeouts the kernel's run has only a handful.
const COUNTABLE_PCT: f64 = 0.1;

const fn figure(
    name: &'static str,
    metric: Metric,
    has_target: bool,
    kernel: fn(&Served, &Settings) -> Option<f64>,
) -> Figure {
    Figure { name, metric, has_target, kernel }
}

pub const FIGURES: [Figure; 15] = [
    figure("Packets for each request", Metric::RequestPackets, true, |one, _| {
        one.of(Group::Requests, one.packets_per_request)
    }),
    figure("Packets a second, of messages", Metric::WirePackets, true, |one, _| {
        one.of(Group::Messages, one.segments_per_s)
    }),
    figure("Segments in a hardware aggregate", Metric::Aggregate, true, |one, settings| {
        (settings.nic.gro == Gro::Hardware).then_some(one.packet_segments)
    }),
    figure("Segments in an skb", Metric::SkbSegments, true, |one, _| Some(one.skb_segments)),
    figure("Memory held", Metric::PagesHeld, true, |one, _| {
        Some(one.pages_held).filter(|pages| *pages > 0.0)
    }),
    // Any model is right where the link is full.
    figure("Throughput that random loss limits", Metric::Throughput, true, |one, _| {
        one.of(Group::Loss, one.gbps).filter(|gbps| *gbps < 0.9 * one.full_rate_gbps)
    }),
    figure("Throughput of requests", Metric::Throughput, false, |one, _| {
        one.of(Group::Requests, one.gbps)
    }),
    figure("Their median latency", Metric::LatencyP50, false, |one, _| {
        one.of(Group::Requests, one.latency_p50_us)
    }),
    figure("Their 99th percentile", Metric::LatencyP99, false, |one, _| {
        one.of(Group::Requests, one.latency_p99_us)
    }),
    figure("A collective's median step", Metric::StepP50, true, |one, _| {
        one.of(Group::Steps, one.latency_p50_us)
    }),
    figure("Its 99th percentile, with no loss", Metric::StepP99, true, |one, settings| {
        one.of(Group::Steps, one.latency_p99_us).filter(|_| settings.link.loss_pct == 0.0)
    }),
    figure("Its 99th percentile, with random loss", Metric::StepP99, false, |one, settings| {
        one.of(Group::Steps, one.latency_p99_us).filter(|_| settings.link.loss_pct > 0.0)
    }),
    figure("Its steps with a timeout, from 0.1%", Metric::StepTimeouts, false, |one, _| {
        one.of(Group::Steps, one.step_timeout_pct?).filter(|share| *share >= COUNTABLE_PCT)
    }),
    figure("Its peak memory", Metric::MemoryPeak, true, |one, _| {
        one.of(Group::Steps, one.peak_bytes?)
    }),
    figure("ACKs sent", Metric::Acks, false, |one, _| {
        Some(one.acks_per_s).filter(|acks| *acks > 0.0)
    }),
];

impl Served {
    /// rxsim runs a collective for as long as it does by default, since its tail depends on that,
    /// unless `overrides` give it a time.
    pub fn settings(&self, overrides: &[(&'static Key, Value)]) -> String {
        let has_time = overrides.iter().any(|(key, _)| *key == keys::run::duration);
        let defaults = [keys::run::extensions, keys::run::replications]
            .into_iter()
            .filter(|_| self.group == Group::Steps && !has_time);
        defaults.fold(self.settings.clone(), |all, key| format!("{all} {key}={}", key.default))
    }

    fn of(&self, group: Group, value: f64) -> Option<f64> {
        (self.group == group).then_some(value)
    }
}

impl Figure {
    /// `None` at a point that says nothing of it.
    pub(super) fn row(&self, served: &Served, prediction: &Prediction) -> Option<Row> {
        let measured = (self.kernel)(served, prediction.scenario().settings())?;
        let row = Row::new(&served.id, self.metric, Some(measured), served.split);
        Some(Row { within: Some(TARGET_PCT), ..row.predicted_by(prediction) })
    }
}
