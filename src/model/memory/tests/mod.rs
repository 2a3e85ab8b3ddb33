//! The pool's parts against the kernel's traces, and against plain references.

mod gen_pool;
mod pages;
mod tokens;
mod traces;
