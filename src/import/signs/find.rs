//! Turns each owner's snapshots into readings, so that no loss in any of them is left out.

use std::collections::BTreeSet;

use super::sort::{Sorted, burden, family, sort};
use super::{Reading, Sign};
use crate::import::drivers::Driver;
use crate::import::facts::{Command, Counts, Delta, Filter, Owner, Snapshot, Totals};
use crate::import::interfaces::Selection;
use crate::import::number::ratio;
use crate::import::series::Series;

/// Two counters that are this near each other count the same packets.
const SAME: f64 = 0.05;
/// Frames of unknown protocols seldom make up this share of the packets, or this many.
const MANY: (f64, u64) = (1e-3, 10_000);
/// Of the losses elsewhere, the largest so many are kept.
const ELSEWHERE_MAX: usize = 256;

/// The driver that the names of the chosen interface's counters give away.
pub(in crate::import) fn driver(selection: &Selection) -> Option<&'static Driver> {
    let own = selection.facts.counters.iter().filter(|one| selection.owns(&one.owner));
    Driver::of_counters(&own.flat_map(|one| one.values.keys()).map(|name| family(name)).collect())
}

/// Every sign that the chosen interface and the host give, at zero too, and then the losses elsewhere.
pub(in crate::import) fn find(
    selection: &Selection,
    series: &Series,
    driver: Option<&Driver>,
) -> [Vec<Reading>; 2] {
    let (mut own, mut elsewhere) = (Vec::new(), Vec::new());
    let deltas = std::collections::BTreeMap::from_iter(
        selection.facts.deltas.iter().map(|it| (&it.owner, it)),
    );
    let mut set_aside = |readings: Vec<Reading>, place: &str| {
        let losses =
            without_repeats(readings).into_iter().filter(|it| it.sign.is_loss() && it.count > 0);
        elsewhere.extend(losses.map(|one| Reading { elsewhere: Some(place.to_owned()), ..one }));
    };
    for (owner, snapshots) in series.iter().filter(|(owner, _)| owner.pool.is_none()) {
        let is_own = selection.owns(owner);
        let reader = Reader { driver: driver.filter(|_| is_own), owner };
        let readings = match deltas.get(owner) {
            Some(delta) => reader.over_time(delta, snapshots),
            None => {
                let burdens = Vec::from_iter(snapshots.iter().map(burden));
                let worst = (0..burdens.len()).max_by(|a, b| burdens[*a].total_cmp(&burdens[*b]));
                for (at, other) in snapshots.iter().enumerate().filter(|(at, _)| Some(*at) != worst)
                {
                    set_aside(reader.levels(other), &format!("listing {}", at + 1));
                }
                worst.map_or(Vec::new(), |at| reader.levels(&snapshots[at]))
            }
        };
        match is_own {
            true => own.extend(readings),
            false => {
                let names = owner.host.iter().chain(&owner.interface).map(String::as_str);
                set_aside(readings, &Vec::from_iter(names).join(" "));
            }
        }
    }
    elsewhere.sort_by_key(|one| std::cmp::Reverse(one.count));
    elsewhere.truncate(ELSEWHERE_MAX);
    // A FIFO that overflows while packets wait for buffers is backed up from the ring, as ethtool may show.
    if own.iter().any(|one| one.sign == Sign::RingEmpty && one.count > 0) {
        let is_missed =
            |one: &&mut Reading| one.command == Command::IpLink && one.counter == "rx_missed";
        own.iter_mut().filter(is_missed).for_each(|one| one.sign = Sign::Ring);
    }
    // A link's `dropped` includes the backlog's drops, and goes with them if they are most of it.
    let size =
        |one: &Reading| (one.per_second.is_some(), one.per_second.unwrap_or(one.count as f64));
    let backlog = Vec::from_iter(own.iter().filter(|one| one.sign == Sign::Backlog).map(size));
    for one in own.iter_mut().filter(|one| one.sign == Sign::Nic && one.counter == "rx_dropped") {
        let (is_rate, lost) = size(one);
        let is_link = matches!(one.command, Command::IpLink | Command::NetDev);
        if is_link && backlog.iter().any(|all| all.0 == is_rate && lost <= 2.0 * all.1) {
            one.sign = Sign::Backlog;
        }
    }
    [without_repeats(own), elsewhere]
}

struct Reader<'a> {
    driver: Option<&'a Driver>,
    owner: &'a Owner,
}

impl Reader<'_> {
    /// Each reading with its family.
    fn read(&self, from: &Snapshot, values: &Counts, totals: &Totals) -> Vec<(String, Reading)> {
        let command = self.owner.command;
        let found = sort(command, values, self.driver);
        let received = found.iter().filter(|one| one.sign.is_loss() && one.sign != Sign::Sending);
        let distinct = BTreeSet::from_iter(received.map(|one| one.count));
        let lost = distinct.into_iter().fold(0, u64::saturating_add);
        let waited = found.iter().find(|one| one.sign == Sign::RingEmpty).map(|one| one.count > 0);
        let reading = |one: Sorted| {
            let with = |name: &str, more: u64| Some(values.get(name)?.saturating_add(more));
            let packets = match (command, one.sign) {
                (_, Sign::Sending) => None,
                (Command::Nstat, Sign::Udp) => with("UdpInDatagrams", one.count),
                (Command::Nstat, Sign::Listen) => with("TcpPassiveOpens", one.count),
                (Command::Nstat, Sign::Unplaced) => with("IpInReceives", 0),
                (Command::Nstat, _) => with("TcpInSegs", 0),
                (Command::Softnet, _) => {
                    let processed = values.iter().filter(|(name, _)| name.starts_with("processed"));
                    let all = processed.map(|(_, count)| *count).reduce(u64::saturating_add);
                    all.map(|all| all.saturating_add(lost))
                }
                _ => (totals.get("rx_packets").map(|all| all.saturating_add(lost)))
                    .max(totals.get("port_packets").copied()),
            };
            let is_many = one.count >= MANY.1.min(packets.unwrap_or(u64::MAX) / 2).max(1)
                && packets.is_some_and(|all| one.count as f64 >= MANY.0 * all as f64)
                && (one.count >= MANY.1 || self.owner.is_rate);
            let sign = match waited {
                _ if one.when_many && !is_many => Sign::Unplaced,
                Some(true) if one.backs_up => Sign::Ring,
                // The counter that would tell the two apart has been left out.
                None if one.backs_up && from.filter == Filter::Rows => Sign::Nic,
                _ => one.sign,
            };
            let is_summary = matches!(
                command,
                Command::IpLink | Command::NetDev | Command::Sockets | Command::Dropwatch
            );
            let reading = Reading {
                sign,
                counter: one.counter,
                also: Vec::new(),
                command,
                tool: from.tool,
                elsewhere: None,
                file: from.file.clone(),
                count: one.count,
                is_rise: false,
                total: None,
                is_rate: self.owner.is_rate,
                vagueness: one.vagueness
                    + 4 * u8::from(is_summary)
                    + 4 * u8::from(command == Command::NetDev),
                per_second: None,
                packets,
            };
            (one.family, reading)
        };
        found.into_iter().map(reading).collect()
    }

    fn levels(&self, snapshot: &Snapshot) -> Vec<Reading> {
        self.read(snapshot, &snapshot.values, &snapshot.totals)
            .into_iter()
            .map(|one| one.1)
            .collect()
    }

    /// What rose, and the level of each counter of which nothing more is known.
    fn over_time(&self, delta: &Delta, snapshots: &[Snapshot]) -> Vec<Reading> {
        let Some(last) = snapshots.last() else { return Vec::new() };
        // Of increments only the first counts from boot, and of rates none does.
        let mut highest = Snapshot { values: Counts::new(), ..last.clone() };
        let is_level = |at: usize, one: &Snapshot| {
            !delta.is_of_increments || at == 0 && snapshots.len() > 1 && one.when.slept.is_none()
        };
        for (_, one) in snapshots.iter().enumerate().filter(|(at, one)| is_level(*at, one)) {
            for (name, value) in &one.values {
                let known = highest.values.entry(name.clone()).or_default();
                *known = (*known).max(*value);
            }
        }
        let mut levels = self.read(last, &highest.values, &highest.totals);
        let mut readings = Vec::new();
        for (family, rise) in self.read(last, &delta.values, &delta.totals) {
            let level = levels.iter().position(|one| one.0 == family).map(|at| levels.remove(at).1);
            readings.push(match level {
                // With no time between them, they may be one listing that was pasted twice.
                Some(level)
                    if rise.count == 0
                        && level.count > 0
                        && delta.seconds.is_none()
                        && !last.is_from_diff =>
                {
                    level
                }
                level => Reading {
                    is_rise: true,
                    total: level.map(|level| level.count).filter(|total| *total > rise.count),
                    per_second: delta.seconds.and_then(|seconds| ratio(rise.count as f64, seconds)),
                    ..rise
                },
            });
        }
        readings.extend(levels.into_iter().map(|one| one.1).filter(|one| one.count > 0));
        readings
    }
}

/// A counter that only counts again what another tells better becomes a further name of that one.
fn without_repeats(mut readings: Vec<Reading>) -> Vec<Reading> {
    let mut order = Vec::from_iter(0..readings.len());
    order.sort_by_key(|at| (!readings[*at].is_rise, readings[*at].vagueness));
    let mut kept: Vec<usize> = Vec::new();
    for at in order {
        match kept.iter().find(|other| repeats(&readings[at], &readings[**other])) {
            Some(&other) => {
                let Reading { counter, count, .. } = readings[at].clone();
                let known = &mut readings[other];
                let is_new =
                    count > 0 && counter != known.counter && !known.also.contains(&counter);
                known.also.extend(is_new.then_some(counter));
            }
            None => kept.push(at),
        }
    }
    kept.sort_unstable();
    kept.into_iter().map(|at| readings[at].clone()).collect()
}

fn repeats(one: &Reading, other: &Reading) -> bool {
    let is_near = |count: u64| one.count.abs_diff(count) as f64 <= SAME * one.count as f64;
    let is_same_time = one.is_rise == other.is_rise;
    let are_received = [one, other].iter().all(|it| it.sign.is_loss() && it.sign != Sign::Sending);
    let is_vaguer = one.vagueness > other.vagueness
        || one.vagueness == other.vagueness && one.vagueness % 2 == 1;
    let count = if is_same_time { Some(other.count) } else { other.total };
    let is_part = one.sign == other.sign
        && one.command != other.command
        && other.count > 0
        && count.is_some_and(|count| one.count <= count);
    is_vaguer && (is_part || are_received && one.count > 0 && count.is_some_and(is_near))
}
