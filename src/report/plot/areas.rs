//! Stacked areas: the parts of a whole over time.

use super::axis::Axis;
use super::canvas::{Figure, Plot};
use super::color::{self, Color};
use super::frame::{self, Frame};
use super::legend::{self, Swatch};
use super::lines::Guide;

/// More samples than this are skipped evenly.
const SAMPLES_MAX: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    pub name: String,
    /// One for each of `Areas::xs`. A missing or negative value counts as 0.
    pub values: Vec<f64>,
    /// Whether it is what the others leave over, and so is drawn in a quiet grey.
    pub spare: bool,
}

impl Layer {
    fn color(&self, index: usize) -> Color {
        if self.spare { color::tint(color::GREY, 0.35) } else { color::series(index) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Areas {
    pub title: String,
    pub x: Axis,
    /// The title of the y axis, with its unit.
    pub y: String,
    /// In rising order.
    pub xs: Vec<f64>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    /// Upright lines, named above the plot.
    pub marks: Vec<Guide>,
}

impl Figure for Areas {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let names = self.layers.iter().enumerate();
        legend::add(
            &mut plot,
            names.map(|(at, one)| (Swatch::Stamped(at, one.color(at)), &one.name)),
        );

        let samples: Vec<usize> = (0..self.xs.len())
            .step_by(self.xs.len().div_ceil(SAMPLES_MAX).max(1))
            .filter(|&sample| self.x.accepts(self.xs[sample]))
            .collect();
        let mut levels = vec![0.0; samples.len()];
        let mut tops = Vec::new();
        for layer in &self.layers {
            for (level, &sample) in levels.iter_mut().zip(&samples) {
                let value = layer.values.get(sample).filter(|value| value.is_finite());
                *level += value.map_or(0.0, |value| value.max(0.0));
            }
            tops.push(levels.clone());
        }
        let x = self.x.scale(self.xs.iter().copied(), 0.0);
        let y = Axis::from_zero(&self.y).scale(levels, 0.04);
        Frame::make_room_for(&mut plot, &self.marks);
        let frame = Frame::new(&mut plot, x, y, frame::HEIGHT - 60.0);
        if samples.is_empty() || tops.is_empty() {
            frame.say_empty(&mut plot);
        }

        // Each reaches down to the axis and the lower ones cover it, which leaves no seams.
        for (index, top) in tops.iter().enumerate().rev() {
            let mut outline: Vec<_> =
                samples.iter().zip(top).map(|(&sample, &y)| frame.at(self.xs[sample], y)).collect();
            if let (Some(&first), Some(&last)) = (outline.first(), outline.last()) {
                // One sample has no width of its own.
                let right = last.0.max(first.0 + 4.0);
                let bottom = frame.area.bottom;
                outline.extend([(right, last.1), (right, bottom), (first.0, bottom)]);
                plot.polygon(outline, self.layers[index].color(index), 1.0);
            }
        }
        for at in (1..6).map(|sixth| samples.len() * sixth / 6).filter(|at| *at < samples.len()) {
            let mut below = frame.area.bottom;
            for (index, top) in tops.iter().enumerate() {
                let (x, y) = frame.at(self.xs[samples[at]], top[at]);
                if below - y >= 10.0 {
                    plot.stamp(index, (x, below.midpoint(y)), self.layers[index].color(index));
                }
                below = y;
            }
        }
        frame.marks(&mut plot, &self.marks);
        plot
    }
}
