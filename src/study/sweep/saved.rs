//! Reading the results of an earlier sweep, from any release and after a spreadsheet saved them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytes;

use super::Status;
use super::folder::{JOURNAL, MANIFEST, RESULTS};
use super::manifest::Manifest;
use super::results::{self, APPRAISAL, BOTTLENECK, INTERVAL, TAIL};
use crate::error::{Error, Result};
use crate::model::{Bottleneck, Metric};
use crate::scenario;
use crate::study::range::{self, VALUES_MAX};
use crate::units::Bytes;
use crate::units::numerals::Decimal;

/// Room for the most points that a sweep can have.
const SIZE_MAX: Bytes = Bytes::gib(4);
const ROW_MAX: Bytes = Bytes::mib(1);
/// The header must end within this much of the file's start.
const HEAD_MAX: u64 = 1 << 16;

/// The rows of a `results.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    /// `None` for a file with no `sweep.json` beside it.
    pub model_version: Option<u32>,
    /// The scenario's keys before the axes changed them, as text. Empty for such a file.
    pub settings: BTreeMap<String, String>,
    /// The varied keys.
    pub keys: Vec<String>,
    /// Those of the wanted metrics that the file has.
    pub metrics: Vec<Metric>,
    /// Never empty.
    pub points: Vec<SavedPoint>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SavedPoint {
    /// The value of each of `Saved::keys`, as `Value` displays it.
    pub values: Vec<String>,
    pub status: Status,
    pub bottleneck: Option<Bottleneck>,
    pub replications: u64,
    /// The mean and the 95% half-width of each of `Saved::metrics`. Empty if the point is invalid.
    ///
    /// The latencies of a host that stalled or was overloaded are infinite.
    pub estimates: Vec<(f64, f64)>,
    pub second_bottleneck: Option<Bottleneck>,
    /// The likely range of throughput.
    pub likely: Option<(f64, f64)>,
    pub message: Box<str>,
}

/// Reads a sweep's folder or a `results.csv`, and keeps the `wanted` metrics.
pub fn read(path: &Path, wanted: &[Metric]) -> Result<Saved> {
    let file = if path.is_dir() { path.join(RESULTS) } else { path.to_owned() };
    if !file.exists() && path.join(JOURNAL).exists() {
        let name = path.display();
        return Err(Error::new(format!("the sweep in {name} has not finished; run it again")));
    }
    // The file is read more than once, which a pipe does not allow.
    if file.exists() && !file.is_file() {
        return Err(Error::new(format!("{} is not a plain file; save it to one", file.display())));
    }
    let mut saved = read_table(&file, wanted)?;
    let manifest = file.with_file_name(MANIFEST);
    if file.ends_with(RESULTS) && manifest.exists() {
        let manifest = Manifest::read(&manifest)?;
        if manifest.points != saved.points.len() {
            return Err(Error::new(format!(
                "{} has {} rows, but its sweep has {} points, so it was cut short or edited; \
                 the sweep's command writes it again",
                file.display(),
                saved.points.len(),
                manifest.points
            )));
        }
        saved.model_version = Some(manifest.model_version);
        saved.settings = manifest.settings;
    }
    Ok(saved)
}

fn read_table(path: &Path, wanted: &[Metric]) -> Result<Saved> {
    let name = path.display();
    let (delimiter, title_lines) = find_header(path)?;
    let rows = || -> Result<_> {
        let mut reader = open(path)?;
        for _ in 0..title_lines {
            reader.skip_until(b'\n').map_err(|cause| Error::io("read", path, &cause))?;
        }
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(delimiter).has_headers(false).flexible(true);
        let mut table = format.from_reader(reader.take(0));
        let rows = std::iter::from_fn(move || {
            let (mut row, line) = (csv::ByteRecord::new(), table.position().line() + title_lines);
            table.get_mut().set_limit(ROW_MAX.0);
            match table.read_byte_record(&mut row) {
                Err(cause) => Some(Err(Error::io("read", path, &cause.into()))),
                Ok(_) if table.get_ref().limit() == 0 => Some(Err(Error::new(format!(
                    "{}, line {line}: the row is longer than the limit of {ROW_MAX}, or a quote \
                     is not closed",
                    path.display()
                )))),
                Ok(false) => None,
                Ok(true) => {
                    let line = row.position().map_or(0, csv::Position::line) + title_lines;
                    let mut row = StringRecord::from_byte_record_lossy(row);
                    row.trim();
                    Some(Ok((line, row)))
                }
            }
        });
        Ok(rows.filter(|row| !matches!(row, Ok((_, row)) if row.as_slice().is_empty())))
    };
    let header = rows()?.next().transpose()?.unwrap_or_default().1;
    let mut columns =
        Columns::new(&header, wanted).map_err(|cause| Error::new(format!("{name} {cause}")))?;
    let shown = rows()?.skip(1).map_while(Result::ok).find_map(|(_, row)| columns.decimal(&row));
    columns.decimal = shown.or((delimiter == b',').then_some(Decimal::Point));

    let mut points = Vec::new();
    for row in rows()?.skip(1) {
        let (line, row) = row?;
        if points.len() == VALUES_MAX {
            return Err(Error::new(format!("{name} has more rows than the limit of {VALUES_MAX}")));
        }
        let point = columns.point(&row);
        points.push(point.map_err(|cause| Error::new(format!("{name}, line {line}: {cause}")))?);
    }
    if points.is_empty() {
        return Err(Error::new(format!("{name} has no rows under its header")));
    }
    Ok(Saved {
        model_version: None,
        settings: BTreeMap::new(),
        keys: columns.keys.iter().map(|&at| columns.names[at].clone()).collect(),
        metrics: columns.metrics.iter().map(|&(metric, ..)| metric).collect(),
        points,
    })
}

fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
    Ok(BufReader::new(DecodeReaderBytes::new(file.take(SIZE_MAX.0))))
}

/// The delimiter, and how many lines stand above the header.
fn find_header(path: &Path) -> Result<(u8, u64)> {
    let mut head = Vec::new();
    let read = open(path)?.take(HEAD_MAX).read_to_end(&mut head);
    read.map_err(|cause| Error::io("read", path, &cause))?;
    let name = path.display();
    if head.contains(&0) {
        return Err(Error::new(format!(
            "{name} is binary or in another encoding; save it as UTF-8"
        )));
    }
    let head = String::from_utf8_lossy(&head).to_lowercase();
    let found = (0..).zip(head.lines()).find_map(|(above, line)| {
        let header = line.split('\r').next().filter(|header| header.contains(INTERVAL))?;
        Some((crate::units::separator([header], b"|\t;,"), above))
    });
    found.ok_or_else(|| {
        Error::new(format!(
            "{name} is not a sweep's {RESULTS}: it has no header with columns such as \
             throughput_gbps{INTERVAL}"
        ))
    })
}

/// Where things are in a row. Columns are found by name, so their order does not matter.
struct Columns {
    names: Vec<String>,
    keys: Vec<usize>,
    /// With the columns of the mean and of the interval.
    metrics: Vec<(Metric, usize, usize)>,
    bottleneck: usize,
    replications: usize,
    status: usize,
    /// Those of the likely range, the second bottleneck and the message, which a file may lack.
    optional: [Option<usize>; 4],
    /// `None` if no number shows which it is.
    decimal: Option<Decimal>,
}

impl Columns {
    fn new(header: &StringRecord, wanted: &[Metric]) -> Result<Self, String> {
        let names: Vec<String> = header.iter().map(str::to_lowercase).collect();
        let find = |name: &str| names.iter().position(|other| other == name);
        let interval = |name: &str| find(&format!("{name}{INTERVAL}"));
        let need = |name: &str| {
            find(name).ok_or_else(|| format!("has no column `{name}`; it was cut short or edited"))
        };
        // A key is known by its shape, so that one which a later release drops still reads.
        let is_key = |name: &str| {
            let of_metric = name.ends_with(INTERVAL) || Metric::from_name(name).is_some();
            name == scenario::HOST.name
                || name.contains('.')
                    && !name.contains(' ')
                    && !of_metric
                    && interval(name).is_none()
        };
        let mut metrics = Vec::new();
        for &metric in wanted {
            if let Some(mean) = find(metric.name()) {
                metrics.push((metric, mean, need(&format!("{}{INTERVAL}", metric.name()))?));
            }
        }
        Ok(Self {
            keys: (0..names.len()).filter(|&at| is_key(&names[at])).collect(),
            metrics,
            bottleneck: need(BOTTLENECK)?,
            replications: need(TAIL[0])?,
            status: need(TAIL[1])?,
            optional: [APPRAISAL[0], APPRAISAL[1], APPRAISAL[4], TAIL[2]].map(find),
            decimal: None,
            names,
        })
    }

    /// The decimal mark, if a metric in this row gives it away.
    fn decimal(&self, row: &StringRecord) -> Option<Decimal> {
        let metrics = row.iter().enumerate().filter(|(at, _)| !self.keys.contains(at));
        metrics.map(|(_, cell)| cell).find_map(Decimal::shown_by)
    }

    fn number(&self, row: &StringRecord, at: usize) -> Result<f64, String> {
        let (cell, column) = (row.get(at).unwrap_or(""), &self.names[at]);
        let read = |decimal: Decimal| decimal.read(cell);
        let (point, comma) = match self.decimal {
            Some(decimal) => (read(decimal), None),
            None => (read(Decimal::Point), read(Decimal::Comma)),
        };
        match (point, comma) {
            (Some(point), Some(comma)) if point != comma => Err(format!(
                "{column} is `{cell}`, which may mean {point} or {comma}; \
                 save the file with more decimals"
            )),
            _ => point.or(comma).ok_or_else(|| {
                format!("{column} is `{cell}`, which is not a number written like the others")
            }),
        }
    }

    /// A key's value in the one spelling by which points are matched.
    fn value(&self, row: &StringRecord, at: usize) -> Result<String, String> {
        let text = results::original(row.get(at).unwrap_or(""));
        // A key or a word that this release lacks matches no point, and need not stop the rest.
        let Ok(key) = scenario::find_key(&self.names[at]) else { return Ok(text) };
        let Some(kind) = range::unbounded(key.kind) else {
            return Ok(key.parse(&text).map_or(text, |value| value.to_string()));
        };
        // A whole number stays as it is, since a seed may be too large for a float.
        let number = self.number(row, at).ok().filter(|_| text.parse::<u64>().is_err());
        let text = number.map_or(text, |number| number.to_string());
        let value = key.parse(&text).or_else(|cause| kind.parse(&text).map_err(|_| cause));
        value.map(|value| value.to_string()).map_err(|cause| format!("{}: {cause}", key.name))
    }

    fn point(&self, row: &StringRecord) -> Result<SavedPoint, String> {
        let word = |at: usize| row.get(at).unwrap_or("").to_lowercase();
        if row.iter().skip(self.names.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header; quote decimal commas".to_owned());
        }
        let status = Status::ALL.into_iter().find(|status| status.name() == word(self.status));
        let status = status.ok_or_else(|| {
            let found = word(self.status);
            format!("the status is `{found}`, which no sweep writes, so the file was cut short or edited")
        })?;
        let metrics = if status == Status::Invalid { &[] } else { self.metrics.as_slice() };
        let estimate = |&(metric, mean, ci95): &(Metric, usize, usize)| {
            let may_lack = status != Status::Ok || metric.is_of_steps();
            let is_absent = status == Status::Stalled || may_lack && word(mean).is_empty();
            match metric.is_latency() && is_absent {
                true => Ok((f64::INFINITY, 0.0)),
                false => Ok((self.number(row, mean)?, self.number(row, ci95)?)),
            }
        };
        let [low, high, second, message] = self.optional;
        Ok(SavedPoint {
            values: self.keys.iter().map(|&at| self.value(row, at)).collect::<Result<_, _>>()?,
            status,
            bottleneck: Bottleneck::from_name(&word(self.bottleneck)),
            replications: self.number(row, self.replications)? as u64,
            estimates: metrics.iter().map(estimate).collect::<Result<_, String>>()?,
            second_bottleneck: second.and_then(|at| Bottleneck::from_name(&word(at))),
            likely: low.zip(high).and_then(|(low, high)| {
                self.number(row, low).ok().zip(self.number(row, high).ok())
            }),
            message: message
                .and_then(|at| row.get(at))
                .map(results::original)
                .unwrap_or_default()
                .into(),
        })
    }
}
