//! When one run is also the run of other settings, so that it need not be simulated again.
//!
//! Memory that never ran out has no part in what happens, since every provider hands out the same
//! pages whatever lies behind them. Nor has a rule for the run's length that never came into play.

use super::geometry::Geometry;
use super::observe::{STOPS, StepCounts, Window, has_settled};
use super::{Metric, Metrics, Outcome};
use crate::scenario::Settings;
use crate::scenario::choices::Api;
use crate::units::{Bytes, PAGE_SIZE, Pages, Time};

/// Where a run's course depended on its memory and on the rules for its length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Course {
    pub memory: Bytes,
    /// The least memory that gives the same run. `None` if it ran out.
    pub memory_needed: Option<Bytes>,
    /// For each stop, the memory above which it could end there. `None` if it was not calm there.
    pub stops_above: [Option<Bytes>; STOPS],
    /// Whether it looked for such stops at all.
    pub is_watchful: bool,
    /// The steps that it counted in place of a time.
    pub steps: Option<StepCounts>,
    pub stop: Option<usize>,
    pub extensions: u64,
    pub jolt: Option<Time>,
}

impl Course {
    /// The first stop at which a run of `settings` would end, among those that this one reached.
    pub(super) fn first_stop(&self, settings: &Settings) -> Option<usize> {
        let ends = |stop: &usize| {
            self.stops_above[*stop].is_some_and(|size| settings.memory.size > size)
                && Window::first(settings).at_stop(*stop, settings).is_some()
        };
        (0..STOPS).find(ends)
    }
}

/// `settings` without what `Outcome::under` allows to differ. It is equal for runs that may be one.
pub fn kin(settings: &Settings) -> Settings {
    let mut kin = Window::first(settings).imposed_on(settings);
    (kin.memory.size, kin.run.replications) = (Bytes::ZERO, 1);
    kin
}

/// Zero-copy memory is idle unless it is in use. This is the one metric that its size enters.
pub(super) fn set_idle_pages(metrics: &mut Metrics, settings: &Settings) {
    let page = Geometry::new(settings).page;
    let pages = page.pages_in(settings.memory.size).0;
    let usable = match settings.app.api {
        Api::Copy => return,
        Api::Devmem => pages,
        Api::Zcrx => pages - pages % settings.nic.queues,
    };
    let in_use =
        [Metric::PagesPosted, Metric::PagesQueued, Metric::PagesHeld].map(|one| metrics[one]);
    let all = page.space_of(Pages(usable * settings.nic.count)).0 as f64 / PAGE_SIZE.0 as f64;
    // With all of it in use, rounding must not leave less than nothing.
    metrics[Metric::PagesIdle] = (all - in_use.iter().sum::<f64>()).max(0.0);
}

impl Outcome {
    /// What the same replication of `settings`, which are its `kin`, would give. `None` if that
    /// might be anything else.
    pub fn under(&self, settings: &Settings) -> Option<Self> {
        let (course, memory) = (self.course, settings.memory.size);
        // The cause of a stall quotes the memory.
        let is_enough =
            course.memory_needed.is_some_and(|needed| memory >= needed) && self.stall.is_none();
        let allowed = settings.run.extensions.unwrap_or(0);
        let ends_alike = course.steps.is_some()
            || course.extensions == allowed
            || course.extensions < allowed && has_settled(&self.tenths);
        let is_same = (memory == course.memory || is_enough)
            && course.steps == StepCounts::of(settings)
            && course.is_watchful == settings.run.extensions.is_some()
            && course.stop == course.first_stop(settings)
            && settings.run.jolt.is_none_or(|jolt| course.jolt == Some(jolt))
            && ends_alike;
        if !is_same {
            return None;
        }
        let jolt = settings.run.jolt;
        let trap = jolt.and(self.trap.clone());
        let mut outcome = Self { trap, course: Course { memory, jolt, ..course }, ..self.clone() };
        set_idle_pages(&mut outcome.metrics, settings);
        Some(outcome)
    }
}
