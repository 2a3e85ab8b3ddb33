//! Responses on their way back to the clients. Only the link's rate holds them up, and none is lost.

use std::collections::VecDeque;

use crate::model::counters::counters;
use crate::model::ids::FlowId;
use crate::model::latency::Latency;
use crate::model::sched::time_of;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// A TSO packet of a response.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub flow: FlowId,
    pub arrival: Time,
    /// Whether it has more than one segment, which the client acknowledges at once.
    pub is_large: bool,
    pub is_last: bool,
    pub bytes: Bytes,
    busy: Time,
}

counters! {
    #[derive(Copy, Default)]
    ReplyStats {
        bytes: Bytes,
        busy: Time,
        answered: u64,
        /// Picoseconds that the answered requests spent waiting at their clients.
        client_wait: f64,
    }
}

#[derive(Clone, Debug)]
pub struct Replies {
    under_way: VecDeque<Reply>,
    free_at: Time,
    latency: Latency,
    stats: ReplyStats,
    mss: Bytes,
    framing: Bytes,
    picos_per_byte: f64,
}

impl Replies {
    pub fn new(settings: &Settings) -> Self {
        Self {
            under_way: VecDeque::new(),
            free_at: Time::ZERO,
            latency: Latency::new(Time::NEVER),
            stats: ReplyStats::default(),
            mss: settings.mss(),
            framing: settings.frame() - settings.mss(),
            picos_per_byte: 8e12 / settings.link.rate.0.min(settings.pcie_slot_rate().0),
        }
    }

    /// Returns when it has left.
    #[inline]
    pub fn send(&mut self, flow: FlowId, bytes: Bytes, is_last: bool, ready: Time) -> Time {
        let on_link = bytes + self.framing * bytes.0.div_ceil(self.mss.0);
        let busy = time_of(on_link.0 as f64 * self.picos_per_byte);
        // Far beyond any run, and short enough to add to.
        self.free_at = (self.free_at.max(ready) + busy).min(Time::from_secs(1_000_000));
        let (arrival, is_large) = (self.free_at, bytes > self.mss);
        self.under_way.push_back(Reply { flow, arrival, is_large, is_last, bytes, busy });
        arrival
    }

    #[inline]
    pub fn next_arrival(&self) -> Time {
        self.under_way.front().map_or(Time::NEVER, |reply| reply.arrival)
    }

    #[inline]
    pub fn take_by(&mut self, time: Time) -> Option<Reply> {
        let reply = self.under_way.pop_front_if(|reply| reply.arrival <= time)?;
        self.stats.bytes += reply.bytes;
        self.stats.busy += reply.busy;
        Some(reply)
    }

    /// Counts a request that was `due`, and then `written`, and is answered `now`.
    #[inline]
    pub fn count_answer(&mut self, due: Time, written: Time, now: Time) {
        self.stats.answered += 1;
        self.stats.client_wait += (written - due).0 as f64;
        self.latency.record(1, due, due, now);
    }

    pub fn restart_latency(&mut self, now: Time) {
        self.latency = Latency::new(now);
    }

    pub fn latency(&self) -> &Latency {
        &self.latency
    }

    pub fn stats(&self) -> ReplyStats {
        self.stats
    }
}
