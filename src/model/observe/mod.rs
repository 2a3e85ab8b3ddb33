//! Runs a host through its warm-up and measurement, and looks at it along the way.
//!
//! Everything here sees the host through a `View`, and so cannot change what it does.

#[cfg(test)]
mod audit;
mod backlog;
mod calm;
mod measure;
mod nics;
mod profile;
mod requests;
pub(super) mod stall;
mod step_counts;
mod steps;
mod totals;
mod tracer;
mod trap;
mod window;

#[cfg(test)]
pub use audit::audit;
pub use backlog::DELIVERED_MIN;
pub use profile::{SPIN_SYMBOL, USER_SYMBOL};
pub use step_counts::StepCounts;
pub use totals::Totals;
pub use trap::Trap;
pub(super) use window::STOPS;
pub use window::{Window, drift, has_settled};

use std::ops::Range;

use super::host::{Host, Witness};
use super::metric::Metric;
use super::outcome::{Outcome, Probe, Sample, Trace};
use super::reuse::{Course, set_idle_pages};
use crate::units::{Bytes, Time};
use calm::{Glimpse, Look, Start};
use totals::{Census, CensusMean};
use tracer::Tracer;
use window::LOOKS;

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

/// A measurement is read in so many slices, so that a quarter of it has ten.
const SLICES: u64 = 40;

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
    /// What the last look saw, unless that was a loss.
    glimpse: Option<Glimpse>,
    course: Course,
}

/// What was measured, the totals at its start, and the throughput in each tenth of it.
type Measurement = (Window, Totals, [f64; 10]);

/// Simulates `host` to the end of its run, or to a stall.
pub fn watch(host: Host<'_>, probe: Probe) -> Outcome {
    let settings = host.settings();
    let (first, now) = (Window::first(settings), host.view().sched.now());
    let per_sample = Time(first.end().0 / SAMPLES);
    let interval = per_sample.clamp(INTERVAL_MIN, INTERVAL_MAX);
    let mut monitor = Monitor {
        host,
        interval,
        ticks: now.0 / interval.0,
        ticks_per_sample: probe.series.then_some((per_sample.0 / interval.0).max(1)),
        last_sample: Mark::default(),
        series: Vec::new(),
        trace_window: probe.trace,
        tracer: None,
        trace: Trace::default(),
        census: CensusMean::default(),
        backlog: (Vec::new(), u64::MAX),
        stall_check: (now, Bytes::ZERO),
        stall: None,
        glimpse: None,
        course: Course {
            memory: settings.memory.size,
            jolt: settings.run.jolt,
            is_watchful: settings.run.extensions.is_some(),
            steps: StepCounts::of(settings),
            ..Course::default()
        },
    };

    let (window, warmup, tenths) = match StepCounts::of(settings) {
        Some(steps) => monitor.measure_steps(first, steps),
        None => (0..LOOKS)
            .find_map(|stop| monitor.look(stop, first))
            .unwrap_or_else(|| monitor.measure_until_settled(first)),
    };

    let Monitor { host: live, series, trace, tracer, mut census, backlog, stall, course, .. } =
        monitor;
    let (host, end) = (live.view(), window.end());
    let trace = tracer.map_or(trace, |tracer| tracer.finish(host));
    // Where the pages were when a host stalled shows why, so that counts for the rest of the run.
    let unseen = end.saturating_sub(host.sched.now().max(window.warmup)).0 / interval.0;
    census.add(&Census::of(host), (unseen + 1) as f64);
    let stall = stall.or_else(|| stall::partial(host, end - Time(window.duration.0 / 2)));
    let mut measured = measure::measure(host, &warmup, &census, window.duration);
    let counted = measured.metrics[Metric::PagesIdle];
    set_idle_pages(&mut measured.metrics, settings);
    debug_assert!((measured.metrics[Metric::PagesIdle] - counted).abs() < 0.01, "pages are lost");
    let course = Course { memory_needed: host.memory.size_needed(), ..course };
    let overload = backlog::overload(settings, &measured.metrics, window, &backlog.0);
    let outcome = Outcome { stall, overload, window, tenths, series, trace, ..measured };
    let trap::Finding { trap, memory_needed } = trap::search(&live, &outcome);
    let memory_needed = course.memory_needed.zip(memory_needed).map(|(own, more)| own.max(more));
    Outcome { trap, course: Course { memory_needed, ..course }, ..outcome }
}

fn gbps(bytes: Bytes, time: Time) -> f64 {
    bytes.0 as f64 * 8e3 / time.0.max(1) as f64
}

/// The mean of each tenth of these, which are ten or a multiple of that.
fn tenths(slices: &[f64]) -> [f64; 10] {
    let each = slices.len() / 10;
    std::array::from_fn(|at| slices[at * each..][..each].iter().sum::<f64>() / each as f64)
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

    /// Runs through some of the `count` equal slices of a window, and returns the throughput in each.
    fn slices(&mut self, window: Window, count: u64, which: Range<u64>) -> Vec<f64> {
        let slice = |index: u64| {
            let before = self.host.view().apps.copied();
            let end = u128::from(window.duration.0) * u128::from(index + 1) / u128::from(count);
            self.advance(window.warmup + Time(end as u64));
            gbps(self.host.view().apps.copied() - before, Time(window.duration.0 / count))
        };
        which.map(slice).collect()
    }

    /// Whether the run may end at this stop, with `slices` as its whole measurement.
    fn may_stop(&mut self, stop: usize, first: Window, start: &Start, slices: &[f64]) -> bool {
        let (host, census) = (self.host.view(), &self.census);
        let Some(part) = first.at_stop(stop, host.settings) else { return false };
        let metrics = &measure::measure(host, &start.totals, census, part.duration).metrics;
        let works = self.stall.is_none()
            && backlog::overload(host.settings, metrics, part, &self.backlog.0).is_none();
        let look = Look { start, tenths: &tenths(slices), metrics, census, before: self.glimpse };
        self.course.stops_above[stop] = look.memory_to_stop(stop, host).filter(|_| works);
        self.glimpse = look.glimpse();
        self.course.stop = self.course.first_stop(host.settings);
        self.course.stop.is_some()
    }

    /// Measures a part of the warm-up. If the host is calm in it, that is the whole measurement.
    fn look(&mut self, stop: usize, first: Window) -> Option<Measurement> {
        let part = first.at_stop(stop, self.host.settings()).filter(|_| self.stall.is_none())?;
        let (start, slices) = (self.begin(part), self.slices(part, 10, 0..10));
        self.may_stop(stop, first, &start, &slices).then(|| (part, start.totals, tenths(&slices)))
    }

    fn measure_until_settled(&mut self, mut window: Window) -> Measurement {
        let settings = self.host.settings();
        loop {
            let (start, mut slices) = (self.begin(window), Vec::new());
            for (stop, count) in (LOOKS..STOPS).zip([SLICES / 4, SLICES / 2]) {
                slices.extend(self.slices(window, SLICES, slices.len() as u64..count));
                if self.course.extensions == 0 && self.may_stop(stop, window, &start, &slices) {
                    let part = window.at_stop(stop, settings).unwrap_or(window);
                    return (part, start.totals, tenths(&slices));
                }
            }
            slices.extend(self.slices(window, SLICES, SLICES / 2..SLICES));
            let is_last = self.course.extensions == settings.run.extensions.unwrap_or(0);
            if is_last || self.stall.is_some() || has_settled(&tenths(&slices)) {
                return (window, start.totals, tenths(&slices));
            }
            window = window.extended();
            self.course.extensions += 1;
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
