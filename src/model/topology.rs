//! Which queue each flow uses, and which core each queue and application runs on.

use super::Seed;
use crate::scenario::Settings;
use crate::scenario::choices::{Placement, Steering};

/// CPUs are the cores in use, numbered from 0 in the order of their core numbers.
#[derive(Clone, Debug)]
pub struct Topology {
    /// The core number of each CPU.
    pub cores: Vec<u64>,
    pub queue_cpus: Vec<usize>,
    pub flow_queues: Vec<usize>,
    pub flow_cpus: Vec<usize>,
}

impl Topology {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        let Settings { nic, app, traffic, .. } = settings;
        let pick = |list: &[u64], index: u64| list[index as usize % list.len()];
        let irq_cores: Vec<u64> = (0..nic.queues)
            .map(|queue| nic.irq_cores.as_ref().map_or(queue, |list| pick(list, queue)))
            .collect();
        let flow_queues: Vec<usize> = (0..traffic.flows)
            .map(|flow| match &nic.steering {
                Steering::Rss => seed.stream(super::Role::Rss, flow as usize).below(nic.queues),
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
        let cpus = |used: &[u64]| {
            used.iter().map(|core| cores.partition_point(|other| other < core)).collect()
        };
        Self { queue_cpus: cpus(&irq_cores), flow_cpus: cpus(&app_cores), flow_queues, cores }
    }
}
