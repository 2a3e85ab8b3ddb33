//! Sorts files and folders into runs, each of which has one profile and one throughput.

use std::fs;
use std::path::{Path, PathBuf};

use super::clean::printable;
use super::evidence::{Evidence, Options};
use super::measured::AGREEMENT;
use super::read_file;
use super::sheet::Sheet;
use crate::error::{Error, Result};
use crate::warning::WarningCode;

/// Files of `rxsim run`. The others in its folder say the same again.
const SIMULATED: [&str; 2] = ["result.json", "perf-report.txt"];

/// What was recorded of one run.
pub struct Recording {
    pub name: String,
    /// The positions of its paths among those given.
    pub members: Vec<usize>,
    pub evidence: Evidence,
    /// The `result.json` of a run that was simulated.
    pub result: Option<PathBuf>,
}

/// A folder is a run. Files join the run before them, until one brings a second profile or
/// another throughput.
pub fn read_runs(paths: &[PathBuf], options: &Options) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    let mut groups: Vec<Vec<(usize, Sheet)>> = Vec::new();
    for (position, path) in paths.iter().enumerate() {
        if path.is_dir() {
            recordings.push(folder(position, path, options)?);
            continue;
        }
        let sheet = read_file(path)?;
        match groups.last_mut() {
            Some(group) if !group.iter().any(|(_, known)| rivals(known, &sheet)) => {
                group.push((position, sheet));
            }
            _ => groups.push(vec![(position, sheet)]),
        }
    }
    let several = groups.len() > 1;
    for group in groups {
        let (members, sheets): (Vec<usize>, Vec<Sheet>) = group.into_iter().unzip();
        if let Some(stray) = sheets.iter().find(|sheet| several && !is_measurement(sheet)) {
            return Err(Error::new(format!(
                "the files hold several runs, and {} could belong to any of them; put each run \
                 in a folder of its own",
                stray.file
            )));
        }
        let name = sheets.iter().find(|sheet| is_measurement(sheet)).unwrap_or(&sheets[0]);
        let name = name.file.clone();
        let evidence = Evidence::new(sheets, options)?;
        recordings.push(Recording { name, members, evidence, result: None });
    }
    recordings.sort_by_key(|recording| recording.members[0]);
    Ok(recordings)
}

fn throughput(sheet: &Sheet) -> Option<f64> {
    sheet.facts.runs.iter().find_map(|run| run.throughput_gbps)
}

fn is_measurement(sheet: &Sheet) -> bool {
    !sheet.facts.profiles.is_empty() || throughput(sheet).is_some()
}

/// Whether two files cannot be of one run. A client's report and its server's can.
fn rivals(one: &Sheet, other: &Sheet) -> bool {
    let differ = |(a, b): (f64, f64)| (a - b).abs() > AGREEMENT * a.max(b);
    [one, other].iter().all(|sheet| !sheet.facts.profiles.is_empty())
        || throughput(one).zip(throughput(other)).is_some_and(differ)
}

fn folder(position: usize, path: &Path, options: &Options) -> Result<Recording> {
    let name = printable(&path.to_string_lossy());
    let [result, report] = SIMULATED.map(|file| path.join(file));
    let simulated = result.is_file() && report.is_file() && path.join("report.html").is_file();
    let entries = fs::read_dir(path).map_err(|cause| Error::io("read", path, &cause))?;
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        let hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
        let scenario = file.extension().is_some_and(|ending| ending == "toml");
        file.is_file() && !hidden && !scenario && (!simulated || *file == report)
    });
    files.sort();

    // perf.data often lies beside its report.
    let (mut sheets, mut skipped) = (Vec::new(), Vec::new());
    for file in &files {
        match read_file(file) {
            Ok(sheet) => sheets.push(sheet),
            Err(cause) => skipped.push(cause.to_string()),
        }
    }
    if sheets.is_empty() {
        skipped.insert(0, format!("{name} has no file that can be read"));
        return Err(Error::new(skipped.join("\n")));
    }
    let mut evidence = Evidence::new(sheets, options)?;
    evidence.warnings.extend(
        skipped.iter().map(|cause| (WarningCode::InputUnread, format!("skipped: {cause}"))),
    );
    Ok(Recording { name, members: vec![position], evidence, result: simulated.then_some(result) })
}
