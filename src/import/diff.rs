//! Turns a diff of two outputs back into the earlier output and the later one.
//!
//! It works on cleaned lines, which have lost a leading `>` or `+`, so it goes by each hunk's counts.

use super::number::integer;
use crate::error::{Error, Result};
use crate::units::Bytes;

/// Stands before each side, and after the last. Cleaned text cannot hold them.
pub const SIDE: &str = "\u{1}";
pub const END: &str = "\u{2}";
const SIZE_MAX: Bytes = Bytes::mib(1);

#[derive(Default)]
pub struct Unfolder {
    /// The earlier side and the later.
    sides: [String; 2],
    /// The lines of each that the hunk still holds.
    left: [u64; 2],
    is_unified: bool,
    pub has_seen_diff: bool,
}

impl Unfolder {
    /// Takes the line that `text` ends with, from `start` on, if it is part of a diff. A line that
    /// ends one gets both sides put before it. `is_added` if it began with a `+`.
    pub fn filter(
        &mut self,
        text: &mut String,
        start: usize,
        is_added: bool,
        name: &str,
    ) -> Result<()> {
        if self.take(text[start..].trim_end(), is_added) {
            text.truncate(start);
        } else if !text[start..].trim().is_empty() && self.is_open() {
            let line = text.split_off(start);
            self.flush(text);
            text.push_str(&line);
        }
        if self.sides.iter().any(|side| side.len() as u64 > SIZE_MAX.0) {
            return Err(Error::new(format!(
                "a diff in {name} is larger than the limit of {SIZE_MAX}; give the two files themselves"
            )));
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        self.sides.iter().any(|side| !side.is_empty())
    }

    pub fn flush(&mut self, text: &mut String) {
        let has_rows =
            self.sides.iter().any(|side| side.lines().count() > usize::from(self.is_unified));
        let [before, after] = std::mem::take(&mut self.sides);
        self.left = [0, 0];
        if has_rows || !before.is_empty() && !after.is_empty() {
            self.has_seen_diff = true;
            *text += &format!("{SIDE}\n{before}{SIDE}\n{after}{END}\n");
        }
    }

    fn push(&mut self, side: usize, line: &str) {
        self.sides[side] += line;
        self.sides[side].push('\n');
        self.left[side] = self.left[side].saturating_sub(1);
    }

    fn take(&mut self, line: &str, is_added: bool) -> bool {
        let words = line.trim_start();
        if let Some(counts) = normal_hunk(words) {
            (self.left, self.is_unified) = (counts, false);
        } else if let Some(counts) = unified_hunk(words) {
            (self.left, self.is_unified) = (counts, true);
        } else if words.is_empty() {
            return false;
        } else if self.left == [0, 0] || words.starts_with("$ ") {
            return self.file_header(words, is_added) || self.side_by_side(words);
        } else if !self.is_unified {
            match words.strip_prefix('<') {
                Some(earlier) => self.push(0, earlier),
                None if words == "---" => self.left[0] = 0,
                None => self.push(1, line),
            }
        } else if let Some(earlier) = line.strip_prefix('-') {
            self.push(0, earlier);
        } else {
            self.push(1, line);
            if !is_added {
                self.push(0, line);
            }
        }
        true
    }

    /// `--- a 2026-03-01 10:20:30.5 +0100` says when a file was written, unless it was a pipe.
    fn file_header(&mut self, words: &str, is_added: bool) -> bool {
        let side = usize::from(is_added);
        let header = if is_added { Some(words) } else { words.strip_prefix("--- ") };
        let parts: Vec<&str> = header.unwrap_or("").split_whitespace().take(8).collect();
        let [path, .., date, time, zone] = parts[..] else { return false };
        let is_header = date.len() == 10 && time.contains(':') && zone.starts_with(['+', '-']);
        if is_header
            && self.sides[side].is_empty()
            && !path.starts_with("/dev/")
            && !path.starts_with("/proc/")
        {
            self.push(side, &format!("{date} {time}"));
        }
        is_header
    }

    /// A row of `diff -y`: one counter twice, with a bar between if it moved.
    fn side_by_side(&mut self, words: &str) -> bool {
        let parts: Vec<&str> =
            words.split_whitespace().take(8).filter(|word| *word != "|").collect();
        let (before, after) = parts.split_at(parts.len() / 2);
        let (Some((old, name)), Some((new, again))) = (before.split_last(), after.split_last())
        else {
            return false;
        };
        let is_row = name == again && name.last().is_some_and(|word| word.ends_with(':'));
        if !is_row || integer(old).is_none() || integer(new).is_none() {
            return false;
        }
        self.push(0, &before.join(" "));
        self.push(1, &after.join(" "));
        true
    }
}

/// `2,4c2,4`: how many lines of each side follow.
fn normal_hunk(words: &str) -> Option<[u64; 2]> {
    let (before, after) = words.split_once(['a', 'c', 'd'])?;
    let lines = |range: &str| {
        let (first, last) = range.split_once(',').unwrap_or((range, range));
        let number = |digits: &str| {
            digits.parse::<u32>().ok().filter(|_| digits == "0" || !digits.starts_with('0'))
        };
        Some(u64::from(number(last)?.checked_sub(number(first)?)?) + 1)
    };
    let (old, new) = (lines(before)?, lines(after)?);
    Some(match &words[before.len()..=before.len()] {
        "a" => [0, new],
        "d" => [old, 0],
        _ => [old, new],
    })
}

/// `@@ -1,5 +1,5 @@`.
fn unified_hunk(words: &str) -> Option<[u64; 2]> {
    let mut ranges = words.strip_prefix("@@ -")?.split_whitespace();
    let mut lines =
        || ranges.next()?.split_once(',').map_or(Some(1), |(_, count)| count.parse().ok());
    Some([lines()?, lines()?])
}
