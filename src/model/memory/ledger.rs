//! Where the payload memory is. Every move between the pools, the kernel and an application is booked here.

use crate::units::Bytes;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ledger {
    /// Out of the pools, less what waits in refill rings: posted, in skbs or held.
    in_use: Bytes,
    /// The part that applications have read and not returned.
    held: Bytes,
    peak: Bytes,
}

impl Ledger {
    pub fn in_use(&self) -> Bytes {
        self.in_use
    }

    pub fn held(&self) -> Bytes {
        self.held
    }

    pub fn peak(&self) -> Bytes {
        self.peak
    }

    /// Of two NICs. The peak is that of the fuller, since each has its own memory.
    pub(super) fn and(self, other: &Self) -> Self {
        let (in_use, held) = (self.in_use + other.in_use, self.held + other.held);
        Self { in_use, held, peak: self.peak.max(other.peak) }
    }

    /// From a pool to the driver.
    #[inline]
    pub(super) fn allocate(&mut self, space: Bytes) {
        self.in_use += space;
        self.peak = self.peak.max(self.in_use);
    }

    /// Back to a pool or its provider.
    #[inline]
    pub(super) fn free(&mut self, space: Bytes) {
        self.in_use -= space;
        debug_assert!(self.held <= self.in_use, "an application holds freed memory");
    }

    /// From an skb to an application.
    #[inline]
    pub(super) fn lend(&mut self, space: Bytes) {
        self.held += space;
        debug_assert!(self.held <= self.in_use, "an application got memory from nowhere");
    }

    /// From an application to the kernel.
    #[inline]
    pub(super) fn take_back(&mut self, space: Bytes) {
        self.held -= space;
    }

    /// From an application into a refill ring, where it counts as idle.
    #[inline]
    pub(super) fn park(&mut self, space: Bytes) {
        self.take_back(space);
        self.free(space);
    }

    /// From a refill ring to the kernel.
    #[inline]
    pub(super) fn unpark(&mut self, space: Bytes) {
        self.in_use += space;
    }
}
