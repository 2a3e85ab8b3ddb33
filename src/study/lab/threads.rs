//! Work that is spread over rayon's current pool. No result depends on how many threads that has.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::error::{Error, Result};

/// What `work` makes of each item, in their order. Items may take very different times.
pub fn each<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    Vec::from_iter(items).into_par_iter().with_max_len(1).map(work).collect()
}

/// As `get_or_init`, but `find` runs outside the lock, since a thread that waits for runs takes on other work.
pub fn once<T>(cell: &OnceLock<T>, find: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let found = find();
        cell.get_or_init(|| found)
    })
}

pub fn threads() -> usize {
    rayon::current_num_threads()
}

/// Starts so many threads, or one for each core. Call it once, before anything is simulated.
pub fn start_threads(count: Option<usize>) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
    pool.build_global().map_err(|cause| Error::new(format!("cannot start threads: {cause}")))
}

/// Does `work` with one thread, so that its time is that of one core.
pub fn alone<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Starts `work` on so many threads of its own, or one for each core. They end with it, or soon after `halt` is raised.
#[cfg(feature = "python")]
pub fn start_apart(
    count: Option<usize>,
    halt: crate::engine::Halt,
    work: impl FnOnce() + Send + 'static,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
    let pool = pool.start_handler(move |_| halt.obey()).build();
    pool.map_err(|cause| Error::new(format!("cannot start threads: {cause}")))?.spawn(work);
    Ok(())
}
