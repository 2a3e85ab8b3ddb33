//! How long a run is warmed up and measured, and whether that was long enough.

use serde::{Deserialize, Serialize};

use super::step_counts::{STEPS_MIN, STEPS_TIME_MAX, StepCounts};
use crate::linux::TCP_RTO_MIN;
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::Time;

/// Halves of a measurement that differ by less than this share of its mean agree.
const DRIFT_MAX: f64 = 0.03;
/// If they differ by less than this, the second half of a first measurement would add nothing.
const DRIFT_STEADY: f64 = 0.015;
/// A window grows for slow traffic up to this time, and up to this many segments.
const STRETCH_MAX: Time = Time::from_secs(60);
const STRETCH_SEGMENTS_MAX: f64 = 2e7;
/// What a measurement should hold, so that one more or less hardly shows.
const SEGMENTS_MIN: u64 = 200;
const RANDOM_MESSAGES_MIN: u64 = 400;
/// Enough for twenty above the 99th percentile.
const REQUESTS_MIN: u64 = 2000;
const ROUND_TRIPS_MIN: u64 = 50;
const HOLDS_MIN: u64 = 5;
/// With fewer periods than this, it must hold a whole number of them.
const PERIODS_MANY: u64 = 100;

/// Where the looks at a warm-up start and end, in quarters of it. An earlier one would often see
/// a level that the host leaves again while its buffers are tuned.
const QUARTERS: [(u64, u64); 2] = [(1, 2), (2, 4)];
pub const LOOKS: usize = QUARTERS.len();
/// No look starts sooner, since TCP and interrupt moderation take this long to find their level.
const LOOK_FROM: Time = Time::from_millis(10);
/// A look must hold so many requests for its 99th percentile, and so many delays of softirq.
const LOOK_REQUESTS_MIN: f64 = 10_000.0;
const LOOK_DELAYS_MIN: u64 = 4;

/// The places at which a run may end early: after each look, and after a quarter and a half of its
/// measurement.
pub const STOPS: usize = LOOKS + 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub warmup: Time,
    pub duration: Time,
}

impl Window {
    /// The one that a run starts with.
    pub fn first(settings: &Settings) -> Self {
        if let Some((steps, period)) = StepCounts::of(settings).zip(settings.step_period()) {
            let [warmup, duration] = [steps.warmup, steps.measured]
                .map(|it| Time(period.0.saturating_mul(it)).min(STEPS_TIME_MAX));
            return Self { warmup, duration };
        }
        let given = Self { warmup: settings.run.warmup, duration: settings.run.duration };
        if settings.run.extensions.is_some() { given.stretched(settings) } else { given }
    }

    /// At least this long, and long enough for the scenario's traffic, path and application.
    pub fn stretched(self, settings: &Settings) -> Self {
        let Settings { link, traffic, app, .. } = settings;
        let (segment, limit) = (segment_time(settings), stretch_limit(settings));
        let hold = if app.api.is_zero_copy() { app.hold } else { Time::ZERO };
        let times = |time: Time, count: u64| Time(time.0.saturating_mul(count)).min(limit);
        let slowest = times(link.rtt + app.service_time + traffic.think_time, ROUND_TRIPS_MIN)
            .max(times(hold, HOLDS_MIN))
            .max(times(settings.step_period().unwrap_or_default(), STEPS_MIN));

        let mut warmup = self.warmup.max(slowest);
        let mut duration = self.duration.max(slowest).max(times(segment, SEGMENTS_MIN));
        let count = match traffic.pattern {
            Pattern::Poisson => RANDOM_MESSAGES_MIN,
            Pattern::Requests => REQUESTS_MIN,
            Pattern::Bulk | Pattern::Paced | Pattern::Bursts | Pattern::Collective => 0,
        };
        // A request whose last packet is lost waits for the timer, and belongs in the tail.
        if traffic.pattern == Pattern::Requests && link.loss_pct > 0.0 {
            warmup = warmup.max(times(TCP_RTO_MIN, 1));
            duration = duration.max(times(TCP_RTO_MIN, 2));
        }
        let interval = settings.write_interval().unwrap_or_default();
        duration = duration.max(times(Time(interval.0 / settings.flows()), count));
        if let Some(period) = period(settings).filter(|one| duration.0 / one.0 < PERIODS_MANY) {
            // An even number, so that the halves can agree.
            let count = duration.0.div_ceil(period.0).next_multiple_of(2);
            let fitting = count.min(limit.max(duration * 2).0 / period.0);
            duration = duration.max(period * fitting);
            warmup = warmup.max(period.min(limit));
        }
        Self { warmup, duration }
    }

    pub fn end(self) -> Time {
        self.warmup + self.duration
    }

    /// What a run with this first window has measured if it ends at a stop. `None` if it may not end there.
    pub(in crate::model) fn at_stop(self, stop: usize, settings: &Settings) -> Option<Self> {
        let part = |quarters: u64| Time(self.warmup.0 / 4 * quarters);
        let window = match QUARTERS.get(stop) {
            Some(&(start, end)) => Self { warmup: part(start), duration: part(end - start) },
            None => Self { duration: Time(self.duration.0 >> (STOPS - stop)), ..self },
        };
        let requests = settings
            .traffic
            .requests_per_s
            .map(|rate| rate * settings.nic.count as f64 * window.duration.secs());
        let is_long_enough = window.warmup >= LOOK_FROM
            && window.duration < self.duration
            && (settings.traffic.pattern != Pattern::Requests
                || requests >= Some(LOOK_REQUESTS_MIN))
            && settings
                .host
                .softirq_delay_interval
                .is_none_or(|it| it * LOOK_DELAYS_MIN <= window.duration);
        let is_allowed = settings.run.extensions.is_some() && (stop == STOPS - 1 || is_long_enough);
        (is_allowed && window.stretched(settings) == window).then_some(window)
    }

    /// Twice the measurement, with all that came before as its warm-up.
    pub(super) fn extended(self) -> Self {
        Self { warmup: self.end(), duration: self.duration * 2 }
    }

    /// What this measurement is too short to hold, if anything.
    pub fn lacks(self, settings: &Settings) -> Option<String> {
        match period(settings).max(settings.step_period()) {
            Some(period) if self.duration < period => {
                Some(format!("one period of the traffic or the pauses, which is {period}"))
            }
            _ => (self.duration < segment_time(settings) * 10).then(|| "ten packets".to_owned()),
        }
    }

    /// `settings`, to be run for exactly this window, and with no jolt after it.
    pub fn imposed_on(self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        (settings.run.warmup, settings.run.duration) = (self.warmup, self.duration);
        (settings.run.extensions, settings.run.steps, settings.run.jolt) = (None, None, None);
        settings
    }
}

pub(super) fn stretch_limit(settings: &Settings) -> Time {
    Time((segment_time(settings).0 as f64 * STRETCH_SEGMENTS_MAX) as u64).min(STRETCH_MAX)
}

/// The mean time between two segments, at the most that can arrive.
fn segment_time(settings: &Settings) -> Time {
    let size =
        settings.offered().map_or(settings.mss(), |_| settings.mss().min(settings.write_size()));
    let full = settings.mss().0 as f64 / settings.payload_max_gbps();
    Time((full.max(size.0 as f64 / settings.arrival_max_gbps()) * 8e3).ceil() as u64)
}

/// The longest time after which the senders or the application repeat themselves.
pub(super) fn period(settings @ Settings { traffic, app, .. }: &Settings) -> Option<Time> {
    let repeats = matches!(traffic.pattern, Pattern::Paced | Pattern::Bursts);
    let pauses = (app.pause > Time::ZERO).then_some(app.pause + app.pause_interval);
    settings.write_interval().filter(|_| repeats).max(pauses).filter(|period| *period > Time::ZERO)
}

/// How much higher throughput was in the second half of a measurement than in the first.
pub fn drift(tenths: &[f64; 10]) -> f64 {
    let (early, late) = tenths.split_at(5);
    (late.iter().sum::<f64>() - early.iter().sum::<f64>()) / 5.0
}

/// Whether something was read, and the halves differ by little or by no more than noise explains.
pub fn has_settled(tenths: &[f64; 10]) -> bool {
    let mean = tenths.iter().sum::<f64>() / 10.0;
    // The median step is not widened by a trend or by one jump, as a standard deviation is.
    let mut steps: [f64; 9] = std::array::from_fn(|at| (tenths[at + 1] - tenths[at]).abs());
    steps.sort_by(f64::total_cmp);
    mean > 0.0 && drift(tenths).abs() <= (DRIFT_MAX * mean).max(2.0 * steps[4])
}

pub(super) fn is_steady(tenths: &[f64; 10]) -> bool {
    drift(tenths).abs() < DRIFT_STEADY * tenths.iter().sum::<f64>() / 10.0
}

#[cfg(test)]
mod tests {
    use super::has_settled;

    #[test]
    fn noise_has_settled_and_a_trend_a_jump_or_silence_has_not() {
        assert!(has_settled(&[80.0, 100.0, 70.0, 95.0, 75.0, 100.0, 85.0, 105.0, 80.0, 95.0]));
        assert!(!has_settled(&std::array::from_fn(|at| 100.0 + at as f64)));
        assert!(!has_settled(&std::array::from_fn(|at| if at == 0 { 0.0 } else { 400.0 })));
        assert!(!has_settled(&[0.0; 10]));
    }
}
