//! What the NIC does for one RX queue.

mod moderation;
mod ring;

pub use moderation::Moderation;
pub use ring::{Completion, RxRing};
