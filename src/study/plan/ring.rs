//! Whether a ring survives a softirq that comes late.

use crate::model::Metric;
use crate::study::gauge::Gauge;
use crate::study::record::Basis;
use crate::study::stats::three_digits;
use crate::units::Time;

/// Delays this far apart let a host recover, and meet the ring at every stage of its refill.
const INTERVAL_MIN: Time = Time::from_millis(10);
const DELAYS_APART: u64 = 30;

/// What `host.softirq_delay` does to it, unless that is nothing.
pub(super) fn fault(basis: Basis<'_>) -> Option<String> {
    let mut settings = basis.scenario.settings().clone();
    let (lasts, delay) = (basis.means[Metric::RingCover], settings.host.softirq_delay);
    if lasts < delay.micros() {
        return Some(format!("the ring lasts {} us", three_digits(lasts)));
    }
    // A ring that overflows anyway shows no difference, and one that lasts far longer needs no trial.
    if delay == Time::ZERO
        || basis.means[Metric::DropsNoBuffer] > 0.0
        || lasts > 4.0 * delay.micros()
    {
        return None;
    }
    // Just before a refill it lasts less than on average.
    settings.host.softirq_delay_interval = Some(INTERVAL_MIN.max(delay * DELAYS_APART));
    let drops = Gauge::full(basis).measure(&settings, 0).metrics[Metric::DropsNoBuffer];
    (drops > 0.0).then(|| "the ring overflows".to_owned())
}
