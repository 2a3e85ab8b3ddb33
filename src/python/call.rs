//! Runs a study while Python goes on, reports how far it is, and stops it on Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::prelude::*;

use crate::engine::Halt;
use crate::error::Result;
use crate::study::lab;

const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// A total of 0 is not known.
#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    pub fn expect(&self, total: usize) {
        self.total.store(total, Relaxed);
    }

    pub fn step(&self) {
        self.done.fetch_add(1, Relaxed);
    }
}

/// The threads to use, and what to call with the steps that are done and their total.
#[derive(FromPyObject)]
pub struct Call(Option<usize>, Py<PyAny>);

impl Call {
    pub fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (Self(threads, report), halt) = (self, Halt::default());
        let (progress, (sender, mut receiver)) = (Arc::new(Progress::default()), mpsc::channel());
        let shared = Arc::clone(&progress);
        let task = move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&shared)))));
        lab::start_apart(threads, halt.clone(), task)?;
        loop {
            let waiting = &mut receiver;
            if let Ok(ending) = py.detach(move || waiting.recv_timeout(LOOK_INTERVAL)) {
                return Ok(ending.unwrap_or_else(|bug| resume_unwind(bug))?);
            }
            let counts = (progress.done.load(Relaxed), progress.total.load(Relaxed));
            if let Err(interrupt) = py.check_signals().and_then(|()| report.call1(py, counts)) {
                halt.raise();
                // A sweep must have let go of its folder before the caller tries again.
                py.detach(move || drop(receiver.recv()));
                return Err(interrupt);
            }
        }
    }
}
