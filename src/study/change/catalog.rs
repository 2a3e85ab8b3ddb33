//! The changes that are worth trying on a scenario.

use std::collections::BTreeMap;

use super::relief::stuck_rcvbuf;
use super::{Change, Kind, Values, parse};
use crate::model::{Bottleneck, Context, Metric, ProfileRow};
use crate::scenario::choices::{
    Api, DevmemAllocator, DummyRecycle, Gro, HeaderBuffers, MemoryKind, Placement, SenderApi,
    Steering,
};
use crate::scenario::uncertain::Family;
use crate::scenario::{Key, Scenario, Settings, Value, cost_keys, keys};
use crate::study::plan::RuleOfThumb;
use crate::study::prediction::Prediction;
use crate::units::{Bytes, Time};

/// Halving a function with less than this percentage of the cycles gains too little to be ranked.
const SHARE_MIN_PCT: f64 = 1.0;
/// A core that is less busy than this has time to spare.
const SPARE_PCT: f64 = 85.0;
/// The round trip within a core complex, as the live bench measures it.
const NEAR: Time = Time::from_nanos(105);

struct List<'a> {
    base: &'a Scenario,
    changes: Vec<Change>,
}

impl List<'_> {
    fn one(&mut self, kind: Kind, key: &'static Key, value: impl ToString, note: &'static str) {
        self.several(kind, &[(key, value.to_string())], note);
    }

    fn several(&mut self, kind: Kind, texts: &[(&'static Key, String)], note: &'static str) {
        // A value beyond its key's bounds is no plausible change.
        if let Some(settings) = parse(texts) {
            self.push(kind, settings, None, note);
        }
    }

    /// Keeps a change that is one, is new to the list, and that a real host accepts.
    fn push(&mut self, kind: Kind, mut settings: Values, symbol: Option<String>, note: &str) {
        settings.retain(|(key, value)| self.base.value(key) != value);
        let change =
            Change::new(self.base, kind, settings, note).filter(|it| !it.settings.is_empty());
        let change = change.and_then(|change| change.made_real(self.base));
        let is_new = |change: &Change| {
            self.changes.iter().all(|known| known.scenario.settings() != change.scenario.settings())
        };
        self.changes.extend(change.filter(is_new).map(|change| Change { symbol, ..change }));
    }
}

/// `every_cost` also halves the functions that are too cheap to matter.
pub fn plausible(base: &Prediction, every_cost: bool) -> Vec<Change> {
    let settings = base.scenario().settings();
    let mut list = List { base: base.scenario(), changes: Vec::new() };
    nic(&mut list, settings, base);
    interrupts(&mut list, settings);
    cores(&mut list, settings, base);
    windows(&mut list, settings, base);
    application(&mut list, settings);
    server(&mut list, settings);
    if settings.app.api != Api::Copy {
        zero_copy(&mut list, settings, base);
    }
    match settings.app.api {
        Api::Devmem => devmem(&mut list, settings),
        Api::Zcrx => zcrx(&mut list, settings),
        Api::Copy => list.one(Kind::Host, keys::nic::header_split, !settings.nic.header_split, ""),
    }
    together(&mut list, settings, base);
    // No cheaper function ends a stall.
    if base.bottleneck() != Bottleneck::Stall {
        costs(&mut list, base, every_cost);
    }
    list.changes
}

fn nic(list: &mut List, settings: &Settings, base: &Prediction) {
    let Settings { link, nic, driver, app, .. } = settings;
    list.one(Kind::Host, keys::nic::gro, "sw", "");
    list.one(Kind::Host, keys::nic::gro, "hw", "");
    if base.estimate.has_dropped() {
        list.one(Kind::Host, keys::link::pause_frames, true, "on the switch too");
    }
    for ring in [nic.rx_ring * 2, nic.rx_ring * 4, nic.rx_ring / 2] {
        list.one(Kind::Host, keys::nic::rx_ring, ring.min(driver.ring_max), "");
    }
    if nic.gro != Gro::Off {
        let (size, note) = match nic.gro_max_size > Bytes::kib(64) {
            true => (Bytes::kib(64), "no BIG TCP, on the sender too"),
            false => (Bytes::kib(128), "BIG TCP, on the sender too"),
        };
        let both = [keys::nic::gro_max_size, keys::sender::gso_max_size];
        list.several(Kind::Host, &both.map(|key| (key, size.to_string())), note);
    }
    for usecs in ["adaptive", "8us", "64us"] {
        list.one(Kind::Host, keys::nic::rx_usecs, usecs, "");
    }
    // Payloads of one page and of two, so that no buffer is left part empty.
    let headers = settings.header_len();
    for mtu in [4096 + headers, 8192 + headers].into_iter().filter(|mtu| *mtu > link.mtu) {
        list.one(Kind::Host, keys::link::mtu, mtu, "on the whole path");
    }
    let buffer = (nic.rx_buf_len * 4).min(driver.rx_buf_len_max);
    // An application asks for larger zero-copy buffers when it binds its memory.
    let kind = if app.api.is_zero_copy() { Kind::Application } else { Kind::Host };
    list.one(kind, keys::nic::rx_buf_len, buffer, "");
    list.one(Kind::Kernel, keys::kernel::max_skb_frags, 45, "CONFIG_MAX_SKB_FRAGS");
    if nic.header_split && nic.header_buffers != HeaderBuffers::Copy {
        list.one(Kind::Patch, keys::nic::header_buffers, "packed", "proposed in the talk");
        if nic.gro == Gro::Hardware && nic.dummy_recycle == DummyRecycle::Locked {
            list.one(Kind::Kernel, keys::nic::dummy_recycle, "direct", "as upstream idpf does");
        }
    }
}

/// Moves interrupts that share cores: to cores of their own, or to those of the readers.
fn interrupts(list: &mut List, settings @ Settings { host, nic, app, .. }: &Settings) {
    let words = |cores: &[u64]| Value::List(cores.to_vec());
    let readers = if let Placement::Cores(cores) = &app.placement { &cores[..] } else { &[] };
    let mut own = settings.even_layout().0.irq_cores;
    list.one(
        Kind::Host,
        keys::nic::cores,
        nic.cores.map_or("auto".into(), |it| (2 * it).to_string()),
        "",
    );
    let is_on_readers = own.iter().any(|core| readers.contains(core));
    own.sort_unstable();
    own.dedup();
    if !settings.deals_cores() && (is_on_readers || (own.len() as u64) < settings.queues()) {
        let free = (0..host.cores).filter(|core| !readers.contains(core));
        let free = Vec::from_iter(free.take(settings.queues() as usize));
        list.one(
            Kind::Host,
            keys::nic::irq_cores,
            words(&free),
            "interrupts on cores of their own",
        );
    }
    if !readers.is_empty() {
        list.one(
            Kind::Host,
            keys::nic::irq_cores,
            words(readers),
            "interrupts on the readers' cores",
        );
    }
}

fn cores(list: &mut List, settings: &Settings, base: &Prediction) {
    let Settings { host, nic, traffic, app, kernel, .. } = settings;
    list.one(Kind::Host, keys::app::placement, "same", "the interrupt's core");
    list.one(Kind::Host, keys::app::placement, "separate", "a core of its own");
    if traffic.flows > nic.queues && !matches!(nic.steering, Steering::Queues(_)) {
        list.one(Kind::Host, keys::nic::queues, traffic.flows.min(nic.queues * 2), "");
    }
    if traffic.flows > 1 && nic.queues > 1 {
        list.one(Kind::Host, keys::nic::steering, "round-robin", "by ntuple rules");
    }
    if host.iommu.translates() {
        list.one(Kind::Host, keys::host::iommu, "passthrough", "iommu=pt, without its protection");
    }
    let one_node = [
        (keys::host::numa_nodes, "1".to_owned()),
        (keys::nic::numa_node, "0".to_owned()),
        (keys::memory::numa_node, "auto".to_owned()),
    ];
    if nic.count > 1 {
        let own_nodes = [(keys::nic::irq_cores, "auto".to_owned()), one_node[2].clone()];
        list.several(Kind::Host, &own_nodes, "cores and memory on each NIC's node");
    } else if host.numa_nodes > 1 {
        list.several(Kind::Host, &one_node, "cores and memory on the NIC's node");
    }
    list.one(Kind::Host, keys::host::other_memory_traffic, "none", "other work moved away");
    list.one(Kind::Host, keys::host::other_work_pct, 0, "other work moved away");
    list.one(Kind::Host, keys::kernel::threaded_napi, !kernel.threaded_napi, "");
    let (polls, timeout) = if kernel.napi_defer_hard_irqs > 0 { (0, "0us") } else { (2, "20us") };
    let deferral = [
        (keys::kernel::napi_defer_hard_irqs, polls.to_string()),
        (keys::kernel::gro_flush_timeout, timeout.to_owned()),
    ];
    list.several(Kind::Host, &deferral, "");
    if base.mean(Metric::TimeSqueeze) > 0.0 {
        list.one(Kind::Host, keys::kernel::netdev_budget, kernel.netdev_budget * 2, "");
    }
    if app.placement != Placement::Same {
        if host.core_round_trip.unwrap_or(host.costs_round_trip) > NEAR * 2 {
            list.one(
                Kind::Host,
                keys::host::core_round_trip,
                NEAR,
                "cores that share a last-level cache",
            );
        }
        for limit in [0, (kernel.skb_defer_max * 4).max(64)] {
            list.one(Kind::Host, keys::kernel::skb_defer_max, limit, "");
        }
    }
}

fn windows(list: &mut List, Settings { sender, kernel, .. }: &Settings, base: &Prediction) {
    let (key, size) = match kernel.rcvbuf {
        Some(fixed) => (keys::kernel::rcvbuf, fixed),
        None => (keys::kernel::tcp_rmem_max, kernel.tcp_rmem_max),
    };
    let kind = if kernel.rcvbuf.is_some() { Kind::Application } else { Kind::Host };
    let grown = |size: Bytes| (size * 4).min(Bytes::gib(1)).max(size).to_string();
    // A buffer that nobody waits for gains nothing by growing.
    let waits_for = |metric| base.mean(metric) > 0.0 || base.bottleneck() == Bottleneck::Stall;
    if waits_for(Metric::SenderRwnd) {
        list.one(kind, key, grown(size), "");
    }
    if let Some(stuck) = stuck_rcvbuf(base.scenario(), &base.estimate.means) {
        list.one(
            Kind::Application,
            keys::kernel::rcvbuf,
            stuck * 2,
            "by SO_RCVBUF, since autotuning stops short",
        );
    }
    // A smaller buffer keeps the queue within memory and the cache, so start from what is in use.
    let in_use = Bytes((base.mean(Metric::Rcvbuf) as u64).next_power_of_two()).min(size);
    list.one(kind, key, Bytes(in_use.0 / 4), "");
    list.one(Kind::Application, keys::kernel::rcvbuf, "auto", "no SO_RCVBUF");
    if waits_for(Metric::SenderSndbuf) {
        list.one(Kind::Host, keys::sender::send_buffer, grown(sender.send_buffer), "on the sender");
    }
    if base.limit().both().any(|one| one == Bottleneck::TcpWindow) {
        let both = [(key, grown(size)), (keys::sender::send_buffer, grown(sender.send_buffer))];
        list.several(kind, &both, "");
    }
    if base.bottleneck() == Bottleneck::Sender {
        list.one(
            Kind::Application,
            keys::traffic::flows,
            base.scenario().settings().traffic.flows * 2,
            "so more of the sender's cores",
        );
    }
    if base.bottleneck() == Bottleneck::Sender && sender.api == SenderApi::Copy {
        list.one(Kind::Application, keys::sender::api, "io_uring", "on the sender");
    }
}

/// Changes that gain little, or are refused, unless another comes with them.
fn together(list: &mut List, settings: &Settings, base: &Prediction) {
    let Settings { traffic, nic, driver, memory, app, .. } = settings;
    let text = |key, value: &dyn ToString| (key, value.to_string());
    let hardware = [text(keys::nic::gro, &"hw"), text(keys::nic::header_split, &true)];
    list.several(Kind::Host, &hardware, "");
    if app.api == Api::Copy {
        for api in ["devmem", "zcrx"] {
            list.several(
                Kind::Rewrite,
                &[&[text(keys::app::api, &api)], &hardware[..]].concat(),
                "",
            );
        }
    }
    let limits = Vec::from_iter(base.limit().both());
    if base.limit().together.is_some()
        && limits.iter().all(|one| {
            matches!(one, Bottleneck::RxRing | Bottleneck::Memory | Bottleneck::TcpWindow)
        })
    {
        let both = Change::doubling(base.scenario(), &base.estimate.means, &limits);
        both.into_iter().for_each(|both| list.push(Kind::Host, both.settings, None, ""));
    }
    if app.api != Api::Copy && base.estimate.has_dropped() {
        let ring = text(keys::nic::rx_ring, &(nic.rx_ring * 4).min(driver.ring_max));
        list.several(Kind::Host, &[ring, text(keys::memory::size, &(memory.size * 4))], "");
    }
    if traffic.flows > nic.queues && nic.steering == Steering::Rss {
        let queues = text(keys::nic::queues, &traffic.flows.min(nic.queues * 2));
        list.several(
            Kind::Host,
            &[queues, text(keys::nic::steering, &"round-robin")],
            "by ntuple rules",
        );
    }
    if nic.gro != Gro::Off && nic.gro_max_size <= Bytes::kib(64) {
        let big = [
            text(keys::nic::gro_max_size, &"180KiB"),
            text(keys::sender::gso_max_size, &"180KiB"),
            text(keys::kernel::max_skb_frags, &45),
        ];
        list.several(Kind::Kernel, &big, "BIG TCP, on the sender too, with CONFIG_MAX_SKB_FRAGS");
    }
}

fn application(list: &mut List, Settings { app, .. }: &Settings) {
    for api in ["devmem", "zcrx"] {
        let zero_copy =
            [(keys::app::api, api.to_owned()), (keys::nic::header_split, true.to_string())];
        list.several(Kind::Rewrite, &zero_copy, "");
    }
    for size in [app.read_size * 4, Bytes(app.read_size.0 / 4)] {
        list.one(Kind::Application, keys::app::read_size, format!("{}B", size.0), "");
    }
    list.one(Kind::Application, keys::app::work_per_byte, app.work_per_byte / 2.0, "");
    list.one(Kind::Application, keys::app::pause, Time(app.pause.0 / 2), "");
}

fn server(list: &mut List, Settings { app, .. }: &Settings) {
    list.one(Kind::Application, keys::app::service_time, Time(app.service_time.0 / 2), "");
    let Some(workers) = app.workers else { return };
    list.one(Kind::Application, keys::app::workers, workers * 2, "");
    let suspension = [
        (keys::kernel::irq_suspend_timeout, "20ms"),
        (keys::kernel::napi_defer_hard_irqs, "100"),
        (keys::kernel::gro_flush_timeout, "20us"),
        (keys::app::busy_poll_budget, "64"),
    ];
    let suspension = suspension.map(|(key, value)| (key, value.to_owned()));
    list.several(Kind::Application, &suspension, "interrupt suspension");
}

fn zero_copy(list: &mut List, settings: &Settings, base: &Prediction) {
    let Settings { memory, app, .. } = settings;
    for factor in [2, 4] {
        list.one(Kind::Host, keys::memory::size, memory.size * factor, "");
    }
    if matches!(base.bottleneck(), Bottleneck::Stall | Bottleneck::Memory)
        && let Some(rule) = RuleOfThumb::at_line_rate(settings)
    {
        let ample = Bytes((rule.total().min(1e15) as u64).next_power_of_two());
        list.one(Kind::Host, keys::memory::size, ample.max(memory.size), "");
    }
    for batch in [1, app.release_batch / 4, (app.release_batch * 4).max(128)] {
        list.one(Kind::Application, keys::app::release_batch, batch, "");
    }
    list.one(Kind::Application, keys::app::release_max, app.release_max.max(1024), "");
    list.one(Kind::Application, keys::app::hold, Time(app.hold.0 / 2), "");
}

fn devmem(list: &mut List, settings @ Settings { memory, app, kernel, .. }: &Settings) {
    let control = (app.control_size * 4).max(Bytes::kib(64));
    list.one(Kind::Application, keys::app::control_size, control, "");
    list.one(Kind::Application, keys::app::token_ranges, "merged", "");
    list.one(Kind::Kernel, keys::kernel::devmem_allocator, "freelist", "as in Linux 7.3");
    if memory.kind == MemoryKind::Udmabuf && kernel.devmem_allocator == DevmemAllocator::GenPool {
        let huge = settings.segment_size().max(Bytes::mib(2));
        list.one(Kind::Kernel, keys::memory::segment_size, huge, "huge pages, Linux 7.2");
    }
    list.one(Kind::Patch, keys::pool::recycle, "bulk", "proposed in the talk");
    list.one(
        Kind::Patch,
        keys::kernel::prefetch_refs,
        true,
        "kernel-bench/patches/prefetch-refs.patch",
    );
    list.one(Kind::Patch, keys::kernel::token_store, "array", "proposed");
}

fn zcrx(list: &mut List, Settings { app, .. }: &Settings) {
    list.one(Kind::Application, keys::app::rearm, true, "");
    for (key, entries) in
        [(keys::app::cq_entries, app.cq_entries), (keys::app::refill_entries, app.refill_entries)]
    {
        list.one(Kind::Application, key, (entries * 4).next_power_of_two().max(8192), "");
    }
}

/// Halves functions, each with every cost that a profile lists under its name.
fn costs(list: &mut List, base: &Prediction, every_cost: bool) {
    let mut shares: BTreeMap<&str, f64> = BTreeMap::new();
    // A function gains nothing on a core that has time to spare while another is full.
    let readers_limit = base.limit().both().all(|one| one == Bottleneck::AppCpu)
        && base
            .estimate
            .records
            .iter()
            .all(|one| one.loads[1..].iter().all(|load| *load < SPARE_PCT));
    let can_gain = |row: &&ProfileRow| every_cost || !readers_limit || row.context == Context::App;
    for row in base.profile.iter().filter(can_gain) {
        *shares.entry(&row.symbol).or_default() += row.percent;
    }
    shares.retain(|_, share| every_cost || *share >= SHARE_MIN_PCT);
    let mut symbols: Vec<&str> = shares.into_keys().collect();
    if base.bottleneck() == Bottleneck::Sender {
        let of_sender = cost_keys().filter(|(cost, _)| Family::Sender.has(cost, false));
        symbols.extend(of_sender.map(|(cost, _)| cost.symbol));
    }
    let poll = &base.scenario().settings().driver.poll_symbol;
    for symbol in symbols {
        let of_symbol =
            cost_keys().filter(|(cost, _)| cost.symbol_on(poll) == symbol).flat_map(|one| one.1);
        let halved = of_symbol.filter_map(|key| {
            Some((key, Value::Number(base.scenario().value(key).number()? / 2.0)))
        });
        list.push(Kind::Cost, halved.collect(), Some(symbol.to_owned()), "");
    }
}
