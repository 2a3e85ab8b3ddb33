//! The tables that the terminal, the page and the manual share.

use crate::report::format::{Grid, number, size};
use crate::study::kernel::servers::{Compared, FIGURES, TARGET_PCT};
use crate::study::kernel::{self, Errors, Point, Score, Split};

fn percent(errors: Errors, value: f64) -> String {
    if errors.count == 0 { "-".to_owned() } else { format!("{value:.1}%") }
}

fn signed(error: Option<f64>) -> String {
    error.map_or("-".to_owned(), |error| format!("{error:+.1}%"))
}

pub fn scores(points: &[Point], splits: &[Split]) -> Grid {
    let scores: Vec<Score> = splits.iter().map(|&split| Score::of(points, split)).collect();
    let columns = splits.iter().map(|split| format!(">{}", split.name()));
    let mut grid = Grid::new([String::new()].into_iter().chain(columns).chain([">target".into()]));
    let mut row = |name: &str, target: &str, cell: fn(&Score) -> String| {
        let cells = scores.iter().map(cell);
        grid.row([name.to_owned()].into_iter().chain(cells).chain([target.to_owned()]));
    };
    row("Points: full rate, short of it, stalled, window-limited", "", |score| {
        format!(
            "{}, {}, {}, {}",
            score.full.count, score.short.count, score.stalls, score.lossless.count
        )
    });
    row("Full rate: mean error", "2%", |score| percent(score.full, score.full.mean));
    row("Smallest memory for full rate: mean error", "5%", |score| {
        let lost = format!(", and {} out of range", score.knees_lost);
        percent(score.knee, score.knee.mean) + if score.knees_lost > 0 { &lost } else { "" }
    });
    row("Short of it: mean error", "25%", |score| percent(score.short, score.short.mean));
    row("Short of it: median error", "12%", |score| percent(score.short, score.short.median));
    row("The kernel's seeds there span: mean, median", "", |Score { spread, .. }| {
        format!("{}, {}", percent(*spread, spread.mean), percent(*spread, spread.median))
    });
    row("Stalls missed, made up", "", |score| {
        format!("{}, {}", score.stalls_missed, score.stalls_made_up)
    });
    row("The two as a share of points", "4%", |score| format!("{:.1}%", score.stall_error_pct()));
    row("rxsim stops only some flows; the kernel has silent ones", "", |score| {
        format!("{}; {}", score.stopped_flows, score.stopped_flows_confirmed)
    });
    row("Limited by a window, with no loss: mean, median", "", |Score { lossless, .. }| {
        format!("{}, {}", percent(*lossless, lossless.mean), percent(*lossless, lossless.median))
    });
    grid
}

pub fn servers(points: &[Compared], split: Split) -> Grid {
    let (first, within) =
        (format!("Servers and loss, {}", split.name()), format!(">within {TARGET_PCT}%"));
    let mut grid = Grid::new([&first, ">points", ">mean error", ">median", &within, ">target"]);
    for figure in &FIGURES {
        let (errors, within) = figure.score(points, split);
        let [mean, median] = [errors.mean, errors.median].map(|value| percent(errors, value));
        let target = if figure.has_target { format!("{TARGET_PCT}%") } else { String::new() };
        grid.row([
            figure.name.to_owned(),
            errors.count.to_string(),
            mean,
            median,
            within.to_string(),
            target,
        ]);
    }
    grid
}

pub fn knees(points: &[Point]) -> Grid {
    let mut grid =
        Grid::new(["Smallest memory for full rate", "split", ">kernel", ">rxsim", ">error"]);
    for knee in kernel::knees(points) {
        grid.row([
            knee.series.clone(),
            knee.split.name().to_owned(),
            size(knee.kernel.0 as f64),
            knee.model.map_or("out of range".to_owned(), |memory| size(memory.0 as f64)),
            signed(knee.error_pct()),
        ]);
    }
    grid
}

pub fn every_point(points: &[Point]) -> Grid {
    let mut grid = Grid::new([
        "point",
        "split",
        "Linux",
        ">kernel",
        ">its seeds",
        ">stalled",
        ">rxsim",
        ">error",
        "bottleneck",
    ]);
    for point @ Point { kernel, .. } in points {
        grid.row([
            kernel.id.clone(),
            kernel.split.name().to_owned(),
            kernel.kernel.clone(),
            number(kernel.gbps),
            format!("{} to {}", number(kernel.gbps_min), number(kernel.gbps_max)),
            format!("{} of {}", kernel.runs_stalled, kernel.runs),
            number(point.gbps),
            signed(point.error_pct()),
            point.bottleneck.name().to_owned(),
        ]);
    }
    grid
}
