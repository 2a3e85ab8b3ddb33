//! When the sending application writes.

use crate::engine::Stream;
use crate::model::sched::time_of;
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::{Bytes, Time};

#[derive(Clone, Debug)]
pub struct Source {
    /// Segments written so far, as far as anyone has looked.
    written: u64,
    next_write: Time,
    message: u64,
    interval: Time,
    poisson: bool,
    random: Stream,
}

impl Source {
    pub fn new(settings: &Settings, mss: Bytes, mut random: Stream) -> Self {
        let traffic = &settings.traffic;
        let size = if traffic.pattern == Pattern::Bursts {
            traffic.burst_size
        } else {
            traffic.message_size
        };
        let message = size.0.div_ceil(mss.0);
        let bits = (message * mss.0 * 8 * traffic.flows) as f64;
        let interval = time_of(bits / traffic.offered.0 * 1e12);
        let (written, next_write) = match traffic.pattern {
            Pattern::Bulk => (u64::MAX, Time::NEVER),
            Pattern::Paced => (0, Time(random.below(interval.0))),
            Pattern::Poisson => (0, random.exponential(interval)),
            Pattern::Bursts => (0, Time::ZERO),
        };
        Self {
            written,
            next_write,
            message,
            interval,
            poisson: traffic.pattern == Pattern::Poisson,
            random,
        }
    }

    #[inline]
    pub fn next_write(&self) -> Time {
        self.next_write
    }

    /// Segments written by `now`. It stops counting at `enough`, so that overload costs no time.
    #[inline]
    pub fn written(&mut self, now: Time, enough: u64) -> u64 {
        while self.written < enough && self.next_write <= now {
            self.written += self.message;
            self.next_write +=
                if self.poisson { self.random.exponential(self.interval) } else { self.interval };
        }
        self.written
    }
}
