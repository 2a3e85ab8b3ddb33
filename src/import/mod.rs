//! Settings and measurements from what people paste: the output of ethtool, perf and others.
//!
//! ```text
//! bytes -> input, clean, diff, labels -> scan -> formats/* -> Facts -> series, deltas, signs -> settings, measured
//! ```
//!
//! Text is read as a stream of words, in which each format's reader finds its own rows. So one
//! paste may hold any number of commands, and its line breaks need not be the original's.

mod clean;
mod counters;
mod cursor;
mod deltas;
mod diff;
mod drivers;
mod evidence;
pub mod facts;
mod formats;
mod hosts;
mod input;
mod interfaces;
pub mod irqs;
mod labels;
mod limits;
mod measured;
mod names;
mod number;
mod rewrap;
mod runs;
mod scan;
mod scenario_file;
mod series;
mod settings;
mod sheet;
pub mod signs;
pub mod symbol;
pub mod unread;
mod warnings;

#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use evidence::{Evidence, Options, Setting};
pub use runs::{Recording, read_runs};

use crate::error::{Error, Result};
use crate::units::Time;
use sheet::Sheet;

/// Reads files, of which `-` is standard input. It is an error if none of them says anything.
pub fn read_files(paths: &[PathBuf], options: &Options) -> Result<Evidence> {
    let sheets = paths.iter().map(|path| read_file(path)).collect::<Result<_>>()?;
    Evidence::new(sheets, options)
}

/// Reads the time between two snapshots.
pub fn interval(text: &str) -> Result<Time, String> {
    if text.parse::<f64>().is_ok_and(|number| number > 0.0) {
        return Err(format!("it needs a unit, as in {text}s"));
    }
    Some(text.parse()?).filter(|time| *time > Time::ZERO).ok_or("it must be above zero".to_owned())
}

/// Reads one input that is already in memory.
pub fn read_bytes(name: &str, bytes: &[u8], options: &Options) -> Result<Evidence> {
    Evidence::new(vec![scan::read(name, bytes)?], options)
}

/// All that `import` does with one file, for a fuzzer: its JSON and its scenario, or its refusal.
#[allow(dead_code, reason = "only tests and fuzz targets call it")]
pub fn fuzz(bytes: &[u8]) -> Result<(String, String)> {
    let evidence = read_bytes("input", bytes, &Options::default())?;
    Ok((evidence.to_json()?, evidence.to_toml()))
}

fn read_file(path: &Path) -> Result<Sheet> {
    if path == Path::new("-") {
        return scan::read("standard input", io::stdin().lock());
    }
    let name = clean::printable(&path.to_string_lossy());
    let fail = |cause| Error::io("read", path, &cause);
    let file = File::open(path).map_err(fail)?;
    let about = file.metadata().map_err(fail)?;
    if about.is_dir() {
        return Err(Error::new(format!("{name} is a folder; name its files, as in {name}/*.txt")));
    }
    if about.len() > limits::FILE_MAX.0 {
        return Err(input::too_large(&name));
    }
    scan::read(&name, file)
}
