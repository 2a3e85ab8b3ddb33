//! Commands as they were typed. They name the interface for output that does not, time the
//! snapshots of counters, and end the output before them.

use std::collections::BTreeMap;

use super::Reader;
use crate::import::cursor::Cursor;
use crate::import::facts::{Command, Filter, Slept};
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
const PROGRAMS: [&str; 9] =
    ["ethtool", "ip", "nstat", "netstat", "ifconfig", "ss", "sleep", "curl", "wget"];
/// What one scrape of node_exporter stands for.
const SCRAPED: [Command; 3] = [Command::Nstat, Command::Softnet, Command::NetDev];
const FILES: [(&str, Command); 5] = [
    ("proc/net/softnet_stat", Command::Softnet),
    ("proc/interrupts", Command::Interrupts),
    ("proc/net/dev", Command::NetDev),
    ("proc/net/snmp", Command::Nstat),
    ("proc/net/netstat", Command::Nstat),
];
const TYPED_MAX: usize = 32;
/// How far along a line to look for a redirection.
const COMMAND_MAX: usize = 200;
const LOOP_MAX: usize = 600;

#[derive(Default)]
pub struct Prompt {
    /// The line of the last command.
    line: u64,
    /// For each command: the line on which it last stood, and the seconds slept since.
    slept: BTreeMap<Command, (u64, f64)>,
    /// The loop that is being read: the bytes that are left after it, and the seconds that a round sleeps.
    looping: Option<(usize, f64)>,
}

/// The seconds of `sleep 2`, `sleep 0.5s` or `sleep 1m`.
fn seconds(word: &str) -> Option<f64> {
    let word = word.split([';', '&', ')']).next()?;
    let mut units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)].into_iter();
    units.find_map(|(unit, seconds)| Some(decimal(word.strip_suffix(unit)?)? * seconds))
}

/// How long the loop is that starts here, and how long a round of it sleeps.
fn round(at: &Cursor) -> Option<(usize, f64)> {
    let (body, _) = at.ahead(LOOP_MAX).split_once("done")?;
    let words = Vec::from_iter(body.split([' ', '\n', ';']).filter(|word| !word.is_empty()));
    words.contains(&"do").then_some(())?;
    let sleeps = words.windows(2).filter(|pair| pair[0] == "sleep");
    Some((body.len(), sleeps.filter_map(|pair| seconds(pair[1])).sum()))
}

/// What the rest of a pipeline leaves out.
fn filter(pipeline: &str) -> Filter {
    let is_filter = |stage: &&str| {
        let program = stage.split_whitespace().next().unwrap_or("");
        program.ends_with("grep") || ["head", "tail", "awk", "sed", "rg"].contains(&program)
    };
    let drops_zeros =
        |stage: &&str| stage.contains(" -v") && stage.contains('0') && !stage.contains('_');
    let filters = Vec::from_iter(pipeline.split('|').skip(1).filter(is_filter));
    match &filters[..] {
        [] => Filter::Nothing,
        all if all.iter().all(drops_zeros) => Filter::Zeros,
        _ => Filter::Rows,
    }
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
        if ["while", "for", "until"].into_iter().any(is) {
            let (length, seconds) = round(at)?;
            self.looping = Some((rest.len() - length, seconds));
            return at.take_any().map(drop);
        }
        let file = FILES.iter().find(|(path, _)| is(path)).map(|(_, command)| *command);
        (file.is_some() || PROGRAMS.into_iter().any(is)).then_some(())?;
        let repeats = self.looping.filter(|(left, _)| rest.len() > *left).map(|(_, it)| it);
        let mut is_silent = false;
        let is_option = |word: &str| word.starts_with('-');
        let (mut interface, mut is_increment) = (None, false);
        let is_scrape = is("curl") || is("wget");
        at.take_any();
        let command = if file.is_some() {
            file
        } else if is_scrape {
            at.ahead(COMMAND_MAX).split('\n').next()?.contains("/metrics").then_some(None)?
        } else if is("ethtool") {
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
                is_silent |= matches!(option, "-n" | "--nooutput");
            }
            Some(Command::Nstat)
        } else if is("netstat") {
            let option = at.take_if(is_option)?;
            let shows = [('s', Command::Nstat), ('i', Command::NetDev)];
            shows.into_iter().find(|(letter, _)| option.contains(*letter)).map(|one| one.1)
        } else if is("ifconfig") {
            let is_name = |name: &String| name.contains(|c: char| c.is_ascii_digit());
            interface = at.attempt(|at| {
                (!at.starts_line()).then(|| at.take(interface_name).filter(is_name))?
            });
            Some(Command::NetDev)
        } else if is("ss") {
            at.take_if(is_option)?;
            Some(Command::Sockets)
        } else if is("sleep") && !self.slept.is_empty() {
            let seconds = at.take(seconds)?;
            self.slept.values_mut().for_each(|(_, slept)| *slept += seconds);
            None
        } else {
            return None;
        };
        if self.line != sheet.lines {
            self.line = sheet.lines;
            sheet.typed.retain(|typed| typed.is_redirected);
        }
        let commands = command.into_iter().chain(SCRAPED.into_iter().filter(|_| is_scrape));
        for command in commands.take(TYPED_MAX.saturating_sub(sheet.typed.len())) {
            let interface = interface.clone();
            let last = self.slept.insert(command, (self.line, 0.0));
            let slept = last.filter(|(_, seconds)| *seconds > 0.0);
            let slept = slept.map(|(line, seconds)| Slept { seconds, is_loose: line != self.line });
            let own = rest[..rest.floor_char_boundary(COMMAND_MAX)].split(['\n', ';']).next();
            let own = own.and_then(|own| own.split("&&").next()).unwrap_or("");
            let is_discarded = own.contains("/dev/null") && !own.contains("2>");
            let is_redirected = own.contains(" >") && !own.contains("/dev/null");
            let filter = filter(own);
            let typed =
                Typed { command, interface, slept, is_redirected, is_increment, filter, repeats };
            if repeats == Some(0.0) && typed.interface.is_none() && own.contains(" $") {
                // Each round is another interface, and one that prints nothing would shift their names.
                let named = |at| Typed { interface: Some(format!("$DEV{at}")), ..typed.clone() };
                sheet.typed.extend((1..TYPED_MAX).map(named));
            } else if !is_silent && !is_discarded {
                sheet.typed.push_back(typed);
            }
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
