//! Work that is spread over rayon's current pool. No result depends on how many threads that has.

use rayon::prelude::*;

/// What `work` makes of each item, in their order. Items may take very different times.
pub fn each<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    Vec::from_iter(items).into_par_iter().with_max_len(1).map(work).collect()
}

pub fn threads() -> usize {
    rayon::current_num_threads()
}
