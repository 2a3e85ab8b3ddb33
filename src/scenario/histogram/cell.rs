//! What one cell holds: a number, a percentile or the ends of a bin.

use super::words::{is_among, says};
use crate::scenario::kind::quote;
use crate::units::numerals::Decimal;

const BELOW: [&str; 7] = ["<", "≤", "up to ", "under ", "below ", "less than ", "at most "];
const ABOVE: [&str; 6] = [">", "≥", "over ", "above ", "more than ", "at least "];
const AND_ABOVE: [&str; 5] = ["+", " or more", " and more", " and above", " and up"];
const BETWEEN: [&str; 11] = ["...", "..", "…", "->", "→", " to ", "–", "—", "−", "~", "-"];
const ENDLESS: &str = "inf +inf -inf infinity +infinity -infinity ∞ +∞ -∞ ... … more";

/// A bin as it is written. An end that it lacks is `None`.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends<'a> {
    pub low: Option<&'a str>,
    pub high: Option<&'a str>,
    pub excludes_low: bool,
    pub excludes_high: bool,
}

impl<'a> Ends<'a> {
    /// Of `64`, `1-100`, `[1, 100)`, `<=64` and the like.
    pub fn of(cell: &'a str) -> Self {
        let inner =
            cell.strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')', '[']));
        if let Some(inner) = inner {
            let comma = || inner.split_once(',').filter(|(_, high)| !high.contains(','));
            let pair = inner.split_once(';').or(inner.split_once(", ")).or_else(comma);
            let (low, high) = pair.or_else(|| range(inner)).unwrap_or((inner, inner));
            let (excludes_low, excludes_high) = (cell.starts_with('('), !cell.ends_with(']'));
            Self { excludes_low, excludes_high, ..Self::between(low, high) }
        } else if let Some((low, high)) = range(cell) {
            Self::between(low, high)
        } else if after(cell, &BELOW).is_some() {
            Self::between("", cell)
        } else if after(cell, &ABOVE).is_some() {
            Self::between(cell, "")
        } else {
            let open = AND_ABOVE.iter().find_map(|mark| cell.strip_suffix(mark));
            open.map_or_else(|| Self::between(cell, cell), |low| Self::between(low, ""))
        }
    }

    pub fn between(low: &'a str, high: &'a str) -> Self {
        let end = |text: &'a str, marks: &[&str]| {
            let text = text.trim();
            let rest = after(text, marks).unwrap_or(text);
            let is_strict = text.starts_with(['<', '>']) && !rest.starts_with('=');
            let rest = rest.trim_start_matches('=').trim();
            ((!rest.is_empty() && !is_among(rest, ENDLESS)).then_some(rest), is_strict)
        };
        let ((low, excludes_low), (high, excludes_high)) = (end(low, &ABOVE), end(high, &BELOW));
        Self { low, high, excludes_low, excludes_high }
    }
}

fn after<'a>(text: &'a str, marks: &[&str]) -> Option<&'a str> {
    marks.iter().find_map(|mark| {
        let (start, rest) = text.split_at_checked(mark.len())?;
        start.eq_ignore_ascii_case(mark).then_some(rest)
    })
}

fn range(cell: &str) -> Option<(&str, &str)> {
    BETWEEN.iter().find_map(|mark| {
        let mut pairs =
            cell.match_indices(mark).map(|(at, _)| (&cell[..at], &cell[at + mark.len()..]));
        // The minus of `-5` or `1e-3` parts nothing.
        let is_mantissa = |low: &str| {
            low.strip_suffix(['e', 'E']).is_some_and(|rest| rest.ends_with(char::is_numeric))
        };
        pairs
            .find(|(low, _)| !is_mantissa(low) && !low.is_empty())
            .filter(|(low, _)| low.contains(char::is_numeric))
    })
}

/// Whether it is data, and so neither a heading nor a title.
pub(super) fn is_value(cell: &str) -> bool {
    let Ends { low, high, .. } = Ends::of(cell);
    let starts_as_number = |text: &str| {
        text.trim_start_matches(['.', '-', '+']).starts_with(|c: char| c.is_ascii_digit())
    };
    // `1-CDF` is a heading.
    let is_number = low.or(high).is_some_and(starts_as_number);
    is_number && !(cell.starts_with('1') && says(cell, "cdf")) || percentile_digits(cell).is_some()
}

/// The number and what follows it.
pub(super) fn split_unit(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
    (number.trim(), &cell[number.len()..])
}

/// The decimal mark that a cell's numbers prove.
pub(super) fn decimal_mark(cell: &str) -> Option<Decimal> {
    let Ends { low, high, .. } = Ends::of(cell);
    low.into_iter().chain(high).find_map(|end| Decimal::shown_by(split_unit(end).0))
}

/// Reads `text`, which is part of `cell`.
pub(super) fn number(text: &str, cell: &str, decimal: Option<Decimal>) -> Result<f64, String> {
    let read = decimal.unwrap_or(Decimal::Point).read(text);
    if decimal.is_none() && read != Decimal::Comma.read(text) {
        return Err(format!(
            "{} could have decimals or thousands; write it with neither mark",
            quote(cell)
        ));
    }
    read.ok_or_else(|| format!("{} is not a number", quote(cell)))
}

pub(super) fn count(cell: &str, decimal: Option<Decimal>) -> Result<f64, String> {
    number(cell.trim_end_matches('%').trim(), cell, decimal).and_then(super::check_count)
}

/// The percent that a label such as `p50`, `p999`, `90th` or `max` stands for.
pub(super) fn percentile(cell: &str) -> Option<f64> {
    let named = [("min minimum", 0.0), ("median", 50.0), ("max maximum", 100.0)];
    let Some(digits) = percentile_digits(cell) else {
        return named.iter().find(|(list, _)| is_among(cell, list)).map(|(_, percent)| *percent);
    };
    let text = match digits.strip_prefix("99") {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => format!("99.{rest}"),
        _ => digits.replace([',', '_'], "."),
    };
    text.parse().ok().filter(|percent| *percent <= 100.0)
}

fn percentile_digits(cell: &str) -> Option<&str> {
    let cell = cell.strip_suffix(" percentile").unwrap_or(cell);
    let ordinal = || ["th", "st", "nd", "rd"].iter().find_map(|end| cell.strip_suffix(end));
    let digits = cell.strip_prefix(['p', 'P']).or_else(ordinal)?;
    let is_part = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '_');
    (digits.starts_with(|c: char| c.is_ascii_digit()) && digits.chars().all(is_part))
        .then_some(digits)
}
