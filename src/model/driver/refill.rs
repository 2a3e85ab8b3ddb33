//! How a driver replaces the buffers that packets have taken, and what it does when that fails.

use crate::model::geometry::{Geometry, PageSize};
use crate::model::ids::QueueId;
use crate::model::memory::Memory;
use crate::model::sched::Scheduler;
use crate::model::stack::Packets;
use crate::scenario::Settings;
use crate::scenario::choices;
use crate::units::{Bytes, Pages, Time};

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
        let space = memory.alloc(self.queue, self.owed, sched);
        self.owed -= space;
        self.staged += space;
        memory.post_headers(self.queue, self.header_slots, sched);
    }

    /// The space that the NIC may now be told of, in whole units.
    #[inline]
    pub(super) fn announce(&mut self) -> Bytes {
        let space = self.unit * (self.staged.0 / self.unit.0);
        self.staged -= space;
        space
    }

    pub(super) fn can_announce(&self) -> bool {
        self.staged >= self.unit
    }

    /// Whether the last refill failed.
    #[inline]
    pub(super) fn is_short(&self) -> bool {
        self.page.pages_in(self.owed) > Pages::ZERO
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
