//! The tables that the terminal, the page and the manual share.

use super::Comparison;
use crate::model::Metric;
use crate::report::format::{Grid, number};
use crate::report::range;
use crate::study::corpus::{Corpus, Point, Score};

pub fn percent(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.1}%"))
}

pub fn scores(columns: &[(&str, &[Point])]) -> Grid {
    type Row = (&'static str, &'static str, fn(&Score) -> Option<f64>);
    const ROWS: [Row; 11] = [
        ("As is", "18%", |score| score.all.as_is),
        ("As is, throughput alone", "", |score| score.throughput.as_is),
        ("Anchored, throughput", "18%", |score| score.throughput.anchored),
        ("Nothing changes, throughput", "", |score| score.throughput.nothing_changes),
        ("Anchored, CPU", "18%", |score| score.cpu.anchored),
        ("Nothing changes, CPU", "", |score| score.cpu.nothing_changes),
        ("Right direction", "88%", |score| score.direction_pct),
        ("Throughputs within their range", "80%", |score| score.throughput.ranges.held),
        ("Half-width of those ranges", "30%", |score| score.throughput.ranges.half_width),
        ("CPU figures within their range", "", |score| score.cpu.ranges.held),
        ("Half-width of those ranges", "", |score| score.cpu.ranges.half_width),
    ];
    let (name, first) = columns[0];
    let plain = Vec::from_iter(first.iter().filter(|point| point.published.is_plain()).cloned());
    let plain_name = format!("{name}, streams alone");
    let columns = [&columns[..1], &[(&plain_name, &plain)], &columns[1..]].concat();
    let headings = columns.iter().map(|(name, _)| format!(">{name}"));
    let mut grid = Grid::new([String::new()].into_iter().chain(headings).chain([">target".into()]));
    for (name, target, value) in ROWS {
        let cells = columns.iter().map(|(_, points)| percent(value(&Score::of(*points))));
        grid.row([name.to_owned()].into_iter().chain(cells).chain([target.to_owned()]));
    }
    grid
}

pub fn studies(corpus: &Corpus, points: &[Point]) -> Grid {
    let mut grid =
        Grid::new(["study", ">points", ">as is", ">anchored", ">nothing changes", ">direction"]);
    for study in &corpus.studies {
        let score = Score::of(points.iter().filter(|point| point.published.study == study.name));
        let published = corpus.points.iter().filter(|point| point.study == study.name).count();
        let all = score.all;
        let scores = [all.as_is, all.anchored, all.nothing_changes, score.direction_pct];
        let head = [study.name.clone(), format!("{} of {published}", all.points)];
        grid.row(head.into_iter().chain(scores.map(percent)));
    }
    grid
}

/// A point's row in the table of `kinds`.
pub fn kind(Point { published, .. }: &Point) -> usize {
    match published.metric() {
        _ if published.has_wire_loss() => 1,
        _ if published.is_plain() => 0,
        Ok(Metric::LatencyP99) => 4,
        Ok(Metric::CpuTotal) => 3,
        _ => 2,
    }
}

/// The same for the points with loss on the wire or with requests, and for all others.
pub fn kinds(points: &[Point]) -> Grid {
    let mut grid = Grid::new([
        "traffic",
        ">points",
        ">as is",
        ">anchored",
        ">nothing changes",
        ">direction",
        ">within range",
    ]);
    let names =
        ["streams", "streams with random loss", "requests: rate", "requests: CPU", "requests: p99"];
    for (index, name) in names.into_iter().enumerate() {
        let Score { all, direction_pct, .. } =
            Score::of(points.iter().filter(|one| kind(one) == index));
        let scores = [all.as_is, all.anchored, all.nothing_changes, direction_pct, all.ranges.held];
        grid.row([name.to_owned(), all.points.to_string()].into_iter().chain(scores.map(percent)));
    }
    grid
}

pub fn points(result: &Comparison, study: &str) -> Grid {
    let mut grid = Grid::new([
        "series",
        "point",
        "metric",
        ">measured",
        ">left out",
        ">error",
        ">likely",
        ">fitted",
        "limit",
    ]);
    let mut predictions = result.left_out.iter().zip(&result.fitted);
    for point in &result.corpus.points {
        let cells = match point.needs.is_empty().then(|| predictions.next()).flatten() {
            Some((left_out, fitted)) => [
                number(left_out.predicted),
                format!("{:+.0}%", left_out.error_pct()),
                left_out
                    .range
                    .map_or_else(String::new, |ends| range::ends(Metric::Throughput, ends)),
                number(fitted.predicted),
                left_out.bottleneck.name().to_owned(),
            ],
            None => ["", "", "", "", &format!("needs {}", point.needs)].map(str::to_owned),
        };
        if point.study == study {
            let names = [&point.series, &point.point, &point.metric].map(String::clone);
            grid.row(names.into_iter().chain([number(point.value)]).chain(cells));
        }
    }
    grid
}
