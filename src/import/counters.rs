//! Each driver's names for its counters, and the totals that they give.

use std::collections::BTreeMap;

use super::facts::{Command, Counts, Snapshot, Totals};
use super::interfaces::Selection;
use super::number::{is_digits, ratio, tidy};
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// Each total, with the counters that give it. The first that is present counts.
const TOTALS: &[(&str, &[&str])] = &[
    (
        "rx_packets",
        &[
            "rx_packets",
            "rx_unicast",
            "rx_pkts",
            "rx_pkt_n",
            "rx_ucast_packets",
            "rx-unicast_pkts",
            "rx_cnt",
            "rx_xdp_packets",
        ],
    ),
    ("rx_bytes", &["rx_bytes", "rx_ucast_bytes", "rx_xdp_bytes"]),
    ("rx_dropped", &["rx_dropped", "rx_dropped_pkt", "rx_drops"]),
    ("rx_missed", &["rx_missed", "rx_missed_errors"]),
    ("no_buffer", &["rx_out_of_buffer", "rx_no_buffer_count", "rx_discards"]),
    (
        "port_packets",
        &[
            "rx_packets_phy",
            "rx_total_frames",
            "rx_unicast.nic",
            "port.rx_unicast",
            "FramesReceivedOK",
        ],
    ),
    ("port_discards", &["rx_discards_phy", "rx_dropped.nic", "port.rx_dropped"]),
    (
        "crc_errors",
        &["rx_crc_errors_phy", "rx_crc_errors", "rx_crc_errors.nic", "rx_fcs_err_frames"],
    ),
    (
        "pause_frames_sent",
        &[
            "tx_pause_ctrl_phy",
            "tx_pause_frames",
            "link_xoff_tx.nic",
            "port.link_xoff_tx",
            "tx_flow_control_xoff",
        ],
    ),
    ("xdp_drops", &["rx_xdp_drop", "rx_xdp_drops"]),
    ("xdp_redirects", &["rx_xdp_redirect", "rx_xdp_redirects"]),
    ("hw_gro_packets", &["rx_gro_packets", "rx_tpa_packets", "rx_tpa_pkt"]),
    ("hw_gro_bytes", &["rx_gro_bytes", "rx_tpa_bytes"]),
    ("hw_gro_aggregates", &["rx_gro_skbs", "rx_tpa_events"]),
    ("polls", &["ch_poll"]),
    ("interrupts", &["ch_events", "rx_irq_n"]),
    ("alloc_fast", &["rx_pp_alloc_fast", "alloc-fast"]),
    ("alloc_slow", &["rx_pp_alloc_slow", "alloc-slow"]),
    (
        "alloc_slow_high_order",
        &[
            "rx_pp_alloc_slow_high_order",
            "rx_pp_alloc_slow_ho",
            "rx_pp_alloc_slow_h",
            "alloc-slow-high-order",
        ],
    ),
    ("alloc_empty", &["rx_pp_alloc_empty", "alloc-empty"]),
    ("alloc_refill", &["rx_pp_alloc_refill", "alloc-refill"]),
    ("alloc_waive", &["rx_pp_alloc_waive", "alloc-waive"]),
    ("recycle_cached", &["rx_pp_recycle_cached", "recycle-cached"]),
    ("recycle_cache_full", &["rx_pp_recycle_cache_full", "recycle-cache-full"]),
    ("recycle_ring", &["rx_pp_recycle_ring", "recycle-ring"]),
    ("recycle_ring_full", &["rx_pp_recycle_ring_full", "recycle-ring-full"]),
    ("recycle_released_ref", &["rx_pp_recycle_released_ref", "recycle-released-refcnt"]),
];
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

/// Fills in a snapshot's totals and queues from its values.
pub fn add_totals(snapshot: &mut Snapshot) {
    let mut by_queue: BTreeMap<u32, Counts> = BTreeMap::new();
    for (name, value) in &snapshot.values {
        if let Some((queue, plain)) = split_queue(name) {
            by_queue.entry(queue).or_default().insert(plain, *value);
        }
    }
    let queues = by_queue.iter().map(|(queue, values)| (*queue, totals(values)));
    snapshot.queues = queues.filter(|(_, totals)| !totals.is_empty()).collect();
    let mut summed = Totals::new();
    for (name, value) in snapshot.queues.values().flatten() {
        let sum = summed.entry(name).or_default();
        *sum = sum.saturating_add(*value);
    }
    // The device's own total replaces the sum of its queues, some of which may be left out.
    summed.extend(totals(&snapshot.values));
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

fn totals(values: &Counts) -> Totals {
    let first = |names: &[&str]| names.iter().find_map(|name| values.get(*name).copied());
    let mut totals: Totals =
        TOTALS.iter().filter_map(|(total, names)| Some((*total, first(names)?))).collect();
    let posted = first(&["rx_posted_desc"]).zip(first(&["rx_completed_desc"]));
    totals.extend(
        posted.and_then(|(posted, done)| Some(("buffers_posted", posted.checked_sub(done)?))),
    );
    totals
}

/// The queue that a counter belongs to, and the counter's name as a total would have it.
fn split_queue(name: &str) -> Option<(u32, String)> {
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
        None => ["rx", "rx_queue_", "rx-", "rx_q-", "rxq"].into_iter().find_map(numbered)?,
    };
    Some((queue.parse().ok()?, format!("rx_{}", rest.strip_prefix("rx_").unwrap_or(rest))))
}

/// Says where counters show something that a prediction cannot.
pub fn warn_outside_model(selection: &Selection, warnings: &mut Warnings) {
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
            let names = TOTALS.iter().find(|(name, _)| name == total).map_or(&[][..], |(_, n)| n);
            let printed = names.iter().find(|name| snapshot.values.contains_key(**name));
            let name =
                printed.filter(|_| owner.command != Command::PoolStatistics).unwrap_or(total);
            let rest = setting.map_or(", which is outside the model".to_owned(), |setting| {
                format!("; a scenario shows that only with {setting}")
            });
            warnings
                .add(WarningCode::OutsideModel, format!("{name} {verb} {count}: {meaning}{rest}"));
        }
    }
}
