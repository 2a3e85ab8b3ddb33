//! Chooses one interface among those that the files describe, and looks its parameters up.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::facts::{Command, Facts, Owner, Parameters};
use super::signs::{burden, outweighs};
use super::warnings::Warnings;
use crate::error::{Error, Result};
use crate::warning::WarningCode;

#[derive(Default)]
struct Candidate {
    commands: BTreeSet<Command>,
    up: bool,
    loopback: bool,
    received: u64,
    lost: f64,
    /// When it was first named.
    order: usize,
}

pub struct Selection<'a> {
    pub facts: &'a Facts,
    /// Whose output counts for each command. Output that names no interface always does.
    chosen: BTreeMap<Command, &'a str>,
    ifindex: Option<u64>,
}

/// A parameter's value, and the words that say where it is from.
pub struct Found<'a> {
    pub value: &'a Value,
    pub origin: String,
}

impl<'a> Selection<'a> {
    pub fn new(
        facts: &'a Facts,
        wanted: Option<&str>,
        follows_loss: bool,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut candidates = candidates(facts);
        let names = |all: &BTreeMap<&str, Candidate>| {
            all.keys().take(12).copied().collect::<Vec<_>>().join(", ")
        };
        if let Some(wanted) = wanted {
            if !candidates.is_empty() && !candidates.contains_key(wanted) {
                let names = names(&candidates);
                return Err(Error::new(format!(
                    "--interface {wanted}: the files describe {names}"
                )));
            }
            candidates.retain(|name, _| *name == wanted);
        } else if candidates.len() > 1 {
            candidates.retain(|_, one| !one.loopback);
        }
        let rank = |one: &Candidate| (one.commands.len(), one.up, one.received, !one.order);
        let mut chosen = BTreeMap::new();
        let fullest = candidates.iter().max_by_key(|(_, one)| rank(one));
        let worst = candidates.iter().max_by(|a, b| a.1.lost.total_cmp(&b.1.lost));
        let worst = worst.filter(|(_, one)| {
            follows_loss && fullest.is_some_and(|(_, other)| outweighs(one.lost, other.lost))
        });
        if let Some((main, best)) = worst.or(fullest) {
            chosen.extend(best.commands.iter().map(|command| (*command, *main)));
            // One that never appears beside it may be the same NIC under another name.
            let strangers = candidates.iter().filter(|(_, one)| {
                one.commands.is_disjoint(&best.commands) && !one.commands.contains(&Command::NetDev)
            });
            let mut offers: BTreeMap<Command, Vec<&str>> = BTreeMap::new();
            for (name, one) in strangers {
                one.commands
                    .iter()
                    .for_each(|command| offers.entry(*command).or_default().push(name));
            }
            let mut used = main.to_string();
            for (command, offer) in offers {
                if let [name] = offer[..] {
                    chosen.insert(command, name);
                    used += &format!(", with `{}` of {name}", command.name());
                }
            }
            if candidates.len() > 1 {
                let names = names(&candidates);
                warnings.add(
                    WarningCode::InputConflict,
                    format!(
                        "the files describe several interfaces ({names}); using {used}; \
                     --interface chooses one"
                    ),
                );
            }
        }
        let mut selection = Self { facts, chosen, ifindex: None };
        let link = selection.blocks(Command::IpLink).last();
        let known = link.and_then(|block| block.values.get("ifindex")?.as_u64());
        selection.ifindex = known.or_else(|| pool_ifindex(facts, warnings));
        Ok(selection)
    }

    fn is_chosen(&self, command: Command, interface: Option<&str>) -> bool {
        interface.is_none() || self.chosen.get(&command).copied() == interface
    }

    /// Whether these counters are the chosen interface's.
    pub fn owns(&self, owner: &Owner) -> bool {
        owner.host.is_none()
            && self.is_chosen(owner.command, owner.interface.as_deref())
            && self.has_index(owner.ifindex)
    }

    /// The name of the chosen interface, if any output gives it.
    pub fn interface(&self) -> Option<&'a str> {
        self.chosen.get(&Command::Statistics).or(self.chosen.values().next()).copied()
    }

    /// The kernel's name for its driver, if `ethtool -i` gives it.
    pub fn module(&self, warnings: &mut Warnings) -> Option<&'a str> {
        self.get(Command::Driver, "driver", warnings)?.value.as_str()
    }

    pub fn has_index(&self, ifindex: Option<u64>) -> bool {
        ifindex.is_none() || ifindex == self.ifindex
    }

    fn blocks(&self, command: Command) -> impl Iterator<Item = &'a Parameters> {
        self.facts.parameters.iter().filter(move |block| {
            block.command == command && self.is_chosen(command, block.interface.as_deref())
        })
    }

    /// The last value given, since a paste runs from before a change to after it.
    pub fn get(&self, command: Command, name: &str, warnings: &mut Warnings) -> Option<Found<'a>> {
        let all: Vec<_> =
            self.blocks(command).filter_map(|b| Some((b, b.values.get(name)?))).collect();
        let mut known = all.iter().filter(|(_, value)| !value.is_null());
        let &(block, value) = known.next_back().or(all.last())?;
        if let Some((other, old)) = known.rfind(|(_, old)| *old != value) {
            warnings.add(WarningCode::InputConflict, format!(
                "conflict: `{}` gives {name} as {old} in {} and as {value} in {}; using the last",
                command.name(),
                other.file,
                block.file
            ));
        }
        let interface = block.interface.as_ref().map_or(String::new(), |name| format!(" {name}"));
        Some(Found {
            value,
            origin: format!("{}{interface}: {name}, in {}", command.name(), block.file),
        })
    }
}

fn candidates(facts: &Facts) -> BTreeMap<&str, Candidate> {
    let mut all: BTreeMap<&str, Candidate> = BTreeMap::new();
    for (order, block) in facts.parameters.iter().enumerate() {
        let Some(name) = &block.interface else { continue };
        let one = all.entry(name).or_insert_with(|| Candidate { order, ..Candidate::default() });
        one.commands.insert(block.command);
        one.up |= block.values.get("up").is_some_and(|up| up == true);
        one.loopback |= block.values.contains_key("loopback");
    }
    for (index, snapshot) in facts.counters.iter().enumerate() {
        let own = snapshot.owner.interface.as_ref().filter(|_| snapshot.owner.host.is_none());
        let Some(name) = own else { continue };
        let order = facts.parameters.len() + index;
        let one = all.entry(name).or_insert_with(|| Candidate { order, ..Candidate::default() });
        one.commands.insert(snapshot.owner.command);
        one.loopback |= name == "lo";
        one.lost = one.lost.max(burden(snapshot));
        one.received = one.received.max(snapshot.totals.get("rx_bytes").copied().unwrap_or(0));
    }
    all
}

/// Page pools know their interface only by its index.
fn pool_ifindex(facts: &Facts, warnings: &mut Warnings) -> Option<u64> {
    let pools = facts.page_pools.iter().flat_map(|dump| &dump.pools).map(|pool| pool.ifindex);
    let counters = facts.counters.iter().map(|snapshot| snapshot.owner.ifindex);
    let indices: BTreeSet<u64> = pools.chain(counters).flatten().collect();
    if indices.len() > 1 {
        warnings.add(
            WarningCode::InputConflict,
            "the page pools belong to several interfaces; add `ip link show IFACE` to choose",
        );
        return None;
    }
    indices.first().copied()
}
