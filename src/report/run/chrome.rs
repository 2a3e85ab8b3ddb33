//! A trace in Chrome's trace event format, which Perfetto opens.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::model::{PoolKind, Trace};
use crate::units::Time;

/// The format has only processes and threads, so these stand for the groups of tracks.
const CPUS: u64 = 1;
const LOCKS: u64 = 2;
const POOLS: u64 = 3;

/// Viewers need thread ids that differ from each other and from the processes'.
fn cpu_track(core: u64) -> (u64, u64) {
    (CPUS, 10_000 + core)
}

fn lock_track(queue: usize, pool: PoolKind) -> (u64, u64) {
    (LOCKS, 20_000 + 2 * queue as u64 + pool as u64)
}

/// An event that lasts. Its ends are whole nanoseconds, as Perfetto keeps them, since rounding a
/// start and a length apart would make neighbours overlap.
fn slice((pid, tid): (u64, u64), name: &str, category: &str, from: Time, to: Time) -> Value {
    let (from, to) = (from.0 / 1000, to.0 / 1000);
    let (ts, dur) = (from as f64 / 1e3, to.saturating_sub(from) as f64 / 1e3);
    json!({ "ph": "X", "pid": pid, "tid": tid, "name": name, "cat": category, "ts": ts, "dur": dur })
}

fn label(kind: &str, (pid, tid): (u64, u64), name: &str) -> Value {
    json!({ "ph": "M", "pid": pid, "tid": tid, "name": kind, "args": { "name": name } })
}

/// The whole file, with an event on each line.
pub fn trace(trace: &Trace) -> String {
    let groups = [(CPUS, "CPUs"), (LOCKS, "Producer locks"), (POOLS, "Page pools")]
        .map(|(pid, name)| label("process_name", (pid, pid), name));
    let cores: BTreeSet<u64> = (trace.steps.iter().map(|step| step.core))
        .chain(trace.locks.iter().map(|lock| lock.core))
        .collect();
    let cores =
        cores.into_iter().map(|core| label("thread_name", cpu_track(core), &format!("CPU {core}")));
    let locks: BTreeSet<_> = trace.locks.iter().map(|lock| (lock.queue, lock.pool)).collect();
    let locks = locks.into_iter().map(|(queue, pool)| {
        let name = format!("queue {queue} {} lock", pool_name(pool));
        label("thread_name", lock_track(queue, pool), &name)
    });

    let steps = (trace.steps.iter())
        .map(|one| slice(cpu_track(one.core), one.label, one.context.name(), one.start, one.end));
    let waits = trace.locks.iter().filter(|lock| lock.granted > lock.requested).map(|lock| {
        let name = format!("spin on {} lock", pool_name(lock.pool));
        slice(cpu_track(lock.core), &name, "wait", lock.requested, lock.granted)
    });
    let holds = trace.locks.iter().map(|lock| {
        let (track, name) = (lock_track(lock.queue, lock.pool), format!("CPU {}", lock.core));
        let mut hold = slice(track, &name, "hold", lock.granted, lock.released);
        let wait_ns = lock.granted.saturating_sub(lock.requested).0 as f64 / 1e3;
        hold["args"] = json!({ "handoff": lock.handoff, "wait_ns": wait_ns });
        hold
    });
    let levels = trace.levels.iter().map(|level| {
        json!({
            "ph": "C",
            "pid": POOLS,
            "name": format!("queue {} {} pool", level.queue, pool_name(level.pool)),
            "ts": (level.time.0 / 1000) as f64 / 1e3,
            "args": { "cache": level.cache, "ring": level.ring },
        })
    });

    let names = groups.into_iter().chain(cores).chain(locks);
    let events = names.chain(steps).chain(waits).chain(holds).chain(levels);
    let lines: Vec<String> = events.map(|event| event.to_string()).collect();
    format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", lines.join(",\n"))
}

fn pool_name(pool: PoolKind) -> &'static str {
    match pool {
        PoolKind::Header => "header",
        PoolKind::Payload => "payload",
    }
}
