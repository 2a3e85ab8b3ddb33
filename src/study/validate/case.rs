//! The format of a case: published measurements, and the scenarios that should predict them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{corpus, kernel, live};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::{Key, Scenario, Value, builtin, find_key, suggest};
use crate::study::fit::{MeasuredProfile, ProfileLine, Spec, left_out_values};

const FOLDER: &str = "cases";

/// Scenario keys with their values as typed.
pub type Changes = BTreeMap<String, String>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    pub title: String,
    /// Where the measurements were published.
    pub citation: String,
    /// What was assumed, and how to read the result.
    pub about: String,
    /// What a reader should take from it, which comes before all else.
    #[serde(default)]
    pub conclusion: Option<Conclusion>,
    /// The study of the corpus that holds its measurements, and so fits its host.
    pub study: Option<String>,
    /// The scenario of every point that names none.
    #[serde(default)]
    scenario: String,
    #[serde(default)]
    set: Changes,
    /// Metrics to show for every point, beside its throughput.
    #[serde(default)]
    pub columns: Vec<String>,
    /// A CSV file of profiles, whose `run` column names points.
    profiles: Option<String>,
    /// The point whose CPUs and locks are drawn.
    pub timeline: Option<String>,
    /// Software against hardware GRO, in a table that comes before all others.
    #[serde(default)]
    pub pairs: Vec<Pair>,
    pub map: Option<Map>,
    #[serde(default, rename = "point")]
    pub points: Vec<Point>,
    #[serde(default, rename = "loop")]
    pub loops: Vec<Loop>,
    #[serde(default, rename = "claim")]
    pub claims: Vec<Claim>,
    #[serde(default, rename = "split")]
    pub splits: Vec<Breakdown>,
    #[serde(default, rename = "curve")]
    pub curves: Vec<Curve>,
    /// How the host's values follow from the points that are marked `fitted`.
    pub fit: Option<Spec>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Point {
    pub name: String,
    scenario: Option<String>,
    #[serde(default)]
    set: Changes,
    /// By metric.
    #[serde(default)]
    measured: BTreeMap<String, f64>,
    /// The error in percent that counts as a match, by metric.
    #[serde(default)]
    pub within: BTreeMap<String, f64>,
    /// Whether the host's values were fitted to this measurement, here or in another case.
    #[serde(default)]
    pub fitted: bool,
    /// Further changes while fitting, such as a shorter run for a point that settles at once.
    #[serde(default)]
    pub set_for_fit: Changes,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conclusion {
    pub headline: String,
    pub measured: String,
    pub explanation: String,
    pub certainty: String,
    pub advice: String,
    /// Simulates that advice.
    pub command: Option<String>,
}

impl Conclusion {
    pub fn parts(&self) -> [String; 4] {
        [
            format!("What was measured: {}", self.measured),
            format!("What explains it: {}", self.explanation),
            format!("How sure that is: {}", self.certainty),
            format!("What to change: {}", self.advice),
        ]
    }
}

/// CPUs that return pages to one pool in a tight loop, with the costs of the case's scenario.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loop {
    pub cpus: usize,
    /// Cycles outside the lock between two pages.
    pub work: f64,
    /// Cycles for each page.
    pub measured: f64,
    pub within: f64,
    #[serde(default)]
    pub fitted: bool,
}

/// A finding that the simulation should bear out.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub says: String,
    /// The point that it is about.
    pub of: String,
    /// Metrics, or symbols in cycles a page, to add up. Throughput if there are none.
    #[serde(default)]
    pub sum: Vec<String>,
    /// Makes the figure a percentage of this sum.
    #[serde(default)]
    pub share_of: Vec<String>,
    /// Makes the figure the change in percent from this point.
    pub against: Option<String>,
    pub measured: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// In place of a figure: the point stalls, with these words in the cause.
    pub stalls_with: Option<String>,
    /// In place of a figure: these symbols together take more than any other.
    #[serde(default)]
    pub leads: Vec<String>,
}

/// The throughput that one point loses against another, taken apart.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Breakdown {
    pub title: String,
    pub of: String,
    pub against: String,
    /// Each is switched off in both points, on top of those before it.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub name: String,
    pub set: Changes,
}

/// Some points' throughput as one key changes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curve {
    pub title: String,
    pub key: String,
    /// As `--vary` takes them.
    pub values: String,
    pub points: Vec<String>,
    /// Draws the throughput that is lost against a run with these changes.
    #[serde(default)]
    pub loss_against: Changes,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub says: String,
    /// A pair of the live bench.
    pub live: Option<String>,
    /// Or two of the case's points.
    pub points: Option<[String; 2]>,
}

/// One point's throughput over another's, as two keys change in both.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Map {
    pub title: String,
    pub caption: String,
    pub of: String,
    pub against: String,
    #[serde(default)]
    pub set: Changes,
    /// Each is its words, a key, and values as `--vary` takes them.
    pub axes: [[String; 3]; 2],
}

/// The built-in cases, those of the talk first.
pub fn names() -> Vec<&'static str> {
    const FIRST: [&str; 4] = ["talk", "hw-gro-dragon", "payload-dragon", "read-size"];
    let name =
        |path: &'static str| path.strip_prefix(FOLDER)?.strip_prefix('/')?.strip_suffix(".toml");
    let mut names: Vec<&str> = builtin::files(FOLDER).into_iter().filter_map(name).collect();
    names.retain(|name| !name.contains('/'));
    names.sort_by_key(|name| FIRST.iter().position(|first| first == name).unwrap_or(FIRST.len()));
    names
}

pub fn parse_changes<'a>(
    changes: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Result<Vec<(&'static Key, Value)>> {
    let parse = |(name, text): (&String, &String)| {
        let key = find_key(name)?;
        Ok((key, key.parse(text).map_err(|cause| Error::new(format!("{name}: {cause}")))?))
    };
    changes.into_iter().map(parse).collect()
}

pub fn metric(name: &str) -> Result<Metric> {
    Metric::from_name(name).ok_or_else(|| Error::new(format!("unknown metric `{name}`")))
}

#[derive(Deserialize)]
struct ProfileRecord {
    run: String,
    thread: String,
    symbol: String,
    derived_cycles_per_page: f64,
    reading: Reading,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reading {
    Clear,
    Uncertain,
}

impl Case {
    pub fn load(name: &str) -> Result<Self> {
        if !names().contains(&name) {
            let known = [names(), vec![corpus::NAME, kernel::NAME, live::NAME]].concat();
            let all = known.join(", ");
            let hint = suggest::nearest(name, known).map(|near| format!(" Did you mean `{near}`?"));
            return Err(Error::new(format!(
                "there is no case `{name}`.{} The cases are {all}.",
                hint.unwrap_or_default()
            )));
        }
        let mut case =
            Self { name: name.to_owned(), ..builtin::read_toml(&format!("{FOLDER}/{name}.toml"))? };
        let tuned = corpus::TUNED.split_once('=').filter(|_| case.study.is_some());
        case.set.extend(tuned.map(|(key, value)| (key.to_owned(), value.to_owned())));
        Ok(case)
    }

    pub fn index_of(&self, point: &str) -> Result<usize> {
        let index = self.points.iter().position(|other| other.name == point);
        index.ok_or_else(|| Error::new(format!("case {} has no point `{point}`", self.name)))
    }

    pub fn base(&self) -> Result<Scenario> {
        Scenario::load(&self.scenario)?.with_values(&parse_changes(&self.set)?)
    }

    pub fn scenario_of(&self, point: &Point) -> Result<Scenario> {
        Scenario::load(point.scenario.as_ref().unwrap_or(&self.scenario))?
            .with_values(&parse_changes(self.set.iter().chain(&point.set))?)
    }

    pub fn left_out_file(&self) -> String {
        format!("{FOLDER}/{}-left-out.csv", self.name)
    }

    /// The values that were fitted without `point`; none if the case has no such fits.
    pub fn values_without(&self, point: &Point) -> Result<Vec<(&'static Key, Value)>> {
        match (&self.study, &self.fit) {
            (Some(study), _) => left_out_values(corpus::LEFT_OUT_FILE, study),
            (_, Some(_)) => left_out_values(&self.left_out_file(), &point.name),
            _ => Ok(Vec::new()),
        }
    }

    pub fn profile_of(&self, point: &Point) -> Result<Option<MeasuredProfile>> {
        let Some(file) = &self.profiles else { return Ok(None) };
        let mut records: Vec<ProfileRecord> = builtin::read_csv(&format!("{FOLDER}/{file}"))?;
        records.retain(|record| record.run == point.name);
        let mut lines: Vec<ProfileLine> = Vec::new();
        for record in &records {
            let cycles_per_page = record.derived_cycles_per_page;
            match lines.iter_mut().find(|line| line.symbol == record.symbol) {
                Some(line) => line.cycles_per_page += cycles_per_page,
                None => lines.push(ProfileLine {
                    symbol: record.symbol.clone(),
                    cycles_per_page,
                    uncertain: record.reading == Reading::Uncertain,
                }),
            }
        }
        // An unlisted symbol may be just under the last line in every thread.
        let threads: std::collections::BTreeSet<&str> =
            records.iter().map(|record| record.thread.as_str()).collect();
        let last = records.iter().map(|record| record.derived_cycles_per_page).reduce(f64::min);
        Ok(last.map(|last| MeasuredProfile { lines, floor: last * threads.len() as f64 }))
    }
}

impl Point {
    /// In the order in which the metrics are declared.
    pub fn measurements(&self) -> Result<Vec<(Metric, f64)>> {
        let mut all = self
            .measured
            .iter()
            .map(|(name, &value)| Ok((metric(name)?, value)))
            .collect::<Result<Vec<_>>>()?;
        all.sort_by_key(|(metric, _)| *metric);
        Ok(all)
    }
}
