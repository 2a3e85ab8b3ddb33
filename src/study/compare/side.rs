//! One of the things that are compared, whatever it came from.

use std::collections::BTreeMap;

use super::Reading;
use crate::import::Evidence;
use crate::import::facts::EventUnit;
use crate::model::{MODEL_VERSION, Metric, ProfileRow};
use crate::study::prediction::Prediction;
use crate::study::sweep::replications::Series;
use crate::study::sweep::saved::Saved;
use crate::study::uncertainty::{Cases, Detail, Range};
use crate::warning::{WarningCode, Warnings};

/// How many of a measured profile's most costly functions are kept.
const SYMBOLS_MAX: usize = 200;

/// Figures by name, so that those of other releases fit too.
pub type Figures = BTreeMap<String, Reading>;
/// Keys and their values as text.
pub type Texts = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scenario,
    Run,
    Sweep,
    Measured,
}

pub struct Side {
    pub name: String,
    pub kind: Kind,
    pub model_version: Option<u64>,
    /// Those that are known, without a sweep's varied keys.
    pub settings: Texts,
    /// One, unless it is a sweep.
    pub samples: Vec<Sample>,
    /// If it was simulated just now.
    pub prediction: Option<Box<Prediction>>,
    /// The runs behind its range, if it has one.
    pub cases: Option<Cases>,
    pub warnings: Warnings,
}

/// The result for one configuration.
#[derive(Default)]
pub struct Sample {
    /// The values of a sweep's varied keys.
    pub at: Texts,
    pub bottleneck: Option<String>,
    pub metrics: Figures,
    pub profile: Option<Profile>,
}

/// Each function's cost, summed over contexts.
#[derive(Default)]
pub struct Profile {
    pub percent: Figures,
    /// Empty where it is not known: in a measurement, and when nothing was read.
    pub cycles_per_page: Figures,
    /// What a function that is not listed costs. A measured profile does not say.
    pub unlisted: Option<Reading>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["scenario", "run", "sweep", "measured"][self as usize]
    }
}

impl Profile {
    /// From each replication's rows of symbol, percent and cycles per page.
    pub(super) fn simulated(replications: &[Vec<(&str, f64, f64)>], seed: Option<u64>) -> Self {
        let zeros = vec![0.0; replications.len()];
        let mut sums: BTreeMap<&str, [Vec<f64>; 2]> = BTreeMap::new();
        for (at, rows) in replications.iter().enumerate() {
            for &(symbol, percent, cycles) in rows {
                let sum = sums.entry(symbol).or_insert_with(|| [zeros.clone(), zeros.clone()]);
                sum[0][at] += percent;
                sum[1][at] += cycles;
            }
        }
        let [percent, mut cycles_per_page] = [0, 1].map(|unit| -> Figures {
            let estimate = |sum: &[Vec<f64>; 2]| Reading::of_replications(sum[unit].clone(), seed);
            sums.iter().map(|(symbol, sum)| ((*symbol).to_owned(), estimate(sum))).collect()
        });
        if cycles_per_page.values().all(|cycles| cycles.mean == 0.0) {
            cycles_per_page.clear();
        }
        Self { percent, cycles_per_page, unlisted: Some(Reading::of_replications(zeros, seed)) }
    }
}

impl Side {
    pub(super) fn new(name: &str, kind: Kind, settings: Texts, samples: Vec<Sample>) -> Self {
        let (name, warnings) = (name.to_owned(), Warnings::default());
        Self {
            name,
            kind,
            model_version: None,
            settings,
            samples,
            prediction: None,
            cases: None,
            warnings,
        }
    }

    pub fn predicted(name: &str, prediction: Prediction) -> Self {
        fn row(row: &ProfileRow) -> (&str, f64, f64) {
            (&row.symbol, row.percent, row.cycles_per_page)
        }
        let (scenario, outcomes) = (&prediction.scenario(), &prediction.outcomes);
        let seed = Some(scenario.settings().run.seed);
        let metrics = (Metric::ALL.iter().filter(|one| prediction.mean(**one).is_finite()))
            .map(|&one| (one.name().to_owned(), Reading::of(&prediction, one)));
        let profiles: Vec<Vec<_>> =
            outcomes.iter().map(|one| one.profile.iter().map(row).collect()).collect();
        let sample = Sample {
            at: Texts::new(),
            bottleneck: Some(prediction.bottleneck().name().to_owned()),
            metrics: metrics.collect(),
            profile: Some(Profile::simulated(&profiles, seed)),
        };
        let settings = scenario.entries().map(|(key, one)| (key.name.to_owned(), one.to_string()));
        let side = Self::new(name, Kind::Scenario, settings.collect(), vec![sample]);
        Self {
            model_version: Some(MODEL_VERSION.into()),
            warnings: prediction.warnings.clone(),
            prediction: Some(Box::new(prediction)),
            ..side
        }
    }

    /// Gives a range to each side that was simulated just now.
    pub fn add_ranges(sides: &mut [Self]) {
        let run = |side: &mut Self, detail| {
            side.cases =
                side.prediction.as_ref().map(|one| Cases::run(&one.estimate, detail, |_| false));
        };
        let is_fine = |side: &Self| side.cases.as_ref().map(|cases| cases.has_families);
        sides.iter_mut().for_each(|side| run(side, Detail::Affordable));
        // A change has a range only if both sides turn the same unknowns.
        if sides.iter().any(|side| is_fine(side) == Some(false)) {
            let fine = sides.iter_mut().filter(|side| is_fine(side) == Some(true));
            fine.for_each(|side| run(side, Detail::Coarse));
        }
        for Self { prediction, cases, warnings, .. } in sides {
            if let (Some(prediction), Some(cases)) = (prediction, cases) {
                let range = Range::spanning(&prediction.estimate, cases);
                warnings.extend(range.warnings().entries());
                prediction.range = Some(range);
            }
        }
    }

    pub fn range(&self) -> Option<&Range> {
        self.prediction.as_ref()?.range.as_ref()
    }

    /// `series` has one for each point, or is empty if the single replications are not known.
    pub(super) fn swept(name: &str, mut saved: Saved, series: &[Series]) -> Self {
        saved.settings.retain(|key, _| !saved.keys.contains(key));
        let samples = saved.points.into_iter().enumerate().map(|(row, point)| {
            let estimate = |at: usize| {
                let &(mean, ci95) = point.estimates.get(at)?;
                let summed = Reading::of_interval(sane(mean)?, sane(ci95)?, point.replications);
                let each = series.get(row).and_then(|one| Some((one.values.get(at)?, one.seed)));
                Some(each.map_or(summed, |(values, seed)| {
                    Reading::of_replications(values.clone(), Some(seed))
                }))
            };
            let metrics = (saved.metrics.iter().enumerate())
                .filter_map(|(at, metric)| Some((metric.name().to_owned(), estimate(at)?)));
            let bottleneck = point.bottleneck.map_or(point.status.name(), |one| one.name());
            Sample {
                bottleneck: Some(bottleneck.to_owned()),
                metrics: metrics.collect(),
                at: saved.keys.iter().cloned().zip(point.values).collect(),
                profile: None,
            }
        });
        let side = Self::new(name, Kind::Sweep, saved.settings, samples.collect());
        Self { model_version: saved.model_version.map(u64::from), ..side }
    }

    pub(super) fn measured(name: &str, evidence: Evidence) -> Self {
        let mut warnings = evidence.warnings;
        let mut profiles =
            evidence.facts.profiles.iter().filter(|one| one.unit != Some(EventUnit::Other));
        let profile = profiles.next().map(|profile| {
            let mut sums: BTreeMap<&str, f64> = BTreeMap::new();
            for row in &profile.rows {
                *sums.entry(&row.function).or_default() += row.self_pct;
            }
            let mut sums: Vec<_> = sums.into_iter().filter(|sum| sane(sum.1).is_some()).collect();
            sums.sort_by(|a, b| b.1.total_cmp(&a.1));
            let costliest = sums.into_iter().take(SYMBOLS_MAX);
            let percent = costliest.map(|(symbol, sum)| (symbol.to_owned(), Reading::single(sum)));
            Profile { percent: percent.collect(), ..Profile::default() }
        });
        if profiles.next().is_some() {
            warnings.add(
                WarningCode::InputUnused,
                "it holds several profiles, and only the first is compared",
            );
        }
        let metrics = evidence.measured.iter().filter_map(|(metric, one)| {
            Some((metric.name().to_owned(), Reading::single(sane(one.value)?)))
        });
        let sample = Sample { metrics: metrics.collect(), profile, ..Sample::default() };
        if sample.metrics.is_empty() && sample.profile.is_none() {
            warnings.add(
                WarningCode::NothingToCompare,
                "it holds no throughput, rate of counters or profile",
            );
        }
        let settings =
            evidence.settings.iter().map(|one| (one.key.name.to_owned(), one.value.to_string()));
        Self { warnings, ..Self::new(name, Kind::Measured, settings.collect(), vec![sample]) }
    }
}

/// A number from a file, unless it is so large that its square would overflow.
pub(super) fn sane(number: f64) -> Option<f64> {
    (number.abs() < 1e100).then_some(number)
}
