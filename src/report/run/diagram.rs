//! The receive path as boxes and arrows, with its rates, its pages, its losses and its bottleneck.

use super::tables::{PLACES, count, cpu, pages};
use super::typical;
use crate::model::{Bottleneck, Metric};
use crate::report::format::{number, size};
use crate::report::plot::{Align, Area, Figure, Font, Plot, color};
use crate::scenario::choices::{Api, Gro, MemoryKind};
use crate::scenario::costs::Op;
use crate::study::prediction::Prediction;
use crate::units::PAGE_SIZE;

const BOX_WIDTH: f64 = 216.0;
const BOX_HEIGHT: f64 = 98.0;
const COLUMN_GAP: f64 = (Plot::WIDE - 2.0 * Plot::MARGIN - 3.0 * BOX_WIDTH) / 2.0;
const ROW_GAP: f64 = 52.0;

/// The boxes, row by row as they are drawn on a wide screen.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Sender,
    Link,
    Nic,
    Socket,
    Napi,
    Ring,
    App,
    Pools,
    Memory,
}

use Stage::*;

/// The order in which a packet meets them, and then its page.
const PATH: [Stage; 9] = [Sender, Link, Nic, Ring, Napi, Socket, App, Pools, Memory];

/// The boxes that are at fault.
fn culprits(bottleneck: Bottleneck) -> &'static [Stage] {
    match bottleneck {
        Bottleneck::Link | Bottleneck::WireLoss => &[Link],
        Bottleneck::Pcie | Bottleneck::Iommu | Bottleneck::PortBuffer => &[Nic],
        Bottleneck::Sender | Bottleneck::OfferedLoad | Bottleneck::Clients => &[Sender],
        Bottleneck::TcpWindow => &[Socket],
        Bottleneck::RxRing => &[Ring],
        Bottleneck::Memory | Bottleneck::MemoryBandwidth | Bottleneck::SocketLink => &[Memory],
        Bottleneck::SoftirqCpu => &[Napi],
        Bottleneck::CompletionQueue | Bottleneck::AppCpu => &[App],
        Bottleneck::Stall => &[],
        Bottleneck::SharedCpu => &[Napi, App],
    }
}

/// The word on a box that needs a look, and its colour.
fn mark(prediction: &Prediction, stage: Stage) -> Option<(&'static str, color::Color)> {
    let limit = prediction.limit().both().find(|one| culprits(*one).contains(&stage));
    let drops = lost(stage).is_some_and(|metric| prediction.mean(metric) > 0.0);
    let stalls = prediction.bottleneck() == Bottleneck::Stall;
    // Only a zcrx request that ended for good stops a flow whose ring has buffers.
    let gave_up =
        prediction.mean(Metric::Enospc) > 0.0 && !prediction.scenario().settings().app.rearm;
    let pages: f64 = PLACES.iter().map(|(_, place)| prediction.mean(*place)).sum();
    let holds_most = prediction.mean(Metric::PagesHeld) > pages / 2.0;
    let word = match (limit, stage) {
        (Some(Bottleneck::OfferedLoad | Bottleneck::Clients), _) => {
            return Some(("SETS THE PACE", color::BLUE));
        }
        (Some(_), _) => "BOTTLENECK",
        (_, App) if stalls && gave_up => "STALLED",
        (_, App) if stalls && holds_most => "HOLDS THE PAGES",
        (_, Ring) if stalls && !gave_up => "RAN EMPTY",
        (_, Memory) if stalls && !gave_up => "RAN OUT",
        (_, Ring) if drops => "RUNS EMPTY",
        _ if drops => "DROPS",
        _ => return None,
    };
    Some((word, color::VERMILION))
}

pub struct Diagram<'a> {
    pub prediction: &'a Prediction,
    pub title: String,
}

impl Figure for Diagram<'_> {
    fn plot(&self, width: f64) -> Plot {
        let mut plot = Plot::new(&self.title, width);
        let (is_narrow, rows) = (plot.is_narrow(), if plot.is_narrow() { 9.0 } else { 3.0 });
        let top = plot.grow(rows * (BOX_HEIGHT + ROW_GAP) - ROW_GAP + 36.0) + 16.0;
        let order = |stage: Stage| PATH.iter().position(|one| *one == stage).unwrap_or(0);
        let place = |stage: Stage| {
            let (column, row, width) = match is_narrow {
                true => (0, order(stage), width - 2.0 * Plot::MARGIN),
                false => (stage as usize % 3, stage as usize / 3, BOX_WIDTH),
            };
            let left = Plot::MARGIN + column as f64 * (BOX_WIDTH + COLUMN_GAP);
            let top = top + row as f64 * (BOX_HEIGHT + ROW_GAP);
            Area::between((left, top), (left + width, top + BOX_HEIGHT))
        };
        PATH.into_iter()
            .for_each(|stage| draw_box(&mut plot, place(stage), self.prediction, stage));
        for (from, to, rate, unit) in rates(self.prediction) {
            if is_narrow && order(from).abs_diff(order(to)) > 1 {
                let [from, to] = [from, to].map(|stage| describe(self.prediction, stage).0);
                plot.footnote(&format!("{from} → {to}: {} {unit}", number(rate)));
            } else {
                draw_arrow(&mut plot, place(from), place(to), &number(rate), unit);
            }
        }
        plot
    }
}

/// The pages that wait at a stage, and what they wait as.
fn waiting(stage: Stage) -> Option<(Metric, &'static str)> {
    match stage {
        Ring => Some((Metric::PagesPosted, "posted")),
        Socket => Some((Metric::PagesQueued, "queued")),
        App => Some((Metric::PagesHeld, "held")),
        Memory => Some((Metric::PagesIdle, "idle")),
        Sender | Link | Nic | Napi | Pools => None,
    }
}

fn lost(stage: Stage) -> Option<Metric> {
    match stage {
        Link => Some(Metric::DropsWire),
        Nic => Some(Metric::DropsPort),
        Ring => Some(Metric::DropsNoBuffer),
        Socket => Some(Metric::DropsSocket),
        Sender | Napi | App | Pools | Memory => None,
    }
}

/// Each arrow with its rate and unit.
fn rates(prediction: &Prediction) -> [(Stage, Stage, f64, &'static str); 10] {
    let mean = |metric| prediction.mean(metric);
    let accepted =
        (mean(Metric::WirePackets) - mean(Metric::DropsPort) - mean(Metric::DropsNoBuffer))
            .max(0.0);
    let merged = |segments| accepted / mean(segments).max(1.0);
    let hardware = prediction.scenario().settings().nic.gro == Gro::Hardware;
    let taken = [Metric::PayloadAllocFast, Metric::PayloadAllocRefill, Metric::PayloadAllocEmpty];
    let recycled = mean(Metric::PayloadRecycleCached) + mean(Metric::PayloadRecycleRing);
    // zcrx gives buffers back through its refill ring, which the pool's counters do not see.
    let refills = typical(prediction).operations.iter().find(|rate| rate.op == Op::ZcrxRefill);
    let pages_read = mean(Metric::Throughput) * 1e9 / 8.0 / PAGE_SIZE.0 as f64;
    let (returned, returns) = match refills.filter(|rate| rate.all > 0.0) {
        Some(rate) => (rate.all * pages_read, "refills/s"),
        None => (recycled, "recycles/s"),
    };
    [
        (Sender, Link, mean(Metric::WirePackets) + mean(Metric::DropsWire), "packets/s"),
        (Link, Nic, mean(Metric::WirePackets), "packets/s"),
        (Nic, Ring, merged(Metric::Aggregate), if hardware { "aggregates/s" } else { "packets/s" }),
        (Ring, Napi, mean(Metric::Polls), "polls/s"),
        (Napi, Socket, merged(Metric::SkbSegments), "skbs/s"),
        (Socket, Sender, mean(Metric::Acks), "ACKs/s"),
        (Socket, App, mean(Metric::Throughput), "Gbit/s"),
        (App, Pools, returned, returns),
        (Memory, Pools, mean(Metric::PayloadAllocEmpty), "fetches/s"),
        (Pools, Ring, taken.map(mean).iter().sum(), "alloc calls/s"),
    ]
}

/// A box's name, and up to three lines. Where pages wait, their bar takes the third.
fn describe(prediction: &Prediction, stage: Stage) -> (&'static str, Vec<String>) {
    let settings = prediction.scenario().settings();
    let mean = |metric| prediction.mean(metric);
    let shown = |metric| number(mean(metric));
    let sum = |metrics: [Metric; 2]| number(metrics.map(mean).iter().sum());
    let (nic, copying) = (&settings.nic, settings.app.api == Api::Copy);
    let gpu = !copying && settings.memory.kind == MemoryKind::Gpu;
    let several = if nic.count > 1 { format!("{} × ", nic.count) } else { String::new() };
    match stage {
        Sender => (
            "Sender",
            vec![
                count(settings.flows() as usize, "flow"),
                format!("CPU {}% (unmeasured)", shown(Metric::SenderCpu)),
                format!("{} retransmits/s", shown(Metric::Retransmits)),
            ],
        ),
        Link => (
            "Link",
            vec![
                format!("{several}{} Gbit/s, MTU {}", settings.link.rate.gbps(), settings.link.mtu),
                format!("RTT {}", settings.link.rtt),
                format!("busy {}% of the time", shown(Metric::LinkBusy)),
            ],
        ),
        Nic => (
            if gpu { "NIC and PCIe" } else { "NIC" },
            vec![
                format!("{several}{}, {}", nic.driver, count(nic.queues as usize, "queue")),
                match nic.gro {
                    Gro::Hardware => format!("HW GRO: {} segments", shown(Metric::Aggregate)),
                    Gro::Software | Gro::Off => "no HW GRO".to_owned(),
                },
                format!("{} interrupts/s", shown(Metric::Interrupts)),
            ],
        ),
        Ring => (
            "RX ring",
            vec![
                format!("{} entries", nic.rx_ring),
                match (mean(Metric::DropsNoBuffer), mean(Metric::DropsNoMemory)) {
                    _ if prediction.bottleneck() == Bottleneck::Stall => {
                        "gets no refill".to_owned()
                    }
                    (0.0, _) => "drops nothing".to_owned(),
                    (_, 0.0) => "is refilled too late".to_owned(),
                    (all, short) => format!("{:.0}% of drops lack memory", 100.0 * short / all),
                },
            ],
        ),
        Napi => (
            "NAPI and GRO",
            vec![
                format!("CPU {}", cpu(mean(Metric::CpuSoftirq))),
                format!("{} segments in an skb", shown(Metric::SkbSegments)),
                format!("{} time squeezes/s", shown(Metric::TimeSqueeze)),
            ],
        ),
        Socket => (
            "TCP socket",
            vec![
                format!("receive buffer {}", size(mean(Metric::Rcvbuf))),
                if mean(Metric::DropsSocket) > 0.0 { "overflows" } else { "drops nothing" }
                    .to_owned(),
            ],
        ),
        App => (
            match settings.app.api {
                Api::Copy => "App (copy)",
                Api::Devmem => "App (devmem)",
                Api::Zcrx => "App (zcrx)",
            },
            vec![
                format!("CPU {}", cpu(mean(Metric::CpuApp))),
                format!("{} reads/s", shown(Metric::ReadCalls)),
            ],
        ),
        Pools => (
            "Page pools",
            vec![
                format!(
                    "{} locks/s",
                    sum([Metric::PayloadLockAcquisitions, Metric::HeaderLockAcquisitions])
                ),
                format!(
                    "{} hand-offs/s",
                    sum([Metric::PayloadLockHandoffs, Metric::HeaderLockHandoffs])
                ),
                format!(
                    "spinning {}% of a core",
                    sum([Metric::PayloadLockWait, Metric::HeaderLockWait])
                ),
            ],
        ),
        Memory => (
            match (copying, gpu) {
                (true, _) => "Page allocator",
                (_, true) => "GPU memory",
                _ => "Zero-copy memory",
            },
            vec![
                match copying {
                    true => format!("peak {}", size(mean(Metric::MemoryPeak))),
                    false => format!(
                        "peak {} of {}",
                        size(mean(Metric::MemoryPeak)),
                        settings.memory.size
                    ),
                },
                format!("{}% of all cycles", shown(Metric::ProviderCycles)),
            ],
        ),
    }
}

fn draw_box(plot: &mut Plot, area: Area, prediction: &Prediction, stage: Stage) {
    let means = &prediction.estimate.means;
    if let Some((word, color)) = mark(prediction, stage) {
        plot.framed(area, color::tint(color, 0.1), color, 3.0);
        draw_badge(plot, (area.right, area.top), word, color);
    } else {
        plot.framed(area, color::PALE, color::GREY, 1.0);
    }
    let ((name, lines), left) = (describe(prediction, stage), area.left + 12.0);
    plot.text(name, (left, area.top + 18.0), Font { size: 13.0, ..Font::TITLE }, Align::Left);
    for (row, line) in (0..).zip(lines) {
        let at = (left, area.top + 38.0 + 17.0 * f64::from(row));
        plot.text(&Font::LABEL.fit(&line, area.width() - 20.0), at, Font::LABEL, Align::Left);
    }
    if let Some((place, verb)) = waiting(stage) {
        let all: f64 = PLACES.iter().map(|(_, place)| means[*place]).sum();
        let bar = Area::between((left - 4.0, area.top + 67.0), (area.right - 8.0, area.top + 86.0));
        plot.framed(bar, color::WHITE, color::SKY, 1.0);
        let right = bar.left + bar.width() * means[place] / all.max(1.0);
        plot.rect(Area { right, ..bar }, color::tint(color::SKY, 0.6));
        let text = format!("{} {verb}", pages(means[place]));
        plot.text(&text, (left, bar.center().1), Font::LABEL, Align::Left);
    }
    if let Some(rate) = lost(stage).map(|metric| means[metric]).filter(|rate| *rate > 0.0) {
        let text = format!("✕ {} packets/s lost", number(rate));
        draw_badge(plot, (area.right, area.bottom + 1.0), &text, color::INK);
    }
}

/// A label on a box's edge, which ends at this point.
fn draw_badge(plot: &mut Plot, (right, middle): (f64, f64), text: &str, fill: color::Color) {
    let font = Font { size: 10.5, bold: true, color: color::WHITE };
    let badge =
        Area::between((right - font.width(text) - 14.0, middle - 9.0), (right, middle + 9.0));
    plot.rect(badge, fill);
    plot.text(text, badge.center(), font, Align::Center);
}

/// Joins two neighbours, or a box and the one above and to the right of it.
fn draw_arrow(plot: &mut Plot, from: Area, to: Area, rate: &str, unit: &str) {
    let (start, end) = (from.center(), to.center());
    let font = Font::LABEL.colored(color::BLUE);
    let (path, (dx, dy)) = if from.top == to.top {
        let heading = (end.0 - start.0).signum();
        let (middle, half) = (start.0.midpoint(end.0), heading * COLUMN_GAP / 2.0);
        plot.text(rate, (middle, end.1 - 12.0), Font { bold: true, ..font }, Align::Center);
        plot.text(unit, (middle, end.1 + 13.0), Font::SMALL.colored(color::BLUE), Align::Center);
        (vec![(middle - half, end.1), (middle + half, end.1)], (heading, 0.0))
    } else {
        let heading = (end.1 - start.1).signum();
        let (middle, half) = (start.1.midpoint(end.1), heading * ROW_GAP / 2.0);
        let (x0, x1) = (from.left + 40.0, to.left + 40.0);
        let x0 = if x0 == x1 { x0 } else { from.right - 40.0 };
        let bold = Font { bold: true, ..font };
        plot.text(rate, (x1 + 10.0, middle), bold, Align::Left);
        let at = (x1 + 15.0 + bold.width(rate), middle);
        plot.text(unit, at, Font::SMALL.colored(color::BLUE), Align::Left);
        (vec![(x0, middle - half), (x0, middle), (x1, middle), (x1, middle + half)], (0.0, heading))
    };
    if let [body @ .., (x, y)] = path.as_slice() {
        let (neck_x, neck_y) = (x - 9.0 * dx, y - 9.0 * dy);
        plot.line(&[body, &[(neck_x, neck_y)]].concat(), color::MUTED, 1.5);
        let wing = |side: f64| (neck_x + side * dy, neck_y + side * dx);
        plot.polygon(vec![(*x, *y), wing(5.0), wing(-5.0)], color::MUTED, 1.0);
    }
}
