//! Accounts for each line: it is used, known to be irrelevant, or not read.

use super::clean::excerpt;
use super::formats::Format;
use super::names::tells_of_loss;
use super::number::decimal;

/// So many bare numbers on a line are a row of some table.
const ROW_NUMBERS_MIN: usize = 4;
/// Judging a word takes time. Once so many lines are not read, every further one counts as doubtful.
const JUDGED_MAX: u64 = 20_000;
/// The lines of `sysctl -a`, and the comments of perf and Prometheus.
const SETTINGS: [&str; 7] = ["net.", "kernel.", "vm.", "fs.", "dev.", "CONFIG_", "#"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    pub count: u64,
    /// The first of them.
    pub example: String,
}

impl Lines {
    fn add(&mut self, count: u64, example: &str) {
        if self.count == 0 && count > 0 {
            self.example = excerpt(example);
        }
        self.count += count;
    }
}

/// Each list is part of the one before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unread {
    pub all: Lines,
    /// Those that may tell of a loss.
    pub doubtful: Lines,
    /// Those that have figures too.
    pub with_figures: Lines,
}

impl Unread {
    /// Notes a line with figures that may count lost packets.
    pub(super) fn doubt(&mut self, line: &str) {
        for lines in [&mut self.all, &mut self.doubtful, &mut self.with_figures] {
            lines.add(1, line);
        }
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.all.add(other.all.count, &other.all.example);
        self.doubtful.add(other.doubtful.count, &other.doubtful.example);
        self.with_figures.add(other.with_figures.count, &other.with_figures.example);
    }
}

/// The line that is being scanned.
#[derive(Default)]
pub struct Line {
    text: String,
    /// The format of the output that it is in, if no prompt has ended that.
    within: Option<Format>,
    is_command: bool,
    is_used: bool,
    /// What the words are that no reader took.
    words: usize,
    numbers: usize,
    has_digit: bool,
    has_count: bool,
    has_loss: bool,
    /// Whether a word of loss stands next to a number above zero, and which of the two the last word was.
    has_pair: bool,
    last: (bool, bool),
    judged: u64,
}

/// Whether the line starts as a shell's prompt does.
fn is_prompt(line: &str) -> bool {
    let ends_prompt =
        |word: &str| word.ends_with(['$', '#', '%']) && word.contains(['@', '~', ']']);
    line.starts_with("$ ") || line.split(' ').take(3).any(ends_prompt)
}

impl Line {
    /// Settles the last line, and starts another.
    pub fn start(&mut self, text: &str, unread: &mut Unread) {
        self.settle(unread);
        let is_command = is_prompt(text);
        let mut own = std::mem::take(&mut self.text);
        own.clear();
        own.push_str(&text[..text.floor_char_boundary(400)]);
        let within = self.within.filter(|_| !is_command);
        *self = Self { text: own, within, is_command, judged: self.judged, ..Self::default() };
    }

    pub fn used_by(&mut self, format: Format) {
        self.is_command |= format == Format::Prompt;
        (self.is_used, self.within, self.last) = (true, Some(format), (false, false));
    }

    pub fn skipped(&mut self, word: &str) {
        if self.within.is_some_and(Format::is_profile) && self.judged >= JUDGED_MAX {
            return;
        }
        let is_mark = |c: char| !c.is_ascii_alphanumeric();
        let (name, value) = word.rsplit_once([':', '=']).unwrap_or((word, word));
        let number = decimal(value.trim_matches(is_mark));
        let is_count = number.is_some_and(|number| number > 0.0);
        let is_loss = (3..200).contains(&name.len())
            && name.bytes().any(|byte| byte.is_ascii_alphabetic())
            && (self.judged >= JUDGED_MAX || tells_of_loss(name));
        self.judged += u64::from(self.words == 0);
        self.words += 1;
        self.numbers += usize::from(number.is_some());
        self.has_digit |= word.bytes().any(|byte| byte.is_ascii_digit());
        self.has_count |= is_count;
        self.has_loss |= is_loss;
        self.has_pair |= is_count && (is_loss || self.last.0) || is_loss && self.last.1;
        if !word.chars().all(is_mark) {
            self.last = (is_loss, is_count);
        }
    }

    pub fn settle(&mut self, unread: &mut Unread) {
        // A command's other lines say nothing of losses, unless it prints nothing but counters.
        let is_known = self.within.is_some_and(Format::has_other_lines);
        let is_setting = SETTINGS.iter().any(|start| self.text.starts_with(start))
            && (self.text.contains('=') || self.text.starts_with("# ") && !self.has_pair);
        let is_row = self.numbers >= ROW_NUMBERS_MIN && 2 * self.numbers > self.words;
        if self.is_command || is_setting || self.words == 0 {
        } else if self.is_used || self.within.is_some_and(Format::is_profile) {
            if self.has_pair {
                unread.doubt(&self.text);
            }
        } else if self.has_count && (self.has_loss || is_row && !is_known) {
            unread.doubt(&self.text);
        } else if !is_known && self.has_loss && self.numbers == 0 {
            unread.all.add(1, &self.text);
            unread.doubtful.add(1, &self.text);
        } else if !is_known && self.has_digit {
            unread.all.add(1, &self.text);
        }
        self.words = 0;
    }
}
