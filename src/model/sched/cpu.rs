//! A CPU, and the choice of what it runs next: interrupts, then softirq, then tasks in turn.

use std::collections::VecDeque;

use super::fair::{Fairness, Side};
use super::meter::time_of;
use super::softirq::Softirq;
use super::step::Running;
use super::{Event, Scheduler};
use crate::model::ids::{CpuId, QueueId, ThreadId};
use crate::model::outcome::Context;
use crate::scenario::costs::Op;
use crate::units::Time;

/// Work outside the kernel is cut into steps of this length, so that interrupts get in.
pub const WORK_SLICE: Time = Time::from_micros(5);
/// Unrelated work has its share of each such period, ahead of all tasks. Interrupts and softirq
/// take their time from both alike, so that a task is never starved.
const OTHER_WORK_PERIOD: Time = Time::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    App(ThreadId),
    Ksoftirqd,
    NapiThread(QueueId),
}

impl Task {
    fn side(self) -> Side {
        if matches!(self, Self::NapiThread(_)) { Side::Napi } else { Side::Others }
    }
}

/// Who puts a CPU's next step together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Nobody: the step goes to `host.softirq_delay`.
    Delayed,
    Interrupt,
    /// A poll that is under way, with bottom halves off.
    Poll(QueueId),
    Softirq,
    Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Idle,
    /// The step goes to a task switch or to unrelated work.
    Taken,
    Run(Task),
}

/// What a task's step leaves its CPU with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    /// It re-enabled bottom halves, so a pending softirq runs now.
    Kernel,
    User,
    Sleep,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IdleTimes {
    pub all: Time,
    pub iowait: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Cpu {
    pub(super) context: Context,
    pub(super) step: Running,
    pub(super) softirq: Softirq,
    irq_pending: bool,
    polling: Option<QueueId>,
    current: Option<Task>,
    run_queue: VecDeque<Task>,
    slice_end: Time,
    /// Whether a pending softirq may start before the next task step.
    bh_enabled: bool,
    /// When unrelated work next arrives, and when the present stretch of it ends.
    other_work: (Time, Time),
    /// When `host.softirq_delay` next stops it.
    delay_from: Time,
    preempts: bool,
    /// `None` unless it has a NAPI thread.
    fairness: Option<Fairness>,
    /// Whether its task is in the middle of a call, which a woken task must wait for.
    is_in_call: bool,
    /// The other hyperthread of its core, if that has work too.
    pub(super) sibling: Option<CpuId>,
    idle_since: Option<Time>,
    idle: IdleTimes,
    pub(super) nr_iowait: usize,
}

impl Cpu {
    pub(super) fn new(
        other_work_from: Time,
        delay_from: Time,
        sibling: Option<CpuId>,
        fairness: Option<Fairness>,
    ) -> Self {
        Self {
            context: Context::Irq,
            step: Running::default(),
            softirq: Softirq::default(),
            irq_pending: false,
            polling: None,
            current: None,
            run_queue: VecDeque::new(),
            slice_end: Time::ZERO,
            bh_enabled: false,
            other_work: (other_work_from, Time::ZERO),
            delay_from,
            preempts: true,
            fairness,
            is_in_call: false,
            sibling,
            idle_since: Some(Time::ZERO),
            idle: IdleTimes::default(),
            nr_iowait: 0,
        }
    }

    /// Whether a waiting task should get the CPU.
    #[inline]
    pub(super) fn need_resched(&self, now: Time) -> bool {
        !self.run_queue.is_empty() && (self.current.is_none() || now >= self.slice_end)
    }

    #[inline]
    pub(super) fn end_slice_of(&mut self, yields: impl FnOnce(ThreadId) -> bool) {
        if let Some(Task::App(current)) = self.current
            && yields(current)
        {
            self.slice_end = Time::ZERO;
        }
    }

    #[inline]
    fn fairness_at(&mut self, now: Time) -> Option<&mut Fairness> {
        let fairness = self.fairness.as_mut()?;
        let current = self.current.map(Task::side);
        let other_waits = self.run_queue.iter().any(|task| Some(task.side()) != current);
        fairness.update(current, other_waits, now);
        Some(fairness)
    }

    /// One of its threads no longer sleeps for I/O.
    #[inline]
    pub(super) fn end_iowait(&mut self, now: Time) {
        self.idle = self.idle_by(now);
        self.idle_since = self.idle_since.map(|_| now);
        self.nr_iowait -= 1;
    }

    pub(super) fn running(&self) -> Option<Context> {
        self.idle_since.is_none().then_some(self.context)
    }

    #[inline]
    pub(super) fn idle_by(&self, now: Time) -> IdleTimes {
        let more = self.idle_since.map_or(Time::ZERO, |since| now - since);
        let iowait = if self.nr_iowait > 0 { more } else { Time::ZERO };
        IdleTimes { all: self.idle.all + more, iowait: self.idle.iowait + iowait }
    }
}

impl Scheduler {
    #[inline]
    pub fn interrupt(&mut self, cpu: CpuId) {
        self.cpus[cpu].irq_pending = true;
        self.rouse(cpu);
    }

    /// Makes a sleeping task runnable. It waits for the current one to sleep or use up its slice.
    #[inline]
    pub fn wake(&mut self, cpu: CpuId, task: Task) {
        let state = &mut self.cpus[cpu];
        debug_assert!(state.current != Some(task), "{task:?} is awake");
        let current = state.current;
        if let Some(fairness) = state.fairness_at(self.now) {
            fairness.on_wake(task.side(), current.map(Task::side));
        }
        state.run_queue.push_back(task);
        self.rouse(cpu);
    }

    /// An idle CPU begins to wake once the step that roused it has got this far.
    #[inline]
    fn rouse(&mut self, cpu: CpuId) {
        if let Some(since) = self.cpus[cpu].idle_since {
            let start = self.idle_states.start(since, self.now + self.meter.spent());
            self.agenda.set_by(Event::Cpu(cpu), start);
        }
    }

    /// Begins a step on `cpu`, to which all that follows is charged.
    #[inline]
    pub fn next_turn(&mut self, cpu: CpuId) -> Turn {
        let state = &mut self.cpus[cpu];
        let was_idle = state.idle_since.is_some();
        if was_idle {
            state.idle = state.idle_by(self.now);
            state.idle_since = None;
        }
        self.step.begin(cpu, was_idle);
        if state.delay_from <= self.now && self.delay_step() {
            return Turn::Delayed;
        }
        let state = &mut self.cpus[cpu];
        if state.irq_pending {
            self.enter(Context::Irq, "common_interrupt");
            self.charge(Op::IdleExit, u64::from(was_idle));
            Turn::Interrupt
        } else if let Some(queue) = state.polling {
            Turn::Poll(queue)
        } else if state.softirq.is_running() || state.softirq.is_pending() && state.bh_enabled {
            state.bh_enabled = false;
            Turn::Softirq
        } else {
            Turn::Task
        }
    }

    /// `irq_exit` runs pending softirqs, unless it interrupted them.
    #[inline]
    pub fn irq_exit(&mut self) {
        let state = self.this_cpu();
        state.irq_pending = false;
        state.bh_enabled = !state.softirq.is_running();
    }

    /// While a poll is under way, only interrupts come between its steps.
    #[inline]
    pub fn set_polling(&mut self, queue: Option<QueueId>) {
        let before = std::mem::replace(&mut self.this_cpu().polling, queue);
        debug_assert!(before.is_some() != queue.is_some(), "polls do not nest");
    }

    pub fn set_preemption(&mut self, on: bool) {
        self.this_cpu().preempts = on;
    }

    pub fn follows_idle(&self) -> bool {
        self.step.follows_idle()
    }

    #[inline]
    pub fn set_in_call(&mut self, is_in_call: bool) {
        self.this_cpu().is_in_call = is_in_call;
    }

    /// Whether the running task would lose this CPU if it could be preempted.
    pub fn should_yield(&self) -> bool {
        let state = &self.cpus[self.cpu()];
        !state.preempts && (state.need_resched(self.now) || state.other_work.0 <= self.now)
    }

    #[inline]
    pub fn pick_task(&mut self) -> Pick {
        let state = self.this_cpu();
        if let Some(task) = state.current.filter(|_| !state.preempts) {
            return Pick::Run(task);
        }
        if self.other_work_pct > 0.0 && self.other_work_step() {
            return Pick::Taken;
        }
        let (now, slice) = (self.now, self.sched_slice);
        let state = self.this_cpu();
        let may_yield = !state.is_in_call;
        if state.fairness_at(now).is_some_and(|fairness| may_yield && fairness.take_preemption()) {
            state.slice_end = Time::ZERO;
        }
        if state.need_resched(now) {
            state.is_in_call = false;
            state.run_queue.extend(state.current);
            state.current = state.run_queue.pop_front();
            state.slice_end = now + slice;
            let context = match state.current {
                Some(Task::Ksoftirqd) => Context::Ksoftirqd,
                Some(Task::NapiThread(_)) => Context::NapiThread,
                _ => Context::App,
            };
            self.enter(context, "schedule");
            self.charge(Op::IdleExit, u64::from(self.step.follows_idle()));
            self.charge(Op::Switch, 1);
            return Pick::Taken;
        }
        let Some(task) = state.current else { return Pick::Idle };
        if now >= state.slice_end {
            state.slice_end = now + slice;
            state.fairness.iter_mut().for_each(Fairness::on_new_slice);
        }
        Pick::Run(task)
    }

    #[inline]
    pub fn after_task(&mut self, after: After) {
        let state = self.this_cpu();
        state.bh_enabled = after == After::Kernel;
        if after == After::Sleep
            && let Some(task) = state.current.take()
            && let Some(fairness) = &mut state.fairness
        {
            fairness.on_sleep(task.side(), !state.run_queue.is_empty());
        }
    }

    /// Ends a turn in which there was nothing to do.
    #[inline]
    pub fn go_idle(&mut self) {
        let (now, cpu) = (self.now, self.cpu());
        let state = self.this_cpu();
        debug_assert!(state.current.is_none() && state.run_queue.is_empty());
        state.idle_since = Some(now);
        let other_work = state.other_work.0;
        self.agenda.set(Event::Cpu(cpu), other_work);
    }

    #[inline]
    pub(super) fn this_cpu(&mut self) -> &mut Cpu {
        let cpu = self.cpu();
        &mut self.cpus[cpu]
    }

    /// Delays these CPUs once, from their next step on.
    pub fn stop<'a>(&mut self, cpus: impl Iterator<Item = &'a CpuId>, until: Time) {
        self.stopped_until = until;
        cpus.for_each(|&cpu| self.cpus[cpu].delay_from = Time::ZERO);
    }

    /// Runs nothing until the present delay ends, as with interrupts off. False if that is past.
    #[cold]
    fn delay_step(&mut self) -> bool {
        let (now, (delay, interval)) = (self.now, self.softirq_delay);
        let start = interval * (now.0 / interval.0);
        self.this_cpu().delay_from = start + interval;
        let left = (start + delay).max(self.stopped_until).saturating_sub(now);
        if left > Time::ZERO {
            self.enter(Context::Other, "softirq delay");
            self.work(left);
        }
        left > Time::ZERO
    }

    #[cold]
    fn other_work_step(&mut self) -> bool {
        let (now, percent) = (self.now, self.other_work_pct);
        let (next, end) = &mut self.this_cpu().other_work;
        if *next <= now {
            let start = OTHER_WORK_PERIOD * (now.0 / OTHER_WORK_PERIOD.0);
            let share = OTHER_WORK_PERIOD.0 as f64 * percent / 100.0;
            (*next, *end) = (start + OTHER_WORK_PERIOD, start + time_of(share));
        }
        if *end <= now {
            return false;
        }
        let slice = WORK_SLICE.min(*end - now);
        self.enter(Context::Other, "other work");
        self.work(slice);
        true
    }

    /// No CPU sleeps on work, and each one's time is charged, idle or `postponed` by its threads.
    #[cfg(test)]
    pub fn audit(&self, cpu: CpuId, postponed: Time) {
        let state = &self.cpus[cpu];
        let tasks: Vec<Task> = state.current.iter().chain(&state.run_queue).copied().collect();
        let is_repeat = |index: usize| tasks[..index].contains(&tasks[index]);
        assert!(!(0..tasks.len()).any(is_repeat), "{cpu:?} runs {tasks:?}");
        for (id, _) in self.threads.entries().filter(|(_, thread)| thread.cpu == cpu) {
            assert_eq!(!self.is_asleep(id), tasks.contains(&Task::App(id)), "{id:?}");
        }
        let (due, is_idle) = (self.due(Event::Cpu(cpu)), state.idle_since.is_some());
        if state.softirq.is_pending() || !tasks.is_empty() {
            assert!(due.is_some() || !is_idle, "{cpu:?} sleeps on work");
        }

        // Until a step has had its locks, its end is not known.
        let end = if is_idle { Some(self.now) } else { due };
        let Some(end) = end.filter(|_| !state.step.waits_for_lock()) else { return };
        let tallies = Context::ALL.map(|context| self.meter.tally(cpu, context));
        let charged: f64 = tallies.iter().map(|tally| self.meter.busy(tally)).sum();
        // Steps and locks are rounded to picoseconds.
        let operations: u64 = tallies.iter().flat_map(|tally| tally.counts).map(|n| n.all).sum();
        let error = charged + state.idle_by(self.now).all.0 as f64 - (end + postponed).0 as f64;
        assert!(error.abs() <= 2.0 * operations as f64 + 1e-9 * charged, "{cpu:?}: {error} ps");
    }
}
