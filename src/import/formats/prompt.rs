//! Commands as they were typed. They name the interface for output that does not, and they end
//! the output before them. Their arguments are wishes and not facts, so none becomes a value.

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::Command;
use crate::import::number::decimal;
use crate::import::sheet::{Sheet, Typed};

const OPTIONS: &[(&str, &str, Command)] = &[
    ("-g", "--show-ring", Command::Ring),
    ("-l", "--show-channels", Command::Channels),
    ("-k", "--show-features", Command::Features),
    ("-k", "--show-offload", Command::Features),
    ("-c", "--show-coalesce", Command::Coalesce),
    ("-i", "--driver", Command::Driver),
    ("-S", "--statistics", Command::Statistics),
];
const TYPED_MAX: usize = 32;

#[derive(Default)]
pub struct Prompt {
    /// The line of the last ethtool command.
    line: u64,
    /// Seconds slept on that line since its last `ethtool -S`, if it has one.
    slept: Option<f64>,
}

impl Reader for Prompt {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let is = |program: &str| {
            let before = at.word().strip_suffix(program);
            before.is_some_and(|path| path.is_empty() || path.ends_with(['/', '$', '#', '(']))
        };
        if is("ethtool") {
            self.ethtool(at, sheet)?;
        } else if is("sysctl") {
            at.take_any();
            at.take_if(|word| word == "-w" || word.contains('='))?;
            while !at.starts_line() && at.take_if(|word| word.contains('=')).is_some() {}
        } else if is("ip") {
            at.take_any();
            at.take_if(|word| {
                word.starts_with('-') || matches!(word, "l" | "link" | "a" | "addr")
            })?;
        } else if is("sleep") && self.line == sheet.lines {
            at.take_any();
            let seconds = at.take(|word| decimal(word.trim_end_matches([';', 's'])))?;
            self.slept = self.slept.map(|slept| slept + seconds);
        } else {
            return None;
        }
        if self.line != sheet.lines {
            sheet.typed.clear();
        }
        sheet.close();
        Some(())
    }
}

impl Prompt {
    fn ethtool(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        at.take_any();
        let mut command = Some(Command::Speed);
        while let Some(option) = at.take_if(|word| word.starts_with('-')) {
            let known = OPTIONS.iter().find(|(short, long, _)| option == *short || option == *long);
            if !matches!(option, "--json" | "-j" | "-I" | "--include-statistics") {
                command = known.map(|(_, _, command)| *command);
            }
        }
        let interface = if at.starts_line() { None } else { at.take(interface_name) };
        if self.line != sheet.lines {
            *self = Self { line: sheet.lines, slept: None };
            sheet.typed.clear();
        }
        if let Some(command) = command.filter(|_| sheet.typed.len() < TYPED_MAX) {
            let slept = if command == Command::Statistics { self.slept.replace(0.0) } else { None };
            sheet.typed.push_back(Typed { command, interface, slept: slept.filter(|s| *s > 0.0) });
        }
        Some(())
    }
}

/// An interface's name, without the punctuation that follows it in a heading or a command.
pub fn interface_name(word: &str) -> Option<String> {
    let name = word.split(['@', '|', ';', '>']).next()?.trim_end_matches([':', ',', ')']);
    let valid = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    ((1..=127).contains(&name.len()) && name.chars().all(valid)).then(|| name.to_owned())
}
