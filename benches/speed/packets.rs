//! The CPU time that simulating a packet takes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;

use cpu_time::ProcessTime;
use rxsim::{Scenario, predict};

use crate::{Target, report};

/// Each figure is the best of this many tries, since a busy machine only ever slows one down.
const TRIES: usize = 7;
const BASELINE_OPERATIONS: u32 = 5_000_000;

const TALK_RUNS: [&str; 8] = [
    "devmem-2cpu-swgro",
    "devmem-2cpu-hwgro",
    "devmem-2cpu-swgro-bulk",
    "devmem-1cpu-swgro",
    "devmem-1cpu-hwgro",
    "devmem-1cpu-swgro-bulk",
    "zcrx-2cpu-swgro",
    "zcrx-2cpu-hwgro",
];
const DRAGON: &str = "nic.header_buffers=page nic.dummy_recycle=locked kernel.skb_defer_max=0";

/// `changes` are words of `KEY=VALUE`.
pub fn scenario(name: &str, changes: &str) -> Scenario {
    let changes = changes.split_whitespace().filter_map(|change| change.split_once('='));
    changes.fold(Scenario::load(name).unwrap(), |host, (key, value)| host.with(key, value).unwrap())
}

pub fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let start = ProcessTime::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Pops and pushes a CPU second, on a heap of eight timers that are set again at random.
fn baseline() -> f64 {
    let mut heap: BinaryHeap<_> = (0..8_u32).map(|id| Reverse((u64::from(id), id))).collect();
    let mut random = black_box(1_u64);
    let seconds = cpu_seconds(|| {
        for _ in 0..BASELINE_OPERATIONS {
            let Reverse((time, id)) = heap.pop().unwrap();
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            heap.push(Reverse((time + (random >> 48), id)));
        }
        black_box(&heap);
    });
    f64::from(BASELINE_OPERATIONS) / seconds
}

/// One replication, with no warm-up so that every packet is counted.
struct Run {
    scenario: Scenario,
    simulated_seconds: f64,
    packets: f64,
    /// The least so far.
    cpu_seconds: f64,
}

impl Run {
    fn new(name: &str, changes: &str, simulated_seconds: f64) -> Self {
        let changes =
            format!("{changes} run.replications=1 run.warmup=0s run.duration={simulated_seconds}s");
        let scenario = scenario(name, &changes);
        Self { scenario, simulated_seconds, packets: 0.0, cpu_seconds: f64::INFINITY }
    }

    fn measure(&mut self) {
        let seconds = cpu_seconds(|| {
            let rate = predict(&self.scenario).metric("wire_packets").unwrap();
            self.packets = rate * self.simulated_seconds;
        });
        self.cpu_seconds = self.cpu_seconds.min(seconds);
    }

    /// Wire packets a CPU second.
    fn speed(&self) -> f64 {
        self.packets / self.cpu_seconds
    }
}

pub fn against_baseline() {
    let mut runs: Vec<_> =
        TALK_RUNS.iter().map(|&name| (name, Run::new(&format!("talk/{name}"), "", 2.0))).collect();
    runs.push(("the talk's dragon", Run::new("talk/devmem-2cpu-hwgro", DRAGON, 2.0)));
    let mut operations: f64 = 0.0;
    for _ in 0..TRIES {
        operations = operations.max(baseline());
        runs.iter_mut().for_each(|(_, run)| run.measure());
    }
    println!("Packets for each of the baseline's {:.0} M operations a second", operations / 1e6);
    for (name, run) in runs {
        let what = format!(
            "{name:<23} {:>4.0} M packets/s, {:>2.0} x real time",
            run.speed() / 1e6,
            run.simulated_seconds / run.cpu_seconds
        );
        report(&what, run.speed() / operations, "", Target::AtLeast(2.0));
    }
}

pub fn scaling() {
    for name in ["talk/devmem-2cpu-swgro", "talk/devmem-2cpu-hwgro"] {
        // Each queue has the memory that the one had.
        let many = "nic.queues=64 traffic.flows=256 memory.size=4GiB";
        // One queue gets the ring and the allocator that let so many flows keep it busy.
        let flows =
            "traffic.flows=256 memory.size=4GiB kernel.devmem_allocator=freelist nic.rx_ring=8128";
        let mut runs = [
            Run::new(name, "", 1.0),
            Run::new(name, many, 1.0),
            Run::new(name, "nic.queues=64 traffic.flows=64 memory.size=4GiB", 1.0),
            Run::new(name, flows, 1.0),
            Run::new(name, "nic.rx_ring=40960 memory.size=640MiB", 1.0),
            Run::new(name, "", 10.0),
        ];
        for _ in 0..TRIES {
            runs.iter_mut().for_each(Run::measure);
        }
        let [one, many, queues, flows, large, long] = runs;
        println!("Against a second of {name}");
        let cost = |run: &Run| one.speed() / run.speed();
        report(
            "a packet with 64 queues, and a flow on each",
            cost(&queues),
            "x",
            Target::AtMost(2.5),
        );
        report("a packet with 256 flows on one queue", cost(&flows), "x", Target::AtMost(2.5));
        report("a packet with 64 queues and 256 flows", cost(&many), "x", Target::AtMost(2.5));
        report(
            "a packet with ten times the ring and memory",
            cost(&large),
            "x",
            Target::AtMost(1.3),
        );
        report("ten seconds", long.cpu_seconds / one.cpu_seconds, "x", Target::AtMost(11.0));
    }
}

pub fn nics() {
    println!("The CPU of eight NICs against one");
    for (name, seconds) in [("hosts/gpu-8x400g", 0.05), ("training", 0.3)] {
        let mut runs = [1, 8].map(|count| Run::new(name, &format!("nic.count={count}"), seconds));
        (0..TRIES).for_each(|_| runs.iter_mut().for_each(Run::measure));
        report(name, runs[1].cpu_seconds / runs[0].cpu_seconds, "x", Target::AtMost(10.0));
    }
}

pub fn requests() {
    println!(
        "CPU seconds for a simulated second of 10,000 connections at a million requests a second"
    );
    for (what, changes) in [
        ("16 workers", ""),
        ("16 workers that busy poll", "app.busy_poll_usecs=64us"),
        ("a thread for each connection", "app.workers=per-flow"),
    ] {
        let changes = format!("traffic.flows=10000 traffic.requests_per_s=1M {changes}");
        let mut run = Run::new("servers/kv-cache", &changes, 1.0);
        (0..2).for_each(|_| run.measure());
        report(what, run.cpu_seconds / run.simulated_seconds, "x", Target::AtMost(5.0));
    }
    let mut runs = [1000, 10_000].map(|flows| {
        let changes = format!("traffic.flows={flows} traffic.requests_per_s={}", 100 * flows);
        Run::new("servers/kv-cache", &changes, 0.5)
    });
    (0..2).for_each(|_| runs.iter_mut().for_each(Run::measure));
    let growth = runs[1].cpu_seconds / runs[0].cpu_seconds;
    report(
        "that load against a tenth of the connections and requests",
        growth,
        "x",
        Target::AtMost(12.0),
    );
}
