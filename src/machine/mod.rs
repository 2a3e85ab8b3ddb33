//! Experiments on the machine that rxsim runs on. Nothing else in rxsim looks at it.

#[cfg(target_os = "linux")]
mod linux;
mod recording;

#[cfg(target_os = "linux")]
pub use linux::record;
pub use recording::*;

/// One step of an experiment.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    Probes,
    Fit(Trial),
    Check(Trial),
}

#[cfg(not(target_os = "linux"))]
pub fn record(_: &[Task], _: Length, _: &dyn Fn()) -> crate::error::Result<Recording> {
    Err(crate::error::Error::new(
        "measuring needs Linux, since it times Linux's own receive path; run it on the host in question",
    ))
}
