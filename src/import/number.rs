//! Numbers as tools print them in any locale. None is negative, infinite or NaN.

use crate::units::numerals::{Decimal, ungroup};

fn could_be_number(word: &str) -> bool {
    word.len() <= 32 && word.starts_with(|c: char| c.is_ascii_digit())
}

pub fn is_digits(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// A whole number, whose thousands may be set off by commas.
pub fn integer(word: &str) -> Option<u64> {
    grouped(word, &[','])
}

/// A whole number whose digits may be grouped by any of `marks`.
pub fn grouped(word: &str, marks: &[char]) -> Option<u64> {
    match word {
        _ if !could_be_number(word) => None,
        _ if is_digits(word) => word.parse().ok(),
        _ => ungroup(word, marks)?.parse().ok(),
    }
}

/// A number with a decimal point or comma, which is the last mark in it.
pub fn fraction(word: &str) -> Option<f64> {
    could_be_number(word).then_some(())?;
    let (whole, _) = word.rsplit_once(['.', ',']).filter(|(_, part)| is_digits(part))?;
    let mark = if word.as_bytes()[whole.len()] == b'.' { Decimal::Point } else { Decimal::Comma };
    mark.read(word)
}

/// A number that may have a fraction.
pub fn decimal(word: &str) -> Option<f64> {
    if is_digits(word) { integer(word).map(|whole| whole as f64) } else { fraction(word) }
}

pub fn percent(word: &str) -> Option<f64> {
    decimal(word.strip_suffix('%')?)
}

/// Drops the noise that sums of decimal fractions gather.
pub fn tidy(value: f64) -> f64 {
    (value * 1e9).round() / 1e9 + 0.0
}

/// `None` when the quotient is undefined.
pub fn ratio(above: f64, below: f64) -> Option<f64> {
    Some(above / below).filter(|ratio| ratio.is_finite())
}
