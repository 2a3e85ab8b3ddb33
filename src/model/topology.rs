//! Which queue each flow uses, and which core each queue and application runs on.

use super::ids::{CpuId, Id, PerCpu, PerFlow, PerQueue, QueueId};
use super::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::{Placement, Steering};

/// The way that a flow's data takes through the host.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    pub queue: QueueId,
    /// The CPU that takes the queue's interrupt.
    pub napi_cpu: CpuId,
    pub app_cpu: CpuId,
    /// How many times a remote price is paid between the two; 0 if they are one.
    pub distance: u32,
}

impl Route {
    /// The distance to whichever of the route's CPUs wrote a cache line last, from `cpu`.
    #[inline]
    pub fn fetch(&self, writer: CpuId, cpu: CpuId) -> u32 {
        if writer == cpu { 0 } else { self.distance }
    }
}

#[derive(Clone, Debug)]
pub struct Topology {
    /// The core number of each CPU.
    pub cores: PerCpu<u64>,
    pub napi_cpus: PerQueue<CpuId>,
    pub routes: PerFlow<Route>,
}

impl Topology {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        let Settings { nic, app, traffic, .. } = settings;
        let pick = |list: &[u64], index: u64| list[index as usize % list.len()];
        let irq_cores: Vec<u64> = (0..nic.queues).map(|queue| settings.irq_core(queue)).collect();
        let flow_queues: Vec<usize> = (0..traffic.flows)
            .map(|flow| match &nic.steering {
                Steering::Rss => seed.stream(Role::Rss, flow as usize).below(nic.queues),
                Steering::RoundRobin => flow % nic.queues,
                Steering::Queues(list) => pick(list, flow) % nic.queues,
            } as usize)
            .collect();
        let first_free = irq_cores.iter().max().map_or(0, |core| core + 1);
        let app_cores: Vec<u64> = (0..)
            .zip(&flow_queues)
            .map(|(flow, &queue)| match &app.placement {
                Placement::Same => irq_cores[queue],
                Placement::Separate => first_free + queue as u64,
                Placement::Cores(list) => pick(list, flow),
            })
            .collect();

        let mut cores = [irq_cores.as_slice(), &app_cores].concat();
        cores.sort_unstable();
        cores.dedup();
        let cpu = |core: &u64| CpuId::new(cores.partition_point(|other| other < core));
        let route = |(&queue, core): (&usize, &u64)| Route {
            queue: QueueId::new(queue),
            napi_cpu: cpu(&irq_cores[queue]),
            app_cpu: cpu(core),
            distance: settings.distance(irq_cores[queue], *core) as u32,
        };
        Self {
            napi_cpus: irq_cores.iter().map(cpu).collect(),
            routes: flow_queues.iter().zip(&app_cores).map(route).collect(),
            cores: cores.into_iter().collect(),
        }
    }

    pub fn routes_through(&self, queue: QueueId) -> impl Iterator<Item = &Route> {
        self.routes.iter().filter(move |route| route.queue == queue)
    }

    pub fn queues_on(&self, cpu: CpuId) -> usize {
        self.napi_cpus.iter().filter(|other| **other == cpu).count()
    }

    pub fn apps_on(&self, cpu: CpuId) -> usize {
        self.routes.iter().filter(|route| route.app_cpu == cpu).count()
    }
}
