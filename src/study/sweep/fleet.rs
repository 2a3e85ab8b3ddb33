//! Several hosts in one sweep, as its first axis.

use std::collections::HashSet;

use super::{Check, Sweep};
use crate::error::{Error, Result};
use crate::scenario::{HOST, Value};

/// Each is kept whole in `sweep.json`.
pub const HOSTS_MAX: usize = 256;

impl Sweep {
    /// Joins the sweeps of single hosts, which must have the same axes. One alone stays as it is.
    pub fn fleet(mut hosts: Vec<Self>) -> Result<Self> {
        match hosts.len() {
            0 => return Err(Error::new("a sweep needs a scenario")),
            1 => return Ok(hosts.remove(0)),
            2..=HOSTS_MAX => {}
            more => {
                return Err(Error::new(format!(
                    "{more} scenarios are over the limit of {HOSTS_MAX}"
                )));
            }
        }
        name_apart(&mut hosts)?;
        let first = &hosts[0];
        for other in &hosts[1..] {
            let [own, others] = [first, other].map(|it| it.design.outline());
            if let Some((key, _)) =
                own.iter().chain(&others).find(|it| !own.contains(it) || !others.contains(it))
            {
                return Err(Error::new(format!(
                    "{} and {} differ in how they sweep {key}; give it to all with --vary, or pin it with --set",
                    first.name, other.name
                )));
            }
        }
        let names = Vec::from_iter(hosts.iter().map(|one| one.name.clone()));
        Ok(Self {
            name: match &names[..] {
                [first, _, _, _, ..] => format!("{first} and {} more", names.len() - 1),
                _ => names.join(" + "),
            },
            design: first.design.for_each_of(&names)?,
            checks: checks(&hosts),
            arguments: Vec::new(),
            description: String::new(),
            heritage: None,
            ..Self { hosts: hosts.clone(), ..first.clone() }
        })
    }

    /// The sweep of each host. Without a fleet it is the only one.
    pub fn members(&self) -> &[Self] {
        if self.hosts.is_empty() { std::slice::from_ref(self) } else { &self.hosts }
    }

    pub fn member_at(&self, point: usize) -> &Self {
        if self.hosts.is_empty() { self } else { &self.hosts[self.design.step(point, 0)] }
    }

    /// What goes before a member's key, where those of all members stand together.
    pub(super) fn prefix(&self, member: &Self) -> String {
        if self.hosts.is_empty() { String::new() } else { format!("{}: ", member.name) }
    }
}

/// Files of one name in several folders go by their paths.
fn name_apart(hosts: &mut [Sweep]) -> Result<()> {
    let names = Vec::from_iter(hosts.iter().map(|one| one.name.clone()));
    let mut seen = HashSet::new();
    for host in hosts {
        if names.iter().filter(|name| **name == host.name).count() > 1 {
            host.name = host.arguments.first().cloned().unwrap_or_default();
        }
        // As a saved row or a check spells it.
        host.name = HOST.parse(&host.name).as_ref().map_or(host.name.clone(), Value::to_string);
        if !seen.insert(host.name.clone()) {
            return Err(Error::new(format!(
                "{} is there twice; give each host a `name` of its own",
                host.name
            )));
        }
    }
    Ok(())
}

/// A file's check holds for its own host. One that several files have is kept once.
fn checks(hosts: &[Sweep]) -> Vec<Check> {
    let mut all: Vec<Check> = Vec::new();
    for (host, check) in hosts.iter().flat_map(|host| host.checks.iter().map(move |it| (host, it)))
    {
        match all.iter_mut().find(|known| known.asks() == check.asks()) {
            Some(known) if known.hosts.contains(&host.name) => {}
            Some(known) => known.hosts.push(host.name.clone()),
            None => all.push(check.clone().only_for(vec![host.name.clone()])),
        }
    }
    all.iter_mut().filter(|it| it.hosts.len() == hosts.len()).for_each(|it| it.hosts.clear());
    all
}
