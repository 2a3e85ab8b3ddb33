//! A dmabuf behind `lib/genalloc.c`: a list of chunks that every call walks from its head.
//!
//! Only a page's chunk matters, and only when the page is freed. Pages lose their order as they
//! circulate, so the freed one is drawn from those that are out, which spares the pool and every
//! skb from tracking each page.

use crate::engine::Stream;
use crate::units::Pages;

#[derive(Clone, Debug)]
pub struct GenPool {
    /// Free pages in each chunk, in the order of the list.
    free: Vec<u32>,
    /// A bit for each chunk that has room.
    has_room: Vec<u64>,
    /// No word of `has_room` before this one has a bit set.
    first_word: usize,
    /// The chunk of each page that is out and may come back.
    out: Vec<u32>,
    random: Stream,
}

impl GenPool {
    pub fn new(pages: Pages, per_chunk: Pages, random: Stream) -> Self {
        let chunks = pages.0.div_ceil(per_chunk.0);
        let free = (0..chunks)
            .map(|chunk| per_chunk.0.min(pages.0 - chunk * per_chunk.0) as u32)
            .collect();
        let has_room = (0..chunks.div_ceil(64))
            .map(|word| u64::MAX >> (64 * (word + 1)).saturating_sub(chunks))
            .collect();
        Self { free, has_room, first_word: 0, out: Vec::new(), random }
    }

    pub fn chunks(&self) -> u64 {
        self.free.len() as u64
    }

    /// The free pages, counted chunk by chunk.
    #[cfg(test)]
    pub fn audit(&self) -> Pages {
        self.free.iter().map(|&free| Pages(free.into())).sum()
    }

    /// Takes a page from the first chunk with room, and returns the chunks visited.
    pub fn alloc(&mut self) -> Option<u64> {
        while *self.has_room.get(self.first_word)? == 0 {
            self.first_word += 1;
        }
        let word = &mut self.has_room[self.first_word];
        let chunk = self.first_word * 64 + word.trailing_zeros() as usize;
        self.free[chunk] -= 1;
        if self.free[chunk] == 0 {
            *word &= *word - 1;
        }
        self.out.push(chunk as u32);
        Some(chunk as u64 + 1)
    }

    /// Marks the page just taken as one that never comes back.
    pub fn pin_last(&mut self) {
        self.out.pop();
    }

    /// Frees one of the pages that are out, and returns the chunks that one walk to it visits.
    pub fn free(&mut self) -> u64 {
        let chunk =
            self.out.swap_remove(self.random.below(self.out.len() as u64) as usize) as usize;
        self.free[chunk] += 1;
        self.has_room[chunk / 64] |= 1 << (chunk % 64);
        self.first_word = self.first_word.min(chunk / 64);
        chunk as u64 + 1
    }
}
