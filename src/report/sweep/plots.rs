//! The plots that suit a sweep's axes.

use super::placement::Placement;
use crate::model::{Bottleneck, Metric};
use crate::report::html::Page;
use crate::report::plot::{
    self, BottleneckMap, Dot, DotSeries, HeatMap, Labels, Lines, Point, Scatter, Series,
};
use crate::report::words;
use crate::study::sweep::{Design, Row, Status, Summary};

const METRICS_MAX: usize = 4;
const AXES_MAX: usize = 6;
const SERIES_MAX: usize = 6;
/// Further axes are folded into a map's rows while it has no more rows than this.
const FOLDED_ROWS_MAX: usize = 30;
/// Means that are all within this share of the highest count as equal.
const LEVEL: f64 = 0.98;
/// Latencies that span this factor get a logarithmic axis.
pub const LOG_FROM: f64 = 20.0;
const BOTTLENECK: &str = "bottleneck";

fn stem(name: &str) -> String {
    name.replace('.', "-")
}

/// Whether a file has a name that these plots take.
pub fn is_plot(file: &str) -> bool {
    let name = file.strip_suffix(".svg").or_else(|| file.strip_suffix(".png")).unwrap_or("");
    let subject = name.split_once("-by-").map(|(subject, _)| subject).or(name.strip_suffix("-map"));
    let mut subjects = Metric::ALL.iter().map(|metric| metric.name()).chain([BOTTLENECK]);
    subject.is_some_and(|subject| subjects.any(|known| stem(known) == subject))
}

pub fn titled(metric: Metric) -> String {
    match metric.unit() {
        "" => metric.name().to_owned(),
        unit => format!("{} ({unit})", metric.name()),
    }
}

/// Adds the plots of a whole sweep. One with a single point has none.
pub fn add(page: &mut Page, design: &Design, summary: &Summary) {
    let plotter = Plotter::new(design, summary);
    let Some(&first) = plotter.moving.first() else { return };
    for (rank, at) in summary.featured().into_iter().take(METRICS_MAX).enumerate() {
        let (metric, level) = (summary.metrics[at], plotter.level(at));
        page.section(metric.name()).note(&format!("{}.", metric.meaning()));
        if let Some(level) = level {
            page.paragraph(&format!(
                "It is about {} at every point.",
                words::amount(metric, level)
            ));
            if rank > 0 {
                continue;
            }
        }
        if design.sample.is_some() {
            plotter.moving.iter().take(AXES_MAX).for_each(|&x| plotter.scatter(page, at, x));
            continue;
        }
        let second = plotter.moving.get(1).copied();
        plotter.lines(page, at, first, second);
        if second.is_some() && level.is_none() {
            plotter.heat_map(page, at);
        }
        for &x in plotter.moving.iter().take(AXES_MAX).skip(2) {
            plotter.lines(page, at, x, Some(first));
        }
    }
    match (design.sample, plotter.moving.get(1)) {
        // The top of the page names the only one.
        _ if summary.bottlenecks().len() == 1 && summary.count(Status::Invalid) == 0 => {}
        (None, _) => plotter.bottleneck_map(page.section("Bottlenecks")),
        (Some(_), Some(&second)) => {
            plotter.bottleneck_dots(page.section("Bottlenecks"), first, second)
        }
        (Some(_), None) => {}
    }
}

/// The axes with more than one value. The first suits the horizontal best.
pub fn moving(design: &Design, placements: &[Placement]) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..design.axes.len()).collect();
    axes.retain(|&axis| design.axes[axis].len() > 1);
    if design.sample.is_none() {
        axes.sort_by_key(|&axis| {
            std::cmp::Reverse((placements[axis].ordered, design.axes[axis].len()))
        });
    }
    axes
}

struct Plotter<'a> {
    design: &'a Design,
    summary: &'a Summary,
    placements: Vec<Placement>,
    moving: Vec<usize>,
    /// The best point, which gives its values to the axes that a plot has no room for.
    anchor: usize,
}

impl<'a> Plotter<'a> {
    fn new(design: &'a Design, summary: &'a Summary) -> Self {
        let placements: Vec<Placement> = design.axes.iter().map(Placement::new).collect();
        let anchor = summary.best().map_or(0, |row| row.point);
        Self { design, summary, moving: moving(design, &placements), placements, anchor }
    }

    /// The least and the most of metric number `at`, among the points that have it.
    fn extent(&self, at: usize) -> (f64, f64) {
        let rows = self.summary.rows.iter().filter(|row| row.status.ran());
        let means = rows.map(|row| estimate(row, at).0).filter(|mean| mean.is_finite());
        means.fold((f64::INFINITY, 0.0), |(low, high), mean| (low.min(mean), high.max(mean)))
    }

    /// The value of a metric that is the same everywhere, and so makes no picture.
    fn level(&self, at: usize) -> Option<f64> {
        let (low, high) = self.extent(at);
        let is_whole = self.summary.count(Status::Ok) == self.summary.rows.len();
        (is_whole && low <= high && low >= LEVEL * high).then(|| low.midpoint(high))
    }

    /// The grid's row that differs from the anchor in these steps, each given after its axis.
    fn row(&self, steps: impl IntoIterator<Item = (usize, usize)>) -> &Row {
        let moved = |point, (axis, step)| self.design.moved(point, axis, step);
        &self.summary.rows[steps.into_iter().fold(self.anchor, moved)]
    }

    /// Names the values of the axes that are not in a plot.
    fn held(&self, shown: &[usize]) -> String {
        let held = self.moving.iter().filter(|axis| !shown.contains(axis)).map(|&index| {
            let axis = &self.design.axes[index];
            format!("{} = {}", axis.name(), axis.label(self.design.step(self.anchor, index)))
        });
        let held = held.collect::<Vec<_>>().join(", ");
        if held.is_empty() { held } else { format!(", at {held}") }
    }

    fn file(&self, at: usize, x: usize) -> String {
        stem(&format!(
            "{}-by-{}",
            self.summary.metrics[at].name(),
            self.design.axes[x].keys[0].name
        ))
    }

    fn title(&self, at: usize, x: usize) -> String {
        format!("{} by {}", self.summary.metrics[at].name(), self.design.axes[x].name())
    }

    fn sides(&self, at: usize, x: usize) -> (plot::Axis, plot::Axis) {
        let (metric, (low, high)) = (self.summary.metrics[at], self.extent(at));
        let y = match metric.is_latency() && low > 0.0 && high > LOG_FROM * low {
            true => plot::Axis::log(titled(metric)),
            false => plot::Axis::from_zero(titled(metric)),
        };
        (self.placements[x].plot_axis(&self.design.axes[x]), y)
    }

    /// Metric number `at` along axis `x`, with a line for some values of axis `each`.
    fn lines(&self, page: &mut Page, at: usize, x: usize, each: Option<usize>) {
        let count = each.map_or(1, |each| self.design.axes[each].len());
        let kept = count.min(SERIES_MAX);
        let series = (0..kept).map(|index| {
            let line = each.map(|each| (each, index * (count - 1) / (kept - 1).max(1)));
            let points =
                self.placements[x].positions.iter().enumerate().map(|(step, &position)| {
                    let row = self.row(line.into_iter().chain([(x, step)]));
                    // The mean of runs that stalled and runs that did not is no result.
                    let (y, error) = estimate(row, at);
                    Point { x: position, y: if row.status.ran() { y } else { f64::NAN }, error }
                });
            let name = line.map(|(each, step)| {
                format!(
                    "{} = {}",
                    self.design.axes[each].name(),
                    self.design.axes[each].label(step)
                )
            });
            Series { name: name.unwrap_or_default(), points: points.collect() }
        });
        let title = self.title(at, x) + &self.held(&[x, each.unwrap_or(x)]);
        let (x_axis, y_axis) = self.sides(at, x);
        let mut caption =
            "The bands and bars are the simulation's noise, as 95% intervals.".to_owned();
        if self.summary.count(Status::Stalled) > 0 {
            caption += " Points that stall are left out.";
        }
        if self.summary.count(Status::Impossible) > 0 {
            caption += " Some points cannot exist; the table says which.";
        }
        if self.summary.count(Status::Trapped) > 0 {
            caption += " Some points have a second, slow state; the table says which.";
        }
        if kept < count {
            caption += &format!(" {kept} of {count} series are drawn.");
        }
        if self.placements[x].ordered {
            let lines =
                Lines { title, x: x_axis, y: y_axis, series: series.collect(), ..Lines::default() };
            page.plot(&self.file(at, x), lines, &caption);
        } else {
            let series = series.enumerate().map(|(index, one)| side_by_side(one, index, kept));
            let dots =
                Scatter { title, x: x_axis, y: y_axis, series: series.collect(), diagonal: None };
            page.plot(&self.file(at, x), dots, &caption);
        }
    }

    /// The title's ending, the sides and the cells of a map with the first axis across.
    fn map<T>(&self, cell: impl Fn(&Row) -> T) -> (String, Labels, Labels, Vec<Vec<T>>) {
        let axes = &self.design.axes;
        let x = self.moving[0];
        let mut shown = vec![x];
        let mut rows: Vec<Vec<(usize, usize)>> = vec![Vec::new()];
        for &axis in &self.moving[1..] {
            if shown.len() > 1 && rows.len() * axes[axis].len() > FOLDED_ROWS_MAX {
                break;
            }
            shown.push(axis);
            let extended = |row: Vec<_>| {
                (0..axes[axis].len()).map(move |step| [row.as_slice(), &[(axis, step)]].concat())
            };
            rows = rows.into_iter().flat_map(extended).collect();
        }
        let label = |row: &Vec<(usize, usize)>| {
            row.iter().map(|&(axis, step)| axes[axis].label(step)).collect::<Vec<_>>().join(", ")
        };
        let steps = 0..axes[x].len();
        let cells = rows.iter().map(|row| {
            steps
                .clone()
                .map(|step| cell(self.row(row.iter().copied().chain([(x, step)]))))
                .collect()
        });
        let names: Vec<String> = shown[1..].iter().map(|&axis| axes[axis].name()).collect();
        (
            self.held(&shown),
            Labels {
                title: axes[x].name(),
                labels: steps.clone().map(|step| axes[x].label(step)).collect(),
            },
            Labels { title: names.join(", "), labels: rows.iter().map(label).collect() },
            cells.collect(),
        )
    }

    fn heat_map(&self, page: &mut Page, at: usize) {
        let metric = self.summary.metrics[at];
        let (held, x, y, cells) = self.map(|row| match row.status {
            Status::Stalled => Err("stall"),
            Status::Trapped => Err("trap"),
            Status::Invalid => Err("invalid"),
            _ => Some(row.estimates()[at].0).filter(|mean| mean.is_finite()).ok_or("overload"),
        });
        let title = format!("Simulated {}{held}", metric.name());
        let map = HeatMap { title, x, y, value: titled(metric), cells };
        page.plot(&stem(&format!("{}-map", metric.name())), map, "");
    }

    fn bottleneck_map(&self, page: &mut Page) {
        let (held, x, y, cells) = self.map(|row| row.bottleneck);
        let map = BottleneckMap { title: format!("What limits throughput{held}"), x, y, cells };
        page.plot(&format!("{BOTTLENECK}-map"), map, "");
    }

    fn position(&self, row: &Row, axis: usize) -> f64 {
        self.placements[axis].positions[self.design.step(row.point, axis)]
    }

    /// A dot for each point that ran, in a series for each bottleneck.
    fn dots(&self, x: usize, y: impl Fn(&Row) -> (f64, f64)) -> Vec<DotSeries> {
        let series = |(bottleneck, _): (Bottleneck, usize)| {
            let rows = self.summary.rows.iter().filter(|row| row.bottleneck == Some(bottleneck));
            let dots = rows.map(|row| {
                let (y, error) = y(row);
                Dot { x: self.position(row, x), y, error, label: String::new() }
            });
            DotSeries { name: bottleneck.name().to_owned(), dots: dots.collect() }
        };
        self.summary.bottlenecks().into_iter().map(series).collect()
    }

    fn scatter(&self, page: &mut Page, at: usize, x: usize) {
        let (x_axis, y_axis) = self.sides(at, x);
        let series = self.dots(x, |row| estimate(row, at));
        let dots =
            Scatter { title: self.title(at, x), x: x_axis, y: y_axis, series, diagonal: None };
        let caption = "Every point of the sample, by its bottleneck. Bars are 95% intervals.";
        page.plot(&self.file(at, x), dots, caption);
    }

    fn bottleneck_dots(&self, page: &mut Page, x: usize, y: usize) {
        let series = self.dots(x, |row| (self.position(row, y), 0.0));
        let [x, y] = [x, y].map(|axis| self.placements[axis].plot_axis(&self.design.axes[axis]));
        let dots =
            Scatter { title: "What limits throughput".to_owned(), x, y, series, diagonal: None };
        page.plot(&format!("{BOTTLENECK}-map"), dots, "");
    }
}

/// A plot leaves a gap for a value that is not finite.
fn estimate(row: &Row, at: usize) -> (f64, f64) {
    row.estimates().get(at).copied().unwrap_or((f64::NAN, 0.0))
}

/// Series number `index` of `count` as dots, moved a little so that equal values do not hide.
fn side_by_side(series: Series, index: usize, count: usize) -> DotSeries {
    let shift = (index as f64 - (count - 1) as f64 / 2.0) * 0.04;
    let dot = |Point { x, y, error }| Dot { x: x + shift, y, error, label: String::new() };
    DotSeries { name: series.name, dots: series.points.into_iter().map(dot).collect() }
}
