//! The values that keys take.

use std::fmt;
use std::sync::Arc;

use super::histogram::Histogram;
pub use super::kind::Kind;
use crate::units::{Bytes, Hertz, Rate, Time};

/// A key's checked value. `Display` gives text that the key accepts again.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Flag(bool),
    Count(u64),
    Number(f64),
    Size(Bytes),
    Time(Time),
    Rate(Rate),
    Clock(Hertz),
    /// One of the key's fixed words, such as `auto`.
    Word(&'static str),
    Text(String),
    List(Vec<u64>),
    Histogram(Arc<Histogram>),
}

impl Value {
    /// The value in its base unit (bytes, seconds, bit/s or Hz), if it is a quantity.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) => Some(number),
            Self::Size(size) => Some(size.0 as f64),
            Self::Time(time) => Some(time.secs()),
            Self::Rate(rate) => Some(rate.0),
            Self::Clock(clock) => Some(clock.0),
            Self::Flag(_) | Self::Word(_) | Self::Text(_) | Self::List(_) | Self::Histogram(_) => {
                None
            }
        }
    }

    /// A quantity of the same kind, from a number in its base unit.
    pub fn like(&self, number: f64) -> Self {
        match self {
            Self::Count(_) => Self::Count(number.round() as u64),
            Self::Size(_) => Self::Size(Bytes(number.round() as u64)),
            Self::Time(_) => Self::Time(Time((number * 1e12).round() as u64)),
            Self::Rate(_) => Self::Rate(Rate(number.round())),
            Self::Clock(_) => Self::Clock(Hertz(number.round())),
            _ => Self::Number(number),
        }
    }

    /// Counts and sizes are plain numbers; other quantities keep their unit, so that they read back.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Flag(flag) => (*flag).into(),
            Self::Count(count) | Self::Size(Bytes(count)) => (*count).into(),
            Self::Number(number) => (*number).into(),
            Self::List(items) => items.as_slice().into(),
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Size(size) => size.fmt(f),
            Self::Time(time) => time.fmt(f),
            Self::Rate(rate) => rate.fmt(f),
            Self::Clock(clock) => clock.fmt(f),
            Self::Word(word) => f.pad(word),
            Self::Text(text) => f.pad(text),
            Self::Histogram(histogram) => f.pad(&histogram.to_string()),
            Self::List(items) => {
                let items: Vec<String> = items.iter().map(u64::to_string).collect();
                f.pad(&items.join(","))
            }
        }
    }
}
