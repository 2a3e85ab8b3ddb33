//! Works through many scenarios, of which some are the same.

use super::each;
use crate::scenario::Scenario;
use crate::study::prediction::{Prediction, simulate};

/// Hears of each step of a long piece of work, from any thread.
pub type Step<'a> = &'a (dyn Fn() + Sync);

/// What `work` makes of each scenario. Those that are the same are worked on once.
pub fn each_distinct<T: Sync, R: Clone + Send>(
    items: &[T],
    scenario: impl Fn(&T) -> &Scenario,
    work: impl Fn(&T) -> R + Sync + Send,
    step: Step<'_>,
) -> Vec<R> {
    let identity = |item| (scenario(item).name(), scenario(item).settings());
    let first = |item| items.iter().position(|other| identity(other) == identity(item));
    let firsts: Vec<usize> = items.iter().filter_map(first).collect();
    let results = each(0..items.len(), |at| {
        let result = (firsts[at] == at).then(|| work(&items[at]));
        step();
        result
    });
    firsts.iter().filter_map(|&at| results[at].clone()).collect()
}

pub fn simulate_each(scenarios: &[Scenario], step: Step<'_>) -> Vec<Prediction> {
    each_distinct(scenarios, |scenario| scenario, simulate, step)
}
