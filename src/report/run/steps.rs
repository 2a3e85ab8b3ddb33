//! A collective's steps, in words.

use super::tables::{cpu, micros};
use crate::model::Metric;
use crate::report::format::{number, size};
use crate::study::prediction::Prediction;

pub fn has_steps(prediction: &Prediction) -> bool {
    prediction.mean(Metric::StepP50).is_finite()
}

/// The median and the tail.
pub fn times(prediction: &Prediction) -> String {
    let [p50, p99] = [Metric::StepP50, Metric::StepP99].map(|one| micros(prediction.mean(one)));
    format!("{p50}, and {p99} at the 99th percentile")
}

/// What makes the tail.
pub(super) fn tail(prediction: &Prediction) -> String {
    let [median, tail] =
        [Metric::StepSlowestP50, Metric::StepSlowestP99].map(|one| prediction.mean(one));
    let records = prediction.estimate.records.iter();
    let count: f64 = records.map(|it| it.metrics[Metric::Steps] * it.window.duration.secs()).sum();
    let timeouts = match prediction.mean(Metric::StepTimeouts) {
        0.0 => format!("None of {count:.0} steps has a timeout"),
        share => format!("{}% of {count:.0} steps have a timeout of 200 ms or more", number(share)),
    };
    format!(
        "The slowest flow adds {median:.0}% of a median step, and {tail:.0}% of a slow one. {timeouts}."
    )
}

/// What a step takes of the host.
pub(super) fn burst(prediction: &Prediction) -> String {
    let mean = |metric| prediction.mean(metric);
    let each = if prediction.scenario().settings().nic.count > 1 { " for each NIC" } else { "" };
    format!(
        "A step takes {:.1} cores, against {:.1} on average, and the busiest is {} busy. Memory peaks at {}{each}.",
        mean(Metric::CpuBurst) / 100.0,
        mean(Metric::CpuTotal) / 100.0,
        cpu(mean(Metric::CpuBurstBusiest)),
        size(mean(Metric::MemoryPeak))
    )
}
