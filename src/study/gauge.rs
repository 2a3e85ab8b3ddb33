//! Runs of a slightly changed scenario, as short as will still stand for the whole.

use super::record::{Basis, Record};
use crate::model::{Metric, Metrics, Window};
use crate::scenario::Settings;
use crate::units::Time;

const LENGTH_MIN: Time = Time::from_millis(30);
/// How near the short run of the unchanged scenario must come to its throughput.
const AGREEMENT: f64 = 0.05;

/// A window in which changes are measured.
pub struct Gauge<'a> {
    basis: Basis<'a>,
    window: Window,
    /// What the unchanged scenario gives in a short window.
    unchanged: Option<Metrics>,
}

impl<'a> Gauge<'a> {
    pub fn full(basis: Basis<'a>) -> Self {
        let first = Window::first(basis.scenario.settings());
        let longest = basis.records.iter().map(|one| one.window.duration).max();
        let duration = longest.map_or(first.duration, |longest| longest.min(first.duration));
        Self { basis, window: Window { duration, ..first }, unchanged: None }
    }

    /// For `runs` that together take about `share` of the time that the replications did.
    ///
    /// `None` if they would take longer than those, or if a short run shows something else.
    pub fn short(basis: Basis<'a>, runs: usize, share: f64) -> Option<Self> {
        let settings = basis.scenario.settings();
        let full = Self::full(basis).window.end();
        let spent = full.0 as f64 * basis.records.len() as f64;
        let each = Time((spent * share / runs as f64) as u64).max(LENGTH_MIN);
        let window = Window { warmup: Time(each.0 / 5 * 2), duration: Time(each.0 / 5 * 3) };
        let window = window.stretched(settings);
        // A timeout is longer than the whole of a short run.
        let has_waits = basis.stalls() > 0 || basis.means[Metric::Timeouts] > 0.0;
        if has_waits || window.end() >= full || window.end().0 as f64 * runs as f64 > spent {
            return None;
        }
        let unchanged = basis.lab.record(&window.imposed_on(settings), 0).metrics;
        let gap = (unchanged[Metric::Throughput] - basis.throughput()).abs();
        let agrees = gap <= AGREEMENT * basis.throughput() + basis.ci95[Metric::Throughput];
        agrees.then_some(Self { basis, window, unchanged: Some(unchanged) })
    }

    /// One replication of `settings`. What a short one changes is added to the means.
    pub fn measure(&self, settings: &Settings, replication: u64) -> Record {
        let mut record = self.basis.lab.record(&self.window.imposed_on(settings), replication);
        if let Some(unchanged) = &self.unchanged {
            let (means, found) = (self.basis.means, &record.metrics);
            record.metrics = Metrics::from_fn(|metric| {
                let shifted = means[metric] + found[metric] - unchanged[metric];
                let most = ceiling(settings, metric, means[metric].max(found[metric]));
                if shifted.is_finite() { shifted.clamp(0.0, most) } else { shifted }
            });
        }
        record
    }
}

/// What a metric cannot exceed, given the most that was `seen` of it.
pub fn ceiling(settings: &Settings, metric: Metric, seen: f64) -> f64 {
    match metric {
        Metric::Throughput | Metric::SlowestFlow => settings.arrival_max_gbps().max(seen),
        Metric::Requests => settings.traffic.requests_per_s.unwrap_or(f64::MAX).max(seen),
        // These are sums over cores.
        Metric::CpuTotal
        | Metric::CpuApp
        | Metric::CpuSoftirq
        | Metric::CpuBusyLoop
        | Metric::CpuPerGbps
        | Metric::SenderCpu => f64::MAX,
        _ if metric.unit() == "%" && seen <= 100.0 => 100.0,
        _ => f64::MAX,
    }
}
