//! Finds flows that can never make progress again, and says who waits for what.

use super::Host;
use super::app::Phase;
use super::read::CMSG_SIZE;
use crate::model::outcome::PoolKind;
use crate::scenario::choices::Api;
use crate::units::{Bytes, Pages, Time};

impl Host<'_> {
    /// The cause, if no flow can go on.
    pub fn total_stall(&self) -> Option<String> {
        if self.flows.iter().any(|flow| !flow.app.gave_up && !self.is_out_of_pages(flow.queue)) {
            return None;
        }
        let dry = self.dry_queues();
        let stuck = self.flows.iter().all(|flow| flow.app.gave_up || dry[flow.queue]);
        stuck.then(|| self.explain_stall(0))
    }

    /// The cause, if some flow cannot go on and has read nothing since `since`.
    ///
    /// Other queues may yet return pages to a shared dmabuf, hence the test of time.
    pub fn partial_stall(&self, since: Time) -> Option<String> {
        let dry = self.dry_queues();
        let is_stuck = |&index: &usize| {
            let flow = &self.flows[index];
            flow.app.gave_up || dry[flow.queue] && flow.app.last_read <= since
        };
        let stuck: Vec<usize> = (0..self.flows.len()).filter(is_stuck).collect();
        let cause = self.explain_stall(*stuck.first()?);
        Some(match self.flows.len() {
            1 => cause,
            flows => format!("{} of {flows} flows have stopped. {cause}", stuck.len()),
        })
    }

    /// For each queue, whether its ring is empty and no page is on its way back.
    fn dry_queues(&self) -> Vec<bool> {
        let mut dry: Vec<bool> =
            (0..self.queues.len()).map(|queue| self.is_out_of_pages(queue)).collect();
        for flow in &self.flows {
            let holdings = &flow.app.holdings;
            let may_return =
                holdings.to_return > 0 || holdings.len() >= self.settings.app.release_batch;
            let may_read =
                !flow.app.gave_up && (flow.socket.owned || !flow.socket.receive_queue.is_empty());
            dry[flow.queue] &= !may_return
                && !may_read
                && matches!(flow.app.phase, Phase::Waiting | Phase::Paused);
        }
        for skb in self
            .cpus
            .iter()
            .flat_map(|cpu| cpu.softirq.deferred.iter().chain(&cpu.softirq.flushing))
        {
            dry[self.flows[skb.flow].queue] = false;
        }
        dry
    }

    fn is_out_of_pages(&self, queue: usize) -> bool {
        let state = &self.queues[queue];
        let pool = &state.pool(PoolKind::Payload).pages;
        self.memory.free_for(queue) == Some(Pages::ZERO)
            && pool.cache() + pool.ring() + self.geometry.pages_in(state.freed) == Pages::ZERO
            && state.refill_ring.len() == 0
            && state.ring.posted < self.geometry.footprints[1].space
            && state.staged < self.geometry.refill_unit
            && state.ring.open.is_empty()
            && state.ring.completions.is_empty()
            && !state.gro.holds_any()
            && state.gro.ready.is_empty()
    }

    fn explain_stall(&self, flow: usize) -> String {
        let settings = self.settings;
        let app = &settings.app;
        match (self.flows[flow].app.gave_up, &app.api) {
            (true, Api::Zcrx) => format!(
                "The completion queue filled its {} entries, the zcrx request ended with ENOSPC, and the \
                 application did not submit it again. Set app.rearm, or raise app.cq_entries.",
                app.cq_entries
            ),
            (true, _) => format!(
                "recvmsg fails with ETOOSMALL, because app.control_size ({}) cannot hold one cmsg of {CMSG_SIZE}.",
                app.control_size
            ),
            (false, _) => self.explain_dry_queue(self.flows[flow].queue),
        }
    }

    fn explain_dry_queue(&self, queue: usize) -> String {
        let settings = self.settings;
        let flows = || self.flows.iter().filter(|flow| flow.queue == queue);
        let held: u64 = flows().map(|flow| flow.app.holdings.len()).sum();
        let unordered: u64 =
            flows().flat_map(|flow| &flow.socket.out_of_order).map(|skb| skb.frags).sum();
        let state = &self.queues[queue];
        let buffers = |space: Bytes| space.0 / settings.nic.rx_buf_len.0;
        let mut causes = Vec::new();
        if held > 0 {
            causes.push(format!(
                "the application holds {held} buffers and waits for a release batch of {} (app.release_batch)",
                settings.app.release_batch
            ));
        }
        if unordered > 0 {
            causes.push(format!(
                "{unordered} buffers wait out of order for a retransmission that finds no buffer"
            ));
        }
        if state.staged > Bytes::ZERO {
            causes.push(format!(
                "the driver has {} buffers and posts only whole refill units of {}",
                buffers(state.staged),
                buffers(self.geometry.refill_unit)
            ));
        }
        let rings = (self.geometry.ring_space + self.geometry.space_of(self.geometry.spare_pages))
            * self.queues.len() as u64;
        if self.queues.len() > 1 && rings >= settings.memory.size {
            causes.push(format!(
                "the {} rings alone ask for {rings} (nic.rx_ring)",
                self.queues.len()
            ));
        }
        if causes.is_empty() {
            causes.push(match self.queues.len() {
                1 => "there was never enough to receive one packet".to_owned(),
                _ => "the rings and pools of the queues have taken it all".to_owned(),
            });
        }
        format!(
            "Queue {queue} has no buffer posted and none is left in memory.size ({}): {}.",
            settings.memory.size,
            causes.join(", and ")
        )
    }
}
