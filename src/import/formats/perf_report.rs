//! `perf report` and `perf top`, from `--stdio` or copied from the screen.
//!
//! A row has a share and a marked symbol. Call graphs have no marks, so they are skipped.

use std::collections::HashMap;

use super::folded::is_stack;
use super::perf_row::{self, Column};
use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{EventUnit, Profile, ProfileRow, Run};
use crate::import::number::{decimal, integer, tidy};
use crate::import::sheet::Sheet;
use crate::import::symbol::function_name;

const STACK_COUNTS_MAX: usize = 16;

/// What tells rows apart: symbol, command, object, thread and CPU.
type RowKey = (String, Option<String>, Option<String>, Option<u64>, Option<u32>);

fn key(row: &ProfileRow) -> RowKey {
    (row.symbol.clone(), row.command.clone(), row.object.clone(), row.thread, row.cpu)
}

#[derive(Default)]
pub struct PerfReport {
    profile: Profile,
    index: HashMap<RowKey, usize>,
    last_row: usize,
    columns: Vec<Column>,
    /// The filters that the header names, whose columns perf leaves out.
    only_symbol: Option<String>,
    only_command: Option<String>,
    /// Whether this is a screen of `perf top`, which the next screen replaces.
    is_screen: bool,
    damaged_rows: u64,
    /// The share by which the last row was sorted.
    last_share: Option<f64>,
    /// The first row after the last place where shares rose again.
    restart: Option<usize>,
}

impl Reader for PerfReport {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if at.word().starts_with(|c: char| c.is_ascii_digit()) {
            return at.attempt(|at| self.row(at, sheet)).or_else(|| self.stack(at, sheet));
        }
        if perf_row::marker(at.word()).is_some() {
            self.damaged_rows += 1;
            return None;
        }
        if at.word().ends_with(",[k]") {
            sheet.warn("perf report's rows have a field separator; run it without -t");
        }
        self.header(at, sheet)
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { mut profile, columns, only_symbol, damaged_rows, restart, .. } =
            std::mem::take(self);
        if restart.is_some() {
            sheet.warn(
                "a profile's shares rise again partway down, and were read as one; if they are two, \
                 give each its header or its own file",
            );
        }
        if damaged_rows > 0 {
            sheet.warn(format!("{damaged_rows} rows of a profile are damaged, and are left out"));
        }
        if profile.rows.is_empty() {
            if !columns.is_empty() && !columns.contains(&Column::Symbol) && only_symbol.is_none() {
                sheet.warn("a perf report has no Symbol column; add `--sort comm,cpu,dso,sym`");
            }
            return;
        }
        profile.file = sheet.file.clone();
        profile.listed_pct = tidy(profile.rows.iter().map(|row| row.self_pct).sum());
        // Each row may have been rounded up by half a digit.
        if profile.listed_pct > 100.5 + 0.005 * profile.rows.len() as f64 {
            sheet.warn(format!(
                "a profile's own shares add up to {:.0}%; it mixes reports, or has lost its Self column",
                profile.listed_pct
            ));
        }
        // A reply quotes what the mail before it pasted.
        if sheet.facts.profiles.last() == Some(&profile) {
            sheet.records = sheet.records.saturating_sub(profile.rows.len());
        } else {
            sheet.facts.profiles.push(profile);
        }
    }
}

impl PerfReport {
    /// Anything of a header ends the profile before it.
    fn begin(&mut self, sheet: &mut Sheet) {
        if !self.profile.rows.is_empty() {
            self.finish(sheet);
        }
    }

    /// Ends the profile before the row `start`, and begins one with no header there.
    fn split(&mut self, start: usize, sheet: &mut Sheet) {
        let (rows, columns) = (self.profile.rows.split_off(start), self.columns.clone());
        self.restart = None;
        self.finish(sheet);
        self.index = rows.iter().map(key).zip(0..).collect();
        (self.profile.rows, self.columns) = (rows, columns);
    }

    fn header(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if let Some(columns) = at.attempt(perf_row::heading) {
            self.begin(sheet);
            self.columns = columns;
        } else if at.has("Samples:") {
            let samples = at.take(rounded_count)?;
            at.phrase("of")?;
            at.take_if(|word| matches!(word, "event" | "events"))?;
            let event = quoted_event(at)?;
            self.begin(sheet);
            self.profile.samples = Some(samples);
            self.profile.event_count = None;
            self.set_event(event);
        } else if at.has("Event count (approx.):") {
            let count = at.take(integer)?;
            self.begin(sheet);
            self.profile.event_count = Some(count);
        } else if at.has("Total Lost Samples:") {
            let lost = at.take(integer)?;
            if lost > 0 {
                sheet.warn(format!("perf lost {lost} samples, so its shares may be skewed"));
            }
        } else if at.has("sample duration :") {
            let millis = at.take(decimal)?;
            at.phrase("ms")?;
            self.begin(sheet);
            self.profile.seconds = Some(tidy(millis / 1e3)).filter(|seconds| *seconds > 0.0);
        } else if at.has("simulated throughput :") {
            let gbps = at.take(decimal)?;
            at.phrase("Gbit/s")?;
            let mut run = Run { file: sheet.file.clone(), tool: "rxsim", ..Run::default() };
            run.set_rate(gbps * 1e9);
            sheet.records += 1;
            sheet.facts.runs.push(run);
        } else if at.has("# symbol:") {
            self.begin(sheet);
            self.only_symbol = at.take_any().map(excerpt);
        } else if at.has("# comm:") {
            self.begin(sheet);
            self.only_command = at.take_any().map(excerpt);
        } else {
            at.phrase("PerfTop:")?;
            self.screen(at, sheet);
        }
        Some(())
    }

    /// `PerfTop: 4012 irqs/sec  kernel:97.1% ... [4000Hz cycles:ppp],  (all, 8 CPUs)`.
    fn screen(&mut self, at: &mut Cursor, sheet: &mut Sheet) {
        if self.is_screen {
            sheet.records = sheet.records.saturating_sub(self.profile.rows.len());
            *self = Self::default();
        }
        self.begin(sheet);
        self.is_screen = true;
        let event = at.attempt(|at| {
            (0..16).find_map(|_| at.take_any()?.strip_suffix("],").filter(|e| !e.starts_with('[')))
        });
        if let Some(event) = event {
            self.set_event(event);
        }
    }

    fn set_event(&mut self, event: &str) {
        self.profile.unit = Some(event_unit(event));
        self.profile.event = Some(excerpt(event));
    }

    fn row(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let mut row = perf_row::row(at, &self.columns, self.only_symbol.as_deref())?;
        row.command = row.command.or_else(|| self.only_command.clone());
        // perf sorts by the first share. Rows that rise again and name a symbol anew are another profile.
        let share = row.children_pct.unwrap_or(row.self_pct);
        if self.last_share.is_some_and(|last| share > last) {
            self.restart = Some(self.profile.rows.len());
        }
        if let Some(start) = self.restart
            && self.index.get(&key(&row)).is_some_and(|known| *known < start)
        {
            self.split(start, sheet);
        }
        self.last_share = Some(share);
        let rows = &mut self.profile.rows;
        self.last_row = *self.index.entry(key(&row)).or_insert(rows.len());
        if let Some(known) = rows.get_mut(self.last_row) {
            // Static functions of one name, or rows sorted by a column that is not kept.
            known.self_pct = tidy(known.self_pct + row.self_pct);
            known.children_pct = known.children_pct.zip(row.children_pct).map(|(a, b)| tidy(a + b));
            known.samples = known.samples.zip(row.samples).map(|(a, b)| a.saturating_add(b));
        } else {
            sheet.records += 1;
            rows.push(ProfileRow { function: function_name(&row.symbol).to_owned(), ..row });
        }
        Some(())
    }

    /// `-g folded` prints stacks under a row, each after its count or its share.
    fn stack(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        sheet.is_active(Format::PerfReport).then_some(())?;
        let row = self.profile.rows.get_mut(self.last_row)?;
        let count = at.take(integer);
        if count.is_none() {
            at.take_if(|word| word.ends_with('%'))?;
        }
        at.take_if(is_stack)?;
        row.stack_counts.extend(count.filter(|_| row.stack_counts.len() < STACK_COUNTS_MAX));
        Some(())
    }
}

/// `35K`.
fn rounded_count(word: &str) -> Option<u64> {
    let scaled = [('K', 1_000), ('M', 1_000_000), ('G', 1_000_000_000)]
        .into_iter()
        .find_map(|(letter, scale)| Some((word.strip_suffix(letter)?, scale)));
    let (digits, scale) = scaled.unwrap_or((word, 1));
    integer(digits)?.checked_mul(scale)
}

/// `'cycles:P'`, or the leader of `'anon group { cycles, instructions }'`.
fn quoted_event<'a>(at: &mut Cursor<'a>) -> Option<&'a str> {
    let word =
        if at.has("'anon group {") { at.take_any()? } else { at.take(|w| w.strip_prefix('\''))? };
    Some(word.trim_end_matches(['\'', ',']))
}

pub fn event_unit(event: &str) -> EventUnit {
    let is = |names: &[&str]| event.split([':', '/', ',']).any(|part| names.contains(&part));
    if is(&["cycles", "cpu-cycles", "cpu_cycles", "cycles-ct"]) {
        EventUnit::Cycles
    } else if is(&["cpu-clock", "task-clock"]) {
        EventUnit::Nanoseconds
    } else {
        EventUnit::Other
    }
}
