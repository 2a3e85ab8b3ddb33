//! A fixed set of timers that says which is due first.

use crate::units::Time;

const ID_BITS: u32 = 14;
/// About 1125 s. A timer set later than this never fires, and no run lasts that long.
const HORIZON: u64 = u64::MAX >> ID_BITS;
/// The keys that play one match.
const GROUP: usize = 8;

/// A tournament tree over keys that pack a time and an id, so that a match is a plain `min`.
///
/// The last `TOP` keys are scanned on demand, so up to that many timers need no tree at all.
/// Timers that are due together fire in the order of their ids.
#[derive(Clone, Debug)]
pub struct Timers<const TOP: usize = 1> {
    /// The leaves first.
    levels: Vec<Vec<[u64; GROUP]>>,
    top: [u64; TOP],
}

impl<const TOP: usize> Timers<TOP> {
    /// `count` timers, at most 16384, none of them set.
    pub fn new(mut count: usize) -> Self {
        debug_assert!(count <= 1 << ID_BITS);
        let mut levels = Vec::new();
        while count > TOP {
            count = count.div_ceil(GROUP);
            levels.push(vec![[u64::MAX; GROUP]; count]);
        }
        Self { levels, top: [u64::MAX; TOP] }
    }

    /// `Time::NEVER` stops the timer.
    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        let mut key = time.0.min(HORIZON) << ID_BITS | id as u64;
        let mut index = id;
        for level in &mut self.levels {
            let group = &mut level[index / GROUP];
            group[index % GROUP] = key;
            // In pairs, so that the comparisons do not wait for each other.
            let [a, b, c, d, e, f, g, h] = *group;
            key = a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)));
            index /= GROUP;
        }
        self.top[index] = key;
    }

    /// Sets the timer unless it is due sooner already.
    #[inline]
    pub fn set_by(&mut self, id: usize, time: Time) {
        if time.0 < self.key(id) >> ID_BITS {
            self.set(id, time);
        }
    }

    #[inline]
    fn key(&self, id: usize) -> u64 {
        self.levels.first().map_or_else(|| self.top[id], |leaves| leaves[id / GROUP][id % GROUP])
    }

    /// When the timer is due, if it ever is.
    #[cfg(test)]
    pub fn due(&self, id: usize) -> Option<Time> {
        Some(Time(self.key(id) >> ID_BITS)).filter(|time| time.0 < HORIZON)
    }

    /// The earliest timer. With none set, its time is later than the end of any run.
    #[inline]
    pub fn first(&self) -> (Time, usize) {
        let key = self.top.into_iter().fold(u64::MAX, u64::min);
        (Time(key >> ID_BITS), (key & ((1 << ID_BITS) - 1)) as usize)
    }
}

/// More timers than one tree has ids for: a tree for each block of them, and one over the blocks.
#[derive(Clone, Debug)]
pub struct ManyTimers {
    blocks: Vec<Timers>,
    firsts: Timers,
    first: (Time, usize),
}

impl ManyTimers {
    const BLOCK: usize = GROUP.pow(4);

    pub fn new(count: usize) -> Self {
        let blocks = vec![Timers::new(count.min(Self::BLOCK)); count.div_ceil(Self::BLOCK)];
        Self { firsts: Timers::new(blocks.len()), blocks, first: (Time(HORIZON), 0) }
    }

    #[inline]
    pub fn set(&mut self, id: usize, time: Time) {
        let block = &mut self.blocks[id / Self::BLOCK];
        block.set(id % Self::BLOCK, time);
        self.first = block.first();
        if self.blocks.len() > 1 {
            self.firsts.set(id / Self::BLOCK, self.first.0);
            let (time, block) = self.firsts.first();
            self.first = (time, block * Self::BLOCK + self.blocks[block].first().1);
        }
    }

    #[inline]
    pub fn set_by(&mut self, id: usize, time: Time) {
        if time.0 < self.blocks[id / Self::BLOCK].key(id % Self::BLOCK) >> ID_BITS {
            self.set(id, time);
        }
    }

    #[cfg(test)]
    pub fn due(&self, id: usize) -> Option<Time> {
        self.blocks[id / Self::BLOCK].due(id % Self::BLOCK)
    }

    #[inline]
    pub fn first(&self) -> (Time, usize) {
        self.first
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Stream;

    fn agrees_with_a_scan<const TOP: usize>() {
        let mut random = Stream::new(&[1]);
        for count in [1, 2, 5, 6, 41, 65] {
            let mut timers = Timers::<TOP>::new(count);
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

    #[test]
    fn first_agrees_with_a_scan() {
        agrees_with_a_scan::<1>();
        agrees_with_a_scan::<5>();
    }

    #[test]
    fn many_timers_fire_in_the_order_of_time_and_id() {
        let (mut random, mut timers) = (Stream::new(&[2]), ManyTimers::new(70_000));
        let mut all: Vec<_> =
            (0..70_000).step_by(7).map(|id| (Time(random.below(99)), id)).collect();
        all.iter().for_each(|&(time, id)| timers.set_by(id, time));
        all.sort_unstable();
        for (time, id) in all {
            assert_eq!(timers.first(), (time, id));
            timers.set(id, Time::NEVER);
        }
    }
}
