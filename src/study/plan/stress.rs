//! Whether a candidate still meets the targets when its unknowns are at their ends.
//!
//! Bounds must always be met. A likely error may be one that no candidate makes up for, as higher
//! costs are when memory is planned. Such a case is excused, and the plan says so.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::trial::{self, Supposed};
use super::{Question, Trial};
use crate::study::expr::Reading;
use crate::study::record;
use crate::study::uncertainty::{Case, Cases, Detail};

/// A case in which a target is missed.
pub(super) struct Failure {
    pub name: String,
    pub is_bound: bool,
    pub shortfall: f64,
}

pub(super) struct Stress {
    pub cases: Cases,
    /// The worst first.
    pub failures: Vec<Failure>,
}

impl Stress {
    /// `None` unless all of the trial's replications were run. The `excused` cases are not combined.
    pub fn of(question: &Question, trial: &Trial, excused: &BTreeSet<String>) -> Option<Self> {
        let (scenario, finding) =
            (question.scenario(trial.candidate).ok()?, trial.finding.as_ref().ok()?);
        let cases = Cases::run(finding.basis(question, &scenario)?, Detail::Full, |name| {
            excused.contains(name)
        });
        let evidence = record::evidence(&finding.records);
        let failure = |Case { name, is_bound, means, ci95, bottleneck, .. }: &Case| {
            // Where the counters say the same, so would the test of the bottleneck.
            let verdict = if *bottleneck == evidence { finding.bottleneck } else { *bottleneck };
            let subject = Supposed { scenario: &scenario, means, ci95, verdict };
            let shortfall = trial::shortfall(&question.targets, &subject, Reading::Pessimistic);
            (shortfall > 0.0).then(|| Failure {
                name: name.clone(),
                is_bound: *is_bound,
                shortfall,
            })
        };
        let mut failures: Vec<Failure> = cases.all.iter().filter_map(failure).collect();
        failures.sort_by(|a, b| b.shortfall.total_cmp(&a.shortfall));
        Some(Self { cases, failures })
    }

    /// The worst failure that rules the candidate out.
    pub fn objection(&self, excused: &BTreeSet<String>) -> Option<&Failure> {
        self.failures.iter().find(|one| one.is_bound || !excused.contains(&one.name))
    }

    pub fn bounds_shortfall(&self) -> f64 {
        self.failures.iter().filter(|one| one.is_bound).map(|one| one.shortfall).fold(0.0, f64::max)
    }
}

/// The likely cases that every one of the `references` misses, as the first of them does.
pub(super) fn excuses(
    question: &Question,
    first: &Stress,
    references: &[&Trial],
) -> BTreeSet<String> {
    let likely = |stress: &Stress| -> BTreeSet<String> {
        stress.failures.iter().filter(|one| !one.is_bound).map(|one| one.name.clone()).collect()
    };
    let common = |excused: &BTreeSet<String>| {
        let each = references.par_iter().filter_map(|one| Stress::of(question, one, excused));
        let each: Vec<_> = each.map(|stress| likely(&stress)).collect();
        each.iter().fold(likely(first), |common, more| &common & more)
    };
    if likely(first).is_empty() {
        return BTreeSet::new();
    }
    let all = common(&BTreeSet::new());
    let is_single = |name: &String| {
        first.cases.all.iter().any(|case| case.name == *name && case.single.is_some())
    };
    let singles: BTreeSet<String> = all.iter().filter(|name| is_single(name)).cloned().collect();
    // Without what cannot be helped, the other unknowns together may well be met.
    if singles.is_empty() || singles == all { all } else { &singles | &common(&singles) }
}
