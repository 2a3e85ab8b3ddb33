//! io_uring zcrx. A multishot request posts a completion for each frag, and the application returns
//! buffers through the refill ring, where the driver's refill picks them up.

use super::holdings::Holdings;
use super::misses::Misses;
use super::read::{Piece, Read};
use super::{AppStats, Receive, Traits};
use crate::engine::Stream;
use crate::linux::{IO_LOCAL_TW_DEFAULT_MAX, IO_SKBS_PER_CALL_LIMIT};
use crate::model::memory::{Backing, Memory};
use crate::model::sched::{After, Scheduler, Sleep};
use crate::model::stack::Socket;
use crate::model::topology::Route;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Time};

/// The kernel's comparison admits one more than its limit.
const SKBS_PER_PASS: u64 = IO_SKBS_PER_CALL_LIMIT + 1;
/// How often an application with nothing to read tries a full refill ring again.
const REFILL_RETRY: Time = Time::from_micros(20);

#[derive(Clone, Debug)]
pub struct Zcrx {
    route: Route,
    holdings: Holdings,
    failure: Option<String>,
    read_size: Bytes,
    cq_entries: u64,
    refill_entries: u64,
    misses: Misses,
    rearms: bool,
    requeues: bool,
    has_slept: bool,
    /// How often this call may still run a request that has queued itself again.
    requeues_left: u64,
}

impl Receive for Zcrx {
    const TRAITS: Traits =
        Traits { backing: Backing::Areas, sleep: Sleep::Io, adjusts_per_skb: false };

    fn new(settings: &Settings, route: Route, random: Stream) -> Self {
        let app = &settings.app;
        Self {
            route,
            holdings: Holdings::new(settings, random),
            failure: None,
            read_size: app.read_size,
            cq_entries: app.cq_entries,
            refill_entries: app.refill_entries,
            misses: Misses::new(settings, Op::ZcrxFrag, Some(Op::ZcrxFragAlone)),
            rearms: app.rearm,
            requeues: settings.linux().requeues_zcrx,
            has_slept: true,
            requeues_left: 0,
        }
    }

    #[inline]
    fn start_read(&mut self, sched: &mut Scheduler) -> Read {
        sched.charge(Op::UringEnter, 1);
        self.holdings.start_read();
        // `io_cqring_wait`: a call that was woken runs only the work that it waited for.
        let has_slept = std::mem::take(&mut self.has_slept);
        self.requeues_left =
            if self.requeues && !has_slept { IO_LOCAL_TW_DEFAULT_MAX - 1 } else { 0 };
        Read { frags_left: self.cq_entries, skbs_left: SKBS_PER_PASS, ..Read::of(self.read_size) }
    }

    #[inline]
    fn take(&mut self, piece: &mut Piece<'_>, memory: &mut Memory, sched: &mut Scheduler) {
        sched.set_label("io_zcrx_recv");
        self.misses.charge(piece, memory, sched);
        self.holdings.borrow(piece, memory, sched.now());
    }

    /// The request goes round again in the same call when data came meanwhile, or as task work.
    #[inline]
    fn goes_on(
        &mut self,
        read: &mut Read,
        socket: &Socket,
        stats: &mut AppStats,
        sched: &mut Scheduler,
    ) -> bool {
        if socket.front().is_none() {
            return false;
        }
        stats.cq_full += u64::from(read.frags_left == 0);
        if read.bytes == read.bytes_max {
            return false;
        }
        let is_requeued = read.skbs_left == 0 || self.requeues && read.frags_left == 0;
        match is_requeued {
            true if self.requeues_left > 0 => self.requeues_left -= 1,
            false if socket.was_signalled() => {}
            _ => return false,
        }
        // A pass that can post nothing ends the request.
        if read.frags_left == 0 {
            stats.enospc += 1;
            sched.charge(Op::UringEnter, u64::from(self.rearms));
            self.failure = (!self.rearms).then(|| format!(
                "The completion queue filled its {} entries, the zcrx request ended with ENOSPC, and the \
                 application did not submit it again. Set app.rearm, or raise app.cq_entries.",
                self.cq_entries
            ));
            return false;
        }
        read.skbs_left = SKBS_PER_PASS;
        true
    }

    /// io_uring waits inside its one call.
    #[inline]
    fn wait(&mut self, sched: &mut Scheduler) {
        self.has_slept = true;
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
    fn plan_release(&mut self, memory: &Memory, now: Time) -> bool {
        self.holdings.plan_release(now)
            && memory.refill_entries(self.route.queue) < self.refill_entries
    }

    #[inline]
    fn next_release(&self, now: Time) -> Time {
        let retry = if self.holdings.to_return() > 0 { now + REFILL_RETRY } else { Time::NEVER };
        retry.min(self.holdings.next_expiry())
    }

    /// Writing refill entries needs no system call.
    #[inline]
    fn release_step(&mut self, memory: &mut Memory, _: &mut Scheduler) -> (bool, After) {
        let queue = self.route.queue;
        let room = self.refill_entries - memory.refill_entries(queue);
        let mut count = self.holdings.to_return().min(room);
        let returnable = self.holdings.give_up(count);
        while let Some(tokens) = returnable.take(&mut count) {
            memory.write_refill_entries(queue, tokens);
        }
        (true, After::User)
    }
}
