//! Results as people and programs read them.

pub mod calibrate;
pub mod compare;
pub mod corpus;
pub mod diagnose;
pub mod explain;
pub mod format;
pub mod html;
mod judge;
pub mod kernel;
#[cfg(test)]
mod manual;
mod next;
pub mod plan;
pub mod plot;
mod range;
pub mod reference;
pub mod reproduce;
pub mod run;
mod screen;
pub mod sweep;
