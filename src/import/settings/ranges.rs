//! Ranges for the settings that decide most, where the files do not give them.

use super::Draft;
use crate::import::facts::Run;
use crate::scenario::{Key, Value, keys};
use crate::units::Rate;

/// Ethernet's usual rates.
const RATES_GBPS: [f64; 9] = [1.0, 10.0, 25.0, 40.0, 50.0, 100.0, 200.0, 400.0, 800.0];
/// The fastest link that a host is taken to have, unless its traffic shows more.
const RATE_MAX_GBPS: f64 = 400.0;

/// Traffic that takes this share of a usual rate fills that link, once framing is added.
const FULL_SHARE: f64 = 0.9;
/// Other traffic is taken to leave this much room, on a link of at least this rate.
const ROOM: (f64, f64) = (1.5, 10.0);
/// The smallest ring that common drivers start with.
const RING_LEAST: u64 = 256;

/// A line of the scenario's `[uncertain]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    pub key: &'static Key,
    pub range: String,
    pub reason: String,
    /// What to predict with, where the traffic suggests something else than the built-in host has.
    pub guess: Option<Value>,
}

impl Draft<'_, '_> {
    /// The most that a benchmark or the NIC's counters show, in Gbit/s.
    fn carried(&self) -> f64 {
        let (facts, settings) = (self.selection.facts, self.scenario.settings());
        let paced = self.is_set(keys::traffic::offered).then_some(settings.traffic.offered.0 / 1e9);
        let own = facts.deltas.iter().filter(|delta| self.selection.owns(&delta.owner));
        let counted = own.filter_map(|delta| Some(delta.per_second.get("rx_bytes")? * 8e-9));
        let measured = facts.runs.iter().filter_map(|run| run.throughput_gbps);
        measured.chain(paced).chain(counted).fold(0.0, f64::max)
    }

    pub(super) fn ranges(&self) -> Vec<Bounds> {
        let (settings, carried) = (self.scenario.settings(), self.carried());
        let from = |least: f64| RATES_GBPS.into_iter().find(|rate| *rate >= least);
        let rates =
            from(carried).map(|least| format!("{least}Gbps..{}Gbps", least.max(RATE_MAX_GBPS)));
        let is_cpu_bound = self.selection.facts.runs.iter().any(Run::is_receiver_full);
        let full = from(carried).filter(|rate| carried >= FULL_SHARE * rate && !is_cpu_bound);
        let rate = full.or(from((ROOM.0 * carried).max(ROOM.1))).or(from(carried));
        let rate = rate.filter(|_| carried > 0.0).map(|gbps| Value::Rate(Rate(gbps * 1e9)));
        let least = if self.is_set(keys::nic::driver) { settings.nic.rx_ring } else { RING_LEAST };
        let rings = format!("{least}..{}", settings.driver.ring_max);
        let bounds =
            |(key, range, guess, what): (&'static Key, Option<String>, Option<Value>, &str)| {
                let value = guess.as_ref().unwrap_or(self.scenario.value(key));
                let reason = format!("not learnt: {what}; the estimate is for {value}");
                Some(Bounds { key, range: range.filter(|_| !self.is_set(key))?, reason, guess })
            };
        let open = [
            (keys::link::rate, rates, rate, "the usual rates that the traffic does not rule out"),
            (keys::nic::rx_ring, Some(rings), None, "from a driver's default to its largest"),
        ];
        open.into_iter().filter_map(bounds).collect()
    }
}
