//! A CPU, and the choice of what it runs next: interrupts, then softirq, then tasks in turn.

use std::collections::VecDeque;

use super::Host;
use super::app::WORK_SLICE;
use super::softirq::Softirq;
use super::step::Running;
use crate::model::meter::time_of;
use crate::model::outcome::Context;
use crate::scenario::choices::Api;
use crate::scenario::costs::Op;
use crate::units::Time;

/// Unrelated work has its share of each such period, ahead of all tasks. Interrupts and softirq
/// take their time from both alike, so that a task is never starved.
const OTHER_WORK_PERIOD: Time = Time::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    App(usize),
    Ksoftirqd,
    NapiThread(usize),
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
pub struct IdleTimes {
    pub all: Time,
    pub iowait: Time,
}

#[derive(Clone, Debug)]
pub struct Cpu {
    pub core: u64,
    pub queues: usize,
    pub apps: usize,
    pub context: Context,
    pub running: Running,
    irq_pending: bool,
    /// The queues whose interrupt has fired.
    pub raised: Vec<usize>,
    /// The flows whose delayed ACK is due.
    pub delayed_acks: Vec<usize>,
    pub softirq: Softirq,
    /// The queue in whose poll it is, with bottom halves off.
    pub polling: Option<usize>,
    current: Option<Task>,
    run_queue: VecDeque<Task>,
    slice_end: Time,
    /// Whether a pending softirq may start before the next task step.
    bh_enabled: bool,
    /// When unrelated work next arrives, and when the present stretch of it ends.
    other_work: (Time, Time),
    idle_since: Option<Time>,
    pub idle: IdleTimes,
    /// Threads that are asleep waiting for data.
    pub waiting_apps: usize,
}

impl Cpu {
    pub fn new(core: u64) -> Self {
        Self {
            core,
            queues: 0,
            apps: 0,
            context: Context::Irq,
            running: Running::default(),
            irq_pending: false,
            raised: Vec::new(),
            delayed_acks: Vec::new(),
            softirq: Softirq::default(),
            polling: None,
            current: None,
            run_queue: VecDeque::new(),
            slice_end: Time::ZERO,
            bh_enabled: false,
            other_work: (Time::NEVER, Time::ZERO),
            idle_since: Some(Time::ZERO),
            idle: IdleTimes::default(),
            waiting_apps: 0,
        }
    }

    /// `need_resched`: whether a waiting task should get the CPU.
    #[inline]
    pub fn need_resched(&self, now: Time) -> bool {
        !self.run_queue.is_empty() && (self.current.is_none() || now >= self.slice_end)
    }

    pub fn is_idle(&self) -> bool {
        self.idle_since.is_some()
    }

    /// The tasks that run or wait to.
    #[cfg(test)]
    pub fn tasks(&self) -> impl Iterator<Item = Task> {
        self.current.iter().chain(&self.run_queue).copied()
    }

    /// Adds the idle time up to `now`.
    #[inline]
    pub fn book_idle(&mut self, now: Time, api: &Api) {
        if let Some(since) = &mut self.idle_since {
            self.idle.all += now - *since;
            if *api == Api::Zcrx && self.waiting_apps > 0 {
                self.idle.iowait += now - *since;
            }
            *since = now;
        }
    }
}

impl Host<'_> {
    pub(super) fn start_other_work(&mut self) {
        let host = &self.settings.host;
        for (index, cpu) in self.cpus.iter_mut().enumerate() {
            cpu.waiting_apps = cpu.apps;
            let chosen = host
                .other_work_cores
                .as_ref()
                .map_or(cpu.apps > 0, |cores| cores.contains(&cpu.core));
            if chosen && host.other_work_pct > 0.0 {
                cpu.other_work.0 = Time::ZERO;
                self.timers.set(index, Time::ZERO);
            }
        }
    }

    #[inline]
    pub(super) fn interrupt(&mut self, cpu: usize) {
        self.cpus[cpu].irq_pending = true;
        self.rouse(cpu);
    }

    /// Makes a sleeping task runnable. It waits for the current one to sleep or use up its slice.
    #[inline]
    pub(super) fn wake(&mut self, cpu: usize, task: Task) {
        self.cpus[cpu].run_queue.push_back(task);
        self.rouse(cpu);
    }

    /// An idle CPU starts once the step that roused it has got this far.
    #[inline]
    fn rouse(&mut self, cpu: usize) {
        if self.cpus[cpu].idle_since.is_some() {
            self.timers.set_by(cpu, self.now + self.meter.spent());
        }
    }

    #[inline]
    pub(super) fn on_cpu_timer(&mut self, cpu: usize) {
        if !self.finish_step(cpu) {
            return;
        }
        if self.tracer.is_some() {
            self.trace_step_end(cpu);
        }
        self.step.cpu = cpu;
        if self.work(cpu) {
            self.start_step();
        } else {
            self.cpus[cpu].idle_since = Some(self.now);
            self.timers.set(cpu, self.cpus[cpu].other_work.0);
        }
    }

    /// Puts the next step together. Returns false if there is nothing to do.
    #[inline]
    fn work(&mut self, cpu: usize) -> bool {
        let state = &mut self.cpus[cpu];
        let was_idle = state.idle_since.is_some();
        if was_idle {
            state.book_idle(self.now, &self.settings.app.api);
            state.idle_since = None;
        }
        if state.irq_pending {
            self.enter(Context::Irq, "common_interrupt");
            self.meter.charge(Op::IdleExit, u64::from(was_idle));
            self.handle_interrupts(cpu);
            return true;
        }
        if let Some(queue) = state.polling {
            self.poll_step(cpu, queue);
            return true;
        }
        if state.softirq.is_running() || state.softirq.pending && state.bh_enabled {
            state.bh_enabled = false;
            if self.softirq_step(cpu, Context::Softirq) {
                return true;
            }
        }
        self.settings.host.other_work_pct > 0.0 && self.other_work_step(cpu)
            || self.task_step(cpu, was_idle)
    }

    fn handle_interrupts(&mut self, cpu: usize) {
        self.meter.charge(Op::Interrupt, self.cpus[cpu].raised.len().max(1) as u64);
        for index in 0..self.cpus[cpu].raised.len() {
            self.napi_schedule(cpu, self.cpus[cpu].raised[index]);
        }
        while let Some(flow) = self.cpus[cpu].delayed_acks.pop() {
            self.send_ack(flow);
        }
        let state = &mut self.cpus[cpu];
        state.raised.clear();
        state.irq_pending = false;
        // `irq_exit` runs pending softirqs, unless it interrupted them.
        state.bh_enabled = !state.softirq.is_running();
    }

    #[cold]
    fn other_work_step(&mut self, cpu: usize) -> bool {
        let (next, end) = &mut self.cpus[cpu].other_work;
        if *next <= self.now {
            let start = OTHER_WORK_PERIOD * (self.now.0 / OTHER_WORK_PERIOD.0);
            let share = OTHER_WORK_PERIOD.0 as f64 * self.settings.host.other_work_pct / 100.0;
            (*next, *end) = (start + OTHER_WORK_PERIOD, start + time_of(share));
        }
        if *end <= self.now {
            return false;
        }
        let slice = WORK_SLICE.min(*end - self.now);
        self.enter(Context::Other, "other work");
        self.meter.work(slice);
        true
    }

    #[inline]
    fn task_step(&mut self, cpu: usize, was_idle: bool) -> bool {
        let state = &mut self.cpus[cpu];
        if state.need_resched(self.now) {
            state.run_queue.extend(state.current);
            state.current = state.run_queue.pop_front();
            state.slice_end = self.now + self.settings.kernel.sched_slice;
            let context = match state.current {
                Some(Task::Ksoftirqd) => Context::Ksoftirqd,
                Some(Task::NapiThread(_)) => Context::NapiThread,
                _ => Context::App,
            };
            self.enter(context, "schedule");
            self.meter.charge(Op::IdleExit, u64::from(was_idle));
            self.meter.charge(Op::Switch, 1);
            return true;
        }
        let Some(task) = state.current else { return false };
        if self.now >= state.slice_end {
            state.slice_end = self.now + self.settings.kernel.sched_slice;
        }
        let after = match task {
            Task::App(flow) => self.app_step(flow),
            Task::Ksoftirqd => self.ksoftirqd_step(cpu),
            Task::NapiThread(queue) => self.napi_thread_step(cpu, queue),
        };
        let state = &mut self.cpus[cpu];
        state.bh_enabled = after == After::Kernel;
        if after == After::Sleep {
            state.current = None;
        }
        true
    }
}
