//! A calibration as a screen, as JSON and as a scenario file.

mod json;
mod scenario_file;
mod screen;

pub use json::json;
pub use scenario_file::scenario_file;
pub use screen::answer;
