//! Interrupt moderation: fixed, or chosen by a hill climb as `net_dim` does it.

use std::cmp::Ordering;

use crate::engine::Stream;
use crate::linux::DIM_NEVENTS;
use crate::scenario::Settings;
use crate::units::{Bytes, Time};

/// `IS_SIGNIFICANT_DIFF`: rates that differ by no more whole percent than this count as the same.
const SAME_PCT: u64 = 10;

/// When the NIC may interrupt again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    pub delay: Time,
    /// So many completions end the delay early.
    pub frames: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Climb {
    /// Waits for the load to change.
    Parked,
    /// Has searched too long, and sits out this many decisions.
    Tired(usize),
    /// Steps towards longer delays or shorter ones. `run` counts steps since the last turn, and
    /// `run_before` those before it.
    Moving { up: bool, run: u32, run_before: u32 },
}

/// For each millisecond, rounded up.
#[derive(Clone, Copy, Debug, Default)]
struct Load {
    bytes: u64,
    packets: u64,
    interrupts: u64,
}

impl Load {
    /// More bytes are better, then more packets, and then fewer interrupts.
    fn against(self, before: Self) -> Ordering {
        let change = |new: u64, old: u64| match old {
            1.. if 100 * new.abs_diff(old) / old <= SAME_PCT => Ordering::Equal,
            _ => new.cmp(&old),
        };
        match before.bytes {
            0 => self.bytes.cmp(&0),
            _ => change(self.bytes, before.bytes)
                .then(change(self.packets, before.packets))
                .then(change(self.interrupts, before.interrupts).reverse()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Moderation {
    profiles: Vec<Profile>,
    index: usize,
    climb: Climb,
    steps: usize,
    load: Load,
    /// When the sample began, and the interrupts until then. `None` while a new profile takes effect.
    start: Option<(Time, u64)>,
    packets: u64,
    bytes: Bytes,
    noise: f64,
    random: Stream,
}

impl Moderation {
    pub fn new(Settings { nic, driver, .. }: &Settings, random: Stream) -> Self {
        let adaptive = |(at, &micros): (usize, &u64)| Profile {
            delay: Time::from_micros(micros),
            frames: driver
                .dim_frames
                .as_ref()
                .map(|list| list[at % list.len()])
                .filter(|it| *it > 0),
        };
        let profiles = match nic.rx_usecs {
            Some(delay) => vec![Profile { delay, frames: nic.rx_frames }],
            None => driver.dim_usecs.iter().enumerate().map(adaptive).collect(),
        };
        Self {
            index: (driver.dim_start as usize).min(profiles.len() - 1),
            profiles,
            climb: Climb::Parked,
            steps: 0,
            load: Load::default(),
            start: None,
            packets: 0,
            bytes: Bytes::ZERO,
            noise: nic.dim_noise_pct / 100.0,
            random,
        }
    }

    #[inline]
    pub fn count(&mut self, packets: u64, bytes: Bytes) {
        self.packets += packets;
        self.bytes += bytes;
    }

    /// NAPI has completed, after so many interrupts in all. A decision holds from the next time on.
    #[inline]
    pub fn rearm(&mut self, interrupts: u64, now: Time) -> Profile {
        let (index, profile) = (self.index, self.profiles[self.index]);
        match self.start {
            Some((_, before)) if interrupts - before < DIM_NEVENTS => return profile,
            Some((start, _)) if self.profiles.len() > 1 => self.sample(now - start),
            _ => {}
        }
        self.start = (self.index == index).then_some((now, interrupts));
        (self.packets, self.bytes) = (0, Bytes::ZERO);
        profile
    }

    fn sample(&mut self, span: Time) {
        // A real load is never as steady as a simulated one, and it is this that ends the parking.
        // Three even draws make a bell whose deviation is 1.
        let bell: f64 = (0..3).map(|_| 2.0 * self.random.share() - 1.0).sum();
        let scale = 1.0 + self.noise * bell;
        let rate = |count: f64| (count * 1000.0 / span.micros().max(1.0)).ceil() as u64;
        self.decide(Load {
            bytes: rate(self.bytes.0 as f64 * scale),
            packets: rate(self.packets as f64 * scale),
            interrupts: rate(DIM_NEVENTS as f64),
        });
    }

    fn decide(&mut self, load: Load) {
        let change = load.against(self.load);
        let set_off = Climb::Moving { up: self.index == 0, run: 0, run_before: 0 };
        match self.climb {
            // The old load stays the yardstick, so that a slow drift is noticed.
            Climb::Parked if change == Ordering::Equal => return,
            Climb::Parked | Climb::Tired(1) => {
                self.steps = 0;
                self.step(set_off);
            }
            Climb::Tired(left) => self.climb = Climb::Tired(left - 1),
            // It overshot, and one step back was better again, so this is the top.
            Climb::Moving { run: 1, run_before: 2.., .. } if change == Ordering::Greater => {
                self.climb = Climb::Parked
            }
            Climb::Moving { .. } if change == Ordering::Greater => self.step(self.climb),
            Climb::Moving { up, run, .. } => {
                self.step(Climb::Moving { up: !up, run: 0, run_before: run })
            }
        }
        self.load = load;
    }

    fn step(&mut self, climb: Climb) {
        let Climb::Moving { up, run, run_before } = climb else { return };
        let next = self
            .index
            .checked_add_signed(if up { 1 } else { -1 })
            .filter(|&next| next < self.profiles.len());
        self.climb = match next {
            _ if self.steps == 2 * self.profiles.len() => Climb::Tired(self.steps),
            None => Climb::Parked,
            Some(next) => {
                self.index = next;
                self.steps += 1;
                Climb::Moving { up, run: run + 1, run_before }
            }
        };
    }
}
