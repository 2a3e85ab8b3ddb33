//! A legend. It has rows of its own, so it never covers data.

use super::canvas::{Align, Area, Plot};
use super::color::{self, Color};
use super::text::Font;

const ENTRIES_MAX: usize = 24;
const ROW_HEIGHT: f64 = 20.0;

/// The sample beside a name.
#[derive(Clone, Copy, Debug)]
pub(super) enum Swatch {
    Block(Color),
    /// A block with the marker of the series at this position.
    Stamped(usize, Color),
    /// The marker of the series at this position, on its line or alone.
    Line(usize),
    Marker(usize),
    Dashes,
    /// A triangle that points down.
    Pointer,
}

/// Adds rows for the entries that have a name.
pub(super) fn add<T: AsRef<str>>(plot: &mut Plot, entries: impl IntoIterator<Item = (Swatch, T)>) {
    let mut entries = entries.into_iter().filter(|(_, name)| !name.as_ref().is_empty());
    let (mut x, mut y) = (plot.width, 0.0);
    for (swatch, name) in entries.by_ref().take(ENTRIES_MAX) {
        let name = Font::LABEL.fit(name.as_ref(), plot.width - 2.0 * Plot::MARGIN - 24.0);
        let width = 24.0 + Font::LABEL.width(&name);
        if x + width > plot.width - Plot::MARGIN {
            (x, y) = (Plot::MARGIN, plot.grow(ROW_HEIGHT) + 12.0);
        }
        let block = Area::between((x + 1.0, y - 7.0), (x + 19.0, y + 7.0));
        match swatch {
            Swatch::Block(color) => plot.rect(block, color),
            Swatch::Stamped(index, color) => {
                plot.rect(block, color);
                plot.stamp(index, block.center(), color);
            }
            Swatch::Line(index) => {
                plot.line(&[(x - 1.0, y), (x + 21.0, y)], color::series(index), 2.0);
                plot.marker(index, block.center());
            }
            Swatch::Marker(index) => plot.marker(index, (x + 11.0, y)),
            Swatch::Dashes => plot.dashed((x, y), (x + 20.0, y), color::INK),
            Swatch::Pointer => pointer(plot, (x + 11.0, y + 3.0)),
        }
        plot.text(&name, (x + 24.0, y), Font::LABEL, Align::Left);
        x += width + 18.0;
    }
    match entries.count() {
        0 => {}
        more => plot.footnote(&format!("and {more} more")),
    }
}

/// Draws the triangle of `Swatch::Pointer` with its tip at a point.
pub(super) fn pointer(plot: &mut Plot, (x, y): (f64, f64)) {
    plot.polygon(vec![(x, y), (x - 3.5, y - 7.0), (x + 3.5, y - 7.0)], color::INK, 1.0);
}
