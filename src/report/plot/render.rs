//! Has plotters draw a plot's shapes as SVG and as PNG.

use std::fmt::Display;

use maud::html;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Align, Plot, Shape, Xy};
use super::text::{Font, LINE_HEIGHT};
use crate::error::{Error, Result};

/// plotters has whole coordinates only, so everything is drawn at twice its size.
const SCALE: f64 = 2.0;

/// Where plotters' two backends differ.
struct Quirks {
    /// What it takes as the size of a font of one em.
    em: f64,
    /// How far above its position it centres text, in ems.
    text_lift: f64,
    /// The most points in one path. The bitmap's joints grow spikes at sharp turns.
    path_points: usize,
}

const SVG: Quirks = Quirks { em: 1.24, text_lift: 0.08, path_points: usize::MAX };
const BITMAP: Quirks = Quirks { em: LINE_HEIGHT, text_lift: 0.24, path_points: 2 };

fn pixel((x, y): Xy) -> (i32, i32) {
    ((x * SCALE).round() as i32, (y * SCALE).round() as i32)
}

fn failure(cause: impl Display) -> Error {
    Error::new(format!("cannot draw a plot: {cause}"))
}

impl Plot {
    /// A whole SVG document, which can also stand inside a page.
    pub fn svg(&self) -> Result<String> {
        let (width, height) = self.pixels();
        let mut drawn = String::new();
        self.draw(SVGBackend::with_string(&mut drawn, (width, height)), &SVG)?;
        // plotters' own first line has the doubled size and no name for a screen reader.
        let shapes = drawn.split_once('\n').map_or("", |(_, rest)| rest);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(self.width) height=(self.height.ceil())
                viewBox={ "0 0 " (width) " " (height) } stroke-linejoin="round"
                role="img" aria-label=(self.title) {
                (maud::PreEscaped(shapes.trim_end().trim_end_matches("</svg>")))
            }
        };
        Ok(svg.into_string() + "\n")
    }

    /// A PNG at twice the size.
    pub fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.pixels();
        let mut rgb = vec![0; 3 * width as usize * height as usize];
        self.draw(BitMapBackend::with_buffer(&mut rgb, (width, height)), &BITMAP)?;
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        // Choosing a filter for each row would take longer than the simulation. Most rows repeat the last.
        encoder.set_filter(png::Filter::Up);
        encoder.write_header().and_then(|mut png| png.write_image_data(&rgb)).map_err(failure)?;
        Ok(bytes)
    }

    fn pixels(&self) -> (u32, u32) {
        let (width, height) = pixel((self.width, self.height.ceil()));
        (width.unsigned_abs(), height.unsigned_abs())
    }

    fn draw(&self, backend: impl DrawingBackend, quirks: &Quirks) -> Result<()> {
        let area = backend.into_drawing_area();
        area.fill(&WHITE).map_err(failure)?;
        for shape in &self.shapes {
            draw_shape(&area, shape, quirks).map_err(failure)?;
        }
        area.present().map_err(failure)
    }
}

fn draw_shape<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    shape: &Shape,
    quirks: &Quirks,
) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
    let pixels = |points: &[Xy]| {
        let mut pixels: Vec<_> = points.iter().copied().map(pixel).collect();
        pixels.dedup();
        pixels
    };
    match shape {
        Shape::Rect(rect, color) => {
            let corners = [(rect.left, rect.top), (rect.right, rect.bottom)].map(pixel);
            area.draw(&Rectangle::new(corners, color.filled()))
        }
        Shape::Line { points, color, width } => {
            let (points, style) = (pixels(points), color.stroke_width((width * SCALE) as u32));
            points
                .windows(quirks.path_points.min(points.len()).max(2))
                .try_for_each(|path| area.draw(&PathElement::new(path, style)))
        }
        Shape::Polygon { points, color, opacity } => {
            area.draw(&Polygon::new(pixels(points), color.mix(*opacity).filled()))
        }
        Shape::Disc { center, radius, color } => {
            area.draw(&Circle::new(pixel(*center), (radius * SCALE) as i32, color.filled()))
        }
        Shape::Text { text, at: (x, y), font, align } => {
            let lift = font.size * quirks.text_lift;
            let at = if *align == Align::Upward { (x + lift, *y) } else { (*x, y + lift) };
            area.draw_text(text, &text_style(font, *align, quirks), pixel(at))
        }
    }
}

fn text_style<'a>(font: &'a Font, align: Align, quirks: &Quirks) -> TextStyle<'a> {
    let (anchor, turn) = match align {
        Align::Left => (HPos::Left, FontTransform::None),
        Align::Center => (HPos::Center, FontTransform::None),
        Align::Right => (HPos::Right, FontTransform::None),
        Align::Upward => (HPos::Center, FontTransform::Rotate270),
    };
    let description = font.description(font.size * SCALE * quirks.em).transform(turn);
    TextStyle::from(description).color(&font.color).pos(Pos::new(anchor, VPos::Center))
}
