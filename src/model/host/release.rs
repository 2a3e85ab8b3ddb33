//! How long the application keeps zero-copy buffers, and how it returns them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Host;
use super::app::Phase;
use super::cpu::After;
use super::step::Call;
use super::tokens::{TokenQueue, Tokens};
use crate::engine::Stream;
use crate::model::outcome::PoolKind;
use crate::model::pool::BULK_MAX;
use crate::scenario::Settings;
use crate::scenario::choices::{Api, HoldDistribution, Recycle, TokenRanges, TokenStore};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages, Time};

/// `MAX_DONTNEED_FRAGS`.
const TOKENS_PER_CALL: u64 = 1024;
/// `MAX_DONTNEED_TOKENS`.
const RANGES_PER_CALL: u64 = 128;
/// Tokens returned in one step, when nothing waits for the CPU.
const RELEASE_STEP: u64 = 4 * BULK_MAX;
/// How often an application with nothing to read tries a full refill ring again.
const REFILL_RETRY: Time = Time::from_micros(20);

/// The buffers that an application has.
#[derive(Clone, Debug)]
pub struct Holdings {
    /// By the time from which they may be returned, then in the order read.
    kept: BinaryHeap<Reverse<(Time, u64, Tokens)>>,
    runs_kept: u64,
    tokens_kept: u64,
    /// How long the data of the current read is kept.
    hold: Time,
    pub returnable: TokenQueue,
    /// How many of those it has decided to return.
    pub to_return: u64,
    /// How many of those the current call still returns.
    in_call: u64,
    random: Stream,
}

impl Holdings {
    pub fn new(random: Stream) -> Self {
        Self {
            kept: BinaryHeap::new(),
            runs_kept: 0,
            tokens_kept: 0,
            hold: Time::ZERO,
            returnable: TokenQueue::default(),
            to_return: 0,
            in_call: 0,
            random,
        }
    }

    /// All the tokens, whether or not they may be returned yet.
    pub fn len(&self) -> u64 {
        self.tokens_kept + self.returnable.len()
    }

    #[inline]
    pub fn start_read(&mut self, Settings { app, .. }: &Settings) {
        self.hold = match app.hold_distribution {
            HoldDistribution::Fixed => app.hold,
            HoldDistribution::Exponential => self.random.exponential(app.hold),
            HoldDistribution::Lognormal => self.random.lognormal(app.hold, app.hold_sigma),
        };
    }

    #[inline]
    pub fn add(&mut self, tokens: Tokens, now: Time) {
        if self.hold == Time::ZERO {
            return self.returnable.push(tokens);
        }
        self.runs_kept += 1;
        self.tokens_kept += tokens.count;
        self.kept.push(Reverse((now + self.hold, self.runs_kept, tokens)));
    }

    #[inline]
    fn next_expiry(&self) -> Time {
        self.kept.peek().map_or(Time::NEVER, |Reverse((time, ..))| *time)
    }

    #[inline]
    fn expire(&mut self, now: Time) {
        while self.next_expiry() <= now
            && let Some(Reverse((.., tokens))) = self.kept.pop()
        {
            self.tokens_kept -= tokens.count;
            self.returnable.push(tokens);
        }
    }

    /// How many tokens the next `SO_DEVMEM_DONTNEED` call returns.
    #[inline]
    pub fn call_size(&self, Settings { app, .. }: &Settings) -> u64 {
        let size = self.to_return.min(app.release_max).min(TOKENS_PER_CALL);
        if app.token_ranges == TokenRanges::Single || size <= RANGES_PER_CALL {
            return size.min(RANGES_PER_CALL);
        }
        let (mut tokens, mut ranges) = (0, 0);
        for run in self.returnable.iter() {
            ranges += u64::from(run.starts_range || tokens == 0);
            if tokens >= size || ranges > RANGES_PER_CALL {
                break;
            }
            tokens += run.count;
        }
        tokens.min(size)
    }

    #[cfg(test)]
    pub fn iter(&self) -> impl Iterator<Item = &Tokens> {
        self.kept.iter().map(|Reverse((.., tokens))| tokens).chain(self.returnable.iter())
    }
}

impl Host<'_> {
    /// Decides whether to return buffers now, and says what the application does next.
    #[inline]
    pub(super) fn plan_release(&mut self, flow: usize) -> Phase {
        let settings = &self.settings.app;
        let state = &mut self.flows[flow];
        let holdings = &mut state.app.holdings;
        holdings.expire(self.now);
        if holdings.returnable.len() >= settings.release_batch {
            holdings.to_return = holdings.returnable.len();
        }
        let blocked = self.queues[state.queue].refill_ring.len() >= settings.refill_entries;
        if holdings.to_return > 0 && !blocked { Phase::Releasing } else { Phase::Ready }
    }

    /// Sets the timer of an application that goes to sleep with buffers to return later.
    #[inline]
    pub(super) fn watch_holdings(&mut self, flow: usize) {
        let holdings = &self.flows[flow].app.holdings;
        let retry = if holdings.to_return > 0 { self.now + REFILL_RETRY } else { Time::NEVER };
        let time = retry.min(holdings.next_expiry());
        if time != Time::NEVER {
            self.set_app_timer(flow, time);
        }
    }

    /// Returns some buffers, and says whether that was all for now.
    #[inline]
    pub(super) fn release_step(&mut self, flow: usize) -> (bool, After) {
        if self.settings.app.api == Api::Zcrx {
            self.write_refill_entries(flow);
            return (true, After::User);
        }
        self.dontneed_step(flow);
        (self.flows[flow].app.holdings.to_return == 0, After::Kernel)
    }

    /// zcrx needs no system call: the driver's refill picks the entries up.
    #[inline]
    fn write_refill_entries(&mut self, flow: usize) {
        let state = &mut self.flows[flow];
        let (holdings, ring) = (&mut state.app.holdings, &mut self.queues[state.queue].refill_ring);
        let mut quota = holdings.to_return.min(self.settings.app.refill_entries - ring.len());
        holdings.to_return -= quota;
        while let Some(tokens) = holdings.returnable.take(&mut quota) {
            self.memory.held -= tokens.space;
            self.memory.in_use -= tokens.space;
            ring.push(tokens);
        }
    }

    /// `sock_devmem_dontneed`. It puts pages with bottom halves on, so never directly.
    #[inline]
    fn dontneed_step(&mut self, flow: usize) {
        let settings = self.settings;
        self.step.label = "sock_devmem_dontneed";
        self.step.call = Call::Release;
        let state = &mut self.flows[flow];
        let (queue, holdings) = (state.queue, &mut state.app.holdings);
        if holdings.in_call == 0 {
            self.meter.charge(Op::ReleaseCall, 1);
            holdings.in_call = holdings.call_size(settings);
        }

        // Each unlock runs a pending softirq, and an interrupt cannot wait for many walks of gen_pool.
        let bulk = settings.pool.recycle == Recycle::Bulk;
        let per_lock = if bulk { BULK_MAX } else { 1 };
        let room = self.queues[queue].pool(PoolKind::Payload).pages.room();
        let step = if self.cpus[state.cpu].softirq.pending {
            per_lock
        } else {
            room.0.clamp(per_lock, RELEASE_STEP)
        };
        let count = holdings.in_call.min(if bulk { step - step % BULK_MAX } else { step });
        holdings.in_call -= count;
        holdings.to_return -= count;
        let store = if settings.kernel.token_store == TokenStore::Xarray {
            Op::XarrayErase
        } else {
            Op::ArrayToken
        };
        self.meter.charge(store, count);

        if bulk {
            for done in (0..count).step_by(BULK_MAX as usize) {
                let pages = self.put_tokens(flow, BULK_MAX.min(count - done), Op::TokenPutBulk);
                let recycled = self.queues[queue].pool_mut(PoolKind::Payload).pages.put_bulk(pages);
                self.settle(queue, PoolKind::Payload, recycled);
            }
        } else {
            let pages = self.put_tokens(flow, count, Op::TokenPut);
            self.recycle(queue, PoolKind::Payload, pages, false);
        }
    }

    /// Drops the references of the next `count` tokens, and returns the pages that this frees.
    #[inline]
    fn put_tokens(&mut self, flow: usize, mut count: u64, op: Op) -> Pages {
        let state = &mut self.flows[flow];
        self.meter.charge(op, count);
        let (mut freed, mut remote) = (Bytes::ZERO, 0);
        while let Some(tokens) = state.app.holdings.returnable.take(&mut count) {
            let put = self.memory.shares.put_tokens(tokens);
            self.memory.held -= tokens.space;
            freed += put.freed;
            remote +=
                if put.skb_freed_on.is_some_and(|cpu| cpu != state.cpu) { tokens.count } else { 0 };
        }
        self.meter.surcharge(op, remote);
        let queue = state.queue;
        self.free_space(queue, freed)
    }
}
