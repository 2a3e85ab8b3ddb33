//! When the sending application writes.

use crate::engine::Stream;
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::Time;

const WRITES_DRAWN_MAX: u64 = 1000;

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
    pub fn new(settings: &Settings, mut random: Stream) -> Self {
        let traffic = &settings.traffic;
        let (message, interval) = (settings.write_segments(), settings.write_interval());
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

    /// Segments that the application has had to send by `now`. A long backlog counts at its mean rate.
    pub fn offered(&self, now: Time) -> f64 {
        if self.next_write == Time::NEVER {
            return 0.0;
        }
        let mut ahead = self.clone();
        let written = ahead.written(now, self.written + WRITES_DRAWN_MAX * self.message);
        let writes = match ahead.next_write <= now {
            true => (now - ahead.next_write).0 / self.interval.0.max(1) + 1,
            false => 0,
        };
        written as f64 + writes as f64 * self.message as f64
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
