//! How many of a collective's steps are warmed up and measured.
//!
//! The number is fixed beforehand. A run that went on until its tail looked steady would stop early
//! whenever it had seen no timeout, and so count too few of them.

use super::window::stretch_limit;
use crate::linux::{TCP_FASTRETRANS_THRESH, TCP_RTO_MIN};
use crate::scenario::Settings;
use crate::scenario::choices::Distribution;
use crate::units::Time;

/// The steps that are measured where some may be slow, where all are alike, and in a short run.
const STEPS: u64 = 100;
const STEPS_ALIKE: u64 = 25;
pub(super) const STEPS_MIN: u64 = 10;
/// Short steps are measured for at least this long.
const STEPS_TIME_MIN: Time = Time::from_millis(50);
pub(super) const STEPS_TIME_MAX: Time = Time::from_secs(400);
/// Under random loss the tail is made of rare steps. So many are measured at the least and at the most.
const LOSSY_STEPS: (u64, u64) = (400, 10_000);
/// The segments that such a run takes in any case, and that it may take to tell whether its tail has
/// a wait of a few jiffies, or a timeout.
const SEGMENTS_USUAL: u64 = 1_500_000;
const SEGMENTS_FOR_WAITS: u64 = 8_000_000;
const SEGMENTS_MAX: u64 = 30_000_000;
/// The share of steps above the 99th percentile.
const TAIL: f64 = 0.01;
/// The standard deviations that a run's share of slow steps should keep from `TAIL`.
const SIGMAS: f64 = 3.0;

/// A collective's run, in steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepCounts {
    pub warmup: u64,
    pub measured: u64,
    /// What is measured in place of those once a packet has been dropped.
    pub after_loss: u64,
}

impl StepCounts {
    /// `None` unless it is a collective for which no time is set.
    pub fn of(settings: &Settings) -> Option<Self> {
        let Settings { host, link, traffic, app, run, .. } = settings;
        let period = period_with_timeouts(settings)?;
        if link.loss_pct > 0.0 {
            let measured = run.steps.or(run.extensions.map(|_| lossy_steps(settings, period)))?;
            // It takes each congestion window several losses to find its level.
            let warmup = (measured / 3).max(STEPS_MIN / 2);
            return Some(Self { warmup, measured, after_loss: measured });
        }
        let affordable = (stretch_limit(settings).0 / period.0).max(STEPS_MIN);
        let usual = |count: u64| count.max(STEPS_TIME_MIN.0 / period.0).min(affordable);
        let are_alike = host.other_work_pct == 0.0
            && host.softirq_delay_interval.is_none()
            && app.pause == Time::ZERO
            && traffic.message_distribution == Distribution::Fixed
            && app.hold_distribution == Distribution::Fixed;
        let first = usual(if are_alike { STEPS_ALIKE } else { STEPS });
        let measured = run.steps.or(run.extensions.and(Some(first)))?;
        Some(Self {
            warmup: (measured.min(first) / 5).max(STEPS_MIN / 2),
            measured,
            after_loss: run.steps.unwrap_or(usual(STEPS)),
        })
    }
}

/// The steps that it takes to tell whether the 99th percentile is among a share of them.
fn steps_to_tell(share: f64) -> u64 {
    (share * (1.0 - share) * (SIGMAS / (share - TAIL)).powi(2)) as u64
}

/// The share of steps that lose one of the `last` segments of a message, which only a timer finds.
///
/// The very last waits for `TCP_RTO_MIN`, and those before it for a few jiffies.
fn share_losing(last: u64, settings: &Settings) -> f64 {
    1.0 - libm::pow(1.0 - settings.link.loss_pct / 100.0, (last * settings.flows()) as f64)
}

/// The mean time from the start of one step to the next, at the least.
pub(super) fn period_with_timeouts(settings: &Settings) -> Option<Time> {
    Some(settings.step_period()? + Time((share_losing(1, settings) * TCP_RTO_MIN.0 as f64) as u64))
}

fn lossy_steps(settings: &Settings, period: Time) -> u64 {
    let each = settings.traffic.message_size.0.div_ceil(settings.mss().0);
    let within = |segments: u64| segments / each.saturating_mul(settings.flows());
    let [for_timeouts, for_waits] = [1, TCP_FASTRETRANS_THRESH]
        .map(|last| steps_to_tell(share_losing(last.min(each), settings)));
    let wanted =
        within(SEGMENTS_USUAL).max(for_waits.min(within(SEGMENTS_FOR_WAITS))).max(for_timeouts);
    let affordable = within(SEGMENTS_MAX).min(STEPS_TIME_MAX.0 / period.0);
    wanted.clamp(LOSSY_STEPS.0, LOSSY_STEPS.1).min(affordable).max(STEPS_MIN)
}
