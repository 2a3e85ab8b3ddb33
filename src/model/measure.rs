//! Turns a host's counters into metrics.

use super::host::{Counters, Host};
use super::latency::Latency;
use super::metric::{Metric, Metrics};
use super::monitor::gbps;
use super::outcome::{Context, CoreUse, FlowUse, Outcome, PageCensus, PoolKind, QueueUse};
use super::profile::Profile;
use super::wire::Limit;
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// A measurement under way.
pub struct Measurement {
    /// What each flow had read when it began.
    copied_before: Vec<Bytes>,
    warmup_drops: u64,
    warmup_drops_starved: u64,
}

/// A quotient that is 0 where nothing was counted.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Books everything up to the present.
fn settle(host: &mut Host<'_>) {
    host.catch_up();
    let now = host.now;
    host.cpus.iter_mut().for_each(|cpu| cpu.book_idle(now, &host.settings.app.api));
    host.queues
        .iter_mut()
        .flat_map(|queue| &mut queue.pools)
        .for_each(|pool| pool.lock.serve_until(now));
    host.link.peers.iter_mut().for_each(|peer| peer.tcp.set_limit(peer.tcp.limit, now));
}

impl Measurement {
    /// Clears every counter.
    pub fn start(host: &mut Host<'_>) -> Self {
        settle(host);
        let rings = || host.queues.iter().map(|queue| queue.ring.stats);
        let measurement = Self {
            copied_before: host.flows.iter().map(|flow| flow.socket.copied).collect(),
            warmup_drops: rings().map(|stats| stats.drops).sum(),
            warmup_drops_starved: rings().map(|stats| stats.drops_starved).sum(),
        };
        host.meter.reset();
        host.counters = Counters::default();
        host.latency = Latency::new();
        host.cpus.iter_mut().for_each(|cpu| cpu.idle = Default::default());
        for queue in &mut host.queues {
            (queue.ring.stats, queue.interrupts) = Default::default();
            queue
                .pools
                .iter_mut()
                .for_each(|pool| (pool.pages.stats, pool.lock.stats) = Default::default());
        }
        host.link
            .peers
            .iter_mut()
            .for_each(|peer| (peer.tcp.stats, peer.cpu_busy) = Default::default());
        measurement
    }

    pub fn finish(self, host: &mut Host<'_>, pages: PageCensus) -> Outcome {
        settle(host);
        let copied: Vec<Bytes> = host
            .flows
            .iter()
            .zip(self.copied_before)
            .map(|(flow, before)| flow.socket.copied - before)
            .collect();
        let bytes: Bytes = copied.iter().copied().sum();
        let profile = Profile::new(host, bytes.0 as f64 / PAGE_SIZE.0 as f64);
        let mut gauge =
            Gauge { host, duration: host.settings.run.duration, metrics: Metrics::default() };
        let cores = gauge.cores();
        gauge.metrics[Metric::Throughput] = gbps(bytes, gauge.duration);
        gauge.cpu(&cores, &profile);
        gauge.receive_path(&profile);
        gauge.pools();
        gauge.application(&profile, pages);
        gauge.senders();
        gauge.power();
        let (queues, flows) = gauge.shares(&copied);
        Outcome {
            metrics: gauge.metrics,
            warmup_drops: self.warmup_drops,
            warmup_drops_starved: self.warmup_drops_starved,
            cores,
            queues,
            flows,
            profile: profile.rows(),
            operations: profile.operations(),
            ..Outcome::default()
        }
    }
}

struct Gauge<'a> {
    host: &'a Host<'a>,
    duration: Time,
    metrics: Metrics,
}

impl Gauge<'_> {
    fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.duration.secs()
    }

    fn percent(&self, time: Time) -> f64 {
        100.0 * time.0 as f64 / self.duration.0 as f64
    }

    fn set_rate(&mut self, metric: Metric, count: u64) {
        self.metrics[metric] = self.per_second(count);
    }

    fn cores(&self) -> Vec<CoreUse> {
        let Host { meter, cpus, .. } = self.host;
        let core = |(index, cpu): (usize, &super::host::Cpu)| {
            let busy = Context::ALL.map(|context| meter.busy(meter.tally(index, context)));
            // A step is charged when it starts, so the last one may reach past the end.
            let whole = busy.iter().sum::<f64>().max(self.duration.0 as f64);
            let busy_pct = busy.map(|picos| 100.0 * picos / whole);
            CoreUse {
                core: cpu.core,
                queues: cpu.queues,
                apps: cpu.apps,
                busy_pct,
                iowait_pct: self.percent(cpu.idle.iowait),
            }
        };
        cpus.iter().enumerate().map(core).collect()
    }

    fn cpu(&mut self, cores: &[CoreUse], profile: &Profile<'_>) {
        let busy = |context: Context| {
            cores.iter().map(|core| core.busy_pct[context as usize]).sum::<f64>()
        };
        let softirq = [Context::Irq, Context::Softirq, Context::Ksoftirqd, Context::NapiThread]
            .map(busy)
            .iter()
            .sum();
        self.metrics[Metric::CpuApp] = busy(Context::App);
        self.metrics[Metric::CpuSoftirq] = softirq;
        self.metrics[Metric::CpuTotal] = busy(Context::App) + softirq;
        self.metrics[Metric::CpuIowait] = cores.iter().map(|core| core.iowait_pct).sum();
        self.metrics[Metric::CyclesPerPage] = profile.cycles_per_page();
        self.metrics[Metric::ProviderCycles] = profile.percent_in(&[
            Op::PageAlloc,
            Op::PageFree,
            Op::GenPoolAlloc,
            Op::GenPoolFree,
            Op::Freelist,
        ]);
    }

    fn receive_path(&mut self, profile: &Profile<'_>) {
        let Host { queues, flows, counters, link, .. } = self.host;
        let rings = || queues.iter().map(|queue| queue.ring.stats);
        let wire_packets = rings().map(|stats| stats.wire_packets).sum();
        self.set_rate(Metric::WirePackets, wire_packets);
        self.set_rate(Metric::DropsNoBuffer, rings().map(|stats| stats.drops).sum());
        self.set_rate(Metric::DropsNoMemory, rings().map(|stats| stats.drops_starved).sum());
        self.set_rate(Metric::DropsSocket, counters.socket_drops);
        self.set_rate(Metric::Interrupts, queues.iter().map(|queue| queue.interrupts).sum());
        self.set_rate(Metric::Polls, profile.count(Op::Poll));
        self.set_rate(Metric::TimeSqueeze, counters.time_squeeze);
        self.set_rate(Metric::Acks, profile.count(Op::Ack));
        self.metrics[Metric::LinkBusy] = self.percent(link.spacing * wire_packets).min(100.0);
        self.metrics[Metric::Aggregate] =
            ratio(counters.driver_segments as f64, profile.count(Op::RxPacket) as f64);
        self.metrics[Metric::SkbSegments] =
            ratio(counters.skb_segments as f64, profile.count(Op::SkbDeliver) as f64);
        self.metrics[Metric::Rcvbuf] =
            flows.iter().map(|flow| flow.socket.window.rcvbuf.0 as f64).sum::<f64>()
                / flows.len() as f64;
    }

    /// Each pool's and lock's metrics are declared in a row, in the order used here.
    fn pools(&mut self) {
        let firsts = [
            (PoolKind::Payload, Metric::PayloadAllocFast, Metric::PayloadLockAcquisitions),
            (PoolKind::Header, Metric::HeaderAllocFast, Metric::HeaderLockAcquisitions),
        ];
        for (kind, first_of_pool, first_of_lock) in firsts {
            for pool in self.host.queues.iter().map(|queue| queue.pool(kind)) {
                let lock = pool.lock.stats;
                let of_pool = pool.pages.stats.to_array().map(|count| self.per_second(count));
                let [acquisitions, contended, handoffs] =
                    [pool.pages.stats.acquisitions, lock.contended, lock.handoffs]
                        .map(|count| self.per_second(count));
                let of_lock = [acquisitions, contended, handoffs, self.percent(lock.wait)];
                for (first, values) in
                    [(first_of_pool, &of_pool[..]), (first_of_lock, &of_lock[..])]
                {
                    self.metrics.0[first as usize..]
                        .iter_mut()
                        .zip(values)
                        .for_each(|(sum, value)| *sum += value);
                }
            }
        }
    }

    fn application(&mut self, profile: &Profile<'_>, pages: PageCensus) {
        let Host { counters, latency, memory, .. } = self.host;
        self.set_rate(Metric::ReadCalls, counters.read_calls);
        self.set_rate(Metric::ReleaseCalls, profile.count(Op::ReleaseCall));
        self.set_rate(Metric::CqFull, counters.cq_full);
        self.set_rate(Metric::Enospc, counters.enospc);
        self.metrics[Metric::ReadTime] = self.percent(counters.read_time);
        self.metrics[Metric::ReleaseTime] = self.percent(counters.release_time);
        self.metrics[Metric::ReadFrags] =
            ratio(counters.read_frags as f64, counters.read_calls as f64);
        self.metrics[Metric::CacheMiss] =
            100.0 * ratio(profile.count(Op::CopyMiss) as f64, profile.count(Op::CopyByte) as f64);
        self.metrics[Metric::PagesPosted] = pages.posted;
        self.metrics[Metric::PagesQueued] = pages.queued;
        self.metrics[Metric::PagesHeld] = pages.held;
        self.metrics[Metric::PagesIdle] = pages.idle;
        self.metrics[Metric::MemoryPeak] = memory.peak.0 as f64;
        self.metrics[Metric::LatencyP50] = latency.quantile(0.5).micros();
        self.metrics[Metric::LatencyP99] = latency.quantile(0.99).micros();
        self.metrics[Metric::LatencyMax] = latency.max.micros();
    }

    fn senders(&mut self) {
        let peers = &self.host.link.peers;
        self.set_rate(
            Metric::Retransmits,
            peers.iter().map(|peer| peer.tcp.stats.retransmits).sum(),
        );
        self.set_rate(Metric::Timeouts, peers.iter().map(|peer| peer.tcp.stats.timeouts).sum());
        self.metrics[Metric::SenderCpu] =
            peers.iter().map(|peer| self.percent(peer.cpu_busy).min(100.0)).sum();
        for (metric, limit) in [
            (Metric::SenderRwnd, Limit::Rwnd),
            (Metric::SenderCwnd, Limit::Cwnd),
            (Metric::SenderSndbuf, Limit::Sndbuf),
            (Metric::SenderIdle, Limit::NoData),
        ] {
            let sum: f64 =
                peers.iter().map(|peer| self.percent(peer.tcp.stats.limited[limit as usize])).sum();
            self.metrics[metric] = sum / peers.len() as f64;
        }
    }

    fn power(&mut self) {
        let host = &self.host.settings.host;
        let (throughput, cpu) = (self.metrics[Metric::Throughput], self.metrics[Metric::CpuTotal]);
        let power =
            host.power_idle_w + host.power_core_w * cpu / 100.0 + host.power_gbps_w * throughput;
        self.metrics[Metric::Power] = power;
        self.metrics[Metric::RoiCpu] = ratio(throughput * throughput, cpu);
        self.metrics[Metric::RoiPower] = throughput * throughput / power;
    }

    fn shares(&self, copied: &[Bytes]) -> (Vec<QueueUse>, Vec<FlowUse>) {
        let Host { queues, flows, cpus, link, .. } = self.host;
        let mut queues: Vec<QueueUse> = (queues.iter())
            .map(|queue| QueueUse {
                core: cpus[queue.cpu].core,
                flows: queue.flows,
                throughput_gbps: 0.0,
                drops: self.per_second(queue.ring.stats.drops),
                interrupts: self.per_second(queue.interrupts),
            })
            .collect();
        let flows: Vec<FlowUse> = (flows.iter().zip(&link.peers).zip(copied))
            .map(|((flow, peer), &bytes)| FlowUse {
                queue: flow.queue,
                core: cpus[flow.cpu].core,
                throughput_gbps: gbps(bytes, self.duration),
                retransmits: self.per_second(peer.tcp.stats.retransmits),
            })
            .collect();
        flows.iter().for_each(|flow| queues[flow.queue].throughput_gbps += flow.throughput_gbps);
        (queues, flows)
    }
}
