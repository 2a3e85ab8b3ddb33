//! What `rxsim reproduce` says of the cases, the corpus and the kernel.

mod cases;
mod corpus;
pub mod json;
mod kernel;
mod live;
mod plots;
mod table;
#[cfg(test)]
mod tests;

pub use cases::answer as of_cases;
pub use corpus::answer as of_corpus;
pub use kernel::answer as of_kernel;
pub use live::answer as of_live;

use super::answer::{Answer, Place};

/// Puts the top of its page on an answer's screen, with the sentences that back the headline.
fn headed<'a>(mut answer: Answer<'a>, detail: String) -> Answer<'a> {
    let (headline, certainty) = (format!("{}.", answer.headline), answer.certainty.clone());
    answer.caption = vec![answer.title.clone()];
    answer
        .say(Place::Top, "Answer", [headline])
        .say(Place::Lead, "", Some(detail).filter(|text| !text.is_empty()))
        .say(Place::Top, "How sure", [certainty]);
    answer
}
