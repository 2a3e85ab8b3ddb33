//! What one scenario file or driver file says.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::catalog::{self, cost_at, is_driver_default, lookup, normal_name, unknown_key};
use super::costs::COSTS;
use super::document::{self, Item, typed};
use super::kind::quote;
use super::source::{Place, Source};
use super::suggest::nearest;
use super::uncertain::{Family, Subject, Unknown};
use super::{FORMAT_VERSION, Key, Kind, SweepSpec, Value, derived};
use crate::error::{Error, Result};

const TOP_LEVEL_KEYS: [&str; 4] = ["version", "extends", "name", "description"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Scenario,
    Driver,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scenario => "scenario",
            Self::Driver => "driver",
        })
    }
}

/// Values by their key's position, each with where it is written.
pub(super) type Written = BTreeMap<usize, (Value, Place)>;

pub(super) struct Layer {
    pub source: Arc<Source>,
    role: Role,
    /// Whether it has nothing but comments and its version.
    pub is_empty: bool,
    /// The weakest first.
    pub extends: Vec<(String, Place)>,
    pub name: Option<String>,
    pub description: String,
    pub values: Written,
    /// By index in `COSTS`. A cost that is set with no source has an empty one, to hide the old.
    pub cost_sources: BTreeMap<usize, String>,
    pub sweep: SweepSpec,
    pub unknowns: Vec<Unknown>,
    /// Whether it has a driver's `[import]` table, which holds no keys and is not read here.
    pub has_import: bool,
}

impl Layer {
    pub fn parse(source: Arc<Source>, role: Role) -> Result<Self> {
        let table = document::parse(&source)?;
        let items = document::items(&source, &table)?;
        // First, since a later format explains every other complaint.
        if let Some(version) = items.iter().find(|item| normal_name(&item.name) == "version") {
            check_version(version)?;
        }
        let mut layer = Self {
            source: Arc::clone(&source),
            role,
            is_empty: items.iter().all(|item| normal_name(&item.name) == "version"),
            extends: Vec::new(),
            name: None,
            description: String::new(),
            values: Written::new(),
            cost_sources: BTreeMap::new(),
            sweep: SweepSpec::default(),
            unknowns: Vec::new(),
            has_import: false,
        };
        items.iter().try_for_each(|item| layer.read(item))?;
        for (set, (value, place)) in layer.values.clone() {
            if let Some((position, value)) = derived::implied_by(set, &value) {
                layer.values.entry(position).or_insert((value, place));
            }
        }
        Ok(layer)
    }

    fn read(&mut self, item: &Item<'_>) -> Result<()> {
        let name = normal_name(&item.name);
        let (section, field) = name.split_once('.').unwrap_or((&name, ""));
        match (section, field) {
            ("version", "") => {}
            ("extends", "") => {
                self.extends =
                    item.texts()?.into_iter().map(|name| (name, item.place.clone())).collect();
            }
            ("name", "") => self.name = Some(item.text()?).filter(|name| !name.is_empty()),
            ("description", "") => self.description = item.text()?,
            ("import", _) if self.role == Role::Driver && item.name.starts_with(section) => {
                self.has_import = true;
            }
            ("sweep" | "check" | "plan", _) if self.role == Role::Driver => {
                return Err(not_for_a_driver(item));
            }
            ("check", "") => self.sweep.read_checks(item)?,
            ("check", _) => {
                return Err(item
                    .section_place
                    .error("a check is headed [[check]], in double brackets"));
            }
            (_, "") if item.value.is_table() && section_names().any(|one| one == section) => {}
            (_, "") if item.value.is_array() && section_names().any(|one| one == section) => {
                let message = format!("this section is headed [{section}], in single brackets");
                return Err(item.name_place.error(message));
            }
            ("sweep", keys) if !keys.is_empty() => {
                let as_typed = item.name.split_once('.').map_or(keys, |(_, keys)| keys);
                self.sweep.read_axis(as_typed, item)?;
            }
            ("plan", field) if !field.is_empty() => self.sweep.read_plan(field, item)?,
            ("uncertain", subject) if !subject.is_empty() => self.read_unknown(subject, item)?,
            _ => match (lookup(&name), cost_note(&name)) {
                (Some((position, key)), _) => self.read_value(position, key, item)?,
                (_, Some((cost, "per"))) => check_unit(cost, item)?,
                (_, Some((cost, "source"))) => {
                    self.cost_sources.insert(cost, item.text()?);
                }
                (_, Some((cost, field))) => return Err(unknown_cost_field(cost, field, item)),
                (None, None) => return Err(unknown(section, field, item)),
            },
        }
        Ok(())
    }

    fn read_unknown(&mut self, name: &str, item: &Item<'_>) -> Result<()> {
        let subject = Subject::parse(name).map_err(|cause| item.name_place.error(cause))?;
        let is_for_drivers = match subject {
            Subject::Key(key) => is_for_drivers(key),
            Subject::Costs(family) => family == Family::Driver,
            Subject::Model(_) => false,
        };
        if self.role == Role::Driver && !is_for_drivers {
            return Err(not_for_a_driver(item));
        }
        let text = match item.value.as_array().map(|ends| &ends[..]) {
            Some([low, high]) => (typed(low.get_ref()).zip(typed(high.get_ref())))
                .map(|(low, high)| format!("{low}..{high}")),
            Some(_) => None,
            None => typed(item.value),
        };
        let text = text.ok_or_else(|| item.wrong_type("\"LOW..HIGH\" or [LOW, HIGH]"))?;
        if let Some(first) = self.unknowns.iter().find(|other| other.subject == subject) {
            return Err(item.duplicate(&first.origin));
        }
        let unknown = Unknown::parse(name, &text, &item.place.to_string());
        self.unknowns.push(unknown.map_err(|cause| item.place.error(cause))?);
        Ok(())
    }

    fn read_value(&mut self, position: usize, key: &Key, item: &Item<'_>) -> Result<()> {
        if self.role == Role::Driver && !is_for_drivers(key) {
            return Err(not_for_a_driver(item));
        }
        let text = typed(item.value)
            .filter(|_| !item.value.is_array() || matches!(key.kind, Kind::List(_)))
            .ok_or_else(|| item.wrong_type(&key.accepts()))?;
        let folder = self.source.home.folder().unwrap_or(Path::new(""));
        let value = key.parse_in(&text, folder).map_err(|cause| item.place.error(cause))?;
        if let Some((_, first)) = self.values.insert(position, (value, item.place.clone())) {
            return Err(item.duplicate(first));
        }
        if let Some(cost) = cost_at(position) {
            self.cost_sources.entry(cost).or_default();
        }
        Ok(())
    }
}

fn is_for_drivers(key: &Key) -> bool {
    let cost = cost_at(catalog::position(key));
    is_driver_default(key) || cost.is_some_and(|cost| COSTS[cost].is_drivers())
}

fn check_version(item: &Item<'_>) -> Result<()> {
    let version = typed(item.value).and_then(|text| text.trim().parse::<f64>().ok());
    match version {
        Some(version) if version == f64::from(FORMAT_VERSION) => Ok(()),
        Some(version) if version.is_finite() && version > f64::from(FORMAT_VERSION) => {
            Err(item.place.error(format_args!(
                "this file has format version {version}, and this rxsim reads version \
                 {FORMAT_VERSION}; it needs a later rxsim"
            )))
        }
        _ => Err(item.place.error(format_args!("version takes the number {FORMAT_VERSION}"))),
    }
}

/// Splits `costs.NAME.FIELD` into the index of a known cost and the field.
fn cost_note(name: &str) -> Option<(usize, &str)> {
    let (cost, field) = name.strip_prefix("costs.")?.split_once('.')?;
    Some((COSTS.iter().position(|known| known.name == cost)?, field))
}

fn check_unit(cost: usize, item: &Item<'_>) -> Result<()> {
    let (name, unit, given) = (COSTS[cost].name, COSTS[cost].unit, item.text()?);
    if given.eq_ignore_ascii_case(unit) {
        return Ok(());
    }
    Err(item.place.error(format_args!(
        "costs.{name} is paid per `{unit}`, not per {}; convert its cycles to that unit",
        quote(&given)
    )))
}

fn section_names() -> impl Iterator<Item = &'static str> {
    catalog::sections().map(|(name, _)| name).chain([
        "costs",
        "extra",
        "uncertain",
        "sweep",
        "check",
        "plan",
    ])
}

fn not_for_a_driver(item: &Item<'_>) -> Error {
    item.name_place.error(format_args!(
        "a driver's file cannot set {}; it takes [nic] and [driver] keys and the costs that \
         begin with `driver_`, and names another driver with `extends`",
        quote(&item.name)
    ))
}

fn unknown_cost_field(cost: usize, field: &str, item: &Item<'_>) -> Error {
    let fields = ["per", "cycles", "remote", "source"];
    let advice = match nearest(field, fields) {
        Some(near) => format!("did you mean `costs.{}.{near}`?", COSTS[cost].name),
        None => format!("a cost has {}", fields.join(", ")),
    };
    item.name_place.error(format_args!("unknown key {}; {advice}", quote(&item.name)))
}

fn unknown(section: &str, field: &str, item: &Item<'_>) -> Error {
    let name = quote(&item.name);
    if section == "costs"
        && let Some((cost, _)) = field.split_once('.')
    {
        return item.name_place.error(unknown_key(&format!("costs.{cost}")));
    }
    if TOP_LEVEL_KEYS.contains(&field) {
        let message = format!("unknown key {name}; `{field}` belongs above the first section");
        return item.name_place.error(message);
    }
    let in_section = !field.is_empty() || item.value.is_table() || item.value.is_array();
    if in_section && !section_names().any(|known| known == section) {
        let advice = match nearest(section, section_names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if field.is_empty() => {
                format!("there are {}", section_names().collect::<Vec<_>>().join(", "))
            }
            None => unknown_key(&item.name),
        };
        let message = format!("unknown section {}; {advice}", quote(section));
        return item.section_place.error(message);
    }
    let misplaced = super::KEYS.iter().any(|key| key.field() == section);
    item.name_place.error(match nearest(section, TOP_LEVEL_KEYS) {
        Some(near) if !in_section && !misplaced => {
            format!("unknown key {name}; did you mean `{near}`?")
        }
        _ => unknown_key(&item.name),
    })
}
