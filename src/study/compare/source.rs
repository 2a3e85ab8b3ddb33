//! Tells what a name on the command line stands for, and reads it.

use std::fs;
use std::path::{Path, PathBuf};

use super::saved_run;
use super::side::Side;
use crate::error::{Error, Result};
use crate::files;
use crate::import;
use crate::model::Metric;
use crate::scenario::builtin;
use crate::study::sweep::{RESULTS, saved};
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

/// Whether `name` is to be loaded as a scenario. One that names nothing is, for the sake of the advice.
pub fn is_scenario(name: &str) -> bool {
    let path = Path::new(name);
    builtin::scenarios().contains(&name)
        || has_ending(path, "toml")
        || name != "-" && path.extension().is_none() && !path.exists()
}

/// Reads a saved run, a saved sweep, or the output of tools as `import` does.
pub fn read(name: &str, all_metrics: bool, options: &import::Options) -> Result<Side> {
    let path = Path::new(name);
    let measured =
        |paths: &[PathBuf]| Ok(Side::measured(name, import::read_files(paths, options)?));
    if path.is_dir() {
        let entries = fs::read_dir(path).map_err(|cause| Error::io("read", path, &cause))?;
        let mut paths: Vec<PathBuf> =
            entries.flatten().map(|one| one.path()).filter(|one| one.is_file()).collect();
        paths.sort();
        let has = |file: &str| paths.iter().any(|one| one.ends_with(file));
        return match (has(RESULT), has(RESULTS) || has("sweep.json")) {
            (true, true) => Err(Error::new(format!(
                "{name} holds both a run and a sweep; name its {RESULT} or its {RESULTS}"
            ))),
            (true, false) => run(name, &files::read_text(&path.join(RESULT), SIZE_MAX)?),
            (false, true) => sweep(name, all_metrics),
            (false, false) if paths.is_empty() || has("report.html") => {
                Err(Error::new(format!("{name} has no {RESULT}, {RESULTS} or output of tools")))
            }
            (false, false) => measured(&paths),
        };
    }
    if has_ending(path, "csv") {
        // `perf stat -x` writes CSV too.
        return sweep(name, all_metrics).or_else(|cause| measured(&[name.into()]).or(Err(cause)));
    }
    if name == "-" {
        return measured(&[name.into()]);
    }
    // A pipe can be read only once, so the text that was looked at is the one to import.
    match files::read_text(path, SIZE_MAX) {
        Ok(text) if path.ends_with(RESULT) || is_result(&text) => run(name, &text),
        Ok(text) => Ok(Side::measured(name, import::read_bytes(name, text.as_bytes(), options)?)),
        Err(_) if path.is_file() => measured(&[name.into()]),
        Err(cause) => Err(cause),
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
    Ok(Side::swept(name, saved))
}
