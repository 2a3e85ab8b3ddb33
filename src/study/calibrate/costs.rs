//! The steps that move the costs: scale their sums, read them from profiles, and solve the remainders.

use super::sample::Sample;
use super::symbols::Table;
use crate::error::Result;
use crate::model::{Metric, USER_SYMBOL};
use crate::scenario::costs::{COSTS, Cost, Op};
use crate::scenario::keys;
use crate::scenario::uncertain::Family;
use crate::scenario::{Key, Origin, Value, cost_keys};
use crate::study::fit::{Method, Parameter, Problem};
use crate::study::lab::simulate_each;
use crate::study::prediction::Prediction;
use crate::study::stats::{mean, three_digits};
use crate::units::PAGE_SIZE;

/// No cost rises by more than this factor. Past it, the run does something that the model does not.
const GROWTH_MAX: f64 = 30.0;
/// gen_pool's walks come in rare bursts, so their count in a short run is a poor divisor.
const GEN_POOL_RANGE: f64 = 2.0;
/// The share of a profile from which a symbol has a say in the host's factor.
const VOTE_MIN: f64 = 0.002;
const VOTES_MIN: usize = 5;
/// A factor this near 1 is noise.
const FACTOR_MIN: f64 = 0.02;
/// The share of a symbol that may be undetermined while the rest counts as measured.
const DOUBTFUL_MAX: f64 = 0.05;
/// The step in which perf prints shares. A smaller change in a symbol is no evidence.
const ROUNDING: f64 = 1e-4;
/// Rounds of least squares in one fit.
const ROUNDS: usize = 4;
/// Keeps the fit's random streams apart from those that judge it.
const SEED_OFFSET: u64 = 1_000_003;
const SEEDS: u64 = 1 << 63;

/// What a cost rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostBasis {
    Profile,
    /// Throughput and total cycles.
    Totals,
    /// The user set it.
    Given,
    /// Only its sum with other costs, or a bound on it, was measured.
    Shared,
    /// The runs pay it, but nothing measures it, so it stays.
    Unlisted,
    /// No run pays it, so it stays.
    Unused,
}

impl CostBasis {
    pub fn name(self) -> &'static str {
        ["profile", "totals", "given", "shared", "unlisted", "unused"][self as usize]
    }

    pub fn is_undetermined(self) -> bool {
        matches!(self, Self::Shared | Self::Unlisted | Self::Unused)
    }
}

/// The local or the remote part of a cost, on the host that is fitted.
#[derive(Clone, Debug)]
pub struct HostCost {
    pub cost: &'static Cost,
    pub key: &'static Key,
    pub remote: bool,
    pub before: f64,
    pub after: f64,
    pub basis: CostBasis,
    /// Whether it takes what the totals lack.
    is_remainder: bool,
    /// How often it is paid for each page, summed over the runs.
    rate: f64,
}

impl HostCost {
    /// What it adds to a page, summed over the runs.
    pub(super) fn cycles(&self) -> f64 {
        if self.is_senders() { 0.0 } else { self.rate * self.after }
    }

    fn is_senders(&self) -> bool {
        Family::Sender.has(self.cost, self.remote)
    }

    /// A size for changes to a cost that may be zero.
    fn size(&self, value: f64) -> f64 {
        value.max(if self.cost.unit == "byte" { 0.02 } else { 5.0 })
    }

    fn bounds(&self, factor: f64) -> (f64, f64) {
        let scaled = self.before * factor;
        match self.cost.ops {
            [Op::GenPoolAlloc | Op::GenPoolFree] => {
                (scaled / GEN_POOL_RANGE, (scaled * GEN_POOL_RANGE).min(1e7))
            }
            _ => (0.0, (GROWTH_MAX * self.size(scaled)).min(1e7)),
        }
    }

    fn parameter(&self, method: Method, spread: f64, factor: f64) -> Parameter {
        let (keys, bounds) = (vec![self.key], self.bounds(factor));
        Parameter {
            keys,
            method,
            bounds,
            start: self.after,
            spread: self.size(spread),
            ..Parameter::default()
        }
    }
}

pub struct HostCosts {
    /// All local costs, and the remote ones above zero.
    pub all: Vec<HostCost>,
    /// How much more costly than the given costs this host is in general.
    pub factor: f64,
    /// `app.work_per_byte`, if the profiles show it.
    pub work: Option<(&'static Key, f64)>,
}

/// A symbol's measured and predicted cycles a page, summed over the runs that list it.
fn compare(samples: &[Sample], predictions: &[Prediction], cost: &Cost) -> Option<(f64, f64)> {
    let pairs = samples.iter().zip(predictions).filter_map(|(sample, prediction)| {
        let symbol = cost.symbol_on(&prediction.scenario().settings().driver.poll_symbol);
        Some((sample.line(symbol)?, prediction.cycles_in(symbol))).filter(|pair| pair.1 > 0.0)
    });
    pairs.reduce(|a, b| (a.0 + b.0, a.1 + b.1))
}

/// The median over symbols, so that one costly function does not speak for the host.
fn host_factor(samples: &[Sample], predictions: &[Prediction]) -> f64 {
    let total = |prediction: &Prediction| prediction.mean(Metric::CyclesPerPage);
    let least = VOTE_MIN * predictions.iter().map(total).sum::<f64>();
    let mut costs: Vec<&Cost> = cost_keys().map(|(cost, _)| cost).collect();
    costs.sort_by_key(|cost| cost.symbol);
    costs.dedup_by_key(|cost| cost.symbol);
    let pairs = costs.iter().filter_map(|cost| compare(samples, predictions, cost));
    let mut ratios: Vec<f64> = pairs.filter(|pair| pair.1 >= least).map(|(a, b)| a / b).collect();
    if ratios.len() < VOTES_MIN {
        let runs = samples.iter().zip(predictions);
        ratios =
            runs.map(|(sample, prediction)| sample.cycles_per_page / total(prediction)).collect();
    }
    ratios.sort_by(f64::total_cmp);
    let median = (ratios[(ratios.len() - 1) / 2] * ratios[ratios.len() / 2]).sqrt();
    if (median - 1.0).abs() < FACTOR_MIN {
        return 1.0;
    }
    three_digits(median.clamp(1.0 / GROWTH_MAX, GROWTH_MAX))
}

impl HostCosts {
    /// The first guess, from `predictions` with the costs as given. A listed symbol's costs keep
    /// their proportions, which is all that can be done where a profile shows only their sum.
    pub fn scaled(samples: &[Sample], predictions: &[Prediction]) -> Result<Self> {
        let factor = host_factor(samples, predictions);
        let is_given = |key| samples.iter().any(|one| one.scenario().is_users_own(key));
        let rounding = ROUNDING * samples.iter().map(|one| one.cycles_per_page).sum::<f64>();
        let mut all = Vec::new();
        for (cost, keys) in cost_keys() {
            let ratio = compare(samples, predictions, cost).map(|(measured, own)| {
                if (measured - factor * own).abs() > rounding { measured / own } else { factor }
            });
            let is_remainder = Table::builtin()?.is_remainder(cost);
            let is_in_sum = |one: &Sample| one.line(cost.symbol).is_some() || one.sums(cost);
            for (side, key) in keys.iter().enumerate() {
                let before = samples[0].scenario().value(key).number().unwrap_or(0.0);
                let rate: f64 = samples.iter().map(|one| one.usage.rates(cost)[side]).sum();
                let (basis, change) = match ratio {
                    _ if is_given(key) => (CostBasis::Given, 1.0),
                    _ if side == 1 && before == 0.0 => continue,
                    _ if rate == 0.0 => (CostBasis::Unused, 1.0),
                    Some(ratio) => (CostBasis::Shared, ratio),
                    None if samples.iter().any(is_in_sum) => (CostBasis::Shared, factor),
                    None => (CostBasis::Unlisted, 1.0),
                };
                let mut one = HostCost {
                    cost,
                    key,
                    remote: side == 1,
                    before,
                    after: before,
                    basis,
                    is_remainder,
                    rate,
                };
                if change != 1.0 && !one.is_senders() {
                    let (min, max) = one.bounds(factor);
                    one.after = three_digits((before * change).clamp(min.min(max), max));
                }
                all.push(one);
            }
        }
        let key = keys::app::work_per_byte;
        // In a file, any value above 0 asks for it to be read.
        let is_set =
            |key| samples.iter().any(|one| matches!(one.scenario().origin(key), Origin::Override));
        let work: Vec<f64> = samples.iter().filter_map(|one| one.line(USER_SYMBOL)).collect();
        let work = (!work.is_empty() && !is_set(key))
            .then(|| (key, three_digits(mean(&work) / PAGE_SIZE.0 as f64).min(1e4)));
        Ok(Self { all, factor, work })
    }

    pub fn changes(&self) -> Vec<(&'static Key, Value)> {
        let fitted = self.all.iter().filter(|one| one.basis != CostBasis::Given);
        let numbers = fitted.map(|one| (one.key, one.after)).chain(self.work);
        numbers.map(|(key, number)| (key, Value::Number(number))).collect()
    }

    /// Each run as it is fitted, under these costs.
    pub fn predict(&self, samples: &[Sample]) -> Result<Vec<Prediction>> {
        let changes = self.changes();
        let scenarios = samples.iter().map(|one| one.scenario().with_values(&changes));
        Ok(simulate_each(&scenarios.collect::<Result<Vec<_>>>()?, &|| ()))
    }

    /// Fits each cost that the runs pay to the lines of its own symbol.
    pub fn read(&mut self, samples: &[Sample]) -> Result<()> {
        if samples.iter().all(|sample| sample.shares.is_none()) {
            return Ok(());
        }
        let factor = self.factor;
        let parameter = |one: &HostCost| {
            let free = one.basis == CostBasis::Shared
                || one.basis == CostBasis::Unlisted && !one.is_remainder;
            free.then(|| one.parameter(Method::Read, one.after, factor))
        };
        for (one, determined) in self.fit(samples, false, parameter)? {
            if determined && one.basis == CostBasis::Shared {
                one.basis = CostBasis::Profile;
            } else if one.after < one.before {
                // It was too costly to be missing from the profile.
                one.basis = CostBasis::Shared;
            } else if one.basis == CostBasis::Unlisted {
                one.after = one.before;
            }
        }
        // The largest cost in a sum follows the evidence, but is no surer than the others in it.
        for symbol in COSTS.iter().map(|cost| cost.symbol) {
            let own = || self.all.iter().filter(|one| one.cost.symbol == symbol);
            let cycles = |one: &HostCost| one.rate * one.after;
            let doubtful: f64 =
                own().filter(|one| one.basis == CostBasis::Shared).map(cycles).sum();
            if doubtful > DOUBTFUL_MAX * own().map(cycles).sum::<f64>() {
                let read = self.all.iter_mut().filter(|one| one.basis == CostBasis::Profile);
                read.filter(|one| one.cost.symbol == symbol)
                    .for_each(|one| one.basis = CostBasis::Shared);
            }
        }
        Ok(())
    }

    /// Gives the remainders what the totals still lack.
    pub fn solve(&mut self, samples: &[Sample], with_throughput: bool) -> Result<()> {
        let factor = self.factor;
        let has_profile = samples.iter().any(|one| one.shares.is_some());
        let parameter = |one: &HostCost| {
            let is_free = match one.basis {
                CostBasis::Given | CostBasis::Unused => false,
                CostBasis::Unlisted => has_profile && one.is_remainder,
                _ => !has_profile || one.is_remainder,
            };
            let spread = one.after.max(one.before * factor);
            is_free.then(|| one.parameter(Method::Solve, spread, factor))
        };
        for (one, determined) in self.fit(samples, with_throughput, parameter)? {
            one.basis = if determined { CostBasis::Totals } else { CostBasis::Shared };
        }
        Ok(())
    }

    /// Fits the costs that `parameter` frees. Returns them, with whether the evidence decided each.
    fn fit<'a>(
        &'a mut self,
        samples: &[Sample],
        with_throughput: bool,
        parameter: impl Fn(&HostCost) -> Option<Parameter>,
    ) -> Result<Vec<(&'a mut HostCost, bool)>> {
        let changes = self.changes();
        let observe = |one: &Sample| {
            Ok(one.observation(one.scenario().with_values(&changes)?, with_throughput))
        };
        let observations = samples.iter().map(observe).collect::<Result<_>>()?;
        let (parameters, mut free): (Vec<Parameter>, Vec<&mut HostCost>) =
            self.all.iter_mut().filter_map(|one| Some((parameter(one)?, one))).unzip();
        let seed = samples[0].scenario().settings().run.seed;
        let seed = Some((seed + SEED_OFFSET) % SEEDS);
        let problem = Problem { observations, parameters, rounds: ROUNDS, seed };
        let found = problem.fit(&|| ())?;
        let determined = problem.determined(&found);
        free.iter_mut().zip(found.values).for_each(|(one, value)| one.after = three_digits(value));
        // A cost that ends on a bound was stopped there, and not found there.
        let factor = self.factor;
        let judge = |(one, determined): (&'a mut HostCost, bool)| {
            let (min, max) = one.bounds(factor);
            let inside = one.after > 1.01 * min && one.after < 0.99 * max;
            (one, determined && inside)
        };
        Ok(free.into_iter().zip(determined).map(judge).collect())
    }
}
