//! The NIC's side of an RX ring: it fills posted buffers, builds aggregates and drops what does not fit.
//!
//! Only the driver posts buffers, so arrivals are worked out when someone looks, a run at a time.

use std::collections::VecDeque;

use crate::model::counters::counters;
use crate::model::geometry::Geometry;
use crate::model::ids::FlowId;
use crate::model::stack::Packets;
use crate::model::wire::{Burst, Segments};
use crate::scenario::Settings;
use crate::scenario::choices::{BudgetUnit, Gro};
use crate::units::{Bytes, Time};

#[derive(Clone, Copy, Debug)]
struct HwGro {
    timeout: Time,
    flows_max: usize,
    /// Whether the driver sees an open aggregate.
    completes_segments: bool,
}

counters! {
    #[derive(Copy, Default)]
    RingStats {
        wire_packets: u64,
        /// Those that were not full, and what they lacked.
        short_packets: u64,
        short: Bytes,
        drops: u64,
        /// Drops while the last refill had failed.
        drops_starved: u64,
        /// Those that overflowed the port's buffer while others waited for the ring.
        drops_port: u64,
    }
}

#[derive(Clone, Debug)]
pub struct RxRing {
    /// Aggregates still growing, the oldest first. Most drivers cannot see them.
    open: VecDeque<Packets>,
    /// What the driver may take.
    completions: VecDeque<Packets>,
    /// Space that the NIC knows of and has not filled.
    posted: Bytes,
    /// Whether the last refill failed.
    starved: bool,
    /// How many segments can wait for a buffer, with a NIC that lets them.
    waiting_room: Option<u64>,
    /// Whether one does.
    is_blocked: bool,
    spacing: Time,
    hw_gro: Option<HwGro>,
    counts_segments: bool,
    stats: RingStats,
}

impl RxRing {
    pub fn new(settings: &Settings, spacing: Time) -> Self {
        let nic = &settings.nic;
        let hw_gro = HwGro {
            timeout: nic.hw_gro_timeout,
            flows_max: nic.hw_gro_max_flows as usize,
            completes_segments: settings.driver.completes_segments,
        };
        let room = nic.port_buffer.0 / settings.frame().0;
        Self {
            open: VecDeque::new(),
            completions: VecDeque::new(),
            posted: Bytes::ZERO,
            starved: false,
            waiting_room: (settings.waits_for_buffers()).then_some(if settings.link.pause_frames {
                u64::MAX
            } else {
                room
            }),
            is_blocked: false,
            counts_segments: settings.driver.budget_unit == BudgetUnit::Segment,
            spacing,
            hw_gro: (nic.gro == Gro::Hardware).then_some(hw_gro),
            stats: RingStats::default(),
        }
    }

    pub fn stats(&self) -> RingStats {
        self.stats
    }

    #[inline]
    pub fn posted(&self) -> Bytes {
        self.posted
    }

    #[inline]
    pub fn is_starved(&self) -> bool {
        self.starved
    }

    /// The doorbell. `starved` says that the driver wanted to post more.
    #[inline]
    pub fn post(&mut self, space: Bytes, starved: bool) {
        self.posted += space;
        self.starved = starved;
        self.is_blocked &= space == Bytes::ZERO;
    }

    #[cfg(test)]
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// What a packet of so many segments counts for, against NAPI's weight and the limit of frames.
    #[inline]
    pub fn frames(&self, packets: u64, segments: u64) -> u64 {
        if self.counts_segments { segments } else { packets }
    }

    /// Whether the driver can see an aggregate that is still open.
    #[inline]
    pub fn shows_aggregate(&self) -> bool {
        !self.open.is_empty() && self.hw_gro.is_some_and(|hw_gro| hw_gro.completes_segments)
    }

    pub fn close_aggregates(&mut self) {
        self.completions.append(&mut self.open);
    }

    /// How many more completions make `limit`.
    #[inline]
    pub fn frames_missing(&self, limit: u64) -> u64 {
        let open = self.open.iter().filter(|_| self.shows_aggregate()).map(|run| run.per_packet);
        let done = self.completions.iter().map(|run| match run.per_packet {
            1 => run.segments.count,
            segments => self.frames(1, segments),
        });
        limit.saturating_sub(open.chain(done).sum())
    }

    /// A time before which there are fewer completions than `limit`, or else `end` or later.
    pub fn frames_due(&self, limit: u64, end: Time, arrivals: &VecDeque<Burst>) -> Time {
        let (mut missing, mut time) = (self.frames_missing(limit), Time::NEVER);
        if missing == 0 {
            return Time::ZERO;
        }
        for burst in arrivals.iter().filter(|_| !self.is_blocked) {
            let count = missing.min(burst.segments.count);
            (missing, time) = (missing - count, burst.arrival + self.spacing * (count - 1));
            if missing == 0 || time >= end {
                break;
            }
        }
        time
    }

    #[inline]
    pub fn has_completions(&self) -> bool {
        !self.completions.is_empty()
    }

    #[inline]
    pub fn first_completion(&self) -> &Packets {
        &self.completions[0]
    }

    /// Lets the driver take packets from the first completion.
    #[inline]
    pub fn complete_with<T>(&mut self, take: impl FnOnce(&mut Packets) -> T) -> T {
        let run = &mut self.completions[0];
        let taken = take(run);
        if run.segments.count == 0 {
            self.completions.pop_front();
        }
        taken
    }

    /// Counts segments that the driver drops for want of a replacement buffer.
    pub fn count_oom_discards(&mut self, segments: u64) {
        self.stats.drops += segments;
        self.stats.drops_starved += segments;
    }

    /// All that is in buffers and not yet with the driver.
    pub fn filled(&self) -> impl Iterator<Item = &Packets> {
        self.open.iter().chain(&self.completions)
    }

    /// Receives all that has arrived by `now`.
    #[inline]
    pub fn advance(
        &mut self,
        now: Time,
        geometry: &Geometry,
        arrivals: &mut VecDeque<Burst>,
        mut on_drop: impl FnMut(FlowId, Segments),
    ) {
        while let Some(&burst) = arrivals.front().filter(|burst| burst.arrival <= now) {
            let arrived = self.arrived_by(&burst, now);
            let mut taken = match self.hw_gro {
                Some(hw_gro) => self.aggregate(burst, arrived, hw_gro, geometry),
                None => self.complete(burst, arrived, geometry),
            };
            if taken == 0 {
                if let Some(room) = self.waiting_room {
                    self.wait(room, now, arrivals, on_drop);
                    break;
                }
                taken = arrived;
                self.stats.drops += taken;
                self.stats.drops_starved += if self.starved { taken } else { 0 };
                on_drop(burst.flow, { burst.segments }.split_front(taken));
            }
            self.stats.wire_packets += taken;
            if taken == burst.segments.count {
                self.stats.short_packets += u64::from(burst.segments.short > Bytes::ZERO);
                self.stats.short += burst.segments.short;
                arrivals.pop_front();
            } else {
                let rest = &mut arrivals[0];
                rest.segments.split_front(taken);
                rest.arrival += self.spacing * taken;
            }
        }
        if let Some(hw_gro) = self.hw_gro {
            self.close_expired(now + Time(1), hw_gro);
            debug_assert!(self.open.len() <= hw_gro.flows_max);
        }
    }

    /// Leaves the bursts where they are, but for those that have found the port's buffer full.
    #[cold]
    fn wait(
        &mut self,
        mut room: u64,
        now: Time,
        arrivals: &mut VecDeque<Burst>,
        mut on_drop: impl FnMut(FlowId, Segments),
    ) {
        self.is_blocked = true;
        if room == u64::MAX {
            return;
        }
        arrivals.retain(|&Burst { flow, segments, arrival, .. }| {
            let stays = room > 0 || arrival + self.spacing * (segments.count - 1) > now;
            room = room.saturating_sub(segments.count);
            if !stays {
                self.stats.drops_port += segments.count;
                on_drop(flow, segments);
            }
            stays
        });
    }

    /// How many of the burst's segments arrive by `time`, which is not before the first does.
    #[inline]
    fn arrived_by(&self, burst: &Burst, time: Time) -> u64 {
        match time - burst.arrival {
            span if span >= self.spacing * (burst.segments.count - 1) => burst.segments.count,
            span => span.0 / self.spacing.0 + 1,
        }
    }

    #[inline]
    fn front_of(&self, mut burst: Burst, count: u64) -> Packets {
        Packets {
            flow: burst.flow,
            push: burst.push && count == burst.segments.count,
            segments: burst.segments.split_front(count),
            per_packet: 1,
            arrived: (burst.arrival, burst.arrival + self.spacing * (count - 1)),
        }
    }

    /// Completes as many of the arrived segments as there are buffers for.
    #[inline(always)]
    fn complete(&mut self, burst: Burst, arrived: u64, geometry: &Geometry) -> u64 {
        let space = geometry.footprint(1, burst.segments.short).space;
        let count = if space * arrived <= self.posted { arrived } else { self.posted.0 / space.0 };
        if count > 0 {
            self.posted -= space * count;
            self.completions.push_back(self.front_of(burst, count));
        }
        count
    }

    /// Adds as many of the arrived segments as the flow's aggregate takes, and returns how many.
    #[inline]
    fn aggregate(&mut self, burst: Burst, arrived: u64, hw_gro: HwGro, geometry: &Geometry) -> u64 {
        self.close_expired(burst.arrival, hw_gro);
        let found = self.open.iter().position(|open| open.flow == burst.flow);
        let (place, had, opened) = match found.map(|index| (index, &self.open[index])) {
            Some((index, open)) if open.segments.end() == burst.segments.seq => {
                (Some(index), open.per_packet, open.arrived.0)
            }
            Some((index, _)) => {
                self.close(index);
                (None, 0, burst.arrival)
            }
            None => (None, 0, burst.arrival),
        };
        let mut count = arrived.min(geometry.aggregate_max() - had);
        if burst.arrival + self.spacing * (count - 1) > opened + hw_gro.timeout {
            count = self.arrived_by(&burst, opened + hw_gro.timeout);
        }
        let short = burst.segments.short;
        let space_of = |segments: u64| {
            geometry.footprint(segments, if segments > had { short } else { Bytes::ZERO }).space
        };
        let available = self.posted + space_of(had);
        while space_of(had + count) > available {
            count -= 1;
        }
        if count == 0 {
            return 0;
        }
        self.posted = available - space_of(had + count);

        let more = Packets { per_packet: count, ..self.front_of(burst, count) };
        // Nothing can follow a short segment.
        let is_full = had + count == geometry.aggregate_max() || short > Bytes::ZERO;
        match place {
            Some(index) => {
                let open = &mut self.open[index];
                open.segments.append(more.segments);
                open.per_packet += count;
                open.arrived.1 = more.arrived.1;
                open.push |= more.push;
                if is_full {
                    self.close(index);
                }
            }
            None => {
                if self.open.len() >= hw_gro.flows_max {
                    self.close(0);
                }
                if is_full { &mut self.completions } else { &mut self.open }.push_back(more);
            }
        }
        count
    }

    #[inline]
    fn close(&mut self, index: usize) {
        let closed = if index == 0 { self.open.pop_front() } else { self.open.remove(index) };
        if let Some(aggregate) = closed {
            self.completions.push_back(aggregate);
        }
    }

    #[inline]
    fn close_expired(&mut self, before: Time, hw_gro: HwGro) {
        while self.open.front().is_some_and(|open| open.arrived.0 + hw_gro.timeout < before) {
            self.close(0);
        }
    }

    /// A time before which the driver has nothing to take, if `next` is the next burst.
    #[inline]
    pub fn quiet_until(&self, next: Option<&Burst>, geometry: &Geometry) -> Time {
        if !self.completions.is_empty() || self.shows_aggregate() {
            return Time::ZERO;
        }
        let next = next.filter(|_| !self.is_blocked);
        let Some(hw_gro) = self.hw_gro else {
            return next.map_or(Time::NEVER, |burst| burst.arrival);
        };
        let timeout = self.open.front().map_or(Time::NEVER, |open| open.arrived.0 + hw_gro.timeout);
        let Some(burst) = next else { return timeout };
        let had = match self.open.iter().find(|open| open.flow == burst.flow) {
            _ if hw_gro.completes_segments => return burst.arrival,
            Some(open) if open.segments.end() == burst.segments.seq => open.per_packet,
            None if self.open.len() < hw_gro.flows_max => 0,
            _ => return timeout.min(burst.arrival),
        };
        let until_full = (geometry.aggregate_max() - had).min(burst.segments.count);
        timeout.min(burst.arrival + hw_gro.timeout.min(self.spacing * (until_full - 1)))
    }
}
