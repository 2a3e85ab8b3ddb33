//! Puts fitted values into scenario files, and leaves the rest of each file as it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item};

use super::case::FOLDER;
use crate::error::{Error, Result};
use crate::files;
use crate::scenario::uncertain::Unknown;
use crate::scenario::{Key, Value, cost_keys};
use crate::units::Bytes;

const READ_SOURCE: &str = "profile";

/// One value of the fit that was made without a run or a study.
#[derive(Serialize, Deserialize)]
pub struct LeftOut {
    pub without: String,
    pub key: String,
    pub value: String,
}

/// What was left out of a fit, and the values that the rest gave.
pub type Without = (String, Vec<(&'static Key, Value)>);

/// Files under a copy of the scenarios folder, as they will be.
pub struct Rewrite<'a> {
    folder: &'a Path,
    documents: BTreeMap<&'a str, DocumentMut>,
    tables: BTreeMap<PathBuf, String>,
}

impl<'a> Rewrite<'a> {
    /// Reads the files first, so that a missing one is found before a long fit.
    pub fn open(folder: &'a Path, names: impl Iterator<Item = &'a String>) -> Result<Self> {
        let read = |name: &'a String| {
            let path = folder.join(format!("{name}.toml"));
            let document = files::read_text(&path, Bytes::mib(1))?.parse::<DocumentMut>();
            let fail = |cause| Error::new(format!("{}: {cause}", path.display()));
            Ok((name.as_str(), document.map_err(fail)?))
        };
        Ok(Self {
            folder,
            documents: names.map(read).collect::<Result<_>>()?,
            tables: BTreeMap::new(),
        })
    }

    /// A value without a `source` was read from a profile.
    pub fn set(&mut self, file: &str, key: &Key, value: &Value, source: Option<&str>) {
        if let Some(document) = self.documents.get_mut(file) {
            store(document, key, value, source);
        }
    }

    pub fn set_range(&mut self, file: &str, Unknown { subject, span, .. }: &Unknown) {
        if let Some(document) = self.documents.get_mut(file) {
            let table = document.entry("uncertain").or_insert_with(toml_edit::table);
            table[subject.name()] = toml_edit::value(span.to_string());
        }
    }

    pub fn set_left_out(&mut self, file: &str, fits: Vec<Without>) -> Result<()> {
        let fail = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot write the fitted values: {cause}"))
        };
        let mut table = csv::Writer::from_writer(Vec::new());
        for (without, values) in fits {
            for (key, value) in values {
                let (without, key) = (without.clone(), key.name.to_owned());
                let row = LeftOut { without, key, value: value.to_string() };
                table.serialize(row).map_err(|cause| fail(&cause))?;
            }
        }
        let bytes = table.into_inner().map_err(|cause| fail(&cause))?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        self.tables.insert(self.folder.join(FOLDER).join(file), text);
        Ok(())
    }

    pub fn into_texts(self) -> BTreeMap<PathBuf, String> {
        let text = |(name, document): (&&str, &DocumentMut)| {
            (self.folder.join(format!("{name}.toml")), document.to_string())
        };
        self.documents.iter().map(text).chain(self.tables).collect()
    }
}

fn store(document: &mut DocumentMut, key: &Key, value: &Value, origin: Option<&str>) {
    let source = origin.unwrap_or(READ_SOURCE);
    let mut item: toml_edit::Value = match *value {
        Value::Number(number) if number.fract() == 0.0 => (number as i64).into(),
        Value::Number(number) => number.into(),
        _ => value.to_string().into(),
    };
    let section = document.entry(key.section()).or_insert_with(toml_edit::table);
    let Some((cost, [local, _])) =
        cost_keys().find(|(_, keys)| keys.iter().any(|own| own.name == key.name))
    else {
        item.decor_mut().set_suffix(format!(" # {source}"));
        section[key.field()] = Item::Value(item);
        return;
    };
    let old = section.get(cost.name).and_then(Item::as_inline_table).cloned().unwrap_or_default();
    let field = if local.name == key.name { "cycles" } else { "remote" };
    let mut entry = InlineTable::from_iter([("per", cost.unit)]);
    for name in ["cycles", "remote"] {
        entry.extend(
            (name == field).then_some(&item).or(old.get(name)).map(|number| (name, number.clone())),
        );
    }
    // A cost has one source for both prices. A note on the price that is not read must stay.
    let stays = |old: &&str| {
        if origin.is_none() {
            old.starts_with(READ_SOURCE)
        } else {
            field == "remote" && old.starts_with("fitted")
        }
    };
    let kept = old.get("source").and_then(toml_edit::Value::as_str).filter(stays);
    entry.insert("source", kept.unwrap_or(source).into());
    entry.fmt();
    section[cost.name] = Item::Value(entry.into());
}
