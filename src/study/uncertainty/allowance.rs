//! Widens a range for what neither the scenario nor the model says.

use super::Range;
use crate::model::Metric::{self, *};
use crate::model::Metrics;
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::scenario::uncertain::{Allowance, Subject};
use crate::study::lab::{Estimate, ceiling};

/// The one that widens a metric. A load that is offered needs none.
pub fn allowance_of(settings: &Settings, metric: Metric) -> Option<Allowance> {
    let has_requests = settings.traffic.pattern == Pattern::Requests;
    match metric {
        // The allowance is for the rate, of which these follow.
        Throughput | SlowestFlow if settings.step_period().is_some() => None,
        CpuApp | CpuSoftirq | CpuTotal | CyclesPerPage | CpuPerGbps | CpuPerRequest | CpuBurst => {
            Some(Allowance::Cpu)
        }
        LatencyP50 | LatencyP99 | LatencyP999 if has_requests => Some(Allowance::Tail),
        Throughput | BurstRate | SlowestFlow | Requests | ResponseThroughput
            if settings.offered().is_none() =>
        {
            Some(if has_requests { Allowance::Requests } else { Allowance::Throughput })
        }
        _ => None,
    }
}

impl Range {
    /// Each allowance joins the distance to an end as the root of their squares, in logarithms.
    pub fn with_allowances(mut self, Estimate { scenario, means, .. }: &Estimate) -> Self {
        let spans = Allowance::ALL.map(|one| scenario.likely_error(Subject::Model(one)));
        let (settings, rate) = (scenario.settings(), self.ends(BurstRate));
        for &metric in Metric::ALL.iter().filter(|&&metric| means[metric].is_normal()) {
            let span = allowance_of(settings, metric).and_then(|one| spans[one as usize]);
            let (Some((fall, rise)), mean) = (span, means[metric]) else { continue };
            let reach = |end: f64, percent: f64| {
                libm::hypot(libm::log(end / mean), libm::log1p(percent / 100.0))
            };
            let (low, high) = self.ends(metric);
            self.low[metric] = low.min(mean * libm::exp(-reach(low, fall)));
            self.high[metric] = high
                .max((mean * libm::exp(reach(high, rise))).min(ceiling(settings, metric, high)));
        }
        if means[Steps] > 0.0 {
            self.widen_steps(means, rate);
        }
        self
    }

    /// A step lasts as much longer as the rate in it is lower than `before` its allowance.
    fn widen_steps(&mut self, means: &Metrics, before: (f64, f64)) {
        let (low, high) = self.ends(BurstRate);
        let (longer, shorter) = (before.0 / low.max(f64::MIN_POSITIVE), before.1 / high);
        for metric in [StepP50, StepP99].into_iter().filter(|_| longer > 0.0) {
            self.high[metric] *= longer;
            self.low[metric] *= shorter;
        }
        let period = |factor: f64| 1.0 + means[BurstTime] / 100.0 * (factor - 1.0);
        for metric in [Throughput, SlowestFlow, Steps] {
            self.low[metric] /= period(longer.max(1.0));
            self.high[metric] /= period(shorter);
        }
    }
}
