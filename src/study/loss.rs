//! Why more of something gives less throughput.

use super::lab::Estimate;
use super::record::{self, Record};
use crate::model::{Bottleneck, CORE_FULL, Drag, Metric, Metrics};
use crate::scenario::{Value, keys};
use crate::units::Time;

/// A loss that needs a reason.
const LOSS: f64 = 0.1;
/// The factor by which a count for each byte must move to be that reason.
const NOTABLE: f64 = 1.25;
const MOST_PCT: f64 = 50.0;
/// Jitter of this share of a connection's time for a request takes connections out of step.
const SHAKE: f64 = 0.1;

/// Whether `gbps` is clearly less than a mean with its interval.
pub fn is_clear((mean, ci95): (f64, f64), gbps: f64) -> bool {
    gbps < (1.0 - LOSS) * mean - ci95
}

/// Why `after` gives less than `before`, as a clause. `limit` is what the counters of `after` suggest.
pub fn cause(before: &Metrics, after: &Metrics, limit: Bottleneck) -> Option<String> {
    let stall = (limit == Bottleneck::Stall).then_some(Drag::Stall);
    let drag = stall.or(Drag::between(before, after)).map(|drag| drag.effect(after));
    let frags =
        |one: &Metrics| one[Metric::ReadCalls] * one[Metric::ReadFrags] / one[Metric::Throughput];
    let more_frags = frags(after) / frags(before);
    let [old, new] = [before, after].map(|one| one[Metric::SkbSegments]);
    // Its share of the cycles cannot rise by much once it is most of them.
    let provider = |one: &Metrics| one[Metric::ProviderCycles] * one[Metric::CyclesPerPage];
    let dearer = provider(after) / provider(before);
    drag.or_else(|| {
        (before[Metric::ProviderCycles] > MOST_PCT && dearer > NOTABLE)
            .then(|| format!("the provider takes {dearer:.1} times as many cycles for a page"))
    })
    .or_else(|| {
        (more_frags > NOTABLE).then(|| {
            format!("the same bytes come in {more_frags:.1} times as many frags, and each frag takes work")
        })
    })
    .or_else(|| {
        let [old, new] = [before, after].map(|one| one[Metric::Rcvbuf] / 1024.0);
        // Behind a full core a closed window is a symptom, unless other flows' cores have begun to idle.
        let has_room = after[Metric::CpuBusiest] < CORE_FULL
            || after[Metric::CpuTotal] < (1.0 - LOSS) * before[Metric::CpuTotal];
        let is_held = after[Metric::SenderRwnd] > MOST_PCT && has_room;
        (is_held && old > NOTABLE * new).then(|| {
            format!(
                "TCP's receive buffer stays at {new:.0} KiB in place of {old:.0}, and the sender waits for its window"
            )
        })
    })
    .or_else(|| {
        (limit.is_cpu() && old > NOTABLE * new).then(|| {
            format!("GRO joins {new:.1} segments in place of {old:.1}, and each skb takes work")
        })
    })
}

/// The same for runs that are clearly slower than a base.
pub fn of_runs(base: &Estimate, records: &[Record]) -> Option<String> {
    let after = record::raw_means(records);
    let before = (base.throughput(), base.ci95[Metric::Throughput]);
    cause(&base.means, &after, record::evidence(records))
        .filter(|_| is_clear(before, after[Metric::Throughput]))
}

/// The same, with further runs where the counters show no cause.
pub fn tested(base: &Estimate, new: &Estimate) -> Option<String> {
    of_runs(base, &new.records).or_else(|| in_step(base, new))
}

/// Connections that each wait for their response can lock into a slower rhythm, which jitter undoes.
fn in_step(base: &Estimate, new: &Estimate) -> Option<String> {
    let [old_jitter, new_jitter] = [base, new].map(|one| one.scenario.settings().link.jitter);
    let is_candidate = new.evidence() == Bottleneck::Clients
        && old_jitter == new_jitter
        && is_clear(base.of(Metric::Throughput), new.throughput());
    if !is_candidate {
        return None;
    }
    let traffic = &new.scenario.settings().traffic;
    let turn = (traffic.flows * traffic.depth) as f64 / new.means[Metric::Requests];
    let jitter = Time::from_micros((1e6 * SHAKE * turn).ceil() as u64);
    let change = [(keys::link::jitter, Value::Time(jitter))];
    let shaken =
        |one: &Estimate| Some(one.lab.in_passing(&one.scenario.with_values(&change).ok()?));
    let lost = |base: &Estimate, new: &Estimate| 1.0 - new.throughput() / base.throughput();
    let left = lost(&shaken(base)?, &shaken(new)?);
    (left < lost(base, new) / 2.0).then(|| {
        format!(
            "the connections fall into step with each other or with the interrupts, and link.jitter={jitter} undoes most of the loss"
        )
    })
}
