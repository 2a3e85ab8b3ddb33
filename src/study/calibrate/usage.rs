//! Which costs a run pays, and how often.
//!
//! That depends on the costs themselves: an application that was always busy starts to sleep once
//! softirq is the slower side. So it is gathered over all the simulations of a run.

use std::collections::BTreeSet;

use crate::model::Metric;
use crate::scenario::costs::{COSTS, Cost};
use crate::study::prediction::Prediction;

/// An operation that is rarer than this, for each page, is not part of a run.
const RATE_MIN: f64 = 1e-5;

/// A core that is busy for this share of the busiest one's time may be the limit too.
const NEARLY: f64 = 0.95;

pub struct Usage {
    /// For each of `COSTS`, the most operations a page: in all, and with remote data.
    rates: [[f64; 2]; COSTS.len()],
    /// The symbols that run on the busiest cores. Throughput says nothing of the others.
    limiting: BTreeSet<String>,
}

impl Usage {
    pub fn new(prediction: &Prediction) -> Self {
        let mut usage = Self { rates: [[0.0; 2]; COSTS.len()], limiting: BTreeSet::new() };
        usage.add(prediction);
        usage
    }

    /// Returns whether `prediction` pays a cost that none before it did.
    pub fn add(&mut self, prediction: &Prediction) -> bool {
        let outcome = &prediction.outcomes[prediction.typical];
        let least = NEARLY * outcome.metrics[Metric::CpuBusiest];
        for core in outcome.cores.iter().filter(|core| core.total_pct() >= least) {
            let rows = prediction.profile.iter();
            let rows = rows.filter(|row| core.busy_pct[row.context as usize] > 0.0);
            self.limiting.extend(rows.map(|row| row.symbol.clone()));
        }
        let mut is_new = false;
        for (cost, known) in COSTS.iter().zip(&mut self.rates) {
            for (known, rate) in known.iter_mut().zip(prediction.rates(cost)) {
                if rate >= RATE_MIN {
                    is_new |= *known == 0.0;
                    *known = known.max(rate);
                }
            }
        }
        is_new
    }

    pub fn rates(&self, cost: &Cost) -> [f64; 2] {
        COSTS
            .iter()
            .position(|known| known.name == cost.name)
            .map_or([0.0; 2], |index| self.rates[index])
    }

    pub fn limits(&self, symbol: &str) -> bool {
        self.limiting.contains(symbol)
    }
}
