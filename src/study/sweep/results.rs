//! Writing `results.csv`, a row at a time because it may be larger than the memory.

use super::Design;
use super::Status;
use super::folder::RESULTS;
use super::point::Point;
use crate::error::{Error, Result};
use crate::files::{Draft, Out};
use crate::model::{Bottleneck, Metric};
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

/// An entry after a point's keys. A column's entries are all of one kind.
pub enum Cell {
    Number(Option<f64>),
    Count(usize),
    Flag(Option<bool>),
    Text(String),
}

pub fn cells(point: &Point) -> impl Iterator<Item = Cell> {
    let (range, limit) = (point.range.as_ref(), point.limit());
    let named = |one: Option<Bottleneck>| Cell::Text(one.map_or("", |it| it.name()).to_owned());
    let figures = Metric::ALL.iter().flat_map(|&metric| {
        let (mean, ci95) = point.estimate(metric);
        let is_known = point.status != Status::Invalid && !mean.is_infinite();
        // Adding zero turns -0 into 0.
        [mean, ci95].map(|number| Cell::Number(is_known.then_some(number + 0.0)))
    });
    let (low, high) = range.map(|range| range.ends(Metric::Throughput)).unzip();
    let unknowns = range.iter().flat_map(|range| &range.widest).map(|one| one.unknown.as_str());
    [named(limit.map(|limit| limit.first))].into_iter().chain(figures).chain([
        Cell::Number(low),
        Cell::Number(high),
        Cell::Text(Vec::from_iter(unknowns).join(" ")),
        Cell::Flag(range.map(|range| range.cliff.is_some())),
        named(limit.and_then(Limit::second)),
        Cell::Count(point.replications()),
        Cell::Text(point.status.name().to_owned()),
        Cell::Text(point.message.clone()),
    ])
}

pub fn row(design: &Design, point: &Point) -> csv::StringRecord {
    let text = |cell: Cell| match cell {
        Cell::Number(Some(number)) => number.to_string(),
        Cell::Count(count) => count.to_string(),
        Cell::Flag(Some(flag)) => flag.to_string(),
        Cell::Text(text) => inert(&text),
        Cell::Number(None) | Cell::Flag(None) => String::new(),
    };
    design.values(point.index).map(|(_, value)| cell(value)).chain(cells(point).map(text)).collect()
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
