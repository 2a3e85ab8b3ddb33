//! What `rxsim reproduce` says of the cases, the corpus and the kernel.

mod answer;
mod cases;
mod corpus;
mod json;
mod kernel;
mod plots;
mod table;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use cases::answer as of_cases;
pub use corpus::answer as of_corpus;
pub use kernel::answer as of_kernel;
