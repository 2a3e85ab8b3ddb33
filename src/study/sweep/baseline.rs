//! Earlier results that a sweep must not fall behind.

use std::collections::HashMap;
use std::path::Path;

use super::point::Point;
use super::saved::{self, SavedPoint};
use super::{Design, Sweep, heritage, manifest, replications};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::study::expr::Subject;
use crate::study::judge::{Allowance, Judge, Ruling, Stored, Tolerance};
use crate::study::lab::Estimate;
use crate::study::record::{Status, Trouble};
use crate::warning::{WarningCode, Warnings};

/// No sweep runs more, so a row that claims more was edited.
const REPLICATIONS_MAX: u64 = 1000;
const ABSENT: &str = "the baseline lacks this point; make the baseline again with it";

pub struct Baseline {
    name: String,
    pub(super) tolerances: Vec<Tolerance>,
    /// With their rows, by the values of the sweep's keys in the sweep's order.
    points: HashMap<Vec<String>, (usize, SavedPoint)>,
    origin: Origin,
    /// The keys whose values differ from the baseline's: name, then, now.
    pub changes: Vec<[String; 3]>,
    pub warnings: Warnings,
}

enum Origin {
    /// Only its figures are known.
    Unknown,
    /// The sweep that made it, whose points are its rows.
    SameModel(Sweep),
    /// Its hosts, numbered as the present sweep's points. Its figures do not count.
    OtherModel(Sweep),
}

impl Baseline {
    pub fn read(path: &Path, given: &[Allowance], sweep: &Sweep) -> Result<Self> {
        let mut tolerances = Tolerance::all(sweep.traffic(), given);
        // Release 0.1 stored CPU for each byte only in cycles.
        let wanted = tolerances.iter().map(|one| one.metric).chain([Metric::CyclesPerPage]);
        let saved = saved::read(path, &Vec::from_iter(wanted))?;
        let (name, mut warnings) =
            (format!("the baseline {}", path.display()), Warnings::default());

        let keys: Vec<&str> = sweep.design.keys().map(|key| key.name).collect();
        let order: Option<Vec<usize>> =
            keys.iter().map(|key| saved.keys.iter().position(|other| other == key)).collect();
        let Some(order) = order.filter(|order| order.len() == saved.keys.len()) else {
            return Err(Error::new(format!(
                "{name} varies [{}] and this sweep [{}]; they must vary the same keys",
                saved.keys.join(", "),
                keys.join(", ")
            )));
        };

        let mut changes = manifest::changes(&saved.settings, sweep);
        let stored =
            saved.model_version.and_then(|_| replications::origin(path, saved.points.len()));
        let origin = match (saved.model_version.filter(|one| *one != sweep.model_version), stored) {
            (None, stored) => stored.map_or(Origin::Unknown, Origin::SameModel),
            (Some(version), Some(stored)) if sweep.can_simulate() => {
                let before = heritage::upgraded(&stored, &saved.settings, sweep)?;
                changes = manifest::changes(&manifest::settings(&before), sweep);
                let text = format!(
                    "{name} is of model version {version}, so its scenario was run again, with the \
                     built-in values of this release"
                );
                warnings.add(WarningCode::OtherModel, text);
                Origin::OtherModel(before)
            }
            (Some(version), _) => {
                return Err(Error::new(format!(
                    "{name} is of model version {version}, and cannot be run again under version {}; \
                     make it again",
                    sweep.model_version
                )));
            }
        };
        if !matches!(origin, Origin::OtherModel(_)) {
            tolerances = with_columns(tolerances, given, &saved.metrics)
                .map_err(|metric| Error::new(format!("{name} has no column {}", metric.name())))?;
        }

        let column =
            |one: &Tolerance| saved.metrics.iter().position(|metric| *metric == one.metric);
        let columns = Vec::from_iter(tolerances.iter().filter_map(column));
        let mut points = HashMap::new();
        for (row, mut point) in saved.points.into_iter().enumerate() {
            let found = std::mem::take(&mut point.values);
            let values: Vec<String> = order.iter().map(|&at| found[at].clone()).collect();
            point.estimates =
                columns.iter().filter_map(|&at| point.estimates.get(at).copied()).collect();
            if points.insert(values, (row, point)).is_some() {
                return Err(Error::new(format!("{name} has two rows for [{}]", found.join(", "))));
            }
        }
        let mut baseline = Self { name, tolerances, points, origin, changes, warnings };
        baseline
            .warnings
            .extend(baseline.gap(&sweep.design).map(|text| (WarningCode::PointsUnmatched, text)));
        Ok(baseline)
    }

    fn gap(&self, design: &Design) -> Option<String> {
        let mut absent = (0..design.len()).filter(|&point| self.find(design, point).is_none());
        let first = design.label(absent.next()?);
        let (name, count) = (&self.name, absent.count() + 1);
        Some(format!("{name} lacks {count} of the {} points, such as {first}", design.len()))
    }

    fn find(&self, design: &Design, point: usize) -> Option<&(usize, SavedPoint)> {
        self.points
            .get(&design.values(point).map(|(_, value)| value.to_string()).collect::<Vec<_>>())
    }

    pub(super) fn validate(&self, design: &Design) -> Result<()> {
        if self.tolerances.is_empty() {
            return Err(Error::new(format!(
                "--tolerance leaves no metric to hold to {}",
                self.name
            )));
        }
        if (0..design.len()).any(|point| self.find(design, point).is_some()) {
            return Ok(());
        }
        Err(Error::new(format!("{} has none of this sweep's points", self.name)))
    }

    /// What each tolerance asks.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        self.tolerances.iter().map(|Tolerance { metric, percent }| {
            format!("{} at most {percent}% worse than the baseline", metric.name())
        })
    }

    /// One for each tolerance. `now` has the point's replications, or else why it has none that count.
    pub(super) fn rule(
        &self,
        design: &Design,
        point: &Point,
        now: Result<(Judge, &Estimate), Option<&Trouble>>,
    ) -> Vec<Ruling> {
        let tolerances = &self.tolerances;
        let Some((row, saved)) = self.find(design, point.index) else {
            return vec![Ruling::open(ABSENT); tolerances.len()];
        };
        let replications = saved.replications.clamp(1, REPLICATIONS_MAX) as usize;
        let stored = Stored { status: saved.status, replications, estimates: &saved.estimates };
        let (judge, now) = match now {
            Ok(now) => now,
            Err(trouble) => {
                let figures =
                    Vec::from_iter(tolerances.iter().map(|one| point.estimate(one.metric)));
                let now = Stored {
                    status: point.status,
                    replications: point.replications(),
                    estimates: &figures,
                };
                return stored.rule(tolerances, &now, trouble);
            }
        };
        let before = match &self.origin {
            Origin::Unknown => None,
            Origin::SameModel(origin) => {
                origin.points().nth(*row).and_then(|at| origin.scenario(at).ok())
            }
            Origin::OtherModel(hosts) => hosts.scenario(point.index).ok(),
        };
        let counts =
            !matches!(self.origin, Origin::OtherModel(_)) || saved.status == Status::Invalid;
        judge.no_worse(tolerances, (before.as_ref(), counts.then_some(&stored)), now)
    }
}

/// The tolerances that a file with these columns can serve. The error is a metric that it must have.
fn with_columns(
    all: Vec<Tolerance>,
    given: &[Allowance],
    columns: &[Metric],
) -> Result<Vec<Tolerance>, Metric> {
    let mut kept: Vec<Tolerance> = Vec::new();
    for one @ Tolerance { metric, .. } in all {
        let is_named =
            given.iter().any(|it| matches!(it, Allowance::Of(named, _) if *named == metric));
        let stand_in = match metric {
            _ if columns.contains(&metric) => Some(metric),
            _ if is_named => return Err(metric),
            Metric::CpuPerGbps | Metric::CpuPerRequest
                if columns.contains(&Metric::CyclesPerPage) =>
            {
                Some(Metric::CyclesPerPage)
            }
            // Throughput shows what these would.
            Metric::Requests | Metric::Delivered => None,
            _ => return Err(metric),
        };
        let is_new = |metric: &Metric| kept.iter().all(|other| other.metric != *metric);
        kept.extend(stand_in.filter(is_new).map(|metric| Tolerance { metric, ..one }));
    }
    Ok(kept)
}
