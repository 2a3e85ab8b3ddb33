//! Whether the offered traffic arrives, or waits in a queue that grows for as long as the run lasts.

use super::window::{Window, period};
use crate::model::host::View;
use crate::model::ids::Id;
use crate::model::metric::{Metric, Metrics};
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::Time;

/// About how many readings a measurement has.
pub const READINGS: u64 = 64;
/// With fewer in each quarter, a queue that only wavers could pass for one that grows.
const PER_QUARTER_MIN: usize = 5;
/// The percentage of the traffic that must arrive.
pub const DELIVERED_MIN: f64 = 97.0;
/// A queue that takes up less than this share of the traffic is not called growing.
const GROWTH_MIN: f64 = 0.002;
/// So many random writes may come at once by chance.
const CLUMP: f64 = 4.0;

/// What has been offered and is not done, in seconds of the offered rate. `None` if there is none.
pub fn reading(host: View<'_>) -> Option<f64> {
    let (settings, now) = (host.settings, host.sched.now());
    let rate = settings.offered()?;
    let sockets =
        host.stack.sockets().entries().filter(|(flow, _)| !settings.is_bulk_flow(flow.index()));
    let waiting = sockets.map(|(flow, socket)| {
        let sender = host.wire.sender(flow);
        // A request is done with its response, and not when it is read.
        match sender.requests_owed(now) {
            Some(count) => (count * settings.traffic.request_size.0) as f64,
            None => sender.offered(now) - socket.stats().copied.0 as f64,
        }
    });
    Some(8.0 * waiting.sum::<f64>() / rate.0)
}

/// Why the run's latencies mean nothing, if they do not.
pub fn overload(
    settings @ Settings { link, traffic, .. }: &Settings,
    metrics: &Metrics,
    window: Window,
    readings: &[f64],
) -> Option<String> {
    if metrics[Metric::Throughput] == 0.0 {
        return Some("nothing is read in the whole measurement".to_owned());
    }
    if traffic.pattern == Pattern::Collective && metrics[Metric::Steps] == 0.0 {
        return Some("no step ends in the whole measurement".to_owned());
    }
    let between_writes = settings.write_interval()?.secs() / settings.flows() as f64;
    let is_random = matches!(traffic.pattern, Pattern::Poisson | Pattern::Requests);
    // How far a backlog that stays bounded may differ between two instants.
    let swing = link.rtt.secs() + if is_random { CLUMP * between_writes } else { 0.0 };
    let period = period(settings).unwrap_or(Time::ZERO);
    let part_period = if window.duration.0.is_multiple_of(period.0) { 0.0 } else { period.secs() };

    let (missing, duration) = (100.0 - metrics[Metric::Delivered], window.duration.secs());
    if missing > 100.0 - DELIVERED_MIN && missing / 100.0 * duration > swing + part_period {
        return Some(format!("{missing:.0}% of the offered traffic does not arrive"));
    }
    let growth = growth(readings)?;
    (growth > (swing + period.secs()).max(GROWTH_MIN * duration))
        .then(|| "the traffic waits in a queue that grows without end".to_owned())
}

/// By how much the last quarter of the readings lies wholly above the first, if each lies higher.
fn growth(readings: &[f64]) -> Option<f64> {
    let size = Some(readings.len() / 4).filter(|size| *size >= PER_QUARTER_MIN)?;
    let sorted = |quarter: &[f64]| {
        let mut sorted = quarter.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted
    };
    let quarters = Vec::from_iter(readings[readings.len() - 4 * size..].chunks(size).map(sorted));
    let rises = quarters.windows(2).all(|pair| pair[0][size / 2] < pair[1][size / 2]);
    rises.then(|| quarters[3][0] - quarters[0][size - 1])
}

#[cfg(test)]
mod tests {
    use super::growth;

    #[test]
    fn a_ramp_grows_and_a_sawtooth_a_step_or_a_drain_does_not() {
        let of = |shape: fn(u32) -> u32| growth(&Vec::from_iter((0..40).map(shape).map(f64::from)));
        assert_eq!(of(|at| at), Some(21.0));
        assert_eq!([of(|at| at % 20), of(|at| at / 20 * 100), of(|at| 40 - at)], [None; 3]);
    }
}
