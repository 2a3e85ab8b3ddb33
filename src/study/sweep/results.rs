//! Writing `results.csv`, a row at a time because it may be larger than the memory.

use std::fs::{self, File};
use std::io;

use super::Design;
use super::folder::{DRAFT, Folder, RESULTS};
use super::point::{Point, Status};
use crate::error::{Error, Result};
use crate::model::Metric;
use crate::scenario::Value;

pub const BOTTLENECK: &str = "bottleneck";
pub const INTERVAL: &str = "_ci95";
/// The columns after the metrics, and the last ones.
const APPRAISAL: [&str; 5] =
    ["throughput_gbps_low", "throughput_gbps_high", "unknowns", "cliff", "second_bottleneck"];
pub const TAIL: [&str; 3] = ["replications", "status", "message"];
/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA: [char; 4] = ['=', '+', '-', '@'];

/// The file under a draft's name, until it is finished.
pub struct Writer<'a> {
    folder: &'a Folder,
    csv: csv::Writer<File>,
}

impl<'a> Writer<'a> {
    pub fn create(folder: &'a Folder, design: &Design) -> Result<Self> {
        let file = File::create(folder.path.join(DRAFT)).map_err(|cause| fail(folder, cause))?;
        let mut header: csv::StringRecord = design.keys().map(|key| key.name).collect();
        header.push_field(BOTTLENECK);
        for metric in Metric::ALL {
            header.extend([metric.name().to_owned(), format!("{}{INTERVAL}", metric.name())]);
        }
        header.extend(APPRAISAL.into_iter().chain(TAIL));
        let mut writer = Self { folder, csv: csv::Writer::from_writer(file) };
        writer.write(&header)?;
        Ok(writer)
    }

    pub fn write(&mut self, row: &csv::StringRecord) -> Result<()> {
        self.csv.write_record(row).map_err(|cause| fail(self.folder, cause.into()))
    }

    /// Puts the file in its place, in one step.
    pub fn finish(mut self) -> Result<()> {
        let path = &self.folder.path;
        (self.csv.flush().and_then(|()| self.csv.get_ref().sync_all()))
            .and_then(|()| fs::rename(path.join(DRAFT), path.join(RESULTS)))
            .map_err(|cause| fail(self.folder, cause))
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.folder.abandon();
    }
}

fn fail(folder: &Folder, cause: io::Error) -> Error {
    Error::io("write", &folder.path.join(RESULTS), &cause)
}

pub fn row(design: &Design, point: &Point) -> csv::StringRecord {
    let mut row: csv::StringRecord =
        design.values(point.index).map(|(_, value)| cell(value)).collect();
    row.push_field(point.bottleneck.map_or("", |bottleneck| bottleneck.name()));
    let status = point.status();
    for &metric in Metric::ALL {
        // Adding zero turns -0 into 0.
        row.extend([point.means[metric], point.ci95[metric]].map(|number| match status {
            Status::Invalid => String::new(),
            _ => (number + 0.0).to_string(),
        }));
    }
    row.extend(point.range.as_ref().map_or_else(Default::default, |range| {
        let (low, high) = range.ends(Metric::Throughput);
        let unknowns =
            Vec::from_iter(range.widest.iter().map(|one| one.unknown.as_str())).join(" ");
        [low.to_string(), high.to_string(), unknowns, range.cliff.is_some().to_string()]
    }));
    row.push_field(point.second_bottleneck.map_or("", |bottleneck| bottleneck.name()));
    row.extend([point.records.len().to_string(), status.name().to_owned(), inert(&point.message)]);
    row
}

fn cell(value: &Value) -> String {
    match value {
        Value::Size(size) => size.0.to_string(),
        Value::Text(text) => inert(text),
        _ => value.to_string(),
    }
}

/// Text that a spreadsheet shows and does not run, even one that splits cells at semicolons.
pub fn inert(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let guarded = text.split(';').map(|part| match part.trim_start_matches([' ', '"']) {
        bare if bare.starts_with(FORMULA) => format!("'{part}"),
        _ => part.to_owned(),
    });
    guarded.collect::<Vec<_>>().join(";")
}

/// Undoes `inert`.
pub fn original(text: &str) -> String {
    let bare = text.split(';').map(|part| match part.strip_prefix('\'') {
        Some(rest) if rest.trim_start_matches([' ', '"']).starts_with(FORMULA) => rest,
        _ => part,
    });
    bare.collect::<Vec<_>>().join(";")
}
