//! Records every step, lock acquisition and pool level in a window of time.

use crate::model::host::{View, Witness};
use crate::model::ids::{CpuId, Id, PerCpu, PerQueue, QueueId};
use crate::model::outcome::{LockSpan, PoolKind, PoolLevel, StepSpan, Trace};
use crate::model::sched::Acquisition;
use crate::units::Time;

/// The most spans that a trace keeps, which bounds its memory.
const SPANS_MAX: usize = 400_000;

#[derive(Clone, Debug)]
pub struct Tracer {
    window: (Time, Time),
    trace: Trace,
    /// The step that each CPU is in.
    open: PerCpu<Option<StepSpan>>,
    /// The cache and ring of each pool, as last recorded.
    levels: PerQueue<[Option<(u64, u64)>; 2]>,
}

fn pools(host: View<'_>) -> impl Iterator<Item = (QueueId, PoolKind)> + use<> {
    host.topology.napi_cpus.ids().flat_map(|queue| PoolKind::ALL.map(|kind| (queue, kind)))
}

fn step_on(host: View<'_>, cpu: CpuId, label: &'static str) -> Option<StepSpan> {
    let (core, now) = (host.topology.cores[cpu], host.sched.now());
    host.sched.running(cpu).map(|context| StepSpan { core, context, label, start: now, end: now })
}

impl Tracer {
    pub fn start(host: View<'_>, window: (Time, Time)) -> Self {
        Self {
            window,
            trace: Trace::default(),
            // A long step, such as a refill from gen_pool, may have begun well before.
            open: host.topology.cores.map(|cpu, _| step_on(host, cpu, "(already running)")),
            levels: host.topology.napi_cpus.map(|_, _| [None; 2]),
        }
    }

    pub fn finish(mut self, host: View<'_>) -> Trace {
        self.open.ids().for_each(|cpu| self.close_step(host, cpu));
        for (queue, pool) in pools(host) {
            let log = host.sched.lock_log_until_now(host.memory.lock(queue, pool));
            self.record_pool(host, queue, pool, &log);
        }
        self.trace.steps.sort_by_key(|step| (step.start, step.core));
        self.trace.locks.sort_by_key(|lock| (lock.requested, lock.core));
        self.trace
    }

    fn wants(&self, start: Time, end: Time) -> bool {
        !self.trace.truncated && end > self.window.0 && start < self.window.1
    }

    fn close_step(&mut self, host: View<'_>, cpu: CpuId) {
        let Trace { steps, locks, levels, truncated } = &mut self.trace;
        *truncated |= steps.len() + locks.len() + levels.len() > SPANS_MAX;
        let step = self.open[cpu].take().map(|step| StepSpan { end: host.sched.now(), ..step });
        let step = step.filter(|step| step.end > step.start && self.wants(step.start, step.end));
        self.trace.steps.extend(step);
    }

    fn record_pool(&mut self, host: View<'_>, id: QueueId, pool: PoolKind, log: &[Acquisition]) {
        let (queue, time) = (id.index(), host.sched.now());
        for &Acquisition { cpu, requested, granted, released, handoff } in log {
            if self.wants(requested, released) {
                let core = host.topology.cores[cpu];
                let span = LockSpan { queue, pool, core, requested, granted, released, handoff };
                self.trace.locks.push(span);
            }
        }
        let pages = host.memory.pool(id, pool);
        let (cache, ring) = (pages.cache().0, pages.ring().0);
        if self.wants(time, time)
            && self.levels[id][pool as usize].replace((cache, ring)) != Some((cache, ring))
        {
            self.trace.levels.push(PoolLevel { time, queue, pool, cache, ring });
        }
    }
}

impl Witness for Tracer {
    fn step_started(&mut self, host: View<'_>, cpu: CpuId) {
        self.open[cpu] = step_on(host, cpu, host.sched.label());
    }

    fn step_ended(&mut self, host: View<'_>, cpu: CpuId) {
        self.close_step(host, cpu);
        for (queue, pool) in pools(host) {
            self.record_pool(host, queue, pool, host.sched.lock_log(host.memory.lock(queue, pool)));
        }
    }
}
