//! Every key, the costs' included, by name and by position.
//!
//! `KEYS` come first, and then each of `COSTS` has two: `cycles` and `remote`. Last come the
//! three `[extra]` keys of each operation.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::costs::{COSTS, Cost, Op};
use super::kind::quote;
use super::suggest::nearest;
use super::{KEYS, Key, Kind, Value, extra, keys};
use crate::error::{Error, Result};

/// What a cost's two keys accept.
pub const COST_KIND: Kind = Kind::Number(0.0, 1e7);

/// The name and the meaning of each cost key, kept for `COST_KEYS` to borrow.
static COST_TEXTS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let texts = COSTS.iter().flat_map(|cost| {
        let (name, unit) = (cost.name, cost.unit);
        [
            (format!("costs.{name}.cycles"), format!("Cycles for each {unit}.")),
            (
                format!("costs.{name}.remote"),
                format!("Cycles on top for each {unit} whose data comes from another CPU."),
            ),
        ]
    });
    texts.collect()
});

static COST_KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    COST_TEXTS
        .iter()
        .map(|(name, meaning)| Key { name, kind: COST_KIND, words: &[], default: "0", meaning })
        .collect()
});

static BY_NAME: LazyLock<HashMap<&str, (usize, &Key)>> = LazyLock::new(|| {
    let mut names = HashMap::new();
    for (position, key) in all_keys().enumerate() {
        names.insert(key.name, (position, key));
        if position >= KEYS.len()
            && let Some(alias) = key.name.strip_suffix(".cycles")
        {
            names.insert(alias, (position, key));
        }
    }
    names
});

/// Each key's default. One that does not parse is left as text, which no scenario then admits.
pub(super) static DEFAULTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    all_keys().map(|key| key.parse(key.default).unwrap_or_else(Value::Text)).collect()
});

pub fn all_keys() -> impl Iterator<Item = &'static Key> {
    KEYS.iter().chain(COST_KEYS.iter()).chain(extra::KEYS.as_flattened())
}

/// Each cost with its `cycles` key and its `remote` key.
pub fn cost_keys() -> impl Iterator<Item = (&'static Cost, &'static [Key; 2])> {
    COSTS.iter().zip(COST_KEYS.as_chunks().0)
}

/// The keys of each section but `costs`.
pub fn sections() -> impl Iterator<Item = (&'static str, &'static [Key])> {
    KEYS.chunk_by(|one, next| one.section() == next.section()).map(|keys| (keys[0].section(), keys))
}

/// Looks a key up by name, a cost's too. The error suggests the nearest name.
pub fn find_key(name: &str) -> Result<&'static Key> {
    lookup(name).map(|(_, key)| key).ok_or_else(|| Error::new(unknown_key(name)))
}

/// A key and its position.
pub(super) fn lookup(name: &str) -> Option<(usize, &'static Key)> {
    BY_NAME.get(name).or_else(|| BY_NAME.get(normal_name(name).as_str())).copied()
}

pub(super) fn position(key: &Key) -> usize {
    lookup(key.name).map_or(0, |(position, _)| position)
}

/// A name as it is declared, whatever its letter case.
pub(super) fn normal_name(name: &str) -> String {
    name.trim().to_lowercase().replace('-', "_")
}

/// The positions of the `cycles` and the `remote` of `COSTS[cost]`.
pub(super) fn cost_positions(cost: usize) -> [usize; 2] {
    let first = KEYS.len() + 2 * cost;
    [first, first + 1]
}

/// The index in `COSTS` of the cost that the key at `position` belongs to.
pub(super) fn cost_at(position: usize) -> Option<usize> {
    position.checked_sub(KEYS.len()).map(|offset| offset / 2).filter(|cost| *cost < COSTS.len())
}

/// The positions of the `cycles`, the `remote` and the `name` of an operation's extra cost.
pub(super) fn extra_positions(op: Op) -> [usize; 3] {
    let first = KEYS.len() + 2 * COSTS.len() + 3 * op as usize;
    [first, first + 1, first + 2]
}

/// Whether a driver's file may set the key.
pub(super) fn is_driver_default(key: &Key) -> bool {
    matches!(key.section(), "nic" | "driver") && key != keys::nic::driver
}

/// Says that there is no such key, and what may have been meant.
pub(super) fn unknown_key(typed: &str) -> String {
    let name = normal_name(typed);
    let advice = match meant(&name).as_slice() {
        meant @ [_, ..] => format!("did you mean `{}`?", meant.join("` or `")),
        _ => match sections().find(|(section, _)| name.split('.').next() == Some(section)) {
            Some((section, keys)) => {
                let fields: Vec<_> = keys.iter().map(Key::field).collect();
                format!("[{section}] has {}", fields.join(", "))
            }
            None if name.starts_with("extra.") => {
                let names: Vec<_> = Op::ALL.iter().map(|op| op.name()).collect();
                format!("the operations are {}", names.join(", "))
            }
            None => "`rxsim keys` lists them".to_owned(),
        },
    };
    format!("unknown key {}; {advice}", quote(typed))
}

/// The keys that `name` is a slip for: the same key in another section, or a near one.
fn meant(name: &str) -> Vec<&'static str> {
    let names = || all_keys().map(|key| key.name.strip_suffix(".cycles").unwrap_or(key.name));
    let field_of = |name: &'static str| name.split_once('.').map_or(name, |(_, field)| field);
    let (section, field) = name.split_once('.').unwrap_or(("", name));
    let with_field = |field: &str| names().filter(|one| field_of(one) == field).collect::<Vec<_>>();
    let same = with_field(field);
    if !same.is_empty() {
        let near = nearest(name, same.iter().copied()).filter(|_| !section.is_empty());
        return near.map_or(same, |one| vec![one]);
    }
    let in_section = || names().filter(|one| one.split('.').next() == Some(section));
    if let Some(near) = nearest(field, in_section().map(field_of)) {
        return in_section().filter(|one| field_of(one) == near).collect();
    }
    nearest(field, KEYS.iter().map(Key::field)).map(with_field).unwrap_or_default()
}
