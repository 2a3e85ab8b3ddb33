//! Where a pool's pages come from, and where they go when its ring is full.

use super::gen_pool::GenPool;
use super::page_pool::Supply;
use crate::engine::Stream;
use crate::model::sched::Scheduler;
use crate::scenario::Settings;
use crate::scenario::choices::Iommu;
use crate::scenario::costs::Op;
use crate::units::Pages;

#[derive(Clone, Debug)]
pub enum Provider {
    /// The page allocator, which never fails and gives `batch` pages at a time.
    Ordinary { batch: Pages, iommu: Iommu },
    /// A dmabuf, which gives one page at a time.
    GenPool { free: Pages, chunks: Box<GenPool> },
    /// A zcrx area, or a dmabuf from Linux 7.3 on.
    Freelist { free: Pages, batch: Pages },
}

impl Provider {
    pub fn ordinary(batch: Pages, settings: &Settings) -> Self {
        Self::Ordinary { batch, iommu: settings.host.iommu.clone() }
    }

    pub fn gen_pool(pages: Pages, per_chunk: Pages, random: Stream) -> Self {
        Self::GenPool { free: pages, chunks: Box::new(GenPool::new(pages, per_chunk, random)) }
    }

    /// Answers one request from an empty pool.
    pub fn supply(&mut self, sched: &mut Scheduler) -> Supply {
        match self {
            Self::Ordinary { batch, iommu } => {
                sched.charge(Op::PageAlloc, batch.0);
                sched.charge(Op::IommuMap, batch.0 * u64::from(iommu.translates()));
                Supply::Allocated(*batch)
            }
            Self::GenPool { free, chunks } => {
                let visited = chunks.alloc();
                // A request that fails has walked the whole list.
                sched.charge(Op::GenPoolAlloc, visited.unwrap_or(chunks.chunks()));
                let pages = Pages(u64::from(visited.is_some()));
                *free -= pages;
                Supply::Provided(pages)
            }
            Self::Freelist { free, batch } => {
                let pages = (*batch).min(*free);
                sched.charge(Op::Freelist, pages.0);
                *free -= pages;
                Supply::Provided(pages)
            }
        }
    }

    pub fn release(&mut self, pages: Pages, sched: &mut Scheduler) {
        match self {
            Self::Ordinary { iommu, .. } => {
                sched.charge(Op::PageFree, pages.0);
                sched.charge(Op::IommuUnmap, pages.0 * u64::from(iommu.translates()));
                sched.charge(Op::IotlbSync, pages.0 * u64::from(*iommu == Iommu::Strict));
            }
            Self::GenPool { free, chunks } => {
                sched.charge(Op::GenPoolFree, (0..pages.0).map(|_| chunks.free()).sum());
                *free += pages;
            }
            Self::Freelist { free, .. } => {
                sched.charge(Op::Freelist, pages.0);
                *free += pages;
            }
        }
    }

    /// Takes up to `wanted` pages for good, and returns how many there were.
    pub fn reserve(&mut self, wanted: Pages) -> Pages {
        let pages = self.free().map_or(wanted, |free| free.min(wanted));
        match self {
            Self::Ordinary { .. } => {}
            Self::GenPool { free, chunks } => {
                for _ in 0..pages.0 {
                    chunks.alloc();
                    chunks.pin_last();
                }
                *free -= pages;
            }
            Self::Freelist { free, .. } => *free -= pages,
        }
        pages
    }

    /// The free pages, which gen_pool counts chunk by chunk.
    #[cfg(test)]
    pub fn audit(&self) -> Pages {
        match self {
            Self::GenPool { chunks, .. } => chunks.audit(),
            _ => self.free().unwrap_or_default(),
        }
    }

    /// `None` where there is no limit.
    pub fn free(&self) -> Option<Pages> {
        match self {
            Self::Ordinary { .. } => None,
            Self::GenPool { free, .. } | Self::Freelist { free, .. } => Some(*free),
        }
    }
}
