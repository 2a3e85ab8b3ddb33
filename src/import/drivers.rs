//! What the `[import]` tables under `scenarios/drivers/` say of each driver's output.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

use super::facts::Command;
use super::signs::Sign;
use crate::error::{Error, Result};
use crate::scenario::builtin;

pub static COMMON: LazyLock<Common> = LazyLock::new(|| {
    builtin::read_toml("drivers/common/import.toml").expect("a test reads the built-in files")
});

pub static BUILT_IN: LazyLock<Vec<Driver>> = LazyLock::new(|| {
    let folders = [(builtin::DRIVERS, Model::BuiltIn), ("drivers/unmodelled/", Model::None)];
    let read = |(folder, model)| {
        builtin::names_in(folder).into_iter().map(move |name| {
            let file = builtin::read_toml::<File>(&format!("{folder}{name}.toml"));
            Driver { name, model, ..file.expect("a test reads the built-in files").import }
        })
    };
    folders.into_iter().flat_map(read).collect()
});

/// The fields are explained in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Common {
    pub nominal_speed: Vec<String>,
    pub virtual_names: Vec<String>,
    pub indirect_speed: Vec<String>,
    pub doubtful_usecs: Vec<u64>,
    pub doubtful_on: String,
    pub ambiguous: Vec<String>,
    pub totals: BTreeMap<String, Vec<String>>,
    pub import: Driver,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    import: Driver,
}

/// The fields are explained in `scenarios/drivers/README.md`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Driver {
    #[serde(skip)]
    pub name: &'static str,
    #[serde(skip)]
    pub model: Model,
    pub modules: Vec<String>,
    pub known_by: Vec<String>,
    pub interrupts: Vec<String>,
    pub queue_prefixes: Vec<String>,
    pub speed: Speed,
    pub adaptive_usecs: BTreeMap<String, Vec<u64>>,
    pub pool_counters: Option<Pools>,
    pub hides_ring_drops: bool,
    pub posted_and_completed: Option<[String; 2]>,
    pub signs: BTreeMap<Tool, Vec<Row>>,
    pub totals: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Model {
    BuiltIn,
    /// The user's own file, which `nic.driver` already names.
    Given,
    #[default]
    None,
}

/// What the speed that ethtool prints is worth.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speed {
    #[default]
    Real,
    Indirect,
    Nominal,
}

/// The page pools that `ethtool -S` sums.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pools {
    Payload,
    Both,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Ethtool,
    IpLink,
    Softnet,
    Nstat,
    Ss,
    NetDev,
    Log,
    Dropwatch,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub sign: Sign,
    /// The largest that is present counts, summed over the numbers that `#` stands for.
    pub counters: Vec<String>,
    /// It counts a FIFO's overflow, which is the ring's fault while packets wait for buffers.
    #[serde(default)]
    pub backs_up: bool,
    /// It adds up other counters, and gives way to them.
    #[serde(default)]
    pub sums_up: bool,
    /// The stack's own drops are among them, so the sign holds only for more than those usually are.
    #[serde(default)]
    pub when_many: bool,
    /// The row does not hold for a driver that has this counter.
    pub unless: Option<String>,
}

impl Driver {
    /// Reads a user's file. `label` stands for it in messages.
    pub fn read(label: &str, text: &str) -> Result<Self> {
        let fail = |cause: &dyn std::fmt::Display| Error::new(format!("{label}: {cause}"));
        let driver = toml::from_str::<File>(text).map_err(|cause| fail(&cause))?.import;
        if let Some(name) = driver.totals.keys().find(|name| !COMMON.totals.contains_key(*name)) {
            let known = Vec::from_iter(COMMON.totals.keys().cloned()).join(", ");
            return Err(fail(&format_args!("unknown total {name:?}; there are {known}")));
        }
        Ok(Self { name: "custom", model: Model::Given, ..driver })
    }

    /// By the name that `ethtool -i` prints.
    pub fn of_module(module: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|driver| driver.modules.iter().any(|one| one == module))
    }

    /// The one that most of these counters give away.
    pub fn of_counters(names: &BTreeSet<String>) -> Option<&'static Self> {
        let hits = |one: &&Self| one.known_by.iter().filter(|name| names.contains(*name)).count();
        BUILT_IN.iter().filter(|one| hits(one) > 0).max_by_key(hits)
    }

    pub fn rows(&self, command: Command) -> &[Row] {
        let tool = match command {
            Command::Statistics => Tool::Ethtool,
            Command::IpLink => Tool::IpLink,
            Command::Softnet => Tool::Softnet,
            Command::Nstat => Tool::Nstat,
            Command::Sockets => Tool::Ss,
            Command::NetDev => Tool::NetDev,
            Command::Log => Tool::Log,
            Command::Dropwatch => Tool::Dropwatch,
            _ => return &[],
        };
        self.signs.get(&tool).map_or(&[], Vec::as_slice)
    }
}

/// Every table in the order in which they are asked, since a paste may not say whose it is.
pub fn tables(own: Option<&Driver>) -> impl Iterator<Item = &Driver> + Clone {
    own.into_iter().chain(BUILT_IN.iter()).chain([&COMMON.import])
}
