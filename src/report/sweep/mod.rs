//! A finished sweep as a table, JSON, plots, a page, JUnit XML and Markdown.

mod answer;
mod explorer;
pub mod json;
mod junit;
mod markdown;
mod placement;
mod plots;
mod rerun;
pub mod slurm;
#[cfg(test)]
mod tests;
pub mod text;

pub use answer::answer;

use super::html::PAGE;
use crate::error::{Error, Result};
use crate::files::Out;
use crate::study::sweep::{Summary, Sweep};

const JUNIT: &str = "junit.xml";
const MARKDOWN: &str = "summary.md";

/// What `save` writes beside the plots.
pub fn files(is_checked: bool) -> Vec<&'static str> {
    [MARKDOWN, PAGE].into_iter().chain(is_checked.then_some(JUNIT)).collect()
}

/// Deletes an earlier sweep's reports, so that none of them can pass for this one's.
pub fn clear(out: &Out) -> Result<()> {
    out.clear(|name| files(true).contains(&name) || plots::is_plot(name))
}

/// Writes the plots, the page, the Markdown summary and, if anything was checked, JUnit XML.
pub fn save(sweep: &Sweep, summary: &Summary, command: &str, out: &Out) -> Result<()> {
    let mut page = answer(sweep, summary).page();
    page.made_by(command);
    if !summary.tallies.is_empty() {
        let xml = junit::render(sweep, summary);
        page.attach(JUNIT, xml.map_err(|cause| Error::io("write", &out.path.join(JUNIT), &cause))?);
    }
    page.attach(MARKDOWN, markdown::render(sweep, summary)).save(out).map(drop)
}
