//! Puts fitted values into scenario files, and leaves the rest of each file as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item};

use super::response::costs_of;
use super::{Fit, Method, Problem};
use crate::error::{Error, Result};
use crate::files;
use crate::scenario::uncertain::Unknown;
use crate::scenario::{Key, Value, builtin, find_key};
use crate::units::Bytes;

const READ_SOURCE: &str = "profile";

/// What was left out of a fit, and the values that the rest gave.
pub type LeftOut = (String, Vec<(&'static Key, Value)>);

/// One of those values, as it is stored.
#[derive(Serialize, Deserialize)]
struct Record {
    without: String,
    key: String,
    value: String,
}

/// The values in a built-in `file` that were fitted without `source`.
pub fn left_out_values(file: &str, source: &str) -> Result<Vec<(&'static Key, Value)>> {
    let parse = |record: &Record| {
        let key = find_key(&record.key)?;
        Ok((key, key.parse(&record.value).map_err(Error::new)?))
    };
    let records: Vec<Record> = builtin::read_csv(file)?;
    records.iter().filter(|record| record.without == source).map(parse).collect()
}

/// Files under a copy of the scenarios folder, as they will be.
pub struct Rewrite {
    folder: PathBuf,
    documents: BTreeMap<String, DocumentMut>,
    tables: BTreeMap<PathBuf, String>,
}

impl Rewrite {
    /// Reads the files first, so that a missing one is found before a long fit.
    pub fn open(folder: &Path, problem: &Problem) -> Result<Self> {
        let read = |name: &String| {
            let path = folder.join(format!("{name}.toml"));
            let document = files::read_text(&path, Bytes::mib(1))?.parse::<DocumentMut>();
            let fail = |cause| Error::new(format!("{}: {cause}", path.display()));
            Ok((name.clone(), document.map_err(fail)?))
        };
        let names = BTreeSet::from_iter(problem.parameters.iter().flat_map(|one| &one.files));
        let documents = names.into_iter().map(read).collect::<Result<_>>()?;
        Ok(Self { folder: folder.to_owned(), documents, tables: BTreeMap::new() })
    }

    /// Returns the values that were solved or searched for, which are few enough to read.
    pub fn set(&mut self, problem: &Problem, fit: &Fit) -> Vec<(&'static Key, Value)> {
        let mut notable = Vec::new();
        for (file, document) in &mut self.documents {
            let mut noted = BTreeSet::new();
            let own = problem.assignments(&fit.values, |one| one.files.contains(file));
            for (key, value, parameter) in own {
                // A cost has one source for its local and remote parts, which the first gives.
                let name = costs_of(&[key]).next().map_or(key.name, |(cost, _)| cost.name);
                let note = parameter.note.as_deref().filter(|_| noted.insert(name));
                store(document, key, &value, note);
                if matches!(parameter.method, Method::Solve | Method::Search) {
                    notable.push((key, value));
                }
            }
        }
        notable
    }

    pub fn set_range(&mut self, file: &str, Unknown { subject, span, .. }: &Unknown) {
        if let Some(document) = self.documents.get_mut(file) {
            let table = document.entry("uncertain").or_insert_with(toml_edit::table);
            table[subject.name()] = toml_edit::value(span.to_string());
        }
    }

    pub fn set_left_out(&mut self, file: &str, fits: &[LeftOut]) -> Result<()> {
        let fail = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot write the fitted values: {cause}"))
        };
        let mut table = csv::Writer::from_writer(Vec::new());
        for (without, values) in fits {
            for (key, value) in values {
                let (without, key) = (without.clone(), key.name.to_owned());
                let record = Record { without, key, value: value.to_string() };
                table.serialize(record).map_err(|cause| fail(&cause))?;
            }
        }
        let bytes = table.into_inner().map_err(|cause| fail(&cause))?;
        self.tables.insert(self.folder.join(file), String::from_utf8_lossy(&bytes).into_owned());
        Ok(())
    }

    pub fn into_texts(self) -> BTreeMap<PathBuf, String> {
        let text = |(name, document): (&String, &DocumentMut)| {
            (self.folder.join(format!("{name}.toml")), document.to_string())
        };
        self.documents.iter().map(text).chain(self.tables).collect()
    }
}

/// Without a `note`, a cost keeps the source that its file gives.
fn store(document: &mut DocumentMut, key: &'static Key, value: &Value, note: Option<&str>) {
    let mut item: toml_edit::Value = match *value {
        Value::Number(number) if number.fract() == 0.0 => (number as i64).into(),
        Value::Number(number) => number.into(),
        _ => value.to_string().into(),
    };
    let section = document.entry(key.section()).or_insert_with(toml_edit::table);
    let Some((cost, part)) = costs_of(&[key]).next() else {
        item.decor_mut().set_suffix(format!(" # {}", note.unwrap_or(READ_SOURCE)));
        section[key.field()] = Item::Value(item);
        return;
    };
    let old = section.get(cost.name).and_then(Item::as_inline_table).cloned().unwrap_or_default();
    let mut entry = InlineTable::from_iter([("per", cost.unit)]);
    for (at, name) in ["cycles", "remote"].into_iter().enumerate() {
        let number = (at == part).then_some(&item).or(old.get(name));
        entry.extend(number.map(|number| (name, number.clone())));
    }
    let kept = old.get("source").and_then(toml_edit::Value::as_str);
    entry.insert("source", note.or(kept).unwrap_or(READ_SOURCE).into());
    entry.fmt();
    section[cost.name] = Item::Value(entry.into());
}
