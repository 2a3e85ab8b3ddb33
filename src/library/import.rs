use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::Result;
use crate::import::{Evidence, Options, read_files};
use crate::model::Metric;
use crate::units::Time;
use crate::{Error, Scenario, WarningCode};

/// Reads the output of ethtool, sysctl, perf and the like, as `rxsim import` does.
///
/// Earlier snapshots of counters come first. It is an error if no file says anything.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let paste = folder.path().join("host.txt");
/// std::fs::write(&paste, "net.ipv4.tcp_rmem = 4096 131072 33554432\n")?;
///
/// let host = rxsim::import(&[paste], &rxsim::ImportOptions::default())?;
/// assert!(host.to_toml().contains("tcp_rmem_max = \"32MiB\""));
/// let scenario = host.scenario()?.with("nic.rx_ring", "2048")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn import(files: &[impl AsRef<Path>], options: &ImportOptions) -> Result<Imported> {
    if files.is_empty() {
        return Err(Error::new("there is no file to import"));
    }
    let interval = options.interval.map(|interval| {
        let picoseconds = u64::try_from(interval.as_nanos() * 1000).ok().filter(|time| *time > 0);
        picoseconds.map(Time).ok_or_else(|| Error::new("the interval is zero, or over 200 days"))
    });
    let options = Options { interface: options.interface.clone(), interval: interval.transpose()? };
    let paths: Vec<PathBuf> = files.iter().map(|file| file.as_ref().to_owned()).collect();
    read_files(&paths, &options).map(Imported)
}

/// What the files may not say themselves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The interface to take, when the files describe several.
    pub interface: Option<String>,
    /// The time from the first snapshot of counters to the last.
    pub interval: Option<Duration>,
}

/// What [`import`] learnt about a host.
#[derive(Clone, Debug)]
pub struct Imported(pub(crate) Evidence);

impl Imported {
    /// The built-in host with every setting that was found.
    pub fn scenario(&self) -> Result<Scenario> {
        Scenario::from_toml(&self.to_toml())
    }

    /// That scenario as a file. Its comments say where each value came from, and what is unknown.
    pub fn to_toml(&self) -> String {
        self.0.to_toml()
    }

    /// The metric with this name, if the files measure it.
    pub fn measured(&self, name: &str) -> Option<f64> {
        Some(self.0.measured.get(&Metric::from_name(name)?)?.value)
    }

    /// What was damaged, in conflict or outside the model.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The code of each of those warnings, in the same order.
    pub fn warning_codes(&self) -> &[WarningCode] {
        self.0.warnings.codes()
    }
}
