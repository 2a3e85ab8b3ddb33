//! Detects formats as it goes: every word is offered to each reader in turn.
//!
//! Words that no reader takes are skipped, and `unread` accounts for their lines. Only a
//! window of the text is in memory.

use std::collections::BTreeSet;
use std::io::Read;

use super::clean::uncomment;
use super::cursor::{Cursor, is_elision};
use super::diff;
use super::formats::{self, Format, Reader, failure};
use super::input::Lines;
use super::labels::{self, Mark};
use super::limits::RECORDS_MAX;
use super::rewrap;
use super::sheet::Sheet;
use super::unread::Line;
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
    while text.len() < 2 * LOOKAHEAD {
        if !lines.append(&mut text)? {
            // A diff's lines have moved, so their ends say nothing.
            let ends = if lines.has_diff() || text.len() > PASTE_MAX { &[][..] } else { &ends };
            return read_paste(name, &uncomment(text), ends);
        }
        ends.extend((text.len() <= PASTE_MAX).then(|| lines.last_end(&text)));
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

/// Reads the text as it is, without labels and with cut lines joined, and keeps what reads best.
fn read_paste(name: &str, text: &str, ends: &[rewrap::LineEnd]) -> Result<Sheet> {
    let scanned = |text: &str, marks: Vec<Mark>| {
        let mut scanner = Scanner { marks: marks.into_iter().peekable(), ..Scanner::new(name) };
        scanner.scan(text, 0).map(|_| scanner)
    };
    let untimed = labels::strip(text, &BTreeSet::new());
    let has_times = untimed.is_some();
    let mut best = match untimed {
        Some((text, marks)) => scanned(&text, marks)?,
        None => scanned(text, Vec::new())?,
    };
    let (sure, likely) = &best.labels;
    if !(sure.is_empty() && likely.is_empty())
        && let Some((text, marks)) = labels::strip(text, &(sure | likely))
    {
        // A label splits what spans lines, which can give more records and worse ones.
        let is_common = 2 * marks.iter().filter(|mark| mark.host.is_some()).count() > marks.len();
        let other = scanned(&text, marks)?;
        if is_common && other.sheet.records > 0
            || other.sheet.records + usize::from(!sure.is_empty()) > best.sheet.records
        {
            return Ok(other.finish());
        }
    }
    let ends = if has_times { &[] } else { ends };
    let mut cut_at = None;
    for (width, joined) in rewrap::guesses(text, ends) {
        if let Ok(other) = scanned(&joined, Vec::new())
            && other.flaws() < best.flaws()
        {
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
    line: Line,
    marks: std::iter::Peekable<std::vec::IntoIter<Mark>>,
    /// The host in the last prompt.
    prompted: Option<String>,
    /// The first word of this line, if it may be a label and no reader took it.
    label: Option<String>,
    /// Those that stood before something that was read, and those that look like a host's name.
    labels: (BTreeSet<String>, BTreeSet<String>),
}

impl Scanner {
    fn new(name: &str) -> Self {
        Self {
            readers: formats::readers(),
            sheet: Sheet::new(name),
            unread: 0,
            line: Line::default(),
            marks: Vec::new().into_iter().peekable(),
            prompted: None,
            label: None,
            labels: Default::default(),
        }
    }

    fn start_line(&mut self, line: &str, offset: usize) {
        self.sheet.lines += 1;
        self.label = None;
        self.line.start(line, &mut self.sheet.unread);
        let mark = std::iter::from_fn(|| self.marks.next_if(|mark| mark.offset <= offset)).last();
        let Mark { seconds, host, .. } = mark.unwrap_or_default();
        self.prompted = labels::prompt_host(line).map(str::to_owned).or(self.prompted.take());
        let host = host.or(self.prompted.clone());
        if host != self.sheet.host {
            self.hand_in();
            self.sheet.close();
            (self.sheet.host, self.sheet.active) = (host, None);
        }
        self.sheet.line_time = seconds;
        failure::check(line, &mut self.sheet);
    }

    fn skip_word(&mut self, at: &mut Cursor) {
        let (word, starts_line) = (at.word(), at.starts_line());
        self.sheet.elisions += u64::from(is_elision(word));
        if word.contains(char::REPLACEMENT_CHARACTER) {
            self.sheet.warn("words with damaged characters are left out; save the file as UTF-8");
        }
        if starts_line && !is_elision(word) {
            self.sheet.interrupted = Some(Vec::new());
        }
        self.unread += word.len();
        self.line.skipped(word);
        at.take_any();
        let label = labels::label(word).filter(|_| starts_line && !at.starts_line());
        self.label = label.filter(|_| self.labels.1.len() < RECORDS_MAX).map(str::to_owned);
        let is_likely = |name: &String| name.contains(|c: char| c.is_ascii_digit());
        self.labels.1.extend(self.label.clone().filter(is_likely));
    }

    fn hand_in(&mut self) {
        self.readers.iter_mut().for_each(|(_, reader)| reader.finish(&mut self.sheet));
    }

    /// Reads until no more than `reserve` bytes are left, and says where it stopped.
    fn scan<'a>(&mut self, text: &'a str, reserve: usize) -> Result<Cursor<'a>> {
        let mut at = Cursor::new(text);
        while at.rest().len() > reserve {
            if at.starts_line() {
                self.start_line(at.line(), text.len() - at.rest().len());
            }
            if let Some(mark) = at.take_if(|word| word == diff::SIDE || word == diff::END) {
                (self.sheet.in_diff, self.sheet.active) = (mark == diff::SIDE, None);
                self.sheet.close();
            } else if !self.offer(&mut at) {
                self.skip_word(&mut at);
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
                self.line.used_by(*format);
                // These start their lines with the name of their own source.
                let is_own = matches!(format, Format::Log | Format::Kperf);
                self.labels.0.extend(self.label.take().filter(|_| !is_own));
                *at = ahead;
                return true;
            }
        }
        false
    }

    fn finish(mut self) -> Sheet {
        self.hand_in();
        self.line.settle(&mut self.sheet.unread);
        let facts = &mut self.sheet.facts;
        facts.parameters.retain(|block| block.values.values().any(|value| !value.is_null()));
        facts.counters.retain(|snapshot| !snapshot.values.is_empty());
        self.sheet
    }
}
