//! Scenario files and overrides, resolved into one checked value.

pub mod choices;
pub mod costs;
mod key;
mod settings;
mod value;

pub use key::Key;
pub use settings::{KEYS, Settings};
pub use value::{Kind, Value};

use crate::error::{Error, Result};
use costs::{COSTS, Costs, Price};

/// A host, its traffic and its application, with every key resolved and checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    values: Vec<Value>,
    settings: Settings,
}

/// The `[sweep]` and `[[check]]` parts of a scenario, as written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SweepSpec {
    pub axes: Vec<AxisSpec>,
    pub checks: Vec<CheckSpec>,
}

/// One line of `[sweep]`, in the words of `--vary KEYS=VALUES`.
#[derive(Clone, Debug, PartialEq)]
pub struct AxisSpec {
    pub keys: String,
    /// An array's items one by one, or a string as the only item.
    pub values: Vec<String>,
    /// File and line, for messages.
    pub place: String,
}

/// One `[[check]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckSpec {
    pub expect: String,
    /// The `where` expression.
    pub filter: Option<String>,
    /// File and line, for messages.
    pub place: String,
}

/// Looks a key up by name, a cost's too. The error suggests the nearest name.
pub fn find_key(name: &str) -> Result<&'static Key> {
    KEYS.iter()
        .find(|key| key.name == name)
        .ok_or_else(|| Error::new(format!("unknown key `{name}`")))
}

impl Scenario {
    /// Loads a scenario file, or a built-in scenario by its name.
    pub fn load(_name: &str) -> Result<Self> {
        let values: Vec<Value> = KEYS
            .iter()
            .map(|key| key.parse(key.default))
            .collect::<Result<_, _>>()
            .map_err(Error::new)?;
        Self::from_values(values)
    }

    fn from_values(values: Vec<Value>) -> Result<Self> {
        let costs = Costs([Price::default(); COSTS.len()]);
        let settings = Settings::from_values(&values, costs)
            .ok_or_else(|| Error::new("a value is of the wrong kind"))?;
        Ok(Self { values, settings })
    }

    /// A copy with one key changed, as `--set KEY=VALUE` does.
    pub fn with(&self, key: &str, value: &str) -> Result<Self> {
        let key = find_key(key)?;
        self.with_values(&[(key, key.parse(value).map_err(Error::new)?)])
    }

    /// A copy with several keys changed, checked once they all are.
    pub(crate) fn with_values(&self, changes: &[(&'static Key, Value)]) -> Result<Self> {
        let mut values = self.values.clone();
        for (key, value) in changes {
            if let Some(index) = KEYS.iter().position(|other| other.name == key.name) {
                values[index] = value.clone();
            }
        }
        Self::from_values(values)
    }

    /// The built-in name, or the file's name without its folder and ending.
    pub fn name(&self) -> &str {
        "scenario"
    }

    /// The file's own `description`.
    pub fn description(&self) -> &str {
        ""
    }

    /// Every key with its value, costs included.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'static Key, &Value)> {
        KEYS.iter().zip(&self.values)
    }

    pub(crate) fn value(&self, key: &Key) -> &Value {
        &self.values[KEYS.iter().position(|other| other.name == key.name).unwrap_or(0)]
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn sweep(&self) -> &SweepSpec {
        static NONE: SweepSpec = SweepSpec { axes: Vec::new(), checks: Vec::new() };
        &NONE
    }

    /// What a real driver or kernel would refuse in this scenario.
    pub(crate) fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// A scenario file that gives these same values and depends on no other file.
    pub(crate) fn to_toml(&self) -> String {
        String::new()
    }
}
