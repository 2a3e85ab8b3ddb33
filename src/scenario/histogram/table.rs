//! A histogram's bins from CSV. What could be read in two ways is refused.

use super::cell::{self, is_value};
use super::columns::{Columns, Counts, Values};
use super::counts::{Entry, Series, Tally};
use super::rows::{self, Row};
use super::span::{self, Span};
use super::{Bin, Histogram, Measure, totals};
use crate::scenario::kind::quote;
use crate::units::numerals::Decimal;

/// How many rows above the data may be its heading, and how many tell what a column holds.
const SAMPLE_ROWS: usize = 32;
const COLUMNS_MAX: usize = 1024;
/// How far two columns may differ, as a part of all, and still say the same.
const AGREEMENT: f64 = 0.01;

struct Table<'a> {
    measure: Measure,
    decimal: Option<Decimal>,
    heading: Option<&'a Row>,
    columns: Columns,
    rows: Vec<&'a Row>,
    totals: Vec<&'a Row>,
}

pub(super) fn bins(text: &str, measure: Measure) -> Result<Vec<Bin>, String> {
    let (separator, rows) = rows::read(text)?;
    if let Some(row) = rows.iter().find(|row| row.cells.len() > COLUMNS_MAX) {
        let cause =
            format!("the row has {} cells, and the limit is {COLUMNS_MAX}", row.cells.len());
        return Err(on(row)(cause));
    }
    let table = Table::new(&rows, separator, measure)?;
    let (spans, counts) = (table.spans()?, table.counts());
    let bins = table.bins(&spans, counts)?;
    for &rival in &table.columns.rivals {
        if !table.bins(&spans, rival).is_ok_and(|other| agree(&bins, &other, measure)) {
            let [one, other] = [counts, rival].map(|column| quote(table.heading(column.at)));
            return Err(format!(
                "both {one} and {other} may be the counts, and they differ; keep one"
            ));
        }
    }
    Ok(bins)
}

fn on(row: &Row) -> impl Fn(String) -> String {
    move |cause| format!("line {}: {cause}", row.line)
}

fn agree(one: &[Bin], other: &[Bin], measure: Measure) -> bool {
    let [Ok(one), Ok(other)] = [one, other].map(|bins| Histogram::new(measure, bins.to_vec()))
    else {
        // The caller names what is wrong with the first.
        return Histogram::new(measure, one.to_vec()).is_err();
    };
    let share = |of: &Histogram, bin: &Bin| {
        let rows = of.bins.partition_point(|one| (one.low, one.high) <= (bin.low, bin.high));
        rows.checked_sub(1).map_or(0.0, |at| of.totals[at] / of.totals[of.totals.len() - 1])
    };
    (one.bins.iter().chain(&other.bins))
        .all(|bin| (share(&one, bin) - share(&other, bin)).abs() <= AGREEMENT)
}

/// The column that holds `p50` and the like.
fn labels(rows: &[Row]) -> Option<usize> {
    let sample = || rows.iter().filter(|row| !row.is_comment).take(SAMPLE_ROWS);
    let width = sample().map(|row| row.cells.len()).max()?;
    (0..width).find(|&at| sample().filter_map(|row| cell::percentile(row.cell(at))).count() > 1)
}

impl<'a> Table<'a> {
    fn new(all: &'a [Row], separator: u8, measure: Measure) -> Result<Self, String> {
        let values = |row: &Row| row.cells.iter().filter(|cell| is_value(cell)).count();
        let start =
            all.iter().position(|row| !row.is_comment && values(row) > 1).unwrap_or(all.len());
        let labels = labels(all);
        let named = |row: &Row| Columns::named(&row.cells, labels, measure);
        // NumPy writes the heading as a comment, and a spreadsheet may have titles above it.
        let above = (start.saturating_sub(SAMPLE_ROWS)..start).rev();
        let headings = above.filter_map(|at| Some((at, named(&all[at]).ok()?)));
        let found = headings.min_by_key(|(at, _)| all[*at].is_comment);
        let is_title = |row: &Row| row.is_comment || row.cells.len() == 1 && !is_value(row.cell(0));
        let (first, heading, columns) = match found {
            Some((at, columns)) => (at + 1, Some(&all[at]), columns),
            None => {
                let at = all.iter().position(|row| !is_title(row)).ok_or("the file has no rows")?;
                let row = &all[at];
                if values(row) == 0 {
                    named(row).map_err(on(row))?;
                }
                (at, None, Columns::unnamed(&row.cells, labels, measure).map_err(on(row))?)
            }
        };
        let body = Vec::from_iter(all[first..].iter().filter(|row| !row.is_comment));
        let shown =
            body.iter().flat_map(|row| &row.cells).find_map(|cell| cell::decimal_mark(cell));
        let decimal = shown.or((separator == b',').then_some(Decimal::Point));
        let (rows, mut totals) = totals::part(body, &columns);
        let above = all[first.saturating_sub(SAMPLE_ROWS)..first].iter();
        totals.extend(above.filter(|row| !row.is_comment && totals::is_label(row.cell(0))));
        Ok(Self { measure, decimal, heading, columns, rows, totals })
    }

    fn heading(&self, at: usize) -> &'a str {
        self.heading.map_or("", |row| row.cell(at))
    }

    fn spans(&self) -> Result<Vec<Span>, String> {
        let Columns { values, counts, width, .. } = self.columns;
        let [low, high] = values.ends();
        let headings = [low, high].map(|at| self.heading(at));
        let mut reader = span::Reader::new(headings, self.measure, self.decimal);
        let mut span = |row: &Row| {
            if !(counts.at.max(low) + 1..=width).contains(&row.cells.len()) {
                return Err(format!(
                    "the row has {} cells, and the first has {width}",
                    row.cells.len()
                ));
            }
            match values {
                _ if row.cell(low).is_empty() && row.cell(high).is_empty() => {
                    Err(format!("the row has no {}", self.measure))
                }
                Values::Pair(..) => reader.pair(row.cell(low), row.cell(high)),
                _ => reader.cell(row.cell(low)),
            }
        };
        let spans = self.rows.iter().map(|row| span(row).map_err(on(row)));
        let mut spans: Vec<Span> = spans.collect::<Result<_, _>>()?;
        // A row `+Inf`, or Excel's `More`, shows that the others are upper ends too.
        let has_rest = spans.contains(&Span { low: None, high: None });
        if has_rest || matches!(values, Values::UpperEnds(_)) {
            spans.iter_mut().filter(|span| span.low == span.high).for_each(|span| span.low = None);
        }
        if self.heading.is_none() && counts.tally == Tally::Unstated {
            self.check_not_percentiles()?;
        }
        Ok(spans)
    }

    /// Without a heading, `50,120` and `99,900` are more likely percentiles than sizes.
    fn check_not_percentiles(&self) -> Result<(), String> {
        let column = |at| self.numbers(Counts { at, ..self.columns.counts });
        let (Ok(first), Ok(second), 1) = (column(0), column(1), self.columns.counts.at) else {
            return Ok(());
        };
        let fits = |whole: f64| {
            let has = |percent: f64| first.contains(&(percent * whole / 100.0));
            first.iter().all(|one| *one <= whole)
                && (whole == 1.0 && has(100.0)
                    || has(99.0)
                    || has(50.0) && (has(90.0) || has(95.0) || has(75.0)))
        };
        match first.len() > 1
            && first.is_sorted()
            && second.is_sorted()
            && (fits(1.0) || fits(100.0))
        {
            true => Err(format!(
                "the first column looks like percentiles; add the heading `percentile,{0}` if it \
                 is, and `{0},count` if it is not",
                self.measure
            )),
            false => Ok(()),
        }
    }

    fn numbers(&self, column: Counts) -> Result<Vec<f64>, String> {
        let number = |row: &&Row| {
            let text = row.cell(column.at);
            let label = cell::percentile(text).filter(|_| column.tally == Tally::Percentile);
            label.map_or_else(|| cell::count(text, self.decimal).map_err(on(row)), Ok)
        };
        self.rows.iter().map(number).collect()
    }

    /// Counts that keep step with a cumulative column are cumulative, as HdrHistogram's are.
    fn counts(&self) -> Counts {
        let Columns { counts, beside, .. } = self.columns;
        let scaled = |column| {
            let numbers = self.numbers(column).ok()?;
            let top = numbers.iter().copied().fold(0.0, f64::max);
            Some(Vec::from_iter(numbers.iter().map(|number| number / top)))
        };
        let keeps_step = |beside| {
            let (own, other) = (scaled(counts)?, scaled(beside)?);
            let is_near = |(one, other): (&f64, &f64)| (one - other).abs() <= 5.0 * AGREEMENT;
            // Own counts that rise steeply are near their sums too, but add up to the last.
            let sum: f64 = own.iter().sum();
            let running = own.iter().scan(0.0, |so_far, one| {
                *so_far += one / sum;
                Some(*so_far)
            });
            let miss = |shares: &mut dyn Iterator<Item = f64>| {
                shares.zip(&other).map(|(one, other)| (one - other).abs()).sum::<f64>()
            };
            let is_nearer = miss(&mut own.iter().copied()) < miss(&mut { running });
            Some(is_nearer && own.iter().zip(&other).all(is_near))
        };
        match beside.and_then(keeps_step) {
            Some(true) => Counts { tally: counts.tally.accumulated(), ..counts },
            _ => counts,
        }
    }

    fn bins(&self, spans: &[Span], column: Counts) -> Result<Vec<Bin>, String> {
        let entries = self.rows.iter().zip(spans).zip(self.numbers(column)?);
        let entries = entries.map(|((row, &span), count)| Entry { line: row.line, span, count });
        let entries: Vec<Entry> = entries.collect();
        let mut totals = Vec::new();
        for row in &self.totals {
            let figure = totals::figure(row, column.at, self.decimal).map_err(on(row))?;
            totals.extend(figure.map(|figure| (row.line, figure)));
        }
        if totals.is_empty() && !column.tally.is_cumulative() {
            totals::check_unlabelled(&entries)?;
        }
        let has_signs = self.rows.iter().any(|row| row.cell(column.at).ends_with('%'));
        let shares_low = matches!(self.columns.values, Values::Cells(_))
            && spans
                .windows(2)
                .all(|pair| pair[0].low == pair[1].low && pair[0].high != pair[1].high);
        let is_nested = shares_low || spans.iter().filter(|span| span.low.is_none()).count() > 1;
        let is_percent = column.is_percent || has_signs;
        Series { entries, tally: column.tally, is_percent, is_nested, totals }.bins(self.measure)
    }
}
