//! From parameters to scenario keys.

mod host;
mod traffic;

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::Value;

use super::evidence::Setting;
use super::facts::Command;
use super::interfaces::{Found, Selection};
use super::irqs::Irqs;
use super::warnings::Warnings;
use crate::error::Result;
use crate::scenario::{KEYS, Key, Scenario, builtin, keys};
use crate::warning::WarningCode;

/// Parameters that are a key's value as they stand, given their unit.
const DIRECT: &[(Command, &str, &Key, &str)] = &[
    (Command::Speed, "speed_mbps", keys::link::rate, "Mbps"),
    (Command::IpLink, "mtu", keys::link::mtu, ""),
    (Command::Ring, "rx", keys::nic::rx_ring, ""),
    (Command::Ring, "rx_buf_len", keys::nic::rx_buf_len, "B"),
    (Command::Ring, "data_split", keys::nic::header_split, ""),
    (Command::Pause, "tx", keys::link::pause_frames, ""),
    (Command::Sysfs, "llc_bytes", keys::host::llc_size, "B"),
    (Command::Sysctl, "net.core.netdev_budget", keys::kernel::netdev_budget, ""),
    (Command::Sysctl, "net.core.netdev_budget_usecs", keys::kernel::netdev_budget_usecs, "us"),
    (Command::Sysctl, "net.core.skb_defer_max", keys::kernel::skb_defer_max, ""),
    // The sysctl starts as the build's limit, and gives way to it below.
    (Command::Sysctl, "net.core.max_skb_frags", keys::kernel::max_skb_frags, ""),
    (Command::KernelConfig, "CONFIG_MAX_SKB_FRAGS", keys::kernel::max_skb_frags, ""),
    (Command::KernelConfig, "CONFIG_HZ", keys::kernel::hz, ""),
    (Command::Sysfs, "napi_defer_hard_irqs", keys::kernel::napi_defer_hard_irqs, ""),
    (Command::Sysfs, "gro_flush_timeout", keys::kernel::gro_flush_timeout, "ns"),
];
/// Parameters that, when they are on or above zero, make the host differ from the scenario.
const OUTSIDE_MODEL: &[(Command, &str, &str)] = &[
    (Command::Features, "lro", "LRO is on, which is outside the model"),
    (Command::IpLink, "xdp", "an XDP program is attached, which is outside the model"),
    (
        Command::Sysctl,
        "net.core.busy_poll",
        "busy polling is on; set app.busy_poll_usecs if the application uses it",
    ),
    (
        Command::Sysctl,
        "net.core.busy_read",
        "busy polling is on in reads, which is outside the model",
    ),
];
/// The kernel's names for the built-in drivers.
const DRIVERS: &[(&str, &str)] = &[
    ("idpf", "idpf"),
    ("mlx5_core", "mlx5"),
    ("bnxt_en", "bnxt"),
    ("gve", "gve"),
    ("gvnic", "gve"),
    ("ice", "ice"),
    ("fbnic", "fbnic"),
    ("ena", "ena"),
];

/// Intel's older drivers, and the values of `rx-usecs` that select an adaptive mode on each.
const MODES: &[(&str, &[u64])] = &[
    ("ixgbe", &[1]),
    ("ixgbevf", &[1]),
    ("igb", &[1, 3]),
    ("igbvf", &[1, 3]),
    ("igc", &[1, 3]),
    ("e1000", &[1, 3, 4]),
    ("e1000e", &[1, 3, 4]),
];

/// The settings, and the keys among them that are only estimates.
pub fn derive(
    selection: &Selection,
    irqs: Option<&Irqs>,
    warnings: &mut Warnings,
) -> Result<(Vec<Setting>, Vec<&'static Key>)> {
    let scenario = Scenario::load(builtin::ROOT)?;
    let mut draft =
        Draft { selection, warnings, scenario, settings: Vec::new(), estimates: Vec::new() };
    draft.processor();
    draft.direct();
    draft.driver();
    draft.page_pools();
    draft.queues();
    draft.gro();
    draft.coalescing();
    draft.socket_buffer();
    draft.kernel_version();
    draft.irq_cores(irqs);
    draft.traffic();
    draft.gro_max_size();
    draft.clock();
    draft.outside_model();
    draft.unused();
    draft.settings.sort_by_key(|one| KEYS.iter().position(|key| key.name == one.key.name));
    Ok((draft.settings, draft.estimates))
}

struct Draft<'a, 'b> {
    selection: &'a Selection<'a>,
    warnings: &'b mut Warnings,
    /// With the settings so far, which proves that they load.
    scenario: Scenario,
    settings: Vec<Setting>,
    estimates: Vec<&'static Key>,
}

impl<'a> Draft<'a, '_> {
    /// A parameter, unless it is absent or `n/a`.
    fn get(&mut self, command: Command, name: &str) -> Option<Found<'a>> {
        self.selection.get(command, name, self.warnings).filter(|found| !found.value.is_null())
    }

    fn number(&mut self, command: Command, name: &str) -> Option<(u64, String)> {
        self.get(command, name).and_then(|found| Some((found.value.as_u64()?, found.origin)))
    }

    fn flag(&mut self, command: Command, name: &str) -> Option<(bool, String)> {
        self.get(command, name).and_then(|found| Some((found.value.as_bool()?, found.origin)))
    }

    /// Sets a key, over any earlier value. What rxsim would refuse is left out with a warning.
    fn set(&mut self, key: &'static Key, text: impl Display, origin: String) {
        let text = text.to_string();
        match self.scenario.with_text(key, &text) {
            Ok(scenario) => {
                self.settings.retain(|one| one.key != key);
                self.estimates.retain(|known| *known != key);
                self.settings.push(Setting { key, value: scenario.value(key).clone(), origin });
                self.scenario = scenario;
            }
            Err(cause) => {
                let cause = cause.to_string();
                let cause = cause.lines().next().unwrap_or("");
                self.warnings
                    .add(WarningCode::InputUnused, format!("{key} = {text} is left out: {cause}"));
            }
        }
    }

    /// Sets a key to a value that the input only suggests.
    fn estimate(&mut self, key: &'static Key, text: impl Display, origin: String) {
        self.set(key, text, origin);
        self.estimates.push(key);
    }

    fn is_set(&self, key: &Key) -> bool {
        self.settings.iter().any(|one| one.key == key)
    }

    fn direct(&mut self) {
        for (command, name, key, unit) in DIRECT {
            // A buffer length of zero is the driver's way to say its default.
            let found = self.get(*command, name).filter(|f| *name != "rx_buf_len" || f.value != 0);
            if let Some(Found { value, origin }) = found {
                self.set(key, format_args!("{value}{unit}"), origin);
            }
        }
        if let Some((threaded, origin)) = self.number(Command::Sysfs, "threaded") {
            self.set(keys::kernel::threaded_napi, threaded != 0, origin);
        }
    }

    fn driver(&mut self) {
        let Some(Found { value, origin }) = self.get(Command::Driver, "driver") else { return };
        match DRIVERS.iter().find(|(name, _)| value == name) {
            Some((_, driver)) => self.set(keys::nic::driver, driver, origin),
            None => self.warnings.add(
                WarningCode::OutsideModel,
                format!(
                    "rxsim has no model of the driver {}; nic.driver stays idpf unless you set the \
                 nearest of {}",
                    value.as_str().unwrap_or_default(),
                    builtin::drivers().join(", ")
                ),
            ),
        }
    }

    fn page_pools(&mut self) {
        let Some(dump) = self.selection.facts.page_pools.last() else { return };
        let pools =
            dump.pools.iter().filter(|p| !p.detached && self.selection.has_index(p.ifindex));
        let origin = |what: &str| format!("page-pool-get: {what}, in {}", dump.file);
        let providers: BTreeSet<&str> = pools.clone().filter_map(|pool| pool.provider).collect();
        let queues: BTreeSet<u64> = pools.filter_map(|pool| pool.napi_id).collect();
        match Vec::from_iter(providers)[..] {
            [] => {}
            [api] => self.set(keys::app::api, api, origin("a pool's memory provider")),
            _ => self.warnings.add(
                WarningCode::InputConflict,
                "some page pools serve devmem and some zcrx; set app.api yourself",
            ),
        }
        if dump.incomplete && !queues.is_empty() {
            let text = "the list of page pools is cut, so it gives no number of queues";
            self.warnings.add(WarningCode::InputIncomplete, text);
        } else if !queues.is_empty() {
            self.set(keys::nic::queues, queues.len(), origin("distinct NAPI ids"));
        }
    }

    fn queues(&mut self) {
        let parts = ["rx", "combined"].map(|name| self.number(Command::Channels, name));
        let parts: Vec<(u64, String)> =
            parts.into_iter().flatten().filter(|(n, _)| *n > 0).collect();
        let count = parts.iter().fold(0u64, |sum, (count, _)| sum.saturating_add(*count));
        if let Some((_, origin)) = parts.last() {
            let origin =
                if parts.len() == 2 { origin.replacen(": ", ": rx + ", 1) } else { origin.clone() };
            self.set(keys::nic::queues, count, origin);
        }
    }

    fn gro(&mut self) {
        match (self.flag(Command::Features, "gro"), self.flag(Command::Features, "hw_gro")) {
            (software, Some((true, origin))) => {
                if software.is_some_and(|(on, _)| !on) {
                    self.warnings.add(
                        WarningCode::OutsideModel,
                        "hardware GRO without software GRO is outside the model; using both",
                    );
                }
                self.set(keys::nic::gro, "hw", origin);
            }
            (Some((on, origin)), Some((false, _))) => {
                self.set(keys::nic::gro, if on { "sw" } else { "off" }, origin)
            }
            (None, None) => {}
            _ => self.warnings.add(
                WarningCode::InputIncomplete,
                "nic.gro needs both the generic-receive-offload and the rx-gro-hw line of \
                 `ethtool -k`",
            ),
        }
    }

    fn coalescing(&mut self) {
        let adaptive = self.selection.get(Command::Coalesce, "adaptive_rx", self.warnings);
        let driver = self.get(Command::Driver, "driver").and_then(|found| found.value.as_str());
        let is_mode = |usecs: u64| {
            MODES.iter().any(|(name, modes)| Some(*name) == driver && modes.contains(&usecs))
        };
        match (adaptive, self.number(Command::Coalesce, "rx_usecs")) {
            (_, Some((usecs, origin))) if is_mode(usecs) => {
                self.set(
                    keys::nic::rx_usecs,
                    "adaptive",
                    format!("{origin}; {usecs} selects a mode"),
                );
            }
            (Some(Found { value: Value::Bool(true), origin }), usecs) => {
                if let Some((usecs, _)) = usecs {
                    self.warnings.add(
                        WarningCode::Assumed,
                        format!(
                            "adaptive RX moderation is on, so rx-usecs {usecs} is only nominal"
                        ),
                    );
                }
                self.set(keys::nic::rx_usecs, "adaptive", origin);
            }
            // Off, or `n/a` from a driver that cannot adapt.
            (Some(_), Some((usecs, origin))) => {
                if driver.is_none() && matches!(usecs, 1 | 3) {
                    self.warnings.add(WarningCode::Assumed, format!(
                        "rx-usecs {usecs} is taken as a time, though on ixgbe, igb and e1000e it may mean \
                         adaptive; `ethtool -i` tells"
                    ));
                }
                self.set(keys::nic::rx_usecs, format!("{usecs}us"), origin)
            }
            (None, Some(_)) => {
                self.warnings.add(
                    WarningCode::InputIncomplete,
                    "nic.rx_usecs needs the `Adaptive RX` line of `ethtool -c` as well",
                );
            }
            (_, None) => {}
        }
    }

    fn socket_buffer(&mut self) {
        let Some(Found { value, origin }) = self.get(Command::Sysctl, "net.ipv4.tcp_rmem") else {
            return;
        };
        self.set(keys::kernel::tcp_rmem_max, format!("{}B", value[2]), origin);
        // Without autotuning a socket keeps the default size.
        if let Some((0, origin)) = self.number(Command::Sysctl, "net.ipv4.tcp_moderate_rcvbuf") {
            self.set(keys::kernel::rcvbuf, format!("{}B", value[1]), origin);
        }
    }

    /// Since Linux 6.3, IPv4 has a limit of its own.
    fn gro_max_size(&mut self) {
        let general = self.number(Command::IpLink, "gro_max_size");
        let ipv4 = self.number(Command::IpLink, "gro_ipv4_max_size");
        let ip = self.settings.iter().find(|one| one.key == keys::link::ip);
        let ip = ip.map(|one| one.value.to_string());
        if let (Some((six, _)), Some((four, _)), None) = (&general, &ipv4, &ip)
            && six != four
        {
            self.warnings.add(
                WarningCode::Assumed,
                format!("GRO's limit is {four} for IPv4 and {six} for IPv6; using IPv4's"),
            );
        }
        let chosen = if ip.as_deref() == Some("ipv6") { general } else { ipv4.or(general) };
        if let Some((size, origin)) = chosen {
            self.set(keys::nic::gro_max_size, format!("{size}B"), origin);
        }
    }

    /// Names what would move a prediction, and sets nothing.
    fn unused(&mut self) {
        let mut texts = Vec::new();
        let own = self.scenario.settings().sender.send_buffer.0;
        let wmem = self
            .get(Command::Sysctl, "net.ipv4.tcp_wmem")
            .and_then(|found| found.value[2].as_u64());
        if let Some(bytes) = wmem.filter(|bytes| *bytes != own) {
            texts.push(format!("net.ipv4.tcp_wmem is not used; if the sender has the same, set sender.send_buffer={bytes}B"));
        }
        if let Some((0, _)) = self.number(Command::Sysctl, "net.ipv4.tcp_timestamps") {
            texts.push(
                "net.ipv4.tcp_timestamps=0 is not used; the model's segments carry timestamps"
                    .to_owned(),
            );
        }
        let is_timed = self.scenario.settings().nic.rx_usecs.is_some_and(|time| time.0 > 0);
        if let Some((frames @ 1.., _)) =
            self.number(Command::Coalesce, "rx_frames").filter(|_| is_timed)
        {
            texts.push(format!(
                "rx-frames {frames} is not used; the model moderates interrupts by time alone"
            ));
        }
        let profiles = &self.selection.facts.profiles;
        if profiles.windows(2).any(|pair| pair[0].event == pair[1].event) {
            texts.push(format!(
                "there are {} profiles, which are kept apart; calibrate takes one for each run",
                profiles.len()
            ));
        }
        texts.into_iter().for_each(|text| self.warnings.add(WarningCode::InputUnused, text));
    }

    fn outside_model(&mut self) {
        for (command, name, what) in OUTSIDE_MODEL {
            if self
                .get(*command, name)
                .is_some_and(|found| found.value != false && found.value != 0)
            {
                self.warnings.add(WarningCode::OutsideModel, *what);
            }
        }
        if let Some((threshold @ 1.., _)) = self.number(Command::Ring, "hds_thresh") {
            self.warnings.add(WarningCode::OutsideModel, format!(
                "hds-thresh is {threshold}; devmem and zcrx need 0, and the model splits every packet"
            ));
        }
    }
}
