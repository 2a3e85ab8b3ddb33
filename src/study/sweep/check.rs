//! What every point, or some of them, must achieve.

use std::fmt;

use super::Sweep;
use super::point::Point;
use crate::error::{Error, Result};
use crate::scenario::{CheckSpec, HOST};
use crate::study::expr::{Expr, Reading, Subject};

#[derive(Clone)]
pub struct Check {
    pub expect: Expr,
    /// Which points it covers; all if `None`.
    pub filter: Option<Expr>,
    /// The hosts of a fleet that it covers; all if it is empty.
    pub hosts: Vec<String>,
    place: String,
}

impl Check {
    pub fn new(spec: &CheckSpec) -> Result<Self> {
        let place = spec.place.clone();
        let parse =
            |text| Expr::parse(text).map_err(|cause| Error::new(format!("{place}: {cause}")));
        let (expect, filter) =
            (parse(&spec.expect)?, spec.filter.as_deref().map(parse).transpose()?);
        Ok(Self { expect, filter, hosts: Vec::new(), place })
    }

    /// Reads `EXPR` or `EXPR where EXPR`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let expect: Vec<&str> =
            words.by_ref().take_while(|word| !word.eq_ignore_ascii_case("where")).collect();
        let filtered = expect.len() < text.split_whitespace().count();
        let filter = filtered.then(|| words.collect::<Vec<_>>().join(" "));
        Self::new(&CheckSpec { expect: expect.join(" "), filter, place: format!("--check {text}") })
    }

    pub(super) fn only_for(self, hosts: Vec<String>) -> Self {
        Self { hosts, ..self }
    }

    /// All but its hosts.
    pub(super) fn asks(&self) -> String {
        match &self.filter {
            Some(filter) => format!("{} where {filter}", self.expect),
            None => self.expect.to_string(),
        }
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
        let is_own = self.hosts.is_empty() || self.hosts.contains(&point.value(HOST).to_string());
        is_own
            && self.filter.as_ref().is_none_or(|filter| {
                let unknown = point.figures.is_none() && !filter.is_about_keys();
                unknown || filter.holds(point, Reading::Mean)
            })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts[..] {
            [] => f.write_str(&self.asks()),
            hosts => write!(f, "{}, on {}", self.asks(), hosts.join(" and ")),
        }
    }
}
