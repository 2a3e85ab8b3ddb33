//! Reproductions as text, JSON and a page.

#[cfg(test)]
mod accuracy;
mod json;
mod page;
mod tables;

use std::fmt::Write;

pub use json::json;
pub use page::save;

use super::format::paragraph;
use crate::study::reproduce::{Reproduction, mean_error_pct};

/// The result in a sentence or two.
fn verdict(result: &Reproduction) -> String {
    let (met, targets) = result.score();
    let mut text = format!("{met} of {targets} targets are met.");
    for (fitted, kind) in [(true, "fitted runs"), (false, "runs that nothing was fitted to")] {
        let comparisons: Vec<_> =
            result.comparisons.iter().filter(|one| one.fitted == fitted).cloned().collect();
        if let Some(error) = mean_error_pct(&comparisons) {
            let _ = write!(text, " Throughput is off by {error:.1}% on average in the {kind}.");
        }
    }
    if let Some(error) = mean_error_pct(&result.left_out) {
        let _ = write!(
            text,
            " Predicted from the other runs alone, each is off by {error:.1}% on average."
        );
    }
    text
}

pub fn screen(result: &Reproduction) -> String {
    let case = &result.case;
    let mut text = format!("{} ({})\n", case.title, case.name);
    if let Some(conclusion) = &case.conclusion {
        let parts = conclusion.parts().map(|part| paragraph(&part));
        let _ = write!(text, "\n{}.\n{}\n", conclusion.headline, parts.concat());
    }
    let _ = write!(text, "{}\n{}", paragraph(&case.citation), paragraph(&case.about));
    for (title, grid) in tables::all(result) {
        let _ = write!(text, "\n{title}\n{grid}");
    }
    for finding in tables::worded_findings(result) {
        let _ = write!(text, "\n{}", paragraph(&finding));
    }
    format!("{text}\n{}", paragraph(&verdict(result)))
}
