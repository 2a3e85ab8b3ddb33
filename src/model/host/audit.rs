//! What must hold between any two events, checked by walking the host's structures.

use super::Host;
use super::app::Phase;
use super::cpu::Task;
use super::recycle::{Payload, SpentSkb};
use super::tokens::Tokens;
use crate::model::nic::Completion;
use crate::model::outcome::{Context, PoolKind};
use crate::model::pool::{Fragment, Provider};
use crate::model::socket::{Heads, Skb};
use crate::model::wire::Segments;
use crate::scenario::choices::Api;
use crate::units::{Bytes, PAGE_SIZE, Pages, Time};

impl Host<'_> {
    /// Panics unless all is in order. The meter must not have been reset since the start.
    pub fn audit(&self) {
        self.audit_payload();
        for queue in 0..self.queues.len() {
            self.audit_headers(queue);
            self.audit_queue(queue);
        }
        for flow in 0..self.flows.len() {
            self.audit_segments(flow);
            self.audit_app(flow);
        }
        (0..self.cpus.len()).for_each(|cpu| self.audit_cpu(cpu));
    }

    /// The flow's skbs that are not yet in order in its socket.
    fn early_skbs(&self, flow: usize) -> impl Iterator<Item = &Skb> {
        let (gro, socket) = (&self.queues[self.flows[flow].queue].gro, &self.flows[flow].socket);
        let in_gro = gro.held.iter().chain(&gro.ready).filter(move |held| held.flow == flow);
        in_gro.map(|held| &held.skb).chain(&socket.backlog).chain(&socket.out_of_order)
    }

    fn skbs(&self, flow: usize) -> impl Iterator<Item = &Skb> {
        self.early_skbs(flow).chain(&self.flows[flow].socket.receive_queue)
    }

    fn spent_skbs(&self) -> impl Iterator<Item = &SpentSkb> {
        self.cpus.iter().flat_map(|cpu| cpu.softirq.deferred.iter().chain(&cpu.softirq.flushing))
    }

    fn in_nic(&self, queue: usize) -> impl Iterator<Item = &Completion> {
        let ring = &self.queues[queue].ring;
        ring.open.iter().chain(&ring.completions)
    }

    fn filled_space(&self, queue: usize) -> Bytes {
        let space = |run: &Completion| {
            self.geometry.footprints[run.per_packet as usize].space
                * (run.segments.count / run.per_packet)
        };
        self.in_nic(queue).map(space).sum()
    }

    /// The space in the flow's skbs, less what tokens already stand for.
    fn unread_space(&self, flow: usize) -> Bytes {
        let socket = &self.flows[flow].socket;
        let lent = socket.receive_queue.front().filter(|_| self.settings.app.api != Api::Copy);
        let lent = lent.map_or(0, |skb| {
            let length = self.geometry.mss * skb.segments.count;
            skb.space.0 * (socket.front_offset.0 * skb.frags / length.0) / skb.frags
        });
        self.skbs(flow).map(|skb| skb.space).sum::<Bytes>() - Bytes(lent)
    }

    fn audit_payload(&self) {
        let space = |pages| self.geometry.space_of(pages);
        let space_in = |runs: &[Tokens]| runs.iter().map(|run| run.space).sum::<Bytes>();
        let held: Vec<Tokens> =
            self.flows.iter().flat_map(|flow| flow.app.holdings.iter()).copied().collect();
        let refills: Vec<Tokens> =
            self.queues.iter().flat_map(|queue| queue.refill_ring.iter()).copied().collect();

        let mut queued: Bytes = (0..self.flows.len()).map(|flow| self.unread_space(flow)).sum();
        let mut sharing: Vec<_> =
            self.flows.iter().filter_map(|flow| flow.app.read.share).collect();
        for skb in self.spent_skbs() {
            match skb.payload {
                Payload::Own(space) => queued += space,
                Payload::Shared(share) => sharing.push(share),
            }
        }
        queued += self.memory.shares.audit(&sharing, &[&held[..], &refills].concat());

        let (mut posted, mut idle, mut obtained) = (Bytes::ZERO, space_in(&refills), Pages::ZERO);
        for (index, queue) in self.queues.iter().enumerate() {
            let pool = &queue.pool(PoolKind::Payload).pages;
            posted += queue.ring.posted + queue.staged + space(queue.spare);
            queued += self.filled_space(index) + queue.freed;
            idle += space(pool.cache() + pool.ring());
            obtained += pool.inflight() + queue.spare;
        }
        assert_eq!(posted + queued + space_in(&held) + idle, space(obtained), "payload space");

        let providers = &self.memory.providers;
        let free: Pages = (providers.iter())
            .map(|provider| match provider {
                Provider::GenPool { chunks, .. } => chunks.audit(),
                _ => provider.free().unwrap_or_default(),
            })
            .sum();
        if self.settings.app.api != Api::Copy {
            let pages = self.geometry.pages_in(self.settings.memory.size).0;
            assert_eq!((obtained + free).0, pages - pages % providers.len() as u64, "memory");
        }
        let census = self.census();
        assert_eq!(
            [census.posted, census.queued, census.held, census.idle],
            [posted, queued, space_in(&held), idle + space(free)]
                .map(|bytes| bytes.0 as f64 / PAGE_SIZE.0 as f64),
            "the census"
        );
    }

    fn audit_headers(&self, queue: usize) {
        let state = &self.queues[queue];
        let is_here = |flow: usize| self.flows[flow].queue == queue;
        let live = (0..self.flows.len()).filter(|&flow| is_here(flow));
        let live = live.flat_map(|flow| self.skbs(flow)).map(|skb| skb.heads);
        let spent = self.spent_skbs().filter(|skb| is_here(skb.flow)).map(|skb| skb.heads);
        let mut kept: Vec<Fragment> = Vec::new();
        let mut chained = 0;
        for Heads { first, mut more, .. } in live.chain(spent) {
            kept.extend(first);
            while let Some(index) = more {
                let (header, before) = state.chained_headers[index as usize];
                kept.push(header);
                (more, chained) = (before, chained + 1);
            }
        }
        assert_eq!(chained, state.chained_headers.len(), "chained headers");
        let out = state.headers.as_ref().map_or(Pages::ZERO, |headers| headers.audit(&kept));
        let pool = &state.pool(PoolKind::Header).pages;
        assert_eq!(out + pool.cache() + pool.ring(), pool.inflight(), "header pages");
    }

    fn audit_queue(&self, queue: usize) {
        let state = &self.queues[queue];
        let ring = &state.ring;
        let space = ring.posted + self.filled_space(queue) + state.owed + state.staged;
        assert_eq!(space, self.geometry.ring_space, "ring space");
        assert!(ring.open.len() as u64 <= self.settings.nic.hw_gro_max_flows);
        assert!(state.refill_ring.len() <= self.settings.app.refill_entries);

        let needs_poll = self.in_nic(queue).next().is_some()
            || !ring.arrivals.is_empty()
            || state.gro.holds_any()
            || ring.starved;
        if state.napi.is_idle() && needs_poll {
            assert!(self.timers.due(self.queue_timer(queue)).is_some(), "queue {queue} sleeps");
        }
    }

    /// Every segment sent is in exactly one place, and a flow with none under way will send more.
    fn audit_segments(&self, flow: usize) {
        let state = &self.flows[flow];
        let socket = &state.socket;
        let (sent, dropped) = self.link.peers[flow].tcp.audit();
        let on_wire = self.queues[state.queue].ring.arrivals.iter();
        let mut runs: Vec<Segments> = (self.skbs(flow).map(|skb| skb.segments))
            .chain(self.in_nic(state.queue).filter(|run| run.flow == flow).map(|run| run.segments))
            .chain(on_wire.filter(|burst| burst.flow == flow).map(|burst| burst.segments))
            .chain(dropped)
            .chain(Some(self.link.peers[flow].unsent).filter(|unsent| unsent.count > 0))
            .collect();
        runs.sort_by_key(|run| run.seq);
        let eaten = socket.copied - socket.front_offset;
        assert!(eaten.0.is_multiple_of(self.geometry.mss.0));
        let end = runs.iter().fold(eaten.0 / self.geometry.mss.0, |next, run| {
            assert!(run.seq == next && run.count > 0, "flow {flow}: {run:?} at {next}");
            run.end()
        });
        assert_eq!(end, sent, "segments of flow {flow}");

        let charged = socket.receive_queue.iter().chain(&socket.out_of_order);
        let truesize = |skb: &Skb| skb.truesize(self.geometry.head_truesize);
        assert_eq!(socket.rmem, charged.map(truesize).sum(), "rmem");

        let ack_comes = socket.owned
            || socket.ack_due != Time::NEVER
            || self.cpus.iter().any(|cpu| cpu.delayed_acks.contains(&flow));
        let has_data = self.link.peers[flow].tcp.limit != crate::model::wire::Limit::NoData;
        if runs.is_empty() && has_data && !ack_comes {
            assert!(self.link.will_send(flow), "flow {flow} waits for an ACK that nobody owes");
        }
    }

    fn audit_app(&self, flow: usize) {
        let state = &self.flows[flow];
        let (app, socket) = (&state.app, &state.socket);
        let asleep = matches!(app.phase, Phase::Waiting | Phase::Paused);
        let runnable = self.cpus[state.cpu].tasks().any(|task| task == Task::App(flow));
        assert_eq!(asleep, !runnable, "thread {flow} is {:?}", app.phase);
        assert!(socket.owned || socket.backlog.is_empty());
        if app.phase == Phase::Waiting && !app.gave_up {
            assert!(socket.receive_queue.is_empty(), "thread {flow} sleeps on data");
        }
        let owes =
            app.holdings.to_return > 0 || app.holdings.len() >= self.settings.app.release_batch;
        if app.phase == Phase::Paused || asleep && owes {
            assert!(self.flow_timers.due(2 * flow + 1).is_some(), "thread {flow} sleeps for good");
        }
    }

    fn audit_cpu(&self, cpu: usize) {
        let mut state = self.cpus[cpu].clone();
        let tasks: Vec<Task> = state.tasks().collect();
        let is_repeat = |index: usize| tasks[..index].contains(&tasks[index]);
        assert!(!(0..tasks.len()).any(is_repeat), "CPU {cpu} runs {tasks:?}");
        let softirq = &state.softirq;
        assert!(softirq.deferred.len() as u64 <= self.settings.kernel.skb_defer_max);
        let due = self.timers.due(cpu);
        if softirq.pending || !softirq.poll_list.is_empty() || !tasks.is_empty() {
            assert!(due.is_some() || !state.is_idle(), "CPU {cpu} sleeps on work");
        }

        // Until a step has had its locks, its end is not known.
        let end = if state.is_idle() { Some(self.now) } else { due };
        let Some(end) = end.filter(|_| state.running.locks.is_empty()) else { return };
        state.book_idle(self.now, &self.settings.app.api);
        let tallies = Context::ALL.map(|context| self.meter.tally(cpu, context));
        let charged: f64 = tallies.iter().map(|tally| self.meter.busy(tally)).sum();
        let apps = self.flows.iter().filter(|flow| flow.cpu == cpu);
        let postponed: Time = apps.map(|flow| flow.app.unfinished.0).sum();
        // Steps and locks are rounded to picoseconds.
        let operations: u64 = tallies.iter().flat_map(|tally| tally.counts).map(|n| n.all).sum();
        let error = charged + state.idle.all.0 as f64 - (end + postponed).0 as f64;
        assert!(error.abs() <= 2.0 * operations as f64 + 1e-9 * charged, "CPU {cpu}: {error} ps");
    }
}
