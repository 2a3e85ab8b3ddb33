//! What stays in memory of a finished sweep, for tables, plots and the report.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::point::Point;
use super::row::{Notes, Row};
use super::run::Rulings;
use super::{Design, Status, Tally};
use crate::error::{Error, Result};
use crate::model::{Bottleneck, Metric};
use crate::study::bottleneck::Limit;
use crate::study::expr::Subject;
use crate::study::uncertainty::Influence;
use crate::warning::{WarningCode, Warnings};

/// How many estimates are kept over all points. A large sweep keeps fewer metrics.
const ESTIMATES_MAX: usize = 100_000;
const _: () = assert!(Metric::COUNT <= u8::MAX as usize, "a row counts its metrics in a byte");
/// A sweep with more points than this keeps no evidence for their bottlenecks.
const EXPLAINED_MAX: usize = 5_000;
/// Points within this share of the highest throughput carry the same load.
const SAME_LOAD: f64 = 0.05;
/// The metrics that are kept first, after those that were asked for.
const HEADLINE: [Metric; 6] = [
    Metric::CpuTotal,
    Metric::LatencyP99,
    Metric::DropsNoBuffer,
    Metric::MemoryPeak,
    Metric::CyclesPerPage,
    Metric::Retransmits,
];

pub struct Summary {
    /// Throughput, then the others that were asked for, then as many more as there is room for.
    pub metrics: Vec<Metric>,
    /// How many of `metrics` were asked for, throughput included.
    pub shown: usize,
    /// What this kind of traffic is judged by, ahead of throughput.
    pub(super) lead: &'static [Metric],
    pub rows: Vec<Row>,
    /// The checks, then the baseline's tolerances.
    pub tallies: Vec<Tally>,
    /// The keys whose values differ from the baseline's: name, then, now.
    pub changes: Vec<[String; 3]>,
    /// With those that were added to settle a check or a baseline.
    pub replications: u64,
    /// Those of the replications that were not in the folder already.
    pub simulated: u64,
    pub warnings: Warnings,
    repeated: Vec<Repeated>,
    /// The names and ranges that the points' unknowns have, each once.
    unknowns: Vec<Influence>,
    is_explained: bool,
}

/// The points' warnings of one code.
struct Repeated {
    code: WarningCode,
    first: String,
    point: usize,
    count: usize,
}

impl Summary {
    pub(super) fn new(
        points: usize,
        asked: impl Iterator<Item = Metric>,
        known: &[Metric],
    ) -> Self {
        let mut metrics = vec![Metric::Throughput];
        let mut add = |more: &mut dyn Iterator<Item = Metric>| {
            for metric in more {
                if !metrics.contains(&metric) {
                    metrics.push(metric);
                }
            }
            metrics.len()
        };
        let shown = add(&mut { asked });
        add(&mut HEADLINE.iter().filter(|one| known.contains(one)).chain(known).copied());
        metrics.truncate(shown.max(ESTIMATES_MAX / points.max(1)));
        Self {
            metrics,
            shown,
            lead: &[],
            rows: Vec::with_capacity(points),
            tallies: Vec::new(),
            changes: Vec::new(),
            replications: 0,
            simulated: 0,
            warnings: Warnings::default(),
            repeated: Vec::new(),
            unknowns: Vec::new(),
            is_explained: points <= EXPLAINED_MAX,
        }
    }

    pub(super) fn add(&mut self, point: &Point, rulings: Rulings) {
        for (tally, ruling) in self.tallies.iter_mut().zip(rulings) {
            ruling.into_iter().for_each(|ruling| tally.count(point.index, ruling));
        }
        let (status, trials) = (point.status, point.limit().and_then(Limit::trials));
        let evidence = [point.message.as_str(), trials.as_deref().unwrap_or("")];
        let evidence = if self.is_explained { evidence.join(" ") } else { String::new() };
        let (range, mut places) = (point.range.as_ref(), [0; 2]);
        let widest = range.map_or(&[][..], |range| &range.widest);
        places.iter_mut().zip(widest).for_each(|(place, effect)| *place = self.place_of(effect));
        let metrics = if status == Status::Invalid { &[] } else { self.metrics.as_slice() };
        let ends = range.iter().flat_map(|range| metrics.iter().map(|&one| range.ends(one)));
        let envelope = point.envelope.as_ref().filter(|_| status == Status::Ok);
        let notes = Notes {
            envelope: envelope.and_then(|it| it.about(metrics)),
            evidence: evidence.trim().into(),
            cliff: range.and_then(|range| range.cliff.as_deref()).map(Box::from),
        };
        let pairs = Vec::from_iter(
            (metrics.iter().map(|&one| point.estimate(one)).chain(ends))
                .chain(widest.iter().map(|effect| (effect.low, effect.high))),
        );
        self.rows.push(Row {
            point: point.index,
            status,
            bottleneck: point.limit().map(|limit| limit.first),
            second_bottleneck: point.limit().and_then(Limit::second),
            replications: point.replications() as u32,
            pairs: pairs.as_slice().into(),
            counts: [metrics.len(), range.map_or(0, |_| metrics.len())].map(|count| count as u8),
            widest: places,
            notes: (notes != Notes::default()).then(|| Box::new(notes)),
        });
        let trouble = match status {
            // The point's own warnings say so.
            Status::Ok | Status::Overloaded | Status::Impossible | Status::Trapped => None,
            Status::Stalled => Some(WarningCode::Stalled),
            Status::Invalid => Some(WarningCode::InvalidPoint),
        };
        let cause = format!("{}: {}", status.name(), point.message);
        let trouble = trouble.map(|code| (code, cause.as_str()));
        for (code, text) in trouble.into_iter().chain(point.warnings.entries()) {
            match self.repeated.iter_mut().find(|other| other.code == code) {
                Some(other) => other.count += 1,
                None => {
                    let first = text.to_owned();
                    self.repeated.push(Repeated { code, first, point: point.index, count: 1 });
                }
            }
        }
    }

    fn place_of(&mut self, effect: &Influence) -> u32 {
        let bare = Influence { low: 0.0, high: 0.0, ..effect.clone() };
        let at = self.unknowns.iter().position(|known| *known == bare).unwrap_or_else(|| {
            self.unknowns.push(bare);
            self.unknowns.len() - 1
        });
        at as u32
    }

    /// The unknowns that widen a point's range most.
    pub fn widest_at(&self, row: &Row) -> Vec<Influence> {
        row.unknowns()
            .map(|(at, (low, high))| Influence { low, high, ..self.unknowns[at].clone() })
            .collect()
    }

    /// Says each of the points' warnings once.
    pub(super) fn finish(&mut self, design: &Design) {
        for Tally { name, undecided, doubts, .. } in &self.tallies {
            let Some(first) = doubts.first() else { continue };
            let text = format!(
                "`{name}` is inconclusive at {undecided} of its points: {}",
                first.why.message
            );
            // Tolerances that are open for one reason need say it only once.
            if !self.warnings.iter().any(|known| known.ends_with(&first.why.message)) {
                self.warnings.add(WarningCode::Inconclusive, text);
            }
        }
        for Repeated { code, first, point, count } in std::mem::take(&mut self.repeated) {
            let label = design.label(point);
            self.warnings.add(
                code,
                match count {
                    _ if design.axes.is_empty() => first,
                    1 => format!("{first} (at {label})"),
                    _ if count == self.rows.len() => {
                        format!("{first} (and likewise at every point)")
                    }
                    _ => format!("{first} (at {label}, and likewise at {} more)", count - 1),
                },
            );
        }
    }

    /// A check that covers no point is a mistake, and no pass.
    pub fn refuse_idle_checks(&self) -> Result<()> {
        let idle = self.tallies.iter().find(|tally| tally.covered == 0);
        idle.map_or(Ok(()), |it| {
            Err(Error::new(format!("the check `{}` matches no point", it.name)))
        })
    }

    pub fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }

    /// The places in `metrics` of those that are shown, the most telling first.
    pub fn featured(&self) -> Vec<usize> {
        let rank = |at: &usize| self.lead.iter().position(|one| *one == self.metrics[*at]);
        let mut places = Vec::from_iter(0..self.shown);
        places.sort_by_key(|at| rank(at).unwrap_or(usize::MAX));
        places
    }

    /// The points that ran, the best first.
    pub fn ranked(&self) -> Vec<&Row> {
        let mut rows: Vec<&Row> = self.rows.iter().filter(|row| row.status.ran()).collect();
        let order = self.order();
        rows.sort_by(|a, b| order(a, b));
        rows
    }

    pub fn best(&self) -> Option<&Row> {
        let order = self.order();
        self.rows.iter().filter(|row| row.status.ran()).min_by(|a, b| order(a, b))
    }

    /// Points that can exist and have one state come first, by their throughput. Where that is only
    /// what was offered, noise would choose among equal loads, so the tail does.
    fn order(&self) -> impl Fn(&Row, &Row) -> Ordering {
        let gbps = |row: &Row| row.estimates()[0].0;
        let sound = self.rows.iter().filter(|row| row.status == Status::Ok);
        let top = sound.max_by(|a, b| gbps(a).total_cmp(&gbps(b)));
        let is_offered = top.is_some_and(|row| row.bottleneck == Some(Bottleneck::OfferedLoad));
        let tail = self.lead.first().or(is_offered.then_some(&Metric::LatencyP99));
        let tail = self.metrics.iter().position(|one| Some(one) == tail);
        let enough = (1.0 - SAME_LOAD) * top.map_or(0.0, gbps);
        let key = move |row: &Row| {
            let flaw = match row.status {
                Status::Impossible => 3,
                Status::Trapped => 2,
                Status::Overloaded => u8::from(tail.is_some()),
                _ => 0,
            };
            let wait = tail.filter(|_| gbps(row) >= enough).map(|at| row.estimates()[at].0);
            (flaw, wait.unwrap_or(f64::INFINITY), -gbps(row))
        };
        move |a, b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal)
    }

    /// Each bottleneck that rules somewhere with its number of points, the commonest first.
    pub fn bottlenecks(&self) -> Vec<(Bottleneck, usize)> {
        let count = |one| (one, self.rows.iter().filter(|row| row.bottleneck == Some(one)).count());
        let mut counts = Bottleneck::ALL.map(count).to_vec();
        counts.retain(|(_, count)| *count > 0);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        counts
    }

    /// The one or two unknowns that widen the ranges most, each with the point where it does.
    pub fn widest(&self) -> Vec<(Influence, usize)> {
        let weight = |one: &Influence| (one.metric != Metric::CpuTotal.name(), one.high - one.low);
        let mut all: Vec<(Influence, usize)> = Vec::new();
        for row in &self.rows {
            all.extend(self.widest_at(row).into_iter().map(|effect| (effect, row.point)));
            all.sort_by(|a, b| weight(&b.0).partial_cmp(&weight(&a.0)).unwrap_or(Ordering::Equal));
            let mut seen = HashSet::new();
            all.retain(|(effect, _)| seen.insert(effect.how_to_measure()));
            all.truncate(2);
        }
        all
    }

    pub fn passed(&self) -> bool {
        self.tallies.iter().all(Tally::passed)
    }
}
