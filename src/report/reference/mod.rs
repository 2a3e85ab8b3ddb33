//! What rxsim knows before it simulates: its scenarios, keys, metrics and costs.

pub mod keys;
pub mod list;
pub mod schema;
pub mod show;

#[cfg(test)]
mod pages;

/// The `version` of these commands' JSON.
const JSON_VERSION: u32 = 1;
