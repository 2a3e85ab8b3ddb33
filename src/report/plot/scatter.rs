//! Points that are not joined.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::canvas::{Align, Area, Figure, Plot, Xy};
use super::color;
use super::frame::{self, Frame};
use super::legend::{self, Swatch};
use super::text::Font;

/// A plot with more dots than this shows no labels.
const LABELS_MAX: usize = 80;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dot {
    pub x: f64,
    pub y: f64,
    /// The half-height of its error bar.
    pub error: f64,
    /// Written beside the dot if there is room.
    pub label: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DotSeries {
    /// An empty name stays out of the legend.
    pub name: String,
    pub dots: Vec<Dot>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scatter {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<DotSeries>,
    /// The legend's name for a line at y = x. Both axes then cover the same range.
    pub diagonal: Option<String>,
}

impl Figure for Scatter {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let names = self.series.iter().enumerate().map(|(at, one)| (Swatch::Marker(at), &one.name));
        legend::add(
            &mut plot,
            names.chain(self.diagonal.iter().map(|name| (Swatch::Dashes, name))),
        );

        let dots: Vec<(usize, &Dot)> = (self.series.iter().enumerate())
            .flat_map(|(index, series)| series.dots.iter().map(move |dot| (index, dot)))
            .filter(|(_, dot)| self.x.accepts(dot.x) && self.y.accepts(dot.y))
            .collect();
        let mut xs: Vec<f64> = dots.iter().map(|(_, dot)| dot.x).collect();
        let mut ys: Vec<f64> =
            dots.iter().flat_map(|(_, dot)| self.y.band(dot.y, dot.error)).collect();
        if self.diagonal.is_some() {
            xs.append(&mut ys);
            xs.retain(|&value| self.x.accepts(value) && self.y.accepts(value));
            ys.clone_from(&xs);
        }
        let (x, y) = (self.x.scale(xs.iter().copied(), 0.05), self.y.scale(ys, 0.05));
        let frame = Frame::new(&mut plot, x, y, frame::HEIGHT + 60.0);
        let mut taken = Vec::new();
        if dots.is_empty() {
            frame.say_empty(&mut plot);
        } else if self.diagonal.is_some() {
            let [from, to] = [f64::min, f64::max].map(|end| xs.iter().copied().fold(f64::NAN, end));
            let (from, to) = (frame.at(from, from), frame.at(to, to));
            plot.dashed(from, to, color::INK);
            let along = |piece: u32| {
                let share = f64::from(piece) / 200.0;
                (from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share)
            };
            taken.extend((0..200).map(|piece| Area::between(along(piece), along(piece + 1))));
        }

        // A dot that would hide behind another of its series is left out, to bound the file's size.
        let mut drawn = BTreeSet::new();
        for &(index, dot) in &dots {
            let (x, y) = frame.at(dot.x, dot.y);
            if drawn.insert((index, x as u32 / 3, y as u32 / 3)) {
                let ends = [-dot.error, dot.error].map(|error| frame.at(dot.x, dot.y + error));
                plot.whisker(ends[0], ends[1], color::series(index));
                plot.marker(index, (x, y));
            }
        }
        if dots.len() <= LABELS_MAX {
            let places: Vec<_> =
                dots.iter().map(|(_, dot)| (frame.at(dot.x, dot.y), dot.label.as_str())).collect();
            place_labels(&mut plot, frame.area, &places, taken);
        }
        plot
    }
}

/// Writes each label at the first place around its dot where it covers no dot and nothing taken.
fn place_labels(plot: &mut Plot, frame: Area, dots: &[(Xy, &str)], mut taken: Vec<Area>) {
    let around = |(x, y): Xy, half: f64| Area::between((x - half, y - 6.0), (x + half, y + 6.0));
    taken.extend(dots.iter().map(|(at, _)| around(*at, 5.0)));
    for &((x, y), label) in dots.iter().filter(|(_, label)| !label.is_empty()) {
        let label = Font::SMALL.fit(label, 240.0);
        let half = Font::SMALL.width(&label) / 2.0;
        let free = [0.0, 13.0, -13.0]
            .into_iter()
            .flat_map(|dy| [1.0, -1.0].map(|side| around((x + side * (half + 9.0), y + dy), half)))
            .filter(|place| place.left > frame.left && place.right < plot.width)
            .find(|place| !taken.iter().any(|other| other.overlaps(*place)));
        if let Some(place) = free {
            plot.text(&label, place.center(), Font::SMALL, Align::Center);
            taken.push(place);
        }
    }
}
