//! The driver, its queues and pools, GRO and interrupt moderation.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Draft;
use crate::import::drivers::{COMMON, Model, tables};
use crate::import::facts::Command;
use crate::import::interfaces::Found;
use crate::scenario::choices::Ip;
use crate::scenario::{builtin, keys};
use crate::warning::WarningCode;

impl Draft<'_, '_> {
    pub(super) fn driver(&mut self) {
        let Some(Found { value, origin }) = self.get(Command::Driver, "driver") else { return };
        match self.driver.map(|driver| (driver.model, driver.name)) {
            Some((Model::BuiltIn, name)) => self.set(keys::nic::driver, name, origin),
            Some((Model::Given, _)) => {}
            Some((Model::None, _)) | None => self.warnings.add(
                WarningCode::OutsideModel,
                format!(
                    "rxsim has no model of the driver {}; nic.driver stays {} unless you set the \
                 nearest of {}",
                    value.as_str().unwrap_or_default(),
                    self.scenario.value(keys::nic::driver),
                    builtin::drivers().join(", ")
                ),
            ),
        }
    }

    pub(super) fn page_pools(&mut self) {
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

    pub(super) fn queues(&mut self) {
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

    pub(super) fn gro(&mut self) {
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

    pub(super) fn coalescing(&mut self) {
        let adaptive = self.selection.get(Command::Coalesce, "adaptive_rx", self.warnings);
        let module = self.selection.module(self.warnings);
        let modes = tables(self.driver).find_map(|one| one.adaptive_usecs.get(module?));
        let is_mode = |usecs: u64| modes.is_some_and(|modes| modes.contains(&usecs));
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
                if module.is_none() && COMMON.doubtful_usecs.contains(&usecs) {
                    self.warnings.add(
                        WarningCode::Assumed,
                        format!(
                            "rx-usecs {usecs} is taken as a time, though on {} it may mean \
                         adaptive; `ethtool -i` tells",
                            COMMON.doubtful_on
                        ),
                    );
                }
                self.set(keys::nic::rx_usecs, format!("{usecs}us"), origin);
                self.frame_limit();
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

    /// A driver that has no such limit prints 0 or `n/a`.
    fn frame_limit(&mut self) {
        let has_limit = self.scenario.settings().driver.rx_frames_max.is_some();
        match self.number(Command::Coalesce, "rx_frames").filter(|_| has_limit) {
            Some((0, origin)) => self.set(keys::nic::rx_frames, "off", origin),
            Some((frames, origin)) => self.set(keys::nic::rx_frames, frames.to_string(), origin),
            None => {}
        }
    }

    /// Since Linux 6.3, IPv4 has a limit of its own.
    pub(super) fn gro_max_size(&mut self) {
        let general = self.number(Command::IpLink, "gro_max_size");
        let ipv4 = self.number(Command::IpLink, "gro_ipv4_max_size");
        let ip = self.is_set(keys::link::ip).then_some(&self.scenario.settings().link.ip);
        if let (Some((six, _)), Some((four, _)), None) = (&general, &ipv4, &ip)
            && six != four
        {
            self.warnings.add(
                WarningCode::Assumed,
                format!("GRO's limit is {four} for IPv4 and {six} for IPv6; using IPv4's"),
            );
        }
        let chosen = if ip == Some(&Ip::V6) { general } else { ipv4.or(general) };
        if let Some((size, origin)) = chosen {
            self.set(keys::nic::gro_max_size, format!("{size}B"), origin);
        }
    }
}
