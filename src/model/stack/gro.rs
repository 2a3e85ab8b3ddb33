//! Software GRO: from the driver's packets to skbs.

use super::Skb;
use crate::linux::{GRO_HASH_BUCKETS, GRO_NORMAL_BATCH, MAX_GRO_SKBS};
use crate::model::geometry::{Footprint, Geometry};
use crate::model::ids::FlowId;
use crate::model::memory::{Heads, Memory};
use crate::model::sched::Scheduler;
use crate::model::topology::Route;
use crate::model::wire::Segments;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// Packets of one flow from the NIC: a run of single segments, or one aggregate.
#[derive(Clone, Copy, Debug)]
pub struct Packets {
    pub flow: FlowId,
    pub segments: Segments,
    /// Segments in each packet.
    pub per_packet: u64,
    /// When the first and the last segment arrived.
    pub arrived: (Time, Time),
    /// Whether the last packet carries PSH.
    pub push: bool,
}

/// An skb that may still grow.
#[derive(Clone, Copy, Debug)]
struct Held {
    flow: FlowId,
    skb: Skb,
    /// Frags in the last skb of its `frag_list`, or in itself.
    tail_frags: u64,
    since: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Gro {
    /// Those that are finished and wait to go to the stack, and then those that are held, the oldest
    /// first. One table stands for the kernel's buckets, and an skb is finished where it lies.
    skbs: Vec<Held>,
    ready: usize,
    ready_segments: u64,
    segments_max: u64,
    frags_max: u64,
    spacing: Time,
}

impl Gro {
    pub(super) fn new(settings: &Settings, geometry: &Geometry) -> Self {
        Self {
            skbs: Vec::new(),
            ready: 0,
            ready_segments: 0,
            segments_max: geometry.gro_segments,
            frags_max: settings.kernel.max_skb_frags,
            spacing: geometry.spacing,
        }
    }

    #[inline]
    pub(super) fn holds_any(&self) -> bool {
        self.skbs.len() > self.ready
    }

    #[inline]
    pub(super) fn has_batch(&self) -> bool {
        self.ready_segments >= GRO_NORMAL_BATCH
    }

    pub(super) fn skbs(&self) -> impl Iterator<Item = (FlowId, &Skb)> {
        self.skbs.iter().map(|held| (held.flow, &held.skb))
    }

    /// Takes packets from `run` until a batch is ready, and returns how many.
    #[inline]
    pub(super) fn receive(
        &mut self,
        run: &mut Packets,
        footprint: Footprint,
        budget: u64,
        route: Route,
        memory: &mut Memory,
        sched: &mut Scheduler,
    ) -> u64 {
        // While this is true, the last of `skbs` is this flow's.
        let mut is_held = self.bring_to_end(run.flow);
        let mut packets = 0;
        while packets < budget && run.segments.count > 0 && !self.has_batch() {
            let accepts = |held: &Held| {
                held.skb.segments.end() == run.segments.seq
                    && held.skb.segments.count + run.per_packet <= self.segments_max
            };
            if !(is_held && self.skbs.last().is_some_and(accepts)) {
                if is_held {
                    self.finish_last();
                }
                // This skb and its head will be written by the reader's CPU, and have been before.
                sched.surcharge(Op::RxPacket, route.distance.into());
                self.start_skb(run, sched.now());
            }
            packets += self.add_packets(run, footprint, budget - packets, route, memory, sched);
            is_held = !(run.segments.count == 0 && run.push || self.segments_max == 1);
            if !is_held {
                self.finish_last();
            }
        }
        if self.skbs.len() - self.ready > GRO_HASH_BUCKETS * MAX_GRO_SKBS {
            self.finish(self.ready);
        }
        packets
    }

    /// Moves the flow's skb, if there is one, to the end of `skbs`.
    #[inline]
    fn bring_to_end(&mut self, flow: FlowId) -> bool {
        let held = &mut self.skbs[self.ready..];
        let Some(index) = held.iter().rposition(|held| held.flow == flow) else {
            return false;
        };
        if index + 1 < held.len() {
            held[index..].rotate_left(1);
        }
        true
    }

    /// Holds an skb without packets, which the next one will head.
    #[inline]
    fn start_skb(&mut self, run: &Packets, now: Time) {
        let segments = { run.segments }.split_front(0);
        let heads = Heads::default();
        let skb = Skb {
            segments,
            arrived: run.arrived,
            space: Bytes::ZERO,
            frags: 0,
            heads,
            push: false,
            larger_heads: Bytes::ZERO,
        };
        self.skbs.push(Held { flow: run.flow, skb, tail_frags: 0, since: now });
    }

    /// `skb_gro_receive` for as many packets of `run` as go into the last held skb. Returns how many.
    #[inline]
    fn add_packets(
        &mut self,
        run: &mut Packets,
        footprint: Footprint,
        budget: u64,
        route: Route,
        memory: &mut Memory,
        sched: &mut Scheduler,
    ) -> u64 {
        let Some(Held { skb, tail_frags, .. }) = self.skbs.last_mut() else { return 0 };
        let starts = skb.segments.count == 0;
        // A packet that was copied, or whose frags do not fit, joins the `frag_list` with its header.
        let chains =
            !starts && (footprint.frags == 0 || *tail_frags + footprint.frags > self.frags_max);
        if chains {
            *tail_frags = 0;
            skb.heads.chain();
        }
        let mut packets = match run.per_packet {
            1 if footprint.frags > 0 => {
                budget.min(run.segments.count).min(self.segments_max - skb.segments.count)
            }
            _ => 1,
        };
        if *tail_frags + packets * footprint.frags > self.frags_max {
            packets = (self.frags_max.saturating_sub(*tail_frags) / footprint.frags).max(1);
        }

        let segments = packets * run.per_packet;
        skb.segments.append(run.segments.split_front(segments));
        skb.push = run.push && run.segments.count == 0;
        run.arrived.0 += self.spacing * segments;
        skb.arrived.1 =
            if run.segments.count == 0 { run.arrived.1 } else { run.arrived.0 - self.spacing };
        skb.space += footprint.space * packets;
        skb.larger_heads += footprint.larger_head * packets;
        skb.frags += footprint.frags * packets;
        *tail_frags += footprint.frags * packets;
        sched.charge(Op::GroMerge, packets - u64::from(starts));
        let keeper = (starts || chains).then_some(&mut skb.heads);
        memory.use_headers(route.queue, keeper, packets, footprint.header_slots, sched);
        packets
    }

    #[inline]
    fn finish_last(&mut self) {
        self.finish(self.skbs.len() - 1);
    }

    #[inline]
    fn finish(&mut self, index: usize) {
        debug_assert!(self.skbs[index].skb.segments.count > 0);
        self.ready_segments += self.skbs[index].skb.segments.count;
        if index > self.ready {
            self.skbs[self.ready..=index].rotate_right(1);
        }
        self.ready += 1;
    }

    /// Finishes the skbs that were started before `cutoff`.
    #[inline]
    pub(super) fn flush(&mut self, cutoff: Time) {
        for index in self.ready..self.skbs.len() {
            if self.skbs[index].since < cutoff {
                self.finish(index);
            }
        }
    }

    #[inline]
    pub(super) fn deliver(&mut self, mut receive: impl FnMut(FlowId, &Skb)) {
        for held in &self.skbs[..self.ready] {
            receive(held.flow, &held.skb);
        }
        if self.holds_any() {
            self.skbs.drain(..self.ready);
        } else {
            self.skbs.clear();
        }
        (self.ready, self.ready_segments) = (0, 0);
    }
}
