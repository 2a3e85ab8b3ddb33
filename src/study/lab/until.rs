//! How many replications a question gets.

use super::Estimate;
use crate::scenario::Settings;
use crate::scenario::choices::Steering;

/// Two values can lie close together by chance too easily to stop at.
const LEAST: usize = 3;
/// Where a hash deals a few flows to queues, several replications in a row may all have its luck.
const LEAST_IF_HASHED: usize = 8;
/// With more flows than this for each queue, that luck evens out.
const FLOWS_PER_QUEUE_FEW: u64 = 8;

/// The bounds on a number of replications. The steps between them depend on nothing else, so that
/// any process stops at the same count.
#[derive(Clone, Copy, Debug)]
pub struct Until {
    pub least: usize,
    pub most: usize,
}

impl Until {
    pub const MOST: usize = 50;

    pub fn at_most(most: usize) -> Self {
        Self { least: LEAST, most }
    }

    /// With enough from the start that an interval for these settings can be believed.
    pub fn believable(most: usize, Settings { nic, traffic, .. }: &Settings) -> Self {
        let is_hashed = nic.steering == Steering::Rss
            && nic.queues > 1
            && (2..=FLOWS_PER_QUEUE_FEW * nic.queues).contains(&traffic.flows);
        Self { least: if is_hashed { LEAST_IF_HASHED } else { LEAST }, most }
    }

    /// Adds replications to all of `estimates` alike, until `answer` gives one or there are the most.
    pub fn decide<const N: usize, T>(
        self,
        mut estimates: [&mut Estimate; N],
        mut answer: impl FnMut([&Estimate; N]) -> Option<T>,
    ) -> Option<T> {
        let known = estimates.iter().map(|one| one.count());
        let mut count = known.fold(self.least.min(self.most), usize::max);
        loop {
            estimates.iter_mut().for_each(|one| one.extend(count));
            let answer = answer(estimates.each_ref().map(|one| &**one));
            if answer.is_some() || count >= self.most {
                return answer;
            }
            count = (count + count.div_ceil(2)).min(self.most);
        }
    }
}
