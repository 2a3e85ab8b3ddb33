//! The pool's parts against the kernel's traces, and against plain references.

mod gen_pool;
mod lock;
mod pages;
mod traces;
