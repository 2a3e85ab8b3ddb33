//! How a simulated figure would move with the costs, if its counts of operations stayed as they were.

use crate::model::{Context, Metric};
use crate::scenario::costs::Cost;
use crate::scenario::{Key, cost_keys};
use crate::study::prediction::Prediction;
use crate::study::record::raw_means;

/// With a core this busy, a window or a ring is taken to limit only because the core is slow.
const NEARLY_FULL: f64 = 0.6;

/// Which of the receiver's cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    App,
    Softirq,
    Both,
}

impl Side {
    /// What a core with this many queues and applications runs.
    pub fn of_core(queues: usize, apps: usize) -> Self {
        match (queues, apps) {
            (0, _) => Self::App,
            (_, 0) => Self::Softirq,
            _ => Self::Both,
        }
    }

    fn has(self, context: Context) -> bool {
        self == Self::Both || (self == Self::App) == (context == Context::App)
    }
}

/// The costs behind `keys`, each with the index of its key: 0 for the local cost, and 1 for the remote.
pub fn costs_of(keys: &[&'static Key]) -> impl Iterator<Item = (&'static Cost, usize)> {
    let find = |key| {
        cost_keys().find_map(|(cost, own)| Some((cost, own.iter().position(|one| one == key)?)))
    };
    keys.iter().copied().filter_map(find)
}

/// One simulated run's cycles, which are linear in the costs.
#[derive(Clone, Copy)]
pub struct Counts<'a>(pub &'a Prediction);

impl<'a> Counts<'a> {
    pub fn symbol(self, cost: &Cost) -> &'a str {
        cost.symbol_on(&self.0.scenario().settings().driver.poll_symbol)
    }

    /// Cycles a page on one side, in one symbol or in all.
    pub fn cycles(self, side: Side, symbol: Option<&str>) -> f64 {
        let rows = self.0.profile.iter().filter(|row| side.has(row.context));
        rows.filter(|row| symbol.is_none_or(|symbol| row.symbol == symbol))
            .map(|row| row.cycles_per_page)
            .sum()
    }

    /// The share of a symbol's cycles that falls on one side.
    pub fn share(self, side: Side, symbol: &str) -> f64 {
        match (side, self.cycles(Side::Both, Some(symbol))) {
            (Side::Both, _) => 1.0,
            (_, 0.0) => 0.5,
            (_, all) => self.cycles(side, Some(symbol)) / all,
        }
    }

    /// How many cycles a page one more cycle of `key` adds on one side, in one symbol or in all.
    pub fn slope(self, key: &'static Key, side: Side, symbol: Option<&str>) -> f64 {
        costs_of(&[key])
            .filter(|(cost, _)| symbol.is_none_or(|symbol| self.symbol(cost) == symbol))
            .map(|(cost, at)| self.0.rates(cost)[at] * self.share(side, self.symbol(cost)))
            .sum()
    }
}

/// A metric as a function of factors on groups of costs.
#[derive(Clone, Debug)]
pub struct Response {
    metric: Metric,
    value: f64,
    /// Cycles a page in the application and in softirq.
    cycles: [f64; 2],
    /// Each group's part of those.
    groups: Vec<[f64; 2]>,
    /// The load of the busiest core of each `Side`.
    loads: [f64; 3],
    /// The load at which the busiest core holds throughput back.
    full: f64,
    /// How many times faster the run could be before something other than a core limits it.
    headroom: f64,
}

impl Response {
    pub fn new(prediction: &Prediction, metric: Metric, groups: &[&[&'static Key]]) -> Self {
        let (counts, sides) = (Counts(prediction), [Side::App, Side::Softirq]);
        let paid = |key, side| {
            counts.slope(key, side, None) * prediction.scenario().value(key).number().unwrap_or(0.0)
        };
        let part = |keys: &&[_]| sides.map(|side| keys.iter().map(|&key| paid(key, side)).sum());
        let mut loads = [0.0; 3];
        for core in &prediction.outcomes[prediction.typical].cores {
            let load = &mut loads[Side::of_core(core.queues, core.apps) as usize];
            *load = f64::max(*load, core.load_pct() / 100.0);
        }
        let busiest = loads.into_iter().fold(0.0, f64::max);
        let follows_cpu = !prediction.bottleneck().is_before_the_ring() && busiest > NEARLY_FULL;
        Self {
            metric,
            value: raw_means(&prediction.estimate.records)[metric],
            cycles: sides.map(|side| counts.cycles(side, None)),
            groups: groups.iter().map(part).collect(),
            loads,
            full: if follows_cpu { busiest } else { 1.0 },
            headroom: if follows_cpu { 100.0 / prediction.mean(Metric::LinkBusy) } else { 1.0 },
        }
    }

    /// The figure with each group's costs multiplied by its factor.
    pub fn at(&self, factors: impl Iterator<Item = f64>) -> f64 {
        let [mut app, mut softirq] = self.cycles;
        for (part, factor) in self.groups.iter().zip(factors) {
            app += part[0] * (factor - 1.0);
            softirq += part[1] * (factor - 1.0);
        }
        let [app_was, softirq_was] = self.cycles;
        let growth =
            [app / app_was, softirq / softirq_was, (app + softirq) / (app_was + softirq_was)];
        let load = self.loads.iter().zip(growth).map(|(load, growth)| load * growth);
        let speed = (self.full / load.fold(0.0, f64::max)).min(self.headroom);
        self.value
            * match self.metric {
                Metric::Throughput | Metric::Requests => speed,
                Metric::CpuApp => speed * growth[0],
                Metric::CpuTotal => speed * growth[2],
                _ => 1.0,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::Response;
    use crate::model::Metric;
    use crate::scenario::{Scenario, Value, find_key};
    use crate::study::prediction::simulate;

    #[test]
    fn a_dearer_copy_moves_the_estimate_as_it_moves_the_simulation() {
        let key = find_key("costs.copy_to_iter").unwrap();
        for (words, metric) in [
            ("app.placement=same", Metric::Throughput),
            ("app.placement=separate", Metric::Throughput),
            ("link.rate=10Gbps nic.rx_usecs=50us", Metric::CpuApp),
        ] {
            let run = "run.warmup=20ms run.duration=20ms run.replications=1 costs.copy_to_iter=0.4";
            let base = Scenario::load("hosts/spr-idpf").unwrap();
            let before = simulate(&base.with_words(&format!("{run} {words}")).unwrap());
            let after =
                simulate(&before.scenario().with_values(&[(key, Value::Number(0.8))]).unwrap());
            let estimate = Response::new(&before, metric, &[&[key]]).at([2.0].into_iter());
            let truth = after.mean(metric);
            assert!((truth / before.mean(metric) - 1.0).abs() > 0.25, "{words}");
            assert!((estimate / truth - 1.0).abs() < 0.05, "{words}: {estimate} {truth}");
        }
    }
}
