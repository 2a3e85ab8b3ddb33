//! The ends of a bin as amounts, each in the right unit.

use super::cell::{Ends, number, split_unit};
use super::{Measure, words};
use crate::scenario::kind::quote;
use crate::units::numerals::Decimal;

const UNIT_LENGTH_MAX: usize = 16;

/// In bytes or picoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    /// `None` if it starts where the bin before it ends.
    pub low: Option<u64>,
    /// `None` if it has no upper end.
    pub high: Option<u64>,
}

/// What a heading says of the bare numbers under it.
#[derive(Clone, Copy)]
struct Unit<'a> {
    name: Option<&'a str>,
    is_stated: bool,
}

pub(super) struct Reader<'a> {
    measure: Measure,
    decimal: Option<Decimal>,
    /// Of the lower end and the upper.
    units: [Unit<'a>; 2],
    /// The upper end of the row before.
    previous: Option<u64>,
}

impl<'a> Reader<'a> {
    pub fn new(headings: [&'a str; 2], measure: Measure, decimal: Option<Decimal>) -> Self {
        let units = headings.map(|heading| Unit {
            name: words::unit(heading, measure),
            is_stated: words::stated_unit(heading, measure).is_some(),
        });
        Self { measure, decimal, units, previous: None }
    }

    /// A value or a bin in one cell.
    pub fn cell(&mut self, cell: &str) -> Result<Span, String> {
        let ends = Ends::of(cell);
        let heading = self.units[0].name;
        let units = match ends.low.zip(ends.high) {
            Some((low, high)) if is_bare(low) != is_bare(high) => self.shared(low, high, cell)?,
            _ => [heading; 2],
        };
        self.span(ends, units)
    }

    /// A bin in two columns.
    pub fn pair(&mut self, low: &str, high: &str) -> Result<Span, String> {
        let ends = Ends::between(low, high);
        if ends.low.is_none() && !low.is_empty() && !low.starts_with(['-', '.', '…']) {
            return Err(format!("a bin cannot start at {}", quote(low)));
        }
        let [lower, upper] = self.units;
        for (end, own, other) in [(ends.low, lower, upper), (ends.high, upper, lower)] {
            // In `from,to (KiB)` the first may be bytes or KiB.
            if let Some(end) = end.filter(|end| is_bare(end) && other.is_stated && !own.is_stated)
                && own.name.is_some()
                && self.amount(end, own.name)? != self.amount(end, other.name)?
            {
                return Err(format!(
                    "{} needs a unit, since only the other end's heading has one",
                    quote(end)
                ));
            }
        }
        let stated = |unit: Unit<'a>| unit.name.filter(|_| unit.is_stated);
        self.span(ends, [lower.name.or(stated(upper)), upper.name.or(stated(lower))])
    }

    /// The units of a bin with one on one end only. `1-4KiB` shares it, and `512-1KiB` cannot.
    fn shared<'b>(
        &self,
        low: &'b str,
        high: &'b str,
        cell: &str,
    ) -> Result<[Option<&'b str>; 2], String>
    where
        'a: 'b,
    {
        let written = Some(split_unit(if is_bare(low) { high } else { low }).1);
        let heading = self.units[0];
        let forward = |unit| {
            let (low, high) = (self.amount(low, unit).ok()?, self.amount(high, unit).ok()?);
            (low < high).then_some((low, high))
        };
        let adjoins = |(low, _): (u64, u64)| {
            self.previous.is_some_and(|end| low.abs_diff(end) <= (end / 16).max(1))
        };
        let unit = match (forward(written), forward(heading.name)) {
            (Some(one), Some(other)) if one == other => written,
            (None, Some(_)) => heading.name,
            (Some(one), Some(other)) if adjoins(other) && !adjoins(one) => heading.name,
            (Some(one), Some(_)) if !is_bare(low) || heading.is_stated && !adjoins(one) => {
                return Err(format!(
                    "{} can be read in two ways; give each end its unit",
                    quote(cell)
                ));
            }
            _ => written,
        };
        Ok([unit; 2])
    }

    fn span(&mut self, ends: Ends, units: [Option<&str>; 2]) -> Result<Span, String> {
        let amount = |end: Option<&str>, unit| end.map(|end| self.amount(end, unit)).transpose();
        let mut span =
            Span { low: amount(ends.low, units[0])?, high: amount(ends.high, units[1])? };
        self.previous = span.high;
        if let (Some(low), Some(high)) = (span.low, span.high)
            && low > high
        {
            let [low, high] = [low, high].map(|end| self.measure.value(end));
            return Err(format!("the bin from {low} to {high} runs backward"));
        }
        // Sizes are whole, so `[2, 4)` holds 2 and 3.
        if self.measure == Measure::Size
            && let Some(high) = &mut span.high
        {
            *high -= u64::from(ends.excludes_high && *high > span.low.unwrap_or(0));
            span.low = span.low.map(|low| low + u64::from(ends.excludes_low && low < *high));
        }
        Ok(span)
    }

    fn amount(&self, end: &str, unit: Option<&str>) -> Result<u64, String> {
        let (digits, own) = split_unit(end);
        let number =
            number(if own.len() > UNIT_LENGTH_MAX { "" } else { digits }, end, self.decimal)?;
        let example = if self.measure == Measure::Size { "size_bytes" } else { "time_us" };
        match Some(own).filter(|own| !own.is_empty()).or(unit) {
            Some(unit) => self.measure.amount(&format!("{number}{unit}")),
            None if number == 0.0 => Ok(0),
            None => Err(format!(
                "{} needs a unit, there or in a heading such as `{example}`",
                quote(digits)
            )),
        }
    }
}

fn is_bare(end: &str) -> bool {
    split_unit(end).1.is_empty()
}
