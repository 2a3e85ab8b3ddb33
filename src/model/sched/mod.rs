//! The clock and the CPUs: who runs next, and how long a step takes.
//!
//! A CPU works in steps of at most a few microseconds. A step makes its changes when it starts, and
//! then takes the time of the operations that it charged. Interrupts come between steps.

mod agenda;
mod cpu;
mod fair;
mod idle;
mod lock;
mod lock_bench;
#[cfg(test)]
mod lock_tests;
mod meter;
mod softirq;
mod step;
#[cfg(test)]
mod tests;
mod waiting;

pub use agenda::Event;
pub use cpu::{After, Pick, Task, Turn, WORK_SLICE};
pub use fair::{Fairness, Side};
pub use idle::IdleStates;
pub use lock::{Acquisition, LockStats};
pub use lock_bench::cycles_for_a_return;
pub use meter::{Split, Tally, op_costs, time_of};
pub use step::{Call, Postponed};
pub use waiting::Sleep;

use super::counters::counters;
use super::ids::{CpuId, LockId, PerCpu, PerLock, PerThread};
use super::outcome::Context;
use super::topology::Topology;
use crate::scenario::Settings;
use crate::units::Time;
use agenda::Agenda;
use cpu::Cpu;
use lock::SpinLock;
use meter::Meter;
use step::Step;
use waiting::Thread;

counters! {
    CpuStats {
        /// Indexed by `Context`.
        tallies: [Tally; Context::ALL.len()],
        iowait: Time,
    }
}

counters! {
    SchedStats {
        cpus: PerCpu<CpuStats>,
        locks: PerLock<LockStats>,
        /// Time in system calls, indexed by `Call`.
        calls: [Time; 3],
    }
}

#[derive(Clone, Debug)]
pub struct Scheduler {
    now: Time,
    agenda: Agenda,
    cpus: PerCpu<Cpu>,
    threads: PerThread<Thread>,
    meter: Meter,
    step: Step,
    locks: PerLock<SpinLock>,
    logs_locks: bool,
    calls: [Time; 3],
    sched_slice: Time,
    idle_states: IdleStates,
    smt_slowdown: f64,
    other_work_pct: f64,
    /// Its length, and the time from one to the next.
    softirq_delay: (Time, Time),
    /// The end of a single such delay.
    stopped_until: Time,
}

impl Scheduler {
    pub fn new(settings: &Settings, topology: &Topology) -> Self {
        let Topology { cores, nic_nodes, napi_cpus, threads, routes, .. } = topology;
        let host = &settings.host;
        let mut agenda = Agenda::new(cores.len(), napi_cpus.len(), nic_nodes.len(), routes.len());
        // Beside a softirq that is late, ticks are too short to matter.
        let ticks = (host.tick > Time::ZERO)
            .then(|| (host.tick, Time(Time::from_secs(1).0 / settings.kernel.hz)));
        let pauses =
            host.softirq_delay_interval.map(|interval| (host.softirq_delay, interval)).or(ticks);
        let cpus = cores.map(|cpu, core| {
            let has_other_work = host.other_work_pct > 0.0
                && (host.other_work_cores.as_ref())
                    .map_or_else(|| topology.apps_on(cpu) > 0, |cores| cores.contains(core));
            let other_work_from = if has_other_work { Time::ZERO } else { Time::NEVER };
            agenda.set(Event::Cpu(cpu), other_work_from);
            let delays =
                pauses.map(|(_, interval)| interval).filter(|_| topology.queues_on(cpu) > 0);
            let sibling = settings.sibling(*core);
            let sibling = cores.entries().find(|(_, other)| Some(**other) == sibling);
            let fairness = (settings.kernel.threaded_napi && topology.queues_on(cpu) > 0)
                .then(|| Fairness::new(settings.kernel.sched_slice));
            Cpu::new(
                other_work_from,
                delays.unwrap_or(Time::NEVER),
                sibling.map(|one| one.0),
                fairness,
            )
        });
        Self {
            now: Time::ZERO,
            agenda,
            cpus,
            threads: threads.map(|_, place| Thread::new(place)),
            meter: Meter::new(settings, cores.len()),
            step: Step::default(),
            locks: PerLock::default(),
            logs_locks: false,
            calls: Default::default(),
            sched_slice: settings.kernel.sched_slice,
            idle_states: IdleStates::new(settings),
            smt_slowdown: host.smt_slowdown,
            other_work_pct: host.other_work_pct,
            stopped_until: Time::ZERO,
            softirq_delay: pauses.unwrap_or((Time::ZERO, Time::NEVER)),
        }
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// Moves the clock to the next event, or to `end` if there is none by then.
    #[inline]
    pub fn next_event(&mut self, end: Time) -> Option<Event> {
        let next = self.agenda.next(end);
        let time = next.map_or(end, |(time, _)| time);
        debug_assert!(time >= self.now, "the clock runs backwards for {next:?}");
        self.now = time;
        next.map(|(_, event)| event)
    }

    /// Moves the clock to the next event if that is this CPU's and comes by `end`.
    #[inline]
    pub fn goes_on_with(&mut self, cpu: CpuId, end: Time) -> bool {
        let next = self.agenda.first_if(cpu).filter(|time| *time <= end);
        self.now = next.unwrap_or(self.now);
        next.is_some()
    }

    /// A time that has passed stands for the present, and `Time::NEVER` stops the timer.
    #[inline]
    pub fn set_timer(&mut self, event: Event, time: Time) {
        self.agenda.set(event, time.max(self.now));
    }

    /// Sets the timer unless it is due sooner already.
    #[inline]
    pub fn set_timer_by(&mut self, event: Event, time: Time) {
        self.agenda.set_by(event, time);
    }

    /// Everything up to the present.
    pub fn set_costs(&mut self, settings: &Settings) {
        self.meter.set_costs(settings);
    }

    pub fn stats(&self) -> SchedStats {
        let cpus = self.cpus.map(|id, cpu| CpuStats {
            tallies: Context::ALL.map(|context| self.meter.tally(id, context).clone()),
            iowait: cpu.idle_by(self.now).iowait,
        });
        let locks = self.locks.map(|_, lock| lock.at(self.now).stats());
        SchedStats { cpus, locks, calls: self.calls }
    }

    /// How long each CPU has not been idle.
    pub fn busy_times(&self) -> PerCpu<Time> {
        self.cpus.map(|_, cpu| self.now - cpu.idle_by(self.now).all)
    }

    /// All the picoseconds in a tally.
    pub fn busy(&self, tally: &Tally) -> f64 {
        self.meter.busy(tally)
    }

    /// What the CPU is running, unless it is idle.
    pub fn running(&self, cpu: CpuId) -> Option<Context> {
        self.cpus[cpu].running()
    }

    pub fn log_locks(&mut self, on: bool) {
        self.logs_locks = on;
        self.locks.iter_mut().for_each(|lock| lock.set_log(on));
    }

    pub fn clear_lock_logs(&mut self) {
        self.locks.iter_mut().for_each(SpinLock::clear_log);
    }

    /// What the lock has served since its log was cleared.
    pub fn lock_log(&self, lock: LockId) -> &[Acquisition] {
        self.locks[lock].log()
    }

    /// The same, with the requests that nobody has yet asked the lock about.
    pub fn lock_log_until_now(&self, lock: LockId) -> Vec<Acquisition> {
        self.locks[lock].at(self.now).log().to_vec()
    }

    #[cfg(test)]
    pub fn due(&self, event: Event) -> Option<Time> {
        self.agenda.due(event)
    }
}
