//! Runs of a slightly changed scenario, as short as will still stand for the whole.

use super::{Estimate, Lab};
use crate::model::{Metric, Metrics, Warm, Window};
use crate::scenario::Settings;
use crate::study::record::Record;
use crate::units::Time;

const LENGTH_MIN: Time = Time::from_millis(20);
/// How near the short run of the unchanged scenario must come to its throughput and its CPU.
const AGREEMENT: f64 = 0.05;
const SECOND_TRY: f64 = 3.0;

/// How changes are measured.
pub struct Gauge<'a> {
    base: &'a Estimate,
    short: Option<Short<'a>>,
}

struct Short<'a> {
    window: Window,
    /// What the unchanged scenario gives in the window.
    unchanged: Metrics,
    /// The unchanged host, early enough to come to rest again after its costs have changed.
    warm: Option<Warm<'a>>,
}

impl Short<'_> {
    fn record(window: Window, warm: Option<&Warm<'_>>, lab: &Lab, settings: &Settings) -> Record {
        let settings = &window.imposed_on(settings);
        let outcome = warm.and_then(|warm| warm.run(settings));
        Record::of(settings, &outcome.unwrap_or_else(|| lab.outcome(settings, 0)))
    }
}

impl<'a> Gauge<'a> {
    /// Runs of the scenario's own length, which are not extended.
    pub fn full(base: &'a Estimate) -> Self {
        Self { base, short: None }
    }

    /// For `runs` that together take about `share` of the time that the replications did.
    ///
    /// They get longer if one shows something else than those. `None` if even that does not help.
    pub fn short(base: &'a Estimate, runs: usize, share: f64) -> Option<Self> {
        let first = Window::first(base.scenario.settings()).end();
        let full = base.records.iter().map(|one| one.window.end()).max()?.min(first);
        let spent = full.0 as f64 * base.records.len() as f64;
        let mut lengths = [share, SECOND_TRY * share]
            .map(|share| Time((spent * share / runs as f64) as u64).max(LENGTH_MIN))
            .to_vec();
        lengths.dedup();
        lengths.into_iter().find_map(|each| Self::within(base, each, full))
    }

    fn within(base: &'a Estimate, each: Time, full: Time) -> Option<Self> {
        let settings = base.scenario.settings();
        // After a loss, the congestion window takes too long to follow a change of costs.
        let is_warm = !base.has_dropped() && base.means.drops() == 0.0;
        let warmup = Time(each.0 / 5 * if is_warm { 3 } else { 2 });
        let window = Window { warmup, duration: each - warmup };
        let window = window.stretched(settings);
        // A timeout is longer than the whole of a short run.
        let times_out = base.means[Metric::Timeouts] > 0.0;
        // Nor does it hold enough of the rare steps that make a tail.
        let has_rare_steps = settings.step_period().is_some() && settings.link.loss_pct > 0.0;
        if base.stalls() > 0 || times_out || has_rare_steps || window.end() * 2 > full {
            return None;
        }
        let to_rest = Window { warmup: Time(window.warmup.0 / 4), ..window }.stretched(settings);
        let warm = is_warm.then(|| Warm::new(settings, 0, window.warmup - to_rest.warmup));
        let unchanged = Short::record(window, warm.as_ref(), &base.lab, settings).metrics;
        // The hash may deal flows otherwise in the other replications.
        let own = &base.records[0].metrics;
        let agrees = [Metric::Throughput, Metric::CpuTotal].into_iter().all(|one| {
            (unchanged[one] - own[one]).abs() <= AGREEMENT * base.means[one] + base.ci95[one]
        });
        agrees.then_some(Self { base, short: Some(Short { window, unchanged, warm }) })
    }

    /// One replication of `settings`. A short one is always the first, and what it changes is added to
    /// the means.
    pub fn measure(&self, settings: &Settings, replication: u64) -> Record {
        let Some(Short { window, unchanged, warm }) = &self.short else {
            let mut settings = settings.clone();
            settings.run.extensions = settings.run.extensions.and(Some(0));
            settings.run.jolt = None;
            return self.base.lab.record(&settings, replication);
        };
        let record = Short::record(*window, warm.as_ref(), &self.base.lab, settings);
        let (means, found) = (&self.base.means, &record.metrics);
        let metrics = Metrics::from_fn(|metric| {
            let shifted = means[metric] + found[metric] - unchanged[metric];
            let most = ceiling(settings, metric, means[metric].max(found[metric]));
            if shifted.is_finite() { shifted.clamp(0.0, most) } else { shifted }
        });
        Record { metrics, ..record }
    }
}

/// What a metric cannot exceed, given the most that was `seen` of it.
pub fn ceiling(settings: &Settings, metric: Metric, seen: f64) -> f64 {
    match metric {
        Metric::Throughput | Metric::SlowestFlow => settings.arrival_max_gbps().max(seen),
        Metric::BurstRate if settings.step_period().is_some() => {
            settings.payload_max_gbps().max(seen)
        }
        Metric::BurstRate => ceiling(settings, Metric::Throughput, seen),
        Metric::Requests => {
            let offered = settings.traffic.requests_per_s.map(|it| it * settings.nic.count as f64);
            offered.unwrap_or(f64::MAX).max(seen)
        }
        // These are sums over cores.
        Metric::CpuTotal
        | Metric::CpuApp
        | Metric::CpuSoftirq
        | Metric::CpuBusyLoop
        | Metric::CpuPerGbps
        | Metric::CpuBurst
        | Metric::SenderCpu => f64::MAX,
        _ if metric.unit() == "%" && seen <= 100.0 => 100.0,
        _ => f64::MAX,
    }
}
