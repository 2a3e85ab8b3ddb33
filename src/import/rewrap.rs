//! Joins lines that a terminal or a mailer cut at a fixed column, in the middle of a word.
//!
//! Breaks between words need no repair, since readers take any white space alike.

/// Widths at which one full line is already a sign of cutting.
const USUAL_WIDTHS: [usize; 8] = [72, 76, 78, 79, 80, 100, 120, 132];
const WIDTH_MIN: usize = 40;

/// Where a line ends in the cleaned text, and how wide it was.
#[derive(Clone, Copy, Debug)]
pub struct LineEnd {
    newline: usize,
    /// In characters, and in columns with tab stops.
    widths: [usize; 2],
}

impl LineEnd {
    pub fn new(raw: &str, newline: usize) -> Self {
        let raw = raw.trim_start_matches('\u{feff}');
        let columns = raw.chars().fold(0, |at, c| if c == '\t' { at / 8 * 8 + 8 } else { at + 1 });
        Self { newline, widths: [raw.chars().count(), columns] }
    }
}

/// Each width at which `text` may have been cut, with the text joined there.
///
/// A table's rows are equally wide too, so the caller keeps a guess only if it reads better.
pub fn guesses(text: &str, ends: &[LineEnd]) -> Vec<(usize, String)> {
    let mut guesses = Vec::new();
    for measure in 0..2 {
        let width = ends.iter().map(|end| end.widths[measure]).max().unwrap_or(0);
        let full: Vec<_> = ends.iter().filter(|end| end.widths[measure] == width).collect();
        if width < WIDTH_MIN || (full.len() < 3 && !USUAL_WIDTHS.contains(&width)) {
            continue;
        }
        let mut joined = String::with_capacity(text.len());
        let mut start = 0;
        for end in full {
            joined.push_str(&text[start..end.newline]);
            start = end.newline + 1;
        }
        joined.push_str(&text[start..]);
        joined.push('\n');
        guesses.push((width, joined));
    }
    guesses.dedup();
    guesses
}
