//! What to change next, found by simulating each change on the base's own random streams.

mod changes;

use rayon::prelude::*;

pub use changes::{Change, Kind};

use super::compare::{Difference, Estimate};
use super::prediction::{Prediction, predict, simulate};
use super::record;
use crate::error::Result;
use crate::model::{Bottleneck, Metric};
use crate::scenario::{Scenario, Value, keys};
use crate::warning::{WarningCode, Warnings};

/// A change that moves its metric by less than this percentage has done nothing worth having.
const GAIN_MIN_PCT: f64 = 0.5;
/// Among dozens of changes, one or two pass a 95% test by chance. A gain of fewer half-widths of its
/// interval than this must show again on other seeds.
const CLEAR_WIDTHS: f64 = 3.0;
/// Keeps those seeds apart from any that a user would count up to.
const SEED_OFFSET: u64 = 1_000_003;
/// A gain of this percentage may move the bottleneck, so that is tested again.
const RETEST_PCT: f64 = 5.0;
/// What stands in for one replication, which would give no interval.
const REPLICATIONS_INSTEAD: &str = "3";

/// What the changes are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Throughput,
    /// CPU saved, when no more data can arrive.
    Cpu,
    /// Throughput, among the changes that end the stall.
    EndStall,
}

/// In the order of the ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Gain,
    /// Within its interval, or too small to matter.
    Noise,
    Loss,
    Stall,
}

/// A scenario that has been simulated, and the changes that have not yet.
pub struct Survey {
    base: Prediction,
    pub changes: Vec<Change>,
    warnings: Warnings,
}

pub struct Explanation {
    pub base: Prediction,
    pub goal: Goal,
    /// The gains first, from the largest down.
    pub effects: Vec<Effect>,
    pub warnings: Warnings,
}

/// What one change does.
pub struct Effect {
    pub change: Change,
    pub verdict: Verdict,
    /// In the goal's metric, and positive if it is better.
    pub gain: Difference,
    pub throughput_gbps: f64,
    pub cpu_pct: f64,
    pub latency_p99_us: f64,
    pub bottleneck: Bottleneck,
}

impl Goal {
    pub fn name(self) -> &'static str {
        ["throughput", "cpu", "end_stall"][self as usize]
    }

    pub fn metric(self) -> Metric {
        if self == Self::Cpu { Metric::CpuTotal } else { Metric::Throughput }
    }

    fn gain(self, base: &Prediction, changed: &Prediction) -> Difference {
        let rise = Estimate::of(changed, self.metric()).minus(&Estimate::of(base, self.metric()));
        if self == Self::Cpu { rise.negated() } else { rise }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["gain", "noise", "loss", "stall"][self as usize]
    }
}

impl Survey {
    /// `every_cost` also halves the functions that are too cheap to matter.
    pub fn new(scenario: &Scenario, every_cost: bool) -> Result<Self> {
        let single = scenario.settings().run.replications == 1;
        let base = match single {
            true => predict(&scenario.with_text(keys::run::replications, REPLICATIONS_INSTEAD)?),
            false => predict(scenario),
        };
        let mut warnings = base.warnings.clone();
        if single {
            let text = format!(
                "one replication cannot tell a gain from noise, so {REPLICATIONS_INSTEAD} were run"
            );
            warnings.add(WarningCode::ReplicationsRaised, text);
        }
        Ok(Self { changes: changes::plausible(&base, every_cost), base, warnings })
    }

    /// Simulates every change on rayon's current pool, and calls `tick` after each.
    pub fn rank(self, tick: &(dyn Fn() + Sync)) -> Explanation {
        let Self { base, changes, warnings } = self;
        let goal = match base.bottleneck() {
            Bottleneck::Stall => Goal::EndStall,
            limit if keeps_up(limit) => Goal::Cpu,
            _ => Goal::Throughput,
        };
        let effects = changes.into_par_iter().map(|change| Effect::new(&base, goal, change));
        let mut effects: Vec<Effect> = effects.inspect(|_| tick()).collect();
        confirm(&base, goal, &mut effects);
        effects.sort_by(|a, b| {
            let by_gain = b.gain.mean.total_cmp(&a.gain.mean);
            a.verdict.cmp(&b.verdict).then(by_gain).then(a.change.kind.cmp(&b.change.kind))
        });
        Explanation { base, goal, effects, warnings }
    }
}

/// Takes a gain that is not clear for noise, unless it shows on other seeds too.
fn confirm(base: &Prediction, goal: Goal, effects: &mut [Effect]) {
    let is_unclear = |one: &&mut Effect| {
        let is_gain = goal != Goal::EndStall && one.verdict == Verdict::Gain;
        is_gain && one.gain.mean < CLEAR_WIDTHS * one.gain.ci95.unwrap_or(0.0)
    };
    let unclear: Vec<&mut Effect> = effects.iter_mut().filter(is_unclear).collect();
    let seed = Value::Count(base.scenario.settings().run.seed ^ SEED_OFFSET);
    let again = |scenario: &Scenario| {
        Some(simulate(&scenario.with_values(&[(keys::run::seed, seed.clone())]).ok()?))
    };
    let Some(base) = (!unclear.is_empty()).then(|| again(&base.scenario)).flatten() else { return };
    unclear.into_par_iter().for_each(|effect| {
        let gain = again(&effect.change.scenario).map(|changed| goal.gain(&base, &changed));
        if !gain.is_some_and(|gain| gain.mean > 0.0 && gain.exceeds(GAIN_MIN_PCT)) {
            effect.verdict = Verdict::Noise;
        }
    });
}

impl Explanation {
    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(move |effect| effect.verdict == verdict)
    }
}

impl Effect {
    fn new(base: &Prediction, goal: Goal, change: Change) -> Self {
        let mut changed = simulate(&change.scenario);
        let (throughput, gain) = (Goal::Throughput.gain(base, &changed), goal.gain(base, &changed));
        let is_as_before = changed.bottleneck() == record::evidence(&base.records);
        match throughput.exceeds(RETEST_PCT) {
            true if throughput.mean > 0.0 => changed = changed.tested(),
            false if is_as_before => changed = changed.limited_by(base.limit()),
            _ => {}
        }
        let is_loss = |one: &Difference| one.exceeds(GAIN_MIN_PCT) && one.mean < 0.0;
        let verdict = match goal {
            _ if changed.bottleneck() == Bottleneck::Stall => Verdict::Stall,
            Goal::EndStall if changed.throughput_gbps() > 0.0 => Verdict::Gain,
            _ if changed.is_overloaded() && !base.is_overloaded() => Verdict::Loss,
            // A receiver that falls behind uses less CPU, and that is no saving.
            Goal::Cpu if throughput.mean < 0.0 && !keeps_up(changed.bottleneck()) => Verdict::Loss,
            _ if is_loss(&gain) || is_loss(&throughput) => Verdict::Loss,
            _ if gain.exceeds(GAIN_MIN_PCT) => Verdict::Gain,
            _ => Verdict::Noise,
        };
        Self {
            change,
            verdict,
            gain,
            throughput_gbps: changed.throughput_gbps(),
            cpu_pct: changed.means[Metric::CpuTotal],
            latency_p99_us: changed.means[Metric::LatencyP99],
            bottleneck: changed.bottleneck(),
        }
    }
}

/// Whether the receiver takes all that can arrive.
fn keeps_up(bottleneck: Bottleneck) -> bool {
    matches!(bottleneck, Bottleneck::Link | Bottleneck::Pcie | Bottleneck::OfferedLoad)
}
