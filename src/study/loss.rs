//! Why more of something gives less throughput.

use super::lab::Estimate;
use super::record::{self, Record};
use crate::model::{Bottleneck, Drag, Metric, Metrics};

/// A loss that needs a reason.
const LOSS: f64 = 0.1;
/// The factor by which a count for each byte must move to be that reason.
const NOTABLE: f64 = 1.25;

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
    drag.or_else(|| {
        (more_frags > NOTABLE).then(|| {
            format!("the same bytes come in {more_frags:.1} times as many frags, and each frag takes work")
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
