//! Freeing skbs, on the spot or on the CPU that built them.

use super::{Skb, Stack};
use crate::model::ids::CpuId;
use crate::model::memory::{Heads, Memory, Payload, ShareId};
use crate::model::sched::Scheduler;
use crate::model::topology::Route;
use crate::scenario::costs::Op;

/// Deferred skbs freed in one step.
const FLUSH_STEP: usize = 4;

/// An skb that only waits to be freed.
#[derive(Clone, Copy, Debug)]
pub struct SpentSkb {
    pub route: Route,
    pub heads: Heads,
    pub frags: u64,
    pub payload: Payload,
}

impl SpentSkb {
    #[inline]
    pub fn new(route: Route, skb: &Skb, share: Option<ShareId>) -> Self {
        let payload = share.map_or(Payload::Own(skb.space), Payload::Shared);
        Self { route, heads: skb.heads, frags: skb.frags, payload }
    }

    /// An application on another CPU does this with bottom halves on, but is not local anyway.
    #[inline]
    pub(super) fn free(self, memory: &mut Memory, sched: &mut Scheduler) {
        let distance = self.route.fetch(self.route.app_cpu, sched.cpu());
        sched.charge_from(Op::SkbFree, 1 + self.heads.chained(), distance);
        memory.put_heads(self.route.queue, self.heads, sched);
        memory.put_frags(self.route, self.payload, self.frags, sched);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct DeferList {
    /// Skbs that other CPUs have handed back.
    waiting: Vec<SpentSkb>,
    /// Those that are being freed.
    flushing: Vec<SpentSkb>,
}

impl Stack {
    /// `skb_attempt_defer_free`: hands the skb back to the CPU that built it, if its list has room.
    #[inline]
    pub fn defer_free(&mut self, skb: SpentSkb, memory: &mut Memory, sched: &mut Scheduler) {
        let home = skb.route.napi_cpu;
        let waiting = &mut self.defer_lists[home].waiting;
        if home == sched.cpu() || waiting.len() >= self.skb_defer_max {
            return skb.free(memory, sched);
        }
        sched.charge(Op::SkbDefer, 1);
        waiting.push(skb);
        if waiting.len() == self.skb_defer_max / 2 + 1 {
            sched.raise_softirq(home);
            sched.interrupt(home);
        }
    }

    /// `skb_defer_free_flush` takes the whole list at once.
    #[inline]
    pub fn take_deferred(&mut self, cpu: CpuId) {
        let DeferList { waiting, flushing } = &mut self.defer_lists[cpu];
        flushing.append(waiting);
    }

    /// Frees some of the deferred skbs that were taken. False if none is left.
    #[inline]
    pub fn flush_step(&mut self, memory: &mut Memory, sched: &mut Scheduler) -> bool {
        let flushing = &mut self.defer_lists[sched.cpu()].flushing;
        if flushing.is_empty() {
            return false;
        }
        sched.set_label("skb_defer_free_flush");
        for _ in 0..FLUSH_STEP {
            let Some(skb) = flushing.pop() else { break };
            skb.free(memory, sched);
        }
        true
    }

    pub fn spent_skbs(&self) -> impl Iterator<Item = &SpentSkb> {
        self.defer_lists.iter().flat_map(|list| list.waiting.iter().chain(&list.flushing))
    }
}
