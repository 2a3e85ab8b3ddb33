//! The rectangle that data is drawn in, with its grid, ticks and axis titles.

use super::axis::Scale;
use super::canvas::{Align, Area, Plot, Xy};
use super::color;
use super::lines::Guide;
use super::text::Font;

/// The usual height of the data's rectangle.
pub(super) const HEIGHT: f64 = 290.0;

/// Two scales laid over an area.
pub(super) struct Frame {
    pub area: Area,
    x: Scale,
    y: Scale,
}

impl Frame {
    /// Adds an empty frame at the bottom of `plot`.
    pub fn new(plot: &mut Plot, x: Scale, y: Scale, height: f64) -> Self {
        let top = plot.grow(height + 12.0) + 12.0;
        let area = Area { left: left_of(plot, &y), top, right: plot.right(), bottom: top + height };
        left_axis(plot, area, &y);
        bottom_axis(plot, area, &x);
        Self { area, x, y }
    }

    pub fn at(&self, x: f64, y: f64) -> Xy {
        (
            self.area.left + self.x.share(x) * self.area.width(),
            self.area.bottom - self.y.share(y) * self.area.height(),
        )
    }

    /// Keeps the labels of `marks` clear of the legend. Call it before `new`.
    pub fn make_room_for(plot: &mut Plot, marks: &[Guide]) {
        plot.grow(if marks.is_empty() { 0.0 } else { 10.0 });
    }

    /// Draws upright dashed lines, with their labels above the frame.
    pub fn marks(&self, plot: &mut Plot, marks: &[Guide]) {
        for mark in marks.iter().filter(|mark| mark.value.is_finite()) {
            let (x, _) = self.at(mark.value, 0.0);
            plot.dashed((x, self.area.top), (x, self.area.bottom), color::INK);
            let label = Font::SMALL.fit(&mark.label, 2.0 * plot.label_room());
            let half = Font::SMALL.width(&label) / 2.0 + 4.0;
            let at = (x.clamp(half, plot.width - half), self.area.top - 7.0);
            plot.text(&label, at, Font::SMALL, Align::Center);
        }
    }

    pub fn say_empty(&self, plot: &mut Plot) {
        plot.text("no data", self.area.center(), Font::LABEL, Align::Center);
    }
}

/// Where an area must start to leave room for this scale on its left.
pub(super) fn left_of(plot: &Plot, scale: &Scale) -> f64 {
    let labels = Font::SMALL.widest(scale.ticks.iter().map(|(_, label)| label));
    // The least width lines up the plots of a page that share an x axis.
    Plot::MARGIN + 30.0 + labels.clamp(34.0, plot.label_room())
}

pub(super) fn left_axis(plot: &mut Plot, area: Area, scale: &Scale) {
    let mut free_below = f64::MAX;
    for (value, label) in &scale.ticks {
        let y = area.bottom - scale.share(*value) * area.height();
        if y <= free_below {
            plot.line(&[(area.left, y), (area.right, y)], color::RULE, 1.0);
            let label = Font::SMALL.fit(label, plot.label_room());
            plot.text(&label, (area.left - 8.0, y), Font::SMALL, Align::Right);
            free_below = y - 16.0;
        }
    }
    left_title(plot, area, &scale.title);
}

pub(super) fn left_title(plot: &mut Plot, area: Area, title: &str) {
    let title = Font::LABEL.fit(title, area.height() + 50.0);
    plot.text(&title, (Plot::MARGIN + 6.0, area.center().1), Font::LABEL, Align::Upward);
}

/// Draws the scale under `area`, which must end at the bottom of the plot.
pub(super) fn bottom_axis(plot: &mut Plot, area: Area, scale: &Scale) {
    plot.grow(24.0);
    let mut free_from = 0.0;
    for (value, label) in &scale.ticks {
        let x = area.left + scale.share(*value) * area.width();
        let label = Font::SMALL.fit(label, plot.label_room());
        let half = Font::SMALL.width(&label) / 2.0;
        let middle = x.clamp(half + 2.0, plot.width - half - 6.0);
        if middle - half >= free_from {
            plot.line(&[(x, area.top), (x, area.bottom + 4.0)], color::RULE, 1.0);
            plot.text(&label, (middle, area.bottom + 14.0), Font::SMALL, Align::Center);
            free_from = middle + half + 10.0;
        }
    }
    plot.line(&[(area.left, area.bottom), (area.right, area.bottom)], color::GREY, 1.0);
    bottom_title(plot, area, &scale.title);
}

pub(super) fn bottom_title(plot: &mut Plot, area: Area, title: &str) {
    let top = plot.grow(if title.is_empty() { 8.0 } else { 30.0 });
    let title = Font::LABEL.fit(title, plot.width - 8.0);
    let middle = area.center().0.min(plot.width - 4.0 - Font::LABEL.width(&title) / 2.0);
    plot.text(&title, (middle, top + 11.0), Font::LABEL, Align::Center);
}
