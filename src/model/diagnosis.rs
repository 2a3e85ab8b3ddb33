//! Names what limited a run, from the evidence that it left.

use super::bottleneck::Bottleneck;
use super::geometry::Geometry;
use super::metric::{Metric, Metrics};
use super::observe::USER_SYMBOL;
use super::outcome::{Context, CoreUse, Outcome};
use crate::scenario::Settings;
use crate::scenario::choices::Pattern;
use crate::units::Time;

/// A link or a sender that is busy for this percentage of the time is full.
const FULL: f64 = 97.0;
/// A core is the limit from this percentage on. It rarely reaches 100, since TCP hands it work in bursts.
pub const CORE_FULL: f64 = 90.0;
/// What is busy for this percentage of a step has set its length.
const MOSTLY: f64 = 50.0;
/// From this percentage of all cycles on, the provider is a likely reason for a ring to run dry.
pub const PROVIDER_NOTABLE: f64 = 10.0;

const PORT_CURE: &str =
    "DMA is slower than the link, so a larger ring cannot help, and link.pause_frames can.";

type Suspicion = (Bottleneck, String);

/// The bottleneck of one run, and a sentence with the evidence.
pub fn diagnose(settings: &Settings, outcome: &Outcome) -> Suspicion {
    if outcome.metrics[Metric::Steps] == 0.0 || outcome.stall.is_some() {
        return suspect(settings, outcome);
    }
    let in_burst = |core: &CoreUse| {
        let scale = core.burst_pct / core.total_pct().max(f64::MIN_POSITIVE);
        let (busy_pct, busy_loop_pct) =
            (core.busy_pct.map(|it| it * scale), core.busy_loop_pct * scale);
        CoreUse { busy_pct, busy_loop_pct, ..core.clone() }
    };
    let (metrics, cores) =
        (outcome.metrics.in_bursts(), outcome.cores.iter().map(in_burst).collect());
    let (bottleneck, text) = suspect(settings, &Outcome { metrics, cores, ..outcome.clone() });
    (bottleneck, format!("{text} Loads are those within a step."))
}

fn suspect(settings: &Settings, outcome: &Outcome) -> Suspicion {
    let metrics = &outcome.metrics;
    let keeps_up =
        |_: &Suspicion| outcome.overload.is_none() || metrics[Metric::WirePackets] == 0.0;
    let (bottleneck, text) = (outcome.stall.clone().map(|cause| (Bottleneck::Stall, cause)))
        .or_else(|| offered_load(settings, metrics).filter(keeps_up))
        .or_else(|| offered_requests(settings, metrics).filter(keeps_up))
        .or_else(|| full_way_back(settings, metrics))
        .or_else(|| full_link(settings, metrics, FULL))
        .or_else(|| full_sender(settings, metrics))
        .or_else(|| futile_polls(settings, metrics))
        .or_else(|| full_core(settings, outcome, CORE_FULL))
        .or_else(|| loss_before_ring(settings, outcome))
        .or_else(|| loss(settings, metrics))
        .or_else(|| full_cq(settings, metrics))
        .or_else(|| earlier_loss(settings, outcome))
        .or_else(|| clients(settings, metrics))
        .or_else(|| short_step(settings, outcome))
        .unwrap_or_else(|| window(settings, outcome));
    match metrics[Metric::DropsPort] {
        drops if drops > 0.0 && bottleneck != Bottleneck::PortBuffer => (
            bottleneck,
            format!("{text} The NIC's port drops {drops:.0} packets a second. {PORT_CURE}"),
        ),
        _ => (bottleneck, text),
    }
}

/// Nothing is full throughout a step, which begins with a round trip and ends with the last read.
fn short_step(settings: &Settings, outcome: &Outcome) -> Option<Suspicion> {
    let metrics = &outcome.metrics;
    let waits =
        metrics[Metric::SenderRwnd] + metrics[Metric::SenderCwnd] + metrics[Metric::SenderSndbuf];
    let most = metrics[Metric::CpuBusiest].max(waits).max(MOSTLY);
    let idle = || {
        let text = format!(
            "Most of a step of {:.0} us goes to the round trip of {}, to interrupt moderation and to waking up.",
            metrics[Metric::StepP50],
            settings.link.rtt
        );
        (waits < MOSTLY).then_some((Bottleneck::TcpWindow, text))
    };
    settings.step_period()?;
    full_link(settings, metrics, most)
        .or_else(|| full_core(settings, outcome, waits.max(MOSTLY)))
        .or_else(idle)
}

fn offered_requests(
    Settings { traffic, nic, .. }: &Settings,
    metrics: &Metrics,
) -> Option<Suspicion> {
    let (rate, busiest) = (traffic.requests_per_s? * nic.count as f64, metrics[Metric::CpuBusiest]);
    // One worker that falls behind hardly shows in the sum.
    let keeps_up =
        metrics[Metric::Delivered] >= FULL && busiest.max(metrics[Metric::TxBusy]) < 99.0;
    (keeps_up && traffic.bulk_flows == 0).then(|| {
        let text = format!("The server keeps up with the {rate} requests a second offered; its busiest core is at {busiest:.0}%.");
        (Bottleneck::OfferedLoad, text)
    })
}

fn full_way_back(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let (busy, rate, slot) =
        (metrics[Metric::TxBusy], settings.link.rate, settings.pcie_slot_rate());
    (busy >= FULL).then(|| match slot < rate {
        true => (
            Bottleneck::Pcie,
            format!("Responses keep the NIC's PCIe slot {busy:.0}% busy at its {slot}."),
        ),
        false => (
            Bottleneck::Link,
            format!("Responses keep the link {busy:.0}% busy at {rate}, framing included."),
        ),
    })
}

/// What is left for requests when nothing is full, unless TCP holds them back.
fn clients(settings @ Settings { traffic, .. }: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    (traffic.pattern == Pattern::Requests && traffic.bulk_flows == 0 && metrics[Metric::SenderIdle] >= 50.0).then(|| {
        let text = format!(
            "The clients keep at most {} requests unanswered (traffic.flows, traffic.depth), and the median one takes {:.0} us; the busiest core is at {:.0}%.",
            settings.flows() * traffic.depth,
            metrics[Metric::LatencyP50],
            metrics[Metric::CpuBusiest]
        );
        (Bottleneck::Clients, text)
    })
}

fn loss_before_ring(settings: &Settings, outcome: &Outcome) -> Option<Suspicion> {
    let metrics = &outcome.metrics;
    let (wire, port) = (metrics[Metric::DropsWire], metrics[Metric::DropsPort]);
    let others = metrics[Metric::SenderRwnd].max(metrics[Metric::SenderSndbuf]);
    let backs_off = metrics[Metric::SenderCwnd] > others || metrics[Metric::Timeouts] > 0.0;
    let earlier = metrics.drops() == 0.0 && outcome.warmup_drops_port > outcome.warmup_drops;
    if !backs_off || !earlier && 2.0 * (wire + port) <= metrics.drops() {
        return None;
    }
    let (buffer, timeouts) = (settings.nic.port_buffer, timeouts(metrics));
    Some(if wire > port {
        let text = format!(
            "The path loses {wire:.0} packets a second (link.loss_pct), and TCP backs off{timeouts}. No setting of the receiver prevents that."
        );
        (Bottleneck::WireLoss, text)
    } else {
        let drops = match earlier {
            true => format!("{} packets in the warm-up", outcome.warmup_drops_port),
            false => format!("{port:.0} packets a second"),
        };
        let text = format!(
            "The NIC's port buffer of {buffer} overflows, so it drops {drops} and TCP backs off{timeouts}. {PORT_CURE}"
        );
        (Bottleneck::PortBuffer, text)
    })
}

fn timeouts(metrics: &Metrics) -> String {
    match metrics[Metric::Timeouts] {
        0.0 => String::new(),
        ..0.1 => ", with a timeout now and then".into(),
        rate => format!(", with {rate:.1} timeouts a second"),
    }
}

fn offered_load(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let (offered, idle) = (settings.offered()?, metrics[Metric::SenderIdle]);
    let waited =
        metrics[Metric::SenderRwnd] + metrics[Metric::SenderCwnd] + metrics[Metric::SenderSndbuf];
    // A short measurement may end in the middle of a message.
    let has_slack = idle > 50.0 && waited < 5.0 && metrics[Metric::LinkBusy] < CORE_FULL;
    let keeps_up = metrics[Metric::Delivered] >= FULL || has_slack;
    (settings.traffic.pattern.is_offered() && keeps_up).then(|| {
        let text = format!("The receiver keeps up with the {offered} offered: senders had nothing to send {idle:.0}% of the time.");
        (Bottleneck::OfferedLoad, text)
    })
}

/// The link, or whatever between it and memory holds it back the most.
fn full_link(settings: &Settings, metrics: &Metrics, full: f64) -> Option<Suspicion> {
    let stages = [Metric::LinkBusy, Metric::ChannelsBusy, Metric::IommuBusy, Metric::SocketsBusy];
    let stage = stages.into_iter().rev().max_by(|&a, &b| metrics[a].total_cmp(&metrics[b]))?;
    let (busy, geometry) = (metrics[stage], Geometry::new(settings));
    let lost = metrics[Metric::DropsNoBuffer] + metrics[Metric::DropsSocket];
    if busy < full || lost > 0.03 * metrics[Metric::WirePackets] {
        return None;
    }
    Some(match stage {
        Metric::ChannelsBusy => {
            let traffic = metrics[Metric::MemoryTraffic];
            let text = format!(
                "Payload makes {traffic:.0} Gbit/s of memory traffic, {busy:.0}% of its share of host.memory_bandwidth."
            );
            (Bottleneck::MemoryBandwidth, text)
        }
        Metric::SocketsBusy => {
            let text = format!(
                "Payload keeps the link between the sockets {busy:.0}% busy (host.socket_bandwidth)."
            );
            (Bottleneck::SocketLink, text)
        }
        Metric::IommuBusy => {
            let text = format!("DMA waits for IOTLB misses {busy:.0}% of the time (host.iommu).");
            (Bottleneck::Iommu, text)
        }
        _ if geometry.pcie_time == geometry.spacing => {
            let rate = settings.pcie_rate();
            let is_slot = rate == settings.pcie_slot_rate();
            let way = if is_slot { "The NIC's PCIe slot" } else { "PCIe into GPU memory" };
            (Bottleneck::Pcie, format!("{way} is {busy:.0}% busy at its {rate}."))
        }
        _ => {
            let rate = settings.link.rate;
            (Bottleneck::Link, format!("The link is {busy:.0}% busy at {rate}, framing included."))
        }
    })
}

fn full_sender(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let busy = metrics[Metric::SenderCpu] / settings.sender_cores() as f64;
    let doubt =
        if settings.driver.is_veth { "" } else { " No measurement backs the sender's costs." };
    (busy >= FULL)
        .then(|| (Bottleneck::Sender, format!("The sender's core is {busy:.0}% busy.{doubt}")))
}

/// A driver that keeps retrying a failed refill can fill its core, and memory is still the cause.
fn futile_polls(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let packets = metrics[Metric::WirePackets] / metrics[Metric::Aggregate].max(1.0);
    loss(settings, metrics)
        .filter(|(cause, _)| *cause == Bottleneck::Memory && metrics[Metric::Polls] > packets)
}

/// What it is called when this core is the limit.
pub fn core_limit(core: &CoreUse) -> Bottleneck {
    match (core.queues, core.apps) {
        (0, _) => Bottleneck::AppCpu,
        (_, 0) => Bottleneck::SoftirqCpu,
        _ => Bottleneck::SharedCpu,
    }
}

fn full_core(settings: &Settings, outcome: &Outcome, full: f64) -> Option<Suspicion> {
    let core = outcome.cores.iter().max_by(|a, b| a.load_pct().total_cmp(&b.load_pct()))?;
    if core.load_pct() < full {
        return None;
    }
    let bottleneck = core_limit(core);
    let role = match bottleneck {
        Bottleneck::AppCpu => "the application",
        Bottleneck::SoftirqCpu => "softirq",
        _ => "both softirq and the application",
    };
    if bottleneck != Bottleneck::SoftirqCpu
        && let Some(verdict) = full_cq(settings, &outcome.metrics)
    {
        return Some(verdict);
    }
    let text = format!(
        "Core {}, which runs {role}, is {:.0}% busy{}.",
        core.core,
        core.load_pct(),
        chief_user(core, outcome)
    );
    Some((bottleneck, text))
}

/// Whether a symbol stands for many small functions, as those in brackets do.
pub fn is_remainder(symbol: &str) -> bool {
    symbol.starts_with('[') && symbol != USER_SYMBOL
}

/// Other work if that matters, else the most costly function among the contexts that the core runs.
fn chief_user(core: &CoreUse, outcome: &Outcome) -> String {
    let other = core.busy_pct[Context::Other as usize];
    if other > 0.0 {
        return format!(", {other:.0} points of that with other work");
    }
    let rows = outcome
        .profile
        .iter()
        .filter(|row| core.busy_pct[row.context as usize] > 0.0 && !is_remainder(&row.symbol));
    rows.max_by(|a, b| a.percent.total_cmp(&b.percent))
        .map(|row| {
            let user = match row.symbol.as_str() {
                USER_SYMBOL => "part is the application's own work".to_owned(),
                symbol => format!("function is {symbol}"),
            };
            format!("; its most costly {user}, at {:.0} cycles a page", row.cycles_per_page)
        })
        .unwrap_or_default()
}

fn full_cq(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let share = 100.0 * metrics[Metric::CqFull] / metrics[Metric::ReadCalls];
    (share > 50.0).then(|| {
        let text = format!(
            "{:.0}% of io_uring_enter calls stop at a full completion queue of {} entries, and {:.0} a second end with ENOSPC.",
            share.min(100.0),
            settings.app.cq_entries,
            metrics[Metric::Enospc]
        );
        (Bottleneck::CompletionQueue, text)
    })
}

fn loss(settings: &Settings, metrics: &Metrics) -> Option<Suspicion> {
    let (drops, starved) = (metrics[Metric::DropsNoBuffer], metrics[Metric::DropsNoMemory]);
    let backed_off = metrics[Metric::SenderCwnd];
    let others = metrics[Metric::SenderRwnd].max(metrics[Metric::SenderSndbuf]);
    // After a timeout every packet in flight is lost, whichever window the sender last waited for.
    if drops == 0.0
        || drops < metrics[Metric::DropsSocket]
        || backed_off < others && metrics[Metric::Timeouts] == 0.0
    {
        return None;
    }
    let timeouts = timeouts(metrics);
    let (bottleneck, cause) = cause_of_drops(settings, drops, starved);
    let effect = format!("the NIC drops {drops:.0} packets a second and TCP backs off{timeouts}");
    let mut text = format!("{cause}, so {effect}.");
    let share = metrics[Metric::ProviderCycles];
    if bottleneck == Bottleneck::RxRing && share >= PROVIDER_NOTABLE {
        text += &format!(
            " Pages that overflow the pool's ring (pool.size) cost {share:.0}% of all cycles in the provider, which delays the refill."
        );
    }
    Some((bottleneck, text))
}

/// A timeout or CUBIC's slow climb can outlast the measurement, which then sees no drop.
fn earlier_loss(settings: &Settings, outcome: &Outcome) -> Option<Suspicion> {
    let (drops, metrics) = (outcome.warmup_drops, &outcome.metrics);
    // A flow that waits for its timeout may be booked under any window.
    let held_back = metrics[Metric::SenderCwnd] >= 50.0
        || metrics[Metric::WirePackets] == 0.0
        || metrics[Metric::Timeouts] > 0.0;
    if drops == 0 || !held_back || metrics[Metric::DropsSocket] > 0.0 {
        return None;
    }
    let (bottleneck, cause) =
        cause_of_drops(settings, drops as f64, outcome.warmup_drops_starved as f64);
    let since = match metrics[Metric::WirePackets] {
        0.0 => "waits for a timeout throughout the measurement",
        _ => "has not regained its congestion window",
    };
    let text = format!("{cause} in the warm-up: the NIC drops {drops} packets, and TCP {since}.");
    Some((bottleneck, text))
}

fn cause_of_drops(settings: &Settings, drops: f64, starved: f64) -> Suspicion {
    if 2.0 * starved >= drops {
        (Bottleneck::Memory, format!("The {} of memory run out", settings.memory.size))
    } else {
        (Bottleneck::RxRing, format!("The ring of {} entries overflows", settings.nic.rx_ring))
    }
}

/// What is left when nothing is full and the NIC loses nothing.
fn window(settings: &Settings, outcome: &Outcome) -> Suspicion {
    let metrics = &outcome.metrics;
    let rcvbuf = format!(
        "the receive window of a {:.1} MiB buffer",
        metrics[Metric::Rcvbuf] / f64::from(1 << 20)
    );
    let limits = [
        (metrics[Metric::SenderCwnd], "its congestion window".to_owned()),
        (
            metrics[Metric::SenderSndbuf],
            format!("its send buffer of {}", settings.sender.send_buffer),
        ),
        (metrics[Metric::SenderRwnd], rcvbuf),
    ];
    let (share, limit) = limits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    let busiest = metrics[Metric::CpuBusiest];
    let mut text = format!(
        "The sender waits {share:.0}% of the time for {limit}, at an RTT of {}; the busiest core is at {busiest:.0}%.",
        settings.link.rtt
    );
    if metrics[Metric::DropsSocket] > 0.0 {
        text +=
            &format!(" Full sockets drop {:.0} packets a second.", metrics[Metric::DropsSocket]);
    }
    let app = &settings.app;
    if app.pause > Time::ZERO {
        text += &format!(
            " The application stops for {} after every {} (app.pause).",
            app.pause, app.pause_interval
        );
    }
    (Bottleneck::TcpWindow, text)
}
