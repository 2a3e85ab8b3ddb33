//! The files under `scenarios/`, compiled in.

use include_dir::{Dir, DirEntry, include_dir};
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The scenario that a file with no `extends` extends.
pub const ROOT: &str = "hosts/spr-idpf";
/// The folder of driver files.
pub const DRIVERS: &str = "drivers/";
/// The folder of measurements, which are not scenarios.
const CASES: &str = "cases/";

/// The text of any built-in file, by its path under `scenarios/` with its ending.
pub fn text(path: &str) -> Option<&'static str> {
    FILES.get_file(path)?.contents_utf8()
}

/// The paths of all files in `folder` and below it, sorted. An empty `folder` gives every file.
pub fn files(folder: &str) -> Vec<&'static str> {
    fn walk(folder: &'static Dir<'static>, paths: &mut Vec<&'static str>) {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => walk(inner, paths),
                DirEntry::File(file) => paths.extend(file.path().to_str()),
            }
        }
    }
    let mut paths = Vec::new();
    if let Some(folder) = if folder.is_empty() { Some(&FILES) } else { FILES.get_dir(folder) } {
        walk(folder, &mut paths);
    }
    paths.sort_unstable();
    paths
}

/// The names of the scenarios that can be loaded, sorted.
pub fn scenarios() -> Vec<&'static str> {
    let mut names = toml_names("");
    names.retain(|name| !name.starts_with(DRIVERS) && !name.starts_with(CASES));
    names
}

/// The names that `nic.driver` takes, sorted.
pub fn drivers() -> Vec<&'static str> {
    names_in(DRIVERS)
}

/// The names of the TOML files in `folder` itself, sorted. `folder` ends in a slash.
pub fn names_in(folder: &str) -> Vec<&'static str> {
    let names = toml_names(folder).into_iter().filter_map(|name| name.strip_prefix(folder));
    names.filter(|name| !name.contains('/')).collect()
}

fn toml_names(folder: &str) -> Vec<&'static str> {
    let mut names: Vec<_> =
        files(folder).into_iter().filter_map(|path| path.strip_suffix(".toml")).collect();
    names.sort_unstable();
    names
}

fn required(path: &str) -> Result<&'static str> {
    text(path).ok_or_else(|| Error::new(format!("{path} is not built in")))
}

pub fn read_csv<T: DeserializeOwned>(path: &str) -> Result<Vec<T>> {
    let reader = csv::Reader::from_reader(required(path)?.as_bytes());
    let rows: Result<_, _> = reader.into_deserialize().collect();
    rows.map_err(|cause| Error::new(format!("{path}: {cause}")))
}

pub fn read_toml<T: DeserializeOwned>(path: &str) -> Result<T> {
    toml::from_str(required(path)?).map_err(|cause| Error::new(format!("{path}: {cause}")))
}
