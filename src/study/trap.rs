//! A host with two states: how the replications show one, and the smallest change that removes it.

use super::change::{Change, Kind};
use super::lab::Estimate;
use super::record::Record;
use super::stats::{self, three_digits};
use crate::model::{Drag, Metric, Trap};
use crate::scenario::choices::{KernelVersion, Steering};
use crate::scenario::{Key, Settings, Value, keys};
use crate::units::Bytes;

/// A change must keep this share of the healthy throughput.
const KEPT: f64 = 0.9;
/// Enough for every jolt to come twice.
const REPLICATIONS: usize = 4;

/// What a jolt found, or else replications that their start alone has put into two states.
pub fn find(settings: &Settings, records: &[Record]) -> Option<Trap> {
    let by_rate = |a: &&Record, b: &&Record| {
        a.metrics[Metric::Throughput].total_cmp(&b.metrics[Metric::Throughput])
    };
    // Another hash is another host. Drops come and go, so only a jolt shows that they last.
    let is_one_host = settings.nic.queues == 1 || settings.nic.steering != Steering::Rss;
    let split = || {
        let (fast, slow) = (records.iter().max_by(by_rate)?, records.iter().min_by(by_rate)?);
        Trap::between(&fast.metrics, &slow.metrics, "the start of the traffic".to_owned())
            .filter(|trap| is_one_host && matches!(trap.drag, Drag::Provider | Drag::Cache))
    };
    let jolted = records.iter().find_map(|one| one.trap.clone());
    let mut trap = jolted.clone().or_else(split).filter(|_| settings.run.jolt.is_some())?;
    // A replication may have changed its state while it was measured.
    let middle = (trap.healthy_gbps + trap.slow_gbps) / 2.0;
    let tenths = records.iter().flat_map(|one| one.tenths);
    let (fast, slow): (Vec<f64>, Vec<f64>) = tenths.partition(|gbps| *gbps > middle);
    if trap.drag != Drag::Stall && !fast.is_empty() {
        trap.healthy_gbps = stats::median(&fast);
    }
    if jolted.is_none() && !slow.is_empty() {
        trap.slow_gbps = stats::median(&slow);
    }
    Some(trap)
}

impl Trap {
    /// Both states, and what leads from one to the other.
    pub fn summary(&self) -> String {
        let slow = match (self.drag, three_digits(self.slow_gbps)) {
            (Drag::Stall, 0.0) => "stalls".to_owned(),
            (Drag::Stall, gbps) => format!("loses flows for good, which leaves {gbps} Gbit/s,"),
            (_, gbps) => format!("stays at {gbps} Gbit/s"),
        };
        format!(
            "it runs at {} Gbit/s, but {slow} after {}",
            three_digits(self.healthy_gbps),
            self.trigger
        )
    }
}

/// A change after which the host has one state.
#[derive(Clone, Debug)]
pub struct Way {
    pub change: Change,
    pub gbps: f64,
}

/// The first that works, of changes that grow in size and in effort.
pub fn way_out(base: &Estimate, trap: &Trap) -> Option<Way> {
    let scenario = &base.scenario;
    let scaled = |kind: Kind, key: &'static Key, now: &Value, factor: f64| {
        let unit = if matches!(now, Value::Size(_)) { Bytes::mib(1).0 as f64 } else { 1.0 };
        let number = (now.number().unwrap_or(0.0) * factor / unit).ceil() * unit;
        (kind, key, now.like(number))
    };
    let own = |kind, key, factors: &[f64]| {
        Vec::from_iter(factors.iter().map(|&factor| scaled(kind, key, scenario.value(key), factor)))
    };
    let rcvbuf = Value::Size(Bytes(base.means[Metric::Rcvbuf] as u64));
    let limits = [0.5, 0.25].map(|by| scaled(Kind::Host, keys::kernel::tcp_rmem_max, &rcvbuf, by));
    let ring = own(Kind::Host, keys::nic::rx_ring, &[2.0, 4.0]);
    let changes = match trap.drag {
        Drag::Stall | Drag::Memory => {
            own(Kind::Application, keys::memory::size, &[1.1, 1.25, 1.5, 2.0, 4.0])
        }
        Drag::Ring => ring,
        Drag::Cache => limits.to_vec(),
        Drag::Provider => {
            let huge = (Kind::Application, keys::memory::segment_size, Value::Size(Bytes::mib(2)));
            let newest = (Kind::Kernel, keys::kernel::version, Value::Word(KernelVersion::NEWEST));
            [ring, limits.to_vec(), vec![huge, newest]].concat()
        }
    };
    changes.into_iter().find_map(|(kind, key, value)| {
        let change = Change::new(scenario, kind, vec![(key, value)], "")?;
        let change =
            Some(change).filter(|it| super::change::host::adds_no_doubt(scenario, &it.scenario))?;
        let works = |count: usize| {
            let tried = base.lab.first(&change.scenario, count);
            Some(tried.throughput())
                .filter(|gbps| tried.trouble().is_none() && *gbps >= KEPT * trap.healthy_gbps)
        };
        works(1)
            .and_then(|_| works(REPLICATIONS.max(base.count())))
            .map(|gbps| Way { change, gbps })
    })
}
