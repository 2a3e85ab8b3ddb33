//! Ranges for the settings that decide most, where the files do not give them.

use super::Draft;
use crate::scenario::{Key, keys};

/// Ethernet's usual rates.
const RATES_GBPS: [f64; 9] = [1.0, 10.0, 25.0, 40.0, 50.0, 100.0, 200.0, 400.0, 800.0];
/// The fastest link that a host is taken to have, unless its traffic shows more.
const RATE_MAX_GBPS: f64 = 400.0;

/// A line of the scenario's `[uncertain]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    pub key: &'static Key,
    pub range: String,
    pub reason: String,
}

impl Draft<'_, '_> {
    pub(super) fn ranges(&self) -> Vec<Bounds> {
        let settings = self.scenario.settings();
        let runs = self.selection.facts.runs.iter();
        let paced = self.is_set(keys::traffic::offered).then_some(settings.traffic.offered.0 / 1e9);
        let carried = runs.filter_map(|run| run.throughput_gbps).chain(paced).fold(0.0, f64::max);
        let rate = RATES_GBPS.into_iter().find(|rate| *rate >= carried);
        let rates = rate.map(|least| format!("{least}Gbps..{}Gbps", least.max(RATE_MAX_GBPS)));
        let rings = format!("{}..{}", settings.nic.rx_ring, settings.driver.ring_max);
        let bounds = |(key, range, what): (&'static Key, Option<String>, &str)| {
            let reason =
                format!("not learnt: {what}; the estimate is for {}", self.scenario.value(key));
            Some(Bounds { key, range: range.filter(|_| !self.is_set(key))?, reason })
        };
        let open = [
            (keys::link::rate, rates, "the usual rates that no benchmark rules out"),
            (keys::nic::rx_ring, Some(rings), "from the driver's default to its largest"),
        ];
        open.into_iter().filter_map(bounds).collect()
    }
}
