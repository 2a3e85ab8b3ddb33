//! Which queue and thread each flow uses, and which core each of those runs on.

use super::ids::{CpuId, FlowId, Id, PerCpu, PerFlow, PerQueue, PerThread, QueueId, ThreadId};
use super::{Role, Seed};
use crate::scenario::Settings;
use crate::scenario::choices::{Dispatch, Pattern, Placement, Steering};

/// The way that a flow's data takes through the host.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    pub queue: QueueId,
    /// The CPU that polls the queue: that of its interrupt, unless a thread busy polls.
    pub napi_cpu: CpuId,
    pub thread: ThreadId,
    pub app_cpu: CpuId,
    /// How many times a remote cost is paid between the two; 0 if they are one.
    pub distance: u32,
}

impl Route {
    /// The distance to whichever of the route's CPUs wrote a cache line last, from `cpu`.
    #[inline]
    pub fn fetch(&self, writer: CpuId, cpu: CpuId) -> u32 {
        if writer == cpu { 0 } else { self.distance }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ThreadPlace {
    pub cpu: CpuId,
    /// Its one connection, unless it waits through epoll.
    pub flow: Option<FlowId>,
    /// Whether it answers requests, and so sleeps far more than one that reads a stream.
    pub serves: bool,
}

#[derive(Clone, Debug)]
pub struct Topology {
    /// The core number of each CPU.
    pub cores: PerCpu<u64>,
    pub napi_cpus: PerQueue<CpuId>,
    pub threads: PerThread<ThreadPlace>,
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
        let workers = app.workers.unwrap_or(0) as usize;
        // The workers come first, and then the flows that have a thread of their own.
        let alone = (settings.threads() as usize) - workers;
        let homes = (0..workers).map(|worker| worker % irq_cores.len());
        let app_cores: Vec<u64> = (0..)
            .zip(homes.chain(flow_queues[..alone].iter().copied()))
            .map(|(thread, queue)| match &app.placement {
                Placement::Same => irq_cores[queue],
                Placement::Separate if workers > 0 => first_free + thread,
                Placement::Separate => first_free + queue as u64,
                Placement::Cores(list) => pick(list, thread),
            })
            .collect();
        let flow_threads =
            (workers..workers + alone).chain(dispatch(settings, &flow_queues[alone..]));

        let mut cores = [irq_cores.as_slice(), &app_cores].concat();
        cores.sort_unstable();
        cores.dedup();
        let cpu = |core: &u64| CpuId::new(cores.partition_point(|other| other < core));
        let route = |(&queue, thread): (&usize, usize)| Route {
            queue: QueueId::new(queue),
            napi_cpu: cpu(&irq_cores[queue]),
            thread: ThreadId::new(thread),
            app_cpu: cpu(&app_cores[thread]),
            distance: settings.distance(irq_cores[queue], app_cores[thread]) as u32,
        };
        let place = |(thread, core): (usize, &u64)| ThreadPlace {
            cpu: cpu(core),
            flow: thread.checked_sub(workers).filter(|_| !settings.busy_polls()).map(FlowId::new),
            serves: traffic.pattern == Pattern::Requests
                && thread.checked_sub(workers).is_none_or(|flow| flow as u64 >= traffic.bulk_flows),
        };
        Self {
            napi_cpus: irq_cores.iter().map(cpu).collect(),
            threads: app_cores.iter().enumerate().map(place).collect(),
            routes: flow_queues.iter().zip(flow_threads).map(route).collect(),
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
        self.threads.iter().filter(|thread| thread.cpu == cpu).count()
    }
}

/// The worker of each connection, given its queue.
fn dispatch(Settings { nic, app, .. }: &Settings, flow_queues: &[usize]) -> Vec<usize> {
    let (workers, queues) = (app.workers.unwrap_or(1) as usize, nic.queues as usize);
    let by_queue = match app.dispatch {
        Dispatch::Auto => workers.is_multiple_of(queues) || queues.is_multiple_of(workers),
        Dispatch::Queue => true,
        Dispatch::RoundRobin => false,
    };
    // Workers whose numbers differ by the number of queues share one, and take turns.
    let mut next: Vec<usize> = (0..queues).map(|queue| queue % workers).collect();
    let worker = |(flow, &queue): (usize, &usize)| {
        let after = Some(next[queue] + queues).filter(|after| *after < workers);
        let own = std::mem::replace(&mut next[queue], after.unwrap_or(queue % workers));
        if by_queue { own } else { flow % workers }
    };
    flow_queues.iter().enumerate().map(worker).collect()
}
