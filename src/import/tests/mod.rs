//! Tests of the readers, on fixtures and on damaged copies of them.

mod counters;
mod faults;
mod formats;
mod host;
mod losses;
mod mutation;
mod pastes;
mod settings;

use include_dir::{Dir, include_dir};
use serde_json::Value;

static FIXTURES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/fixtures/import");

fn fixtures() -> impl Iterator<Item = (&'static str, &'static str)> {
    FIXTURES.files().map(|file| (file.path().to_str().unwrap(), file.contents_utf8().unwrap()))
}

fn fixture(name: &str) -> &'static str {
    FIXTURES.get_file(format!("{name}.txt")).unwrap().contents_utf8().unwrap()
}

#[track_caller]
fn read(text: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&super::fuzz(text.as_ref()).unwrap().0).unwrap()
}

#[track_caller]
fn refusal(text: impl AsRef<[u8]>) -> String {
    super::fuzz(text.as_ref()).unwrap_err().to_string()
}

#[track_caller]
fn assert_warns(result: &Value, part: &str) {
    let warnings = result["warnings"].to_string();
    assert!(warnings.contains(part), "no `{part}` in {warnings}");
}
