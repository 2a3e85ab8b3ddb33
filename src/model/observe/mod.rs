//! Runs a host through its warm-up and measurement, and looks at it along the way.

#[cfg(test)]
mod audit;
mod measure;
mod profile;
pub(super) mod stall;
mod totals;
mod tracer;

#[cfg(test)]
pub use audit::audit;
pub use profile::{SPIN_SYMBOL, USER_SYMBOL};
pub use totals::copied;

use super::driver::RxQueue;
use super::host::{Host, Witness};
use super::outcome::{Outcome, PageCensus, Probe, Sample, Trace};
use crate::units::{Bytes, Time};
use totals::{Totals, census};
use tracer::Tracer;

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
struct Mark {
    time: Time,
    copied: Bytes,
    drops: u64,
}

struct Monitor<'a> {
    host: Host<'a>,
    interval: Time,
    ticks: u64,
    last_tick: Mark,
    /// `None` unless a series is asked for.
    ticks_per_sample: Option<u64>,
    last_sample: Mark,
    series: Vec<Sample>,
    /// The window to trace, until that is done.
    trace_window: Option<(Time, Time)>,
    tracer: Option<Tracer>,
    trace: Trace,
    census: CensusSum,
    stall: Option<String>,
}

/// Simulates `host` to the end of its run, or to a stall.
pub fn watch(host: Host<'_>, probe: Probe) -> Outcome {
    let run = host.view().settings.run.clone();
    let per_sample = Time((run.warmup + run.duration).0 / SAMPLES);
    let interval = per_sample.clamp(INTERVAL_MIN, INTERVAL_MAX);
    let mut monitor = Monitor {
        host,
        interval,
        ticks: 0,
        last_tick: Mark::default(),
        ticks_per_sample: probe.series.then_some((per_sample.0 / interval.0).max(1)),
        last_sample: Mark::default(),
        series: Vec::new(),
        trace_window: probe.trace,
        tracer: None,
        trace: Trace::default(),
        census: CensusSum::default(),
        stall: None,
    };

    monitor.advance(run.warmup);
    let seen: u64 = monitor.host.view().driver.queues().iter().map(RxQueue::drops_seen).sum();
    monitor.census = CensusSum::default();
    monitor.host.catch_up();
    let warmup = Totals::of(monitor.host.view());
    monitor.last_sample.drops +=
        warmup.queues.iter().map(|queue| queue.ring.drops).sum::<u64>() - seen;
    let mut tenths = [0.0; 10];
    for (tenth, index) in tenths.iter_mut().zip(1..) {
        let before = copied(monitor.host.view());
        monitor.advance(run.warmup + Time(run.duration.0 * index / 10));
        *tenth = gbps(copied(monitor.host.view()) - before, Time(run.duration.0 / 10));
    }

    let Monitor { host, series, trace, tracer, census: mut pages, stall, .. } = monitor;
    let (host, end) = (host.view(), run.warmup + run.duration);
    let trace = tracer.map_or(trace, |tracer| tracer.finish(host));
    // A stalled host stays as it is, so its last state counts for the rest of the run.
    let unseen = end.saturating_sub(host.sched.now().max(run.warmup)).0 / interval.0;
    pages.add(totals::census_seen(host), (unseen + 1) as f64);
    let stall = stall.or_else(|| stall::partial(host, end - Time(run.duration.0 / 2)));
    Outcome { stall, tenths, series, trace, ..measure::measure(host, &warmup, pages.mean()) }
}

fn gbps(bytes: Bytes, time: Time) -> f64 {
    bytes.0 as f64 * 8e3 / time.0.max(1) as f64
}

impl Monitor<'_> {
    fn now(&self) -> Time {
        self.host.view().sched.now()
    }

    fn next_tick(&self) -> Time {
        let offset = ((self.ticks + 1) as f64 * GOLDEN_RATIO).fract() / 2.0;
        self.interval * (self.ticks + 1) + Time((self.interval.0 as f64 * offset) as u64)
    }

    /// When tracing next starts or stops.
    fn trace_edge(&self) -> Time {
        self.trace_window.map_or(Time::NEVER, |(start, end)| match self.tracer {
            None => start.saturating_sub(TRACE_MARGIN),
            Some(_) => Time(end.0.saturating_add(TRACE_MARGIN.0)).max(self.now()),
        })
    }

    fn advance(&mut self, end: Time) {
        while self.stall.is_none() && self.now() < end {
            let (tick, trace_edge) = (self.next_tick(), self.trace_edge());
            let witness = self.tracer.as_mut().map(|tracer| tracer as &mut dyn Witness);
            self.host.run_until(end.min(tick).min(trace_edge), witness);
            if let Some(window) = self.trace_window.filter(|_| self.now() == trace_edge) {
                match self.tracer.take() {
                    None => self.tracer = Some(Tracer::start(self.host.view(), window)),
                    Some(tracer) => {
                        (self.trace, self.trace_window) = (tracer.finish(self.host.view()), None)
                    }
                }
                self.host.log_locks(self.tracer.is_some());
            }
            if self.now() == tick {
                self.tick();
            }
        }
    }

    fn tick(&mut self) {
        self.ticks += 1;
        self.host.catch_up();
        let (pages, drops) = census(self.host.view());
        let mark = Mark { time: self.now(), copied: copied(self.host.view()), drops };
        let before = std::mem::replace(&mut self.last_tick, mark);
        self.host.update_cache(mark.copied - before.copied, mark.time - before.time);
        self.census.add(pages, 1.0);
        if mark.copied == before.copied {
            self.stall = stall::total(self.host.view());
        }
        if self
            .ticks_per_sample
            .is_some_and(|ticks| self.ticks.is_multiple_of(ticks) || self.stall.is_some())
        {
            self.sample(mark, pages);
        }
    }

    fn sample(&mut self, mark: Mark, pages: PageCensus) {
        let host = self.host.view();
        let before = std::mem::replace(&mut self.last_sample, mark);
        let (elapsed, mss) = (mark.time - before.time, host.geometry.mss.0 as f64);
        let sockets = host.stack.sockets();
        self.series.push(Sample {
            time: mark.time,
            throughput_gbps: gbps(mark.copied - before.copied, elapsed),
            drops: (mark.drops - before.drops) as f64 / elapsed.secs(),
            cwnd: mss * sockets.ids().map(|flow| host.wire.cwnd(flow)).sum::<f64>(),
            rwnd: mss * sockets.iter().map(|socket| socket.rcv_wnd()).sum::<u64>() as f64,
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
