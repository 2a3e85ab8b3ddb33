//! CSV text as rows of cells.

use std::io::{Cursor, SeekFrom};

use crate::units;

pub(super) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    /// It starts with `# `. A spreadsheet's `#N/A` is no comment.
    pub is_comment: bool,
}

impl Row {
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }
}

/// The lines that are neither blank nor a code fence, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with("```"))
}

/// The separator, and the rows that are not empty.
pub(super) fn read(text: &str) -> Result<(u8, Vec<Row>), String> {
    let data = lines(text).map(|(_, line)| line.trim());
    let data = data.filter(|line| !is_comment(line) && line.contains(char::is_numeric));
    let separator = units::separator(data, b",\t;");
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(separator).has_headers(false).flexible(true);
    // Each line is read alone, lest a stray quote swallow the next. A new reader for each is slow.
    let mut reader = format.from_reader(Cursor::new(""));
    let (mut record, mut rows) = (csv::StringRecord::new(), Vec::new());
    for (line, text) in lines(text).filter(|(_, text)| !text.starts_with("sep=")) {
        *reader.get_mut() = Cursor::new(text);
        (reader.seek_raw(SeekFrom::Start(0), csv::Position::new()))
            .and_then(|()| reader.read_record(&mut record))
            .map_err(|cause| format!("line {line}: {cause}"))?;
        let cells = cells(&record);
        rows.extend((!cells.is_empty()).then(|| Row { line, cells, is_comment: is_comment(text) }));
    }
    Ok((separator, rows))
}

fn is_comment(line: &str) -> bool {
    line.split_whitespace().next() == Some("#")
}

fn cells(record: &csv::StringRecord) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for cell in record.iter().map(|cell| cell.trim().trim_matches('"').trim()) {
        // Few people quote `[1, 100)` for its comma.
        let is_open =
            |last: &&mut String| last.starts_with(['[', '(']) && !last.contains([']', ')']);
        match cells.last_mut().filter(|last| cell.ends_with([']', ')']) && is_open(last)) {
            Some(last) => *last += &format!(", {cell}"),
            None => cells.push(cell.to_owned()),
        }
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}
