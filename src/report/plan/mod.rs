//! A plan as a screen, as JSON and as a page.

mod json;
mod page;
mod screen;
mod text;

use std::path::{Path, PathBuf};

pub use json::json;
pub use screen::screen;
pub(super) use text::assignments;

use crate::error::Result;
use crate::files;
use crate::study::plan::Plan;

/// Writes `plan.json` and the page in `folder`, and returns the path of the page.
pub fn save(folder: &Path, plan: &Plan) -> Result<PathBuf> {
    files::write(&folder.join("plan.json"), format!("{:#}\n", json(plan)))?;
    page::page(plan).save(folder)
}
