//! Which candidates are tried, and which of them is chosen.

use rayon::prelude::*;

use super::{Question, Trial};

/// Above the answer, this many of each key's next values are tried...
const LARGER_NEXT: usize = 4;
/// ...and this many more, spread up to its last.
const LARGER_SPREAD: usize = 8;
/// Misses that differ by less than this fraction of the targets count as equally near.
const TIE: f64 = 0.005;

/// The chosen candidate, and all that were tried, in order.
pub(super) fn run(question: &Question, tick: &(dyn Fn() + Sync)) -> (usize, Vec<Trial>) {
    let attempt = |candidates: &[usize]| -> Vec<Trial> {
        let trials = candidates.par_iter().map(|&one| Trial::quick(question, one));
        trials.inspect(|_| tick()).collect()
    };
    let mut trials: Vec<Trial> = Vec::new();
    let all: Vec<usize> = (0..question.candidates()).collect();
    for batch in all.chunks(rayon::current_num_threads()) {
        trials.extend(attempt(batch));
        if let Some(answer) = trials.iter().position(Trial::meets) {
            // A batch may overshoot, by as much as there are threads. That must not show.
            let larger = larger(question, answer);
            let untried: Vec<usize> =
                larger.iter().copied().filter(|one| *one >= trials.len()).collect();
            trials.retain(|one| one.candidate <= answer || larger.contains(&one.candidate));
            trials.extend(attempt(&untried));
            trials.sort_by_key(|one| one.candidate);
            return (answer, trials);
        }
    }
    (nearest(question, &mut trials), trials)
}

/// Candidates that have one key larger than in the answer, to see whether more is safe.
fn larger(question: &Question, answer: usize) -> Vec<usize> {
    let mut picked = Vec::new();
    for axis in 0..question.axes.len() {
        let line = question.line(answer, axis);
        let above = &line[question.position(answer, axis) + 1..];
        let (next, rest) = above.split_at(LARGER_NEXT.min(above.len()));
        let count = LARGER_SPREAD.min(rest.len());
        picked.extend(next);
        picked.extend((1..=count).map(|step| rest[step * rest.len() / count - 1]));
    }
    picked
}

/// The first candidate that misses by as little as any does. `trials` has every candidate.
fn nearest(question: &Question, trials: &mut [Trial]) -> usize {
    let settle = |trial: &mut Trial| {
        if trial.finding.as_ref().is_ok_and(|finding| finding.ci95.is_none()) {
            *trial = Trial::whole(question, trial.candidate);
        }
        trial.shortfall()
    };
    // A quick trial's shortfall can only grow, so most need never be finished.
    let mut by_promise: Vec<usize> = (0..trials.len()).collect();
    by_promise.sort_by(|&a, &b| trials[a].shortfall().total_cmp(&trials[b].shortfall()));
    let mut least = f64::INFINITY;
    for at in by_promise {
        if trials[at].shortfall() < least - TIE {
            least = least.min(settle(&mut trials[at]));
        }
    }
    let is_near = |shortfall: f64| shortfall.is_finite() && shortfall <= least + TIE;
    let near = trials.iter_mut().position(|one| is_near(one.shortfall()) && is_near(settle(one)));
    // If all stall, the largest says most about why.
    near.or_else(|| trials.iter().rposition(|one| one.finding.is_ok())).unwrap_or(0)
}
