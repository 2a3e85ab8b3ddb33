//! A discrete-event simulator of Linux's NIC receive path.
//!
//! ```text
//! sender -> link -> NIC (header split, HW GRO) -> RX ring -> NAPI, GRO -> socket -> application
//!    ^                                               ^                      |            |
//!    +--------------- ACKs, window ------------------|----------------------+            |
//!                              provider <-> page pools (cache, ring, lock) <-- release --+
//! ```
//!
//! Throughput is not computed from a formula. It comes out of finite buffers, busy CPUs and TCP's
//! feedback, with every cycle charged to a CPU, a context and a kernel function.
//!
//! A [`Scenario`] describes a host, its traffic and its application. [`predict`] simulates it
//! several times and returns a [`Prediction`].
//!
//! ```
//! use rxsim::{Bottleneck, Scenario, predict};
//!
//! let scenario = Scenario::load("talk/devmem-2cpu-hwgro")?
//!     .with("run.duration", "50ms")?
//!     .with("link.rate", "25Gbps")?;
//! let prediction = predict(&scenario);
//!
//! assert_eq!(prediction.bottleneck(), Bottleneck::Link);
//! assert!(prediction.throughput_gbps() > 24.0);
//! println!("{:?}% of a core", prediction.metric("cpu.total_pct"));
//! # Ok::<(), rxsim::Error>(())
//! ```
//!
//! [`sweep`], [`plan`], [`compare`], [`explain`], [`diagnose`] and [`import()`] answer the questions that the
//! program's commands of those names do. The program itself is behind the default feature `cli`.
//!
//! Keys and metrics go by the names that `rxsim keys` lists. A scenario and its `run.seed` always
//! give the same prediction, on any number of threads.

// Without the program, what only its reports read is left unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod error;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod import;
mod library;
mod linux;
#[cfg(feature = "cli")]
mod machine;
mod model;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "cli")]
mod report;
mod scenario;
mod study;
mod units;
mod warning;

pub use error::Error;
pub use library::{
    Cause, Comparison, Diagnosis, Difference, Explanation, ImportOptions, Imported, Plan, Setting,
    Suggestion, Sweep, SweepPoint, compare, diagnose, explain, import, plan, sweep, sweep_fleet,
};
pub use model::Bottleneck;
pub use scenario::Scenario;
pub use study::prediction::{Prediction, predict};
pub use warning::WarningCode;
