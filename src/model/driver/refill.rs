//! How a driver replaces the buffers that packets have taken, and what it does when that fails.

use crate::model::geometry::{Geometry, PageSize};
use crate::model::ids::QueueId;
use crate::model::memory::Memory;
use crate::model::sched::Scheduler;
use crate::model::stack::Packets;
use crate::scenario::Settings;
use crate::scenario::choices;
use crate::units::{Bytes, Pages, Time};

/// A striding queue that posts this many blocks waits until two are missing.
const BLOCKS_FOR_BULK: u64 = 7;

/// A striding queue, whose units are blocks.
#[derive(Clone, Copy, Debug, Default)]
struct Blocks {
    /// Space that packets have taken, and to which a slot still refers.
    kept: Bytes,
    /// Whether the last refill failed.
    is_short: bool,
}

#[derive(Clone, Debug)]
pub struct Refill {
    queue: QueueId,
    /// The ring's space. A driver that only replaces keeps what its first fill got.
    size: Bytes,
    /// Ring space that the driver has taken and not yet replaced.
    owed: Bytes,
    /// Ring space that is replaced but not yet announced to the NIC.
    staged: Bytes,
    /// What is allocated for the next packets, with a driver that replaces a buffer before it takes it.
    replacements: Option<Bytes>,
    blocks: Option<Blocks>,
    /// Whether the first fill fell short, with a driver that cannot come up then.
    has_failed: bool,
    unit: Bytes,
    page: PageSize,
    header_slots: u64,
    gro_segments: u64,
    retry: Option<Time>,
    retry_below: Bytes,
}

impl Refill {
    /// Fills the ring for the first time.
    pub(super) fn open(
        settings: &Settings,
        geometry: &Geometry,
        queue: QueueId,
        memory: &mut Memory,
        sched: &mut Scheduler,
    ) -> Self {
        let driver = &settings.driver;
        let mut refill = Self {
            queue,
            size: geometry.ring_space,
            owed: geometry.ring_space,
            staged: Bytes::ZERO,
            replacements: None,
            blocks: settings.posts_blocks().then(Blocks::default),
            has_failed: false,
            unit: geometry.refill_unit,
            page: geometry.page,
            header_slots: geometry.header_slots,
            gro_segments: geometry.gro_segments,
            retry: driver.refill_retry,
            retry_below: (driver.refill_retry_below)
                .map_or(Bytes(u64::MAX), |buffers| settings.nic.rx_buf_len * buffers),
        };
        refill.after_poll(memory, sched);
        let has_spare = memory.reserve(queue, geometry.spare_pages) == geometry.spare_pages;
        let gives_up = driver.needs_full_ring && driver.refill_retry.is_none();
        refill.has_failed = gives_up && (refill.is_short() || !has_spare);
        if driver.refill == choices::Refill::Replace {
            (refill.size, refill.owed) = (refill.staged, Bytes::ZERO);
            refill.replacements = Some(Bytes::ZERO);
        }
        refill
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// How many packets of `run`, each of `space`, the driver may take, up to `budget`.
    #[inline]
    pub(super) fn admit(
        &mut self,
        run: &Packets,
        space: Bytes,
        budget: u64,
        memory: &mut Memory,
        sched: &mut Scheduler,
    ) -> u64 {
        let Some(ready) = &mut self.replacements else { return budget };
        let wanted = budget.min(run.segments.count / run.per_packet).min(self.gro_segments);
        let missing = (space * wanted).saturating_sub(*ready);
        let whole_pages = missing.0.next_multiple_of(self.page.space_of(Pages(1)).0);
        *ready += memory.alloc(self.queue, Bytes(whole_pages), sched);
        wanted.min(ready.0 / space.0)
    }

    /// Packets have taken `space` from the ring.
    #[inline]
    pub(super) fn take(&mut self, space: Bytes) {
        if let Some(blocks) = &mut self.blocks {
            blocks.kept += space;
        }
        match &mut self.replacements {
            None => self.owed += space,
            Some(ready) => {
                *ready -= space;
                self.staged += space;
            }
        }
    }

    /// The buffers of a dropped or copied packet go back to the NIC.
    pub(super) fn reuse(&mut self, space: Bytes) {
        self.staged += space;
    }

    /// Replaces what the poll has taken, as far as the pool has pages.
    #[inline]
    pub(super) fn after_poll(&mut self, memory: &mut Memory, sched: &mut Scheduler) {
        sched.set_label("refill");
        match self.blocks {
            Some(blocks) => self.blocks = Some(self.fill_blocks(blocks.kept, memory, sched)),
            None => self.stage(memory.alloc(self.queue, self.owed, sched)),
        }
        memory.post_headers(self.queue, self.header_slots, sched);
    }

    #[inline]
    fn stage(&mut self, space: Bytes) {
        self.owed -= space;
        self.staged += space;
    }

    /// `mlx5e_post_rx_mpwqes`. The slot to fill is the one that was used before the missing ones.
    fn fill_blocks(
        &mut self,
        mut kept: Bytes,
        memory: &mut Memory,
        sched: &mut Scheduler,
    ) -> Blocks {
        let (queue, unit) = (self.queue, self.unit);
        let bulk = if self.size >= unit * BLOCKS_FOR_BULK { 2 } else { 1 };
        let waits = self.owed < unit * bulk;
        let mut fill = |keeps: Bytes| {
            memory.unpin(queue, kept.saturating_sub(keeps), sched);
            kept = kept.min(keeps);
            memory.alloc_whole(queue, unit, sched)
        };
        // After a failure the other empty slots give up their pages too, but for the last one used.
        while !waits
            && self.owed >= unit
            && (fill(self.owed) || fill(unit + Bytes(self.owed.0 % unit.0)))
        {
            self.stage(unit);
        }
        Blocks { kept, is_short: !waits && self.owed >= unit }
    }

    /// The least that a refill can use.
    pub fn least(&self) -> Pages {
        self.blocks.map_or(Pages(1), |_| self.page.pages_in(self.unit))
    }

    /// The space that the NIC may now be told of, in whole units.
    #[inline]
    pub(super) fn announce(&mut self) -> Bytes {
        let space = match self.blocks {
            Some(_) => self.staged,
            None => self.unit * (self.staged.0 / self.unit.0),
        };
        self.staged -= space;
        space
    }

    pub(super) fn can_announce(&self) -> bool {
        self.staged >= self.unit
    }

    /// Whether the last refill failed.
    #[inline]
    pub(super) fn is_short(&self) -> bool {
        self.blocks.map_or(self.page.pages_in(self.owed) > Pages::ZERO, |blocks| blocks.is_short)
    }

    /// Whether a packet of `space` would be dropped unless more can be allocated.
    pub fn lacks_replacement(&self, space: Bytes) -> bool {
        self.replacements.is_some_and(|ready| ready < space)
    }

    /// How soon a timer tries again, with `posted` in the ring.
    #[inline]
    pub(super) fn retry(&self, posted: Bytes) -> Option<Time> {
        self.retry.filter(|_| self.is_short() && posted < self.retry_below)
    }

    /// Buffers that do not make up a unit.
    pub fn staged(&self) -> Bytes {
        self.staged
    }

    /// The ring's space, as far as the driver tries to fill it.
    pub fn size(&self) -> Bytes {
        self.size
    }

    /// All that the driver has allocated and the NIC does not know of.
    pub(super) fn unposted(&self) -> Bytes {
        self.staged + self.replacements.unwrap_or_default()
    }

    /// `held` is all that is posted, filled or `unposted`.
    #[cfg(test)]
    pub(super) fn audit(&self, held: Bytes) {
        let in_ring = held - self.replacements.unwrap_or_default();
        assert_eq!(in_ring + self.owed, self.size, "ring space");
    }
}
