//! Whether a ring survives a softirq that comes late.

use crate::model::{Metric, StepCounts};
use crate::study::judge;
use crate::study::lab::Estimate;
use crate::study::lab::Gauge;
use crate::study::stats::three_digits;
use crate::units::Time;

const DELAYED_STEPS: u64 = 15;

/// What `host.softirq_delay` does to it, unless that is nothing.
pub(super) fn fault(base: &Estimate) -> Option<String> {
    let settings = base.scenario.settings();
    let (lasts, delay) = (base.means[Metric::RingCover], settings.host.softirq_delay);
    if lasts < delay.micros() {
        return Some(format!("the ring lasts {} us", three_digits(lasts)));
    }
    // A ring that overflows anyway shows no difference, and one that lasts far longer needs no trial.
    if base.means[Metric::DropsNoBuffer] > 0.0 || lasts > 4.0 * delay.micros() {
        return None;
    }
    // Just before a refill it lasts less than on average.
    let (_, late) = judge::late(&base.scenario)?;
    let mut late = late.settings().clone();
    if StepCounts::of(&late).is_some() {
        // At the usual interval most delays would fall into the computing.
        let often = Time((2e6 * base.means[Metric::StepP50]) as u64).max(delay * 4);
        late.host.softirq_delay_interval = late.host.softirq_delay_interval.min(Some(often));
        late.run.steps = Some(DELAYED_STEPS);
    }
    let drops = Gauge::full(base).measure(&late, 0).metrics[Metric::DropsNoBuffer];
    (drops > 0.0).then(|| "the ring overflows".to_owned())
}
