//! Whether a host is so calm that a longer run would show the same.

use super::totals::{CensusMean, Totals};
use super::window::{LOOKS, STOPS, is_steady};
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
/// The same for a host that has little room left, and by how much two of its looks may differ.
const SWING_LEVEL: f64 = 0.03;
const LOOKS_APART: f64 = 0.01;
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

/// What is remembered of a look.
#[derive(Clone, Copy)]
pub struct Glimpse {
    gbps: f64,
    provider_pct: f64,
}

/// What one look saw.
pub struct Look<'a> {
    pub start: &'a Start,
    pub tenths: &'a [f64; 10],
    pub metrics: &'a Metrics,
    pub census: &'a CensusMean,
    pub before: Option<Glimpse>,
}

impl Look<'_> {
    /// The zero-copy memory above which the run may end here. `None` if it must go on with any.
    pub fn memory_to_stop(&self, stop: usize, host: View<'_>) -> Option<Bytes> {
        let (settings, metrics, peak) = (host.settings, self.metrics, host.memory.ledger().peak());
        let is_random =
            settings.offered().is_some() || settings.app.hold_distribution != Distribution::Fixed;
        let has_grown = |before: f64, now: f64| now > GROWTH_MAX * before;
        let waits_for_rwnd = metrics[Metric::SenderRwnd] > WAITING_MAX;
        let grows = !is_random && has_grown(self.start.peak.0 as f64, peak.0 as f64)
            || waits_for_rwnd && has_grown(self.start.rcvbuf, rcvbuf(host));
        let is_level =
            !is_random && !grows && self.swings_within(SWING_LEVEL) && self.is_lossless();
        let is_safe = self.loses_nothing(host) && self.census.least_posted_share() >= RING_LEFT_MIN;
        let is_calm = is_safe
            && !grows
            && self.swings_within(SWING_MAX)
            // Pages come back to gen_pool scattered, which slows it more and more.
            && (!settings.app.api.is_zero_copy() || metrics[Metric::ProviderCycles] <= PROVIDER_MAX)
            && (settings.offered().is_none() || metrics[Metric::CpuBusiest] <= OPEN_LOAD_MAX);
        let spare = match stop {
            _ if !is_steady(self.tenths) => return None,
            // A host that goes round one cycle does so with whatever memory it has.
            _ if is_level && (stop == STOPS - 1 || is_safe && self.repeats()) => 0.0,
            ..LOOKS if is_calm && !is_random && !waits_for_rwnd => SPARE_EVEN,
            ..LOOKS if is_calm => SPARE_RANDOM,
            // Memory may fill for a long time at a steady throughput.
            _ if stop == STOPS - 1 => SPARE_RANDOM,
            _ => return None,
        };
        Some(Bytes(if settings.app.api.is_zero_copy() {
            (peak.0 as f64 * spare) as u64
        } else {
            0
        }))
    }

    /// `None` if it saw a loss.
    pub fn glimpse(&self) -> Option<Glimpse> {
        let [gbps, provider_pct] =
            [Metric::Throughput, Metric::ProviderCycles].map(|one| self.metrics[one]);
        self.is_lossless().then_some(Glimpse { gbps, provider_pct })
    }

    /// Whether it saw the same as the look before.
    fn repeats(&self) -> bool {
        self.before.zip(self.glimpse()).is_some_and(|(old, new)| {
            (old.gbps - new.gbps).abs() <= LOOKS_APART * new.gbps
                && (old.provider_pct - new.provider_pct).abs()
                    <= 2.0 * PROVIDER_MAX + SWING_MAX * new.provider_pct
        })
    }

    fn swings_within(&self, share: f64) -> bool {
        let mean = self.tenths.iter().sum::<f64>() / 10.0;
        self.tenths.iter().all(|one| (one - mean).abs() <= share * mean)
    }

    fn is_lossless(&self) -> bool {
        self.metrics.drops() + self.metrics[Metric::Retransmits] == 0.0
    }

    /// A loss before the look is over once no flow waits for its congestion window or a timeout.
    fn loses_nothing(&self, host: View<'_>) -> bool {
        let (metrics, before) = (self.metrics, &self.start.totals);
        let lost_before = before.senders.iter().any(|one| one.retransmits + one.timeouts > 0)
            || before.queues.iter().any(|queue| queue.ring.drops > 0);
        let all_read =
            metrics[Metric::SlowestFlow] > 0.0 || host.settings.traffic.pattern != Pattern::Bulk;
        self.is_lossless()
            && host.settings.link.loss_pct == 0.0
            && all_read
            && (!lost_before || metrics[Metric::SenderCwnd] <= WAITING_MAX)
    }
}
