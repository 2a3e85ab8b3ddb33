//! Whether a candidate still meets the targets despite its likely errors.
//!
//! An error may be one that no candidate makes up for, as higher costs are when memory is planned.
//! The search passes over such a case, and the plan says so.

use std::collections::BTreeSet;

use super::Question;
use super::trial::Finding;
use crate::study::judge;
use crate::study::uncertainty::{Cases, Detail};

pub(super) struct Stress {
    pub cases: Cases,
    /// The cases in which a target is missed, the worst first.
    pub failures: Vec<String>,
}

impl Stress {
    /// The `excused` cases are not combined.
    pub fn of(question: &Question, finding: &Finding, excused: &BTreeSet<String>) -> Self {
        let Finding { estimate, limit, .. } = finding;
        let cases = Cases::run(estimate, Detail::Full, |name| excused.contains(name));
        let misses =
            judge::likely_misses(&Vec::from_iter(&question.targets), estimate, limit, &cases);
        Self { cases, failures: misses.into_iter().filter_map(|miss| miss.case).collect() }
    }

    /// The conditions of the two worst failures. Where one unknown is enough, several go without saying.
    pub fn risks(&self) -> Vec<String> {
        let case = |name: &String| self.cases.all.iter().find(|case| case.name == *name);
        let mut cases = Vec::from_iter(self.failures.iter().filter_map(case));
        if cases.iter().any(|case| case.single.is_some()) {
            cases.retain(|case| case.single.is_some());
        }
        let mut risks = Vec::from_iter(cases.iter().map(|case| case.condition.clone()));
        risks.dedup();
        risks.truncate(2);
        risks
    }
}

/// The cases that every one of the `references` misses, as the first of them does.
pub(super) fn excuses(
    question: &Question,
    first: &Stress,
    references: &[&Finding],
) -> BTreeSet<String> {
    let failures = |stress: &Stress| BTreeSet::from_iter(stress.failures.iter().cloned());
    let common = |excused: &BTreeSet<String>| {
        references.iter().fold(failures(first), |common, one| match common.is_empty() {
            true => common,
            false => &common & &failures(&Stress::of(question, one, excused)),
        })
    };
    if first.failures.is_empty() {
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
