//! The core at the sending end of a veth pair, which its application and its NAPI thread share.

use crate::model::sched::{Fairness, IdleStates, Side, op_costs, time_of};
use crate::scenario::Settings;
use crate::scenario::costs::Op;
use crate::units::Time;

/// In the order of their declaration.
const OPS: [Op; 10] = [
    Op::PeerPacket,
    Op::PeerSegment,
    Op::PeerByte,
    Op::PeerTimer,
    Op::PeerReceive,
    Op::PeerSkb,
    Op::PeerRead,
    Op::PeerRetransmit,
    Op::PeerWakeup,
    Op::PeerTurn,
];
/// `NAPI_POLL_WEIGHT`. The thread gives way only between two polls.
const WEIGHT: u64 = 64;

#[derive(Clone, Debug)]
pub struct PeerCore {
    free_at: Time,
    busy: Time,
    current: Option<Side>,
    /// By `Side`.
    is_awake: [bool; 2],
    /// The packets that the present poll has taken.
    polled: u64,
    fairness: Fairness,
    slice: Time,
    slice_end: Time,
    idle_states: IdleStates,
    picos: [f64; OPS.len()],
}

fn picos(settings: &Settings) -> [f64; OPS.len()] {
    let op_costs = op_costs(settings);
    OPS.map(|op| op_costs[op as usize].all + op_costs[op as usize].remote)
}

impl PeerCore {
    pub fn new(settings: &Settings) -> Self {
        let slice = settings.kernel.sched_slice;
        Self {
            free_at: Time::ZERO,
            busy: Time::ZERO,
            current: None,
            is_awake: [false; 2],
            polled: 0,
            fairness: Fairness::new(slice),
            slice,
            slice_end: Time::ZERO,
            idle_states: IdleStates::new(settings),
            picos: picos(settings),
        }
    }

    pub fn set_costs(&mut self, settings: &Settings) {
        self.picos = picos(settings);
    }

    pub fn free_at(&self) -> Time {
        self.free_at
    }

    pub fn busy(&self) -> Time {
        self.busy
    }

    pub fn is_idle(&self) -> bool {
        self.current.is_none()
    }

    pub fn is_awake(&self, side: Side) -> bool {
        self.is_awake[side as usize]
    }

    pub fn is_running(&self, side: Side) -> bool {
        self.current == Some(side)
    }

    pub fn charge(&mut self, op: Op, count: u64) {
        let time = time_of(count as f64 * self.picos[op as usize - OPS[0] as usize]);
        // Far beyond any run, and short enough to add to.
        let end = Time::from_secs(1_000_000);
        (self.free_at, self.busy) = ((self.free_at + time).min(end), (self.busy + time).min(end));
        self.polled += if op == Op::PeerReceive { count } else { 0 };
    }

    /// An interrupt has come.
    pub fn rouse(&mut self, now: Time) {
        if now > self.free_at {
            self.free_at = self.idle_states.start(self.free_at, now);
        }
    }

    fn book(&mut self, until: Time) {
        let other_waits = self.current.is_some_and(|side| self.is_awake(side.other()));
        self.fairness.update(self.current, other_waits, until);
    }

    /// The side that does the step at `now`, given since when each has had work. It is `None` if the core
    /// goes idle, or must first wake or change sides.
    pub fn pick(&mut self, now: Time, has_work_since: [Time; 2]) -> Option<Side> {
        for (side, since) in [Side::Napi, Side::Others].into_iter().zip(has_work_since) {
            if since <= now && !self.is_awake(side) {
                self.book(since);
                self.fairness.on_wake(side, self.current);
                self.is_awake[side as usize] = true;
            }
        }
        self.book(now);
        let Some(current) = self.current else {
            self.rouse(now);
            self.switch_to(if self.is_awake(Side::Napi) { Side::Napi } else { Side::Others });
            return None;
        };
        let other_waits = self.is_awake(current.other());
        if has_work_since[current as usize] > now {
            self.fairness.on_sleep(current, other_waits);
            (self.is_awake[current as usize], self.current) = (false, None);
        } else if current == Side::Napi && self.polled < WEIGHT {
            return Some(current);
        } else if !self.fairness.take_preemption() && (now < self.slice_end || !other_waits) {
            self.polled = 0;
            if now >= self.slice_end {
                self.slice_end = now + self.slice;
                self.fairness.on_new_slice();
            }
            return Some(current);
        }
        if other_waits {
            self.switch_to(current.other());
        }
        None
    }

    fn switch_to(&mut self, side: Side) {
        self.book(self.free_at);
        (self.current, self.polled) = (Some(side), 0);
        self.charge(Op::PeerTurn, u64::from(side == Side::Napi));
        self.slice_end = self.free_at + self.slice.max(Time(1));
    }
}
