//! `ethtool --json`, which leaves out what the text shows as `n/a`.

use serde_json::Value;

use super::ethtool::{COALESCING, FEATURES, is_driver_name, switch};
use super::ethtool_sizes::typed_command;
use super::loose_json::{Object, is_cut};
use super::prompt::interface_name;
use crate::import::clean::excerpt;
use crate::import::facts::{Command, Counts, Owner};
use crate::import::sheet::Sheet;

const SIZES: [&str; 9] = [
    "rx",
    "tx",
    "rx-mini",
    "rx-jumbo",
    "rx-buf-len",
    "hds-thresh",
    "other",
    "combined",
    "cqe-size",
];
const ONLY_RING: [&str; 8] = [
    "rx-mini",
    "rx-jumbo",
    "rx-buf-len",
    "hds-thresh",
    "cqe-size",
    "tcp-data-split",
    "tx-push",
    "rx-push",
];

pub fn read(object: &Object, sheet: &mut Sheet) -> Option<()> {
    let interface = object.get("ifname").and_then(Value::as_str).and_then(interface_name);
    let (command, values) = features(object)
        .or_else(|| pause(object))
        .or_else(|| coalescing(object))
        .or_else(|| sizes(object, sheet))
        .or_else(|| identity(object))
        .or_else(|| statistics(object, &interface, sheet))?;
    // What follows an elision has no name, and continues the output before it.
    if interface.is_some() && !values.is_empty() {
        sheet.open(command, interface);
    }
    for (name, value) in values {
        sheet.put(command, &name, value);
    }
    Some(())
}

type Found = Option<(Command, Vec<(String, Value)>)>;

fn found(command: Command, values: Vec<(String, Value)>) -> Found {
    (!values.is_empty()).then_some((command, values))
}

fn features(object: &Object) -> Found {
    let mut values = Vec::new();
    for (label, name) in FEATURES {
        let Some(feature) = object.get(label.trim_end_matches(':')) else { continue };
        if let Some(active) = feature["active"].as_bool() {
            values.push((name.to_string(), active.into()));
        }
        if feature["fixed"] == true {
            values.push((format!("{name}_fixed"), true.into()));
        }
    }
    found(Command::Features, values)
}

fn pause(object: &Object) -> Found {
    object.get("autonegotiate")?;
    let sends = object.get("negotiated").and_then(|both| both.get("tx")).or(object.get("tx"));
    found(Command::Pause, vec![("tx".to_owned(), sends?.as_bool()?.into())])
}

fn coalescing(object: &Object) -> Found {
    // Some versions call it plain `rx`.
    let adaptive = ["adaptive-rx", "rx"].iter().find_map(|key| object.get(*key)?.as_bool());
    let mut values = Vec::new();
    for (label, name) in COALESCING {
        if let Some(count) = object.get(label.trim_end_matches(':')).and_then(Value::as_u64) {
            values.push((name.to_string(), count.into()));
        }
    }
    let whole = object.contains_key("ifname") && !is_cut(object);
    if adaptive.is_some() || (whole && !values.is_empty()) {
        values.insert(0, ("adaptive_rx".to_owned(), adaptive.into()));
    }
    found(Command::Coalesce, values)
}

fn sizes(object: &Object, sheet: &mut Sheet) -> Found {
    let base = |key: &'_ str| key.strip_suffix("-max").unwrap_or(key).to_owned();
    let mut values: Vec<(String, Value)> = object
        .iter()
        .filter(|(key, value)| SIZES.contains(&&*base(key)) && value.is_u64())
        .map(|(key, value)| (key.replace('-', "_"), value.clone()))
        .collect();
    let split = object.get("tcp-data-split").and_then(|value| match value {
        Value::Bool(_) => Some(value.clone()),
        _ => switch(value.as_str()?),
    });
    values.extend(split.map(|split| ("data_split".to_owned(), split)));
    let has = |keys: &[&str]| object.keys().any(|key| keys.contains(&&*base(key)));
    let open = sheet.block().map(|block| block.command);
    let command = if has(&["combined", "other"]) {
        Command::Channels
    } else if has(&ONLY_RING) {
        Command::Ring
    } else if object.contains_key("ifname") {
        typed_command(sheet)
    } else {
        open.filter(|open| {
            matches!(open, Command::Ring | Command::Channels | Command::RingOrChannels)
        })?
    };
    found(command, values)
}

fn identity(object: &Object) -> Found {
    if let Some(driver) = object.get("driver").and_then(Value::as_str) {
        let mut values = vec![("driver".to_owned(), driver.into())];
        for (key, name) in [("version", "version"), ("bus-info", "bus_info")] {
            let text = object.get(key).and_then(Value::as_str);
            values.extend(text.map(|text| (name.to_owned(), excerpt(text).into())));
        }
        return is_driver_name(driver).then_some((Command::Driver, values));
    }
    object.get("ifname")?;
    // An unknown speed is printed as all ones.
    let speed = object.get("speed")?.as_u64().filter(|s| ![0, 0xffff, 0xffff_ffff].contains(s))?;
    found(Command::Speed, vec![("speed_mbps".to_owned(), speed.into())])
}

/// Counters, at the top or in groups. They make a snapshot and no parameters.
fn statistics(object: &Object, interface: &Option<String>, sheet: &mut Sheet) -> Found {
    let mut values = Counts::new();
    let groups = object.values().filter_map(Value::as_object);
    for (name, value) in object.iter().chain(groups.flatten()) {
        if let Some(count) = value.as_u64() {
            values.entry(excerpt(name)).or_insert(count);
        }
    }
    let counts_packets = |name: &String| name.starts_with("rx_") || name == "FramesReceivedOK";
    values.keys().any(counts_packets).then_some(())?;
    let typed = sheet.claim(Command::Statistics);
    let interface = interface.clone().or(typed.and_then(|typed| typed.interface));
    let index = sheet.snapshot(Owner::new(Command::Statistics, interface), values);
    sheet.facts.counters[index].incomplete = is_cut(object);
    Some((Command::Statistics, Vec::new()))
}
