//! Which resource limits throughput, found by doubling each that the counters leave in doubt.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::change::Change;
use super::lab::{self, Estimate, Gauge};
use super::loss;
use super::record::{self, CORES, Record, by_name};
use super::stats::{self, three_digits};
use crate::model::{Bottleneck, CORE_FULL, Metric, PROVIDER_NOTABLE};

/// A resource that is busy for less than this percentage of the time has little to give.
const BUSY: f64 = 85.0;
/// A core matters sooner, since its delays lengthen the round trip and empty the ring.
const CORE_BUSY: f64 = 50.0;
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relief {
    #[serde(with = "by_name")]
    pub resource: Bottleneck,
    pub gbps: f64,
    /// Why it gives less than before, if it does.
    pub loss: Option<String>,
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

    pub fn test(base: &Estimate) -> Self {
        let mut limit = Self::untested(base.evidence());
        let (cores, loads) = busiest_cores(base);
        let suspects = suspects(base, limit.first, cores[0]);
        if suspects.len() > 1 {
            limit.probe(base, &suspects);
        }
        if limit.second().is_none() && limit.first.is_cpu() && loads[1] >= CORE_FULL {
            limit.second = if cores[0] == limit.first { cores[1] } else { cores[0] };
        }
        limit
    }

    fn probe(&mut self, base: &Estimate, suspects: &[Bottleneck]) {
        // The computing between a collective's steps would hide what a relief gains.
        let (now, noise) = base.of(Metric::BurstRate);
        let lossy = base.has_dropped() || base.means[Metric::DropsWire] > 0.0;
        let short = (!lossy).then(|| Gauge::short(base, suspects.len() + 2, TIME_SHARE)).flatten();
        let is_noisy = short.is_none() && noise > LEAD * now;
        let replications = if is_noisy { base.records.len().min(3) as u64 } else { 1 };
        let gauge = short.unwrap_or_else(|| Gauge::full(base));
        let runs = |resources: &[Bottleneck], from: u64, to: u64| {
            let change = Change::doubling(&base.scenario, &base.means, resources);
            let run = |change: Change| {
                lab::each(from..to, |one| gauge.measure(change.scenario.settings(), one))
            };
            change.map(run).unwrap_or_default()
        };
        let gbps = |records: &[Record]| stats::mean(&record::column(records, Metric::BurstRate));
        let mut tried = lab::each(suspects, |&resource| (resource, runs(&[resource], 0, 1)));
        tried.retain(|(_, records)| !records.is_empty());
        // Only those that noise could put first are worth more runs.
        let lead = tried.iter().map(|one| gbps(&one.1)).fold(0.0, f64::max) * CLOSE - noise;
        let close = Vec::from_iter(tried.iter_mut().filter(|one| gbps(&one.1) >= lead));
        if close.len() > 1 {
            lab::each(close, |(resource, records)| {
                records.extend(runs(&[*resource], 1, replications))
            });
        }
        self.reliefs = Vec::from_iter(tried.iter().map(|(resource, records)| {
            let other = || format!("{} then limits", record::evidence(records).name());
            Relief {
                resource: *resource,
                gbps: gbps(records),
                loss: loss::is_clear((now, noise), gbps(records))
                    .then(|| loss::of_runs(base, records).unwrap_or_else(other)),
            }
        }));
        self.reliefs.sort_by(|a, b| b.gbps.total_cmp(&a.gbps));

        let is_worth = |gbps: f64| gbps > (1.0 + GAIN) * now;
        let Some(best) = self.reliefs.first() else { return };
        let Some(own) = self.reliefs.iter().find(|one| one.resource == self.first) else {
            self.second = if is_worth(best.gbps) { best.resource } else { self.first };
            return;
        };
        let first =
            if best.gbps > (1.0 + LEAD) * own.gbps.max(now) + noise / 2.0 { best } else { own };
        // A core with time to spare does not limit alone, so what the counters show stays named.
        let has_time = first.resource.is_cpu() && base.means[Metric::CpuBurstBusiest] < CORE_FULL;
        self.first = first.resource;
        self.second = if has_time && is_worth(own.gbps) { own.resource } else { first.resource };
        let Some(next) = self.reliefs.iter().find(|one| one.resource != first.resource) else {
            return;
        };
        if is_worth(best.gbps) {
            if is_worth(next.gbps) && next.gbps - now >= NEARLY * (first.gbps - now) {
                self.second = next.resource;
            }
            return;
        }
        // A larger ring needs the memory to fill it, and more memory needs a ring to hold it.
        let buffers = [Bottleneck::RxRing, Bottleneck::Memory];
        let is_zero_copy = base.scenario.settings().app.api.is_zero_copy();
        let mut pairs = vec![[first.resource, next.resource]];
        if is_zero_copy
            && !buffers.iter().all(|one| pairs[0].contains(one))
            && buffers.iter().any(|one| suspects.contains(one))
        {
            pairs.push(buffers);
        }
        let together = lab::each(pairs, |pair| (pair, gbps(&runs(&pair, 0, replications))));
        // The cheaper pair is named if it gains nearly as much.
        let most = together.iter().map(|one| one.1).fold(0.0, f64::max);
        let is_named = |gbps: f64| is_worth(gbps) && gbps - now >= NEARLY * (most - now);
        if let Some((pair, gbps)) = together.into_iter().rfind(|one| is_named(one.1)) {
            ([self.first, self.second], self.together) = (pair, Some(gbps));
        }
    }
}

/// The kinds of core with their loads, the busiest first.
fn busiest_cores(base: &Estimate) -> ([Bottleneck; 3], [f64; 3]) {
    let load =
        |at: usize| stats::mean(&Vec::from_iter(base.records.iter().map(|one| one.loads[at])));
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| load(b).total_cmp(&load(a)));
    (order.map(|at| CORES[at]), order.map(load))
}

/// What the counters name, and whatever else is near its limit.
fn suspects(base: &Estimate, named: Bottleneck, busiest_core: Bottleneck) -> Vec<Bottleneck> {
    let (settings, means) = (base.scenario.settings(), &base.means.in_bursts());
    let dropped = base.has_dropped();
    let short_of_memory = settings.app.api.is_zero_copy()
        && means[Metric::MemoryPeak] >= 0.8 * settings.memory.size.0 as f64;
    let busiest = means[Metric::CpuBusiest];
    let waits = means[Metric::SenderRwnd] + means[Metric::SenderSndbuf];
    let link = match settings.pcie_rate().gbps() * settings.nic.count as f64
        <= settings.payload_max_gbps()
    {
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
        (Bottleneck::TcpWindow, waits >= 10.0 && (busiest < SATURATED || settings.flows() > 1)),
        (Bottleneck::CompletionQueue, means[Metric::CqFull] > 0.0),
        (Bottleneck::Sender, means[Metric::SenderCpu] >= BUSY * settings.sender_cores() as f64),
        (link, means[Metric::LinkBusy].max(means[Metric::TxBusy]) >= BUSY),
        (Bottleneck::WireLoss, means[Metric::DropsWire] > 0.0 && means[Metric::SenderCwnd] >= 10.0),
        (Bottleneck::PortBuffer, means[Metric::DropsPort] > 0.0),
        (
            Bottleneck::Clients,
            named.is_cpu() && busiest < SATURATED && means[Metric::Requests] > 0.0,
        ),
        (Bottleneck::MemoryBandwidth, means[Metric::ChannelsBusy] >= BUSY),
        (Bottleneck::SocketLink, means[Metric::SocketsBusy] >= BUSY),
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

impl Limit {
    /// What the best reliefs gave, if any were tried.
    pub fn trials(&self) -> Option<String> {
        let shown = || self.reliefs.iter().take(3);
        let trial =
            |one: &Relief| format!("{} gives {}", one.resource.doubled(), three_digits(one.gbps));
        let each = Vec::from_iter(shown().map(trial));
        let together = self.together.map(|gbps| {
            let (first, second, gbps) = (self.first, self.second, three_digits(gbps));
            format!(
                " Only both together help: {} and {} give {gbps}.",
                first.doubled(),
                second.doubled()
            )
        });
        // A loss needs its reason where it is of what the verdict names.
        let losses = shown()
            .filter(|one| self.both().any(|named| named == one.resource))
            .filter_map(|one| {
                Some(format!(" With {} alone, {}.", one.resource.doubled(), one.loss.as_ref()?))
            });
        let more: String = together.into_iter().chain(losses).collect();
        (!each.is_empty()).then(|| format!("In further runs, {} Gbit/s.{more}", each.join(", ")))
    }

    /// The reason for it, given what the counters suggest and their sentence.
    pub fn reason(&self, suggested: Bottleneck, evidence: &str, busiest: f64) -> String {
        let (tested, second) = (self.trials().unwrap_or_default(), self.second.name());
        let both = match (self.second(), self.together) {
            (None, _) | (_, Some(_)) => String::new(),
            _ if self.first == Bottleneck::Stall => format!(" It is short of {second}."),
            _ => format!(" {second} limits as well."),
        };
        let has_loss =
            self.reliefs.iter().any(|one| one.resource == self.first && one.loss.is_some());
        if self.first != suggested {
            let lead = match self.together {
                Some(_) => "",
                None if self.first.is_cpu() && busiest < CORE_FULL => {
                    "The core is not full, but data waits for it, and a faster one helps most. "
                }
                None => "Relieving it helps most. ",
            };
            format!("{lead}{tested}{both} What the counters show: {evidence}")
        } else if (self.second().is_some() || has_loss) && !self.reliefs.is_empty() {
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
