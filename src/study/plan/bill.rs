//! What to order for an answer, and how much each of its values has to spare.

use super::{Plan, Trial};
use crate::scenario::{Key, Value, keys};

/// A key that was minimized, with all others as in the answer.
pub struct Slack<'a> {
    pub key: &'static Key,
    pub value: &'a Value,
    /// The least value from which on the estimate meets the targets.
    pub least: &'a Value,
    /// The value before that one, and its trial.
    pub miss: Option<(&'a Value, &'a Trial)>,
}

impl Plan {
    /// Whether the answer is about a whole host, and not only about one NIC's settings.
    pub fn has_bill(&self) -> bool {
        let is_cores = |key| [keys::nic::cores, keys::host::cores].contains(&key);
        self.met
            && (self.prediction.scenario().settings().nic.count > 1
                || self.question.axes.iter().any(|axis| is_cores(axis.key)))
    }

    pub fn slacks(&self) -> Vec<Slack<'_>> {
        let each = self.question.axes.iter().enumerate().map(|(at, axis)| {
            let value = |candidate| &axis.values[self.question.position(candidate, at)];
            let mut line = self.along(at);
            line.retain(|trial| trial.candidate <= self.chosen);
            let miss = line.iter().rposition(|trial| trial.sound().is_none());
            let least =
                line.get(miss.map_or(0, |at| at + 1)).map_or(self.chosen, |it| it.candidate);
            Slack {
                key: axis.key,
                value: value(self.chosen),
                least: value(least),
                miss: miss.map(|at| (value(line[at].candidate), line[at])),
            }
        });
        each.collect()
    }
}
