//! A collective's steps: every flow brings one message, and the next step waits for all of them.

use std::collections::BTreeMap;

use crate::engine::Stream;
use crate::model::counters::{Counter, counters};
use crate::model::draw::Draw;
use crate::model::ids::{FlowId, PerCpu, PerFlow};
use crate::model::sched::{Event, Scheduler};
use crate::model::topology::Topology;
use crate::model::wire::Wire;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// The bits of an `f32` that tell steps of lengths within 0.4% apart.
const FINE_BITS: u32 = 15;

counters! {
    #[derive(Default)]
    StepStats {
        started: u64,
        done: u64,
        /// Those in which a loss waited for `TCP_RTO_MIN` or more.
        timed_out: u64,
        /// The time in which messages were under way, and how much of it each CPU was busy.
        transfer: Time,
        busy: PerCpu<Time>,
        /// The same of the finished steps that had no such wait.
        prompt_transfer: Time,
        prompt_busy: PerCpu<Time>,
    }
}

/// Steps of about one length. The times are sums.
#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    count: u64,
    length: Time,
    lag: Time,
}

#[derive(Clone, Debug)]
struct Step {
    start: Time,
    /// The flows whose message is whole, and when half of all were.
    whole: usize,
    half_at: Option<Time>,
    /// Readings from its start.
    long_waits: u64,
    busy: PerCpu<Time>,
}

#[derive(Clone, Debug)]
pub struct Steps {
    missing: PerFlow<Bytes>,
    /// `None` while the application computes, which it does until `next_start`.
    current: Option<Step>,
    next_start: Time,
    lengths: BTreeMap<u32, Bin>,
    stats: StepStats,
    size: Draw,
    random: Stream,
    compute_time: Time,
}

impl Steps {
    pub(super) fn new(
        Settings { traffic, .. }: &Settings,
        topology: &Topology,
        random: Stream,
        sched: &mut Scheduler,
    ) -> Self {
        sched.set_timer(Event::Step, Time::ZERO);
        let idle = topology.cores.map(|_, _| Time::ZERO);
        Self {
            missing: topology.routes.map(|_, _| Bytes::ZERO),
            current: None,
            next_start: Time::ZERO,
            lengths: BTreeMap::new(),
            stats: StepStats { busy: idle.clone(), prompt_busy: idle, ..Default::default() },
            size: Draw::new(
                traffic.message_size.0,
                &traffic.message_distribution,
                traffic.size_sigma,
            ),
            random,
            compute_time: traffic.compute_time,
        }
    }

    pub(super) fn start(&mut self, wire: &mut Wire, sched: &mut Scheduler) {
        for flow in self.missing.ids() {
            self.missing[flow] = self.size.size(&mut self.random);
            wire.write(flow, self.missing[flow], sched);
        }
        let (start, long_waits, busy) = (sched.now(), self.long_waits(wire), sched.busy_times());
        self.current = Some(Step { start, whole: 0, half_at: None, long_waits, busy });
        self.stats.started += 1;
    }

    fn long_waits(&self, wire: &Wire) -> u64 {
        self.missing.ids().map(|flow| wire.sender(flow).long_waits()).sum()
    }

    /// Counts what has been read, and says whether that makes the flow's message whole.
    #[inline]
    pub(super) fn read(
        &mut self,
        flow: FlowId,
        bytes: Bytes,
        wire: &Wire,
        sched: &mut Scheduler,
    ) -> bool {
        self.missing[flow] -= bytes;
        let is_whole = self.is_whole(flow);
        if is_whole {
            self.count_whole(wire, sched);
        }
        is_whole
    }

    fn count_whole(&mut self, wire: &Wire, sched: &mut Scheduler) {
        let (now, flows, Some(step)) = (sched.now(), self.missing.len(), &mut self.current) else {
            return;
        };
        step.whole += 1;
        step.half_at = step.half_at.or((2 * step.whole >= flows).then_some(now));
        if step.whole < flows {
            return;
        }
        let (waits_before, length) = (step.long_waits, now - step.start);
        let busy = sched.busy_times().since(&step.busy);
        self.stats = self.stats(sched);
        self.stats.done += 1;
        if self.long_waits(wire) > waits_before {
            self.stats.timed_out += 1;
        } else {
            self.stats.prompt_transfer += length;
            self.stats.prompt_busy = self.stats.prompt_busy.map(|cpu, sum| *sum + busy[cpu]);
        }
        self.current.take().into_iter().for_each(|step| step.record(now, &mut self.lengths));
        self.next_start = now + self.compute_time;
        sched.set_timer(Event::Step, self.next_start);
    }

    #[inline]
    pub fn is_whole(&self, flow: FlowId) -> bool {
        self.missing[flow] == Bytes::ZERO
    }

    /// `None` while messages are under way.
    pub fn next_start(&self) -> Option<Time> {
        self.current.is_none().then_some(self.next_start)
    }

    pub fn started(&self) -> u64 {
        self.stats.started
    }

    pub(super) fn forget_lengths(&mut self) {
        self.lengths.clear();
    }

    /// With what has passed of the current step.
    pub fn stats(&self, sched: &Scheduler) -> StepStats {
        let Some(step) = &self.current else { return self.stats.clone() };
        let more = sched.busy_times().since(&step.busy);
        StepStats {
            transfer: self.stats.transfer + (sched.now() - step.start),
            busy: self.stats.busy.map(|cpu, busy| *busy + more[cpu]),
            ..self.stats.clone()
        }
    }

    /// The length of the step at a quantile, and the share of it that passed after half of the messages were whole.
    ///
    /// A step that has lasted longer than any other counts with its age, so that one that hangs is seen.
    pub fn quantile(&self, quantile: f64, now: Time) -> (Time, f64) {
        let mut bins = self.lengths.clone();
        let longest = bins.keys().next_back().copied();
        let hanging = self.current.as_ref().filter(|step| Some(bin_of(now - step.start)) > longest);
        hanging.into_iter().for_each(|step| step.record(now, &mut bins));
        let mut rank = (quantile * bins.values().map(|bin| bin.count).sum::<u64>() as f64) as u64;
        let is_reached = |bin: &&Bin| rank.checked_sub(bin.count).map(|left| rank = left).is_none();
        bins.values().find(is_reached).map_or((Time::ZERO, 0.0), |bin| {
            (Time(bin.length.0 / bin.count), bin.lag.0 as f64 / bin.length.0.max(1) as f64)
        })
    }
}

fn bin_of(length: Time) -> u32 {
    (length.0 as f32).to_bits() >> FINE_BITS
}

impl Step {
    fn record(&self, now: Time, bins: &mut BTreeMap<u32, Bin>) {
        let bin = bins.entry(bin_of(now - self.start)).or_default();
        bin.count += 1;
        bin.length += now - self.start;
        bin.lag += now - self.half_at.unwrap_or(now);
    }
}
