//! Which candidates are tried, and which of them is chosen.

use std::collections::{BTreeMap, BTreeSet};

use super::hopeless::Hopeless;
use super::stress::{self, Stress};
use super::{Question, Trial, ring};
use crate::model::Metric;
use crate::scenario::keys;
use crate::scenario::uncertain::Subject;
use crate::study::judge::Ruling;
use crate::study::lab;
use crate::study::record::Status;
use crate::study::uncertainty::Case;

/// Above the answer, this many of each key's next values are tried...
const LARGER_NEXT: usize = 4;
/// ...and this many more, spread up to its last.
const LARGER_SPREAD: usize = 8;
/// Misses that differ by less than this fraction of the targets count as equally near.
const TIE: f64 = 0.005;
/// Where no ring outlasts the delay, one must last this share of the longest that any does.
const NEARLY_LONGEST: f64 = 0.9;

pub(super) struct Found {
    pub met: bool,
    /// The answer before headroom, and with it. Both are the nearest miss if there is none.
    pub smallest: usize,
    pub chosen: usize,
    /// In order.
    pub trials: Vec<Trial>,
    pub terms: Terms,
}

/// What a search has found that it cannot ask of any candidate. A finer search keeps to it.
#[derive(Clone)]
pub(super) struct Terms {
    /// The microseconds that a ring must last. `None` if it must survive the delay.
    cover: Option<f64>,
    /// The cases that no candidate withstands. `None` until that has been tried.
    excused: Option<BTreeSet<String>>,
}

impl Terms {
    pub fn new(question: &Question) -> Self {
        let plans_ring = question.axes.iter().any(|axis| axis.key == keys::nic::rx_ring);
        Self { cover: (!plans_ring).then_some(0.0), excused: None }
    }
}

struct Search<'a> {
    question: &'a Question,
    tick: &'a (dyn Fn() + Sync),
    trials: BTreeMap<usize, Trial>,
    terms: Terms,
    /// The unknown that last proved a candidate too slow. The next is asked that first.
    hardest: Option<Case>,
    hopeless: Hopeless<'a>,
    /// Trials that were run ahead to keep the threads busy. They must not show unless their turn comes.
    ahead: BTreeSet<usize>,
}

/// Searches the candidates from `start` on. The `known` trials are not run again.
pub(super) fn run(
    question: &Question,
    (start, known, terms): (usize, Vec<Trial>, Terms),
    tick: &(dyn Fn() + Sync),
) -> Found {
    let mut search = Search::new(question, known, terms.clone(), tick);
    let Some(first) = search.first_estimate(start).or_else(|| search.least_short()) else {
        let mut trials: Vec<Trial> = search.into_trials().collect();
        let at = nearest(question, &mut trials);
        // Judging it in full may have shown that it does meet the targets.
        if trials[at].sound().is_some() {
            return run(question, (start, trials, terms), tick);
        }
        let chosen = trials[at].candidate;
        return Found { met: false, smallest: chosen, chosen, trials, terms };
    };
    if search.looks_again(first, start) {
        return run(question, (start, search.into_trials().collect(), terms), tick);
    }
    let met = search.under_conditions(first) == 0.0;
    let smallest =
        if met && question.has_ranges { search.first_across_ranges(first) } else { first };
    let chosen = if met { search.with_headroom(smallest) } else { smallest };
    // Without headroom, what speaks against each larger candidate is part of the answer.
    let shows_all = !met || question.with_headroom(smallest) > question.size(chosen);
    let shows = |one: &Trial| shows_all || one.candidate <= smallest || one.candidate == chosen;
    let terms = search.terms.clone();
    Found { met, smallest, chosen, trials: search.into_trials().filter(shows).collect(), terms }
}

/// Adds the candidates around an answer, which show its margins and whether more is safe.
pub(super) fn surround(question: &Question, found: Found, tick: &(dyn Fn() + Sync)) -> Found {
    let mut search = Search::new(question, found.trials, found.terms.clone(), tick);
    if found.met {
        search.screen(&larger(question, found.chosen));
        let below = below(question, found.chosen).filter(|one| *one < found.smallest);
        search.attempt(&Vec::from_iter(below));
    }
    Found { trials: search.into_trials().collect(), ..found }
}

impl<'a> Search<'a> {
    fn new(
        question: &'a Question,
        known: Vec<Trial>,
        terms: Terms,
        tick: &'a (dyn Fn() + Sync),
    ) -> Self {
        let trials = known.into_iter().map(|one| (one.candidate, one)).collect();
        let (hopeless, ahead) = (Hopeless::new(question), BTreeSet::new());
        Self { question, tick, trials, terms, hardest: None, hopeless, ahead }
    }

    fn into_trials(self) -> impl Iterator<Item = Trial> {
        self.trials.into_values().filter(move |one| !self.ahead.contains(&one.candidate))
    }

    /// Makes sure that `candidate` has been tried. Other threads take what `later` ones will need.
    fn reach(&mut self, candidate: usize, later: &[usize]) {
        if !self.trials.contains_key(&candidate) {
            let mut batch = vec![candidate];
            // A witness may spare the rest of its family their runs.
            let mut waiting = BTreeSet::new();
            if self.hopeless.witness(candidate) == candidate {
                waiting.insert(self.hopeless.family(candidate));
            }
            for &one in later {
                if batch.len() == lab::threads() {
                    break;
                }
                let (witness, family) = (self.hopeless.witness(one), self.hopeless.family(one));
                if self.hopeless.has(one) || waiting.contains(&family) {
                    continue;
                }
                match self.trials.get(&witness) {
                    Some(known) if known.sound().is_none() && self.ahead.contains(&witness) => {}
                    Some(_) if self.trials.contains_key(&one) || batch.contains(&one) => continue,
                    Some(_) => {
                        batch.push(one);
                        continue;
                    }
                    None => batch.push(witness),
                }
                waiting.insert(family);
            }
            self.attempt(&batch);
            self.ahead.extend(batch);
        }
        self.ahead.remove(&candidate);
    }

    fn attempt(&mut self, candidates: &[usize]) {
        candidates.iter().for_each(|one| _ = self.ahead.remove(one));
        let untried = candidates.iter().filter(|one| !self.trials.contains_key(one));
        let trials = lab::each(untried, |&one| {
            let trial = Trial::raced(self.question, one);
            (self.tick)();
            (one, trial)
        });
        self.trials.extend(trials);
    }

    /// Tries in earnest the candidates just below an answer that missed at a glance. True if one will do.
    fn looks_again(&mut self, answer: usize, start: usize) -> bool {
        let question = self.question;
        let is_glance = |one: &usize| {
            *one >= start
                && !self.hopeless.has(*one)
                && self.trials.get(one).is_some_and(|it| it.is_glance() && it.sound().is_none())
        };
        let below = below(question, answer).filter(is_glance);
        let again = lab::each(below, |one| (one, Trial::quick(question, one)));
        let is_sound = again.iter().any(|(_, trial)| trial.sound().is_some());
        self.trials.extend(again);
        is_sound
    }

    /// Tries candidates that will not be the answer, for which a clear glance is enough.
    fn screen(&mut self, candidates: &[usize]) {
        self.attempt(candidates);
        for &candidate in candidates {
            if self.trials[&candidate].sound().is_some_and(|one| !one.is_clear(self.question)) {
                self.confirm(candidate);
            }
        }
    }

    /// Runs in earnest a candidate that met the targets at a glance. True if it still does.
    fn confirm(&mut self, candidate: usize) -> bool {
        let trial = &self.trials[&candidate];
        if trial.is_glance() && trial.sound().is_some() {
            self.trials.insert(candidate, Trial::quick(self.question, candidate));
        }
        self.trials[&candidate].sound().is_some()
    }

    /// How long the ring of a candidate lasts, if its estimate meets the targets.
    fn lasts(&self, candidate: usize) -> Option<f64> {
        Some(self.trials.get(&candidate)?.sound()?.estimate.means[Metric::RingCover])
    }

    /// Whether a candidate is sound, and its ring lasts. It notes any objection.
    fn ring_will_do(&mut self, candidate: usize) -> bool {
        let Some(finding) = self.trials[&candidate].sound() else { return false };
        let fault = match self.terms.cover {
            None => ring::fault(&finding.estimate).map(|it| format!("with a late softirq {it}")),
            cover => {
                (self.lasts(candidate) < cover).then(|| "another ring lasts longer".to_owned())
            }
        };
        self.object(candidate, fault);
        self.trials[&candidate].meets()
    }

    fn object(&mut self, candidate: usize, objection: Option<String>) {
        self.trials.entry(candidate).and_modify(|trial| trial.objection = objection);
    }

    /// Has the judge try a sound candidate's conditions, and returns by how much it then misses.
    fn under_conditions(&mut self, candidate: usize) -> f64 {
        let Some(Trial { finding: Ok(finding), objection, .. }) = self.trials.get_mut(&candidate)
        else {
            return f64::INFINITY;
        };
        let shortfall = finding.under_conditions(self.question);
        let worst = Ruling::worst(&finding.rulings);
        let why = worst.objection().filter(|_| shortfall > 0.0);
        *objection = why.map(|why| {
            why.case.as_ref().map_or(why.message.clone(), |case| format!("with {case}"))
        });
        shortfall
    }

    /// The first sound candidate that misses under the judge's conditions by as little as any.
    fn least_short(&mut self) -> Option<usize> {
        let mut sound = Vec::from_iter(self.trials.keys().copied());
        sound.retain(|&one| !self.ahead.contains(&one) && self.confirm(one));
        let each = Vec::from_iter(sound.into_iter().map(|one| (one, self.under_conditions(one))));
        let least = each.iter().map(|one| one.1).reduce(f64::min)?;
        let tie = if least == 0.0 { 0.0 } else { TIE };
        each.iter().find(|one| one.1 <= least + tie).map(|one| one.0)
    }

    /// The first of `candidates` that the judge passes, whose ring will do, and that `accepts` takes.
    fn first(
        &mut self,
        candidates: &[usize],
        mut accepts: impl FnMut(&mut Self, usize) -> bool,
    ) -> Option<usize> {
        for (at, &candidate) in candidates.iter().enumerate() {
            let witness = self.hopeless.witness(candidate);
            if !self.hopeless.has(candidate) {
                self.reach(witness, &candidates[at..]);
                if let Ok(finding) = &self.trials[&witness].finding
                    && finding.shortfall > 0.0
                {
                    self.hopeless.learn(witness, &finding.estimate);
                }
            }
            if self.hopeless.has(candidate) {
                continue;
            }
            self.reach(candidate, &candidates[at..]);
            // A ring that is too short at a glance spares the candidate its other runs.
            let survives = !self.fails_hardest(candidate)
                && self.ring_will_do(candidate)
                && self.confirm(candidate)
                && self.ring_will_do(candidate);
            if survives && self.under_conditions(candidate) == 0.0 && accepts(self, candidate) {
                return Some(candidate);
            }
        }
        None
    }

    fn first_estimate(&mut self, start: usize) -> Option<usize> {
        let all: Vec<usize> = (start..self.question.candidates()).collect();
        self.first(&all, |_, _| true).or_else(|| {
            self.terms.cover = Some(
                NEARLY_LONGEST * all.iter().filter_map(|&one| self.lasts(one)).reduce(f64::max)?,
            );
            self.first(&all, |_, _| true)
        })
    }

    /// A smaller candidate that misses and is within the key's range, of which cases try only the end.
    fn dip(&self, candidate: usize) -> Option<String> {
        let (question, axis) = (self.question, self.question.sized_axis());
        let key = question.axes[axis].key;
        let (low, _) = question.base.likely_error(Subject::Key(key))?;
        let least = question.size(candidate)? * (1.0 + low / 100.0);
        let misses = |one: &usize| {
            self.trials.get(one).is_some_and(|one| one.finding.is_ok() && one.sound().is_none())
        };
        let below = question.line(candidate, axis).into_iter().filter(|one| *one < candidate);
        let dip = below.filter(|&one| question.size(one) >= Some(least)).find(misses)?;
        Some(format!("{key}={}", question.sized_value(dip)))
    }

    /// Whether a sound candidate is too slow in the case that the last one was. It notes that.
    fn fails_hardest(&mut self, candidate: usize) -> bool {
        let (Some(case), Some(finding)) = (&self.hardest, self.trials[&candidate].sound()) else {
            return false;
        };
        let again = case.again(&finding.estimate);
        let fails = again.is_some_and(|estimate| self.hopeless.learn(candidate, &estimate));
        self.object(candidate, fails.then(|| format!("with {}", case.name)));
        fails
    }

    /// Whether a candidate withstands the likely errors that are not excused. It notes any objection.
    fn withstands(&mut self, candidate: usize) -> bool {
        let excused = self.terms.excused.clone().unwrap_or_default();
        // A dip is known already, and the cases take many long runs.
        let objection = self.dip(candidate).or_else(|| {
            let finding = self.trials[&candidate].sound()?;
            let Stress { mut failures, cases } = Stress::of(self.question, finding, &excused);
            failures.retain(|name| !excused.contains(name));
            for case in cases.all.into_iter().filter(|case| failures.contains(&case.name)) {
                if self.hopeless.learn(candidate, &case.estimate) && case.single.is_some() {
                    self.hardest = Some(case);
                }
            }
            failures.into_iter().next()
        });
        self.object(candidate, objection.map(|case| format!("with {case}")));
        self.trials[&candidate].meets()
    }

    /// The cases that `first` misses, and that no candidate with far more makes up for.
    fn excuses(&mut self, first: usize) -> BTreeSet<String> {
        let stress = |one| Stress::of(self.question, one, &BTreeSet::new());
        let stress = self.trials[&first].sound().map(stress);
        let Some(stress) = stress.filter(|one| !one.failures.is_empty()) else {
            return BTreeSet::new();
        };
        let references = references(self.question, first);
        self.screen(&references);
        let sound = Vec::from_iter(references.iter().filter_map(|one| self.trials[one].sound()));
        stress::excuses(self.question, &stress, &sound)
    }

    /// The first candidate from `first` on that withstands them, or else `first`.
    fn first_across_ranges(&mut self, first: usize) -> usize {
        if self.terms.excused.is_none() {
            self.terms.excused = Some(self.excuses(first));
        }
        let rest = Vec::from_iter(first..self.question.candidates());
        self.first(&rest, Self::withstands).unwrap_or_else(|| {
            self.object(first, None);
            (self.hopeless, self.hardest) = (Hopeless::new(self.question), None);
            first
        })
    }

    /// The first candidate with that much to spare, or else the one with the most.
    fn with_headroom(&mut self, smallest: usize) -> usize {
        let (question, axis) = (self.question, self.question.sized_axis());
        let Some(wanted) = question.with_headroom(smallest) else { return smallest };
        let mut line =
            question.line(smallest, axis).split_off(question.position(smallest, axis) + 1);
        let enough =
            line.partition_point(|&one| question.size(one).is_some_and(|size| size < wanted));
        line.rotate_left(enough);
        let ample = line.len() - enough;
        line[ample..].reverse();
        let found = self.first(&line, |search, one| !question.has_ranges || search.withstands(one));
        found.unwrap_or(smallest)
    }
}

/// The candidates that have one key a step smaller.
fn below(question: &Question, candidate: usize) -> impl Iterator<Item = usize> {
    let axes = (0..question.axes.len()).filter(move |&it| question.position(candidate, it) > 0);
    axes.map(move |axis| candidate - question.stride(axis))
}

/// Candidates with far more of one key or of all, which show what more can make up for.
fn references(question: &Question, first: usize) -> Vec<usize> {
    let (mut picked, mut with_all, mut fastest) = (BTreeSet::new(), first, first);
    for axis in 0..question.axes.len() {
        let at = question.position(first, axis);
        let last = question.axes[axis].values.len() - 1;
        let line = question.line(first, axis);
        picked.extend([line[(at + last).div_ceil(2)], line[last]]);
        with_all = question.line(with_all, axis)[(at + last).div_ceil(2)];
        // Cores help only with queues for them, and a large ring costs misses.
        if question.axes[axis].key != keys::nic::rx_ring {
            fastest = question.line(fastest, axis)[last];
        }
    }
    // The likeliest to withstand everything comes first, and spares the others their cases.
    picked.insert(with_all);
    picked.remove(&fastest);
    [fastest].into_iter().chain(picked).filter(|one| *one != first).collect()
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

/// The place in `trials` of the first that misses by as little as any does.
fn nearest(question: &Question, trials: &mut [Trial]) -> usize {
    let settle = |trial: &mut Trial| {
        if trial.finding.as_ref().is_ok_and(|finding| !finding.is_judged) {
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
    let simulated = near.or_else(|| trials.iter().rposition(|one| one.finding.is_ok()));
    simulated.inspect(|&at| _ = settle(&mut trials[at])).unwrap_or_else(|| {
        // None can exist. The host's own values then say most.
        let is_own = |one: &Trial| {
            question.values(one.candidate).iter().all(|(key, it)| question.base.value(key) == it)
        };
        let is_unreal = |one: &Trial| matches!(one.finding, Err((Status::Impossible, _)));
        let own = trials.iter().position(|one| is_unreal(one) && is_own(one));
        own.or(trials.iter().position(is_unreal)).unwrap_or(0)
    })
}
