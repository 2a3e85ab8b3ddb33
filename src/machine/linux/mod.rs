//! Runs an experiment on Linux.

mod facts;
mod meter;
mod netlink;
mod pair;
mod probes;
mod threads;
mod traffic;

use std::time::Duration;

use super::{IDLE_MICROS, Length, Probes, Recording, Run, Task};
use crate::error::{Error, Result};
use pair::Pair;
use probes::Pages;
use traffic::Cores;

/// The time for each kind of wake-up, in microseconds.
const WAKEUPS_MICROS: u64 = 30_000;
/// A loop over this many times the last-level cache finds next to nothing in it.
const COLD_PER_CACHE: usize = 8;
const COLD_MAX: usize = 1 << 30;

pub fn record(tasks: &[Task], length: Length, step: &dyn Fn()) -> Result<Recording> {
    let cores = facts::choose_cores(&threads::allowed_cores()?)?;
    let pair = Pair::new()?;
    let (l2, llc) = facts::cache_sizes(cores.reader);
    let cold = (COLD_PER_CACHE * llc).min(COLD_MAX);
    if facts::free_memory().is_some_and(|free| free < cold + COLD_MAX) {
        let mebibytes = (cold + COLD_MAX) >> 20;
        return Err(Error::new(format!("measuring needs {mebibytes} MiB of free memory")));
    }
    let mut pages = [Pages::new((4 * l2).min(llc / 4).max(2 * l2))?, Pages::new(cold)?];
    let mut recording = Recording {
        machine: facts::machine(),
        has_third_core: cores.napi != cores.sender,
        facts: facts::all(cores.reader),
        probes: Vec::new(),
        runs: Vec::new(),
    };
    let round_trip = || probes::round_trip(cores.sender, cores.reader);
    for task in tasks {
        match *task {
            Task::Probes => recording.probes.push(probe(cores, &mut pages)?),
            Task::Fit(trial) | Task::Check(trial) => {
                let (before, sample) = (round_trip()?, traffic::run(&pair, cores, &trial, length)?);
                let (round_trips, is_check) =
                    ([before, round_trip()?], matches!(task, Task::Check(_)));
                recording.runs.push(Run { trial, is_check, round_trips, sample });
            }
        }
        step();
    }
    Ok(recording)
}

fn probe(Cores { sender, reader, .. }: Cores, [hot, cold]: &mut [Pages; 2]) -> Result<Probes> {
    let [a, b, c, d, e] = IDLE_MICROS.map(|idle| {
        let times = (WAKEUPS_MICROS / idle) as usize;
        probes::wakeup(sender, reader, Duration::from_micros(idle), times)
    });
    Ok(Probes {
        round_trip: probes::round_trip(sender, reader)?,
        cycle: probes::cycle(reader)?,
        hot_copy: hot.copy(reader)?,
        cold_copy: cold.copy(reader)?,
        system_call: probes::system_call(reader)?,
        handover: probes::handover(reader)?,
        tick: probes::tick(reader)?,
        wakeups: [a?, b?, c?, d?, e?],
    })
}
