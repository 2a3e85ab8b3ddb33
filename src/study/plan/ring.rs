//! Whether a ring survives a softirq that comes late.

use crate::model::Metric;
use crate::study::judge;
use crate::study::lab::Estimate;
use crate::study::lab::Gauge;
use crate::study::stats::three_digits;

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
    let drops = Gauge::full(base).measure(late.settings(), 0).metrics[Metric::DropsNoBuffer];
    (drops > 0.0).then(|| "the ring overflows".to_owned())
}
