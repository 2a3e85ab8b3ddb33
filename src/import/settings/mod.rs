//! From parameters to scenario keys.

mod host;
mod link;
mod nic;
mod ranges;
mod traffic;

use std::fmt::Display;

pub use ranges::Bounds;

use super::drivers::Driver;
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

pub struct Derived {
    pub settings: Vec<Setting>,
    /// The keys among them that are only estimates.
    pub estimates: Vec<&'static Key>,
    pub ranges: Vec<Bounds>,
}

pub fn derive(
    selection: &Selection,
    driver: Option<&Driver>,
    irqs: Option<&Irqs>,
    warnings: &mut Warnings,
) -> Result<Derived> {
    let (scenario, settings, estimates) = (Scenario::load(builtin::ROOT)?, Vec::new(), Vec::new());
    let mut draft = Draft { selection, driver, warnings, scenario, settings, estimates };
    draft.processor();
    draft.link_rate();
    draft.direct();
    draft.driver();
    draft.page_pools();
    draft.queues();
    draft.gro();
    draft.coalescing();
    draft.frames();
    draft.socket_buffer();
    draft.kernel_version();
    draft.irq_cores(irqs);
    draft.traffic();
    draft.gro_max_size();
    draft.clock();
    draft.outside_model();
    draft.unused();
    draft.settings.sort_by_key(|one| KEYS.iter().position(|key| key.name == one.key.name));
    Ok(Derived { ranges: draft.ranges(), settings: draft.settings, estimates: draft.estimates })
}

struct Draft<'a, 'b> {
    selection: &'a Selection<'a>,
    driver: Option<&'a Driver>,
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
            let is_default = |found: &Found| *key == keys::nic::rx_buf_len && found.value == 0;
            if let Some(Found { value, origin }) =
                self.get(*command, name).filter(|found| !is_default(found))
            {
                self.set(key, format_args!("{value}{unit}"), origin);
            }
        }
        if let Some((threaded, origin)) = self.number(Command::Sysfs, "threaded") {
            self.set(keys::kernel::threaded_napi, threaded != 0, origin);
        }
    }

    fn frames(&mut self) {
        let is_timed = self.scenario.settings().nic.rx_usecs.is_some_and(|time| time.0 > 0);
        let is_known = is_timed && self.is_set(keys::nic::rx_usecs);
        match self.number(Command::Coalesce, "rx_frames").filter(|_| is_known) {
            Some((0, origin)) => self.set(keys::nic::rx_frames, "off", origin),
            Some((frames, origin)) => self.set(keys::nic::rx_frames, frames, origin),
            None => {}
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
