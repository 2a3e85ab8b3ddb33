//! Scenarios, saved results and measurements side by side. The first is the base.

mod misses;
mod reading;
mod saved_run;
mod side;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

pub use reading::{Difference, Reading};
pub use side::{Kind, Side, Texts};
pub use source::Source;

use super::{lab, loss, uncertainty};
use crate::error::{Error, Result};
use crate::model::{MODEL_VERSION, Metric};
use crate::scenario::all_keys;
use crate::warning::{WarningCode, Warnings};
use side::{Figures, Profile, Sample};

/// A change of less than this percentage is not worth a row, even if it is real.
const CHANGE_MIN_PCT: f64 = 1.0;
/// Nor is a function whose cost moves by less than this percentage of all cycles.
const PROFILE_CHANGE_MIN_PCT: f64 = 0.25;
/// Beside a measurement, functions are shown from this percentage of all cycles on.
const PROFILE_SHARE_MIN_PCT: f64 = 1.0;

pub struct Comparison {
    /// At least two.
    pub sides: Vec<Side>,
    /// The keys that differ, with each side's value where it has one.
    pub settings: Vec<(String, Vec<Option<String>>)>,
    /// One, or one for each point that the sweeps share.
    pub points: Vec<Point>,
    pub warnings: Warnings,
    /// Empty until it is asked for, since that may take further runs.
    losses: OnceLock<Vec<Option<String>>>,
}

pub struct Point {
    /// The values of the varied keys. Empty unless sweeps are compared.
    pub at: Texts,
    pub bottlenecks: Vec<Option<String>>,
    pub metrics: Vec<Row>,
    /// The functions whose cost moved most come first.
    pub profile: Vec<Row>,
    /// `cycles_per_page`, or `percent` if a side has only shares.
    pub profile_unit: &'static str,
}

/// One metric or function on every side.
pub struct Row {
    pub name: String,
    pub values: Vec<Option<Reading>>,
    /// Each side less the base. `None` for the base itself, and where a value is missing.
    pub changes: Vec<Option<Difference>>,
    /// Whether it is shown without being asked for.
    pub notable: bool,
}

impl Comparison {
    pub fn new(sides: Vec<Side>) -> Result<Self> {
        if sides.len() < 2 {
            return Err(Error::new("a comparison needs two sides"));
        }
        let mut warnings = warnings(&sides);
        let measured = sides.iter().any(|side| side.kind == Kind::Measured);
        let points = matched(&sides, &mut warnings)?;
        let points: Vec<Point> = points.iter().map(|one| Point::new(one, measured)).collect();
        for (at, side) in sides.iter().enumerate().skip(1) {
            let mut rows = points.iter().flat_map(|one| one.metrics.iter().chain(&one.profile));
            if rows.all(|row| row.changes[at].is_none()) {
                let (base, name) = (&sides[0].name, &side.name);
                warnings.add(
                    WarningCode::NothingToCompare,
                    format!("{base} and {name} have no figure in common"),
                );
            }
        }
        Ok(Self { settings: differing(&sides), points, sides, warnings, losses: OnceLock::new() })
    }

    /// Why a side is clearly slower than the base, as a clause, if that can be shown.
    pub fn why_slower(&self, side: usize) -> Option<&str> {
        let base = &self.sides[0].prediction.as_ref()?.estimate;
        let why = |side: &Side| loss::tested(base, &side.prediction.as_ref()?.estimate);
        lab::once(&self.losses, || self.sides.iter().map(why).collect())[side].as_deref()
    }

    /// By how many percent a side is likely to differ from the base, if their unknowns err alike.
    pub fn change_range(&self, side: usize, metric: Metric) -> Option<(f64, f64)> {
        let [base, other] = [&self.sides[0], &self.sides[side]]
            .map(|side| Some((&side.prediction.as_ref()?.estimate.means, side.cases.as_ref()?)));
        let (low, high) = uncertainty::ratio(base?, other?, metric)?;
        let row = self.points[0].row(metric)?;
        let change = row.changes[side]?;
        let (percent, noise) = (change.percent()?, change.ci95_pct().unwrap_or(0.0));
        let reach = |ratio: f64| noise.hypot(100.0 * (ratio - 1.0) - percent);
        Some(((percent - reach(low)).max(-100.0), percent + reach(high)))
    }
}

impl Point {
    fn new(samples: &[&Sample], measured: bool) -> Self {
        let columns: Vec<_> = samples.iter().map(|one| (Some(&one.metrics), None)).collect();
        let mut metrics = rows(&columns);
        metrics.sort_by_key(|row| Metric::from_name(&row.name).map_or(usize::MAX, |m| m as usize));
        let alone = samples.iter().all(|one| one.at.is_empty());
        for row in &mut metrics {
            let mut changes = row.changes.iter().flatten();
            row.notable = match row.name == Metric::Throughput.name() {
                true => changes.any(|change| measured || alone || change.is_significant()),
                false => changes.any(|change| measured || change.exceeds(CHANGE_MIN_PCT)),
            };
        }
        let (profile_unit, profile) = profile(samples, measured);
        Self {
            at: samples.iter().flat_map(|one| one.at.clone()).collect(),
            bottlenecks: samples.iter().map(|one| one.bottleneck.clone()).collect(),
            metrics,
            profile,
            profile_unit,
        }
    }

    /// Whether a figure moved beyond the noise, or the bottleneck did.
    pub fn is_notable(&self) -> bool {
        self.metrics.iter().any(|row| row.notable)
            || self.bottlenecks.iter().flatten().collect::<BTreeSet<_>>().len() > 1
    }

    pub fn row(&self, metric: Metric) -> Option<&Row> {
        self.metrics.iter().find(|row| row.name == metric.name())
    }

    pub fn throughput(&self) -> Option<&Row> {
        self.row(Metric::Throughput)
    }
}

impl Row {
    fn largest(&self) -> f64 {
        self.values.iter().flatten().map(|value| value.mean).fold(0.0, f64::max)
    }

    pub fn largest_change(&self) -> f64 {
        self.changes.iter().flatten().map(|change| change.mean.abs()).fold(0.0, f64::max)
    }
}

/// A row for each name. A column is a side's figures, and what stands for a name that they lack.
fn rows(columns: &[(Option<&Figures>, Option<&Reading>)]) -> Vec<Row> {
    let names: BTreeSet<&String> =
        columns.iter().flat_map(|one| one.0).flat_map(Figures::keys).collect();
    let row = |name: &String| {
        let values: Vec<Option<Reading>> = (columns.iter())
            .map(|&(figures, unlisted)| figures?.get(name).or(unlisted).cloned())
            .collect();
        let change = |at: usize| Some(values[at].as_ref()?.minus(values[0].as_ref()?));
        let changes = [None].into_iter().chain((1..values.len()).map(change)).collect();
        Row { name: name.clone(), values, changes, notable: false }
    };
    names.into_iter().map(row).collect()
}

fn profile(samples: &[&Sample], measured: bool) -> (&'static str, Vec<Row>) {
    let profiles: Vec<Option<&Profile>> = samples.iter().map(|one| one.profile.as_ref()).collect();
    // Cycles per page tell more, since one function's share moves with every other's cost.
    let per_page = profiles.iter().flatten().all(|one| !one.cycles_per_page.is_empty());
    let unit = if per_page { "cycles_per_page" } else { "percent" };
    if profiles.iter().flatten().count() < 2 {
        return (unit, Vec::new());
    }
    let columns: Vec<_> = (profiles.iter())
        .map(|profile| {
            let figures =
                profile.map(|one| if per_page { &one.cycles_per_page } else { &one.percent });
            // A real host runs functions that the model has no name for, and they are not free.
            (figures, profile.and_then(|one| one.unlisted.as_ref()).filter(|_| !measured))
        })
        .collect();
    let mut rows = rows(&columns);
    let total: f64 = rows.iter().filter_map(|row| Some(row.values[0].as_ref()?.mean)).sum();
    let matters = |change: &Difference| {
        change.exceeds(CHANGE_MIN_PCT)
            && 100.0 * change.mean.abs() >= PROFILE_CHANGE_MIN_PCT * total
    };
    for row in &mut rows {
        row.notable = match measured {
            true => row.largest() >= PROFILE_SHARE_MIN_PCT,
            false => row.changes.iter().flatten().any(matters),
        };
    }
    let weight = if measured { Row::largest } else { Row::largest_change };
    rows.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    (unit, rows)
}

/// Each side's sample at each point that all sweeps have. A side that is no sweep stands at every one.
fn matched<'a>(sides: &'a [Side], warnings: &mut Warnings) -> Result<Vec<Vec<&'a Sample>>> {
    let keys = |side: &Side| -> Vec<String> {
        side.samples.iter().take(1).flat_map(|one| one.at.keys().cloned()).collect()
    };
    let sweeps: Vec<&Side> = sides.iter().filter(|side| !keys(side).is_empty()).collect();
    let leader = sweeps.first().copied().unwrap_or(&sides[0]);
    if let Some(other) = sweeps.iter().find(|other| keys(other) != keys(leader)) {
        let [ours, theirs] = [leader, other].map(|side| keys(side).join(", "));
        return Err(Error::new(format!(
            "{} varies {ours}, and {} varies {theirs}; points are matched by the same keys",
            leader.name, other.name
        )));
    }
    let indexes: Vec<BTreeMap<&Texts, &Sample>> =
        sides.iter().map(|side| side.samples.iter().map(|one| (&one.at, one)).collect()).collect();
    let everywhere = Texts::new();
    let points: Vec<Vec<&Sample>> = (leader.samples.iter())
        .filter_map(|one| {
            let each = indexes.iter().map(|index| index.get(&one.at).or(index.get(&everywhere)));
            each.map(|sample| sample.copied()).collect()
        })
        .collect();
    if points.is_empty() {
        return Err(Error::new("the sweeps have no point in common"));
    }
    for (side, index) in sides.iter().zip(&indexes).filter(|one| one.1.len() > points.len()) {
        let (name, all, spare) = (&side.name, index.len(), index.len() - points.len());
        warnings.add(
            WarningCode::PointsUnmatched,
            format!("{name}: {spare} of its {all} points have no match, and are left out"),
        );
    }
    Ok(points)
}

fn differing(sides: &[Side]) -> Vec<(String, Vec<Option<String>>)> {
    let names: BTreeSet<&String> = sides.iter().flat_map(|side| side.settings.keys()).collect();
    let mut rows: Vec<(String, Vec<Option<String>>)> = (names.into_iter())
        .map(|name| {
            (name.clone(), sides.iter().map(|one| one.settings.get(name).cloned()).collect())
        })
        .collect();
    rows.retain(|(_, values)| values.iter().flatten().collect::<BTreeSet<_>>().len() > 1);
    rows.sort_by_cached_key(|(name, _)| all_keys().take_while(|key| key.name != name).count());
    rows
}

fn warnings(sides: &[Side]) -> Warnings {
    let mut warnings = Warnings::default();
    for side in sides {
        let name = &side.name;
        for (code, text) in side.warnings.entries() {
            let shared = sides.iter().all(|other| other.warnings.iter().any(|one| one == text));
            warnings.add(code, if shared { text.to_owned() } else { format!("{name}: {text}") });
        }
        match side.model_version {
            Some(version) if version != u64::from(MODEL_VERSION) => warnings.add(WarningCode::OtherModel, format!(
                "{name} comes from model version {version}, and this is version {MODEL_VERSION}; \
                 differences may be the model's and not the settings'"
            )),
            None if side.kind != Kind::Measured => {
                warnings.add(WarningCode::OtherModel, format!("{name} does not say which model version it comes from"));
            }
            _ => {}
        }
        let figures = || side.samples.iter().flat_map(|one| one.metrics.values());
        if side.kind != Kind::Measured && figures().all(|figure| figure.stddev.is_none()) {
            warnings.add(
                WarningCode::NoInterval,
                format!("{name} has no spread, so its noise cannot be told from a change"),
            );
        }
    }
    warnings
}
