//! Where the values of a sweep's axis lie along the side of a plot.

use crate::report::plot;
use crate::scenario::Value;
use crate::study::sweep::Axis;

const TICKS_MAX: usize = 12;
/// How many ticks an axis gets when it has too many values to name them all.
const TICKS_SPARSE: usize = 6;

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

    /// The steps that get a tick. Among many, the shortest labels are the round numbers.
    pub fn ticks(&self, axis: &Axis) -> Vec<usize> {
        let mut steps: Vec<usize> = (0..axis.len()).collect();
        if steps.len() <= TICKS_MAX {
            return steps;
        }
        steps.sort_by(|&a, &b| self.positions[a].total_cmp(&self.positions[b]));
        let digits = |step: &usize| {
            let label = axis.label(*step);
            (label.matches(|c| ('1'..='9').contains(&c)).count(), label.len())
        };
        let stretches = steps.chunks(steps.len().div_ceil(TICKS_SPARSE));
        stretches.filter_map(|stretch| stretch.iter().copied().min_by_key(digits)).collect()
    }

    pub fn plot_axis(&self, axis: &Axis) -> plot::Axis {
        let ticks =
            self.ticks(axis).into_iter().map(|step| (self.positions[step], axis.label(step)));
        plot::Axis { title: axis.name(), log: self.log, zero: false, ticks: ticks.collect() }
    }
}
