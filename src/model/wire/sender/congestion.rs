//! The congestion window, in segments, under CUBIC or Reno.

use super::cubic::Cubic;
use super::hystart::Round;
use crate::linux::TCP_INIT_CWND;
use crate::model::jiffies::Jiffies;
use crate::scenario::choices;
use crate::units::Time;

/// What the window has been used for lately: `tcp_cwnd_validate`.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    is_cwnd_limited: bool,
    max_packets_out: u64,
    /// The two start afresh once this is acknowledged.
    until: u64,
    /// When the window was last full, and the most in flight since.
    full_at: Time,
    most_since: u64,
}

/// The sender's sequence numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequence {
    pub snd_una: u64,
    pub snd_nxt: u64,
}

impl Sequence {
    #[inline]
    pub fn packets_out(&self) -> u64 {
        self.snd_nxt - self.snd_una
    }
}

#[derive(Clone, Debug)]
pub struct Congestion {
    cwnd: u64,
    ssthresh: u64,
    /// Acknowledged segments towards the next increase.
    credit: u64,
    usage: Usage,
    /// `None` under Reno.
    cubic: Option<Cubic>,
    /// `None` under Reno, and once it has ended slow start.
    hystart: Option<Round>,
    delay_min: Option<Time>,
    jiffies: Jiffies,
}

impl Congestion {
    pub fn new(algorithm: &choices::Congestion, jiffies: Jiffies) -> Self {
        let is_cubic = *algorithm == choices::Congestion::Cubic;
        Self {
            cwnd: TCP_INIT_CWND,
            ssthresh: u64::MAX,
            credit: 0,
            usage: Usage::default(),
            cubic: is_cubic.then(Cubic::default),
            hystart: is_cubic.then(|| Round::new(0, Time::ZERO)),
            delay_min: None,
            jiffies,
        }
    }

    #[inline]
    pub fn cwnd(&self) -> u64 {
        self.cwnd
    }

    #[inline]
    pub fn ssthresh(&self) -> u64 {
        self.ssthresh
    }

    /// For rate reduction, which sets the window at each ACK.
    pub fn set_cwnd(&mut self, cwnd: u64) {
        self.cwnd = cwnd.max(1);
    }

    /// `cubictcp_acked`, for an ACK that measured a round trip of `delay`.
    #[inline]
    pub fn on_delay(
        &mut self,
        delay: Time,
        ack_delay: impl FnOnce() -> Time,
        at: Sequence,
        now: Time,
    ) {
        let is_news = self.delay_min.is_none_or(|least| delay < least);
        let probes = self.hystart.is_some() && self.cwnd < self.ssthresh;
        let counts = |cubic: &Cubic| cubic.takes_delay_samples(now, &self.jiffies);
        if !(is_news || probes) || !self.cubic.as_ref().is_some_and(counts) {
            return;
        }
        let delay_min = *self.delay_min.insert(self.delay_min.unwrap_or(delay).min(delay));
        if probes && let Some(round) = &mut self.hystart {
            if round.is_over(at.snd_una) {
                *round = Round::new(at.snd_nxt, now);
            }
            if round.ends_slow_start(self.cwnd, delay, delay_min, ack_delay(), now) {
                (self.ssthresh, self.hystart) = (self.cwnd, None);
            }
        }
    }

    /// `tcp_is_cwnd_limited`.
    #[inline]
    fn is_limiting(&self) -> bool {
        self.usage.is_cwnd_limited
            || self.cwnd < self.ssthresh && self.cwnd < 2 * self.usage.max_packets_out
    }

    /// Slow start and congestion avoidance. A window that is not used does not grow.
    #[inline]
    pub fn grow(&mut self, mut acked: u64, now: Time) {
        if !self.is_limiting() {
            return;
        }
        if self.cwnd < self.ssthresh {
            let step = acked.min(self.ssthresh - self.cwnd);
            (self.cwnd, acked) = (self.cwnd + step, acked - step);
            if acked == 0 {
                return;
            }
        }
        let delay_min = self.delay_min.unwrap_or_default();
        let count = match &mut self.cubic {
            Some(cubic) => cubic.count(self.cwnd, acked, delay_min, now, &self.jiffies),
            None => self.cwnd,
        };
        // Credit that was earned at a slower rate is worth one segment, however much it is.
        if self.credit >= count {
            (self.cwnd, self.credit) = (self.cwnd + 1, 0);
        }
        self.credit += acked;
        if self.credit >= count {
            self.cwnd += self.credit / count;
            self.credit %= count;
        }
    }

    /// Lowers the threshold in answer to a loss.
    pub fn cut_ssthresh(&mut self) {
        let ssthresh = self.cubic.as_mut().map_or(self.cwnd / 2, |cubic| cubic.ssthresh(self.cwnd));
        (self.ssthresh, self.credit) = (ssthresh.max(2), 0);
    }

    /// CUBIC forgets all that it has learnt.
    pub fn on_timeout(&mut self, snd_nxt: u64, now: Time) {
        (self.cwnd, self.credit, self.delay_min) = (1, 0, None);
        if let Some(cubic) = &mut self.cubic {
            *cubic = Cubic::default();
            self.hystart = Some(Round::new(snd_nxt, now));
        }
    }

    /// Notes how the window was used by a round of sending.
    #[inline]
    pub fn validate(&mut self, is_cwnd_limited: bool, at: Sequence, now: Time) {
        let (usage, out) = (&mut self.usage, at.packets_out());
        if at.snd_una >= usage.until
            || is_cwnd_limited
            || !usage.is_cwnd_limited && out > usage.max_packets_out
        {
            *usage = Usage { is_cwnd_limited, max_packets_out: out, until: at.snd_nxt, ..*usage };
        }
        if self.is_limiting() {
            (self.usage.full_at, self.usage.most_since) = (now, 0);
        } else {
            self.usage.most_since = self.usage.most_since.max(out);
        }
    }

    /// `tcp_cwnd_application_limited`: a window that has not been full for an RTO shrinks halfway.
    pub fn decay_if_unused(&mut self, rto: Time, now: Time) {
        if now - self.usage.full_at >= rto {
            let used = self.usage.most_since.max(TCP_INIT_CWND);
            self.restart_at((self.cwnd + used) / 2, now);
        }
    }

    /// `tcp_cwnd_restart`: the window halves for each RTO in which nothing was sent.
    pub fn restart_after_idle(&mut self, rtos: u64, now: Time) {
        self.restart_at((self.cwnd >> rtos.min(63)).max(TCP_INIT_CWND), now);
    }

    fn restart_at(&mut self, cwnd: u64, now: Time) {
        if cwnd < self.cwnd {
            (self.ssthresh, self.cwnd) = (self.ssthresh.max(self.cwnd / 4 * 3), cwnd);
        }
        (self.usage.full_at, self.usage.most_since) = (now, 0);
    }

    /// A packet is sent with nothing in flight.
    pub fn on_tx_start(&mut self, last_send: Time, now: Time) {
        if let Some(cubic) = &mut self.cubic {
            cubic.skip_idle(self.jiffies.at(last_send), self.jiffies.at(now));
        }
    }
}
