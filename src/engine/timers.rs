//! A fixed set of timers that says which is due first.

use crate::units::Time;

const ID_BITS: u32 = 14;
/// About 1125 s. A timer set later than this never fires, and no run lasts that long.
const HORIZON: u64 = u64::MAX >> ID_BITS;

/// A tournament tree over keys that pack a time and an id, so that a match is one `min`.
///
/// Timers that are due together fire in the order of their ids.
#[derive(Clone, Debug)]
pub struct Timers {
    tree: Vec<u64>,
}

impl Timers {
    /// `count` timers, at most 16384, none of them set.
    pub fn new(count: usize) -> Self {
        debug_assert!(count <= 1 << ID_BITS);
        Self { tree: vec![u64::MAX; 2 * count.next_power_of_two()] }
    }

    /// `Time::NEVER` stops the timer.
    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        let tree = self.tree.as_mut_slice();
        let mut node = tree.len() / 2 + id;
        let mut key = time.0.min(HORIZON) << ID_BITS | id as u64;
        tree[node] = key;
        while node > 1 {
            key = key.min(tree[node ^ 1]);
            node /= 2;
            tree[node] = key;
        }
    }

    /// Sets the timer unless it is due sooner already.
    #[inline]
    pub fn set_by(&mut self, id: usize, time: Time) {
        if time.0 < self.tree[self.tree.len() / 2 + id] >> ID_BITS {
            self.set(id, time);
        }
    }

    /// When the timer is due, if it ever is.
    #[cfg(test)]
    pub fn due(&self, id: usize) -> Option<Time> {
        Some(Time(self.tree[self.tree.len() / 2 + id] >> ID_BITS)).filter(|time| time.0 < HORIZON)
    }

    /// The earliest timer. With none set, its time is later than the end of any run.
    #[inline]
    pub fn first(&self) -> (Time, usize) {
        let key = self.tree[1];
        (Time(key >> ID_BITS), (key & ((1 << ID_BITS) - 1)) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Stream;

    #[test]
    fn first_agrees_with_a_scan() {
        let mut random = Stream::new(&[1]);
        for count in [1, 2, 5, 64] {
            let mut timers = Timers::new(count);
            let mut plain = vec![Time::NEVER; count];
            for _ in 0..500 {
                let (id, time) = (random.below(count as u64) as usize, Time(random.below(20)));
                if random.below(2) == 0 {
                    timers.set(id, time);
                    plain[id] = time;
                } else {
                    timers.set_by(id, time);
                    plain[id] = plain[id].min(time);
                }
                assert_eq!(Some(timers.first()), plain.iter().copied().zip(0..).min());
            }
        }
    }
}
