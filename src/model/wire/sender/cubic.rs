//! CUBIC: how many acknowledged segments it takes to add one to the window.
//!
//! As in `bictcp_update`, that number is kept while the window stays the same, and within a jiffy
//! it can only fall. So the window sits still after a loss, and then jumps.

use crate::linux::{BICTCP_BETA, BICTCP_BETA_SCALE, BICTCP_C};
use crate::model::jiffies::Jiffies;
use crate::units::Time;

/// How long the growth rate may go without an update.
const RATE_AGE_MAX: Time = Time(Time::from_secs(1).0 / 32);
/// With no earlier maximum to aim at, it grows by at least one in this many each round trip.
const PROBING_COUNT_MAX: u64 = 20;
/// The eighths of a window that must be acknowledged for Reno to gain a segment at this beta.
const RENO_EIGHTHS: u64 =
    8 * (BICTCP_BETA_SCALE + BICTCP_BETA) / 3 / (BICTCP_BETA_SCALE - BICTCP_BETA);

/// The curve that the window follows from one loss to the next.
#[derive(Clone, Copy, Debug)]
struct Epoch {
    /// In jiffies.
    start: u64,
    /// Seconds from the start to the plateau.
    k: f64,
    plateau: u64,
    /// The window that Reno would have.
    reno_cwnd: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Cubic {
    last_max_cwnd: u64,
    epoch: Option<Epoch>,
    count: u64,
    /// The window and the jiffy at which the curve was last consulted.
    updated: (u64, u64),
    /// Acknowledged segments that Reno's window has yet to be credited with.
    reno_acked: u64,
}

impl Cubic {
    /// `delay_min` is the least round trip seen, by which the curve looks ahead.
    #[inline]
    pub fn count(
        &mut self,
        cwnd: u64,
        acked: u64,
        delay_min: Time,
        now: Time,
        jiffies: &Jiffies,
    ) -> u64 {
        let jiffy = jiffies.at(now);
        self.reno_acked += acked;
        let (last_cwnd, last_jiffy) = self.updated;
        if cwnd == last_cwnd && jiffies.span(jiffy - last_jiffy) <= RATE_AGE_MAX {
            return self.count;
        }
        let mut epoch = match self.epoch {
            Some(epoch) => epoch,
            None => self.start_epoch(cwnd, acked, jiffy),
        };
        if self.epoch.is_none() || jiffy != last_jiffy {
            self.updated = (cwnd, jiffy);
            let age = jiffies.span(jiffy - epoch.start + jiffies.count(delay_min));
            self.count = self.count_on_curve(&epoch, cwnd, age);
        }

        let per_segment = (cwnd * RENO_EIGHTHS / 8).max(1);
        let gained = self.reno_acked.saturating_sub(1) / per_segment;
        self.reno_acked -= gained * per_segment;
        epoch.reno_cwnd += gained;
        if epoch.reno_cwnd > cwnd {
            self.count = self.count.min(cwnd / (epoch.reno_cwnd - cwnd));
        }
        self.count = self.count.max(2);
        self.epoch = Some(epoch);
        self.count
    }

    fn start_epoch(&mut self, cwnd: u64, acked: u64, jiffy: u64) -> Epoch {
        self.reno_acked = acked;
        let plateau = self.last_max_cwnd.max(cwnd);
        let k = libm::cbrt((plateau - cwnd) as f64 / BICTCP_C);
        Epoch { start: jiffy, k, plateau, reno_cwnd: cwnd }
    }

    fn count_on_curve(&self, epoch: &Epoch, cwnd: u64, age: Time) -> u64 {
        let offset = age.secs() - epoch.k;
        let target =
            epoch.plateau.saturating_add_signed((BICTCP_C * offset * offset * offset) as i64);
        let count = if target > cwnd { cwnd / (target - cwnd) } else { 100 * cwnd };
        if self.last_max_cwnd == 0 { count.min(PROBING_COUNT_MAX) } else { count }
    }

    /// `cubictcp_recalc_ssthresh`, with fast convergence.
    pub fn ssthresh(&mut self, cwnd: u64) -> u64 {
        self.epoch = None;
        self.last_max_cwnd = match cwnd < self.last_max_cwnd {
            true => cwnd * (BICTCP_BETA_SCALE + BICTCP_BETA) / (2 * BICTCP_BETA_SCALE),
            false => cwnd,
        };
        cwnd * BICTCP_BETA / BICTCP_BETA_SCALE
    }

    /// Time with nothing in flight does not count towards the curve.
    pub fn skip_idle(&mut self, last_send: u64, jiffy: u64) {
        if let Some(epoch) = &mut self.epoch {
            epoch.start = (epoch.start + jiffy - last_send).min(jiffy);
        }
    }

    /// Whether round trips count towards `delay_min`. Those just after a loss do not.
    #[inline]
    pub fn takes_delay_samples(&self, now: Time, jiffies: &Jiffies) -> bool {
        let age = |epoch: &Epoch| jiffies.span(jiffies.at(now) - epoch.start);
        self.epoch.as_ref().is_none_or(|epoch| age(epoch) >= Time::from_secs(1))
    }
}
