//! The values that a key takes in a sweep: lists, and linear and geometric ranges.

#[cfg(test)]
mod tests;

use crate::scenario::{Key, Kind, Value};
use crate::units::{Bytes, Hertz, Rate, Time};

/// The most values in one list, and the most points in one sweep.
pub const VALUES_MAX: usize = 1_000_000;
/// The least number of steps into which a sample divides a range that names no step.
const SAMPLE_STEPS: u32 = 128;

/// Reads `1,16,128`, `0..1024:128`, `16MiB..256MiB:x2` or a mix such as `auto,1..8`.
///
/// The result is never empty. A value with commas of its own goes in brackets: `[0,1],[2,3]`.
pub fn parse(key: &Key, text: &str) -> Result<Vec<Value>, String> {
    read(key, text, false)
}

/// As `parse`, for values to draw a sample from. A range then needs no step.
pub fn parse_sampled(key: &Key, text: &str) -> Result<Vec<Value>, String> {
    read(key, text, true)
}

fn read(key: &Key, text: &str, sampled: bool) -> Result<Vec<Value>, String> {
    let (items, mut values) = (split(text)?, Vec::new());
    if unbounded(key.kind).is_some() {
        items.windows(2).try_for_each(|pair| refuse_one_number(pair[0], pair[1]))?;
    }
    for item in items.into_iter().map(str::trim) {
        match item.split_once("..").filter(|_| unbounded(key.kind).is_some()) {
            Some((low, rest)) => values.extend(expand(key, low, rest, sampled)?),
            None if item.is_empty() => return Err("a value is missing from the list".to_owned()),
            None => values.push(key.parse(unbracketed(item))?),
        }
        if values.len() > VALUES_MAX {
            return Err(too_many());
        }
    }
    Ok(values)
}

/// Splits at the commas outside brackets.
fn split(text: &str) -> Result<Vec<&str>, String> {
    let (mut items, mut start, mut open) = (Vec::new(), 0, false);
    for (at, character) in text.char_indices() {
        match character {
            '[' if !open => open = true,
            ']' if open => open = false,
            '[' | ']' => return Err("the brackets do not pair up".to_owned()),
            ',' if !open => {
                items.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(&text[start..]);
    if open { Err("a `[` is not closed".to_owned()) } else { Ok(items) }
}

/// `1,024`, `0,05` and `8,192` are likelier one number than two.
fn refuse_one_number(before: &str, after: &str) -> Result<(), String> {
    let is_other = |c: char| !c.is_ascii_digit();
    let head = before.rsplit(is_other).next().unwrap_or("");
    let tail = after.split(is_other).next().unwrap_or("");
    let is_power = |digits: &str| digits.parse().is_ok_and(u64::is_power_of_two);
    let is_padded = tail.len() > 1 && tail.starts_with('0');
    let is_round = tail.len() == 3 && !is_power(tail) && is_power(&format!("{head}{tail}"));
    if (1..=3).contains(&head.len()) && (is_padded || is_round) {
        return Err(format!(
            "`{head},{tail}` is ambiguous, since it may be one number or two; write one with no \
             comma, or two with a space after the comma"
        ));
    }
    Ok(())
}

fn unbracketed(item: &str) -> &str {
    item.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(item)
}

/// The same quantity without the key's bounds, for steps and thresholds. `None` for other kinds.
pub fn unbounded(kind: Kind) -> Option<Kind> {
    Some(match kind {
        Kind::Count(..) | Kind::Counts(_) => Kind::Count(0, u64::MAX),
        Kind::Number(..) => Kind::Number(f64::MIN, f64::MAX),
        Kind::Size(..) => Kind::Size(Bytes::ZERO, Bytes(u64::MAX)),
        Kind::Time(..) => Kind::Time(Time::ZERO, Time::NEVER),
        Kind::Rate(..) => Kind::Rate(Rate(0.0), Rate(f64::MAX)),
        Kind::Clock(..) => Kind::Clock(Hertz(0.0), Hertz(f64::MAX)),
        _ => return None,
    })
}

fn too_many() -> String {
    format!("there are more values than the limit of {VALUES_MAX}")
}

/// The values of `low..rest`, where `rest` is the upper end and perhaps a step.
fn expand(key: &Key, low: &str, rest: &str, sampled: bool) -> Result<Vec<Value>, String> {
    let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step)));
    let (low, high) = (key.parse(low)?, key.parse(high)?);
    let (Some(first), Some(last)) = (magnitude(&low), magnitude(&high)) else {
        return Err(format!("`{low}..{high}` is no range, because an end is not a number"));
    };
    if first > last {
        return Err(format!("the range runs backward; write {high}..{low}"));
    }
    let mut values = match step.map(str::trim) {
        Some(step) => match step.strip_prefix(['x', 'X', '*']) {
            Some(factor) => geometric(&low, first, last, factor.trim())?,
            None => {
                let step = unbounded(key.kind).unwrap_or(key.kind).parse(step);
                linear(&low, &high, &step.map_err(|cause| format!("in the step, {cause}"))?)?
            }
        },
        None if sampled => spread(&low, first, last),
        None if matches!(low, Value::Count(_)) => linear(&low, &high, &Value::Count(1))?,
        None => {
            let example = format!("{low}..{high}");
            return Err(format!("the range needs a step, as in {example}:STEP or {example}:x2"));
        }
    };
    values.dedup();
    Ok(values)
}

fn linear(low: &Value, high: &Value, step: &Value) -> Result<Vec<Value>, String> {
    let size = magnitude(step).unwrap_or(0.0);
    if size <= 0.0 {
        return Err("the step must be more than zero".to_owned());
    }
    // Whole quantities step exactly, since a seed may be beyond what a float can count.
    if let (Some(first), Some(last), Some(size)) = (whole(low), whole(high), whole(step)) {
        let steps = last.checked_sub(first).ok_or("the range runs backward")? / size;
        if steps >= VALUES_MAX as u64 {
            return Err(too_many());
        }
        return Ok((0..=steps).map(|index| like_whole(low, first + index * size)).collect());
    }
    let (first, last) = (magnitude(low).unwrap_or(0.0), magnitude(high).unwrap_or(0.0));
    let steps = ((last - first) / size + 1e-9).floor();
    if steps >= VALUES_MAX as f64 {
        return Err(too_many());
    }
    let at = |index| significant(first + f64::from(index) * size, 12).clamp(first, last);
    Ok((0..=steps as u32).map(|index| like(low, at(index))).collect())
}

fn geometric(low: &Value, first: f64, last: f64, factor: &str) -> Result<Vec<Value>, String> {
    let factor =
        (factor.parse().ok().filter(|factor: &f64| *factor > 1.0 && factor.is_finite()))
            .ok_or_else(|| format!("the factor `{factor}` must be a number above 1, as in :x2"))?;
    if first <= 0.0 {
        return Err("a geometric range cannot start at zero; list the zero before it".to_owned());
    }
    let (mut values, mut next) = (vec![low.clone()], first * factor);
    while next <= last * (1.0 + 1e-9) {
        if values.len() >= VALUES_MAX {
            return Err(too_many());
        }
        let tidy = if whole(low).is_some() { next } else { significant(next, 12) };
        values.push(like(low, tidy.min(last)));
        next *= factor;
    }
    Ok(values)
}

/// Evenly spaced values, on a step that is a round number so that they are easy to read.
fn spread(low: &Value, first: f64, last: f64) -> Vec<Value> {
    let base = if matches!(low, Value::Size(_)) { 2.0 } else { 10.0 };
    let mut step = if whole(low).is_some() { 1.0 } else { 1e-9 };
    while (last - first) / (step * base) >= f64::from(SAMPLE_STEPS) {
        step *= base;
    }
    let steps = ((last - first) / step + 1e-9) as u32;
    let at = |index| significant(first + f64::from(index) * step, 14).clamp(first, last);
    (0..=steps).map(|index| like(low, at(index))).collect()
}

/// Drops the noise of binary fractions, so that three steps of 0.1 read 0.3.
fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.digits$e}").parse().unwrap_or(value)
}

fn whole(value: &Value) -> Option<u64> {
    match *value {
        Value::Count(count) | Value::Size(Bytes(count)) | Value::Time(Time(count)) => Some(count),
        _ => None,
    }
}

/// A quantity in the unit in which it is stored.
fn magnitude(value: &Value) -> Option<f64> {
    whole(value).map(|count| count as f64).or_else(|| value.number())
}

fn like_whole(pattern: &Value, count: u64) -> Value {
    match pattern {
        Value::Size(_) => Value::Size(Bytes(count)),
        Value::Time(_) => Value::Time(Time(count)),
        _ => Value::Count(count),
    }
}

/// A value of the same kind as `pattern`.
fn like(pattern: &Value, magnitude: f64) -> Value {
    match pattern {
        Value::Number(_) => Value::Number(magnitude),
        Value::Rate(_) => Value::Rate(Rate(magnitude.round())),
        Value::Clock(_) => Value::Clock(Hertz(magnitude.round())),
        _ => like_whole(pattern, (magnitude.round() as u64).min(i64::MAX as u64)),
    }
}
