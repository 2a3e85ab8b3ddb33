//! When the sending application writes.

use super::client::Client;
use crate::engine::Stream;
use crate::model::draw::Draw;
use crate::scenario::Settings;
use crate::scenario::choices::{Distribution, Pattern};
use crate::units::{Bytes, Time};

/// Of more writes than this that are due at once, the others count at their mean size and rate.
const WRITES_DRAWN_MAX: u64 = 64;

#[derive(Clone, Debug)]
pub enum Source {
    Bulk,
    /// A stream whose writer must get a core first, and has written this much.
    Stream(Bytes),
    Messages(Messages),
    Requests(Client),
    /// What a collective's steps have written, and when the last did unless TCP has seen that.
    Steps(Bytes, Time),
}

#[derive(Clone, Debug)]
pub struct Messages {
    /// As far as anyone has looked.
    written: Bytes,
    next_write: Time,
    mean: Bytes,
    size: Draw,
    interval: Time,
    poisson: bool,
    random: Stream,
}

impl Source {
    pub fn new(
        settings @ Settings { traffic, .. }: &Settings,
        flow: usize,
        mut random: Stream,
    ) -> Self {
        let (mean, interval) =
            (settings.write_size(), settings.write_interval().unwrap_or_default());
        let bulk = if settings.driver.is_veth { Self::Stream(Bytes::ZERO) } else { Self::Bulk };
        let (next_write, shape) = match traffic.pattern {
            _ if settings.is_bulk_flow(flow) => return bulk,
            Pattern::Collective => return Self::Steps(Bytes::ZERO, Time::NEVER),
            Pattern::Bulk => return bulk,
            Pattern::Requests => return Self::Requests(Client::new(settings, random)),
            Pattern::Paced => (Time(random.below(interval.0)), &traffic.message_distribution),
            Pattern::Poisson => (random.exponential(interval), &traffic.message_distribution),
            Pattern::Bursts => (Time::ZERO, &Distribution::Fixed),
        };
        Self::Messages(Messages {
            written: Bytes::ZERO,
            next_write,
            mean,
            size: Draw::new(mean.0, shape, traffic.size_sigma),
            interval,
            poisson: traffic.pattern == Pattern::Poisson,
            random,
        })
    }

    #[inline]
    pub fn next_write(&self) -> Time {
        match self {
            Self::Bulk | Self::Stream(_) => Time::NEVER,
            Self::Messages(messages) => messages.next_write,
            Self::Requests(client) => client.next_write(),
            Self::Steps(_, due) => *due,
        }
    }

    /// Bytes that the application has had to send by `now`, unless it always has some.
    pub fn offered(&self, now: Time) -> f64 {
        match self {
            Self::Bulk | Self::Stream(_) | Self::Steps(..) => 0.0,
            Self::Messages(messages) => {
                messages.clone().written(now, Bytes(u64::MAX >> 1)).0 as f64
            }
            Self::Requests(client) => client.offered(now),
        }
    }

    /// Bytes written by `now`. It stops counting at `enough`, so that overload costs no time.
    #[inline]
    pub fn written(&mut self, now: Time, enough: Bytes) -> Bytes {
        match self {
            Self::Bulk => enough,
            Self::Stream(written) => enough.min(*written),
            Self::Messages(messages) => messages.written(now, enough).min(enough),
            Self::Requests(client) => client.written(now).min(enough),
            Self::Steps(written, due) => {
                *due = Time::NEVER;
                enough.min(*written)
            }
        }
    }
}

impl Messages {
    fn written(&mut self, now: Time, enough: Bytes) -> Bytes {
        while self.written < enough && self.next_write <= now {
            let due = (now - self.next_write).0 / self.interval.0;
            if due > WRITES_DRAWN_MAX {
                let wanted = (enough - self.written).0 / self.mean.0;
                let skipped = due.min(wanted).saturating_sub(WRITES_DRAWN_MAX);
                self.written += self.mean * skipped;
                self.next_write += self.interval * skipped;
            }
            self.written += self.size.size(&mut self.random);
            self.next_write +=
                if self.poisson { self.random.exponential(self.interval) } else { self.interval };
        }
        self.written
    }
}
