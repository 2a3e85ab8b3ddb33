//! Runs a host through its warm-up and measurement, and looks at it along the way.

use super::host::Host;
use super::measure::Measurement;
use super::outcome::{Outcome, PageCensus, Probe, Sample, Trace};
use crate::scenario::choices::Api;
use crate::units::{Bytes, Time};

/// About how many samples a series has, and a run at the least unless it is very short.
const SAMPLES: u64 = 1000;
const INTERVAL_MIN: Time = Time::from_micros(20);
const INTERVAL_MAX: Time = Time::from_micros(500);
/// Samples are offset by multiples of this, so that they cannot keep step with periodic traffic.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// Tracing starts and stops this far outside its window, to catch the steps that straddle it.
const TRACE_MARGIN: Time = Time::from_micros(50);

/// Totals at one instant, from which rates come.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    time: Time,
    copied: Bytes,
    drops: u64,
}

struct Monitor<'a> {
    host: Host<'a>,
    interval: Time,
    ticks: u64,
    last_tick: Totals,
    /// `None` unless a series is asked for.
    ticks_per_sample: Option<u64>,
    last_sample: Totals,
    series: Vec<Sample>,
    /// The window to trace, until that is done.
    trace_window: Option<(Time, Time)>,
    trace: Trace,
    census: CensusSum,
    stall: Option<String>,
}

/// Simulates `host` to the end of its run, or to a stall.
pub fn watch(host: Host<'_>, probe: Probe) -> Outcome {
    let run = &host.settings.run;
    let per_sample = Time((run.warmup + run.duration).0 / SAMPLES);
    let interval = per_sample.clamp(INTERVAL_MIN, INTERVAL_MAX);
    let mut monitor = Monitor {
        host,
        interval,
        ticks: 0,
        last_tick: Totals::default(),
        ticks_per_sample: probe.series.then_some((per_sample.0 / interval.0).max(1)),
        last_sample: Totals::default(),
        series: Vec::new(),
        trace_window: probe.trace,
        trace: Trace::default(),
        census: CensusSum::default(),
        stall: None,
    };

    monitor.advance(run.warmup);
    monitor.last_sample.drops = monitor.last_sample.drops.wrapping_sub(monitor.totals().drops);
    monitor.census = CensusSum::default();
    let measurement = Measurement::start(&mut monitor.host);
    let mut tenths = [0.0; 10];
    for (tenth, index) in tenths.iter_mut().zip(1..) {
        let before = monitor.host.copied;
        monitor.advance(run.warmup + Time(run.duration.0 * index / 10));
        *tenth = gbps(monitor.host.copied - before, Time(run.duration.0 / 10));
    }

    let Monitor { mut host, series, mut trace, mut census, stall, interval, .. } = monitor;
    if host.tracer.is_some() {
        trace = host.stop_trace();
    }
    let end = run.warmup + run.duration;
    // A stalled host stays as it is, so its last state counts for the rest of the run.
    let unseen = end.saturating_sub(host.now.max(run.warmup)).0 / interval.0;
    census.add(host.census(), (unseen + 1) as f64);
    let stall = stall.or_else(|| host.partial_stall(end - Time(run.duration.0 / 2)));
    Outcome { stall, tenths, series, trace, ..measurement.finish(&mut host, census.mean()) }
}

pub fn gbps(bytes: Bytes, time: Time) -> f64 {
    bytes.0 as f64 * 8e3 / time.0.max(1) as f64
}

impl Monitor<'_> {
    fn next_tick(&self) -> Time {
        let offset = ((self.ticks + 1) as f64 * GOLDEN_RATIO).fract() / 2.0;
        self.interval * (self.ticks + 1) + Time((self.interval.0 as f64 * offset) as u64)
    }

    fn advance(&mut self, end: Time) {
        while self.stall.is_none() && self.host.now < end {
            let trace_edge =
                self.trace_window.map_or(Time::NEVER, |(start, end)| match self.host.tracer {
                    None => start.saturating_sub(TRACE_MARGIN),
                    Some(_) => Time(end.0.saturating_add(TRACE_MARGIN.0)).max(self.host.now),
                });
            let tick = self.next_tick();
            self.host.run_until(end.min(tick).min(trace_edge));
            if let Some(window) = self.trace_window.filter(|_| self.host.now == trace_edge) {
                match self.host.tracer {
                    None => self.host.start_trace(window),
                    Some(_) => (self.trace, self.trace_window) = (self.host.stop_trace(), None),
                }
            }
            if self.host.now == tick {
                self.tick();
            }
        }
    }

    fn totals(&self) -> Totals {
        let host = &self.host;
        let drops = host.counters.socket_drops
            + host.queues.iter().map(|queue| queue.ring.stats.drops).sum::<u64>();
        Totals { time: host.now, copied: host.copied, drops }
    }

    fn tick(&mut self) {
        self.ticks += 1;
        self.host.catch_up();
        let (totals, pages) = (self.totals(), self.host.census());
        let copied = totals.copied - self.last_tick.copied;
        if self.host.settings.app.api == Api::Copy {
            let elapsed = totals.time - self.last_tick.time;
            self.host.cache.update(self.host.working_set(), copied, elapsed);
        }
        self.last_tick = totals;
        self.census.add(pages, 1.0);
        if copied == Bytes::ZERO {
            self.stall = self.host.total_stall();
        }
        if self
            .ticks_per_sample
            .is_some_and(|ticks| self.ticks.is_multiple_of(ticks) || self.stall.is_some())
        {
            self.sample(totals, pages);
        }
    }

    fn sample(&mut self, totals: Totals, pages: PageCensus) {
        let host = &self.host;
        let before = std::mem::replace(&mut self.last_sample, totals);
        let elapsed = totals.time - before.time;
        let mss = host.geometry.mss.0 as f64;
        self.series.push(Sample {
            time: totals.time,
            throughput_gbps: gbps(totals.copied - before.copied, elapsed),
            // The counters are reset when the warm-up ends, and the earlier total with them.
            drops: totals.drops.wrapping_sub(before.drops) as f64 / elapsed.secs(),
            cwnd: mss * host.link.peers.iter().map(|peer| peer.tcp.cwnd()).sum::<f64>(),
            rwnd: mss
                * host.flows.iter().map(|flow| flow.socket.window.rcv_wnd).sum::<u64>() as f64,
            pages,
        });
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct CensusSum {
    sums: [f64; 4],
    weight: f64,
}

impl CensusSum {
    fn add(&mut self, PageCensus { posted, queued, held, idle }: PageCensus, weight: f64) {
        self.sums
            .iter_mut()
            .zip([posted, queued, held, idle])
            .for_each(|(sum, pages)| *sum += pages * weight);
        self.weight += weight;
    }

    fn mean(&self) -> PageCensus {
        let [posted, queued, held, idle] = self.sums.map(|sum| sum / self.weight);
        PageCensus { posted, queued, held, idle }
    }
}
