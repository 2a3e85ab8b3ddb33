//! Gives each counter its meaning: by a driver's table, or else by its name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::Sign;
use crate::import::drivers::{BUILT_IN, COMMON, Driver, tables};
use crate::import::facts::{Command, Counts, Snapshot};
use crate::import::names;

/// Drops that may be harmless count this much, when losses are weighed.
const HARMLESS_WEIGHT: f64 = 0.01;
/// One loss is the trouble, and not another, if it is this many times larger and at least so large.
const OUTWEIGHS: (f64, f64) = (10.0, 100.0);
/// Of the counters that only their name tells of, the largest so many are kept.
const NAMED_MAX: usize = 256;

/// One counter, or one family of them.
pub(super) struct Sorted {
    pub sign: Sign,
    pub family: String,
    pub counter: String,
    pub count: u64,
    pub vagueness: u8,
    /// As in a driver's `Row`.
    pub backs_up: bool,
    pub when_many: bool,
}

/// The name with `#` for each number, and for what stands in brackets.
pub(super) fn family(name: &str) -> String {
    let index = name.rsplit_once('[').filter(|_| name.ends_with(']'));
    let index = index.map(|_| name.split_once('[').map_or(name, |(name, _)| name));
    let (name, index) = index.map_or((name, ""), |name| (name, "[#]"));
    let mut family = String::new();
    for c in name.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }) {
        if c != '#' || !family.ends_with('#') {
            family.push(c);
        }
    }
    family + index
}

fn counters_of<'a>(
    tables: impl IntoIterator<Item = &'a Driver>,
) -> impl Iterator<Item = &'a String> {
    tables.into_iter().flat_map(|one| one.signs.values().flatten()).flat_map(|row| &row.counters)
}

/// Whether a built-in table knows a counter of this name.
pub fn is_sign(name: &str) -> bool {
    static KNOWN: LazyLock<BTreeSet<&String>> =
        LazyLock::new(|| counters_of(tables(None)).collect());
    KNOWN.contains(&family(name))
}

/// How much a snapshot tells of loss, to choose among interfaces, hosts and listings.
pub(in crate::import) fn burden(snapshot: &Snapshot) -> f64 {
    let losses = sort(snapshot.owner.command, &snapshot.values, None).into_iter();
    let weigh = |one: Sorted| {
        one.count as f64 * if one.sign.may_be_harmless() { HARMLESS_WEIGHT } else { 1.0 }
    };
    losses.filter(|one| one.sign.is_loss()).map(weigh).sum()
}

pub(in crate::import) fn outweighs(one: f64, other: f64) -> bool {
    one > OUTWEIGHS.0 * other && one >= OUTWEIGHS.1
}

type Members<'a> = Vec<(&'a String, u64)>;

fn summed(sign: Sign, family: String, members: &Members) -> Sorted {
    let moved = Vec::from_iter(members.iter().filter(|(_, value)| *value > 0));
    let counter = match (&moved[..], &members[..]) {
        ([(name, _)], _) | (_, [(name, _)]) => (*name).clone(),
        _ => family.replace('#', "*"),
    };
    let count = members.iter().fold(0u64, |sum, one| sum.saturating_add(one.1));
    let vagueness = 2 * u8::from(sign == Sign::Unplaced);
    Sorted { sign, family, counter, count, vagueness, backs_up: false, when_many: false }
}

/// The counters among these values that mean something. Each is in one row at most.
pub(super) fn sort(command: Command, values: &Counts, driver: Option<&Driver>) -> Vec<Sorted> {
    let mut families: BTreeMap<String, Members> = BTreeMap::new();
    for (name, value) in values {
        families.entry(family(name)).or_default().push((name, *value));
    }
    // A driver's row holds for others too, except for a name that means different things to them.
    let shared: BTreeSet<_> = counters_of([&COMMON.import]).chain(&COMMON.ambiguous).collect();
    let is_telling = |name: &String| families.contains_key(name) && !shared.contains(name);
    let others = BUILT_IN.iter().flat_map(|other| other.rows(command));
    let others =
        others.filter(|row| command == Command::Statistics && row.counters.iter().any(is_telling));
    let own = driver.into_iter().flat_map(|own| own.rows(command));
    let rows = own.chain(others).chain(COMMON.import.rows(command));
    let rows =
        rows.filter(|row| row.unless.as_ref().is_none_or(|name| !families.contains_key(name)));
    let mut found = Vec::new();
    for row in Vec::from_iter(rows) {
        let present = row.counters.iter().filter_map(|name| families.remove_entry(name));
        let sums =
            Vec::from_iter(present.map(|(family, members)| summed(row.sign, family, &members)));
        found.extend(sums.into_iter().rev().max_by_key(|one| one.count).map(|one| Sorted {
            vagueness: one.vagueness.max(2 * u8::from(row.sums_up || row.when_many)),
            backs_up: row.backs_up,
            when_many: row.when_many,
            ..one
        }));
    }
    // The stack counts hundreds of failures that lose nothing, so its table is all there is.
    if !matches!(
        command,
        Command::Nstat | Command::Sockets | Command::Interrupts | Command::PoolStatistics
    ) {
        let by_name = |(family, members): (String, Members)| {
            let one = summed(names::sign(&family)?, family, &members);
            Some(Sorted { vagueness: one.vagueness + 1, ..one })
        };
        let mut named = Vec::from_iter(families.into_iter().filter_map(by_name));
        named.sort_by_key(|one| std::cmp::Reverse(one.count));
        found.extend(named.into_iter().take(NAMED_MAX));
    }
    found
}
