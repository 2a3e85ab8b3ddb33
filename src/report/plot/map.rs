//! Grids of coloured cells: a heat map, and a map of which bottleneck rules where.

use super::axis::Axis;
use super::canvas::{Align, Area, Figure, Plot};
use super::color::{self, Color};
use super::frame;
use super::legend::{self, Swatch};
use super::text::Font;
use crate::model::Bottleneck;
use crate::report::format;

/// More columns or rows than this are skipped evenly.
const SIDE_MAX: usize = 128;
const NARROW_SIDE_MAX: usize = 48;

/// An axis of evenly spaced cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    pub title: String,
    /// From left to right, or from the bottom up.
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HeatMap {
    pub title: String,
    pub x: Labels,
    pub y: Labels,
    /// What the colour shows, with its unit.
    pub value: String,
    /// `cells[y][x]`, each a value or a word for why it has none.
    pub cells: Vec<Vec<Result<f64, &'static str>>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BottleneckMap {
    pub title: String,
    pub x: Labels,
    pub y: Labels,
    /// `cells[y][x]`, with `None` for a point that has no result.
    pub cells: Vec<Vec<Option<Bottleneck>>>,
}

/// A cell's colour, and the texts for it, of which the first that fits is written.
type Cell = (Color, Vec<String>);

impl Figure for HeatMap {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let values = || self.cells.iter().flatten().flatten().copied();
        // The whole span of colours for a few percent would make noise look like an effect.
        let floor = values().filter(|one| one.is_finite()).reduce(f64::max).map(|most| 0.75 * most);
        let scale = Axis::linear("").scale(values().chain(floor), 0.0);
        // On a phone the cells have no room to spare for a colour bar.
        let right = if plot.is_narrow() { plot.right() } else { width - 116.0 };
        let area =
            grid(&mut plot, &self.x, &self.y, right, |x, y| match *self.cells.get(y)?.get(x)? {
                Ok(value) if !value.is_finite() => None,
                Ok(value) => {
                    Some((color::viridis(scale.share(value)), vec![format::number(value)]))
                }
                Err(word) => Some((color::PALE, vec![word.to_owned(), "✕".to_owned()])),
            });
        if plot.is_narrow() {
            plot.footnote(&self.value);
            return plot;
        }

        const STEPS: u32 = 48;
        let (left, right) = (area.right + 14.0, area.right + 30.0);
        let level = |share: f64| area.bottom - share * area.height();
        for share in (0..STEPS).map(|step| f64::from(step) / f64::from(STEPS)) {
            plot.rect(
                Area::between((left, level(share)), (right, area.top)),
                color::viridis(share),
            );
        }
        for (value, label) in &scale.ticks {
            plot.text(label, (right + 5.0, level(scale.share(*value))), Font::SMALL, Align::Left);
        }
        let title = Font::LABEL.fit(&self.value, area.height() + 50.0);
        plot.text(&title, (plot.width - 20.0, area.center().1), Font::LABEL, Align::Upward);
        plot
    }
}

impl Figure for BottleneckMap {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let present = Bottleneck::ALL
            .into_iter()
            .filter(|one| self.cells.iter().flatten().any(|cell| *cell == Some(*one)));
        let entry = |one: Bottleneck| {
            (Swatch::Block(color::bottleneck(one)), format!("{} ({})", one.name(), letter(one)))
        };
        legend::add(&mut plot, present.map(entry));
        let right = plot.right();
        grid(&mut plot, &self.x, &self.y, right, |x, y| {
            let one = (*self.cells.get(y)?.get(x)?)?;
            Some((color::bottleneck(one), vec![one.name().to_owned(), letter(one).to_string()]))
        });
        plot
    }
}

/// What stands for a bottleneck in a cell that is too small for its name.
fn letter(bottleneck: Bottleneck) -> char {
    match bottleneck {
        Bottleneck::Link => 'L',
        Bottleneck::Pcie => 'P',
        Bottleneck::Sender => 'T',
        Bottleneck::OfferedLoad => 'O',
        Bottleneck::TcpWindow => 'W',
        Bottleneck::RxRing => 'R',
        Bottleneck::Memory => 'M',
        Bottleneck::CompletionQueue => 'Q',
        Bottleneck::SoftirqCpu => 'S',
        Bottleneck::AppCpu => 'A',
        Bottleneck::SharedCpu => 'C',
        Bottleneck::Stall => 'X',
        Bottleneck::MemoryBandwidth => 'B',
        Bottleneck::Iommu => 'I',
        Bottleneck::WireLoss => 'D',
        Bottleneck::PortBuffer => 'N',
        Bottleneck::Clients => 'K',
        Bottleneck::SocketLink => 'U',
    }
}

/// Adds the cells with their labels, and returns the area that they cover.
fn grid(
    plot: &mut Plot,
    x: &Labels,
    y: &Labels,
    right: f64,
    cell: impl Fn(usize, usize) -> Option<Cell>,
) -> Area {
    let side_max = if plot.is_narrow() { NARROW_SIDE_MAX } else { SIDE_MAX };
    let [columns, rows] = [x, y].map(|axis| {
        let count = axis.labels.len();
        (0..count).step_by(count.div_ceil(side_max).max(1)).collect::<Vec<usize>>()
    });
    let room = plot.label_room();
    let widest = |axis: &Labels, shown: &[usize]| {
        Font::SMALL.widest(shown.iter().map(|&index| &axis.labels[index])).min(room)
    };
    let height = (rows.len() as f64 * 38.0).clamp(150.0, 480.0);
    let top = plot.grow(height + 36.0) + 12.0;
    let area =
        Area { left: Plot::MARGIN + 32.0 + widest(y, &rows), top, right, bottom: top + height };
    let width = area.width() / columns.len().max(1) as f64;
    let height = height / rows.len().max(1) as f64;
    let gap = if width.min(height) > 12.0 { 1.0 } else { 0.0 };
    let place = |column: usize, row: usize| {
        let (left, bottom) = (area.left + width * column as f64, area.bottom - height * row as f64);
        Area::between((left, bottom), (left + width - gap, bottom - height + gap))
    };

    for (row, &y) in rows.iter().enumerate() {
        for (column, &x) in columns.iter().enumerate() {
            let (fill, texts) = cell(x, y).unwrap_or((color::PALE, vec!["-".to_owned()]));
            plot.rect(place(column, row), fill);
            let font = Font::SMALL.colored(color::text_on(fill));
            let fits = |text: &&String| height >= 12.0 && font.width(text) + 3.0 <= width;
            if let Some(text) = texts.iter().find(fits) {
                plot.text(text, place(column, row).center(), font, Align::Center);
            }
        }
    }
    if rows.is_empty() || columns.is_empty() {
        plot.text("no data", area.center(), Font::LABEL, Align::Center);
    }

    for (row, &index) in rows.iter().enumerate().step_by((15.0 / height).ceil() as usize) {
        let label = Font::SMALL.fit(&y.labels[index], room);
        plot.text(&label, (area.left - 8.0, place(0, row).center().1), Font::SMALL, Align::Right);
    }
    let stride = ((widest(x, &columns) + 8.0) / width).ceil() as usize;
    for (column, &index) in columns.iter().enumerate().step_by(stride) {
        let label = Font::SMALL.fit(&x.labels[index], room);
        let at = (place(column, 0).center().0, area.bottom + 13.0);
        plot.text(&label, at, Font::SMALL, Align::Center);
    }
    frame::left_title(plot, area, &y.title);
    frame::bottom_title(plot, area, &x.title);
    if columns.len() < x.labels.len() || rows.len() < y.labels.len() {
        plot.footnote(&format!("At most {side_max} columns and rows are shown, evenly spaced."));
    }
    area
}
