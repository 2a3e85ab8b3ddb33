//! The application's end of one connection: what it has read, and the buffers that it holds.

use super::holdings::Holdings;
use super::read::Read;
use super::{Receive, Receiver, Shared, Traits, dispatch};
use crate::model::counters::counters;
use crate::model::ids::FlowId;
use crate::model::memory::{Memory, ShareId};
use crate::model::sched::{After, Scheduler};
use crate::model::stack::{Env, Socket, SpentSkb, Stack};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The golden ratio in 16 bits, whose multiples spread evenly.
const SPREAD: u16 = 40503;

counters! {
    #[derive(Copy, Default)]
    AppStats {
        read_calls: u64,
        read_frags: u64,
        cq_full: u64,
        enospc: u64,
    }
}

#[derive(Clone, Debug)]
pub struct Reader {
    receiver: Receiver,
    /// The references of the first skb in the receive queue, once some of it is lent.
    share: Option<ShareId>,
    /// Where in an skb the next latency sample is taken.
    sample_at: u16,
    last_read: Time,
    /// When its worker next looks at its buffers.
    pub(super) watched_at: Time,
    stats: AppStats,
}

impl Shared {
    /// Reads from the flow's first skb. Returns false if the read can take no more.
    #[inline]
    pub(super) fn read_step(
        &mut self,
        flow: FlowId,
        read: &mut Read,
        traits: Traits,
        stack: &mut Stack,
        env: &mut Env<'_>,
    ) -> bool {
        let (reader, socket, now) =
            (&mut self.readers[flow], stack.socket_mut(flow), env.sched.now());
        let Some((&skb, offset)) = socket.front().filter(|_| read.has_room()) else {
            return false;
        };
        let (route, length) = (socket.route(), socket.length_of(&skb));
        let mut piece = read.cut(&skb, route, length, offset, &mut reader.share);
        // A later visit finds the skb in the cache, and is part of the call's cost.
        if offset == Bytes::ZERO {
            env.sched.charge_from(Op::SkbRead, 1, route.distance);
        }
        socket.consume(piece.bytes);
        self.copied += piece.bytes;
        if traits.adjusts_per_skb {
            socket.adjust_space(env.sched);
        }
        if let Some(steps) = &mut self.steps {
            piece.is_whole = steps.read(flow, piece.bytes, env.wire, env.sched);
        }
        reader.last_read = now;
        reader.stats.read_frags += piece.frags;
        dispatch!(&mut reader.receiver, take(&mut piece, env.memory, env.sched));
        if offset + piece.bytes < length {
            return true;
        }

        let distance = socket.write(env);
        env.sched.charge_from(Op::SkbUncharge, 1, distance);
        socket.eat_front();
        read.skbs_left = read.skbs_left.saturating_sub(skb.members());
        // One segment stands for the skb, each time from another place in it.
        reader.sample_at = reader.sample_at.wrapping_add(SPREAD);
        let (first, last) = skb.arrived;
        let typical = first + Time(((last - first).0 >> 16) * u64::from(reader.sample_at));
        self.latency.record(skb.segments.count, typical, first, now);
        stack.defer_free(SpentSkb::new(route, &skb, reader.share.take()), env.memory, env.sched);
        true
    }
}

impl Reader {
    pub(super) fn new(receiver: Receiver) -> Self {
        Self {
            receiver,
            share: None,
            sample_at: 0,
            last_read: Time::ZERO,
            watched_at: Time::NEVER,
            stats: AppStats::default(),
        }
    }

    #[inline]
    pub(super) fn start_read(&mut self, sched: &mut Scheduler) -> Read {
        self.stats.read_calls += 1;
        dispatch!(&mut self.receiver, start_read(sched))
    }

    #[inline]
    pub(super) fn goes_on(
        &mut self,
        read: &mut Read,
        socket: &Socket,
        sched: &mut Scheduler,
    ) -> bool {
        dispatch!(&mut self.receiver, goes_on(read, socket, &mut self.stats, sched))
    }

    #[inline]
    pub(super) fn wait(&mut self, sched: &mut Scheduler) {
        dispatch!(&mut self.receiver, wait(sched));
    }

    #[inline]
    pub(super) fn plan_release(&mut self, memory: &Memory, now: Time) -> bool {
        dispatch!(&mut self.receiver, plan_release(memory, now))
    }

    #[inline]
    pub(super) fn next_release(&self, now: Time) -> Time {
        dispatch!(&self.receiver, next_release(now))
    }

    #[inline]
    pub(super) fn release_step(&mut self, env: &mut Env<'_>) -> (bool, After) {
        dispatch!(&mut self.receiver, release_step(env.memory, env.sched))
    }

    pub fn stats(&self) -> AppStats {
        self.stats
    }

    pub fn last_read(&self) -> Time {
        self.last_read
    }

    /// Why it can never read again.
    #[inline]
    pub fn failure(&self) -> Option<&str> {
        dispatch!(&self.receiver, failure())
    }

    fn holdings(&self) -> Option<&Holdings> {
        dispatch!(&self.receiver, holdings())
    }

    /// The buffers that it has, whether or not they may be returned yet.
    pub fn held(&self) -> u64 {
        self.holdings().map_or(0, Holdings::len)
    }

    /// Those of them that belong to a message that is not whole.
    pub fn held_in_part(&self) -> u64 {
        self.holdings().map_or(0, Holdings::in_part)
    }

    /// The part of what it has that it is done with, and has not returned yet.
    pub fn batched(&self) -> Bytes {
        let runs = self.holdings().into_iter().flat_map(|held| held.returnable().iter());
        runs.map(|tokens| tokens.space).sum()
    }

    /// Whether it will return buffers without reading more.
    pub fn will_release(&self) -> bool {
        self.holdings().is_some_and(Holdings::will_release)
    }

    /// Its tokens, and the share of the skb that it is reading.
    #[cfg(test)]
    pub fn audit(&self) -> (Vec<crate::model::memory::Tokens>, Option<ShareId>) {
        (self.holdings().into_iter().flat_map(Holdings::iter).copied().collect(), self.share)
    }
}
