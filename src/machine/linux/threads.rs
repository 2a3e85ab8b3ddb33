//! Threads on chosen cores, and the time that they have had.

use std::fmt::Display;
use std::thread;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

use crate::error::{Error, Result};

pub const THIS_THREAD: Pid = Pid::from_raw(0);

pub trait Doing<T> {
    /// `action` completes "cannot ...".
    fn doing(self, action: &str) -> Result<T>;
}

impl<T, E: Display> Doing<T> for Result<T, E> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|cause| Error::new(format!("cannot {action}: {cause}")))
    }
}

/// The cores that this process may use.
pub fn allowed_cores() -> Result<Vec<usize>> {
    let set = sched_getaffinity(THIS_THREAD).doing("list the cores")?;
    Ok((0..CpuSet::count()).filter(|&core| set.is_set(core) == Ok(true)).collect())
}

pub fn pin(thread: Pid, core: usize) -> Result<()> {
    let mut set = CpuSet::new();
    (set.set(core).and_then(|()| sched_setaffinity(thread, &set)))
        .doing(&format!("move a thread to core {core}"))
}

/// This thread's CPU time in seconds.
pub fn cpu_time() -> f64 {
    let time = clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID);
    time.map_or(0.0, |time| std::time::Duration::from(time).as_secs_f64())
}

/// Does both at once, in threads of their own, so that a change of core or namespace ends with them.
pub fn both<A: Send, B: Send>(
    one: impl FnOnce() -> Result<A> + Send,
    other: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    thread::scope(|scope| {
        let one = thread::Builder::new().spawn_scoped(scope, one).doing("start a thread")?;
        let other = apart(other);
        Ok((join(one)?, other?))
    })
}

pub fn apart<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        join(thread::Builder::new().spawn_scoped(scope, work).doing("start a thread")?)
    })
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
