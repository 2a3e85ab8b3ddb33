//! The shell commands that set a host up, in an order that its driver and kernel accept.
//!
//! `$DEV` is the interface. The sender's commands come last, as comments, so that pasting runs none of them.

use std::fmt::Display;

use super::buffer;
use crate::linux::{ETH_DATA_LEN, TCP_RMEM_DEFAULT};
use crate::scenario::choices::{Channels, Gro, Ip, Since, SplitRule, Steering};
use crate::scenario::{KEYS, Key, Origin, Scenario, Settings, keys};
use crate::units::{Bytes, PAGE_SIZE};
use crate::warning::{WarningCode, Warnings};

/// The keys whose commands every plan prints, since its answer leans on them most.
const ALWAYS: [&Key; 5] = [
    keys::link::mtu,
    keys::nic::rx_ring,
    keys::nic::header_split,
    keys::nic::gro,
    keys::memory::size,
];
/// iperf3's port. Each further flow is taken to use the next.
const FIRST_PORT: u64 = 5201;
/// More rules than this are written as a loop.
const RULES_MAX: u64 = 16;

/// The commands for `keys`, for those that matter most, and for those that a stock host has otherwise.
///
/// What no command sets, the application's buffer above all, follows as comments.
pub fn setup(scenario: &Scenario, keys: &[&Key]) -> Vec<String> {
    let settings = scenario.settings();
    let wanted = |key: &Key| {
        let is_kernels =
            matches!(scenario.origin(key), Origin::Derived(_)) && key.section() == "kernel";
        let is_drivers = [keys::nic::rx_copybreak, keys::nic::rx_frames].contains(&key)
            && matches!(scenario.origin(key), Origin::Driver(_));
        let is_changed =
            key.parse(key.default).is_ok_and(|default| default != *scenario.value(key));
        let is_dealt = key == keys::nic::cores && settings.deals_cores();
        is_dealt
            || ALWAYS.contains(&key)
            || keys.contains(&key)
            || is_changed && !is_kernels && !is_drivers
    };
    let mut lines = on_receiver(settings, wanted);
    lines.extend(settings.deals_cores().then(|| pinning(settings)).into_iter().flatten());
    lines.extend(buffer::instructions(settings));
    let has_none = |key: &&&Key| {
        **key != keys::memory::size && commands(settings, |other| other == **key).is_empty()
    };
    lines.extend(keys.iter().filter(has_none).map(|key| {
        let place = if key.section() == "app" { "in the application" } else { "by other means" };
        format!("# Set {key}={} {place}, since no command does", scenario.value(key))
    }));
    lines.extend(on_sender(settings, wanted));
    lines
}

/// The commands that set the keys that are `wanted`.
pub(super) fn commands(settings: &Settings, wanted: impl Fn(&Key) -> bool) -> Vec<String> {
    [on_receiver(settings, &wanted), on_sender(settings, &wanted)].concat()
}

/// Which cores each NIC's readers get.
fn pinning(settings: &Settings) -> Vec<String> {
    let cores = settings.even_layout().0.app_cores;
    let words = Vec::from_iter(cores.iter().map(u64::to_string));
    let heading =
        "# Pin the application's threads to these cores, in the order of the NICs and their flows:";
    let each = words.chunks(words.len().div_ceil(settings.nic.count as usize));
    [heading.to_owned()]
        .into_iter()
        .chain(each.map(|one| format!("#   {}", one.join(" "))))
        .collect()
}

fn on_sender(
    Settings { link, sender, nic, .. }: &Settings,
    wanted: impl Fn(&Key) -> bool,
) -> Vec<String> {
    let set = |name: &str, value: u64| format!("ip link set dev $SENDER_DEV {name} {value}");
    // The sender's packets follow GRO's limit, unless they are set apart.
    let follows = sender.gso_max_size.is_none() && wanted(keys::nic::gro_max_size);
    let size = sender.gso_max_size.unwrap_or(nic.gro_max_size).0;
    let name = if link.ip == Ip::V4 { "gso_ipv4_max_size" } else { "gso_max_size" };
    let lines = [
        (wanted(keys::link::mtu) && link.mtu != ETH_DATA_LEN).then(|| set("mtu", link.mtu)),
        (wanted(keys::sender::gso_max_size) || follows).then(|| set(name, size)),
        wanted(keys::sender::send_buffer).then(|| buffers("tcp_wmem", 16384, sender.send_buffer)),
    ];
    let mut lines = Vec::from_iter(lines.into_iter().flatten().map(|line| format!("#   {line}")));
    if !lines.is_empty() {
        lines.insert(0, "# Run these on the sender:".to_owned());
    }
    lines
}

fn buffers(name: &str, initial: u64, max: Bytes) -> String {
    format!("sysctl -w net.ipv4.{name}='4096 {} {}'", initial.min(max.0), max.0)
}

fn on_receiver(settings: &Settings, wanted: impl Fn(&Key) -> bool) -> Vec<String> {
    let Settings { link, nic, driver, app, kernel, .. } = settings;
    let any = |keys: &[&Key]| keys.iter().any(|key| wanted(key));
    let binds = app.api.is_zero_copy();
    let mut lines = Vec::new();
    // What a driver allows of the rest depends on the MTU, and none of it changes under a bound queue.
    lines.extend(wanted(keys::link::mtu).then(|| format!("ip link set dev $DEV mtu {}", link.mtu)));
    let steers = any(&[keys::nic::queues, keys::nic::steering]) || binds && wanted(keys::app::api);
    if steers {
        lines.push(channels(settings, nic.queues + u64::from(binds)));
    }
    let splits = wanted(keys::nic::header_split) || binds && wanted(keys::app::api);
    let mut pair = [
        (wanted(keys::nic::gro) || splits && driver.split_rule == SplitRule::NeedsHwGro)
            .then(|| features(settings)),
        (wanted(keys::nic::rx_ring) || splits).then(|| rings(settings, splits)),
    ];
    // Hardware GRO goes on before header split does, and off after it.
    if !nic.header_split {
        pair.reverse();
    }
    lines.extend(pair.into_iter().flatten());
    if binds && splits && driver.has_hds_thresh && kernel.version.has(&driver.split_since) {
        lines.push("ethtool -G $DEV hds-thresh 0  # needs ethtool 6.15 or later".to_owned());
    }
    if (wanted(keys::nic::rx_buf_len) || binds && splits)
        && kernel.version.has(&driver.rx_buf_len_since)
    {
        // Larger buffers of a memory provider are asked for when it is bound.
        let size = if binds { nic.rx_buf_len.min(PAGE_SIZE) } else { nic.rx_buf_len };
        lines.push(format!("ethtool -G $DEV rx-buf-len {}", size.0));
    }
    if any(&[keys::nic::rx_usecs, keys::nic::rx_frames]) {
        lines.push(moderation(settings));
    }
    let pauses = switch(link.pause_frames);
    lines.extend(
        (wanted(keys::link::pause_frames) && driver.takes_pause)
            .then(|| format!("ethtool -A $DEV rx {pauses} tx {pauses}")),
    );
    if steers {
        lines.extend(steering(settings));
    }
    if wanted(keys::memory::size) && settings.uses_udmabuf() {
        lines.push("modprobe udmabuf".to_owned());
    }
    lines.extend(KEYS.iter().filter(|key| wanted(key)).filter_map(|key| tunable(settings, key)));
    lines.dedup();
    if nic.count > 1 { for_each_nic(lines) } else { lines }
}

/// `$DEVS` names the interfaces in order.
fn for_each_nic(lines: Vec<String>) -> Vec<String> {
    let (each, once): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.contains("$DEV"));
    if each.is_empty() {
        return once;
    }
    let body = each.into_iter().map(|line| format!("  {line}"));
    ["for DEV in $DEVS; do".to_owned()]
        .into_iter()
        .chain(body)
        .chain(["done".to_owned()])
        .chain(once)
        .collect()
}

/// The command that gives the NIC so many queues.
pub fn channels(Settings { driver, .. }: &Settings, count: impl Display) -> String {
    format!(
        "ethtool -L $DEV {} {count}",
        if driver.channels == Channels::Rx { "rx" } else { "combined" }
    )
}

fn switch(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

/// Whether the driver splits headers only as part of a hardware GRO that the scenario has off.
fn forces_hw_gro(Settings { nic, driver, .. }: &Settings) -> bool {
    driver.split_rule == SplitRule::NeedsHwGro && nic.header_split && nic.gro != Gro::Hardware
}

fn features(settings @ Settings { nic, driver, kernel, .. }: &Settings) -> String {
    let name = if kernel.version.has(&driver.gro_hw_since) { "rx-gro-hw" } else { "lro" };
    let hardware = nic.gro == Gro::Hardware || forces_hw_gro(settings);
    let software = format!("ethtool -K $DEV gro {}", switch(nic.gro != Gro::Off));
    if driver.gro_hw_since == Since::Never {
        software
    } else {
        format!("{software} {name} {}", switch(hardware))
    }
}

fn rings(settings @ Settings { nic, driver, kernel, .. }: &Settings, splits: bool) -> String {
    let mut line = format!("ethtool -G $DEV rx {}", nic.rx_ring);
    if driver.has_buffer_queues {
        line += &format!(" rx-mini {0} rx-jumbo {0}", settings.posted_entries());
    }
    if splits && kernel.version.has(&driver.split_since) {
        let refuses_off = matches!(driver.split_rule, SplitRule::NeverOff | SplitRule::Always);
        let is_auto = !nic.header_split && refuses_off;
        line += " tcp-data-split ";
        line += if is_auto { "auto" } else { switch(nic.header_split) };
    }
    line
}

fn moderation(Settings { nic, driver, .. }: &Settings) -> String {
    // A driver with one profile has no adaptive moderation, and refuses the word.
    let only = if let [usecs] = driver.dim_usecs[..] { Some(usecs as f64) } else { None };
    let Some(usecs) = nic.rx_usecs.map(|time| time.micros()).or(only) else {
        return "ethtool -C $DEV adaptive-rx on".to_owned();
    };
    let frames = driver.rx_frames_max.map(|most| nic.rx_frames.unwrap_or(most));
    let frames = frames.map_or(String::new(), |count| format!(" rx-frames {count}"));
    let off = if only.is_none() { " adaptive-rx off" } else { "" };
    format!("ethtool -C $DEV{off} rx-usecs {usecs:.0}{frames}")
}

fn needs_rules(Settings { nic, app, .. }: &Settings) -> bool {
    app.api.is_zero_copy() || nic.queues > 1 && nic.steering != Steering::Rss
}

/// Zero copy leaves queue 0 to all other traffic, whose payload the kernel must be able to read.
fn steering(
    settings @ Settings { link, traffic, nic, driver, app, kernel, .. }: &Settings,
) -> Vec<String> {
    let binds = app.api.is_zero_copy();
    if !needs_rules(settings) || !binds && !kernel.version.has(&driver.ntuple_since) {
        return Vec::new();
    }
    let (first, queues) = (u64::from(binds), nic.queues);
    let patched = match binds && driver.zero_copy_since == Since::Never {
        true => format!("  # zero copy needs a patched {}", nic.driver),
        false => String::new(),
    };
    let mut lines = vec![format!("ethtool -K $DEV ntuple on{patched}")];
    lines.extend(binds.then(|| "ethtool -X $DEV equal 1".to_owned()));
    let family = if link.ip == Ip::V4 { "tcp4" } else { "tcp6" };
    let rule = |port: &str, queue: &str| {
        format!("ethtool -N $DEV flow-type {family} dst-port {port} action {queue}")
    };
    let list = if let Steering::Queues(list) = &nic.steering { Some(list) } else { None };
    let rules = lines.len();
    if list.is_none() && traffic.flows > RULES_MAX {
        let rule = rule(&format!("$(({FIRST_PORT} + i))"), &format!("$(({first} + i % {queues}))"));
        lines.push(format!("for i in $(seq 0 {}); do {rule}; done", traffic.flows - 1));
    } else {
        lines.extend((0..traffic.flows).map(|flow| {
            let queue = list.map_or(flow, |list| list[flow as usize % list.len()]) % queues;
            rule(&(FIRST_PORT + flow).to_string(), &(first + queue).to_string())
        }));
    }
    lines[rules] += "  # with each flow's own port";
    lines
}

/// The command for a key whose place in the order does not matter, if there is one.
fn tunable(settings: &Settings, key: &Key) -> Option<String> {
    let Settings { link, nic, driver, memory, app, kernel, .. } = settings;
    let sysfs = |file: &str, value: u64| format!("echo {value} > /sys/class/net/$DEV/{file}");
    let core = |name: &str, value: u64| format!("sysctl -w net.core.{name}={value}");
    let family = if link.ip == Ip::V4 { "_ipv4" } else { "" };
    Some(match key {
        keys::nic::gro_max_size => {
            format!("ip link set dev $DEV gro{family}_max_size {}", nic.gro_max_size.0)
        }
        keys::nic::irq_cores | keys::nic::cores => {
            let cores =
                Vec::from_iter(settings.even_layout().0.irq_cores.iter().map(u64::to_string));
            format!(
                "set -- $IRQS; for cpu in {}; do echo $cpu > /proc/irq/$1/smp_affinity_list; shift; done  # the queues' IRQs, with irqbalance stopped",
                cores.join(" ")
            )
        }
        keys::memory::size if settings.exceeds_udmabuf_limit() => {
            let megabytes = memory.size.0.div_ceil(Bytes::mib(1).0);
            format!("echo {megabytes} > /sys/module/udmabuf/parameters/size_limit_mb")
        }
        keys::kernel::tcp_rmem_max => buffers("tcp_rmem", TCP_RMEM_DEFAULT.0, kernel.tcp_rmem_max),
        keys::kernel::rcvbuf => {
            let asked = kernel.rcvbuf?.0.div_ceil(2);
            core("rmem_max", asked) + "  # and set SO_RCVBUF to the same"
        }
        keys::kernel::skb_defer_max => core("skb_defer_max", kernel.skb_defer_max),
        keys::kernel::netdev_budget => core("netdev_budget", kernel.netdev_budget),
        keys::kernel::netdev_budget_usecs => {
            let usecs = kernel.netdev_budget_usecs.micros().round() as u64;
            // The sysctl refuses less than two jiffies.
            core("netdev_budget_usecs", usecs.max(2_000_000 / kernel.hz))
        }
        keys::kernel::napi_defer_hard_irqs => {
            sysfs("napi_defer_hard_irqs", kernel.napi_defer_hard_irqs)
        }
        keys::kernel::gro_flush_timeout => {
            sysfs("gro_flush_timeout", kernel.gro_flush_timeout.0 / 1000)
        }
        keys::nic::rx_copybreak if driver.takes_copybreak => {
            format!("ethtool --set-tunable $DEV rx-copybreak {}", nic.rx_copybreak.0)
        }
        keys::app::busy_poll_usecs | keys::app::busy_poll_budget | keys::app::prefer_busy_poll
            if settings.busy_polls() =>
        {
            format!(
                "# in each worker: EPIOCSPARAMS with busy_poll_usecs {:.0}, busy_poll_budget {}, prefer_busy_poll {}",
                app.busy_poll_usecs.micros(),
                app.busy_poll_budget,
                u8::from(app.prefer_busy_poll)
            )
        }
        keys::kernel::irq_suspend_timeout => format!(
            r#"ynl --family netdev --do napi-set --json "{{\"id\": $NAPI, \"irq-suspend-timeout\": {}}}"  # for each NAPI id"#,
            kernel.irq_suspend_timeout.0 / 1000
        ),
        keys::kernel::threaded_napi => sysfs("threaded", kernel.threaded_napi.into()),
        _ => return None,
    })
}

/// Where no command gives the host what the scenario has, though other means can.
pub fn gaps(scenario: &Scenario) -> Warnings {
    let settings @ Settings { nic, driver, app, kernel, .. } = scenario.settings();
    let lacks = |since| !kernel.version.has(since);
    let is_set = |key| matches!(scenario.origin(key), Origin::Override);
    let gaps = [
        (
            !app.api.is_zero_copy() && needs_rules(settings) && lacks(&driver.ntuple_since),
            "cannot steer flows; plan with nic.steering=rss",
        ),
        (
            !app.api.is_zero_copy()
                && is_set(keys::nic::rx_buf_len)
                && lacks(&driver.rx_buf_len_since),
            "takes no rx-buf-len, so no command sets nic.rx_buf_len",
        ),
        (
            is_set(keys::link::pause_frames) && !driver.takes_pause,
            "takes no ethtool -A, so no command sets link.pause_frames",
        ),
        (
            is_set(keys::nic::rx_copybreak) && !driver.takes_copybreak,
            "takes no rx-copybreak, so no command sets nic.rx_copybreak",
        ),
    ];
    let (name, version) = (&nic.driver, scenario.value(keys::kernel::version));
    let found = gaps.into_iter().filter(|(is_so, _)| *is_so);
    found
        .map(|(_, gap)| {
            (WarningCode::DriverLacks, format!("upstream {name} in Linux {version} {gap}"))
        })
        .collect()
}
