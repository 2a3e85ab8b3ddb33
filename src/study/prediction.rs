//! A scenario's replications, run and summed up.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::stats;
use crate::model::{self, Bottleneck, Metric, Metrics, Outcome, Probe, ProfileRow};
use crate::scenario::Scenario;
use crate::scenario::costs::Cost;
use crate::warning::{WarningCode, Warnings};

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
    /// Means over the replications, the most costly first.
    pub(crate) profile: Vec<ProfileRow>,
    pub(crate) warnings: Warnings,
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

/// What replications with these drifts cannot show. There is no `throughput` if one stalled.
pub fn doubt(drifts: &[f64], throughput: Option<f64>, warnings: &mut Warnings) {
    let drift = stats::mean(drifts);
    // The replications agree that throughput was still moving, by over 3% of its mean.
    if throughput.is_some_and(|mean| drift.abs() > stats::ci95(drifts).max(0.03 * mean)) {
        warnings.add(
            WarningCode::Unsettled,
            format!(
                "the run has not settled: throughput moved by {drift:+.1} Gbit/s between its \
                 halves; raise run.warmup or run.duration"
            ),
        );
    }
    if drifts.len() == 1 {
        let text = "one replication gives no interval, so every ci95 is 0";
        warnings.add(WarningCode::NoInterval, text);
    }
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
    /// How often a cost is paid for each page: in all, and at its remote price.
    pub(crate) fn rates(&self, cost: &Cost) -> [f64; 2] {
        let rates = (self.outcomes.iter())
            .flat_map(|one| cost.ops.iter().map(|&op| one.operations[op as usize]));
        let sums = rates.fold([0.0; 2], |sum, rate| [sum[0] + rate.all, sum[1] + rate.remote]);
        sums.map(|sum| sum / self.outcomes.len() as f64)
    }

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
        if (1..outcomes.len()).contains(&stalls) {
            let text = format!("{stalls} of {} replications stalled", outcomes.len());
            warnings.add(WarningCode::Stalled, text);
        }
        let drifts: Vec<f64> = outcomes.iter().map(drift).collect();
        doubt(&drifts, (stalls == 0).then_some(throughput), &mut warnings);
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

    /// The code of each of those warnings, in the same order.
    pub fn warning_codes(&self) -> &[WarningCode] {
        self.warnings.codes()
    }

    /// Cycles a page in `symbol`, over all contexts.
    pub(crate) fn cycles_in(&self, symbol: &str) -> f64 {
        let rows = self.profile.iter().filter(|row| row.symbol == symbol);
        rows.fold(0.0, |sum, row| sum + row.cycles_per_page)
    }
}
