//! Tests of the scenario layer, by subject.

mod fuzz;
mod layers;
mod refusals;
mod servers;
mod values;
mod warnings;

use std::fs;

use tempfile::TempDir;

use super::{Scenario, find_key};
use crate::error::Result;

fn scenario(text: &str) -> Scenario {
    Scenario::from_toml(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A key's value, as text.
fn value(scenario: &Scenario, key: &str) -> String {
    scenario.value(find_key(key).unwrap()).to_string()
}

fn origin(scenario: &Scenario, key: &str) -> String {
    scenario.origin(find_key(key).unwrap()).to_string()
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn load(folder: &TempDir, name: &str) -> Result<Scenario> {
    Scenario::load(folder.path().join(name).to_str().unwrap())
}

#[track_caller]
fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}
