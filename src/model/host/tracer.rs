//! Records every step, lock acquisition and pool level in a window of time.

use super::{Cpu, Host};
use crate::model::outcome::{LockSpan, PoolKind, PoolLevel, StepSpan, Trace};
use crate::units::Time;

/// The most spans that a trace keeps, which bounds its memory.
const SPANS_MAX: usize = 400_000;
const POOLS: [PoolKind; 2] = [PoolKind::Header, PoolKind::Payload];

#[derive(Clone, Debug)]
pub struct Tracer {
    window: (Time, Time),
    trace: Trace,
    /// The step that each CPU is in.
    open: Vec<Option<StepSpan>>,
    /// The cache and ring of each pool, as last recorded.
    levels: Vec<Option<(u64, u64)>>,
}

impl Host<'_> {
    /// From now on, every lock serves its acquisitions one at a time.
    pub fn start_trace(&mut self, window: (Time, Time)) {
        // A long step, such as a refill from gen_pool, may have begun well before.
        let under_way = |cpu: &Cpu| {
            let (core, context, now) = (cpu.core, cpu.context, self.now);
            let span = StepSpan { core, context, label: "(already running)", start: now, end: now };
            (!cpu.is_idle()).then_some(span)
        };
        let open = self.cpus.iter().map(under_way).collect();
        let levels = vec![None; POOLS.len() * self.queues.len()];
        self.tracer = Some(Tracer { window, trace: Trace::default(), open, levels });
        self.queues
            .iter_mut()
            .flat_map(|queue| &mut queue.pools)
            .for_each(|pool| pool.lock.log = Some(Vec::new()));
    }

    pub fn stop_trace(&mut self) -> Trace {
        self.queues
            .iter_mut()
            .flat_map(|queue| &mut queue.pools)
            .for_each(|pool| pool.lock.serve_until(self.now));
        (0..self.cpus.len()).for_each(|cpu| self.trace_step_end(cpu));
        self.queues
            .iter_mut()
            .flat_map(|queue| &mut queue.pools)
            .for_each(|pool| pool.lock.log = None);
        let mut trace = self.tracer.take().map(|tracer| tracer.trace).unwrap_or_default();
        trace.steps.sort_by_key(|step| (step.start, step.core));
        trace.locks.sort_by_key(|lock| (lock.requested, lock.core));
        trace
    }

    #[cold]
    pub(super) fn trace_step(&mut self) {
        let Some(tracer) = &mut self.tracer else { return };
        let cpu = &self.cpus[self.step.cpu];
        let span = StepSpan {
            core: cpu.core,
            context: cpu.context,
            label: self.step.label,
            start: self.now,
            end: self.now,
        };
        tracer.open[self.step.cpu] = Some(span);
    }

    #[cold]
    pub(super) fn trace_step_end(&mut self, cpu: usize) {
        let Some(Tracer { window, trace, open, levels }) = &mut self.tracer else { return };
        trace.truncated |= trace.steps.len() + trace.locks.len() + trace.levels.len() > SPANS_MAX;
        let full = trace.truncated;
        let wanted = |start: Time, end: Time| !full && end > window.0 && start < window.1;
        let step = open[cpu].take().map(|step| StepSpan { end: self.now, ..step });
        trace
            .steps
            .extend(step.filter(|step| step.end > step.start && wanted(step.start, step.end)));

        let pools = self.queues.iter_mut().enumerate().flat_map(|(queue, state)| {
            POOLS.into_iter().zip(&mut state.pools).map(move |pool| (queue, pool))
        });
        for ((queue, (pool, state)), recorded) in pools.zip(levels) {
            let served = state.lock.log.iter_mut().flat_map(|log| log.drain(..));
            trace.locks.extend(served.filter(|one| wanted(one.requested, one.released)).map(
                |one| LockSpan {
                    queue,
                    pool,
                    core: self.cpus[one.cpu].core,
                    requested: one.requested,
                    granted: one.granted,
                    released: one.released,
                    handoff: one.handoff,
                },
            ));
            let (cache, ring) = (state.pages.cache().0, state.pages.ring().0);
            if wanted(self.now, self.now) && recorded.replace((cache, ring)) != Some((cache, ring))
            {
                trace.levels.push(PoolLevel { time: self.now, queue, pool, cache, ring });
            }
        }
    }
}
