//! Quantities as people type them. `Display` gives text that parses back to the same value.

use std::fmt;
use std::str::FromStr;

use super::{Bytes, Hertz, Rate, Time};

const TIME_UNITS: [(&str, u64); 5] =
    [("s", 1_000_000_000_000), ("ms", 1_000_000_000), ("us", 1_000_000), ("ns", 1_000), ("ps", 1)];
const SIZE_UNITS: [(&str, u64); 5] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10), ("B", 1)];

/// Splits `1.5 GiB` into the number and the unit as typed.
fn split(text: &str) -> Result<(f64, &str), String> {
    let text = text.trim();
    let end =
        text.find(|c: char| !(c.is_ascii_digit() || c == '.' || c == '_')).unwrap_or(text.len());
    let number = text[..end].replace('_', "").parse();
    let number =
        number.map_err(|_| format!("`{text}` does not start with a number of 0 or more"))?;
    Ok((number, text[end..].trim()))
}

fn whole(value: f64, text: &str) -> Result<u64, String> {
    if value < 9e18 { Ok(value.round() as u64) } else { Err(format!("`{text}` is too large")) }
}

/// The power of 1000 or 1024 that a unit's first letter stands for, and the rest of the unit.
fn prefix(unit: &str) -> (i32, &str) {
    (1..)
        .zip(["k", "m", "g", "t"])
        .find_map(|(power, letter)| Some((power, unit.strip_prefix(letter)?)))
        .unwrap_or((0, unit))
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split(text)?;
        let unit = unit.to_lowercase().replace(['µ', 'μ'], "u");
        match TIME_UNITS.iter().find(|(name, _)| *name == unit) {
            Some(&(_, scale)) => whole(number * scale as f64, text).map(Self),
            None if unit.is_empty() && number == 0.0 => Ok(Self::ZERO),
            None if unit.is_empty() => Err(format!("`{text}` needs a unit, as in {number}us")),
            None => Err(format!("`{unit}` is not a unit of time")),
        }
    }
}

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split(text)?;
        match prefix(&unit.to_lowercase()) {
            (power, "" | "b" | "ib") => whole(number * 1024f64.powi(power), text).map(Self),
            _ => Err(format!("`{unit}` is not a unit of size")),
        }
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split(text)?;
        if unit.ends_with("B/s") || unit.ends_with("Bps") {
            return Err(format!("`{text}` may mean bytes or bits; give bits, as in 200Gbps"));
        }
        match prefix(&unit.to_lowercase()) {
            (0, "") => Err(format!("`{text}` needs a unit, as in {number}Gbps")),
            (power, "" | "bps" | "b/s" | "bit" | "bit/s") => {
                Ok(Self((number * 1000f64.powi(power)).round()))
            }
            _ => Err(format!("`{unit}` is not a unit of rate")),
        }
    }
}

impl FromStr for Hertz {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split(text)?;
        match prefix(&unit.to_lowercase()) {
            (0, "") => Err(format!("`{text}` needs a unit, as in {number}GHz")),
            (power, "" | "hz") => Ok(Self((number * 1000f64.powi(power)).round())),
            _ => Err(format!("`{unit}` is not a unit of frequency")),
        }
    }
}

/// Writes `value` in the largest unit that divides it.
fn write_whole(f: &mut fmt::Formatter<'_>, value: u64, units: &[(&str, u64); 5]) -> fmt::Result {
    let (name, scale) = units
        .iter()
        .find(|(_, scale)| value >= *scale && value.is_multiple_of(*scale))
        .unwrap_or(&units[4]);
    f.pad(&format!("{}{name}", value / scale))
}

fn write_decimal(f: &mut fmt::Formatter<'_>, value: f64, unit: &str) -> fmt::Result {
    let (letter, scale) = [("G", 1e9), ("M", 1e6), ("k", 1e3)]
        .into_iter()
        .find(|(_, scale)| value >= *scale)
        .unwrap_or(("", 1.0));
    f.pad(&format!("{}{letter}{unit}", value / scale))
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => f.pad("0us"),
            picos => write_whole(f, picos, &TIME_UNITS),
        }
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_whole(f, self.0, &SIZE_UNITS)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_decimal(f, self.0, "bps")
    }
}

impl fmt::Display for Hertz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_decimal(f, self.0, "Hz")
    }
}
