//! CUBIC's congestion window, in segments. HyStart is left out.

use crate::units::Time;

const INITIAL: f64 = 10.0;
const BETA: f64 = 717.0 / 1024.0;
const C: f64 = 0.4;
/// Segments a round trip that keep pace with Reno.
const RENO_SLOPE: f64 = 3.0 * (1.0 - BETA) / (1.0 + BETA);

/// The curve that the window follows from one loss to the next.
#[derive(Clone, Copy, Debug)]
struct Epoch {
    start: Time,
    /// Seconds from the start to the plateau.
    k: f64,
    plateau: f64,
    reno: f64,
}

#[derive(Clone, Debug)]
pub struct Cubic {
    pub cwnd: f64,
    pub ssthresh: f64,
    last_max: f64,
    epoch: Option<Epoch>,
}

impl Cubic {
    pub fn new() -> Self {
        Self { cwnd: INITIAL, ssthresh: f64::INFINITY, last_max: 0.0, epoch: None }
    }

    /// `cubictcp_cong_avoid`, for a flow that the window limits.
    pub fn grow(&mut self, acked: u64, now: Time, rtt: Time) {
        let (acked, cwnd) = (acked as f64, self.cwnd);
        if cwnd < self.ssthresh {
            self.cwnd = (cwnd + acked).min(self.ssthresh);
            return;
        }
        let plateau = self.last_max.max(cwnd);
        let epoch = self.epoch.get_or_insert_with(|| Epoch {
            start: now,
            k: libm::cbrt((plateau - cwnd) / C),
            plateau,
            reno: cwnd,
        });
        epoch.reno += RENO_SLOPE * acked / cwnd;
        let offset = (now + rtt - epoch.start).secs() - epoch.k;
        let target = (epoch.plateau + C * offset * offset * offset).max(epoch.reno);
        self.cwnd += acked * ((target - cwnd) / cwnd).clamp(0.01 / cwnd, 0.5);
    }

    /// `cubictcp_recalc_ssthresh`, with fast convergence.
    pub fn on_loss(&mut self) {
        self.last_max =
            if self.cwnd < self.last_max { self.cwnd * (1.0 + BETA) / 2.0 } else { self.cwnd };
        self.ssthresh = (self.cwnd * BETA).max(2.0);
        self.epoch = None;
    }

    pub fn on_timeout(&mut self) {
        *self = Self { cwnd: 1.0, ssthresh: self.ssthresh, ..Self::new() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regains_the_old_window_after_k_seconds() {
        let mut cubic = Cubic { cwnd: 1000.0, ..Cubic::new() };
        cubic.on_loss();
        cubic.cwnd = cubic.ssthresh;
        assert_eq!(cubic.cwnd.round(), 700.0);
        // K is the cube root of 300 / 0.4, or 9.1 s. At this RTT Reno would gain only 48 segments.
        let rtt = Time::from_millis(100);
        for round in 0..91 {
            cubic.grow(cubic.cwnd as u64, rtt * round, rtt);
        }
        assert!((cubic.cwnd - 1000.0).abs() < 2.0, "{}", cubic.cwnd);
    }
}
