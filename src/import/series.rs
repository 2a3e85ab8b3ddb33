//! Works out which snapshots are parts of one, and which are one owner's at several times.

use std::collections::{BTreeMap, BTreeSet};

use super::counters::{Names, add_totals};
use super::facts::{Owner, Snapshot};

/// Each owner's snapshots in their order, with the parts of each joined.
pub type Series = BTreeMap<Owner, Vec<Snapshot>>;

pub fn find(snapshots: &[Snapshot], names: &Names) -> Series {
    let unnamed = |owner: &Owner| Owner { interface: None, column: None, ..owner.clone() };
    let mut interfaces: BTreeMap<Owner, BTreeSet<&String>> = BTreeMap::new();
    for Snapshot { owner, .. } in snapshots {
        interfaces.entry(unnamed(owner)).or_default().extend(&owner.interface);
    }
    let mut series = Series::new();
    for snapshot in snapshots {
        // Output that names no interface is of the only one that the command was run for.
        let named = &interfaces[&unnamed(&snapshot.owner)];
        let only = named.first().filter(|_| named.len() == 1).map(|name| (*name).clone());
        let interface = snapshot.owner.interface.clone().or(only);
        let all = series.entry(Owner { interface, ..unnamed(&snapshot.owner) }).or_default();
        match all.last_mut().filter(|last| is_part_of(snapshot, last)) {
            Some(last) => {
                for (name, value) in &snapshot.values {
                    let known = last.values.entry(name.clone()).or_default();
                    *known = (*known).max(*value);
                }
                last.filter = last.filter.min(snapshot.filter);
            }
            None => all.push(snapshot.clone()),
        }
    }
    series.values_mut().flatten().for_each(|snapshot| add_totals(snapshot, names));
    series
}

/// Two greps of one command have few counters in common, and no time between them.
fn is_part_of(next: &Snapshot, last: &Snapshot) -> bool {
    let common = next.values.keys().filter(|name| last.values.contains_key(*name)).count();
    let is_later = next.when.slept.is_some() && (common > 0 || next.is_increment == Some(true))
        || next.when.before != last.when.before && common > 0;
    2 * common < next.values.len().min(last.values.len())
        && !is_later
        && !next.is_from_diff
        && next.owner.column == last.owner.column
}
