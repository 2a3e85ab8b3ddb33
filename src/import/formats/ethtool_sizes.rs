//! `ethtool -g` and `-l`, which print the same labels twice: as maximums and as current values.

use serde_json::Value;

use super::Reader;
use super::ethtool::{count, switch, value};
use super::prompt::interface_name;
use crate::import::cursor::Cursor;
use crate::import::facts::Command::{self, Channels, Ring, RingOrChannels};
use crate::import::facts::Parameters;
use crate::import::sheet::Sheet;

/// The label, the name that it is kept under, and the commands that print it.
const LABELS: &[(&str, &str, Command)] = &[
    ("RX:", "rx", RingOrChannels),
    ("TX:", "tx", RingOrChannels),
    ("RX Mini:", "rx_mini", Ring),
    ("RX Jumbo:", "rx_jumbo", Ring),
    ("RX Buf Len:", "rx_buf_len", Ring),
    ("TCP data split:", "data_split", Ring),
    ("HDS thresh:", "hds_thresh", Ring),
    ("Other:", "other", Channels),
    ("Combined:", "combined", Channels),
];
/// These have no maximum, so they need no heading.
const ONLY_CURRENT: [&str; 2] = ["rx_buf_len", "data_split"];
/// No NIC has this many channels, and nearly all allow a ring this long.
const CHANNELS_IMPLAUSIBLE: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Maximums,
    Current,
}

#[derive(Default)]
pub struct EthtoolSizes {
    /// With the number of outputs at the time, since it ends with its own.
    section: Option<(Section, usize)>,
}

impl Reader for EthtoolSizes {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        at.word().starts_with(|c: char| c.is_ascii_uppercase()).then_some(())?;
        if at.has("Ring parameters for") {
            sheet.open(Ring, at.take(interface_name));
        } else if at.has("Channel parameters for") {
            sheet.open(Channels, at.take(interface_name));
        } else if at.has("Pre-set maximums:") {
            self.enter(Section::Maximums, sheet);
        } else if at.has("Current hardware settings:") {
            self.enter(Section::Current, sheet);
        } else {
            return self.row(at, sheet);
        }
        Some(())
    }

    fn finish(&mut self, sheet: &mut Sheet) {
        let mut undecided = false;
        for block in sheet.facts.parameters.iter_mut().filter(|b| b.command == RingOrChannels) {
            let mut sizes = block.values.values().filter_map(Value::as_u64);
            if sizes.any(|size| size >= CHANNELS_IMPLAUSIBLE) {
                block.command = Ring;
            } else {
                undecided |= !block.values.is_empty();
            }
        }
        if undecided {
            sheet.warn(
                "cannot tell ring sizes (ethtool -g) from queue counts (ethtool -l); \
                 include the command or the first line of its output",
            );
        }
    }
}

impl EthtoolSizes {
    fn section(&self, sheet: &mut Sheet) -> Option<Section> {
        open_block(sheet)?;
        self.section.filter(|(_, at)| *at == sheet.facts.parameters.len()).map(|(one, _)| one)
    }

    fn enter(&mut self, section: Section, sheet: &mut Sheet) {
        let follows = match self.section(sheet) {
            None => open_block(sheet).is_some(),
            Some(last) => last == Section::Maximums && section == Section::Current,
        };
        if !follows {
            let command = typed_command(sheet);
            sheet.open(command, None);
        }
        self.section = Some((section, sheet.facts.parameters.len()));
    }

    fn row(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let &(label, name, command) = LABELS.iter().find(|(label, ..)| at.has(label))?;
        let read = if name == "data_split" { switch } else { count };
        if ONLY_CURRENT.contains(&name) {
            let value = value(at, label, read, sheet)?;
            decide(sheet, Ring);
            sheet.put(Ring, name, value);
            return Some(());
        }
        let Some(section) = self.section(sheet) else {
            at.take(count)?;
            sheet.warn(format!(
                "`{label}` may be a maximum or the current value; include the line \
                 `Current hardware settings:`"
            ));
            return Some(());
        };
        let value = value(at, label, read, sheet)?;
        decide(sheet, command);
        let name = if section == Section::Maximums { format!("{name}_max") } else { name.into() };
        let block = open_block(sheet)?;
        if block.values.contains_key(&name) {
            sheet.warn(format!("`{label}` comes twice under one heading; the second is left out"));
        } else {
            block.values.insert(name, value);
        }
        Some(())
    }
}

fn open_block(sheet: &mut Sheet) -> Option<&mut Parameters> {
    sheet.block().filter(|block| matches!(block.command, Ring | Channels | RingOrChannels))
}

/// Which of the two the prompt asked for.
pub fn typed_command(sheet: &Sheet) -> Command {
    let mut commands = sheet.typed.iter().map(|typed| typed.command);
    commands.find(|command| matches!(command, Ring | Channels)).unwrap_or(RingOrChannels)
}

/// A label that only one of the two prints settles which this is.
fn decide(sheet: &mut Sheet, command: Command) {
    if let Some(block) = sheet.block().filter(|block| block.command == RingOrChannels) {
        block.command = command;
    }
}
