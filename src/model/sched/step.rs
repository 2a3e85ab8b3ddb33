//! Turns what a step charged into time on its CPU, with its turns at the locks.

use super::lock::{Claim, SpinLock};
use super::meter::time_of;
use super::{Event, Scheduler, WORK_SLICE};
use crate::model::ids::{CpuId, LockId};
use crate::model::outcome::Context;
use crate::scenario::choices::LockMode;
use crate::scenario::costs::Op;
use crate::units::Time;

/// The longest that a system call runs without a chance for interrupts.
const SYSCALL_STEP_MAX: Time = Time::from_micros(10);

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
struct LockUse {
    lock: LockId,
    acquisitions: u64,
    /// Picoseconds under the lock, in all.
    held: f64,
}

impl LockUse {
    #[inline]
    fn hold(&self) -> Time {
        time_of(self.held / self.acquisitions as i64 as f64)
    }
}

/// The step being put together.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    cpu: CpuId,
    follows_idle: bool,
    /// The kernel function that it is under, for a trace.
    label: &'static str,
    call: Call,
    locks: Vec<LockUse>,
}

impl Step {
    #[inline]
    pub(super) fn begin(&mut self, cpu: CpuId, follows_idle: bool) {
        debug_assert!(self.locks.is_empty(), "the last step was never started");
        (self.cpu, self.follows_idle) = (cpu, follows_idle);
    }

    #[inline]
    pub(super) fn follows_idle(&self) -> bool {
        self.follows_idle
    }
}

/// The step that a CPU is in the middle of.
#[derive(Clone, Debug, Default)]
pub(super) struct Running {
    call: Call,
    /// The lock at the end is the one being taken.
    locks: Vec<LockUse>,
    /// The step's other work is spread evenly between its acquisitions.
    gap: Time,
}

#[cfg(test)]
impl Running {
    pub(super) fn waits_for_lock(&self) -> bool {
        !self.locks.is_empty()
    }
}

/// What is left of a long step, such as one that walks gen_pool. It is charged and has yet to pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Postponed {
    left: Time,
    label: &'static str,
    call: Call,
}

impl Postponed {
    #[inline]
    pub fn left(&self) -> Time {
        self.left
    }
}

impl Scheduler {
    /// The CPU whose step is being put together.
    #[inline]
    pub fn cpu(&self) -> CpuId {
        self.step.cpu
    }

    #[inline]
    pub fn context(&self) -> Context {
        self.cpus[self.step.cpu].context
    }

    /// Charges what follows in this step to `context`.
    #[inline]
    pub fn enter(&mut self, context: Context, label: &'static str) {
        self.step.label = label;
        self.this_cpu().context = context;
        self.meter.enter(self.step.cpu, context);
    }

    pub fn label(&self) -> &'static str {
        self.step.label
    }

    #[inline]
    pub fn set_label(&mut self, label: &'static str) {
        self.step.label = label;
    }

    #[inline]
    pub fn set_call(&mut self, call: Call) {
        self.step.call = call;
    }

    #[inline]
    pub fn charge(&mut self, op: Op, count: u64) {
        self.meter.charge(op, count);
    }

    #[inline(always)]
    pub fn charge_all<const N: usize>(&mut self, charges: [(Op, u64); N]) {
        self.meter.charge_all(charges);
    }

    /// Charges only the remote cost.
    #[inline]
    pub fn surcharge(&mut self, op: Op, count: u64) {
        self.meter.surcharge(op, count);
    }

    /// Charges for data that lies at `distance`, which is 0 on this CPU.
    #[inline]
    pub fn charge_from(&mut self, op: Op, count: u64, distance: u32) {
        self.charge(op, count);
        if distance > 0 {
            self.surcharge(op, count * u64::from(distance));
        }
    }

    /// Charges work outside the kernel.
    #[inline]
    pub fn work(&mut self, time: Time) {
        self.meter.work(time);
    }

    /// Charges busy polls that find nothing.
    pub fn busy_loop(&mut self, time: Time) {
        self.set_label("napi_busy_loop");
        self.meter.busy_loop(time);
    }

    /// The length of the step so far, locks aside.
    #[inline]
    pub fn spent(&self) -> Time {
        self.meter.spent()
    }

    /// Whether the step has anything in it, be that only a turn at a lock.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.spent() > Time::ZERO || !self.step.locks.is_empty()
    }

    /// Forgets what bringing the interface up has charged, which takes no simulated time.
    pub fn forget_charges(&mut self) {
        debug_assert_eq!(self.now, Time::ZERO);
        self.step.locks.clear();
        self.meter.reset();
    }

    /// What so many of an operation take, with their data in the cache.
    #[inline]
    pub fn time_for(&self, op: Op, count: u64) -> Time {
        time_of(self.meter.cost_of(op).all * count as f64)
    }

    /// Cuts a system call's step short, so that interrupts get in.
    #[inline]
    pub fn postpone_excess(&mut self) -> Postponed {
        let left = self.meter.postpone_beyond(SYSCALL_STEP_MAX);
        Postponed { left, label: self.step.label, call: self.step.call }
    }

    /// Lets a slice of postponed time pass.
    pub fn resume(&mut self, postponed: &mut Postponed) {
        let slice = WORK_SLICE.min(postponed.left);
        postponed.left -= slice;
        self.step.call = postponed.call;
        self.enter(Context::App, postponed.label);
        self.meter.resume(slice);
    }

    /// A pool's producer lock. At a `distance` of 0 it has a single CPU, which never waits for it.
    pub fn add_lock(&mut self, mode: &LockMode, distance: u32) -> LockId {
        let handoff = time_of(self.meter.cost_of(Op::PoolLock).remote);
        self.locks.push(SpinLock::new(mode, handoff, distance))
    }

    /// How often the lock has gone from one CPU to another.
    pub fn handoffs(&self, lock: LockId) -> u64 {
        self.locks[lock].stats().handoffs
    }

    /// Adds acquisitions to this step, under which `pages` in all go into the pool's ring.
    #[inline]
    pub fn take_lock(&mut self, lock: LockId, acquisitions: u64, pages: u64) {
        debug_assert!(acquisitions > 0);
        let held = self.meter.charge_locked(Op::PoolLock, acquisitions)
            + self.meter.charge_locked(Op::PoolProduce, pages);
        match self.step.locks.iter_mut().find(|used| used.lock == lock) {
            Some(used) => {
                used.acquisitions += acquisitions;
                used.held += held;
            }
            None => self.step.locks.push(LockUse { lock, acquisitions, held }),
        }
    }

    /// Sets the CPU's timer for the end of the step, or of its first run of acquisitions.
    #[inline]
    pub fn start_step(&mut self) {
        let call = std::mem::take(&mut self.step.call);
        if let Some(sibling) = self.cpus[self.step.cpu].sibling
            && self.context() != Context::Other
            && self.running(sibling).is_some()
        {
            self.meter.slow_down(self.smt_slowdown);
        }
        let work = self.meter.finish();
        if self.step.locks.is_empty() {
            self.calls[call as usize] += work;
            self.agenda.set(Event::Cpu(self.step.cpu), self.now + work);
        } else {
            self.start_locked_step(work, call);
        }
    }

    /// Books the time that the step takes if no other CPU gets in its way.
    fn start_locked_step(&mut self, work: Time, call: Call) {
        let Step { cpu, locks, .. } = &mut self.step;
        let cpu = *cpu;
        let acquisitions: u64 = locks.iter().map(|used| used.acquisitions).sum();
        // At least a picosecond, so that a request always comes after its announcement.
        let gap = Time((work.0 / acquisitions).max(1));
        let lead = work.saturating_sub(gap * acquisitions);
        let length = lead + locks.iter().map(|used| (gap + used.hold()) * used.acquisitions).sum();

        if !self.logs_locks && locks.iter().all(|used| !self.locks[used.lock].is_shared()) {
            locks.clear();
            self.agenda.set(Event::Cpu(cpu), self.now + length);
        } else {
            let running = &mut self.cpus[cpu].step;
            std::mem::swap(&mut running.locks, locks);
            (running.gap, running.call) = (gap, call);
            self.claim_next_lock(cpu, lead);
        }
        self.calls[call as usize] += length;
    }

    /// Returns whether there was another lock to take.
    #[inline]
    fn claim_next_lock(&mut self, cpu: CpuId, lead: Time) -> bool {
        let Running { locks, gap, .. } = &self.cpus[cpu].step;
        let Some(used) = locks.last() else { return false };
        let claim = Claim {
            cpu,
            next: self.now + lead + *gap,
            left: used.acquisitions,
            hold: used.hold(),
            gap: *gap,
            ..Claim::default()
        };
        self.agenda.set(Event::Cpu(cpu), self.locks[used.lock].claim(claim));
        true
    }

    /// Carries on with the CPU's locks. Returns whether its step is over.
    #[inline]
    pub fn finish_step(&mut self, cpu: CpuId) -> bool {
        let state = &mut self.cpus[cpu];
        let Some(used) = state.step.locks.last() else { return true };
        match self.locks[used.lock].finish(cpu, self.now) {
            Err(again) => {
                self.agenda.set(Event::Cpu(cpu), again);
                false
            }
            Ok(claim) => {
                state.step.locks.pop();
                if claim.paid_handoffs > 0 || claim.spin > Time::ZERO {
                    self.meter.enter(cpu, state.context);
                    self.meter.record_contention(claim.paid_handoffs, claim.spin);
                    let handoff = time_of(self.meter.cost_of(Op::PoolLock).remote);
                    self.calls[state.step.call as usize] +=
                        claim.spin + handoff * claim.paid_handoffs;
                }
                !self.claim_next_lock(cpu, Time::ZERO)
            }
        }
    }
}
