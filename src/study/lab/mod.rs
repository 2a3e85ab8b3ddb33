//! Runs scenarios, as often as a question needs.

mod threads;

pub use threads::each;
