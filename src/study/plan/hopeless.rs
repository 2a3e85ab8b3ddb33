//! Candidates that need no run, since another shows that buffers are not what they lack.
//!
//! A host that is too slow though it drops nothing gains nothing from a larger ring or other memory.

use std::collections::BTreeMap;

use super::Question;
use crate::model::Metric;
use crate::scenario::{Key, keys};
use crate::study::bottleneck::Limit;
use crate::study::expr::{Expr, Reading};
use crate::study::judge::Figures;
use crate::study::lab::Estimate;

/// Above this share of the cycles, less memory or a larger ring may shorten gen_pool's walks.
const PROVIDER_MAX_PCT: f64 = 2.0;
const SPEEDS: [Metric; 6] = [
    Metric::Throughput,
    Metric::BurstRate,
    Metric::Requests,
    Metric::Steps,
    Metric::StepP50,
    Metric::StepP99,
];

pub(super) struct Hopeless<'a> {
    question: &'a Question,
    ring: Option<usize>,
    memory: Option<usize>,
    /// For each family, the position of the ring from which on it is too slow.
    from: BTreeMap<usize, usize>,
}

impl<'a> Hopeless<'a> {
    pub fn new(question: &'a Question) -> Self {
        // A single key's candidates are all shown, so they are all run.
        let axis = |key: &Key| {
            question
                .axes
                .iter()
                .position(|axis| axis.key == key)
                .filter(|_| question.axes.len() > 1)
        };
        let (ring, memory) = (axis(keys::nic::rx_ring), axis(keys::memory::size));
        Self { question, ring, memory, from: BTreeMap::new() }
    }

    /// The same for all candidates that differ only in their ring and memory.
    pub fn family(&self, candidate: usize) -> usize {
        let offset = |axis| self.question.position(candidate, axis) * self.question.stride(axis);
        candidate - self.ring.into_iter().chain(self.memory).map(offset).sum::<usize>()
    }

    /// The candidate with the most memory, which is run first.
    pub fn witness(&self, candidate: usize) -> usize {
        self.memory.map_or(candidate, |axis| {
            let Question { axes, .. } = self.question;
            let more = axes[axis].values.len() - 1 - self.question.position(candidate, axis);
            candidate + more * self.question.stride(axis)
        })
    }

    fn ring_of(&self, candidate: usize) -> usize {
        self.ring.map_or(0, |axis| self.question.position(candidate, axis))
    }

    pub fn has(&self, candidate: usize) -> bool {
        self.from.get(&self.family(candidate)).is_some_and(|from| self.ring_of(candidate) >= *from)
    }

    /// True if `estimate`, of the candidate as it is or in a case that it must withstand, leaves no hope.
    pub fn learn(&mut self, candidate: usize, estimate: &Estimate) -> bool {
        let is_hopeless = self.ring.or(self.memory).is_some() && self.is_too_slow(estimate);
        if is_hopeless {
            let ring = self.ring_of(candidate);
            let from = self.from.entry(self.family(candidate)).or_insert(ring);
            *from = ring.min(*from);
        }
        is_hopeless
    }

    fn is_too_slow(&self, estimate: &Estimate) -> bool {
        let figures = Figures::of(estimate, &Limit::untested(estimate.evidence()));
        let mut slower = figures.clone();
        for metric in SPEEDS {
            slower.means[metric] *= if metric.is_of_steps() { 1e6 } else { 0.0 };
        }
        let misses = |target: &Expr| {
            !target.names_bottleneck()
                && target.metrics().iter().all(|metric| SPEEDS.contains(metric))
                && [&figures, &slower].into_iter().all(|it| !target.holds(it, Reading::Mean))
        };
        !estimate.has_dropped()
            && estimate.trouble().is_none()
            && estimate.means[Metric::ProviderCycles] <= PROVIDER_MAX_PCT
            && self.question.targets.iter().any(misses)
    }
}
