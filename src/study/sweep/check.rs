//! What every point, or some of them, must achieve.

use std::fmt;

use super::Sweep;
use super::point::Point;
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
        if (0..sweep.design.len()).any(covers) {
            return Ok(());
        }
        Err(Error::new(format!("{}: the check `{self}` matches no point", self.place)))
    }

    /// A point without results is covered unless its keys alone rule it out.
    pub(super) fn covers(&self, point: &Point) -> bool {
        self.filter.as_ref().is_none_or(|filter| {
            let unknown = point.figures.is_none() && !filter.is_about_keys();
            unknown || filter.holds(point, Reading::Mean)
        })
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
