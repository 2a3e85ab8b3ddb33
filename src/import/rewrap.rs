//! Joins lines that a terminal or a mailer cut at a fixed column, in the middle of a word.
//!
//! Breaks between words need no repair, since readers take any white space alike.

/// Widths at which one full line is already a sign of cutting.
const USUAL_WIDTHS: [usize; 11] = [60, 64, 70, 72, 76, 78, 79, 80, 100, 120, 132];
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
        // A line may be that wide by chance, and then the next starts as it does.
        let breaks = full.iter().map(|end| end.newline);
        let unlike = breaks.clone().filter(|newline| {
            let start = text[..*newline].rfind('\n').unwrap_or(0);
            shape(&text[start..]) != shape(&text[*newline..])
        });
        // In a table only the last row of each run is unlike the next line.
        let last_rows = Vec::from_iter(unlike.clone());
        let follows_a_row = |newline: &usize| {
            let before = text[..*newline].rfind('\n').unwrap_or(0);
            full.binary_search_by_key(&before, |end| end.newline).is_ok()
                && last_rows.binary_search(&before).is_err()
        };
        if last_rows.iter().all(follows_a_row) {
            continue;
        }
        guesses.push((width, join(text, unlike)));
        guesses.push((width, join(text, breaks)));
    }
    guesses.dedup();
    guesses
}

fn join(text: &str, newlines: impl Iterator<Item = usize>) -> String {
    let mut joined = String::with_capacity(text.len());
    let mut start = 0;
    for newline in newlines {
        joined.push_str(&text[start..newline]);
        start = newline + 1;
    }
    joined + &text[start..] + "\n"
}

/// The first word, with each run of digits or letters as one character.
fn shape(text: &str) -> Vec<u8> {
    let word = text.split_whitespace().next().unwrap_or("").bytes().take(64);
    let class = |byte: u8| match byte {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => b'a',
        _ => byte,
    };
    let mut shape: Vec<u8> = word.map(class).collect();
    shape.dedup();
    shape
}
