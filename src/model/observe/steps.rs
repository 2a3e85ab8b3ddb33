//! A collective's metrics, and its measurement, which counts steps and not time.

use super::measure::{Gauge, ratio};
use super::step_counts::{StepCounts, period_with_timeouts};
use super::totals::Census;
use super::window::Window;
use super::{Measurement, Monitor, gbps};
use crate::model::metric::Metric;
use crate::model::outcome::CoreUse;
use crate::units::Time;

/// Steps may take this many times their least, and this much more for timeouts, before a run goes on without them.
const SLOWER_MAX: u64 = 20;
const TIMEOUTS_TIME: Time = Time::from_millis(500);
/// No run goes on for longer.
const END_MAX: Time = Time::from_secs(1000);

impl Gauge<'_> {
    pub fn steps(&mut self, cores: &mut [CoreUse]) {
        let (stats, metrics) = (&self.totals.steps, &mut self.metrics);
        let Some(steps) = self.host.apps.steps() else {
            cores.iter_mut().for_each(|core| core.burst_pct = core.load_pct());
            metrics[Metric::BurstTime] = 100.0;
            metrics[Metric::BurstRate] = metrics[Metric::Throughput];
            metrics[Metric::CpuBurst] = metrics[Metric::CpuTotal];
            metrics[Metric::CpuBurstBusiest] = metrics[Metric::CpuBusiest];
            return;
        };
        // The cores idle through a timeout, so a rare one would hide most of their load.
        let (time, busy) = match (1..stats.done).contains(&stats.timed_out) {
            true => (stats.prompt_transfer, &stats.prompt_busy),
            false => (stats.transfer, &stats.busy),
        };
        for (core, busy) in cores.iter_mut().zip(busy.iter()) {
            core.burst_pct = 100.0 * ratio(busy.0 as f64, time.0 as f64);
        }
        let (share, loads) =
            (stats.transfer.0 as f64 / self.duration.0 as f64, cores.iter().map(|it| it.burst_pct));
        metrics[Metric::BurstTime] = 100.0 * share;
        metrics[Metric::BurstRate] = ratio(metrics[Metric::Throughput], share);
        metrics[Metric::CpuBurst] = loads.clone().sum();
        metrics[Metric::CpuBurstBusiest] = loads.fold(0.0, f64::max);
        metrics[Metric::StepTimeouts] = 100.0 * ratio(stats.timed_out as f64, stats.done as f64);
        for (quantile, length, slowest) in [
            (0.5, Metric::StepP50, Metric::StepSlowestP50),
            (0.99, Metric::StepP99, Metric::StepSlowestP99),
        ] {
            let (time, lag) = steps.quantile(quantile, self.host.sched.now());
            (metrics[length], metrics[slowest]) = (time.micros(), 100.0 * lag);
        }
        self.set_rate(Metric::Steps, stats.done);
    }
}

impl Monitor<'_> {
    /// `first` is what the steps would take at the least.
    pub(super) fn measure_steps(&mut self, first: Window, steps: StepCounts) -> Measurement {
        self.run_steps(steps.warmup + 1);
        let found = self.count_steps(first, steps.measured);
        let has_lost = Census::of(self.host.view()).drops > 0;
        match has_lost && self.stall.is_none() && steps.after_loss > steps.measured {
            true => self.count_steps(first, steps.after_loss),
            false => found,
        }
    }

    fn count_steps(&mut self, first: Window, count: u64) -> Measurement {
        let warmup = self.now();
        let start = self.begin(Window { warmup, ..first });
        let tenths = std::array::from_fn(|at| {
            let (then, before) = (self.now(), self.host.view().apps.copied());
            self.run_steps(count * (at as u64 + 1) / 10 - count * at as u64 / 10);
            gbps(self.host.view().apps.copied() - before, self.now() - then)
        });
        let passed = self.now() - warmup;
        let duration = if self.stall.is_some() { passed.max(first.duration) } else { passed };
        (Window { warmup, duration: duration.max(Time(1)) }, start.totals, tenths)
    }

    /// Runs until so many more have started.
    fn run_steps(&mut self, count: u64) {
        let settings = self.host.settings();
        let period = settings.step_period().unwrap_or_default();
        let expected = period_with_timeouts(settings).unwrap_or_default();
        let allowed = Time(expected.0.saturating_mul(count * SLOWER_MAX)).min(Time(END_MAX.0 / 12));
        let end = self.now() + allowed + TIMEOUTS_TIME;
        // No start can be passed in a stride that is no longer than the computing.
        let stride = settings.traffic.compute_time.max(Time(period.0 / 8 + 1));
        let state =
            |it: &Self| it.host.view().apps.steps().map(|it| (it.started(), it.next_start()));
        let last = state(self).map_or(0, |(started, _)| started + count);
        while let Some((started, next)) = state(self)
            && started < last
            && self.stall.is_none()
            && self.now() < end
        {
            self.advance(next.unwrap_or(self.now() + stride).max(self.now() + Time(1)).min(end));
        }
    }
}
