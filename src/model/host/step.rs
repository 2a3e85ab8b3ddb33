//! Turns what a step charged into time on its CPU, with its turns at the producer locks.

use super::Host;
use crate::model::meter::time_of;
use crate::model::outcome::{Context, PoolKind};
use crate::model::pool::{Claim, Recycled};
use crate::scenario::costs::Op;
use crate::units::Time;

/// The system call that a step is part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Call {
    #[default]
    None,
    Read,
    Release,
}

/// A step's acquisitions of one lock.
#[derive(Clone, Copy, Debug)]
pub struct LockUse {
    queue: usize,
    pool: PoolKind,
    acquisitions: u64,
    /// Picoseconds under the lock, in all.
    held: f64,
}

/// The step being put together.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub cpu: usize,
    /// The kernel function that it is under, for a trace.
    pub label: &'static str,
    pub call: Call,
    locks: Vec<LockUse>,
}

/// The step that a CPU is in the middle of.
#[derive(Clone, Debug, Default)]
pub struct Running {
    call: Call,
    /// The lock at the end is the one being taken.
    pub locks: Vec<LockUse>,
    /// The step's other work is spread evenly between its acquisitions.
    gap: Time,
}

impl Host<'_> {
    /// Charges what follows in this step to `context`.
    #[inline]
    pub(super) fn enter(&mut self, context: Context, label: &'static str) {
        self.step.label = label;
        self.cpus[self.step.cpu].context = context;
        self.meter.enter(self.step.cpu, context);
    }

    /// Adds to this step the acquisitions that a recycle took.
    #[inline]
    pub(super) fn take_lock(&mut self, queue: usize, pool: PoolKind, recycled: Recycled) {
        let acquisitions = recycled.acquisitions;
        let held = self.meter.charge_locked(Op::PoolLock, acquisitions)
            + self.meter.charge_locked(Op::PoolProduce, recycled.produced.0);
        match self.step.locks.iter_mut().find(|lock| lock.queue == queue && lock.pool == pool) {
            Some(lock) => {
                lock.acquisitions += acquisitions;
                lock.held += held;
            }
            None => self.step.locks.push(LockUse { queue, pool, acquisitions, held }),
        }
    }

    /// Sets the CPU's timer for the end of the step, or of its first run of acquisitions.
    #[inline]
    pub(super) fn start_step(&mut self) {
        let cpu = self.step.cpu;
        let call = std::mem::take(&mut self.step.call);
        let work = self.meter.finish();
        if self.step.locks.is_empty() {
            self.book_call(call, work);
            self.timers.set(cpu, self.now + work);
        } else {
            self.start_locked_step(work, call);
        }
        if self.tracer.is_some() {
            self.trace_step();
        }
    }

    /// Books the time that the step takes if no other CPU gets in its way.
    fn start_locked_step(&mut self, work: Time, call: Call) {
        let locks = &self.step.locks;
        let acquisitions: u64 = locks.iter().map(|lock| lock.acquisitions).sum();
        // At least a picosecond, so that a request always comes after its announcement.
        let gap = Time((work.0 / acquisitions).max(1));
        let lead = work.saturating_sub(gap * acquisitions);
        let length = lead + locks.iter().map(|lock| (gap + lock.hold()) * lock.acquisitions).sum();

        if self.tracer.is_none() && locks.iter().all(|lock| !self.queues[lock.queue].shared) {
            self.step.locks.clear();
            self.timers.set(self.step.cpu, self.now + length);
        } else {
            let running = &mut self.cpus[self.step.cpu].running;
            std::mem::swap(&mut running.locks, &mut self.step.locks);
            (running.gap, running.call) = (gap, call);
            self.claim_next_lock(self.step.cpu, lead);
        }
        self.book_call(call, length);
    }

    /// Returns whether there was another lock to take.
    #[inline]
    fn claim_next_lock(&mut self, cpu: usize, lead: Time) -> bool {
        let Running { locks, gap, .. } = &self.cpus[cpu].running;
        let Some(lock) = locks.last() else { return false };
        let claim = Claim {
            cpu,
            next: self.now + lead + *gap,
            left: lock.acquisitions,
            hold: lock.hold(),
            gap: *gap,
            ..Claim::default()
        };
        let end = self.queues[lock.queue].pool_mut(lock.pool).lock.claim(claim);
        self.timers.set(cpu, end);
        true
    }

    /// Carries on with the CPU's locks. Returns whether its step is over.
    #[inline]
    pub(super) fn finish_step(&mut self, cpu: usize) -> bool {
        let state = &mut self.cpus[cpu];
        let Some(lock) = state.running.locks.last() else { return true };
        match self.queues[lock.queue].pool_mut(lock.pool).lock.finish(cpu, self.now) {
            Err(again) => {
                self.timers.set(cpu, again);
                false
            }
            Ok(claim) => {
                state.running.locks.pop();
                if claim.paid_handoffs > 0 || claim.spin > Time::ZERO {
                    let call = state.running.call;
                    self.meter.enter(cpu, state.context);
                    self.meter.record_contention(claim.paid_handoffs, claim.spin);
                    self.book_call(
                        call,
                        claim.spin
                            + time_of(self.meter.price(Op::PoolLock).remote) * claim.paid_handoffs,
                    );
                }
                !self.claim_next_lock(cpu, Time::ZERO)
            }
        }
    }

    #[inline]
    fn book_call(&mut self, call: Call, time: Time) {
        match call {
            Call::None => {}
            Call::Read => self.counters.read_time += time,
            Call::Release => self.counters.release_time += time,
        }
    }
}

impl LockUse {
    #[inline]
    fn hold(&self) -> Time {
        time_of(self.held / self.acquisitions as i64 as f64)
    }
}
