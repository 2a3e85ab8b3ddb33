//! The comparison as a page with plots.

use std::path::PathBuf;

use super::{METHOD, TITLE, UNCHECKED, tables, verdict};
use crate::error::Result;
use crate::files::Out;
use crate::report::html::{Next, Page};
use crate::report::plot::{self, Axis, Dot, DotSeries, Figure, Lines, Scatter, Series};
use crate::study::kernel::servers::Compared;
use crate::study::kernel::{self, Point, Score, Split};

/// Writes the page, its plots and the JSON, and returns the page's path.
pub fn save(
    points: &[Point],
    servers: &[Compared],
    warnings: &[String],
    folder: &Out,
) -> Result<PathBuf> {
    let error = Score::of(points, Split::HeldOut).short.mean;
    let headline = format!("Short of full rate, rxsim is {error:.0}% off the kernel on average");
    let next = Next {
        text: "Run your own scenario on the kernel, from a checkout of rxsim.".to_owned(),
        commands: vec!["kernel-bench/run capacity-mlx5 --cpu unlimited --seeds 1".to_owned()],
    };
    let mut page = Page::new(TITLE, UNCHECKED, next);
    page.answer(&headline, &verdict(points)).warnings(warnings);
    page.paragraph(METHOD).table(&tables::scores(points, &Split::ALL));
    page.plot(
        "kernel-memory",
        against_memory(points),
        "These are training points. A bar is as long as the span of the kernel's seeds.",
    );
    page.plot("kernel-points", agreement(points), "Points at which either stalls are left out.");
    page.table(&tables::knees(points));
    Split::ALL.iter().for_each(|&split| _ = page.table(&tables::servers(servers, split)));
    page.folded("Every point, in Gbit/s", |page| _ = page.table(&tables::every_point(points)));
    page.attach_json("reproduce.json", &super::json(points, servers)).save(folder)
}

fn against_memory(points: &[Point]) -> impl Figure + use<> {
    let rings = kernel::series(points, "picture");
    let series = |who: &str, value: fn(&Point) -> (f64, f64)| {
        let at = |point: &&Point| {
            let (y, error) = value(point);
            plot::Point { x: point.memory.0 as f64, y, error }
        };
        let one = |members: &Vec<&Point>| Series {
            name: format!("{who}, ring {}", members[0].ring),
            points: members.iter().map(at).collect(),
        };
        rings.iter().map(one).collect()
    };
    let sizes = rings.iter().take(1).flatten().map(|point| point.memory);
    let ticks = sizes.filter(|size| size.0.is_power_of_two());
    Lines {
        title: "devmem with mlx5's rules on Linux 7.3, data held for 1 ms".into(),
        x: Axis::log("udmabuf size")
            .with_ticks(ticks.map(|size| (size.0 as f64, size.to_string()))),
        y: Axis::from_zero("Throughput (Gbit/s)"),
        series: series("rxsim", |point| (point.gbps, 0.0)),
        measured: series("kernel", |Point { kernel, .. }| {
            (kernel.gbps, (kernel.gbps_max - kernel.gbps_min) / 2.0)
        }),
        ..Lines::default()
    }
}

fn agreement(points: &[Point]) -> impl Figure + use<> {
    let series = |split: Split| DotSeries {
        name: split.name().to_owned(),
        dots: (points.iter().filter(|point| point.kernel.split == split))
            .filter(|point| point.error_pct().is_some() && !point.predicts_stall)
            .map(|point| Dot { x: point.kernel.gbps, y: point.gbps, ..Dot::default() })
            .collect(),
    };
    Scatter {
        title: "Throughput at each point".into(),
        x: Axis::log("Kernel (Gbit/s)"),
        y: Axis::log("rxsim (Gbit/s)"),
        series: Split::ALL.map(series).into(),
        diagonal: Some("exact".into()),
    }
}
