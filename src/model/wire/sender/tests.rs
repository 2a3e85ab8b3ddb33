//! The sender against a receiver that acknowledges a whole flight at once.

use std::collections::BTreeSet;

use super::congestion::{Congestion, Sequence};
use super::recovery::State;
use super::{Ack, Sender, Source};
use crate::model::geometry::Geometry;
use crate::model::jiffies::Jiffies;
use crate::model::tests::{SEED, scenario};
use crate::model::wire::Segments;
use crate::scenario::choices;
use crate::units::{Bytes, Time};

const WIDE: Bytes = Bytes(1 << 42);
const MS: Time = Time::from_millis(1);

struct Path {
    tcp: Sender,
    now: Time,
    rtt: Time,
    rcv_nxt: u64,
    out_of_order: BTreeSet<u64>,
}

impl Path {
    fn new(settings: &str) -> Self {
        let scenario = scenario(&format!("link.rtt=100us sender.send_buffer=1GiB {settings}"));
        let settings = scenario.settings();
        let (geometry, jiffies) = (Geometry::new(settings), Jiffies::new(settings, SEED));
        let tcp = Sender::new(settings, &geometry, WIDE, jiffies, Source::Bulk);
        Self {
            tcp,
            now: Time::ZERO,
            rtt: settings.link.rtt,
            rcv_nxt: 0,
            out_of_order: BTreeSet::new(),
        }
    }

    /// Carries one flight, without the segments that are `lost`, and returns its size.
    fn round(&mut self, lost: impl Fn(u64) -> bool) -> u64 {
        let (mut size, mut seen) = (0, None);
        while let Some((mut packet, _)) = self.tcp.dequeue(self.now) {
            size += packet.count;
            while packet.count > 0 {
                let one: Segments = packet.split_front(1);
                if lost(one.seq) {
                    self.tcp.on_drop(one);
                } else {
                    assert!(one.seq >= self.rcv_nxt && self.out_of_order.insert(one.seq));
                    seen = Some(one.sent);
                }
            }
        }
        while self.out_of_order.remove(&self.rcv_nxt) {
            self.rcv_nxt += 1;
        }
        self.now += self.rtt;
        if let Some(seen) = seen {
            self.tcp.on_ack(Ack { rcv_nxt: self.rcv_nxt, window_end: WIDE, seen }, self.now);
        }
        size
    }

    fn rounds(&mut self, count: usize) -> Vec<u64> {
        (0..count).map(|_| self.round(|_| false)).collect()
    }

    /// Lets the next timer fire, and returns how long that took.
    fn wait(&mut self) -> Time {
        let before = std::mem::replace(&mut self.now, self.tcp.deadline());
        self.tcp.on_deadline(self.now);
        self.now - before
    }
}

#[test]
fn slow_start_doubles_the_flight() {
    assert_eq!(Path::new("").rounds(4), [10, 20, 40, 80]);
}

#[test]
fn a_loss_leaves_cubic_with_seven_tenths_and_reno_with_half() {
    for (algorithm, expected) in [("cubic", 112), ("reno", 80)] {
        let mut path = Path::new(&format!("sender.congestion={algorithm}"));
        path.rounds(4);
        let first = path.rcv_nxt;
        path.round(|seq| seq == first);
        assert!(matches!(path.tcp.state, State::Recovery { .. }));
        assert_eq!(path.tcp.congestion.ssthresh(), expected);
        path.rounds(1);
        assert_eq!((path.tcp.state, path.tcp.stats.retransmits), (State::Open, 1));
        assert!(path.tcp.cwnd().abs_diff(expected) <= 1);
    }
}

#[test]
fn a_lost_flight_is_probed_after_two_round_trips_and_then_waits_for_doubling_timeouts() {
    let mut path = Path::new("");
    path.rounds(3);
    path.round(|_| true);
    assert!((MS * 2..MS * 4).contains(&path.wait()));
    let mut waits = Vec::new();
    for _ in 0..3 {
        assert_eq!(path.round(|_| true), 1);
        waits.push(path.wait().0 / MS.0);
        // Only the first of a run of timeouts cuts the threshold.
        assert_eq!((path.tcp.cwnd(), path.tcp.congestion.ssthresh()), (1, 56));
    }
    assert!(matches!(waits[..], [200..=209, 401..=410, 803..=868]), "{waits:?}");

    // F-RTO's second flight is new data, which opens no window. After some progress, the next timeout cuts it again.
    assert_eq!(path.rounds(5), [1, 2, 2, 4, 8]);
    path.round(|_| true);
    path.wait();
    assert_eq!(path.tcp.congestion.ssthresh(), 11);
}

#[test]
fn a_sack_alone_does_not_restart_the_timer() {
    let mut path = Path::new("link.rtt=10ms");
    path.rounds(2);
    let hole = path.rcv_nxt;
    path.round(|seq| seq == hole);
    let deadline = path.tcp.deadline();
    let Some((retransmit, _)) = path.tcp.dequeue(path.now) else { panic!() };
    assert_eq!(retransmit.seq, hole);
    // That is still on its way when the rest of the first flight is acknowledged again.
    let seen = retransmit.sent - 1;
    path.tcp.on_ack(Ack { rcv_nxt: hole, window_end: WIDE, seen }, path.now + MS * 100);
    assert_eq!(path.tcp.deadline(), deadline);
}

#[test]
fn a_retransmission_lost_after_a_timeout_starts_a_recovery() {
    let mut path = Path::new("");
    path.rounds(3);
    for _ in 0..2 {
        path.round(|_| true);
        path.wait();
    }
    path.rounds(4);
    assert!(matches!(path.tcp.state, State::Loss { .. }));
    let first = path.rcv_nxt;
    path.round(|seq| seq == first);
    assert!(matches!(path.tcp.state, State::Recovery { prior_cwnd: 8, .. }));
}

#[test]
fn the_writer_sleeps_until_a_third_of_its_buffer_is_free() {
    let mut path = Path::new("sender.send_buffer=1MiB");
    path.rounds(12);
    let flight: Vec<Segments> =
        std::iter::from_fn(|| Some(path.tcp.dequeue(path.now)?.0)).collect();
    let size: u64 = flight.iter().map(|packet| packet.count).sum();
    assert_eq!(size, 255);
    let acks = flight.iter().take_while(|packet| {
        let ack = Ack { rcv_nxt: packet.end(), window_end: WIDE, seen: packet.sent };
        path.tcp.on_ack(ack, path.now + path.rtt);
        path.tcp.dequeue(path.now + path.rtt).is_none()
    });
    // The sixth ACK of 15 segments brings it down to two thirds of 252.
    assert_eq!(acks.count(), 5);
}

/// CUBIC just after a loss at `cwnd`, with a window that is always full.
fn after_loss(cwnd: u64) -> Congestion {
    let jiffies = Jiffies::new(scenario("").settings(), SEED);
    let mut congestion = Congestion::new(&choices::Congestion::Cubic, jiffies);
    congestion.set_cwnd(cwnd);
    congestion.cut_ssthresh();
    congestion.set_cwnd(congestion.ssthresh());
    congestion.validate(true, Sequence::default(), Time::ZERO);
    congestion
}

#[test]
fn cubic_regains_the_old_window_after_k_seconds() {
    let mut congestion = after_loss(1000);
    assert_eq!(congestion.cwnd(), 700);
    // K is the cube root of 300 / 0.4, or 9.1 s. At this RTT Reno would gain only 48 segments.
    for round in 0..91 {
        (0..congestion.cwnd()).for_each(|_| congestion.grow(1, MS * 100 * round));
    }
    assert!((997..=1000).contains(&congestion.cwnd()), "{}", congestion.cwnd());
}

#[test]
fn on_a_short_path_cubic_sits_still_for_a_hundred_round_trips_and_then_grows_again() {
    let mut congestion = after_loss(1000);
    let round = |index: u64| {
        (0..70).for_each(|_| congestion.grow(10, Time::from_micros(50 * index)));
        congestion.cwnd()
    };
    let windows: Vec<u64> = (0..140).map(round).collect();
    // The first jiffy gains a segment a round. Then it is above the curve, and needs 100 windows for one.
    let still = windows[20];
    assert!((700..=720).contains(&still), "{windows:?}");
    assert_eq!(windows[98], still);
    // Meanwhile Reno has gained 8/15 of a segment a round, and the first update goes after it.
    assert!((750..=776).contains(&windows[116]), "{windows:?}");
}

#[test]
fn hystart_ends_slow_start_when_acks_fill_half_a_round_trip() {
    for (spacing, exits) in [(Time::from_micros(100), false), (Time::from_micros(300), true)] {
        let jiffies = Jiffies::new(scenario("").settings(), SEED);
        let mut congestion = Congestion::new(&choices::Congestion::Cubic, jiffies);
        congestion.set_cwnd(40);
        for ack in 1..=20 {
            let at = Sequence { snd_una: 2 * ack, snd_nxt: 40 + 4 * ack };
            congestion.on_delay(MS * 10, || Time::ZERO, at, MS * 10 + spacing * ack);
        }
        assert_eq!(congestion.ssthresh() == 40, exits);
    }
}
