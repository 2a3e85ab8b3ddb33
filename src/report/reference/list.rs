//! The built-in scenarios and drivers.

use std::fmt;

use serde_json::json;

use super::JSON_VERSION;
use crate::error::Result;
use crate::report::format::Grid;
use crate::scenario::{DriverFile, Scenario, builtin};

/// Names with their descriptions.
type Entries = Vec<(&'static str, String)>;

pub struct Listing {
    scenarios: Entries,
    drivers: Entries,
}

impl Listing {
    pub fn load() -> Result<Self> {
        let scenario = |name| Ok((name, Scenario::load(name)?.description().to_owned()));
        let driver = |name| Ok((name, DriverFile::load(name)?.description));
        Ok(Self {
            scenarios: builtin::scenarios().into_iter().map(scenario).collect::<Result<_>>()?,
            drivers: builtin::drivers().into_iter().map(driver).collect::<Result<_>>()?,
        })
    }

    pub fn json(&self) -> serde_json::Value {
        let objects = |entries: &Entries| -> Vec<_> {
            entries.iter().map(|(name, text)| json!({"name": name, "description": text})).collect()
        };
        json!({
            "version": JSON_VERSION,
            "scenarios": objects(&self.scenarios),
            "drivers": objects(&self.drivers),
        })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = |heading: &str, entries: &Entries| {
            let mut grid = Grid::new([heading, "description"]);
            entries.iter().for_each(|(name, description)| grid.row([*name, description]));
            grid
        };
        write!(
            f,
            "Scenarios, to run or to extend\n{}\nDrivers, for nic.driver\n{}",
            grid("scenario", &self.scenarios),
            grid("driver", &self.drivers)
        )
    }
}
