//! A few figures side by side, each with a bar and a range for every case.

use super::canvas::{Align, Area, Figure, Plot};
use super::color;
use super::text::Font;
use crate::report::format::number;

const ROW: f64 = 50.0;
const HEADING: f64 = 30.0;
const GAP: f64 = 28.0;
/// A range is cut off at this many times the longest bar.
const STRETCH_MAX: f64 = 2.0;

pub struct Gauge {
    pub value: f64,
    pub range: Option<(f64, f64)>,
}

pub struct Panel {
    pub title: String,
    pub gauges: Vec<Gauge>,
}

pub struct Panels {
    pub title: String,
    /// One for each gauge of a panel.
    pub labels: Vec<String>,
    pub panels: Vec<Panel>,
    pub notes: Vec<String>,
}

impl Figure for Panels {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let across = if plot.is_narrow() { 1 } else { self.panels.len().max(1) };
        let room = (width - 2.0 * Plot::MARGIN + GAP) / across as f64 - GAP;
        for row in self.panels.chunks(across) {
            let top = plot.grow(HEADING + ROW * self.labels.len() as f64 + 8.0);
            for (column, panel) in row.iter().enumerate() {
                let left = Plot::MARGIN + column as f64 * (room + GAP);
                self.draw(&mut plot, panel, (left, top), room);
            }
        }
        self.notes.iter().for_each(|note| plot.footnote(note));
        plot
    }
}

impl Panels {
    fn draw(&self, plot: &mut Plot, panel: &Panel, (left, top): (f64, f64), room: f64) {
        let bold = Font { bold: true, ..Font::LABEL };
        plot.text(&panel.title, (left, top + HEADING / 2.0), bold, Align::Left);
        let values = panel.gauges.iter().map(|one| one.value).filter(|value| value.is_finite());
        let longest = values.fold(f64::MIN_POSITIVE, f64::max);
        let ends = panel.gauges.iter().filter_map(|one| Some(one.range?.1));
        let most = ends.fold(longest, f64::max).min(STRETCH_MAX * longest);
        let x = |value: f64| left + room * (value / most).clamp(0.0, 1.0);
        for (index, (label, gauge)) in self.labels.iter().zip(&panel.gauges).enumerate() {
            let y = top + HEADING + ROW * index as f64;
            let label = Font::LABEL.fit(label, room - 56.0);
            plot.text(&label, (left, y + 9.0), Font::LABEL, Align::Left);
            plot.text(&number(gauge.value), (left + room, y + 9.0), bold, Align::Right);
            if gauge.value.is_finite() {
                let bar = Area::between((left, y + 20.0), (x(gauge.value), y + 40.0));
                plot.rect(bar, color::tint(color::series(index), 0.6));
            }
            if let Some((low, high)) = gauge.range.filter(|(low, _)| low.is_finite()) {
                let (from, to) = ((x(low), y + 30.0), (x(high), y + 30.0));
                match high > most {
                    true => plot.dashed(from, to, color::INK),
                    false => plot.whisker(from, to, color::INK),
                }
            }
        }
    }
}
