//! Holds predictions against the runs that were kept out of the fit.

use super::counted;
use super::design::Kind;
use super::points::Point;
use crate::model::Metric;
use crate::scenario::costs::Op;
use crate::study::prediction::Prediction;
use crate::study::validate::Errors;
use crate::units::PAGE_SIZE;

/// What is compared. Counts are for each byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Time,
    Rate,
    Tail,
    Skbs,
    Reads,
    Wakeups,
    Acks,
}

impl Figure {
    pub const ALL: [Self; 7] =
        [Self::Time, Self::Rate, Self::Tail, Self::Skbs, Self::Reads, Self::Wakeups, Self::Acks];

    pub fn name(self) -> &'static str {
        ["cpu_time", "rate", "p99", "skbs", "reads", "wakeups", "acks"][self as usize]
    }
}

pub struct Check {
    pub point: Point,
    /// The measured and the predicted value of each `Figure`.
    pub figures: [(f64, f64); Figure::ALL.len()],
}

impl Check {
    pub fn new(point: Point, prediction: &Prediction) -> Self {
        let (run, settings) = (&point.run, prediction.scenario().settings());
        let (own, pages) = (run.sample.receiver, run.pages());
        let rate = |op: Op| {
            let each = prediction.outcomes.iter().map(|one| one.operations[op as usize].all);
            each.sum::<f64>() / prediction.outcomes.len() as f64
        };
        let figures = Figure::ALL.map(|figure| match figure {
            Figure::Time => (
                run.time_per_page(),
                prediction.mean(Metric::CyclesPerPage) / settings.host.clock.0,
            ),
            Figure::Rate => {
                (8e-9 * PAGE_SIZE.0 as f64 * pages / own.seconds, prediction.throughput_gbps())
            }
            Figure::Tail => (1e6 * run.sample.p99, prediction.mean(Metric::LatencyP99)),
            Figure::Skbs => (own.skbs / pages, rate(Op::SkbDeliver) + rate(Op::AckReceive)),
            Figure::Reads => (own.reads / pages, rate(Op::ReadCall)),
            Figure::Wakeups => ((own.app_switches + own.napi_switches) / pages, rate(Op::Switch)),
            Figure::Acks => (counted::sent(run, settings.mss()).1 / pages, rate(Op::Ack)),
        });
        Self { point, figures }
    }

    pub fn is_stream(&self) -> bool {
        self.point.run.trial.response_size == 0
    }

    /// In percent. `None` where it says nothing: a stream has no tail, a response carries the ACK,
    /// and an offered rate is no prediction.
    pub fn error(&self, figure: Figure) -> Option<f64> {
        let (measured, predicted) = self.figures[figure as usize];
        let counts = match figure {
            Figure::Acks => self.is_stream(),
            Figure::Rate => {
                matches!(Kind::of(&self.point.run.trial), Kind::Stream | Kind::Requests)
            }
            _ => true,
        };
        (counts && measured > 0.0).then(|| 100.0 * (predicted / measured - 1.0))
    }
}

/// Over the streams, or else over the requests.
pub fn errors(checks: &[Check], figure: Figure, of_streams: bool) -> Errors {
    let own = checks.iter().filter(|one| one.is_stream() == of_streams);
    Errors::of(own.filter_map(|one| one.error(figure)))
}
