//! The comparison with real kernels as text, JSON and a page.

mod json;
mod page;
mod tables;
#[cfg(test)]
mod tests;

pub use json::json;
pub use page::save;

use super::format::paragraph;
use crate::study::kernel::servers::Compared;
use crate::study::kernel::{Point, Score, Split};

const TITLE: &str = "The model against the real kernel";
const METHOD: &str = "Linux ran each point in virtual time, with real TCP, GRO, page pool, devmem \
    and zcrx. Nothing is fitted to these runs. The model was corrected with the training points in \
    view, and the held-out ones were set aside before that.";
const UNCHECKED: &str = "The bench has one CPU and a virtual NIC. It cannot check CPU costs, \
    locks, caches, the deferred free, or what a real NIC and its driver do.";

fn verdict(points: &[Point]) -> String {
    let score = Score::of(points, Split::HeldOut);
    format!(
        "On {} held-out points, throughput is off by {:.1}% on average at full rate. Short of it, \
         the mean error is {:.1}% and the median {:.1}%, where the kernel's own seeds span {:.1}% \
         on average. Of {} stalls, {} are missed, and {} more are made up.",
        score.points,
        score.full.mean,
        score.short.mean,
        score.short.median,
        score.spread.mean,
        score.stalls,
        score.stalls_missed,
        score.stalls_made_up
    )
}

pub fn screen(points: &[Point], servers: &[Compared]) -> String {
    format!(
        "{TITLE}\n{}\n{}\n{}\n{}\n{}\n{}",
        paragraph(METHOD),
        tables::scores(points, &Split::ALL),
        tables::knees(points),
        tables::servers(servers, Split::HeldOut),
        paragraph(&verdict(points)),
        paragraph(UNCHECKED)
    )
}
