//! Detects formats as it goes: every word is offered to each reader in turn.
//!
//! Words that no reader takes are skipped, which deals with prompts, fences and prose. Only a
//! window of the text is in memory.

use std::io::Read;

use super::clean::uncomment;
use super::cursor::{Cursor, is_elision};
use super::diff;
use super::formats::{self, Format, Reader, failure};
use super::input::Lines;
use super::limits::RECORDS_MAX;
use super::rewrap;
use super::sheet::Sheet;
use crate::error::{Error, Result};

/// Text that a reader can count on seeing ahead of it.
pub const LOOKAHEAD: usize = 2 << 20;
/// Text up to this size may be a paste, and is read again if its lines look cut.
const PASTE_MAX: usize = 256 << 10;

/// Reads one input to its end.
pub fn read(name: &str, reader: impl Read) -> Result<Sheet> {
    let mut lines = Lines::new(name, reader)?;
    let mut text = String::from("\n");
    let mut ends = Vec::new();
    while text.len() < PASTE_MAX {
        if !lines.append(&mut text)? {
            // A diff's lines have moved, so their ends say nothing.
            return read_paste(name, &uncomment(text), if lines.has_diff() { &[] } else { &ends });
        }
        ends.push(lines.last_end(&text));
    }
    let mut scanner = Scanner::new(name);
    loop {
        while text.len() < 2 * LOOKAHEAD {
            if !lines.append(&mut text)? {
                scanner.scan(&text, 0)?;
                return Ok(scanner.finish());
            }
        }
        let at = scanner.scan(&text, LOOKAHEAD)?;
        let gap = at.gap().map_or("\n".to_owned(), |spaces| " ".repeat(spaces.min(1024)));
        let done = text.len() - at.rest().len();
        text.replace_range(..done, &gap);
    }
}

/// Reads the text as it is and with cut lines joined, and keeps what leaves the least unread.
fn read_paste(name: &str, text: &str, ends: &[rewrap::LineEnd]) -> Result<Sheet> {
    let mut best = Scanner::new(name);
    best.scan(text, 0)?;
    let mut cut_at = None;
    for (width, joined) in rewrap::guesses(text, ends) {
        let mut other = Scanner::new(name);
        if other.scan(&joined, 0).is_ok() && other.flaws() < best.flaws() {
            (best, cut_at) = (other, Some(width));
        }
    }
    if let Some(width) = cut_at {
        best.sheet.warn(format!("lines were cut at column {width}, and were joined again"));
    }
    Ok(best.finish())
}

struct Scanner {
    readers: Vec<(Format, Box<dyn Reader>)>,
    sheet: Sheet,
    /// Bytes in the words that no reader took.
    unread: usize,
}

impl Scanner {
    fn new(name: &str) -> Self {
        Self { readers: formats::readers(), sheet: Sheet::new(name), unread: 0 }
    }

    /// Reads until no more than `reserve` bytes are left, and says where it stopped.
    fn scan<'a>(&mut self, text: &'a str, reserve: usize) -> Result<Cursor<'a>> {
        let mut at = Cursor::new(text);
        while at.rest().len() > reserve {
            if at.starts_line() {
                self.sheet.lines += 1;
                failure::check(at.line(), &mut self.sheet);
            }
            if let Some(mark) = at.take_if(|word| word == diff::SIDE || word == diff::END) {
                (self.sheet.in_diff, self.sheet.active) = (mark == diff::SIDE, None);
                self.sheet.close();
            } else if !self.offer(&mut at) {
                self.sheet.elisions += u64::from(is_elision(at.word()));
                if at.word().contains(char::REPLACEMENT_CHARACTER) {
                    self.sheet
                        .warn("words with damaged characters are left out; save the file as UTF-8");
                }
                self.unread += at.word().len();
                at.take_any();
            }
            if self.sheet.records > RECORDS_MAX {
                return Err(Error::new(format!(
                    "{} has more than the limit of {RECORDS_MAX} distinct symbols, counters and \
                     rows; `perf report --percent-limit 0.01` keeps those that matter",
                    self.sheet.file
                )));
            }
        }
        Ok(at)
    }

    fn flaws(&self) -> (usize, usize) {
        (self.unread, self.sheet.warnings.count())
    }

    fn offer(&mut self, at: &mut Cursor) -> bool {
        for (format, reader) in &mut self.readers {
            let mut ahead = *at;
            let taken = reader.read(&mut ahead, &mut self.sheet).is_some();
            if taken && ahead.rest().len() < at.rest().len() {
                self.sheet.active = Some(*format);
                *at = ahead;
                return true;
            }
        }
        false
    }

    fn finish(mut self) -> Sheet {
        for (_, reader) in &mut self.readers {
            reader.finish(&mut self.sheet);
        }
        let facts = &mut self.sheet.facts;
        facts.parameters.retain(|block| block.values.values().any(|value| !value.is_null()));
        facts.counters.retain(|snapshot| !snapshot.values.is_empty());
        self.sheet
    }
}
