//! A TOML document as a flat list of dotted names and values, each with its place.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::kind::{check_text, quote};
use super::source::{Place, Source};
use crate::error::{Error, Result};

/// A value that is not a table, or a table with nothing in it.
#[derive(Clone)]
pub(super) struct Item<'a> {
    /// The tables that lead to it and its own key, joined by dots.
    pub name: String,
    pub name_place: Place,
    /// Where the outermost of those tables is named.
    pub section_place: Place,
    pub value: &'a DeValue<'a>,
    pub place: Place,
}

pub(super) fn parse(source: &Arc<Source>) -> Result<DeTable<'_>> {
    DeTable::parse(&source.text).map(Spanned::into_inner).map_err(|cause| {
        let place = source.place(cause.span().unwrap_or(0..0));
        let message = cause.message();
        let hint = syntax_hint(place.line_text().0).filter(|_| !message.contains("duplicate"));
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        place.error(format_args!("this is not valid TOML: {message}{hint}"))
    })
}

/// The likely cause of a syntax error on `line`, where TOML's own message does not give it away.
fn syntax_hint(line: &str) -> Option<&'static str> {
    if line.contains('\u{a0}') {
        return Some("the line has a no-break space, as text copied from a web page may");
    }
    if line.contains(['“', '”', '‘', '’']) {
        return Some("quotes must be straight ones");
    }
    if line.contains('\r') {
        return Some("save the file with LF or CRLF line endings");
    }
    let value = line.split_once('=')?.1.trim_start();
    value
        .starts_with(char::is_alphanumeric)
        .then_some("a word or a value with a unit needs quotes, as in \"64MiB\"")
}

/// Every item of `table`, in the order of the file.
pub(super) fn items<'a>(source: &Arc<Source>, table: &'a DeTable<'a>) -> Result<Vec<Item<'a>>> {
    let mut items = Vec::new();
    let mut tables = vec![(String::new(), None, table)];
    while let Some((prefix, section_place, table)) = tables.pop() {
        for (key, value) in table {
            let name = format!("{prefix}{}", key.get_ref());
            let name_place = source.place(key.span());
            check_text(&name)
                .map_err(|cause| name_place.error(format_args!("{} {cause}", quote(&name))))?;
            let section_place = section_place.clone().unwrap_or_else(|| name_place.clone());
            match value.get_ref() {
                DeValue::Table(inner) if !inner.is_empty() => {
                    tables.push((name + ".", Some(section_place), inner));
                }
                other => {
                    let place = source.place(value.span());
                    let item = Item { name, name_place, section_place, value: other, place };
                    items.push((key.span().start, item));
                }
            }
        }
    }
    items.sort_by_key(|(offset, _)| *offset);
    Ok(items.into_iter().map(|(_, item)| item).collect())
}

/// A value as it would be typed on the command line. `None` for tables, dates and nested arrays.
pub(super) fn typed(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(integer) => Some(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.to_string(), |number| number.to_string()),
        ),
        DeValue::Float(float) => Some(float.as_str().to_owned()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        DeValue::Array(items) => {
            let flat = items.iter().map(Spanned::get_ref);
            let texts = flat.map(|item| if item.is_array() { None } else { typed(item) });
            Some(texts.collect::<Option<Vec<_>>>()?.join(","))
        }
        DeValue::Datetime(_) | DeValue::Table(_) => None,
    }
}

impl Item<'_> {
    /// The item's string, on one line.
    pub fn text(&self) -> Result<String> {
        let text = self.value.as_str().ok_or_else(|| self.wrong_type("a string in quotes"))?;
        let lines: Vec<_> = text.split(['\n', '\r', '\t']).map(str::trim).collect();
        let text = lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
        check_text(&text).map_err(|cause| self.place.error(format!("{} {cause}", self.name)))?;
        Ok(text)
    }

    /// The same for one string or a list of them.
    pub fn texts(&self) -> Result<Vec<String>> {
        let Some(values) = self.value.as_array() else { return Ok(vec![self.text()?]) };
        values.iter().map(|value| Item { value: value.get_ref(), ..self.clone() }.text()).collect()
    }

    pub fn wrong_type(&self, accepted: &str) -> Error {
        let (name, found) = (&self.name, self.value.type_str());
        self.place.error(format_args!("{name} takes {accepted}, and not this {found}"))
    }

    pub fn duplicate(&self, first: impl std::fmt::Display) -> Error {
        self.name_place.error(format_args!("{} is already set at {first}", self.name))
    }
}
