//! Tells what a name on the command line stands for, and reads it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::saved_run;
use super::side::Side;
use crate::error::{Error, Result};
use crate::files;
use crate::import;
use crate::model::Metric;
use crate::scenario::{self, Scenario, builtin};
use crate::study::sweep::{JOURNAL, RESULTS, replications, saved};
use crate::units::Bytes;

const RESULT: &str = "result.json";
/// The most that is read as JSON. A larger file can only be a profile.
const SIZE_MAX: Bytes = Bytes::mib(64);
/// The most figures taken from one sweep.
const FIGURES_MAX: usize = 100_000;
/// The metrics of a sweep that are compared, unless all are asked for.
const HEADLINE: [Metric; 6] = [
    Metric::Throughput,
    Metric::CpuTotal,
    Metric::CyclesPerPage,
    Metric::DropsNoBuffer,
    Metric::MemoryPeak,
    Metric::LatencyP99,
];

/// A side before anything is simulated.
pub enum Source {
    /// With its name on the command line.
    Scenario(String, Scenario),
    Ready(Side),
}

impl Source {
    /// Reads a scenario, a saved run, a saved sweep, or the output of tools as `import` does.
    pub fn read(name: &str, all_metrics: bool, options: &import::Options) -> Result<Self> {
        let path = Path::new(name);
        let scenario = |loaded: Result<Scenario>| Ok(Self::Scenario(name.to_owned(), loaded?));
        let side = if name == "-" {
            measured(name, &[name.into()], options)
        } else if is_scenario_name(name) {
            return scenario(Scenario::load(name));
        } else if path.is_dir() {
            folder(name, all_metrics, options)
        } else if has_ending(path, "csv") {
            // `perf stat -x` writes CSV too.
            sweep(name, all_metrics)
                .or_else(|cause| measured(name, &[name.into()], options).or(Err(cause)))
        } else {
            // A pipe can be read only once, so the text that was looked at is the one to use.
            match files::read_text(path, SIZE_MAX) {
                Ok(text) if path.ends_with(RESULT) || is_result(&text) => run(name, &text),
                Ok(text) if is_scenario_text(&text) => {
                    return scenario(match path.is_file() {
                        true => Scenario::load(name),
                        false => Scenario::from_text(&text, name),
                    });
                }
                Ok(text) => import::read_bytes(name, text.as_bytes(), options)
                    .map(|evidence| Side::measured(name, evidence)),
                Err(_) if path.is_file() => measured(name, &[name.into()], options),
                Err(cause) => Err(cause),
            }
        };
        side.map(Self::Ready)
    }
}

/// A name that stands for nothing counts, for the sake of the advice that loading it gives.
fn is_scenario_name(name: &str) -> bool {
    let path = Path::new(name);
    builtin::scenarios().contains(&name)
        || has_ending(path, "toml")
        || path.extension().is_none() && !path.exists()
}

/// Whether it opens as a scenario does, and as no tool's output does.
fn is_scenario_text(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let Some((word, _)) = first.and_then(|line| line.split_once(['=', ']', '.'])) else {
        return false;
    };
    let word = word.trim_start_matches('[').trim();
    // sysctl has a `kernel.` of its own.
    first.is_some_and(|line| !line.starts_with("kernel."))
        && (["version", "name", "description", "extends", "costs"].contains(&word)
            || scenario::sections().any(|(section, _)| section == word))
}

fn measured(name: &str, paths: &[PathBuf], options: &import::Options) -> Result<Side> {
    Ok(Side::measured(name, import::read_files(paths, options)?))
}

fn folder(name: &str, all_metrics: bool, options: &import::Options) -> Result<Side> {
    let path = Path::new(name);
    let entries = fs::read_dir(path).map_err(|cause| Error::io("read", path, &cause))?;
    let mut paths: Vec<PathBuf> =
        entries.flatten().map(|one| one.path()).filter(|one| one.is_file()).collect();
    paths.sort();
    let has = |file: &str| paths.iter().any(|one| one.ends_with(file));
    match (has(RESULT), has(RESULTS) || has(JOURNAL)) {
        (true, true) => Err(Error::new(format!(
            "{name} holds both a run and a sweep; name its {RESULT} or its {RESULTS}"
        ))),
        (true, false) => run(name, &files::read_text(&path.join(RESULT), SIZE_MAX)?),
        (false, true) => sweep(name, all_metrics),
        (false, false) if paths.is_empty() || has("report.html") => {
            Err(Error::new(format!("{name} has no {RESULT}, {RESULTS} or output of tools")))
        }
        (false, false) => measured(name, &paths, options),
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

fn is_result(text: &str) -> bool {
    text.trim_start().starts_with('{')
        && ["\"model_version\"", "\"metrics\""].iter().any(|field| text.contains(field))
}

fn run(name: &str, text: &str) -> Result<Side> {
    let result = serde_json::from_str(text)
        .map_err(|cause| Error::new(format!("{name} is cut short or is not JSON: {cause}")))?;
    saved_run::read(name, &result)
}

fn sweep(name: &str, all_metrics: bool) -> Result<Side> {
    let mut saved = saved::read(Path::new(name), &HEADLINE)?;
    let points_max = FIGURES_MAX / if all_metrics { Metric::COUNT } else { HEADLINE.len() };
    if saved.points.len() > points_max {
        return Err(Error::new(format!(
            "{name} has {} points, and the limit here is {points_max}; `sweep --baseline` takes any number",
            saved.points.len()
        )));
    }
    if all_metrics {
        saved = saved::read(Path::new(name), Metric::ALL)?;
    }
    let mut seen = BTreeSet::new();
    if let Some(twice) = saved.points.iter().find(|point| !seen.insert(&point.values)) {
        return Err(Error::new(format!(
            "{name} has two rows for [{}]; a row was copied, or a varied key's column removed",
            twice.values.join(", ")
        )));
    }
    let series = replications::read(Path::new(name), &saved).unwrap_or_default();
    Ok(Side::swept(name, saved, &series))
}
