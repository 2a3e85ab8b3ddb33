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
//! Keys and metrics go by the names that `rxsim keys` lists. A scenario and its `run.seed` always
//! give the same prediction, on any number of threads.

#[doc(hidden)]
pub mod cli;
mod engine;
mod error;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod import;
mod linux;
mod model;
mod report;
mod scenario;
mod study;
mod units;

pub use error::Error;
pub use model::Bottleneck;
pub use scenario::Scenario;
pub use study::prediction::{Prediction, predict};
