//! Timers and random streams. Nothing here knows of networks.

mod random;
mod timers;

pub use random::Stream;
pub use timers::{ManyTimers, Timers};
