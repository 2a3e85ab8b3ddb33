//! Simulates all that a case asks for.

use super::case::{Breakdown, Case, Changes, Curve, Map, Point, parse_changes};
use super::{Finding, Pair, Row, Score, Standing, claim, live};
use crate::error::{Error, Result};
use crate::model::{self, Metric, Probe, Trace, Window};
use crate::scenario::{Key, Scenario, Value, find_key};
use crate::study::lab::{self, Step, each};
use crate::study::prediction::{Prediction, simulate};
use crate::study::range;
use crate::units::{Cycles, Time};

/// Functions above this many cycles a page are compared with their profile lines.
pub const FUNCTION_MIN: f64 = 50.0;
/// The error in percent within which such a function matches.
const FUNCTION_WITHIN: f64 = 25.0;
const TRACE_LENGTH: Time = Time::from_millis(2);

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
pub struct MapResult {
    pub axes: [(&'static Key, Vec<Value>); 2],
    /// `ratios[y][x]`.
    pub ratios: Vec<Vec<f64>>,
}

#[derive(Clone, Debug)]
pub struct Reproduction {
    pub case: Case,
    /// One for each point.
    pub predictions: Vec<Prediction>,
    /// Each point's throughput, measured or not, and all else that was measured but functions.
    pub rows: Vec<Row>,
    /// Throughputs predicted with values that were fitted without them.
    pub left_out: Vec<Row>,
    pub functions: Vec<Row>,
    pub findings: Vec<Finding>,
    pub losses: Vec<Loss>,
    pub curves: Vec<CurveResult>,
    pub map: Option<MapResult>,
    pub pairs: Vec<Pair>,
    pub trace: Option<Trace>,
}

pub fn steps(case: &Case) -> usize {
    case.points.len()
        + case.splits.len()
        + case.curves.len()
        + case.map.iter().len()
        + 2 * case.pairs.iter().filter(|pair| pair.live.is_some()).count()
}

/// `overrides` go on top of every scenario.
pub fn reproduce(
    case: Case,
    overrides: &[(&'static Key, Value)],
    step: Step<'_>,
) -> Result<Reproduction> {
    let simulated = each(&case.points, |point| {
        let (scenario, without) = (case.scenario_of(point)?, case.values_without(point)?);
        let with = |values| Ok(simulate(&scenario.with_values(&[values, overrides].concat())?));
        let is_left_out = !without.is_empty() && !point.measurements()?.is_empty();
        Ok((with(&[])?, is_left_out.then(|| with(&without)).transpose()?)).inspect(|_| step())
    });
    let (predictions, blind): (Vec<_>, Vec<_>) = simulated.into_iter().collect::<Result<_>>()?;
    let (mut rows, mut left_out, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    for ((point, prediction), blind) in case.points.iter().zip(&predictions).zip(blind) {
        let measured = point.measurements()?;
        if measured.iter().all(|(metric, _)| *metric != Metric::Throughput) {
            rows.push(row(point, prediction, Metric::Throughput, None));
        }
        rows.extend(measured.iter().map(|one| row(point, prediction, one.0, Some(one.1))));
        left_out.extend(blind.zip(measured.first()).map(|(blind, &(metric, value))| Row {
            within: None,
            standing: Standing::LeftOut,
            ..row(point, &blind, metric, Some(value))
        }));
        let lines = case.profile_of(point)?.into_iter().flat_map(|profile| profile.lines);
        let large = lines.filter(|line| !line.uncertain && line.cycles_per_page > FUNCTION_MIN);
        functions.extend(large.map(|line| Row {
            point: point.name.clone(),
            measured: Some(line.cycles_per_page),
            predicted: Some(prediction.cycles_in(&line.symbol)),
            what: line.symbol,
            within: Some(FUNCTION_WITHIN),
            standing: standing(point.fitted),
            ..Row::default()
        }));
    }
    for one in &case.loops {
        let scenario = case.base()?.with_values(overrides)?;
        let cycles = model::cycles_for_a_return(scenario.settings(), one.cpus, Cycles(one.work));
        rows.push(Row {
            point: format!("{} returning", one.cpus),
            what: "cycles for a page".to_owned(),
            measured: Some(one.measured),
            predicted: Some(cycles.0),
            within: Some(one.within),
            standing: standing(one.fitted),
            ..Row::default()
        });
    }
    let named = |name: &str| Ok(&predictions[case.index_of(name)?]);
    let findings = case.claims.iter().map(|claim| claim::judge(&case, claim, &predictions));
    let losses = case
        .splits
        .iter()
        .map(|split| take_apart(split, [named(&split.against)?, named(&split.of)?]));
    let curves = case.curves.iter().map(|curve| follow(curve, &named));
    let traced = case.timeline.as_deref().map(named).transpose()?;
    Ok(Reproduction {
        pairs: pairs(&case, &rows, overrides, step)?,
        map: case.map.as_ref().map(|map| survey(map, &named).inspect(|_| step())).transpose()?,
        findings: findings.collect::<Result<_>>()?,
        losses: losses.inspect(|_| step()).collect::<Result<_>>()?,
        curves: curves.inspect(|_| step()).collect::<Result<_>>()?,
        trace: traced.map(|prediction| trace(prediction.scenario())),
        case,
        predictions,
        rows,
        left_out,
        functions,
    })
}

fn standing(fitted: bool) -> Standing {
    if fitted { Standing::Fitted } else { Standing::Predicted }
}

fn row(point: &Point, prediction: &Prediction, metric: Metric, measured: Option<f64>) -> Row {
    Row {
        ci95: Some(prediction.estimate.ci95[metric]),
        within: point.within.get(metric.name()).copied(),
        ..Row::new(&point.name, metric, measured, standing(point.fitted)).predicted_by(prediction)
    }
}

fn take_apart(split: &Breakdown, pair: [&Prediction; 2]) -> Result<Loss> {
    let total = pair[0].throughput_gbps() - pair[1].throughput_gbps();
    let (mut left, mut changes, mut parts) = (total, Vec::new(), Vec::new());
    for part in &split.parts {
        changes.extend(parse_changes(&part.set)?);
        let throughput = |side: usize| {
            Ok::<_, Error>(
                simulate(&pair[side].scenario().with_values(&changes)?).throughput_gbps(),
            )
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
        let scenario = named(name)?.scenario().with_values(&parse_changes(further)?)?;
        let at = |value: &Value| {
            let prediction = simulate(&scenario.with_values(&[(key, value.clone())])?);
            Ok((prediction.throughput_gbps(), prediction.estimate.ci95[Metric::Throughput]))
        };
        each(&values, at).into_iter().collect::<Result<Vec<_>>>()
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

fn pairs(
    case: &Case,
    rows: &[Row],
    overrides: &[(&'static Key, Value)],
    step: Step<'_>,
) -> Result<Vec<Pair>> {
    if case.pairs.is_empty() {
        return Ok(Vec::new());
    }
    let is_shown =
        |one: &live::Recorded| case.pairs.iter().any(|pair| pair.live.as_ref() == Some(&one.pair));
    let recorded = live::Bench::load()?.compare(is_shown, overrides, step)?;
    let throughput = |name: &String| {
        rows.iter().find(|row| row.point == *name && row.is(Metric::Throughput)).cloned()
    };
    let find = |pair: &super::case::Pair| {
        let name = pair.says.clone();
        let Some([software, hardware]) = &pair.points else {
            let found = live::pairs(&recorded).find(|one| pair.live.as_ref() == Some(&one.name))?;
            return Some(Pair { name, ..found });
        };
        let rows = [throughput(software)?, throughput(hardware)?];
        Some(Pair { name, measured: rows[1].measured? / rows[0].measured?, rows })
    };
    let lacks = |says| Error::new(format!("case {} has no measurements for `{says}`", case.name));
    case.pairs.iter().map(|pair| find(pair).ok_or_else(|| lacks(&pair.says))).collect()
}

fn survey<'a>(map: &Map, named: &impl Fn(&str) -> Result<&'a Prediction>) -> Result<MapResult> {
    let axis = |[_, name, values]: &[String; 3]| {
        let key = find_key(name)?;
        Ok::<_, Error>((key, range::parse(key, values).map_err(Error::new)?))
    };
    let axes = [axis(&map.axes[0])?, axis(&map.axes[1])?];
    let ([(x_key, xs), (y_key, ys)], set) = (&axes, parse_changes(&map.set)?);
    let (of, against) = (named(&map.of)?.scenario(), named(&map.against)?.scenario());
    let ratio = |x: &Value, y: &Value| {
        let values = [&set[..], &[(*x_key, x.clone()), (*y_key, y.clone())]].concat();
        let gbps =
            |one: &Scenario| Ok::<_, Error>(simulate(&one.with_values(&values)?).throughput_gbps());
        Ok(gbps(of)? / gbps(against)?)
    };
    let rows = each(ys, |y| xs.iter().map(|x| ratio(x, y)).collect::<Result<Vec<f64>>>());
    Ok(MapResult { ratios: rows.into_iter().collect::<Result<_>>()?, axes })
}

/// The first moments after the warm-up.
fn trace(scenario: &Scenario) -> Trace {
    let brief = Window { duration: TRACE_LENGTH, ..Window::first(scenario.settings()) };
    let settings = brief.imposed_on(scenario.settings());
    let window = (settings.run.warmup, settings.run.warmup + TRACE_LENGTH);
    lab::probe(&settings, 0, Probe { trace: Some(window), ..Probe::default() }).trace
}

impl Reproduction {
    /// How many targets were met, and how many there are.
    pub fn targets(&self) -> (usize, usize) {
        let Score { met, targets, .. } = Score::of(self.rows.iter().chain(&self.functions));
        let claims = || self.findings.iter().filter_map(|finding| finding.holds);
        (met + claims().filter(|holds| *holds).count(), targets + claims().count())
    }

    /// The mean error in percent of the throughputs with one of these standings.
    pub fn error_pct(&self, standings: &[Standing]) -> Option<f64> {
        let counts = |row: &&Row| row.is(Metric::Throughput) && standings.contains(&row.standing);
        Score::of(self.rows.iter().chain(&self.left_out).filter(counts)).as_is.mean
    }
}
