//! Where a command writes a scenario, and how that file names the one that it extends.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::folder_of;
use crate::scenario::{Scenario, builtin};
use crate::study::calibrate::file_of;

/// Other commands take a folder for `--out`, so a name with no ending is one here too.
pub(super) fn destination(out: &Path, inputs: &[PathBuf]) -> Result<PathBuf> {
    let is_file = out.extension().is_some() && !out.is_dir();
    let path = if is_file { out.to_owned() } else { out.join("scenario.toml") };
    let real = fs::canonicalize(&path).ok();
    if real.is_some() && inputs.iter().any(|input| fs::canonicalize(input).ok() == real) {
        return Err(Error::new(format!(
            "--out would replace {}, which is an input",
            path.display()
        )));
    }
    Ok(path)
}

/// The files that make up the scenario `name`.
pub(super) fn files_of(name: &str, scenario: &Scenario) -> Vec<PathBuf> {
    let ancestors = scenario.entries().filter_map(|(key, _)| file_of(scenario.origin(key)));
    ancestors.map(PathBuf::from).chain(on_disk(name)).collect()
}

/// What `extends` must say in `file` for the scenario `name`.
pub(super) fn as_extended(name: &str, file: &Path) -> Result<String> {
    if builtin::scenarios().contains(&name) { Ok(name.to_owned()) } else { relative(name, file) }
}

/// The file that `name` stands for, with or without its ending.
fn on_disk(name: &str) -> Option<PathBuf> {
    [name.to_owned(), format!("{name}.toml")]
        .map(PathBuf::from)
        .into_iter()
        .find(|one| one.is_file())
}

/// How `file` names the scenario or driver `name`, so that the two can be moved together.
pub(super) fn relative(name: &str, file: &Path) -> Result<String> {
    let real = |path: &Path| path.canonicalize().map_err(|cause| Error::io("find", path, &cause));
    let named = on_disk(name).ok_or_else(|| {
        Error::new(format!(
            "{name} is not a file, so the result could not extend it; save it first"
        ))
    })?;
    let (to, from) = (real(&named)?, real(folder_of(file))?);
    // Folders that share only the root are not moved together.
    if to.components().nth(1) != from.components().nth(1) {
        return Ok(to.display().to_string());
    }
    let path = pathdiff::diff_paths(&to, from).unwrap_or(to);
    // Without the dot, a built-in scenario of the same name would win.
    let path = if path.starts_with("..") { path } else { Path::new(".").join(path) };
    Ok(path.display().to_string())
}
