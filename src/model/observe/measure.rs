//! Turns what was counted during the measurement into metrics.

use super::gbps;
use super::profile::Profile;
use super::totals::{CensusMean, Totals};
use crate::model::counters::Counter;
use crate::model::host::View;
use crate::model::ids::{CpuId, Id};
use crate::model::metric::{Metric, Metrics};
use crate::model::outcome::{Context, CoreUse, FlowUse, Outcome, PageCensus, PoolKind, QueueUse};
use crate::model::sched::{Call, CpuStats};
use crate::model::wire::Limit;
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// A quotient that is 0 where nothing was counted.
pub fn ratio(part: f64, whole: f64) -> f64 {
    // An empty sum is -0.
    if whole > 0.0 && part != 0.0 { part / whole } else { 0.0 }
}

/// The outcome of the measurement that began with the reading `warmup`.
pub fn measure(host: View<'_>, warmup: &Totals, census: &CensusMean, duration: Time) -> Outcome {
    let totals = &Totals::of(host).since(warmup);
    let bytes: Bytes = totals.sockets.iter().map(|socket| socket.copied).sum();
    let profile = Profile::new(host.settings, &totals.sched, bytes.0 as f64 / PAGE_SIZE.0 as f64);
    let mut gauge = Gauge { host, totals, duration, metrics: Metrics::default() };
    let mut cores = gauge.cores();
    // A short measurement may also see what arrived before it, and no such rate could last.
    gauge.metrics[Metric::Throughput] = gbps(bytes, duration).min(host.settings.payload_max_gbps());
    gauge.cpu(&cores, &profile);
    gauge.steps(&mut cores);
    gauge.link();
    gauge.receive_path(&profile);
    gauge.pools();
    gauge.buses();
    gauge.application(&profile, census.pages());
    gauge.latency();
    gauge.requests(&profile);
    gauge.senders();
    gauge.power();
    gauge.delivery(census);
    let (queues, flows) = gauge.shares(bytes);
    let nics = gauge.nics(&cores, &flows);
    Outcome {
        metrics: gauge.metrics,
        warmup_drops: warmup.queues.iter().map(|queue| queue.ring.drops).sum(),
        warmup_drops_starved: warmup.queues.iter().map(|queue| queue.ring.drops_starved).sum(),
        warmup_drops_port: warmup.port_drops(),
        cores,
        nics,
        queues,
        flows,
        profile: profile.rows(),
        operations: profile.operations(),
        ..Outcome::default()
    }
}

pub(super) struct Gauge<'a> {
    pub host: View<'a>,
    pub totals: &'a Totals,
    pub duration: Time,
    pub metrics: Metrics,
}

impl Gauge<'_> {
    pub fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.duration.secs()
    }

    pub fn percent(&self, time: Time) -> f64 {
        100.0 * time.0 as f64 / self.duration.0 as f64
    }

    pub fn set_rate(&mut self, metric: Metric, count: u64) {
        self.metrics[metric] = self.per_second(count);
    }

    fn cores(&self) -> Vec<CoreUse> {
        let View { sched, topology, .. } = self.host;
        let core = |(cpu, stats): (CpuId, &CpuStats)| {
            let busy = stats.tallies.each_ref().map(|tally| sched.busy(tally));
            // A step is charged when it starts, so the last one may reach past the end.
            let whole = busy.iter().sum::<f64>().max(self.duration.0 as f64);
            CoreUse {
                core: topology.cores[cpu],
                queues: topology.queues_on(cpu),
                apps: topology.apps_on(cpu),
                busy_pct: busy.map(|picos| 100.0 * picos / whole),
                iowait_pct: self.percent(stats.iowait),
                busy_loop_pct: 100.0 * stats.tallies[Context::App as usize].busy_loop.0 as f64
                    / whole,
                burst_pct: 0.0,
            }
        };
        self.totals.sched.cpus.entries().map(core).collect()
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
        self.metrics[Metric::CpuBusiest] = cores.iter().map(CoreUse::load_pct).fold(0.0, f64::max);
        self.metrics[Metric::CpuIowait] = cores.iter().map(|core| core.iowait_pct).sum();
        self.metrics[Metric::CpuBusyLoop] = cores.iter().map(|core| core.busy_loop_pct).sum();
        self.metrics[Metric::CyclesPerPage] = profile.cycles_per_page();
        self.metrics[Metric::ProviderCycles] = profile.percent_in(&[
            Op::PageAlloc,
            Op::PageFree,
            Op::IommuMap,
            Op::IommuUnmap,
            Op::IotlbSync,
            Op::GenPoolAlloc,
            Op::GenPoolFree,
            Op::Freelist,
        ]);
    }

    fn receive_path(&mut self, profile: &Profile<'_>) {
        let Totals { queues, sockets, time_squeeze, .. } = self.totals;
        let rings = || queues.iter().map(|queue| queue.ring);
        self.set_rate(Metric::DropsNoBuffer, rings().map(|ring| ring.drops).sum());
        self.set_rate(Metric::DropsNoMemory, rings().map(|ring| ring.drops_starved).sum());
        self.set_rate(Metric::DropsSocket, sockets.iter().map(|socket| socket.drops).sum());
        self.set_rate(Metric::Interrupts, queues.iter().map(|queue| queue.interrupts).sum());
        self.set_rate(Metric::Polls, profile.count(Op::Poll));
        self.set_rate(Metric::TimeSqueeze, *time_squeeze);
        self.set_rate(Metric::Acks, profile.count(Op::Ack));
        let per = |segments: u64, op: Op| ratio(segments as f64, profile.count(op) as f64);
        self.metrics[Metric::Aggregate] =
            per(queues.iter().map(|queue| queue.segments).sum(), Op::RxPacket);
        self.metrics[Metric::SkbSegments] =
            per(sockets.iter().map(|socket| socket.segments).sum(), Op::SkbDeliver);
        self.metrics[Metric::SkbTruesize] =
            per(sockets.iter().map(|socket| socket.truesize.0).sum(), Op::SkbDeliver);
        self.metrics[Metric::Copybreak] = self.per_second(profile.count(Op::Copybreak));
        let rcvbufs = self.host.stack.sockets().iter().map(|socket| socket.rcvbuf().0 as f64);
        self.metrics[Metric::Rcvbuf] = rcvbufs.sum::<f64>() / sockets.len() as f64;
    }

    /// Each pool's and lock's metrics are declared in a row, in the order used here.
    fn pools(&mut self) {
        let Totals { pages, pools, .. } = self.totals;
        let waived = pools.iter().map(|pools| pools[PoolKind::Payload as usize].alloc_waive);
        self.set_rate(Metric::PayloadAllocWaive, waived.sum());
        let percent = |part: u64, all: u64| 100.0 * ratio(part as f64, all as f64);
        self.metrics[Metric::PagesInOrder] = percent(pages.in_order, pages.allocated);
        self.metrics[Metric::PagesFreedLate] = percent(pages.freed_deferred, pages.freed);
        let firsts = [
            (PoolKind::Payload, Metric::PayloadAllocFast, Metric::PayloadLockAcquisitions),
            (PoolKind::Header, Metric::HeaderAllocFast, Metric::HeaderLockAcquisitions),
        ];
        for (kind, first_of_pool, first_of_lock) in firsts {
            for (queue, pools) in self.totals.pools.entries() {
                let pool = pools[kind as usize];
                let lock = self.totals.sched.locks[self.host.memory.lock(queue, kind)];
                let of_pool = pool.to_array().map(|count| self.per_second(count));
                let [acquisitions, contended, handoffs] =
                    [pool.acquisitions, lock.contended, lock.handoffs]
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
        let Totals { apps, sched, .. } = self.totals;
        let read_calls = apps.iter().map(|app| app.read_calls).sum();
        let read_frags: u64 = apps.iter().map(|app| app.read_frags).sum();
        self.set_rate(Metric::ReadCalls, read_calls);
        self.set_rate(Metric::ReleaseCalls, profile.count(Op::ReleaseCall));
        self.set_rate(Metric::CqFull, apps.iter().map(|app| app.cq_full).sum());
        self.set_rate(Metric::Enospc, apps.iter().map(|app| app.enospc).sum());
        self.metrics[Metric::ReadTime] = self.percent(sched.calls[Call::Read as usize]);
        self.metrics[Metric::ReleaseTime] = self.percent(sched.calls[Call::Release as usize]);
        self.metrics[Metric::ReadFrags] = ratio(read_frags as f64, read_calls as f64);
        self.metrics[Metric::CacheMiss] =
            100.0 * ratio(profile.count(Op::CopyMiss) as f64, profile.count(Op::CopyByte) as f64);
        self.metrics[Metric::PagesPosted] = pages.posted;
        self.metrics[Metric::PagesQueued] = pages.queued;
        self.metrics[Metric::PagesHeld] = pages.held;
        self.metrics[Metric::PagesBatched] = pages.batched;
        self.metrics[Metric::PagesIdle] = pages.idle;
        self.metrics[Metric::MemoryPeak] = self.host.memory.ledger().peak().0 as f64;
    }

    fn senders(&mut self) {
        let senders = &self.totals.senders;
        self.set_rate(Metric::Retransmits, senders.iter().map(|one| one.retransmits).sum());
        self.set_rate(Metric::Timeouts, senders.iter().map(|one| one.timeouts).sum());
        let cores = senders
            .iter()
            .map(|one| one.cpu_busy)
            .chain(self.totals.links.iter().map(|link| link.peer));
        self.metrics[Metric::SenderCpu] = cores.map(|busy| self.percent(busy).min(100.0)).sum();
        for (metric, limit) in [
            (Metric::SenderRwnd, Limit::Rwnd),
            (Metric::SenderCwnd, Limit::Cwnd),
            (Metric::SenderSndbuf, Limit::Sndbuf),
            (Metric::SenderIdle, Limit::NoData),
        ] {
            let sum: f64 =
                senders.iter().map(|one| self.percent(one.limited[limit as usize].0)).sum();
            self.metrics[metric] = sum / senders.len() as f64;
        }
    }

    fn power(&mut self) {
        let host = &self.host.settings.host;
        let (throughput, cpu) = (self.metrics[Metric::Throughput], self.metrics[Metric::CpuTotal]);
        let power =
            host.power_idle_w + host.power_core_w * cpu / 100.0 + host.power_gbps_w * throughput;
        self.metrics[Metric::Power] = power;
        self.metrics[Metric::CpuPerGbps] = ratio(cpu, throughput);
        self.metrics[Metric::CpuPerRequest] = 1e4 * ratio(cpu, self.metrics[Metric::Requests]);
        self.metrics[Metric::RoiCpu] = ratio(throughput * throughput, cpu);
        self.metrics[Metric::RoiPower] = throughput * throughput / power;
    }

    fn delivery(&mut self, census: &CensusMean) {
        let (View { settings, geometry, .. }, Totals { senders, queues, sockets, .. }) =
            (self.host, self.totals);
        let offered = senders.iter().map(|one| one.offered).sum::<f64>();
        let others = sockets.entries().filter(|(flow, _)| !settings.is_bulk_flow(flow.index()));
        let packets = self.metrics[Metric::WirePackets] + self.metrics[Metric::DropsWire];
        let share = match settings.offered() {
            None => ratio(packets - self.metrics.drops(), packets),
            Some(_) if offered > 0.0 => {
                others.map(|(_, one)| one.copied.0 as f64).sum::<f64>() / offered
            }
            Some(_) => 1.0,
        };
        self.metrics[Metric::Delivered] = 100.0 * share.clamp(0.0, 1.0);

        let rates = queues.iter().map(|queue| {
            // Packets that wait for a poll are merged as far as the NIC can, up to each short one.
            let (ring, packets) = (queue.ring, queue.ring.wire_packets.max(1));
            let until_short = packets.checked_div(ring.short_packets).unwrap_or(u64::MAX);
            let segments = until_short.min(geometry.aggregate_max());
            let short = Bytes(ring.short.0 / packets * segments).min(geometry.mss);
            let space = geometry.footprint(segments, short).space.0 as f64 / segments as f64;
            space * self.per_second(ring.wire_packets)
        });
        let covers = census.posted().zip(rates).filter(|(_, rate)| *rate > 0.0);
        let shortest = covers.map(|(posted, rate)| 1e6 * posted / rate).reduce(f64::min);
        self.metrics[Metric::RingCover] =
            shortest.unwrap_or(0.0) * (self.metrics[Metric::BurstTime] / 100.0);
    }

    fn shares(&mut self, bytes: Bytes) -> (Vec<QueueUse>, Vec<FlowUse>) {
        let (topology, totals) = (self.host.topology, self.totals);
        let per_byte = ratio(self.metrics[Metric::Throughput], bytes.0 as f64);
        let mut queues: Vec<QueueUse> = (totals.queues.entries())
            .map(|(queue, stats)| QueueUse {
                core: topology.cores[topology.napi_cpus[queue]],
                flows: topology.routes_through(queue).count(),
                throughput_gbps: 0.0,
                drops: self.per_second(stats.ring.drops),
                interrupts: self.per_second(stats.interrupts),
            })
            .collect();
        let flows: Vec<FlowUse> = (topology.routes.entries())
            .map(|(flow, route)| FlowUse {
                queue: route.queue.index(),
                core: topology.cores[route.app_cpu],
                throughput_gbps: per_byte * totals.sockets[flow].copied.0 as f64,
                retransmits: self.per_second(totals.senders[flow].retransmits),
            })
            .collect();
        flows.iter().for_each(|flow| queues[flow.queue].throughput_gbps += flow.throughput_gbps);
        let slowest = flows.iter().map(|flow| flow.throughput_gbps).reduce(f64::min);
        self.metrics[Metric::SlowestFlow] = slowest.unwrap_or(0.0);
        (queues, flows)
    }
}
