//! `perf stat` as text, CSV or JSON, with or without `-I` and `-A`.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::loose_json::Object;
use super::perf_report::event_unit;
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{self, EventUnit};
use crate::import::number::{decimal, fraction, grouped, is_digits, ratio, tidy};
use crate::import::sheet::Sheet;

static CSV_ROW: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:(?<time>[0-9]+\.[0-9]{9})[,;])?(?<cpu>CPU[0-9]+[,;])?",
        r"(?<value><not\s{1,8}[a-z]+>|[0-9]+(?:[.,][0-9]+)?)[,;](?<unit>[a-zA-Z]*)[,;]",
        r"(?<event>[a-zA-Z][^,;\s]*)[,;][0-9.,;%]*",
    ))
    .ok()
});
/// Events whose row is plain enough to need no heading.
const FAMILIAR: [&str; 5] =
    ["task-clock", "cpu-clock", "cycles", "instructions", "context-switches"];

struct Row<'a> {
    /// The end of the interval.
    time: Option<f64>,
    per_cpu: bool,
    /// `None` for `<not supported>` and `<not counted>`, which are not zero.
    value: Option<f64>,
    unit: &'a str,
    event: &'a str,
}

/// One `perf stat` being summed.
#[derive(Default)]
pub struct Tally {
    stat: facts::PerfStat,
    /// The end of the last interval.
    time: Option<f64>,
}

impl Tally {
    fn add(&mut self, row: Row, sheet: &mut Sheet) {
        let event = excerpt(row.event);
        let repeats = row.time.is_none() && !row.per_cpu && self.stat.events.contains_key(&event);
        if repeats || row.time < self.time {
            self.close(sheet);
        }
        self.time = row.time;
        let Some(value) = row.value else { return };
        // Newer versions print the clocks in nanoseconds, with no unit.
        let in_nanos =
            event_unit(&event) == EventUnit::Nanoseconds && !row.unit.eq_ignore_ascii_case("msec");
        sheet.records += usize::from(!self.stat.events.contains_key(&event));
        *self.stat.events.entry(event).or_default() += if in_nanos { value / 1e6 } else { value };
    }

    pub fn read_json(&mut self, object: &Object, sheet: &mut Sheet) -> Option<()> {
        let text = |key: &str| object.get(key).and_then(Value::as_str);
        let row = Row {
            value: decimal(text("counter-value")?),
            event: text("event")?,
            unit: text("unit").unwrap_or(""),
            time: object.get("interval").and_then(Value::as_f64).filter(|time| *time > 0.0),
            per_cpu: object.contains_key("cpu"),
        };
        self.add(row, sheet);
        Some(())
    }

    pub fn close(&mut self, sheet: &mut Sheet) {
        let Self { mut stat, time } = std::mem::take(self);
        if stat.events.is_empty() && stat.elapsed_seconds.is_none() {
            return;
        }
        stat.events.values_mut().filter(|sum| **sum < 1e6).for_each(|sum| *sum = tidy(*sum));
        let duration = stat.events.get("duration_time").map(|nanos| nanos / 1e9);
        stat.elapsed_seconds = stat.elapsed_seconds.or(time).or(duration).filter(|s| *s > 0.0);
        let named = |names: &[&str]| names.iter().find_map(|name| stat.events.get(*name).copied());
        // A hybrid CPU counts each kind of core apart.
        let hybrid = stat.events.iter().filter(|(name, _)| name.ends_with("cycles/"));
        let hybrid = hybrid.filter(|(name, _)| event_unit(name) == EventUnit::Cycles);
        let hybrid = hybrid.map(|(_, count)| *count).reduce(|a, b| a + b);
        let split = named(&["cycles:k"]).zip(named(&["cycles:u"])).map(|(k, u)| k + u);
        stat.cycles = named(&["cycles", "cpu-cycles"]).or(hybrid).or(split);
        stat.task_clock_ms = named(&["task-clock"]);
        let busy = stat.cycles.zip(stat.task_clock_ms).filter(|_| stat.system_wide == Some(false));
        let clock = busy.and_then(|(cycles, millis)| ratio(cycles / 1e3, millis));
        stat.clock_ghz = clock.map(|megahertz| megahertz.round() / 1e3);
        sheet.records += 1;
        sheet.facts.perf_stat.push(facts::PerfStat { file: sheet.file.clone(), ..stat });
    }
}

#[derive(Default)]
pub struct PerfStat {
    tally: Tally,
    /// Between a heading and the elapsed time, any name is an event's.
    in_table: bool,
}

impl Reader for PerfStat {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        self.in_table &= sheet.is_active(Format::PerfStat);
        if at.has("Performance counter stats for") {
            self.tally.close(sheet);
            self.in_table = true;
            self.tally.stat.system_wide = match at.word() {
                "'system" => Some(true),
                "'CPU(s)" => None,
                _ => Some(false),
            };
            // The command may have numbers and words that look like a row.
            at.attempt(|at| (0..64).find_map(|_| at.take_any()?.ends_with(':').then_some(())));
        } else if at.has("counts unit events") {
            self.in_table = true;
        } else if let Some(row) = at.attempt(csv_row) {
            self.tally.add(row, sheet);
        } else if let Some(seconds) = at.attempt(elapsed) {
            self.tally.stat.elapsed_seconds = Some(seconds);
            self.finish(sheet);
        } else if self.in_table && at.word() == "#" {
            remark(at)?;
        } else {
            let row = text_row(at, self.in_table)?;
            self.in_table = true;
            self.tally.add(row, sheet);
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        self.tally.close(sheet);
        self.in_table = false;
    }
}

fn csv_row<'a>(at: &mut Cursor<'a>) -> Option<Row<'a>> {
    at.word().starts_with(|c: char| c.is_ascii_digit() || c == '<' || c == 'C').then_some(())?;
    (at.word().contains([',', ';']) || at.word() == "<not").then_some(())?;
    let found = CSV_ROW.as_ref()?.captures(at.rest())?;
    let field = |name| found.name(name).map(|field| field.as_str());
    at.skip(found.get(0)?.end());
    Some(Row {
        time: field("time").and_then(decimal),
        per_cpu: field("cpu").is_some(),
        value: decimal(field("value")?),
        unit: field("unit")?,
        event: field("event")?,
    })
}

/// `2.31 seconds time elapsed`, or `2.31 +- 0.02 seconds time elapsed` after several runs.
fn elapsed(at: &mut Cursor) -> Option<f64> {
    let seconds = at.take(fraction)?;
    if at.has("+-") {
        at.take(fraction)?;
    }
    at.phrase("seconds time elapsed").map(|()| seconds)
}

/// `#  3.50 GHz`, which would pass for a row.
fn remark(at: &mut Cursor) -> Option<()> {
    at.take_any();
    at.take(|word| decimal(word.trim_end_matches('%')))?;
    at.take_any().map(drop)
}

fn text_row<'a>(at: &mut Cursor<'a>, in_table: bool) -> Option<Row<'a>> {
    let starts_line = at.starts_line();
    let has_nanos = |word: &str| word.rsplit(['.', ',']).next().is_some_and(|part| part.len() == 9);
    let time = at.take(|word| fraction(word).filter(|_| has_nanos(word)));
    let per_cpu = at.take_if(|word| word.strip_prefix("CPU").is_some_and(is_digits)).is_some();
    let mut digits = None;
    if !(at.has("<not supported>") || at.has("<not counted>")) {
        let mut text =
            at.take_if(|word| word.starts_with(|c: char| c.is_ascii_digit()))?.to_owned();
        // French and others set thousands off with a space.
        let is_group =
            |word: &str| word.split(',').next().is_some_and(|g| g.len() == 3 && is_digits(g));
        while at.gap() == Some(1) && text.len() < 32 && is_group(at.word()) {
            text.push_str(at.take_any()?);
        }
        digits = Some(text);
    }
    let mut unit =
        at.take_if(|word| matches!(word, "msec" | "ns" | "Joules" | "MiB")).unwrap_or("");
    let event = at.take_if(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    if at.has("(msec)") {
        unit = "msec";
    }
    // Prose counts cycles too, but does not give them a line of their own.
    let alone = starts_line && (at.starts_line() || at.word().starts_with(['#', '(']));
    let familiar = FAMILIAR.contains(&event.split(':').next()?) && (alone || at.word() == "#");
    let ends_well = at.starts_line() || !at.word().starts_with(|c: char| c.is_ascii_lowercase());
    (familiar || (in_table && ends_well && event != "seconds")).then_some(())?;
    let value = match digits {
        Some(text) if matches!(unit, "" | "ns") => Some(grouped(&text, &[',', '.', '\''])? as f64),
        Some(text) => Some(decimal(&text)?),
        None => None,
    };
    Some(Row { time, per_cpu, value, unit, event })
}
