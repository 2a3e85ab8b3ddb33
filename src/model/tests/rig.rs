//! The lower owners on their own, for tests that move the clock by hand.

use super::{SEED, scenario};
use crate::model::api::Apps;
use crate::model::geometry::Geometry;
use crate::model::ids::{CpuId, FlowId, Id, QueueId};
use crate::model::memory::Memory;
use crate::model::outcome::Context;
use crate::model::sched::{Event, Scheduler};
use crate::model::stack::{Env, Packets, Stack};
use crate::model::topology::Topology;
use crate::model::wire::{Segments, Wire};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::{Bytes, Pages, Time};

pub struct Rig {
    pub settings: Settings,
    pub geometry: Geometry,
    pub topology: Topology,
    pub sched: Scheduler,
    pub memory: Memory,
    pub wire: Wire,
    pub stack: Stack,
}

impl Rig {
    pub fn new(settings: &str) -> Self {
        let settings = scenario(settings).settings().clone();
        let (geometry, topology) = (Geometry::new(&settings), Topology::new(&settings, SEED));
        let mut sched = Scheduler::new(&settings, &topology);
        let backing = Apps::backing(&settings);
        let memory = Memory::new(&settings, &geometry, &topology, backing, SEED, &mut sched);
        let stack = Stack::new(&settings, &geometry, &topology, SEED);
        let window = stack.initial_window();
        let wire = Wire::new(&settings, &geometry, &topology, window, SEED, &mut sched);
        Self { settings, geometry, topology, sched, memory, wire, stack }
    }

    pub fn parts(&mut self) -> (&mut Stack, Env<'_>) {
        let Self { sched, memory, wire, stack, .. } = self;
        (stack, Env { sched, memory, wire })
    }

    /// Moves the clock, past every timer on the way.
    pub fn skip_to(&mut self, time: Time) {
        while let Some(event) = self.sched.next_event(time) {
            self.sched.set_timer(event, Time::NEVER);
        }
    }

    /// Ends the step that is being put together, and begins one on CPU number `cpu`.
    pub fn step_on(&mut self, cpu: usize, context: Context) {
        self.sched.start_step();
        while !self.sched.finish_step(self.sched.cpu()) {
            let end = self.sched.due(Event::Cpu(self.sched.cpu())).unwrap();
            self.skip_to(end);
        }
        self.sched.next_turn(CpuId::new(cpu));
        self.sched.enter(context, "");
    }

    /// How often any CPU has done `op`.
    pub fn count(&self, op: Op) -> u64 {
        let cpus = self.sched.stats().cpus;
        cpus.iter().flat_map(|cpu| &cpu.tallies).map(|tally| tally.counts[op as usize].all).sum()
    }

    /// Gives GRO the segments `seq..seq + count` of a flow, as a driver would.
    pub fn receive(&mut self, flow: usize, seq: u64, count: u64, push: bool) {
        let start = self.sched.now();
        self.skip_to(start + self.geometry.spacing * count);
        let (flow, now, footprint) =
            (FlowId::new(flow), self.sched.now(), self.geometry.footprints[1]);
        let (queue, page) = (self.topology.routes[flow].queue, self.geometry.page);
        let space = (footprint.space * count).0.next_multiple_of(page.space_of(Pages(1)).0);
        self.memory.alloc(queue, Bytes(space), &mut self.sched);
        let segments = Segments { seq, count, sent: seq + count, short: Bytes::ZERO };
        let mut run = Packets { flow, segments, per_packet: 1, arrived: (start, now), push };
        let (stack, env) = &mut self.parts();
        while run.segments.count > 0 {
            stack.gro_receive(&mut run, footprint, u64::MAX, env);
            if stack.gro_has_batch(queue) {
                stack.deliver(queue, env);
            }
        }
    }

    /// Ends a poll of the first queue.
    pub fn flush(&mut self) {
        let (stack, env) = &mut self.parts();
        stack.gro_flush(QueueId::default(), Time::NEVER);
        stack.deliver(QueueId::default(), env);
    }
}
