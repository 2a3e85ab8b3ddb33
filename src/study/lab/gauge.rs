//! Runs of a slightly changed scenario, as short as will still stand for the whole.

use crate::model::{Metric, Metrics, Window};
use crate::scenario::Settings;
use crate::study::record::{Basis, Record};
use crate::units::Time;

const LENGTH_MIN: Time = Time::from_millis(20);
/// How near the short run of the unchanged scenario must come to its throughput and its CPU.
const AGREEMENT: f64 = 0.05;

/// How changes are measured.
pub struct Gauge<'a> {
    basis: Basis<'a>,
    /// A short window, and what the unchanged scenario gives in it.
    short: Option<(Window, Metrics)>,
}

impl<'a> Gauge<'a> {
    /// Runs of the scenario's own length, which are not extended.
    pub fn full(basis: Basis<'a>) -> Self {
        Self { basis, short: None }
    }

    /// For `runs` that together take about `share` of the time that the replications did.
    ///
    /// `None` if one would take over half as long as those, or if a short run shows something else.
    pub fn short(basis: Basis<'a>, runs: usize, share: f64) -> Option<Self> {
        let settings = basis.scenario.settings();
        let longest = basis.records.iter().map(|one| one.window.end()).max()?;
        let full = longest.min(Window::first(settings).end());
        let spent = full.0 as f64 * basis.records.len() as f64;
        let each = Time((spent * share / runs as f64) as u64).max(LENGTH_MIN);
        let window = Window { warmup: Time(each.0 / 5 * 2), duration: Time(each.0 / 5 * 3) };
        let window = window.stretched(settings);
        // A timeout is longer than the whole of a short run.
        if basis.stalls() > 0 || basis.means[Metric::Timeouts] > 0.0 || window.end() * 2 > full {
            return None;
        }
        let unchanged = basis.lab.record(&window.imposed_on(settings), 0).metrics;
        // The hash may deal flows otherwise in the other replications.
        let own = &basis.records[0].metrics;
        let agrees = [Metric::Throughput, Metric::CpuTotal].into_iter().all(|one| {
            (unchanged[one] - own[one]).abs() <= AGREEMENT * basis.means[one] + basis.ci95[one]
        });
        agrees.then_some(Self { basis, short: Some((window, unchanged)) })
    }

    /// One replication of `settings`. What a short one changes is added to the means.
    pub fn measure(&self, settings: &Settings, replication: u64) -> Record {
        let Some((window, unchanged)) = &self.short else {
            let mut settings = settings.clone();
            settings.run.extensions = settings.run.extensions.and(Some(0));
            return self.basis.lab.record(&settings, replication);
        };
        let record = self.basis.lab.record(&window.imposed_on(settings), replication);
        let (means, found) = (self.basis.means, &record.metrics);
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
