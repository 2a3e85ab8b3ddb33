//! Quantities as people type them. `Display` gives text that parses back to the same value.

use std::fmt;
use std::str::FromStr;

use super::{Bytes, Hertz, Rate, Time};

const TIME_UNITS: [(&str, u64); 5] =
    [("s", 1_000_000_000_000), ("ms", 1_000_000_000), ("us", 1_000_000), ("ns", 1_000), ("ps", 1)];
const SIZE_UNITS: [(&str, u64); 5] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10), ("B", 1)];

/// A number of 0 or more, and the unit that follows it.
struct Quantity<'a> {
    text: &'a str,
    number: f64,
    /// The number again if it is written as an integer, since an `f64` holds only 53 bits.
    integer: Option<u64>,
    /// As typed, without spaces.
    unit: String,
}

impl<'a> Quantity<'a> {
    fn split(text: &'a str) -> Result<Self, String> {
        let text = text.trim();
        if text.starts_with(['-', '−']) {
            return Err(format!("`{text}` is negative"));
        }
        let unsigned = text.strip_prefix('+').unwrap_or(text);
        let (digits, unit) = unsigned.split_at(number_length(unsigned));
        let digits = digits.replace('_', "");
        let number = digits.parse().map_err(|_| format!("`{text}` is not a number"))?;
        if unit.starts_with(',') {
            return Err(format!(
                "`{text}` has a comma; write decimals with a point, and thousands with nothing"
            ));
        }
        let unit = unit.split_whitespace().collect();
        Ok(Self { text, number, integer: digits.parse().ok(), unit })
    }

    /// The number times `scale`, rounded to a whole one.
    fn scaled(&self, scale: u64) -> Result<u64, String> {
        let value = match self.integer {
            Some(integer) => integer.checked_mul(scale),
            None => Some((self.number * scale as f64).round())
                .filter(|value| *value < u64::MAX as f64)
                .map(|value| value as u64),
        };
        value.ok_or_else(|| format!("`{}` is too large", self.text))
    }

    fn needs_unit(&self, example: &str) -> String {
        format!("`{0}` needs a unit, as in {0}{example}", self.text)
    }

    fn unknown_unit(&self, of: &str, units: &str) -> String {
        format!("`{}` is not a unit of {of} ({units})", self.unit)
    }
}

/// Where the number at the start of `text` ends. An `e` belongs to it only before digits.
fn number_length(text: &str) -> usize {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_');
    let after_exponent = rest
        .strip_prefix(['e', 'E'])
        .map(|exponent| exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        .filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
        .map(|digits| digits.trim_start_matches(|c: char| c.is_ascii_digit()));
    text.len() - after_exponent.unwrap_or(rest).len()
}

/// The power of 1000 or 1024 that a unit's first letter stands for, and the rest of the unit.
fn prefix(unit: &str) -> (u32, &str) {
    (1..)
        .zip([['k', 'K'], ['m', 'M'], ['g', 'G'], ['t', 'T']])
        .find_map(|(power, letters)| Some((power, unit.strip_prefix(letters)?)))
        .unwrap_or((0, unit))
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = Quantity::split(text)?;
        let unit = quantity.unit.to_lowercase().replace(['µ', 'μ'], "u");
        let scale = match unit.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(&unit) {
            "" if quantity.number == 0.0 => 0,
            "" => return Err(quantity.needs_unit("us")),
            "min" | "minute" => Self::from_secs(60).0,
            "s" | "sec" | "second" => Self::from_secs(1).0,
            "ms" | "msec" | "millisecond" => Self::from_millis(1).0,
            "us" | "usec" | "microsecond" => Self::from_micros(1).0,
            "ns" | "nsec" | "nanosecond" => Self::from_nanos(1).0,
            "ps" | "psec" | "picosecond" => 1,
            _ => return Err(quantity.unknown_unit("time", "ps, ns, us, ms, s")),
        };
        quantity.scaled(scale).map(Self)
    }
}

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = Quantity::split(text)?;
        match prefix(&quantity.unit.to_lowercase()) {
            (0, "") if quantity.number.fract() > 0.0 => Err(quantity.needs_unit("MiB")),
            (power, "" | "b" | "byte" | "bytes") | (power @ 1.., "i" | "ib") => {
                quantity.scaled(1024u64.pow(power)).map(Self)
            }
            _ => Err(quantity.unknown_unit("size", "B, KiB, MiB, GiB")),
        }
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = Quantity::split(text)?;
        let (power, unit) = prefix(&quantity.unit);
        let lower = unit.to_lowercase();
        let stem = ["/s", "/sec", "ps"].iter().find_map(|end| lower.strip_suffix(end));
        // A capital B means bytes to some and nothing to others, unless all is in capitals.
        let capital = unit.starts_with('B') && unit != "BPS";
        match stem.unwrap_or(&lower) {
            "" if power == 0 && unit.is_empty() => Err(quantity.needs_unit("Gbps")),
            stem @ ("b" | "ib" | "byte" | "bytes") if capital || stem != "b" => {
                Err(format!("`{}` may mean bytes or bits; give bits, as in 200Gbps", quantity.text))
            }
            "" | "b" | "be" | "bit" | "bits" => {
                quantity.scaled(1000u64.pow(power)).map(|bits| Self(bits as f64))
            }
            _ => Err(quantity.unknown_unit("rate", "Mbps, Gbps, Tbps")),
        }
    }
}

impl FromStr for Hertz {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = Quantity::split(text)?;
        match prefix(&quantity.unit.to_lowercase()) {
            (0, "") => Err(quantity.needs_unit("GHz")),
            (power, "" | "hz") => {
                quantity.scaled(1000u64.pow(power)).map(|hertz| Self(hertz as f64))
            }
            _ => Err(quantity.unknown_unit("frequency", "MHz, GHz")),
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
    let (letter, scale) = [("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)]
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
