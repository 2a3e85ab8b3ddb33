//! Questions that take more than one run to answer.

pub mod bottleneck;
pub mod calibrate;
pub mod change;
pub mod compare;
pub mod corpus;
pub mod diagnose;
pub mod explain;
pub mod expr;
pub mod fit;
pub mod judge;
pub mod kernel;
pub mod lab;
pub mod plan;
pub mod prediction;
pub mod range;
pub mod record;
pub mod reproduce;
pub mod stats;
pub mod sweep;
pub mod uncertainty;
