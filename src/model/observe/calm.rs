//! Whether a host is so calm that a longer run would show the same.

use super::totals::{CensusMean, Totals};
use super::window::is_steady;
use crate::model::host::View;
use crate::model::metric::{Metric, Metrics};
use crate::scenario::choices::{Distribution, Pattern};
use crate::units::Bytes;

/// Buffers or queues that grow by less than this factor within a look have stopped growing.
const GROWTH_MAX: f64 = 1.03;
/// The memory that a host must have beyond its peak, where the load is even and where it is random.
const SPARE_EVEN: f64 = 1.15;
const SPARE_RANDOM: f64 = 2.0;
/// A ring that was ever seen with less than this share of its mean may overflow another time.
const RING_LEFT_MIN: f64 = 0.25;
/// The largest share of the mean by which one tenth of a look may differ from it.
const SWING_MAX: f64 = 0.1;
/// Percentages: of time that a sender waits, and of cycles in gen_pool, that count as none.
const WAITING_MAX: f64 = 1.0;
const PROVIDER_MAX: f64 = 0.1;
/// Near a full core, a queue of offered work takes long to find its length.
const OPEN_LOAD_MAX: f64 = 85.0;

/// What a look began with.
pub struct Start {
    pub totals: Totals,
    peak: Bytes,
    rcvbuf: f64,
}

fn rcvbuf(host: View<'_>) -> f64 {
    host.stack.sockets().iter().map(|socket| socket.rcvbuf().0 as f64).sum()
}

impl Start {
    pub fn of(host: View<'_>) -> Self {
        Self { totals: Totals::of(host), peak: host.memory.ledger().peak(), rcvbuf: rcvbuf(host) }
    }
}

/// What one look saw.
pub struct Look<'a> {
    pub start: &'a Start,
    pub tenths: &'a [f64; 10],
    pub metrics: &'a Metrics,
    pub census: &'a CensusMean,
}

impl Look<'_> {
    /// The zero-copy memory above which the run may end here. `None` if it must go on with any.
    pub fn memory_to_stop(&self, host: View<'_>) -> Option<Bytes> {
        let (settings, metrics, peak) = (host.settings, self.metrics, host.memory.ledger().peak());
        let is_random =
            settings.offered().is_some() || settings.app.hold_distribution != Distribution::Fixed;
        let has_grown = |before: f64, now: f64| now > GROWTH_MAX * before;
        let waits_for_rwnd = metrics[Metric::SenderRwnd] > WAITING_MAX;
        let is_calm = self.is_even()
            && self.loses_nothing(host)
            && self.census.least_posted_share() >= RING_LEFT_MIN
            && (is_random || !has_grown(self.start.peak.0 as f64, peak.0 as f64))
            && !(waits_for_rwnd && has_grown(self.start.rcvbuf, rcvbuf(host)))
            // Pages come back to gen_pool scattered, which slows it more and more.
            && (!settings.app.api.is_zero_copy() || metrics[Metric::ProviderCycles] <= PROVIDER_MAX)
            && (settings.offered().is_none() || metrics[Metric::CpuBusiest] <= OPEN_LOAD_MAX);
        let spare = if is_random || waits_for_rwnd { SPARE_RANDOM } else { SPARE_EVEN };
        let needed = if settings.app.api.is_zero_copy() { peak.0 as f64 * spare } else { 0.0 };
        is_calm.then_some(Bytes(needed as u64))
    }

    fn is_even(&self) -> bool {
        let mean = self.tenths.iter().sum::<f64>() / 10.0;
        is_steady(self.tenths)
            && self.tenths.iter().all(|one| (one - mean).abs() <= SWING_MAX * mean)
    }

    /// A loss before the look is over once no flow waits for its congestion window or a timeout.
    fn loses_nothing(&self, host: View<'_>) -> bool {
        let (metrics, before) = (self.metrics, &self.start.totals);
        let lost_before = before.senders.iter().any(|one| one.retransmits + one.timeouts > 0)
            || before.queues.iter().any(|queue| queue.ring.drops > 0);
        let all_read =
            metrics[Metric::SlowestFlow] > 0.0 || host.settings.traffic.pattern != Pattern::Bulk;
        metrics.drops() + metrics[Metric::Retransmits] == 0.0
            && host.settings.link.loss_pct == 0.0
            && all_read
            && (!lost_before || metrics[Metric::SenderCwnd] <= WAITING_MAX)
    }
}
