//! What is kept of a replication, and what several of them say together.

use serde::{Deserialize, Serialize};

use super::lab::Lab;
use super::stats;
use crate::model::{self, Bottleneck, Metric, Metrics, Outcome, Window};
use crate::scenario::{Scenario, Settings};
use crate::warning::{WarningCode, Warnings};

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
            cores.map(|core| core.load_pct()).fold(0.0, f64::max)
        };
        Self {
            bottleneck: model::diagnose(settings, outcome).0,
            stall: outcome.stall.clone(),
            overload: outcome.overload.clone(),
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
/// Where the traffic does not arrive, latencies are infinite.
pub fn summarize(records: &[Record]) -> (Metrics, Metrics) {
    let t95 = stats::t95(records.len());
    let mut ci95 = Metrics::from_fn(|metric| stats::half_width(&column(records, metric), t95));
    let mut means = raw_means(records);
    if trouble(records).is_some() {
        for &metric in Metric::ALL.iter().filter(|metric| metric.is_latency()) {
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
}

impl Status {
    pub const ALL: [Self; 5] =
        [Self::Ok, Self::Overloaded, Self::Stalled, Self::Impossible, Self::Invalid];

    pub fn name(self) -> &'static str {
        ["ok", "overloaded", "stalled", "impossible", "invalid"][self as usize]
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
    let share =
        if some < all { format!(", in {some} of {all} replications") } else { String::new() };
    Some((Status::Overloaded, format!("{cause}{share}")))
}

/// A stall in any of them, else the commonest bottleneck.
pub fn evidence(records: &[Record]) -> Bottleneck {
    Bottleneck::overall(&records.iter().map(|one| one.bottleneck).collect::<Vec<_>>())
}

/// A scenario with its replications, from which further runs start out.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub scenario: &'a Scenario,
    /// Never empty.
    pub records: &'a [Record],
    pub means: &'a Metrics,
    pub ci95: &'a Metrics,
    pub lab: &'a Lab,
}

impl Basis<'_> {
    pub fn throughput(&self) -> f64 {
        self.means[Metric::Throughput]
    }

    pub fn stalls(&self) -> usize {
        self.records.iter().filter(|one| one.stall.is_some()).count()
    }

    /// Why the result has not settled, if it has not.
    pub fn unsettled(&self) -> Option<String> {
        let (settings, window) = (self.scenario.settings(), self.records[0].window);
        let drifts: Vec<f64> = self.records.iter().map(|one| one.drift).collect();
        let drift = stats::mean(&drifts);
        let agree = drift.abs() > stats::ci95(&drifts).max(0.03 * self.throughput());
        let moving = self.records.iter().filter(|one| !one.settled).count();
        if self.stalls() > 0 {
            None
        } else if let Some(what) = window.lacks(settings) {
            Some(format!("its {} do not hold {what}", window.duration))
        } else if let Some((_, cause)) = trouble(self.records) {
            Some(cause)
        } else {
            let largest = drifts.iter().fold(0.0, |most: f64, one| most.max(one.abs()));
            (agree || 2 * moving > drifts.len()).then(|| {
                format!("throughput moved by up to {largest:.3} Gbit/s between its halves")
            })
        }
    }

    /// Adds what these replications cannot show.
    pub fn doubt(&self, warnings: &mut Warnings) {
        let lacks = self.records[0].window.lacks(self.scenario.settings()).is_some();
        let overload = trouble(self.records).filter(|(status, _)| *status == Status::Overloaded);
        if let Some((_, cause)) = &overload {
            warnings.add(WarningCode::Overloaded, format!("overloaded: {cause}"));
        }
        // No longer run mends an overload, though it may well end a silence.
        let may_help = overload.is_none() || lacks || self.throughput() == 0.0;
        if let Some(cause) = self.unsettled().filter(|_| may_help) {
            let keys = match self.scenario.settings().run.extensions {
                Some(_) => "run.extensions",
                None => "run.warmup or run.duration",
            };
            let text = format!("the run has not settled: {cause}; raise {keys}");
            warnings.add(WarningCode::Unsettled, text);
        }
        if self.records.len() == 1 {
            let text = "one replication gives no interval, so every ci95 is 0";
            warnings.add(WarningCode::NoInterval, text);
        }
    }
}
