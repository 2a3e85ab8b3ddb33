//! A scenario's replications, run and summed up.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::bottleneck::Limit;
use super::lab::{self, Estimate, Lab};
use super::record::{self, Record};
use super::trap::{self, Way};
use super::uncertainty::Range;
use crate::model::{self, Bottleneck, Metric, Outcome, ProfileRow, Window};
use crate::scenario::Scenario;
use crate::scenario::costs::Cost;
use crate::warning::{WarningCode, Warnings};

/// What a scenario is predicted to do: means over its replications, with their intervals.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub(crate) estimate: Estimate,
    /// One for each replication, in order.
    pub(crate) outcomes: Vec<Outcome>,
    /// Empty until it is asked for, since that may take further runs.
    verdict: OnceLock<Reasoned>,
    way_out: OnceLock<Option<Way>>,
    pub(crate) range: Option<Range>,
    /// The replication nearest the mean among those with the commonest evidence. Details come from it.
    pub(crate) typical: usize,
    /// What the counters alone say.
    evidence: Reasoned,
    /// Means over the replications, the most costly first.
    pub(crate) profile: Vec<ProfileRow>,
    pub(crate) warnings: Warnings,
}

#[derive(Clone, Debug)]
struct Reasoned {
    limit: Limit,
    reason: String,
}

/// Simulates every replication of `scenario`, in parallel on rayon's current pool.
///
/// Where more than one resource may be the bottleneck, each is relieved in a further run. That
/// happens when the bottleneck or its reason is first asked for.
pub fn predict(scenario: &Scenario) -> Prediction {
    predict_among(&Lab::default(), scenario)
}

/// As `predict`, with the runs of related scenarios to draw on.
pub fn predict_among(lab: &Lab, scenario: &Scenario) -> Prediction {
    let settings = scenario.settings();
    let outcomes = lab::each(0..settings.run.replications, |one| lab.outcome(settings, one));
    Prediction { verdict: OnceLock::new(), ..Prediction::new(lab, scenario, outcomes) }
}

/// As `predict`, with no jolts and with the bottleneck that the counters suggest.
pub fn simulate(scenario: &Scenario) -> Prediction {
    let (lab, mut settings) = (Lab::default(), scenario.settings().clone());
    settings.run.jolt = None;
    let outcomes = lab::each(0..settings.run.replications, |one| lab.outcome(&settings, one));
    Prediction::new(&lab, scenario, outcomes)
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
    /// How often a cost is paid for each page: in all, and at its remote cost.
    pub(crate) fn rates(&self, cost: &Cost) -> [f64; 2] {
        let rates = (self.outcomes.iter())
            .flat_map(|one| cost.ops.iter().map(|&op| one.operations[op as usize]));
        let [local, remote] = self.scenario().settings().scales(cost);
        let sums = rates
            .fold([0.0; 2], |sum, rate| [sum[0] + rate.all * local, sum[1] + rate.remote * remote]);
        sums.map(|sum| sum / self.outcomes.len() as f64)
    }

    /// Sums up `outcomes`, of which there must be at least one. Its bottleneck is untested.
    pub(crate) fn new(lab: &Lab, scenario: &Scenario, outcomes: Vec<Outcome>) -> Self {
        let settings = scenario.settings();
        let records = outcomes.iter().map(|one| Record::of(settings, one));
        let estimate = Estimate::new(lab, scenario, records.collect());
        let (records, bottleneck) = (&estimate.records, estimate.evidence());
        let distance =
            |at: usize| (records[at].metrics[Metric::Throughput] - estimate.throughput()).abs();
        let typical = (0..records.len())
            .filter(|&index| records[index].bottleneck == bottleneck)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(0);

        let mut warnings = scenario.warnings();
        if (1..records.len()).contains(&estimate.stalls()) {
            let text = format!("{} of {} runs stalled", estimate.stalls(), records.len());
            warnings.add(WarningCode::Stalled, text);
        }
        estimate.doubt(&mut warnings);
        // The reason quotes the means, which stand beside it, wherever they bear the verdict out.
        let overall = Outcome { metrics: record::raw_means(records), ..outcomes[typical].clone() };
        let reason = match model::diagnose(settings, &overall) {
            (own, reason) if own == bottleneck => reason,
            _ => model::diagnose(settings, &outcomes[typical]).1,
        };
        let evidence = Reasoned { limit: Limit::untested(bottleneck), reason };
        let (profile, verdict) = (mean_profile(&outcomes), evidence.clone().into());
        let way_out = OnceLock::new();
        Self {
            estimate,
            outcomes,
            verdict,
            way_out,
            range: None,
            typical,
            evidence,
            profile,
            warnings,
        }
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        &self.estimate.scenario
    }

    pub(crate) fn mean(&self, metric: Metric) -> f64 {
        self.estimate.means[metric]
    }

    /// With the bottleneck that relieving each suspect shows, found now.
    pub(crate) fn tested(self) -> Self {
        Self { verdict: self.test().into(), ..self }
    }

    fn test(&self) -> Reasoned {
        let limit = Limit::test(&self.estimate);
        let (counters, busiest) = (&self.evidence, self.estimate.means[Metric::CpuBurstBusiest]);
        Reasoned { reason: limit.reason(counters.limit.first, &counters.reason, busiest), limit }
    }

    fn verdict(&self) -> &Reasoned {
        lab::once(&self.verdict, || self.test())
    }

    pub(crate) fn limit(&self) -> &Limit {
        &self.verdict().limit
    }

    /// The warm-up and the measurement of the typical replication.
    pub(crate) fn window(&self) -> Window {
        self.estimate.records[self.typical].window
    }

    pub(crate) fn spanning(mut self, range: Range) -> Self {
        self.warnings.extend(range.warnings().entries());
        Self { range: Some(range), ..self }
    }

    /// With a likely range for each metric, from further runs over what the scenario does not know.
    ///
    /// ```
    /// let host = rxsim::Scenario::load("talk/devmem-2cpu-swgro")?
    ///     .with("run.warmup", "20ms")?
    ///     .with("run.duration", "10ms")?
    ///     .with("link.rate", "15Gbps")?
    ///     .with_uncertain("link.rate", "10Gbps..20Gbps")?;
    /// let (low, high) = rxsim::predict(&host).with_range().range("throughput_gbps").expect("a metric");
    /// assert_eq!((low.round(), high.round()), (10.0, 20.0));
    /// # Ok::<(), rxsim::Error>(())
    /// ```
    #[must_use]
    pub fn with_range(self) -> Self {
        let range = self.range.clone().unwrap_or_else(|| Range::of(&self.estimate));
        self.spanning(range)
    }

    /// The least and the most that the metric with this name is likely to be, after `with_range`.
    pub fn range(&self, name: &str) -> Option<(f64, f64)> {
        Some(self.range.as_ref()?.ends(Metric::from_name(name)?))
    }

    /// The mean payload rate that the application read, in Gbit/s.
    pub fn throughput_gbps(&self) -> f64 {
        self.estimate.means[Metric::Throughput]
    }

    /// The mean of the metric with this name, such as `cpu.total_pct`.
    ///
    /// A latency is infinite where the host stalls or is overloaded.
    pub fn metric(&self, name: &str) -> Option<f64> {
        Metric::from_name(name).map(|metric| self.estimate.means[metric])
    }

    /// The half-width of that mean's 95% interval.
    pub fn ci95(&self, name: &str) -> Option<f64> {
        Metric::from_name(name).map(|metric| self.estimate.ci95[metric])
    }

    /// Whether a real host can be like the scenario. If not, the first warnings say why.
    pub fn can_exist(&self) -> bool {
        self.estimate.scenario.obstacles().is_empty()
    }

    /// Whether the host stalls, loses load, or has a queue that grows without end.
    pub fn is_overloaded(&self) -> bool {
        record::trouble(&self.estimate.records).is_some()
    }

    /// The throughput in Gbit/s while it runs well and after a jolt, if the host has two states.
    pub fn states(&self) -> Option<(f64, f64)> {
        self.estimate.trap().map(|trap| (trap.healthy_gbps, trap.slow_gbps))
    }

    /// The smallest change that leaves it one state. Finding that takes further runs, once.
    pub(crate) fn way_out(&self) -> Option<&Way> {
        let find = || self.estimate.trap().and_then(|trap| trap::way_out(&self.estimate, &trap));
        lab::once(&self.way_out, find).as_ref()
    }

    /// What limits throughput.
    pub fn bottleneck(&self) -> Bottleneck {
        self.limit().first
    }

    /// What limits together with it, or what a stall is short of.
    pub fn second_bottleneck(&self) -> Option<Bottleneck> {
        self.limit().second()
    }

    /// The bottleneck in a sentence, with its evidence.
    pub fn reason(&self) -> &str {
        &self.verdict().reason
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
