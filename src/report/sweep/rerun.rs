//! The command that runs one point of a sweep again.

use crate::report::format::shell;
use crate::report::next;
use crate::scenario::{HOST, keys};
use crate::study::sweep::{Axis, Row, Sweep};

/// The `--set` of each key of an axis at one of its steps, or the arguments of a fleet's host.
pub fn sets(sweep: &Sweep, axis: &Axis, step: usize) -> String {
    if axis.keys == [HOST] {
        return shell(&sweep.members()[step].arguments);
    }
    let set = |(key, value)| ["--set".to_owned(), format!("{key}={value}")];
    shell(&Vec::from_iter(axis.at(step).flat_map(set)))
}

/// The start of the command that runs one point.
pub fn stem(sweep: &Sweep) -> String {
    let fixed =
        sweep.design.axes.iter().filter(|axis| axis.len() == 1).map(|axis| sets(sweep, axis, 0));
    let parts =
        [next::command("run", &sweep.arguments).trim_end().to_owned()].into_iter().chain(fixed);
    Vec::from_iter(parts.chain((!sweep.has_ranges).then(|| "--no-range".to_owned()))).join(" ")
}

/// What `--precision` made of a point's replications, to follow its command.
pub fn ending(sweep: &Sweep, row: &Row) -> String {
    match sweep.precision {
        Some(_) if row.replications > 0 => {
            format!(" --set {}={}", keys::run::replications, row.replications)
        }
        _ => String::new(),
    }
}

pub fn command(sweep: &Sweep, row: &Row) -> String {
    let moving = sweep.design.axes.iter().enumerate().filter(|(_, axis)| axis.len() > 1);
    let sets = moving
        .map(|(at, axis)| format!(" {}", sets(sweep, axis, sweep.design.step(row.point, at))));
    stem(sweep) + &sets.collect::<String>() + &ending(sweep, row)
}
