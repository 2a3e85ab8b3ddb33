//! Turns measurements into errors, in standard deviations, as functions of the parameters.

use super::response::{Counts, Response, Side, costs_of};
use super::{Fit, MeasuredProfile, Method, Observation, Problem};
use crate::model::{Bottleneck, Metric};
use crate::scenario::costs::RELEASE_REST;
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
/// One deviation in the logarithm of any figure, where the set-up is partly guessed.
const GUESSED_ERROR: f64 = 0.1;

/// Adds the errors that these values leave.
pub type Errors = Box<dyn Fn(&[f64], &mut Vec<f64>)>;

/// The errors that decide the parameters of `method`, with the counts of the fit's last simulations.
pub fn build(problem: &Problem, fit: &Fit, method: Method) -> Vec<Errors> {
    let run = |(observation, prediction)| Run {
        problem,
        observation,
        counts: Counts(prediction),
        simulated: &fit.simulated,
    };
    let runs: Vec<Run> = problem.observations.iter().zip(&fit.predictions).map(run).collect();
    let rows = |run: &Run| match (method, &run.observation.profile) {
        (Method::Read, Some(profile)) => run.profile_rows(profile),
        (Method::Solve, _) => run.total_rows(run.observation),
        _ => Vec::new(),
    };
    if method != Method::Scale {
        return runs.iter().flat_map(rows).collect();
    }
    let sources = runs.chunk_by(|a, b| a.observation.source == b.observation.source);
    let of_source = sources.flat_map(|source| {
        // A source's points share their doubts, so each counts for less where there are more.
        let weight = 1.0 / (source.len() as f64).sqrt();
        let all = source.chunk_by(|a, b| a.observation.series == b.observation.series);
        all.map(move |runs| series(runs, weight))
    });
    of_source.collect()
}

/// An error whose square grows only as its size, once it is above a deviation.
pub fn softened(deviations: f64, weight: f64) -> f64 {
    deviations * (2.0 * weight / (1.0 + (1.0 + deviations * deviations).sqrt())).sqrt()
}

/// Each figure counts as it is, and as a change from the first of its series.
///
/// An error weighs about as its size and not as its square, since a guessed set-up can be far off.
fn series(runs: &[Run], weight: f64) -> Errors {
    let figures = Vec::from_iter(runs.iter().flat_map(|run| {
        run.observation.metrics.iter().map(|&(metric, value)| run.log_error(metric, value))
    }));
    let softened = move |error: f64| softened(error / GUESSED_ERROR, weight);
    Box::new(move |values, errors| {
        let mut first = None;
        for error in figures.iter().map(|error| error(values)) {
            errors.extend([error, error - *first.get_or_insert(error)].map(softened));
        }
    })
}

/// The symbols whose costs `method` finds.
pub fn symbols<'a>(problem: &Problem, counts: Counts<'a>, method: Method) -> Vec<&'a str> {
    let own = problem.parameters.iter().filter(|one| one.method == method);
    let costs = own.flat_map(|one| costs_of(&one.keys));
    let mut symbols: Vec<&str> = costs.map(|(cost, _)| counts.symbol(cost)).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

/// An observation, and its simulation with the `simulated` values.
struct Run<'a> {
    problem: &'a Problem,
    observation: &'a Observation,
    counts: Counts<'a>,
    simulated: &'a [f64],
}

impl Run<'_> {
    /// The logarithm of a metric over its measurement, as the factors move it.
    fn log_error(&self, metric: Metric, measured: f64) -> impl Fn(&[f64]) -> f64 + use<> {
        let parameters = &self.problem.parameters;
        let own = Vec::from_iter((0..parameters.len()).filter(|&at| {
            parameters[at].method == Method::Scale
                && parameters[at].applies_to(&self.observation.scenario)
        }));
        // The factors on one group of costs multiply.
        let groups = own.chunk_by(|&a, &b| parameters[a].keys == parameters[b].keys);
        let (keys, groups): (Vec<_>, Vec<_>) =
            groups.map(|group| (&parameters[group[0]].keys[..], group.to_vec())).unzip();
        let response = Response::new(self.counts.0, metric, &keys);
        let simulated = self.simulated.to_vec();
        move |values| {
            let moved =
                |group: &Vec<usize>| group.iter().map(|&at| values[at] - simulated[at]).sum();
            libm::log(response.at(groups.iter().map(moved).map(libm::exp)) / measured)
        }
    }

    /// How far the searched symbols are from their profile lines. The search will close that gap,
    /// so other costs must not.
    fn searched_excess(&self, side: Side, profile: Option<&MeasuredProfile>) -> f64 {
        let Some(profile) = profile else { return 0.0 };
        let excess = |symbol: &str| {
            let cycles = self.counts.cycles(Side::Both, Some(symbol));
            let measured =
                profile.line(symbol).map_or(cycles.min(profile.floor), |line| line.cycles_per_page);
            (cycles - measured) * self.counts.share(side, symbol)
        };
        symbols(self.problem, self.counts, Method::Search).into_iter().map(excess).sum()
    }

    /// How far these cycles are above `wanted`, in units of `error`, and at least `least`.
    fn row(&self, side: Side, symbol: Option<&str>, wanted: f64, error: f64, least: f64) -> Errors {
        let term = |at: usize| {
            let keys = self.problem.parameters[at].keys.iter();
            let slope: f64 = keys.map(|key| self.counts.slope(key, side, symbol)).sum();
            (slope != 0.0).then_some((at, slope, self.simulated[at]))
        };
        let terms: Vec<_> = (0..self.simulated.len()).filter_map(term).collect();
        let excess = self.counts.cycles(side, symbol) - wanted;
        Box::new(move |values, errors| {
            let moved: f64 = terms.iter().map(|&(at, slope, was)| slope * (values[at] - was)).sum();
            errors.push(((excess + moved) / error).max(least));
        })
    }

    fn profile_rows(&self, profile: &MeasuredProfile) -> Vec<Errors> {
        let row = |symbol| {
            let line = profile.line(symbol);
            let wanted = line.map_or(profile.floor, |line| line.cycles_per_page);
            let doubt =
                if line.is_some_and(|line| line.uncertain) { UNCERTAIN_FACTOR } else { 1.0 };
            let error = doubt * (LINE_ERROR * wanted).max(LINE_ERROR_MIN);
            // Anything up to the floor will do for a symbol without a line.
            let least = if line.is_some() { f64::MIN } else { 0.0 };
            wanted.is_finite().then(|| self.row(Side::Both, Some(symbol), wanted, error, least))
        };
        symbols(self.problem, self.counts, Method::Read).into_iter().filter_map(row).collect()
    }

    /// The side whose core limits throughput, and the cycles a page that would give `measured`.
    fn cycles_for_throughput(&self, measured: f64) -> Option<(Side, f64)> {
        let prediction = self.counts.0;
        let cores = &prediction.outcomes[prediction.typical].cores;
        let core = cores.iter().max_by(|a, b| a.total_pct().total_cmp(&b.total_pct()))?;
        let side = Side::of_core(core.queues, core.apps);
        let slowdown = prediction.throughput_gbps() / measured;
        let headroom = match prediction.bottleneck() {
            limit if limit.is_before_the_ring() => {
                (slowdown * NEAR_LIMIT > 1.0).then(|| 100.0 / core.total_pct().max(1.0))?
            }
            Bottleneck::Stall => return None,
            _ => (core.total_pct() > 50.0).then_some(1.0)?,
        };
        Some((side, self.counts.cycles(side, None) * slowdown * headroom))
    }

    fn total_rows(&self, observation: &Observation) -> Vec<Errors> {
        let measured = |wanted| {
            observation
                .metrics
                .iter()
                .find(|(metric, _)| *metric == wanted)
                .map(|(_, value)| *value)
        };
        let gbps = measured(Metric::Throughput).unwrap_or(self.counts.0.throughput_gbps());
        let pages_per_second = gbps * 1e9 / 8.0 / PAGE_SIZE.0 as f64;
        let per_page = |percent: f64| {
            percent / 100.0 * observation.scenario.settings().host.clock.0 / pages_per_second
        };
        let own_per_page =
            |metric| per_page(self.counts.0.mean(metric)) * gbps / self.counts.0.throughput_gbps();
        let row = |&(metric, value): &(Metric, f64)| {
            let ((side, wanted), error) = match metric {
                // Only the remainder of a release can make up for what its functions lack.
                Metric::ReleaseTime => {
                    let (has, lacks) = (
                        self.counts.cycles(Side::App, Some(RELEASE_REST)),
                        per_page(value) - own_per_page(metric),
                    );
                    let error = CPU_ERROR * per_page(value);
                    return error.is_normal().then(|| {
                        self.row(Side::App, Some(RELEASE_REST), has + lacks, error, f64::MIN)
                    });
                }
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
                .then(|| self.row(side, None, wanted + excess, error * wanted, f64::MIN))
        };
        observation.metrics.iter().filter_map(row).collect()
    }
}
