//! What every point, or some of them, must achieve.

use std::fmt;

use rayon::prelude::*;

use super::Sweep;
use super::point::{Point, Status};
use super::verdict::{Miss, Ruling, Verdict};
use crate::error::{Error, Result};
use crate::scenario::CheckSpec;
use crate::study::expr::{Expr, Reading};

pub struct Check {
    pub expect: Expr,
    /// Which points it covers; all if `None`.
    pub filter: Option<Expr>,
    place: String,
}

impl Check {
    pub fn new(spec: &CheckSpec) -> Result<Self> {
        let place = spec.place.clone();
        let parse =
            |text| Expr::parse(text).map_err(|cause| Error::new(format!("{place}: {cause}")));
        let (expect, filter) =
            (parse(&spec.expect)?, spec.filter.as_deref().map(parse).transpose()?);
        Ok(Self { expect, filter, place })
    }

    pub(super) fn validate(&self, sweep: &Sweep) -> Result<()> {
        let covers = |index| self.covers(&Point::new(sweep, index));
        if (0..sweep.design.len()).into_par_iter().any(covers) {
            return Ok(());
        }
        Err(Error::new(format!("{}: the check `{self}` matches no point", self.place)))
    }

    /// A point without results is covered unless its keys alone rule it out.
    fn covers(&self, point: &Point) -> bool {
        self.filter.as_ref().is_none_or(|filter| {
            let unknown = point.status() == Status::Invalid && !filter.is_about_keys();
            unknown || filter.holds(point, Reading::Mean)
        })
    }

    pub(super) fn judge(&self, point: &Point, verdict: &mut Verdict) {
        if self.covers(point) {
            let shortfall = self.expect.shortfall(point, Reading::Mean);
            let missed = shortfall > 0.0 || point.status() != Status::Ok;
            let miss = missed.then(|| Miss::new(point, &self.expect.metrics(), shortfall));
            verdict.count(miss.map_or(Ruling::Passed, Ruling::Missed));
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.filter {
            Some(filter) => write!(f, "{} where {filter}", self.expect),
            None => self.expect.fmt(f),
        }
    }
}
