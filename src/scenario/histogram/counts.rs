//! Each bin's own count, from counts that may be cumulative.

use super::span::Span;
use super::{Bin, Measure};

/// How far rounded shares may miss their whole.
const SUM_SLACK: f64 = 0.02;
/// How far the last share of a CDF may miss it.
const END_SLACK: f64 = 0.0011;
const STATE_IT: &str =
    "give the column the heading `cumulative` if it is, and `count` if it is not";

/// What a heading says of its counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tally {
    Own,
    /// As `hits`: each row's own, if they are whole numbers.
    Events,
    Unstated,
    /// Parts of 1 or of 100, which people also write above a CDF.
    Share,
    Cumulative,
    /// Cumulative parts of 1 or of 100.
    Cdf,
    Percentile,
}

impl Tally {
    pub fn is_cumulative(self) -> bool {
        matches!(self, Self::Cumulative | Self::Cdf | Self::Percentile)
    }

    pub fn accumulated(self) -> Self {
        match self {
            Self::Own | Self::Events | Self::Unstated => Self::Cumulative,
            Self::Share => Self::Cdf,
            _ => self,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub line: u64,
    pub span: Span,
    pub count: f64,
}

/// A file's rows in their order, and what it says about them.
pub(super) struct Series {
    pub entries: Vec<Entry>,
    pub tally: Tally,
    pub is_percent: bool,
    /// Each bin is written to hold those before it, as in `<=64`, `<=128`.
    pub is_nested: bool,
    /// The lines that give a total, and their figures.
    pub totals: Vec<(u64, f64)>,
}

impl Series {
    pub fn bins(mut self, measure: Measure) -> Result<Vec<Bin>, String> {
        let rises_as_written = self.entries.is_sorted_by_key(|one| one.count);
        let place = |one: &Entry| (one.span.high.is_none(), one.span.high, one.span.low);
        self.entries.sort_by(|a, b| place(a).cmp(&place(b)).then(a.count.total_cmp(&b.count)));
        self.tally = match self.tally {
            tally if self.is_percent && tally.is_cumulative() => match tally {
                Tally::Percentile => tally,
                _ => Tally::Cdf,
            },
            Tally::Events | Tally::Unstated | Tally::Own if self.is_percent => Tally::Share,
            Tally::Events if self.are_whole() => Tally::Own,
            Tally::Events => Tally::Unstated,
            tally => tally,
        };
        let is_cumulative =
            self.tally.is_cumulative() || self.turns_out_cumulative(rises_as_written)?;
        if is_cumulative {
            self.check_end()?;
            self.subtract(measure)?;
        }
        self.check_totals(is_cumulative)?;
        let (mut bins, mut previous) = (Vec::new(), 0);
        let floor = self.entries.first().and_then(|first| first.span.low);
        for (at, &Entry { line, span, count }) in self.entries.iter().enumerate() {
            let is_outer = is_cumulative && at > 0 && span.low == floor;
            let low = span.low.filter(|_| !is_outer).unwrap_or(previous);
            previous = span.high.unwrap_or(previous);
            if count > 0.0 {
                let high = span.high.ok_or_else(|| super::open_end(measure, low));
                let bin = high.and_then(|high| Bin::new(measure, low, high, count));
                bins.push(bin.map_err(|cause| format!("line {line}: {cause}"))?);
            }
        }
        Ok(bins)
    }

    fn counts(&self) -> impl Iterator<Item = f64> {
        self.entries.iter().map(|one| one.count)
    }

    fn top(&self) -> f64 {
        self.counts().fold(0.0, f64::max)
    }

    fn are_whole(&self) -> bool {
        self.counts().all(|count| count.fract() == 0.0)
    }

    /// What the counts are parts of, if they are shares.
    fn whole(&self) -> f64 {
        if self.top() <= 1.0 + END_SLACK { 1.0 } else { 100.0 }
    }

    fn is_total(&self, figure: f64, total: f64) -> bool {
        let is_exact = self.are_whole() && self.tally != Tally::Share && total != 100.0;
        (figure - total).abs() <= if is_exact { 0.0 } else { SUM_SLACK * total }
    }

    /// For counts that no heading calls cumulative. It is an error if that cannot be told.
    fn turns_out_cumulative(&self, rises_as_written: bool) -> Result<bool, String> {
        let (top, whole, sum) = (self.top(), self.whole(), self.counts().sum::<f64>());
        let rises = self.counts().is_sorted();
        let total_is = |figure| self.totals.iter().any(|(_, total)| self.is_total(figure, *total));
        let adds_up = self.tally != Tally::Own && (sum / whole - 1.0).abs() <= SUM_SLACK;
        if sum == top
            || total_is(sum)
            || adds_up && (self.tally == Tally::Share || !self.are_whole())
        {
            return Ok(false);
        }
        let is_share =
            self.tally == Tally::Share && sum > whole && top <= whole * (1.0 + END_SLACK);
        let is_full = (top / whole - 1.0).abs() <= END_SLACK;
        let varies = self.counts().any(|count| count < top);
        // Shares that add up to more than all cannot be each row's own.
        let is_cdf = is_share && is_full && varies && !(self.is_percent && whole == 1.0);
        if rises && (is_cdf || total_is(top) && (self.tally != Tally::Own || self.is_nested)) {
            return Ok(true);
        }
        if rises && self.is_nested {
            return Err(
                "the counts never fall, so each may hold those before it; give the column \
                        the heading `cumulative` if so, and else give each bin its lower end"
                    .to_owned(),
            );
        }
        let is_suspect = match self.tally {
            Tally::Share => {
                let falls = self.entries.is_sorted_by(|a, b| a.count >= b.count);
                is_share && (rises || rises_as_written || falls)
            }
            Tally::Unstated => (rises || rises_as_written) && self.levels_off(),
            _ => false,
        };
        match is_suspect && varies && self.totals.is_empty() {
            true if rises => Err(format!("the column of counts looks cumulative; {STATE_IT}")),
            true => {
                Err("the column of counts looks cumulative, from the largest value down; give \
                         each row's own count, under the heading `count`"
                    .to_owned())
            }
            false => Ok(false),
        }
    }

    /// Whether rising counts end as a CDF does: at 1 or 100, or slowly at or near a round number.
    fn levels_off(&self) -> bool {
        let top = self.top();
        let second = self.counts().filter(|count| *count < top).fold(0.0, f64::max);
        let round = 10f64.powf(top.log10().round());
        let is_slow = self.entries.len() > 2 && second >= 0.8 * top;
        let is_near = (0.95..=1.0 + END_SLACK).contains(&(top / self.whole()));
        top == self.whole()
            || is_near && (is_slow || !self.are_whole())
            || is_slow && top == round && top > 100.0
    }

    /// A CDF that stops early leaves the largest values unknown, and those weigh most in the mean.
    fn check_end(&self) -> Result<(), String> {
        let (top, whole) = (self.top(), self.whole());
        let (is_share, slack) = match self.tally {
            Tally::Percentile => (true, 1e-9),
            Tally::Cdf => (self.is_percent || top <= 100.0, END_SLACK),
            _ => (!self.are_whole() && top <= 100.0, END_SLACK),
        };
        match self.entries.last() {
            Some(last) if is_share && top < whole * (1.0 - slack) => Err(format!(
                "line {}: the shares stop at {top} of {whole}, so the largest values are unknown; \
                 add a row for {whole} with the largest",
                last.line
            )),
            Some(last) if is_share && top > whole * (1.0 + SUM_SLACK) => {
                Err(format!("line {}: the shares reach {top}, which is above 100", last.line))
            }
            _ => Ok(()),
        }
    }

    fn subtract(&mut self, measure: Measure) -> Result<(), String> {
        let mut before = 0.0;
        for one in &mut self.entries {
            let rise = one.count - before;
            if rise < 0.0 {
                return Err(format!(
                    "line {}: the cumulative count falls from {before} to {} as the {measure} \
                     rises; give each row's own count under the heading `{measure},count`",
                    one.line, one.count
                ));
            }
            before = one.count;
            one.count = if rise.fract() == 0.0 { rise } else { tidy(rise) };
        }
        Ok(())
    }

    fn check_totals(&self, is_cumulative: bool) -> Result<(), String> {
        let sum: f64 = self.counts().sum();
        let Some((line, total)) = self.totals.iter().find(|(_, total)| !self.is_total(sum, *total))
        else {
            return Ok(());
        };
        let hint = match !is_cumulative && *total == self.top() {
            true => "if they are cumulative, give their column the heading `cumulative`",
            false => "mend the rows or remove the total",
        };
        Err(format!(
            "line {line}: the total is {total}, but the counts come to {}; {hint}",
            tidy(sum)
        ))
    }
}

/// Without the noise of binary fractions, so that 0.95 less 0.7 is saved as 0.25.
fn tidy(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}
