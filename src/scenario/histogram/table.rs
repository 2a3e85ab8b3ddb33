//! A histogram's bins from CSV. What could be read in two ways is refused.

use super::{Bin, Measure};
use crate::scenario::kind::quote;
use crate::units::numerals::Decimal;

/// Words of a heading that say what its column holds.
const COUNTS: &str = "count counts n weight weights freq frequency probability prob share fraction \
                      percent pct % samples requests occurrences";
const CUMULATIVE: &str = "cdf ccdf cum cumul cumulative percentile quantile le";
const LOWS: &str = "low lower lo from min start";
const HIGHS: &str = "high upper hi to max end";
/// Those that leave a bare number to mean bytes.
const SIZES: &str = "size sizes length len value bin bucket bound request response message";

struct Row {
    line: u64,
    cells: Vec<String>,
}

struct Columns {
    /// Of a bin's two ends, each with the unit of a bare number.
    ends: [(usize, Option<String>); 2],
    count: usize,
    width: usize,
}

pub(super) fn bins(text: &str, measure: Measure) -> Result<Vec<Bin>, String> {
    let (delimiter, rows) = rows(text, measure)?;
    let first = rows.first().ok_or("the file has no rows")?;
    let has_header = !first.cells.iter().any(|cell| starts_as_number(cell));
    let columns = match has_header {
        true => Columns::named(&first.cells, measure),
        false => Columns::unnamed(&first.cells, measure),
    };
    let columns = columns.map_err(|cause| format!("line {}: {cause}", first.line))?;
    let rows = &rows[usize::from(has_header)..];
    let mut numbers = rows.iter().flat_map(|row| &row.cells).map(|cell| split_unit(cell).0);
    let decimal = match delimiter {
        b',' => numbers.find_map(Decimal::shown_by).or(Some(Decimal::Point)),
        _ => numbers.find_map(Decimal::shown_by),
    };
    let bin = |row: &Row| {
        let bin = columns.bin(&row.cells, decimal, measure);
        bin.map_err(|cause| format!("line {}: {cause}", row.line))
    };
    let bins: Vec<Bin> = rows.iter().map(bin).collect::<Result<_, _>>()?;
    let rises = bins.len() > 2 && bins.is_sorted_by_key(|bin| bin.count);
    if !has_header
        && rises
        && bins[0].count < bins[bins.len() - 1].count
        && [1.0, 100.0].contains(&bins[bins.len() - 1].count)
    {
        return Err(format!(
            "the second column looks cumulative; give each bin's own count, under the heading `{measure},count`"
        ));
    }
    Ok(bins)
}

/// The delimiter, and the rows from the heading on. A spreadsheet's `#N/A` is no comment.
fn rows(text: &str, measure: Measure) -> Result<(u8, Vec<Row>), String> {
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']);
    let is_comment = |line: &str| line.split_whitespace().next() == Some("#");
    let mut data =
        lines.clone().filter(|line| !is_comment(line) && line.contains(char::is_numeric));
    let last = data.next_back().unwrap_or_default().trim();
    let delimiter =
        b";\t".iter().copied().find(|one| last.contains(char::from(*one))).unwrap_or(b',');
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false);
    let mut rows: Vec<Row> = Vec::new();
    for (line, text) in (1..).zip(lines).filter(|(_, text)| !text.starts_with("sep=")) {
        let record = format.from_reader(text.as_bytes()).into_records().next().transpose();
        let record = record.map_err(|cause| format!("line {line}: {cause}"))?.unwrap_or_default();
        let mut cells: Vec<String> =
            record.iter().map(|cell| cell.trim().trim_matches('"').trim().to_owned()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // NumPy writes the heading as a comment, and a spreadsheet may have a title above it.
        let is_note = match is_comment(text) {
            true => !rows.is_empty() || Columns::named(&cells, measure).is_err(),
            false => rows.is_empty() && cells.len() == 1 && !starts_as_number(&cells[0]),
        };
        rows.extend((!is_note && !cells.is_empty()).then_some(Row { line, cells }));
    }
    Ok((delimiter, rows))
}

fn starts_as_number(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '+'))
}

fn split_unit(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
    (number.trim(), &cell[number.len()..])
}

fn words(heading: &str) -> impl DoubleEndedIterator<Item = &str> {
    heading.split(|c: char| !c.is_alphabetic() && c != '%').filter(|word| !word.is_empty())
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn says(heading: &str, list: &str) -> bool {
    words(heading).any(|word| is_among(word, list))
}

/// The unit that a heading such as `time_us` gives its column.
fn unit_of(heading: &str, measure: Measure) -> Option<String> {
    let is_plain = |word: &str| [SIZES, LOWS, HIGHS].iter().any(|list| is_among(word, list));
    match words(heading).rfind(|word| !is_plain(word)) {
        None => (measure == Measure::Size).then(|| "B".to_owned()),
        Some(_) => (words(heading).filter(|word| !is_plain(word)))
            .rfind(|word| measure.read(&format!("0{word}")).is_ok())
            .or_else(|| {
                let last = words(heading).next_back().filter(|word| is_among(word, SIZES));
                last.filter(|_| measure == Measure::Size).map(|_| "B")
            })
            .map(str::to_owned),
    }
}

impl Columns {
    fn unnamed(cells: &[String], measure: Measure) -> Result<Self, String> {
        let end = (0, unit_of("", measure));
        match cells.len() {
            2 => Ok(Self { ends: [end.clone(), end], count: 1, width: 2 }),
            _ => Err(format!(
                "a row is `{measure},count`, or else the file needs the heading `low,high,count`"
            )),
        }
    }

    fn named(headings: &[String], measure: Measure) -> Result<Self, String> {
        let all = 0..headings.len();
        let plain = all.filter(|&at| !says(&headings[at], CUMULATIVE));
        let (counts, others): (Vec<usize>, Vec<usize>) =
            plain.partition(|&at| says(&headings[at], COUNTS));
        let find = |list: &str| others.iter().copied().find(|&at| says(&headings[at], list));
        let has_unit = |at: &usize| {
            words(&headings[*at]).next().is_some() && unit_of(&headings[*at], measure).is_some()
        };
        let with_unit = Vec::from_iter(others.iter().copied().filter(has_unit));
        let ends = match (others.as_slice(), find(LOWS), find(HIGHS)) {
            (&[only], None, None) => Some([only, only]),
            (_, Some(low), Some(high)) if low != high => Some([low, high]),
            (_, None, None) if with_unit.len() == 1 => Some([with_unit[0]; 2]),
            _ => None,
        };
        match (ends, counts.first(), headings.iter().find(|one| says(one, CUMULATIVE))) {
            (Some(ends), Some(&count), _) => Ok(Self {
                ends: ends.map(|at| (at, unit_of(&headings[at], measure))),
                count,
                width: headings.len(),
            }),
            (.., Some(heading)) => {
                Err(format!("{} is cumulative; give each bin's own `count`", quote(heading)))
            }
            _ => Err(format!(
                "the heading {} is neither `{measure},count` nor `low,high,count`",
                quote(&headings.join(","))
            )),
        }
    }

    fn bin(
        &self,
        cells: &[String],
        decimal: Option<Decimal>,
        measure: Measure,
    ) -> Result<Bin, String> {
        let needed = self.count.max(self.ends[0].0).max(self.ends[1].0) + 1;
        if !(needed..=self.width).contains(&cells.len()) {
            return Err(format!(
                "the row has {} cells, and the first has {}",
                cells.len(),
                self.width
            ));
        }
        let [low, high] = self.ends.each_ref().map(|(at, unit)| {
            let (text, own) = split_unit(&cells[*at]);
            let number = number(text, &cells[*at], decimal)?;
            let example = if measure == Measure::Size { "size_bytes" } else { "time_us" };
            match Some(own).filter(|own| !own.is_empty()).or(unit.as_deref()) {
                Some(unit) => Ok(format!("{number}{unit}")),
                None => Err(format!(
                    "{} needs a unit, there or in a heading such as `{example}`",
                    quote(text)
                )),
            }
        });
        let count = &cells[self.count];
        Bin::new(
            measure,
            &low?,
            &high?,
            number(count.trim_end_matches('%').trim(), count, decimal)?,
        )
    }
}

fn number(text: &str, cell: &str, decimal: Option<Decimal>) -> Result<f64, String> {
    let [point, comma] = [Decimal::Point, Decimal::Comma].map(|mark| mark.read(text));
    let read = match decimal {
        Some(mark) => mark.read(text),
        None if point != comma => {
            return Err(format!(
                "{} could have decimals or thousands; write it with neither mark",
                quote(cell)
            ));
        }
        None => point,
    };
    read.ok_or_else(|| format!("{} is not a number", quote(cell)))
}
