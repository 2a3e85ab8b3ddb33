//! Zero-copy payload that an skb and the application both refer to. The last to let go recycles it.

use std::collections::VecDeque;

use slab::Slab;

use crate::model::ids::CpuId;
use crate::units::Bytes;

/// The references to the payload of one skb.
#[derive(Clone, Copy, Debug)]
struct Share {
    /// The CPU that freed the skb, once one has.
    freed_on: Option<CpuId>,
    tokens: u32,
    /// Space whose tokens are back, and which only the skb still pins.
    returned: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShareId(u32);

/// devmem tokens or zcrx completions for consecutive frags of one skb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tokens {
    pub share: ShareId,
    /// Whether they start a range of their own in a `SO_DEVMEM_DONTNEED` call.
    pub starts_range: bool,
    pub count: u64,
    pub space: Bytes,
}

/// The result of returning tokens.
#[derive(Clone, Copy, Debug)]
pub struct Put {
    /// Space that lost its last reference.
    pub freed: Bytes,
    /// The CPU that freed the skb before, and so has the counts' cache lines.
    pub skb_freed_on: Option<CpuId>,
}

#[derive(Clone, Debug, Default)]
pub struct Shares(Slab<Share>);

impl Shares {
    /// For an skb that is about to be read.
    #[inline]
    pub fn open(&mut self) -> ShareId {
        ShareId(self.0.insert(Share { freed_on: None, tokens: 0, returned: Bytes::ZERO }) as u32)
    }

    #[inline]
    pub fn get_tokens(&mut self, id: ShareId, count: u64) {
        self.0[id.0 as usize].tokens += count as u32;
    }

    #[inline]
    pub fn put_tokens(&mut self, tokens: Tokens) -> Put {
        let share = &mut self.0[tokens.share.0 as usize];
        share.tokens -= tokens.count as u32;
        let Some(cpu) = share.freed_on else {
            share.returned += tokens.space;
            return Put { freed: Bytes::ZERO, skb_freed_on: None };
        };
        if share.tokens == 0 {
            self.0.remove(tokens.share.0 as usize);
        }
        Put { freed: tokens.space, skb_freed_on: Some(cpu) }
    }

    /// Drops the skb's references, and returns the space for which they were the last.
    #[inline]
    pub fn put_skb(&mut self, id: ShareId, cpu: CpuId) -> Bytes {
        let share = &mut self.0[id.0 as usize];
        share.freed_on = Some(cpu);
        let freed = std::mem::take(&mut share.returned);
        if share.tokens == 0 {
            self.0.remove(id.0 as usize);
        }
        freed
    }

    /// Space that only an skb still pins. Checks the counts against the skbs and tokens that exist.
    #[cfg(test)]
    pub fn audit(&self, skbs: &[ShareId], tokens: &[Tokens]) -> Bytes {
        let mut found = std::collections::BTreeMap::<usize, (u32, u64)>::new();
        skbs.iter().for_each(|id| found.entry(id.0 as usize).or_default().0 += 1);
        tokens.iter().for_each(|run| found.entry(run.share.0 as usize).or_default().1 += run.count);
        let counts = |share: &Share| (share.freed_on.is_none().into(), share.tokens.into());
        assert!(self.0.iter().map(|(id, share)| (id, counts(share))).eq(found));
        self.0.iter().map(|(_, share)| share.returned).sum()
    }
}

/// Tokens in the order in which they will be returned.
#[derive(Clone, Debug, Default)]
pub struct TokenQueue {
    runs: VecDeque<Tokens>,
    len: u64,
}

impl TokenQueue {
    #[inline]
    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn push(&mut self, tokens: Tokens) {
        self.len += tokens.count;
        self.runs.push_back(tokens);
    }

    /// Takes the first run, or as much of it as `quota` allows, and lowers `quota` by that.
    #[inline]
    pub fn take(&mut self, quota: &mut u64) -> Option<Tokens> {
        let front = self.runs.front_mut().filter(|_| *quota > 0)?;
        let mut taken = *front;
        if front.count <= *quota {
            self.runs.pop_front();
        } else {
            (taken.count, taken.space) = (*quota, Bytes(front.space.0 * *quota / front.count));
            *front = Tokens {
                starts_range: false,
                count: front.count - taken.count,
                space: front.space - taken.space,
                ..taken
            };
        }
        *quota -= taken.count;
        self.len -= taken.count;
        Some(taken)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Tokens> {
        self.runs.iter()
    }
}
