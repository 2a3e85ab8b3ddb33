//! Runs a host through its warm-up and measurement, and looks at it along the way.
//!
//! Everything here sees the host through a `View`, and so cannot change what it does.

#[cfg(test)]
mod audit;
mod backlog;
mod calm;
mod measure;
mod profile;
mod requests;
pub(super) mod stall;
mod totals;
mod tracer;
mod window;

#[cfg(test)]
pub use audit::audit;
pub use profile::{SPIN_SYMBOL, USER_SYMBOL};
pub use totals::Totals;
pub(super) use window::STOPS;
pub use window::{Window, drift, has_settled};

use super::host::{Host, Witness};
use super::metric::Metric;
use super::outcome::{Outcome, Probe, Sample, Trace};
use super::reuse::{Course, set_idle_pages};
use crate::units::{Bytes, Time};
use calm::{Look, Start};
use totals::{Census, CensusMean};
use tracer::Tracer;
use window::is_steady;

/// About how many samples a series has, and a run at the least unless it is very short.
const SAMPLES: u64 = 1000;
const INTERVAL_MIN: Time = Time::from_micros(20);
const INTERVAL_MAX: Time = Time::from_micros(500);
/// Samples are offset by multiples of this, so that they cannot keep step with periodic traffic.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// A stall ends the run, so the times at which one can be found must not follow the run's length.
const STALL_CHECK_INTERVAL: Time = Time::from_micros(250);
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
    /// `None` unless a series is asked for.
    ticks_per_sample: Option<u64>,
    last_sample: Mark,
    series: Vec<Sample>,
    /// The window to trace, until that is done.
    trace_window: Option<(Time, Time)>,
    tracer: Option<Tracer>,
    trace: Trace,
    census: CensusMean,
    /// The backlog through the measurement, read at every so many ticks.
    backlog: (Vec<f64>, u64),
    /// When to look for a stall next, and what had been read at the last look.
    stall_check: (Time, Bytes),
    stall: Option<String>,
    course: Course,
}

/// Simulates `host` to the end of its run, or to a stall.
pub fn watch(host: Host<'_>, probe: Probe) -> Outcome {
    let settings = host.settings();
    let mut window = Window::first(settings);
    let per_sample = Time(window.end().0 / SAMPLES);
    let interval = per_sample.clamp(INTERVAL_MIN, INTERVAL_MAX);
    let mut monitor = Monitor {
        host,
        interval,
        ticks: 0,
        ticks_per_sample: probe.series.then_some((per_sample.0 / interval.0).max(1)),
        last_sample: Mark::default(),
        series: Vec::new(),
        trace_window: probe.trace,
        tracer: None,
        trace: Trace::default(),
        census: CensusMean::default(),
        backlog: (Vec::new(), u64::MAX),
        stall_check: (Time::ZERO, Bytes::ZERO),
        stall: None,
        course: Course {
            memory: settings.memory.size,
            is_watchful: settings.run.extensions.is_some(),
            ..Course::default()
        },
    };

    let early = (0..STOPS - 1).find_map(|stop| monitor.look(stop, &mut window));
    let (warmup, tenths) = early.unwrap_or_else(|| monitor.measure_until_settled(&mut window));

    let Monitor { host, series, trace, tracer, mut census, backlog, stall, course, .. } = monitor;
    let (host, end) = (host.view(), window.end());
    let trace = tracer.map_or(trace, |tracer| tracer.finish(host));
    // A stalled host stays as it is, so its last state counts for the rest of the run.
    let unseen = end.saturating_sub(host.sched.now().max(window.warmup)).0 / interval.0;
    census.add(&Census::of(host), (unseen + 1) as f64);
    let stall = stall.or_else(|| stall::partial(host, end - Time(window.duration.0 / 2)));
    let mut measured = measure::measure(host, &warmup, &census, window.duration);
    let counted = measured.metrics[Metric::PagesIdle];
    set_idle_pages(&mut measured.metrics, settings);
    debug_assert!((measured.metrics[Metric::PagesIdle] - counted).abs() < 0.01, "pages are lost");
    let course = Course { memory_needed: host.memory.size_needed(), ..course };
    let overload = backlog::overload(settings, &measured.metrics, window, &backlog.0);
    Outcome { stall, overload, window, course, tenths, series, trace, ..measured }
}

fn gbps(bytes: Bytes, time: Time) -> f64 {
    bytes.0 as f64 * 8e3 / time.0.max(1) as f64
}

impl Monitor<'_> {
    fn now(&self) -> Time {
        self.host.view().sched.now()
    }

    /// Runs to the start of a measurement, and forgets what came before.
    fn begin(&mut self, Window { warmup, duration }: Window) -> Start {
        self.advance(warmup);
        self.census = CensusMean::default();
        self.backlog = (Vec::new(), (duration.0 / self.interval.0 / backlog::READINGS).max(1));
        self.host.restart_latency();
        Start::of(self.host.view())
    }

    /// Runs through a window, and returns the throughput in each tenth of it.
    fn tenths(&mut self, Window { warmup, duration }: Window) -> [f64; 10] {
        std::array::from_fn(|index| {
            let before = self.host.view().apps.copied();
            self.advance(warmup + Time((u128::from(duration.0) * (index as u128 + 1) / 10) as u64));
            gbps(self.host.view().apps.copied() - before, Time(duration.0 / 10))
        })
    }

    /// Measures a part of the warm-up. If the host is calm in it, that becomes the whole `window`.
    fn look(&mut self, stop: usize, window: &mut Window) -> Option<(Totals, [f64; 10])> {
        let settings = self.host.settings();
        let part = window.at_stop(stop, settings).filter(|_| self.stall.is_none())?;
        let (start, tenths) = (self.begin(part), self.tenths(part));
        let (host, census) = (self.host.view(), &self.census);
        let metrics = &measure::measure(host, &start.totals, census, part.duration).metrics;
        let works = self.stall.is_none()
            && backlog::overload(settings, metrics, part, &self.backlog.0).is_none();
        let look = Look { start: &start, tenths: &tenths, metrics, census };
        self.course.stops_above[stop] = look.memory_to_stop(host).filter(|_| works);
        self.course.stop = self.course.first_stop(settings);
        self.course.stop.map(|_| {
            *window = part;
            (start.totals, tenths)
        })
    }

    /// Returns the totals at the start of the last measurement, and the throughput in each tenth.
    fn measure_until_settled(&mut self, window: &mut Window) -> (Totals, [f64; 10]) {
        let settings = self.host.settings();
        loop {
            let (start, half) = (self.begin(*window).totals, Time(window.duration.0 / 2));
            let early = self.tenths(Window { duration: half, ..*window });
            if self.course.extensions == 0 && self.stall.is_none() && is_steady(&early) {
                self.course.stops_above[STOPS - 1] = Some(self.memory_with_spare());
                self.course.stop = self.course.first_stop(settings);
                if self.course.stop.is_some() {
                    window.duration = half;
                    return (start, early);
                }
            }
            let late = self
                .tenths(Window { warmup: window.warmup + half, duration: window.duration - half });
            let all = [early, late].concat();
            let tenths = std::array::from_fn(|index| all[2 * index].midpoint(all[2 * index + 1]));
            let is_last = self.course.extensions == settings.run.extensions.unwrap_or(0);
            if is_last || self.stall.is_some() || has_settled(&tenths) {
                return (start, tenths);
            }
            *window = window.extended();
            self.course.extensions += 1;
        }
    }

    /// Memory may fill for a long time at a steady throughput. The peak counts, since what the start
    /// took out of gen_pool comes back scattered, and may slow it much later.
    fn memory_with_spare(&self) -> Bytes {
        let host = self.host.view();
        if host.settings.app.api.is_zero_copy() {
            host.memory.ledger().peak() * 2
        } else {
            Bytes::ZERO
        }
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
            self.host.run_until(end.min(tick).min(trace_edge).min(self.stall_check.0), witness);
            if let Some(window) = self.trace_window.filter(|_| self.now() == trace_edge) {
                self.switch_tracing(window);
            }
            if self.now() == self.stall_check.0 {
                self.check_for_stall();
            }
            if self.now() == tick {
                self.tick();
            }
        }
    }

    fn switch_tracing(&mut self, window: (Time, Time)) {
        match self.tracer.take() {
            None => self.tracer = Some(Tracer::start(self.host.view(), window)),
            Some(tracer) => {
                (self.trace, self.trace_window) = (tracer.finish(self.host.view()), None)
            }
        }
        self.host.log_locks(self.tracer.is_some());
    }

    fn check_for_stall(&mut self) {
        let copied = self.host.view().apps.copied();
        if copied == self.stall_check.1 {
            self.stall = stall::total(self.host.view());
        }
        self.stall_check = (self.now() + STALL_CHECK_INTERVAL, copied);
        if self.stall.is_some() && self.ticks_per_sample.is_some() {
            self.sample(&Census::of(self.host.view()));
        }
    }

    fn tick(&mut self) {
        self.ticks += 1;
        let census = Census::of(self.host.view());
        self.census.add(&census, 1.0);
        if self.ticks.is_multiple_of(self.backlog.1) {
            self.backlog.0.extend(backlog::reading(self.host.view()));
        }
        if self.ticks_per_sample.is_some_and(|ticks| self.ticks.is_multiple_of(ticks)) {
            self.sample(&census);
        }
    }

    fn sample(&mut self, &Census { pages, drops, .. }: &Census) {
        let host = self.host.view();
        let drops = drops + host.stack.sockets().iter().map(|one| one.stats().drops).sum::<u64>();
        let mark = Mark { time: host.sched.now(), copied: host.apps.copied(), drops };
        let before = std::mem::replace(&mut self.last_sample, mark);
        let (elapsed, mss) = (mark.time - before.time, host.geometry.mss.0 as f64);
        let sockets = host.stack.sockets();
        self.series.push(Sample {
            time: mark.time,
            throughput_gbps: gbps(mark.copied - before.copied, elapsed),
            drops: measure::ratio((mark.drops - before.drops) as f64, elapsed.secs()),
            cwnd: mss * sockets.ids().map(|flow| host.wire.sender(flow).cwnd()).sum::<u64>() as f64,
            rwnd: sockets.iter().map(|socket| socket.rcv_wnd().0 as f64).sum(),
            pages,
        });
    }
}
