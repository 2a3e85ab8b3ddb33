//! Results as people and programs read them.

pub mod answer;
pub mod calibrate;
pub mod compare;
pub mod diagnose;
pub mod explain;
pub mod format;
pub mod html;
mod judge;
#[cfg(test)]
mod manual;
pub mod measure;
mod next;
pub mod plan;
pub mod plot;
mod range;
pub mod reference;
pub mod run;
mod scenario_file;
pub mod sweep;
pub mod validate;
mod words;
