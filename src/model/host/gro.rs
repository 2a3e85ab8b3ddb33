//! The driver's receive loop and software GRO: from completions to skbs.

use super::Host;
use super::napi::DELIVERY_BATCH;
use crate::model::geometry::Footprint;
use crate::model::nic::Completion;
use crate::model::outcome::PoolKind;
use crate::model::socket::{Heads, Skb};
use crate::scenario::choices::{self, BudgetUnit, DummyRecycle};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages, Time};

/// Eight buckets of eight flows.
const HELD_MAX: usize = 64;

/// An skb that may still grow.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub flow: usize,
    pub skb: Skb,
    /// Frags in the last skb of its `frag_list`, or in itself.
    tail_frags: u64,
    since: Time,
}

#[derive(Clone, Debug, Default)]
pub struct Gro {
    /// The oldest first.
    pub held: Vec<Held>,
    /// Finished, and waiting to go to the stack.
    pub ready: Vec<Held>,
    pub ready_segments: u64,
}

impl Gro {
    #[inline]
    pub fn holds_any(&self) -> bool {
        !self.held.is_empty()
    }

    /// Moves the flow's skb, if there is one, to the end of `held`.
    #[inline]
    fn bring_to_end(&mut self, flow: usize) -> bool {
        let Some(index) = self.held.iter().rposition(|held| held.flow == flow) else {
            return false;
        };
        if index + 1 < self.held.len() {
            self.held[index..].rotate_left(1);
        }
        true
    }

    #[inline]
    fn finish_last(&mut self) {
        if let Some(held) = self.held.pop() {
            self.ready_segments += held.skb.segments.count;
            self.ready.push(held);
        }
    }

    #[cold]
    fn evict_oldest(&mut self) {
        self.held.rotate_left(1);
        self.finish_last();
    }

    /// `napi_gro_flush`. Given the length of a jiffy, it keeps what was started in this one.
    #[inline]
    pub fn flush(&mut self, jiffy: Option<Time>, now: Time) {
        if self.holds_any() {
            let cutoff = jiffy.map_or(Time::NEVER, |jiffy| jiffy * (now.0 / jiffy.0));
            for held in self.held.extract_if(.., |held| held.since < cutoff) {
                self.ready_segments += held.skb.segments.count;
                self.ready.push(held);
            }
        }
    }
}

impl Host<'_> {
    /// Takes packets from the first completion until an skb is ready. Returns the budget used.
    #[inline]
    pub(super) fn receive_packets(&mut self, queue: usize, budget: u64) -> u64 {
        let mut run = self.queues[queue].ring.completions[0];
        let footprint = self.geometry.footprints[run.per_packet as usize];
        let limit = self.geometry.gro_segments;
        // While this is true, the last of `held` is this flow's.
        let mut is_held = self.queues[queue].gro.bring_to_end(run.flow);
        let mut packets = 0;
        while packets < budget
            && run.segments.count > 0
            && self.queues[queue].gro.ready_segments < DELIVERY_BATCH
        {
            let gro = &mut self.queues[queue].gro;
            let accepts = |held: &Held| {
                held.skb.segments.end() == run.segments.seq
                    && held.skb.segments.count + run.per_packet <= limit
            };
            if !(is_held && gro.held.last().is_some_and(accepts)) {
                if is_held {
                    gro.finish_last();
                }
                self.start_skb(queue, &run);
            }
            packets += self.add_packets(queue, &mut run, footprint, budget - packets);
            is_held = !(run.segments.count == 0 && run.push || limit == 1);
            if !is_held {
                self.queues[queue].gro.finish_last();
            }
        }

        let state = &mut self.queues[queue];
        if state.gro.held.len() > HELD_MAX {
            state.gro.evict_oldest();
        }
        match run.segments.count {
            0 => drop(state.ring.completions.pop_front()),
            _ => state.ring.completions[0] = run,
        }
        self.charge_packets(queue, packets, run.per_packet, footprint);
        match self.settings.driver.budget_unit {
            BudgetUnit::Aggregate => packets,
            BudgetUnit::Segment => packets * run.per_packet,
        }
    }

    /// Holds an skb without packets, which the next one will head.
    #[inline]
    fn start_skb(&mut self, queue: usize, run: &Completion) {
        // This skb and its head will be written by the reader's CPU, and have been before.
        self.meter.surcharge(Op::RxPacket, u64::from(self.flows[run.flow].remote));
        let segments = { run.segments }.split_front(0);
        let skb = Skb {
            segments,
            arrived: run.arrived,
            space: Bytes::ZERO,
            frags: 0,
            heads: Heads::default(),
        };
        self.queues[queue].gro.held.push(Held {
            flow: run.flow,
            skb,
            tail_frags: 0,
            since: self.now,
        });
    }

    /// `skb_gro_receive` for as many packets of `run` as go into the last held skb. Returns how many.
    #[inline]
    fn add_packets(
        &mut self,
        queue: usize,
        run: &mut Completion,
        footprint: Footprint,
        budget: u64,
    ) -> u64 {
        let Some(held) = self.queues[queue].gro.held.last_mut() else { return 0 };
        let frags_max = self.settings.kernel.max_skb_frags;
        let starts = held.tail_frags == 0;
        // A packet whose frags do not fit joins the `frag_list` whole, and keeps its header.
        let chains = !starts && held.tail_frags + footprint.frags > frags_max;
        if chains {
            held.tail_frags = 0;
        }
        let mut packets = match run.per_packet {
            1 => budget
                .min(run.segments.count)
                .min(self.geometry.gro_segments - held.skb.segments.count),
            _ => 1,
        };
        if held.tail_frags + packets * footprint.frags > frags_max {
            packets = (frags_max.saturating_sub(held.tail_frags) / footprint.frags).max(1);
        }

        let segments = packets * run.per_packet;
        held.skb.segments.append(run.segments.split_front(segments));
        run.arrived.0 += self.link.spacing * segments;
        held.skb.arrived.1 =
            if run.segments.count == 0 { run.arrived.1 } else { run.arrived.0 - self.link.spacing };
        held.skb.space += footprint.space * packets;
        held.skb.frags += footprint.frags * packets;
        held.skb.heads.chained += u32::from(chains);
        held.tail_frags += footprint.frags * packets;
        self.meter.charge(Op::GroMerge, packets - u64::from(starts));
        self.use_headers(queue, starts || chains, packets, footprint.header_slots);
        packets
    }

    /// Uses the header slots of `packets`. The last held skb may keep the first one's header.
    #[inline]
    fn use_headers(&mut self, queue: usize, keeps: bool, packets: u64, slots_each: u64) {
        let Some(posted) = self.queues[queue].headers.as_ref().map(|headers| headers.posted())
        else {
            return;
        };
        if posted < packets * slots_each {
            self.cut_headers(queue, packets * slots_each - posted);
        }
        let state = &mut self.queues[queue];
        let Some(headers) = &mut state.headers else { return };
        if keeps && let Some(held) = state.gro.held.last_mut() {
            let heads = &mut held.skb.heads;
            let header = headers.keep();
            match heads.first {
                None => heads.first = Some(header),
                Some(_) => {
                    heads.more = Some(state.chained_headers.insert((header, heads.more)) as u32)
                }
            }
        }
        let merged = packets - u64::from(keeps);
        let dummies = packets * (slots_each - 1);
        let mut discard = |count| if count > 0 { headers.discard(count) } else { Pages::ZERO };
        let (after_merges, after_dummies) = (discard(merged), discard(dummies));
        if merged > 0 {
            self.meter.charge(Op::HeaderPut, merged);
            self.recycle(queue, PoolKind::Header, after_merges, self.is_napi_local(queue));
        }
        if dummies > 0 {
            self.meter.charge(Op::HeaderDummy, dummies);
            self.recycle(
                queue,
                PoolKind::Header,
                after_dummies,
                self.settings.nic.dummy_recycle == DummyRecycle::Direct,
            );
        }
    }

    #[inline]
    fn charge_packets(
        &mut self,
        queue: usize,
        packets: u64,
        per_packet: u64,
        footprint: Footprint,
    ) {
        let state = &mut self.queues[queue];
        state.owed += footprint.space * packets;
        state.moderation.count_packets(packets * per_packet);
        self.counters.driver_segments += packets * per_packet;
        self.meter.charge(Op::RxFrag, packets * footprint.frags);
        self.meter.charge(Op::RxPacket, packets);
        if per_packet > 1 {
            self.meter.charge(Op::RxSegment, packets * (per_packet - 1));
        }
        if self.settings.nic.gro != choices::Gro::Off {
            self.meter.charge(Op::GroReceive, packets);
        }
        if self.geometry.copies_headers {
            self.meter.charge(Op::HeaderCopy, packets);
        }
    }

    /// `gro_normal_list`: hands the finished skbs to their sockets.
    #[inline]
    pub(super) fn deliver(&mut self, queue: usize) {
        for index in 0..self.queues[queue].gro.ready.len() {
            let Held { flow, skb, .. } = self.queues[queue].gro.ready[index];
            self.tcp_v4_rcv(flow, skb);
        }
        let gro = &mut self.queues[queue].gro;
        self.counters.skb_segments += std::mem::take(&mut gro.ready_segments);
        gro.ready.clear();
    }
}
