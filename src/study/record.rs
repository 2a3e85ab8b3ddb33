//! What is kept of a replication, and what several of them say together.

use serde::{Deserialize, Serialize};

use super::stats;
use crate::model::{self, Bottleneck, Metric, Metrics, Outcome, Trap, Window};
use crate::scenario::Settings;

/// The kinds of core, in the order of `Record::loads`.
pub const CORES: [Bottleneck; 3] =
    [Bottleneck::AppCpu, Bottleneck::SoftirqCpu, Bottleneck::SharedCpu];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// As the run's own counters suggest it.
    #[serde(with = "by_name")]
    pub bottleneck: Bottleneck,
    /// Who waits for what, if it stalled.
    pub stall: Option<String>,
    /// Why the traffic did not arrive, if it did not.
    pub overload: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trap: Option<Trap>,
    /// The throughput in each tenth of the measurement.
    #[serde(default)]
    pub tenths: [f64; 10],
    pub drift: f64,
    pub settled: bool,
    pub window: Window,
    /// Whether the NIC dropped anything, in the warm-up or later.
    pub dropped: bool,
    /// The percentage of the busiest core of each kind.
    pub loads: [f64; 3],
    pub metrics: Metrics,
}

/// Keeps serde out of the public `Bottleneck`.
pub mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::model::Bottleneck;

    pub fn serialize<S: Serializer>(one: &Bottleneck, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(one.name())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Bottleneck, D::Error> {
        Bottleneck::from_name(&String::deserialize(from)?)
            .ok_or_else(|| de::Error::custom("unknown bottleneck"))
    }
}

impl Record {
    pub fn of(settings: &Settings, outcome: &Outcome) -> Self {
        let load = |kind| {
            let cores = outcome.cores.iter().filter(|core| model::core_limit(core) == kind);
            cores.map(|core| core.burst_pct).fold(0.0, f64::max)
        };
        Self {
            bottleneck: model::diagnose(settings, outcome).0,
            stall: outcome.stall.clone(),
            overload: outcome.overload.clone(),
            trap: outcome.trap.clone(),
            tenths: outcome.tenths,
            drift: model::drift(&outcome.tenths),
            settled: model::has_settled(&outcome.tenths),
            window: outcome.window,
            dropped: outcome.warmup_drops + outcome.warmup_drops_port > 0
                || outcome.metrics[Metric::DropsNoBuffer] + outcome.metrics[Metric::DropsPort]
                    > 0.0,
            loads: CORES.map(load),
            metrics: outcome.metrics.clone(),
        }
    }
}

/// The mean of every metric, even of a wait that only the end of the run cut short.
pub fn raw_means(records: &[Record]) -> Metrics {
    Metrics::from_fn(|metric| stats::mean(&column(records, metric)))
}

pub fn column(records: &[Record], metric: Metric) -> Vec<f64> {
    records.iter().map(|one| one.metrics[metric]).collect()
}

/// The mean and the half-width of the 95% interval of every metric.
///
/// Where the traffic does not arrive, latencies are infinite. So are a step's figures where there is none.
pub fn summarize(records: &[Record]) -> (Metrics, Metrics) {
    let t95 = stats::t95(records.len());
    let mut ci95 = Metrics::from_fn(|metric| stats::half_width(&column(records, metric), t95));
    let mut means = raw_means(records);
    let (works, has_steps) = (trouble(records).is_none(), means[Metric::Steps] > 0.0);
    for &metric in Metric::ALL {
        if metric.is_latency() && !works || metric.is_of_steps() && !has_steps {
            (means[metric], ci95[metric]) = (f64::INFINITY, 0.0);
        }
    }
    (means, ci95)
}

/// Whether a host works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    /// It loses load, or its queue grows without end.
    Overloaded,
    Stalled,
    /// No real host can be like it. It is simulated all the same.
    Impossible,
    /// Its values do not go together, so it is not simulated.
    Invalid,
    /// It runs well until something jolts it, and then stays slow.
    Trapped,
}

impl Status {
    pub const ALL: [Self; 6] =
        [Self::Ok, Self::Overloaded, Self::Stalled, Self::Impossible, Self::Invalid, Self::Trapped];

    pub fn name(self) -> &'static str {
        ["ok", "overloaded", "stalled", "impossible", "invalid", "trapped"][self as usize]
    }

    /// Whether it has a throughput that lasts.
    pub fn ran(self) -> bool {
        !matches!(self, Self::Stalled | Self::Invalid)
    }
}

/// What keeps a host from working, and why.
pub type Trouble = (Status, String);

/// A stall or an overload in any of them.
pub fn trouble(records: &[Record]) -> Option<Trouble> {
    if let Some(stall) = records.iter().find_map(|one| one.stall.clone()) {
        return Some((Status::Stalled, stall));
    }
    let causes = Vec::from_iter(records.iter().filter_map(|one| one.overload.as_ref()));
    let (cause, some, all) = (causes.first()?, causes.len(), records.len());
    let share = if some < all { format!(", in {some} of {all} runs") } else { String::new() };
    Some((Status::Overloaded, format!("{cause}{share}")))
}

/// A stall in any of them, else the commonest bottleneck.
pub fn evidence(records: &[Record]) -> Bottleneck {
    Bottleneck::overall(&records.iter().map(|one| one.bottleneck).collect::<Vec<_>>())
}
