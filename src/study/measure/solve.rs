//! Finds the factors on groups of costs under which counted operations take their measured times.

use super::counted::Counted;
use super::groups::{Group, Values};
use crate::scenario::costs::Cost;
use crate::scenario::{Settings, cost_keys};
use crate::study::fit::{Method, Parameter, Solver, softened};
use crate::study::stats::three_digits;

/// How far this kernel's straight code may plausibly be from the built-in host's.
const CODE_SPREAD: f64 = 0.5;
/// No factor goes beyond this many of its spreads, and no cost beyond what its key takes.
const SPREADS_MAX: f64 = 5.0;
const CYCLES_MAX: f64 = 1e7;
/// The seconds for a hole, and their spread. The model has no such cost, so they are fitted only to keep them out of others.
const HOLE: (f64, f64) = (5e-7, 1.0);

/// Some operations, and the time that they took.
pub struct Timed {
    /// The seconds that a cycle of each cost adds, by the name of its key.
    slopes: Values,
    seconds: f64,
    /// The share of that time which counts as one deviation.
    error: f64,
    /// Dropped packets, whose holes TCP had to mend.
    holes: f64,
}

/// Whose time it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payer {
    Receiver,
    Reader,
    NapiThread,
    Sender,
    SendersNapi,
}

impl Timed {
    pub fn new(
        settings: &Settings,
        operations: &[Counted],
        payer: Payer,
        seconds: f64,
        error: f64,
    ) -> Self {
        // veth's file makes the driver's costs 0.
        let is_sender = matches!(payer, Payer::Sender | Payer::SendersNapi);
        let is_paid = |cost: &Cost| cost.is_senders() == is_sender && !cost.is_drivers();
        let own = |one: &Counted| {
            let share = match payer {
                Payer::NapiThread | Payer::SendersNapi => one.napi_share,
                Payer::Reader => 1.0 - one.napi_share,
                Payer::Receiver | Payer::Sender => 1.0,
            };
            one.counts.map(|count| count * share)
        };
        let mut slopes = Values::new();
        for (cost, keys) in cost_keys().filter(|(cost, _)| is_paid(cost)) {
            let rates =
                cost.ops.iter().flat_map(|op| operations.iter().filter(move |one| one.op == *op));
            let counts =
                rates.map(own).fold([0.0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
            for ((key, count), scale) in keys.iter().zip(counts).zip(settings.scales(cost)) {
                slopes.insert(key.name, count * scale / settings.host.clock.0);
            }
        }
        Self { slopes, seconds, error, holes: 0.0 }
    }

    pub fn with_holes(self, holes: f64) -> Self {
        Self { holes, ..self }
    }

    fn part(&self, group: &Group, values: &Values) -> f64 {
        let each =
            group.keys.iter().filter_map(|key| Some(self.slopes.get(key.name)? * values[key.name]));
        each.sum()
    }
}

/// `starts`, with a factor on each group.
pub fn solve(groups: &[Group], starts: &Values, all: &[Timed]) -> Values {
    let parameter = |spread: f64| Parameter {
        // The solver leaves those of another method alone.
        method: if spread > 0.0 { Method::Scale } else { Method::Search },
        bounds: (-SPREADS_MAX * spread, SPREADS_MAX * spread),
        spread,
        ..Parameter::default()
    };
    let spreads = groups.iter().map(|group| group.spread).chain([HOLE.1, CODE_SPREAD]);
    let parameters = Vec::from_iter(spreads.map(parameter));
    let is_code = Vec::from_iter(groups.iter().map(|group| group.is_code).chain([false]));
    let factors = move |logs: &[f64]| -> Vec<f64> {
        let code = logs[is_code.len()];
        is_code
            .iter()
            .zip(logs)
            .map(|(&is_code, own)| libm::exp(own + if is_code { code } else { 0.0 }))
            .collect()
    };
    let rows = Vec::from_iter(all.iter().map(|timed| {
        let parts = groups.iter().map(|group| timed.part(group, starts));
        (Vec::from_iter(parts.chain([timed.holes * HOLE.0])), timed.seconds, timed.error)
    }));
    let factors_of = factors.clone();
    let errors = move |logs: &[f64], errors: &mut Vec<f64>| {
        let factors = factors_of(logs);
        errors.extend(rows.iter().map(|(parts, seconds, error)| {
            let time: f64 = parts.iter().zip(&factors).map(|(part, factor)| part * factor).sum();
            softened(libm::log(time.max(f64::MIN_POSITIVE) / seconds) / error, 1.0)
        }));
    };
    let solver = Solver::over(&parameters, vec![Box::new(errors)], Method::Scale);
    let mut values = starts.clone();
    for (group, factor) in groups.iter().zip(factors(&solver.solve(&vec![0.0; parameters.len()]))) {
        for key in &group.keys {
            values.insert(key.name, three_digits(starts[key.name] * factor).min(CYCLES_MAX));
        }
    }
    values
}
