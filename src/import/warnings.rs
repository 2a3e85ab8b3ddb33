//! A list of warnings that does not grow without end.

use super::limits::WARNINGS_MAX;
use crate::warning::{self, WarningCode};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warnings(warning::Warnings);

impl Warnings {
    pub fn add(&mut self, code: WarningCode, text: impl Into<String>) {
        let text = text.into();
        if self.0.len() < WARNINGS_MAX {
            self.0.add(code, text);
        } else if !self.0.contains(&text) {
            self.0.add(WarningCode::Truncated, "further warnings are left out");
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self) -> warning::Warnings {
        self.0
    }
}
