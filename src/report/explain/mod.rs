//! A ranking of changes as a screen, as JSON and as a page.

mod json;
mod page;
mod text;

use std::path::PathBuf;

pub use json::json;

use super::run;
use super::screen::{bottleneck, commands, entry, title};
use crate::error::Result;
use crate::files::Out;
use crate::study::explain::{Explanation, Verdict};

/// What `rxsim explain` prints. `all` lists the changes that gain nothing too.
pub fn screen(explanation: &Explanation, all: bool) -> String {
    let base = &explanation.base;
    let mut answer = entry("Throughput", &run::throughput(base));
    answer += &bottleneck(base);
    answer.extend(text::nothing(explanation).map(|text| entry("First", text)));
    for (label, effect) in text::advice(explanation) {
        answer += &entry(label, &text::summary(explanation, effect));
        answer += &commands(&effect.change.commands());
    }
    let mut blocks = vec![title(&base.scenario), answer];
    let shown = explanation.effects.iter().filter(|one| all || one.verdict == Verdict::Gain);
    let table = text::table(explanation, shown);
    if !table.rows.is_empty() {
        blocks.push(table.to_string());
    }
    let hidden = table.rows.len() < explanation.effects.len();
    let hint = if hidden { " --all lists them." } else { "" };
    blocks.push(entry("Note", &format!("{}{hint}", text::method(explanation))));
    blocks.join("\n")
}

/// Writes `explain.json` and the page in `folder`, and returns the path of the page.
pub fn save(folder: &Out, explanation: &Explanation) -> Result<PathBuf> {
    page::page(explanation).attach_json("explain.json", &json(explanation)).save(folder)
}
