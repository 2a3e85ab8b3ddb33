//! Jolts a host that runs well, to see whether it has a second state in which it stays slow.

use serde::{Deserialize, Serialize};

use super::totals::{Census, CensusMean, Totals};
use super::window::{Window, has_settled};
use super::{gbps, measure, stall};
use crate::linux::TCP_RTO_MIN;
use crate::model::host::{Host, Jolt, View};
use crate::model::outcome::{Outcome, PoolKind};
use crate::model::sched::op_costs;
use crate::model::{Drag, Metric, Metrics};
use crate::scenario::choices::{Api, DevmemAllocator};
use crate::scenario::costs::Op;
use crate::units::{Bytes, PAGE_SIZE, Time};

/// A host has come back once this many slices in a row reach this share of its throughput.
const SLICES_BACK: u64 = 3;
const BACK: f64 = 0.9;
/// A state below this share of the other is a slow one.
const SLOW: f64 = 0.75;
const SLICE_MIN: Time = Time::from_millis(5);
const SLICE_MAX: Time = Time::from_secs(5);
/// It has this many timeouts' time to come back.
const TIMEOUTS: u64 = 3;
/// A run that was asked to be very short is followed for no more than so many times its length.
const RUNS_MAX: u64 = 30;
/// From this share of a page's time on, a trip through gen_pool can feed on itself.
const WALK_NOTABLE: f64 = 0.25;
/// From this load on, a backlog that makes the work dearer may never drain.
const CORE_NEARLY_FULL: f64 = 80.0;

/// A host's two states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trap {
    pub healthy_gbps: f64,
    pub slow_gbps: f64,
    /// What tips it over.
    pub trigger: String,
    /// The kind of loop that keeps it slow, and the words for it.
    pub drag: Drag,
    pub cycle: String,
}

impl Trap {
    /// `None` unless `slow` is far below `healthy`, for a reason that renews itself.
    pub fn between(healthy: &Metrics, slow: &Metrics, trigger: String) -> Option<Self> {
        let [healthy_gbps, slow_gbps] = [healthy, slow].map(|one| one[Metric::Throughput]);
        let drag = Drag::between(healthy, slow).filter(|_| slow_gbps < SLOW * healthy_gbps)?;
        Some(Self { healthy_gbps, slow_gbps, trigger, drag, cycle: drag.cycle(slow) })
    }
}

/// What the jolts showed, and the least memory with which they would show the same.
pub(super) struct Finding {
    pub trap: Option<Trap>,
    pub memory_needed: Option<Bytes>,
}

/// The first replication gets every jolt, and the others one each in turn.
pub(super) fn search(host: &Host<'_>, outcome: &Outcome) -> Finding {
    let (view, mut finding) =
        (host.view(), Finding { trap: None, memory_needed: Some(Bytes::ZERO) });
    let works = outcome.stall.is_none()
        && outcome.overload.is_none()
        && outcome.tenths.iter().all(|one| *one > 0.0);
    let Some(length) = view.settings.run.jolt.filter(|_| works && !view.geometry.is_veth) else {
        return finding;
    };
    let (metrics, settings) = (&outcome.metrics, view.settings);
    // What arrives during a jolt, and while TCP mends a loss.
    let waste = view.geometry.footprints[1].space.0 as f64 / view.geometry.mss.0 as f64;
    let seconds = (length + settings.link.rtt * 2).secs();
    let swing = Bytes((metrics[Metric::Throughput] * 1e9 / 8.0 * seconds * waste) as u64);
    let is_at_risk = overflow_is_dear(view, metrics, swing) || backlog_is_dear(view, metrics);
    if !is_at_risk {
        let ample = match settings.app.api {
            Api::Copy => Bytes::ZERO,
            Api::Devmem | Api::Zcrx => match stall::step_memory(view) {
                // No more than one step can be on its way.
                Some((messages, rings)) => view.memory.ledger().peak().max(messages + rings),
                None => view.memory.ledger().peak() + Bytes(swing.0 / settings.nic.count),
            },
        };
        if settings.memory.size >= ample {
            return Finding { memory_needed: Some(ample), ..finding };
        }
    }
    let turn = host.replication().checked_sub(1).map(|at| at as usize % Jolt::ALL.len());
    for jolt in turn.map_or(&Jolt::ALL[..], |at| &Jolt::ALL[at..=at]) {
        let mut jolted = host.clone();
        jolted.jolt(*jolt, length);
        finding.trap = aftermath(&mut jolted, outcome, length, jolt.words(length));
        let needed =
            jolted.view().memory.size_needed().filter(|_| is_at_risk || finding.trap.is_none());
        finding.memory_needed =
            finding.memory_needed.zip(needed).map(|(one, other)| one.max(other));
        if finding.trap.is_some() {
            break;
        }
    }
    finding
}

/// Whether a swing would overflow the pools' rings, into a gen_pool whose list is long.
fn overflow_is_dear(host: View<'_>, metrics: &Metrics, swing: Bytes) -> bool {
    let View { settings, geometry, .. } = host;
    let walks = settings.app.api == Api::Devmem
        && settings.kernel.devmem_allocator == DevmemAllocator::GenPool;
    let queues = host.driver.queues().ids();
    let room = queues.map(|id| host.memory.pool(id, PoolKind::Payload).room()).sum();
    let in_use = (metrics[Metric::PagesHeld] + metrics[Metric::PagesQueued]) * PAGE_SIZE.0 as f64;
    let overflows = in_use + swing.0 as f64 > geometry.page.space_of(room).0 as f64;

    let costs = op_costs(settings);
    let chunks = host.memory.ledger().peak().0 as f64 / settings.segment_size().0 as f64;
    let per_chunk = costs[Op::GenPoolAlloc as usize].all + costs[Op::GenPoolFree as usize].all;
    let page_picos =
        PAGE_SIZE.0 as f64 * 8e3 * settings.nic.count as f64 / metrics[Metric::BurstRate];
    walks && overflows && chunks * per_chunk > WALK_NOTABLE * page_picos
}

/// Whether a copying reader that keeps up could fall behind, and then find its data out of the cache.
fn backlog_is_dear(host: View<'_>, metrics: &Metrics) -> bool {
    host.settings.app.api == Api::Copy
        && host.apps.steps().is_none()
        && metrics[Metric::CpuBusiest] >= CORE_NEARLY_FULL
        && metrics[Metric::Throughput] >= BACK * host.settings.arrival_max_gbps()
}

/// Runs a jolted host until it has come back, has stalled, or has had its time.
fn aftermath(
    host: &mut Host<'_>,
    Outcome { metrics: healthy, window, .. }: &Outcome,
    length: Time,
    trigger: String,
) -> Option<Trap> {
    let settings = host.settings();
    let healthy_gbps = healthy[Metric::Throughput];
    let slice = SLICE_MIN.max(length * 5).max(settings.link.rtt * 5).max(settings.app.hold * 5);
    let slice = slice.max(settings.step_period().unwrap_or_default() * 2).min(SLICE_MAX);
    // A slice holds no whole number of a collective's steps, so only their bursts count.
    let in_bursts = |host: View<'_>| {
        host.apps.steps().map_or(host.sched.now(), |it| it.stats(host.sched).transfer)
    };
    let half = Time(TCP_RTO_MIN.0 * TIMEOUTS / 2);
    let half = Window { warmup: half, duration: half }.stretched(settings).duration;
    let count = half.0.div_ceil(slice.0).next_multiple_of(10);
    let (jolted_at, mut back) = (host.view().sched.now(), 0);
    let (mut start, mut census, mut rates) = (None, CensusMean::default(), Vec::new());
    for at in 0..2 * count {
        if slice * (at + 1) > window.end() * RUNS_MAX {
            return None;
        }
        if at == count {
            start = Some(Totals::of(host.view()));
        }
        let (before, then) = (host.view().apps.copied(), in_bursts(host.view()));
        host.run_until(jolted_at + slice * (at + 1), None);
        let bytes = host.view().apps.copied() - before;
        let (rate, in_bursts) = (gbps(bytes, slice), gbps(bytes, in_bursts(host.view()) - then));
        back = if in_bursts >= BACK * healthy[Metric::BurstRate] { back + 1 } else { 0 };
        if back == SLICES_BACK {
            return None;
        }
        if rate == 0.0 && stall::total(host.view()).is_some() {
            break;
        }
        if start.is_some() {
            census.add(&Census::of(host.view()), 1.0);
            rates.push(rate);
        }
    }
    let view = host.view();
    if let Some(cycle) = stall::total(view).or_else(|| stall::partial(view, jolted_at + half)) {
        let slow_gbps =
            rates.last().copied().filter(|_| stall::total(view).is_none()).unwrap_or(0.0);
        return Some(Trap { healthy_gbps, slow_gbps, trigger, drag: Drag::Stall, cycle });
    }
    let tenths = super::tenths(&rates);
    let is_recovering = !has_settled(&tenths) && super::drift(&tenths) > 0.0;
    let slow = measure::measure(view, &start?, &census, slice * count).metrics;
    Trap::between(healthy, &slow, trigger).filter(|_| !is_recovering)
}
