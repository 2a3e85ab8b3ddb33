//! The receiving host: all of its state, and the loop that moves it through time.
//!
//! A CPU works in steps of at most a few microseconds. A step makes its changes when it starts, and
//! then takes the time of the operations that it charged. Interrupts come between steps.

mod app;
#[cfg(test)]
mod audit;
mod cpu;
mod gro;
mod memory;
mod napi;
mod queue;
mod read;
mod recycle;
mod release;
mod softirq;
mod stall;
mod step;
mod tcp;
#[cfg(test)]
mod tests;
mod tokens;
mod tracer;
mod wire;

pub use cpu::Cpu;
pub use queue::Queue;
pub use tracer::Tracer;

use super::cache::Cache;
use super::geometry::Geometry;
use super::latency::Latency;
use super::meter::Meter;
use super::socket::Socket;
use super::topology::Topology;
use super::wire::Link;
use super::{Role, Seed};
use crate::engine::Timers;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};
use app::App;
use memory::Memory;
use step::Step;

/// A connection on the receiver, and the thread that reads it.
#[derive(Clone, Debug)]
pub struct Flow {
    pub queue: usize,
    pub cpu: usize,
    /// Whether its thread runs on another CPU than its queue's softirq.
    pub remote: bool,
    pub socket: Socket,
    pub app: App,
}

/// Counts that belong to no one queue or flow.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    pub socket_drops: u64,
    pub time_squeeze: u64,
    pub driver_segments: u64,
    pub skb_segments: u64,
    pub read_calls: u64,
    pub read_frags: u64,
    pub read_time: Time,
    pub release_time: Time,
    pub cq_full: u64,
    pub enospc: u64,
}

pub struct Host<'a> {
    pub settings: &'a Settings,
    pub geometry: Geometry,
    pub now: Time,
    pub link: Link,
    pub queues: Vec<Queue>,
    pub flows: Vec<Flow>,
    pub cpus: Vec<Cpu>,
    pub memory: Memory,
    pub cache: Cache,
    pub meter: Meter,
    pub counters: Counters,
    pub latency: Latency,
    /// All bytes that applications have read.
    pub copied: Bytes,
    pub tracer: Option<Tracer>,
    step: Step,
    /// One for each CPU, then each queue, then the link, then the first of `flow_timers`.
    /// That makes five for one queue and two CPUs.
    timers: Timers<5>,
    /// Two for each flow: TCP's and the application's. They are rare, so they keep out of `timers`.
    flow_timers: Timers,
}

impl<'a> Host<'a> {
    pub fn new(settings: &'a Settings, seed: Seed) -> Self {
        let geometry = Geometry::new(settings);
        let topology = Topology::new(settings, seed);
        let socket = Socket::new(settings, geometry.mss);
        let link = Link::new(settings, &geometry, socket.window.rcv_wnd, seed);
        let meter = Meter::new(settings, topology.cores.len());
        let mut cpus: Vec<Cpu> = topology.cores.iter().map(|&core| Cpu::new(core)).collect();
        let mut queues: Vec<Queue> = topology
            .queue_cpus
            .iter()
            .map(|&cpu| Queue::new(settings, &geometry, &meter, link.spacing, cpu))
            .collect();
        let mut flows = Vec::new();
        for (index, (&queue, &cpu)) in
            topology.flow_queues.iter().zip(&topology.flow_cpus).enumerate()
        {
            let remote = queues[queue].cpu != cpu;
            queues[queue].shared |= remote;
            queues[queue].flows += 1;
            cpus[cpu].apps += 1;
            let app = App::new(settings, seed.stream(Role::App, index));
            flows.push(Flow { queue, cpu, remote, socket: socket.clone(), app });
        }
        queues.iter().for_each(|queue| cpus[queue.cpu].queues += 1);

        let mut host = Self {
            settings,
            memory: Memory::new(settings, &geometry, seed),
            geometry,
            now: Time::ZERO,
            link,
            cache: Cache::new(settings),
            meter,
            counters: Counters::default(),
            latency: Latency::new(),
            copied: Bytes::ZERO,
            tracer: None,
            step: Step::default(),
            timers: Timers::new(cpus.len() + queues.len() + 2),
            flow_timers: Timers::new(2 * flows.len()),
            queues,
            flows,
            cpus,
        };
        host.open_queues();
        host.start_other_work();
        host.start_flows();
        host
    }

    /// Handles every event up to `end`.
    pub fn run_until(&mut self, end: Time) {
        loop {
            let (time, id) = self.timers.first();
            if time > end {
                break;
            }
            self.now = time;
            match id.checked_sub(self.cpus.len()) {
                None => self.on_cpu_timer(id),
                Some(queue) if queue < self.queues.len() => self.on_queue_timer(queue),
                Some(_) if id == self.link_timer() => self.on_link_timer(),
                Some(_) => self.on_flow_timer(),
            }
        }
        self.now = end;
    }

    #[inline]
    fn queue_timer(&self, queue: usize) -> usize {
        self.cpus.len() + queue
    }

    #[inline]
    fn link_timer(&self) -> usize {
        self.cpus.len() + self.queues.len()
    }

    fn set_tcp_timer(&mut self, flow: usize, time: Time) {
        self.set_flow_timer(2 * flow, time);
    }

    fn set_app_timer(&mut self, flow: usize, time: Time) {
        self.set_flow_timer(2 * flow + 1, time);
    }

    fn set_flow_timer(&mut self, id: usize, time: Time) {
        self.flow_timers.set(id, time.max(self.now));
        self.timers.set(self.link_timer() + 1, self.flow_timers.first().0);
    }

    fn on_flow_timer(&mut self) {
        let (_, id) = self.flow_timers.first();
        self.set_flow_timer(id, Time::NEVER);
        if id % 2 == 0 { self.on_tcp_timer(id / 2) } else { self.on_app_timer(id / 2) }
    }
}
