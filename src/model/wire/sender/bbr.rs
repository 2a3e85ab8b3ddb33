//! BBR's first version: a pace and a window from the best recent delivery rate and the least round trip.
//!
//! A loss holds it back only while it is mended. `PROBE_RTT` is left out, since it comes only every ten seconds.

use std::collections::VecDeque;

use crate::linux::TCP_INIT_CWND;
use crate::model::sched::time_of;
use crate::units::Time;

/// The gain that doubles the rate in each round.
const HIGH_GAIN: f64 = 2.885;
const CWND_GAIN: f64 = 2.0;
const CYCLE: [f64; 8] = [1.25, 0.75, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
const PACING_MARGIN: f64 = 0.99;
/// Startup ends after this many rounds in which the rate has not grown by the cycle's first gain.
const FLAT_ROUNDS: u32 = 3;
/// The rounds over which the best rate and the largest burst of ACKs count.
const ROUNDS: usize = 10;
const CWND_MIN: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Startup { full_rate: f64, flat_rounds: u32 },
    Drain,
    ProbeBw { phase: usize, since: Time },
}

/// How far delivery had come at some moment: `tcp_rate.c`.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    delivered: u64,
    delivered_at: Time,
    /// When the newest of those segments was sent.
    sent_at: Time,
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    /// The scoreboard's count of segments before and after it.
    span: (u64, u64),
    at: Time,
    before: Progress,
    is_app_limited: bool,
}

/// Rates are in segments a picosecond.
#[derive(Clone, Debug)]
pub struct Bbr {
    mode: Mode,
    progress: Progress,
    in_flight: VecDeque<Sent>,
    /// Until this much is delivered, a low rate is the application's fault.
    app_limited_until: Option<u64>,
    round: usize,
    round_ends: u64,
    /// By round: the best rate, and the most that ACKs have run ahead of it.
    rates: [f64; ROUNDS],
    extras: [u64; ROUNDS],
    /// Since when they have run ahead, and the segments in them.
    epoch: (Time, u64),
    min_rtt: Time,
    pacing_rate: f64,
    /// `tcp_wstamp_ns`.
    next_send: Time,
    cwnd: u64,
    /// During a recovery: the window before it, and what must be delivered before that may grow again.
    recovery: Option<(u64, u64)>,
    gso_segments: u64,
}

impl Bbr {
    /// `rtt` is the handshake's.
    pub fn new(rtt: Time, gso_segments: u64) -> Self {
        Self {
            mode: Mode::Startup { full_rate: 0.0, flat_rounds: 0 },
            progress: Progress::default(),
            in_flight: VecDeque::new(),
            app_limited_until: None,
            round: 0,
            round_ends: 0,
            rates: [0.0; ROUNDS],
            extras: [0; ROUNDS],
            epoch: (Time::ZERO, 0),
            min_rtt: Time::NEVER,
            pacing_rate: HIGH_GAIN * TCP_INIT_CWND as f64 / rtt.0.max(1) as f64,
            next_send: Time::ZERO,
            cwnd: TCP_INIT_CWND,
            recovery: None,
            gso_segments,
        }
    }

    pub fn cwnd(&self) -> u64 {
        self.cwnd
    }

    pub fn pacing_rate(&self) -> f64 {
        self.pacing_rate
    }

    pub fn next_send(&self) -> Time {
        self.next_send
    }

    /// `count` segments have left, and make `sent` in all.
    pub fn on_send(&mut self, count: u64, sent: u64, now: Time) {
        if self.in_flight.is_empty() {
            (self.progress.delivered_at, self.progress.sent_at) = (now, now);
        }
        let is_app_limited = self.app_limited_until.is_some();
        self.in_flight.push_back(Sent {
            span: (sent - count, sent),
            at: now,
            before: self.progress,
            is_app_limited,
        });
        // A packet that is late makes up for at most half of its own time.
        let gap = time_of(count as f64 / self.pacing_rate).min(Time::from_secs(1));
        let credit = now.saturating_sub(self.next_send).min(Time(gap.0 / 2));
        self.next_send = now + if sent >= TCP_INIT_CWND { gap - credit } else { Time::ZERO };
    }

    pub fn on_no_data(&mut self, in_flight: u64) {
        if in_flight < self.cwnd {
            self.app_limited_until = Some(self.progress.delivered + in_flight);
        }
    }

    /// An ACK shows `acked` segments delivered, the newest of which was the sender's `seen`th.
    pub fn on_ack(&mut self, acked: u64, seen: u64, in_flight: u64, now: Time) {
        let covered = self.in_flight.iter().take_while(|one| one.span.0 < seen).last().copied();
        while self.in_flight.pop_front_if(|one| one.span.1 <= seen).is_some() {}
        let Some(newest) = covered.filter(|_| acked > 0) else { return };
        let delivered = self.progress.delivered + acked;
        self.progress = Progress { delivered, delivered_at: now, sent_at: newest.at };
        self.app_limited_until.take_if(|until| delivered > *until);
        self.min_rtt = self.min_rtt.min(now - newest.at).max(Time(1));

        let (best, begins_round) = (self.rate(), newest.before.delivered >= self.round_ends);
        let interval = (newest.at - newest.before.sent_at).max(now - newest.before.delivered_at);
        let sample =
            (delivered - newest.before.delivered) as f64 / interval.max(self.min_rtt).0 as f64;
        if begins_round {
            (self.round, self.round_ends) = ((self.round + 1) % ROUNDS, delivered);
            // The application's lulls do not age the best rate.
            (self.rates[self.round], self.extras[self.round]) =
                (if newest.is_app_limited { best } else { 0.0 }, 0);
        }
        self.rates[self.round] = self.rates[self.round].max(sample);
        self.note_aggregation(acked, now);
        self.advance(begins_round && !newest.is_app_limited, in_flight, acked, now);

        let rate = self.gain() * self.rate() * PACING_MARGIN;
        if let Mode::Startup { .. } = self.mode {
            self.pacing_rate = self.pacing_rate.max(rate);
            let grows = self.cwnd < self.target(HIGH_GAIN) || delivered < TCP_INIT_CWND;
            self.cwnd += if grows { acked } else { 0 };
        } else {
            let gain = if self.mode == Mode::Drain { HIGH_GAIN } else { CWND_GAIN };
            let target = self.target(gain) + self.extras.iter().max().unwrap_or(&0);
            (self.pacing_rate, self.cwnd) = (rate, (self.cwnd + acked).min(target).max(CWND_MIN));
        }
    }

    /// `bbr_set_cwnd_to_recover_or_restore`, after `on_ack`: for a round, a segment leaves for each that arrived.
    pub fn on_losses(&mut self, is_recovering: bool, lost: u64, may_fly: u64) {
        let delivered = self.progress.delivered;
        if is_recovering {
            let (_, round_ends) = *self.recovery.get_or_insert((self.cwnd, delivered + may_fly));
            self.cwnd =
                if delivered < round_ends { may_fly } else { self.cwnd.saturating_sub(lost) }
                    .max(CWND_MIN);
        } else if let Some((before, _)) = self.recovery.take() {
            self.cwnd = self.cwnd.max(before);
        }
    }

    fn rate(&self) -> f64 {
        self.rates.into_iter().fold(0.0, f64::max)
    }

    fn gain(&self) -> f64 {
        match self.mode {
            Mode::Startup { .. } => HIGH_GAIN,
            Mode::Drain => 1.0 / HIGH_GAIN,
            Mode::ProbeBw { phase, .. } => CYCLE[phase],
        }
    }

    /// `bbr_inflight`: so many round trips at the best rate, and three TSO packets for the hosts.
    fn target(&self, gain: f64) -> u64 {
        let in_millisecond = (self.pacing_rate * Time::from_millis(1).0 as f64) as u64;
        let packet = in_millisecond.clamp(2, self.gso_segments.max(2));
        (gain * self.rate() * self.min_rtt.0 as f64).ceil() as u64 + 3 * packet
    }

    /// `bbr_update_ack_aggregation`.
    fn note_aggregation(&mut self, acked: u64, now: Time) {
        let mut expected = (self.rate() * (now - self.epoch.0).0 as f64) as u64;
        if self.epoch.1 <= expected {
            (self.epoch, expected) = ((now, 0), 0);
        }
        self.epoch.1 += acked;
        self.extras[self.round] =
            self.extras[self.round].max((self.epoch.1 - expected).min(self.cwnd));
    }

    fn advance(&mut self, is_telling_round: bool, in_flight: u64, acked: u64, now: Time) {
        let (rate, before) = (self.rate(), in_flight + acked);
        self.mode = match self.mode {
            Mode::Startup { full_rate, flat_rounds } if is_telling_round => match flat_rounds + 1 {
                _ if rate >= CYCLE[0] * full_rate => {
                    Mode::Startup { full_rate: rate, flat_rounds: 0 }
                }
                FLAT_ROUNDS => Mode::Drain,
                flat_rounds => Mode::Startup { full_rate, flat_rounds },
            },
            // The kernel draws the first phase by lot.
            Mode::Drain if in_flight <= self.target(1.0) => Mode::ProbeBw {
                phase: 2 + self.progress.delivered as usize % (CYCLE.len() - 2),
                since: now,
            },
            Mode::ProbeBw { phase, since } => {
                let has_lasted = now - since > self.min_rtt;
                let ends = match phase {
                    0 => has_lasted && before >= self.target(CYCLE[0]),
                    1 => has_lasted || before <= self.target(1.0),
                    _ => has_lasted,
                };
                if !ends {
                    return;
                }
                Mode::ProbeBw { phase: (phase + 1) % CYCLE.len(), since: now }
            }
            mode => mode,
        };
    }
}
