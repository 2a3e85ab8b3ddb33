//! A client: when its requests are due, which of them are unanswered, and when it sends a bare ACK.

use std::collections::VecDeque;

use crate::engine::Stream;
use crate::linux::TCP_DELACK_MIN;
use crate::model::draw::Draw;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// When the client wanted to send it, and when it could.
    pub due: Time,
    pub written: Time,
    /// Its end in the connection's bytes.
    end: Bytes,
    response: Bytes,
}

#[derive(Clone, Debug)]
enum Arrivals {
    /// At random, whether or not the server keeps up.
    Open { next: Time, interval: Time },
    /// Each after a response.
    Closed { due: VecDeque<Time>, think_time: Time },
}

#[derive(Clone, Debug)]
pub struct Client {
    arrivals: Arrivals,
    unanswered: VecDeque<Request>,
    /// How many of those the server has begun on.
    taken: usize,
    depth: usize,
    written: Bytes,
    /// Whether a packet of a response has not been acknowledged.
    owes_ack: bool,
    /// Whether its last request came soon enough after a response that it delays its ACKs.
    pingpong: bool,
    mean: Bytes,
    request: Draw,
    response: Draw,
    random: Stream,
}

impl Client {
    pub fn new(settings @ Settings { link, traffic, .. }: &Settings, mut random: Stream) -> Self {
        let (think_time, sigma) = (traffic.think_time, traffic.size_sigma);
        let arrivals = match settings.write_interval() {
            Some(interval) => Arrivals::Open { next: random.exponential(interval), interval },
            None => {
                // Real clients do not all start in the same instant.
                let spread =
                    link.rtt + think_time + Time::from_micros(traffic.flows * traffic.depth);
                let mut due: Vec<Time> =
                    (0..traffic.depth).map(|_| Time(random.below(spread.0))).collect();
                due.sort_unstable();
                Arrivals::Closed { due: due.into(), think_time }
            }
        };
        Self {
            arrivals,
            unanswered: VecDeque::with_capacity(1),
            taken: 0,
            depth: traffic.depth as usize,
            written: Bytes::ZERO,
            owes_ack: false,
            pingpong: true,
            mean: traffic.request_size,
            request: Draw::new(traffic.request_size.0, &traffic.request_distribution, sigma),
            response: Draw::new(traffic.response_size.0, &traffic.response_distribution, sigma),
            random,
        }
    }

    #[inline]
    fn next_due(&self) -> Time {
        match &self.arrivals {
            Arrivals::Open { next, .. } => *next,
            Arrivals::Closed { due, .. } => due.front().copied().unwrap_or(Time::NEVER),
        }
    }

    #[inline]
    pub fn next_write(&self) -> Time {
        if self.unanswered.len() < self.depth { self.next_due() } else { Time::NEVER }
    }

    /// Writes the requests that may go by `now`, and returns all bytes so far.
    #[inline]
    pub fn written(&mut self, now: Time) -> Bytes {
        while let due = self.next_write()
            && due <= now
        {
            match &mut self.arrivals {
                Arrivals::Open { next, interval } => *next += self.random.exponential(*interval),
                Arrivals::Closed { due, .. } => drop(due.pop_front()),
            }
            self.written += self.request.size(&mut self.random);
            let response = self.response.size(&mut self.random);
            self.unanswered.push_back(Request { due, written: now, end: self.written, response });
            self.owes_ack = false;
        }
        self.written
    }

    /// The requests that are due and not yet written. They count at their mean rate.
    fn waiting(&self, now: Time) -> u64 {
        match self.arrivals {
            Arrivals::Open { next, interval } if next <= now => (now - next).0 / interval.0 + 1,
            _ => 0,
        }
    }

    pub fn offered(&self, now: Time) -> f64 {
        self.written.0 as f64 + self.waiting(now) as f64 * self.mean.0 as f64
    }

    /// The requests that are due and have no response.
    pub fn owed(&self, now: Time) -> u64 {
        self.unanswered.len() as u64 + self.waiting(now)
    }

    /// The size of the response to the next request, if the server has `read` all of that.
    #[inline]
    pub fn take_request(&mut self, read: Bytes) -> Option<Bytes> {
        let request = self.unanswered.get(self.taken).filter(|request| request.end <= read)?;
        self.taken += 1;
        Some(request.response)
    }

    /// Returns the request that it answers.
    #[inline]
    pub fn on_response(&mut self, now: Time) -> Option<Request> {
        self.taken -= 1;
        if let Arrivals::Closed { due, think_time } = &mut self.arrivals {
            let next = now + *think_time;
            due.insert(due.partition_point(|other| *other <= next), next);
        }
        self.unanswered.pop_front()
    }

    /// Whether a packet of a response gets an ACK of its own. One that its timer would send goes now.
    #[inline]
    pub fn acks(&mut self, is_large: bool, now: Time) -> bool {
        let is_soon = self.next_due() < now + TCP_DELACK_MIN;
        let waits = std::mem::replace(&mut self.pingpong, is_soon) && is_soon;
        self.owes_ack = waits && !is_large && !self.owes_ack;
        !self.owes_ack
    }

    pub fn oldest_due(&self) -> Option<Time> {
        self.unanswered.front().map(|request| request.due)
    }
}
