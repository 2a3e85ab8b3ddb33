//! devmem TCP. `recvmsg` gives a token for each frag, and `SO_DEVMEM_DONTNEED` takes tokens back.
//!
//! The skb and the token each hold a reference to a page, and whichever drops last recycles it.

use super::holdings::Holdings;
use super::misses::Misses;
use super::read::{Piece, Read};
use super::{AppStats, Receive, Traits};
use crate::engine::Stream;
use crate::linux::{
    DMABUF_CMSG_SPACE, MAX_DONTNEED_FRAGS, MAX_DONTNEED_TOKENS, XDP_BULK_QUEUE_SIZE,
};
use crate::model::memory::{Backing, Memory};
use crate::model::outcome::PoolKind;
use crate::model::sched::{After, Call, Scheduler, Sleep};
use crate::model::stack::Socket;
use crate::model::topology::Route;
use crate::scenario::Settings;
use crate::scenario::choices::{Recycle, TokenRanges, TokenStore};
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// Tokens returned in one step, when nothing waits for the CPU.
const RELEASE_STEP: u64 = 4 * XDP_BULK_QUEUE_SIZE;

#[derive(Clone, Debug)]
pub struct Devmem {
    route: Route,
    holdings: Holdings,
    /// The tokens that the current read has given.
    in_read: u64,
    /// The tokens that the current release call has yet to return.
    in_call: u64,
    failure: Option<String>,
    read_size: Bytes,
    control_size: Bytes,
    release_max: u64,
    merges_ranges: bool,
    recycles_in_bulk: bool,
    prefetches: bool,
    misses: Misses,
    /// Storing a token, and erasing it.
    token_ops: (Op, Op),
}

impl Devmem {
    /// How many tokens the next `SO_DEVMEM_DONTNEED` call returns.
    #[inline]
    fn call_size(&self) -> u64 {
        let size = self.holdings.to_return().min(self.release_max).min(MAX_DONTNEED_FRAGS);
        if !self.merges_ranges || size <= MAX_DONTNEED_TOKENS {
            return size.min(MAX_DONTNEED_TOKENS);
        }
        let (mut tokens, mut ranges) = (0, 0);
        for run in self.holdings.returnable().iter() {
            ranges += u64::from(run.starts_range || tokens == 0);
            if tokens >= size || ranges > MAX_DONTNEED_TOKENS {
                break;
            }
            tokens += run.count;
        }
        tokens.min(size)
    }
}

impl Receive for Devmem {
    const TRAITS: Traits =
        Traits { backing: Backing::Dmabuf, sleep: Sleep::Plain, adjusts_per_skb: true };

    fn new(settings: &Settings, route: Route, random: Stream) -> Self {
        let app = &settings.app;
        Self {
            route,
            holdings: Holdings::new(settings, random),
            in_read: 0,
            in_call: 0,
            failure: None,
            read_size: app.read_size,
            control_size: app.control_size,
            release_max: app.release_max,
            merges_ranges: app.token_ranges == TokenRanges::Merged,
            recycles_in_bulk: settings.pool.recycle == Recycle::Bulk,
            prefetches: settings.kernel.prefetch_refs,
            misses: match settings.kernel.prefetch_refs {
                true => Misses::new(settings, Op::DevmemPrefetch, None),
                false => Misses::new(settings, Op::DevmemFrag, Some(Op::DevmemFragAlone)),
            },
            token_ops: match settings.kernel.token_store {
                TokenStore::Xarray => (Op::XarrayAlloc, Op::XarrayErase),
                TokenStore::Array => (Op::ArrayToken, Op::ArrayToken),
            },
        }
    }

    #[inline]
    fn start_read(&mut self, sched: &mut Scheduler) -> Read {
        sched.charge(Op::ReadCall, 1);
        let frags_left = self.control_size.0 / DMABUF_CMSG_SPACE.0;
        if frags_left == 0 {
            self.failure = Some(format!(
                "recvmsg fails with ETOOSMALL, because app.control_size ({}) cannot hold one cmsg of {DMABUF_CMSG_SPACE}.",
                self.control_size
            ));
        }
        self.holdings.start_read();
        Read { frags_left, ..Read::of(self.read_size) }
    }

    #[inline]
    fn take(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        sched.set_label("tcp_recvmsg_dmabuf");
        self.misses.charge(piece, memory, sched);
        if self.prefetches {
            sched.charge(Op::DevmemFrag, piece.frags);
        }
        sched.charge(self.token_ops.0, piece.frags);
        self.in_read += piece.frags;
        // The hold begins when the application gets to the token.
        let taken_at = sched.now() + sched.time_for(Op::TokenTaken, self.in_read);
        self.holdings.borrow(piece, memory, taken_at);
    }

    /// Meanwhile the socket is free, so TCP acknowledges new data and the sender runs ahead.
    #[inline]
    fn goes_on(
        &mut self,
        _: &mut Read,
        _: &Socket,
        _: &mut AppStats,
        sched: &mut Scheduler,
    ) -> bool {
        sched.charge(Op::TokenTaken, std::mem::take(&mut self.in_read));
        false
    }

    /// A read fails with EAGAIN first.
    #[inline]
    fn wait(&mut self, sched: &mut Scheduler) {
        sched.charge(Op::ReadCall, 1);
        sched.charge(Op::WaitCall, 1);
    }

    #[inline]
    fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    fn holdings(&self) -> Option<&Holdings> {
        Some(&self.holdings)
    }

    #[inline]
    fn plan_release(&mut self, _: &Memory, now: Time) -> bool {
        self.holdings.plan_release(now)
    }

    #[inline]
    fn next_release(&self, _: Time) -> Time {
        self.holdings.next_expiry()
    }

    /// `sock_devmem_dontneed`.
    #[inline]
    fn release_step(&mut self, memory: &mut Memory, sched: &mut Scheduler) -> (bool, After) {
        sched.set_label("sock_devmem_dontneed");
        sched.set_call(Call::Release);
        if self.in_call == 0 {
            sched.charge(Op::ReleaseCall, 1);
            self.in_call = self.call_size();
        }

        // Each unlock runs a pending softirq, and an interrupt cannot wait for many walks of gen_pool.
        let (queue, bulk) = (self.route.queue, self.recycles_in_bulk);
        let per_lock = if bulk { XDP_BULK_QUEUE_SIZE } else { 1 };
        let room = memory.pool(queue, PoolKind::Payload).room().0;
        let step =
            if sched.softirq_pending() { per_lock } else { room.clamp(per_lock, RELEASE_STEP) };
        let count = self.in_call.min(if bulk { step - step % XDP_BULK_QUEUE_SIZE } else { step });
        self.in_call -= count;
        sched.charge(self.token_ops.1, count);
        let tokens = self.holdings.give_up(count);
        if bulk {
            memory.put_tokens_bulk(queue, tokens, count, sched);
        } else {
            memory.put_tokens(queue, tokens, count, sched);
        }
        (self.holdings.to_return() == 0, After::Kernel)
    }
}
