//! A histogram's bins from Prometheus's text format.

use super::counts::{Entry, Series, Tally};
use super::span::{self, Span};
use super::{Bin, Measure, cell, rows, words};
use crate::scenario::kind::quote;
use crate::units::numerals::Decimal;

/// A line such as `size_bytes_bucket{path="/",le="100"} 70`.
struct Bucket<'a> {
    line: u64,
    name: &'a str,
    /// What stands before `le` and after it.
    labels: [&'a str; 2],
    bound: &'a str,
    count: &'a str,
}

/// `None` if `text` has no buckets.
pub(super) fn bins(text: &str, measure: Measure) -> Option<Result<Vec<Bin>, String>> {
    let buckets = rows::lines(text).filter_map(|(line, text)| bucket(line, text.trim()));
    let buckets: Vec<Bucket> = buckets.collect();
    let name = buckets.first()?.name;
    let series = buckets.chunk_by(|a, b| (a.name, a.labels) == (b.name, b.labels));
    let fitting = series.filter(|all| !words::is_foreign(all[0].name, measure));
    Some(match Vec::from_iter(fitting.take(2))[..] {
        [] => Err(format!("{} is no histogram of {measure}s", quote(name))),
        [only] => read(only, measure),
        [one, other, ..] => Err(format!(
            "the file has several histograms, such as those on lines {} and {}; keep one",
            one[0].line, other[0].line
        )),
    })
}

fn bucket(line: u64, text: &str) -> Option<Bucket<'_>> {
    let (name, rest) = text.split_once("_bucket{").filter(|_| !text.starts_with('#'))?;
    let mut starts = rest.match_indices("le=\"").map(|(at, _)| at);
    let at = starts.find(|&at| at == 0 || rest[..at].ends_with([',', ' ']))?;
    let (bound, after) = rest[at..].split_once('"')?.1.split_once('"')?;
    let (after, figures) = after.split(" # ").next()?.rsplit_once('}').unwrap_or_default();
    let count = figures.split_whitespace().next().unwrap_or_default();
    Some(Bucket { line, name, labels: [&rest[..at], after], bound, count })
}

fn read(buckets: &[Bucket], measure: Measure) -> Result<Vec<Bin>, String> {
    let decimal = Some(Decimal::Point);
    let mut reader = span::Reader::new([buckets[0].name; 2], measure, decimal);
    let mut entry = |bucket: &Bucket| {
        let span = Span { low: None, ..reader.cell(bucket.bound)? };
        Ok(Entry { line: bucket.line, span, count: cell::count(bucket.count, decimal)? })
    };
    let entries = buckets
        .iter()
        .map(|one| entry(one).map_err(|cause: String| format!("line {}: {cause}", one.line)));
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    match entries.iter().filter(|one| one.span.high.is_none()).count() {
        0 => Err("the bucket `+Inf` is missing, so the histogram may be cut".to_owned()),
        1 => {
            let (tally, totals) = (Tally::Cumulative, Vec::new());
            Series { entries, tally, is_percent: false, is_nested: true, totals }.bins(measure)
        }
        _ => Err("the file has several scrapes of the histogram; keep one".to_owned()),
    }
}
