//! The runs that span a scenario's unknowns: each at either end, and all of them together.
//!
//! Errors of a few percent seldom all go the same way, so together each goes only part of its way, in
//! proportion to its effect. That gives the root of the sum of their squares where effects are linear,
//! and meets a cliff where there is one. Bounds always go the whole way.

use std::ops::Range;

use super::dial::{self, Dial, Turn};
use crate::error::Result;
use crate::model::Metric;
use crate::scenario::keys;
use crate::scenario::uncertain::{Span, Subject};
use crate::study::lab::{self, Estimate, Gauge};
use crate::study::record::Record;

/// What short runs may take, as a share of the replications' time.
const TIME_SHARE: f64 = 0.3;
/// With up to this many bounds, every combination of their ends is run.
const CORNERED_MAX: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Short runs, and each family of costs apart, where that can be done.
    Affordable,
    /// Short runs where that can be done, with all costs as one unknown.
    Coarse,
    /// Runs of full length with all costs as one unknown, and more replications where memory is less.
    Full,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// What was turned. It is the same for the same case of a similar scenario.
    pub name: String,
    /// The same as a clause that follows "if".
    pub condition: String,
    /// The dial and its end, if only one was turned.
    pub single: Option<(Dial, f64)>,
    /// Whether only bounds were turned.
    pub is_bound: bool,
    pub estimate: Estimate,
}

impl Case {
    /// The same unknown at the same end, on a similar scenario.
    pub fn again(&self, base: &Estimate) -> Option<Estimate> {
        let (dial, end) = self.single.as_ref()?;
        let runner = Runner { base, gauge: Gauge::full(base), detail: Detail::Full };
        Some(runner.case(self.name.clone(), &[(dial, *end)]).ok()?.estimate)
    }
}

pub struct Cases {
    pub all: Vec<Case>,
    /// Whether the families of costs were turned apart.
    pub has_families: bool,
    /// Why cases could not be run.
    pub refusals: Vec<String>,
}

/// How far each unknown goes when all go together, given how much each `harms` at its end.
pub fn shares(harms: &[f64]) -> Vec<f64> {
    let length = harms.iter().map(|harm| harm.max(0.0).powi(2)).sum::<f64>().sqrt();
    harms.iter().map(|harm| if *harm > 0.0 { harm / length } else { 0.0 }).collect()
}

struct Runner<'a> {
    base: &'a Estimate,
    gauge: Gauge<'a>,
    detail: Detail,
}

impl Runner<'_> {
    fn case(&self, name: String, turns: &[Turn<'_>]) -> Result<Case> {
        let scenario = dial::turned(&self.base.scenario, turns)?;
        let settings = scenario.settings();
        let bounds = turns.iter().filter(|(dial, _)| dial.has_bounds()).count();
        let is_memory = |(dial, _): &Turn| dial.subject == Subject::Key(keys::memory::size);
        let (lab, all) = (&self.base.lab, settings.run.replications);
        let run = |which: Range<u64>| lab::each(which, |one| lab.record(settings, one));
        let has_less_memory = turns.iter().any(|turn| is_memory(turn) && turn.1 < 0.0);
        let records: Vec<Record> = match turns {
            // A bound may be far away, where the base says nothing of the noise or the time needed.
            _ if bounds > 0 => run(0..all),
            // Where memory is so short that packets are lost, one run may well be the lucky one.
            _ if self.detail == Detail::Full && has_less_memory => {
                let first = run(0..all.min(2));
                let rest = if first.iter().any(|one| one.dropped) { 2..all } else { 0..0 };
                [first, run(rest)].concat()
            }
            // It may take long for memory to run out.
            [turn] if is_memory(turn) => vec![Gauge::full(self.base).measure(settings, 0)],
            _ => vec![self.gauge.measure(settings, 0)],
        };
        let condition = match turns.len() == 1 || bounds == turns.len() {
            true => {
                Vec::from_iter(turns.iter().map(|(dial, end)| dial.condition(*end))).join(" and ")
            }
            false => "several inputs are a little off at once".to_owned(),
        };
        Ok(Case {
            name,
            condition,
            single: (turns.len() == 1).then(|| (turns[0].0.clone(), turns[0].1)),
            is_bound: bounds == turns.len(),
            estimate: Estimate::new(&self.base.lab, &scenario, records),
        })
    }

    fn each(&self, all: Vec<Vec<Turn<'_>>>) -> Vec<Result<Case>> {
        let name =
            |turns: &[Turn]| Vec::from_iter(turns.iter().map(|(dial, end)| dial.label(*end)));
        let run = |turns: &Vec<Turn>| self.case(name(turns).join(" and "), turns);
        lab::each(&all, run)
    }

    /// Lost throughput. Where that does not move, the CPU and the memory that it takes decide.
    fn harm(&self, case: &Case) -> f64 {
        let rise = |metric| {
            (case.estimate.means[metric] - self.base.means[metric])
                / self.base.means[metric].max(1e-9)
        };
        0.1 * (rise(Metric::CyclesPerPage) + rise(Metric::MemoryPeak)) - rise(Metric::Throughput)
    }

    /// All dials toward harm if `sign` is 1, and away from it if -1.
    fn together(&self, singles: &[Case], sign: f64) -> Option<Result<Case>> {
        let ends =
            singles.iter().filter_map(|case| Some((case.single.as_ref()?, sign * self.harm(case))));
        let ends: Vec<(&(Dial, f64), f64)> = ends.collect();
        let worst = (ends.chunk_by(|a, b| a.0.0.subject == b.0.0.subject))
            .filter_map(|ends| ends.iter().max_by(|a, b| a.1.total_cmp(&b.1)));
        let (bounds, likely): (Vec<_>, Vec<_>) =
            worst.partition(|((dial, _), _)| dial.has_bounds());
        let shares = shares(&Vec::from_iter(likely.iter().map(|(_, harm)| *harm)));
        let mut turns: Vec<Turn> = bounds.iter().map(|((dial, end), _)| (dial, *end)).collect();
        turns
            .extend(likely.iter().zip(shares).map(|(((dial, end), _), share)| (dial, end * share)));
        // Bounds may use up the memory that seemed to spare.
        let subject = Subject::Key(keys::memory::size);
        let memory = (self.base.scenario.likely_error(subject))
            .map(|(low, high)| Dial { subject, span: Span::Percent(low, high) });
        if let Some(memory) = memory.as_ref().filter(|_| sign > 0.0 && !bounds.is_empty()) {
            turns.retain(|(dial, _)| dial.subject != subject);
            turns.push((memory, -1.0));
        }
        turns.retain(|(_, amount)| *amount != 0.0);
        let name =
            if sign > 0.0 { "all unknowns against it" } else { "all unknowns in its favour" };
        (turns.len() > 1).then(|| self.case(name.to_owned(), &turns))
    }
}

impl Cases {
    /// `together` leaves out the single cases that `is_left_out` names.
    pub fn run(base: &Estimate, detail: Detail, is_left_out: impl Fn(&str) -> bool) -> Self {
        let apart = Dial::all(base);
        let short = |dials: &[Dial]| {
            let wanted = detail != Detail::Full && !dials.iter().all(Dial::has_bounds);
            wanted.then(|| Gauge::short(base, 2 * dials.len() + 3, TIME_SHARE)).flatten()
        };
        let (has_families, dials, gauge) =
            match (detail == Detail::Affordable).then(|| short(&apart)).flatten() {
                Some(gauge) => (true, apart, gauge),
                None => {
                    let dials = dial::merged(apart);
                    let gauge = short(&dials).unwrap_or_else(|| Gauge::full(base));
                    (false, dials, gauge)
                }
            };
        let runner = Runner { base, gauge, detail };
        let mut cases = Self { all: Vec::new(), has_families, refusals: Vec::new() };
        cases.add(runner.each(
            dials.iter().flat_map(|dial| dial.ends().map(move |end| vec![(dial, end)])).collect(),
        ));

        let mut singles = cases.all.clone();
        singles.retain(|case| !is_left_out(&case.name));
        cases.add(
            lab::each([1.0, -1.0], |sign| runner.together(&singles, sign))
                .into_iter()
                .flatten()
                .collect(),
        );
        let bounds: Vec<&Dial> = dials.iter().filter(|dial| dial.has_bounds()).collect();
        if (2..=CORNERED_MAX).contains(&bounds.len()) {
            let end = |corner: usize, at: usize| if corner >> at & 1 == 0 { -1.0 } else { 1.0 };
            let corner =
                |corner| (0..).zip(&bounds).map(|(at, dial)| (*dial, end(corner, at))).collect();
            cases.add(runner.each((0..1 << bounds.len()).map(corner).collect()));
        }
        cases
    }

    fn add(&mut self, more: Vec<Result<Case>>) {
        for case in more {
            match case {
                Ok(case) => self.all.push(case),
                Err(cause) => self.refusals.push(cause.to_string()),
            }
        }
    }
}
