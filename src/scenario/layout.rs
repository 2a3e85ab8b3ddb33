//! Where each NIC lies, and which cores serve its queues and its threads.
//!
//! Queues and flows are numbered through all NICs. The workers come before the threads of single flows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Settings;
use super::choices::{Placement, Steering};

/// Core numbers. One that is `host.cores` or more stands for a core that the host lacks.
pub struct Layout {
    pub irq_cores: Vec<u64>,
    pub app_cores: Vec<u64>,
}

/// A thread's NIC and queue, and its place among that NIC's threads that would get a core.
struct Seat {
    nic: u64,
    queue: u64,
    place: u64,
}

impl Settings {
    /// The whole host's.
    pub fn queues(&self) -> u64 {
        self.nic.count * self.nic.queues
    }

    /// The whole host's.
    pub fn flows(&self) -> u64 {
        self.nic.count * self.traffic.flows
    }

    /// Whether it is one of the `traffic.bulk_flows`, which are the first of each NIC.
    pub fn is_bulk_flow(&self, flow: usize) -> bool {
        flow as u64 % self.traffic.flows < self.traffic.bulk_flows
    }

    pub fn has_own_thread(&self, flow: usize) -> bool {
        self.app.workers.is_none() || self.is_bulk_flow(flow)
    }

    /// The application's threads.
    pub fn threads(&self) -> u64 {
        let bulk = self.nic.count * self.traffic.bulk_flows;
        self.app.workers.map_or(self.flows(), |workers| workers + bulk)
    }

    /// With fewer workers than NICs, neighbours share one.
    pub fn workers_of(&self, nic: u64) -> Range<u64> {
        let first = |nic: u64| nic * self.app.workers.unwrap_or(0) / self.nic.count;
        first(nic)..first(nic + 1).max(first(nic) + u64::from(self.app.workers.is_some()))
    }

    pub fn nic_node(&self, nic: u64) -> u64 {
        let spread = nic * self.host.numa_nodes / self.nic.count;
        self.nic.numa_node.as_deref().map_or(spread, |list| pick(list, nic))
    }

    /// `hash` gives a flow's queue within its NIC, where RSS decides that.
    pub fn flow_queues(&self, hash: impl Fn(u64) -> u64) -> Vec<u64> {
        let (queues, flows) = (self.nic.queues, self.traffic.flows);
        let own = |flow: u64| match &self.nic.steering {
            Steering::Rss => hash(flow),
            Steering::RoundRobin => flow % flows % queues,
            Steering::Queues(list) => pick(list, flow % flows) % queues,
        };
        (0..self.flows()).map(|flow| flow / flows * queues + own(flow)).collect()
    }

    /// Whether each NIC takes its cores from its own node.
    pub fn deals_cores(&self) -> bool {
        self.nic.irq_cores.is_none() && (self.nic.count > 1 || self.nic.cores.is_some())
    }

    pub fn layout(&self, flow_queues: &[u64]) -> Layout {
        let (queues, seats) = (self.nic.queues, self.seats(flow_queues));
        let blocks = if self.deals_cores() { self.blocks(&seats) } else { Vec::new() };
        let irq_core = |queue: u64| match (&self.nic.irq_cores, self.deals_cores()) {
            (Some(list), _) => pick(list, queue),
            (None, true) => pick(&blocks[(queue / queues) as usize], queue % queues),
            (None, false) => queue,
        };
        let irq_cores = Vec::from_iter((0..self.queues()).map(irq_core));
        let first_free = irq_cores.iter().max().map_or(0, |core| core + 1);
        let app_core = |(thread, seat): (u64, &Seat)| {
            let shared = irq_cores[seat.queue as usize];
            match &self.app.placement {
                Placement::Same => shared,
                Placement::Cores(list) => pick(list, thread),
                Placement::Separate if self.deals_cores() => {
                    let own = blocks[seat.nic as usize].get((queues + seat.place) as usize);
                    own.copied().unwrap_or(shared)
                }
                Placement::Separate if self.app.workers.is_some() => first_free + thread,
                Placement::Separate => first_free + seat.queue,
            }
        };
        Layout { app_cores: (0..).zip(&seats).map(app_core).collect(), irq_cores }
    }

    fn seats(&self, flow_queues: &[u64]) -> Vec<Seat> {
        let (queues, flows) = (self.nic.queues, self.traffic.flows);
        let mut seats = Vec::new();
        for nic in 0..self.nic.count {
            let new = self.workers_of(nic).end - seats.len() as u64;
            let seat = |place| Seat { nic, queue: nic * queues + place % queues, place };
            seats.extend((0..new).map(seat));
        }
        let alone = flow_queues.iter().enumerate().filter(|(flow, _)| self.has_own_thread(*flow));
        seats.extend(alone.map(|(flow, &queue)| {
            let (nic, workers) = (queue / queues, self.workers_of(queue / queues).count() as u64);
            let place = if workers > 0 { workers + flow as u64 % flows } else { queue % queues };
            Seat { nic, queue, place }
        }));
        seats
    }

    /// Each NIC's cores: those of its interrupts, and then those of its threads.
    fn blocks(&self, seats: &[Seat]) -> Vec<Vec<u64>> {
        let Self { host, nic, app, .. } = self;
        let mut wanted = vec![nic.queues; nic.count as usize];
        for seat in seats.iter().filter(|_| app.placement == Placement::Separate) {
            // Every queue keeps its reader's core, so that a hash moves no other NIC's.
            let places = if app.workers.is_some() { seat.place + 1 } else { nic.queues };
            wanted[seat.nic as usize] = wanted[seat.nic as usize].max(nic.queues + places);
        }
        let mut taken = vec![0; host.numa_nodes as usize];
        let block = |(number, wanted): (u64, u64)| {
            let node = self.nic_node(number);
            let (own, size) = (self.cores_of(node), wanted.min(nic.cores.unwrap_or(wanted)));
            taken[node as usize] += size;
            let end = taken[node as usize];
            let core = |at: u64| pick(&own, at) + at / own.len() as u64 * host.cores;
            (end - size..end).map(core).collect()
        };
        (0..).zip(wanted).map(block).collect()
    }

    pub fn cores_of(&self, node: u64) -> Vec<u64> {
        (0..self.host.cores).filter(|core| self.node_of(*core) == node).collect()
    }

    /// The layout if hashing spreads the flows as far as it can, and each flow's queue in it.
    pub fn even_layout(&self) -> (Layout, Vec<u64>) {
        let flow_queues = self.flow_queues(|flow| flow % self.traffic.flows % self.nic.queues);
        (self.layout(&flow_queues), flow_queues)
    }

    /// The cores that have work in that layout, by node.
    pub fn cores_in_use(&self) -> BTreeMap<u64, BTreeSet<u64>> {
        let (Layout { irq_cores, app_cores }, flow_queues) = self.even_layout();
        let mut nodes = BTreeMap::<u64, BTreeSet<u64>>::new();
        for core in flow_queues.iter().map(|queue| irq_cores[*queue as usize]).chain(app_cores) {
            nodes.entry(self.node_of(core)).or_default().insert(core);
        }
        nodes
    }

    pub fn cores_needed(&self) -> u64 {
        self.cores_in_use().values().map(|cores| cores.len() as u64).sum()
    }
}

fn pick(list: &[u64], index: u64) -> u64 {
    list[index as usize % list.len()]
}
