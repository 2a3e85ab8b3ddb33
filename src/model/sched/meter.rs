//! Charges every operation to a CPU and a context, and adds up the time of the current step.

use crate::model::counters::{Counter, counters};
use crate::model::ids::{CpuId, Id};
use crate::model::outcome::Context;
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Cycles, Time};

/// A number of operations, or a cost in picoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split<T> {
    pub all: T,
    /// The part for data that came from another CPU.
    pub remote: T,
}

impl Counter for Split<u64> {
    fn since(&self, before: &Self) -> Self {
        Self { all: self.all - before.all, remote: self.remote - before.remote }
    }
}

counters! {
    /// What one context of one CPU has done.
    Tally {
        counts: [Split<u64>; Op::COUNT],
        /// Spinning on producer locks.
        spin: Time,
        /// Work outside the kernel.
        user: Time,
        /// Busy polls that found nothing.
        busy_loop: Time,
        /// What steps took longer because the other hyperthread was busy.
        sibling: Time,
    }
}

impl Tally {
    const EMPTY: Self = Self {
        counts: [Split { all: 0, remote: 0 }; Op::COUNT],
        spin: Time::ZERO,
        user: Time::ZERO,
        busy_loop: Time::ZERO,
        sibling: Time::ZERO,
    };
}

/// No step is longer, so that absurd costs cannot overflow the clock.
const STEP_MAX: f64 = Time::from_secs(10_000).0 as f64;

#[derive(Clone, Debug)]
pub struct Meter {
    op_costs: [Split<f64>; Op::COUNT],
    /// Boxed, so that the one in use can trade places with `active`.
    #[allow(clippy::vec_box)]
    tallies: Vec<Box<Tally>>,
    /// Tally number `current`, which a charge reaches without an index.
    active: Box<Tally>,
    current: usize,
    /// Picoseconds in the step so far. A float, because a byte can cost a fraction of one.
    spent: f64,
}

/// The cost of each operation in picoseconds.
pub fn op_costs(settings: &Settings) -> [Split<f64>; Op::COUNT] {
    let picos = |cycles: Cycles| cycles.0 * 1e12 / settings.host.clock.0;
    settings
        .op_costs()
        .map(|amount| Split { all: picos(amount.cycles), remote: picos(amount.remote) })
}

/// Picoseconds as a time.
#[inline]
pub fn time_of(picos: f64) -> Time {
    // Through i64, which converts in one instruction.
    Time((if picos < STEP_MAX { picos } else { STEP_MAX }) as i64 as u64)
}

impl Meter {
    pub fn new(settings: &Settings, cpus: usize) -> Self {
        Self {
            op_costs: op_costs(settings),
            tallies: vec![Box::new(Tally::EMPTY); cpus * Context::ALL.len()],
            active: Box::new(Tally::EMPTY),
            current: 0,
            spent: 0.0,
        }
    }

    pub fn set_costs(&mut self, settings: &Settings) {
        self.op_costs = op_costs(settings);
    }

    /// Charges what follows to this CPU and context.
    #[inline]
    pub fn enter(&mut self, cpu: CpuId, context: Context) {
        let next = cpu.index() * Context::ALL.len() + context as usize;
        if next != self.current {
            std::mem::swap(&mut self.active, &mut self.tallies[self.current]);
            std::mem::swap(&mut self.active, &mut self.tallies[next]);
            self.current = next;
        }
    }

    #[inline]
    pub fn charge(&mut self, op: Op, count: u64) {
        self.active.counts[op as usize].all += count;
        self.spent += count as i64 as f64 * self.op_costs[op as usize].all;
    }

    /// As `charge` for each in turn, with the sum kept in a register meanwhile.
    #[inline(always)]
    pub fn charge_all<const N: usize>(&mut self, charges: [(Op, u64); N]) {
        let (mut spent, counts) = (self.spent, &mut self.active.counts);
        for (op, count) in charges {
            counts[op as usize].all += count;
            spent += count as i64 as f64 * self.op_costs[op as usize].all;
        }
        self.spent = spent;
    }

    /// Charges only the remote cost.
    #[inline]
    pub fn surcharge(&mut self, op: Op, count: u64) {
        self.active.counts[op as usize].remote += count;
        self.spent += count as i64 as f64 * self.op_costs[op as usize].remote;
    }

    /// Counts work done under a lock, and returns its picoseconds: the lock decides when they pass.
    #[inline]
    pub fn charge_locked(&mut self, op: Op, count: u64) -> f64 {
        self.active.counts[op as usize].all += count;
        count as i64 as f64 * self.op_costs[op as usize].all
    }

    /// Records what sharing a lock added to a step that is already under way.
    #[inline]
    pub fn record_contention(&mut self, handoffs: u64, spin: Time) {
        let tally = &mut self.active;
        tally.counts[Op::PoolLock as usize].remote += handoffs;
        tally.spin += spin;
    }

    pub fn work(&mut self, time: Time) {
        self.active.user += time;
        self.spent += time.0 as f64;
    }

    pub fn busy_loop(&mut self, time: Time) {
        self.active.busy_loop += time;
        self.spent += time.0 as f64;
    }

    /// Makes the step so far take `factor` times as long.
    pub fn slow_down(&mut self, factor: f64) {
        let more = time_of(self.spent * (factor - 1.0));
        self.active.sibling += more;
        self.spent += more.0 as f64;
    }

    /// Cuts the step down to `limit`, and returns the time that is charged and has yet to pass.
    #[inline]
    pub fn postpone_beyond(&mut self, limit: Time) -> Time {
        let excess = self.spent().saturating_sub(limit);
        if excess > Time::ZERO {
            self.spent = limit.0 as f64;
        }
        excess
    }

    /// Lets postponed time pass.
    pub fn resume(&mut self, time: Time) {
        self.spent += time.0 as f64;
    }

    #[inline]
    pub fn spent(&self) -> Time {
        time_of(self.spent)
    }

    /// Ends the step and returns its length outside locks.
    #[inline]
    pub fn finish(&mut self) -> Time {
        time_of(std::mem::take(&mut self.spent))
    }

    pub fn cost_of(&self, op: Op) -> Split<f64> {
        self.op_costs[op as usize]
    }

    pub fn tally(&self, cpu: CpuId, context: Context) -> &Tally {
        let index = cpu.index() * Context::ALL.len() + context as usize;
        if index == self.current { &self.active } else { &self.tallies[index] }
    }

    /// All the picoseconds in a tally.
    pub fn busy(&self, tally: &Tally) -> f64 {
        let ops = tally.counts.iter().zip(&self.op_costs);
        let kernel: f64 = ops
            .map(|(count, amount)| {
                count.all as f64 * amount.all + count.remote as f64 * amount.remote
            })
            .sum();
        kernel + (tally.spin + tally.user + tally.busy_loop + tally.sibling).0 as f64
    }

    pub fn reset(&mut self) {
        self.tallies.iter_mut().chain([&mut self.active]).for_each(|tally| **tally = Tally::EMPTY);
        self.spent = 0.0;
    }
}
