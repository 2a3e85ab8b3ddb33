//! Where the values of a sweep's axis lie along the side of a plot.

use crate::report::plot;
use crate::scenario::Value;
use crate::study::sweep::Axis;

/// An axis with more values than this gets a tick at only some of them.
const TICKS_MAX: usize = 12;

pub struct Placement {
    /// For each step of the axis.
    pub positions: Vec<f64>,
    pub log: bool,
    /// Whether the values are quantities, so that a line between them means something.
    pub ordered: bool,
}

impl Placement {
    pub fn new(axis: &Axis) -> Self {
        let evenly = |ordered| {
            let positions = (0..axis.len()).map(|step| step as f64).collect();
            Self { positions, log: false, ordered }
        };
        let numbers: Option<Vec<f64>> = axis.values().iter().map(Value::number).collect();
        let Some(positions) = numbers else { return evenly(false) };
        let mut sorted = positions.clone();
        sorted.sort_by(f64::total_cmp);
        // Keys that move together may repeat the first one's value.
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            return evenly(false);
        }
        let (low, high) = (sorted[0], sorted[sorted.len() - 1]);
        let middle = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0;
        let crowded = middle - low < (high - low) * 0.35;
        if crowded && low <= 0.0 && positions.is_sorted() {
            return evenly(true);
        }
        Self { positions, log: crowded && low > 0.0, ordered: true }
    }

    /// The steps that get a tick. Among many, they are evenly spaced and have the roundest labels.
    pub fn ticks(&self, axis: &Axis) -> Vec<usize> {
        let mut steps: Vec<usize> = (0..axis.len()).collect();
        if steps.len() <= TICKS_MAX {
            return steps;
        }
        steps.sort_by(|&a, &b| self.positions[a].total_cmp(&self.positions[b]));
        let digits = |&step: &usize| axis.label(step).matches(|c| ('1'..='9').contains(&c)).count();
        let digits: Vec<usize> = steps.iter().map(digits).collect();
        let count = steps.len();
        let roundest = (0..count).min_by_key(|&at| digits[at]).unwrap_or(0);
        let every = |stride: usize| (roundest % stride..count).step_by(stride);
        let clutter = |&stride: &usize| {
            100 * every(stride).map(|at| digits[at]).sum::<usize>() / every(stride).len()
        };
        let stride = (count.div_ceil(8)..=count / 4).min_by_key(clutter).unwrap_or(count);
        every(stride).map(|at| steps[at]).collect()
    }

    pub fn plot_axis(&self, axis: &Axis) -> plot::Axis {
        let side = if self.log { plot::Axis::log } else { plot::Axis::linear };
        let tick = |step| (self.positions[step], axis.label(step));
        side(axis.name()).with_ticks(self.ticks(axis).into_iter().map(tick))
    }
}
