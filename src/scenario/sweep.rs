//! The `[sweep]`, `[[check]]` and `[plan]` parts of a file, kept as text for the study layer to parse.

use toml::de::DeValue;

use super::catalog::{lookup, normal_name};
use super::document::{self, Item, typed};
use super::kind::quote;
use super::suggest::nearest;
use crate::error::Result;

/// The most lines in one file's `[sweep]`.
const AXES_MAX: usize = 256;

/// The questions that a scenario asks, as written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SweepSpec {
    pub axes: Vec<AxisSpec>,
    pub checks: Vec<CheckSpec>,
    pub plan: PlanSpec,
}

/// What `--target` and `--minimize` would give, each with its file and line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanSpec {
    pub targets: Vec<(String, String)>,
    pub minimize: Vec<(String, String)>,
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

impl SweepSpec {
    /// Lays the parts of a file over those of the file that it extends.
    pub(super) fn overlay(&mut self, child: Self) {
        for axis in child.axes {
            match self.axis_of(&axis.keys) {
                Some(inherited) => *inherited = axis,
                None => self.axes.push(axis),
            }
        }
        self.checks.extend(child.checks);
        let PlanSpec { targets, minimize } = &mut self.plan;
        for (own, new) in [(targets, child.plan.targets), (minimize, child.plan.minimize)] {
            if !new.is_empty() {
                *own = new;
            }
        }
    }

    pub(super) fn read_plan(&mut self, field: &str, item: &Item<'_>) -> Result<()> {
        let list = match field {
            "target" | "targets" => &mut self.plan.targets,
            "minimize" | "minimise" => &mut self.plan.minimize,
            _ => {
                let name = quote(&item.name);
                let message = format!("unknown key {name}; [plan] has `target` and `minimize`");
                return Err(item.name_place.error(message));
            }
        };
        if let Some((_, first)) = list.first() {
            return Err(item.duplicate(first));
        }
        list.extend(item.texts()?.into_iter().map(|text| (text, item.place.to_string())));
        Ok(())
    }

    pub(super) fn read_axis(&mut self, keys: &str, item: &Item<'_>) -> Result<()> {
        let values = match item.value {
            DeValue::Array(items) => items.iter().map(|one| typed(one.get_ref())).collect(),
            other => typed(other).map(|text| vec![text]),
        };
        let values: Vec<String> = values.ok_or_else(|| {
            item.wrong_type("an array of values, or a range such as \"512..4096:x2\"")
        })?;
        if values.is_empty() {
            return Err(item.place.error(format_args!("{} has no values", item.name)));
        }
        if let Some(first) = self.axis_of(keys) {
            return Err(item.duplicate(&first.place));
        }
        if self.axes.len() == AXES_MAX {
            return Err(item.place.error(format_args!("[sweep] has more than {AXES_MAX} keys")));
        }
        let place = item.name_place.to_string();
        self.axes.push(AxisSpec { keys: keys.to_owned(), values, place });
        Ok(())
    }

    pub(super) fn read_checks(&mut self, item: &Item<'_>) -> Result<()> {
        let refusal = || item.wrong_type("tables, each headed [[check]]");
        let source = &item.place.source;
        for table in item.value.as_array().ok_or_else(refusal)?.iter() {
            let (mut expect, mut filter) = (None, None);
            for field in document::items(source, table.get_ref().as_table().ok_or_else(refusal)?)? {
                match normal_name(&field.name).as_str() {
                    "expect" => expect = Some((field.text()?, field.place.to_string())),
                    "where" => filter = Some(field.text()?),
                    other => {
                        let advice = nearest(other, ["expect", "where"]).map_or_else(
                            || "a check has `expect` and `where`".to_owned(),
                            |near| format!("did you mean `{near}`?"),
                        );
                        let message = format!("unknown key {} in [[check]]", quote(&field.name));
                        return Err(field.name_place.error(format_args!("{message}; {advice}")));
                    }
                }
            }
            let (expect, place) = expect.ok_or_else(|| {
                let message = "a check needs `expect`, as in expect = \"throughput_gbps >= 100\"";
                source.place(table.span()).error(message)
            })?;
            self.checks.push(CheckSpec { expect, filter, place });
        }
        Ok(())
    }

    fn axis_of(&mut self, keys: &str) -> Option<&mut AxisSpec> {
        let identity = |keys: &str| match lookup(keys) {
            Some((_, key)) => key.name.to_owned(),
            None => normal_name(keys).replace(' ', ""),
        };
        let wanted = identity(keys);
        self.axes.iter_mut().find(|axis| identity(&axis.keys) == wanted)
    }
}
