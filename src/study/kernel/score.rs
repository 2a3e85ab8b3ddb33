//! How far the model is from the kernel.

use super::{Point, Regime, Split, series};
use crate::study::stats::{mean, median};
use crate::units::Bytes;

/// The smallest memory of a series from which every larger one gives full rate.
#[derive(Clone, Debug)]
pub struct Knee {
    pub series: String,
    pub split: Split,
    pub kernel: Bytes,
    /// `None` if that lies at an end of the series or beyond, where the series cannot place it.
    pub model: Option<Bytes>,
}

impl Knee {
    pub fn error_pct(&self) -> Option<f64> {
        Some(100.0 * (self.model?.0 as f64 / self.kernel.0 as f64 - 1.0))
    }
}

pub fn knees(points: &[Point]) -> Vec<Knee> {
    let knee = |series: Vec<&Point>| {
        let of = |gbps: fn(&Point) -> f64| {
            let last_short = series.iter().rposition(|point| !point.is_full_rate(gbps(point)))?;
            Some(series.get(last_short + 1)?.memory)
        };
        let first = &series.first()?.kernel;
        Some(Knee {
            series: first.series.clone(),
            split: first.split,
            kernel: of(|point| point.kernel.gbps)?,
            model: of(|point| point.gbps),
        })
    };
    series(points, "knee").into_iter().filter_map(knee).collect()
}

/// Absolute errors in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors {
    pub count: usize,
    pub mean: f64,
    pub median: f64,
}

impl Errors {
    pub(super) fn of(errors: impl Iterator<Item = f64>) -> Self {
        let errors: Vec<f64> = errors.map(f64::abs).collect();
        Self { count: errors.len(), mean: mean(&errors), median: median(&errors) }
    }
}

#[derive(Clone, Debug)]
pub struct Score {
    pub split: Split,
    pub points: usize,
    pub full: Errors,
    pub knee: Errors,
    /// Series in which the model's knee is out of range.
    pub knees_lost: usize,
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

impl Score {
    pub fn of(all: &[Point], split: Split) -> Self {
        let points = || all.iter().filter(|point| point.kernel.split == split);
        let within = |regime| points().filter(move |point| point.regime() == regime);
        let spread = |point: &Point| {
            let kernel = &point.kernel;
            point.error_pct().map(|_| 100.0 * (kernel.gbps_max - kernel.gbps_min) / kernel.gbps)
        };
        let stopped_flows = || points().filter(|point| point.predicts_stopped_flows());
        let mut knees = knees(all);
        knees.retain(|knee| knee.split == split);
        Self {
            split,
            points: points().count(),
            full: Errors::of(within(Regime::Full).filter_map(Point::error_pct)),
            knee: Errors::of(knees.iter().filter_map(Knee::error_pct)),
            knees_lost: knees.iter().filter(|knee| knee.model.is_none()).count(),
            lossless: Errors::of(within(Regime::Lossless).filter_map(Point::error_pct)),
            short: Errors::of(within(Regime::Short).filter_map(Point::error_pct)),
            spread: Errors::of(within(Regime::Short).filter_map(spread)),
            stalls: within(Regime::Stall).count(),
            stalls_missed: within(Regime::Stall).filter(|point| !point.predicts_stall).count(),
            stalls_made_up: points()
                .filter(|point| point.predicts_stall && point.regime() != Regime::Stall)
                .count(),
            stopped_flows: stopped_flows().count(),
            stopped_flows_confirmed: stopped_flows()
                .filter(|point| point.kernel.flows_silent > 0.0)
                .count(),
        }
    }

    /// The percentage of points at which a stall is missed or made up.
    pub fn stall_error_pct(&self) -> f64 {
        100.0 * (self.stalls_missed + self.stalls_made_up) as f64 / self.points as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Bottleneck;
    use crate::study::kernel::Recorded;

    /// A point of a series whose full rate is 100, with the seeds 10% either side of `kernel`.
    fn point(mib: u64, kernel: f64, model: f64) -> Point {
        let kernel = Recorded {
            id: String::new(),
            group: "knee".into(),
            series: "one".into(),
            split: Split::Train,
            kernel: String::new(),
            full_rate_gbps: 100.0,
            runs: 3,
            gbps: kernel,
            gbps_min: 0.9 * kernel,
            gbps_max: 1.1 * kernel,
            runs_stalled: u64::from(kernel == 0.0),
            runs_with_loss: u64::from(mib < 30),
            flows_silent: f64::from(mib < 10),
            scenario: String::new(),
            settings: String::new(),
        };
        let bottleneck = if model == 0.0 { Bottleneck::Stall } else { Bottleneck::Memory };
        let predicts_stall = model == 0.0;
        Point {
            kernel,
            memory: Bytes::mib(mib),
            ring: 512,
            gbps: model,
            bottleneck,
            predicts_stall,
        }
    }

    #[test]
    fn a_stall_of_some_flows_is_checked_against_silent_flows() {
        let stopped = |mib| Point { bottleneck: Bottleneck::Stall, ..point(mib, 50.0, 50.0) };
        let score = Score::of(&[stopped(8), stopped(12), point(4, 0.0, 0.0)], Split::Train);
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
        let score = Score::of(&points, Split::Train);
        assert_eq!(score.full, Errors { count: 2, mean: 25.0, median: 25.0 });
        assert_eq!(score.short, Errors { count: 3, mean: 75.0, median: 100.0 });
        assert_eq!(score.spread.mean.round(), 20.0);
        // The model's full rate at 16 MiB does not last.
        assert_eq!((score.knee.mean, score.knees_lost), (25.0, 0));
        assert_eq!((score.stalls, score.stalls_missed, score.stalls_made_up), (2, 1, 1));
        assert_eq!(Score::of(&[point(32, 50.0, 55.0)], Split::Train).lossless.mean.round(), 10.0);
        assert_eq!(Score::of(&points, Split::HeldOut).points, 0);
        assert_eq!(Score::of(&points[1..], Split::Train).knees_lost, 1);
    }
}
