//! gen_pool's drawn positions against a reference in which every page keeps its chunk.

use std::collections::{BTreeSet, VecDeque};

use crate::engine::Stream;
use crate::model::memory::gen_pool::GenPool;
use crate::units::Pages;

const PAGES: u64 = 4096;
const PER_CHUNK: u64 = 16;
const RING: usize = 512;

#[test]
fn allocation_walks_to_the_first_chunk_with_room() {
    let mut pool = GenPool::new(Pages(131), Pages(2), Stream::new(&[]));
    assert!(std::iter::from_fn(|| pool.alloc()).eq((0..131).map(|page| page / 2 + 1)));
    let mut freed: Vec<u64> = (0..50).map(|_| pool.free()).collect();
    freed.sort_unstable();
    assert!(std::iter::from_fn(|| pool.alloc()).eq(freed));
}

/// The mean walks of an allocation and of a free, real and drawn, while a socket's queue grows to
/// at most `peak` pages and drains into a pool's ring that cannot hold it.
fn mean_walks(peak: u64) -> [(f64, f64); 2] {
    let mut random = Stream::new(&[peak]);
    let mut drawn = GenPool::new(Pages(PAGES), Pages(PER_CHUNK), Stream::new(&[1]));
    let mut free: BTreeSet<u64> = (0..PAGES).collect();
    let (mut in_use, mut ring) = (VecDeque::new(), VecDeque::new());
    let mut sums = [[0; 3]; 2];
    let mut add = |kind: usize, page: u64, walk: u64| {
        let [real, drawn, calls] = sums[kind];
        sums[kind] = [real + page / PER_CHUNK + 1, drawn + walk, calls + 1];
    };
    for cycle in 0..120 {
        let goal =
            if cycle % 2 == 0 { peak - random.below(peak / 4) } else { 512 + random.below(256) };
        while in_use.len() != goal as usize {
            // Data flows all the while, a little faster at one end of the queue than at the other.
            let (taken, returned) = if in_use.len() < goal as usize { (4, 3) } else { (3, 4) };
            for _ in 0..taken {
                in_use.push_back(ring.pop_front().unwrap_or_else(|| {
                    let page = free.pop_first().unwrap();
                    add(0, page, drawn.alloc().unwrap());
                    page
                }));
            }
            for page in in_use.drain(..returned) {
                if ring.len() < RING {
                    ring.push_back(page);
                } else {
                    free.insert(page);
                    add(1, page, drawn.free());
                }
            }
        }
    }
    sums.map(|[real, drawn, calls]| (real as f64 / calls as f64, drawn as f64 / calls as f64))
}

#[test]
fn drawn_pages_are_as_far_down_the_list_as_real_ones() {
    for peak in [2000, 3000, PAGES - 8] {
        for (real, drawn) in mean_walks(peak) {
            assert!((drawn / real - 1.0).abs() < 0.08, "peak {peak}: {drawn} against {real}");
        }
    }
}
