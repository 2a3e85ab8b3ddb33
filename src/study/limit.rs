//! Which resource limits throughput, found by doubling each that the counters leave in doubt.

use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::gauge::Gauge;
use super::record::{self, Basis, CORES, by_name};
use super::stats;
use crate::model::{Bottleneck, Metric, PROVIDER_NOTABLE};
use crate::scenario::Settings;
use crate::scenario::uncertain::Family;
use crate::units::{Bytes, Rate, Time};

/// A resource that is busy for less than this percentage of the time has little to give.
const BUSY: f64 = 85.0;
/// A core matters sooner, since its delays lengthen the round trip and empty the ring.
const CORE_BUSY: f64 = 50.0;
const CORE_FULL: f64 = 90.0;
const SATURATED: f64 = 97.0;
/// A gain that is worth naming, and a lead that overrules the counters.
const GAIN: f64 = 0.15;
const LEAD: f64 = 0.03;
/// A second resource is named if it gains this share of what the first does.
const NEARLY: f64 = 2.0 / 3.0;
/// One run of a noisy scenario may give this share of what another does.
const CLOSE: f64 = 0.65;
/// What short runs may take, as a share of the replications' time.
const TIME_SHARE: f64 = 0.1;

/// The throughput with twice as much of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relief {
    #[serde(with = "by_name")]
    pub resource: Bottleneck,
    pub gbps: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    #[serde(with = "by_name")]
    pub first: Bottleneck,
    /// What limits together with it, or what a stall is short of. The same if nothing does.
    #[serde(with = "by_name")]
    second: Bottleneck,
    /// The best first. Empty where the counters left no doubt.
    pub reliefs: Vec<Relief>,
    /// The throughput with twice as much of both, if neither gains much alone.
    pub together: Option<f64>,
}

impl Limit {
    /// What the counters alone say.
    pub fn untested(first: Bottleneck) -> Self {
        Self { first, second: first, reliefs: Vec::new(), together: None }
    }

    pub fn stored(first: Bottleneck, second: Option<Bottleneck>) -> Self {
        Self { second: second.unwrap_or(first), ..Self::untested(first) }
    }

    pub fn second(&self) -> Option<Bottleneck> {
        (self.second != self.first).then_some(self.second)
    }

    pub fn both(&self) -> impl Iterator<Item = Bottleneck> + use<> {
        [self.first].into_iter().chain(self.second())
    }

    pub fn test(basis: Basis<'_>) -> Self {
        let mut limit = Self::untested(record::evidence(basis.records));
        let (cores, loads) = busiest_cores(basis);
        let suspects = suspects(basis, limit.first, cores[0]);
        if suspects.len() > 1 {
            limit.probe(basis, &suspects);
        }
        if limit.second().is_none() && limit.first.is_cpu() && loads[1] >= CORE_FULL {
            limit.second = if cores[0] == limit.first { cores[1] } else { cores[0] };
        }
        limit
    }

    fn probe(&mut self, basis: Basis<'_>, suspects: &[Bottleneck]) {
        let (now, noise) = (basis.throughput(), basis.ci95[Metric::Throughput]);
        let lossy =
            basis.records.iter().any(|one| one.dropped) || basis.means[Metric::DropsWire] > 0.0;
        let short = (!lossy).then(|| Gauge::short(basis, suspects.len() + 2, TIME_SHARE)).flatten();
        let is_noisy = short.is_none() && noise > LEAD * now;
        let replications = if is_noisy { basis.records.len().min(3) as u64 } else { 1 };
        let gauge = short.unwrap_or_else(|| Gauge::full(basis));
        let over = |resources: &[Bottleneck], replications: Range<u64>| {
            let mut settings = basis.scenario.settings().clone();
            resources.iter().for_each(|&one| relieve(&mut settings, one));
            let run = |one| gauge.measure(&settings, one).metrics[Metric::Throughput];
            replications.into_par_iter().map(run).collect::<Vec<_>>()
        };
        let with = |resources: &[Bottleneck]| stats::mean(&over(resources, 0..replications));
        let real = suspects.par_iter().filter(|one| **one != Bottleneck::Stall);
        self.reliefs =
            real.map(|&resource| Relief { resource, gbps: over(&[resource], 0..1)[0] }).collect();
        // Only those that noise could put first are worth more runs.
        let lead = self.reliefs.iter().map(|one| one.gbps).fold(0.0, f64::max) * CLOSE - noise;
        let close: Vec<&mut Relief> =
            self.reliefs.iter_mut().filter(|one| one.gbps >= lead).collect();
        if close.len() > 1 {
            close.into_par_iter().for_each(|one| {
                one.gbps =
                    stats::mean(&[vec![one.gbps], over(&[one.resource], 1..replications)].concat());
            });
        }
        let own = self.reliefs.iter().find(|one| one.resource == self.first).copied();
        self.reliefs.sort_by(|a, b| b.gbps.total_cmp(&a.gbps));

        let (best, is_worth) = (self.reliefs[0], |gbps: f64| gbps > (1.0 + GAIN) * now);
        let Some(mut first) = own else {
            self.second = if is_worth(best.gbps) { best.resource } else { self.first };
            return;
        };
        if best.gbps > (1.0 + LEAD) * first.gbps.max(now) + noise / 2.0 {
            first = best;
        }
        (self.first, self.second) = (first.resource, first.resource);
        let Some(next) = self.reliefs.iter().find(|one| one.resource != first.resource) else {
            return;
        };
        if !is_worth(best.gbps) {
            self.together =
                Some(with(&[first.resource, next.resource])).filter(|all| is_worth(*all));
        }
        if self.together.is_some()
            || is_worth(next.gbps) && next.gbps - now >= NEARLY * (first.gbps - now)
        {
            self.second = next.resource;
        }
    }
}

/// The kinds of core with their loads, the busiest first.
fn busiest_cores(basis: Basis<'_>) -> ([Bottleneck; 3], [f64; 3]) {
    let load =
        |at: usize| stats::mean(&Vec::from_iter(basis.records.iter().map(|one| one.loads[at])));
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| load(b).total_cmp(&load(a)));
    (order.map(|at| CORES[at]), order.map(load))
}

/// What the counters name, and whatever else is near its limit.
fn suspects(basis: Basis<'_>, named: Bottleneck, busiest_core: Bottleneck) -> Vec<Bottleneck> {
    let (settings, means) = (basis.scenario.settings(), basis.means);
    let dropped = basis.records.iter().any(|one| one.dropped);
    let short_of_memory = settings.app.api.is_zero_copy()
        && means[Metric::MemoryPeak] >= 0.8 * settings.memory.size.0 as f64;
    let busiest = means[Metric::CpuBusiest];
    let waits = means[Metric::SenderRwnd] + means[Metric::SenderSndbuf];
    let link = match settings.pcie_rate().gbps() <= settings.payload_max_gbps() {
        true => Bottleneck::Pcie,
        false => Bottleneck::Link,
    };
    let all = [
        (Bottleneck::Memory, short_of_memory || means[Metric::DropsNoMemory] > 0.0),
        // A small ring makes a small pool, which can fill a core with the provider's work.
        (
            Bottleneck::RxRing,
            dropped && busiest < SATURATED || means[Metric::ProviderCycles] >= PROVIDER_NOTABLE,
        ),
        (busiest_core, (busiest >= CORE_BUSY || dropped) && !named.is_cpu()),
        // Other flows may have cores that are not full.
        (
            Bottleneck::TcpWindow,
            waits >= 10.0 && (busiest < SATURATED || settings.traffic.flows > 1),
        ),
        (Bottleneck::CompletionQueue, means[Metric::CqFull] > 0.0),
        (Bottleneck::Sender, means[Metric::SenderCpu] >= BUSY * settings.traffic.flows as f64),
        (link, means[Metric::LinkBusy].max(means[Metric::TxBusy]) >= BUSY),
        (Bottleneck::WireLoss, means[Metric::DropsWire] > 0.0 && means[Metric::SenderCwnd] >= 10.0),
        (Bottleneck::PortBuffer, means[Metric::DropsPort] > 0.0),
        (
            Bottleneck::Clients,
            named.is_cpu() && busiest < SATURATED && means[Metric::Requests] > 0.0,
        ),
        (Bottleneck::MemoryBandwidth, means[Metric::ChannelsBusy] >= BUSY),
        (Bottleneck::Iommu, means[Metric::IommuBusy] >= BUSY),
    ];
    let is_suspect = |&(resource, is_near): &(Bottleneck, bool)| match named {
        Bottleneck::OfferedLoad => false,
        Bottleneck::Stall => resource == Bottleneck::Memory && settings.app.api.is_zero_copy(),
        // Beside a full link, only what is nearly full as well can matter.
        _ if named.is_before_the_ring() && !resource.is_before_the_ring() => {
            resource.is_cpu() && busiest >= BUSY
        }
        _ => is_near && resource != named,
    };
    [named].into_iter().chain(all.into_iter().filter(is_suspect).map(|one| one.0)).collect()
}

/// Gives `settings` twice as much of a resource.
fn relieve(settings: &mut Settings, resource: Bottleneck) {
    let twice = |rate: Rate| Rate(2.0 * rate.0);
    let buffer = |size: Bytes| (size * 2).min(Bytes::gib(2));
    let slot = settings.pcie_slot_rate();
    let Settings { host, link, traffic, sender, nic, memory, app, kernel, costs, .. } = settings;
    match resource {
        Bottleneck::Link => link.rate = twice(link.rate),
        Bottleneck::Pcie => {
            (host.pcie_rate, memory.pcie_rate) = (Some(twice(slot)), twice(memory.pcie_rate));
        }
        Bottleneck::Sender => Family::Sender.scale(costs, 0.5),
        Bottleneck::TcpWindow => {
            sender.send_buffer = buffer(sender.send_buffer);
            kernel.tcp_rmem_max = buffer(kernel.tcp_rmem_max);
            kernel.rcvbuf = kernel.rcvbuf.map(buffer);
        }
        Bottleneck::RxRing => nic.rx_ring *= 2,
        Bottleneck::Memory => memory.size = memory.size * 2,
        Bottleneck::CompletionQueue => app.cq_entries *= 2,
        Bottleneck::SoftirqCpu | Bottleneck::AppCpu | Bottleneck::SharedCpu => {
            host.clock.0 *= 2.0;
            app.service_time = Time(app.service_time.0 / 2);
            // The sender shares the clock, and stays as it was.
            Family::Sender.scale(costs, 2.0);
        }
        Bottleneck::MemoryBandwidth => host.memory_bandwidth = host.memory_bandwidth.map(twice),
        Bottleneck::Iommu => host.iotlb_miss = Time(host.iotlb_miss.0 / 2),
        Bottleneck::WireLoss => link.loss_pct /= 2.0,
        Bottleneck::PortBuffer => nic.port_buffer = nic.port_buffer * 2,
        Bottleneck::Clients => traffic.depth *= 2,
        Bottleneck::OfferedLoad | Bottleneck::Stall => {}
    }
}

/// What `relieve` gives, as the subject of a sentence.
fn doubled(resource: Bottleneck) -> &'static str {
    match resource {
        Bottleneck::Link => "twice the link's rate",
        Bottleneck::Pcie => "twice the PCIe rate",
        Bottleneck::Sender => "a sender twice as fast",
        Bottleneck::TcpWindow => "twice the socket buffers",
        Bottleneck::RxRing => "twice the ring",
        Bottleneck::Memory => "twice the memory",
        Bottleneck::CompletionQueue => "twice the completion queue",
        Bottleneck::MemoryBandwidth => "twice the memory bandwidth",
        Bottleneck::Iommu => "IOTLB misses half as long",
        Bottleneck::WireLoss => "half the loss",
        Bottleneck::PortBuffer => "twice the port buffer",
        Bottleneck::Clients => "twice the requests under way",
        _ => "twice the clock",
    }
}

impl Limit {
    /// What the best reliefs gave, if any were tried.
    pub fn trials(&self) -> Option<String> {
        let trial =
            |one: &Relief| format!("{} {}", doubled(one.resource), stats::three_digits(one.gbps));
        let each = Vec::from_iter(self.reliefs.iter().take(3).map(trial));
        (!each.is_empty()).then(|| format!("Simulated, in Gbit/s: {}.", each.join(", ")))
    }

    /// The reason for it. `counters` is what they suggest, with their sentence.
    pub fn reason(&self, (suggested, evidence): (Bottleneck, &str)) -> String {
        let figure = |gbps: f64| stats::three_digits(gbps);
        let tested = self.trials().unwrap_or_default();
        let (first, second) = (self.first.name(), self.second.name());
        let both = match (self.second(), self.together) {
            (None, _) => String::new(),
            _ if self.first == Bottleneck::Stall => format!(" It is short of {second}."),
            (_, Some(gbps)) => format!(
                " {first} and {second} limit together: twice as much of both gives {}.",
                figure(gbps)
            ),
            _ => format!(" {second} limits as well."),
        };
        if self.first != suggested {
            format!("Relieving it helps most. {tested}{both} What the counters show: {evidence}")
        } else if self.second().is_some() && !self.reliefs.is_empty() {
            format!("{evidence} {tested}{both}")
        } else {
            format!("{evidence}{both}")
        }
    }
}

/// As in `memory`, `memory + app_cpu` and `stall + memory`.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.both().map(Bottleneck::name)).join(" + "))
    }
}
