//! Every timer of the host, and which is due first.

use crate::engine::{ManyTimers, Timers};
use crate::model::ids::{CpuId, FlowId, Id, NicId, QueueId, ThreadId};
use crate::units::Time;

/// What a timer is for. Timers that are due together fire in this order, and then by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A step may have ended, or an idle CPU has work.
    Cpu(CpuId),
    /// A queue may need a poll.
    Queue(QueueId),
    /// The packets that the senders have started must be put on the wire.
    Link(NicId),
    /// The sender's probe and timeout, and the receiver's delayed ACK.
    Tcp(FlowId),
    /// A thread's pause or hold is over.
    App(ThreadId),
    /// A collective has finished computing.
    Step,
}

#[derive(Clone, Debug)]
pub struct Agenda {
    cpus: usize,
    /// The id of the first link's timer, and of the one after the last link's.
    link: usize,
    rare: usize,
    /// The id of the step's timer among `flow_timers`.
    step: usize,
    /// One for each CPU, then each queue, then each link, then the first of `flow_timers`.
    /// That makes five for one queue and two CPUs.
    timers: Timers<5>,
    /// One for each flow, and after each, one for a thread. They are rare, so they keep out of `timers`.
    flow_timers: ManyTimers,
}

impl Agenda {
    pub fn new(cpus: usize, queues: usize, nics: usize, flows: usize) -> Self {
        let (link, rare, step) = (cpus + queues, cpus + queues + nics, 2 * flows);
        let (timers, flow_timers) = (Timers::new(rare + 1), ManyTimers::new(step + 1));
        Self { cpus, link, rare, step, timers, flow_timers }
    }

    /// Whether the event's timer is among `flow_timers`, and its id there or in `timers`.
    #[inline]
    fn slot(&self, event: Event) -> (bool, usize) {
        match event {
            Event::Cpu(cpu) => (false, cpu.index()),
            Event::Queue(queue) => (false, self.cpus + queue.index()),
            Event::Link(nic) => (false, self.link + nic.index()),
            Event::Step => (true, self.step),
            Event::Tcp(flow) => (true, 2 * flow.index()),
            Event::App(thread) => (true, 2 * thread.index() + 1),
        }
    }

    /// `Time::NEVER` stops the timer.
    #[inline]
    pub fn set(&mut self, event: Event, time: Time) {
        match self.slot(event) {
            (false, id) => self.timers.set(id, time),
            (true, id) => {
                self.flow_timers.set(id, time);
                self.timers.set(self.rare, self.flow_timers.first().0);
            }
        }
    }

    /// Sets the timer unless it is due sooner already.
    #[inline]
    pub fn set_by(&mut self, event: Event, time: Time) {
        match self.slot(event) {
            (false, id) => self.timers.set_by(id, time),
            (true, id) => {
                self.flow_timers.set_by(id, time);
                self.timers.set_by(self.rare, time);
            }
        }
    }

    /// The first event up to `end`. A flow's timer stops; any other's handler must set it anew.
    #[inline]
    pub fn next(&mut self, end: Time) -> Option<(Time, Event)> {
        let (time, id) = self.timers.first();
        let event = match id {
            _ if time > end => return None,
            _ if id < self.cpus => Event::Cpu(CpuId::new(id)),
            _ if id < self.link => Event::Queue(QueueId::new(id - self.cpus)),
            _ if id < self.rare => Event::Link(NicId::new(id - self.link)),
            _ => self.take_flow_event(),
        };
        Some((time, event))
    }

    /// The time of the first event, if it is this CPU's.
    #[inline]
    pub fn first_if(&self, cpu: CpuId) -> Option<Time> {
        let (time, id) = self.timers.first();
        (id == cpu.index()).then_some(time)
    }

    fn take_flow_event(&mut self) -> Event {
        let (_, id) = self.flow_timers.first();
        let event = match id % 2 {
            _ if id == self.step => Event::Step,
            0 => Event::Tcp(FlowId::new(id / 2)),
            _ => Event::App(ThreadId::new(id / 2)),
        };
        self.set(event, Time::NEVER);
        event
    }

    #[cfg(test)]
    pub fn due(&self, event: Event) -> Option<Time> {
        match self.slot(event) {
            (false, id) => self.timers.due(id),
            (true, id) => self.flow_timers.due(id),
        }
    }
}
