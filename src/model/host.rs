//! The receiving host: the owners of its state, and the loop that moves them through time.

use super::Seed;
use super::api::Apps;
use super::driver::Driver;
use super::geometry::Geometry;
use super::ids::{CpuId, FlowId};
use super::memory::Memory;
use super::outcome::Context;
use super::sched::{After, Event, Pick, Scheduler, Task, Turn};
use super::stack::{Env, Stack};
use super::topology::Topology;
use super::wire::Wire;
use crate::scenario::Settings;
use crate::units::Time;

/// The packets in a burst of loss.
const LOSS_BURST: u64 = 32;

/// Something that happens to every real host now and then.
#[derive(Clone, Copy, Debug)]
pub enum Jolt {
    LateSoftirq,
    PausedReader,
    Loss,
}

impl Jolt {
    pub const ALL: [Self; 3] = [Self::LateSoftirq, Self::PausedReader, Self::Loss];

    pub fn words(self, length: Time) -> String {
        match self {
            Self::LateSoftirq => format!("a softirq that is {length} late"),
            Self::PausedReader => format!("a reader that pauses for {length}"),
            Self::Loss => format!("the loss of {LOSS_BURST} packets in a row"),
        }
    }
}

#[derive(Clone)]
pub struct Host<'a> {
    replication: u64,
    settings: &'a Settings,
    geometry: Geometry,
    topology: Topology,
    sched: Scheduler,
    wire: Wire,
    memory: Memory,
    stack: Stack,
    driver: Driver,
    apps: Apps,
}

/// All that an observer gets. It can read the model, and has no way to change it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub settings: &'a Settings,
    pub geometry: &'a Geometry,
    pub topology: &'a Topology,
    pub sched: &'a Scheduler,
    pub wire: &'a Wire,
    pub memory: &'a Memory,
    pub stack: &'a Stack,
    pub driver: &'a Driver,
    pub apps: &'a Apps,
}

/// An observer of single steps.
pub trait Witness {
    fn step_started(&mut self, host: View<'_>, cpu: CpuId);
    /// The locks' logs hold what they have served since the last call.
    fn step_ended(&mut self, host: View<'_>, cpu: CpuId);
}

impl<'a> Host<'a> {
    pub fn new(settings: &'a Settings, seed: Seed) -> Self {
        let geometry = Geometry::new(settings);
        let topology = Topology::new(settings, seed);
        let mut sched = Scheduler::new(settings, &topology);
        let backing = Apps::backing(settings);
        let mut memory = Memory::new(settings, &geometry, &topology, backing, seed, &mut sched);
        let mut stack = Stack::new(settings, &geometry, &topology, seed);
        let window = stack.initial_window();
        let mut wire = Wire::new(settings, &geometry, &topology, window, seed, &mut sched);
        let env = &mut Env { sched: &mut sched, memory: &mut memory, wire: &mut wire };
        let driver = Driver::open(settings, &geometry, &topology, seed, env);
        let apps = Apps::new(settings, &geometry, &topology, seed, &mut stack, &mut sched);
        let replication = seed.replication;
        Self { replication, settings, geometry, topology, sched, wire, memory, stack, driver, apps }
    }

    /// The host as it is now, with the costs of `settings`, which must differ in nothing else.
    pub fn with_costs_of(&self, settings: &'a Settings) -> Self {
        let mut host = Self { settings, ..self.clone() };
        host.sched.set_costs(settings);
        host.wire.set_costs(settings);
        host
    }

    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    pub fn replication(&self) -> u64 {
        self.replication
    }

    pub fn jolt(&mut self, jolt: Jolt, length: Time) {
        let now = self.sched.now();
        match jolt {
            Jolt::LateSoftirq => self.sched.stop(self.topology.napi_cpus.iter(), now + length),
            Jolt::PausedReader => self.apps.pause(now + length),
            Jolt::Loss => self.wire.lose(LOSS_BURST, now),
        }
    }

    pub fn view(&self) -> View<'_> {
        let Self { settings, geometry, topology, sched, wire, memory, stack, driver, apps, .. } =
            self;
        View { settings, geometry, topology, sched, wire, memory, stack, driver, apps }
    }

    /// Makes the locks serve one acquisition at a time and log it, which changes no result.
    pub fn log_locks(&mut self, on: bool) {
        self.sched.log_locks(on);
    }

    /// Forgets the latencies so far, which changes nothing that happens.
    pub fn restart_latency(&mut self) {
        self.apps.restart_latency(self.sched.now());
        self.wire.restart_latency(self.sched.now());
    }

    /// Handles every event up to `end`.
    pub fn run_until(&mut self, end: Time, mut witness: Option<&mut dyn Witness>) {
        #[cfg(feature = "python")]
        crate::engine::Halt::check();
        while let Some(event) = self.sched.next_event(end) {
            match event {
                Event::Cpu(cpu) => {
                    self.run_cpu(cpu, end, &mut witness);
                    continue;
                }
                Event::Queue(queue) => self.driver.on_timer(queue, &mut self.wire, &mut self.sched),
                Event::Link(nic) => self.wire.on_link_timer(nic, &mut self.sched),
                Event::Step => self.apps.start_step(&mut self.wire, &mut self.sched),
                Event::Tcp(flow) => self.on_tcp_timer(flow),
                Event::App(id) => {
                    self.apps.on_timer(id, &mut self.stack, &self.memory, &mut self.sched)
                }
            }
            self.watch_arrivals();
            self.wire.watch_senders(&mut self.sched);
        }
    }

    /// The CPU's steps, for as long as no other event comes between them. Knowing the CPU spares
    /// each step the wait for the agenda's answer.
    #[inline]
    fn run_cpu(&mut self, cpu: CpuId, end: Time, witness: &mut Option<&mut dyn Witness>) {
        loop {
            self.on_cpu_timer(cpu, witness);
            self.watch_arrivals();
            self.wire.watch_senders(&mut self.sched);
            if !self.sched.goes_on_with(cpu, end) {
                return;
            }
        }
    }

    /// A queue that expected nothing sets its timer once a packet or a transmit completion is to come.
    #[inline(always)]
    fn watch_arrivals(&mut self) {
        while let Some(queue) = self.wire.next_expectant_queue() {
            self.driver.watch(queue, &self.wire, &mut self.sched);
        }
    }

    /// The sender's probe and timeout, which must know of every drop, and the delayed ACK.
    fn on_tcp_timer(&mut self, flow: FlowId) {
        let (now, queue) = (self.sched.now(), self.topology.routes[flow].queue);
        self.wire.fetch_for(queue, now);
        self.watch_arrivals();
        self.driver.advance(queue, now, &mut self.wire);
        self.wire.on_tcp_timer(flow, &mut self.sched);
        self.stack.on_tcp_timer(flow, &mut self.sched);
    }

    #[inline(always)]
    fn on_cpu_timer(&mut self, cpu: CpuId, witness: &mut Option<&mut dyn Witness>) {
        if !self.sched.finish_step(cpu) {
            return;
        }
        if let Some(witness) = witness {
            witness.step_ended(self.view(), cpu);
            self.sched.clear_lock_logs();
        }
        if !self.build_step(cpu) {
            return self.sched.go_idle();
        }
        self.sched.start_step();
        if let Some(witness) = witness {
            witness.step_started(self.view(), cpu);
        }
    }

    /// Lets the owner whose turn it is put the CPU's next step together. False if there is none.
    #[inline(always)]
    fn build_step(&mut self, cpu: CpuId) -> bool {
        let Self { sched, wire, memory, stack, driver, apps, .. } = self;
        let env = &mut Env { sched, memory, wire };
        match env.sched.next_turn(cpu) {
            Turn::Interrupt => {
                driver.on_interrupt(env);
                stack.on_interrupt(env);
                env.sched.irq_exit();
                return true;
            }
            Turn::Delayed => return true,
            Turn::Poll(queue) => {
                driver.poll_step(queue, stack, env);
                return true;
            }
            Turn::Softirq if driver.net_rx_action(Context::Softirq, stack, env) => return true,
            Turn::Softirq | Turn::Task => {}
        }
        let after = match env.sched.pick_task() {
            Pick::Idle => return false,
            Pick::Taken => return true,
            Pick::Run(Task::App(id)) => apps.step(id, driver, stack, env),
            Pick::Run(Task::NapiThread(queue)) => driver.napi_thread_step(queue, stack, env),
            Pick::Run(Task::Ksoftirqd) if env.sched.softirq_pending() => {
                driver.net_rx_action(Context::Ksoftirqd, stack, env);
                After::User
            }
            Pick::Run(Task::Ksoftirqd) => env.sched.park_ksoftirqd(),
        };
        env.sched.after_task(after);
        true
    }
}
