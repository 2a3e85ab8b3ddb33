//! A run as the fit sees it: its profile in cycles a page, and the scenario that stands for it.

use super::run::Run;
use super::shares::Shares;
use super::symbols::Table;
use super::usage::Usage;
use crate::error::{Error, Result};
use crate::import::facts::EventUnit;
use crate::model::{Bottleneck, Metric};
use crate::scenario::Scenario;
use crate::scenario::costs::Cost;
use crate::scenario::keys;
use crate::study::fit::{MeasuredProfile, Observation, ProfileLine};
use crate::study::prediction::Prediction;
use crate::units::PAGE_SIZE;

/// A throughput within this factor of a limit that is not a CPU was set by that limit.
const NEAR: f64 = 1.06;
/// With costs from its own profile, a run that is predicted this much faster had another limit.
const HELD_BACK: f64 = 1.25;
/// A receiver that used less of one core than this had no core full.
const FULL_CORE: f64 = 0.9;
/// A reader with less than this share of the time that a full core would give it was waiting.
const READER_MIN: f64 = 0.5;
/// Without a measure of its CPU, a receiver that would have to be this much more costly is not believed.
const SLOWDOWN_MAX: f64 = 10.0;
/// A change in scale below this is not worth another fit.
const SETTLED: f64 = 0.015;

/// What turns a profile's shares into cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// perf's event count, over the length of the recording.
    EventCount,
    /// Measured CPU use, times the clock.
    CpuUse,
    /// The assumption that the busiest core was full.
    FullCore,
}

impl Scale {
    pub fn name(self) -> &'static str {
        ["event_count", "cpu_use", "full_core"][self as usize]
    }

    pub fn is_measured(self) -> bool {
        matches!(self, Self::EventCount | Self::CpuUse)
    }
}

pub struct Sample {
    pub run: Run,
    pub usage: Usage,
    pub shares: Option<Shares>,
    pub scale: Scale,
    /// All of the receiver's.
    pub cycles_per_page: f64,
    /// Whether something outside the model set its throughput, which then is not fitted.
    pub held_back: bool,
    /// The run with a sender that offers just what was measured, if the receiver had time to spare.
    pub paced: Option<Scenario>,
}

fn busiest_pct(prediction: &Prediction) -> f64 {
    prediction.outcomes[prediction.typical].metrics[Metric::CpuBusiest].max(1.0)
}

/// How much more costly the receiver must be for `prediction` to fall to `measured`, if that tells.
fn slowdown(prediction: &Prediction, measured: f64) -> Option<f64> {
    let ratio = prediction.throughput_gbps() / measured;
    match prediction.bottleneck() {
        limit if limit.is_cpu() => Some(ratio),
        Bottleneck::Stall => None,
        _ => (ratio > NEAR).then(|| ratio * 100.0 / busiest_pct(prediction)),
    }
}

fn not_the_limit(run: &Run, evidence: &str) -> Error {
    Error::new(format!(
        "{}: the receiver was not the limit, so nothing is fitted: {evidence}\nRepeat the run with \
         a core of the receiver full, or record its cycles with `perf record -a` and give \
         `perf report --header`",
        run.name
    ))
}

/// The same factor for a run that did not measure its cycles, unless its figures deny a full core.
fn slowdown_if_full(run: &Run, before: &Prediction) -> Result<f64> {
    let gbps = run.throughput();
    let Some(factor) = slowdown(before, gbps) else {
        let limit = before.bottleneck().name();
        return Err(not_the_limit(
            run,
            &format!("`{limit}` allows no more than its {gbps} Gbit/s"),
        ));
    };
    let expected = 100.0 * before.mean(Metric::CpuApp) / busiest_pct(before);
    let reader = run.measured.get(&Metric::CpuApp);
    if let Some(percent) = reader.filter(|pct| **pct < READER_MIN * expected.min(100.0)) {
        return Err(not_the_limit(run, &format!("its reader was {percent:.0}% busy")));
    }
    if factor > SLOWDOWN_MAX {
        return Err(not_the_limit(
            run,
            &format!(
                "for {gbps} Gbit/s to fill a core, its costs would be {factor:.0} times higher"
            ),
        ));
    }
    Ok(factor)
}

impl Sample {
    /// `before` is the run's prediction with the costs as given.
    pub fn new(run: Run, before: &Prediction) -> Result<Self> {
        if before.bottleneck() == Bottleneck::Stall || before.throughput_gbps() == 0.0 {
            return Err(Error::new(format!(
                "{}: the scenario delivers nothing that could be fitted: {}",
                run.name,
                before.reason()
            )));
        }
        let usage = Usage::new(before);
        let shares = sort(&run, &usage)?;

        let clock = run.scenario.settings().host.clock.0;
        let counted = run.profile.as_ref().zip(shares.as_ref()).and_then(|(profile, shares)| {
            let cycles_each = if profile.unit? == EventUnit::Cycles { 1.0 } else { clock / 1e9 };
            let count = profile.event_count.filter(|count| *count > 0)? as f64;
            Some(count * cycles_each * shares.receiver / profile.seconds?)
        });
        let own = before.mean(Metric::CyclesPerPage);
        let pages = pages_per_second(&run);
        let (scale, cycles_per_page) = if let Some(cycles) = counted {
            (Scale::EventCount, cycles / pages)
        } else if let Some(percent) = run.cpu_pct() {
            (Scale::CpuUse, percent / 100.0 * clock / pages)
        } else {
            (Scale::FullCore, own * slowdown_if_full(&run, before)?)
        };
        if let Some(percent) = run.cpu_pct().filter(|pct| *pct < 100.0 * FULL_CORE)
            && shares.is_none()
        {
            return Err(not_the_limit(&run, &format!("it used {percent:.0}% of one core")));
        }
        Ok(Self { run, usage, shares, scale, cycles_per_page, held_back: false, paced: None })
    }

    pub fn scenario(&self) -> &Scenario {
        self.paced.as_ref().unwrap_or(&self.run.scenario)
    }

    /// The cores that the receiver kept busy.
    pub fn cores(&self) -> f64 {
        self.cycles_per_page * pages_per_second(&self.run) / self.scenario().settings().host.clock.0
    }

    /// The measured cycles a page in one of the model's symbols, if it is listed.
    pub fn line(&self, symbol: &str) -> Option<f64> {
        Some(self.shares.as_ref()?.lines.get(symbol)? * self.cycles_per_page)
    }

    /// Whether the run, having no profile, measured a sum that holds `cost`.
    pub fn sums(&self, cost: &Cost) -> bool {
        let symbol = cost.symbol_on(&self.scenario().settings().driver.poll_symbol);
        self.shares.is_none() && (self.scale.is_measured() || self.usage.limits(symbol))
    }

    /// Notes the costs that `prediction` pays, and says whether any is new.
    pub fn learn(&mut self, prediction: &Prediction) -> Result<bool> {
        let is_new = self.usage.add(prediction);
        if is_new {
            self.shares = sort(&self.run, &self.usage)?;
        }
        Ok(is_new)
    }

    /// Holds a prediction with fitted costs against the throughput. Says whether to fit again.
    pub fn revise(&mut self, prediction: &Prediction) -> Result<bool> {
        let measured = self.run.throughput();
        if !self.scale.is_measured() {
            let factor =
                slowdown(prediction, measured).filter(|factor| (factor - 1.0).abs() > SETTLED);
            self.cycles_per_page *= factor.unwrap_or(1.0);
            return Ok(factor.is_some());
        }
        // Fitting such a throughput would blame the receiver for a slow sender or a shared core.
        let limit = if self.cores() < FULL_CORE { NEAR } else { HELD_BACK };
        if self.held_back || prediction.throughput_gbps() < limit * measured {
            return Ok(false);
        }
        if self.shares.is_none() {
            let gbps = prediction.throughput_gbps();
            let evidence = format!("at its measured cost it could have taken {gbps:.1} Gbit/s");
            return Err(not_the_limit(&self.run, &evidence));
        }
        self.held_back = true;
        if self.was_crowded() {
            return Ok(false);
        }
        // A receiver that waits for data wakes and polls more often for each page.
        let mut paced =
            self.run.scenario.with_text(keys::traffic::offered, &format!("{measured:.6}Gbps"))?;
        if prediction.bottleneck() != Bottleneck::OfferedLoad {
            paced = paced.with_text(keys::traffic::pattern, "paced")?;
        }
        self.paced = Some(paced);
        Ok(true)
    }

    /// Whether other work took the time that the receiver did not. Only a profile in time tells.
    fn was_crowded(&self) -> bool {
        let unit = self.run.profile.as_ref().and_then(|profile| profile.unit);
        unit == Some(EventUnit::Nanoseconds)
            && self.shares.as_ref().is_some_and(|shares| shares.other + shares.sender > shares.idle)
    }

    /// The metrics that a fit to the totals matches.
    pub fn totals(&self, with_throughput: bool) -> Vec<(Metric, f64)> {
        let mut totals = Vec::new();
        if self.scale.is_measured() || self.shares.is_some() {
            totals.push((Metric::CyclesPerPage, self.cycles_per_page));
        }
        if !self.held_back && (with_throughput || totals.is_empty()) {
            totals.push((Metric::Throughput, self.run.throughput()));
        }
        totals
    }

    pub fn observation(&self, scenario: Scenario, with_throughput: bool) -> Observation {
        let profile = self.shares.as_ref().map(|shares| {
            let line = |(symbol, share): (&String, &f64)| ProfileLine {
                symbol: symbol.clone(),
                cycles_per_page: share * self.cycles_per_page,
                uncertain: false,
            };
            let lines = shares.lines.iter().map(line).collect();
            MeasuredProfile { lines, floor: shares.floor * self.cycles_per_page }
        });
        let (source, series) = (self.run.name.clone(), String::new());
        Observation { source, series, scenario, metrics: self.totals(with_throughput), profile }
    }
}

fn pages_per_second(run: &Run) -> f64 {
    run.throughput() * 1e9 / 8.0 / PAGE_SIZE.0 as f64
}

fn sort(run: &Run, usage: &Usage) -> Result<Option<Shares>> {
    let Some(profile) = &run.profile else { return Ok(None) };
    let shares = Shares::new(profile, run.scenario.settings(), usage, Table::builtin()?);
    shares.map(Some).ok_or_else(|| {
        Error::new(format!(
            "{}: its profile has no function of the receive path; record on the receiver as root, \
             with `perf record -a`, so that the kernel's symbols show",
            run.name
        ))
    })
}
