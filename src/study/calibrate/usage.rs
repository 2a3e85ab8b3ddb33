//! Which costs a run pays, and how often.
//!
//! That depends on the costs themselves: an application that was always busy starts to sleep once
//! softirq is the slower side. So it is gathered over all the simulations of a run.

use crate::scenario::costs::{COSTS, Cost};
use crate::study::prediction::Prediction;

/// An operation that is rarer than this, for each page, is not part of a run.
const RATE_MIN: f64 = 1e-5;

/// For each of `COSTS`, the most operations a page: in all, and with remote data.
pub struct Usage([[f64; 2]; COSTS.len()]);

impl Usage {
    pub fn new(prediction: &Prediction) -> Self {
        let mut usage = Self([[0.0; 2]; COSTS.len()]);
        usage.add(prediction);
        usage
    }

    /// Returns whether `prediction` pays a cost that none before it did.
    pub fn add(&mut self, prediction: &Prediction) -> bool {
        let mut is_new = false;
        for (cost, known) in COSTS.iter().zip(&mut self.0) {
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
            .map_or([0.0; 2], |index| self.0[index])
    }
}
