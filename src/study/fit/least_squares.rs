//! Least squares with bounds and one-sided equations, by coordinate descent.

use super::equations::Row;
use super::{Fit, Method, Unknown};

/// The pull towards an unknown's start: lying one spread away counts as this many deviations.
const PULL: f64 = 0.3;
const SWEEPS_MAX: usize = 200_000;
/// A sweep that moves no unknown by this share of its spread is the last.
const SETTLED: f64 = 1e-7;
/// An unknown that follows its start by more than this share was not decided by the evidence.
const FOLLOWS: f64 = 0.2;

/// Finds the unknowns of `method`, with all others held at their values in `fit`.
pub fn solve(rows: &[Row], unknowns: &[Unknown], method: Method, fit: &mut Fit) {
    let free: Vec<usize> =
        (0..unknowns.len()).filter(|&index| unknowns[index].method == method).collect();
    let mut starts: Vec<f64> = unknowns.iter().map(|unknown| unknown.start).collect();
    let best = descend(rows, unknowns, &free, &starts, &fit.values);
    for &index in &free {
        let unknown = &unknowns[index];
        let nudge =
            if 2.0 * best[index] < unknown.bounds.0 + unknown.bounds.1 { 0.5 } else { -0.5 }
                * unknown.spread;
        starts[index] += nudge;
        let moved = descend(rows, unknowns, &free, &starts, &best)[index] - best[index];
        starts[index] = unknown.start;
        fit.determined[index] = moved / nudge < FOLLOWS;
        fit.values[index] = unknown.round(best[index]);
    }
}

fn descend(
    rows: &[Row],
    unknowns: &[Unknown],
    free: &[usize],
    starts: &[f64],
    from: &[f64],
) -> Vec<f64> {
    let mut values = from.to_vec();
    let residual = |row: &Row| {
        row.slopes.iter().zip(from).map(|(slope, value)| slope * value).sum::<f64>() - row.target
    };
    let mut residuals: Vec<f64> = rows.iter().map(residual).collect();
    let column =
        |&index: &usize| (0..rows.len()).filter(|&row| rows[row].slopes[index] != 0.0).collect();
    let columns: Vec<Vec<usize>> = free.iter().map(column).collect();

    for _ in 0..SWEEPS_MAX {
        let mut largest: f64 = 0.0;
        for (&index, column) in free.iter().zip(&columns) {
            let Unknown { bounds, spread, .. } = unknowns[index];
            let stiffness = (PULL / spread) * (PULL / spread);
            let (mut gradient, mut curvature) =
                (stiffness * (values[index] - starts[index]), stiffness);
            for &row in column {
                let Row { slopes, at_most, .. } = &rows[row];
                gradient +=
                    slopes[index] * if *at_most { residuals[row].max(0.0) } else { residuals[row] };
                // A slack one-sided row counts here too, so that no step jumps past its edge.
                curvature += slopes[index] * slopes[index];
            }
            let step =
                (values[index] - gradient / curvature).clamp(bounds.0, bounds.1) - values[index];
            values[index] += step;
            column.iter().for_each(|&row| residuals[row] += rows[row].slopes[index] * step);
            largest = largest.max(step.abs() / spread);
        }
        if largest < SETTLED {
            break;
        }
    }
    values
}
