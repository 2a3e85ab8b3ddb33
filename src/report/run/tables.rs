//! A prediction's tables and one-line summaries, for the terminal and for pages alike.

use super::{UNMEASURED, typical};
use crate::model::{Context, CoreUse, Metric};
use crate::report::format::{Grid, number, size};
use crate::study::prediction::Prediction;
use crate::study::stats;
use crate::units::PAGE_SIZE;

/// Where payload memory can be.
pub(super) const PLACES: [(&str, Metric); 4] = [
    ("posted", Metric::PagesPosted),
    ("queued", Metric::PagesQueued),
    ("held", Metric::PagesHeld),
    ("idle", Metric::PagesIdle),
];

pub(super) fn count(how_many: usize, noun: &str) -> String {
    format!("{how_many} {noun}{}", if how_many == 1 { "" } else { "s" })
}

/// A share of one core, which on a large host has five digits.
pub(super) fn cpu(percent: f64) -> String {
    if percent < 1e3 { format!("{}%", number(percent)) } else { format!("{percent:.0}%") }
}

/// A number of 4 KiB pages as a size.
pub(super) fn pages(pages: f64) -> String {
    size(pages * PAGE_SIZE.0 as f64)
}

/// A latency in microseconds, in the unit that suits it. It is 0 only when nothing arrived.
pub(super) fn micros(micros: f64) -> String {
    match micros {
        0.0 | f64::INFINITY => "-".to_owned(),
        1e6.. => format!("{} s", number(micros / 1e6)),
        1e3.. => format!("{} ms", number(micros / 1e3)),
        _ => format!("{} us", number(micros)),
    }
}

/// The `limit` items that weigh most, in their own order and with their positions.
pub(super) fn heaviest<T>(items: &[T], limit: usize, weight: fn(&T) -> f64) -> Vec<(usize, &T)> {
    let mut ranked: Vec<(usize, &T)> = items.iter().enumerate().collect();
    ranked.sort_by(|a, b| weight(b.1).total_cmp(&weight(a.1)));
    ranked.truncate(limit);
    ranked.sort_by_key(|(position, _)| *position);
    ranked
}

/// The contexts that ran on any of `cores`.
pub(super) fn contexts(cores: &[CoreUse]) -> Vec<Context> {
    let ran = |context: &Context| cores.iter().any(|core| core.busy_pct[*context as usize] > 0.0);
    Context::ALL.into_iter().filter(ran).collect()
}

/// The `limit` busiest cores.
pub fn cores(prediction: &Prediction, limit: usize) -> Grid {
    let cores = &typical(prediction).cores;
    let contexts = contexts(cores);
    let mut grid = Grid::new(["CPU (%)", "runs", ">busy"]);
    grid.headings.extend(contexts.iter().map(|context| format!(">{}", context.name())));
    grid.headings.push(">iowait (idle)".to_owned());
    for (_, core) in heaviest(cores, limit, CoreUse::total_pct) {
        let runs = [(core.queues, "queue"), (core.apps, "app")].into_iter().filter(|one| one.0 > 0);
        let runs: Vec<String> = runs.map(|(how_many, noun)| count(how_many, noun)).collect();
        let shares = std::iter::once(core.total_pct())
            .chain(contexts.iter().map(|context| core.busy_pct[*context as usize]))
            .chain([core.iowait_pct]);
        let names = [format!("core {}", core.core), runs.join(", ")];
        grid.row(names.into_iter().chain(shares.map(|share| format!("{share:.1}"))));
    }
    grid
}

pub fn nics(prediction: &Prediction) -> Grid {
    let mut grid = Grid::new([
        ">NIC",
        ">Node",
        ">Gbit/s",
        ">Link (%)",
        ">Drops/s",
        ">Peak memory",
        ">Cores",
        ">Busiest (%)",
    ]);
    for (index, nic) in typical(prediction).nics.iter().enumerate() {
        let [gbps, link, drops] = [nic.throughput_gbps, nic.link_busy_pct, nic.drops].map(number);
        let (peak, busiest) = (size(nic.memory_peak_bytes), number(nic.busiest_pct));
        grid.row([
            index.to_string(),
            nic.node.to_string(),
            gbps,
            link,
            drops,
            peak,
            nic.cores.to_string(),
            busiest,
        ]);
    }
    grid
}

/// `None` for a host with one.
pub(super) fn nic_summary(prediction: &Prediction) -> Option<String> {
    let nics = &typical(prediction).nics;
    let rates = spread(nics.iter().map(|nic| nic.throughput_gbps));
    (nics.len() > 1).then(|| format!("{} at {rates} Gbit/s", nics.len()))
}

/// The `limit` busiest queues.
pub fn queues(prediction: &Prediction, limit: usize) -> Grid {
    let mut grid = Grid::new([">Queue", ">Core", ">Flows", ">Gbit/s", ">Drops/s", ">Interrupts/s"]);
    for (index, queue) in heaviest(&typical(prediction).queues, limit, |one| one.throughput_gbps) {
        let places = [index.to_string(), queue.core.to_string(), queue.flows.to_string()];
        let rates = [queue.throughput_gbps, queue.drops, queue.interrupts].map(number);
        grid.row(places.into_iter().chain(rates));
    }
    grid
}

/// The `limit` slowest flows.
pub fn flows(prediction: &Prediction, limit: usize) -> Grid {
    let mut grid = Grid::new([">Flow", ">Queue", ">Core", ">Gbit/s", ">Retransmits/s"]);
    for (index, flow) in heaviest(&typical(prediction).flows, limit, |one| -one.throughput_gbps) {
        let places = [index.to_string(), flow.queue.to_string(), flow.core.to_string()];
        grid.row(places.into_iter().chain([flow.throughput_gbps, flow.retransmits].map(number)));
    }
    grid
}

/// The metrics named `payload_KIND.*` and `header_KIND.*`, with a row for each of the two.
fn by_pool(prediction: &Prediction, kind: &str, headings: &[&str]) -> Grid {
    let mut grid = Grid::new(headings);
    for pool in ["payload", "header"] {
        let prefix = format!("{pool}_{kind}.");
        let metrics = Metric::ALL.iter().filter(|metric| metric.name().starts_with(&prefix));
        let values =
            metrics.take(headings.len() - 1).map(|&metric| number(prediction.mean(metric)));
        grid.row(std::iter::once(pool.to_owned()).chain(values));
    }
    grid
}

/// The kernel's counters for the page pools.
pub fn pools(prediction: &Prediction) -> Grid {
    let allocs = ["Pool (1/s)", ">alloc_fast", ">_slow", ">_empty", ">_refill"];
    let recycles = [">recycle_cached", ">_cache_full", ">_ring", ">_ring_full"];
    by_pool(prediction, "pool", &[allocs.as_slice(), &recycles].concat())
}

/// The counters of the pools' producer locks.
pub fn locks(prediction: &Prediction) -> Grid {
    let headings =
        ["Lock (1/s)", ">acquisitions", ">contended", ">handoffs", ">wait (% of a core)"];
    by_pool(prediction, "lock", &headings)
}

/// The `limit` most costly functions.
pub fn profile(prediction: &Prediction, limit: usize) -> Grid {
    let mut grid = Grid::new([">Overhead", ">cycles/page", "context", "symbol"]);
    for row in prediction.profile.iter().take(limit) {
        let (percent, cycles) = (format!("{:.2}%", row.percent), number(row.cycles_per_page));
        grid.row([&percent, &cycles, row.context.name(), &row.symbol]);
    }
    grid
}

/// Every metric with its interval and its meaning.
pub fn metrics(prediction: &Prediction) -> Grid {
    let mut grid = Grid::new(["Metric", ">Mean", ">± 95%", "Unit", "Meaning"]);
    for metric in prediction.estimate.means.present() {
        let mark = if UNMEASURED.contains(&metric) { " (unmeasured)" } else { "" };
        let [mean, ci95] = [prediction.mean(metric), prediction.estimate.ci95[metric]].map(number);
        let name = format!("{}{mark}", metric.name());
        grid.row([&name, &mean, &ci95, metric.unit(), metric.meaning()]);
    }
    grid
}

/// The least, the mean and the most of `values`.
pub(super) fn spread(values: impl Iterator<Item = f64>) -> String {
    let values: Vec<f64> = values.collect();
    let [min, max] = [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
    format!("min {}, mean {}, max {}", number(min), number(stats::mean(&values)), number(max))
}

pub(super) fn queue_summary(prediction: &Prediction) -> String {
    let queues = &typical(prediction).queues;
    let rates = spread(queues.iter().map(|queue| queue.throughput_gbps));
    let mut text = format!("{} at {rates} Gbit/s", queues.len());
    for (index, queue) in heaviest(queues, 1, |queue| queue.throughput_gbps) {
        text += &format!("; the busiest is queue {index}, with {}", count(queue.flows, "flow"));
    }
    match queues.iter().filter(|queue| queue.flows == 0).count() {
        0 => text,
        unused => format!("{text}; {unused} unused"),
    }
}

pub(super) fn flow_summary(prediction: &Prediction) -> String {
    let flows = &typical(prediction).flows;
    format!("{} at {} Gbit/s", flows.len(), spread(flows.iter().map(|flow| flow.throughput_gbps)))
}

pub(super) fn page_summary(prediction: &Prediction) -> String {
    let places = PLACES.map(|(name, metric)| format!("{} {name}", pages(prediction.mean(metric))));
    let (places, peak) = (places.join(", "), size(prediction.mean(Metric::MemoryPeak)));
    if prediction.throughput_gbps() > 0.0 {
        let stalls = match prediction.estimate.stalls() {
            0 => "",
            _ => ", with the runs that stalled",
        };
        return format!("{places} on average{stalls}; peak in use {peak}");
    }
    // Otherwise a ring that ran empty would seem to have buffers.
    let settings = prediction.scenario().settings();
    let spare = (settings.spare_memory() * settings.nic.queues * settings.nic.count).0 as f64;
    let posted = prediction.mean(Metric::PagesPosted) * PAGE_SIZE.0 as f64;
    let spare = match spare > 0.0 && posted >= spare {
        true => format!(". {} of what is posted can take no full-size segment", size(spare)),
        false => String::new(),
    };
    format!("{places} when it stopped; peak in use {peak}{spare}")
}

pub(super) fn request_summary(prediction: &Prediction) -> String {
    let shown = |metric| number(prediction.mean(metric));
    let wait = match prediction.mean(Metric::ClientWait) {
        f64::INFINITY => String::new(),
        wait => format!("; the mean wait at the client is {} us", number(wait)),
    };
    format!(
        "{}/s, with {} packets each and {} Gbit/s of responses{wait}",
        shown(Metric::Requests),
        shown(Metric::RequestPackets),
        shown(Metric::ResponseThroughput)
    )
}

pub(super) fn drop_summary(prediction: &Prediction) -> String {
    let (means, shown) = (&prediction.estimate.means, |metric| number(prediction.mean(metric)));
    let paused = match means[Metric::LinkPaused] {
        0.0 => String::new(),
        share => format!("; pause frames hold the link {}% of the time", number(share)),
    };
    if means.drops() + means[Metric::Retransmits] + means[Metric::Timeouts] == 0.0 {
        return format!("none{paused}");
    }
    let earlier = [(Metric::DropsWire, "on the wire"), (Metric::DropsPort, "at the NIC's port")];
    let earlier = earlier.into_iter().filter(|(metric, _)| means[*metric] > 0.0);
    format!(
        "{}{}/s at the ring ({}/s for lack of memory), {}/s at sockets; {} retransmits/s, {} timeouts/s{paused}",
        earlier.map(|(metric, place)| format!("{}/s {place}, ", shown(metric))).collect::<String>(),
        shown(Metric::DropsNoBuffer),
        shown(Metric::DropsNoMemory),
        shown(Metric::DropsSocket),
        shown(Metric::Retransmits),
        shown(Metric::Timeouts)
    )
}

pub(super) fn unmeasured_summary(prediction: &Prediction) -> String {
    let [sender, power, roi] = UNMEASURED.map(|metric| number(prediction.mean(metric)));
    format!("sender CPU {sender}%, power {power} W, roi.power {roi}")
}
