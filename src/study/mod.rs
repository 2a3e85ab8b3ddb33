//! Questions that take more than one run to answer.

pub mod bottleneck;
pub mod calibrate;
pub mod change;
pub mod compare;
pub mod diagnose;
pub mod explain;
pub mod expr;
pub mod fit;
pub mod judge;
pub mod lab;
pub mod loss;
#[cfg(feature = "cli")]
pub mod measure;
pub mod plan;
pub mod prediction;
pub mod range;
pub mod record;
pub mod stats;
pub mod sweep;
pub mod trap;
pub mod uncertainty;
pub mod validate;
