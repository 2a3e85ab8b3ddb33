//! How a simulated figure would move if groups of prices were scaled, with its counts as they were.

use super::Published;
use crate::error::Result;
use crate::model::{Context, Metric};
use crate::scenario::{Key, cost_keys};
use crate::study::prediction::Prediction;

/// With a core this busy, a window or a ring is taken to limit only because the core is slow.
const NEARLY_FULL: f64 = 0.6;

#[derive(Clone, Debug)]
pub struct Linear {
    metric: Metric,
    value: f64,
    /// Cycles a page in the application and in softirq.
    cycles: [f64; 2],
    /// Each group's part of those.
    groups: Vec<[f64; 2]>,
    /// The load of the busiest core that runs the application, softirq, and both.
    loads: [f64; 3],
    /// The load at which the busiest core holds throughput back.
    full: f64,
    /// How many times faster the run could be before something other than a core limits it.
    headroom: f64,
}

impl Linear {
    /// `groups` holds the cost keys that are scaled together.
    fn new(prediction: &Prediction, metric: Metric, groups: &[Vec<&'static Key>]) -> Self {
        let by_side = |symbol: Option<&str>| {
            let mut cycles = [0.0; 2];
            for row in &prediction.profile {
                if symbol.is_none_or(|symbol| row.symbol == symbol) {
                    cycles[usize::from(row.context != Context::App)] += row.cycles_per_page;
                }
            }
            cycles
        };
        let scenario = &prediction.scenario;
        let part = |group: &Vec<&Key>| {
            let mut part = [0.0; 2];
            for (cost, keys) in cost_keys() {
                let sides = by_side(Some(cost.symbol_on(&scenario.settings().driver.poll_symbol)));
                let app = sides[0] / (sides[0] + sides[1]).max(f64::MIN_POSITIVE);
                for (key, rate) in keys.iter().zip(prediction.rates(cost)) {
                    if group.contains(&key) {
                        let paid = rate * scenario.value(key).number().unwrap_or(0.0);
                        part = [part[0] + paid * app, part[1] + paid * (1.0 - app)];
                    }
                }
            }
            part
        };

        let mut loads = [0.0; 3];
        for core in &prediction.outcomes[prediction.typical].cores {
            let kind = if core.queues == 0 { 0 } else { 1 + usize::from(core.apps > 0) };
            loads[kind] = f64::max(loads[kind], core.load_pct() / 100.0);
        }
        let busiest = loads.into_iter().fold(0.0, f64::max);
        let follows_cpu = !prediction.bottleneck().is_before_the_ring() && busiest > NEARLY_FULL;
        Self {
            metric,
            value: prediction.means[metric],
            cycles: by_side(None),
            groups: groups.iter().map(part).collect(),
            loads,
            full: if follows_cpu { busiest } else { 1.0 },
            headroom: if follows_cpu { 100.0 / prediction.means[Metric::LinkBusy] } else { 1.0 },
        }
    }

    /// The same for the figure that was published for `point`.
    pub fn of(
        point: &Published,
        prediction: &Prediction,
        groups: &[Vec<&'static Key>],
    ) -> Result<Self> {
        let linear = Self::new(prediction, point.metric()?, groups);
        Ok(Self { value: linear.value * point.scale(prediction.scenario.settings()), ..linear })
    }

    /// The figure with each group's prices multiplied by its factor.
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
    use super::Linear;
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
                simulate(&before.scenario.with_values(&[(key, Value::Number(0.8))]).unwrap());
            let estimate = Linear::new(&before, metric, &[vec![key]]).at([2.0].into_iter());
            let truth = after.means[metric];
            assert!((truth / before.means[metric] - 1.0).abs() > 0.25, "{words}");
            assert!((estimate / truth - 1.0).abs() < 0.05, "{words}: {estimate} {truth}");
        }
    }
}
