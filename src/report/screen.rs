//! The lines that every command's screen starts with.

use super::format::{plain, wrap};
use super::html::Next;
use crate::scenario::Scenario;
use crate::study::prediction::Prediction;

pub const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 12;

/// `text` beside its label, wrapped to the screen.
pub fn entry(label: &str, text: &str) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    (labels.zip(wrap(text, WIDTH - LABEL_WIDTH)))
        .map(|(label, line)| format!("{label:LABEL_WIDTH$}{line}\n"))
        .collect()
}

/// Several texts, with the label beside the first.
pub fn entries(label: &str, texts: impl IntoIterator<Item = String>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels.zip(texts).map(|(label, text)| entry(label, &text)).collect()
}

/// Commands are never wrapped, so that they can be copied.
pub fn commands(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{:LABEL_WIDTH$}{}\n", "", plain(line))).collect()
}

pub fn next(next: &Next) -> String {
    entry("Next", &next.text) + &commands(&next.commands)
}

/// Why a scenario's host cannot exist, if it cannot.
pub fn impossible(scenario: &Scenario) -> Option<String> {
    let obstacles = scenario.obstacles();
    (!obstacles.is_empty())
        .then(|| format!("This host cannot exist: {}.", obstacles.join("; and ")))
}

/// The line that names a scenario, after any word that it cannot exist.
pub fn title(scenario: &Scenario) -> String {
    let text = match scenario.description() {
        "" => scenario.name().to_owned(),
        description => format!("{}: {description}", scenario.name()),
    };
    let lines = impossible(scenario).into_iter().chain([text]).flat_map(|text| wrap(&text, WIDTH));
    Vec::from_iter(lines).join("\n") + "\n"
}

/// The line that names a prediction's bottleneck, with its evidence.
pub fn bottleneck(prediction: &Prediction) -> String {
    entry("Bottleneck", &format!("{}: {}", prediction.limit(), prediction.reason()))
}
