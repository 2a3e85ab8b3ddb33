//! What each CPU did and who held each lock, over a few microseconds.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::canvas::{Align, Area, Figure, Plot};
use super::color::{self, Color};
use super::frame;
use super::legend::{self, Swatch};
use super::text::Font;
use crate::model::{LockSpan, PoolKind, StepSpan, Trace};
use crate::units::Time;

/// More CPUs or locks than these are left out, and the plot says so.
const CORES_MAX: usize = 6;
const LOCKS_MAX: usize = 6;
const LEFT: f64 = 104.0;
const CORE_LANE: f64 = 68.0;
const LOCK_LANE: f64 = 42.0;
const SPINNING: Color = color::VERMILION;

#[derive(Clone, Debug)]
pub struct Timeline<'a> {
    pub title: String,
    pub trace: &'a Trace,
    /// The part of the trace to draw. Up to about 10 us stays readable.
    pub window: (Time, Time),
}

/// The colour of the CPU in a lane. The one most like that of spinning comes last.
fn lane_color(lane: usize) -> Color {
    [color::BLUE, color::GREEN, color::PURPLE, color::SKY, color::MUTED, color::ORANGE]
        .get(lane)
        .copied()
        .unwrap_or(color::GREY)
}

impl Timeline<'_> {
    /// The window of this length in `trace` with the most waits, or else the most hand-offs,
    /// acquisitions or steps.
    pub fn busiest_window(trace: &Trace, length: Time) -> (Time, Time) {
        let locks = trace.locks.iter().map(|lock| {
            let waited = lock.granted > lock.requested;
            (lock.requested, 1 << 8 | u64::from(lock.handoff) << 20 | u64::from(waited) << 32)
        });
        let mut events: Vec<(Time, u64)> =
            locks.chain(trace.steps.iter().map(|step| (step.start, 1))).collect();
        events.sort_unstable();
        let (mut first, mut score) = (0, 0);
        let (mut best_score, mut best) = (0, &events[..0]);
        for (last, &(time, weight)) in events.iter().enumerate() {
            score += weight;
            while time - events[first].0 > Time(length.0 / 10 * 9) {
                score -= events[first].1;
                first += 1;
            }
            if score > best_score {
                (best_score, best) = (score, &events[first..=last]);
            }
        }
        // The window is centred on the events that decided it.
        let heaviest = best.iter().map(|(_, weight)| *weight).max().unwrap_or(0);
        let mut times = best.iter().filter(|one| one.1 > heaviest / 2).map(|one| one.0.0);
        let from = times.next().unwrap_or(0);
        let best_middle = Time(from.midpoint(times.next_back().unwrap_or(from)));
        let earliest = events.first().map_or(Time::ZERO, |(time, _)| *time);
        let start = best_middle.saturating_sub(Time(length.0 / 2)).max(earliest);
        (start, Time(start.0.saturating_add(length.0)))
    }
}

impl Figure for Timeline<'_> {
    fn plot(&self, width: f64) -> Plot {
        let (start, end) = self.window;
        let mut steps: Vec<&StepSpan> =
            self.trace.steps.iter().filter(|step| step.end > start && step.start < end).collect();
        let mut holds: Vec<&LockSpan> = self
            .trace
            .locks
            .iter()
            .filter(|one| one.released >= start && one.requested < end)
            .collect();
        steps.sort_by_key(|step| step.start);
        holds.sort_by_key(|hold| hold.granted);
        let all_locks: BTreeSet<_> = holds.iter().map(|hold| (hold.queue, hold.pool)).collect();
        let locks: Vec<_> = all_locks.iter().copied().take(LOCKS_MAX).collect();
        // The CPUs that take the locks shown come first.
        let holders = holds.iter().filter(|hold| locks.contains(&(hold.queue, hold.pool)));
        let holders: BTreeSet<u64> = holders.map(|hold| hold.core).collect();
        let all_cores: BTreeSet<u64> =
            steps.iter().map(|step| step.core).chain(holders.iter().copied()).collect();
        let mut cores: Vec<u64> =
            holders.iter().chain(all_cores.difference(&holders)).copied().take(CORES_MAX).collect();
        cores.sort_unstable();

        let mut plot = Plot::new(&self.title, width);
        let names = (cores.iter().enumerate()).map(|(lane, core)| {
            (Swatch::Block(lane_color(lane)), format!("CPU {core} holds a lock"))
        });
        let signs = [
            (Swatch::Block(SPINNING), "spinning".to_owned()),
            (Swatch::Pointer, "hand-off from another CPU".to_owned()),
        ];
        legend::add(&mut plot, names.chain(signs));
        let height = (CORE_LANE * cores.len() as f64 + LOCK_LANE * locks.len() as f64).max(40.0);
        let top = plot.grow(height + 10.0) + 10.0;
        let area = Area { left: LEFT, top, right: plot.right(), bottom: top + height };
        let axis =
            Axis::linear(format!("Time (µs, from {:.3} ms into the run)", start.secs() * 1e3));
        let scale = axis.scale([0.0, end.saturating_sub(start).micros()], 0.0);
        frame::bottom_axis(&mut plot, area, &scale);
        let x = |time: Time| LEFT + scale.share(time.saturating_sub(start).micros()) * area.width();

        for (index, &core) in cores.iter().enumerate() {
            let mut lane = Lane { plot: &mut plot, top: top + CORE_LANE * index as f64, x: &x };
            let own: Vec<_> = steps.iter().copied().filter(|step| step.core == core).collect();
            let contexts: BTreeSet<_> = own.iter().map(|step| step.context.name()).collect();
            lane.name(&format!("CPU {core}"), &Vec::from_iter(contexts).join(", "));
            lane.steps(&own, lane_color(index));
            let own = || holds.iter().filter(|hold| hold.core == core);
            lane.blocks(
                own().map(|one| (one.granted, one.released, lane_color(index))),
                26.0..36.0,
            );
            let waits = own().filter(|hold| hold.granted > hold.requested);
            lane.blocks(waits.map(|one| (one.requested, one.granted, SPINNING)), 22.0..40.0);
        }
        for (index, &(queue, pool)) in locks.iter().enumerate() {
            let top = top + CORE_LANE * cores.len() as f64 + LOCK_LANE * index as f64;
            let mut lane = Lane { plot: &mut plot, top, x: &x };
            let name = if pool == PoolKind::Header { "header lock" } else { "payload lock" };
            lane.name(name, &format!("queue {queue}"));
            let own = || holds.iter().filter(|hold| (hold.queue, hold.pool) == (queue, pool));
            let fill =
                |core| cores.iter().position(|one| *one == core).map_or(color::GREY, lane_color);
            lane.blocks(own().map(|one| (one.granted, one.released, fill(one.core))), 12.0..34.0);
            lane.pointers(own().filter(|hold| hold.handoff).map(|hold| hold.granted));
        }
        if cores.is_empty() {
            plot.text("nothing ran in this window", area.center(), Font::LABEL, Align::Center);
        }
        if cores.len() < all_cores.len() || locks.len() < all_locks.len() {
            plot.footnote(&format!(
                "{} of {} CPUs and {} of {} locks are shown.",
                cores.len(),
                all_cores.len(),
                locks.len(),
                all_locks.len()
            ));
        }
        plot
    }
}

/// One row of the timeline.
struct Lane<'a> {
    plot: &'a mut Plot,
    top: f64,
    x: &'a dyn Fn(Time) -> f64,
}

impl Lane<'_> {
    fn name(&mut self, name: &str, detail: &str) {
        for (text, font, depth) in [(name, Font::LABEL, 14.0), (detail, Font::SMALL, 29.0)] {
            let at = (LEFT - 10.0, self.top + depth);
            self.plot.text(&font.fit(text, LEFT - 14.0), at, font, Align::Right);
        }
    }

    /// Draws steps as boxes. A name that does not fit inside goes below, or is cut short.
    fn steps(&mut self, steps: &[&StepSpan], color: Color) {
        let font = Font { size: 10.5, ..Font::LABEL };
        let mut rows_free_from = [0.0; 2];
        let mut drawn_to = 0.0;
        for run in steps.chunk_by(|a, b| a.label == b.label && a.end == b.start) {
            let (left, right) = ((self.x)(run[0].start), (self.x)(run[run.len() - 1].end));
            if right < drawn_to + 0.5 {
                continue;
            }
            drawn_to = right;
            let body =
                Area::between((left, self.top + 4.0), (right.max(left + 0.5), self.top + 36.0));
            self.plot.framed(body, color::tint(color, 0.14), color::tint(color, 0.6), 0.5);
            let (label, width) = (run[0].label, font.width(run[0].label));
            if width + 4.0 <= body.width() {
                self.plot.text(label, (body.center().0, self.top + 14.0), font, Align::Center);
            } else if let Some(row) =
                rows_free_from.iter().position(|free| *free <= body.center().0)
                && body.center().0 + width + 4.0 < self.plot.width
            {
                let (x, y) = (body.center().0, self.top + 46.0 + 12.0 * row as f64);
                // A line down to the second row must not cross a name in the first.
                let from = if row == 0 { body.bottom } else { y - 5.0 };
                self.plot.line(&[(x, from), (x, y + 4.0)], color::GREY, 0.5);
                self.plot.text(label, (x + 3.0, y), font.colored(color::MUTED), Align::Left);
                rows_free_from[row] = x + width + 8.0;
            } else if body.width() > 24.0 {
                let start = font.fit(label, body.width() - 4.0);
                self.plot.text(&start, (body.center().0, self.top + 14.0), font, Align::Center);
            }
        }
    }

    /// Draws spans that are in order of time, between two depths in the lane.
    fn blocks(
        &mut self,
        spans: impl Iterator<Item = (Time, Time, Color)>,
        depth: std::ops::Range<f64>,
    ) {
        let mut drawn_to = 0.0;
        for (from, to, color) in spans {
            // The shortest span still shows, and neighbours keep a hair's breadth between them.
            let left = (self.x)(from);
            let right = ((self.x)(to) - 0.5).max(left + 1.0);
            if right >= drawn_to + 0.5 {
                let corner = (right, self.top + depth.end);
                self.plot.rect(Area::between((left, self.top + depth.start), corner), color);
                drawn_to = right;
            }
        }
    }

    fn pointers(&mut self, times: impl Iterator<Item = Time>) {
        let mut xs: Vec<f64> = times.map(self.x).collect();
        xs.dedup_by(|next, kept| *next < *kept + 2.0);
        for x in xs {
            legend::pointer(self.plot, (x, self.top + 11.0));
        }
    }
}
