//! The groups of costs that a measurement can tell apart, and where each starts.

use std::collections::HashMap;

use crate::error::Result;
use crate::scenario::costs::COSTS;
use crate::scenario::uncertain::Family;
use crate::scenario::{Key, Scenario, cost_keys};
use crate::study::stats::three_digits;

/// Its remote costs were found between cores whose round trip was measured, as no other host's were.
const REFERENCE: &str = "bench/live";

/// What a cost rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Measured,
    /// It follows from something else that was measured.
    Derived,
    /// It was measured, and only a veth pair pays it.
    Veth,
    /// Nothing here tells of it.
    Unmeasured,
    Driver,
}

impl Basis {
    pub fn name(self) -> &'static str {
        ["measured", "derived", "veth", "unmeasured", "driver"][self as usize]
    }
}

/// Costs that keep their proportions.
pub struct Group {
    pub keys: Vec<&'static Key>,
    pub basis: Basis,
    pub meaning: &'static str,
    /// How far its own factor may plausibly lie from 1, as the deviation of a logarithm.
    pub spread: f64,
    /// Whether it also has the factor that all of the kernel's straight code shares.
    pub is_code: bool,
}

const CODE: bool = true;
const OWN: bool = false;

const TABLE: [(Basis, f64, bool, &str, &str); 14] = [
    (Basis::Measured, 1.0, OWN, "a read call", "recvmsg"),
    (Basis::Measured, 1.0, OWN, "an event of epoll", "ep_poll_callback"),
    (Basis::Measured, 1.0, OWN, "a call that waits", "epoll_wait"),
    (Basis::Measured, 1.0, OWN, "a copy from the cache", "copy_to_iter copy_from_iter"),
    (Basis::Measured, 1.0, OWN, "a copy from memory", "copy_to_iter_miss"),
    (Basis::Measured, 1.0, OWN, "waking a task and switching to it", "try_to_wake_up schedule"),
    (Basis::Measured, 2.0, OWN, "waking a task on another core", "send_call_function_single_ipi"),
    (Basis::Measured, 1.0, OWN, "leaving idle for an interrupt", "intel_idle common_interrupt"),
    (
        Basis::Measured,
        0.2,
        CODE,
        "an skb's way through IP and TCP",
        "tcp_v4_rcv inet_lookup_established tcp_rcv_established skb_try_coalesce tcp_recvmsg_locked \
         tcp_rcv_space_adjust sock_rfree skb_release_data rest_skb rest_tcp",
    ),
    (
        Basis::Measured,
        0.4,
        CODE,
        "sending a response",
        "tcp_sendmsg tcp_write_xmit napi_consume_skb tcp_clean_rtx_queue",
    ),
    (
        Basis::Derived,
        0.0,
        OWN,
        "a system call, and the built-in work in it",
        "sock_devmem_dontneed io_uring_enter",
    ),
    (
        Basis::Unmeasured,
        0.0,
        OWN,
        "it needs a NIC, another NUMA node or another host",
        "completion_miss copy_to_iter_far iommu_map iommu_unmap iotlb_sync",
    ),
    // These two take whatever is left.
    (Basis::Derived, 0.0, CODE, "the built-in cost, scaled as this kernel's IP and TCP are", ""),
    (
        Basis::Derived,
        0.3,
        OWN,
        "the live bench's cost for a cache line, scaled by the round trip",
        "",
    ),
];
/// The place of the system calls in that table.
const CALLS: usize = 10;
/// What the built-in cost of a system call is taken to hold for entry and exit, as a share.
const ENTRY_SHARE: f64 = 0.3;
const VETH_SPREAD: f64 = 0.7;

pub type Values = HashMap<&'static str, f64>;

/// Every part of every cost is in one group.
pub fn groups() -> Vec<Group> {
    let group = |&(basis, spread, is_code, meaning, _): &(Basis, f64, bool, &'static str, &str)| {
        Group { keys: Vec::new(), basis, meaning, spread, is_code }
    };
    let mut groups = Vec::from_iter(TABLE.iter().map(group));
    for (cost, keys) in cost_keys() {
        for (key, is_remote) in keys.iter().zip([false, true]) {
            let name = key.field().trim_end_matches(".cycles");
            let alone = |basis, spread, meaning| Group {
                keys: vec![key],
                ..group(&(basis, spread, OWN, meaning, ""))
            };
            if cost.is_drivers() {
                groups.push(alone(Basis::Driver, 0.0, "the driver's own"));
            } else if cost.ops.iter().all(|op| op.is_veths()) {
                groups.push(alone(Basis::Veth, VETH_SPREAD, "the pair's own"));
            } else {
                let place = |name| {
                    TABLE.iter().position(|row| row.4.split_whitespace().any(|own| own == name))
                };
                let unmeasured = place(cost.name).filter(|&at| TABLE[at].0 == Basis::Unmeasured);
                let unmeasured =
                    unmeasured.or(Family::Sender.has(cost, is_remote).then_some(CALLS + 1));
                let rest = TABLE.len() - if is_remote { 1 } else { 2 };
                groups[unmeasured.or(place(name)).unwrap_or(rest)].keys.push(key);
            }
        }
    }
    groups
}

/// The cycles from which each cost starts on `host`, where a system call takes `call` seconds.
pub fn starts(groups: &[Group], host: &Scenario, call: f64) -> Result<Values> {
    let (reference, own) = (Scenario::load(REFERENCE)?, &host.settings().host);
    let theirs = reference.settings();
    let as_here =
        reference.with_words(&format!("host.core_round_trip={}", own.costs_round_trip))?;
    // A cache line takes its time whatever the clock is.
    let remote_scale = as_here.settings().remote_scale() * own.clock.0 / theirs.host.clock.0;
    let remote_keys = Vec::from_iter(cost_keys().map(|(_, [_, remote])| remote));
    let mut values = Values::with_capacity(2 * COSTS.len());
    for (at, group) in groups.iter().enumerate() {
        for &key in &group.keys {
            let built_in = host.value(key).number().unwrap_or(0.0);
            let start = match group.basis {
                Basis::Measured | Basis::Derived if remote_keys.contains(&key) => {
                    remote_scale * reference.value(key).number().unwrap_or(0.0)
                }
                // The built-in host has none to start from.
                Basis::Measured if built_in == 0.0 && group.keys.len() == 1 => call * own.clock.0,
                _ if at == CALLS => call * own.clock.0 + (1.0 - ENTRY_SHARE) * built_in,
                _ => built_in,
            };
            values.insert(key.name, three_digits(start));
        }
    }
    Ok(values)
}
