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
        size if size >= 99.95 => format!("{scaled:.0}{suffix}"),
        size if size >= 9.995 => format!("{scaled:.1}{suffix}"),
        size if size >= 0.01 => format!("{scaled:.2}{suffix}"),
        _ => format!("{scaled:.1e}"),
    }
}

/// A size in the largest binary unit that it fills.
pub fn size(bytes: f64) -> String {
    [("GiB", 30), ("MiB", 20), ("KiB", 10)]
        .into_iter()
        .map(|(unit, shift)| (unit, bytes / (1u64 << shift) as f64))
        .find(|(_, scaled)| scaled.abs() >= 1.0)
        .map_or_else(|| format!("{bytes:.0} B"), |(unit, scaled)| format!("{scaled:.1} {unit}"))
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
            .set_header(self.columns().map(|(text, _)| text).collect::<Vec<_>>())
            .add_rows(self.rows.clone());
        for (column, (_, right)) in table.column_iter_mut().zip(self.columns()) {
            column.set_padding((2, 0));
            if right {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        writeln!(f, "{}", table.trim_fmt())
    }
}
