//! Numbers and tables for a terminal.

use comfy_table::{CellAlignment, Table, presets};

/// About three significant digits, with k, M or G above ten thousand.
pub fn number(value: f64) -> String {
    let (scaled, suffix) = match value.abs() {
        size if size >= 999.5e6 => (value / 1e9, "G"),
        size if size >= 999.5e3 => (value / 1e6, "M"),
        size if size >= 1e4 => (value / 1e3, "k"),
        _ => (value, ""),
    };
    match scaled.abs() {
        0.0 => "0".to_owned(),
        size if !size.is_finite() => "-".to_owned(),
        size if size >= 1e5 => format!("{value:.1e}"),
        size if size >= 99.95 => format!("{scaled:.0}{suffix}"),
        size if size >= 9.995 => format!("{scaled:.1}{suffix}"),
        size if size >= 0.01 => format!("{scaled:.2}{suffix}"),
        _ => format!("{scaled:.1e}"),
    }
}

/// From this rise on, a percentage is harder to read than a factor.
pub const TENFOLD_PCT: f64 = 900.0;

/// A change with its sign.
pub fn change(percent: f64) -> String {
    match percent {
        TENFOLD_PCT.. => format!("{}-fold", number(1.0 + percent / 100.0)),
        _ => format!("{percent:+.1}%"),
    }
}

/// `LOW to HIGH`, or one of them if they read the same.
pub fn span(low: String, high: String) -> String {
    if low == high { low } else { format!("{low} to {high}") }
}

/// `text` as the start of a sentence.
pub fn capital(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// A size in the largest binary unit that it fills.
pub fn size(bytes: f64) -> String {
    [("GiB", 30), ("MiB", 20), ("KiB", 10)]
        .into_iter()
        .map(|(unit, shift)| (unit, bytes / (1u64 << shift) as f64))
        .find(|(_, scaled)| scaled.abs() >= 1.0)
        .map_or_else(|| format!("{bytes:.0} B"), |(unit, scaled)| format!("{scaled:.1} {unit}"))
}

/// A user's text on one line, without the codes that steer a terminal, reorder text or break XML.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|c| match c {
            '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                '\u{fffd}'
            }
            _ if c.is_control() => '\u{fffd}',
            _ => c,
        })
        .collect()
}

/// Words on one line, each quoted if a shell would take it for anything else.
pub fn shell(words: &[String]) -> String {
    let quote = |word: &String| {
        let word = plain(word);
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-+=.,:/%".contains(c);
        // shlex would quote every `=`, which makes each --set harder to read.
        match !word.is_empty() && word.chars().all(is_safe) {
            true => word,
            false => shlex::try_quote(&word).unwrap_or_default().into_owned(),
        }
    };
    Vec::from_iter(words.iter().map(quote)).join(" ")
}

/// `text` as lines of a terminal.
pub fn paragraph(text: &str) -> String {
    wrap(text, super::answer::WIDTH).join("\n") + "\n"
}

/// `text` made `plain` and broken between words into lines of at most `width` columns.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let words = Vec::from_iter(plain(text).split_whitespace().map(str::to_owned)).join(" ");
    // A flag or a path must stay whole, to be copied.
    let whole = textwrap::WordSplitter::NoHyphenation;
    let options = textwrap::Options::new(width).break_words(false).word_splitter(whole);
    textwrap::fill(&words, options).lines().map(str::to_owned).collect()
}

/// Rows under their headings, for the terminal or a page.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// A heading that starts with `>` marks a column of numbers, which is set flush right.
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<T: ToString>(headings: impl IntoIterator<Item = T>) -> Self {
        Self {
            headings: headings.into_iter().map(|one| one.to_string()).collect(),
            rows: Vec::new(),
        }
    }

    pub fn row<T: ToString>(&mut self, cells: impl IntoIterator<Item = T>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// Each heading's text, and whether its column is flush right.
    pub fn columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.headings
            .iter()
            .map(|one| one.strip_prefix('>').map_or((one.as_str(), false), |text| (text, true)))
    }
}

impl std::fmt::Display for Grid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table
            .set_header(self.columns().map(|(text, _)| plain(text)).collect::<Vec<_>>())
            .add_rows(self.rows.iter().map(|row| row.iter().map(|cell| plain(cell))));
        for (column, (_, right)) in table.column_iter_mut().zip(self.columns()) {
            column.set_padding((2, 0));
            if right {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_stay_short() {
        let texts = [0.0, 1.234, 123.4, 12_345.0, -2.5e6, 1e300, f64::NAN].map(number);
        assert_eq!(texts, ["0", "1.23", "123", "12.3k", "-2.50M", "1.0e300", "-"]);
    }

    #[test]
    fn changes_and_spans_read_as_people_say_them() {
        assert_eq!([-5.0, 250.0, 1_781_058.0].map(change), ["-5.0%", "+250.0%", "17.8k-fold"]);
        assert_eq!(span(number(99.97), number(100.0)), "100");
    }

    #[test]
    fn lines_break_between_words() {
        assert_eq!(wrap("one two\nthree  four", 9), ["one two", "three", "four"]);
    }

    #[test]
    fn a_shell_reads_words_back_as_they_are() {
        let words =
            ["a.b=1", "", "my host.toml", "$(x);`y`", "it's", "a>=1", "~"].map(String::from);
        assert!(shell(&words).starts_with("a.b=1 '' 'my host.toml' '$(x);`y`'"));
        assert_eq!(shlex::split(&shell(&words)).unwrap(), words);
    }

    #[test]
    fn a_table_passes_no_control_codes() {
        let mut grid = Grid::new(["\x1b[2J"]);
        grid.row(["a\x07\u{9b}b\nc"]);
        assert_eq!(grid.to_string(), "  \u{fffd}[2J\n  a\u{fffd}\u{fffd}b c\n");
    }
}
