//! A histogram's bins from what bpftrace and bcc print.

use super::{Bin, Measure, rows, words};
use crate::scenario::kind::quote;

/// One printed histogram.
struct Map<'a> {
    /// As `@bytes[nginx]` or `usecs`.
    title: &'a str,
    rows: Vec<Row>,
}

/// The whole numbers from `low` up to, but not with, `end`.
struct Row {
    line: u64,
    low: Option<i128>,
    end: Option<i128>,
    count: u64,
    has_bar: bool,
}

/// `None` if `text` is not a tracer's.
pub(super) fn bins(text: &str, measure: Measure) -> Option<Result<Vec<Bin>, String>> {
    let (mut maps, mut damaged) = (vec![Map { title: "", rows: Vec::new() }], None);
    for (line, text) in rows::lines(text) {
        let text = text.trim().trim_start_matches("^C");
        let map = maps.last_mut()?;
        if let Some(title) = title(text) {
            maps.push(Map { title, rows: Vec::new() });
        } else if let Some(row) = row(line, text).filter(|row| row.has_bar || !map.title.is_empty())
        {
            // Each histogram rises, so a fall starts another.
            match map.rows.last().is_some_and(|last| last.end.is_none() || row.low < last.end) {
                true => {
                    let title = map.title;
                    maps.push(Map { title, rows: vec![row] });
                }
                false => map.rows.push(row),
            }
        } else if is_like_a_row(text) {
            damaged = damaged.or(Some((line, text)));
        }
    }
    maps.retain(|map| !map.rows.is_empty());
    maps.first()?;
    Some(match damaged {
        Some((line, text)) => {
            Err(format!("line {line}: the row {} is cut or damaged", quote(text)))
        }
        None => choose(&maps, measure).and_then(|map| map.bins(measure)),
    })
}

/// Of `@bytes:` or `usecs : count distribution`.
fn title(text: &str) -> Option<&str> {
    let (name, rest) = text.rsplit_once(':')?;
    let is_bcc = rest.split_whitespace().eq(["count", "distribution"]);
    (is_bcc || name.starts_with('@') && rest.is_empty()).then(|| name.trim())
}

fn is_like_a_row(text: &str) -> bool {
    let start = text.trim_start_matches(['[', '(']);
    let has_marks = start.len() < text.len() && !start.contains(':')
        || text.contains("->")
        || text.contains('|');
    has_marks && start.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        || text.ends_with("@|")
        || text.ends_with("*|")
}

fn row(line: u64, text: &str) -> Option<Row> {
    let (text, has_bar) = text.split_once('|').map_or((text, false), |(text, _)| (text, true));
    let (bin, count) = text.trim_end().rsplit_once([' ', '\t', '\u{a0}', ':'])?;
    let (bin, count) = (bin.trim_end().trim_end_matches(':').trim_end(), count.parse().ok()?);
    let open = |text: &str| if text.trim() == "..." { Some(None) } else { amount(text).map(Some) };
    let (low, end) = match bin.strip_prefix(['[', '(']) {
        Some(rest) => {
            let inner = rest.strip_suffix([']', ')'])?;
            let (low, high) = inner.split_once(',').unwrap_or((inner, inner));
            (open(low)?, open(high)?.map(|high| high + i128::from(rest.ends_with(']'))))
        }
        None if text.contains(':') => {
            let (low, high) = bin.split_once("->").unwrap_or((bin, bin));
            (Some(amount(low)?), Some(amount(high)? + 1))
        }
        None => return None,
    };
    (end.is_none() || low < end).then_some(Row { line, low, end, count, has_bar })
}

/// bpftrace's `K` is 1024, for times too.
fn amount(text: &str) -> Option<i128> {
    let text = text.trim();
    let scaled = (1..)
        .zip("KMGTPE".chars())
        .find_map(|(power, letter)| Some((power, text.strip_suffix(letter)?)));
    let (power, digits) = scaled.unwrap_or((0, text));
    let number: i128 =
        digits.parse().ok().filter(|number: &i128| number.unsigned_abs() <= 1 << 64)?;
    Some(number << (10 * power))
}

/// The only histogram, or the only one that is not of the other measure.
fn choose<'a>(maps: &'a [Map<'a>], measure: Measure) -> Result<&'a Map<'a>, String> {
    let fitting = maps.iter().filter(|map| !words::is_foreign(map.name(), measure));
    let place = |map: &Map| format!("{} on line {}", quote(map.title), map.rows[0].line);
    match Vec::from_iter(fitting.take(2))[..] {
        [] => Err(format!("{} is no histogram of {measure}s", quote(maps[0].title))),
        [only] => Ok(only),
        [one, other, ..] => Err(format!(
            "the file has several histograms, such as {} and {}; keep one",
            place(one),
            place(other)
        )),
    }
}

impl Map<'_> {
    /// Without the key, which says nothing of the unit.
    fn name(&self) -> &str {
        self.title.split('[').next().unwrap_or_default().trim_start_matches('@')
    }

    fn bins(&self, measure: Measure) -> Result<Vec<Bin>, String> {
        // `@t` and `@s` are short names, and no units.
        let unit = words::unit(self.name(), measure).filter(|unit| unit.len() > 1 || *unit == "B");
        let unit = unit.ok_or_else(|| {
            let example = if measure == Measure::Size { "@bytes:" } else { "@usecs:" };
            format!(
                "the histogram's name gives no unit; put a line such as `{example}` above its rows"
            )
        })?;
        let has_bars = self.rows.iter().any(|row| row.has_bar);
        let bin = |row: &Row| {
            let amount = |number: i128| measure.amount(&format!("{number}{unit}"));
            if has_bars && !row.has_bar {
                return Err("the row has no bar, so its count may be cut".to_owned());
            }
            if row.low.is_some_and(|low| low < 0) || row.end.is_some_and(|end| end <= 0) {
                return Err(
                    "the row counts values below 0, such as failed calls; remove it".to_owned()
                );
            }
            let low = amount(row.low.unwrap_or(0))?;
            let end = amount(row.end.ok_or_else(|| super::open_end(measure, low))?)?;
            // A tracer rounds down, so 3 us stands for all up to 4 us. Bytes are whole.
            Bin::new(measure, low, end - u64::from(measure == Measure::Size), row.count as f64)
        };
        let counted = self.rows.iter().filter(|row| row.count > 0);
        counted.map(|row| bin(row).map_err(|cause| format!("line {}: {cause}", row.line))).collect()
    }
}
