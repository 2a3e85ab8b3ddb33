//! A list of warnings that neither repeats itself nor grows without end.

use super::limits::WARNINGS_MAX;

#[derive(Clone, Debug, Default)]
pub struct Warnings(Vec<String>);

impl Warnings {
    pub fn add(&mut self, text: impl Into<String>) {
        let text = text.into();
        if self.0.len() < WARNINGS_MAX && !self.0.contains(&text) {
            self.0.push(text);
        } else if self.0.len() == WARNINGS_MAX && !self.0.contains(&text) {
            self.0.push("further warnings are left out".to_owned());
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }
}
