//! How something came out, and why it is not met.

use super::{Judge, Paired};
use crate::model::{Bottleneck, Metric};
use crate::study::record::{Status, Trouble};

#[derive(Clone, Debug)]
pub enum Ruling {
    Met,
    /// It is not known either way.
    Open(Objection),
    Missed(Objection),
}

#[derive(Clone, Debug)]
pub struct Objection {
    pub status: Status,
    /// What keeps the host from working, or what would settle the question. It may be empty.
    pub message: String,
    /// What was changed for it, such as a bound at its end. `None` if nothing was.
    pub case: Option<String>,
    pub bottleneck: Option<Bottleneck>,
    /// The metrics in question, each with its mean and half-width.
    pub found: Vec<(Metric, (f64, f64))>,
    /// The baseline's mean and half-width of the one metric in question.
    pub before: Option<(f64, f64)>,
    /// The change that pairs of replications show, if there were any.
    pub paired: Option<Paired>,
    /// It orders objections. A host that does not work is worse than any other.
    pub shortfall: f64,
}

impl Objection {
    pub fn of((status, message): Trouble) -> Self {
        let shortfall = if status == Status::Ok { 0.0 } else { f64::INFINITY };
        let (case, bottleneck, before, paired) = (None, None, None, None);
        Self { status, message, case, bottleneck, found: Vec::new(), before, paired, shortfall }
    }
}

impl Ruling {
    /// Open, for want of what `remedy` says.
    pub fn open(remedy: impl Into<String>) -> Self {
        Self::Open(Objection::of((Status::Ok, remedy.into())))
    }

    pub fn is_missed(&self) -> bool {
        matches!(self, Self::Missed(_))
    }

    /// As the exit code has it.
    pub fn passes(&self, judge: Judge) -> bool {
        match self {
            Self::Met => true,
            Self::Open(_) => judge.allows_inconclusive,
            Self::Missed(_) => false,
        }
    }

    pub fn objection(&self) -> Option<&Objection> {
        match self {
            Self::Met => None,
            Self::Open(objection) | Self::Missed(objection) => Some(objection),
        }
    }

    pub fn name(&self) -> &'static str {
        ["passed", "inconclusive", "missed"][self.rank()]
    }

    fn rank(&self) -> usize {
        match self {
            Self::Met => 0,
            Self::Open(_) => 1,
            Self::Missed(_) => 2,
        }
    }

    /// Becomes `other` if that is worse.
    pub fn worsen(&mut self, other: Self) {
        if other.rank() > self.rank() {
            *self = other;
        }
    }

    /// The worst of them, and the first among equals.
    pub fn worst(all: &[Self]) -> Self {
        all.iter().rev().max_by_key(|one| one.rank()).cloned().unwrap_or(Self::Met)
    }

    pub(super) fn under(mut self, case: &str) -> Self {
        if let Self::Open(objection) | Self::Missed(objection) = &mut self {
            objection.case = Some(case.to_owned());
        }
        self
    }
}
