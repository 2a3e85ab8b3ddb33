//! The keys that a recording gives without a fit.

use crate::error::{Error, Result};
use crate::import::Setting;
use crate::machine::{IDLE_MICROS, Probes, Recording, Run};
use crate::scenario::{Key, Value, all_keys, find_key, keys};
use crate::study::stats::{median, three_digits};
use crate::warning::{WarningCode, Warnings};

/// A wake-up that takes this many times as long after a long sleep comes out of a deep state.
const DEEP_FACTOR: f64 = 1.5;

/// The median of one figure over the probes.
pub fn typical(recording: &Recording, figure: impl Fn(&Probes) -> f64) -> f64 {
    median(&Vec::from_iter(recording.probes.iter().map(figure)))
}

pub fn typical_round_trip(recording: &Recording) -> f64 {
    median(&Vec::from_iter(recording.runs.iter().map(Run::round_trip)))
}

/// `number`, with three digits and within the key's bounds.
fn value(key: &Key, number: f64) -> Value {
    let Some((least, most)) = key.kind.bounds() else { return Value::Number(number) };
    let [low, high] = [&least, &most].map(|bound| bound.number().unwrap_or(number));
    least.like(three_digits(number).clamp(low, high))
}

pub fn round_trip(seconds: f64) -> Value {
    value(keys::host::core_round_trip, 1e-9 * (1e9 * seconds).round())
}

pub fn settings(recording: &Recording, warnings: &mut Warnings) -> Result<Vec<Setting>> {
    let is_time = |probes: &Probes| {
        let Probes {
            cycle, round_trip, hot_copy, cold_copy, system_call, handover, wakeups, ..
        } = *probes;
        let wakeups = wakeups.iter().flat_map(|one| [one.delay, one.waker, one.sleeper]);
        let mut all = wakeups.chain([
            cycle,
            round_trip,
            hot_copy,
            cold_copy,
            system_call,
            handover,
            probes.tick,
        ]);
        all.all(|time| (1e-13..1e3).contains(&time))
    };
    if recording.probes.is_empty() || !recording.probes.iter().all(is_time) {
        return Err(Error::new("the clock and the copies were not timed"));
    }
    let mut settings = Vec::new();
    for fact in &recording.facts {
        let key = find_key(&fact.key)?;
        settings.retain(|earlier: &Setting| earlier.key != key);
        match key.parse(&fact.value) {
            Ok(value) => settings.push(Setting { key, value, origin: fact.origin.clone() }),
            Err(cause) => {
                warnings.add(WarningCode::Assumed, format!("{key} keeps its default: {cause}"))
            }
        }
    }
    let mut set = |key: &'static Key, value, origin: &str| {
        if settings.iter().all(|stated: &Setting| stated.key != key) {
            settings.push(Setting { key, value, origin: origin.to_owned() });
        }
    };
    use keys::host::*;
    set(costs_from, Value::Word("measure"), "so that answers say it");
    set(keys::kernel::overhead, Value::Number(1.0), "the costs are this kernel's own");
    set(clock, value(clock, 1.0 / typical(recording, |one| one.cycle)), "measured");
    // One round trip would stand for all, and hide which cores are far apart.
    let states = |key: &Key, value| {
        recording.facts.iter().any(|one| one.key == key.name && one.value != value)
    };
    let has_far_cores = states(numa_nodes, "1") || states(complex_cores, "all");
    let key = if has_far_cores { costs_round_trip } else { core_round_trip };
    set(key, round_trip(typical_round_trip(recording)), "measured between two neighbouring cores");

    set(tick, value(tick, typical(recording, |one| one.tick)), "measured");

    let delays: [f64; IDLE_MICROS.len()] =
        std::array::from_fn(|at| typical(recording, |one| one.wakeups[at].delay));
    // The waker has work left once it has sent the interrupt, and the sleeper has it in going to sleep again.
    let working = typical(recording, |one| one.wakeups[0].waker.midpoint(one.wakeups[0].sleeper));
    let [shallow, .., deep] = delays;
    set(wakeup_delay, value(wakeup_delay, shallow - working), "measured");
    set(deep_idle_exit, value(deep_idle_exit, deep - shallow), "measured after 3 ms of idling");
    let first_deep = delays.iter().position(|delay| *delay > shallow.midpoint(deep));
    let after = first_deep.filter(|_| deep > DEEP_FACTOR * shallow).map(|at| {
        value(deep_idle_after, 1e-6 * ((IDLE_MICROS[at - 1] * IDLE_MICROS[at]) as f64).sqrt())
    });
    set(deep_idle_after, after.unwrap_or(Value::Word("never")), "measured");
    settings.sort_by_key(|one| all_keys().position(|key| key == one.key));
    Ok(settings)
}
