//! A scenario's files, merged: the part that all its variations share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::catalog::{DEFAULTS, lookup, position};
use super::driver::{self, DriverFile};
use super::layer::{Role, Written};
use super::locate::{Locator, builtin_driver};
use super::source::{Home, Source};
use super::uncertain::Unknowns;
use super::{SweepSpec, keys};
use crate::error::{Error, Result};
use crate::warning::Warnings;

/// The driver's defaults that every saved scenario of format version 1 spells out. A new key is
/// never added, since files that were saved before it lack it.
const SAVED_IN_VERSION_1: &str = "\
    nic.queues nic.steering nic.irq_cores nic.rx_ring nic.rx_buf_len nic.header_split nic.gro \
    nic.hw_gro_max_size nic.hw_gro_timeout nic.hw_gro_max_flows nic.hw_gro_merge_frags \
    nic.gro_max_size nic.header_buffers nic.dummy_recycle nic.rx_usecs driver.poll_symbol \
    driver.ring_entry driver.posted_per_entry driver.spare_per_entry driver.pool_per_page \
    driver.refill_unit driver.refill_retry driver.budget_unit driver.header_slot driver.header_size \
    driver.packing driver.dim_usecs driver.ring_min driver.ring_max driver.rx_buf_len_max \
    driver.hw_gro_size_max";

#[derive(Debug, Default)]
pub(super) struct Base {
    pub name: String,
    pub description: String,
    /// What it was loaded by, unless it came as text.
    pub argument: Option<String>,
    /// The built-in scenarios that it is or extends, the nearest first.
    pub lineage: Vec<String>,
    pub values: Written,
    /// By index in `COSTS`.
    pub cost_sources: BTreeMap<usize, String>,
    pub sweep: SweepSpec,
    pub unknowns: Unknowns,
    pub warnings: Warnings,
    /// The drivers that overrides have named, so that a sweep reads each of them once.
    drivers: Mutex<BTreeMap<String, Arc<DriverFile>>>,
}

impl Base {
    pub fn load(name: &str) -> Result<Self> {
        let mut locator = Locator::new(Role::Scenario);
        let source = locator.open(name, &Home::Argument)?;
        Ok(Self { argument: Some(name.to_owned()), ..Self::merge(source, locator)? })
    }

    pub fn from_text(text: &str, label: &str) -> Result<Self> {
        let limit = super::locate::FILE_SIZE_MAX;
        if text.len() as u64 > limit.0 {
            return Err(Error::new(format!("{label} is larger than the limit of {limit}")));
        }
        let source = Source::new(label, Home::Memory, text.trim_start_matches('\u{feff}'));
        Self::merge(source, Locator::new(Role::Scenario))
    }

    fn merge(source: Arc<Source>, mut locator: Locator) -> Result<Self> {
        let file_name = match &source.home {
            Home::Disk(path) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            _ => source.label.clone(),
        };
        let file_name = file_name.replace(char::is_control, " ").trim().to_owned();
        let layers = locator.chain(source)?;
        let mut base = Self { warnings: locator.warnings, ..Self::default() };
        let builtin = layers.iter().filter(|layer| layer.source.home == Home::Builtin);
        base.lineage = builtin.map(|layer| layer.source.label.clone()).collect();
        for layer in layers.into_iter().rev() {
            base.name = layer.name.unwrap_or_else(|| file_name.clone());
            base.description = layer.description;
            base.unknowns.settle(|position| layer.values.contains_key(&position));
            base.unknowns.0.extend(layer.unknowns);
            base.values.extend(layer.values);
            base.cost_sources.extend(layer.cost_sources);
            base.sweep.overlay(layer.sweep);
        }
        if let Some((value, _)) = base.values.get_mut(&position(keys::nic::driver)) {
            driver::normalise(value);
        }
        Ok(base)
    }

    /// The driver that the files name.
    pub fn driver(&self) -> Result<DriverFile> {
        let Some((name, place)) = self.values.get(&position(keys::nic::driver)) else {
            return DriverFile::load_from(
                &DEFAULTS[position(keys::nic::driver)].to_string(),
                &Home::Builtin,
            );
        };
        let name = name.to_string();
        // A saved scenario names its driver's file for the record, and must open without it.
        if self.hides_driver() && builtin_driver(&name).is_none() {
            return Ok(DriverFile::default());
        }
        DriverFile::load_from(&name, &place.source.home)
            .map_err(|cause| place.error(format_args!("{}: {cause}", keys::nic::driver)))
    }

    /// The driver that an override names.
    pub fn other_driver(&self, name: &str) -> Result<Arc<DriverFile>> {
        let mut drivers = self.drivers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(driver) = drivers.get(name) {
            return Ok(Arc::clone(driver));
        }
        let driver = DriverFile::load(name)
            .map_err(|cause| Error::new(format!("{}: {cause}", keys::nic::driver)))?;
        Ok(Arc::clone(drivers.entry(name.to_owned()).or_insert(Arc::new(driver))))
    }

    /// Whether the files set the driver's keys themselves, as a scenario saved by any release does.
    pub fn hides_driver(&self) -> bool {
        let is_set = |name| lookup(name).is_some_and(|(at, _)| self.values.contains_key(&at));
        SAVED_IN_VERSION_1.split(' ').all(is_set)
    }
}
