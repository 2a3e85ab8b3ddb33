//! The tables that the screen, the page and the manual share, built a column at a time.

use crate::model::Metric;
use crate::report::format::{Grid, number};
use crate::report::range;
use crate::study::validate::{Pair, Row, Score};

pub const PAIRS: &str =
    "Gbit/s with software GRO and with hardware GRO, and the change between them";

/// A line for each item. A column in which no line has anything is left out.
pub struct Table<T> {
    items: Vec<T>,
    pub grid: Grid,
}

impl<T> Table<T> {
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        let items = Vec::from_iter(items);
        Self { grid: Grid { headings: Vec::new(), rows: vec![Vec::new(); items.len()] }, items }
    }

    pub fn column<C: ToString>(mut self, heading: &str, cell: impl Fn(&T) -> C) -> Self {
        let cells = Vec::from_iter(self.items.iter().map(|item| cell(item).to_string()));
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.grid.headings.push(heading.to_owned());
            self.grid.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
        self
    }

    /// The measured figure, and the predicted one under `heading`, with all that judges it.
    pub fn compared(self, heading: &str, row: impl Fn(&T) -> &Row) -> Self {
        let predicted = |row: &Row| {
            let noise = row.ci95.filter(|_| row.is(Metric::Throughput));
            figure(row, row.predicted) + &or_blank(noise, |ci95| format!(" ±{ci95:.1}"))
        };
        let target =
            |row: &Row| or_blank(row.within, |pct| format!("{pct}% {}", met(row.matches())));
        let likely = |row: &Row| or_blank(row.range, |ends| range::ends(Metric::Throughput, ends));
        self.column(">measured", |item| figure(row(item), row(item).measured))
            .column(&format!(">{heading}"), |item| predicted(row(item)))
            .column(">error", |item| error(row(item)))
            .column("target", |item| target(row(item)))
            .column(">likely", |item| likely(row(item)))
    }

    pub fn bottleneck(self, row: impl Fn(&T) -> &Row) -> Self {
        self.column("bottleneck", |item| row(item).bottleneck.map_or("", |one| one.name()))
    }

    /// The errors as they are and as what-ifs.
    pub fn scored(self, score: impl Fn(&T) -> Score) -> Self {
        self.column(">as is", |item| percent(score(item).as_is.mean))
            .column(">anchored", |item| percent(score(item).anchored))
            .column(">nothing changes", |item| percent(score(item).nothing_changes))
            .column(">direction", |item| percent(score(item).direction))
    }
}

/// A score's name, its target, and its text.
pub type Line<S> = (&'static str, &'static str, fn(&S) -> String);

/// The `lines` for each named set of scores, side by side.
pub fn scoreboard<S>(lines: &[Line<S>], columns: &[(&str, S)]) -> Grid {
    let mut table = Table::of(lines).column("", |line| line.0);
    for (name, scores) in columns {
        table = table.column(&format!(">{name}"), |line| line.2(scores));
    }
    table.column(">target", |line| line.1).grid
}

pub fn pairs(pairs: impl Iterator<Item = Pair>) -> Grid {
    let both = |pair: &Pair, which: fn(&Row) -> Option<f64>| {
        pair.rows.each_ref().map(|row| figure(row, which(row))).join(", ")
    };
    // Adding 0 turns a negative zero into a plain one.
    let change = |ratio: f64| format!("{:+}%", (100.0 * (ratio - 1.0)).round() + 0.0);
    Table::of(pairs)
        .column("host", |pair| pair.name.clone())
        .column(">measured", |pair| both(pair, |row| row.measured))
        .column(">change", |pair| change(pair.measured))
        .column(">rxsim", |pair| both(pair, |row| row.predicted))
        .column(">change", |pair| change(pair.predicted()))
        .column("basis", |pair| pair.standing().name())
        .grid
}

pub fn or_blank<V>(value: Option<V>, text: impl Fn(V) -> String) -> String {
    value.map(text).unwrap_or_default()
}

pub fn percent(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.1}%"))
}

pub fn met(met: Option<bool>) -> &'static str {
    met.map_or("", |met| if met { "met" } else { "MISSED" })
}

/// One of a row's figures.
pub fn figure(row: &Row, value: Option<f64>) -> String {
    or_blank(value, |value| match value {
        100.0.. if row.is(Metric::Throughput) => format!("{value:.1}"),
        _ => number(value),
    })
}

pub fn error(row: &Row) -> String {
    let is_percentage = row.metric.is_some_and(|metric| metric.unit() == "%");
    // Targets and ranges are relative, so the errors beside them stay so.
    if is_percentage && row.within.is_none() && row.range.is_none() {
        return or_blank(row.pair(), |(measured, own)| format!("{:+.1} points", own - measured));
    }
    or_blank(row.error_pct(), |error| format!("{error:+.1}%"))
}
