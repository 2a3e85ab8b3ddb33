//! The defaults that `nic.driver` brings.

use std::collections::BTreeMap;

use super::Value;
use super::layer::{Role, Written};
use super::locate::{Locator, builtin_driver};
use super::source::Home;
use super::uncertain::Unknowns;
use crate::error::Result;
use crate::warning::Warnings;

/// A driver's file, merged with those that it extends.
#[derive(Debug, Default)]
pub struct DriverFile {
    pub description: String,
    /// The name and the text of the nearest of the user's files that has an `[import]` table.
    pub for_import: Option<(String, String)>,
    pub(super) values: Written,
    /// By index in `COSTS`.
    pub(super) cost_sources: BTreeMap<usize, String>,
    pub(super) unknowns: Unknowns,
    pub(super) warnings: Warnings,
}

impl DriverFile {
    /// Loads a driver as the command line would name it.
    pub fn load(name: &str) -> Result<Self> {
        Self::load_from(name, &Home::Memory)
    }

    pub(super) fn load_from(name: &str, home: &Home) -> Result<Self> {
        let mut locator = Locator::new(Role::Driver);
        let source = locator.open(name, home)?;
        let layers = locator.chain(source)?;
        let mut driver = Self { warnings: locator.warnings, ..Self::default() };
        for layer in layers.into_iter().rev() {
            if layer.has_import && layer.source.home != Home::Builtin {
                driver.for_import = Some((layer.source.label.clone(), layer.source.text.clone()));
            }
            driver.description = layer.description;
            driver.unknowns.settle(|position| layer.values.contains_key(&position));
            driver.unknowns.0.extend(layer.unknowns);
            driver.values.extend(layer.values);
            driver.cost_sources.extend(layer.cost_sources);
        }
        Ok(driver)
    }
}

/// Gives a built-in driver its one spelling, so that equal scenarios compare equal.
pub(super) fn normalise(value: &mut Value) {
    if let Value::Text(name) = value
        && let Some(builtin) = builtin_driver(name)
    {
        *name = builtin.to_owned();
    }
}
