//! What a real host accepts, and the commands that set it up.

use std::collections::BTreeSet;

use crate::linux::TCP_RMEM_DEFAULT;
use crate::scenario::choices::{Api, Gro, Ip};
use crate::scenario::{KEYS, Key, Scenario, Settings, keys};
use crate::units::Bytes;
use crate::warning::WarningCode;

/// The keys whose commands every plan prints, since its answer leans on them most.
const ALWAYS: [&Key; 5] = [
    keys::link::mtu,
    keys::nic::rx_ring,
    keys::nic::gro,
    keys::memory::size,
    keys::kernel::tcp_rmem_max,
];

/// Whether a real host would refuse or ignore nothing in `changed` that it does not in `base`.
pub fn accepts(base: &Scenario, changed: &Scenario) -> bool {
    let known = base.warnings();
    // A command lifts udmabuf's limit, and the simulation judges a ring that is not full.
    let passes = |code| matches!(code, WarningCode::UdmabufLimit | WarningCode::RingsUnfilled);
    let is_known = |warning| known.entries().any(|other| other == warning);
    changed.warnings().entries().all(|warning| passes(warning.0) || is_known(warning))
}

/// The commands for `keys`, for those that matter most, and for those that are not at their default.
pub fn setup(scenario: &Scenario, keys: &[&Key]) -> Vec<String> {
    let wanted = KEYS.iter().filter(|key| {
        ALWAYS.contains(key)
            || keys.contains(key)
            || key.parse(key.default).is_ok_and(|default| default != *scenario.value(key))
    });
    commands(scenario.settings(), wanted)
}

/// The commands that set `keys`, each once.
pub fn commands<'a>(settings: &Settings, keys: impl Iterator<Item = &'a Key>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    keys.filter_map(|key| command(settings, key)).filter(|line| seen.insert(line.clone())).collect()
}

/// The shell command that gives a host the value of `key`, if there is one. `$DEV` is the interface.
fn command(settings: &Settings, key: &Key) -> Option<String> {
    let Settings { link, sender, nic, memory, app, kernel, .. } = settings;
    let switch = |on: bool| if on { "on" } else { "off" };
    let sysfs = |file: &str, value: u64| format!("echo {value} > /sys/class/net/$DEV/{file}");
    let core = |name: &str, value: u64| format!("sysctl -w net.core.{name}={value}");
    let buffers = |name: &str, initial: u64, max: Bytes| {
        format!("sysctl -w net.ipv4.{name}='4096 {} {}'", initial.min(max.0), max.0)
    };
    Some(match key {
        keys::link::mtu => format!("ip link set dev $DEV mtu {}", link.mtu),
        keys::sender::send_buffer => {
            buffers("tcp_wmem", 16384, sender.send_buffer) + "  # on the sender"
        }
        keys::nic::queues => format!("ethtool -L $DEV combined {}", nic.queues),
        keys::nic::rx_ring | keys::nic::header_split => format!(
            "ethtool -G $DEV rx {} tcp-data-split {}",
            nic.rx_ring,
            switch(nic.header_split)
        ),
        keys::nic::rx_buf_len if app.api == Api::Copy => {
            format!("ethtool -G $DEV rx-buf-len {}", nic.rx_buf_len.0)
        }
        keys::nic::gro => format!(
            "ethtool -K $DEV gro {} rx-gro-hw {}",
            switch(nic.gro != Gro::Off),
            switch(nic.gro == Gro::Hardware)
        ),
        keys::nic::gro_max_size => {
            let family = if link.ip == Ip::V4 { "_ipv4" } else { "" };
            format!("ip link set dev $DEV gro{family}_max_size {}", nic.gro_max_size.0)
        }
        keys::nic::rx_usecs => match nic.rx_usecs {
            Some(time) => format!("ethtool -C $DEV adaptive-rx off rx-usecs {:.0}", time.micros()),
            None => "ethtool -C $DEV adaptive-rx on".to_owned(),
        },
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
            core("netdev_budget_usecs", kernel.netdev_budget_usecs.micros().round() as u64)
        }
        keys::kernel::napi_defer_hard_irqs => {
            sysfs("napi_defer_hard_irqs", kernel.napi_defer_hard_irqs)
        }
        keys::kernel::gro_flush_timeout => {
            sysfs("gro_flush_timeout", kernel.gro_flush_timeout.0 / 1000)
        }
        keys::kernel::threaded_napi => sysfs("threaded", kernel.threaded_napi.into()),
        _ => return None,
    })
}
