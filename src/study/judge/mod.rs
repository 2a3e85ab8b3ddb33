//! Whether something is met. Checks, baselines, plans and the sweep page all ask here.
//!
//! It is met only if the host can exist, its traffic arrives, it holds at the ends of the
//! scenario's bounds and with a late softirq, and the replications decide all that.

mod baseline;
mod conditions;
mod envelope;
mod figures;
mod ruling;
mod tolerance;

pub use baseline::Stored;
pub use conditions::late;
pub use envelope::Envelope;
pub use figures::Figures;
pub use ruling::{Objection, Ruling};
pub use tolerance::{Allowance, Paired, ROUNDING, Tolerance};

use super::bottleneck::Limit;
use super::expr::{Expr, Reading};
use super::lab::{Estimate, Until};
use super::record::{Status, Trouble};
use super::uncertainty::{Case, Cases};
use crate::scenario::Scenario;
use conditions::Condition;

/// It is as strict as the user has chosen.
#[derive(Clone, Copy, Debug)]
pub struct Judge {
    /// Whether it must also hold across the likely errors.
    pub is_strict: bool,
    pub allows_inconclusive: bool,
    pub replications_max: usize,
}

impl Default for Judge {
    fn default() -> Self {
        Self { is_strict: false, allows_inconclusive: false, replications_max: Until::MOST }
    }
}

/// Why no real host can be like `scenario`, if none can.
pub fn impossibility(scenario: &Scenario) -> Option<Trouble> {
    let obstacles = scenario.obstacles();
    (!obstacles.is_empty()).then(|| (Status::Impossible, obstacles.join("; and ")))
}

/// What keeps a host from meeting anything.
pub fn trouble(estimate: &Estimate) -> Option<Trouble> {
    impossibility(&estimate.scenario).or_else(|| estimate.trouble())
}

impl Judge {
    /// A ruling on each target, in every respect. `cases` gives the likely errors, if those count.
    pub fn rule(
        &self,
        targets: &[&Expr],
        estimate: &mut Estimate,
        limit: &Limit,
        cases: impl FnOnce() -> Cases,
    ) -> Vec<Ruling> {
        let mut rulings = self.as_given(targets, estimate, limit);
        self.under_conditions(targets, estimate, limit, &mut rulings);
        if self.is_strict && rulings.iter().any(|ruling| !ruling.is_missed()) {
            let cases = cases();
            for (target, ruling) in targets.iter().zip(&mut rulings) {
                self.across(target, estimate, limit, &cases, ruling);
            }
        }
        rulings
    }

    /// If the rules are strict, makes `ruling` worse by what the likely errors show.
    pub fn across(
        &self,
        target: &Expr,
        estimate: &Estimate,
        limit: &Limit,
        cases: &Cases,
        ruling: &mut Ruling,
    ) {
        let worst = likely_misses(&[target], estimate, limit, cases).into_iter().next();
        ruling.worsen(worst.filter(|_| self.is_strict).map_or(Ruling::Met, Ruling::Missed));
    }

    /// The rulings at the scenario's own values. `estimate` gains the replications that they take.
    pub fn as_given(
        &self,
        targets: &[&Expr],
        estimate: &mut Estimate,
        limit: &Limit,
    ) -> Vec<Ruling> {
        let decide = |target: &&Expr| self.decide(target, estimate, |one| Figures::of(one, limit));
        targets.iter().map(decide).collect()
    }

    /// Makes `rulings` worse by what a late softirq and the ends of the bounds show.
    pub fn under_conditions(
        &self,
        targets: &[&Expr],
        estimate: &Estimate,
        limit: &Limit,
        rulings: &mut [Ruling],
    ) {
        self.if_late(targets, estimate, limit, rulings, None);
        let Some(corners) = conditions::corners(&estimate.scenario) else {
            return rulings.iter_mut().for_each(|one| one.worsen(conditions::too_many()));
        };
        for corner in corners {
            if rulings.iter().all(Ruling::is_missed) {
                return;
            }
            let Condition { name, scenario } = corner.of(&estimate.scenario);
            let mut there = match scenario {
                Ok(scenario) => estimate.lab.estimate(&scenario),
                Err(trouble) => {
                    let ruling = Ruling::Missed(Objection::of(trouble)).under(&name);
                    return rulings.iter_mut().for_each(|one| one.worsen(ruling.clone()));
                }
            };
            let limit = self.limit_for(targets, &there);
            for (target, ruling) in targets.iter().zip(&mut *rulings).filter(|it| !it.1.is_missed())
            {
                let found = self.decide(target, &mut there, |one| Figures::of(one, &limit));
                ruling.worsen(found.under(&name));
            }
            self.if_late(targets, &there, &limit, rulings, Some(&name));
        }
    }

    /// The bottleneck, which is tested only if a target asks for it.
    pub fn limit_for(&self, targets: &[&Expr], estimate: &Estimate) -> Limit {
        match targets.iter().any(|target| target.names_bottleneck()) {
            true => Limit::test(estimate),
            false => Limit::untested(estimate.evidence()),
        }
    }

    /// Holds what the targets say of losses against a softirq that comes late.
    fn if_late(
        &self,
        targets: &[&Expr],
        prompt: &Estimate,
        limit: &Limit,
        rulings: &mut [Ruling],
        corner: Option<&str>,
    ) {
        let Some((name, scenario)) = conditions::late(&prompt.scenario) else { return };
        let name = corner.map_or(name.clone(), |corner| format!("{corner} and {name}"));
        let mut late = None;
        for (target, ruling) in targets.iter().zip(rulings) {
            if !ruling.is_missed() && target.metrics().iter().any(|metric| metric.is_loss()) {
                let late = late.get_or_insert_with(|| prompt.lab.estimate(&scenario));
                let figures = |late: &Estimate| Figures::of(prompt, limit).with_losses_of(late);
                ruling.worsen(self.decide(target, late, figures).under(&name));
            }
        }
    }

    /// Adds replications until the target is met or missed.
    fn decide(
        &self,
        target: &Expr,
        estimate: &mut Estimate,
        figures: impl Fn(&Estimate) -> Figures,
    ) -> Ruling {
        if let Some(trouble) = trouble(estimate) {
            return Ruling::Missed(Objection::of(trouble));
        }
        let until = Until::believable(self.replications_max, estimate.scenario.settings());
        let first = until.least.max(estimate.scenario.settings().run.replications as usize);
        let mut last = Ruling::Met;
        until.decide([estimate], |[estimate]| {
            last = match estimate.trouble() {
                Some(trouble) => Ruling::Missed(Objection::of(trouble)),
                None if estimate.count() <= first => figures(estimate).weigh(target),
                None => figures(estimate).looked_at_again().weigh(target),
            };
            (!matches!(last, Ruling::Open(_))).then_some(())
        });
        last
    }
}

/// The likely errors under which a target is missed, the worst first.
pub fn likely_misses(
    targets: &[&Expr],
    estimate: &Estimate,
    limit: &Limit,
    cases: &Cases,
) -> Vec<Objection> {
    let evidence = estimate.evidence();
    let miss = |case: &Case| {
        // Where the counters say the same, so would the test of the bottleneck.
        let own = Limit::untested(case.estimate.evidence());
        let figures = Figures {
            scenario: estimate.scenario.clone(),
            ..Figures::of(&case.estimate, if own.first == evidence { limit } else { &own })
        };
        let missed = || {
            let target = targets.iter().find(|one| !one.holds(&figures, Reading::Pessimistic))?;
            let each = targets.iter().map(|one| one.shortfall(&figures, Reading::Pessimistic));
            Some(Objection { shortfall: each.sum(), ..figures.objection(target) })
        };
        let objection = case.estimate.trouble().map(Objection::of).or_else(missed)?;
        Some(Objection { case: Some(case.name.clone()), ..objection })
    };
    let mut misses =
        Vec::from_iter(cases.all.iter().filter(|case| !case.is_bound).filter_map(miss));
    misses.sort_by(|a, b| b.shortfall.total_cmp(&a.shortfall));
    misses
}
