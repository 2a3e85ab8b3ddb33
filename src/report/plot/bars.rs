//! Bars: grouped or stacked, upright or level.

use super::axis::{Axis, Scale};
use super::canvas::{Align, Area, Figure, Plot, Xy};
use super::color;
use super::frame;
use super::legend::{self, Swatch};
use super::lines::Guide;
use super::text::Font;
use crate::report::format;

/// More categories or series than these are left out, and the plot says so.
const CATEGORIES_MAX: usize = 64;
const SERIES_MAX: usize = 16;
const LABEL_WIDTH_MAX: f64 = 380.0;
const HEADING_HEIGHT: f64 = 16.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BarSeries {
    /// An empty name stays out of the legend.
    pub name: String,
    /// One for each category.
    pub values: Vec<f64>,
    /// The half-widths of error bars, or empty. Stacked bars have none.
    pub errors: Vec<f64>,
}

impl BarSeries {
    /// A series with no error bars.
    pub fn new(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self { name: name.into(), values: values.into_iter().collect(), errors: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bars {
    pub title: String,
    /// The title of the values' axis, with its unit.
    pub axis: String,
    pub categories: Vec<String>,
    pub series: Vec<BarSeries>,
    /// Whether bars run from left to right, which suits long labels.
    pub horizontal: bool,
    /// Whether a category's bars stand on each other, and not side by side.
    pub stacked: bool,
    /// A line across the bars, named in the legend.
    pub target: Option<Guide>,
}

/// One rectangle, in the units of the data.
struct Bar {
    series: usize,
    /// Its middle, where the first category runs from 0 to 1.
    place: f64,
    from: f64,
    to: f64,
    error: f64,
    /// The number to write at its end.
    label: Option<f64>,
}

impl Figure for Bars {
    fn plot(&self, width: f64) -> Plot {
        let categories = &self.categories[..self.categories.len().min(CATEGORIES_MAX)];
        let series = &self.series[..self.series.len().min(SERIES_MAX)];
        let mut plot = Plot::new(&self.title, width);
        let names = series
            .iter()
            .enumerate()
            .map(|(at, one)| (Swatch::Stamped(at, color::series(at)), &one.name));
        legend::add(
            &mut plot,
            names.chain(self.target.iter().map(|one| (Swatch::Dashes, &one.label))),
        );

        let abreast = if self.stacked { 1.0 } else { series.len().max(1) as f64 };
        let thickness =
            (0.76 / abreast).min(if self.horizontal { 1.0 } else { 0.1 * categories.len() as f64 });
        let bars: Vec<Bar> = (0..categories.len())
            .flat_map(|index| self.bars_of(index, series, thickness))
            .collect();
        let target = self.target.as_ref().map(|one| one.value).filter(|value| value.is_finite());
        let axis = Axis::from_zero(&self.axis);
        let ends = bars.iter().flat_map(|bar| axis.band(bar.to, bar.error));
        let scale = axis.scale(ends.chain(target), if plot.is_narrow() { 0.2 } else { 0.1 });
        // On a phone a level bar has its name above it, which leaves both the whole width.
        let row_height = 10.0 + 15.0 * abreast;
        let heading = if self.horizontal && plot.is_narrow() { HEADING_HEIGHT } else { 0.0 };
        let area = if self.horizontal {
            level_frame(&mut plot, categories, &scale, row_height + heading)
        } else {
            upright_frame(&mut plot, categories, &scale)
        };
        let count = categories.len().max(1) as f64;
        let at = |place: f64, value: f64| -> Xy {
            let (across, along) = (place / count, scale.share(value));
            if self.horizontal {
                (area.left + along * area.width(), area.top + across * area.height())
            } else {
                (area.left + across * area.width(), area.bottom - along * area.height())
            }
        };

        let own = row_height / (row_height + heading);
        for bar in &bars {
            let (half, fill) = (thickness * own * 0.47, color::series(bar.series));
            let place = bar.place.ceil() - (bar.place.ceil() - bar.place) * own;
            let body = Area::between(at(place - half, bar.from), at(place + half, bar.to));
            plot.rect(body, fill);
            if series.len() > 1 && body.width().min(body.height()) >= 10.0 {
                plot.stamp(bar.series, body.center(), fill);
            }
            let ends = [-bar.error, bar.error].map(|error| at(place, bar.to + error));
            plot.whisker(ends[0], ends[1], color::INK);
            if let Some(value) = bar.label {
                self.write_value(&mut plot, value, ends[usize::from(value >= 0.0)], body);
            }
        }
        plot.line(&[at(0.0, 0.0), at(count, 0.0)], color::GREY, 1.0);
        if let Some(value) = target {
            plot.dashed(at(0.0, value), at(count, value), color::INK);
        }
        if bars.is_empty() {
            plot.text("no data", area.center(), Font::LABEL, Align::Center);
        }
        for (shown, all, noun) in [
            (categories.len(), self.categories.len(), "categories"),
            (series.len(), self.series.len(), "series"),
        ] {
            if shown < all {
                plot.footnote(&format!("The first {shown} of {all} {noun} are shown."));
            }
        }
        plot
    }
}

impl Bars {
    fn bars_of(&self, category: usize, series: &[BarSeries], thickness: f64) -> Vec<Bar> {
        let finite = |values: &[f64]| values.get(category).copied().filter(|one| one.is_finite());
        let middle = category as f64 + 0.5;
        let mut bars = Vec::new();
        // Negative parts of a stack grow down from the axis, and the others up.
        let mut piles = [0.0, 0.0];
        for (index, one) in series.iter().enumerate() {
            let Some(value) = finite(&one.values) else { continue };
            bars.push(if self.stacked {
                let pile = &mut piles[usize::from(value >= 0.0)];
                let from = std::mem::replace(pile, *pile + value);
                Bar { series: index, place: middle, from, to: *pile, error: 0.0, label: None }
            } else {
                Bar {
                    series: index,
                    place: middle + thickness * (index as f64 - (series.len() - 1) as f64 / 2.0),
                    from: 0.0,
                    to: value,
                    error: finite(&one.errors).unwrap_or(0.0).abs(),
                    label: Some(value),
                }
            });
        }
        if self.stacked
            && piles[0] == 0.0
            && let Some(last) = bars.last_mut()
        {
            last.label = Some(piles[1]);
        }
        bars
    }

    /// Writes `value` just beyond `end`, unless it would run into its neighbours.
    fn write_value(&self, plot: &mut Plot, value: f64, (x, y): Xy, body: Area) {
        let (text, font) = (format::number(value), Font::SMALL.colored(color::INK));
        let (outward, align) = if value < 0.0 { (-1.0, Align::Right) } else { (1.0, Align::Left) };
        if self.horizontal {
            plot.text(&text, (x + 5.0 * outward, y), font, align);
        } else if font.width(&text) <= body.width() + 2.0 {
            plot.text(&text, (x, y - 9.0 * outward), font, Align::Center);
        }
    }
}

/// Adds a frame with a row for each category.
fn level_frame(plot: &mut Plot, categories: &[String], scale: &Scale, row_height: f64) -> Area {
    let row_height = row_height.min(4000.0 / categories.len().max(1) as f64);
    let height = row_height * categories.len().max(1) as f64;
    let beside = Font::LABEL.widest(categories).min(LABEL_WIDTH_MAX) + 10.0;
    let left = Plot::MARGIN + if plot.is_narrow() { 0.0 } else { beside };
    let top = plot.grow(height + 10.0) + 10.0;
    let area = Area { left, top, right: plot.right(), bottom: top + height };
    frame::bottom_axis(plot, area, scale);
    for (index, name) in categories.iter().enumerate() {
        let top = top + row_height * index as f64;
        let (at, room, align) = match plot.is_narrow() {
            true => ((left + 3.0, top + 10.0), area.width(), Align::Left),
            false => ((left - 10.0, top + row_height / 2.0), LABEL_WIDTH_MAX, Align::Right),
        };
        plot.text(&Font::LABEL.fit(name, room), at, Font::LABEL, align);
    }
    area
}

/// Adds a frame with a column for each category. Labels wrap, or turn if their words do not fit.
fn upright_frame(plot: &mut Plot, categories: &[String], scale: &Scale) -> Area {
    let top = plot.grow(frame::HEIGHT + 12.0) + 12.0;
    let bottom = top + frame::HEIGHT;
    let area = Area { left: frame::left_of(plot, scale), top, right: plot.right(), bottom };
    frame::left_axis(plot, area, scale);
    let pitch = area.width() / categories.len().max(1) as f64;
    let font = Font::SMALL.colored(color::INK);
    let mut words = categories.iter().flat_map(|name| name.split_whitespace());
    let turned = words.any(|word| font.width(word) > pitch - 6.0);
    let mut depth: f64 = 0.0;
    for (index, name) in categories.iter().enumerate() {
        let x = area.left + pitch * (index as f64 + 0.5);
        if turned {
            let name = font.fit(name, 200.0);
            depth = depth.max(font.width(&name));
            plot.text(&name, (x, bottom + 7.0 + font.width(&name) / 2.0), font, Align::Upward);
        } else {
            for (line, text) in (1..).zip(font.wrap(name, pitch - 6.0, 4)) {
                depth = depth.max(15.0 * f64::from(line));
                plot.text(&text, (x, bottom + 15.0 * f64::from(line)), font, Align::Center);
            }
        }
    }
    plot.grow(depth + 18.0);
    area
}
