//! `sweep.json`, which says what sweep the `results.csv` beside it came from.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::MANIFEST;
use super::heritage::Heritage;
use super::{Check, FORMAT_VERSION, Precision, Sample, Shard, Sweep};
use crate::error::{Error, Result};
use crate::files::{self, Out};
use crate::scenario::keys;
use crate::scenario::{AxisSpec, CheckSpec, HOST, Scenario, find_key};
use crate::units::Bytes;

const SIZE_MAX: Bytes = Bytes::mib(64);

/// Every key's value as text, so that keys which a release does not know still read.
pub type Settings = BTreeMap<String, String>;

pub fn settings(sweep: &Sweep) -> Settings {
    of_members(sweep, |host| {
        host.entries().map(|(key, value)| (key.name.to_owned(), value.to_string())).collect()
    })
}

fn of_members(sweep: &Sweep, of: fn(&Scenario) -> Settings) -> Settings {
    let own = |member: &Sweep| {
        let prefix = sweep.prefix(member);
        of(&member.base).into_iter().map(move |(name, value)| (format!("{prefix}{name}"), value))
    };
    sweep.members().iter().flat_map(own).collect()
}

pub fn unknowns(scenario: &Scenario) -> Settings {
    let each = scenario.unknowns().into_iter();
    each.map(|one| (one.subject.name().to_owned(), one.span.to_string())).collect()
}

/// The keys outside the axes that a sweep sets otherwise than `stored`: name, then, now.
pub fn changes(stored: &Settings, sweep: &Sweep) -> Vec<[String; 3]> {
    let mut shared = 0;
    let mut changes = Vec::new();
    for member in sweep.members() {
        for (key, now) in member.base.entries() {
            let name = sweep.prefix(member) + key.name;
            let Some(then) = stored.get(&name) else { continue };
            shared += 1;
            let is_varied = sweep.design.keys().any(|varied| varied.name == key.name);
            let same = *then == now.to_string() || key.parse(then).as_ref() == Ok(now);
            if !same && !is_varied && key != keys::run::replications {
                changes.push([name, then.clone(), now.to_string()]);
            }
        }
    }
    if let Some(name) = stored.keys().next().filter(|_| shared == 0) {
        let then = name.rsplit_once(": ").map_or("a single one", |(host, _)| host);
        changes.push([HOST.name.to_owned(), then.to_owned(), sweep.name.clone()]);
    }
    changes
}

/// Reads JSON whose `version` is looked at first, since a later format may have any shape.
pub fn parse_versioned<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let damaged = |cause| Error::new(format!("{} is damaged: {cause}", path.display()));
    match serde_json::from_str(text).map_err(damaged)? {
        Versioned { version: FORMAT_VERSION } => serde_json::from_str(text).map_err(damaged),
        Versioned { version } => Err(Error::new(format!(
            "{} is of format version {version}, and this rxsim reads version {FORMAT_VERSION}; \
             upgrade rxsim",
            path.display()
        ))),
    }
}

pub fn write(out: &Out, manifest: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(manifest);
    let text = text.map_err(|cause| Error::io("write", &out.path.join(MANIFEST), &cause.into()))?;
    out.write(&[(MANIFEST.to_owned(), (text + "\n").into())])
}

/// A shard's manifest with all its fields as they are, but for the whole sweep of `points`.
pub fn made_whole(path: &Path, points: usize) -> Result<serde_json::Value> {
    let mut manifest: serde_json::Value =
        parse_versioned(&files::read_text(path, SIZE_MAX)?, path)?;
    (manifest["shard"], manifest["points"]) = (serde_json::json!(Shard::WHOLE), points.into());
    Ok(manifest)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    pub model_version: u32,
    pub name: String,
    description: String,
    #[serde(default)]
    arguments: Vec<String>,
    pub shard: Shard,
    /// The rows of `results.csv`, by which a file that was cut short is known.
    pub points: usize,
    pub axes: Vec<StoredAxis>,
    sample: Option<Sample>,
    precision: Option<Precision>,
    checks: Vec<StoredCheck>,
    pub settings: Settings,
    /// `None` if the points have no ranges.
    uncertain: Option<Settings>,
    /// The base as a scenario file.
    scenario: String,
    /// The same with each driver that is varied.
    drivers: BTreeMap<String, String>,
    /// For the base, under no name, and for each of those: the keys that follow others, with their
    /// values where nothing derives one.
    #[serde(default)]
    followers: BTreeMap<String, Settings>,
    /// `None` in release 0.1.
    pub heritage: Option<Heritage>,
    /// The sweep of each host of a fleet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hosts: Vec<Manifest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredAxis {
    pub keys: String,
    values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredCheck {
    expect: String,
    #[serde(rename = "where")]
    filter: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hosts: Vec<String>,
}

impl Manifest {
    pub fn new(sweep: &Sweep) -> Self {
        let axes = sweep.design.axes.iter().map(|axis| StoredAxis {
            keys: axis.keys.iter().map(|key| key.name).collect::<Vec<_>>().join(","),
            values: axis.spec.values.clone(),
        });
        let checks = sweep.checks.iter().map(|check| StoredCheck {
            expect: check.expect.to_string(),
            filter: check.filter.as_ref().map(ToString::to_string),
            hosts: check.hosts.clone(),
        });
        let drivers = sweep.drivers.iter().map(|(name, base)| (name.to_string(), base.to_toml()));
        let bases = sweep.drivers.iter().map(|(name, base)| (name.to_string(), base));
        let bases = bases.chain([(String::new(), &sweep.base)]);
        let followers = |base: &Scenario| {
            base.followers()
                .iter()
                .map(|(key, one)| (key.name.to_owned(), one.to_string()))
                .collect()
        };
        Self {
            version: FORMAT_VERSION,
            model_version: sweep.model_version,
            name: sweep.name.clone(),
            description: sweep.description.clone(),
            arguments: sweep.arguments.clone(),
            shard: sweep.shard,
            points: sweep.points().len(),
            axes: axes.collect(),
            sample: sweep.design.sample,
            precision: sweep.precision,
            checks: checks.collect(),
            settings: settings(sweep),
            uncertain: sweep.has_ranges.then(|| of_members(sweep, unknowns)),
            scenario: sweep.base.to_toml(),
            drivers: drivers.collect(),
            followers: bases.map(|(name, base)| (name, followers(base))).collect(),
            heritage: sweep.heritage.clone(),
            hosts: sweep.hosts.iter().map(Self::new).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        parse_versioned(&files::read_text(path, SIZE_MAX)?, path)
    }

    /// The first thing that keeps two parts from being of one sweep.
    pub fn difference(&self, other: &Self) -> Option<&str> {
        let key = self.settings.iter().find(|(key, value)| other.settings.get(*key) != Some(value));
        let others = [
            ("the model version", self.model_version == other.model_version),
            ("the axes", self.axes == other.axes),
            ("--sample", self.sample == other.sample),
            ("--precision", self.precision == other.precision),
            ("the checks", self.checks == other.checks),
            ("the number of shards", self.shard.count == other.shard.count),
        ];
        let first = others.into_iter().find(|(_, same)| !same).map(|(what, _)| what);
        let ranges = (self.uncertain != other.uncertain).then_some("--uncertain or --no-range");
        first.or(key.map(|(key, _)| key.as_str())).or(ranges)
    }

    /// The whole sweep of which this is a part. `path` is for messages.
    pub fn sweep(&self, path: &Path) -> Result<Sweep> {
        let place = path.display().to_string();
        let fail = |cause| Error::new(format!("{place} is damaged: {cause}"));
        let load = |name: &str, text| {
            let follower = |(key, value): (&String, &String)| {
                let key = find_key(key).ok()?;
                Some((key, key.parse(value).ok()?))
            };
            let followers = self.followers.get(name).into_iter().flatten().filter_map(follower);
            let scenario =
                Scenario::from_toml(text).and_then(|it| it.with_followers(followers.collect()));
            scenario.map_err(|cause| fail(cause.to_string()))
        };
        let axes: Vec<AxisSpec> = (self.axes.iter().cloned())
            .map(|StoredAxis { keys, values }| AxisSpec { keys, values, place: place.clone() })
            .collect();
        let checks = self.checks.iter().cloned().map(|StoredCheck { expect, filter, hosts }| {
            Ok(Check::new(&CheckSpec { expect, filter, place: place.clone() })?.only_for(hosts))
        });
        // Read as a user's would be, which checks its size.
        let sample =
            self.sample.map(|sample| sample.to_string().parse()).transpose().map_err(fail)?;
        let driver = keys::nic::driver;
        let drivers = (self.drivers.iter())
            .map(|(name, text)| Ok((driver.parse(name).map_err(fail)?, load(name, text)?)))
            .collect::<Result<_>>()?;
        let bare = match &self.hosts[..] {
            [] => Sweep::new(load("", &self.scenario)?, &axes, sample, &[])?,
            hosts => Sweep::fleet(hosts.iter().map(|one| one.sweep(path)).collect::<Result<_>>()?)?,
        };
        Ok(Sweep {
            checks: checks.collect::<Result<_>>()?,
            name: self.name.clone(),
            description: self.description.clone(),
            arguments: self.arguments.clone(),
            precision: self.precision,
            has_ranges: self.uncertain.is_some(),
            drivers,
            model_version: self.model_version,
            heritage: self.heritage.clone(),
            ..bare
        })
    }
}
