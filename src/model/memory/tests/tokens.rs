//! Shared references against a reference in which every page has its own count.

use std::collections::VecDeque;

use crate::engine::Stream;
use crate::model::ids::CpuId;
use crate::model::memory::tokens::{Shares, TokenQueue, Tokens};
use crate::units::PAGE_SIZE;

#[test]
fn shares_free_each_page_with_its_last_reference() {
    let mut random = Stream::new(&[1]);
    let mut shares = Shares::default();
    let mut references: Vec<u32> = Vec::new();
    // Each holder refers to pages of the reference, and is either an skb or a queue of tokens.
    let mut skbs = Vec::new();
    let mut readers: [(TokenQueue, VecDeque<usize>); 3] = Default::default();
    for _ in 0..20_000 {
        let mut put = |pages: &mut dyn Iterator<Item = usize>| {
            let last = pages.filter(|&page| {
                references[page] -= 1;
                references[page] == 0
            });
            PAGE_SIZE * last.count() as u64
        };
        match random.below(4) {
            0 if !skbs.is_empty() => {
                let (share, mut pages) = skbs.swap_remove(random.below(skbs.len() as u64) as usize);
                assert_eq!(shares.put_skb(share, CpuId::default()), put(&mut pages));
            }
            1 => {
                let (share, first) = (shares.open(), references.len());
                for _ in 0..=random.below(3) {
                    let count = 1 + random.below(8);
                    let (queue, pages) = &mut readers[random.below(3) as usize];
                    shares.get_tokens(share, count);
                    queue.push(Tokens {
                        share,
                        starts_range: true,
                        count,
                        space: PAGE_SIZE * count,
                    });
                    pages.extend(references.len()..references.len() + count as usize);
                    references.resize(references.len() + count as usize, 2);
                }
                skbs.push((share, first..references.len()));
            }
            _ => {
                let (queue, pages) = &mut readers[random.below(3) as usize];
                let mut quota = random.below(12);
                while let Some(tokens) = queue.take(&mut quota) {
                    let expected = put(&mut pages.drain(..tokens.count as usize));
                    assert_eq!(shares.put_tokens(tokens).freed, expected);
                }
            }
        }
    }
    assert!(references.iter().filter(|count| **count == 0).count() > 10_000);
}
