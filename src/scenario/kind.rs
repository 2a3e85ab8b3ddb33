//! Which values a key accepts, and how they are read from text.

use std::fmt;
use std::sync::Arc;

use super::histogram::{Histogram, Measure};
use super::value::Value;
use crate::units::{Bytes, Hertz, Rate, Time};

/// The most characters in a text key, a name, a description or a cost's source.
pub const TEXT_LENGTH_MAX: usize = 1024;
/// The most numbers in a list, once its ranges are written out.
pub const LIST_LENGTH_MAX: usize = 8192;

/// What a key accepts besides its words. Bounds are inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Count(u64, u64),
    Number(f64, f64),
    Size(Bytes, Bytes),
    Time(Time, Time),
    Rate(Rate, Rate),
    Clock(Hertz, Hertz),
    /// Only the key's words.
    Choice,
    Text,
    /// One or more whole numbers up to this one, as in `0-3,8`.
    List(u64),
    /// The same, where a single number stays a count.
    Counts(u64),
    /// The path of a CSV file, or the bins themselves.
    Histogram(Measure),
}

impl Kind {
    /// Reads `text` and checks it against the bounds.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        self.admit(self.read(text)?).map_err(|cause| format!("{} {cause}", quote(text)))
    }

    /// Reads `text` without a look at the bounds.
    pub(super) fn read(self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("the value is empty".to_owned());
        }
        if !matches!(self, Self::List(_) | Self::Counts(_) | Self::Histogram(_)) {
            check_text(text).map_err(|cause| format!("{} {cause}", quote(text)))?;
        }
        match self {
            Self::Flag => read_flag(text).map(Value::Flag),
            Self::Count(..) => read_count(text).map(Value::Count),
            Self::Number(..) => read_number(text).map(Value::Number),
            Self::Size(..) => text.parse().map(Value::Size),
            Self::Time(..) => text.parse().map(Value::Time),
            Self::Rate(..) => text.parse().map(Value::Rate),
            Self::Clock(..) => text.parse().map(Value::Clock),
            Self::Choice => Err(format!("{} is not a known word", quote(text))),
            Self::Text => Ok(Value::Text(text.to_owned())),
            Self::List(_) | Self::Counts(_) => read_list(text).map(Value::List),
            Self::Histogram(measure) => {
                Histogram::read(text, measure).map(|one| Value::Histogram(Arc::new(one)))
            }
        }
    }

    /// Checks a value, and rounds it to one whose text reads back exactly.
    ///
    /// The error completes a sentence that starts with the value.
    pub(super) fn admit(self, value: Value) -> Result<Value, String> {
        fn within<T: PartialOrd>(value: T, min: T, max: T) -> Result<T, String> {
            (value >= min && value <= max).then_some(value).ok_or_else(|| "is out of range".into())
        }
        match (self, value) {
            (Self::Flag, flag @ Value::Flag(_)) => Ok(flag),
            (Self::Count(min, max), Value::Count(one)) => within(one, min, max).map(Value::Count),
            // Adding zero turns -0 into 0.
            (Self::Number(min, max), Value::Number(one)) => {
                within(one + 0.0, min, max).map(Value::Number)
            }
            (Self::Size(min, max), Value::Size(one)) => within(one, min, max).map(Value::Size),
            (Self::Time(min, max), Value::Time(one)) => within(one, min, max).map(Value::Time),
            (Self::Rate(min, max), Value::Rate(one)) => {
                within(Rate(one.0.round()), min, max).map(Value::Rate)
            }
            (Self::Clock(min, max), Value::Clock(one)) => {
                within(Hertz(one.0.round()), min, max).map(Value::Clock)
            }
            (Self::Text, Value::Text(text)) if text.trim().is_empty() => Err("is empty".into()),
            (Self::Text, Value::Text(text)) => {
                check_text(&text).map(|()| Value::Text(text.trim().to_owned()))
            }
            (Self::Counts(max), Value::Count(one)) => within(one, 0, max).map(Value::Count),
            (Self::Counts(_), Value::List(items)) if items.len() == 1 => {
                self.admit(Value::Count(items[0]))
            }
            (Self::List(max) | Self::Counts(max), Value::List(items)) => {
                let highest = items.iter().max().ok_or("is an empty list")?;
                within(*highest, 0, max)?;
                if items.len() > LIST_LENGTH_MAX {
                    return Err(format!("has more than {LIST_LENGTH_MAX} numbers"));
                }
                Ok(Value::List(items))
            }
            (Self::Histogram(measure), Value::Histogram(one)) if one.measure() == measure => {
                Ok(Value::Histogram(one))
            }
            _ => Err("is of the wrong kind".into()),
        }
    }

    /// The least and the greatest value, if it is a quantity.
    pub fn bounds(self) -> Option<(Value, Value)> {
        match self {
            Self::Count(min, max) => Some((Value::Count(min), Value::Count(max))),
            Self::Counts(max) => Some((Value::Count(0), Value::Count(max))),
            Self::Number(min, max) => Some((Value::Number(min), Value::Number(max))),
            Self::Size(min, max) => Some((Value::Size(min), Value::Size(max))),
            Self::Time(min, max) => Some((Value::Time(min), Value::Time(max))),
            Self::Rate(min, max) => Some((Value::Rate(min), Value::Rate(max))),
            Self::Clock(min, max) => Some((Value::Clock(min), Value::Clock(max))),
            Self::Flag | Self::Choice | Self::Text | Self::List(_) | Self::Histogram(_) => None,
        }
    }
}

/// What the kind accepts, as a phrase.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => write!(f, "true or false"),
            Self::Count(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Number(min, max) => write!(f, "a number from {min} to {max}"),
            Self::Size(min, max) => write!(f, "a size from {min} to {max}"),
            Self::Time(min, max) => write!(f, "a time from {min} to {max}"),
            Self::Rate(min, max) => write!(f, "a rate from {min} to {max}"),
            Self::Clock(min, max) => write!(f, "a frequency from {min} to {max}"),
            Self::Choice => write!(f, "a word"),
            Self::Text => write!(f, "text"),
            Self::List(max) => write!(f, "a list such as 0-3,8 of numbers up to {max}"),
            Self::Counts(max) => write!(f, "a whole number from 0 to {max}, or a list of them"),
            Self::Histogram(measure) => write!(f, "the path of a CSV histogram of {measure}s"),
        }
    }
}

/// Refuses text that would flood or steer a terminal. The error completes a sentence.
pub(super) fn check_text(text: &str) -> Result<(), String> {
    if text.chars().count() > TEXT_LENGTH_MAX {
        Err(format!("is longer than {TEXT_LENGTH_MAX} characters"))
    } else if text.contains(char::is_control) {
        Err("has a control character".to_owned())
    } else {
        Ok(())
    }
}

/// A user's text as a message shows it: in backticks, short and printable.
pub(super) fn quote(text: &str) -> String {
    let mut rest = text.trim().chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let start: String = rest.by_ref().take(200).collect();
    format!("`{start}{}`", if rest.next().is_some() { "..." } else { "" })
}

fn read_flag(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Ok(true),
        "false" | "off" | "no" | "0" => Ok(false),
        _ => Err(format!("{} is neither true nor false", quote(text))),
    }
}

fn read_number(text: &str) -> Result<f64, String> {
    match text.replace('_', "").parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => Err(format!("{} is not a finite number", quote(text))),
        Err(_) if text.contains(',') => Err(format!(
            "{} has a comma; write decimals with a point, and thousands with nothing",
            quote(text)
        )),
        Err(_) => Err(format!("{} is not a number", quote(text))),
    }
}

/// `k`, `M` and `G` are powers of 1024, as they are in a ring of `4k`.
fn read_count(text: &str) -> Result<u64, String> {
    if let Ok(exact) = text.replace('_', "").parse() {
        return Ok(exact);
    }
    let lower = text.to_lowercase();
    let suffixed = [("k", 10), ("ki", 10), ("m", 20), ("mi", 20), ("g", 30), ("gi", 30)]
        .into_iter()
        .find_map(|(suffix, shift)| {
            Some(read_number(lower.strip_suffix(suffix)?.trim()).ok()? * f64::from(1 << shift))
        });
    match suffixed.map_or_else(|| read_number(text), Ok)? {
        ..0.0 => Err(format!("{} is negative", quote(text))),
        number if number >= u64::MAX as f64 => Err(format!("{} is too large", quote(text))),
        number if number.fract() > 0.0 => Err(format!("{} is not a whole number", quote(text))),
        number => Ok(number as u64),
    }
}

/// Reads the kernel's cpulist form, with or without the brackets of an array.
fn read_list(text: &str) -> Result<Vec<u64>, String> {
    let inner = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let mut items = Vec::new();
    for part in inner.split(',').filter(|part| !part.trim().is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let (Ok(first), Ok(last)) = (first.trim().parse::<u64>(), last.trim().parse()) else {
            return Err(format!("{} is neither a whole number nor a range", quote(part)));
        };
        if first > last {
            return Err(format!("the range {} runs backward", quote(part)));
        }
        // One too many is enough for the list to be refused.
        items.extend((first..=last).take(LIST_LENGTH_MAX + 1 - items.len()));
    }
    Ok(items)
}
