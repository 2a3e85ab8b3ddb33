//! How far an answer is from missing its targets, and from the cliff below that.

use super::{Plan, Trial};
use crate::model::{Bottleneck, Metric};
use crate::scenario::{Key, Value};
use crate::study::uncertainty::is_cliff;

/// A smaller value of the key, at the scenario's own values for all that is not known.
pub struct Edge<'a> {
    pub value: &'a Value,
    /// How far it is below the answer.
    pub below_pct: f64,
    pub throughput_gbps: f64,
}

pub struct Margin<'a> {
    pub key: &'static Key,
    /// The smallest value from which on all that were tried meet the targets, and the one below it.
    pub least: Edge<'a>,
    pub miss: Option<Edge<'a>>,
    /// The largest at which throughput has fallen by far more than the key has.
    pub cliff: Option<Edge<'a>>,
}

impl Plan {
    /// `None` without an answer that is a number.
    pub fn margin(&self) -> Option<Margin<'_>> {
        let (question, axis) = (&self.question, self.question.sized_axis());
        let size = question.size(self.chosen).filter(|size| self.met && *size > 0.0)?;
        let mut line = self.along(axis);
        line.retain(|trial| trial.candidate <= self.chosen && trial.finding.is_ok());
        let gbps = |trial: &Trial| {
            trial.finding.as_ref().map_or(0.0, |one| one.estimate.means[Metric::Throughput])
        };
        let edge = |trial: &Trial| {
            let below_pct = 100.0 * (1.0 - question.size(trial.candidate)? / size);
            Some(Edge {
                value: question.sized_value(trial.candidate),
                below_pct,
                throughput_gbps: gbps(trial),
            })
        };
        let miss = line.iter().rposition(|trial| trial.sound().is_none());
        // A cliff is measured from the last value that works, so that headroom does not flatten it.
        let last = line.get(miss.map_or(0, |at| at + 1))?;
        let has_fallen = |trial: &&&Trial| {
            let factor = question.size(trial.candidate).zip(question.size(last.candidate));
            trial.finding.as_ref().is_ok_and(|one| one.bottleneck() == Bottleneck::Stall)
                || gbps(trial) < gbps(last)
                    && factor
                        .is_some_and(|(low, high)| is_cliff(gbps(last), gbps(trial), low / high))
        };
        Some(Margin {
            key: question.axes[axis].key,
            least: edge(last)?,
            miss: miss.and_then(|at| edge(line[at])),
            cliff: line
                .iter()
                .rev()
                .filter(|one| one.candidate < last.candidate)
                .find(has_fallen)
                .and_then(|one| edge(one)),
        })
    }
}
