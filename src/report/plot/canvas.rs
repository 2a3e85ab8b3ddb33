//! A picture as a list of shapes, so that its SVG and its PNG show the same.

use super::color::{self, Color};
use super::text::Font;
use crate::report::format;

/// Pixels from the left and from the top.
pub(super) type Xy = (f64, f64);

/// A rectangle in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    /// The rectangle with these opposite corners.
    pub fn between((x0, y0): Xy, (x1, y1): Xy) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn center(self) -> Xy {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }
}

/// Which part of a text is at its position. Its height is always centred there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Center,
    Right,
    /// Centred, and turned to read from the bottom up.
    Upward,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Rect(Area, Color),
    Line { points: Vec<Xy>, color: Color, width: f64 },
    Polygon { points: Vec<Xy>, color: Color, opacity: f64 },
    Disc { center: Xy, radius: f64, color: Color },
    Text { text: String, at: Xy, font: Font, align: Align },
}

/// A picture that is laid out and ready to be saved.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub(super) title: String,
    pub width: f64,
    /// Grows as parts are added below each other.
    pub(super) height: f64,
    pub(super) shapes: Vec<Shape>,
}

/// Whatever can be laid out at either width.
pub trait Figure {
    fn plot(&self, width: f64) -> Plot;
}

impl Plot {
    /// The width in files and on a desktop, and that on a phone.
    pub const WIDE: f64 = 880.0;
    pub const NARROW: f64 = 356.0;
    pub const MARGIN: f64 = 16.0;

    /// A picture that holds only its title.
    pub fn new(title: &str, width: f64) -> Self {
        let mut plot =
            Self { title: format::plain(title), width, height: 10.0, shapes: Vec::new() };
        for line in Font::TITLE.wrap(title, width - 2.0 * Self::MARGIN, 4) {
            let top = plot.grow(22.0);
            plot.text(&line, (Self::MARGIN, top + 11.0), Font::TITLE, Align::Left);
        }
        plot
    }

    pub fn is_narrow(&self) -> bool {
        self.width < Self::WIDE
    }

    /// Where data ends, which leaves room for half of the last tick's label.
    pub(super) fn right(&self) -> f64 {
        self.width - if self.is_narrow() { 14.0 } else { 36.0 }
    }

    /// The most room that a label beside the data may take.
    pub(super) fn label_room(&self) -> f64 {
        (0.3 * self.width).min(200.0)
    }

    /// Adds `height` at the bottom, and returns where the new room starts.
    pub fn grow(&mut self, height: f64) -> f64 {
        self.height += height;
        self.height - height
    }

    /// Adds small print at the bottom.
    pub fn footnote(&mut self, text: &str) {
        for line in Font::SMALL.wrap(text, self.width - 2.0 * Self::MARGIN, 8) {
            let top = self.grow(18.0);
            self.text(&line, (Self::MARGIN, top + 7.0), Font::SMALL, Align::Left);
        }
    }

    pub fn rect(&mut self, area: Area, color: Color) {
        self.shapes.push(Shape::Rect(area, color));
    }

    /// A rectangle with a border inside its edge.
    pub fn framed(&mut self, area: Area, fill: Color, border: Color, width: f64) {
        self.rect(area, border);
        if area.width() > 2.0 * width {
            let corner = (area.right - width, area.bottom - width);
            self.rect(Area::between((area.left + width, area.top + width), corner), fill);
        }
    }

    pub fn line(&mut self, points: &[Xy], color: Color, width: f64) {
        self.shapes.push(Shape::Line { points: points.to_vec(), color, width });
    }

    pub fn dashed(&mut self, from: Xy, to: Xy, color: Color) {
        let dashes = ((to.0 - from.0).hypot(to.1 - from.1) / 10.0).clamp(1.0, 200.0).round();
        let at = |dash: f64| {
            (from.0 + (to.0 - from.0) * dash / dashes, from.1 + (to.1 - from.1) * dash / dashes)
        };
        for dash in (0..dashes as u32).map(f64::from) {
            self.line(&[at(dash), at(dash + 0.6)], color, 1.0);
        }
    }

    pub fn polygon(&mut self, points: Vec<Xy>, color: Color, opacity: f64) {
        self.shapes.push(Shape::Polygon { points, color, opacity });
    }

    pub fn text(&mut self, text: &str, at: Xy, font: Font, align: Align) {
        let text = font.fit(text, self.width);
        if !text.is_empty() {
            self.shapes.push(Shape::Text { text, at, font, align });
        }
    }

    /// The marker of the series at `index`. Its shape is a second cue beside its colour.
    pub(super) fn marker(&mut self, index: usize, at: Xy) {
        self.symbol(index, at, color::series(index));
    }

    /// The same shape on a patch of `fill`.
    pub(super) fn stamp(&mut self, index: usize, at: Xy, fill: Color) {
        self.symbol(index, at, color::text_on(fill));
    }

    fn symbol(&mut self, index: usize, (x, y): Xy, color: Color) {
        let corners: &[Xy] = match index % 6 {
            0 => return self.shapes.push(Shape::Disc { center: (x, y), radius: 4.0, color }),
            1 => &[(-3.5, -3.5), (3.5, -3.5), (3.5, 3.5), (-3.5, 3.5)],
            2 => &[(0.0, -5.0), (5.0, 4.0), (-5.0, 4.0)],
            3 => &[(0.0, -5.0), (5.0, 0.0), (0.0, 5.0), (-5.0, 0.0)],
            4 => &[(0.0, 5.0), (5.0, -4.0), (-5.0, -4.0)],
            _ => &[(-5.0, -4.0), (5.0, 4.0), (5.0, -4.0), (-5.0, 4.0)],
        };
        self.polygon(corners.iter().map(|(dx, dy)| (x + dx, y + dy)).collect(), color, 1.0);
    }

    /// An error bar between two points that are level or upright.
    pub(super) fn whisker(&mut self, from: Xy, to: Xy, color: Color) {
        let (dx, dy) = if from.0 == to.0 { (3.0, 0.0) } else { (0.0, 3.0) };
        if (to.0 - from.0).hypot(to.1 - from.1) >= 1.0 {
            self.line(&[from, to], color, 1.0);
            for (x, y) in [from, to] {
                self.line(&[(x - dx, y - dy), (x + dx, y + dy)], color, 1.0);
            }
        }
    }
}
