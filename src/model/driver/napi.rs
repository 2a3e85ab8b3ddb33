//! A queue's NAPI instance: when it is polled, for how much, and how a poll ends.

use super::moderation::Moderation;
use crate::engine::Stream;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// No timer fires sooner than this after it is set.
const TIMER_MIN: Time = Time::from_micros(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Idle,
    /// The interrupt has fired and its CPU has yet to take it.
    Raised,
    /// Waiting for a poll, or taking packets in one.
    Scheduled,
    /// The poll has refilled the ring and is about to end.
    Ending,
}

/// A thread that polls from `epoll_wait`.
#[derive(Clone, Copy, Debug)]
struct BusyPoller {
    budget: u64,
    /// Whether this poll gives NAPI up.
    is_last: bool,
    /// Whether the timer takes over after it.
    has_timer: bool,
}

/// What has raised a poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raise {
    Interrupt,
    Timer,
}

/// How a poll ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PollEnd {
    pub packets: u64,
    /// Whether it used its whole weight, and so stays scheduled.
    pub again: bool,
    /// GRO keeps the skbs that were started from this time on.
    pub gro_cutoff: Time,
    defers: bool,
    timer: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct Napi {
    state: State,
    /// Packets in this poll, as they count against its weight.
    packets: u64,
    /// The earliest interrupt that moderation or deferral allows.
    unmasked_at: Time,
    /// The completions that interrupt before then.
    frames: Option<u64>,
    /// When a timer polls without an interrupt.
    poll_at: Time,
    defers_left: u64,
    /// Whether its thread runs or waits for the CPU.
    thread_awake: bool,
    /// Whether it was woken on a busy core, and has yet to run.
    has_disturbed: bool,
    poller: Option<BusyPoller>,
    /// `NAPI_STATE_PREFER_BUSY_POLL`: a thread has asked softirq to let go.
    is_wanted: bool,
    moderation: Moderation,
    interrupts: u64,
    weight: u64,
    defer_hard_irqs: u64,
    gro_flush_timeout: Time,
    hz: u64,
    polls_before_timer: bool,
}

impl Napi {
    pub fn new(settings: &Settings, random: Stream) -> Self {
        let kernel = &settings.kernel;
        Self {
            state: State::Idle,
            packets: 0,
            unmasked_at: Time::ZERO,
            frames: None,
            poll_at: Time::NEVER,
            defers_left: 0,
            thread_awake: false,
            has_disturbed: false,
            poller: None,
            is_wanted: false,
            moderation: Moderation::new(settings, random),
            interrupts: 0,
            weight: kernel.napi_weight,
            defer_hard_irqs: kernel.napi_defer_hard_irqs,
            gro_flush_timeout: kernel.gro_flush_timeout,
            hz: kernel.hz,
            polls_before_timer: settings.linux().polls_before_timer,
        }
    }

    pub fn interrupts(&self) -> u64 {
        self.interrupts
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    pub fn has_timer(&self) -> bool {
        self.poll_at != Time::NEVER
    }

    pub fn set_timer(&mut self, time: Time) {
        self.poll_at = time;
    }

    /// The completions that would interrupt early, and the end of the delay that they cut short.
    #[inline]
    pub fn frame_limit(&self) -> Option<(u64, Time)> {
        self.frames.map(|frames| (frames, self.unmasked_at))
    }

    /// The limit of frames is reached.
    pub fn unmask(&mut self) {
        (self.unmasked_at, self.frames) = (Time::ZERO, None);
    }

    /// When it is next raised, if the NIC has something to report at `event`.
    #[inline]
    pub fn next_raise(&self, event: Time) -> Time {
        event.max(self.unmasked_at).min(self.poll_at)
    }

    /// Raises it if the NIC may interrupt with what it has, or if its timer is due.
    #[inline]
    pub fn try_raise(&mut self, has_event: bool, now: Time) -> Option<Raise> {
        debug_assert!(self.is_idle());
        let interrupts = has_event && self.unmasked_at <= now;
        self.interrupts += u64::from(interrupts);
        if interrupts || self.poll_at <= now {
            self.state = State::Raised;
        }
        (self.state == State::Raised).then_some(if interrupts {
            Raise::Interrupt
        } else {
            Raise::Timer
        })
    }

    #[inline]
    pub fn schedule(&mut self) {
        debug_assert_eq!(self.state, State::Raised);
        self.state = State::Scheduled;
    }

    /// Returns whether the thread was asleep.
    pub fn wake_thread(&mut self) -> bool {
        !std::mem::replace(&mut self.thread_awake, true)
    }

    /// Returns whether the thread has nothing to poll, and so sleeps.
    pub fn park_thread(&mut self) -> bool {
        self.thread_awake = self.state == State::Scheduled && self.poller.is_none();
        !self.thread_awake
    }

    /// Returns what was noted before.
    pub fn note_disturbance(&mut self, has_disturbed: bool) -> bool {
        std::mem::replace(&mut self.has_disturbed, has_disturbed)
    }

    /// What is left of this poll's weight, or `None` once the poll is ending.
    #[inline]
    pub fn budget(&self) -> Option<u64> {
        debug_assert!(matches!(self.state, State::Scheduled | State::Ending));
        (self.state == State::Scheduled).then(|| self.weight().saturating_sub(self.packets))
    }

    #[inline]
    fn weight(&self) -> u64 {
        self.poller.map_or(self.weight, |poller| poller.budget)
    }

    #[inline]
    pub fn is_busy_polled(&self) -> bool {
        self.poller.is_some()
    }

    /// Gives it to a thread that busy polls, unless someone has it.
    pub fn claim(&mut self, budget: u64, prefers: bool) -> bool {
        if !self.is_idle() {
            self.is_wanted |= prefers;
            return false;
        }
        (self.state, self.poller) =
            (State::Scheduled, Some(BusyPoller { budget, is_last: false, has_timer: false }));
        true
    }

    /// Whether an interrupt was still armed. It finds NAPI taken, and leaves itself masked.
    pub fn fire_in_vain(&mut self, now: Time) -> bool {
        let fires = self.poller.is_some() && self.packets > 0 && self.unmasked_at <= now;
        if fires {
            (self.unmasked_at, self.frames) = (Time::NEVER, None);
            self.interrupts += 1;
        }
        fires
    }

    /// `busy_poll_stop`. Returns GRO's cutoff if the timer takes over, and else one more poll is due.
    pub fn stop_busy_poll(&mut self, prefers: bool, now: Time) -> Option<Time> {
        let has_timer = prefers && self.may_defer();
        if has_timer {
            self.defers_left = self.defer_hard_irqs;
        }
        if !has_timer || self.polls_before_timer {
            self.poller =
                self.poller.map(|poller| BusyPoller { is_last: true, has_timer, ..poller });
            return None;
        }
        (self.state, self.poller) = (State::Idle, None);
        Some(if self.hz >= 1000 { self.jiffy_start(now) } else { Time::NEVER })
    }

    fn may_defer(&self) -> bool {
        self.defer_hard_irqs > 0 && self.gro_flush_timeout > Time::ZERO
    }

    fn jiffy_start(&self, now: Time) -> Time {
        Time(now.0 - now.0 % (Time::from_secs(1).0 / self.hz))
    }

    /// Counts `work` against the weight, for packets that were `segments` of `bytes` on the wire.
    #[inline]
    pub fn count(&mut self, work: u64, segments: u64, bytes: Bytes) {
        self.packets += work;
        self.moderation.count(segments, bytes);
    }

    #[inline]
    pub fn stop_taking(&mut self) {
        self.state = State::Ending;
    }

    /// What `__napi_poll` and `napi_complete_done` decide before GRO is flushed.
    #[inline]
    pub fn end_poll(&mut self, gro_holds_any: bool, now: Time) -> PollEnd {
        let packets = std::mem::take(&mut self.packets);
        if self.poller.is_some_and(|poller| !poller.is_last) {
            let (gro_cutoff, timer) = (Time::ZERO, None);
            return PollEnd { packets, again: true, gro_cutoff, defers: false, timer };
        }
        let is_full = packets >= self.weight();
        // A busy poller leaves the rest to softirq, which the timer stands for.
        let poller = self.poller.take();
        let hands_over = poller.is_some_and(|poller| !poller.has_timer) && is_full;
        let again = is_full && poller.is_none() && !(self.is_wanted && self.may_defer());
        let has_timer = self.gro_flush_timeout > Time::ZERO;
        if packets > 0 {
            self.defers_left = if has_timer { self.defer_hard_irqs } else { 0 };
        }
        let defers = !again && self.defers_left > 0;
        let sets_timer = defers || has_timer && packets > 0 && gro_holds_any;
        let keeps_fresh = gro_holds_any && if again { self.hz >= 1000 } else { sets_timer };
        let gro_cutoff = if keeps_fresh { self.jiffy_start(now) } else { Time::NEVER };
        let timer = sets_timer.then_some(self.gro_flush_timeout.max(TIMER_MIN));
        PollEnd {
            packets,
            again,
            gro_cutoff,
            defers,
            timer: hands_over.then_some(Time::ZERO).or(timer),
        }
    }

    /// The rest of that. Unless it stays scheduled, the driver polls it after `retry` at the latest.
    #[inline]
    pub fn complete(&mut self, end: PollEnd, retry: Option<Time>, now: Time) {
        debug_assert_eq!(self.state, State::Ending);
        self.state = if end.again { State::Scheduled } else { State::Idle };
        if !end.again {
            self.is_wanted = false;
            self.poll_at =
                end.timer.into_iter().chain(retry).min().map_or(Time::NEVER, |delay| now + delay);
            self.defers_left -= u64::from(end.defers);
            (self.unmasked_at, self.frames) = if end.defers {
                (Time::NEVER, None)
            } else {
                let profile = self.moderation.rearm(self.interrupts, now);
                (now + profile.delay, profile.frames)
            };
        }
    }
}
