//! Page pools, their producer locks, and the providers behind them.

mod fragments;
mod gen_pool;
mod lock;
mod page_pool;
mod provider;
#[cfg(test)]
mod tests;

pub use fragments::{Fragment, Fragments};
pub use lock::{Claim, SpinLock};
pub use page_pool::{BULK_MAX, PagePool, REFILL_BATCH, Recycled, Supply};
pub use provider::Provider;
