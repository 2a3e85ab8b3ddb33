//! Turns measurements into equations that are linear in the costs.

use super::{MeasuredProfile, Method, Observation, Problem, Unknown};
use crate::model::{Bottleneck, Context, Metric};
use crate::scenario::cost_keys;
use crate::scenario::costs::Cost;
use crate::study::prediction::Prediction;
use crate::units::PAGE_SIZE;

/// The relative error that counts as one standard deviation in a throughput.
pub const THROUGHPUT_ERROR: f64 = 0.02;
/// The same in CPU use or cycles a page.
pub const CPU_ERROR: f64 = 0.04;
/// The same in a line of a profile, which moves with the state of the caches.
const LINE_ERROR: f64 = 0.1;
/// No line is known better than to this many cycles a page.
const LINE_ERROR_MIN: f64 = 2.0;
const UNCERTAIN_FACTOR: f64 = 3.0;
/// A measured throughput this near a full link's says nothing of the CPUs.
const NEAR_LIMIT: f64 = 0.94;

/// `slopes . values = target`, in standard deviations.
#[derive(Clone, Debug)]
pub struct Row {
    pub slopes: Vec<f64>,
    pub target: f64,
    /// Whether anything up to the target will do.
    pub at_most: bool,
}

/// Which of the receiver's cycles an equation is about.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    App,
    Softirq,
    Both,
}

impl Side {
    fn has(self, context: Context) -> bool {
        self == Self::Both || (self == Self::App) == (context == Context::App)
    }
}

/// The costs behind an unknown's keys, and whether each key is the remote price.
fn costs_of(unknown: &Unknown) -> impl Iterator<Item = (&'static Cost, bool)> {
    cost_keys()
        .flat_map(|(cost, keys)| [(cost, &keys[0], false), (cost, &keys[1], true)])
        .filter_map(|(cost, key, remote)| {
            unknown.keys.iter().any(|own| own.name == key.name).then_some((cost, remote))
        })
}

/// One simulated run, as a linear function of the costs.
pub struct Run<'a> {
    pub problem: &'a Problem,
    pub prediction: &'a Prediction,
}

impl<'a> Run<'a> {
    fn symbol(&self, cost: &Cost) -> &'a str {
        cost.symbol_on(&self.prediction.scenario.settings().driver.poll_symbol)
    }

    /// The symbols whose costs `method` finds.
    pub fn symbols(&self, method: Method) -> Vec<&'a str> {
        let unknowns = self.problem.unknowns.iter().filter(|unknown| unknown.method == method);
        let mut symbols: Vec<&str> =
            unknowns.flat_map(costs_of).map(|(cost, _)| self.symbol(cost)).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Cycles a page on one side, in one symbol or in all.
    fn cycles(&self, side: Side, symbol: Option<&str>) -> f64 {
        let rows = self.prediction.profile.iter().filter(|row| side.has(row.context));
        rows.filter(|row| symbol.is_none_or(|symbol| row.symbol == symbol))
            .map(|row| row.cycles_per_page)
            .sum()
    }

    /// The share of a symbol's cycles that falls on one side.
    fn share(&self, side: Side, symbol: &str) -> f64 {
        match (side, self.cycles(Side::Both, Some(symbol))) {
            (Side::Both, _) => 1.0,
            (_, 0.0) => 0.5,
            (_, all) => self.cycles(side, Some(symbol)) / all,
        }
    }

    /// How many cycles a page one more cycle of each unknown adds.
    fn slopes(&self, side: Side, symbol: Option<&str>) -> Vec<f64> {
        let of_cost = |(cost, remote): (&Cost, bool)| {
            self.prediction.rates(cost)[usize::from(remote)] * self.share(side, self.symbol(cost))
        };
        let counts =
            |(cost, _): &(&Cost, bool)| symbol.is_none_or(|symbol| self.symbol(cost) == symbol);
        self.problem
            .unknowns
            .iter()
            .map(|unknown| costs_of(unknown).filter(counts).map(of_cost).sum())
            .collect()
    }

    /// How far the searched symbols are from their profile lines. The search will close that gap,
    /// so other costs must not.
    fn searched_excess(&self, side: Side, profile: Option<&MeasuredProfile>) -> f64 {
        let Some(profile) = profile else { return 0.0 };
        let excess = |symbol: &str| {
            let cycles = self.cycles(Side::Both, Some(symbol));
            let measured =
                profile.line(symbol).map_or(cycles.min(profile.floor), |line| line.cycles_per_page);
            (cycles - measured) * self.share(side, symbol)
        };
        self.symbols(Method::Search).into_iter().map(excess).sum()
    }

    /// The equation that moves these cycles to `wanted`, from where `values` put them.
    fn row(
        &self,
        side: Side,
        symbol: Option<&str>,
        wanted: f64,
        error: f64,
        values: &[f64],
    ) -> Row {
        let slopes: Vec<f64> =
            self.slopes(side, symbol).iter().map(|slope| slope / error).collect();
        let at_values: f64 = slopes.iter().zip(values).map(|(slope, value)| slope * value).sum();
        Row {
            slopes,
            target: at_values + (wanted - self.cycles(side, symbol)) / error,
            at_most: false,
        }
    }

    fn profile_rows(&self, profile: &MeasuredProfile, values: &[f64]) -> Vec<Row> {
        let row = |symbol| {
            let line = profile.line(symbol);
            let wanted = line.map_or(profile.floor, |line| line.cycles_per_page);
            let doubt =
                if line.is_some_and(|line| line.uncertain) { UNCERTAIN_FACTOR } else { 1.0 };
            let error = doubt * (LINE_ERROR * wanted).max(LINE_ERROR_MIN);
            wanted.is_finite().then(|| Row {
                at_most: line.is_none(),
                ..self.row(Side::Both, Some(symbol), wanted, error, values)
            })
        };
        self.symbols(Method::Read).into_iter().filter_map(row).collect()
    }

    /// The side whose core limits throughput, and the cycles a page that would give `measured`.
    fn cycles_for_throughput(&self, measured: f64) -> Option<(Side, f64)> {
        let prediction = self.prediction;
        let cores = &prediction.outcomes[prediction.typical].cores;
        let core = cores.iter().max_by(|a, b| a.total_pct().total_cmp(&b.total_pct()))?;
        let side = match (core.queues, core.apps) {
            (0, _) => Side::App,
            (_, 0) => Side::Softirq,
            _ => Side::Both,
        };
        let slowdown = prediction.throughput_gbps() / measured;
        let headroom = match prediction.bottleneck() {
            limit if limit.is_before_the_ring() => {
                (slowdown * NEAR_LIMIT > 1.0).then(|| 100.0 / core.total_pct().max(1.0))?
            }
            Bottleneck::Stall => return None,
            _ => (core.total_pct() > 50.0).then_some(1.0)?,
        };
        Some((side, self.cycles(side, None) * slowdown * headroom))
    }

    fn total_rows(&self, observation: &Observation, values: &[f64]) -> Vec<Row> {
        let measured = |wanted| {
            observation
                .metrics
                .iter()
                .find(|(metric, _)| *metric == wanted)
                .map(|(_, value)| *value)
        };
        let gbps = measured(Metric::Throughput).unwrap_or(self.prediction.throughput_gbps());
        let pages_per_second = gbps * 1e9 / 8.0 / PAGE_SIZE.0 as f64;
        let per_page = |percent: f64| {
            percent / 100.0 * observation.scenario.settings().host.clock.0 / pages_per_second
        };
        let row = |&(metric, value): &(Metric, f64)| {
            let ((side, wanted), error) = match metric {
                Metric::Throughput => (self.cycles_for_throughput(value)?, THROUGHPUT_ERROR),
                Metric::CyclesPerPage => ((Side::Both, value), CPU_ERROR),
                Metric::CpuTotal => ((Side::Both, per_page(value)), CPU_ERROR),
                Metric::CpuApp => ((Side::App, per_page(value)), CPU_ERROR),
                Metric::CpuSoftirq => ((Side::Softirq, per_page(value)), CPU_ERROR),
                _ => return None,
            };
            let excess = self.searched_excess(side, observation.profile.as_ref());
            wanted
                .is_normal()
                .then(|| self.row(side, None, wanted + excess, error * wanted, values))
        };
        observation.metrics.iter().filter_map(row).collect()
    }
}

/// The equations for the unknowns of `method`, from `predictions` that were made with `values`.
pub fn build(
    problem: &Problem,
    predictions: &[Prediction],
    values: &[f64],
    method: Method,
) -> Vec<Row> {
    let rows = |(observation, prediction): (&Observation, &Prediction)| {
        let run = Run { problem, prediction };
        match (method, &observation.profile) {
            (Method::Read, Some(profile)) => run.profile_rows(profile, values),
            (Method::Solve, _) => run.total_rows(observation, values),
            _ => Vec::new(),
        }
    };
    problem.observations.iter().zip(predictions).flat_map(rows).collect()
}
