//! Threads that sleep, and the epoll lists through which sockets wake them.

use std::collections::VecDeque;

use super::{Scheduler, Task};
use crate::model::ids::{CpuId, FlowId, ThreadId};
use crate::model::topology::ThreadPlace;
use crate::scenario::costs::Op;

/// How a thread sleeps. Linux shows an idle CPU as iowait while one of its threads sleeps for `Io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sleep {
    Plain,
    Io,
    /// Data does not end it.
    Paused,
}

#[derive(Clone, Debug)]
pub(super) struct Thread {
    pub(super) cpu: CpuId,
    sleep: Option<Sleep>,
    serves: bool,
    /// The sockets with data, if it waits through epoll.
    ready: Option<VecDeque<FlowId>>,
}

impl Thread {
    pub(super) fn new(place: &ThreadPlace) -> Self {
        Self {
            cpu: place.cpu,
            sleep: None,
            serves: place.serves,
            ready: place.flow.is_none().then(VecDeque::new),
        }
    }
}

impl Scheduler {
    /// Notes how a thread sleeps, once its step has ended with `After::Sleep`.
    #[inline]
    pub fn put_to_sleep(&mut self, id: ThreadId, sleep: Sleep) {
        let thread = &mut self.threads[id];
        debug_assert!(thread.sleep.is_none());
        thread.sleep = Some(sleep);
        self.cpus[thread.cpu].nr_iowait += usize::from(sleep == Sleep::Io);
    }

    #[inline]
    pub fn wake_thread(&mut self, id: ThreadId) {
        let (sleep, cpu) = (self.threads[id].sleep.take(), self.threads[id].cpu);
        debug_assert!(sleep.is_some());
        if sleep == Some(Sleep::Io) {
            self.cpus[cpu].end_iowait(self.now);
        }
        // A fair scheduler prefers the thread that has slept to one that never stops.
        if self.threads[id].serves {
            self.cpus[cpu].end_slice_of(|other| !self.threads[other].serves);
        }
        self.wake(cpu, Task::App(id));
    }

    #[inline]
    pub fn is_asleep(&self, id: ThreadId) -> bool {
        self.threads[id].sleep.is_some()
    }

    /// `sk_data_ready`: tells the thread's epoll of the socket, and wakes the thread if it waits.
    #[inline]
    pub fn data_ready(&mut self, id: ThreadId, flow: FlowId) {
        let thread = &mut self.threads[id];
        if let Some(ready) = &mut thread.ready {
            ready.push_back(flow);
        }
        if matches!(thread.sleep, Some(Sleep::Plain | Sleep::Io)) {
            self.charge(Op::Wake, 1);
            self.wake_thread(id);
        }
    }

    #[inline]
    pub fn has_ready(&self, id: ThreadId) -> bool {
        self.threads[id].ready.as_ref().is_some_and(|ready| !ready.is_empty())
    }

    /// Moves the thread's whole list to `events`, which is empty.
    #[inline]
    pub fn take_ready(&mut self, id: ThreadId, events: &mut VecDeque<FlowId>) {
        debug_assert!(events.is_empty());
        self.threads[id].ready.iter_mut().for_each(|ready| std::mem::swap(ready, events));
    }
}
