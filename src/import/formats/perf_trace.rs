//! `perf trace -s`: system calls by thread.

use super::{Format, Reader};
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::{Syscall, Thread};
use crate::import::number::{fraction, integer, percent};
use crate::import::sheet::Sheet;

#[derive(Default)]
pub struct PerfTrace;

impl Reader for PerfTrace {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let mut ahead = *at;
        let name = ahead.take_any()?;
        if let Some(id) = ahead.attempt(thread_id) {
            start(sheet, Some(excerpt(name)), Some(id));
        } else {
            let call = row(&mut ahead)?;
            name.starts_with(|c: char| c.is_ascii_lowercase()).then_some(())?;
            let known =
                sheet.facts.syscalls.last().is_none_or(|last| last.calls.contains_key(name));
            if known || !sheet.is_active(Format::PerfTrace) {
                start(sheet, None, None);
            }
            sheet.records += 1;
            sheet.facts.syscalls.last_mut()?.calls.insert(excerpt(name), call);
        }
        *at = ahead;
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        sheet.facts.syscalls.retain(|thread| !thread.calls.is_empty());
    }
}

fn start(sheet: &mut Sheet, command: Option<String>, thread: Option<u64>) {
    sheet.records += 1;
    sheet.facts.syscalls.push(Thread {
        file: sheet.file.clone(),
        command,
        thread,
        ..Thread::default()
    });
}

/// `(4242), 1200 events,` after the command.
fn thread_id(at: &mut Cursor) -> Option<u64> {
    let id = at.take(|word| integer(word.strip_prefix('(')?.strip_suffix("),")?))?;
    at.take(integer)?;
    at.phrase("events,").map(|()| id)
}

/// Calls, errors (since Linux 5.5), then total, least, mean and most time, and the deviation.
fn row(at: &mut Cursor) -> Option<Syscall> {
    let count = |word: &str| integer(word).filter(|_| !word.contains(','));
    let calls = at.take(count)?;
    let errors = at.take(count);
    let total_ms = at.take(fraction)?;
    for _ in 0..3 {
        at.take(fraction)?;
    }
    at.take(percent)?;
    Some(Syscall { calls, errors, total_ms })
}
