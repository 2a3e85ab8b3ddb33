//! Published measurements beside the predictions. The model never sees a measured value.

pub mod case;
mod claim;
pub mod refit;
pub mod rewrite;

use rayon::prelude::*;

pub use claim::{Finding, Found};

use super::prediction::{Prediction, simulate};
use super::range;
use super::stats::mean;
use crate::error::{Error, Result};
use crate::model::{self, Metric, Probe, Trace, Window};
use crate::scenario::{Key, Scenario, Value, find_key};
use crate::units::{Cycles, Time};
use case::{Case, Changes, Curve, Split, parse_changes};

/// Functions above this many cycles a page are compared with their profile lines.
pub const FUNCTION_MIN: f64 = 50.0;
/// The error in percent within which such a function matches.
const FUNCTION_WITHIN: f64 = 25.0;
const TRACE_LENGTH: Time = Time::from_millis(2);

/// One measured figure and its prediction.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub point: String,
    /// A metric, or a symbol in cycles a page.
    pub what: String,
    pub measured: f64,
    pub predicted: f64,
    pub ci95: f64,
    /// The error in percent that counts as a match.
    pub within: Option<f64>,
    pub fitted: bool,
}

impl Comparison {
    /// `None` where 0 was measured.
    pub fn error_pct(&self) -> Option<f64> {
        (self.measured != 0.0).then(|| 100.0 * (self.predicted / self.measured - 1.0))
    }

    pub fn matches(&self) -> Option<bool> {
        Some(self.error_pct()?.abs() <= self.within?)
    }
}

/// The mean absolute error in percent of the throughputs among `comparisons`, if there are any.
pub fn mean_error_pct(comparisons: &[Comparison]) -> Option<f64> {
    let throughputs = comparisons.iter().filter(|one| one.what == Metric::Throughput.name());
    let errors: Vec<f64> = throughputs.filter_map(Comparison::error_pct).map(f64::abs).collect();
    (!errors.is_empty()).then(|| mean(&errors))
}

/// A loss of throughput in Gbit/s, and its parts, the last of which is what no switch removed.
#[derive(Clone, Debug)]
pub struct Loss {
    pub title: String,
    pub total: f64,
    pub parts: Vec<(String, f64)>,
}

#[derive(Clone, Debug)]
pub struct CurveResult {
    pub title: String,
    pub key: &'static Key,
    pub values: Vec<Value>,
    /// For each point, its throughput and interval at each value.
    pub series: Vec<(String, Vec<(f64, f64)>)>,
    /// For each point, the percentage lost at each value; empty if the curve is of throughput.
    pub losses: Vec<Vec<(f64, f64)>>,
}

#[derive(Clone, Debug)]
pub struct Reproduction {
    pub case: Case,
    /// One for each point.
    pub predictions: Vec<Prediction>,
    pub comparisons: Vec<Comparison>,
    /// Throughputs predicted with values that were fitted without them.
    pub left_out: Vec<Comparison>,
    pub functions: Vec<Comparison>,
    pub findings: Vec<Finding>,
    pub losses: Vec<Loss>,
    pub curves: Vec<CurveResult>,
    pub trace: Option<Trace>,
}

/// Simulates all that `case` asks for, with `overrides` on top of every scenario.
pub fn reproduce(case: Case, overrides: &[(&'static Key, Value)]) -> Result<Reproduction> {
    let scenarios = case.points.iter().map(|point| case.scenario_of(point)?.with_values(overrides));
    let predictions: Vec<Prediction> =
        scenarios.collect::<Result<Vec<_>>>()?.par_iter().map(simulate).collect();
    let named = |name: &str| Ok(&predictions[case.index_of(name)?]);
    let (mut comparisons, mut left_out, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    for (point, prediction) in case.points.iter().zip(&predictions) {
        let compare = |prediction: &Prediction, (metric, measured): (Metric, f64)| Comparison {
            point: point.name.clone(),
            what: metric.name().to_owned(),
            measured,
            predicted: prediction.means[metric],
            ci95: prediction.ci95[metric],
            within: point.within.get(metric.name()).copied(),
            fitted: point.fitted,
        };
        let measurements = point.measurements()?;
        comparisons.extend(measurements.iter().map(|&measured| compare(prediction, measured)));

        let without = refit::values_without(&case, point)?;
        if let Some(&throughput) = measurements.first().filter(|_| !without.is_empty()) {
            let blind =
                simulate(&case.scenario_of(point)?.with_values(&without)?.with_values(overrides)?);
            left_out.push(Comparison {
                within: None,
                fitted: false,
                ..compare(&blind, throughput)
            });
        }

        let lines = case.profile_of(point)?.into_iter().flat_map(|profile| profile.lines);
        functions.extend(
            lines.filter(|line| !line.uncertain && line.cycles_per_page > FUNCTION_MIN).map(
                |line| Comparison {
                    point: point.name.clone(),
                    measured: line.cycles_per_page,
                    predicted: prediction.cycles_in(&line.symbol),
                    what: line.symbol,
                    ci95: 0.0,
                    within: Some(FUNCTION_WITHIN),
                    fitted: point.fitted,
                },
            ),
        );
    }
    for one in &case.loops {
        let scenario = case.base()?.with_values(overrides)?;
        comparisons.push(Comparison {
            point: format!("{} returning", one.cpus),
            what: "cycles for a page".to_owned(),
            measured: one.measured,
            predicted: model::cycles_for_a_return(scenario.settings(), one.cpus, Cycles(one.work))
                .0,
            ci95: 0.0,
            within: Some(one.within),
            fitted: one.fitted,
        });
    }
    Ok(Reproduction {
        findings: case
            .claims
            .iter()
            .map(|claim| claim::judge(&case, claim, &predictions))
            .collect::<Result<_>>()?,
        losses: case
            .splits
            .iter()
            .map(|split| take_apart(split, [named(&split.against)?, named(&split.of)?]))
            .collect::<Result<_>>()?,
        curves: case.curves.iter().map(|curve| follow(curve, &named)).collect::<Result<_>>()?,
        trace: case
            .timeline
            .as_deref()
            .map(named)
            .transpose()?
            .map(|prediction| trace(&prediction.scenario)),
        case,
        predictions,
        comparisons,
        left_out,
        functions,
    })
}

fn take_apart(split: &Split, pair: [&Prediction; 2]) -> Result<Loss> {
    let total = pair[0].throughput_gbps() - pair[1].throughput_gbps();
    let (mut left, mut changes, mut parts) = (total, Vec::new(), Vec::new());
    for part in &split.parts {
        changes.extend(parse_changes(&part.set)?);
        let throughput = |side: usize| {
            Ok::<_, Error>(simulate(&pair[side].scenario.with_values(&changes)?).throughput_gbps())
        };
        let without = throughput(0)? - throughput(1)?;
        parts.push((part.name.clone(), left - without));
        left = without;
    }
    parts.push(("the rest".to_owned(), left));
    Ok(Loss { title: split.title.clone(), total, parts })
}

fn follow<'a>(
    curve: &Curve,
    named: &impl Fn(&str) -> Result<&'a Prediction>,
) -> Result<CurveResult> {
    let key = find_key(&curve.key)?;
    let values = range::parse(key, &curve.values).map_err(Error::new)?;
    let throughputs = |name: &String, further: &Changes| {
        let scenario = named(name)?.scenario.with_values(&parse_changes(further)?)?;
        let at = |value: &Value| {
            let prediction = simulate(&scenario.with_values(&[(key, value.clone())])?);
            Ok((prediction.throughput_gbps(), prediction.ci95[Metric::Throughput]))
        };
        values.par_iter().map(at).collect::<Result<Vec<_>>>()
    };
    let (mut series, mut losses) = (Vec::new(), Vec::new());
    for name in &curve.points {
        let own = throughputs(name, &Changes::new())?;
        if !curve.loss_against.is_empty() {
            let pairs = own.iter().zip(throughputs(name, &curve.loss_against)?);
            let loss = |(own, best): (&(f64, f64), (f64, f64))| {
                let percent = 100.0 / best.0.max(1e-9);
                (percent * (best.0 - own.0), percent * libm::hypot(own.1, best.1))
            };
            losses.push(pairs.map(loss).collect());
        }
        series.push((name.clone(), own));
    }
    Ok(CurveResult { title: curve.title.clone(), key, values, series, losses })
}

/// The first moments after the warm-up.
fn trace(scenario: &Scenario) -> Trace {
    let brief = Window { duration: TRACE_LENGTH, ..Window::first(scenario.settings()) };
    let settings = brief.imposed_on(scenario.settings());
    let window = (settings.run.warmup, settings.run.warmup + TRACE_LENGTH);
    model::run(&settings, 0, Probe { trace: Some(window), ..Probe::default() }).trace
}

impl Reproduction {
    /// How many targets were met, and how many there are.
    pub fn score(&self) -> (usize, usize) {
        let figures =
            self.comparisons.iter().chain(&self.functions).filter_map(Comparison::matches);
        let verdicts: Vec<bool> =
            figures.chain(self.findings.iter().filter_map(|finding| finding.holds)).collect();
        (verdicts.iter().filter(|met| **met).count(), verdicts.len())
    }
}
