//! What a remedy would do, on simulated hosts that show the same trouble.
//!
//! Counters do not say how late a softirq comes or how long an application holds its buffers. So
//! several values are tried, and the remedy is applied to those hosts that come nearest the counters.

use super::causes::Kind;
use super::remedy::Remedy;
use super::symptoms::Symptoms;
use crate::import::signs::{self, Sign};
use crate::model::{Bottleneck, Metric, Metrics};
use crate::scenario::choices::Pattern;
use crate::scenario::{Key, Scenario, find_key, keys};
use crate::study::prediction::{Prediction, simulate};
use crate::study::uncertainty::Range;
use crate::study::{change, lab};

/// A host whose throughput is further than this factor from the measured one is another host.
const THROUGHPUT_FACTOR: f64 = 1.35;
/// A loss rate is far less certain than a throughput, so its logarithm counts this much less.
const LOSS_WEIGHT: f64 = 0.05;
const HOSTS_MAX: usize = 3;
const RUN: [(&Key, &str); 4] = [
    (keys::run::warmup, "60ms"),
    (keys::run::duration, "100ms"),
    (keys::run::extensions, "1"),
    (keys::run::replications, "2"),
];

type Changes = Vec<(&'static Key, String)>;

pub struct Effect {
    /// What the nearest host has beyond the files.
    pub assumed: Changes,
    pub hosts: usize,
    pub throughput_gbps: Shift,
    pub drops: Shift,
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
    let missing: Vec<&str> =
        needs(kind).iter().filter(|key| !symptoms.knows(key)).map(|key| key.name).collect();
    if !missing.is_empty() {
        return Err(format!(
            "there is too little to simulate without {}; --set gives what the files do not",
            missing.join(", ")
        ));
    }
    let (given, mut distinct) = (symptoms.scenario.overridden(), Vec::new());
    for mut assumed in guesses(kind, symptoms) {
        assumed.retain(|(key, _)| !given.contains(key));
        if !distinct.contains(&assumed) {
            distinct.push(assumed);
        }
    }
    let mut hosts: Vec<(f64, Changes, Prediction)> = lab::each(distinct, |assumed: Changes| {
        tick();
        let run = RUN
            .iter()
            .filter(|(key, _)| !symptoms.knows(key))
            .map(|(key, text)| (*key, text.to_string()));
        let host = simulate(&with(symptoms.scenario, &Vec::from_iter(run.chain(assumed.clone())))?);
        Some((distance(kind, &host, symptoms)?, assumed, host))
    })
    .into_iter()
    .flatten()
    .collect();
    hosts.sort_by(|a, b| a.0.total_cmp(&b.0));
    hosts.truncate(HOSTS_MAX);
    let Some((_, assumed, before)) = hosts.first() else {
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
    })
}

/// The keys without which a simulation would be of the built-in host and not of this one.
fn needs(kind: Kind) -> Vec<&'static Key> {
    match kind {
        Kind::RxRing | Kind::Memory => {
            vec![keys::nic::driver, keys::nic::rx_ring, keys::link::rate, keys::link::mtu]
        }
        Kind::TcpWindow | Kind::WireErrors | Kind::PathLoss => {
            vec![keys::link::rtt, keys::link::mtu]
        }
        _ => vec![keys::link::rate, keys::link::mtu],
    }
}

fn lost(symptoms: &Symptoms) -> Option<f64> {
    let places = [Sign::Wire, Sign::Port, Sign::Nic, Sign::Ring, Sign::NoBuffer, Sign::Socket];
    let counted = signs::rate(&symptoms.evidence.facts.signs, &places).filter(|rate| *rate > 0.0);
    counted.or(symptoms.measured(Metric::Retransmits))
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
    let loss = lost(symptoms).map_or(0.0, |rate| apart(1.0 + rate, 1.0 + means.drops()));
    (has_trouble && speed <= libm::log(THROUGHPUT_FACTOR)).then_some(speed + LOSS_WEIGHT * loss)
}

/// Each combination of one change from `first` and one from `second`.
fn cross(first: Vec<Changes>, second: &[Changes]) -> Vec<Changes> {
    first
        .iter()
        .flat_map(|one| second.iter().map(move |other| [&one[..], other].concat()))
        .collect()
}

fn each<T: ToString>(key: &'static Key, values: impl IntoIterator<Item = T>) -> Vec<Changes> {
    values.into_iter().map(|value| vec![(key, value.to_string())]).collect()
}

/// What the host may have, beyond what the files say, that gives it this trouble.
fn guesses(kind: Kind, symptoms: &Symptoms) -> Vec<Changes> {
    let settings = symptoms.settings();
    let gbps = symptoms.gbps().filter(|gbps| *gbps > 0.0);
    let clocks = || {
        each(
            keys::host::clock,
            [1.0, 0.7, 0.5, 0.35, 0.25, 0.17, 1.4]
                .map(|part| format!("{:.0}MHz", part * settings.host.clock.0 / 1e6)),
        )
    };
    // With no benchmark, the senders may have had no more to send.
    let mut loads = vec![Vec::new()];
    if let Some(gbps) =
        gbps.filter(|_| symptoms.run().is_none() && settings.traffic.pattern == Pattern::Bulk)
    {
        loads.push(vec![
            (keys::traffic::pattern, "bursts".to_owned()),
            (keys::traffic::offered, format!("{gbps:.3}Gbps")),
        ]);
    }
    let troubles = match kind {
        Kind::RxRing => {
            let late = cross(
                each(keys::host::softirq_delay, ["300us", "1ms", "3ms"]),
                &each(keys::host::softirq_delay_interval, ["4ms", "15ms", "50ms"]),
            );
            let usecs = ["200us", "400us", "800us"]
                .into_iter()
                .filter(|_| !symptoms.knows(keys::nic::rx_usecs));
            cross([vec![Vec::new()], late, each(keys::nic::rx_usecs, usecs)].concat(), &loads)
        }
        Kind::Memory => {
            let size = symptoms.provided_bytes().map(|bytes| format!("{}KiB", bytes / 1024));
            cross(
                each(
                    keys::app::hold,
                    ["0us", "100us", "200us", "400us", "800us", "1600us", "3200us", "6400us"],
                ),
                &each(keys::memory::size, size.or(Some(settings.memory.size.to_string()))),
            )
        }
        Kind::PortBuffer => {
            let rates = [0.95, 0.8, 0.6, 0.4]
                .map(|part| part * settings.link.rate.0 / 1e9)
                .into_iter()
                .chain(gbps.map(|gbps| 1.05 * gbps));
            let pauses = symptoms.sends_pauses() && symptoms.risen(Sign::Port).is_none();
            let slow = cross(
                each(keys::host::pcie_rate, rates.map(|rate| format!("{rate:.1}Gbps"))),
                &each(keys::link::pause_frames, [pauses]),
            );
            cross(slow, &loads)
        }
        Kind::SoftirqCpu => {
            // Firewall rules, tunnels and BPF programs add cycles to each skb.
            let cycles = (0..12).map(|step| (3000.0 * 1.6f64.powi(step)).round());
            let hooks = find_key("costs.tcp_v4_rcv").map_or(Vec::new(), |key| each(key, cycles));
            [clocks(), hooks].concat()
        }
        Kind::SharedCpu => cross(clocks(), &each(keys::app::placement, ["same"])),
        Kind::SlowReader => {
            // The cycles for each byte with which the readers' cores would be full, less some for the read itself.
            let full = gbps.map_or(1.0, |gbps| {
                settings.host.clock.0 * settings.traffic.flows.min(settings.nic.queues) as f64
                    / (gbps * 1e9 / 8.0)
            });
            each(
                keys::app::work_per_byte,
                [0.0, 0.25, 0.5, 0.75, 0.95].map(|part| format!("{:.2}", part * full)),
            )
        }
        Kind::TcpWindow => {
            let sizes =
                symptoms.receivers.iter().filter_map(|one| one.get("skmem_rb")).reduce(f64::max);
            let buffers = each(keys::kernel::rcvbuf, sizes.map(|bytes| format!("{bytes}B")));
            // A whole window arrives in one burst, which a small ring would not hold.
            let ring = (!symptoms.knows(keys::nic::rx_ring)).then_some(settings.driver.ring_max);
            let rings = [vec![Vec::new()], each(keys::nic::rx_ring, ring)].concat();
            cross([vec![Vec::new()], buffers].concat(), &rings)
        }
        _ => {
            let packets = symptoms
                .measured(Metric::WirePackets)
                .or(gbps.map(|gbps| gbps * 1e9 / 8.0 / settings.link.mtu as f64));
            each(
                keys::link::loss_pct,
                lost(symptoms)
                    .zip(packets)
                    .map(|(lost, packets)| format!("{:.6}", 100.0 * lost / packets)),
            )
        }
    };
    let flows = (!symptoms.knows(keys::traffic::flows) && settings.nic.queues > 1)
        .then_some(settings.nic.queues);
    match flows {
        Some(flows) => cross(troubles, &each(keys::traffic::flows, [flows])),
        None => troubles,
    }
}
