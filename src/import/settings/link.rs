//! The link's rate, from a speed that may be only nominal.

use super::Draft;
use crate::import::drivers::{COMMON, Speed};
use crate::import::facts::Command;
use crate::scenario::keys;
use crate::warning::WarningCode;

impl Draft<'_, '_> {
    pub(super) fn link_rate(&mut self) {
        let Some((mbps, origin)) = self.number(Command::Speed, "speed_mbps") else { return };
        let module = self.selection.module(self.warnings);
        let rate = format!("{mbps}Mbps");
        match (self.why_nominal(module, mbps), module.map(|module| self.speed(module))) {
            (Some(cause), _) => self.warnings.add(
                WarningCode::InputUnused,
                format!("the speed of {mbps} Mb/s is not taken for link.rate, since {cause}"),
            ),
            (None, Some(Speed::Real)) => self.set(keys::link::rate, rate, origin),
            (None, _) => self.estimate(keys::link::rate, rate, origin),
        }
    }

    fn speed(&self, module: &str) -> Speed {
        match self.driver {
            Some(driver) => driver.speed,
            None if COMMON.nominal_speed.iter().any(|one| one == module) => Speed::Nominal,
            None if COMMON.indirect_speed.iter().any(|one| one == module) => Speed::Indirect,
            None => Speed::Real,
        }
    }

    fn why_nominal(&self, module: Option<&str>, mbps: u64) -> Option<String> {
        let has_virtual_name =
            |name: &&str| COMMON.virtual_names.iter().any(|start| name.starts_with(start));
        let device = match module {
            Some(module) => (self.speed(module) == Speed::Nominal).then_some(module),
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
