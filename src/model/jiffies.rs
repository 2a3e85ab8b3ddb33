//! The kernel's coarse clocks: jiffies, the timer wheel and TCP's timestamps.

use super::{Role, Seed};
use crate::linux::{LVL_CLK_SHIFT, LVL_SIZE};
use crate::scenario::Settings;
use crate::units::Time;

const MILLI: Time = Time::from_millis(1);

#[derive(Clone, Copy, Debug)]
pub struct Jiffies {
    tick: Time,
    /// How long the kernel had been up when the run began.
    uptime: Time,
}

impl Jiffies {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        let uptime = Time(seed.stream(Role::Uptime, 0).below(Time::from_secs(64).0));
        Self { tick: Time(Time::from_secs(1).0 / settings.kernel.hz), uptime }
    }

    #[inline]
    pub fn at(&self, now: Time) -> u64 {
        (now + self.uptime).0 / self.tick.0
    }

    /// `usecs_to_jiffies`, which rounds up.
    pub fn count(&self, span: Time) -> u64 {
        span.0.div_ceil(self.tick.0)
    }

    pub fn span(&self, jiffies: u64) -> Time {
        self.tick * jiffies
    }

    /// When a timer fires that is set at `start`. The wheel is coarser for longer delays.
    pub fn expiry(&self, start: Time, delay: Time) -> Time {
        let delay = self.count(delay);
        let shift = (delay / (LVL_SIZE - 1))
            .checked_ilog2()
            .map_or(0, |bits| (bits / LVL_CLK_SHIFT + 1) * LVL_CLK_SHIFT);
        self.span((((self.at(start) + delay) >> shift) + 1) << shift) - self.uptime
    }

    /// When the TCP timestamp next changes.
    pub fn next_timestamp(&self, now: Time) -> Time {
        now + MILLI - Time((now + self.uptime).0 % MILLI.0)
    }

    /// The time since `then` as TCP timestamps show it, in whole milliseconds.
    pub fn by_timestamps(&self, then: Time, now: Time) -> Time {
        self.next_timestamp(now) - self.next_timestamp(then)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wheel_fires_late_by_up_to_its_granularity() {
        let jiffies = Jiffies { tick: MILLI, uptime: Time::from_micros(300) };
        let expiry = |delay| jiffies.expiry(MILLI, Time::from_micros(delay)).micros() + 300.0;
        assert_eq!(
            [2_100, 62_000, 63_000, 200_100, 804_000].map(expiry),
            [5e3, 64e3, 72e3, 208e3, 832e3]
        );
        let stamps = |now| jiffies.by_timestamps(Time::from_micros(650), Time::from_micros(now));
        assert_eq!([699, 700].map(stamps), [Time::ZERO, MILLI]);
    }
}
