//! The built-in font, and how much room text takes in it.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};

use super::color::{self, Color};
use crate::report::format;

/// An SVG viewer picks from this list. Verdana is as wide as DejaVu Sans, and the rest narrower.
const FAMILY: &str = "DejaVu Sans,Verdana,sans-serif";
/// DejaVu's line height in ems. plotters sizes glyphs by the line.
pub(super) const LINE_HEIGHT: f64 = 1.164;
/// More characters than any plot has room for.
const LENGTH_MAX: usize = 250;

/// How text looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Font {
    /// The em, in pixels.
    pub size: f64,
    pub bold: bool,
    pub color: Color,
}

impl Font {
    pub const TITLE: Self = Self { size: 15.0, bold: true, color: color::INK };
    pub const LABEL: Self = Self { size: 12.5, bold: false, color: color::INK };
    pub const SMALL: Self = Self { size: 11.5, bold: false, color: color::MUTED };

    pub fn colored(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// plotters' description of this font at `size`, in its own units.
    pub(super) fn description(self, size: f64) -> FontDesc<'static> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| {
            // If a font were refused, drawing would report that it is missing.
            let _ = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            let _ = register_font(FAMILY, FontStyle::Bold, dejavu::sans::bold());
        });
        let style = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::Name(FAMILY), size, style)
    }

    pub fn width(self, text: &str) -> f64 {
        let shown: String = text.chars().take(LENGTH_MAX).collect();
        let size = self.description(self.size * LINE_HEIGHT).box_size(&shown);
        size.map_or(0.0, |(width, _)| f64::from(width))
    }

    pub(super) fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(text)).fold(0.0, f64::max)
    }

    /// `text`, cut short with an ellipsis if it is wider than `room`.
    pub fn fit(self, text: &str, room: f64) -> String {
        let shown = format::plain(&text.chars().take(LENGTH_MAX).collect::<String>());
        if self.width(&shown) <= room {
            return shown;
        }
        let ends: Vec<usize> = shown.char_indices().map(|(end, _)| end).collect();
        let cut = |end: usize| format!("{}…", &shown[..end]);
        let fitting = ends.partition_point(|&end| self.width(&cut(end)) <= room);
        fitting.checked_sub(1).map_or_else(String::new, |last| cut(ends[last]))
    }

    /// `text` broken between words into at most `lines_max` lines that fit `room`.
    pub fn wrap(self, text: &str, room: f64, lines_max: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace().take(LENGTH_MAX) {
            let full = lines.len() >= lines_max;
            match lines.last_mut() {
                Some(line) if full || self.width(&format!("{line} {word}")) <= room => {
                    line.push(' ');
                    line.push_str(word);
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines.iter().map(|line| self.fit(line, room)).collect()
    }
}
