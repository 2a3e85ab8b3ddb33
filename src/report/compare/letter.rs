//! A comparison for a cover letter: a table in plain ASCII, and a figure that stands alone.

use super::text;
use crate::model::Metric;
use crate::report::format::{Grid, change, number, span, wrap};
use crate::report::html::Page;
use crate::report::plot::{Gauge, Panel, Panels};
use crate::report::range;
use crate::scenario::choices::Pattern;
use crate::study::compare::Comparison;
use crate::study::prediction::Prediction;

const FILE: &str = "cover-letter.txt";
/// What a mailing list takes.
const COLUMNS: usize = 72;

pub(super) struct Letter<'a> {
    comparison: &'a Comparison,
    sides: Vec<&'a Prediction>,
}

impl<'a> Letter<'a> {
    /// `None` unless every side was simulated just now, since only those have a host and a range.
    pub fn of(comparison: &'a Comparison) -> Option<Self> {
        let sides = comparison.sides.iter().map(|side| side.prediction.as_deref());
        Some(Self { comparison, sides: sides.collect::<Option<_>>()? })
    }

    fn metrics(&self) -> Vec<(Metric, &'static str)> {
        let cpu = (Metric::CpuTotal, "CPU, % of a core");
        match self.sides[0].scenario().settings().traffic.pattern {
            Pattern::Requests => {
                vec![(Metric::LatencyP99, "p99, us"), cpu, (Metric::Requests, "Requests/s")]
            }
            Pattern::Collective => {
                vec![(Metric::StepP99, "Step p99, us"), (Metric::CpuBurst, "CPU in a burst, %")]
            }
            _ => vec![(Metric::Throughput, "Throughput, Gbit/s"), cpu],
        }
    }

    fn host(&self) -> String {
        let scenario = self.sides[0].scenario();
        let settings = scenario.settings();
        let set = scenario.overridden().into_iter().filter(|key| !key.name.starts_with("run."));
        let set = Vec::from_iter(set.map(|key| format!("{key}={}", scenario.value(key)))).join(" ");
        format!(
            "Host: {}{}{set}; {} at {} Gbit/s, MTU {}, {} GHz, Linux {}. Its CPU costs {}.",
            scenario.name(),
            if set.is_empty() { "" } else { " with " },
            settings.nic.driver,
            settings.link.rate.gbps(),
            settings.link.mtu,
            number(settings.host.clock.0 / 1e9),
            scenario.value(crate::scenario::keys::kernel::version),
            if scenario.is_measured() {
                "are fitted to that host"
            } else {
                "come from other hosts"
            }
        )
    }

    fn notes(&self, range_is: &str) -> Vec<String> {
        let limits = self.sides.iter().enumerate().filter_map(|(at, one)| {
            let (status, _) = one.estimate.trouble()?;
            Some(format!(
                "With {} the host is {}.",
                text::label(self.comparison, at),
                status.name()
            ))
        });
        let ranges = match self.sides[0].range {
            Some(_) => format!("{range_is} the range that a real host may give."),
            None => "A real host may differ by far more than the noise of the runs.".to_owned(),
        };
        let misses = self.comparison.known_misses().into_iter();
        let misses = misses.map(|text| format!("Known miss: {text}"));
        [ranges].into_iter().chain(limits).chain(misses).collect()
    }

    fn table(&self, metric: Metric, title: &str) -> Grid {
        let mut grid = Grid::new([title, ">simulated", ">likely", ">change", ">likely change"]);
        for (at, side) in self.sides.iter().enumerate() {
            let likely = side.range.as_ref().map(|range| range::ends(metric, range.ends(metric)));
            let moved = self.comparison.points[0].row(metric).and_then(|row| row.changes[at]);
            let moved = moved
                .map(|it| if it.is_significant() { text::change(&it) } else { "noise".into() });
            let ends = self.comparison.change_range(at, metric).filter(|_| at > 0);
            let ends = ends.map(|(low, high)| span(change(low), change(high)));
            let cells = [likely, moved, ends].map(Option::unwrap_or_default);
            let first = [text::label(self.comparison, at), number(side.mean(metric))];
            grid.row(first.into_iter().chain(cells));
        }
        grid
    }

    pub fn text(&self) -> String {
        let lines = |text: String| wrap(&text, COLUMNS).join("\n") + "\n";
        // One grid, so that the columns of its parts line up.
        let mut tables =
            self.metrics().into_iter().map(|(metric, title)| self.table(metric, title));
        let mut grid = tables.next().unwrap_or_default();
        for table in tables {
            grid.rows.push(vec![String::new()]);
            grid.row(table.columns().map(|(text, _)| text));
            grid.rows.extend(table.rows);
        }
        if self.sides[0].range.is_none() {
            for cells in grid.rows.iter_mut().chain([&mut grid.headings]) {
                *cells = [0, 1, 3].iter().filter_map(|&at| cells.get(at).cloned()).collect();
            }
        }
        let (version, host) = (env!("CARGO_PKG_VERSION"), self.host());
        let top = lines(format!("Simulated with rxsim {version}, not measured. {host}"));
        format!("{top}\n{grid}\n{}", lines(self.notes("\"Likely\" is").join(" ")))
    }

    fn figure(&self) -> Panels {
        let panel = |(metric, title): (Metric, &str)| {
            let gauge = |side: &&Prediction| Gauge {
                value: side.mean(metric),
                range: side.range.as_ref().map(|range| range.ends(metric)),
            };
            Panel { title: title.to_owned(), gauges: self.sides.iter().map(gauge).collect() }
        };
        let labels = (0..self.sides.len()).map(|side| text::label(self.comparison, side));
        Panels {
            title: format!("{}, simulated with rxsim", self.sides[0].scenario().name()),
            labels: labels.collect(),
            panels: self.metrics().into_iter().map(panel).collect(),
            notes: [self.host()].into_iter().chain(self.notes("A line is")).collect(),
        }
    }

    pub fn add_to(self, page: &mut Page) {
        let text = self.text();
        page.section("For a cover letter")
            .plot("summary", self.figure(), "It is also in `summary.svg` and `summary.png`.")
            .commands(&Vec::from_iter(text.lines().map(str::to_owned)))
            .attach(FILE, text);
    }
}
