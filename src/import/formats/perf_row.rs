//! One row of `perf report` or `perf top`, laid out by its heading or, without one, by its looks.

use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::ProfileRow;
use crate::import::number::{integer, is_digits, percent};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Children,
    Own,
    /// A share that is neither, as with `--show-cpu-utilization`.
    OtherShare,
    Samples,
    Command,
    Thread,
    Cpu,
    Object,
    Symbol,
    Other,
}

const HEADINGS: &[(&str, Column)] = &[
    ("Children", Column::Children),
    ("Self", Column::Own),
    ("Overhead", Column::Own),
    ("Latency", Column::OtherShare),
    ("sys", Column::OtherShare),
    ("usr", Column::OtherShare),
    ("Samples", Column::Samples),
    ("Period", Column::Other),
    ("Command", Column::Command),
    ("Pid:Command", Column::Thread),
    ("Tid:Command", Column::Thread),
    ("CPU", Column::Cpu),
    ("Socket", Column::Other),
    ("Shared Object", Column::Object),
    ("Symbol", Column::Symbol),
];
/// More words than any row has before its symbol.
const CELLS_MAX: usize = 10;

pub fn heading(at: &mut Cursor) -> Option<Vec<Column>> {
    matches!(at.word(), "Overhead" | "Children").then_some(())?;
    let mut columns = Vec::new();
    while columns.len() < 2 * CELLS_MAX {
        if let Some((_, column)) = HEADINGS.iter().find(|(name, _)| at.has(name)) {
            columns.push(*column);
        } else if at.has("Shared") {
            // perf cuts a heading to the width of its column.
            at.take_if(|word| "Object".starts_with(word));
            columns.push(Column::Object);
        } else if at.take_if(|word| word.len() >= 4 && "Command".starts_with(word)).is_some() {
            columns.push(Column::Command);
        } else {
            break;
        }
    }
    (columns.len() >= 2).then_some(columns)
}

/// Whether the word is the `[k]` or `[.]` before a symbol, and if so whether it says kernel.
pub fn marker(word: &str) -> Option<bool> {
    match word {
        "[k]" | "[g]" => Some(true),
        "[.]" | "[u]" | "[H]" => Some(false),
        _ => None,
    }
}

/// Reads a row. `only_symbol` stands in when `perf report -S` has removed that column.
pub fn row(at: &mut Cursor, columns: &[Column], only_symbol: Option<&str>) -> Option<ProfileRow> {
    let first = at.take(percent)?;
    let more = std::iter::from_fn(|| at.take(percent)).take(CELLS_MAX);
    let shares: Vec<f64> = std::iter::once(first).chain(more).collect();
    let mut row = ProfileRow::default();
    let is_share = |c: &Column| matches!(c, Column::Children | Column::Own | Column::OtherShare);
    let (share_columns, columns) =
        columns.split_at(columns.iter().take_while(|c| is_share(c)).count());
    (row.children_pct, row.self_pct) = split_shares(&shares, share_columns)?;
    let symbol_at = columns.iter().position(|column| *column == Column::Symbol);
    if let (None, Some(symbol)) = (symbol_at, only_symbol) {
        let cells: Option<Vec<&str>> = columns.iter().map(|_| at.take_if(is_cell)).collect();
        fill(&mut row, columns, &cells?)?;
        row.symbol = symbol.to_owned();
        return Some(row);
    }
    let mut cells: Vec<&str> = std::iter::from_fn(|| at.take_if(is_cell)).take(CELLS_MAX).collect();
    // `-v` puts an address and a letter before the symbol.
    if matches!(cells[..], [.., address, letter] if address.starts_with("0x") && letter.len() == 1)
    {
        cells.truncate(cells.len() - 2);
    }
    row.kernel = Some(at.take(marker)?);
    row.symbol = symbol(at)?;
    let fitted = symbol_at.and_then(|index| fill(&mut row, &columns[..index], &cells));
    if fitted.is_none() {
        guess(&mut row, &cells);
    }
    for column in columns.iter().skip(symbol_at.map_or(usize::MAX, |index| index + 1)) {
        at.take(|cell| is_cell(cell).then(|| set(&mut row, *column, cell))?);
    }
    Some(row)
}

fn is_cell(word: &str) -> bool {
    marker(word).is_none() && percent(word).is_none() && !word.contains(';')
}

/// The share with callees, if there is one, and the symbol's own.
fn split_shares(shares: &[f64], columns: &[Column]) -> Option<(Option<f64>, f64)> {
    if columns.is_empty() {
        return match *shares {
            [own] => Some((None, own)),
            [children, own] if children >= own => Some((Some(children), own)),
            _ => None,
        };
    }
    // A group of events prints a share for each under one heading, the leader's first.
    shares.len().is_multiple_of(columns.len()).then_some(())?;
    let group = shares.len() / columns.len();
    let share = |wanted| Some(shares[columns.iter().position(|c| *c == wanted)? * group]);
    Some((share(Column::Children), share(Column::Own)?))
}

/// C++ and Rust symbols have spaces between their brackets, and so do rxsim's own remainders.
fn symbol(at: &mut Cursor) -> Option<String> {
    let mut symbol = at.take_if(is_cell)?.to_owned();
    let is_open =
        |text: &str| text.matches(['(', '<', '[']).count() > text.matches([')', '>', ']']).count();
    for _ in 0..64 {
        if at.gap() != Some(1) || !is_open(&symbol) {
            break;
        }
        let Some(word) = at.take_if(is_cell) else { break };
        symbol = format!("{symbol} {word}");
    }
    Some(excerpt(&symbol))
}

/// Gives each column a word, and the command whatever is left over, since it may have spaces.
fn fill(row: &mut ProfileRow, columns: &[Column], mut cells: &[&str]) -> Option<()> {
    let mut spare = cells.len().checked_sub(columns.len())?;
    for column in columns {
        let named = matches!(column, Column::Command | Column::Thread);
        let (cell, rest) = cells.split_at(1 + if named { std::mem::take(&mut spare) } else { 0 });
        set(row, *column, &cell.join(" "))?;
        cells = rest;
    }
    Some(())
}

fn set(row: &mut ProfileRow, column: Column, cell: &str) -> Option<()> {
    match column {
        Column::Samples => row.samples = Some(integer(cell)?),
        Column::Command => row.command = Some(excerpt(cell)),
        Column::Thread => {
            let (id, command) = cell.split_once(':')?;
            (row.thread, row.command) = (integer(id), Some(excerpt(command)));
        }
        // perf prints -001 when the CPU was not recorded.
        Column::Cpu => row.cpu = u32::try_from(cell.parse::<i64>().ok()?).ok(),
        Column::Object => row.object = Some(excerpt(cell)),
        _ => {}
    }
    Some(())
}

/// perf's own order is samples, CPU, command, object.
fn guess(row: &mut ProfileRow, cells: &[&str]) {
    let (numbers, mut names): (Vec<&str>, Vec<&str>) = cells.iter().partition(|c| is_digits(c));
    // Only a leading zero tells a CPU from a count of samples.
    row.cpu =
        numbers.iter().find(|n| n.len() == 3 && n.starts_with('0')).and_then(|n| n.parse().ok());
    let is_object = |name: &str| {
        name.starts_with('[')
            || name.starts_with("vmlinux")
            || name.contains(".so")
            || name.ends_with(".ko")
    };
    let has_object = names.len() > 1 || names.last().is_some_and(|name| is_object(name));
    row.object = if has_object { names.pop().map(excerpt) } else { None };
    row.command = (!names.is_empty()).then(|| excerpt(&names.join(" ")));
}
