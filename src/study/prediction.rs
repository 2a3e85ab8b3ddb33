//! A scenario's replications, run and summed up.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::stats;
use crate::model::{self, Bottleneck, Metric, Metrics, Outcome, Probe, ProfileRow};
use crate::scenario::Scenario;

/// What a scenario is predicted to do: means over its replications, with their intervals.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub(crate) scenario: Scenario,
    /// One for each replication, in order. Never empty.
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) means: Metrics,
    pub(crate) ci95: Metrics,
    pub(crate) bottleneck: Bottleneck,
    /// The replication nearest the mean among those with that bottleneck. Details come from it.
    pub(crate) typical: usize,
    pub(crate) reason: String,
    /// Means over the replications, the dearest first.
    pub(crate) profile: Vec<ProfileRow>,
    pub(crate) warnings: Vec<String>,
}

/// Simulates every replication of `scenario`, in parallel on rayon's current pool.
pub fn predict(scenario: &Scenario) -> Prediction {
    let settings = scenario.settings();
    let outcomes = (0..settings.run.replications)
        .into_par_iter()
        .map(|replication| model::run(settings, replication, Probe::default()))
        .collect();
    Prediction::new(scenario, outcomes)
}

/// The mean and the half-width of the 95% interval of every metric.
pub fn summarize(replications: &[&Metrics]) -> (Metrics, Metrics) {
    let column = |metric| replications.iter().map(|one| one[metric]).collect::<Vec<f64>>();
    let t95 = stats::t95(replications.len());
    (
        Metrics::from_fn(|metric| stats::mean(&column(metric))),
        Metrics::from_fn(|metric| stats::half_width(&column(metric), t95)),
    )
}

/// How much higher throughput was in the second half of a run than in the first, in Gbit/s.
pub fn drift(outcome: &Outcome) -> f64 {
    let (early, late) = outcome.tenths.split_at(5);
    stats::mean(late) - stats::mean(early)
}

/// A warning if the replications agree that throughput was still moving, by over 3% of its mean.
pub fn unsettled(drifts: &[f64], throughput: f64) -> Option<String> {
    let drift = stats::mean(drifts);
    (drift.abs() > stats::ci95(drifts).max(0.03 * throughput)).then(|| {
        format!(
            "the run has not settled: throughput moved by {drift:+.1} Gbit/s between its halves; \
             raise run.warmup or run.duration"
        )
    })
}

fn mean_profile(outcomes: &[Outcome]) -> Vec<ProfileRow> {
    let share = 1.0 / outcomes.len() as f64;
    let mut sums = BTreeMap::new();
    for row in outcomes.iter().flat_map(|outcome| &outcome.profile) {
        let sum = sums.entry((row.context, &row.symbol)).or_insert_with(|| ProfileRow {
            percent: 0.0,
            cycles_per_page: 0.0,
            ..row.clone()
        });
        sum.percent += row.percent * share;
        sum.cycles_per_page += row.cycles_per_page * share;
    }
    let mut rows: Vec<ProfileRow> = sums.into_values().collect();
    rows.sort_by(|a, b| b.percent.total_cmp(&a.percent));
    rows
}

impl Prediction {
    /// Sums up `outcomes`, of which there must be at least one.
    pub(crate) fn new(scenario: &Scenario, outcomes: Vec<Outcome>) -> Self {
        let (means, ci95) = summarize(&outcomes.iter().map(|one| &one.metrics).collect::<Vec<_>>());
        let (verdicts, mut reasons): (Vec<_>, Vec<_>) =
            outcomes.iter().map(|one| model::diagnose(scenario.settings(), one)).unzip();
        let bottleneck = Bottleneck::overall(&verdicts);
        let throughput = means[Metric::Throughput];
        let distance =
            |index: usize| (outcomes[index].metrics[Metric::Throughput] - throughput).abs();
        let typical = (0..outcomes.len())
            .filter(|&index| verdicts[index] == bottleneck)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0);

        let mut warnings = scenario.warnings();
        let stalls = verdicts.iter().filter(|one| **one == Bottleneck::Stall).count();
        if stalls == 0 {
            warnings.extend(unsettled(&outcomes.iter().map(drift).collect::<Vec<_>>(), throughput));
        } else if stalls < outcomes.len() {
            warnings.push(format!("{stalls} of {} replications stalled", outcomes.len()));
        }
        if outcomes.len() == 1 {
            warnings.push("one replication gives no interval, so every ci95 is 0".to_owned());
        }
        Self {
            scenario: scenario.clone(),
            profile: mean_profile(&outcomes),
            reason: reasons.swap_remove(typical),
            outcomes,
            means,
            ci95,
            bottleneck,
            typical,
            warnings,
        }
    }

    /// The mean payload rate that the application read, in Gbit/s.
    pub fn throughput_gbps(&self) -> f64 {
        self.means[Metric::Throughput]
    }

    /// The mean of the metric with this name, such as `cpu.total_pct`.
    pub fn metric(&self, name: &str) -> Option<f64> {
        Metric::from_name(name).map(|metric| self.means[metric])
    }

    /// The half-width of that mean's 95% interval.
    pub fn ci95(&self, name: &str) -> Option<f64> {
        Metric::from_name(name).map(|metric| self.ci95[metric])
    }

    /// What limits throughput.
    pub fn bottleneck(&self) -> Bottleneck {
        self.bottleneck
    }

    /// The bottleneck in a sentence, with its evidence.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What a real host would refuse in the scenario, and doubts about the result.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
