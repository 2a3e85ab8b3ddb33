//! The model against points that `kernel-bench/record --cpu live` has run on two real cores.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Errors, Pair, Row, Standing};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::{Key, Scenario, Value, builtin};
use crate::study::fit::{MeasuredProfile, Observation, Problem, ProfileLine, Spec};
use crate::study::lab::{Step, each};
use crate::study::prediction::simulate;
use crate::units::PAGE_SIZE;

/// What `rxsim reproduce` calls this comparison.
pub const NAME: &str = "live";
pub const SPLITS: [Standing; 3] = [Standing::HeldOut, Standing::Train, Standing::Fitted];
/// How near HW GRO's ratio to software GRO should come to the kernel's.
pub const RATIO_WITHIN: f64 = 0.03;
/// A ratio below this is a dragon.
const DRAGON: f64 = 0.97;
const SCENARIO: &str = "bench/live";
/// The bench lists the functions with fewer cycles a page together, and misses some by chance.
const PROFILE_FLOOR: f64 = 2.0;
/// A poll that never completes is like a timer that always polls again.
const NEVER_IDLES: &str = "kernel.napi_defer_hard_irqs=1000000 kernel.gro_flush_timeout=1us";

/// The columns of `kernel/live.csv` that are compared or fitted. `kernel-bench/README.md` explains them.
#[derive(Clone, Debug, Deserialize)]
pub struct Recorded {
    pub id: String,
    /// The two points of a pair differ in `nic.gro` alone. Software GRO stands first.
    pub pair: String,
    pub split: Standing,
    pub settings: String,
    pub knobs: String,
    noisy: u8,
    hw_ratio: f64,
    gbps: f64,
    gbps_q1: f64,
    gbps_q3: f64,
    tsc_ghz: f64,
    pub round_trip_ns: f64,
    cycles_softirq: f64,
    cycles_read: f64,
    cycles_release: f64,
    cycles_other: f64,
    last_softirq_pct: f64,
    payload_lock_handoff_pct: f64,
    in_order_pct: f64,
    profile_softirq: String,
    profile_read: String,
    profile_release: String,
    profile_other: String,
}

/// `cases/live/fit.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fitting {
    points: Vec<String>,
    /// The bench's functions that count as each of the model's.
    symbols: BTreeMap<String, String>,
    fit: Spec,
}

impl Recorded {
    fn scenario(&self) -> Result<Scenario> {
        let knobs = self.knobs.split_whitespace().filter_map(|knob| match knob {
            "kernel.napi_never_idles=true" => Some(NEVER_IDLES),
            _ if knob.starts_with("host.core_distance=") => None,
            _ => Some(knob),
        });
        let (knobs, round_trip) = (Vec::from_iter(knobs).join(" "), self.round_trip_ns.round());
        let words = format!("{} {knobs} host.core_round_trip={round_trip}ns", self.settings);
        Scenario::load(SCENARIO)?.with_words(&words)
    }

    fn observation(&self, symbols: &BTreeMap<String, String>) -> Result<Observation> {
        let percent =
            |cycles: f64| 100.0 * cycles * self.gbps / 8.0 / PAGE_SIZE.0 as f64 / self.tsc_ghz;
        let mut sums: BTreeMap<&str, f64> = BTreeMap::new();
        let profiles =
            [&self.profile_softirq, &self.profile_read, &self.profile_release, &self.profile_other];
        for entry in profiles.iter().flat_map(|profile| profile.split_whitespace()) {
            let parts = entry.split_once(':').and_then(|(_, rest)| rest.rsplit_once('='));
            let (function, cycles) = (parts
                .and_then(|(name, cycles)| Some((name, cycles.parse::<f64>().ok()?))))
            .ok_or_else(|| Error::new(format!("{} has `{entry}` in its profile", self.id)))?;
            let has = |names: &String| names.split_whitespace().any(|name| name == function);
            let symbol = symbols.iter().find(|(_, names)| has(names)).map_or(function, |one| one.0);
            *sums.entry(symbol).or_default() += cycles;
        }
        let line = |(symbol, cycles_per_page): (&str, f64)| ProfileLine {
            symbol: symbol.to_owned(),
            cycles_per_page,
            uncertain: false,
        };
        Ok(Observation {
            source: self.id.clone(),
            series: String::new(),
            scenario: self.scenario()?,
            metrics: vec![
                (Metric::Throughput, self.gbps),
                (
                    Metric::CpuApp,
                    percent(self.cycles_read + self.cycles_release + self.cycles_other),
                ),
                (Metric::CpuSoftirq, percent(self.cycles_softirq)),
                (Metric::ReleaseTime, percent(self.cycles_release)),
            ],
            profile: Some(MeasuredProfile {
                lines: sums.into_iter().map(line).collect(),
                floor: PROFILE_FLOOR,
            }),
        })
    }
}

/// A recorded point and its prediction.
#[derive(Clone, Debug)]
pub struct Point {
    pub kernel: Recorded,
    pub row: Row,
    /// The kernel's and the model's percentages of late frees, of lock hand-offs and of pages in order.
    pub counters: [(f64, f64); 3],
}

pub struct Bench {
    recorded: Vec<Recorded>,
    fitting: Fitting,
}

impl Bench {
    pub fn load() -> Result<Self> {
        let fitting = builtin::read_toml("cases/live/fit.toml")?;
        Ok(Self { recorded: builtin::read_csv("kernel/live.csv")?, fitting })
    }

    pub fn steps(&self) -> usize {
        self.recorded.len()
    }

    pub(super) fn problem(&self) -> Result<Problem> {
        let Fitting { points, symbols, fit } = &self.fitting;
        let observe = |id: &String| {
            let point =
                self.recorded.iter().find(|one| one.id == *id && one.split == Standing::Train);
            point
                .ok_or_else(|| Error::new(format!("{id} is no training point")))?
                .observation(symbols)
        };
        fit.problem(points.iter().map(observe).collect::<Result<_>>()?)
    }

    /// Predicts each point that is `wanted`, with `overrides` on top.
    pub fn compare(
        mut self,
        wanted: impl Fn(&Recorded) -> bool,
        overrides: &[(&'static Key, Value)],
        step: Step<'_>,
    ) -> Result<Vec<Point>> {
        self.recorded.retain(wanted);
        let points = each(self.recorded, |kernel| {
            let prediction = simulate(&kernel.scenario()?.with_values(overrides)?);
            step();
            let is_fitted = self.fitting.points.contains(&kernel.id);
            let standing = if is_fitted { Standing::Fitted } else { kernel.split };
            let takes = prediction.mean(Metric::PayloadLockAcquisitions).max(1.0);
            Ok(Point {
                row: Row::new(&kernel.id, Metric::Throughput, Some(kernel.gbps), standing)
                    .predicted_by(&prediction),
                counters: [
                    (kernel.last_softirq_pct, prediction.mean(Metric::PagesFreedLate)),
                    (
                        kernel.payload_lock_handoff_pct,
                        100.0 * prediction.mean(Metric::PayloadLockHandoffs) / takes,
                    ),
                    (kernel.in_order_pct, prediction.mean(Metric::PagesInOrder)),
                ],
                kernel,
            })
        });
        points.into_iter().collect()
    }
}

/// Each pair of points, under its name.
pub fn pairs(points: &[Point]) -> impl Iterator<Item = Pair> {
    points.as_chunks().0.iter().map(|[software, hardware]: &[Point; 2]| Pair {
        name: software.kernel.pair.clone(),
        rows: [software.row.clone(), hardware.row.clone()],
        // The median of the rounds' ratios, which the machine's moods move less than either figure.
        measured: hardware.kernel.hw_ratio,
    })
}

/// The errors of one split.
#[derive(Clone, Debug)]
pub struct Tally {
    pub split: Standing,
    pub throughput: Errors,
    pub worst_pct: Option<f64>,
    pub zero_copy: Errors,
    pub copy: Errors,
    /// Points that the bench did not call too noisy.
    pub quiet: Errors,
    /// The distance between the quartiles of the kernel's runs, over their median.
    pub spread: Errors,
    /// Differences between the ratios, and how many are within the target.
    pub ratios: Errors,
    pub ratios_met: usize,
    pub dragons: usize,
    pub dragons_found: usize,
    pub dragons_made_up: usize,
    /// In points, as `Point::counters` has them.
    pub counters: [Errors; 3],
}

impl Tally {
    pub fn of(all: &[Point], split: Standing) -> Self {
        let points = || all.iter().filter(|point| point.row.standing == split);
        let errors = |counts: fn(&Recorded) -> bool| {
            Errors::of(
                points().filter(|one| counts(&one.kernel)).filter_map(|one| one.row.error_pct()),
            )
        };
        let pairs = Vec::from_iter(pairs(all).filter(|pair| pair.standing() == split));
        let count = |counts: fn(&Pair) -> bool| pairs.iter().filter(|pair| counts(pair)).count();
        let spread =
            |Point { kernel, .. }: &Point| 100.0 * (kernel.gbps_q3 - kernel.gbps_q1) / kernel.gbps;
        Self {
            split,
            throughput: errors(|_| true),
            worst_pct: points()
                .filter_map(|one| one.row.error_pct())
                .map(f64::abs)
                .reduce(f64::max),
            zero_copy: errors(|one| !one.settings.contains("app.api=copy")),
            copy: errors(|one| one.settings.contains("app.api=copy")),
            quiet: errors(|one| one.noisy == 0),
            spread: Errors::of(points().map(spread)),
            ratios: Errors::of(pairs.iter().map(|pair| pair.predicted() - pair.measured)),
            ratios_met: count(|pair| (pair.predicted() - pair.measured).abs() <= RATIO_WITHIN),
            dragons: count(|pair| pair.measured < DRAGON),
            dragons_found: count(|pair| pair.measured < DRAGON && pair.predicted() < DRAGON),
            dragons_made_up: count(|pair| pair.measured >= DRAGON && pair.predicted() < DRAGON),
            counters: [0, 1, 2]
                .map(|at| Errors::of(points().map(|one| one.counters[at].1 - one.counters[at].0))),
        }
    }
}
