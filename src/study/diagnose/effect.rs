//! What a remedy would do, on simulated hosts that show the same trouble.
//!
//! Counters do not say how late a softirq comes or how long an application holds its buffers. So
//! several values are tried, and the remedy is applied to those hosts that come nearest the counters.

use super::causes::Kind;
use super::guesses::{self, Changes};
use super::remedy::Remedy;
use super::symptoms::Symptoms;
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::{Key, Scenario, keys};
use crate::study::prediction::{Prediction, simulate};
use crate::study::uncertainty::Range;
use crate::study::{change, lab};

/// A host whose throughput is further than this factor from the measured one is another host.
const THROUGHPUT_FACTOR: f64 = 1.35;
/// A loss rate is far less certain than a throughput, so its logarithm counts this much less.
const LOSS_WEIGHT: f64 = 0.05;
const HOSTS_MAX: usize = 3;
const RUN: [(&Key, &str); 5] = [
    (keys::run::warmup, "60ms"),
    (keys::run::duration, "100ms"),
    (keys::run::extensions, "1"),
    (keys::run::replications, "2"),
    (keys::run::jolt, "off"),
];

pub struct Effect {
    /// What the nearest host has beyond the files.
    pub assumed: Changes,
    pub hosts: usize,
    pub throughput_gbps: Shift,
    pub drops: Shift,
    pub loss_pct: Shift,
    /// Whether the files give a throughput, which the hosts then have too.
    pub has_rate: bool,
}

/// One figure on the nearest host, and its range after the change over all of them.
pub struct Shift {
    pub before: f64,
    pub after: f64,
    pub range: (f64, f64),
}

fn with(scenario: &Scenario, changes: &[(&'static Key, String)]) -> Option<Scenario> {
    scenario.with_values(&change::parse(changes)?).ok()
}

/// The effect, or why there is none to give.
pub fn predict(
    kind: Kind,
    remedy: &Remedy,
    symptoms: &Symptoms,
    tick: &(dyn Fn() + Sync),
) -> Result<Effect, String> {
    if remedy.settings.is_empty() {
        return Err(if kind.is_in_model() {
            "the model cannot make this change to what the files show"
        } else {
            "the cause lies outside the model"
        }
        .to_owned());
    }
    let (given, mut distinct) = (symptoms.scenario.overridden(), Vec::new());
    for (at, hardware) in guesses::hardware(kind, symptoms).into_iter().enumerate() {
        let Some(host) = with(symptoms.scenario, &hardware) else { continue };
        for trouble in guesses::troubles(kind, symptoms, host.settings()) {
            let mut assumed = [&hardware[..], &trouble].concat();
            assumed.retain(|(key, _)| !given.contains(key));
            if distinct.iter().all(|(_, known)| *known != assumed) {
                distinct.push((at, assumed));
            }
        }
    }
    let mut hosts: Vec<(f64, (usize, Changes), Prediction)> =
        lab::each(distinct, |(at, assumed)| {
            tick();
            let run = RUN
                .iter()
                .filter(|(key, _)| !symptoms.knows(key))
                .map(|(key, text)| (*key, text.to_string()));
            let host =
                simulate(&with(symptoms.scenario, &Vec::from_iter(run.chain(assumed.clone())))?);
            Some((distance(kind, &host, symptoms)?, (at, assumed), host))
        })
        .into_iter()
        .flatten()
        .collect();
    hosts.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The nearest with each link and ring comes first, so that the range spans those.
    let mut seen = std::collections::BTreeSet::new();
    let (mut hosts, others): (Vec<_>, _) = hosts.into_iter().partition(|one| seen.insert(one.1.0));
    hosts.extend(others);
    hosts.truncate(HOSTS_MAX);
    let Some((_, (_, assumed), before)) = hosts.first() else {
        return Err("no simulated host with these settings shows the same trouble, so part of the cause may lie outside the model".to_owned());
    };
    let changed =
        lab::each(&hosts, |(_, _, host)| Some(simulate(&with(host.scenario(), &remedy.settings)?)));
    let after = changed
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .ok_or("the change does not go with the other settings")?;
    let range = Range::of(&after[0].estimate);
    let shift = |figure: fn(&Metrics) -> f64| {
        let each = after.iter().map(|one| figure(&one.estimate.means));
        let range = (
            each.clone().fold(figure(&range.low), f64::min),
            each.fold(figure(&range.high), f64::max),
        );
        Shift {
            before: figure(&before.estimate.means),
            after: figure(&after[0].estimate.means),
            range,
        }
    };
    Ok(Effect {
        assumed: assumed.clone(),
        hosts: hosts.len(),
        throughput_gbps: shift(|of| of[Metric::Throughput]),
        drops: shift(Metrics::drops),
        loss_pct: shift(|of| 100.0 * share(of)),
        has_rate: symptoms.gbps().is_some(),
    })
}

fn share(metrics: &Metrics) -> f64 {
    (metrics.drops() / metrics[Metric::WirePackets].max(1.0)).min(1.0)
}

/// How far a simulated host is from the counters. `None` if it does not have the trouble.
fn distance(kind: Kind, host: &Prediction, symptoms: &Symptoms) -> Option<f64> {
    let (means, limit) = (&host.estimate.means, host.bottleneck());
    let has_trouble = match kind {
        Kind::RxRing => means[Metric::DropsNoBuffer] > 2.0 * means[Metric::DropsNoMemory],
        Kind::Memory => means[Metric::DropsNoMemory] > 0.0 || limit == Bottleneck::Memory,
        Kind::PortBuffer => means[Metric::DropsPort] + means[Metric::LinkPaused] > 0.0,
        Kind::SoftirqCpu => limit == Bottleneck::SoftirqCpu,
        Kind::SharedCpu => limit == Bottleneck::SharedCpu,
        Kind::SlowReader => limit == Bottleneck::AppCpu,
        Kind::TcpWindow => limit == Bottleneck::TcpWindow,
        _ => means[Metric::DropsWire] > 0.0,
    };
    let apart = |one: f64, other: f64| libm::log(one / other).abs();
    let speed = symptoms.gbps().map_or(0.0, |gbps| apart(gbps, host.throughput_gbps()));
    let by_rate = guesses::lost(symptoms).map(|rate| apart(1.0 + rate, 1.0 + means.drops()));
    let by_share = || Some(apart(1e-7 + guesses::lost_share(symptoms)?, 1e-7 + share(means)));
    let loss = by_rate.or_else(by_share).unwrap_or(0.0);
    (has_trouble && speed <= libm::log(THROUGHPUT_FACTOR)).then_some(speed + LOSS_WEIGHT * loss)
}
