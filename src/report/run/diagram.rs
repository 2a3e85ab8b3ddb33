//! The receive path as boxes and arrows, with its rates and its bottleneck.

use super::tables::{count, cpu, pages};
use super::typical;
use crate::model::{Bottleneck, Metric};
use crate::report::format::{number, size};
use crate::report::plot::{Align, Area, Font, Plot, color};
use crate::scenario::choices::{Api, Gro, MemoryKind};
use crate::scenario::costs::Op;
use crate::study::prediction::Prediction;
use crate::units::PAGE_SIZE;

const BOX_WIDTH: f64 = 216.0;
const BOX_HEIGHT: f64 = 88.0;
const COLUMN_GAP: f64 = (Plot::WIDTH - 2.0 * Plot::MARGIN - 3.0 * BOX_WIDTH) / 2.0;
const ROW_GAP: f64 = 52.0;

/// The boxes, row by row as they are drawn.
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

/// The boxes that are at fault.
fn culprits(bottleneck: Bottleneck) -> &'static [Stage] {
    match bottleneck {
        Bottleneck::Link | Bottleneck::WireLoss => &[Link],
        Bottleneck::Pcie | Bottleneck::Iommu | Bottleneck::PortBuffer => &[Nic],
        Bottleneck::Sender | Bottleneck::OfferedLoad | Bottleneck::Clients => &[Sender],
        Bottleneck::TcpWindow => &[Socket],
        Bottleneck::RxRing => &[Ring],
        Bottleneck::Memory | Bottleneck::MemoryBandwidth => &[Memory],
        Bottleneck::SoftirqCpu => &[Napi],
        Bottleneck::CompletionQueue | Bottleneck::AppCpu | Bottleneck::Stall => &[App],
        Bottleneck::SharedCpu => &[Napi, App],
    }
}

/// Draws the receive path of `prediction` under `title`.
pub fn diagram(prediction: &Prediction, title: &str) -> Plot {
    let mut plot = Plot::new(title);
    let top = plot.grow(3.0 * BOX_HEIGHT + 2.0 * ROW_GAP + 32.0) + 16.0;
    let place = |stage: Stage| {
        let left = Plot::MARGIN + f64::from(stage as u8 % 3) * (BOX_WIDTH + COLUMN_GAP);
        let top = top + f64::from(stage as u8 / 3) * (BOX_HEIGHT + ROW_GAP);
        Area::between((left, top), (left + BOX_WIDTH, top + BOX_HEIGHT))
    };
    let tag = if prediction.bottleneck() == Bottleneck::Stall { "STALLED" } else { "BOTTLENECK" };
    for stage in [Sender, Link, Nic, Socket, Napi, Ring, App, Pools, Memory] {
        let tag = culprits(prediction.bottleneck()).contains(&stage).then_some(tag);
        draw_box(&mut plot, place(stage), describe(prediction, stage), tag);
    }
    for (from, to, rate, unit) in rates(prediction) {
        draw_arrow(&mut plot, place(from), place(to), &number(rate), unit);
    }
    plot
}

/// Each arrow with its rate and unit.
fn rates(prediction: &Prediction) -> [(Stage, Stage, f64, &'static str); 10] {
    let mean = |metric| prediction.means[metric];
    let accepted =
        (mean(Metric::WirePackets) - mean(Metric::DropsPort) - mean(Metric::DropsNoBuffer))
            .max(0.0);
    let merged = |segments| accepted / mean(segments).max(1.0);
    let hardware = prediction.scenario.settings().nic.gro == Gro::Hardware;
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

/// A box's name and its three lines.
fn describe(prediction: &Prediction, stage: Stage) -> [String; 4] {
    let settings = prediction.scenario.settings();
    let mean = |metric| prediction.means[metric];
    let shown = |metric| number(mean(metric));
    let sum = |metrics: [Metric; 2]| number(metrics.map(mean).iter().sum());
    let (nic, copying) = (&settings.nic, settings.app.api == Api::Copy);
    let gpu = !copying && settings.memory.kind == MemoryKind::Gpu;
    match stage {
        Sender => [
            "Sender".to_owned(),
            count(settings.traffic.flows as usize, "flow"),
            format!("CPU {}% (unmeasured)", shown(Metric::SenderCpu)),
            format!("{} retransmits/s", shown(Metric::Retransmits)),
        ],
        Link => [
            "Link".to_owned(),
            format!("{} Gbit/s, MTU {}", settings.link.rate.gbps(), settings.link.mtu),
            match mean(Metric::DropsWire) {
                0.0 => format!("RTT {}", settings.link.rtt),
                lost => format!("RTT {}, {} lost/s", settings.link.rtt, number(lost)),
            },
            format!("busy {}% of the time", shown(Metric::LinkBusy)),
        ],
        Nic => [
            if gpu { "NIC and PCIe" } else { "NIC" }.to_owned(),
            format!("{}, {}", nic.driver, count(nic.queues as usize, "queue")),
            match nic.gro {
                Gro::Hardware => format!("HW GRO: {} segments", shown(Metric::Aggregate)),
                Gro::Software | Gro::Off => "no HW GRO".to_owned(),
            },
            match mean(Metric::DropsPort) {
                0.0 => format!("{} interrupts/s", shown(Metric::Interrupts)),
                drops => format!("{} drops/s at the port", number(drops)),
            },
        ],
        Ring => [
            "RX ring".to_owned(),
            format!("{} entries", nic.rx_ring),
            format!("{} posted", pages(mean(Metric::PagesPosted))),
            format!("{} drops/s", shown(Metric::DropsNoBuffer)),
        ],
        Napi => [
            "NAPI and GRO".to_owned(),
            format!("CPU {}", cpu(mean(Metric::CpuSoftirq))),
            format!("{} segments in an skb", shown(Metric::SkbSegments)),
            format!("{} time squeezes/s", shown(Metric::TimeSqueeze)),
        ],
        Socket => [
            "TCP socket".to_owned(),
            format!("receive buffer {}", size(mean(Metric::Rcvbuf))),
            format!("{} queued", pages(mean(Metric::PagesQueued))),
            format!("{} drops/s", shown(Metric::DropsSocket)),
        ],
        App => [
            match settings.app.api {
                Api::Copy => "App (copy)",
                Api::Devmem => "App (devmem)",
                Api::Zcrx => "App (zcrx)",
            }
            .to_owned(),
            format!("CPU {}", cpu(mean(Metric::CpuApp))),
            format!("{} reads/s", shown(Metric::ReadCalls)),
            format!("{} held", pages(mean(Metric::PagesHeld))),
        ],
        Pools => [
            "Page pools".to_owned(),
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
        Memory => [
            "Memory".to_owned(),
            match (copying, gpu) {
                (true, _) => "the page allocator".to_owned(),
                (_, true) => format!("{} on a GPU", size(settings.memory.size.0 as f64)),
                _ => format!("{} for zero copy", size(settings.memory.size.0 as f64)),
            },
            format!("peak in use {}", size(mean(Metric::MemoryPeak))),
            format!("{}% of all cycles", shown(Metric::ProviderCycles)),
        ],
    }
}

fn draw_box(plot: &mut Plot, area: Area, [name, lines @ ..]: [String; 4], tag: Option<&str>) {
    match tag {
        Some(tag) => {
            plot.framed(area, color::tint(color::VERMILION, 0.1), color::VERMILION, 3.0);
            let font = Font { size: 10.0, bold: true, color: color::WHITE };
            let corner = (area.right - font.width(tag) - 14.0, area.top - 9.0);
            let badge = Area::between(corner, (area.right, area.top + 9.0));
            plot.rect(badge, color::VERMILION);
            plot.text(tag, badge.center(), font, Align::Center);
        }
        None => plot.framed(area, color::PALE, color::GREY, 1.0),
    }
    let left = area.left + 12.0;
    plot.text(&name, (left, area.top + 18.0), Font { size: 13.0, ..Font::TITLE }, Align::Left);
    for (row, line) in (0..).zip(lines) {
        let at = (left, area.top + 38.0 + 17.0 * f64::from(row));
        plot.text(&Font::LABEL.fit(&line, BOX_WIDTH - 20.0), at, Font::LABEL, Align::Left);
    }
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
