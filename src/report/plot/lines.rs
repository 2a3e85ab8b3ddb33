//! Lines with markers and error bands.

use super::axis::Axis;
use super::canvas::{Figure, Plot, Xy};
use super::color;
use super::frame::{self, Frame};
use super::legend::{self, Swatch};

/// A series with more points than this has no markers.
const MARKERS_MAX: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    /// The line has a gap where this is missing.
    pub y: f64,
    /// The half-width of the band around `y`.
    pub error: f64,
}

impl Point {
    /// A point with no error.
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, error: 0.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// An empty name stays out of the legend.
    pub name: String,
    /// In any order; they are joined from left to right.
    pub points: Vec<Point>,
}

/// A dashed line across the plot at one value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guide {
    pub value: f64,
    pub label: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Markers with error bars, in the colours of `series`, whose lines then have none.
    pub measured: Vec<Series>,
    /// A level line, named in the legend.
    pub target: Option<Guide>,
    /// Upright lines, named above the plot.
    pub marks: Vec<Guide>,
    /// Whether to take less height, for plots that are read above each other.
    pub short: bool,
}

impl Figure for Lines {
    fn plot(&self, width: f64) -> Plot {
        let marked = self.series.iter().all(|series| series.points.len() <= MARKERS_MAX);
        let all = self.series.iter().chain(&self.measured).enumerate();
        let swatch =
            |at| if at < self.series.len() { Swatch::Line(at) } else { Swatch::Marker(at) };
        let names = all.map(|(index, one)| (swatch(index), &one.name));
        let mut plot = Plot::new(&self.title, width);
        legend::add(
            &mut plot,
            names.chain(self.target.iter().map(|one| (Swatch::Dashes, &one.label))),
        );

        let points = || self.series.iter().chain(&self.measured).flat_map(|series| &series.points);
        let xs = points().map(|point| point.x).chain(self.marks.iter().map(|mark| mark.value));
        let ys = points()
            .flat_map(|point| self.y.band(point.y, point.error))
            .chain(self.target.iter().map(|target| target.value));
        let padding = if marked { 0.03 } else { 0.0 };
        let (x, y) = (self.x.scale(xs, padding), self.y.scale(ys, 0.06));
        Frame::make_room_for(&mut plot, &self.marks);
        let frame = Frame::new(&mut plot, x, y, if self.short { 150.0 } else { frame::HEIGHT });
        if !points().any(|point| self.x.accepts(point.x) && self.y.accepts(point.y)) {
            frame.say_empty(&mut plot);
        }

        for (index, series) in self.series.iter().enumerate() {
            let mut points = series.points.clone();
            points.retain(|point| self.x.accepts(point.x));
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            for stretch in points.split(|point| !self.y.accepts(point.y)) {
                let line = draw_stretch(&mut plot, &frame, index, stretch, marked);
                // A few markers tell dense lines apart without their colour.
                let stride = if marked { 1 } else { line.len().div_ceil(6).max(1) };
                if marked || self.series.len() > 1 {
                    line.into_iter().step_by(stride).for_each(|point| plot.marker(index, point));
                }
            }
        }
        for (index, series) in (self.series.len()..).zip(&self.measured) {
            let is_shown = |point: &&Point| self.x.accepts(point.x) && self.y.accepts(point.y);
            for point in series.points.iter().filter(is_shown) {
                let [at, low, high] =
                    self.y.band(point.y, point.error).map(|y| frame.at(point.x, y));
                plot.whisker(low, high, color::series(index));
                plot.marker(index, at);
            }
        }
        if let Some(target) = self.target.as_ref().filter(|target| self.y.accepts(target.value)) {
            let (_, y) = frame.at(0.0, target.value);
            plot.dashed((frame.area.left, y), (frame.area.right, y), color::INK);
        }
        frame.marks(&mut plot, &self.marks);
        plot
    }
}

/// Draws points that have no gap between them, and returns their line.
fn draw_stretch(
    plot: &mut Plot,
    frame: &Frame,
    index: usize,
    points: &[Point],
    marked: bool,
) -> Vec<Xy> {
    let color = color::series(index);
    let edge = |side: f64| {
        let error = |point: &Point| if point.error.is_finite() { point.error } else { 0.0 };
        thin(points.iter().map(|point| frame.at(point.x, point.y + side * error(point))).collect())
    };
    let (middle, upper, lower) = (edge(0.0), edge(1.0), edge(-1.0));
    if let ([upper], [lower]) = (upper.as_slice(), lower.as_slice()) {
        plot.whisker(*upper, *lower, color);
    } else if upper != lower {
        plot.polygon(upper.into_iter().chain(lower.into_iter().rev()).collect(), color, 0.2);
    }
    plot.line(&middle, color, if marked { 2.0 } else { 1.5 });
    middle
}

/// Keeps the highest and the lowest point in each column of pixels, which is all that shows.
fn thin(points: Vec<Xy>) -> Vec<Xy> {
    let mut kept = Vec::new();
    for column in points.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        let by_height = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
        let top = (0..column.len()).min_by(by_height).unwrap_or(0);
        let bottom = (0..column.len()).max_by(by_height).unwrap_or(0);
        kept.extend([column[top.min(bottom)], column[top.max(bottom)]]);
    }
    kept.dedup();
    kept
}
