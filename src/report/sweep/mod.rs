//! A finished sweep as a table, JSON, plots, a page, JUnit XML and Markdown.

mod explorer;
pub mod json;
mod junit;
mod markdown;
mod page;
mod placement;
mod plots;
mod rerun;
pub mod slurm;
#[cfg(test)]
mod tests;
pub mod text;

use crate::error::{Error, Result};
use crate::files;
use crate::study::sweep::{Folder, Summary, Sweep};

const JUNIT: &str = "junit.xml";
const MARKDOWN: &str = "summary.md";
pub const PAGE: &str = "report.html";

/// Deletes an earlier sweep's reports, so that none of them can pass for this one's.
pub fn clear(folder: &Folder) -> Result<()> {
    let entries =
        folder.path.read_dir().map_err(|cause| Error::io("read", &folder.path, &cause))?;
    (entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()))
        .filter(|name| [JUNIT, MARKDOWN, PAGE].contains(&name.as_str()) || plots::is_plot(name))
        .try_for_each(|name| folder.remove(&name))
}

/// Writes the plots, the page, the Markdown summary and, if anything was checked, JUnit XML.
pub fn save(sweep: &Sweep, summary: &Summary, folder: &Folder) -> Result<()> {
    if !summary.verdicts.is_empty() {
        let path = folder.path.join(JUNIT);
        let xml =
            junit::render(sweep, summary).map_err(|cause| Error::io("write", &path, &cause))?;
        files::write(&path, xml)?;
    }
    files::write(&folder.path.join(MARKDOWN), markdown::render(sweep, summary))?;
    page::build(sweep, summary).save(&folder.path).map(drop)
}
