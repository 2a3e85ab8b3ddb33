//! Least squares within bounds: Levenberg-Marquardt, on the parameters that no bound holds.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};

use super::equations::{self, Errors};
use super::{Fit, Method, Parameter, Problem};

/// The pull towards a cost's start: lying one spread away counts as this many deviations.
/// A factor's spread is one deviation.
const PULL: f64 = 0.3;
/// The step, in spreads, over which a slope is taken.
const SLOPE_STEP: f64 = 1e-6;
/// Factors meet kinks where another limit takes over. Wide slopes, taken first, see past them.
const FACTOR_SLOPES: [(f64, f64); 3] = [(-0.3, 0.3), (-0.1, 0.1), (-0.01, 0.01)];
const TOLERANCE: f64 = 1e-10;
/// How often a parameter may meet a bound or leave it, on average.
const TURNS_EACH: usize = 5;
/// A parameter that follows its start by more than this share was not decided by the evidence.
const FOLLOWS: f64 = 0.2;

/// Finds the parameters of one method, with all others held.
pub struct Solver<'a> {
    parameters: &'a [Parameter],
    own: Vec<usize>,
    equations: Vec<Errors>,
    pull: f64,
    /// For each descent in turn, the two offsets in spreads between which a slope is taken.
    slopes: &'static [(f64, f64)],
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem, fit: &Fit, method: Method) -> Self {
        Self::over(&problem.parameters, equations::build(problem, fit, method), method)
    }

    pub fn over(parameters: &'a [Parameter], equations: Vec<Errors>, method: Method) -> Self {
        Self {
            parameters,
            own: (0..parameters.len()).filter(|&at| parameters[at].method == method).collect(),
            equations,
            pull: if method == Method::Scale { 1.0 } else { PULL },
            slopes: if method == Method::Scale { &FACTOR_SLOPES } else { &[(0.0, SLOPE_STEP)] },
        }
    }

    /// It begins at the starts, so that no other fit leaks into this one.
    pub fn solve(&self, values: &[f64]) -> Vec<f64> {
        let (mut values, starts) = (values.to_vec(), self.starts());
        self.own.iter().for_each(|&at| values[at] = self.parameters[at].round(starts[at]));
        values = self.minimize(values, &starts);
        self.own.iter().for_each(|&at| values[at] = self.parameters[at].round(values[at]));
        values
    }

    /// The parameters that would have ended elsewhere had they started elsewhere.
    pub fn undetermined(&self, values: &[f64]) -> Vec<usize> {
        let best = self.minimize(values.to_vec(), &self.starts());
        let follows = |&at: &usize| {
            let Parameter { bounds, spread, .. } = self.parameters[at];
            let nudge = spread * if 2.0 * best[at] < bounds.0 + bounds.1 { 0.5 } else { -0.5 };
            let mut starts = self.starts();
            starts[at] += nudge;
            (self.minimize(best.clone(), &starts)[at] - best[at]) / nudge >= FOLLOWS
        };
        self.own.iter().copied().filter(follows).collect()
    }

    fn starts(&self) -> Vec<f64> {
        self.parameters.iter().map(|one| one.start).collect()
    }

    fn errors(&self, values: &[f64], starts: &[f64]) -> DVector<f64> {
        let pull = |&at: &usize| self.pull * (values[at] - starts[at]) / self.parameters[at].spread;
        let mut errors: Vec<f64> = self.own.iter().map(pull).collect();
        self.equations.iter().for_each(|add| add(values, &mut errors));
        errors.into()
    }

    fn minimize(&self, values: Vec<f64>, starts: &[f64]) -> Vec<f64> {
        self.slopes.iter().fold(values, |values, &slope| self.descend(values, starts, slope))
    }

    /// An active-set method: a bound holds a parameter until it would rather move inwards.
    fn descend(&self, mut values: Vec<f64>, starts: &[f64], slope: (f64, f64)) -> Vec<f64> {
        let misfit = |values: &[f64]| self.errors(values, starts).norm_squared();
        let is_held = |values: &[f64], at: usize| {
            let Parameter { bounds: (min, max), spread, .. } = self.parameters[at];
            let mut inwards = values.to_vec();
            inwards[at] += SLOPE_STEP * if values[at] <= min { spread } else { -spread };
            (values[at] <= min || values[at] >= max) && misfit(&inwards) >= misfit(values)
        };
        let unheld = |values: &[f64]| -> Vec<usize> {
            self.own.iter().copied().filter(|&at| !is_held(values, at)).collect()
        };
        let mut free = unheld(&values);
        for _ in 0..TURNS_EACH * self.own.len() {
            let descent =
                Descent { solver: self, starts, slope, free: &free, values: values.clone() };
            let goal = LevenbergMarquardt::new().with_tol(TOLERANCE).minimize(descent).0.values;
            let crossing = |&at: &usize| {
                let (min, max) = self.parameters[at].bounds;
                let bound = goal[at].clamp(min, max);
                (bound != goal[at])
                    .then(|| ((bound - values[at]) / (goal[at] - values[at]), at, bound))
            };
            let first = free.iter().filter_map(crossing).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((share, stopped, bound)) = first {
                free.iter().for_each(|&at| values[at] += share * (goal[at] - values[at]));
                values[stopped] = bound;
                free.retain(|&at| at != stopped);
            } else {
                values = goal;
                let next = unheld(&values);
                if next.iter().all(|at| free.contains(at)) {
                    break;
                }
                free = next;
            }
        }
        values
    }
}

/// The problem without bounds, in the `free` parameters alone.
struct Descent<'a> {
    solver: &'a Solver<'a>,
    starts: &'a [f64],
    slope: (f64, f64),
    free: &'a [usize],
    values: Vec<f64>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Descent<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, values: &DVector<f64>) {
        self.free.iter().zip(values).for_each(|(&at, value)| self.values[at] = *value);
    }

    fn params(&self) -> DVector<f64> {
        Vec::from_iter(self.free.iter().map(|&at| self.values[at])).into()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        Some(self.solver.errors(&self.values, self.starts))
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let (here, (from, to)) = (self.residuals()?, self.slope);
        let slopes = |&at: &usize| {
            let spread = self.solver.parameters[at].spread;
            let errors = |offset: f64| {
                let mut moved = self.values.clone();
                moved[at] += offset * spread;
                if offset == 0.0 { here.clone() } else { self.solver.errors(&moved, self.starts) }
            };
            (errors(to) - errors(from)) / ((to - from) * spread)
        };
        Some(DMatrix::from_columns(&Vec::from_iter(self.free.iter().map(slopes))))
    }
}
