//! Earlier results that a sweep must not fall behind.

use std::collections::HashMap;
use std::path::Path;

use super::gate::{Gate, Paired, ROUNDING, Tolerance};
use super::point::{Point, Status};
use super::saved::{self, SavedPoint};
use super::source::Source;
use super::verdict::{Miss, Ruling, Verdict};
use super::{Design, Sweep, manifest, replications};
use crate::error::{Error, Result};
use crate::model::{MODEL_VERSION, Metric};
use crate::scenario::Scenario;
use crate::study::expr::Subject;
use crate::study::record::{self, Record};
use crate::warning::{WarningCode, Warnings};

/// Fewer pairs than this too easily lack the replication in which a host collapses.
const PAIRS_MIN: usize = 5;
/// No sweep runs more, so a row that claims more was edited.
const REPLICATIONS_MAX: u64 = 1000;

pub struct Baseline {
    name: String,
    gate: Gate,
    /// With their rows, by the values of the sweep's keys in the sweep's order.
    points: HashMap<Vec<String>, (usize, SavedPoint)>,
    /// What made it, if this release can simulate that again.
    origin: Option<Sweep>,
    /// The keys whose values differ from the baseline's: name, then, now.
    pub changes: Vec<[String; 3]>,
    pub warnings: Warnings,
}

impl Baseline {
    pub fn read(path: &Path, given: Gate, sweep: &Sweep) -> Result<Self> {
        let mut tolerances = vec![Tolerance::DEFAULT];
        for &tolerance in &given.tolerances {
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
        let origin = replications::origin(path, saved.points.len());
        let mut points = HashMap::new();
        for (row, mut point) in saved.points.into_iter().enumerate() {
            let found = std::mem::take(&mut point.values);
            let values: Vec<String> = order.iter().map(|&at| found[at].clone()).collect();
            if points.insert(values, (row, point)).is_some() {
                return Err(Error::new(format!("{name} has two rows for [{}]", found.join(", "))));
            }
        }

        let changes = manifest::changes(&saved.settings, sweep);
        let gate = Gate { tolerances, ..given };
        let mut baseline =
            Self { name, gate, points, origin, changes, warnings: Warnings::default() };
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

    fn find(&self, design: &Design, point: usize) -> Option<&(usize, SavedPoint)> {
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
        self.gate.tolerances.iter().map(|tolerance| tolerance.metric)
    }

    /// One for each tolerance.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.gate.tolerances.iter().map(|Tolerance { metric, percent }| {
            let name = format!("{} at most {percent}% worse than the baseline", metric.name());
            Verdict::new(name, self.gate.is_strict)
        })
    }

    /// One for each tolerance, or none if the baseline lacks the point.
    pub(super) fn rule(
        &self,
        design: &Design,
        point: &Point,
        source: &Source,
    ) -> Result<Vec<Ruling>> {
        let Some((row, saved)) = self.find(design, point.index) else { return Ok(Vec::new()) };
        let tolerances = &self.gate.tolerances;
        // A point that did not run before cannot have become worse.
        if saved.status != Status::Ok {
            return Ok(tolerances.iter().map(|_| Ruling::Passed).collect());
        }
        let mut answers: Vec<Answer> = (tolerances.iter().zip(&saved.estimates))
            .map(|(&tolerance, &before)| Answer::of_means(tolerance, before, point))
            .collect();
        let lacks_noise = saved.replications.min(point.records.len() as u64) < 2;
        let is_open = |one: &Answer| !one.is_same && (lacks_noise || one.is_exceeded.is_none());
        if let (Status::Ok, Some(now)) = (point.status(), &point.scenario)
            && answers.iter().any(is_open)
            && let Some(before) = self.scenario(*row)
        {
            let mut old = Vec::new();
            source.extend(&mut old, &before, saved.replications.min(REPLICATIONS_MAX) as usize)?;
            if self.reproduces(saved, &old) {
                let open = answers.iter_mut().filter(|one| is_open(one)).collect();
                self.pair(open, [(&before, old), (now, point.records.clone())], source)?;
            }
        }
        Ok(answers.into_iter().map(|answer| answer.ruling(point)).collect())
    }

    fn scenario(&self, row: usize) -> Option<Scenario> {
        let origin = self.origin.as_ref()?;
        origin.scenario(origin.points().nth(row)?).ok()
    }

    /// A row that was edited or moved is not what its scenario gives.
    fn reproduces(&self, saved: &SavedPoint, records: &[Record]) -> bool {
        let means = record::summarize(records).0;
        (self.metrics().zip(&saved.estimates))
            .all(|(metric, (mean, _))| agree(*mean, means[metric]))
    }

    /// Adds pairs of replications until every answer is known, or there are as many as allowed.
    fn pair(
        &self,
        mut open: Vec<&mut Answer>,
        [(before, mut old), (now, mut new)]: [(&Scenario, Vec<Record>); 2],
        source: &Source,
    ) -> Result<()> {
        let mut pairs = PAIRS_MIN.min(self.gate.pairs_max).max(old.len()).max(new.len());
        loop {
            source.extend(&mut old, before, pairs)?;
            source.extend(&mut new, now, pairs)?;
            for answer in &mut open {
                let paired @ Paired { before, rise, ci99, .. } =
                    Paired::new(answer.tolerance.metric, &old, &new);
                answer.is_exceeded = answer.tolerance.is_exceeded(before, rise, ci99);
                answer.paired = Some(paired);
            }
            open.retain(|answer| answer.is_exceeded.is_none());
            if open.is_empty() || pairs >= self.gate.pairs_max {
                return Ok(());
            }
            pairs = (pairs + pairs.div_ceil(2)).min(self.gate.pairs_max);
        }
    }
}

fn agree(saved: f64, found: f64) -> bool {
    (saved - found).abs() <= ROUNDING * saved.abs()
}

/// What is known so far of one tolerance at one point.
struct Answer {
    tolerance: Tolerance,
    before: (f64, f64),
    /// Whether the replications gave what they gave before.
    is_same: bool,
    is_exceeded: Option<bool>,
    paired: Option<Paired>,
}

impl Answer {
    fn of_means(tolerance: Tolerance, before: (f64, f64), point: &Point) -> Self {
        let now = point.estimate(tolerance.metric);
        let is_same = agree(before.0, now.0) && agree(before.1, now.1);
        let is_exceeded = match point.status() {
            Status::Ok if is_same => Some(false),
            Status::Ok => tolerance.is_exceeded(before.0, now.0 - before.0, before.1.hypot(now.1)),
            _ => Some(true),
        };
        Self { tolerance, before, is_same, is_exceeded, paired: None }
    }

    fn ruling(self, point: &Point) -> Ruling {
        let Self { tolerance, before, paired, .. } = self;
        let rise = paired.map_or(point.means[tolerance.metric] - before.0, |paired| paired.rise);
        let loss = tolerance.loss(rise) / before.0.abs().max(ROUNDING);
        let mut miss = Miss::new(point, &[tolerance.metric], loss);
        (miss.before, miss.paired) = (Some(before), paired);
        match self.is_exceeded {
            Some(false) => Ruling::Passed,
            Some(true) => Ruling::Missed(miss),
            None => Ruling::Undecided(miss),
        }
    }
}
