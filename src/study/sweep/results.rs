//! Writing `results.csv`, a row at a time because it may be larger than the memory.

use super::Design;
use super::Status;
use super::folder::RESULTS;
use super::point::Point;
use crate::error::{Error, Result};
use crate::files::{Draft, Out};
use crate::model::Metric;
use crate::scenario::Value;
use crate::study::bottleneck::Limit;
use crate::study::expr::Subject;

pub const BOTTLENECK: &str = "bottleneck";
pub const INTERVAL: &str = "_ci95";
/// The columns after the metrics, and the last ones.
pub const APPRAISAL: [&str; 5] =
    ["throughput_gbps_low", "throughput_gbps_high", "unknowns", "cliff", "second_bottleneck"];
pub const TAIL: [&str; 3] = ["replications", "status", "message"];
/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA: [char; 4] = ['=', '+', '-', '@'];

/// The file under a draft's name, until it is finished.
pub struct Writer(csv::Writer<Draft>);

impl Writer {
    pub fn create(out: &Out, header: &csv::StringRecord) -> Result<Self> {
        let mut writer = Self(csv::Writer::from_writer(out.draft(RESULTS)?));
        writer.write(header).map(|()| writer)
    }

    pub fn write(&mut self, row: &csv::StringRecord) -> Result<()> {
        self.0.write_record(row).map_err(|cause| self.0.get_ref().failure(&cause.into()))
    }

    /// Puts the file in its place, in one step.
    pub fn finish(self, out: &Out) -> Result<()> {
        let fail = |cause: csv::IntoInnerError<_>| {
            Error::io("write", &out.path.join(RESULTS), cause.error())
        };
        out.finish(vec![self.0.into_inner().map_err(fail)?])
    }
}

pub fn header(design: &Design) -> csv::StringRecord {
    let mut header: csv::StringRecord = design.keys().map(|key| key.name).collect();
    header.push_field(BOTTLENECK);
    for metric in Metric::ALL {
        header.extend([metric.name().to_owned(), format!("{}{INTERVAL}", metric.name())]);
    }
    header.extend(APPRAISAL.into_iter().chain(TAIL));
    header
}

pub fn row(design: &Design, point: &Point) -> csv::StringRecord {
    let mut row: csv::StringRecord =
        design.values(point.index).map(|(_, value)| cell(value)).collect();
    row.push_field(point.limit().map_or("", |limit| limit.first.name()));
    let status = point.status;
    for &metric in Metric::ALL {
        let (mean, ci95) = point.estimate(metric);
        // Adding zero turns -0 into 0.
        row.extend([mean, ci95].map(|number| match status {
            Status::Invalid => String::new(),
            _ if mean.is_infinite() => String::new(),
            _ => (number + 0.0).to_string(),
        }));
    }
    row.extend(point.range.as_ref().map_or_else(Default::default, |range| {
        let (low, high) = range.ends(Metric::Throughput);
        let unknowns =
            Vec::from_iter(range.widest.iter().map(|one| one.unknown.as_str())).join(" ");
        [low.to_string(), high.to_string(), unknowns, range.cliff.is_some().to_string()]
    }));
    row.push_field(
        point.limit().and_then(Limit::second).map_or("", |bottleneck| bottleneck.name()),
    );
    row.extend([point.replications().to_string(), status.name().to_owned(), inert(&point.message)]);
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
