//! Questions that take more than one run to answer.

pub mod calibrate;
pub mod compare;
pub mod diagnose;
pub mod explain;
pub mod expr;
pub mod fit;
mod gauge;
pub mod lab;
pub mod limit;
pub mod plan;
pub mod prediction;
pub mod range;
pub mod record;
pub mod runs;
pub mod stats;
pub mod sweep;
pub mod uncertainty;
pub mod validate;
