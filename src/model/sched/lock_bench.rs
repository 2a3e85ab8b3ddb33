//! The kernel's cross-CPU benchmark of the page pool: CPUs that do nothing but return pages.

use super::lock::{Claim, SpinLock};
use super::meter::{op_costs, time_of};
use crate::model::ids::{CpuId, Id};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Cycles, Time};

const PAGES_EACH: u64 = 10_000;

/// What each of `cpus` takes for a page, with `work` outside the lock between two.
pub fn cycles_for_a_return(settings: &Settings, cpus: usize, work: Cycles) -> Cycles {
    let (op_costs, clock) = (op_costs(settings), settings.host.clock);
    let [taking, producing] = [Op::PoolLock, Op::PoolProduce].map(|op| op_costs[op as usize]);
    let mut lock = SpinLock::new(&settings.pool.lock, time_of(taking.remote), 1);
    let hold = time_of(taking.all + producing.all);
    let gap = time_of(work.0 * 1e12 / clock.0).max(Time(1));
    for cpu in (0..cpus).map(CpuId::new) {
        lock.claim(Claim { cpu, next: gap, left: PAGES_EACH, hold, gap, ..Claim::default() });
    }
    let claims = (0..cpus).filter_map(|cpu| lock.finish(CpuId::new(cpu), Time(u64::MAX / 2)).ok());
    let end = claims.map(|claim| claim.next).max().unwrap_or_default();
    Cycles(clock.cycles_in(end).0 / PAGES_EACH as f64)
}
