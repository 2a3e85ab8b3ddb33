//! The output of `date` on a line of its own, which times the counters around it.

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::number::{decimal, integer};
use crate::import::sheet::Sheet;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

#[derive(Default)]
pub struct Timestamp;

impl Reader for Timestamp {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        at.starts_line().then_some(())?;
        let seconds =
            at.take(epoch).or_else(|| at.attempt(iso)).or_else(|| at.attempt(spelled_out))?;
        at.starts_line().then(|| sheet.stamp(seconds))
    }
}

/// `date +%s`, with or without `.%N`.
pub fn epoch(word: &str) -> Option<f64> {
    decimal(word).filter(|seconds| (1.4e9..4e9).contains(seconds))
}

/// `2026-03-01T10:20:30+01:00`, or with a space for the `T`. The zone cancels in a difference.
fn iso(at: &mut Cursor) -> Option<f64> {
    let word = at.take_if(|word| word.as_bytes().get(4) == Some(&b'-'))?;
    let (date, time) = word.split_once('T').or_else(|| Some((word, at.take_any()?)))?;
    let mut parts = date.split('-').map(integer);
    let day = day_start(parts.next()??, parts.next()??, parts.next()??)?;
    Some(day + time_of_day(time.split(['+', '-', 'Z']).next()?)?)
}

/// `Sun Mar  1 10:20:30 UTC 2026`, and the other orders that English locales use.
fn spelled_out(at: &mut Cursor) -> Option<f64> {
    at.take_if(|word| DAYS.contains(&word.trim_end_matches(',')))?;
    let (mut year, mut month, mut day, mut time) = (None, None, None, None);
    for _ in 0..6 {
        if at.starts_line() {
            break;
        }
        let word = at.take_any()?;
        match (word, integer(word)) {
            (_, Some(number @ 1..=31)) => day = Some(number),
            (_, Some(number)) => year = Some(number),
            ("AM", _) => time = Some(time? % 43_200.0),
            ("PM", _) => time = Some(time? % 43_200.0 + 43_200.0),
            _ if word.contains(':') => time = time_of_day(word),
            _ => month = month.or(MONTHS.iter().position(|name| *name == word)),
        }
    }
    Some(day_start(year?, month? as u64 + 1, day?)? + time?)
}

/// Seconds since midnight, from `HH:MM:SS`.
pub fn time_of_day(word: &str) -> Option<f64> {
    (word.as_bytes().get(2) == Some(&b':')).then_some(())?;
    let mut parts = word.split(':').map(decimal);
    Some(parts.next()?? * 3600.0 + parts.next()?? * 60.0 + parts.next()??)
}

fn day_start(year: u64, month: u64, day: u64) -> Option<f64> {
    ((1970..3000).contains(&year) && (1..=12).contains(&month) && day <= 31).then_some(())?;
    // With years that start in March, the leap day comes last.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    Some((days as f64 - 719_469.0) * 86_400.0)
}
