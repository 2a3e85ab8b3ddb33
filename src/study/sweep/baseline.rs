//! Earlier results that a sweep must not fall behind.

use std::collections::HashMap;
use std::path::Path;
use std::str::FromStr;

use super::point::{Point, Status};
use super::saved::{self, SavedPoint};
use super::verdict::{Miss, Verdict};
use super::{Design, Sweep, manifest};
use crate::error::{Error, Result};
use crate::model::{MODEL_VERSION, Metric};
use crate::study::expr::{self, Subject};
use crate::warning::{WarningCode, Warnings};

/// A spreadsheet keeps 15 digits, and what it rounds away is no regression.
const ROUNDING: f64 = 1e-9;

/// How much worse than the baseline a metric may be, beyond the noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub metric: Metric,
    pub percent: f64,
}

impl Tolerance {
    /// It applies unless another tolerance names throughput.
    const DEFAULT: Self = Self { metric: Metric::Throughput, percent: 2.0 };

    /// How much worse `now` is, as a share of `before`, if that is more than can be excused.
    pub(super) fn regression(self, before: (f64, f64), now: (f64, f64)) -> Option<f64> {
        let more_is_better = matches!(
            self.metric,
            Metric::Throughput
                | Metric::WirePackets
                | Metric::RoiCpu
                | Metric::RoiPower
                | Metric::Aggregate
                | Metric::SkbSegments
                | Metric::ReadFrags
                | Metric::PagesIdle
                | Metric::LinkBusy
        );
        let loss = if more_is_better { before.0 - now.0 } else { now.0 - before.0 };
        let noise = (before.1 * before.1 + now.1 * now.1).sqrt();
        let excused = before.0.abs() * (self.percent / 100.0 + ROUNDING) + noise;
        (loss > excused).then(|| loss / before.0.abs().max(ROUNDING))
    }
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (metric, percent) = match text.split_once('=') {
            Some((name, percent)) => (expr::find_metric(name)?, percent),
            None => (Metric::Throughput, text),
        };
        Ok(Self { metric, percent: expr::percentage(percent)? })
    }
}

pub struct Baseline {
    name: String,
    tolerances: Vec<Tolerance>,
    /// By the values of the sweep's keys, in the sweep's order.
    points: HashMap<Vec<String>, SavedPoint>,
    /// The keys whose values differ from the baseline's: name, then, now.
    pub changes: Vec<[String; 3]>,
    pub warnings: Warnings,
}

impl Baseline {
    pub fn read(path: &Path, given: &[Tolerance], sweep: &Sweep) -> Result<Self> {
        let mut tolerances = vec![Tolerance::DEFAULT];
        for &tolerance in given {
            match tolerances.iter_mut().find(|earlier| earlier.metric == tolerance.metric) {
                Some(earlier) => *earlier = tolerance,
                None => tolerances.push(tolerance),
            }
        }
        let wanted: Vec<Metric> = tolerances.iter().map(|tolerance| tolerance.metric).collect();
        let saved = saved::read(path, &wanted)?;
        let name = format!("the baseline {}", path.display());
        if let Some(metric) = wanted.iter().find(|metric| !saved.metrics.contains(metric)) {
            return Err(Error::new(format!("{name} has no column {}", metric.name())));
        }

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
        let mut points = HashMap::new();
        for mut point in saved.points {
            let found = std::mem::take(&mut point.values);
            let values: Vec<String> = order.iter().map(|&at| found[at].clone()).collect();
            if points.insert(values, point).is_some() {
                return Err(Error::new(format!("{name} has two rows for [{}]", found.join(", "))));
            }
        }

        let changes = manifest::changes(&saved.settings, sweep);
        let mut baseline =
            Self { name, tolerances, points, changes, warnings: Warnings::default() };
        baseline.warnings = baseline.doubts(saved.model_version, &sweep.design);
        Ok(baseline)
    }

    fn doubts(&self, model_version: Option<u32>, design: &Design) -> Warnings {
        let (name, mut doubts) = (&self.name, Warnings::default());
        if let Some(version) = model_version.filter(|version| *version != MODEL_VERSION) {
            doubts.add(
                WarningCode::OtherModel,
                format!(
                    "{name} is of model version {version}, and this is version {MODEL_VERSION}; \
                 a difference may come from the model, so make the baseline again"
                ),
            );
        }
        let mut absent = (0..design.len()).filter(|&point| self.find(design, point).is_none());
        if let Some(first) = absent.next() {
            doubts.add(
                WarningCode::PointsUnmatched,
                format!(
                    "{name} lacks {} of the {} points, such as {}; they are not compared",
                    absent.count() + 1,
                    design.len(),
                    design.label(first)
                ),
            );
        }
        doubts
    }

    fn find(&self, design: &Design, point: usize) -> Option<&SavedPoint> {
        self.points
            .get(&design.values(point).map(|(_, value)| value.to_string()).collect::<Vec<_>>())
    }

    pub(super) fn validate(&self, design: &Design) -> Result<()> {
        if (0..design.len()).any(|point| self.find(design, point).is_some()) {
            return Ok(());
        }
        Err(Error::new(format!("{} has none of this sweep's points", self.name)))
    }

    pub(super) fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.tolerances.iter().map(|tolerance| tolerance.metric)
    }

    /// One for each tolerance.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.tolerances.iter().map(|Tolerance { metric, percent }| {
            Verdict::new(format!("{} at most {percent}% worse than the baseline", metric.name()))
        })
    }

    pub(super) fn judge(&self, design: &Design, point: &Point, verdicts: &mut [Verdict]) {
        let Some(saved) = self.find(design, point.index) else { return };
        for (at, (tolerance, verdict)) in self.tolerances.iter().zip(verdicts).enumerate() {
            // A point that did not run before cannot have become worse.
            let before = saved.estimates.get(at).filter(|_| saved.status == Status::Ok);
            verdict.count(before.and_then(|&before| {
                let loss = match point.status() {
                    Status::Ok => tolerance.regression(before, point.estimate(tolerance.metric))?,
                    _ => 1.0,
                };
                let mut miss = Miss::new(point, &[tolerance.metric], loss);
                miss.before = Some(before);
                Some(miss)
            }));
        }
    }
}
