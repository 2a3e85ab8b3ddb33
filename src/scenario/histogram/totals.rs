//! Rows that sum up the others, and so are no bins.

use super::cell::{self, is_value};
use super::columns::{COUNTS, Columns, EVENTS};
use super::counts::{Entry, Tally};
use super::rows::Row;
use super::words::{is_among, says, says_only};
use crate::units::numerals::Decimal;

const TOTALS: &str = "total totals sum all overall";
/// What tools print among percentiles.
const STATISTICS: &str = "mean avg average std stdev stddev count n samples total sum";
/// More totals than this are data that happens to say `total`.
const TOTALS_MAX: usize = 8;

pub(super) fn is_label(cell: &str) -> bool {
    let label = cell.split([':', '=', '(']).next().unwrap_or_default();
    says(label, TOTALS)
        && !label.contains(char::is_numeric)
        && says_only(label, &[TOTALS, COUNTS, EVENTS, "grand of count"])
}

/// Parts the rows of a table into its bins and its totals.
pub(super) fn part<'a>(mut rows: Vec<&'a Row>, columns: &Columns) -> (Vec<&'a Row>, Vec<&'a Row>) {
    if columns.counts.tally == Tally::Percentile {
        rows.retain(|row| !is_among(row.cell(columns.counts.at), STATISTICS));
    }
    // A spreadsheet may sum the column of values too, and put the word beside it.
    let is_marked = |row: &Row| {
        row.cells.iter().any(|cell| is_among(cell.trim_end_matches(':'), "total totals sum"))
    };
    let is_unique = rows.len() > 1 && rows.iter().filter(|row| is_marked(row)).count() == 1;
    let mut room = TOTALS_MAX;
    rows.into_iter().partition(|row| {
        let [low, high] = columns.values.ends().map(|at| row.cell(at));
        let is_total = match is_value(low) || is_value(high) {
            true => is_unique && is_marked(row) || row.cells.len() == 2 && is_label(row.cell(0)),
            false => {
                low.is_empty() && high.is_empty() || row.cells.iter().any(|cell| is_label(cell))
            }
        };
        let is_total = is_total && room > 0;
        room -= usize::from(is_total);
        !is_total
    })
}

/// The total that a row gives for the column `at`, if it gives one.
pub(super) fn figure(
    row: &Row,
    at: usize,
    decimal: Option<Decimal>,
) -> Result<Option<f64>, String> {
    let text = match &row.cells[..] {
        [only] if is_label(only) => only.split_once([':', '=']).map_or("", |(_, rest)| rest.trim()),
        [label, figure] if is_label(label) => figure,
        _ => row.cell(at),
    };
    is_value(text).then(|| cell::count(text, decimal)).transpose()
}

/// Refuses a last row that is the sum of both columns, and does not say so.
pub(super) fn check_unlabelled(entries: &[Entry]) -> Result<(), String> {
    let Some((last, rest)) = entries.split_last().filter(|(_, rest)| rest.len() > 2) else {
        return Ok(());
    };
    let values = rest.iter().try_fold(0u64, |sum, one| sum.checked_add(one.span.high?));
    let counts: f64 = rest.iter().map(|one| one.count).sum();
    match values.is_some()
        && values == last.span.high
        && values == last.span.low
        && counts == last.count
    {
        true => Err(format!(
            "line {}: the row is the sum of the others; remove it if it is a total, and else move \
             it up",
            last.line
        )),
        false => Ok(()),
    }
}
