//! A comparison as a screen, as JSON and as a page.

mod json;
mod page;
mod text;

use std::path::PathBuf;

pub use json::json;

use super::screen::{entries, entry};
use crate::error::Result;
use crate::files::Out;
use crate::study::compare::Comparison;

/// What `rxsim compare` prints. `all` shows the rows that are within the noise too.
pub fn screen(comparison: &Comparison, all: bool) -> String {
    let names = (0..).zip(&comparison.sides).map(|(at, side)| {
        entry(
            &text::column(comparison, at),
            &format!("{}{}", side.name, text::about(comparison, at)),
        )
    });
    let verdicts = (1..comparison.sides.len()).filter_map(|at| text::verdict(comparison, at));
    let answer = entries("Answer", verdicts)
        + &entries("Likely", text::ranges(comparison))
        + &entries("Unknown", text::unknowns(comparison));
    let mut blocks = vec![names.collect::<String>() + &answer];
    blocks.push(match comparison.settings.is_empty() {
        true => "  No setting is known to differ.\n".to_owned(),
        false => text::settings(comparison).to_string(),
    });
    for point in text::points(comparison, all) {
        let heading = text::heading(point).map(|heading| entry("At", &heading));
        let metrics = text::table(comparison, &point.metrics, "metric", all);
        if heading.is_some() || !metrics.rows.is_empty() {
            blocks.push(heading.unwrap_or_default() + &metrics.to_string());
        }
        let profile = text::table(comparison, &point.profile, &text::profile_title(point), all);
        if !profile.rows.is_empty() {
            blocks.push(profile.to_string());
        }
    }
    let hidden = match text::hidden(comparison) {
        count if all || count == 0 => String::new(),
        count => {
            format!(" Rows hidden as noise, as small or as one-sided: {count}. --all shows them.")
        }
    };
    blocks.push(entry("Note", &(text::method(comparison) + &hidden)));
    blocks.join("\n")
}

/// Writes `compare.json` and the page in `folder`, and returns the path of the page.
pub fn save(folder: &Out, comparison: &Comparison, all: bool) -> Result<PathBuf> {
    page::page(comparison, all).attach_json("compare.json", &json(comparison)).save(folder)
}
