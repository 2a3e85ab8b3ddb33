//! Which queue and thread each flow uses, and which core each of those runs on.

use super::ids::{
    CpuId, FlowId, Id, NicId, PerCpu, PerFlow, PerNic, PerQueue, PerThread, QueueId, ThreadId,
};
use super::{Role, Seed};
use crate::scenario::choices::{Dispatch, Pattern};
use crate::scenario::{Layout, Settings};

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
    /// The NUMA node of each NIC.
    pub nic_nodes: PerNic<u64>,
    pub nics: PerQueue<NicId>,
    pub napi_cpus: PerQueue<CpuId>,
    pub threads: PerThread<ThreadPlace>,
    pub routes: PerFlow<Route>,
}

impl Topology {
    pub fn new(settings: &Settings, seed: Seed) -> Self {
        let Settings { nic, app, traffic, .. } = settings;
        let hash = |flow: u64| seed.stream(Role::Rss, flow as usize).below(nic.queues);
        let flow_queues = settings.flow_queues(hash);
        let Layout { irq_cores, app_cores } = settings.layout(&flow_queues);
        let workers = app.workers.unwrap_or(0) as usize;
        let alone =
            Vec::from_iter((0..flow_queues.len()).filter(|it| settings.has_own_thread(*it)));
        let mut own_threads = workers..;
        let mut flow_threads = Vec::new();
        for (number, queues) in (0..).zip(flow_queues.chunks(traffic.flows as usize)) {
            let (own, shared) = queues.split_at(alone.len() / nic.count as usize);
            flow_threads.extend(own_threads.by_ref().take(own.len()));
            flow_threads.extend(dispatch(settings, number, shared));
        }

        let mut cores = [irq_cores.as_slice(), &app_cores].concat();
        cores.sort_unstable();
        cores.dedup();
        let cpu = |core: &u64| CpuId::new(cores.partition_point(|other| other < core));
        let route = |(&queue, thread): (&u64, usize)| Route {
            queue: QueueId::new(queue as usize),
            napi_cpu: cpu(&irq_cores[queue as usize]),
            thread: ThreadId::new(thread),
            app_cpu: cpu(&app_cores[thread]),
            distance: settings.distance(irq_cores[queue as usize], app_cores[thread]) as u32,
        };
        let place = |(thread, core): (usize, &u64)| {
            let flow = thread.checked_sub(workers).map(|at| alone[at]);
            ThreadPlace {
                cpu: cpu(core),
                flow: flow.filter(|_| !settings.busy_polls()).map(FlowId::new),
                serves: traffic.pattern == Pattern::Requests
                    && flow.is_none_or(|flow| !settings.is_bulk_flow(flow)),
            }
        };
        Self {
            nic_nodes: (0..nic.count).map(|number| settings.nic_node(number)).collect(),
            nics: (0..settings.queues()).map(|at| NicId::new((at / nic.queues) as usize)).collect(),
            napi_cpus: irq_cores.iter().map(cpu).collect(),
            threads: app_cores.iter().enumerate().map(place).collect(),
            routes: flow_queues.iter().zip(flow_threads).map(route).collect(),
            cores: cores.into_iter().collect(),
        }
    }

    pub fn nic_of(&self, flow: FlowId) -> NicId {
        self.nics[self.routes[flow].queue]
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

/// The worker of each of a NIC's connections, given its queue.
fn dispatch(
    settings @ Settings { nic, app, .. }: &Settings,
    number: u64,
    flow_queues: &[u64],
) -> Vec<usize> {
    let own = settings.workers_of(number);
    let (first, workers, queues) = (own.start as usize, own.count().max(1), nic.queues as usize);
    let by_queue = match app.dispatch {
        Dispatch::Auto => workers.is_multiple_of(queues) || queues.is_multiple_of(workers),
        Dispatch::Queue => true,
        Dispatch::RoundRobin => false,
    };
    // Workers whose numbers differ by the number of queues share one, and take turns.
    let mut next: Vec<usize> = (0..queues).map(|queue| queue % workers).collect();
    let worker = |(flow, &queue): (usize, &u64)| {
        let queue = queue as usize % queues;
        let after = Some(next[queue] + queues).filter(|after| *after < workers);
        let own = std::mem::replace(&mut next[queue], after.unwrap_or(queue % workers));
        first + if by_queue { own } else { flow % workers }
    };
    flow_queues.iter().enumerate().map(worker).collect()
}
