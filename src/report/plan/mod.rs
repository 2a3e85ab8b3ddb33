//! A plan as a screen, as JSON and as a page.

mod json;
mod page;
mod screen;
mod text;

use std::path::PathBuf;

pub use json::json;
pub use screen::screen;

use crate::error::Result;
use crate::files::Out;
use crate::study::plan::Plan;

/// Writes `plan.json` and the page in `folder`, and returns the path of the page.
pub fn save(folder: &Out, plan: &Plan) -> Result<PathBuf> {
    page::page(plan).attach_json("plan.json", &json(plan)).save(folder)
}
