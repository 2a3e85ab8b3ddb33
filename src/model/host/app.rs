//! The application's loop: wait, read, work, and return what it no longer needs.

use super::Host;
use super::cpu::{After, Task};
use super::read::Read;
use super::release::Holdings;
use super::step::Call;
use crate::engine::Stream;
use crate::model::meter::time_of;
use crate::model::outcome::Context;
use crate::scenario::Settings;
use crate::scenario::choices::Api;
use crate::scenario::costs::Op;
use crate::units::Time;

/// Work outside the kernel is cut into steps of this length, so that interrupts get in.
pub const WORK_SLICE: Time = Time::from_micros(5);
/// The longest that a system call runs without a chance for interrupts.
const STEP_MAX: Time = Time::from_micros(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Asleep until data comes, or until it can return buffers.
    Waiting,
    Paused,
    /// About to read.
    Ready,
    /// In a read, taking skbs from the receive queue.
    Reading,
    /// In a read, draining the backlog.
    Unlocking,
    /// With this much of its own work left.
    Working(Time),
    Releasing,
}

#[derive(Clone, Debug)]
pub struct App {
    pub phase: Phase,
    pub read: Read,
    pub holdings: Holdings,
    /// Its receive request has failed for good.
    pub gave_up: bool,
    pub last_read: Time,
    /// `None` from the start of a pause until the thread has the CPU again.
    next_pause: Option<Time>,
    /// What is left of a long step, with that step's label and call.
    pub unfinished: (Time, &'static str, Call),
}

impl App {
    pub fn new(settings: &Settings, random: Stream) -> Self {
        let app = &settings.app;
        Self {
            phase: Phase::Waiting,
            read: Read::default(),
            holdings: Holdings::new(random),
            gave_up: false,
            last_read: Time::ZERO,
            unfinished: Default::default(),
            next_pause: Some(if app.pause > Time::ZERO { app.pause_interval } else { Time::NEVER }),
        }
    }
}

impl Host<'_> {
    /// A long step, such as one that walks gen_pool, passes in slices with interrupts between them.
    #[inline]
    pub(super) fn app_step(&mut self, flow: usize) -> After {
        let (left, label, call) = &mut self.flows[flow].app.unfinished;
        if *left > Time::ZERO {
            let (slice, label) = (WORK_SLICE.min(*left), *label);
            *left -= slice;
            self.step.call = *call;
            self.enter(Context::App, label);
            self.meter.resume(slice);
            return After::Kernel;
        }
        self.enter(Context::App, "application");
        let after = self.next_action(flow);
        if after == After::Kernel {
            self.flows[flow].app.unfinished =
                (self.meter.postpone_beyond(STEP_MAX), self.step.label, self.step.call);
        }
        after
    }

    #[inline]
    fn next_action(&mut self, flow: usize) -> After {
        loop {
            match self.flows[flow].app.phase {
                Phase::Waiting | Phase::Paused | Phase::Ready => match self.sleep_or_read(flow) {
                    Phase::Waiting | Phase::Paused => return After::Sleep,
                    _ => {}
                },
                Phase::Reading => {
                    self.step.call = Call::Read;
                    if self.read_step(flow) {
                        return After::Kernel;
                    }
                    self.flows[flow].app.phase = Phase::Unlocking;
                }
                Phase::Unlocking => {
                    self.step.call = Call::Read;
                    if self.release_sock(flow) && !self.read_again(flow) {
                        let app = &mut self.flows[flow].app;
                        let cycles = app.read.bytes.0 as f64 * self.settings.app.work_per_byte;
                        app.phase =
                            Phase::Working(time_of(cycles * 1e12 / self.settings.host.clock.0));
                    }
                    return After::Kernel;
                }
                Phase::Working(Time::ZERO) => self.flows[flow].app.phase = self.plan_release(flow),
                Phase::Working(left) => {
                    self.meter.work(left.min(WORK_SLICE));
                    self.flows[flow].app.phase = Phase::Working(left.saturating_sub(WORK_SLICE));
                    return After::User;
                }
                Phase::Releasing => {
                    let (done, after) = self.release_step(flow);
                    if done {
                        self.flows[flow].app.phase = Phase::Ready;
                    }
                    return after;
                }
            }
        }
    }

    #[inline]
    fn sleep_or_read(&mut self, flow: usize) -> Phase {
        let settings = &self.settings.app;
        let state = &mut self.flows[flow];
        let next_pause = *state.app.next_pause.get_or_insert(self.now + settings.pause_interval);
        let phase = if next_pause <= self.now {
            state.app.next_pause = None;
            self.set_app_timer(flow, self.now + settings.pause);
            Phase::Paused
        } else if state.socket.receive_queue.is_empty() || state.app.gave_up {
            // A socket's reader learns this from EAGAIN. io_uring waits inside its one call.
            self.meter.charge(Op::ReadCall, u64::from(settings.api != Api::Zcrx));
            self.meter.charge(Op::WaitCall, 1);
            self.cpus[state.cpu].waiting_apps += 1;
            self.watch_holdings(flow);
            Phase::Waiting
        } else {
            self.start_read(flow);
            Phase::Reading
        };
        self.flows[flow].app.phase = phase;
        phase
    }

    /// `sk_data_ready`.
    #[inline]
    pub(super) fn data_ready(&mut self, flow: usize) {
        let app = &mut self.flows[flow].app;
        app.read.signalled = true;
        if app.phase == Phase::Waiting && !app.gave_up {
            self.meter.charge(Op::Wake, 1);
            self.wake_app(flow, Phase::Ready);
        }
    }

    pub(super) fn on_app_timer(&mut self, flow: usize) {
        let phase = self.flows[flow].app.phase;
        match phase {
            Phase::Paused => self.wake_app(flow, Phase::Working(Time::ZERO)),
            Phase::Waiting if self.plan_release(flow) == Phase::Releasing => {
                self.wake_app(flow, Phase::Releasing)
            }
            Phase::Waiting => self.watch_holdings(flow),
            _ => {}
        }
    }

    #[inline]
    fn wake_app(&mut self, flow: usize, phase: Phase) {
        let state = &mut self.flows[flow];
        let cpu = state.cpu;
        if std::mem::replace(&mut state.app.phase, phase) == Phase::Waiting {
            self.cpus[cpu].book_idle(self.now, &self.settings.app.api);
            self.cpus[cpu].waiting_apps -= 1;
        }
        self.wake(cpu, Task::App(flow));
    }
}
