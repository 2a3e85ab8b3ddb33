//! The link's rate, from a speed that may be only nominal.

use super::Draft;
use crate::import::facts::Command;
use crate::scenario::keys;
use crate::warning::WarningCode;

/// Drivers with no wire of their own. They print a constant, mostly 10 Gbit/s, and enforce none.
const VIRTUAL: &[&str] = &[
    "veth",
    "netkit",
    "tun",
    "tap",
    "bridge",
    "openvswitch",
    "dummy",
    "ifb",
    "netdevsim",
    "vxlan",
    "geneve",
    "wireguard",
    "virtio_net",
    "vmxnet3",
    "vif",
    "xen-netfront",
    "hv_netvsc",
];
/// How the names of such devices start, for a paste without `ethtool -i`.
const VIRTUAL_NAMES: &[&str] =
    &["veth", "tun", "tap", "vnet", "virbr", "docker", "br-", "cali", "lxc"];
/// Drivers that print the speed of a device below them, or one that a cloud may not grant.
const INDIRECT: &[&str] = &["gve", "gvnic", "ena", "mana", "macvlan", "ipvlan"];

impl Draft<'_, '_> {
    pub(super) fn link_rate(&mut self) {
        let Some((mbps, origin)) = self.number(Command::Speed, "speed_mbps") else { return };
        let driver = self.get(Command::Driver, "driver").and_then(|found| found.value.as_str());
        let rate = format!("{mbps}Mbps");
        match (self.why_nominal(driver, mbps), driver) {
            (Some(cause), _) => self.warnings.add(
                WarningCode::InputUnused,
                format!("the speed of {mbps} Mb/s is not taken for link.rate, since {cause}"),
            ),
            (None, Some(driver)) if !INDIRECT.contains(&driver) => {
                self.set(keys::link::rate, rate, origin)
            }
            (None, _) => self.estimate(keys::link::rate, rate, origin),
        }
    }

    fn why_nominal(&self, driver: Option<&str>, mbps: u64) -> Option<String> {
        let has_virtual_name =
            |name: &&str| VIRTUAL_NAMES.iter().any(|start| name.starts_with(start));
        let device = match driver {
            Some(driver) => VIRTUAL.contains(&driver).then_some(driver),
            None => self.selection.interface().filter(has_virtual_name),
        };
        if let Some(device) = device {
            return Some(format!("{device} is a virtual device, whose speed is only nominal"));
        }
        // An emulated NIC has a real one's driver.
        let mut runs = self.selection.facts.runs.iter();
        let faster =
            runs.find(|run| run.bits_per_second.is_some_and(|rate| rate > mbps as f64 * 1e6));
        faster.map(|run| format!("{} measured more", run.tool))
    }
}
