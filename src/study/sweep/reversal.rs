//! The steps of a grid at which more of a resource gives less throughput.

use super::{Design, Row, Summary};
use crate::model::{Metric, Metrics};
use crate::scenario::{Key, keys};
use crate::study::loss;

/// Whoever raises one of these expects to lose nothing.
const RESOURCES: [&Key; 11] = [
    keys::host::clock,
    keys::link::rate,
    keys::link::mtu,
    keys::nic::queues,
    keys::nic::rx_ring,
    keys::nic::rx_buf_len,
    keys::pool::size,
    keys::memory::size,
    keys::kernel::rcvbuf,
    keys::kernel::tcp_rmem_max,
    keys::sender::send_buffer,
];

/// Two neighbours on an axis, of which the one with the larger value is the slower.
pub struct Reversal<'a> {
    pub axis: usize,
    pub less: &'a Row,
    pub more: &'a Row,
    pub cause: String,
}

impl Summary {
    /// The steepest on each axis.
    pub fn reversals(&self, design: &Design) -> Vec<Reversal<'_>> {
        let is_grid = design.sample.is_none() && self.rows.len() == design.len();
        let axes = (0..design.axes.len()).filter(|&at| {
            is_grid && design.axes[at].keys.iter().all(|key| RESOURCES.contains(key))
        });
        axes.filter_map(|axis| self.steepest(design, axis)).collect()
    }

    fn steepest(&self, design: &Design, axis: usize) -> Option<Reversal<'_>> {
        let number = |step: usize| design.axes[axis].values().get(step)?.number();
        let pairs = self.rows.iter().filter_map(|row| {
            let step = design.step(row.point, axis);
            let rises = number(step)? < number(step + 1)?;
            let next = &self.rows[design.moved(row.point, axis, step + 1)];
            let (less, more) = if rises { (row, next) } else { (next, row) };
            let (before, after) = (*less.estimates().first()?, *more.estimates().first()?);
            loss::is_clear(before, after.0 + after.1).then_some((after.0 / before.0, less, more))
        });
        let (_, less, more) = pairs.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let limit = more.bottleneck?;
        let cause = loss::cause(&self.means(less), &self.means(more), limit)
            .unwrap_or_else(|| format!("{} then limits", limit.name()));
        Some(Reversal { axis, less, more, cause })
    }

    /// A metric that a large sweep has not kept is 0.
    fn means(&self, row: &Row) -> Metrics {
        let place = |metric: Metric| self.metrics.iter().position(|one| *one == metric);
        Metrics::from_fn(|metric| place(metric).map_or(0.0, |at| row.estimates()[at].0))
    }
}
