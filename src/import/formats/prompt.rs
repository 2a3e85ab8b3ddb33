//! Commands as they were typed. They name the interface for output that does not, time the
//! snapshots of counters, and end the output before them.

use std::collections::BTreeMap;

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Slept};
use crate::import::number::decimal;
use crate::import::sheet::{Sheet, Typed};
use crate::warning::WarningCode;

const OPTIONS: &[(&str, &str, Command)] = &[
    ("-g", "--show-ring", Command::Ring),
    ("-l", "--show-channels", Command::Channels),
    ("-k", "--show-features", Command::Features),
    ("-k", "--show-offload", Command::Features),
    ("-c", "--show-coalesce", Command::Coalesce),
    ("-i", "--driver", Command::Driver),
    ("-S", "--statistics", Command::Statistics),
    ("-a", "--show-pause", Command::Pause),
];
/// The options that change a setting, each with the one that shows it.
const CHANGES: &[(&str, &str, &str)] = &[
    ("-G", "--set-ring", "-g"),
    ("-L", "--set-channels", "-l"),
    ("-K", "--features", "-k"),
    ("-C", "--coalesce", "-c"),
    ("-A", "--pause", "-a"),
];
const PROGRAMS: [&str; 7] =
    ["ethtool", "ip", "nstat", "ss", "proc/net/softnet_stat", "proc/interrupts", "sleep"];
const TYPED_MAX: usize = 32;
/// How far along a line to look for a redirection.
const COMMAND_MAX: usize = 200;

#[derive(Default)]
pub struct Prompt {
    /// The line of the last command.
    line: u64,
    /// For each command: the line on which it last stood, and the seconds slept since.
    slept: BTreeMap<Command, (u64, f64)>,
}

/// Whether the word is this program's name, perhaps after a path or a prompt.
pub fn is_program(word: &str, program: &str) -> bool {
    let before = word.trim_end_matches(';').strip_suffix(program);
    before.is_some_and(|path| path.is_empty() || path.ends_with(['/', '$', '#', '(']))
}

impl Reader for Prompt {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let (word, rest) = (at.word(), at.rest());
        let is = |program: &str| is_program(word, program);
        PROGRAMS.into_iter().any(is).then_some(())?;
        let is_option = |word: &str| word.starts_with('-');
        let (mut interface, mut is_increment) = (None, false);
        at.take_any();
        let command = if is("ethtool") {
            let command = ethtool(at, sheet);
            interface = if at.starts_line() { None } else { at.take(interface_name) };
            command
        } else if is("ip") {
            at.take_if(|word| is_option(word) || matches!(word, "l" | "link" | "a" | "addr"))?;
            if at.has("set") {
                let text = "a typed `ip link set` is not used; `ip -d link show` after it shows what holds";
                sheet.warnings.add(WarningCode::InputUnused, text);
            }
            Some(Command::IpLink)
        } else if is("nstat") {
            is_increment = true;
            while let Some(option) = at.take_if(is_option) {
                is_increment &=
                    option != "--ignore" && (option.starts_with("--") || !option.contains('a'));
            }
            Some(Command::Nstat)
        } else if is("ss") {
            at.take_if(is_option)?;
            Some(Command::Sockets)
        } else if is("proc/net/softnet_stat") {
            Some(Command::Softnet)
        } else if is("proc/interrupts") {
            Some(Command::Interrupts)
        } else if is("sleep") && !self.slept.is_empty() {
            let seconds = at.take(|word| decimal(word.trim_end_matches([';', 's'])))?;
            self.slept.values_mut().for_each(|(_, slept)| *slept += seconds);
            None
        } else {
            return None;
        };
        if self.line != sheet.lines {
            self.line = sheet.lines;
            sheet.typed.retain(|typed| typed.is_redirected);
        }
        if let Some(command) = command.filter(|_| sheet.typed.len() < TYPED_MAX) {
            let last = self.slept.insert(command, (self.line, 0.0));
            let slept = last.filter(|(_, seconds)| *seconds > 0.0);
            let slept = slept.map(|(line, seconds)| Slept { seconds, is_loose: line != self.line });
            let own = rest[..rest.floor_char_boundary(COMMAND_MAX)].split(['\n', ';']).next();
            let is_redirected =
                own.is_some_and(|own| own.contains(" >") && !own.contains("/dev/null"));
            sheet.typed.push_back(Typed { command, interface, slept, is_redirected, is_increment });
        }
        sheet.close();
        Some(())
    }
}

/// Takes the options, and gives the command if it is one that shows something.
fn ethtool(at: &mut Cursor, sheet: &mut Sheet) -> Option<Command> {
    let mut command = Some(Command::Speed);
    while let Some(option) = at.take_if(|word| word.starts_with('-')) {
        let known = OPTIONS.iter().find(|(short, long, _)| option == *short || option == *long);
        if !matches!(option, "--json" | "-j" | "-I" | "--include-statistics") {
            command = known.map(|(_, _, command)| *command);
        }
        if let Some((set, _, show)) = CHANGES.iter().find(|one| option == one.0 || option == one.1)
        {
            sheet.warnings.add(
                WarningCode::InputUnused,
                format!(
                    "a typed `ethtool {set}` is not used, since the driver may round or refuse it; \
                 `ethtool {show}` after it shows what holds"
                ),
            );
        }
    }
    command
}

/// An interface's name, without the punctuation that follows it in a heading or a command.
pub fn interface_name(word: &str) -> Option<String> {
    let name = word.split(['@', '|', ';', '>']).next()?.trim_end_matches([':', ',', ')']);
    let valid = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    ((1..=127).contains(&name.len()) && name.chars().all(valid)).then(|| name.to_owned())
}
