//! How long an idle core takes to wake.
//!
//! A governor chooses a state by the idle time that it expects. Here it is taken to expect rightly.

use crate::scenario::Settings;
use crate::units::Time;

#[derive(Clone, Copy, Debug)]
pub struct IdleStates {
    shallow: Time,
    deep_after: Time,
    deep: Time,
}

impl IdleStates {
    pub fn new(Settings { host, .. }: &Settings) -> Self {
        Self {
            shallow: host.wakeup_delay,
            deep_after: host.deep_idle_after.unwrap_or(Time::NEVER),
            deep: host.wakeup_delay + host.deep_idle_exit,
        }
    }

    /// When a core that has been idle `since` can start, if it is roused `at`.
    #[inline]
    pub fn start(self, since: Time, at: Time) -> Time {
        at + if at - since >= self.deep_after { self.deep } else { self.shallow }
    }
}
