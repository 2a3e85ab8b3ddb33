//! Turns counts of operations into cycles by kernel function, as `perf report` would list them.

use std::collections::BTreeMap;

use super::measure::ratio;
use crate::model::outcome::{Context, OpRate, ProfileRow};
use crate::model::sched::{SchedStats, Split};
use crate::scenario::Settings;
use crate::scenario::costs::{Amount, Op};
use crate::units::Time;

/// Where a waiter for a producer lock spins.
pub const SPIN_SYMBOL: &str = "native_queued_spin_lock_slowpath";
pub const USER_SYMBOL: &str = "[application's own work]";
const BUSY_LOOP_SYMBOL: &str = "napi_busy_loop";
const SIBLING_SYMBOL: &str = "[sharing the core with a hyperthread]";

/// One context's work, summed over CPUs.
#[derive(Clone, Debug)]
struct Work {
    context: Context,
    counts: [Split<u64>; Op::COUNT],
    spin: f64,
    user: f64,
    busy_loop: f64,
    sibling: f64,
}

pub struct Profile<'a> {
    settings: &'a Settings,
    work: Vec<Work>,
    /// Pages of 4096 B that were read.
    pages: f64,
    cycles: BTreeMap<(Context, &'a str), f64>,
    total: f64,
}

impl<'a> Profile<'a> {
    pub fn new(settings: &'a Settings, stats: &SchedStats, pages: f64) -> Self {
        let cycles_in = |time: Time| settings.host.clock.cycles_in(time).0;
        let sum_over_cpus = |context| {
            let mut work = Work {
                context,
                counts: [Split::default(); Op::COUNT],
                spin: 0.0,
                user: 0.0,
                busy_loop: 0.0,
                sibling: 0.0,
            };
            for tally in stats.cpus.iter().map(|cpu| &cpu.tallies[context as usize]) {
                for (sum, count) in work.counts.iter_mut().zip(&tally.counts) {
                    (sum.all, sum.remote) = (sum.all + count.all, sum.remote + count.remote);
                }
                (work.spin, work.user) =
                    (work.spin + cycles_in(tally.spin), work.user + cycles_in(tally.user));
                work.busy_loop += cycles_in(tally.busy_loop);
                work.sibling += cycles_in(tally.sibling);
            }
            work
        };
        let work: Vec<Work> = Context::ALL
            .into_iter()
            .filter(|context| *context != Context::Other)
            .map(sum_over_cpus)
            .collect();

        let mut cycles = BTreeMap::new();
        for work in &work {
            let paid = |op: Op, amount: Amount| {
                let count = work.counts[op as usize];
                count.all as f64 * amount.cycles.0 + count.remote as f64 * amount.remote.0
            };
            let of_costs = (settings.paid_costs()).map(|(symbol, ops, amount)| {
                (symbol, ops.iter().map(|&op| paid(op, amount)).sum())
            });
            let times = [
                (SPIN_SYMBOL, work.spin),
                (USER_SYMBOL, work.user),
                (BUSY_LOOP_SYMBOL, work.busy_loop),
                (SIBLING_SYMBOL, work.sibling),
            ];
            for (symbol, spent) in of_costs.chain(times) {
                if spent > 0.0 {
                    *cycles.entry((work.context, symbol)).or_insert(0.0) += spent;
                }
            }
        }
        Self { settings, work, pages, total: cycles.values().sum(), cycles }
    }

    fn counts(&self, op: Op) -> impl Iterator<Item = Split<u64>> {
        self.work.iter().map(move |work| work.counts[op as usize])
    }

    pub fn count(&self, op: Op) -> u64 {
        self.counts(op).map(|count| count.all).sum()
    }

    pub fn cycles_per_page(&self) -> f64 {
        ratio(self.total, self.pages)
    }

    /// The share of all cycles that these operations took, remote costs aside.
    pub fn percent_in(&self, ops: &[Op]) -> f64 {
        let op_costs = self.settings.op_costs();
        100.0
            * ratio(
                ops.iter().map(|&op| self.count(op) as f64 * op_costs[op as usize].cycles.0).sum(),
                self.total,
            )
    }

    pub fn rows(&self) -> Vec<ProfileRow> {
        let row = |(&(context, symbol), &cycles): (&(Context, &str), &f64)| ProfileRow {
            context,
            symbol: symbol.to_owned(),
            percent: 100.0 * cycles / self.total,
            cycles_per_page: ratio(cycles, self.pages),
        };
        self.cycles.iter().map(row).collect()
    }

    pub fn operations(&self) -> Vec<OpRate> {
        let rate = |&op: &Op| OpRate {
            op,
            all: ratio(self.count(op) as f64, self.pages),
            remote: ratio(
                self.counts(op).map(|count| count.remote).sum::<u64>() as f64,
                self.pages,
            ),
        };
        Op::ALL.iter().map(rate).collect()
    }
}
