//! Totals under names that are the same for every driver.

use std::collections::BTreeMap;

use super::drivers::{COMMON, Driver, tables};
use super::facts::{Command, Counts, Snapshot, Totals};
use super::interfaces::Selection;
use super::number::{is_digits, ratio, tidy};
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// Totals that are levels, which may fall and have no rate.
pub const LEVELS: [&str; 2] = ["pages_in_flight", "buffers_posted"];

/// Totals that the imported scenario has no counterpart for, what they mean, and the setting that gives one.
const OUTSIDE_MODEL: &[(&str, &str, Option<&str>)] = &[
    (
        "pause_frames_sent",
        "the NIC slowed the sender with pause frames",
        Some("a host.pcie_rate below link.rate"),
    ),
    ("xdp_redirects", "an XDP program sent packets elsewhere", None),
    ("alloc_waive", "the page pool gave up pages from another NUMA node", Some("memory.numa_node")),
    ("recycle_released_ref", "pages left the pool because something else still held them", None),
];

/// The drivers' names for counters.
pub struct Names<'a> {
    /// Each total, with the counters that give it. The first that is present counts.
    totals: BTreeMap<&'static str, Vec<&'a String>>,
    queue_prefixes: Vec<&'a String>,
    posted_and_completed: Vec<&'a [String; 2]>,
}

impl<'a> Names<'a> {
    pub fn new(own: Option<&'a Driver>) -> Self {
        let totals = COMMON.totals.iter().map(|(total, first)| {
            let rest = tables(own).filter_map(|one| one.totals.get(total)).flatten();
            (total.as_str(), first.iter().chain(rest).collect())
        });
        Self {
            totals: totals.collect(),
            queue_prefixes: tables(own).flat_map(|one| &one.queue_prefixes).collect(),
            posted_and_completed: tables(own).flat_map(|one| &one.posted_and_completed).collect(),
        }
    }

    fn totals(&self, values: &Counts) -> Totals {
        let value = |name: &String| values.get(name).copied();
        let totals = self
            .totals
            .iter()
            .map(|(total, names)| (*total, names.iter().copied().find_map(value)));
        let posted = (self.posted_and_completed.iter())
            .find_map(|[posted, done]| value(posted)?.checked_sub(value(done)?));
        let all = totals.chain([("buffers_posted", posted)]);
        all.filter_map(|(total, count)| Some((total, count?))).collect()
    }
}

/// Fills in a snapshot's totals and queues from its values.
pub fn add_totals(snapshot: &mut Snapshot, names: &Names) {
    let mut by_queue: BTreeMap<u32, Counts> = BTreeMap::new();
    for (name, value) in &snapshot.values {
        if let Some((queue, plain)) = split_queue(name, &names.queue_prefixes) {
            by_queue.entry(queue).or_default().insert(plain, *value);
        }
    }
    let queues = by_queue.iter().map(|(queue, values)| (*queue, names.totals(values)));
    snapshot.queues = queues.filter(|(_, totals)| !totals.is_empty()).collect();
    let mut summed = Totals::new();
    for (name, value) in snapshot.queues.values().flatten() {
        let sum = summed.entry(name).or_default();
        *sum = sum.saturating_add(*value);
    }
    // The device's own total replaces the sum of its queues, some of which may be left out.
    summed.extend(names.totals(&snapshot.values));
    let sum = |names: &[&str]| {
        names.iter().try_fold(0u64, |sum, name| sum.checked_add(*summed.get(name)?))
    };
    let taken = sum(&["alloc_fast", "alloc_slow", "alloc_slow_high_order", "alloc_refill"]);
    let kept = sum(&["recycle_cached", "recycle_ring"]);
    let lost = sum(&["recycle_ring_full", "recycle_released_ref"]);
    if let Some((taken, kept)) = taken.zip(kept) {
        // A provider's pages are taken uncounted, so more can come back than went out.
        let share = ratio(kept as f64, taken as f64).filter(|share| *share <= 1.0);
        snapshot.recycled_pct = share.map(|share| tidy(100.0 * share));
        let out = lost.and_then(|lost| taken.checked_sub(kept)?.checked_sub(lost));
        summed.extend(out.map(|pages| ("pages_in_flight", pages)));
    }
    snapshot.totals = summed;
}

/// The queue that a counter belongs to, and the counter's name as a total would have it.
fn split_queue(name: &str, prefixes: &[&String]) -> Option<(u32, String)> {
    let numbered = |prefix: &str| {
        let (queue, rest) = name.strip_prefix(prefix)?.split_once(['_', '.'])?;
        is_digits(queue).then_some((queue, rest))
    };
    if let Some((queue, rest)) = numbered("ch") {
        return Some((queue.parse().ok()?, format!("ch_{rest}")));
    }
    let suffixed = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
    let either_way = suffixed.map(|(rest, queue)| (queue, rest));
    let either_way = either_way.or_else(|| ["q", "queue_"].into_iter().find_map(numbered));
    let (queue, rest) = match either_way {
        Some((queue, rest)) if rest.starts_with("tpa_") => (queue, rest),
        Some((queue, rest)) => (queue, rest.strip_prefix("rx_")?),
        None => prefixes.iter().find_map(|prefix| numbered(prefix))?,
    };
    Some((queue.parse().ok()?, format!("rx_{}", rest.strip_prefix("rx_").unwrap_or(rest))))
}

/// Says where counters show something that a prediction cannot.
pub fn warn_outside_model(selection: &Selection, names: &Names, warnings: &mut Warnings) {
    let facts = selection.facts;
    // The last snapshot of each owner.
    let last: BTreeMap<_, _> = facts.counters.iter().map(|one| (&one.owner, one)).collect();
    let deltas: BTreeMap<_, _> = facts.deltas.iter().map(|one| (&one.owner, one)).collect();
    for (owner, snapshot) in last.into_iter().filter(|(owner, _)| selection.owns(owner)) {
        let (totals, verb) = match deltas.get(owner) {
            Some(delta) => (&delta.totals, "rose by"),
            None => (&snapshot.totals, "has reached"),
        };
        for (total, meaning, setting) in OUTSIDE_MODEL {
            let Some(count) = totals.get(total).filter(|count| **count > 0) else { continue };
            let printed =
                names.totals[total].iter().find(|name| snapshot.values.contains_key(**name));
            let printed = printed.filter(|_| owner.command != Command::PoolStatistics);
            let name = printed.map_or(*total, |name| name.as_str());
            let rest = setting.map_or(", which is outside the model".to_owned(), |setting| {
                format!("; a scenario shows that only with {setting}")
            });
            warnings
                .add(WarningCode::OutsideModel, format!("{name} {verb} {count}: {meaning}{rest}"));
        }
    }
}
