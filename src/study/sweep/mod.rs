//! Many points of one scenario: simulated, stored, checked, and split over machines.
//!
//! A sweep's folder holds a journal with a line for each finished replication. Everything else is
//! made from the journal in the order of the points, so it does not matter which thread, process
//! or machine simulated what.

pub mod axes;
mod baseline;
mod check;
mod design;
mod fleet;
mod folder;
mod forecast;
mod heritage;
mod journal;
mod manifest;
mod merge;
mod point;
pub mod replications;
mod results;
mod reversal;
mod row;
mod run;
pub mod saved;
mod source;
mod stored;
mod summary;
mod tally;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use check::Check;
pub use design::{Axis, Design, Sample, Shard};
pub use folder::{Folder, JOURNAL, RESULTS};
pub use forecast::{Forecast, forecast};
pub use merge::Parts;
pub use point::Precision;
#[cfg(feature = "python")]
pub use results::{Cell, cells, header};
pub use row::Row;
pub use run::{Gates, run};
pub use summary::Summary;
pub use tally::{Miss, Tally};

pub use super::record::Status;

use crate::error::{Error, Result};
use crate::model::MODEL_VERSION;
use crate::scenario::{AxisSpec, CheckSpec, HOST, Key, Scenario, Value, keys};
use heritage::Heritage;

/// The version of what a sweep's folder holds.
const FORMAT_VERSION: u32 = 1;

/// A scenario and the points at which to simulate it.
#[derive(Clone)]
pub struct Sweep {
    pub name: String,
    pub description: String,
    /// What names the base on a command line.
    pub arguments: Vec<String>,
    pub design: Design,
    pub precision: Option<Precision>,
    pub checks: Vec<Check>,
    pub shard: Shard,
    /// Whether each point gets a likely range.
    pub has_ranges: bool,
    /// That of its results, which is not this one if they were stored by another release.
    pub model_version: u32,
    heritage: Option<Heritage>,
    pub base: Scenario,
    /// The base with each driver that is varied, since a stored base has forgotten which of its
    /// values were only a driver's defaults.
    drivers: Vec<(Value, Scenario)>,
    /// The sweep of each host of a fleet, of which `base` is the first. Empty for one host.
    hosts: Vec<Sweep>,
}

impl Sweep {
    /// The whole sweep, with the scenario's own number of replications.
    pub fn new(
        base: Scenario,
        axes: &[AxisSpec],
        sample: Option<Sample>,
        checks: &[CheckSpec],
    ) -> Result<Self> {
        let design = Design::new(axes, sample, base.settings().run.seed)?;
        let drivers = design.values_of(keys::nic::driver.name).filter_map(|(key, driver)| {
            Some((driver.clone(), base.with_values(&[(key, driver.clone())]).ok()?))
        });
        Ok(Self {
            name: base.name().to_owned(),
            description: base.description().to_owned(),
            arguments: base.arguments_with_ranges(),
            drivers: drivers.collect(),
            hosts: Vec::new(),
            design,
            precision: None,
            checks: checks.iter().map(Check::new).collect::<Result<_>>()?,
            shard: Shard::WHOLE,
            has_ranges: true,
            model_version: MODEL_VERSION,
            heritage: Some(Heritage::of(&base)),
            base,
        })
    }

    /// With the axes and checks of each host's file, and the axes that are `given`, written as for `--vary`.
    ///
    /// A key that was set on a host leaves its file's axes.
    pub fn of(hosts: Vec<Scenario>, given: &[AxisSpec], sample: Option<Sample>) -> Result<Self> {
        let own = |host: Scenario| {
            let file = host.sweep().clone();
            Self::new(
                host.clone(),
                &axes::join(&file.axes, given, &host.overridden()),
                sample,
                &file.checks,
            )
        };
        Self::fleet(hosts.into_iter().map(own).collect::<Result<_>>()?)
    }

    /// Whether further runs would be of the same model as its results.
    pub fn can_simulate(&self) -> bool {
        self.model_version == MODEL_VERSION
    }

    /// Whether some of its points have streams, requests, and collectives.
    pub fn traffic(&self) -> [bool; 3] {
        if !self.hosts.is_empty() {
            return std::array::from_fn(|at| self.hosts.iter().any(|one| one.traffic()[at]));
        }
        let own = self.base.value(keys::traffic::pattern);
        let varied = Vec::from_iter(self.design.values_of(keys::traffic::pattern.name));
        let patterns =
            || varied.iter().map(|(_, one)| *one).chain(varied.is_empty().then_some(own));
        let [requests, collective] = ["requests", "collective"].map(Value::Word);
        let has_streams = patterns().any(|one| ![&requests, &collective].contains(&one))
            || self.base.settings().traffic.bulk_flows > 0;
        [has_streams, patterns().any(|it| *it == requests), patterns().any(|it| *it == collective)]
    }

    /// The numbers of this shard's points.
    pub fn points(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        (self.shard.index..self.design.len()).step_by(self.shard.count)
    }

    /// Refuses a check or a baseline that can be seen to cover no point, before time is spent.
    pub fn validate(&self, baseline: Option<&Baseline>) -> Result<()> {
        self.checks.iter().try_for_each(|check| check.validate(self))?;
        baseline.map_or(Ok(()), |baseline| baseline.validate(&self.design))
    }

    pub fn scenario(&self, point: usize) -> Result<Scenario, Error> {
        let mut changes: Vec<(&Key, Value)> = self
            .design
            .values(point)
            .filter(|(key, _)| *key != HOST)
            .map(|(key, value)| (key, value.clone()))
            .collect();
        let host = self.member_at(point);
        let driver = changes.iter().position(|(key, _)| *key == keys::nic::driver).and_then(|at| {
            let (_, base) = host.drivers.iter().find(|(driver, _)| *driver == changes[at].1)?;
            changes.remove(at);
            Some(base)
        });
        driver.unwrap_or(&host.base).with_values(&changes)
    }
}

/// Opens a journal as a sweep that goes on does.
#[cfg(fuzzing)]
pub fn fuzz_journal(path: &std::path::Path) {
    let out = crate::files::Out::open(crate::files::folder_of(path), false, &[]);
    if let (Ok(header), Ok(out), Some(name)) = (journal::Header::read(path), out, path.file_name())
    {
        let name = name.to_string_lossy();
        let journal = journal::Journal::<super::record::Record>::open(&out, &name, &header);
        let _ = (header.obsolete(), journal);
    }
}
