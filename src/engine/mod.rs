//! Timers and random streams. Nothing here knows of networks.

#[cfg(feature = "python")]
mod halt;
mod random;
mod timers;

#[cfg(feature = "python")]
pub use halt::Halt;
pub use random::Stream;
pub use timers::{ManyTimers, Timers};
