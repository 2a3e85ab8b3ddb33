//! How many of a queue's pages still follow their neighbour in memory.
//!
//! The CPU's prefetcher follows such pages, so their metadata comes from another core at no cost.
//! Pools and rings keep the order of a run of pages, but wherever runs part or join, a neighbour is
//! lost for good. Pages have no identity in the model, so each such cut falls at a random place.

use crate::model::ids::FlowId;
use crate::scenario::choices::PageOrder;
use crate::units::Pages;

#[derive(Clone, Debug)]
pub struct Order {
    share: f64,
    /// The fraction of a page that rounding has left over.
    carry: f64,
    /// The flow that got the last buffer.
    flow: FlowId,
    /// The hand-offs of the pool's lock that are accounted for.
    handoffs: u64,
    /// For how many more pages the cache's refills end at new places.
    shifted: Pages,
}

impl Order {
    pub fn new(start: &PageOrder) -> Self {
        let share = if *start == PageOrder::Sorted { 1.0 } else { 0.0 };
        Self { share, carry: 0.0, flow: FlowId::default(), handoffs: 0, shifted: Pages::ZERO }
    }

    /// How many of the next `pages` do not follow their neighbour.
    #[inline]
    pub fn scattered(&mut self, pages: u64) -> u64 {
        if self.is_lost() { pages } else { self.partly_scattered(pages) }
    }

    #[cold]
    fn partly_scattered(&mut self, pages: u64) -> u64 {
        self.carry += self.share * pages as f64;
        let in_order = self.carry as u64;
        self.carry -= in_order as f64;
        pages - in_order.min(pages)
    }

    #[inline]
    pub fn is_lost(&self) -> bool {
        self.share == 0.0
    }

    /// Runs have been cut so many times, among the pages that `circulate`.
    #[inline]
    pub fn cut(&mut self, cuts: u64, circulate: Pages) {
        if !self.is_lost() {
            self.share *= libm::exp(-(cuts as f64) / circulate.0.max(1) as f64);
        }
    }

    /// The cache hands each refill out backwards. That cuts at the same places on every lap, until
    /// the pool `grows`. Two CPUs that take turns at its ring, as `handoffs` counts, cut at each turn.
    #[cold]
    pub fn refill(
        &mut self,
        pages: Pages,
        refills: u64,
        grows: bool,
        handoffs: u64,
        circulate: Pages,
    ) {
        let moved = if self.shifted > Pages::ZERO { refills } else { 0 };
        self.shifted = if grows { circulate } else { self.shifted - self.shifted.min(pages) };
        let turns = handoffs - std::mem::replace(&mut self.handoffs, handoffs);
        self.cut(moved + turns, circulate);
    }

    /// Each flow returns its pages in its own time.
    #[inline]
    pub fn deal_to(&mut self, flow: FlowId, circulate: Pages) {
        if !self.is_lost() && std::mem::replace(&mut self.flow, flow) != flow {
            self.cut(1, circulate);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ids::Id;

    #[test]
    fn as_many_cuts_as_pages_leave_a_share_of_one_over_e() {
        let mut order = Order::new(&PageOrder::Sorted);
        (0..4000).for_each(|_| order.deal_to(FlowId::new(0), Pages(1000)));
        assert_eq!(order.scattered(100), 0);
        (1..=1000).for_each(|turn| order.deal_to(FlowId::new(turn % 2), Pages(1000)));
        assert_eq!((0..1000).map(|_| order.scattered(1)).sum::<u64>(), 633);
        assert_eq!(Order::new(&PageOrder::Shuffled).scattered(7), 7);
    }

    #[test]
    fn refills_cut_for_one_lap_after_the_pool_has_grown() {
        let mut order = Order::new(&PageOrder::Sorted);
        let mut scattered_after = |grows, handoffs| {
            order.refill(Pages(64), 1, grows, handoffs, Pages(640));
            (0..50).for_each(|_| order.refill(Pages(64), 1, false, handoffs, Pages(640)));
            order.clone().scattered(640)
        };
        assert_eq!(
            [(false, 0), (true, 0), (false, 0), (false, 64)]
                .map(|(grows, turns)| scattered_after(grows, turns)),
            [0, 10, 10, 70]
        );
    }
}
