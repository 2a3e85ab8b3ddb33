//! Interrupt moderation: fixed, or chosen by a hill climb as `net_dim` does it.

use std::cmp::Ordering;

use crate::linux::DIM_NEVENTS;
use crate::scenario::Settings;
use crate::units::Time;

/// Rates that differ by less than this share count as the same.
const SIGNIFICANT: f64 = 0.1;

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

/// Packets and interrupts per second. Bytes are taken to follow packets.
#[derive(Clone, Copy, Debug, Default)]
struct Load {
    packets: f64,
    interrupts: f64,
}

impl Load {
    /// More packets are better; with as many, fewer interrupts are.
    fn against(self, before: Self) -> Ordering {
        let change = |new: f64, old: f64| match (new - old).abs() > SIGNIFICANT * old {
            true => new.total_cmp(&old),
            false => Ordering::Equal,
        };
        change(self.packets, before.packets)
            .then(change(self.interrupts, before.interrupts).reverse())
    }
}

#[derive(Clone, Debug)]
pub struct Moderation {
    delays: Vec<Time>,
    index: usize,
    climb: Climb,
    steps: usize,
    load: Load,
    sample_start: Time,
    packets: u64,
    interrupts: u64,
}

impl Moderation {
    pub fn new(settings: &Settings) -> Self {
        let adaptive =
            || settings.driver.dim_usecs.iter().map(|&micros| Time::from_micros(micros)).collect();
        let delays: Vec<Time> = settings.nic.rx_usecs.map_or_else(adaptive, |fixed| vec![fixed]);
        Self {
            index: 1.min(delays.len() - 1),
            delays,
            climb: Climb::Parked,
            steps: 0,
            load: Load::default(),
            sample_start: Time::ZERO,
            packets: 0,
            interrupts: 0,
        }
    }

    #[inline]
    pub fn count_packets(&mut self, packets: u64) {
        self.packets += packets;
    }

    /// NAPI has completed. Returns the earliest time of the next interrupt.
    #[inline]
    pub fn rearm(&mut self, now: Time) -> Time {
        self.interrupts += 1;
        if self.interrupts >= DIM_NEVENTS && now > self.sample_start {
            let seconds = (now - self.sample_start).secs();
            self.decide(Load {
                packets: self.packets as f64 / seconds,
                interrupts: self.interrupts as f64 / seconds,
            });
            (self.sample_start, self.packets, self.interrupts) = (now, 0, 0);
        }
        now + self.delays[self.index]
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
            .filter(|&next| next < self.delays.len());
        self.climb = match next {
            _ if self.steps == 2 * self.delays.len() => Climb::Tired(self.steps),
            None => Climb::Parked,
            Some(next) => {
                self.index = next;
                self.steps += 1;
                Climb::Moving { up, run: run + 1, run_before }
            }
        };
    }
}
