//! `ethtool -k`, `-c`, `-i`, `-a` and the link's speed. Their labels are unique, so headings are optional.

use serde_json::Value;

use super::Reader;
use super::prompt::interface_name;
use crate::import::clean::excerpt;
use crate::import::cursor::Cursor;
use crate::import::facts::Command;
use crate::import::number::integer;
use crate::import::sheet::Sheet;

const HEADINGS: &[(&str, Command)] = &[
    ("Features for", Command::Features),
    ("Offload parameters for", Command::Features),
    ("Coalesce parameters for", Command::Coalesce),
    ("Settings for", Command::Speed),
    ("Pause parameters for", Command::Pause),
];

/// ethtool's label, which without the colon is its JSON key, and the name that it is kept under.
pub const FEATURES: &[(&str, &str)] = &[
    ("generic-receive-offload:", "gro"),
    ("rx-gro:", "gro"),
    ("rx-gro-hw:", "hw_gro"),
    ("large-receive-offload:", "lro"),
    ("rx-lro:", "lro"),
    ("ntuple-filters:", "ntuple"),
    ("receive-hashing:", "rx_hashing"),
];
pub const COALESCING: &[(&str, &str)] = &[("rx-usecs:", "rx_usecs"), ("rx-frames:", "rx_frames")];

#[derive(Default)]
pub struct Ethtool;

impl Reader for Ethtool {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if let Some((_, command)) = HEADINGS.iter().find(|(heading, _)| at.has(heading)) {
            let name = at.take_if(|word| word.ends_with(':'))?;
            sheet.open(*command, interface_name(name));
        } else if let Some((label, name)) = FEATURES.iter().find(|(label, _)| at.has(label)) {
            let state = value(at, label, switch, sheet)?;
            sheet.put(Command::Features, name, state);
            if at.has("[fixed]") {
                sheet.put(Command::Features, &format!("{name}_fixed"), true);
            }
        } else if let Some((label, name)) = COALESCING.iter().find(|(label, _)| at.has(label)) {
            let count = value(at, label, count, sheet)?;
            sheet.put(Command::Coalesce, name, count);
        } else if at.has("Adaptive RX:") {
            let state = value(at, "Adaptive RX:", switch, sheet)?;
            sheet.put(Command::Coalesce, "adaptive_rx", state);
            at.attempt(other_direction);
        } else if at.has("CQE mode RX:") {
            at.take(switch);
            at.attempt(other_direction);
        } else if at.has("Speed:") {
            let speed = at.take(|word| integer(word.strip_suffix("Mb/s")?))?;
            sheet.put(Command::Speed, "speed_mbps", speed);
        } else if at.has("Autonegotiate:") {
            pause(at, sheet)?;
        } else if let Some((name, text)) = at.attempt(|at| about_driver(at, sheet)) {
            sheet.put(Command::Driver, name, excerpt(text));
        } else {
            let name = driver(at)?;
            sheet.put(Command::Driver, "driver", name);
        }
        Some(())
    }
}

/// Takes the `TX:` half of a line, lest it pass for a ring size.
fn other_direction(at: &mut Cursor) -> Option<Value> {
    at.phrase("TX:")?;
    at.take(switch)
}

/// Whether the NIC sends pause frames. What was negotiated wins over what was asked for.
fn pause(at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
    at.take(switch)?;
    let mut sends = None;
    for label in ["RX:", "TX:", "RX negotiated:", "TX negotiated:"] {
        let state = at.attempt(|at| at.phrase(label).and_then(|()| at.take(switch)));
        sends = state.filter(|_| label.starts_with("TX")).or(sends);
    }
    if sends.is_none() {
        sheet.warn("`ethtool -a` has no `TX:` line, so it is left out");
    }
    sheet.put(Command::Pause, "tx", sends);
    Some(())
}

/// The lines under `driver:` that name the kernel and the slot.
fn about_driver<'a>(at: &mut Cursor<'a>, sheet: &mut Sheet) -> Option<(&'static str, &'a str)> {
    let labels = [("version:", "version"), ("bus-info:", "bus_info")];
    let (_, name) = labels.into_iter().find(|(label, _)| at.has(label))?;
    sheet
        .block()
        .filter(|block| block.command == Command::Driver && !block.values.contains_key(name))?;
    Some((name, at.take_if(|word| word.starts_with(|c: char| c.is_ascii_digit()))?))
}

/// Prose says "driver:" too, so the name must have the line to itself or the version after it.
fn driver<'a>(at: &mut Cursor<'a>) -> Option<&'a str> {
    let starts_line = at.starts_line();
    at.phrase("driver:")?;
    let name = at.take_if(is_driver_name)?;
    (at.word().starts_with("version:") || (starts_line && at.starts_line())).then_some(name)
}

pub fn is_driver_name(word: &str) -> bool {
    let valid = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    (1..=32).contains(&word.len()) && word.chars().all(valid)
}

/// The value after a label: null for `n/a`, and a warning for anything else that `read` refuses.
pub fn value(
    at: &mut Cursor,
    label: &str,
    read: fn(&str) -> Option<Value>,
    sheet: &mut Sheet,
) -> Option<Value> {
    let value = at.take(|word| match word.trim_end_matches([',', '.', ';']) {
        "n/a" | "N/A" => Some(Value::Null),
        word => read(word),
    });
    if value.is_none() {
        sheet.warn(format!("cannot read `{}` as the value of `{label}`", excerpt(at.word())));
    }
    value
}

pub fn switch(word: &str) -> Option<Value> {
    match word {
        "on" => Some(true.into()),
        "off" => Some(false.into()),
        "n/a" | "unknown" | "auto" => Some(Value::Null),
        _ => None,
    }
}

pub fn count(word: &str) -> Option<Value> {
    integer(word).map(Value::from)
}
