//! A CPU's `softnet_data`: the queues that wait for a poll, and the budget of `net_rx_action`.

use std::collections::VecDeque;

use crate::model::ids::QueueId;
use crate::model::outcome::Context;
use crate::model::sched::Scheduler;
use crate::scenario::Settings;
use crate::units::Time;

#[derive(Clone, Debug)]
pub struct Softnet {
    /// The queues whose interrupt has fired.
    raised: VecDeque<QueueId>,
    poll_list: VecDeque<QueueId>,
    pass_start: Time,
    /// Packets left in this pass.
    budget: u64,
    /// Whether the deferred skbs are to be taken before the next poll.
    flush_due: bool,
    netdev_budget: u64,
    netdev_budget_usecs: Time,
    time_squeeze: u64,
}

impl Softnet {
    pub fn new(Settings { kernel, .. }: &Settings) -> Self {
        Self {
            raised: VecDeque::new(),
            poll_list: VecDeque::new(),
            pass_start: Time::ZERO,
            budget: 0,
            flush_due: false,
            netdev_budget: kernel.netdev_budget,
            netdev_budget_usecs: kernel.netdev_budget_usecs,
            time_squeeze: 0,
        }
    }

    pub fn time_squeeze(&self) -> u64 {
        self.time_squeeze
    }

    #[inline]
    pub fn raise(&mut self, queue: QueueId) {
        self.raised.push_back(queue);
    }

    #[inline]
    pub fn raised(&self) -> usize {
        self.raised.len()
    }

    #[inline]
    pub fn take_raised(&mut self) -> Option<QueueId> {
        self.raised.pop_front()
    }

    #[inline]
    pub fn add(&mut self, queue: QueueId) {
        debug_assert!(!self.poll_list.contains(&queue), "{queue:?} is scheduled twice");
        self.poll_list.push_back(queue);
    }

    #[inline]
    pub fn has_polls(&self) -> bool {
        !self.poll_list.is_empty()
    }

    #[inline]
    pub fn next_poll(&mut self) -> Option<QueueId> {
        self.poll_list.pop_front()
    }

    #[inline]
    pub fn take_flush(&mut self) -> bool {
        std::mem::take(&mut self.flush_due)
    }

    #[inline]
    pub fn enter(&mut self, context: Context, sched: &mut Scheduler) {
        if sched.enter_softirq(context) {
            self.start_pass(sched.now());
        }
    }

    /// Ends a pass, and returns whether another begins.
    #[inline]
    pub fn restart(&mut self, sched: &mut Scheduler) -> bool {
        let restarts = sched.restart_softirq();
        if restarts {
            self.start_pass(sched.now());
        }
        restarts
    }

    #[inline]
    fn start_pass(&mut self, now: Time) {
        (self.pass_start, self.budget, self.flush_due) = (now, self.netdev_budget, true);
    }

    /// A poll has done `packets`. Its queue is in `repoll` if it wants another turn.
    #[inline]
    pub fn after_poll(&mut self, packets: u64, repoll: Option<QueueId>, sched: &mut Scheduler) {
        if let Some(queue) = repoll {
            self.add(queue);
        }
        self.budget = self.budget.saturating_sub(packets);
        self.flush_due = true;
        if self.budget == 0 || sched.now() - self.pass_start >= self.netdev_budget_usecs {
            self.time_squeeze += 1;
            if self.has_polls() {
                sched.raise_softirq(sched.cpu());
            }
            self.restart(sched);
        }
    }
}
