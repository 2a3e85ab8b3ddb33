//! A user's histogram of sizes or times.
//!
//! A scenario keeps the bins and not the file's name, so that it can be saved and run elsewhere.

mod cell;
mod columns;
mod counts;
mod prometheus;
mod rows;
mod span;
mod table;
#[cfg(test)]
mod tests;
mod totals;
mod tracer;
mod words;

use std::fmt;
use std::path::Path;

use super::Value;
use super::kind::{check_text, quote};
use crate::files;
use crate::units::{Bytes, Time};

const BINS_MAX: usize = 4096;
const FILE_SIZE_MAX: Bytes = Bytes::mib(1);
const SIZE_MAX: Bytes = Bytes::gib(1);
const TIME_MAX: Time = Time::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Size,
    Time,
}

impl Measure {
    /// In bytes or picoseconds.
    fn amount(self, text: &str) -> Result<u64, String> {
        match self {
            Self::Size => Ok(text.parse::<Bytes>()?.0),
            Self::Time => Ok(text.parse::<Time>()?.0),
        }
    }

    fn value(self, amount: u64) -> Value {
        match self {
            Self::Size => Value::Size(Bytes(amount)),
            Self::Time => Value::Time(Time(amount)),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Size { "size" } else { "time" })
    }
}

/// Values spread evenly from `low` to `high`, in bytes or picoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bin {
    low: u64,
    high: u64,
    count: f64,
}

impl Bin {
    fn new(measure: Measure, low: u64, high: u64, count: f64) -> Result<Self, String> {
        let max = if measure == Measure::Size { SIZE_MAX.0 } else { TIME_MAX.0 };
        let [from, to, limit] = [low, high, max].map(|amount| measure.value(amount));
        if low > high {
            Err(format!("the bin from {from} to {to} runs backward"))
        } else if high > max {
            Err(format!("{to} is above the limit of {limit}"))
        } else {
            Ok(Self { low, high, count: check_count(count)? })
        }
    }
}

fn check_count(count: f64) -> Result<f64, String> {
    match (0.0..=1e18).contains(&count) {
        true => Ok(count),
        false => Err(format!("the count {count} is not between 0 and 1e18")),
    }
}

/// Why a bin from `low` up is refused: any end that was guessed for it would set the mean.
fn open_end(measure: Measure, low: u64) -> String {
    format!(
        "the bin from {} up has no upper end, so the mean is unknown; write the largest {measure} \
         as its end",
        measure.value(low)
    )
}

#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    measure: Measure,
    /// In rising order, and none of them empty.
    bins: Vec<Bin>,
    /// The counts up to each bin, with its own.
    totals: Vec<f64>,
    mean: u64,
}

impl Histogram {
    /// Whether `text` is the bins themselves, as in `64B:10 100B..200B:5`.
    pub(super) fn is_inline(text: &str) -> bool {
        text.trim_start().starts_with(|c: char| c.is_ascii_digit()) && text.contains(':')
    }

    /// Reads the bins in `text`, or else the file at that path.
    pub(super) fn read(text: &str, measure: Measure) -> Result<Self, String> {
        if Self::is_inline(text) {
            let bins = text.split_whitespace().map(|word| inline_bin(word, measure));
            return Self::new(measure, bins.collect::<Result<_, _>>()?);
        }
        check_text(text).map_err(|cause| format!("{} {cause}", quote(text)))?;
        if !Path::new(text).is_file() {
            return Err(format!("{} is neither a known word nor a file", quote(text)));
        }
        let file = files::read_text(Path::new(text), FILE_SIZE_MAX).map_err(|e| e.to_string())?;
        Self::of_file(&file, measure).map_err(|cause| format!("{text}: {cause}"))
    }

    fn of_file(text: &str, measure: Measure) -> Result<Self, String> {
        if text.trim_start().starts_with('{') {
            return Err("JSON is not read; give CSV, or the text that the tool prints".to_owned());
        }
        let printed = tracer::bins(text, measure).or_else(|| prometheus::bins(text, measure));
        Self::new(measure, printed.unwrap_or_else(|| table::bins(text, measure))?)
    }

    fn new(measure: Measure, mut bins: Vec<Bin>) -> Result<Self, String> {
        bins.retain(|bin| bin.count > 0.0);
        bins.sort_by_key(|bin| (bin.low, bin.high));
        if bins.len() > BINS_MAX {
            Err(format!("the histogram has {} bins, and the limit is {BINS_MAX}", bins.len()))
        } else if bins.iter().all(|bin| bin.high == 0) {
            Err(format!("the histogram counts no {measure} above 0"))
        } else {
            let add = |sum: &mut f64, bin: &Bin| {
                *sum += bin.count;
                Some(*sum)
            };
            let totals: Vec<f64> = bins.iter().scan(0.0, add).collect();
            let all = totals[bins.len() - 1];
            let parts = bins.iter().map(|bin| bin.count / all * (bin.low + bin.high) as f64 / 2.0);
            let mean = (parts.sum::<f64>().round() as u64).max(1);
            Ok(Self { measure, bins, totals, mean })
        }
    }

    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// The value below which `share` of the counts lie.
    pub fn quantile(&self, share: f64) -> f64 {
        let last = self.bins.len() - 1;
        let count = share * self.totals[last];
        let at = self.totals.partition_point(|total| *total <= count).min(last);
        let Bin { low, high, count: own } = self.bins[at];
        high as f64 - (high - low) as f64 * ((self.totals[at] - count) / own).min(1.0)
    }

    /// In bytes or picoseconds, rounded as the key that holds it is.
    pub fn mean(&self) -> u64 {
        self.mean
    }

    pub(super) fn mean_value(&self) -> Value {
        self.measure.value(self.mean())
    }
}

fn inline_bin(word: &str, measure: Measure) -> Result<Bin, String> {
    let parts = word.split_once(':').and_then(|(span, count)| Some((span, count.parse().ok()?)));
    let (span, count) = parts
        .ok_or_else(|| format!("{} is neither VALUE:COUNT nor LOW..HIGH:COUNT", quote(word)))?;
    let (low, high) = span.split_once("..").unwrap_or((span, span));
    Bin::new(measure, measure.amount(low)?, measure.amount(high)?, count)
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |&Bin { low, high, count }: &Bin| match [low, high]
            .map(|end| self.measure.value(end))
        {
            [low, high] if low == high => format!("{low}:{count}"),
            [low, high] => format!("{low}..{high}:{count}"),
        };
        f.write_str(&self.bins.iter().map(word).collect::<Vec<_>>().join(" "))
    }
}
