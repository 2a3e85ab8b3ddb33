//! Error messages that were pasted in place of output, or in the middle of it.

use super::{Format, sysctl};
use crate::import::clean::excerpt;
use crate::import::facts::Command;
use crate::import::sheet::Sheet;

const COMPLAINTS: [&str; 23] = [
    "netlink error",
    "Netlink error",
    "bad command line",
    "Cannot get ",
    "command not found",
    ": not found",
    "Permission denied",
    "permission denied",
    "Operation not supported",
    "Operation not permitted",
    "No such device",
    "No such file",
    "no stats available",
    "No data available",
    "does not exist",
    "iperf3: error",
    "iperf3: interrupt",
    "cannot stat",
    "has no samples",
    "perf_event_paranoid setting",
    "failed to open",
    "Invalid argument",
    "Read-only file system",
];

/// Warns if the line is a tool's complaint.
pub fn check(line: &str, sheet: &mut Sheet) {
    // `contains` is much faster than `find`, and most lines hold none.
    let found = COMPLAINTS.iter().filter(|words| line.contains(*words));
    let Some(start) = found.filter_map(|words| line.find(words)).min() else { return };
    // A long line has lost its breaks, and most of it is something else.
    let message = if line.len() > 160 { &line[start..] } else { line };
    // JSON's own errors are reported by its readers.
    if line.starts_with(['"', '{']) {
        return;
    }
    sysctl::withdraw(message, sheet);
    let just_typed = sheet.is_active(Format::Prompt) && sheet.typed.len() == 1;
    // Bare `ethtool WORD` may have been prose.
    let typed = sheet.typed.pop_front_if(|typed| just_typed && typed.command != Command::Speed);
    let command =
        typed.map_or("a command".to_owned(), |typed| format!("`{}`", typed.command.name()));
    sheet.warn(format!("{command} failed: {}", excerpt(message)));
}
