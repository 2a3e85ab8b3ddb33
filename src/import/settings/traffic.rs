//! The flows and their path, from a benchmark's report or else from the sockets.

use super::Draft;
use crate::import::facts::{Run, Socket};
use crate::scenario::choices::Ip;
use crate::scenario::{Key, keys};
use crate::warning::WarningCode;

/// A full receiver's own queues can add this many microseconds to every sample of the round trip.
const QUEUEING_MAX_US: f64 = 2000.0;
/// MTUs whose MSS without timestamps is not to be taken for that of another MTU with them.
const USUAL_MTUS: [u64; 3] = [1500, 9000, 9001];

type Found<T> = Option<(T, String)>;

impl Draft<'_, '_> {
    pub(super) fn traffic(&mut self) {
        let facts = self.selection.facts;
        let sockets =
            facts.last_sockets(Socket::receives).or_else(|| facts.last_sockets(Socket::sends));
        let flows = self.agreed(keys::traffic::flows, "streams", |run| run.streams);
        let of_sockets = |what: &str, value: &dyn Fn(&[&Socket]) -> Option<f64>| {
            let (file, sockets) = sockets.as_ref()?;
            Some((value(sockets)?, format!("ss: {what}, in {file}")))
        };
        if let Some((flows, origin)) = flows {
            self.set(keys::traffic::flows, flows, origin);
        } else if let Some((flows, origin)) =
            of_sockets("sockets with over 1 MiB", &|all| Some(all.len() as f64))
        {
            self.estimate(keys::traffic::flows, flows, origin);
        }
        if let Some((size, origin)) =
            self.agreed(keys::app::read_size, "block size", |run| run.read_size)
        {
            self.set(keys::app::read_size, format_args!("{size}B"), origin);
        }
        let is_six = |socket: &&Socket| socket.peer.starts_with('[') && !socket.peer.contains('.');
        let six = of_sockets("addresses", &|all| all.iter().all(is_six).then_some(6.0));
        let ip = self.agreed(keys::link::ip, "addresses", |run| run.ip);
        if let Some((ip, origin)) = ip.or(six.map(|(_, origin)| ("ipv6", origin))) {
            self.set(keys::link::ip, ip, origin);
        }
        let segment = |one: &Socket| one.get(if one.receives() { "rcvmss" } else { "mss" });
        let mss = of_sockets("MSS", &|all| median(all, segment))
            .map(|(mss, origin)| (mss as u64, origin));
        let mss = self.agreed(keys::link::mtu, "MSS", |run| run.mss).or(mss);
        self.segment_size(mss);
        self.round_trip(of_sockets("minrtt", &|all| {
            median(all, |one| Some(1e3 * one.get("minrtt")?))
        }));
        self.pacing();
        if let Some((size, origin)) =
            self.agreed(keys::kernel::rcvbuf, "window", |run| run.socket_buffer)
        {
            self.set(keys::kernel::rcvbuf, format_args!("{size}B"), origin.clone());
            self.set(keys::sender::send_buffer, format_args!("{size}B"), origin);
        }
        self.congestion();
    }

    /// A value on which all the runs that give it agree. Runs are peers, so none overrides another.
    fn agreed<T: PartialEq + std::fmt::Display>(
        &mut self,
        key: &Key,
        what: &str,
        value: impl Fn(&Run) -> Option<T>,
    ) -> Found<T> {
        let mut given = self.selection.facts.runs.iter().filter_map(|run| Some((value(run)?, run)));
        let (first, run) = given.next()?;
        if let Some((other, _)) = given.find(|(other, _)| *other != first) {
            let text = format!(
                "conflict: the runs give {key} as {first} and as {other} ({what}); it is left out"
            );
            self.warnings.add(WarningCode::InputConflict, text);
            return None;
        }
        Some((first, format!("{}: {what}, in {}", run.tool, run.file)))
    }

    /// Segments are as large as the smallest MTU on the path allows, whatever the interface's is.
    fn segment_size(&mut self, mss: Found<u64>) {
        let Some((mss, origin)) = mss else { return };
        let link = &self.scenario.settings().link;
        let (own, bare) = (link.mtu, mss.saturating_add(if link.ip == Ip::V4 { 40 } else { 60 }));
        let mtu = if USUAL_MTUS.contains(&bare) { bare } else { bare.saturating_add(12) };
        if !self.is_set(keys::link::mtu) {
            self.estimate(keys::link::mtu, mtu, origin);
        } else if mtu < own {
            let text = format!(
                "the interface's MTU is {own}, but an MSS of {mss} makes it {mtu} on the path; using that"
            );
            self.warnings.add(WarningCode::InputConflict, text);
            self.set(keys::link::mtu, mtu, origin);
        } else if mtu > own.saturating_add(12) {
            let text = format!(
                "an MSS of {mss} is not used, since it does not fit the interface's MTU of {own}"
            );
            self.warnings.add(WarningCode::InputUnused, text);
        }
    }

    /// The kernel's `minrtt` is nearest to an idle path's. A benchmark samples only a loaded one.
    fn round_trip(&mut self, of_sockets: Found<f64>) {
        let runs = &self.selection.facts.runs;
        let samples = runs.iter().filter_map(|run| Some((run.min_rtt_us.or(run.rtt_us)?, run)));
        let least = samples.min_by(|a, b| a.0.total_cmp(&b.0));
        match (of_sockets, least) {
            (Some((rtt, origin)), _) => {
                self.estimate(keys::link::rtt, format_args!("{rtt:.0}us"), origin)
            }
            (None, Some((rtt, run))) if run.is_receiver_full() && rtt < QUEUEING_MAX_US => {
                self.warnings.add(WarningCode::InputUnused, format!(
                    "{}'s RTT of {rtt:.0} us is not used, since the receiver was full and added its queues; set link.rtt from ping",
                    run.tool
                ));
            }
            (None, Some((rtt, run))) => {
                let origin = format!("{}: the least RTT under load, in {}", run.tool, run.file);
                self.estimate(keys::link::rtt, format_args!("{rtt:.0}us"), origin);
            }
            (None, None) => {}
        }
    }

    fn pacing(&mut self) {
        let total = |run: &Run| {
            Some(
                run.paced_bits_per_second
                    .map_or(0.0, |rate| rate * run.streams.unwrap_or(1) as f64),
            )
        };
        let offered = self.agreed(keys::traffic::offered, "pacing", total);
        if let Some((rate, origin)) = offered.filter(|(rate, _)| *rate > 0.0) {
            self.set(keys::traffic::offered, format_args!("{}Mbps", rate / 1e6), origin.clone());
            if self.is_set(keys::traffic::offered) {
                self.set(keys::traffic::pattern, "paced", origin);
            }
        }
    }

    fn congestion(&mut self) {
        let senders = self.selection.facts.last_sockets(Socket::sends);
        let of_sockets = senders.and_then(|(file, all)| {
            Some((all[0].congestion.clone()?, format!("ss: congestion control, in {file}")))
        });
        match self
            .agreed(keys::sender::congestion, "congestion control", |run| run.congestion.clone())
            .or(of_sockets)
        {
            Some((name, origin)) if keys::sender::congestion.words.contains(&&*name) => {
                self.set(keys::sender::congestion, name, origin)
            }
            Some((name, _)) => {
                let text = format!(
                    "the sender's congestion control, {name}, is outside the model, which uses CUBIC"
                );
                self.warnings.add(WarningCode::OutsideModel, text);
            }
            None => {}
        }
    }
}

fn median(sockets: &[&Socket], value: impl Fn(&Socket) -> Option<f64>) -> Option<f64> {
    let mut values: Vec<f64> = sockets.iter().filter_map(|one| value(one)).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
