//! Folded stacks, as flame graphs take them: `command;outer;inner COUNT`.
//!
//! Only the sum for each leaf is kept, so memory does not grow with the number of stacks.

use std::collections::HashMap;

use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Context, Profile, ProfileRow};
use crate::import::number::{integer, is_digits, ratio, tidy};
use crate::import::sheet::Sheet;
use crate::import::symbol::function_name;

#[derive(Default)]
pub struct Folded {
    rows: Vec<ProfileRow>,
    /// By command and leaf.
    index: HashMap<(Option<String>, String), usize>,
    damaged: u64,
}

impl Reader for Folded {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let continues = sheet.is_active(Format::Folded);
        if let Some((stack, count)) = at.attempt(count_first) {
            // perf's own folding does not start with the command.
            self.add(None, stack, count, sheet);
        } else if let Some((stack, count)) = at.attempt(count_last).or_else(|| at.attempt(spaced)) {
            self.add(stack.split(';').next(), stack, count, sheet);
        } else {
            self.damaged += u64::from(is_stack(at.word()) && at.word().matches(';').count() > 2);
            // A sample with no stack has only the command.
            (continues && at.starts_line()).then_some(())?;
            let (command, count) = (at.take_if(|word| !word.ends_with(':'))?, at.take(integer)?);
            (at.starts_line() && is_stack(at.word())).then_some(())?;
            self.add(Some(command), "[unknown]", count, sheet);
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let Self { mut rows, damaged, .. } = std::mem::take(self);
        if damaged > 0 {
            sheet.warn(format!("{damaged} folded stacks have no count; their lines may be cut"));
        }
        let total = rows.iter().filter_map(|row| row.samples).fold(0, u64::saturating_add);
        if total == 0 {
            return;
        }
        for row in &mut rows {
            let share = ratio(row.samples.unwrap_or(0) as f64, total as f64);
            row.self_pct = tidy(100.0 * share.unwrap_or(0.0));
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.samples));
        let (file, samples) = (sheet.file.clone(), Some(total));
        sheet.facts.profiles.push(Profile {
            file,
            samples,
            listed_pct: 100.0,
            rows,
            ..Profile::default()
        });
    }
}

impl Folded {
    fn add(&mut self, command: Option<&str>, stack: &str, count: u64, sheet: &mut Sheet) {
        let key = (command.map(excerpt), excerpt(stack.rsplit(';').next().unwrap_or(stack)));
        let index = *self.index.entry(key).or_insert_with_key(|(command, symbol)| {
            sheet.records += 1;
            self.rows.push(ProfileRow {
                function: function_name(symbol).to_owned(),
                kernel: symbol.ends_with("_[k]").then_some(true),
                symbol: symbol.clone(),
                command: command.clone(),
                ..ProfileRow::default()
            });
            self.rows.len() - 1
        });
        let row = &mut self.rows[index];
        row.samples = Some(row.samples.unwrap_or(0).saturating_add(count));
        let context = stack.rsplit(';').find_map(context).unwrap_or(Context::Other);
        match row.contexts.iter_mut().find(|(known, _)| *known == context) {
            Some((_, samples)) => *samples = samples.saturating_add(count),
            None => row.contexts.push((context, count)),
        }
    }
}

/// What everything under this frame is doing.
fn context(frame: &str) -> Option<Context> {
    match function_name(frame) {
        "net_rx_action" | "handle_softirqs" | "__do_softirq" | "__napi_poll"
        | "common_interrupt" => Some(Context::Softirq),
        "tcp_recvmsg"
        | "sock_recvmsg"
        | "sock_read_iter"
        | "io_zcrx_recv"
        | "sock_devmem_dontneed" => Some(Context::Receive),
        "tcp_sendmsg" | "sock_sendmsg" | "__sock_sendmsg" | "sock_write_iter" => {
            Some(Context::Send)
        }
        _ => None,
    }
}

/// Frames joined by semicolons. `perf stat -x';'` has empty fields, and a shell's end a word.
pub fn is_stack(word: &str) -> bool {
    word.contains(';') && !word.ends_with(';') && !word.starts_with(';') && !word.contains(";;")
}

fn count_last<'a>(at: &mut Cursor<'a>) -> Option<(&'a str, u64)> {
    let stack = at.take_if(is_stack)?;
    // A number that starts a line and has a stack after it is that stack's.
    let wrapped = at.starts_line();
    let count = at.take(integer)?;
    (!wrapped || at.starts_line()).then_some((stack, count))
}

fn count_first<'a>(at: &mut Cursor<'a>) -> Option<(&'a str, u64)> {
    at.starts_line().then_some(())?;
    let count = at.take(integer)?;
    let stack = (!at.starts_line()).then(|| at.take_if(is_stack))??;
    at.starts_line().then_some((stack, count))
}

/// A whole line, for commands and C++ frames with spaces in them.
fn spaced<'a>(at: &mut Cursor<'a>) -> Option<(&'a str, u64)> {
    let line = at.starts_line().then(|| at.line())?;
    let (stack, count) = line.rsplit_once(' ')?;
    let count = integer(count)?;
    // A command has at most 15 characters, and a prompt is not one.
    let command = stack.split(';').next()?;
    let plain = command.len() <= 15 && !command.contains(['$', '#', '>', '|']);
    let single = !stack.contains("; ") && !stack.split(' ').any(is_digits);
    (is_stack(stack) && plain && single).then(|| at.skip(line.len()))?;
    Some((stack.trim_end(), count))
}
