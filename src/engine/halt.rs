//! Stops the work of a group of threads from outside, for a caller whose process must go on.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static OBEYED: OnceCell<Halt> = const { OnceCell::new() };
}

#[derive(Clone, Default)]
pub struct Halt(Arc<AtomicBool>);

impl Halt {
    /// Makes this thread one of the group.
    pub fn obey(&self) {
        OBEYED.with(|obeyed| _ = obeyed.set(self.clone()));
    }

    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Unwinds without a message if this thread's group was told to stop.
    pub fn check() {
        if OBEYED.with(|obeyed| obeyed.get().is_some_and(|halt| halt.0.load(Relaxed))) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
}
