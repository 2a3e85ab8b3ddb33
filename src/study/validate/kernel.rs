//! The model against points that `kernel-bench/record` has run on real kernels, in virtual time.

use serde::Deserialize;

use super::servers::{FIGURES, Figure, Served};
use super::{Errors, Row, Standing};
use crate::error::Result;
use crate::model::{Bottleneck, Metric};
use crate::scenario::choices::{Api, KernelVersion, Pattern, Placement};
use crate::scenario::{Key, Scenario, Settings, Value, builtin};
use crate::study::lab::Step;
use crate::study::lab::each;
use crate::study::prediction::simulate;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// What `rxsim reproduce` calls this comparison.
pub const NAME: &str = "kernel";
pub const SPLITS: [Standing; 2] = [Standing::HeldOut, Standing::Train];
/// The share of a scenario's full rate from which a run counts as reaching it.
const FULL: f64 = 0.98;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Random,
    /// A busy reader with gen_pool's small chunks behind it.
    Trap,
    /// Adaptive moderation with memory to spare, which is scored by its interrupts.
    Moderation,
    /// Series that cross the smallest memory for full rate.
    Knee,
    /// Series for the plot of throughput against memory.
    Picture,
}

/// One scenario, and what the kernel gave over several seeds.
#[derive(Clone, Debug, Deserialize)]
pub struct Recorded {
    pub id: String,
    pub group: Group,
    /// Points of a series differ only in `memory.size`.
    pub series: String,
    pub split: Standing,
    pub kernel: String,
    /// What the scenario carries with memory to spare.
    pub full_rate_gbps: f64,
    pub runs: u64,
    pub gbps: f64,
    pub gbps_min: f64,
    pub gbps_max: f64,
    pub runs_stalled: u64,
    pub runs_with_loss: u64,
    /// Flows that read nothing while they were measured, as a mean over the runs.
    pub flows_silent: f64,
    pub interrupts_per_s: f64,
    pub scenario: String,
    /// `KEY=VALUE` words on top of the scenario.
    pub settings: String,
}

/// What the kernel did at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Regime {
    Full,
    /// Below full rate with nothing dropped: a window, or an application that pauses.
    Lossless,
    /// Below full rate, with packets dropped.
    Short,
    /// At least one seed stalled.
    Stall,
}

impl Recorded {
    fn regime(&self) -> Regime {
        match self.runs_stalled {
            0 if self.is_full_rate(self.gbps) => Regime::Full,
            0 if self.runs_with_loss == 0 => Regime::Lossless,
            0 => Regime::Short,
            _ => Regime::Stall,
        }
    }

    pub fn is_full_rate(&self, gbps: f64) -> bool {
        gbps >= FULL * self.full_rate_gbps
    }

    /// A mean over seeds of which some stalled is no throughput to predict.
    fn row(&self) -> Row {
        if self.group == Group::Moderation {
            return Row::new(&self.id, Metric::Interrupts, Some(self.interrupts_per_s), self.split);
        }
        let measured = (self.regime() != Regime::Stall).then_some(self.gbps);
        Row::new(&self.id, Metric::Throughput, measured, self.split)
    }
}

/// A name, and whether a host is of that kind.
type Kind = (&'static str, fn(&Settings) -> bool);

/// The kinds of host by which errors are published. A host is of several.
pub const KINDS: [Kind; 15] = [
    ("Linux 6.12", |it| it.kernel.version == KernelVersion::V6_12),
    ("Linux 7.3", |it| it.kernel.version == KernelVersion::V7_3),
    ("devmem", |it| it.app.api == Api::Devmem),
    ("zcrx", |it| it.app.api == Api::Zcrx),
    ("mlx5", |it| it.nic.driver == "mlx5"),
    ("bnxt", |it| it.nic.driver == "bnxt"),
    ("gve", |it| it.nic.driver == "gve"),
    ("idpf", |it| it.nic.driver == "idpf"),
    ("Several flows", |it| it.traffic.flows > 1),
    ("Several queues", |it| it.nic.queues > 1),
    ("A round trip of 1 ms or more", |it| it.link.rtt >= Time::from_millis(1)),
    ("Requests", |it| it.traffic.pattern == Pattern::Requests),
    ("Paid CPU", |it| it.app.placement != Placement::Same),
    ("Buffers above 4 KiB", |it| it.nic.rx_buf_len > PAGE_SIZE),
    ("Adaptive moderation", |it| it.nic.rx_usecs.is_none()),
];

/// A recorded point and its prediction.
#[derive(Clone, Debug)]
pub struct Point {
    pub kernel: Recorded,
    pub row: Row,
    pub memory: Bytes,
    pub ring: u64,
    /// The places in `KINDS` of those that it is.
    kinds: Vec<usize>,
    /// Whether every flow stopped in some replication, which is what the bench calls a stall.
    pub predicts_stall: bool,
}

/// All that was recorded.
pub struct Bench {
    pub recorded: Vec<Recorded>,
    pub served: Vec<Served>,
}

pub struct Comparison {
    pub points: Vec<Point>,
    pub servers: Vec<(&'static Figure, Vec<Row>)>,
}

impl Bench {
    pub fn load() -> Result<Self> {
        let recorded = builtin::read_csv("kernel/points.csv")?;
        Ok(Self { recorded, served: builtin::read_csv("kernel/servers.csv")? })
    }

    pub fn steps(&self) -> usize {
        self.recorded.len() + self.served.len()
    }

    /// Predicts each point with `overrides` on top.
    pub fn compare(
        self,
        overrides: &[(&'static Key, Value)],
        step: Step<'_>,
    ) -> Result<Comparison> {
        let predict = |scenario: &str, settings: &str| {
            let scenario = Scenario::load(scenario)?.with_words(settings)?.with_values(overrides);
            scenario.map(|scenario| simulate(&scenario)).inspect(|_| step())
        };
        let points = each(self.recorded, |kernel| {
            let prediction = predict(&kernel.scenario, &kernel.settings)?;
            let settings = prediction.scenario().settings();
            Ok(Point {
                row: kernel.row().predicted_by(&prediction),
                kernel,
                memory: settings.memory.size,
                kinds: (0..KINDS.len()).filter(|&at| KINDS[at].1(settings)).collect(),
                ring: settings.nic.rx_ring,
                predicts_stall: (prediction.outcomes.iter())
                    .any(|one| one.stall.is_some() && one.tenths.last() == Some(&0.0)),
            })
        });
        let served =
            each(&self.served, |one| Ok((one, predict(&one.scenario, &one.settings(overrides))?)));
        let served: Vec<_> = served.into_iter().collect::<Result<_>>()?;
        let rows = |figure: &'static Figure| {
            (figure, served.iter().filter_map(|(one, run)| figure.row(one, run)).collect())
        };
        Ok(Comparison {
            points: points.into_iter().collect::<Result<_>>()?,
            servers: FIGURES.iter().map(rows).collect(),
        })
    }
}

/// The series of a group, each by rising memory.
pub fn series(points: &[Point], group: Group) -> Vec<Vec<&Point>> {
    let mut members: Vec<&Point> = points.iter().filter(|one| one.kernel.group == group).collect();
    members.sort_by_key(|one| (&one.kernel.series, one.memory));
    members.chunk_by(|a, b| a.kernel.series == b.kernel.series).map(<[_]>::to_vec).collect()
}

/// For each series, the least memory in bytes from which every larger one gives full rate.
///
/// There is no prediction if the model's lies at an end of the series or beyond.
pub fn knees(points: &[Point]) -> Vec<Row> {
    let knee = |series: Vec<&Point>| {
        let of = |gbps: fn(&Point) -> f64| {
            let last_short = series.iter().rposition(|one| !one.kernel.is_full_rate(gbps(one)))?;
            Some(series.get(last_short + 1)?.memory.0 as f64)
        };
        Some(Row {
            series: series[0].kernel.series.clone(),
            standing: series[0].kernel.split,
            measured: Some(of(|point| point.kernel.gbps)?),
            predicted: of(|point| point.row.predicted.unwrap_or(0.0)),
            ..Row::default()
        })
    };
    series(points, Group::Knee).into_iter().filter_map(knee).collect()
}

/// The errors of one split, by what the kernel did.
#[derive(Clone, Debug)]
pub struct Tally {
    pub split: Standing,
    pub points: usize,
    pub full: Errors,
    pub knee: Errors,
    /// Series in which the model's knee is out of range.
    pub knees_lost: usize,
    /// By how many percent the model's knee is too small at the most.
    pub knee_short: f64,
    /// Throughput in the group `Trap`, and interrupts in the group `Moderation`.
    pub trap: Errors,
    pub moderation: Errors,
    pub lossless: Errors,
    pub short: Errors,
    /// The kernel's highest seed less its lowest, over their mean, at the points of `short`.
    pub spread: Errors,
    pub stalls: usize,
    pub stalls_missed: usize,
    pub stalls_made_up: usize,
    /// Points at which the model stops only some flows, and those where the kernel bears it out.
    pub stopped_flows: usize,
    pub stopped_flows_confirmed: usize,
}

impl Tally {
    pub fn of(all: &[Point], split: Standing) -> Self {
        let of_group = |group| {
            let rows =
                all.iter().filter(move |it| (it.kernel.split, it.kernel.group) == (split, group));
            Errors::of(rows.filter_map(|point| point.row.error_pct()))
        };
        let points = || {
            all.iter().filter(|it| it.kernel.split == split && it.kernel.group != Group::Moderation)
        };
        let within = |regime| points().filter(move |point| point.kernel.regime() == regime);
        let errors = |regime| Errors::of(within(regime).filter_map(|point| point.row.error_pct()));
        let spread = |Point { kernel, row, .. }: &Point| {
            row.error_pct().map(|_| 100.0 * (kernel.gbps_max - kernel.gbps_min) / kernel.gbps)
        };
        let stopped_flows = || {
            points()
                .filter(|one| one.row.bottleneck == Some(Bottleneck::Stall) && !one.predicts_stall)
        };
        let mut knees = knees(all);
        knees.retain(|knee| knee.standing == split);
        Self {
            split,
            points: points().count(),
            full: errors(Regime::Full),
            knee: Errors::of(knees.iter().filter_map(Row::error_pct)),
            knees_lost: knees.iter().filter(|knee| knee.predicted.is_none()).count(),
            knee_short: -knees.iter().filter_map(Row::error_pct).fold(-0.0, f64::min),
            trap: of_group(Group::Trap),
            moderation: of_group(Group::Moderation),
            lossless: errors(Regime::Lossless),
            short: errors(Regime::Short),
            spread: Errors::of(within(Regime::Short).filter_map(spread)),
            stalls: within(Regime::Stall).count(),
            stalls_missed: within(Regime::Stall).filter(|point| !point.predicts_stall).count(),
            stalls_made_up: points()
                .filter(|point| point.predicts_stall && point.kernel.regime() != Regime::Stall)
                .count(),
            stopped_flows: stopped_flows().count(),
            stopped_flows_confirmed: stopped_flows()
                .filter(|point| point.kernel.flows_silent > 0.0)
                .count(),
        }
    }

    /// One for each of `KINDS`, with its name.
    pub fn by_kind(all: &[Point], split: Standing) -> Vec<(&'static str, Self)> {
        let of = |at| Vec::from_iter(all.iter().filter(|it| it.kinds.contains(&at)).cloned());
        KINDS.iter().enumerate().map(|(at, (name, _))| (*name, Self::of(&of(at), split))).collect()
    }

    /// The percentage of the kernel's stalls that the model misses.
    pub fn missed_pct(&self) -> Option<f64> {
        (self.stalls > 0).then(|| 100.0 * self.stalls_missed as f64 / self.stalls as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A point of a series whose full rate is 100, with the seeds 10% either side of `kernel`.
    fn point(mib: u64, kernel: f64, model: f64) -> Point {
        let kernel = Recorded {
            id: String::new(),
            group: Group::Knee,
            series: "one".into(),
            split: Standing::Train,
            kernel: String::new(),
            full_rate_gbps: 100.0,
            runs: 3,
            gbps: kernel,
            gbps_min: 0.9 * kernel,
            gbps_max: 1.1 * kernel,
            runs_stalled: u64::from(kernel == 0.0),
            runs_with_loss: u64::from(mib < 30),
            flows_silent: f64::from(mib < 10),
            interrupts_per_s: 0.0,
            scenario: String::new(),
            settings: String::new(),
        };
        let bottleneck = if model == 0.0 { Bottleneck::Stall } else { Bottleneck::Memory };
        let row = Row { predicted: Some(model), bottleneck: Some(bottleneck), ..kernel.row() };
        let (memory, kinds) = (Bytes::mib(mib), vec![usize::from(mib < 16)]);
        Point { kernel, row, memory, ring: 512, kinds, predicts_stall: model == 0.0 }
    }

    #[test]
    fn a_stall_of_some_flows_is_checked_against_silent_flows() {
        let stopped = |mib| Point { predicts_stall: false, ..point(mib, 50.0, 0.0) };
        let score = Tally::of(&[stopped(8), stopped(12), point(4, 0.0, 0.0)], Standing::Train);
        assert_eq!((score.stopped_flows, score.stopped_flows_confirmed), (2, 1));
        assert_eq!(score.stalls_made_up, 0);
    }

    #[test]
    fn each_point_counts_where_the_kernel_puts_it() {
        let points = [
            point(25, 100.0, 100.0),
            point(20, 100.0, 50.0),
            point(16, 50.0, 100.0),
            point(12, 40.0, 50.0),
            point(8, 10.0, 0.0),
            point(4, 0.0, 5.0),
            point(2, 0.0, 0.0),
        ];
        let score = Tally::of(&points, Standing::Train);
        assert_eq!(score.full, Errors { count: 2, mean: Some(25.0), median: Some(25.0) });
        assert_eq!(score.short, Errors { count: 3, mean: Some(75.0), median: Some(100.0) });
        assert_eq!(score.spread.mean.unwrap().round(), 20.0);
        // The model's full rate at 16 MiB does not last.
        assert_eq!((score.knee.mean, score.knees_lost), (Some(25.0), 0));
        assert_eq!((score.stalls, score.stalls_missed, score.stalls_made_up), (2, 1, 1));
        assert_eq!(
            Tally::of(&[point(32, 50.0, 55.0)], Standing::Train).lossless.mean.unwrap().round(),
            10.0
        );
        assert_eq!((score.missed_pct(), score.knee_short), (Some(50.0), 0.0));
        let kinds = Tally::by_kind(&points, Standing::Train);
        assert_eq!([0, 1, 2].map(|at| kinds[at].1.short.count), [1, 2, 0]);
        assert_eq!(Tally::of(&points, Standing::HeldOut).points, 0);
        assert_eq!(Tally::of(&points[1..], Standing::Train).knees_lost, 1);
    }
}
