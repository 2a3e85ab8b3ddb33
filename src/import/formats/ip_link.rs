//! `ip -d -s link`, as text and JSON.

use serde_json::Value;

use super::Reader;
use super::loose_json::Object;
use super::prompt::interface_name;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Counts, Owner};
use crate::import::names::tells_of_loss;
use crate::import::number::integer;
use crate::import::sheet::Sheet;

/// The word in the text, and the key in JSON, which it is kept under.
const FIELDS: &[(&str, &str)] = &[
    ("mtu", "mtu"),
    ("maxmtu", "max_mtu"),
    ("numrxqueues", "num_rx_queues"),
    ("gso_max_size", "gso_max_size"),
    ("gro_max_size", "gro_max_size"),
    ("gro_ipv4_max_size", "gro_ipv4_max_size"),
];
/// The columns of the first row, and then those that `-s -s` adds.
const COUNTERS: [&str; 12] = [
    "bytes",
    "packets",
    "errors",
    "dropped",
    "missed",
    "overrun",
    "mcast",
    "length",
    "crc",
    "frame",
    "fifo",
    "nohandler",
];
const SENT: [&str; 7] =
    ["bytes", "packets", "errors", "dropped", "carrier", "collsns", "compressed"];

#[derive(Default)]
pub struct IpLink;

impl Reader for IpLink {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        if let Some((index, name, flags)) = at.attempt(heading) {
            start(sheet, name, index, flags.split(','));
            return Some(());
        }
        if let Some(values) = at.attempt(|at| counters(at, sheet)) {
            snapshot(sheet, values);
            return Some(());
        }
        if let Some(values) = at.attempt(more_counters) {
            let last = sheet.facts.counters.last_mut();
            last.filter(|last| last.owner.command == Command::IpLink)?.values.extend(values);
            return Some(());
        }
        let block = sheet.block().filter(|block| block.command == Command::IpLink)?;
        let word = at.take_any()?;
        let (name, value) = if matches!(word, "xdp" | "xdpgeneric" | "xdpoffload") {
            ("xdp", Value::from(true))
        } else {
            (FIELDS.iter().find(|(text, _)| *text == word)?.1, at.take(integer)?.into())
        };
        block.values.entry(name).or_insert(value);
        Some(())
    }
}

pub fn read_json(object: &Object, sheet: &mut Sheet) -> Option<()> {
    object.get("mtu")?.as_u64()?;
    let name = interface_name(object.get("ifname")?.as_str()?)?;
    let flags = object.get("flags").and_then(Value::as_array).into_iter().flatten();
    let index = object.get("ifindex").and_then(Value::as_u64);
    start(sheet, name, index, flags.filter_map(Value::as_str));
    for (_, key) in FIELDS {
        if let Some(value) = object.get(*key).and_then(Value::as_u64) {
            sheet.put(Command::IpLink, key, value);
        }
    }
    if object.contains_key("xdp") {
        sheet.put(Command::IpLink, "xdp", true);
    }
    if let Some(received) = object.get("stats64").and_then(|stats| stats["rx"].as_object()) {
        let count = |name: &str| {
            received.get(name).or(received.get(&format!("{}_errors", name.trim_end_matches("run"))))
        };
        let values = COUNTERS.iter().filter_map(|n| Some((format!("rx_{n}"), count(n)?.as_u64()?)));
        snapshot(sheet, values.collect());
    }
    sheet.close();
    Some(())
}

/// `2: eth0@if3: <BROADCAST,UP>`.
fn heading<'a>(at: &mut Cursor<'a>) -> Option<(Option<u64>, String, &'a str)> {
    let index = at.take(|word| integer(word.strip_suffix(':')?));
    let name = at.take_if(|word| word.ends_with(':'))?;
    let flags = at.take(|word| word.strip_prefix('<')?.strip_suffix('>'))?;
    (at.word() == "mtu").then_some(())?;
    Some((index, interface_name(name)?, flags))
}

fn start<'a>(
    sheet: &mut Sheet,
    name: String,
    index: Option<u64>,
    flags: impl Iterator<Item = &'a str>,
) {
    sheet.open(Command::IpLink, Some(name));
    let flags: Vec<&str> = flags.collect();
    sheet.put(Command::IpLink, "ifindex", index);
    sheet.put(Command::IpLink, "up", flags.contains(&"LOWER_UP"));
    if flags.contains(&"LOOPBACK") {
        sheet.put(Command::IpLink, "loopback", true);
    }
}

/// `RX: bytes packets ...`, with the numbers on the row below.
fn counters(at: &mut Cursor, sheet: &mut Sheet) -> Option<Counts> {
    at.phrase("RX:")?;
    let mut names = Vec::new();
    while let Some(name) = at.take_if(|word| COUNTERS.contains(&word)) {
        names.push(name);
    }
    (names.len() >= 2).then_some(())?;
    let values: Option<Counts> =
        names.iter().map(|name| Some((format!("rx_{name}"), at.take(integer)?))).collect();
    if values.is_none() {
        sheet.warn("the counters of `ip -s link` are cut off or rounded (-h), and are left out");
    }
    values
}

/// The rows `RX errors:` and `TX:`. Of the second, only losses are kept.
fn more_counters(at: &mut Cursor) -> Option<Counts> {
    let (way, known) = match at.has("RX errors:") {
        true => ("rx", &COUNTERS[..]),
        false => at.phrase("TX:").map(|()| ("tx", &SENT[..]))?,
    };
    let names =
        std::iter::from_fn(|| at.take_if(|word| known.contains(&word) || word == "otherhost"));
    let names = Vec::from_iter(names.take(COUNTERS.len()));
    (names.len() >= 2).then_some(())?;
    let values = names.iter().map(|name| Some((format!("{way}_{name}"), at.take(integer)?)));
    let mut values = values.collect::<Option<Counts>>()?;
    values.retain(|name, value| way == "rx" || *value > 0 && tells_of_loss(name));
    Some(values)
}

fn snapshot(sheet: &mut Sheet, values: Counts) {
    let block = sheet.block().filter(|block| block.command == Command::IpLink);
    let interface = block.and_then(|block| block.interface.clone());
    sheet.snapshot(Owner::new(Command::IpLink, interface), values);
}
