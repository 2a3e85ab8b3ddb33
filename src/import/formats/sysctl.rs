//! `sysctl`, the kernel's configuration, and `grep -H .` on files under `/proc/sys` and `/sys`.

use serde_json::Value;

use super::Reader;
use super::prompt::{interface_name, is_program};
use crate::import::cursor::Cursor;
use crate::import::facts::Command;
use crate::import::number::integer;
use crate::import::sheet::Sheet;
use crate::units::Bytes;

/// What bears on receiving, with how many numbers each holds. `sysctl -a` prints a thousand more.
const KEPT: &[(&str, usize)] = &[
    ("net.ipv4.tcp_rmem", 3),
    ("net.ipv4.tcp_wmem", 3),
    ("net.ipv4.tcp_moderate_rcvbuf", 1),
    ("net.ipv4.tcp_timestamps", 1),
    ("net.core.rmem_default", 1),
    ("net.core.rmem_max", 1),
    ("net.core.wmem_max", 1),
    ("net.core.optmem_max", 1),
    ("net.core.netdev_budget", 1),
    ("net.core.netdev_budget_usecs", 1),
    ("net.core.skb_defer_max", 1),
    ("net.core.max_skb_frags", 1),
    ("net.core.netdev_max_backlog", 1),
    ("net.core.somaxconn", 1),
    ("net.core.busy_poll", 1),
    ("net.core.busy_read", 1),
    ("CONFIG_MAX_SKB_FRAGS", 1),
    ("CONFIG_HZ", 1),
];
const SYSFS: [&str; 3] = ["napi_defer_hard_irqs", "gro_flush_timeout", "threaded"];

const QUOTES: [char; 3] = ['"', '\'', ';'];
/// A longer line has lost its breaks, so a `#` in it is no comment to its end.
const COMMENT_MAX: usize = 200;

#[derive(Default)]
pub struct Sysctl;

impl Reader for Sysctl {
    fn read(&mut self, at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
        let word = at.word();
        if word.starts_with("/sys/") {
            return sysfs(at, sheet);
        }
        if word.starts_with(['#', ';']) {
            return comment(at);
        }
        if word == "echo" {
            return echo(at, sheet);
        }
        // In sysctl.conf, this says to go on after a failure.
        if word.starts_with("-net.") || word.starts_with("\"net.") || word.starts_with("'net.") {
            at.skip(1);
        }
        let word = at.word();
        ["net.", "/proc/sys/net/", "CONFIG_"].iter().find(|start| word.starts_with(**start))?;
        let label = word.split(['=', ':']).next()?;
        let name = label.trim_start_matches("/proc/sys/").replace('/', ".");
        let &(name, length) = KEPT.iter().find(|(kept, _)| *kept == name)?;
        at.skip(label.len());
        at.word().starts_with(['=', ':']).then(|| at.skip(1))?;
        let command =
            if name.starts_with("CONFIG_") { Command::KernelConfig } else { Command::Sysctl };
        let mut number = || at.take(|word| integer(word.trim_matches(QUOTES)));
        match (0..length).map(|_| number()).collect::<Option<Vec<u64>>>() {
            Some(numbers) => put(sheet, command, name, numbers),
            None => {
                let wanted = if length == 1 { "a number" } else { "three numbers" };
                sheet.warn(format!("{name} is not followed by {wanted}, and is left out"));
                return None;
            }
        }
        Some(())
    }
}

fn put(sheet: &mut Sheet, command: Command, name: &str, numbers: Vec<u64>) {
    match numbers[..] {
        [number] => sheet.put(command, name, number),
        _ => sheet.put(command, name, numbers),
    }
}

/// Skips a setting that is commented out. A `#` before a command is root's prompt.
fn comment(at: &mut Cursor) -> Option<()> {
    let (line, _) = at.rest()[..at.rest().floor_char_boundary(COMMENT_MAX)].split_once('\n')?;
    let start = KEPT.iter().filter_map(|(name, _)| line.find(name)).min()?;
    let is_command = line[..start]
        .split(' ')
        .any(|word| ["sysctl", "grep"].iter().any(|name| is_program(word, name)));
    (!is_command).then(|| at.skip(line.len()))
}

/// `echo 600 > /proc/sys/net/core/netdev_budget`, or the same through `tee`.
fn echo(at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
    at.take_any();
    let numbers = std::iter::from_fn(|| at.take(|word| integer(word.trim_matches(QUOTES))));
    let numbers: Vec<u64> = numbers.take(3).collect();
    while at.take_if(|word| matches!(word, "|" | "sudo" | "tee")).is_some() {}
    let path = at.take_any()?.trim_start_matches('>').trim_end_matches(';');
    if let [number] = numbers[..]
        && path.starts_with("/sys/")
    {
        return sysfs(&mut Cursor::new(&format!("{path}:{number}")), sheet);
    }
    let name = path.strip_prefix("/proc/sys/")?.replace('/', ".");
    KEPT.contains(&(&name, numbers.len())).then(|| put(sheet, Command::Sysctl, &name, numbers))
}

/// Takes back the setting that a complaint names.
pub fn withdraw(complaint: &str, sheet: &mut Sheet) {
    let dotted = complaint.replace('/', ".");
    let words =
        dotted.split([' ', '"', '\'', ':']).map(|word| word.trim_start_matches(".proc.sys."));
    for name in words.filter(|word| KEPT.iter().any(|(kept, _)| kept == word)) {
        let mut blocks = sheet.facts.parameters.iter_mut().rev().take(2);
        blocks.find_map(|block| block.values.shift_remove(name));
    }
}

fn sysfs(at: &mut Cursor, sheet: &mut Sheet) -> Option<()> {
    let (path, text) = at.take_any()?.rsplit_once(':')?;
    if path.ends_with("/cache/index3/size") {
        let size: Bytes = text.parse().ok()?;
        sheet.open(Command::Sysfs, None);
        sheet.put(Command::Sysfs, "llc_bytes", size.0);
        return Some(());
    }
    let (interface, name) = path.strip_prefix("/sys/class/net/")?.split_once('/')?;
    let (interface, value) = (interface_name(interface), Value::from(integer(text)?));
    SYSFS.contains(&name).then_some(())?;
    let continues = sheet.block().is_some_and(|block| {
        block.command == Command::Sysfs
            && block.interface == interface
            && !block.values.contains_key(name)
    });
    if !continues {
        sheet.open(Command::Sysfs, interface);
    }
    sheet.put(Command::Sysfs, name, value);
    Some(())
}
