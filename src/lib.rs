//! A discrete-event simulator of Linux's NIC receive path.

#[doc(hidden)]
pub mod cli;
mod engine;
mod error;
mod files;
mod import;
mod model;
mod report;
mod scenario;
mod study;
mod units;

pub use error::Error;
pub use model::Bottleneck;
pub use scenario::Scenario;
pub use study::prediction::{Prediction, predict};
