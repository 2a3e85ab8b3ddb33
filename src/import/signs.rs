//! Counters of loss, and of what leads to it, under meanings that are the same for every driver.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::drivers::{BUILT_IN, COMMON, Driver, Row, tables};
use super::facts::{Command, Counts, Owner, Snapshot};
use super::interfaces::Selection;
use super::number::ratio;
use super::warnings::Warnings;
use crate::warning::WarningCode;

/// Counters of two commands that are this near each other count the same packets.
const SAME: f64 = 0.05;

/// The places where packets are lost, along the path, and then signs that count no lost packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Wire,
    Allowance,
    Port,
    /// The port or the ring.
    Nic,
    Ring,
    NoBuffer,
    Oversize,
    Filter,
    Unplaced,
    Backlog,
    Socket,
    Listen,
    Udp,
    AllocFailed,
    RingEmpty,
    PauseSent,
    PcieStalled,
    TimeSqueeze,
    Pruned,
    TcpMemory,
    ZeroWindow,
    OutOfOrder,
    Retransmit,
}

impl Sign {
    pub fn is_loss(self) -> bool {
        self < Self::AllocFailed
    }

    /// A word for the place of a loss, and what happened there.
    pub fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Wire => ("wire", "frames were damaged on the link"),
            Self::Allowance => {
                ("allowance", "a cloud's limit on this machine delayed or dropped packets")
            }
            Self::Port => {
                ("port", "the NIC's own buffer overflowed, as when PCIe or the NIC cannot keep up")
            }
            Self::Nic => {
                ("port or ring", "the NIC had no room for packets, in its port or in a ring")
            }
            Self::Ring => ("ring", "the NIC found no free entry in a ring"),
            Self::NoBuffer => ("no buffer", "the driver dropped packets for want of a buffer"),
            Self::Oversize => ("oversize", "frames were longer than the MTU"),
            Self::Filter => {
                ("filter", "an XDP program or a steering rule dropped packets before TCP saw them")
            }
            Self::Backlog => ("backlog", "a CPU's backlog queue was full"),
            Self::Socket => {
                ("socket", "a TCP socket had no room or, by ss's count, got a duplicate")
            }
            Self::Listen => ("listen queue", "a listening socket turned connections away"),
            Self::Udp => ("UDP socket", "a UDP socket had no room"),
            _ => ("unknown", "the driver or the stack dropped packets, and does not say why"),
        }
    }
}

/// One counter, or one family of them with a member for each queue, CPU or socket.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reading {
    pub sign: Sign,
    /// Its name, with `*` for the numbers of several members.
    pub counter: String,
    pub command: Command,
    #[serde(skip)]
    pub file: String,
    pub count: u64,
    /// If not, it counts since boot.
    pub is_rise: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_second: Option<f64>,
    /// The packets that arrived meanwhile, the lost ones included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<u64>,
}

impl Reading {
    /// As in `rx_out_of_buffer rose by 500 (50 a second)`.
    pub fn quote(&self) -> String {
        let Self { counter, count, .. } = self;
        match (self.is_rise, self.per_second) {
            (true, _) if *count == 0 => format!("{counter} did not rise"),
            (true, Some(rate)) if rate < 10.0 => {
                format!("{counter} rose by {count} ({rate:.2} a second)")
            }
            (true, Some(rate)) => format!("{counter} rose by {count} ({rate:.0} a second)"),
            (true, None) => format!("{counter} rose by {count}"),
            (false, _) => format!("{counter} has reached {count}"),
        }
    }
}

/// The name with `#` for each number, and for what stands in brackets.
fn family(name: &str) -> String {
    let (name, index) = name.split_once('[').map_or((name, ""), |(name, _)| (name, "[#]"));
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

/// The driver that the names of the chosen interface's counters give away.
pub(super) fn driver(selection: &Selection) -> Option<&'static Driver> {
    let own = selection.facts.counters.iter().filter(|one| selection.owns(&one.owner));
    Driver::of_counters(&own.flat_map(|one| one.values.keys()).map(|name| family(name)).collect())
}

/// Every sign that the chosen interface and the host give, at zero too.
pub(super) fn find(selection: &Selection, driver: Option<&Driver>) -> Vec<Reading> {
    let facts = selection.facts;
    let own = facts.counters.iter().filter(|one| selection.owns(&one.owner));
    // Of a table's columns, the last.
    let last: BTreeMap<Command, &Snapshot> = own.map(|one| (one.owner.command, one)).collect();
    let delta = |owner: &Owner| facts.deltas.iter().find(|delta| delta.owner == *owner);
    let (mut readings, mut backed_up) = (Vec::new(), Vec::new());
    for (command, snapshot) in last {
        let delta = delta(&snapshot.owner);
        let (values, totals) =
            delta.map_or((&snapshot.values, &snapshot.totals), |one| (&one.values, &one.totals));
        let segments = || values.get("TcpInSegs").copied();
        let found = sort(command, values, driver);
        let losses = found.iter().filter(|(row, ..)| row.sign.is_loss());
        let lost = losses.fold(0u64, |sum, (.., count)| sum.saturating_add(*count));
        let received = totals.get("rx_packets").map(|packets| packets.saturating_add(lost));
        let packets = received.max(totals.get("port_packets").copied()).or_else(segments);
        for (row, counter, count) in found {
            backed_up.extend(row.backs_up.then_some(readings.len()));
            readings.push(Reading {
                sign: row.sign,
                counter,
                command,
                file: snapshot.file.clone(),
                count,
                is_rise: delta.is_some(),
                per_second: delta.and_then(|delta| ratio(count as f64, delta.seconds?)),
                packets,
            });
        }
    }
    // A FIFO that overflows while packets wait for buffers is backed up from the ring.
    if readings.iter().any(|one| one.sign == Sign::RingEmpty && one.count > 0) {
        backed_up.into_iter().for_each(|at| readings[at].sign = Sign::Ring);
    }
    let all = readings.clone();
    readings.retain(|one| !all.iter().any(|other| repeats(one, other)));
    readings
}

/// Whether `one` only sums up again what `other` tells better.
fn repeats(one: &Reading, other: &Reading) -> bool {
    let is_summary = |reading: &Reading| match reading.command {
        Command::IpLink | Command::Sockets => 2,
        _ => u8::from(reading.sign == Sign::Unplaced),
    };
    let is_near = (one.count.abs_diff(other.count) as f64) <= SAME * one.count as f64;
    let is_same = one.sign == other.sign && other.count > 0
        || is_near && one.sign.is_loss() && other.sign.is_loss() && one.count > 0;
    is_summary(one) > is_summary(other) && is_same && (other.is_rise || !one.is_rise)
}

/// The rows that these values have, each with its counter's name and sum. A counter has one row.
fn sort<'a>(
    command: Command,
    values: &Counts,
    driver: Option<&'a Driver>,
) -> Vec<(&'a Row, String, u64)> {
    let mut families: BTreeMap<String, Vec<(&String, u64)>> = BTreeMap::new();
    for (name, value) in values {
        families.entry(family(name)).or_default().push((name, *value));
    }
    // A driver's row holds for others too, except for a name that means different things to them.
    let shared: BTreeSet<_> = counters_of([&COMMON.import]).chain(&COMMON.ambiguous).collect();
    let is_telling = |name: &String| families.contains_key(name) && !shared.contains(name);
    let others = BUILT_IN.iter().flat_map(|other| other.rows(command));
    let others = others.filter(|row| row.counters.iter().any(is_telling));
    let own = driver.into_iter().flat_map(|own| own.rows(command));
    let mut found = Vec::new();
    for row in Vec::from_iter(own.chain(others).chain(COMMON.import.rows(command))) {
        let present: Vec<_> =
            row.counters.iter().filter_map(|name| families.remove_entry(name)).collect();
        let Some((family, members)) = present.first() else { continue };
        let moved: Vec<_> = members.iter().filter(|(_, value)| *value > 0).collect();
        let name = match (&moved[..], &members[..]) {
            ([(name, _)], _) | (_, [(name, _)]) => (*name).clone(),
            _ => family.replace('#', "*"),
        };
        found.push((row, name, members.iter().fold(0u64, |sum, one| sum.saturating_add(one.1))));
    }
    found
}

/// The sum of these signs' rates, if any was counted.
pub fn rate(readings: &[Reading], signs: &[Sign]) -> Option<f64> {
    let wanted = readings.iter().filter(|one| signs.contains(&one.sign));
    wanted.filter_map(|one| one.per_second).reduce(|sum, rate| sum + rate)
}

/// Names every loss, and what a scenario needs to show it.
pub(super) fn warn(readings: &[Reading], warnings: &mut Warnings) {
    for reading in readings.iter().filter(|one| one.count > 0 && one.sign.is_loss()) {
        let needs = |setting| {
            (WarningCode::OutsideModel, format!("; a scenario shows that only with {setting}"))
        };
        let (code, rest) = match reading.sign {
            Sign::Wire => needs("link.loss_pct"),
            Sign::Port => needs("link.pause_frames=false"),
            Sign::Nic | Sign::Ring | Sign::NoBuffer | Sign::Socket | Sign::Unplaced => {
                (WarningCode::PacketsLost, "; `rxsim diagnose` looks for the cause".to_owned())
            }
            _ => (WarningCode::OutsideModel, ", which is outside the model".to_owned()),
        };
        warnings.add(code, format!("{}: {}{rest}", reading.quote(), reading.sign.place().1));
    }
}
