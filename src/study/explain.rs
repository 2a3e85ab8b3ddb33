//! What to change next, found by simulating each change on the base's own random streams.
//!
//! The changes race. Each gets one run, as short as will stand for the whole, and only those in
//! contention for the first places get every replication.

use super::bottleneck::Limit;
use super::change::{Change, Kind, catalog};
use super::compare::{Difference, Reading};
use super::lab::{self, Estimate, Gauge, Until};
use super::prediction::{Prediction, predict};
use super::record::{self, Record, Status};
use super::stats;
use super::uncertainty::{Cases, Detail, Range};
use crate::error::Result;
use crate::model::{Bottleneck, Metric, Window};
use crate::scenario::{Scenario, Settings, Value, keys};
use crate::units::Time;
use crate::warning::{WarningCode, Warnings};

/// So many of the best changes get more runs, until a gain is so many half-widths of its interval.
const FINALISTS: usize = 6;
const DECIDED_WIDTHS: f64 = 5.0;
/// Those runs measure for this part of the usual time, where that is safe.
const HASTE: u64 = 4;
/// Runs shorter than this are not worth racing.
const RACED_MIN: Time = Time::from_millis(30);
/// What the first runs may take, as a share of the time of the base's replications.
const TIME_SHARE: f64 = 0.8;
/// The kinds of which the best change is advised.
pub const GROUPS: [&[Kind]; 3] =
    [&[Kind::Host, Kind::Application], &[Kind::Rewrite], &[Kind::Kernel, Kind::Patch, Kind::Cost]];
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
    pub effects: Vec<Ranked>,
    pub warnings: Warnings,
}

/// What one change does.
pub struct Ranked {
    pub change: Change,
    pub verdict: Verdict,
    /// In the goal's metric, and positive if it is better.
    pub gain: Difference,
    pub throughput_gbps: f64,
    pub cpu_pct: f64,
    pub latency_p99_us: f64,
    pub bottleneck: Bottleneck,
    /// One, unless it was in contention.
    pub replications: usize,
}

impl Goal {
    pub fn name(self) -> &'static str {
        ["throughput", "cpu", "end_stall"][self as usize]
    }

    pub fn metric(self) -> Metric {
        if self == Self::Cpu { Metric::CpuTotal } else { Metric::Throughput }
    }

    /// What `changed` gains over `base`, replication by replication.
    fn gain(self, base: &[Record], changed: &[Record]) -> Difference {
        let figure =
            |records| Reading::of_replications(record::column(records, self.metric()), Some(0));
        let rise = figure(changed).minus(&figure(base));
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
        // A host that is short of buffers may be near a cliff, where no gain is what it seems.
        let is_short = base.estimate.has_dropped() || base.mean(Metric::ProviderCycles) > 0.0;
        if is_short
            && scenario.settings().app.api.is_zero_copy()
            && base.bottleneck() != Bottleneck::Stall
        {
            let cases = Cases::run(&base.estimate, Detail::Coarse, |_| false);
            warnings.extend(Range::spanning(&base.estimate, &cases).warnings().entries());
        }
        Ok(Self { changes: catalog::plausible(&base, every_cost), base, warnings })
    }

    /// Simulates every change on rayon's current pool, and calls `tick` after each.
    pub fn rank(self, tick: &(dyn Fn() + Sync)) -> Explanation {
        let Self { base, changes, warnings } = self;
        let goal = match base.bottleneck() {
            Bottleneck::Stall => Goal::EndStall,
            limit if keeps_up(limit) => Goal::Cpu,
            _ => Goal::Throughput,
        };
        let is_raced = Window::first(base.scenario().settings()).end() >= RACED_MIN
            && base.estimate.records.len() > 2;
        let short =
            is_raced.then(|| Gauge::short(&base.estimate, changes.len(), TIME_SHARE)).flatten();
        let race = Race { base: &base, goal, is_raced, is_hasty: short.is_some() };
        let mut effects = lab::each(changes, |change| {
            let effect =
                if is_raced { race.heat(change, short.as_ref()) } else { race.fully(change) };
            tick();
            effect
        });
        loop {
            effects.sort_by(|a, b| {
                let by_gain = b.gain.mean.total_cmp(&a.gain.mean);
                a.verdict.cmp(&b.verdict).then(by_gain).then(a.change.kind.cmp(&b.change.kind))
            });
            let contenders = race.contenders(&effects);
            if contenders.is_empty() {
                break;
            }
            let finals = lab::each(contenders, |at| (at, race.fully(effects[at].change.clone())));
            finals.into_iter().for_each(|(at, effect)| effects[at] = effect);
        }
        Explanation { base, goal, effects, warnings }
    }
}

impl Explanation {
    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Ranked> {
        self.effects.iter().filter(move |effect| effect.verdict == verdict)
    }
}

struct Race<'a> {
    base: &'a Prediction,
    goal: Goal,
    is_raced: bool,
    /// Whether a short run of the base stands for a long one.
    is_hasty: bool,
}

/// With a shorter measurement, since a ranking needs no exact count of drops. `None` if the user has
/// chosen the length, or if the host may stall late for lack of memory.
fn hastened(scenario: &Scenario) -> Option<Scenario> {
    let Settings { run, app, .. } = scenario.settings();
    let extensions = run.extensions.filter(|_| !app.api.is_zero_copy())?;
    let values = [
        (keys::run::duration, Value::Time(Time(run.duration.0 / HASTE))),
        (keys::run::extensions, Value::Count(extensions)),
    ];
    scenario.with_values(&values).ok()
}

impl Race<'_> {
    /// What one run says of a change.
    fn heat(&self, change: Change, short: Option<&Gauge<'_>>) -> Ranked {
        let (base, settings) = (self.base, change.scenario.settings());
        // A short run cannot tell whether TCP recovers from a loss, which matters if it might then gain.
        let may_recover =
            |record: &Record| record.dropped && base.limit().both().any(|one| change.relieves(one));
        let (before, record) =
            match short.map(|gauge| gauge.measure(settings, 0)).filter(|it| !may_recover(it)) {
                Some(record) => (
                    Record {
                        metrics: record::raw_means(&base.estimate.records),
                        ..base.estimate.records[0].clone()
                    },
                    record,
                ),
                None => (
                    base.estimate.records[0].clone(),
                    Gauge::full(&base.estimate).measure(settings, 0),
                ),
            };
        let (before, changed) =
            ([before], Estimate::new(&base.estimate.lab, &change.scenario, vec![record]));
        // One run has no spread, so it is taken to have the base's, unless nothing moved at all.
        let gain = |goal: Goal| {
            let mut gain = goal.gain(&before, &changed.records);
            let spread = stats::stddev(&record::column(&base.estimate.records, goal.metric()));
            gain.ci95 = Some(if gain.mean == 0.0 {
                0.0
            } else {
                stats::t95(base.estimate.records.len()) * spread
            });
            gain
        };
        let (throughput, gain) = (gain(Goal::Throughput), gain(self.goal));
        self.effect(change, &changed, throughput, gain)
    }

    /// What the replications say of it. A race gives it no more than decide its gain.
    fn fully(&self, change: Change) -> Ranked {
        let (base, lab) = (self.base, &self.base.estimate.lab);
        let gain_in = |goal: Goal, changed: &Estimate| {
            goal.gain(&base.estimate.records[..changed.count()], &changed.records)
        };
        let all = base.estimate.records.len();
        let scenario = self.is_hasty.then(|| hastened(&change.scenario)).flatten();
        let scenario = scenario.as_ref().unwrap_or(&change.scenario);
        let mut changed = lab.first(scenario, if self.is_raced { 1 } else { all });
        let until = Until::believable(all, change.scenario.settings());
        until.decide([&mut changed], |[changed]| {
            let gain = gain_in(self.goal, changed);
            // One more replication may stall, and that would be no gain.
            let may_stall =
                change.scenario.settings().app.api.is_zero_copy() && changed.has_dropped();
            (!may_stall && gain.mean.abs() >= DECIDED_WIDTHS * gain.ci95?).then_some(())
        });
        let [throughput, gain] = [Goal::Throughput, self.goal].map(|goal| gain_in(goal, &changed));
        let mut effect = self.effect(change, &changed, throughput, gain);
        if throughput.exceeds(RETEST_PCT) && throughput.mean > 0.0 {
            effect.bottleneck = Limit::test(&changed).first;
        }
        let is_unclear =
            self.goal != Goal::EndStall && gain.mean < CLEAR_WIDTHS * gain.ci95.unwrap_or(0.0);
        if effect.verdict == Verdict::Gain && is_unclear && !self.shows_again(&effect.change) {
            effect.verdict = Verdict::Noise;
        }
        effect
    }

    /// Whether a gain shows on other seeds too.
    fn shows_again(&self, change: &Change) -> bool {
        let seed = [(
            keys::run::seed,
            Value::Count(self.base.scenario().settings().run.seed ^ SEED_OFFSET),
        )];
        let again = |scenario: &Scenario| {
            Some(self.base.estimate.lab.estimate(&scenario.with_values(&seed).ok()?).records)
        };
        let gain = again(self.base.scenario())
            .zip(again(&change.scenario))
            .map(|(old, new)| self.goal.gain(&old, &new));
        gain.is_some_and(|gain| gain.mean > 0.0 && gain.exceeds(GAIN_MIN_PCT))
    }

    /// The places of those that had one run, and may be among the best or the best of their kind.
    fn contenders(&self, effects: &[Ranked]) -> Vec<usize> {
        let promises = |one: &Ranked| match one.verdict {
            Verdict::Noise => {
                one.replications == 1
                    && one.gain.percent().is_none_or(|percent| percent >= GAIN_MIN_PCT)
            }
            verdict => verdict == Verdict::Gain,
        };
        let mut ranked = Vec::from_iter((0..effects.len()).filter(|&at| promises(&effects[at])));
        ranked.sort_by(|&a, &b| effects[b].gain.mean.total_cmp(&effects[a].gain.mean));
        let best_of = |kinds: &&[Kind]| {
            let is_of = |at: &usize| {
                kinds.contains(&effects[*at].change.kind) && effects[*at].change.is_actionable()
            };
            ranked.iter().copied().find(is_of)
        };
        // What a hash costs shows only in some replications.
        let is_hashed = |at: &usize| {
            [keys::nic::steering, keys::nic::queues].iter().any(|key| effects[*at].change.sets(key))
        };
        let all = ranked.iter().copied().take(FINALISTS).chain(GROUPS.iter().filter_map(best_of));
        let mut all = Vec::from_iter(all.chain((0..effects.len()).filter(is_hashed)));
        all.sort_unstable();
        all.dedup();
        all.retain(|&at| effects[at].replications == 1);
        all
    }

    fn effect(
        &self,
        change: Change,
        changed: &Estimate,
        throughput: Difference,
        gain: Difference,
    ) -> Ranked {
        let (base, evidence) = (self.base, changed.evidence());
        let is_as_before = evidence == base.estimate.evidence() && !throughput.exceeds(RETEST_PCT);
        let bottleneck = if is_as_before { base.bottleneck() } else { evidence };
        let status = changed.trouble().map_or(Status::Ok, |(status, _)| status);
        let is_loss = |one: &Difference| one.exceeds(GAIN_MIN_PCT) && one.mean < 0.0;
        let verdict = match self.goal {
            _ if status == Status::Stalled => Verdict::Stall,
            Goal::EndStall if changed.means[Metric::Throughput] > 0.0 => Verdict::Gain,
            _ if status == Status::Trapped && base.states().is_none() => Verdict::Loss,
            _ if status == Status::Overloaded && !base.is_overloaded() => Verdict::Loss,
            // A receiver that falls behind uses less CPU, and that is no saving.
            Goal::Cpu if throughput.mean < 0.0 && !keeps_up(bottleneck) => Verdict::Loss,
            _ if is_loss(&gain) || is_loss(&throughput) => Verdict::Loss,
            _ if gain.exceeds(GAIN_MIN_PCT) => Verdict::Gain,
            _ => Verdict::Noise,
        };
        Ranked {
            change,
            verdict,
            gain,
            throughput_gbps: changed.means[Metric::Throughput],
            cpu_pct: changed.means[Metric::CpuTotal],
            latency_p99_us: changed.means[Metric::LatencyP99],
            bottleneck,
            replications: changed.count(),
        }
    }
}

/// Whether the receiver takes all that can arrive.
fn keeps_up(bottleneck: Bottleneck) -> bool {
    matches!(bottleneck, Bottleneck::Link | Bottleneck::Pcie | Bottleneck::OfferedLoad)
}
