//! Whether a ring survives a softirq that comes late.

use crate::model::Metric;
use crate::study::judge;
use crate::study::lab::Gauge;
use crate::study::record::Basis;
use crate::study::stats::three_digits;

/// What `host.softirq_delay` does to it, unless that is nothing.
pub(super) fn fault(basis: Basis<'_>) -> Option<String> {
    let settings = basis.scenario.settings();
    let (lasts, delay) = (basis.means[Metric::RingCover], settings.host.softirq_delay);
    if lasts < delay.micros() {
        return Some(format!("the ring lasts {} us", three_digits(lasts)));
    }
    // A ring that overflows anyway shows no difference, and one that lasts far longer needs no trial.
    if basis.means[Metric::DropsNoBuffer] > 0.0 || lasts > 4.0 * delay.micros() {
        return None;
    }
    // Just before a refill it lasts less than on average.
    let (_, late) = judge::late(basis.scenario)?;
    let drops = Gauge::full(basis).measure(late.settings(), 0).metrics[Metric::DropsNoBuffer];
    (drops > 0.0).then(|| "the ring overflows".to_owned())
}
